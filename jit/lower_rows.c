/* Lowering a stage of rows: the phases of its folds, and which of its variables make up each
 * dimension of the job. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Shorter axes and rows are served by the caches, whichever way they are read. */
    FEWEST_STRANDS = 16,
    SHORTEST_STRANDED_ROW = 1 << 17,
    NARROWEST_CPU_PLANE = 8,
    NARROWEST_GPU_PLANE = 64,
    MOST_ORDERS = 4, /* that are tried */
    SHORTEST_PIECE = 8,
    SHORTEST_GPU_PIECE = 16,
    SHORTEST_NARROW_PIECE = 256, /* of bytes or halves, other than in a stencil */
    GPU_PIECES_PER_UNIT = 4,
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

static void find_phases(struct lowering *lowering, struct job_operand *operands)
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

static bool finds_positions(const struct job *job)
{
    for (int i = 0; i < job->operand_count; i++) {
        if (job->operands[i].fold == FOLD_ARGMIN || job->operands[i].fold == FOLD_ARGMAX)
            return true;
    }
    return false;
}

/* Of the parts of an address that a variable moves, rolled or not; INT64_MAX if there are none. */
static int64_t least_stride(const struct index *address, int slot)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < address->count; i++) {
        if (address->parts[i].atom->variables >> slot & 1)
            least = smaller(least, llabs(address->parts[i].factor));
    }
    return least;
}

/* The dimension's axes in the order in which a load has them in memory, the fastest last. */
static struct dimension in_order_of(const struct term *load, struct dimension dimension)
{
    int64_t strides[KILN_MAX_RANK];
    for (int i = 0; i < dimension.count; i++) {
        const int slot = dimension.slots[i];
        const int64_t stride = least_stride(load->address, slot);
        int place = i;
        for (; place > 0 && strides[place - 1] < stride; place--) {
            strides[place] = strides[place - 1];
            dimension.slots[place] = dimension.slots[place - 1];
        }
        strides[place] = stride;
        dimension.slots[place] = slot;
    }
    return dimension;
}

/* Orders a dimension's axes as one of the first fold's loads has them, as in sum(a.T), if that
 * leaves less scattered. */
static void follow_memory_order(struct lowering *lowering, struct dimension *dimensions, int number)
{
    const struct dimension given = dimensions[number];
    struct dimension best = given;
    int least = job_layout(&lowering->job, 0, number).scattered_bytes;
    if (least == 0 || given.count < 2)
        return;
    const struct survey loads = *survey_of(lowering, 0);
    for (size_t i = 0, tried = 0; i < loads.accesses.count && least > 0 && tried < MOST_ORDERS;
         i++) {
        const struct term *load = loads.accesses.items[i].load;
        dimensions[number] = load ? in_order_of(load, given) : given;
        if (!memcmp(&dimensions[number], &given, sizeof given))
            continue;
        tried++;
        prepare_job(lowering, dimensions);
        const int scattered = job_layout(&lowering->job, 0, number).scattered_bytes;
        if (scattered < least) {
            least = scattered;
            best = dimensions[number];
        }
    }
    dimensions[number] = best;
    prepare_job(lowering, dimensions);
}

/* Moves one variable out of a dimension, and gives it as a dimension of its own. */
static struct dimension take_variable(struct dimension *dimension, int place)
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
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    dimensions[PAIRS_STEPS] = lowering->stage->dimensions[ROWS_STEPS];
    dimensions[PAIRS_RIGHT] = take_variable(&rows, rows.count - 1);
    dimensions[PAIRS_LEFT] = take_variable(&rows, rows.count - 1);
    dimensions[PAIRS_BATCHES] = rows;
    prepare_job(lowering, dimensions);
    return pairs_suit(&lowering->job);
}

/* Tries the row's axis at `place` against its last. The shorter of them counts the strands, since
 * one work-group merges those. */
static bool prepare_strands(struct lowering *lowering, const struct dimension *given, int place)
{
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, given, sizeof dimensions);
    struct dimension *row = &dimensions[ROWS_STEPS];
    dimensions[ROWS_STRANDS] = take_variable(row, place);
    int *strands = &dimensions[ROWS_STRANDS].slots[0];
    int *last = &row->slots[row->count - 1];
    if (lowering->stage->extent[*strands] > lowering->stage->extent[*last]) {
        const int longer = *strands;
        *strands = *last;
        *last = longer;
    }
    if (lowering->stage->extent[*strands] < FEWEST_STRANDS)
        return false;
    prepare_job(lowering, dimensions);
    struct job *job = &lowering->job;
    return job_layout(job, JOB_EVERYTHING, ROWS_STEPS).turned_dimensions >> ROWS_STRANDS & 1 &&
           job_layout(job, JOB_EVERYTHING, ROWS_STRANDS).turned_dimensions >> ROWS_STEPS & 1;
}

/* In sum(a*b.T), each operand is contiguous along another axis of the row. One of those axes then
 * counts strands, so that work-items can lie along both. */
static void find_strands(struct lowering *lowering, const struct dimension *given)
{
    struct job *job = &lowering->job;
    if (job->extent[ROWS_STEPS] < SHORTEST_STRANDED_ROW ||
        job_layout(job, JOB_EVERYTHING, ROWS_STEPS).scattered_bytes == 0)
        return;
    for (int place = given[ROWS_STEPS].count - 2; place >= 0; place--) {
        if (prepare_strands(lowering, given, place))
            return;
    }
    prepare_job(lowering, given);
}

static bool is_large(const struct job *job)
{
    return job->extent[ROWS_ROWS] >= divide_up(LARGE_JOB, job->extent[ROWS_STEPS]);
}

