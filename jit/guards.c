/* Guards as IR: the tests for being inside a pad, a joined piece or an updated region.
 *
 * A vector that crosses a guard's edge is usually irregular, and is taken lane by lane. Short lines
 * have too many of those. There a guard is a mask: loads under it take whole vectors, as long as
 * those lie inside their arrays, and a select drops the lanes that were outside the guard.
 */
#include "jit/lower.h"

#include "support/integers.h"

static bool guard_is_uniform(struct emitter *emitter, const struct guard *guard)
{
    while (guard && test_is_uniform(emitter, resolve(emitter->lowering, guard->test)))
        guard = guard->outer;
    return !guard;
}

/* A test of the field alone is a constant, so each field computes only its own part of a stack. */
static ir_value test_value(struct emitter *emitter, const struct index *test, int lane)
{
    const struct index *known = index_in_field(emitter, test);
    if (known != test && known->count == 0)
        return ir_integer(emitter->ir, emitter->lowering->job.index_kind, known->constant);
    return emit_index(emitter, test, test_is_uniform(emitter, test) ? 0 : lane, "edge", test);
}

ir_value guard_in_lane(struct emitter *emitter, const struct guard *guard, int lane)
{
    if (!guard)
        return ir_integer(emitter->ir, IR_BOOL, true);
    const ir_value outer = guard_in_lane(emitter, guard->outer, lane);
    const struct index *test = resolve(emitter->lowering, guard->test);
    bool holds;
    if (cycle_settles_test(emitter, test, lane, &holds))
        return ir_and(emitter->ir, outer, ir_integer(emitter->ir, IR_BOOL, holds));
    const ir_value value = test_value(emitter, test, lane);
    return ir_and(emitter->ir, outer, ir_with(emitter->ir, IR_GREATER_EQUAL, value, 0));
}

/* ---- Masks ---- */

bool guard_is_mask(struct emitter *emitter, const struct guard *guard)
{
    if (!emitter->lowering->masks_guards || emitter->assumption != ASSUME_REGULAR ||
        guard_is_uniform(emitter, guard))
        return false;
    while (guard && index_motion(emitter, resolve(emitter->lowering, guard->test)).is_even)
        guard = guard->outer;
    return !guard;
}

bool guard_admits_vectors(struct emitter *emitter, const struct guard *guard)
{
    return guard_is_uniform(emitter, guard) || guard_is_mask(emitter, guard);
}

/* A test of a mask in every lane, or in the lane where it is greatest. */
static ir_value mask_test(struct emitter *emitter, const struct index *test, bool in_all)
{
    struct ir *ir = emitter->ir;
    const int lanes = emitter->position.lanes;
    const int64_t step = test_is_uniform(emitter, test) ? 0 : index_motion(emitter, test).step;
    const ir_value first = test_value(emitter, test, 0);
    if (!in_all || step == 0)
        return ir_with(ir, IR_ADD, first, larger(step, 0) * (lanes - 1));
    ir_value offsets[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        offsets[lane] = ir_integer_like(ir, first, lane * step);
    return ir_add(ir, first, ir_vector(ir, offsets, lanes));
}

static ir_value emit_mask(struct emitter *emitter, const struct guard *guard, bool in_all)
{
    struct ir *ir = emitter->ir;
    if (!guard)
        return ir_integer(ir, IR_BOOL, true);
    const ir_value outer = emit_mask(emitter, guard->outer, in_all);
    const ir_value value = mask_test(emitter, resolve(emitter->lowering, guard->test), in_all);
    return ir_and(ir, outer, ir_with(ir, IR_GREATER_EQUAL, value, 0));
}

ir_value mask_may_hold(struct emitter *emitter, const struct guard *guard)
{
    return emit_mask(emitter, guard, false);
}

ir_value emit_guard(struct emitter *emitter, const struct guard *guard)
{
    if (guard_is_mask(emitter, guard))
        return emit_mask(emitter, guard, true);
    const int lanes = guard_is_uniform(emitter, guard) ? 1 : emitter->position.lanes;
    ir_value holds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        holds[lane] = guard_in_lane(emitter, guard, lane);
    return ir_vector(emitter->ir, holds, lanes);
}
