/* Chooses how work-items share lines out. The choices are classes of sizes, so that kernels are
 * few; the figures come from an H100 and from PoCL on x86. */
#include "kernels/folds/lines.h"

#include "support/integers.h"

enum {
    /* Below this many elements a launch costs more than the work: one launch of plain code. */
    SMALL_ELEMENTS = 1 << 14,
    SPLIT_ELEMENTS = 1 << 17,

    GPU_GROUP_SIZE = 256,
    GPU_BYTES_IN_FLIGHT = 128, /* that a work-item loads before it uses any */
    GPU_STREAMED_CHUNKS = 16,
    GPU_HELD_WORDS = 32,       /* the registers that a work-item gives to its elements */
    GPU_BATCH_COST = 2048,     /* instructions: unrolling further only slows the compiler */
    GPU_ITEMS_PER_UNIT = 2048, /* that a compute unit runs at once */
    GPU_LINE_BYTES = 128,      /* that neighbours must read together to use the memory bus well */
    /* Parts that can be in flight, each waiting for one a team's size before it, for look-back to
     * keep the memory bus busy. */
    LOOK_BACK_PARTS = 128,

    CPU_LANES = 16,
    CPU_CHUNKS = 4,
    CPU_FEWEST_LANES = 4,
    CPU_STRIP_WORDS = 4096,
    CPU_NARROWEST_STRIP = 256,
    CPU_TASKS_PER_UNIT = 4,
};

static int64_t line_count(const struct lines *lines)
{
    return lines->outer_count * lines->inner_count;
}

static bool has_fewer_elements(const struct lines *lines, int64_t limit)
{
    return line_count(lines) < divide_up(limit, lines->length);
}

static bool keeps_elements(const struct lines *lines)
{
    return lines->purpose == PURPOSE_PROGRAM || lines->purpose == PURPOSE_SCAN;
}

static bool may_split(const struct lines *lines)
{
    return lines->purpose != PURPOSE_MERGE && !has_fewer_elements(lines, SPLIT_ELEMENTS);
}

static bool is_contiguous_across(const struct lines *lines)
{
    if (lines->inner_count == 1)
        return false;
    return lines->length == 1 || lines->across.scattered_bytes < lines->along.scattered_bytes;
}

static int power_of_two_within(int64_t value, int64_t low, int64_t high)
{
    return (int)power_of_two_at_most(clamped(value, low, larger(low, high)));
}

/* Cuts each line into about this many parts, of whole batches. */
static void split(const struct lines *lines, struct tiling *tiling, int64_t parts)
{
    tiling->part_length = round_up(divide_up(lines->length, parts), batch_length(tiling));
    tiling->parts = divide_up(lines->length, tiling->part_length);
}

/* ---- GPUs ---- */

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
    const int64_t most = smaller(vector_bytes / larger(1, layout->narrowest_bytes), IR_MAX_LANES);
    const int register_bytes = (keeps_elements(lines) ? 2 : 8) * vector_bytes;
    return power_of_two_within(smaller(layout->aligned_lanes, most), 1,
                               register_bytes / larger(1, layout->widest_bytes));
}

static int affordable_chunks(const struct layout *layout, int lanes)
{
    return (int)(GPU_BATCH_COST / (lanes * larger(1, layout->cost)));
}

/* Enough loads at once to hide the latency of memory. */
static int streamed_chunks(const struct layout *layout, int lanes)
{
    const int64_t bytes = lanes * larger(1, layout->contiguous_bytes + layout->scattered_bytes);
    return power_of_two_within(GPU_BYTES_IN_FLIGHT / bytes, 1,
                               smaller(GPU_STREAMED_CHUNKS, affordable_chunks(layout, lanes)));
}

/* As many as registers hold. */
static int held_chunks(const struct lines *lines, const struct layout *layout, int lanes)
{
    const int64_t words =
        lines->purpose == PURPOSE_SCAN
            ? lines->widest_words
            : larger(divide_up(layout->widest_bytes, 4), layout->contiguous_bytes / 12);
    return power_of_two_within(GPU_HELD_WORDS / (lanes * larger(1, words)), 1,
                               smaller(MAX_CHUNKS, 2L * affordable_chunks(layout, lanes)));
}

