/* Rows: plain reductions, and programs such as softmax whose folds feed back over the same row. */
#include "kernels/folds/reduction.h"
#include "kernels/skeletons.h"
#include "support/integers.h"

enum {
    ROWS,
    ALONG_ROW,
    UNUSED
};

static void store_row(struct job *job, struct position row, const struct element *folds)
{
    for (int operand = 0; operand < job->operand_count; operand++)
        job_give_fold(job, operand, folds[operand]);
    job_store_rows(job, row);
}

/* What is stored once for each row has no say in which way work-items run. */
static struct layout layout_along(struct job *job, int dimension)
{
    struct layout layout = job_layout(job, JOB_EVERYTHING, dimension);
    if (job->storing_phases)
        return layout;
    layout.scattered_bytes = 0;
    for (int operand = 0; operand < job->operand_count; operand++)
        layout.scattered_bytes = (int)larger(layout.scattered_bytes,
                                             job_layout(job, operand, dimension).scattered_bytes);
    return layout;
}

void skeleton_rows(struct job *job)
{
    const bool one_pass = job->phase_count == 1 && job->storing_phases <= 1;
    struct reduction reduction = {
        .lines = {.job = job,
                  .purpose = one_pass ? PURPOSE_FOLD : PURPOSE_PROGRAM,
                  .outer_dimension = UNUSED,
                  .inner_dimension = ROWS,
                  .step_dimension = ALONG_ROW,
                  .outer_count = 1,
                  .inner_count = job->extent[ROWS],
                  .length = job->extent[ALONG_ROW],
                  .along = layout_along(job, ALONG_ROW),
                  .across = layout_along(job, ROWS)},
        .operand_count = job->operand_count,
        .operands = job->operands,
        .phase_count = job->phase_count,
        .storing_phases = job->storing_phases,
        .finish = store_row,
    };
    reduce(&reduction, one_pass ? "reduce" : "rows");
}
