/* Wide stencils on a GPU: finds the axis along which a block of lines shares the most loads, and
 * gives the loads of one element one address, so that the IR keeps only the first. */
#include "jit/memory.h"

#include "support/integers.h"

#include <stdlib.h>

enum {
    LARGE_MAP = 1 << 20,
    FEWEST_LOADS = 12, /* of one array: the caches keep up with fewer */
    LEAST_BYTES = 4,   /* narrower elements need vectors */
    SHORTEST_ROW = 16,
    MOST_HEIGHT = 8,
    BLOCK_COST = 2400,
    SPARED_SHARE = 6, /* a block must spare one of so many loads */
    NEAR = 32,        /* elements: loads that lie closer in a row share an argument */
};

static bool is_shared(const struct term *load)
{
    return is_reread(load->vertex) && !load->address->has_data;
}

/* ---- Loading ---- */

/* How far along its row the load lies from the array's first; 0 if that is far. */
static int64_t displacement(struct lowering *lowering, const struct site *site)
{
    const struct access *first = survey_of(lowering, JOB_RESULTS)->accesses.items;
    while (!first->load || first->load->vertex != site->vertex)
        first++;
    const int rows = lowering->job.extent[MAP_ROWS] > 1 ? MAP_ROWS : MAP_LINES;
    const int64_t pitch = larger(1, llabs(factor_of_slot(site->index, rows)));
    const int64_t distance =
        modulo(site->index->constant - first->index->constant + pitch / 2, pitch) - pitch / 2;
    return llabs(distance) <= NEAR ? distance : 0;
}

/* A guard differs from line to line, so a guarded address is only kept inside its array. */
struct element load_in_block(struct emitter *emitter, const struct site *site,
                             const struct term *load)
{
    if (!emitter->position.in_block || !is_shared(load))
        return (struct element){0};
    struct lowering *lowering = emitter->lowering;
    struct ir *ir = emitter->ir;
    const struct vertex *array = site->vertex;
    const int64_t along = displacement(lowering, site);
    const struct index *row = index_line(&lowering->indexes, -along, 1, site->index);
    ir_value address =
        ir_with(ir, IR_ADD, emit_index(emitter, row, 0, site->buffer.name, array), along);
    if (load->context.guard)
        address = ir_confine(ir, address,
                             kernel_size(lowering, array, site->buffer.name, "size", array->size));
    return element_load(ir, array->head.dtype, site->buffer.memory, address, 1, 0);
}

/* ---- Choosing ---- */

/* What a block of so many lines has, in the middle of the space. */
struct census {
    int loads;
    int offsets; /* at most; each is an argument */
};

/* Whether no earlier access of the block has the same value. */
static bool is_new(struct table *seen, const struct access *access, const int64_t *point)
{
    if (access->index->has_data || access->index->depth > INDEX_FOLLOWED_DEPTH ||
        !(access->load ? is_shared(access->load) : access->is_test))
        return true;
    const int64_t key[] = {access->load ? (int64_t)access->load->vertex->number : -1,
                           index_at(access->index, point)};
    void **slot = table_slot(seen, key, sizeof key);
    const bool is_first = !*slot;
    *slot = seen;
    return is_first;
}

static struct census count_block(struct lowering *lowering, int height)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    struct table seen = {.arena = lowering->job.arena};
    int64_t point[JOB_MAX_DIMENSIONS];
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++)
        point[dimension] = lowering->job.extent[dimension] / 2;
    struct census census = {0};
    for (int line = 0; line < height; line++, point[MAP_LINES]++) {
        for (size_t i = 0; i < survey->accesses.count; i++) {
            const struct access *access = &survey->accesses.items[i];
            if (is_new(&seen, access, point)) {
                census.loads += access->load != NULL;
                census.offsets++;
            }
        }
    }
    return census;
}

static void prepare_stencil(struct lowering *lowering, uint32_t along, uint32_t lines,
                            uint32_t rows)
{
    const struct dimension dimensions[JOB_MAX_DIMENSIONS] = {
        [MAP_PLACES] = dimension_of(along),
        [MAP_LINES] = dimension_of(lines),
        [MAP_ROWS] = dimension_of(rows),
        [MAP_PLANES] = dimension_of(lowering->variables & ~along & ~lines & ~rows)};
    prepare_job(lowering, dimensions);
}

/* The greatest height up to `most` whose arguments fit, if it spares enough loads. Else 0. */
static int fitting_height(struct lowering *lowering, uint32_t along, uint32_t lines, int most)
{
    if (stage_points(lowering->stage, lines) < 2L * most)
        return 0;
    prepare_stencil(lowering, along, lines, 0);
    const struct planner *planner = lowering->planner;
    const struct census one = count_block(lowering, 1);
    const int room =
        (planner->argument_budget - lowering->stage->argument_bytes) / planner->index_bytes;
    for (int height = most; height > 1; height /= 2) {
        const struct census block = count_block(lowering, height);
        const int apart = height * one.loads;
        if (block.offsets - one.offsets <= room)
            return SPARED_SHARE * (apart - block.loads) >= apart ? height : 0;
    }
    return 0;
}

static bool has_wide_stencil(const struct survey *survey)
{
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->load && access->load->vertex->term_count >= FEWEST_LOADS)
            return true;
    }
    return false;
}

/* Loads share their guards' tests, and mostly so do lines. */
static int affordable_height(const struct survey *survey)
{
    int cost = survey->cost;
    for (size_t i = 0; i < survey->accesses.count; i++)
        cost -= survey->accesses.items[i].is_test ? TEST_COST : 0;
    return (int)power_of_two_at_most(clamped(BLOCK_COST / larger(cost, 1), 1, MOST_HEIGHT));
}

bool lower_as_stencil(struct lowering lowering)
{
    struct job *job = &lowering.job;
    if (!job->target->is_gpu || lowering.stage->is_in_place || job->extent[MAP_PLACES] < LARGE_MAP)
        return false;
    const struct layout flat = job_layout(job, JOB_RESULTS, MAP_PLACES);
    const struct survey *survey = survey_of(&lowering, JOB_RESULTS);
    if (flat.scattered_bytes > 0 || flat.narrowest_bytes < LEAST_BYTES || !has_wide_stencil(survey))
        return false;
    const int most = affordable_height(survey);
    const uint32_t along = last_variables(lowering.stage, lowering.variables, SHORTEST_ROW);
    const uint32_t faster = last_variables(lowering.stage, lowering.variables & ~along, 2);
    const uint32_t slower =
        last_variables(lowering.stage, lowering.variables & ~along & ~faster, 2);
    int height = fitting_height(&lowering, along, slower, most);
    if (height)
        prepare_stencil(&lowering, along, slower, faster);
    else
        height = fitting_height(&lowering, along, faster, most);
    if (height)
        skeleton_map_stencil(job, height);
    return height > 0;
}
