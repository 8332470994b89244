/* A GPU's tilings whose lanes run across neighbouring lines. The figures were found on an H100,
 * and those for row programs on an H200. */
#include "kernels/folds/tiling_gpu.h"

#include "kernels/packed.h"

enum {
    GROUP_ELEMENTS = 1 << 14, /* that a group holds, if two are to share a compute unit */
    SHORTEST_SHARE = 16,      /* the steps that repay a member's exchanges */
    MERGED_AT_ONCE = 2048,    /* the totals that a group loads in one batch */
    PACKED_CHUNKS = 32,
    NARROWEST_SHIFTED_SCAN = 256,
    WIDEST_SHIFTED_PLANE = 1024,
    LIGHT_COST = 16, /* instructions for each element */
};

/* How many lines lie side by side in memory. */
static int64_t run_across(const struct lines *lines)
{
    return clamped(lines->across.reach, 1, lines->inner_count);
}

/* The fewest neighbouring work-items to put on neighbouring lines. */
static int narrowest_width(const struct lines *lines, int lanes, int64_t run)
{
    const int64_t element_bytes = larger(1, lines->across.narrowest_bytes);
    const int64_t items = GPU_LINE_BYTES / (lanes * element_bytes);
    int64_t width = smaller(items, WARP_SIZE);
    if (lines->purpose == PURPOSE_FOLD)
        width = WARP_SIZE; /* it can be split cheaply, so has no need of deep teams */
    else if (lines->purpose == PURPOSE_MERGE) /* each further batch is a trip to memory */
        width = power_of_two_within(MERGED_AT_ONCE / lines->length, 2, width);
    else if (lines->purpose == PURPOSE_SCAN &&
             lines->inner_count * element_bytes % GPU_SECTOR_BYTES != 0)
        width = larger(WARP_SIZE, 2 * width); /* the sectors at its edges are written twice */
    return (int)power_of_two_at_least(smaller(run, width));
}

/* A scan must also store such vectors, in pieces. Only packed bytes repay that. */
static bool gains_from_shifts(const struct lines *lines)
{
    if (lines->purpose == PURPOSE_FOLD)
        return lines->along.widest_access_bytes <= 2 && lines->inner_count >= 2L * WARP_SIZE;
    return lines->scans_bytes && lines->along.widest_access_bytes == 1 &&
           lines->inner_count >= NARROWEST_SHIFTED_SCAN &&
           (lines->inner_count <= WIDEST_SHIFTED_PLANE || !has_many_planes(lines));
}

/* Whether narrow elements are best shifted out of words, wherever their rows begin. */
static bool shifts_across(const struct lines *lines)
{
    return !lines->ragged && lines->across.can_shift && lines->across.scattered_bytes == 0 &&
           lines->across.run == lines->inner_count && gains_from_shifts(lines);
}

/* Each lane has partials of its own, and exchanges them by itself. */
static int most_lanes_across(const struct lines *lines)
{
    int words = lines->purpose == PURPOSE_FOLD ? 8 : 4;
    if (lines->purpose == PURPOSE_SCAN && lines->across.widest_access_bytes == 2)
        words = 2; /* a batch has half the bytes to pay for its exchanges */
    if (lines->purpose == PURPOSE_PROGRAM && lines->length > GPU_HELD_WORDS)
        words = 2; /* it exchanges in every phase */
    return power_of_two_within(words / lines->widest_words, 1, 4);
}

/* Several folds of a few columns do better to fill a warp with fewer lanes each. */
static bool leaves_warp_short(const struct lines *lines, int lanes)
{
    return lines->purpose == PURPOSE_FOLD && lines->total_words > 1 && lanes > 2 &&
           lines->across.narrowest_bytes >= 4 && lines->inner_count >= WARP_SIZE &&
           lines->inner_count / lanes < WARP_SIZE;
}

static int lanes_across_lines(const struct lines *lines)
{
    if (shifts_across(lines))
        return most_lanes_across(lines);
    int lanes = (int)smaller(gpu_lanes(lines, &lines->across), most_lanes_across(lines));
    while (lines->inner_count % lanes != 0 || leaves_warp_short(lines, lanes))
        lanes /= 2;
    return lanes;
}

static int chunks_across_lines(const struct lines *lines, int lanes)
{
    if (keeps_elements(lines))
        return held_chunks(lines, lanes,
                           GPU_HELD_WORDS * (packs_bytes(lines, lanes) ? PACKED_BYTES : 1));
    const int chunks = streamed_chunks(&lines->along, lanes);
    if (lines->purpose != PURPOSE_FOLD)
        return chunks;
    /* Packed positions cost little until the batch ends. */
    if (lines->packs_positions && lanes > 1 && lines->across.aligned_lanes >= lanes &&
        lines->length >= 2L * PACKED_CHUNKS) {
        const int64_t fitting = 4 * PACKED_CHUNKS / (lanes * larger(1, lines->across.loaded_bytes));
        return power_of_two_within(smaller(fitting, PACKED_CHUNKS), chunks,
                                   affordable_chunks(&lines->along, lanes));
    }
    return (int)smaller(chunks, larger(8, 64 / (lanes * larger(2, lines->across.narrowest_bytes))));
}

/* Whether neighbouring work-items cover enough memory at one step, with no team to help. Vectors of
 * narrow elements may be fewer, since a team would have many lanes to exchange for each load. */
static bool has_long_runs(const struct lines *lines, int lanes, int64_t run)
{
    const int bytes = lines->across.narrowest_bytes;
    const bool is_narrow = bytes <= 2 && lanes > 1 && lines->purpose != PURPOSE_PROGRAM;
    return run >= WARP_SIZE || (is_narrow && run * lanes >= (int64_t)WARP_SIZE * bytes);
}

