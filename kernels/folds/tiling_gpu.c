/* How a GPU shares lines out. The figures were found on an H100. */
#include "kernels/folds/tiling_gpu.h"

#include "kernels/folds/relay.h"

enum {
    GPU_BYTES_IN_FLIGHT = 128, /* that a work-item loads before it uses any */
    GPU_CHUNKS = 16,           /* only a row program gains from more */
    GPU_BATCH_COST = 2048,     /* instructions: unrolling further only slows the compiler */

    GPU_UNALIGNED_LANES = 4,
    CROWDED_WORDS = 52,  /* that a work-item can hold if its group has a compute unit to itself */
    CROWDED_HALVES = 80, /* likewise, once packed */
    RELAYED_BYTES = 40,  /* of a short line, for each work-item */
};

int largest_group(const struct lines *lines, int lanes)
{
    const struct target *target = lines->job->target;
    /* Half of local memory at most, so that two groups fit. */
    return power_of_two_within(target->local_bytes / (8 * lanes * lines->widest_words), 1,
                               target->max_group_size);
}

static int gpu_lanes(const struct lines *lines, const struct layout *layout)
{
    const int vector_bytes = lines->job->target->vector_bytes;
    /* A vector that took two stores would write half of each sector with each. */
    const int bytes = keeps_elements(lines) ? layout->widest_access_bytes : layout->narrowest_bytes;
    const int64_t most = smaller(vector_bytes / larger(1, bytes), IR_MAX_LANES);
    const int register_bytes = (keeps_elements(lines) ? 2 : 8) * vector_bytes;
    return power_of_two_within(smaller(layout->aligned_lanes, most), 1,
                               register_bytes / larger(1, layout->widest_bytes));
}

int affordable_chunks(const struct layout *layout, int lanes)
{
    return (int)(GPU_BATCH_COST / (lanes * larger(1, layout->cost)));
}

/* Enough loads at once to hide the latency of memory. */
static int streamed_chunks(const struct layout *layout, int lanes)
{
    const int64_t bytes = lanes * larger(1, layout->contiguous_bytes + layout->scattered_bytes);
    return power_of_two_within(GPU_BYTES_IN_FLIGHT / bytes, 1,
                               smaller(GPU_CHUNKS, affordable_chunks(layout, lanes)));
}

int held_chunks(const struct lines *lines, int lanes, int registers)
{
    const struct layout *layout = &lines->along;
    const bool is_scan = lines->purpose == PURPOSE_SCAN;
    /* A row program keeps about one value, and one more for each further three that it reads. */
    const int64_t words = is_scan
                              ? lines->widest_words
                              : larger(divide_up(layout->widest_bytes, 4),
                                       (layout->contiguous_bytes + layout->scattered_bytes) / 12);
    const int64_t most =
        smaller(is_scan ? GPU_CHUNKS : GPU_HELD_WORDS, 2L * affordable_chunks(layout, lanes));
    return power_of_two_within(registers / (lanes * larger(1, words)), 1, most);
}

bool can_pack(const struct lines *lines, int lanes)
{
    return lines->job->carries_halves && lanes > 1;
}

/* The lanes of a row program's vectors if it is best skewed, and otherwise 0. */
static int skewed_lanes(const struct lines *lines)
{
    struct layout aligned = lines->along;
    aligned.aligned_lanes = IR_MAX_LANES;
    const int lanes = gpu_lanes(lines, &aligned);
    const bool can = lines->purpose == PURPOSE_PROGRAM && aligned.can_skew && aligned.can_shift &&
                     aligned.scattered_bytes == 0 && aligned.run == lines->length;
    const bool pays = aligned.narrowest_bytes <= 2 && lines->along.aligned_lanes < lanes &&
                      lines->length >= (int64_t)WARP_SIZE * lanes &&
                      !has_fewer_elements(lines, SPLIT_ELEMENTS);
    return can && pays ? lanes : 0;
}

/* Lanes that are not aligned are separate accesses, which the caches merge. That still saves a scan
 * most of its shuffles. Bytes are loaded as words, and shifted into place. */
static int lanes_along_line(const struct lines *lines)
{
    const struct layout *layout = &lines->along;
    const int vector_bytes = lines->job->target->vector_bytes;
    if (lines->ragged)
        return 1;
    int64_t unaligned = 1;
    if (lines->purpose == PURPOSE_SCAN)
        unaligned = smaller(vector_bytes / larger(1, layout->widest_bytes), GPU_UNALIGNED_LANES);
    else if (lines->purpose == PURPOSE_FOLD && layout->narrowest_bytes == 1)
        unaligned = layout->widest_access_bytes == 1 ? vector_bytes : GPU_UNALIGNED_LANES;
    unaligned = smaller(unaligned, layout->run / WARP_SIZE);
    return power_of_two_within(larger(gpu_lanes(lines, layout), unaligned), 1, lines->length);
}

