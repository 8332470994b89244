/* Terms as IR. The planner bounds a stage's terms, and so the depth of this recursion. */
#include "jit/lower.h"

#include "jit/number.h"
#include "kernels/packed.h"

enum {
    LONGEST_SHORT_ROW = 1 << 14,
    DEAR_JOIN = 48,
    DEAR_CPU_JOIN = 8,
};

static struct element emit_constant(struct emitter *emitter, struct term *term)
{
    return kernel_constant(emitter->lowering, term->vertex);
}

static struct element emit_literal(struct emitter *emitter, struct term *term)
{
    static const int64_t zeros[2] = {0};
    const kiln_dtype dtype = term->vertex->head.dtype;
    const int64_t *bits =
        term->vertex->head.kind == NODE_LITERAL ? term->vertex->parameters : zeros;
    const enum ir_kind kind = element_value_kind(dtype);
    struct element value = {.dtype = dtype};
    value.real = dtype_is_inexact(dtype)
                     ? ir_float(emitter->ir, kind, number_from_bits(bits[0], dtype))
                     : ir_integer(emitter->ir, kind, bits[0]);
    if (dtype_is_complex(dtype))
        value.imaginary = ir_float(emitter->ir, kind, number_from_bits(bits[1], dtype));
    return value;
}

static bool is_sum(const struct term *term)
{
    return term_is_operation(term, OP_ADD) || term_is_operation(term, OP_SUBTRACT);
}

/* Adds the term's operands to the sum, and in place of a partial sum that nothing else reads, the
 * operands of that. `room` is how many more than two addends that may come to. */
static void collect_addends(struct emitter *emitter, const struct term *term, bool is_subtracted,
                            struct packed_sum *sum, int *room)
{
    for (int i = 0; i < 2; i++) {
        struct term *operand = term->operands[i];
        const bool flips = i == 1 && term->vertex->head.operation == OP_SUBTRACT;
        if (is_sum(operand) && operand->vertex->reader_count == 1 && *room > 0) {
            --*room;
            collect_addends(emitter, operand, is_subtracted != flips, sum, room);
        } else {
            sum->is_subtracted[sum->count] = is_subtracted != flips;
            sum->addends[sum->count++] = emit_term(emitter, operand).real;
        }
    }
}

static struct element emit_packed_sum(struct emitter *emitter, const struct term *term)
{
    struct packed_sum sum = {0};
    int room = PACKED_MAX_ADDENDS - 2;
    collect_addends(emitter, term, false, &sum, &room);
    return (struct element){term->vertex->head.dtype,
                            .real = packed_total(emitter->ir, &sum, emitter->position.lanes)};
}

static bool is_exponential(const struct term *term)
{
    while (term->kind == TERM_VIEW)
        term = term->operands[0];
    return term_is_operation(term, OP_EXP);
}

/* Columns and longer rows fill the registers, and more code slows them by up to a fifth. */
static bool has_short_rows(const struct stage *stage)
{
    return stage->form == FORM_ROWS && !stage->folds_columns &&
           stage_points(stage, dimension_variables(&stage->dimensions[1])) <= LONGEST_SHORT_ROW;
}

/* In a peaked softmax, most of the exponentials are nearly zero. */
static enum operation operation_of(const struct stage *stage, const struct term *term)
{
    const enum operation operation = term->vertex->head.operation;
    if (operation == OP_DIVIDE && is_exponential(term->operands[0]) && has_short_rows(stage))
        return OP_DIVIDE_TINY;
    return operation;
}

struct element emit_input(struct emitter *emitter, const struct term *term, int number)
{
    struct term *input = term->operands[number];
    const struct element value = emit_term(emitter, input);
    return input->first_phase < term->first_phase ? as_carried(emitter, input, term->first_phase)
                                                  : value;
}

static struct element emit_operation(struct emitter *emitter, struct term *term)
{
    const struct target *target = emitter->lowering->job.target;
    if (is_sum(term) && (is_sum(term->operands[0]) || is_sum(term->operands[1])) &&
        packing_suits(target, term->vertex->head.dtype, emitter->position.lanes))
        return emit_packed_sum(emitter, term);
    struct element whole = emit_softmax(emitter, term);
    if (!whole.real)
        whole = emit_counted_flags(emitter, term);
    if (whole.real)
        return whole;
    struct element operands[NODE_MAX_OPERANDS];
    for (int i = 0; i < term->operand_count; i++)
        operands[i] = emit_input(emitter, term, i);
    const struct element divided = narrow_division(emitter, term, operands);
    if (divided.real)
        return divided;
    narrow_comparison(emitter, term, operands);
    return operation_emit(emitter->ir, target, operation_of(emitter->lowering->stage, term),
                          operands, term->vertex->head.dtype);
}