/* The team that gives each member at most `chunks` of a line's vectors, or more members if there
 * are too few lines to fill the device. */
static int team_for(const struct lines *lines, int64_t units, int64_t vectors, int chunks, int most)
{
    const int64_t items = (int64_t)lines->job->target->compute_units * GPU_ITEMS_PER_UNIT / 8;
    const int64_t wanted = larger(divide_up(vectors, chunks), smaller(items / units, vectors / 4));
    return (int)smaller(power_of_two_at_least(wanted), most);
}

static struct tiling gpu_along(const struct lines *lines)
{
    const struct layout *layout = &lines->along;
    const int lanes =
        lines->ragged ? 1 : power_of_two_within(gpu_lanes(lines, layout), 1, lines->length);
    const int64_t vectors = lines->length / lanes;
    const int largest = largest_group(lines, 1);
    const int group = (int)smaller(GPU_GROUP_SIZE, largest);
    int chunks = lines->ragged ? 4 : streamed_chunks(layout, lanes);
    int team = team_for(lines, line_count(lines), vectors, chunks, group);
    /* Members side by side share sectors of memory; one alone would use a part of each. */
    team = (int)larger(team, power_of_two_within(vectors / 2, 1, 8));

    if (keeps_elements(lines) && vectors > (int64_t)team * chunks) {
        chunks = held_chunks(lines, layout, lanes);
        if (lines->purpose == PURPOSE_PROGRAM)
            team = (int)clamped(power_of_two_at_least(divide_up(vectors, chunks)), team, largest);
        if (lines->purpose == PURPOSE_PROGRAM && vectors > (int64_t)team * chunks)
            chunks = streamed_chunks(layout, lanes);
    }
    return (struct tiling){.group_size = (int)larger(group, team),
                           .team_size = team,
                           .width = 1,
                           .lanes = lanes,
                           .chunks = chunks};
}

static struct tiling gpu_across(const struct lines *lines)
{
    const struct layout *layout = &lines->across;
    int lanes = power_of_two_within(gpu_lanes(lines, layout), 1, 8 / lines->widest_words);
    while (lines->inner_count % lanes != 0)
        lanes /= 2;
    const int64_t units = line_count(lines) / lanes;
    const int group = (int)smaller(GPU_GROUP_SIZE, largest_group(lines, lanes));
    const int chunks = !keeps_elements(lines) ? streamed_chunks(&lines->along, lanes)
                                              : held_chunks(lines, layout, lanes);

    const int64_t run = divide_up(clamped(layout->run, 1, lines->inner_count), lanes);
    const int64_t line_items = GPU_LINE_BYTES / (lanes * larger(1, layout->narrowest_bytes));
    const int narrowest = (int)smaller(power_of_two_at_least(smaller(run, line_items)), WARP_SIZE);
    const int64_t items = (int64_t)lines->job->target->compute_units * GPU_ITEMS_PER_UNIT;
    /* Plenty of lines need no teams, unless a team could hold its line in registers. */
    int64_t team = divide_up(lines->length, chunks);
    if (run >= line_items && (lines->purpose != PURPOSE_PROGRAM || team > group / narrowest))
        team = smaller(team, divide_up(items, units));
    team = smaller(power_of_two_at_least(team), larger(1, group / narrowest));
    return (struct tiling){.group_size = group,
                           .team_size = (int)team,
                           .width = (int)smaller(power_of_two_at_least(run), group / team),
                           .lanes = lanes,
                           .chunks = chunks,
                           .across = true};
}

/* Drops the chunks that a short line has no use for, and decides whether batches need a loop. */
static void fit_chunks(const struct lines *lines, struct tiling *tiling)
{
    const int64_t needed = divide_up(lines->length / lanes_along(tiling), tiling->team_size);
    if (needed < tiling->chunks)
        tiling->chunks = (int)(needed <= 4 ? needed : round_up(needed, needed <= 8 ? 2 : 4));
    tiling->looped = lines->ragged || needed > tiling->chunks;
}

