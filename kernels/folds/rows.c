/* Rows: plain reductions, and programs such as softmax whose folds feed back over the same row. */
#include "kernels/folds/reduction.h"
#include "kernels/skeletons.h"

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
                  .along = job_layout(job, JOB_EVERYTHING, ALONG_ROW),
                  .across = job_layout(job, JOB_EVERYTHING, ROWS)},
        .operand_count = job->operand_count,
        .operands = job->operands,
        .phase_count = job->phase_count,
        .storing_phases = job->storing_phases,
        .finish = store_row,
    };
    reduce(&reduction, one_pass ? "reduce" : "rows");
}
