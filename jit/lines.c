/* Splits a CPU's map into lines, where a flat walk would be slow. */
#include "jit/lower.h"

#include "support/integers.h"

#include <string.h>

enum {
    SHORTEST_LINE = 4,
    UNROLLED_COST = 1000,
    /* A flat walk puts vectors together lane by lane on lines below this, at this cost a lane. */
    GATHERED_LINE = 4 * IR_MAX_LANES,
    GATHER_COST = 8,
    FEWEST_MASKED_LINES = 16,
    /* Fewer elements are not worth a kernel for each period. */
    FEWEST_IN_CYCLES = 4096,
    LARGE_MAP = 1 << 15, /* or for planes, sections and peeled loops */
    PEELED_BLOCKS = 4,
    LIGHT_COST = 64,
    LONGEST_BLOCK = 15, /* in vectors */
    LONGEST_LARGE_BLOCK = 64,
    NARROW_BLOCK = 4,
    REPEATED_COST = 4, /* about what fields pay to take records apart and put them together */
};

static uint32_t choose_fields(const struct lowering *lowering, const struct layout *flat)
{
    const uint32_t last = last_variables(lowering->stage, lowering->variables, 2);
    const int64_t count = stage_points(lowering->stage, last);
    const bool is_broken = flat->run <= count && last != lowering->variables;
    return is_broken && count <= MAP_MAX_FIELDS && count * flat->cost <= UNROLLED_COST ? last : 0;
}

static bool is_large(const struct lowering *lowering)
{
    return stage_points(lowering->stage, lowering->variables) >= LARGE_MAP;
}

bool streams_results(const struct lowering *lowering)
{
    return is_streamed(lowering, lowering->stage->outputs.items[0].vertex);
}

/* Only streaming needs alignment, so only then is it worth another kernel. */
static bool wants_alignment(const struct lowering *lowering, int lanes)
{
    return lowering->job.extent[MAP_PLACES] % lanes == 0 && streams_results(lowering);
}

static int64_t test_count(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    int64_t count = 0;
    for (size_t i = 0; i < survey->accesses.count; i++)
        count += survey->accesses.items[i].is_test;
    return count;
}

static bool lines_pay(struct lowering *lowering, const struct layout *flat, int lanes)
{
    const int64_t length = lowering->job.extent[MAP_PLACES];
    if (length < SHORTEST_LINE)
        return false;
    if (lowering->job.extent[JOB_FIELDS] > 1)
        return true;
    if (lowering->job.extent[MAP_LINES] == 1)
        return false;
    if (length >= GATHERED_LINE)
        return length < MAP_STREAMED_LINE || length % lanes == 0 || !streams_results(lowering);
    /* Short vectors leave part of the processor idle. But a flat walk tests guards lane by lane. */
    return divide_up(length, lanes) * flat->cost <=
           length * (flat->cost / IR_MAX_LANES + GATHER_COST + test_count(lowering));
}

/* A line that would leave an array under a mask is taken lane by lane. */
static bool most_lines_stay_inside(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!access->load || !access->load->context.guard)
            continue;
        const struct index *along =
            index_parts_of(&lowering->indexes, access->index, 1U << MAP_PLACES);
        if (along->high - along->low > access->load->vertex->size / FEWEST_MASKED_LINES)
            return false;
    }
    return true;
}

/* Cycles would pay for every element, even under a guard along the line that the fields do not
 * settle. A guard of a slower axis is the same to both. */
static bool fields_spare_work(const struct lowering *lowering, uint32_t fields)
{
    const struct stage *stage = lowering->stage;
    const uint32_t in_line =
        last_variables(stage, lowering->variables, stage_points(stage, fields) + 1);
    return cost_spared_by_fields(lowering, fields, in_line) > REPEATED_COST;
}

static bool only_accesses_memory(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        const bool is_settled =
            access->is_test && lowering->period > 0 && access->index->variables == 1U << MAP_PLACES;
        if (!is_settled && (access->bytes == 0 || access->index->has_data))
            return false;
    }
    return true;
}

/* A light body spends much of its time on addresses. A compiler steps those along as pointers only
 * in a plain loop, and with indices as wide. Guards and positions would be slower in that width. */
static void walk_lines(struct lowering *lowering, struct line_walk *walk)
{
    struct job *job = &lowering->job;
    const int64_t vectors = walk->block / walk->lanes * job->extent[JOB_FIELDS];
    walk->peels = is_large(lowering) && walk->section_count == 0 &&
                  job->extent[MAP_PLACES] >= (int64_t)PEELED_BLOCKS * walk->block &&
                  vectors * survey_of(lowering, JOB_RESULTS)->cost <= LIGHT_COST &&
                  only_accesses_memory(lowering) && job_widen_indices(job);
    skeleton_map_lines(job, walk);
}

static void walk_blocks(struct lowering *lowering, int lanes)
{
    struct line_walk walk = {lanes, lowering->period, lowering->block,
                             .is_aligned = wants_alignment(lowering, lanes)};
    walk_lines(lowering, &walk);
}

/* The most vectors in a block. The host settles its tests. */
static int64_t longest_block(struct lowering *lowering, const struct layout *flat)
{
    const int64_t cost = flat->cost - TEST_COST * test_count(lowering);
    return smaller(is_large(lowering) ? LONGEST_LARGE_BLOCK : LONGEST_BLOCK,
                   UNROLLED_COST / larger(1, cost));
}