/* Half of them, or all but the last, so that few kernels differ by it. */
void count_certain_chunks(const struct lines *lines, struct tiling *tiling)
{
    tiling->certain_chunks = 0;
    if (tiling->looped || tiling->parts > 1 || tiling->wave < tiling->team_size)
        return;
    const int64_t full = lines->length / lanes_along(tiling) / tiling->team_size;
    const int choices[] = {tiling->chunks / 2, tiling->chunks - 1};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i] <= full)
            tiling->certain_chunks = choices[i];
}

static void split_on_gpu(const struct lines *lines, struct tiling *tiling)
{
    const struct target *target = lines->job->target;
    const int64_t units = line_count(lines) / lanes_across(tiling);
    const int64_t groups = divide_up(units, tiling->group_size / tiling->team_size);
    const int64_t resident =
        (int64_t)target->compute_units * GPU_ITEMS_PER_UNIT / tiling->group_size;
    if (groups >= resident / 2)
        return;
    if (lines->purpose == PURPOSE_SCAN && target->groups_make_progress &&
        groups * tiling->team_size >= LOOK_BACK_PARTS) {
        split(lines, tiling, lines->length);
        tiling->looks_back = true;
        tiling->looped = false;
    } else if (lines->purpose == PURPOSE_FOLD) {
        split(lines, tiling, 2 * resident / groups);
    } else if (groups < target->compute_units / 2) { /* it costs another pass over the data */
        split(lines, tiling, resident / groups);
    }
}

static struct tiling choose_for_gpu(const struct lines *lines)
{
    struct tiling tiling = is_contiguous_across(lines) ? gpu_across(lines) : gpu_along(lines);
    if (has_fewer_elements(lines, SMALL_ELEMENTS) && lines->purpose != PURPOSE_MERGE)
        tiling.chunks = (int)smaller(tiling.chunks, 2);
    tiling.lane_step = 1;
    fit_chunks(lines, &tiling);

    /* A scan's wave folds once for each chunk, which only warp shuffles make cheap. */
    tiling.wave = tiling.team_size;
    if (lines->purpose == PURPOSE_SCAN) {
        const bool shuffles = lines->job->target->has_ptx && !tiling.across;
        tiling.wave = shuffles ? (int)smaller(tiling.team_size, WARP_SIZE) : 1;
    }

    split(lines, &tiling, 1);
    if (tiling.looped && may_split(lines))
        split_on_gpu(lines, &tiling);
    count_certain_chunks(lines, &tiling);
    return tiling;
}

/* ---- CPUs ---- */

static int cpu_lanes(const struct lines *lines, const struct layout *layout, int64_t extent)
{
    const int register_bytes = 2 * lines->job->target->vector_bytes;
    return power_of_two_within(smaller(extent, register_bytes / larger(1, layout->widest_bytes)), 1,
                               CPU_LANES);
}

/* The lanes that cover a run in the fewest vectors and left-over scalars. */
static int lanes_before_tail(const struct lines *lines, const struct layout *layout, int64_t run)
{
    int best = cpu_lanes(lines, layout, run);
    for (int lanes = best / 2; lanes > 1; lanes /= 2)
        if (run / lanes + run % lanes < run / best + run % best)
            best = lanes;
    return best;
}

/* Whether the work is too little to pay for compiling more than the plainest code. */
static bool stays_plain(const struct lines *lines)
{
    return lines->purpose == PURPOSE_MERGE || has_fewer_elements(lines, SMALL_ELEMENTS);
}

static int cpu_chunks(const struct lines *lines)
{
    const bool is_dear = lines->purpose == PURPOSE_SCAN && lines->along.cost > CPU_UNROLLED_COST;
    return is_dear || stays_plain(lines) ? 1 : CPU_CHUNKS;
}

