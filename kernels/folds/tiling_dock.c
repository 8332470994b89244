/* The tiling of a scan in a dock: see dock.h. The figures were found on an H100. */
#include "kernels/folds/tiling_gpu.h"

enum {
    /* The widest rows that gain, in bytes: those whose columns make whole vectors, and the rest. */
    WIDEST_EVEN_ROW = 192,
    WIDEST_ODD_ROW = 320,
    MOST_COLUMNS = 256,
    MOST_SHUFFLED_COLUMNS = 8,
    TICKET_BYTES = 256, /* of local memory, with the padding that may follow it */
    WINDOW_PARTS = 64,
};

static int cell_bytes(const struct lines *lines)
{
    return dtypes[lines->job->dtype].bytes;
}

static bool suits_dock(const struct lines *lines)
{
    const int64_t widest = lines->inner_count % 4 == 0 ? WIDEST_EVEN_ROW : WIDEST_ODD_ROW;
    const bool is_narrow =
        lines->inner_count <= MOST_COLUMNS && lines->inner_count * cell_bytes(lines) <= widest;
    const bool is_dense = lines->across.scattered_bytes == 0 && !lies_both_ways(lines);
    /* Elements that are widened, as in a running count, would fill it with few bytes to load. */
    const bool loads_enough = 2 * lines->along.loaded_bytes >= cell_bytes(lines);
    return lines->job->operand_count == 1 && lines->outer_count == 1 && lines->inner_count > 1 &&
           lines->inner_dimension > lines->step_dimension && is_narrow && is_dense && loads_enough;
}

/* The batches that fit in local memory. */
static int64_t fitting_batches(const struct lines *lines, const struct tiling *tiling)
{
    const struct target *target = lines->job->target;
    const int64_t taken = 4L * tiling->group_size * lines->widest_words + TICKET_BYTES;
    /* A dock is filled in rounds of one vector for each work-item. */
    const int64_t round = (int64_t)tiling->group_size * target->vector_bytes;
    const int64_t room = larger(0, target->local_bytes - taken) / round * round;
    return room / (batch_length(tiling) * lines->inner_count * cell_bytes(lines));
}

/* Warp shuffles need a power of two, and repay the idle work-items only among few columns. */
static int width_of_dock(const struct lines *lines)
{
    const int64_t columns = lines->inner_count;
    return (int)(columns > MOST_SHUFFLED_COLUMNS ? columns : power_of_two_at_least(columns));
}

bool try_dock(const struct lines *lines, struct tiling *tiling)
{
    if (!suits_dock(lines))
        return false;
    struct tiling parts = {.width = width_of_dock(lines),
                           .wave = 1,
                           .lanes = 1,
                           .across = true,
                           .docks = true,
                           .uses_board = true};
    const int64_t members = power_of_two_at_least(larger(2, GPU_GROUP_SIZE / parts.width));
    parts.team_size = power_of_two_within(members, 1, largest_group(lines, 1) / parts.width);
    if (parts.team_size < 2)
        return false;
    parts.group_size = parts.team_size * parts.width;
    parts.watched = (int)clamped(WINDOW_PARTS / parts.team_size, 1, MAX_WATCHED);

    /* One more than a power of two puts the members of a warp on different banks. */
    parts.chunks = cell_bytes(lines) < 4 ? 33 : 17;
    while (parts.chunks > 3 && fitting_batches(lines, &parts) == 0)
        parts.chunks = parts.chunks / 2 + 1;
    /* The loads and stores of all the batches are written out. */
    const int64_t affordable = 2L * affordable_chunks(&lines->along, 1) / parts.chunks;
    const int64_t batches = smaller(fitting_batches(lines, &parts), affordable);
    if (batches == 0)
        return false;

    parts.looped = batches > 1;
    parts.part_length = batches * batch_length(&parts);
    parts.parts = divide_up(lines->length, parts.part_length);
    if (!may_look_back(lines, &parts))
        return false;
    *tiling = parts;
    return true;
}
