/* Logic on stored bools whose results a GPU counts, as in sum(a & b) and sum(a | b).
 *
 * It has only a few registers for conditions, and would spill those that two folds share. So here
 * each bool is a flag, the top bit of its byte, and a word's four are worked on at once. */
#include "jit/lower.h"

#include "kernels/packed.h"
#include "support/integers.h"

enum {
    MOST_LEVELS = 4 /* parts that are shared are followed again for each reader */
};

static const struct {
    enum operation logical;
    enum operation bitwise;
    enum ir_op op;
} gates[] = {
    {OP_LOGICAL_AND, OP_BITWISE_AND, IR_AND},
    {OP_LOGICAL_OR, OP_BITWISE_OR, IR_OR},
    {OP_LOGICAL_XOR, OP_BITWISE_XOR, IR_XOR},
    {OP_LOGICAL_NOT, OP_BITWISE_INVERT, IR_NOT},
};

/* IR_OP_COUNT if the term is no logic. */
static enum ir_op gate_of(const struct term *term)
{
    for (size_t i = 0; i < COUNT_OF(gates); i++) {
        if (term_is_operation(term, gates[i].logical) || term_is_operation(term, gates[i].bitwise))
            return gates[i].op;
    }
    return IR_OP_COUNT;
}

static bool is_logic_on_loads(struct term *term, int levels)
{
    term = term_under_views(term);
    if (term->vertex->head.dtype != KILN_BOOL)
        return false;
    if (term->kind == TERM_LOAD)
        return !term->address->has_data && !term->context.guard;
    bool is_logic = levels > 0 && gate_of(term) != IR_OP_COUNT;
    for (int i = 0; i < term->operand_count && is_logic; i++)
        is_logic = is_logic_on_loads(term->operands[i], levels - 1);
    return is_logic;
}

/* Words, whose other bits mean nothing. */
static ir_value emit_flags(struct emitter *emitter, struct term *term)
{
    struct ir *ir = emitter->ir;
    term = term_under_views(term);
    if (term->kind == TERM_LOAD) {
        struct emitter loader = *emitter;
        loader.keeps_bytes = true;
        const struct element bytes = element_convert(ir, emitter->lowering->job.target,
                                                     emit_load(&loader, term), KILN_UINT8);
        return packed_flags(ir, ir_splat(ir, bytes.real, emitter->position.lanes));
    }
    const ir_value first = emit_flags(emitter, term->operands[0]);
    return term->operand_count == 1
               ? ir_unary(ir, IR_NOT, first)
               : ir_binary(ir, gate_of(term), first, emit_flags(emitter, term->operands[1]));
}

struct element emit_counted_flags(struct emitter *emitter, const struct term *term)
{
    const struct lowering *lowering = emitter->lowering;
    const struct target *target = lowering->job.target;
    if (term->vertex->head.operation != OP_ASTYPE || lowering->stage->folds.count == 0 ||
        !packing_suits(target, KILN_UINT8, emitter->position.lanes) ||
        !is_logic_on_loads(term->operands[0], MOST_LEVELS))
        return (struct element){0};
    const ir_value ones = packed_ones(emitter->ir, emit_flags(emitter, term->operands[0]));
    return element_convert(emitter->ir, target, (struct element){KILN_UINT8, .real = ones},
                           term->vertex->head.dtype);
}
