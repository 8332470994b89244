#include "kernels/folds/runs.h"

bool lies_in_runs(const struct seat *seat, int operand)
{
    const struct lines *lines = seat->lines;
    return seat->tiling.run &&
           job_layout(lines->job, operand, lines->step_dimension).scattered_bytes <
               job_layout(lines->job, operand, lines->inner_dimension).scattered_bytes;
}

/* The run that begins with this chunk, on the line of one lane. */
static struct position run_at(const struct seat *seat, struct chunk first, int lane)
{
    struct ir *ir = seat->ir;
    const struct lines *lines = seat->lines;
    struct position at = first.at;
    at.lanes = seat->tiling.run;
    at.along = lines->step_dimension;
    at.index[lines->inner_dimension] = ir_with(ir, IR_ADD, at.index[lines->inner_dimension], lane);
    return at;
}

struct element run_load(const struct seat *seat, int operand, ir_value batch, int number)
{
    const int place = number % seat->tiling.run;
    const struct chunk first = chunk_of_batch(seat, batch, number - place);
    struct element lanes[IR_MAX_LANES];
    for (int lane = 0; lane < seat->tiling.lanes; lane++) {
        const struct element run = job_load(seat->lines->job, operand, run_at(seat, first, lane));
        lanes[lane] = element_lane(seat->ir, run, place);
    }
    return element_vector(seat->ir, lanes, seat->tiling.lanes);
}

static void store_run(const struct seat *seat, struct chunk first, const struct element *results)
{
    struct ir *ir = seat->ir;
    const ir_value stores = ir_and(ir, seat->active, first.inside);
    guard_begin(ir, stores);
    for (int lane = 0; lane < seat->tiling.lanes; lane++) {
        struct element steps[IR_MAX_LANES];
        for (int place = 0; place < seat->tiling.run; place++)
            steps[place] = element_lane(ir, results[place], lane);
        job_store(seat->lines->job, run_at(seat, first, lane),
                  element_vector(ir, steps, seat->tiling.run));
    }
    guard_end(ir, stores);
}

void runs_store(const struct seat *seat, const struct chunk *chunks, const struct element *results)
{
    for (int number = 0; number < seat->tiling.chunks; number += seat->tiling.run)
        store_run(seat, chunks[number], &results[number]);
}
