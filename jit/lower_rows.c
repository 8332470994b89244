/* Lowering a stage of rows: the phases of its folds, and which of its variables make up each
 * dimension of the job. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <string.h>

enum {
    NARROWEST_CPU_PLANE = 8,
    NARROWEST_GPU_PLANE = 64,
    LEAST_FLAT_ELEMENTS = 1 << 20, /* fewer do not repay a kernel for each width */
    FLAT_PLANES_PER_UNIT = 4,
    LARGE_JOB = 1 << 17, /* fewer elements are not worth another kernel */
};

/* The number of phases that must be over before the term is known. */
static int phases_before(struct term *term, uint64_t visit)
{
    if (term->visit != visit) {
        term->visit = visit;
        term->phase = 0;
        for (int i = 0; i < term->operand_count; i++)
            term->phase = (int)larger(term->phase, phases_before(term->operands[i], visit));
        term->phase += term->kind == TERM_FOLD;
    }
    return term->phase;
}

void find_phases(struct lowering *lowering, struct job_operand *operands)
{
    const struct stage *stage = lowering->stage;
    struct job *job = &lowering->job;
    const uint64_t visit = ++lowering->planner->visit;
    for (size_t i = 0; i < stage->folds.count; i++) {
        operands[i].fold = stage->folds.items[i]->vertex->head.operation;
        operands[i].phase = phases_before(stage->folds.items[i], visit) - 1;
        job->phase_count = (int)larger(job->phase_count, operands[i].phase + 1);
    }
    const uint32_t along_row = dimension_variables(&stage->dimensions[ROWS_STEPS]);
    for (size_t i = 0; i < stage->outputs.count; i++) {
        const struct output *output = &stage->outputs.items[i];
        lowering->output_phases[i] = JOB_ROW_PHASE;
        if (output->address->variables & along_row) {
            lowering->output_phases[i] = phases_before(output->value, visit);
            job->storing_phases |= UINT64_C(1) << lowering->output_phases[i];
        }
    }
}

static void share_peaks(const struct lowering *lowering, struct job_operand *operands)
{
    for (int peak = 0; peak < lowering->job.operand_count; peak++) {
        for (int sum = 0; sum < lowering->job.operand_count; sum++) {
            if (operands[peak].fold == FOLD_MAXIMUM && operands[sum].fold == FOLD_EXPONENTIALS &&
                lowering->operands[peak] == lowering->operands[sum])
                operands[peak].peak_from = sum - peak;
        }
    }
}

bool finds_positions(const struct job *job)
{
    for (int i = 0; i < job->operand_count; i++) {
        if (fold_gives_position(job->operands[i].fold))
            return true;
    }
    return false;
}

struct dimension take_variable(struct dimension *dimension, int place)
{
    const struct dimension taken = {1, {dimension->slots[place]}};
    dimension->count--;
    for (int i = place; i < dimension->count; i++)
        dimension->slots[i] = dimension->slots[i + 1];
    return taken;
}

/* Tries the last two axes of the result as the two sides of its pairs. */
static bool prepare_pairs(struct lowering *lowering)
{
    struct dimension rows = lowering->stage->dimensions[ROWS_ROWS];
    if (rows.count < 2)
        return false;
    struct dimension dimensions[JOB_MAX_DIMENSIONS] = {[PAIRS_STEPS] =
                                                           lowering->stage->dimensions[ROWS_STEPS]};
    dimensions[PAIRS_RIGHT] = take_variable(&rows, rows.count - 1);
    dimensions[PAIRS_LEFT] = take_variable(&rows, rows.count - 1);
    dimensions[PAIRS_BATCHES] = rows;
    prepare_job(lowering, dimensions);
    return pairs_suit(&lowering->job);
}

bool has_large_rows(const struct job *job)
{
    return job->extent[ROWS_ROWS] >= divide_up(LARGE_JOB, job->extent[ROWS_STEPS]);
}

int64_t keep_straight(const struct lowering *lowering, struct dimension *dimension,
                      struct dimension *slower, int64_t run)
{
    while (dimension->count > 1 &&
           stage_points(lowering->stage, dimension_variables(dimension)) > run)
        slower->slots[slower->count++] = take_variable(dimension, 0).slots[0];
    return stage_points(lowering->stage, dimension_variables(dimension));
}

