/* Segments: a reduction whose lines begin and end where two more operands say. This is sparse
 * products, sums by key, and scatters that add. */
#include "kernels/folds/reduction.h"
#include "kernels/skeletons.h"
#include "support/integers.h"

enum {
    SEGMENTS,
    INNER,
    ENTRIES
};

enum {
    VALUES,
    STARTS,
    ENDS
};

/* A bound, clamped in 64 bits before it is narrowed, so that no value leads outside the entries. */
static ir_value load_bound(const struct seat *seat, int operand, ir_value low, ir_value high)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    struct position segment = seat->at;
    segment.lanes = 1;
    const struct element given = job_load(job, operand, segment);
    const enum ir_kind kind = given.dtype == KILN_UINT64 ? IR_U64 : IR_I64;
    ir_value bound = ir_convert(ir, given.real, kind);
    bound = ir_binary(ir, IR_MAXIMUM, bound, ir_convert(ir, low, kind));
    bound = ir_binary(ir, IR_MINIMUM, bound, ir_convert(ir, high, kind));
    return ir_convert(ir, bound, job->index_kind);
}

static void bound_segment(struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const ir_value entries = job_size(job, "entries", job->extent[ENTRIES]);
    const ir_value start = load_bound(seat, STARTS, ir_integer_like(ir, entries, 0), entries);
    const ir_value end = load_bound(seat, ENDS, start, entries);
    seat_bound(seat, ir_name(ir, start, "start"), ir_name(ir, end, "end"));
}

static void store_segment(struct job *job, struct position segment, const struct element *folds)
{
    job_store(job, segment, folds[VALUES]);
}

void skeleton_segments(struct job *job)
{
    struct job_operand values = job->operands[VALUES];
    values.fold = (enum fold)job->variant;
    struct reduction reduction = {
        .lines = {.job = job,
                  .purpose = PURPOSE_FOLD,
                  .outer_dimension = SEGMENTS,
                  .inner_dimension = INNER,
                  .step_dimension = ENTRIES,
                  .outer_count = job->extent[SEGMENTS],
                  .inner_count = job->extent[INNER],
                  .length = divide_up(job->extent[ENTRIES], job->extent[SEGMENTS]),
                  .ragged = true,
                  .along = job_layout(job, VALUES, ENTRIES),
                  .across = job_layout(job, JOB_EVERYTHING, INNER)},
        .operand_count = 1,
        .operands = &values,
        .phase_count = 1,
        .bound = bound_segment,
        .finish = store_segment,
    };
    reduce(&reduction, "segments");
}