static struct element emit_check(struct emitter *emitter, struct term *term)
{
    struct ir *ir = emitter->ir;
    const struct element value = emit_term(emitter, term->operands[0]);
    const ir_value holds = emit_term(emitter, term->operands[1]).real;
    const ir_value is_read = emit_guard(emitter, term->context.guard);
    ir_if(ir, ir_any(ir, ir_and(ir, is_read, ir_unary(ir, IR_NOT, holds))));
    const ir_value check = ir_integer(ir, IR_U32, term->vertex->head.operation);
    ir_atomic(ir, IR_MAXIMUM, kernel_check_flag(emitter->lowering), ir_integer(ir, IR_I32, 0),
              check);
    ir_end(ir);
    return element_select(ir, holds, value, element_constant(ir, value.dtype, 0));
}

/* A gather's indices are emitted even if its operand ignores them, for the sake of their checks. */
static struct element emit_view(struct emitter *emitter, struct term *term)
{
    if (term->operand_count > 1)
        emit_term(emitter, term->operands[1]);
    return emit_term(emitter, term->operands[0]);
}

/* A map skips the parts of a dear join that none of its lanes lie in. Other skeletons give terms
 * values of their own, which a branch would not find. Branches share no values, so they are kept to
 * one join: nested ones could double the code at each level. */
static bool may_skip_parts(const struct emitter *emitter, const struct vertex *update)
{
    const struct lowering *lowering = emitter->lowering;
    return lowering->stage->form == FORM_MAP && !lowering->is_permuting && !lowering->has_fields &&
           !emitter->has_branched && update->is_join;
}

/* A CPU foresees a branch that all its lanes take alike, so a light join gains too. */
static bool skips_parts(struct emitter *emitter, const struct term *term)
{
    if (!may_skip_parts(emitter, term->vertex))
        return false;
    if (emitter->lowering->job.target->is_gpu)
        return term->vertex->cost >= DEAR_JOIN;
    if (emitter->position.lanes == 1 || term->vertex->cost < DEAR_CPU_JOIN)
        return false;
    const ir_value holds = emit_guard(emitter, term->condition);
    int64_t settled;
    return ir_type_of(emitter->ir, holds).lanes == 1 &&
           !ir_is_constant(emitter->ir, holds, &settled);
}

/* The term, for a branch. What the branch computes is out of scope after it. */
static struct element emit_apart(const struct emitter *emitter, struct term *term, bool is_base)
{
    struct emitter inner = emitter_create(emitter->lowering, emitter->position);
    inner.has_branched = !is_base || term->kind != TERM_SELECT;
    return element_splat(emitter->ir, emit_term(&inner, term), inner.position.lanes);
}

static struct element emit_needed_parts(struct emitter *emitter, struct term *term)
{
    struct ir *ir = emitter->ir;
    const ir_value holds = emit_guard(emitter, term->condition);
    const struct element zero = element_constant(ir, term->vertex->head.dtype, 0);
    const struct element part =
        element_variable(ir, "part", element_splat(ir, zero, emitter->position.lanes));
    emitter->has_branched = true;
    ir_if(ir, ir_unary(ir, IR_NOT, ir_all(ir, holds)));
    element_assign(ir, part, emit_apart(emitter, term->operands[0], true));
    ir_end(ir);
    ir_if(ir, ir_any(ir, holds));
    const struct element inside = emit_apart(emitter, term->operands[1], false);
    element_assign(ir, part, element_select(ir, holds, inside, element_read(ir, part)));
    ir_end(ir);
    return element_read(ir, part);
}

static struct element emit_select(struct emitter *emitter, struct term *term)
{
    if (skips_parts(emitter, term))
        return emit_needed_parts(emitter, term);
    const struct element outside = emit_term(emitter, term->operands[0]);
    const struct element inside = emit_term(emitter, term->operands[1]);
    return element_select(emitter->ir, emit_guard(emitter, term->condition), inside, outside);
}

