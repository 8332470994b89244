/* Tilings for a GPU in which a warp covers a patch of several lines by several steps. The figures
 * were found on an H100.
 *
 * Where accesses lie both ways, as in sum(a*b.T), a patch that is a sector of memory wide and a
 * sector long wastes nothing of either kind, and needs no local memory.
 *
 * In a table, such as the distances from points to centres, each operand follows either the lines
 * or the steps. A work-item keeps the former in registers for a few lines, and neighbours that are
 * at the same step share each load of the latter. */
#include "kernels/folds/tiling_gpu.h"

enum {
    SHARERS = 8,      /* the neighbours whose vector loads the cache serves together */
    BUSY_ITEMS = 384, /* fill a compute unit, if each has much to do at once */
    SHORT_LINE = 256, /* a group that goes along such lines has enough of them to share sectors */
    TABLE_COST = 256, /* of one step of a work-item's lines; more would take too many registers */
    TABLE_CHUNKS = 4,
    RUN_LANES = 4,
    MANY_RUNS = 1024,   /* side by side; fewer lines need deep teams, to look far enough back */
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
    return along->scattered_bytes > (streams(lines) ? 4 * along->contiguous_bytes : 0) &&
           !(along->scattered_dimensions >> lines->inner_dimension & 1);
}

static bool needs_both_ways(const struct lines *lines)
{
    if (lies_both_ways(lines))
        return lines->length > SHORT_LINE || is_contiguous_across(lines);
    return repeats_loads(lines) && streams(lines) && lines->purpose != PURPOSE_SCAN;
}

static int64_t busy_items(const struct lines *lines)
{
    return (int64_t)lines->job->target->compute_units * BUSY_ITEMS;
}

/* Each lane has partials of its own, and no vector may pass the last line. */
static int fitting_lanes(const struct lines *lines, int64_t wanted)
{
    const int64_t registers = keeps_elements(lines) ? 4 : 8;
    const int64_t in_vector = lines->job->target->vector_bytes / lines->across.narrowest_bytes;
    const int64_t words = larger(lines->widest_words, lines->across.widest_bytes / 4);
    int lanes = power_of_two_within(wanted, 1, smaller(registers / words, in_vector));
    while (lines->inner_count % lanes != 0)
        lanes /= 2;
    return lanes;
}

/* Gives the team as many of these members as fit beside the width. */
static struct tiling with_members(const struct lines *lines, struct tiling tiling, int64_t members)
{
    tiling.across = true;
    tiling.group_size =
        (int)smaller(larger(tiling.group_size, GPU_GROUP_SIZE), largest_group(lines, tiling.lanes));
    tiling.width = (int)smaller(tiling.width, tiling.group_size);
    tiling.team_size =
        (int)smaller(power_of_two_at_least(members), tiling.group_size / tiling.width);
    return tiling;
}

static struct tiling tile_table(const struct lines *lines)
{
    const int lanes = fitting_lanes(lines, smaller(TABLE_COST / lines->along.cost, 4));
    const int64_t units = lines->inner_count / lanes;
    struct tiling tiling = {
        .lanes = lanes,
        .chunks = power_of_two_within(affordable_chunks(&lines->along, lanes), 1, TABLE_CHUNKS),
        .width = (int)power_of_two_at_least(smaller(units, SHARERS))};
    const int64_t filling = divide_up(busy_items(lines), units);
    tiling =
        with_members(lines, tiling, smaller(filling, divide_up(lines->length, SHORTEST_SHARE)));
    tiling.width = (int)smaller(power_of_two_at_least(units), tiling.group_size / tiling.team_size);
    return tiling;
}

/* Leaves a warp a sector's length of steps. Loads that use half a sector find the rest in the
 * cache, so a fold can be twice as wide. */
static int patch_width(const struct lines *lines)
{
    const int scale = lines->purpose == PURPOSE_FOLD ? 2 : 1;
    return power_of_two_within((int64_t)scale * lines->along.narrowest_bytes, 2, 4L * scale);
}

