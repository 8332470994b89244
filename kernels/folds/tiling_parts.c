/* How a GPU cuts lines into parts when they are too few to fill it, and how the parts then learn
 * each other's totals. The figures were found on an H100. */
#include "kernels/folds/tiling_gpu.h"

#include "kernels/skeletons.h"

enum {
    LARGEST_WAITING_GROUP = 512, /* two must fit a compute unit, for one to work while one waits */
    LONE_TURNED_BYTES = 8 << 10, /* of each line, that one group holds of a sector's width */
    DEEP_TEAM = 64,
    NARROWEST_PACKED_GROUP = 16,
    PACKED_WATCHED = 4,
    RAGGED_ROW_BYTES = 1024, /* counting narrower elements as words */
    /* A group waits once for each part, so it should have read this much by then. */
    LEAST_HELD_BYTES = 24 << 10,
    LEAST_HELD_NARROW_BYTES = 16 << 10, /* which are twice the work to read again */
    REREAD_BYTES = 48 << 10,
    CACHED_BYTES = 128 << 10, /* that a group can expect to find again in its unit's cache */
    /* A part waits for the prefix of the part a team's size before it, which takes over a
     * microsecond. The window of parts between must keep the memory bus busy for as long. */
    WINDOW_BYTES_PER_UNIT = 36 << 10,
    /* Of a part whose rows are read by its neighbours too. Those of all the groups that run at once
     * must fit in the last cache. */
    SHARED_PART_BYTES = 16 << 10,
    LONG_STREAM_BYTES = 384 << 20,
    LOOK_BACK_DEPTH = 256, /* no prefix is more than this many roundings deep */
};

int64_t part_loaded_bytes(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t group_lines = (int64_t)tiling->width * lanes_across(tiling);
    return tiling->part_length * smaller(group_lines, line_count(lines)) *
           larger(1, lines->along.loaded_bytes);
}

/* ---- Row programs ---- */

/* The groups that are certain to run at once, and may therefore wait for each other both ways. Only
 * NVIDIA's GPUs are known to fill every compute unit while earlier groups are waiting. */
static int groups_that_can_meet(const struct target *target)
{
    return target->has_ptx && target->groups_make_progress ? target->compute_units : 1;
}

int64_t rows_longest_held(const struct target *target)
{
    const int groups = groups_that_can_meet(target);
    return (int64_t)groups * (groups > 1 ? LARGEST_WAITING_GROUP : GPU_GROUP_SIZE) * GPU_HELD_WORDS;
}

/* A patch is one sector wide. Few lanes make for cheap meetings. */
static void narrow_to_sector(const struct lines *lines, struct tiling *tiling)
{
    tiling->lanes = (int)smaller(tiling->lanes, 2);
    tiling->width =
        power_of_two_within(GPU_SECTOR_BYTES / lines->across.narrowest_bytes / tiling->lanes, 1,
                            smaller(8, tiling->group_size));
}

/* Cuts the lines into parts that groups of this size, width and number of lanes can hold. */
static bool try_held_parts(const struct lines *lines, struct tiling parts, struct tiling *tiling)
{
    parts.team_size = parts.wave = parts.group_size / parts.width;
    parts.packs = can_pack(lines, parts.lanes);
    parts.chunks = held_chunks(lines, parts.lanes, (parts.packs ? 2 : 1) * GPU_HELD_WORDS);
    const int64_t count = divide_up(lines->length, batch_length(&parts));
    if (count < 2 || count > smaller(groups_that_can_meet(lines->job->target), parts.team_size))
        return false;
    parts.part_length = round_up(divide_up(lines->length, count), lanes_along(&parts));
    parts.parts = divide_up(lines->length, parts.part_length);
    parts.uses_board = true;
    fit_chunks(lines, &parts, parts.part_length);
    *tiling = parts;
    return true;
}

static bool try_meeting_in(const struct lines *lines, struct tiling *tiling, int group_size)
{
    struct tiling parts = *tiling;
    parts.group_size = (int)smaller(parts.group_size, group_size);
    /* Each member reads one part's totals for all its lanes, so deep teams reach further. */
    parts.width = (int)larger(1, parts.width / 2);
    if (lies_both_ways(lines))
        narrow_to_sector(lines, &parts);
    return try_held_parts(lines, parts, tiling);
}

static bool fits_in_caches(const struct lines *lines)
{
    return has_fewer_elements(lines, (int64_t)lines->job->target->compute_units * CACHED_BYTES / 4);
}

/* Neighbours load one step of neighbouring lines, and each stores vectors along its own. Unlike
 * lanes across, that leaves a member one total to exchange, so a group can be two sectors wide. */
