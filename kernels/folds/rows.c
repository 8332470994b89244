/* Rows: plain reductions, and programs such as softmax whose folds feed back over the same row. */
#include "kernels/folds/flat.h"
#include "kernels/folds/reduction.h"
#include "kernels/skeletons.h"
#include "support/integers.h"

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
    const int fields = (int)job->extent[JOB_FIELDS];
    layout.contiguous_bytes *= fields;
    layout.loaded_bytes *= fields;
    layout.cost *= fields;
    if (job->storing_phases)
        return layout;
    layout.scattered_bytes = 0;
    for (int operand = 0; operand < job->operand_count; operand++)
        layout.scattered_bytes = (int)larger(layout.scattered_bytes,
                                             job_layout(job, operand, dimension).scattered_bytes);
    return layout;
}

static struct reduction describe_rows(struct job *job)
{
    const bool one_pass = job->phase_count == 1 && job->storing_phases <= 1;
    const struct layout along = layout_along(job, ROWS_STEPS);
    const int64_t strands = job->extent[ROWS_STRANDS];
    const bool in_turn = strands > 1 && along.scattered_bytes == 0;
    const bool side_by_side = strands > 1 && !in_turn;
    const int outer = side_by_side ? ROWS_ROWS : ROWS_PLANES;
    const int inner = side_by_side ? ROWS_STRANDS : ROWS_ROWS;
    return (struct reduction){
        .lines = {.job = job,
                  .purpose = one_pass ? PURPOSE_FOLD : PURPOSE_PROGRAM,
                  .outer_dimension = outer,
                  .inner_dimension = inner,
                  .step_dimension = ROWS_STEPS,
                  .outer_count = job->extent[outer],
                  .inner_count = job->extent[inner],
                  .length = job->extent[ROWS_STEPS],
                  .strand_count = in_turn ? strands : 0,
                  .strand_dimension = ROWS_STRANDS,
                  .along = along,
                  .across = layout_along(job, inner)},
        .folds_inner = side_by_side,
        .operand_count = job->operand_count,
        .operands = job->operands,
        .phase_count = job->phase_count,
        .storing_phases = job->storing_phases,
        .finish = store_row,
    };
}

void skeleton_rows(struct job *job)
{
    struct reduction reduction = describe_rows(job);
    reduce(&reduction, reduction.lines.purpose == PURPOSE_FOLD ? "reduce" : "rows");
}

bool try_flat_planes(struct job *job, int columns)
{
    struct reduction reduction = describe_rows(job);
    reduction.lines.columns = columns;
    measure_partials(&reduction);
    struct tiling tiling;
    if (!try_flat(&reduction.lines, &tiling))
        return false;
    reduce(&reduction, "planes");
    return true;
}
