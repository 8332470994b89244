/* Guards as IR: the tests for being inside a pad, a joined piece or an updated region.
 *
 * A vector that crosses a guard's edge is usually irregular, and is taken lane by lane. A CPU's
 * short lines, runs, tiles and folds have too many of those. There a guard is a mask: loads under
 * it take whole vectors, and a select drops the lanes that were outside the guard.
 */
#include "jit/lower.h"

static bool guard_is_uniform(struct emitter *emitter, const struct guard *guard)
{
    while (guard && test_is_uniform(emitter, resolve_test(emitter->lowering, guard)))
        guard = guard->outer;
    return !guard;
}

/* A test of the field alone is a constant, so each field computes only its own part of a stack.
 * So is one that a section settles. */
static ir_value test_value(struct emitter *emitter, const struct index *test, int lane)
{
    const struct index *known = index_in_field(emitter, test);
    if (known->count == 0)
        return ir_integer(emitter->ir, emitter->lowering->job.index_kind, known->constant);
    return emit_index(emitter, test, test_is_uniform(emitter, test) ? 0 : lane, "edge", test);
}

ir_value guard_in_lane(struct emitter *emitter, const struct guard *guard, int lane)
{
    if (!guard)
        return ir_integer(emitter->ir, IR_BOOL, true);
    const ir_value outer = guard_in_lane(emitter, guard->outer, lane);
    const struct index *test = resolve_test(emitter->lowering, guard);
    bool holds;
    if (cycle_settles_test(emitter, test, lane, &holds))
        return ir_and(emitter->ir, outer, ir_integer(emitter->ir, IR_BOOL, holds));
    const ir_value value = test_value(emitter, test, lane);
    return ir_and(emitter->ir, outer, ir_with(emitter->ir, IR_GREATER_EQUAL, value, 0));
}

/* ---- Masks ---- */

void mask_short_rows(struct lowering *lowering, int dimension)
{
    struct job *job = &lowering->job;
    const int longest = has_wide_vectors(job->target) ? MASKED_LINE : MASKED_LINE / 4;
    if (!job->target->is_gpu && !lowering->has_fields &&
        job_layout(job, JOB_EVERYTHING, dimension).run <= longest)
        lowering->masking = MASKING_VECTORS;
}

static bool can_be_mask(struct emitter *emitter, const struct guard *guard)
{
    if (emitter->position.run)
        return guard != NULL;
    if (emitter->lowering->masking == MASKING_NONE || guard_is_uniform(emitter, guard))
        return false;
    while (guard && index_motion(emitter, resolve_test(emitter->lowering, guard)).is_even)
        guard = guard->outer;
    return !guard;
}

bool guard_is_mask(struct emitter *emitter, const struct guard *guard)
{
    return (emitter->position.run || emitter->assumption == ASSUME_REGULAR) &&
           can_be_mask(emitter, guard);
}

bool guard_admits_vectors(struct emitter *emitter, const struct guard *guard)
{
    return guard_is_uniform(emitter, guard) || guard_is_mask(emitter, guard);
}

/* Lanes of 64 bits would take twice the registers. */
static ir_value narrowed(struct ir *ir, const struct index *test, ir_value value)
{
    const bool fits = test->low > -JOB_NARROW_LIMIT && test->high < JOB_NARROW_LIMIT;
    return fits ? ir_convert(ir, value, IR_I32) : value;
}

static ir_value mask_of_test(struct emitter *emitter, const struct index *test)
{
    struct ir *ir = emitter->ir;
    const int lanes = emitter->position.lanes;
    if (emitter->position.run)
        return test_in_run(emitter, test);
    if (test_is_uniform(emitter, test))
        return ir_with(ir, IR_GREATER_EQUAL, test_value(emitter, test, 0), 0);
    const ir_value first = narrowed(ir, test, test_value(emitter, test, 0));
    const ir_value least =
        ir_ramp(ir, ir_type_of(ir, first).kind, -index_motion(emitter, test).step, lanes);
    return ir_binary(ir, IR_GREATER_EQUAL, first, least);
}

/* Tests that are the same in every lane are joined first, as scalars. */
static ir_value emit_mask(struct emitter *emitter, const struct guard *guard)
{
    struct ir *ir = emitter->ir;
    ir_value joined[] = {ir_integer(ir, IR_BOOL, true), ir_integer(ir, IR_BOOL, true)};
    for (; guard; guard = guard->outer) {
        const ir_value holds = mask_of_test(emitter, resolve_test(emitter->lowering, guard));
        ir_value *alike = &joined[ir_type_of(ir, holds).lanes > 1];
        *alike = ir_and(ir, *alike, holds);
    }
    return ir_and(ir, joined[0], joined[1]);
}

ir_value mask_may_hold(struct emitter *emitter, const struct guard *guard)
{
    struct ir *ir = emitter->ir;
    if (!guard)
        return ir_integer(ir, IR_BOOL, true);
    const ir_value outer = mask_may_hold(emitter, guard->outer);
    const struct index *test = resolve_test(emitter->lowering, guard);
    if (emitter->lowering->masking == MASKING_LINES && test->variables & 1U << MAP_PLACES)
        return outer;
    const int best = index_motion(emitter, test).step > 0 ? emitter->position.lanes - 1 : 0;
    return ir_and(ir, outer, ir_with(ir, IR_GREATER_EQUAL, test_value(emitter, test, best), 0));
}

ir_value emit_guard(struct emitter *emitter, const struct guard *guard)
{
    if (can_be_mask(emitter, guard))
        return emit_mask(emitter, guard);
    const int lanes = guard_is_uniform(emitter, guard) ? 1 : emitter->position.lanes;
    ir_value holds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        holds[lane] = guard_in_lane(emitter, guard, lane);
    return ir_vector(emitter->ir, holds, lanes);
}