bool try_turned_parts(const struct lines *lines, struct tiling *tiling)
{
    const int bytes = lines->along.narrowest_bytes;
    if (lines->purpose != PURPOSE_PROGRAM || !lies_both_ways(lines) || !lines->along.can_skew ||
        bytes < 4 || lines->length * bytes <= LONE_TURNED_BYTES || fits_in_caches(lines))
        return false;
    struct tiling parts = {.group_size =
                               (int)smaller(LARGEST_WAITING_GROUP, largest_group(lines, 1)),
                           .lanes = gpu_lanes(lines, &lines->along)};
    if (parts.lanes * lines->along.widest_access_bytes < lines->job->target->vector_bytes)
        return false;
    for (int sectors = 2; sectors > 0; sectors--) {
        parts.width = (int)smaller(sectors * GPU_SECTOR_BYTES / bytes, parts.group_size);
        if (try_held_parts(lines, parts, tiling))
            return true;
    }
    return false;
}

/* Keeps a row program's long lines in the registers of several groups. Lines that are few or small
 * do as well in the cache. */
static bool try_meeting(const struct lines *lines, struct tiling *tiling)
{
    const bool are_few = line_count(lines) < lines->job->target->compute_units;
    const bool is_cached =
        tiling->across ? fits_in_caches(lines) : are_few && !repays_launches(lines);
    return !is_cached && (try_meeting_in(lines, tiling, GPU_GROUP_SIZE) ||
                          try_meeting_in(lines, tiling, LARGEST_WAITING_GROUP));
}

/* ---- Scans ---- */

static int64_t window_parts(const struct tiling *tiling)
{
    return tiling->team_size * larger(1, tiling->watched);
}

/* How many batches a part needs for a window of parts to be long enough. */
static int64_t batches_for_window(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t bytes = larger(2, lines->along.contiguous_bytes + lines->along.scattered_bytes);
    const int64_t window = batch_length(tiling) * window_parts(tiling) * line_count(lines) * bytes;
    return divide_up((int64_t)WINDOW_BYTES_PER_UNIT * lines->job->target->compute_units, window);
}

static int held_words(const struct lines *lines, const struct tiling *tiling)
{
    return tiling->chunks * tiling->lanes * lines->widest_words;
}

/* Columns share a group, which leaves each a small team. It grows as narrow and as deep as the
 * registers allow, since the window grows with the square of its size. */
static void deepen_columns(const struct lines *lines, struct tiling *tiling)
{
    const int64_t item_bytes = tiling->lanes * larger(1, lines->across.narrowest_bytes);
    /* Where rows are not aligned, the sectors at a group's edges are written twice. */
    const bool is_ragged =
        tiling->lanes == 1 && lines->inner_count * larger(4, item_bytes) > RAGGED_ROW_BYTES;
    const int64_t width = GPU_LINE_BYTES / item_bytes * (is_ragged ? 2 : 1);
    tiling->width = (int)smaller(tiling->width, power_of_two_within(width, 1, tiling->group_size));
    tiling->team_size = tiling->group_size / tiling->width;

    const int larger_group =
        (int)smaller(LARGEST_WAITING_GROUP, largest_group(lines, tiling->lanes));
    if (batches_for_window(lines, tiling) > 1 && tiling->team_size < DEEP_TEAM &&
        held_words(lines, tiling) <= GPU_HELD_WORDS) {
        tiling->group_size = larger_group;
        tiling->team_size = larger_group / tiling->width;
    }
    if (batches_for_window(lines, tiling) > 1 && tiling->wave == 1 &&
        2 * held_words(lines, tiling) <= GPU_HELD_WORDS)
        tiling->chunks *= 2;
}

static bool has_packed_columns(const struct lines *lines, const struct tiling *tiling)
{
    return packs_bytes(lines, lanes_across(tiling)) &&
           lines->inner_count / tiling->lanes >= NARROWEST_PACKED_GROUP;
}

/* A vector of packed bytes is one word, to hold or to watch. So the window grows by watching more,
 * and the group can stay small. It takes up to a third of a row, within what repays its edges. */
static void shape_packed_columns(const struct lines *lines, struct tiling *tiling)
{
    const bool is_ragged = lines->inner_count % GPU_SECTOR_BYTES != 0;
    const bool is_wide = is_ragged && lines->inner_count > RAGGED_ROW_BYTES;
    const int64_t width =
        power_of_two_within(lines->inner_count / tiling->lanes / 3, NARROWEST_PACKED_GROUP,
                            (is_wide ? 2L : 1L) * WARP_SIZE);
    tiling->group_size = (int)smaller(GPU_GROUP_SIZE, largest_group(lines, tiling->lanes));
    tiling->width = (int)smaller(width, tiling->group_size);
    tiling->team_size = tiling->group_size / tiling->width;
    tiling->wave = 1;
    tiling->chunks = power_of_two_within(2L * affordable_chunks(&lines->along, tiling->lanes), 1,
                                         GPU_HELD_WORDS);
    tiling->watched = PACKED_WATCHED;
}

static void shape_for_look_back(const struct lines *lines, struct tiling *tiling)
{
    if (has_packed_columns(lines, tiling)) {
        shape_packed_columns(lines, tiling);
        return;
    }
    tiling->chunks = held_chunks(lines, tiling->lanes, 2 * GPU_HELD_WORDS);
    if (tiling->across)
        deepen_columns(lines, tiling);
}