/* Moves a dimension's slowest variables to another, until it is no longer than `run`. Gives its
 * length. */
static int64_t keep_straight(const struct lowering *lowering, struct dimension *dimension,
                             struct dimension *slower, int64_t run)
{
    while (dimension->count > 1 &&
           stage_points(lowering->stage, dimension_variables(dimension)) > run)
        slower->slots[slower->count++] = take_variable(dimension, 0).slots[0];
    return stage_points(lowering->stage, dimension_variables(dimension));
}

/* A piece is never cut into parts. */
static bool has_enough_pieces(const struct job *job, int64_t in_row)
{
    const int64_t wanted = (int64_t)GPU_PIECES_PER_UNIT * job->target->compute_units;
    return !job->target->is_gpu || job->extent[ROWS_ROWS] * in_row >= wanted;
}

/* A GPU has time to divide for each element, unless it has many loads to make, or few bytes. */
static bool pieces_pay_on_gpu(const struct job *job, const struct layout *along, int64_t piece)
{
    if (job->phase_count > 1 || job->storing_phases ||
        !has_enough_pieces(job, job->extent[ROWS_STEPS] / piece))
        return false;
    if (along->reads_twice && along->rereads)
        return piece >= SHORTEST_GPU_PIECE;
    return (along->widest_access_bytes <= 2 || finds_positions(job)) &&
           piece >= SHORTEST_NARROW_PIECE;
}

/* A row may be made of pieces that lie apart, as when an image is cropped, or one channel of many
 * images is folded. Taken as one, it needs a division for each vector, and those that cross an end
 * are taken apart. */
static bool prepare_pieces(struct lowering *lowering, const struct dimension *given)
{
    const struct job *job = &lowering->job;
    const struct layout along = job_layout(&lowering->job, JOB_EVERYTHING, ROWS_STEPS);
    if (along.scattered_bytes > 0 || !is_large(job))
        return false;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, given, sizeof dimensions);
    const int64_t piece =
        keep_straight(lowering, &dimensions[ROWS_STEPS], &dimensions[ROWS_STRANDS], along.run);
    if (piece < SHORTEST_PIECE || piece == job->extent[ROWS_STEPS] ||
        (job->target->is_gpu && !pieces_pay_on_gpu(job, &along, piece)))
        return false;
    prepare_job(lowering, dimensions);
    if (job_layout(&lowering->job, JOB_EVERYTHING, ROWS_STEPS).scattered_bytes == 0)
        return true;
    prepare_job(lowering, given);
    return false;
}

/* In argmax(a.T), positions count in one order and memory lies in another. Steps then follow
 * whichever axis is contiguous, and the others count strands. */
static bool prepare_turned_pieces(struct lowering *lowering, const struct dimension *given)
{
    struct job *job = &lowering->job;
    const struct dimension *row = &given[ROWS_STEPS];
    if (row->count < 2 || !finds_positions(job) || job->phase_count > 1 || job->storing_phases ||
        !is_large(job) || job_layout(job, JOB_EVERYTHING, ROWS_STEPS).scattered_bytes == 0)
        return false;
    int64_t faster = 1;
    for (int place = row->count - 2; place >= 0; place--) {
        struct dimension dimensions[JOB_MAX_DIMENSIONS];
        memcpy(dimensions, given, sizeof dimensions);
        dimensions[ROWS_STRANDS] = *row;
        dimensions[ROWS_STEPS] = take_variable(&dimensions[ROWS_STRANDS], place);
        prepare_job(lowering, dimensions);
        faster *= lowering->stage->extent[row->slots[place + 1]];
        if (job->extent[ROWS_STEPS] >= SHORTEST_PIECE &&
            has_enough_pieces(job, job->extent[ROWS_STRANDS]) &&
            job_layout(job, JOB_EVERYTHING, ROWS_STEPS).scattered_bytes == 0) {
            job->faster_strands = faster;
            return true;
        }
    }
    prepare_job(lowering, given);
    return false;
}

/* A fold along a middle axis has neighbouring rows only as far as the last axis goes, and vectors
 * that cross its end are taken apart. A GPU needs vectors only to fold bytes. */
static bool wants_planes(const struct job *job, const struct layout *across)
{
    if (across->scattered_bytes > 0 || across->run >= job->extent[ROWS_ROWS])
        return false;
    if (!job->target->is_gpu)
        return across->run >= NARROWEST_CPU_PLANE && across->run % IR_MAX_LANES != 0 &&
               is_large(job);
    return job->phase_count == 1 && !job->storing_phases && across->widest_access_bytes <= 1 &&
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
    /* What loads gained by another order, stores would lose. Positions count in the order given. */
    const bool reorders_steps = !job->storing_phases && !finds_positions(job);
    if (!job->storing_phases)
        follow_memory_order(lowering, dimensions, ROWS_ROWS);
    if (reorders_steps)
        follow_memory_order(lowering, dimensions, ROWS_STEPS);
    if (prepare_planes(lowering, dimensions) || prepare_pieces(lowering, dimensions) ||
        prepare_turned_pieces(lowering, dimensions))
        return;
    if (reorders_steps && job->phase_count == 1)
        find_strands(lowering, dimensions);
}

void lower_rows(struct lowering *lowering, struct job_operand *operands)
{
    struct job *job = &lowering->job;
    find_phases(lowering, operands);
    find_carried_terms(lowering);
    if (job->phase_count == 1 && !job->storing_phases && prepare_pairs(lowering)) {
        skeleton_pairs(job);
        return;
    }
    prepare_rows(lowering);
    skeleton_rows(job);
}
