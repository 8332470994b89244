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

/* The loads of a block of so many lines, in the middle of the space. */
static int count_loads(struct lowering *lowering, int height)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    struct table seen = {.arena = lowering->job.arena};
    int64_t point[JOB_MAX_DIMENSIONS];
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++)
        point[dimension] = lowering->job.extent[dimension] / 2;
    int count = 0;
    for (int line = 0; line < height; line++, point[MAP_LINES]++) {
        for (size_t i = 0; i < survey->accesses.count; i++) {
            const struct access *access = &survey->accesses.items[i];
            if (!access->load || !is_shared(access->load) ||
                access->index->depth > INDEX_FOLLOWED_DEPTH) {
                count += access->load != NULL;
                continue;
            }
            const int64_t key[] = {access->load->vertex->number, index_at(access->index, point)};
            void **slot = table_slot(&seen, key, sizeof key);
            count += !*slot;
            *slot = access->load;
        }
    }
    return count;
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

static bool shares_loads(struct lowering *lowering, uint32_t along, uint32_t lines, int height)
{
    if (stage_points(lowering->stage, lines) < 2L * height)
        return false;
    prepare_stencil(lowering, along, lines, 0);
    const int apart = height * count_loads(lowering, 1);
    return SPARED_SHARE * (apart - count_loads(lowering, height)) >= apart;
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
static int choose_height(const struct survey *survey)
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
    const int height = choose_height(survey);
    const uint32_t along = last_variables(lowering.stage, lowering.variables, SHORTEST_ROW);
    const uint32_t faster = last_variables(lowering.stage, lowering.variables & ~along, 2);
    const uint32_t slower =
        last_variables(lowering.stage, lowering.variables & ~along & ~faster, 2);
    if (shares_loads(&lowering, along, slower, height))
        prepare_stencil(&lowering, along, slower, faster);
    else if (!shares_loads(&lowering, along, faster, height))
        return false;
    skeleton_map_stencil(job, height);
    return true;
}