/* Gives each member at most `chunks` of a line's vectors. */
static int team_along_line(const struct lines *lines, int64_t vectors, int chunks)
{
    int64_t team = divide_up(vectors, chunks);
    /* Lines too few to fill the device get more members. */
    team = larger(team, smaller(resident_items(lines) / 8 / line_count(lines), vectors / 4));
    /* Members side by side share sectors of memory; one alone would use a part of each. */
    team = larger(power_of_two_at_least(team), power_of_two_within(vectors / 2, 1, 8));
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
    tiling->prefetches = tiling->packs && tiling->team_size > GPU_GROUP_SIZE;
}

static struct tiling gpu_along(const struct lines *lines)
{
    const int skewed = skewed_lanes(lines);
    const int lanes = skewed ? skewed : lanes_along_line(lines);
    const int64_t vectors = lines->length / lanes;
    const int streamed = streamed_chunks(&lines->along, lanes);
    struct tiling tiling = {.width = 1, .lanes = lanes, .chunks = streamed, .skews = skewed > 0};
    if (lines->ragged) /* a chunk past the end costs as much as any other */
        tiling.chunks = vectors < GPU_GROUP_SIZE ? 2 : 4;
    tiling.team_size = team_along_line(lines, vectors, tiling.chunks);

    if (keeps_elements(lines) && vectors > (int64_t)tiling.team_size * tiling.chunks)
        tiling.chunks = held_chunks(lines, lanes, GPU_HELD_WORDS);
    if (lines->purpose == PURPOSE_PROGRAM)
        hold_line(lines, &tiling);
    if (tiling.peels)
        tiling.chunks = (int)smaller(streamed, 8);
    tiling.group_size =
        (int)larger(smaller(GPU_GROUP_SIZE, largest_group(lines, 1)), tiling.team_size);
    return tiling;
}

/* The fewest neighbouring work-items to put on neighbouring lines. */
static int narrowest_width(const struct lines *lines, int lanes, int64_t run)
{
    const int64_t element_bytes = larger(1, lines->across.narrowest_bytes);
    const int64_t items = GPU_LINE_BYTES / (lanes * element_bytes);
    int64_t width = smaller(items, WARP_SIZE);
    if (lines->purpose == PURPOSE_FOLD)
        width = WARP_SIZE; /* it can be split cheaply, so has no need of deep teams */
    else if (lines->purpose == PURPOSE_SCAN &&
             lines->inner_count * element_bytes % GPU_SECTOR_BYTES != 0)
        width = larger(WARP_SIZE, 2 * width); /* the sectors at its edges are written twice */
    return (int)power_of_two_at_least(smaller(run, width));
}

/* Whether a fold's narrow elements are best shifted out of words, wherever its rows begin. */
static bool shifts_across(const struct lines *lines)
{
    return lines->purpose == PURPOSE_FOLD && !lines->ragged && lines->across.can_shift &&
           lines->along.widest_access_bytes <= 2 && lines->across.scattered_bytes == 0 &&
           lines->across.run == lines->inner_count && lines->inner_count >= 2L * WARP_SIZE;
}

/* Each lane has partials of its own, and exchanges them by itself. */
static int most_lanes_across(const struct lines *lines)
{
    int words = lines->purpose == PURPOSE_FOLD ? 8 : 4;
    if (lines->purpose == PURPOSE_SCAN && lines->across.widest_access_bytes == 2)
        words = 2; /* a batch has half the bytes to pay for its exchanges */
    return power_of_two_within(words / lines->widest_words, 1, 4);
}

static int lanes_across_lines(const struct lines *lines)
{
    if (shifts_across(lines)) {
        /* In a batch, a packed position shares one word with its value. */
        const bool is_light = lines->total_words - lines->packs_positions == 1;
        const bool has_bytes = lines->along.widest_access_bytes == 1;
        return is_light && has_bytes ? GPU_BYTE_LANES : most_lanes_across(lines);
    }
    int lanes = (int)smaller(gpu_lanes(lines, &lines->across), most_lanes_across(lines));
    while (lines->inner_count % lanes != 0)
        lanes /= 2;
    return lanes;
}

static int chunks_across_lines(const struct lines *lines, int lanes)
{
    if (keeps_elements(lines))
        return held_chunks(lines, lanes, GPU_HELD_WORDS);
    const int chunks = streamed_chunks(&lines->along, lanes);
    if (lines->purpose != PURPOSE_FOLD)
        return chunks;
    /* Packed positions cost little until the batch ends. */
    if (lanes == GPU_BYTE_LANES)
        return lines->packs_positions ? chunks : (int)smaller(chunks, 8);
    return (int)smaller(chunks, larger(4, 64 / (lanes * larger(2, lines->across.narrowest_bytes))));
}

static struct tiling gpu_across(const struct lines *lines)
{
    const int lanes = lanes_across_lines(lines);
    const int64_t run = divide_up(clamped(lines->across.run, 1, lines->inner_count), lanes);
    const int narrowest = narrowest_width(lines, lanes, run);
    const int group =
        (int)smaller(larger(GPU_GROUP_SIZE, 8L * narrowest), largest_group(lines, lanes));
    const int chunks = chunks_across_lines(lines, lanes);

