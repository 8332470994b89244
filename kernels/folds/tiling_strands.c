/* A GPU's tiling for lines of many strands, as in the sum of a stencil. The figures were found on
 * an H200.
 *
 * Each wave of a team takes one strand, so no work-item divides to find its place in it. The waves
 * lie one under another, and find each other's rows in their unit's cache. */
#include "kernels/folds/tiling_gpu.h"

enum {
    STENCIL_CHUNKS = 2,
    PLAIN_CHUNKS = 4,
    GROUPS_PER_PLACE = 4, /* for each that runs at once, so that the last few matter little */
};

/* Vectors are shifted out of words, and a stencil's neighbours in a row share those. */
static int lanes_in_strand(const struct lines *lines)
{
    struct layout shifted = lines->along;
    if (shifted.can_shift)
        shifted.aligned_lanes = IR_MAX_LANES;
    /* The longest vectors would leave much of a warp idle in its last round. */
    const int64_t filling =
        lines->length < 2 * WARP_SIZE * IR_MAX_LANES ? IR_MAX_LANES / 2 : IR_MAX_LANES;
    return power_of_two_within(gpu_lanes(lines, &shifted), 1,
                               smaller(filling, affordable_chunks(&shifted, 1)));
}

/* A warp, unless the strands are too few to fill the device so. */
static int wave_in_strand(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t strands = line_count(lines) * lines->strand_count;
    const int64_t wanted = larger(WARP_SIZE, resident_items(lines) / strands);
    const int64_t useful = power_of_two_at_least(vector_count(tiling, lines->length));
    return power_of_two_within(smaller(wanted, useful), 1, tiling->group_size);
}

struct tiling gpu_strands(const struct lines *lines)
{
    struct tiling tiling = {.width = 1, .lanes = lanes_in_strand(lines), .looped = true};
    tiling.overlaps = lines->length % tiling.lanes != 0;
    tiling.group_size = (int)smaller(GPU_GROUP_SIZE, largest_group(lines, 1));
    tiling.wave = wave_in_strand(lines, &tiling);
    tiling.team_size = tiling.wave * power_of_two_within(lines->strand_count / 2, 1,
                                                         tiling.group_size / tiling.wave);

    const int64_t rounds = vector_count(&tiling, lines->length) / tiling.wave;
    const int64_t most = smaller(lines->along.rereads ? STENCIL_CHUNKS : PLAIN_CHUNKS,
                                 affordable_chunks(&lines->along, tiling.lanes));
    tiling.chunks = power_of_two_within(rounds, 1, most);
    /* Narrow elements leave no time for masks. */
    tiling.peels = lines->along.widest_access_bytes <= 2 && rounds > 1;

    const int64_t groups = divide_up(line_count(lines), tiling.group_size / tiling.team_size);
    const int64_t wanted = GROUPS_PER_PLACE * resident_items(lines) / tiling.group_size;
    split_strands(lines, &tiling, larger(1, wanted / groups));
    return tiling;
}