/* Enough for a batch to cover the line, and for a warp to be one patch. */
static int64_t covering_members(const struct lines *lines, const struct tiling *tiling)
{
    return larger(divide_up(lines->length, tiling->chunks), WARP_SIZE / tiling->width);
}

static struct tiling tile_in_batches(const struct lines *lines)
{
    const int lanes = fitting_lanes(lines, IR_MAX_LANES);
    struct tiling tiling = {.lanes = lanes, .width = patch_width(lines)};
    int chunks = lines->purpose == PURPOSE_FOLD && lanes == 1 ? 16 : 8;
    if (lines->purpose == PURPOSE_PROGRAM) {
        /* With fewer groups at once, later phases find more of their lines in the cache. */
        tiling.group_size = 4 * GPU_GROUP_SIZE;
        tiling.peels = true;
        chunks = 4;
    }
    tiling.chunks = power_of_two_within(affordable_chunks(&lines->along, lanes), 1, chunks);
    return with_members(lines, tiling, covering_members(lines, &tiling));
}

/* A group of at most this size that holds `count` whole lines in its registers, if there is one. */
static bool try_holding(const struct lines *lines, int count, int group_size, struct tiling *tiling)
{
    struct tiling held = {.lanes = fitting_lanes(lines, count / 2)};
    held.width = (int)smaller(count / held.lanes, patch_width(lines));
    const int64_t words = held.lanes * larger(1, lines->along.widest_bytes / 4);
    held.chunks = power_of_two_within(affordable_chunks(&lines->along, held.lanes), 1,
                                      GPU_HELD_WORDS / words);
    const int64_t members = covering_members(lines, &held);
    held.group_size = (int)smaller(power_of_two_at_least(members) * held.width, group_size);
    held = with_members(lines, held, members);
    if (held.team_size < members)
        return false;
    *tiling = held;
    return true;
}

/* Stores need whole sectors. Loads find the other half in the cache, but packed bytes have time to
 * use more, and a smaller team to exchange with. */
static int width_for_runs(const struct lines *lines)
{
    const int sector = GPU_SECTOR_BYTES / RUN_LANES / lines->along.widest_access_bytes;
    if (job_layout(lines->job, JOB_RESULTS, lines->inner_dimension).scattered_bytes == 0)
        return sector;
    if (!packs_bytes(lines, RUN_LANES) || lines->inner_count < sector * RUN_LANES)
        return 4;
    return lines->inner_count >= MANY_RUNS ? 2 * sector : sector;
}

/* For a scan of narrow elements, which a patch would move a few bytes at a time: see runs.h. */
static bool try_runs(const struct lines *lines, struct tiling *tiling)
{
    const struct layout *along = &lines->along;
    const int run = lines->job->target->vector_bytes / (int)larger(1, along->widest_access_bytes);
    if (lines->purpose != PURPOSE_SCAN || !lies_both_ways(lines) ||
        along->widest_access_bytes > 2 || along->widest_bytes > 4 || along->aligned_lanes < run ||
        lines->length % run != 0 || lines->inner_count % RUN_LANES != 0 ||
        affordable_chunks(along, RUN_LANES) < run)
        return false;
    const struct tiling runs = {
        .lanes = RUN_LANES, .chunks = run, .run = run, .width = width_for_runs(lines)};
    *tiling = with_members(lines, runs, covering_members(lines, &runs));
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
        if (is_program && (try_holding(lines, 8, 2 * GPU_GROUP_SIZE, tiling) ||
                           try_holding(lines, 4, 4 * GPU_GROUP_SIZE, tiling)))
            return true;
        if (!try_runs(lines, tiling))
            *tiling = tile_in_batches(lines);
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
    const bool may_meet = lines->purpose == PURPOSE_PROGRAM && lies_both_ways(lines);
    return !splits_cheaply && !may_meet && item_count(lines, tiling) >= busy_items(lines);
}