    /* Plenty of long runs need no teams, unless a team could hold its line in registers. */
    const int64_t deepest = larger(1, group / narrowest);
    int64_t team = divide_up(lines->length, chunks);
    if (run >= WARP_SIZE && (lines->purpose != PURPOSE_PROGRAM || team > deepest))
        team = smaller(team, divide_up(resident_items(lines), line_count(lines) / lanes));
    team = smaller(power_of_two_at_least(team), deepest);
    /* Narrow elements leave no time for masks. */
    const bool peels =
        lines->purpose == PURPOSE_FOLD && lanes > 1 && lines->across.narrowest_bytes < 4;
    return (struct tiling){.group_size = group,
                           .team_size = (int)team,
                           .width = (int)smaller(power_of_two_at_least(run), group / team),
                           .lanes = lanes,
                           .chunks = chunks,
                           .peels = peels,
                           .across = true};
}

/* A scan's wave folds once for each chunk, which only warp shuffles make cheap. It is needed where
 * members that took runs of their own would not read whole sectors. */
static void choose_wave(const struct lines *lines, struct tiling *tiling)
{
    tiling->wave = tiling->team_size;
    if (lines->purpose != PURPOSE_SCAN)
        return;
    const bool is_narrow = !tiling->across || lies_both_ways(lines) ||
                           lines->inner_count * lines->across.narrowest_bytes < GPU_LINE_BYTES / 2;
    tiling->wave = 1;
    if (lines->job->target->has_ptx && is_narrow && !tiling->run)
        tiling->wave = (int)clamped(WARP_SIZE / tiling->width, 1, tiling->team_size);
    if (tiling->across && tiling->wave > 1)
        tiling->chunks = (int)smaller(tiling->chunks, 8);
}

void fit_chunks(const struct lines *lines, struct tiling *tiling, int64_t length)
{
    const int64_t needed = divide_up(length / lanes_along(tiling), tiling->team_size);
    if (needed < tiling->chunks && !tiling->run)
        tiling->chunks = (int)(needed <= 4 ? needed : round_up(needed, needed <= 8 ? 2 : 4));
    tiling->looped = lines->ragged || needed > tiling->chunks;
}

/* One of a few numbers, so that few kernels differ by it. */
static int certain_chunks(const struct lines *lines, const struct tiling *tiling)
{
    if (tiling->looped || tiling->wave < tiling->team_size)
        return 0;
    const int64_t shortest = lines->length - (tiling->parts - 1) * tiling->part_length;
    const int64_t vectors = shortest / lanes_along(tiling) - tiling->skews;
    const int64_t full = vectors / tiling->team_size;
    const int choices[] = {tiling->chunks / 2, tiling->chunks - 4, tiling->chunks - 1};
    int certain = 0;
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] <= full)
            certain = (int)larger(certain, choices[i]);
    return certain;
}

/* Whether a team would store less than whole sectors at a time, with other teams far off. */
static bool stores_in_pieces(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t bytes = lines->along.widest_access_bytes;
    const int64_t piece = bytes * tiling->team_size * tiling->lanes;
    const bool is_aligned = lines->length * bytes % GPU_SECTOR_BYTES == 0;
    return tiling->chunks > 1 && piece <= GPU_SECTOR_BYTES / (is_aligned ? 2 : 1);
}

/* With a relay, teams need not be large for the sake of their stores, and small ones have less to
 * exchange. */
static void choose_relay(const struct lines *lines, struct tiling *tiling)
{
    if (!keeps_elements(lines) || tiling->across || tiling->looped || tiling->parts > 1 ||
        tiling->skews || has_fewer_elements(lines, SPLIT_ELEMENTS) ||
        !stores_in_pieces(lines, tiling))
        return;
    const int64_t share = RELAYED_BYTES / clamped(lines->along.widest_access_bytes, 2, 4);
    struct tiling relayed = *tiling;
    relayed.relays = true;
    relayed.team_size = (int)power_of_two_at_least(divide_up(lines->length, share));
    relayed.wave = tiling->wave < tiling->team_size ? 1 : relayed.team_size;
    relayed.chunks = (int)divide_up(lines->length / relayed.lanes, relayed.team_size);
    if (relayed.team_size <= relayed.group_size &&
        relayed.chunks <= 2 * affordable_chunks(&lines->along, relayed.lanes) &&
        relay_fits(lines, &relayed))
        *tiling = relayed;
}

struct tiling choose_for_gpu(const struct lines *lines)
{
    struct tiling tiling;
    const bool in_patches = try_patches(lines, &tiling);
    if (!in_patches)
        tiling = is_contiguous_across(lines) ? gpu_across(lines) : gpu_along(lines);
    if (has_fewer_elements(lines, SMALL_ELEMENTS) && lines->purpose != PURPOSE_MERGE)
        tiling.chunks = (int)smaller(tiling.chunks, 2);
    choose_wave(lines, &tiling);
    fit_chunks(lines, &tiling, lines->length);
    split_lines(lines, &tiling, 1);
    if (tiling.looped && may_split(lines) && !(in_patches && patches_fill_device(lines, &tiling)))
        split_on_gpu(lines, &tiling);
    choose_relay(lines, &tiling);
    tiling.certain_chunks = certain_chunks(lines, &tiling);
    return tiling;
}
