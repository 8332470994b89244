/* A GPU's tilings whose lanes run along the lines. The figures were found on an H100. */
#include "kernels/folds/tiling_gpu.h"

enum {
    UNALIGNED_LANES = 4,
    SHARING_TEAM = 8,    /* whose members use whole sectors between them */
    STEPS_PER_WORD = 3,  /* that repay a member's exchanges */
    CROWDED_WORDS = 52,  /* that a work-item can hold if its group has a compute unit to itself */
    CROWDED_HALVES = 80, /* likewise, once packed */
    /* The vectors of a line that repay its skewing. A scan takes the ends one step at a time, but
     * has no better way with longer lines. */
    SKEWED_VECTORS = 32,
    SKEWED_SCAN_VECTORS = 20,
    SKEWED_BYTES = 64, /* a row program on fewer vectors of bytes can still be skewed by words */
};

/* ---- Lanes ---- */

static int lanes_if_aligned(const struct lines *lines)
{
    struct layout aligned = lines->along;
    aligned.aligned_lanes = IR_MAX_LANES;
    return gpu_lanes(lines, &aligned);
}

/* Whether vectors anywhere in a line can be shifted out of words, and there are enough to pay. */
static bool can_shift_along(const struct lines *lines)
{
    const struct layout *layout = &lines->along;
    return layout->can_shift && layout->scattered_bytes == 0 && layout->run == lines->length &&
           !lines->ragged && !has_fewer_elements(lines, SPLIT_ELEMENTS);
}

static bool try_skewing(const struct lines *lines, struct tiling *tiling)
{
    int lanes = lanes_if_aligned(lines);
    const int64_t vectors = lines->length / lanes;
    const bool takes_words = lines->purpose == PURPOSE_PROGRAM && vectors < SKEWED_VECTORS &&
                             lines->along.widest_access_bytes == 1 && lines->length >= SKEWED_BYTES;
    if (takes_words)
        lanes = (int)smaller(lanes, UNALIGNED_LANES);
    const bool is_program = lines->purpose == PURPOSE_PROGRAM &&
                            lines->along.narrowest_bytes <= 2 &&
                            (vectors >= SKEWED_VECTORS || takes_words);
    const bool is_whole_scan = is_narrow_scan(lines) && vectors >= SKEWED_SCAN_VECTORS &&
                               line_count(lines) >= 2L * lines->job->target->compute_units;
    if (!(is_program || is_whole_scan) || !lines->along.can_skew || !can_shift_along(lines) ||
        lines->along.aligned_lanes >= lanes)
        return false;
    tiling->lanes = lanes;
    tiling->skews = true;
    return true;
}

/* A fold of narrow elements has no time for a tail, or for masks that it can avoid. */
static bool try_shifting(const struct lines *lines, struct tiling *tiling)
{
    const int bytes = lines->along.widest_access_bytes;
    const int most = lanes_if_aligned(lines);
    const int lanes =
        power_of_two_within(larger(lines->length / 2, smaller(lines->length, 4)), 1, most);
    if (lines->purpose != PURPOSE_FOLD || lines->job->storing_phases || !can_shift_along(lines) ||
        bytes > 2 || lanes * bytes < 4 || lanes < smaller(lines->along.aligned_lanes, most))
        return false;
    tiling->lanes = lanes;
    tiling->overlaps = lines->length % lanes != 0;
    tiling->peels = true;
    return true;
}

/* Lanes that are not aligned are separate accesses, which the caches merge. That still saves a scan
 * most of its shuffles, unless it is short enough for a relay. */
static int plain_lanes(const struct lines *lines)
{
    const struct layout *layout = &lines->along;
    const int vector_bytes = lines->job->target->vector_bytes;
    if (lines->ragged)
        return 1;
    const bool is_short = layout->widest_access_bytes <= 4 &&
                          lines->length < SKEWED_SCAN_VECTORS * larger(lanes_if_aligned(lines), 8);
    int64_t unaligned = 1;
    if (lines->purpose == PURPOSE_SCAN && !is_short)
        unaligned = smaller(vector_bytes / larger(1, layout->widest_bytes), UNALIGNED_LANES);
    else if (lines->purpose == PURPOSE_FOLD && layout->narrowest_bytes == 1)
        unaligned = layout->widest_access_bytes == 1 ? vector_bytes : UNALIGNED_LANES;
    unaligned = smaller(unaligned, layout->run / WARP_SIZE);
    return power_of_two_within(larger(gpu_lanes(lines, layout), unaligned), 1, lines->length);
}

/* ---- Teams ---- */

