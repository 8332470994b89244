/* Guards as IR: the tests for being inside a pad, a joined piece or an updated region.
 *
 * A vector that crosses a guard's edge is usually irregular, and is taken lane by lane. Short lines
 * have too many of those. There a guard is a mask: loads under it take whole vectors, and a
 * select drops the lanes that were outside the guard. That is for lines whose loads all stay inside
 * their arrays, which is tested once for the line.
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

bool guard_is_mask(struct emitter *emitter, const struct guard *guard)
{
    if (emitter->position.run)
        return guard != NULL;
    if (!emitter->lowering->masks_guards || emitter->assumption != ASSUME_REGULAR ||
        guard_is_uniform(emitter, guard))
        return false;
    while (guard && index_motion(emitter, resolve_test(emitter->lowering, guard)).is_even)
        guard = guard->outer;
    return !guard;
}

bool guard_admits_vectors(struct emitter *emitter, const struct guard *guard)
{
    return guard_is_uniform(emitter, guard) || guard_is_mask(emitter, guard);
}

static ir_value mask_test(struct emitter *emitter, const struct index *test)
{
    struct ir *ir = emitter->ir;
    const int lanes = emitter->position.lanes;
    const ir_value first = test_value(emitter, test, 0);
    if (test_is_uniform(emitter, test))
        return first;
    ir_value offsets[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        offsets[lane] = ir_integer_like(ir, first, lane * index_motion(emitter, test).step);
    return ir_add(ir, first, ir_vector(ir, offsets, lanes));
}

/* All of a mask's tests, but for those that depend on the variables in `ignored`. */
static ir_value emit_mask(struct emitter *emitter, const struct guard *guard, uint32_t ignored)
{
    struct ir *ir = emitter->ir;
    if (!guard)
        return ir_integer(ir, IR_BOOL, true);
    const ir_value outer = emit_mask(emitter, guard->outer, ignored);
    const struct index *test = resolve_test(emitter->lowering, guard);
    if (test->variables & ignored)
        return outer;
    if (emitter->position.run)
        return ir_and(ir, outer, test_in_run(emitter, test));
    return ir_and(ir, outer, ir_with(ir, IR_GREATER_EQUAL, mask_test(emitter, test), 0));
}

ir_value mask_may_hold(struct emitter *emitter, const struct guard *guard)
{
    return emit_mask(emitter, guard, 1U << MAP_PLACES);
}

ir_value emit_guard(struct emitter *emitter, const struct guard *guard)
{
    if (guard_is_mask(emitter, guard))
        return emit_mask(emitter, guard, 0);
    const int lanes = guard_is_uniform(emitter, guard) ? 1 : emitter->position.lanes;
    ir_value holds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        holds[lane] = guard_in_lane(emitter, guard, lane);
    return ir_vector(emitter->ir, holds, lanes);
}