/* A fold then needs only enough members for half a warp to read on from one row into the next. More
 * would spend their time in exchanges. */
static int64_t team_on_short_runs(const struct lines *lines, int64_t run)
{
    return smaller(divide_up(WARP_SIZE / 2, run), lines->length / SHORTEST_SHARE);
}

/* Such a row program affords twice the elements, and needs them: it has half the time for each. */
static bool is_narrow_program(const struct lines *lines)
{
    return lines->across.widest_access_bytes <= 2 && lines->job->carried_words <= 1;
}

/* Where rows are not whole sectors, each edge between groups is dear. The largest group leaves its
 * compute unit nothing to do while it loads, which only the lightest programs can afford. */
static int64_t width_for_odd_rows(const struct lines *lines, int lanes, int64_t team)
{
    const bool is_light = lines->along.cost <= LIGHT_COST && !is_narrow_program(lines);
    const int64_t items =
        smaller(largest_group(lines, lanes), (is_light ? 4L : 2L) * GPU_GROUP_SIZE);
    const int64_t share = line_count(lines) / lines->job->target->compute_units;
    const int64_t widest = smaller(items / team, smaller(run_across(lines), share) / lanes);
    return power_of_two_within(widest, WARP_SIZE, 4L * WARP_SIZE);
}

/* A group narrower than a warp lets two share a compute unit, but must still take whole sectors. */
static int64_t width_for_even_rows(const struct lines *lines, int lanes, int chunks, int64_t team)
{
    const int64_t bytes = lanes * larger(1, lines->across.narrowest_bytes);
    const int64_t sectors = is_narrow_program(lines) ? 1 : 2;
    const int64_t fewest = larger(sectors * GPU_SECTOR_BYTES / bytes, WARP_SIZE / 4);
    const int64_t items = smaller(GROUP_ELEMENTS / (lanes * chunks), largest_group(lines, lanes));
    return smaller(larger(items / team, fewest), WARP_SIZE);
}

/* Keeps a row program's lines in the registers of one group. A team exchanges the totals of each
 * lane apart, so registers go to chunks first, and to lanes only where the lines are short. */
static bool try_holding_columns(const struct lines *lines, struct tiling *tiling)
{
    const int registers = (is_narrow_program(lines) ? 2 : 1) * GPU_HELD_WORDS;
    const int64_t depth = smaller(power_of_two_at_least(lines->length), GPU_HELD_WORDS);
    const int lanes = (int)smaller(lanes_across_lines(lines), registers / depth);
    const int chunks = held_chunks(lines, lanes, registers);
    const int64_t team = power_of_two_at_least(divide_up(lines->length, chunks));
    const bool is_odd = run_across(lines) * lines->across.narrowest_bytes % GPU_SECTOR_BYTES != 0;
    const int64_t width = is_odd ? width_for_odd_rows(lines, lanes, team)
                                 : width_for_even_rows(lines, lanes, chunks, team);
    const int64_t group = larger(width * team, GPU_GROUP_SIZE);
    const int64_t run = divide_up(run_across(lines), lanes);
    if (run < width || group > largest_group(lines, lanes) ||
        line_count(lines) / (lanes * width) < lines->job->target->compute_units)
        return false;
    *tiling = (struct tiling){.group_size = (int)group,
                              .team_size = (int)team,
                              .width = (int)smaller(power_of_two_at_least(run), group / team),
                              .lanes = lanes,
                              .chunks = chunks,
                              .across = true};
    return true;
}

/* Narrow elements leave no time for masks. Among wide ones, NVIDIA's compiler stops issuing a
 * batch's loads together. */
static bool sheds_masks(const struct lines *lines, int lanes)
{
    if (lines->purpose != PURPOSE_FOLD)
        return false;
    if (lines->across.narrowest_bytes < 4)
        return lanes > 1;
    return !lines->ragged && !has_fewer_elements(lines, SPLIT_ELEMENTS);
}

struct tiling gpu_across(const struct lines *lines)
{
    struct tiling holding;
    if (lines->purpose == PURPOSE_PROGRAM && try_holding_columns(lines, &holding))
        return holding;
    const int lanes = lanes_across_lines(lines);
    const int64_t run = divide_up(run_across(lines), lanes);
    const int narrowest = narrowest_width(lines, lanes, run);
    const int group =
        (int)smaller(larger(GPU_GROUP_SIZE, 8L * narrowest), largest_group(lines, lanes));
    const int chunks = chunks_across_lines(lines, lanes);

    /* Plenty of long runs need no teams, unless a team could hold its line in registers. */
    const int64_t deepest = larger(1, group / narrowest);
    int64_t team = divide_up(lines->length, chunks);
    const int64_t filling = divide_up(resident_items(lines), line_count(lines) / lanes);
    if (has_long_runs(lines, lanes, run) && (lines->purpose != PURPOSE_PROGRAM || team > deepest))
        team = smaller(team, filling);
    else if (lines->purpose == PURPOSE_FOLD)
        team = smaller(team, larger(filling, team_on_short_runs(lines, run)));
    team = smaller(power_of_two_at_least(team), deepest);
    return (struct tiling){.group_size = group,
                           .team_size = (int)team,
                           .width = (int)smaller(power_of_two_at_least(run), group / team),
                           .lanes = lanes,
                           .chunks = chunks,
                           .peels = sheds_masks(lines, lanes),
                           .across = true};
}
