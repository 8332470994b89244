/* How a CPU shares lines out. The figures were found with PoCL on x86. */
#include "kernels/folds/tiling.h"

#include "kernels/skeletons.h"

enum {
    CPU_LANES = 16,
    CPU_CHUNKS = 4,
    CPU_SMALL_CHUNKS = 16, /* of small integers, whose batches are dear to widen */
    CPU_SMALL_COST = 12,
    CPU_BRIEF_VECTORS = 16,
    CPU_FEWEST_LANES = 4,
    CPU_GATHERED_LANES = 8, /* across lines whose runs are shorter */
    CPU_STRIP_WORDS = 4096,
    CPU_NARROWEST_STRIP = 256,
    CPU_NARROWEST_SHARE = 32,
    CPU_TASKS_PER_UNIT = 4,
    CPU_CACHE_WAYS = 8,
    CPU_CACHED_ELEMENTS = 1 << 20, /* fewer do not repay the compiling of long batches */
    CPU_CHEAP_RESULTS = 12,
    CPU_WRITTEN_COLUMN = 8,
    CPU_WRITTEN_SUM = 8,
    CPU_WRITTEN_EXTREME = 15,
    CPU_WRITTEN_TIGHT_PROGRAM = 12,
    CPU_WRITTEN_PROGRAM = 20,
    CPU_WRITTEN_COST = 1500,
    CPU_SMALL_PLANE_BYTES = 24 << 10,
    CPU_SHORT_ROW_BYTES = 128,
    CPU_LAST_CACHE_ELEMENTS = 1 << 22,
    CPU_STASH_WORDS = 1 << 16, /* half of a core's own cache */
    CPU_NARROWEST_STASH = 64,  /* a strip that narrow reads too little at each step */
};

/* Then a batch works in few bits, and only its total is widened, or given a position. */
static bool folds_small_integers(const struct lines *lines)
{
    return lines->purpose == PURPOSE_FOLD && !lines->has_wide_values &&
           !lines->job->storing_phases && !lines->ragged;
}

