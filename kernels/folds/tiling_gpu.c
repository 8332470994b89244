/* How a GPU shares lines out. The figures were found on an H100. */
#include "kernels/folds/tiling_gpu.h"

#include "kernels/folds/flat.h"
#include "kernels/folds/relay.h"
#include "kernels/packed.h"

enum {
    GPU_BYTES_IN_FLIGHT = 128, /* that a work-item loads before it uses any */
    GPU_CHUNKS = 16,           /* only a row program gains from more */
    GPU_BATCH_COST = 2048,     /* instructions: unrolling further only slows the compiler */

    RELAYED_BYTES = 40, /* of a short line, for each work-item */
};

bool packs_bytes(const struct lines *lines, int lanes)
{
    return lines->scans_bytes && packing_suits(lines->job->target, KILN_UINT8, lanes);
}

int exchanged_words(const struct lines *lines, int lanes)
{
    return packs_bytes(lines, lanes) ? lanes / PACKED_BYTES : lanes * lines->widest_words;
}

int largest_group(const struct lines *lines, int lanes)
{
    const struct target *target = lines->job->target;
    /* Half of local memory at most, so that two groups fit. */
    return power_of_two_within(target->local_bytes / (8 * exchanged_words(lines, lanes)), 1,
                               target->max_group_size);
}

int gpu_lanes(const struct lines *lines, const struct layout *layout)
{
    const int vector_bytes = lines->job->target->vector_bytes;
    /* A vector that took two accesses would use half of each sector with each. */
    const int bytes = layout->widest_access_bytes;
    const int64_t sharing =
        lines->job->storing_phases ? power_of_two_in(lines->job->extent[JOB_FIELDS]) : 1;
    const int64_t most = smaller(vector_bytes / larger(1, bytes * sharing), IR_MAX_LANES);
    const int register_bytes = (keeps_elements(lines) ? 2 : 8) * vector_bytes;
    return power_of_two_within(smaller(layout->aligned_lanes, most), 1,
                               register_bytes / larger(1, layout->widest_bytes));
}

int affordable_chunks(const struct layout *layout, int lanes)
{
    return (int)(GPU_BATCH_COST / (lanes * larger(1, layout->cost)));
}

int streamed_chunks(const struct layout *layout, int lanes)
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
    const int64_t words =
        is_scan ? lines->widest_words
                : larger(divide_up(layout->widest_bytes, 4) * lines->job->extent[JOB_FIELDS],
                         (layout->contiguous_bytes + layout->scattered_bytes) / 12);
    const int64_t most =
        smaller(is_scan ? GPU_CHUNKS : GPU_HELD_WORDS, 2L * affordable_chunks(layout, lanes));
    return power_of_two_within(registers / (lanes * larger(1, words)), 1, most);
}

bool can_pack(const struct lines *lines, int lanes)
{
    return lines->job->carries_halves && lanes > 1;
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
    if (can_shuffle(lines->job->target, tiling->width) && is_narrow && !tiling->run)
        tiling->wave = (int)clamped(WARP_SIZE / tiling->width, 1, tiling->team_size);
    if (tiling->across && tiling->wave > 1)
        tiling->chunks = (int)smaller(tiling->chunks, 8);
}

void fit_chunks(const struct lines *lines, struct tiling *tiling, int64_t length)
{
    const int64_t needed = divide_up(vector_count(tiling, length), tiling->team_size);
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
    /* A scan of single narrow elements cannot afford several shuffles for each. */
    const bool takes_runs = tiling->wave < tiling->team_size ||
                            (is_narrow_scan(lines) && tiling->lanes == 1 && relayed.team_size > 2);
    relayed.wave = takes_runs ? 1 : relayed.team_size;
    relayed.chunks = (int)divide_up(lines->length / relayed.lanes, relayed.team_size);
    if (relayed.team_size <= relayed.group_size &&
        relayed.chunks <= 2 * affordable_chunks(&lines->along, relayed.lanes) &&
        relay_fits(lines, &relayed))
        *tiling = relayed;
}

struct tiling choose_for_gpu(const struct lines *lines)
{
    if (lines->strand_count)
        return gpu_strands(lines);
    struct tiling tiling;
    if (lines->columns && try_flat(lines, &tiling))
        return tiling;
    if (try_turned_parts(lines, &tiling)) {
        tiling.certain_chunks = certain_chunks(lines, &tiling);
        return tiling;
    }
    const bool in_patches = try_patches(lines, &tiling);
    if (!in_patches)
        tiling = is_contiguous_across(lines) ? gpu_across(lines) : gpu_along(lines);
    const bool in_planes = !in_patches && tiling.across && fit_to_planes(lines, &tiling);
    if (!in_patches && !in_planes && tiling.across)
        overlap_groups(lines, &tiling);
    if (has_fewer_elements(lines, SMALL_ELEMENTS) && lines->purpose != PURPOSE_MERGE)
        tiling.chunks = (int)smaller(tiling.chunks, 2);
    choose_wave(lines, &tiling);
    fit_chunks(lines, &tiling, lines->length);
    split_lines(lines, &tiling, 1);
    const bool stays_whole = in_planes || (tiling.skews && lines->purpose == PURPOSE_SCAN);
    if (tiling.looped && may_split(lines) && !stays_whole &&
        !(in_patches && patches_fill_device(lines, &tiling)))
        split_on_gpu(lines, &tiling);
    choose_relay(lines, &tiling);
    tiling.certain_chunks = certain_chunks(lines, &tiling);
    tiling.registers = choose_registers(lines, &tiling);
    return tiling;
}
