/* Arithmetic on positions, as in `arange(n) < length`, `abs(i - j) <= window` or `i // width`.
 *
 * Positions are int64 by the rules of promotion. A CPU takes twice as many instructions to compare
 * those, and any device several times as many to divide them. Where shapes bound them, both are
 * done in 32 bits.
 */
#include "jit/lower.h"

#include "support/integers.h"

enum {
    TOO_LARGE = INT32_MAX,
    DEEPEST = 4,
};

/* Each gives a value that is no larger than the sizes of its operands together. */
static const bool keeps_bound[OP_COUNT] = {
    [OP_ADD] = true, [OP_SUBTRACT] = true, [OP_NEGATIVE] = true,
    [OP_ABS] = true, [OP_MINIMUM] = true,  [OP_MAXIMUM] = true,
};

static int64_t bound_of(struct term *term, int depth)
{
    term = term_under_views(term);
    if (term->kind == TERM_POSITION)
        return smaller(term->vertex->size, TOO_LARGE);
    if (term->kind != TERM_OPERATION || !keeps_bound[term->vertex->head.operation] ||
        depth == DEEPEST)
        return TOO_LARGE;
    int64_t bound = 0;
    for (int i = 0; i < term->operand_count; i++)
        bound += bound_of(term->operands[i], depth + 1);
    return bound;
}

static bool is_bounded(struct term *term)
{
    return bound_of(term, 0) < TOO_LARGE;
}

static struct element emit_bounded(struct emitter *emitter, struct term *term)
{
    const struct target *target = emitter->lowering->job.target;
    term = term_under_views(term);
    if (term->kind == TERM_POSITION)
        return element_convert(emitter->ir, target, emit_term(emitter, term), KILN_INT32);
    struct element operands[NODE_MAX_OPERANDS];
    for (int i = 0; i < term->operand_count; i++)
        operands[i] = emit_bounded(emitter, term->operands[i]);
    return operation_emit(emitter->ir, target, term->vertex->head.operation, operands, KILN_INT32);
}

/* No bounded value reaches these limits, so it compares with them as with anything beyond. */
static struct element saturated(struct ir *ir, struct element value)
{
    const ir_value raised = ir_with(ir, IR_MAXIMUM, value.real, -TOO_LARGE);
    return (struct element){
        KILN_INT32, .real = ir_convert(ir, ir_with(ir, IR_MINIMUM, raised, TOO_LARGE), IR_I32)};
}

/* What is not bounded must be the same in every lane, or saturating it would cost more. */
static bool can_narrow(struct emitter *emitter, const struct term *term,
                       const struct element *operands)
{
    bool has_vectors = false;
    for (int i = 0; i < 2; i++) {
        const bool is_vector = element_lanes(emitter->ir, operands[i]) > 1;
        if (operands[i].dtype != KILN_INT64 || (is_vector && !is_bounded(term->operands[i])))
            return false;
        has_vectors |= is_vector;
    }
    return has_vectors;
}

/* A quotient is the same for a saturated divisor. So is a remainder, but for what saturating took
 * from the divisor, where the quotient is -1. */
struct element narrow_division(struct emitter *emitter, const struct term *term,
                               const struct element *operands)
{
    struct ir *ir = emitter->ir;
    const struct target *target = emitter->lowering->job.target;
    const enum operation operation = term->vertex->head.operation;
    if ((operation != OP_FLOOR_DIVIDE && operation != OP_REMAINDER) ||
        operands[0].dtype != KILN_INT64 || !is_bounded(term->operands[0]) ||
        element_lanes(ir, operands[1]) > 1)
        return (struct element){0};
    const struct element narrow[] = {emit_bounded(emitter, term->operands[0]),
                                     saturated(ir, operands[1])};
    const struct element result = operation_emit(ir, target, operation, narrow, KILN_INT32);
    struct element wide = element_convert(ir, target, result, KILN_INT64);
    if (operation == OP_FLOOR_DIVIDE)
        return wide;
    const ir_value lost = ir_subtract(ir, operands[1].real, ir_convert(ir, narrow[1].real, IR_I64));
    const ir_value has_wrapped = ir_binary(ir, IR_NOT_EQUAL, result.real, narrow[0].real);
    wide.real = ir_select(ir, has_wrapped, ir_add(ir, wide.real, lost), wide.real);
    return wide;
}

void narrow_comparison(struct emitter *emitter, const struct term *term, struct element *operands)
{
    const enum operation operation = term->vertex->head.operation;
    if (emitter->lowering->job.target->is_gpu || operation < OP_EQUAL ||
        operation > OP_GREATER_EQUAL || !can_narrow(emitter, term, operands))
        return;
    for (int i = 0; i < 2; i++)
        operands[i] = is_bounded(term->operands[i]) ? emit_bounded(emitter, term->operands[i])
                                                    : saturated(emitter->ir, operands[i]);
}
