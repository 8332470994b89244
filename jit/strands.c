/* Cuts a row of several axes into strands, where no one order of them is contiguous throughout. */
#include "jit/lower.h"

#include <string.h>

enum {
    SHORTEST_PIECE = 8,
    SHORTEST_GPU_PIECE = 16,    /* of a stencil */
    SHORTEST_LIGHT_PIECE = 256, /* of any other fold there */
    GPU_PIECES_PER_UNIT = 4,
    /* Shorter axes and rows are served by the caches, whichever way they are read. */
    FEWEST_STRANDS = 16,
    SHORTEST_STRANDED_ROW = 1 << 17,
};

static bool is_plain_fold(const struct job *job)
{
    return job->phase_count == 1 && !job->storing_phases;
}

static bool has_straight_steps(struct job *job)
{
    return job_layout(job, JOB_EVERYTHING, ROWS_STEPS).scattered_bytes == 0;
}

/* ---- Pieces, which a team takes in turn ---- */

/* A piece is never cut into parts. */
static bool has_enough_pieces(const struct job *job, int64_t in_row)
{
    const int64_t wanted = (int64_t)GPU_PIECES_PER_UNIT * job->target->compute_units;
    return !job->target->is_gpu || job->extent[ROWS_ROWS] * in_row >= wanted;
}

/* A GPU has time to divide for each element, unless it has many loads to make, few bytes, or a
 * position to keep. */
static bool pieces_pay_on_gpu(const struct job *job, const struct layout *along, int64_t piece)
{
    if (!is_plain_fold(job) || !has_enough_pieces(job, job->extent[ROWS_STEPS] / piece))
        return false;
    if (along->reads_twice && along->rereads)
        return piece >= SHORTEST_GPU_PIECE;
    return (along->widest_access_bytes <= 2 || finds_positions(job)) &&
           piece >= SHORTEST_LIGHT_PIECE;
}

/* A row may be made of pieces that lie apart, as when an image is cropped, or one channel of many
 * images is folded. Taken as one, it needs a division for each vector, and those that cross an end
 * are taken apart. */
static bool prepare_pieces(struct lowering *lowering, const struct dimension *given)
{
    const struct job *job = &lowering->job;
    const struct layout along = job_layout(&lowering->job, JOB_EVERYTHING, ROWS_STEPS);
    if (along.scattered_bytes > 0 || !has_large_rows(job))
        return false;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, given, sizeof dimensions);
    const int64_t piece =
        keep_straight(lowering, &dimensions[ROWS_STEPS], &dimensions[ROWS_STRANDS], along.run);
    if (piece < SHORTEST_PIECE || piece == job->extent[ROWS_STEPS] ||
        (job->target->is_gpu && !pieces_pay_on_gpu(job, &along, piece)))
        return false;
    prepare_job(lowering, dimensions);
    if (has_straight_steps(&lowering->job))
        return true;
    prepare_job(lowering, given);
    return false;
}

/* In argmax(a.T), positions count in one order and memory lies in another. Steps then follow
 * whichever axis is contiguous, and the others count strands. */
static void prepare_turned_pieces(struct lowering *lowering, const struct dimension *given)
{
    struct job *job = &lowering->job;
    const struct dimension *row = &given[ROWS_STEPS];
    if (row->count < 2 || !has_large_rows(job) || has_straight_steps(job))
        return;
    int64_t faster = 1;
    for (int place = row->count - 2; place >= 0; place--) {
        struct dimension dimensions[JOB_MAX_DIMENSIONS];
        memcpy(dimensions, given, sizeof dimensions);
        dimensions[ROWS_STRANDS] = *row;
        dimensions[ROWS_STEPS] = take_variable(&dimensions[ROWS_STRANDS], place);
        prepare_job(lowering, dimensions);
        faster *= lowering->stage->extent[row->slots[place + 1]];
        if (job->extent[ROWS_STEPS] >= SHORTEST_PIECE &&
            has_enough_pieces(job, job->extent[ROWS_STRANDS]) && has_straight_steps(job)) {
            job->faster_strands = faster;
            return;
        }
    }
    prepare_job(lowering, given);
}

/* ---- Strands that lie side by side ---- */

/* Tries the row's axis at `place` against its last. The shorter of them counts the strands, since
 * one work-group merges those. */
static bool try_crossing(struct lowering *lowering, const struct dimension *given, int place)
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
static void prepare_crossed_strands(struct lowering *lowering, const struct dimension *given)
{
    struct job *job = &lowering->job;
    if (job->extent[ROWS_STEPS] < SHORTEST_STRANDED_ROW || has_straight_steps(job))
        return;
    for (int place = given[ROWS_STEPS].count - 2; place >= 0; place--) {
        if (try_crossing(lowering, given, place))
            return;
    }
    prepare_job(lowering, given);
}

void find_strands(struct lowering *lowering, const struct dimension *given)
{
    if (prepare_pieces(lowering, given) || !is_plain_fold(&lowering->job))
        return;
    if (finds_positions(&lowering->job))
        prepare_turned_pieces(lowering, given);
    else
        prepare_crossed_strands(lowering, given);
}
