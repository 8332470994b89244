/* Tilings for a GPU in which a warp covers a patch of several lines by several steps. The figures
 * were found on an H100.
 *
 * Where accesses lie both ways, as in sum(a*b.T), a patch that is a sector of memory wide and a
 * sector long wastes nothing of either kind, and needs no local memory.
 *
 * In a table, such as the distances from points to centres, each operand follows either the lines
 * or the steps. A work-item keeps the former in registers for a few lines, and neighbours that are
 * at the same step share each load of the latter. */
#include "kernels/folds/tiling.h"

enum {
    GROUP_SIZE = 256,
    MOST_LANES = 4,
    BATCH_WORDS = 32,
    BATCH_COST = 2048,
    SHARERS = 8,      /* the neighbours whose vector loads the cache serves together */
    BUSY_ITEMS = 384, /* for each compute unit, if each has much to do at once */
    TABLE_COST = 256, /* for one step of a work-item's lines; more would take too many registers */
    TABLE_CHUNKS = 4,
    SHORT_LINE =
        256, /* a group that goes along such lines takes enough of them to use whole sectors */
    SHORTEST_SHARE = 8, /* the steps that repay a member's loading of a line's own operands */
};

/* Whether some access is different for each step of each line. */
static bool streams(const struct lines *lines)
{
    return lines->along.shared_dimensions >> lines->inner_dimension & 1;
}

/* Whether most of the work is loads that are scattered along the lines, and the same for all. */
static bool repeats_loads(const struct lines *lines)
{
    const struct layout *along = &lines->along;
    if (lines->purpose == PURPOSE_MERGE || lines->ragged || lines->inner_count == 1 ||
        has_fewer_elements(lines, SMALL_ELEMENTS) ||
        lines->across.run < smaller(lines->inner_count, SHARERS))
        return false;
    return along->scattered_bytes > (streams(lines) ? 2 * along->contiguous_bytes : 0) &&
           !(along->scattered_dimensions >> lines->inner_dimension & 1);
}

static bool needs_both_ways(const struct lines *lines)
{
    if (lies_both_ways(lines))
        return lines->length > SHORT_LINE || is_contiguous_across(lines);
    return repeats_loads(lines) && streams(lines) && lines->purpose != PURPOSE_SCAN;
}

/* Each lane has partials of its own, and no vector may pass the last line. */
static int fitting_lanes(const struct lines *lines, int64_t wanted)
{
    const int words = (int)larger(lines->widest_words, lines->across.widest_bytes / 4);
    int lanes = power_of_two_within(wanted, 1, MOST_LANES / words);
    while (lines->inner_count % lanes != 0)
        lanes /= 2;
    return lanes;
}

static int fitting_chunks(const struct lines *lines, int lanes, int most)
{
    const int64_t words = BATCH_WORDS / larger(1, lines->along.widest_bytes / 4);
    const int64_t affordable = BATCH_COST / larger(1, lines->along.cost);
    return power_of_two_within(smaller(words, affordable) / lanes, 1, most);
}

/* Gives the team as many of these members as fit beside the width. */
static struct tiling with_members(const struct lines *lines, struct tiling tiling, int64_t members)
{
    tiling.across = true;
    tiling.group_size =
        (int)smaller(larger(tiling.group_size, GROUP_SIZE), largest_group(lines, tiling.lanes));
    tiling.width = (int)smaller(tiling.width, tiling.group_size);
    tiling.team_size =
        (int)smaller(power_of_two_at_least(members), tiling.group_size / tiling.width);
    return tiling;
}

static struct tiling tile_table(const struct lines *lines)
{
    struct tiling tiling = {.lanes =
                                fitting_lanes(lines, TABLE_COST / larger(1, lines->along.cost))};
    const int64_t units = lines->inner_count / tiling.lanes;
    tiling.chunks = fitting_chunks(lines, tiling.lanes, TABLE_CHUNKS);
    tiling.width = (int)power_of_two_at_least(smaller(units, SHARERS));
    const int64_t busy = (int64_t)lines->job->target->compute_units * BUSY_ITEMS;
    tiling = with_members(
        lines, tiling, smaller(divide_up(busy, units), divide_up(lines->length, SHORTEST_SHARE)));
    tiling.width = (int)smaller(power_of_two_at_least(units), tiling.group_size / tiling.team_size);
    return tiling;
}

/* Loads that use half a sector find the rest in the cache, so a fold can be wide. Stores cannot. */
static int patch_width(const struct lines *lines)
{
    if (lines->purpose == PURPOSE_FOLD)
        return SHARERS;
    return power_of_two_within(lines->along.narrowest_bytes, 2, 4);
}

static struct tiling tile_streamed(const struct lines *lines)
{
    struct tiling tiling = {.lanes = fitting_lanes(lines, MOST_LANES), .width = patch_width(lines)};
    tiling.chunks = fitting_chunks(lines, tiling.lanes, lines->purpose == PURPOSE_FOLD ? 16 : 8);
    if (lines->purpose == PURPOSE_PROGRAM) {
        /* With fewer groups at once, later phases find more of their lines in the cache. */
        tiling.group_size = 4 * GROUP_SIZE;
        tiling.chunks = (int)smaller(tiling.chunks, 4);
        tiling.peels = true;
    }
    return with_members(lines, tiling,
                        larger(divide_up(lines->length, tiling.chunks), WARP_SIZE / tiling.width));
}

/* A group that holds this many whole lines in its registers, if one of this size can. */
static bool try_holding(const struct lines *lines, int count, int group_size, struct tiling *tiling)
{
    struct tiling held = {.lanes = fitting_lanes(lines, count / 2)};
    held.width = (int)smaller(count / held.lanes, patch_width(lines));
    held.chunks = fitting_chunks(lines, held.lanes, MAX_CHUNKS);
    const int64_t members = larger(divide_up(lines->length, held.chunks), WARP_SIZE / held.width);
    held.group_size = (int)smaller(power_of_two_at_least(members) * held.width, group_size);
    held = with_members(lines, held, members);
    if (held.team_size < members)
        return false;
    *tiling = held;
    return true;
}

static int64_t item_count(const struct lines *lines, const struct tiling *tiling)
{
    return line_count(lines) / tiling->lanes * tiling->team_size;
}

bool try_patches(const struct lines *lines, struct tiling *tiling)
{
    const bool is_program = lines->purpose == PURPOSE_PROGRAM;
    if (needs_both_ways(lines)) {
        /* Half a sector of each step, read once, is better than all of it read in every phase. */
        if (is_program && (try_holding(lines, 8, 2 * GROUP_SIZE, tiling) ||
                           try_holding(lines, 4, 4 * GROUP_SIZE, tiling)))
            return true;
        *tiling = tile_streamed(lines);
    } else if (repeats_loads(lines) && !streams(lines)) {
        *tiling = tile_table(lines);
    } else {
        return false;
    }
    /* A row program is dear to split, so a few lines do better with a group for each. */
    return !is_program ||
           item_count(lines, tiling) / tiling->group_size >= lines->job->target->compute_units;
}

bool patches_fill_device(const struct lines *lines, const struct tiling *tiling)
{
    const bool splits_cheaply = lines->purpose == PURPOSE_FOLD && streams(lines);
    return !splits_cheaply &&
           item_count(lines, tiling) >= (int64_t)lines->job->target->compute_units * BUSY_ITEMS;
}