/* A part of one batch stays in registers. A longer one is read twice, the second time from the
 * cache. */
static void choose_look_back_parts(const struct lines *lines, struct tiling *tiling)
{
    tiling->part_length = batch_length(tiling);
    const int64_t batch_bytes = part_loaded_bytes(lines, tiling);
    int64_t batches = batches_for_window(lines, tiling);
    const int64_t least = is_narrow_scan(lines) ? LEAST_HELD_NARROW_BYTES : LEAST_HELD_BYTES;
    if (batches > 1 || batch_bytes < least) {
        /* Parts that left compute units idle would cost more than the waits that they save. */
        const int64_t share = lines->length * line_count(lines) * lines->along.loaded_bytes /
                              lines->job->target->compute_units;
        batches = larger(batches, divide_up(smaller(REREAD_BYTES, share), batch_bytes));
    }
    tiling->looped = batches > 1;
    tiling->part_length *= batches;
    tiling->parts = divide_up(lines->length, tiling->part_length);
}

bool may_look_back(const struct lines *lines, const struct tiling *tiling)
{
    const bool stays_accurate = !dtype_is_inexact(lines->job->dtype) ||
                                tiling->parts <= LOOK_BACK_DEPTH * window_parts(tiling);
    return lines->job->target->groups_make_progress && tiling->parts > 1 && stays_accurate;
}

static bool try_look_back(const struct lines *lines, struct tiling *tiling)
{
    struct tiling parts = *tiling;
    parts.uses_board = true;
    if (!parts.run)
        shape_for_look_back(lines, &parts);
    choose_look_back_parts(lines, &parts);
    if (!may_look_back(lines, &parts) || part_loaded_bytes(lines, &parts) > CACHED_BYTES)
        return false;
    *tiling = parts;
    return true;
}

/* ---- The choice ---- */

/* Whether a step across lines does more than fold what it loads into one value. */
static bool is_laden(const struct lines *lines)
{
    return lines->along.loaded_bytes > lines->across.loaded_bytes ||
           4 * lines->total_words > lines->across.widest_access_bytes;
}

/* An H200 folds those up to 4% faster in shorter parts. */
static bool streams_several_arrays(const struct lines *lines)
{
    const struct layout *along = &lines->along;
    return along->loaded_bytes > along->widest_access_bytes && !along->reads_twice &&
           !has_fewer_elements(lines, LONG_STREAM_BYTES / along->loaded_bytes);
}

/* A wide group leaves many totals to merge, and needs no company to keep the memory bus busy,
 * unless it loads single elements and has much to do with them. */
static int64_t groups_for_fold(const struct lines *lines, const struct tiling *tiling,
                               int64_t resident)
{
    if (!tiling->across)
        return (streams_several_arrays(lines) ? 4 : 2) * resident;
    if (tiling->lanes == 1 && tiling->peels && is_laden(lines))
        return resident;
    if (tiling->width < WARP_SIZE)
        return tiling->lanes > 1 && lines->total_words > 1 ? resident / 2 : resident;
    return resident / 2;
}

/* The parts for about that many groups in all. Where a few would fall well short, there are three
 * times as many, so that it matters little how they come out. */
static int64_t parts_for_groups(int64_t wanted, int64_t groups)
{
    const int64_t parts = larger(1, wanted / groups);
    return 5 * parts * groups >= 4 * wanted ? parts : 3 * wanted / groups;
}

static int64_t parts_for_fold(const struct lines *lines, const struct tiling *tiling,
                              int64_t groups, int64_t resident)
{
    const int64_t parts = parts_for_groups(groups_for_fold(lines, tiling, resident), groups);
    if (tiling->across || !lines->along.reads_twice)
        return parts;
    return larger(parts, lines->length * lines->along.widest_access_bytes / SHARED_PART_BYTES);
}

void split_on_gpu(const struct lines *lines, struct tiling *tiling)
{
    const int64_t compute_units = lines->job->target->compute_units;
    const int64_t units = line_count(lines) / lanes_across(tiling);
    const int64_t groups = divide_up(units, tiling->group_size / tiling->team_size);
    const int64_t resident = resident_items(lines) / tiling->group_size;
    if (lines->purpose == PURPOSE_FOLD) {
        if (groups < resident / 2)
            split_lines(lines, tiling, parts_for_fold(lines, tiling, groups, resident));
        return;
    }
    if (lines->purpose == PURPOSE_PROGRAM && try_meeting(lines, tiling))
        return;
    /* Enough groups, each going down its whole lines, beat look-back. */
    const bool keeps_up = groups * smaller(tiling->lanes, 4) >= 6 * compute_units;
    if (lines->purpose == PURPOSE_SCAN && !keeps_up &&
        (try_dock(lines, tiling) || try_look_back(lines, tiling)))
        return;
    /* This costs another pass over the data. */
    if (groups < compute_units * 3 / 4 && repays_launches(lines))
        split_lines(lines, tiling, resident / (lines->purpose == PURPOSE_SCAN ? 2 : 1) / groups);
}