/* As in the skeleton, float16 is folded in float32. */
static struct element emit_unrolled(struct emitter *emitter, struct term *term)
{
    const enum operation combiner = fold_operation((enum fold)term->vertex->head.operation);
    struct ir *ir = emitter->ir;
    const struct target *target = emitter->lowering->job.target;
    const kiln_dtype dtype = term->vertex->head.dtype;
    const kiln_dtype folded = dtype_unrounded(dtype);
    struct element pair[2] = {0};
    for (int i = 0; i < term->operand_count; i++) {
        pair[1] = element_convert(ir, target, emit_term(emitter, term->operands[i]), folded);
        pair[0] = i == 0 ? pair[1] : operation_emit(ir, target, combiner, pair, folded);
    }
    /* As in NumPy, a sum of negative zeros is not negative. */
    if (term->vertex->head.operation == FOLD_SUM && dtype_is_inexact(dtype)) {
        pair[1] = element_constant(ir, folded, 0);
        pair[0] = operation_emit(ir, target, OP_ADD, pair, folded);
    }
    return element_convert(ir, target, pair[0], dtype);
}

static struct element emit_fold(struct emitter *emitter, struct term *term)
{
    return emitter->lowering->given[operand_of_fold(emitter, term->number)];
}

static struct element emit_routine(struct emitter *emitter, struct term *term)
{
    (void)term;
    return emitter->routine_result;
}

static struct element read_field(struct emitter *emitter, const struct term *term, int lane,
                                 int lanes)
{
    struct job *job = &emitter->lowering->job;
    ir_value shift[TILE_MAX_DIMENSIONS] = {0};
    for (int i = 0; i < TILE_MAX_DIMENSIONS && term->shift[i]; i++) {
        const struct index *index = term->shift[i];
        shift[i] = index->count == 0 ? ir_integer(job->ir, job->index_kind, index->constant)
                                     : emit_index(emitter, resolve(emitter->lowering, index), lane,
                                                  "shift", NULL);
    }
    struct position position = emitter->position;
    position.index[position.along] = ir_with(job->ir, IR_ADD, position.index[position.along], lane);
    position.lanes = lanes;
    return tile_read(job, term->number, shift, position);
}

static struct element emit_field(struct emitter *emitter, struct term *term)
{
    const int lanes = emitter->position.lanes;
    bool is_uniform = true;
    for (int i = 0; i < TILE_MAX_DIMENSIONS && term->shift[i]; i++) {
        if (term->shift[i]->count == 0)
            continue;
        const struct motion motion =
            index_motion(emitter, resolve(emitter->lowering, term->shift[i]));
        is_uniform &= motion.is_even && motion.step == 0;
    }
    if (is_uniform)
        return read_field(emitter, term, 0, lanes);
    struct element values[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        values[lane] = read_field(emitter, term, lane, 1);
    return element_vector(emitter->ir, values, lanes);
}

static struct element (*const emitters[])(struct emitter *, struct term *) = {
    [TERM_LOAD] = emit_load,           [TERM_CONSTANT] = emit_constant,
    [TERM_LITERAL] = emit_literal,     [TERM_POSITION] = emit_position,
    [TERM_OPERATION] = emit_operation, [TERM_CHECK] = emit_check,
    [TERM_VIEW] = emit_view,           [TERM_SELECT] = emit_select,
    [TERM_UNROLLED] = emit_unrolled,   [TERM_FOLD] = emit_fold,
    [TERM_ROUTINE] = emit_routine,     [TERM_FIELD] = emit_field,
};

struct element emit_term(struct emitter *emitter, struct term *term)
{
    if (term->visit == emitter->visit)
        return term->value;
    term->value = take_from_stash(emitter, term);
    if (!term->value.real) {
        term->value = emitters[term->kind](emitter, term);
        if (term->kind != TERM_VIEW)
            term->value = as_carried(emitter, term, term->first_phase);
        offer_to_stash(emitter, term);
    }
    term->visit = emitter->visit;
    return term->value;
}

struct element emit_operand(struct lowering *lowering, int operand, struct position position)
{
    struct emitter emitter = emitter_create(lowering, position);
    emitter.phase = lowering->job.operands[operand].phase;
    emitter.routine_result = lowering->given[lowering->job.sequel_count];
    lowering->is_loading = true;
    const struct element value = emit_term(&emitter, lowering->operands[operand]);
    lowering->is_loading = false;
    return element_splat(emitter.ir, value, emitter.position.lanes);
}