static bool wants_strips(const struct lines *lines)
{
    const int64_t run = smaller(lines->inner_count, lines->across.run);
    if (!is_contiguous_across(lines))
        return run >= CPU_LANES && lines->length < CPU_FEWEST_LANES && !lines->ragged &&
               !stays_plain(lines);
    return run >= CPU_LANES / 2 || (run == lines->inner_count && !stays_plain(lines));
}

static void choose_strips(const struct lines *lines, struct tiling *tiling)
{
    const int64_t run = smaller(lines->inner_count, lines->across.run);
    tiling->across = true;
    tiling->lanes = lanes_before_tail(lines, &lines->across, run);
    tiling->chunks = cpu_chunks(lines);
    if (tiling->chunks > 1 && lines->purpose == PURPOSE_FOLD)
        tiling->chunks *= 2; /* each batch reads and writes the accumulators */
    tiling->chunks = power_of_two_within(lines->length, 1, tiling->chunks);
    tiling->strip_capacity =
        power_of_two_within(CPU_STRIP_WORDS / lines->total_words, CPU_LANES, CPU_STRIP_WORDS);

    int64_t width = run;
    if (!is_contiguous_across(lines))
        width = 0; /* each step comes back to the same cache lines */
    else if (keeps_elements(lines))
        width = divide_up(run, divide_up(lines->job->target->compute_units, lines->outer_count));
    width = smaller(larger(width, CPU_NARROWEST_STRIP), tiling->strip_capacity);
    const int64_t even = divide_up(lines->inner_count, divide_up(lines->inner_count, width));
    tiling->strip_width = round_up(even, CPU_LANES);
}

static int lanes_for_runs(const struct lines *lines)
{
    const int64_t run = lines->ragged ? smaller(lines->length * 3 / 2, lines->along.run)
                                      : smaller(lines->length, lines->along.run);
    if (run < (stays_plain(lines) ? CPU_LANES : CPU_FEWEST_LANES))
        return 1;
    /* A scan stores each place once, and a break inside a line takes vectors apart. */
    const bool has_tails = lines->purpose == PURPOSE_SCAN || run < lines->length;
    return has_tails ? lanes_before_tail(lines, &lines->along, run)
                     : cpu_lanes(lines, &lines->along, run);
}

static void choose_runs(const struct lines *lines, struct tiling *tiling)
{
    tiling->lanes = lanes_for_runs(lines);
    tiling->overlaps = lines->purpose != PURPOSE_SCAN && tiling->lanes > 1;
    const int64_t vectors =
        tiling->overlaps ? divide_up(lines->length, tiling->lanes) : lines->length / tiling->lanes;
    if (vectors <= CPU_CHUNKS && !lines->ragged && !stays_plain(lines)) {
        tiling->chunks = tiling->certain_chunks = (int)vectors;
        tiling->looped = false;
    } else {
        tiling->chunks = vectors >= 2L * CPU_CHUNKS ? cpu_chunks(lines) : 1;
    }
}

static struct tiling choose_for_cpu(const struct lines *lines)
{
    struct tiling tiling = {
        .group_size = 1, .team_size = 1, .width = 1, .wave = 1, .lane_step = 1, .looped = true};
    int64_t units = line_count(lines);
    if (wants_strips(lines)) {
        choose_strips(lines, &tiling);
        units = lines->outer_count * divide_up(lines->inner_count, tiling.strip_width);
    } else {
        choose_runs(lines, &tiling);
    }

    tiling.peels = !stays_plain(lines) && (tiling.chunks > 1 || !lines->ragged);

    const int64_t cores = lines->job->target->compute_units;
    const int64_t tasks = cores * CPU_TASKS_PER_UNIT;
    const bool too_few = units < (lines->purpose == PURPOSE_FOLD ? tasks : cores);
    const bool splits = too_few && tiling.looped && may_split(lines);
    split(lines, &tiling, splits ? divide_up(tasks, units) : 1);
    return tiling;
}

struct tiling choose_tiling(const struct lines *lines)
{
    return lines->job->target->is_gpu ? choose_for_gpu(lines) : choose_for_cpu(lines);
}
