/* A CPU's flat map whose guards are masks: see jit/runs.c.
 *
 * Finding each vector's place in its row would take more instructions than a stencil has. So the
 * places of all the lanes are kept in registers, and stepped along.
 */
#include "kernels/skeletons.h"

#include "support/integers.h"

/* Each lane's place, modulo a period. Unsigned, so that a place less the period is the smaller only
 * where the period has ended. */
struct counter {
    ir_value variable;
    ir_value step;
    ir_value period;
};

static ir_value unsigned_size(struct job *job, const char *name, int64_t value)
{
    return ir_convert(job->ir, job_size(job, name, value), IR_U32);
}

static struct counter start_counter(struct job *job, ir_value places, int64_t period)
{
    struct ir *ir = job->ir;
    struct counter counter = {.period = unsigned_size(job, "period", period)};
    counter.step = unsigned_size(job, "advance", ir_type_of(ir, places).lanes % period);
    counter.variable =
        ir_variable(ir, "columns", ir_binary(ir, IR_REMAINDER, places, counter.period));
    return counter;
}

static void advance_counter(struct ir *ir, const struct counter *counter)
{
    const ir_value onward = ir_add(ir, ir_read(ir, counter->variable), counter->step);
    const ir_value wrapped = ir_subtract(ir, onward, counter->period);
    ir_assign(ir, counter->variable, ir_binary(ir, IR_MINIMUM, onward, wrapped));
}

static ir_value places_from(struct ir *ir, ir_value first, int lanes)
{
    return ir_add(ir, ir_convert(ir, first, IR_U32), ir_ramp(ir, IR_U32, 1, lanes));
}

static void store_vectors(struct job *job, struct run run, int lanes, ir_value end)
{
    struct ir *ir = job->ir;
    const ir_value places = places_from(ir, run.start, lanes);
    struct counter counters[RUN_MAX_PERIODS] = {0};
    for (int i = 0; i < run.periods.count; i++)
        counters[i] = start_counter(job, places, run.periods.lengths[i]);

    struct position position = {.lanes = lanes, .aligned = true, .run = &run};
    position.index[MAP_PLACES] = ir_for(ir, "i", run.start, end, ir_integer_like(ir, end, lanes));
    for (int i = 0; i < run.periods.count; i++)
        run.columns[i] = ir_convert(ir, ir_read(ir, counters[i].variable), IR_I32);
    map_store(job, position, NULL);
    for (int i = 0; i < run.periods.count; i++)
        advance_counter(ir, &counters[i]);
    ir_end(ir);
}

static void store_singly(struct job *job, ir_value start, ir_value end)
{
    const ir_value place = ir_for(job->ir, "k", start, end, ir_integer_like(job->ir, end, 1));
    map_store(job, (struct position){.index[MAP_PLACES] = place}, NULL);
    ir_end(job->ir);
}

/* Where a run is too short for a vector, as at the tail, that vector goes place by place. */
void skeleton_map_runs(struct job *job, const struct run_periods *periods)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, MAP_PLACES);
    const int lanes = map_cpu_lanes(job, &layout);
    struct ir *ir = job_begin(job, "map_runs", 1);
    job->lookahead = map_lookahead(job);
    const struct map_share share = map_take_share(job);

    const ir_value next = ir_variable(ir, "next", share.start);
    ir_loop(ir);
    const ir_value start = ir_read(ir, next);
    ir_break_if(ir, ir_binary(ir, IR_GREATER_EQUAL, start, share.end));
    const ir_value length = job_run_length(job, start, ir_subtract(ir, share.end, start));
    const ir_value end =
        ir_name(ir, ir_add(ir, start, ir_with(ir, IR_AND, length, -lanes)), "run_end");
    store_vectors(job, (struct run){start, .periods = *periods}, lanes, end);
    const ir_value past = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, start, lanes), share.end);
    store_singly(job, end, past);
    ir_assign(ir, next, ir_binary(ir, IR_MAXIMUM, end, past));
    ir_end(ir);
    job_launch(job, share.count);
}
