/* How many registers a work-item gets on NVIDIA's GPUs. The figures were found on an H200.
 *
 * The compiler weighs them against the groups that fit a compute unit, and is usually right. It
 * goes wrong both ways across lines: too few for the loads of a batch to be in flight together, or
 * so many that a group has its unit to itself.
 */
#include "kernels/folds/tiling_gpu.h"

enum {
    UNIT_REGISTERS = 1 << 16,
    REGISTER_STEP = 8,         /* they are dealt out in these, */
    ITEM_STEP = 4 * WARP_SIZE, /* to a warp in each quarter of the unit */
    LEAST_REGISTERS = 48,
    LARGE_GROUP = 512,
};

int registers_for_groups(const struct tiling *tiling, int groups)
{
    const int64_t items = groups * round_up(tiling->group_size, ITEM_STEP);
    return (int)(UNIT_REGISTERS / items / REGISTER_STEP * REGISTER_STEP);
}

/* Its groups are too few to fill the device's units anyway. */
static bool folds_narrow_columns(const struct lines *lines, const struct tiling *tiling)
{
    return lines->purpose == PURPOSE_FOLD && lines->across.narrowest_bytes <= 2 && tiling->peels &&
           tiling->looped && tiling->group_size == GPU_GROUP_SIZE;
}

/* A scan's group waits at barriers, and needs another to work meanwhile. */
static bool scans_in_large_groups(const struct lines *lines, const struct tiling *tiling)
{
    const bool holds_little =
        lines->widest_words == 1 && tiling->chunks * tiling->lanes <= GPU_HELD_WORDS;
    return lines->purpose == PURPOSE_SCAN && tiling->group_size >= LARGE_GROUP && !tiling->docks &&
           !tiling->run && holds_little && registers_for_groups(tiling, 2) >= LEAST_REGISTERS;
}

int choose_registers(const struct lines *lines, const struct tiling *tiling)
{
    if (!lines->job->target->has_ptx || !tiling->across || lines->ragged)
        return 0;
    const bool gains = folds_narrow_columns(lines, tiling) || scans_in_large_groups(lines, tiling);
    return gains ? registers_for_groups(tiling, 2) : 0;
}