/* A fold can take several batches instead of a larger team. */
static int64_t largest_folding_team(const struct lines *lines, const struct tiling *tiling,
                                    int64_t wanted)
{
    /* Each word of each field's total is exchanged by itself. But fewer members than fill the
     * device would need a second launch. */
    if (lines->job->extent[JOB_FIELDS] > 1 && lines->total_words >= 4)
        return larger(power_of_two_within(lines->length / STEPS_PER_WORD / lines->total_words, 1,
                                          GPU_GROUP_SIZE),
                      divide_up(resident_items(lines) / 2, line_count(lines)));
    /* Just over a power of two, the next would leave its members little but masks. */
    const int64_t lower = power_of_two_at_most(wanted);
    if (tiling->overlaps && lower >= SHARING_TEAM &&
        4 * vector_count(tiling, lines->length) <= 5 * lower * tiling->chunks &&
        lower < GPU_GROUP_SIZE)
        return lower;
    /* The largest group's second batch would be partly empty, and cost as much as its first. */
    const bool spills = wanted > GPU_GROUP_SIZE && wanted < 2L * GPU_GROUP_SIZE;
    const bool fills_device = 2 * line_count(lines) * WARP_SIZE >= resident_items(lines);
    return spills && fills_device ? 2L * WARP_SIZE : wanted;
}

/* Gives each member at most a batch's chunks of a line's vectors. */
static int team_along_line(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t vectors = vector_count(tiling, lines->length);
    int64_t team = divide_up(vectors, tiling->chunks);
    if (lines->purpose == PURPOSE_FOLD && !lines->ragged)
        team = smaller(team, largest_folding_team(lines, tiling, team));
    /* Lines too few to fill the device get more members. */
    team = larger(team, smaller(resident_items(lines) / 8 / line_count(lines), vectors / 4));
    /* Members side by side share sectors of memory; one alone would use a part of each. A fold of
     * odd lines cannot help that, and does better to save shuffles, unless they are bytes. */
    const bool is_odd_fold =
        lines->purpose == PURPOSE_FOLD && !lines->ragged &&
        ((tiling->overlaps && tiling->lanes < IR_MAX_LANES) || tiling->lanes == 1);
    team = larger(power_of_two_at_least(team),
                  power_of_two_within(vectors / (is_odd_fold ? 4 : 2), 1, SHARING_TEAM));
    return (int)smaller(team, smaller(GPU_GROUP_SIZE, largest_group(lines, 1)));
}

/* A line too long for the usual share of registers may still fit one group that has them all. That
 * leaves a compute unit nothing else to do while it waits, but saves the meetings of parts. */
static bool try_crowding(const struct lines *lines, struct tiling *tiling)
{
    const int64_t needed = divide_up(lines->length / tiling->lanes, tiling->team_size);
    const int64_t chunks = tiling->lanes == 1 ? round_up(needed, 4) : needed;
    const int64_t words = chunks * tiling->lanes * larger(1, lines->job->carried_words);
    const bool packs = words > CROWDED_WORDS && can_pack(lines, tiling->lanes);
    if (words > (packs ? CROWDED_HALVES : CROWDED_WORDS) ||
        line_count(lines) < lines->job->target->compute_units ||
        chunks > 2L * affordable_chunks(&lines->along, tiling->lanes))
        return false;
    tiling->chunks = (int)chunks;
    tiling->packs = packs;
    return true;
}

/* Gives a row program a team that holds its line, if there is one. */
static void hold_line(const struct lines *lines, struct tiling *tiling)
{
    const int largest = largest_group(lines, 1);
    const int64_t vectors = lines->length / tiling->lanes;
    int64_t holding = power_of_two_at_least(divide_up(vectors, tiling->chunks));
    /* Of smaller groups more can share a compute unit, and compute while others load. */
    if (holding > GPU_GROUP_SIZE && holding <= largest && can_pack(lines, tiling->lanes) &&
        tiling->chunks <= affordable_chunks(&lines->along, tiling->lanes)) {
        tiling->packs = true;
        tiling->chunks *= 2;
        holding /= 2;
    }
    tiling->team_size = (int)clamped(holding, tiling->team_size, largest);
    tiling->peels = holding > largest && !try_crowding(lines, tiling);
    if (tiling->peels)
        tiling->chunks = (int)smaller(streamed_chunks(&lines->along, tiling->lanes), 8);
    tiling->prefetches = tiling->packs && tiling->team_size > GPU_GROUP_SIZE;
}

struct tiling gpu_along(const struct lines *lines)
{
    struct tiling tiling = {.width = 1};
    if (!try_skewing(lines, &tiling) && !try_shifting(lines, &tiling))
        tiling.lanes = plain_lanes(lines);
    const int64_t vectors = vector_count(&tiling, lines->length);
    tiling.chunks = streamed_chunks(&lines->along, tiling.lanes);
    if (lines->ragged) /* a chunk past the end costs as much as any other */
        tiling.chunks = vectors < GPU_GROUP_SIZE ? 2 : 4;
    tiling.team_size = team_along_line(lines, &tiling);

    if (keeps_elements(lines) && vectors > (int64_t)tiling.team_size * tiling.chunks)
        tiling.chunks = held_chunks(lines, tiling.lanes, GPU_HELD_WORDS);
    if (lines->purpose == PURPOSE_PROGRAM)
        hold_line(lines, &tiling);
    tiling.group_size =
        (int)larger(smaller(GPU_GROUP_SIZE, largest_group(lines, 1)), tiling.team_size);
    return tiling;
}