/* A single vector of narrow elements is too little work for one turn of a loop, and what it reads
 * may be less than a vector. */
static bool repeats_block(const struct lowering *lowering, const struct layout *flat, int lanes)
{
    return is_large(lowering) && lowering->block == lanes && flat->widest_bytes <= NARROW_BYTES &&
           NARROW_BLOCK * flat->cost <= LIGHT_COST &&
           lowering->job.extent[MAP_PLACES] >= (int64_t)PEELED_BLOCKS * NARROW_BLOCK * lanes;
}

/* Tries the longest lines first. */
static bool lower_in_cycles(struct lowering lowering, const struct layout *flat)
{
    struct job *job = &lowering.job;
    const int lanes = map_cpu_lanes(job, flat);
    if (job->extent[MAP_PLACES] < FEWEST_IN_CYCLES || flat->run >= GATHERED_LINE ||
        flat->run % lanes == 0)
        return false;
    const int64_t longest = longest_block(&lowering, flat);
    for (uint32_t along = lowering.variables; along; along &= along - 1) {
        try_split(&lowering, along, 0);
        lowering.period = find_period(&lowering, lanes);
        if (lowering.period == 0)
            continue;
        lowering.block = shortest_block(job, lowering.period, lanes);
        if (lowering.block > longest * lanes)
            continue;
        if (repeats_block(&lowering, flat, lanes))
            lowering.block *= NARROW_BLOCK;
        walk_blocks(&lowering, lanes);
        return true;
    }
    return false;
}

static bool has_short_broken_rows(const struct layout *flat, int lanes)
{
    return flat->run <= 2L * lanes && !(flat->has_even_rows && flat->run % lanes == 0);
}

/* A small plane of short rows is one block, so its pads and seams need not repeat. */
static bool lower_in_small_planes(struct lowering lowering, const struct layout *flat)
{
    const int lanes = map_cpu_lanes(&lowering.job, flat);
    if (!is_large(&lowering) || !has_short_broken_rows(flat, lanes))
        return false;
    const int64_t vectors = longest_block(&lowering, flat);
    uint32_t along = lowering.variables;
    while (along && stage_points(lowering.stage, along) > vectors * lanes)
        along &= along - 1;
    const int64_t length = stage_points(lowering.stage, along);
    if (length < larger(lanes, 2 * flat->run))
        return false;
    try_split(&lowering, along, 0);
    if (!line_is_one_block(&lowering))
        return false;
    lowering.block = lowering.period = (int)length;
    walk_blocks(&lowering, lanes);
    return true;
}

/* Dividing to find each line would cost as much as a short one does. */
static void choose_planes(struct lowering *lowering)
{
    struct job *job = &lowering->job;
    const int64_t height = job_layout(job, JOB_RESULTS, MAP_LINES).run;
    if (height >= job->extent[MAP_LINES])
        return;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, lowering->dimensions, sizeof dimensions);
    const uint32_t all = dimension_variables(&dimensions[MAP_LINES]);
    const uint32_t in_plane = last_variables(lowering->stage, all, larger(height, SHORTEST_LINE));
    dimensions[MAP_LINES] = dimension_of(in_plane);
    dimensions[MAP_PLANES] = dimension_of(all & ~in_plane);
    prepare_job(lowering, dimensions);
}

/* One line, whose accesses go straight but for a few joins, edges or seams. */
static bool lower_in_sections(struct lowering lowering, const struct layout *flat)
{
    const int lanes = map_cpu_lanes(&lowering.job, flat);
    struct line_walk walk = {lanes, 1, lanes, .is_aligned = streams_results(&lowering)};
    if (!is_large(&lowering))
        return false;
    cut_into_sections(&lowering, &walk);
    if (walk.section_count > 0)
        skeleton_map_lines(&lowering.job, &walk);
    return walk.section_count > 0;
}

bool lower_in_lines(struct lowering lowering)
{
    struct job *job = &lowering.job;
    const struct layout flat = job_layout(job, JOB_RESULTS, 0);
    if (job->target->is_gpu)
        return false;
    if (flat.run >= job->extent[MAP_PLACES])
        return lower_in_sections(lowering, &flat);

    const uint32_t fields = choose_fields(&lowering, &flat);
    if (!(fields && fields_spare_work(&lowering, fields)) &&
        (lower_in_cycles(lowering, &flat) || lower_in_small_planes(lowering, &flat)))
        return true;
    if (is_large(&lowering) && lower_in_runs(&lowering, &flat))
        return true;
    const uint32_t others = lowering.variables & ~fields;
    const int64_t run = fields ? try_split(&lowering, others, fields).run : flat.run;
    const uint32_t along = last_variables(lowering.stage, others, larger(run, SHORTEST_LINE));
    const struct layout split = try_split(&lowering, along, fields);

    const int64_t length = job->extent[MAP_PLACES];
    const int lanes = (int)smaller(map_cpu_lanes(job, &split), power_of_two_at_most(length));
    if (!lines_pay(&lowering, &flat, lanes))
        return false;
    lowering.has_fields = fields != 0;
    if (length <= MASKED_LINE && most_lines_stay_inside(&lowering))
        lowering.masking = MASKING_LINES;
    struct line_walk walk = {lanes, 1, lanes, .is_aligned = wants_alignment(&lowering, lanes)};
    if (is_large(&lowering)) {
        choose_planes(&lowering);
        cut_into_sections(&lowering, &walk);
    }
    walk_lines(&lowering, &walk);
    return true;
}