static int cpu_lanes(const struct lines *lines, const struct layout *layout, int64_t extent)
{
    int bytes = layout->widest_bytes;
    if (folds_small_integers(lines))
        bytes = (int)smaller(bytes, larger(sizeof(int32_t), lines->along.widest_access_bytes));
    const int register_bytes = 2 * lines->job->target->vector_bytes;
    return power_of_two_within(smaller(extent, register_bytes / larger(1, bytes)), 1, CPU_LANES);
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

/* Whether the lines are even and many enough for a shape of their own. A scan has none. */
static bool is_worth_shaping(const struct lines *lines)
{
    return lines->purpose != PURPOSE_SCAN && !lines->ragged && !stays_plain(lines);
}

static int cpu_chunks(const struct lines *lines)
{
    const bool is_dear = lines->purpose == PURPOSE_SCAN && lines->along.cost > CPU_UNROLLED_COST;
    return is_dear || stays_plain(lines) ? 1 : CPU_CHUNKS;
}

/* Each operand follows either the lines or the steps, as when the elements of a row are ranked.
 * Vectors can then lie either way, and across there are no lanes to fold. */
static bool is_short_table(const struct lines *lines)
{
    const struct layout *along = &lines->along;
    return is_worth_shaping(lines) && lines->length < 2L * CPU_LANES &&
           along->scattered_bytes == 0 && lines->across.scattered_bytes == 0 &&
           !(along->shared_dimensions >> lines->inner_dimension & 1);
}

static bool wants_strips(const struct lines *lines)
{
    if (lines->strand_count)
        return false;
    const int64_t run = smaller(lines->inner_count, lines->across.run);
    if (lies_both_ways(lines) && run >= CPU_LANES)
        return true;
    if (is_short_table(lines) && run >= CPU_LANES / 2)
        return true;
    if (!is_contiguous_across(lines))
        return run >= CPU_LANES && lines->length < CPU_FEWEST_LANES && !lines->ragged &&
               !stays_plain(lines);
    /* Gathering across is better than a cache line for each lane, unless guards make it dear. */
    const bool leaps = lines->along.longest_step > SHORT_STEP && lines->length > CPU_LANES &&
                       lines->along.cost <= CPU_UNROLLED_COST;
    const int64_t reach = leaps ? lines->across.reach : run;
    return run >= CPU_LANES / 2 || (reach >= lines->inner_count && !stays_plain(lines));
}

/* The width of the fewest equal strips that are no wider. */
static int64_t even_strips(const struct lines *lines, int64_t widest)
{
    return round_up(divide_up(lines->inner_count, divide_up(lines->inner_count, widest)),
                    CPU_LANES);
}

/* With every step written out, a strip needs no accumulators in memory. */
static bool fits_one_sweep(const struct lines *lines)
{
    return lines->length <= CPU_WRITTEN_COLUMN && is_worth_shaping(lines) &&
           lines->length * lines->along.cost <= CPU_WRITTEN_COST;
}

/* Scalars at the end of each row would take much of the time. But down a few columns of wide
 * elements, stores that overlap take more. */
static bool overlap_pays(const struct lines *lines)
{
    if (!is_worth_shaping(lines))
        return false;
    return !lines->job->storing_phases || lines->outer_count > 1 ||
           lines->inner_count >= 2L * CPU_NARROWEST_SHARE || lines->across.narrowest_bytes < 4;
}

/* Cores can share a large row program's stores by rows, if those all come after its folds. */
static bool can_refold(const struct lines *lines)
{
    return lines->job->storing_phases == UINT64_C(1) << lines->job->phase_count &&
           !has_fewer_elements(lines, CPU_CACHED_ELEMENTS);
}

/* A row program has no other way to share its folds among cores in one launch. With a single fold
 * it is bound by memory, and cores must share fewer cache lines. */
static int narrowest_strip(const struct lines *lines)
{
    int share = CPU_NARROWEST_SHARE;
    if (lines->job->phase_count <= 1)
        share *= can_refold(lines) ? 4 : 2;
    const bool is_shared = lines->purpose == PURPOSE_PROGRAM && lines->inner_count >= 2L * share &&
                           !has_fewer_elements(lines, SPLIT_ELEMENTS);
    return is_shared ? share : CPU_NARROWEST_STRIP;
}

static void choose_strips(const struct lines *lines, struct tiling *tiling)
{
    const int64_t run = smaller(lines->inner_count, lines->across.run);
    tiling->across = true;
    const int lanes = cpu_lanes(lines, &lines->across, run);
    tiling->ends_overlap = run == lines->inner_count && run % lanes != 0 && overlap_pays(lines);
    tiling->lanes = tiling->ends_overlap ? lanes : lanes_before_tail(lines, &lines->across, run);
    if (run < CPU_GATHERED_LANES && lines->inner_count >= CPU_GATHERED_LANES)
        tiling->lanes = cpu_lanes(lines, &lines->across, CPU_GATHERED_LANES);
    tiling->chunks = cpu_chunks(lines);
    if (tiling->chunks > 1 && lines->purpose == PURPOSE_FOLD)
        tiling->chunks *= 2; /* each batch reads and writes the accumulators */
    if (tiling->chunks > 1 && lies_both_ways(lines)) {
        /* A batch uses up a cache line for each lane, and those may all fall in one set. */
        tiling->lanes = (int)smaller(tiling->lanes, CPU_CACHE_WAYS);
        if (!has_fewer_elements(lines, CPU_CACHED_ELEMENTS))
            tiling->chunks = CPU_LANES;
    }
    tiling->chunks = power_of_two_within(lines->length, 1, tiling->chunks);
    if (fits_one_sweep(lines)) {
        tiling->chunks = tiling->certain_chunks = (int)lines->length;
        tiling->looped = false;
    }
    tiling->strip_capacity =
        power_of_two_within(CPU_STRIP_WORDS / lines->total_words, CPU_LANES, CPU_STRIP_WORDS);

    int64_t width = smaller(lines->inner_count, lines->across.reach);
    if (!is_contiguous_across(lines) || lies_both_ways(lines))
        width = 0; /* each step comes back to the same cache lines */
    else if (keeps_elements(lines))
        width = divide_up(width, divide_up(lines->job->target->compute_units, lines->outer_count));
    const int narrowest = width > 0 ? narrowest_strip(lines) : CPU_NARROWEST_STRIP;
    width = smaller(larger(width, narrowest), tiling->strip_capacity);
    tiling->strip_width = even_strips(lines, width);
}

/* A plane that fits the nearest cache can be folded a vector of lines at a time, in registers. But
 * that skips through memory, so an array outside the caches gains only if its rows are short. */
static bool has_small_planes(const struct lines *lines)
{
    const struct layout *across = &lines->across;
    const int64_t row_bytes = lines->inner_count * across->loaded_bytes;
    const bool is_dense = across->run == lines->inner_count && across->scattered_bytes == 0;
    return is_worth_shaping(lines) && lines->outer_count > 1 && is_dense &&
           lines->length * row_bytes <= CPU_SMALL_PLANE_BYTES &&
           (row_bytes <= CPU_SHORT_ROW_BYTES || has_fewer_elements(lines, CPU_LAST_CACHE_ELEMENTS));
}

/* Every step waits in a register until the end. A single fold leaves a row too little to wait for.
 */
static int longest_written_program(const struct lines *lines)
{
    if (lines->job->phase_count == 1 || lines->along.widest_bytes > 4)
        return 0;
    return has_wide_vectors(lines->job->target) ? CPU_WRITTEN_PROGRAM : CPU_WRITTEN_TIGHT_PROGRAM;
}

/* The longest line worth writing out, which is longer the more that its end costs. */
static int longest_written_out(const struct lines *lines)
{
    struct job *job = lines->job;
    if (job->storing_phases)
        return longest_written_program(lines);
    if (job_layout(job, JOB_RESULTS, lines->inner_dimension).cost > CPU_CHEAP_RESULTS)
        return CPU_WRITTEN_FOLD;
    int longest = CPU_WRITTEN_SUM;
    for (int i = 0; i < job->operand_count; i++) {
        const enum fold fold = job->operands[i].fold;
        if (fold == FOLD_SUM)
            continue;
        if (job->operand_count > 1 || (fold != FOLD_MINIMUM && fold != FOLD_MAXIMUM))
            return CPU_WRITTEN_FOLD;
        longest = CPU_WRITTEN_EXTREME;
    }
    return longest;
}

static bool can_turn_results(const struct lines *lines)
{
    struct job *job = lines->job;
    return job->extent[JOB_FIELDS] == 1 && lines->outer_count == 1 &&
           lines->inner_dimension == ROWS_ROWS && lines->length >= CPU_FEWEST_LANES &&
           !has_fewer_elements(lines, SPLIT_ELEMENTS) &&
           job_relay_bytes(job, lines->inner_dimension, lines->step_dimension) > 0;
}

/* Folding the lanes of each short row takes longer than turning a vector of rows over, and writing
 * their steps out. What follows the folds then runs on vectors too. */
static bool wants_written_out(const struct lines *lines)
{
    if (!is_worth_shaping(lines) || lines->strand_count || is_contiguous_across(lines) ||
        (lines->job->storing_phases && !can_turn_results(lines)))
        return false;
    return lines->length <= smaller(longest_written_out(lines), lines->along.run) &&
           lines->along.scattered_bytes == 0 &&
           lines->length * lines->along.cost <= CPU_WRITTEN_COST &&
           smaller(lines->inner_count, lines->across.run) >= CPU_LANES;
}

static void choose_written_out(const struct lines *lines, struct tiling *tiling)
{
    tiling->across = true;
    tiling->looped = false;
    tiling->turns = lines->job->storing_phases != 0;
    tiling->ends_overlap = tiling->turns; /* in place of a second copy of so much code */
    tiling->lanes = cpu_lanes(lines, &lines->across, CPU_LANES);
    tiling->chunks = tiling->certain_chunks = (int)lines->length;
    tiling->strip_width = tiling->strip_capacity = CPU_NARROWEST_STRIP;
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

/* A loop compensates a sum at each turn, which would cost more than a short line does. */
static int most_vectors_at_once(const struct lines *lines)
{
    const bool is_cheap = lines->purpose != PURPOSE_SCAN && lines->along.cost <= CPU_UNROLLED_COST;
    return is_cheap ? 2 * CPU_CHUNKS : CPU_CHUNKS;
}

static void choose_runs(const struct lines *lines, struct tiling *tiling)
{
    tiling->lanes = lanes_for_runs(lines);
    tiling->overlaps = lines->purpose != PURPOSE_SCAN && tiling->lanes > 1;
    const int64_t vectors = vector_count(tiling, lines->length);
    if (vectors <= most_vectors_at_once(lines) && !lines->ragged && !stays_plain(lines)) {
        tiling->chunks = tiling->certain_chunks = (int)vectors;
        tiling->looped = lines->strand_count > 0;
    } else {
        tiling->chunks = vectors >= 2L * CPU_CHUNKS ? cpu_chunks(lines) : 1;
        if (tiling->chunks > 1 && folds_small_integers(lines) && vectors >= 4L * CPU_SMALL_CHUNKS &&
            lines->along.cost <= CPU_SMALL_COST)
            tiling->chunks = CPU_SMALL_CHUNKS;
    }
}

/* A strip is narrowed until its dear values fit. */
static void choose_stash(const struct lines *lines, struct tiling *tiling)
{
    if (lines->job->dear_words == 0 || !tiling->looped || tiling->parts > 1 ||
        lines->strand_count || stays_plain(lines))
        return;
    const int capacity = CPU_STASH_WORDS / lines->job->dear_words;
    const int64_t fitting = capacity / lines->length;
    if (tiling->across && fitting < tiling->strip_width && fitting >= CPU_NARROWEST_STASH)
        tiling->strip_width = even_strips(lines, fitting / CPU_LANES * CPU_LANES);
    if (fitting >= (tiling->across ? tiling->strip_width : 1))
        tiling->stash_capacity = capacity;
}

static int64_t choose_parts(const struct lines *lines, struct tiling *tiling, int64_t units)
{
    const int64_t cores = lines->job->target->compute_units;
    const int64_t tasks = cores * CPU_TASKS_PER_UNIT;
    const bool too_few = units < (lines->purpose == PURPOSE_FOLD ? tasks : cores);
    if (!too_few || !tiling->looped || !may_split(lines))
        return 1;
    if (repays_launches(lines))
        return divide_up(tasks, units);
    tiling->refolds = tiling->strip_capacity && can_refold(lines);
    return tiling->refolds ? cores / units : 1;
}

struct tiling choose_for_cpu(const struct lines *lines)
{
    struct tiling tiling = {.group_size = 1, .team_size = 1, .width = 1, .wave = 1, .looped = true};
    int64_t units = line_count(lines);
    if (wants_written_out(lines)) {
        choose_written_out(lines, &tiling);
    } else if (wants_strips(lines)) {
        choose_strips(lines, &tiling);
        units = lines->outer_count * divide_up(lines->inner_count, tiling.strip_width);
        if (has_small_planes(lines)) {
            tiling.strip_capacity = 0;
            tiling.strip_width = tiling.lanes;
        }
    } else {
        choose_runs(lines, &tiling);
    }

    tiling.peels =
        !stays_plain(lines) && !tiling.certain_chunks && (tiling.chunks > 1 || !lines->ragged);

    const int64_t parts = choose_parts(lines, &tiling, units);
    if (lines->strand_count)
        split_strands(lines, &tiling, parts);
    else
        split_lines(lines, &tiling, parts);
    choose_stash(lines, &tiling);
    tiling.is_brief = tiling.looped && !lines->ragged && !lines->strand_count &&
                      !stays_plain(lines) &&
                      vector_count(&tiling, lines->length) <= CPU_BRIEF_VECTORS;
    return tiling;
}