/* A fold along a middle axis has neighbouring rows only as far as the last axis goes, and vectors
 * that cross its end are taken apart. A GPU needs vectors only for bytes and halves. */
static bool wants_planes(const struct job *job, const struct layout *across)
{
    if (across->scattered_bytes > 0 || across->run >= job->extent[ROWS_ROWS])
        return false;
    if (!job->target->is_gpu)
        return across->run >= NARROWEST_CPU_PLANE && across->run % IR_MAX_LANES != 0 &&
               has_large_rows(job);
    return job->phase_count == 1 && !job->storing_phases && across->widest_access_bytes <= 2 &&
           across->run >= NARROWEST_GPU_PLANE && across->run % 4 != 0;
}

static bool prepare_planes(struct lowering *lowering, const struct dimension *given)
{
    const struct layout across = job_layout(&lowering->job, 0, ROWS_ROWS);
    if (!wants_planes(&lowering->job, &across))
        return false;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, given, sizeof dimensions);
    keep_straight(lowering, &dimensions[ROWS_ROWS], &dimensions[ROWS_PLANES], across.run);
    prepare_job(lowering, dimensions);
    return true;
}

static void prepare_rows(struct lowering *lowering)
{
    const struct job *job = &lowering->job;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, lowering->stage->dimensions, sizeof dimensions);
    prepare_job(lowering, dimensions);
    if (!job->storing_phases)
        walk_forwards(lowering, dimensions);
    /* A dimension along which results are contiguous keeps its order, as do positions. */
    const bool stores_across = job->storing_phases && (lowering->stage->folds_columns);
    const bool stores_along = job->storing_phases && (!lowering->stage->folds_columns);
    if (!stores_across)
        follow_memory_order(lowering, dimensions, ROWS_ROWS);
    if (!stores_along && !finds_positions(job))
        follow_memory_order(lowering, dimensions, ROWS_STEPS);
    find_row_fields(lowering, dimensions);
    if (!prepare_planes(lowering, dimensions))
        find_strands(lowering, dimensions);
}

/* Tries a row program along a middle axis with each plane as one line. */
static bool lower_flat_planes(struct lowering lowering)
{
    struct job *job = &lowering.job;
    const struct stage *stage = lowering.stage;
    const int64_t least = (int64_t)FLAT_PLANES_PER_UNIT * job->target->compute_units;
    if (!job->target->is_gpu || job->storing_phases <= 1 || !stage->folds_columns ||
        finds_positions(job) || stage_points(stage, stage->domain) < LEAST_FLAT_ELEMENTS)
        return false;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, stage->dimensions, sizeof dimensions);
    struct dimension *rows = &dimensions[ROWS_ROWS];
    struct dimension *planes = &dimensions[ROWS_PLANES];
    while (rows->count > 0 && rows->slots[0] < dimensions[ROWS_STEPS].slots[0])
        planes->slots[planes->count++] = take_variable(rows, 0).slots[0];
    const int64_t columns = stage_points(stage, dimension_variables(rows));
    if (columns == 1 || columns > job->target->max_group_size ||
        stage_points(stage, dimension_variables(planes)) < least)
        return false;
    prepare_job(&lowering, dimensions);
    job_merge(job, ROWS_STEPS, ROWS_ROWS);
    return try_flat_planes(job, (int)columns);
}

void lower_rows(struct lowering *lowering, struct job_operand *operands)
{
    struct job *job = &lowering->job;
    find_phases(lowering, operands);
    share_peaks(lowering, operands);
    find_carried_terms(lowering);
    if (job->phase_count == 1 && !job->storing_phases && prepare_pairs(lowering)) {
        skeleton_pairs(job);
        return;
    }
    if (lower_flat_planes(*lowering))
        return;
    prepare_rows(lowering);
    mask_short_rows(lowering, lowering->stage->folds_columns ? ROWS_ROWS : ROWS_STEPS);
    skeleton_rows(job);
}
