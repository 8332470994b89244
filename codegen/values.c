/* The builder's pure values. Each is brought to one form, so that equal values get one number and
 * the printers have fewer cases. Above all, work on splats is done once, on their scalars. */
#include "codegen/instruction.h"
#include "support/integers.h"

/* ---- Arithmetic ---- */

/* The scalar in every lane of a splat. Any other value is returned as it is. */
static const struct instruction *without_splat(const struct ir *ir, ir_value value)
{
    const struct instruction *instruction = ir_use(ir, value);
    return instruction->opcode == OP_SPLAT ? operand_of(ir, instruction, 0) : instruction;
}

static int widest_lanes(const struct ir *ir, const ir_value *values, int count)
{
    int lanes = 1;
    for (int i = 0; i < count; i++)
        lanes = (int)larger(lanes, ir_use(ir, values[i])->lanes);
    return lanes;
}

static void check_operation(const struct ir *ir, enum ir_op op, const ir_value *operands, int count)
{
    if ((unsigned)op >= IR_OP_COUNT || ir_opcodes[op].arity != count)
        ir_fail(ir, "operation %d does not take %d operands", op, count);
    const enum ir_kind kind = ir_use(ir, operands[0])->kind;
    for (int i = 1; i < count; i++) {
        const enum ir_kind other = ir_use(ir, operands[i])->kind;
        if (other != kind)
            ir_fail(ir, "%s mixes %s and %s", ir_opcodes[op].name, ir_kinds[kind].name,
                    ir_kinds[other].name);
    }
}

static ir_value emit_operation(struct ir *ir, enum ir_op op, const struct instruction **operands,
                               int count)
{
    struct instruction wanted = {.opcode = op, .operand_count = count, .lanes = 1};
    wanted.kind = has_trait(&wanted, TRAIT_COMPARES) ? IR_BOOL : operands[0]->kind;
    for (int i = 0; i < count; i++)
        wanted.lanes = larger(wanted.lanes, operands[i]->lanes);
    for (int i = 0; i < count; i++)
        wanted.operands[i] = ir_splat(ir, operands[i]->self, wanted.lanes);
    return ir_emit(ir, &wanted);
}

static ir_value operation(struct ir *ir, enum ir_op op, const ir_value *values, int count)
{
    check_operation(ir, op, values, count);
    const struct instruction *operands[3] = {NULL};
    for (int i = 0; i < count; i++)
        operands[i] = without_splat(ir, values[i]);

    ir_value result = count < 3 ? ir_fold(ir, op, operands[0], operands[1]) : 0;
    if (!result)
        result = emit_operation(ir, op, operands, count);
    return ir_splat(ir, result, widest_lanes(ir, values, count));
}

/* The sign bit comes as an argument, so that the driver cannot tell that this negates. */
static ir_value hidden_negation(struct ir *ir, ir_value a)
{
    const enum ir_kind kind = ir_type_of(ir, a).kind;
    const enum ir_kind bits = kind == IR_F64 ? IR_I64 : IR_I32;
    ir_value *sign = &ir->sign_bits[kind == IR_F64];
    if (!*sign)
        *sign = ir_argument(ir, bits, "sign_bit",
                            (struct ir_binding){.value = kind == IR_F64 ? INT64_MIN : INT32_MIN});
    return ir_bitcast(ir, ir_binary(ir, IR_XOR, ir_bitcast(ir, a, bits), *sign), kind);
}

ir_value ir_unary(struct ir *ir, enum ir_op op, ir_value a)
{
    if (op == IR_NEGATE && ir->faults & FAULT_SHARED_NEGATION && ir->group_size > 1 &&
        ir_type_of(ir, a).kind >= IR_F32)
        return hidden_negation(ir, a);
    return operation(ir, op, (ir_value[]){a}, 1);
}

static ir_value lane_by_lane(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    const int lanes = widest_lanes(ir, (ir_value[]){a, b}, 2);
    ir_value results[IR_MAX_LANES] = {0};
    for (int lane = 0; lane < lanes; lane++) {
        const ir_value left = ir_lane(ir, a, lane);
        results[lane] = operation(ir, op, (ir_value[]){left, ir_lane(ir, b, lane)}, 2);
    }
    return ir_vector(ir, results, lanes);
}

ir_value ir_binary(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    if (op == IR_MULTIPLY_HIGH && ir->faults & FAULT_VECTOR_HIGH_PRODUCTS &&
        ir_kinds[ir_type_of(ir, a).kind].bytes == 8)
        return lane_by_lane(ir, op, a, b);
    return operation(ir, op, (ir_value[]){a, b}, 2);
}

ir_value ir_with(struct ir *ir, enum ir_op op, ir_value a, int64_t constant)
{
    return ir_binary(ir, op, a, ir_integer_like(ir, a, constant));
}

ir_value ir_fma(struct ir *ir, ir_value a, ir_value b, ir_value c)
{
    return operation(ir, IR_FMA, (ir_value[]){a, b, c}, 3);
}

ir_value ir_select(struct ir *ir, ir_value condition, ir_value if_true, ir_value if_false)
{
    const int lanes = widest_lanes(ir, (ir_value[]){condition, if_true, if_false}, 3);
    const struct instruction *test = without_splat(ir, condition);
    const struct instruction *yes = without_splat(ir, if_true);
    const struct instruction *no = without_splat(ir, if_false);
    if (test->kind != IR_BOOL || yes->kind != no->kind)
        ir_fail(ir, "select takes a bool and two of a kind, not %s, %s and %s",
                ir_kinds[test->kind].name, ir_kinds[yes->kind].name, ir_kinds[no->kind].name);

    if (test->opcode == OP_CONSTANT || yes == no)
        return ir_splat(ir, test->bits ? if_true : if_false, lanes);
    if (test->opcode == IR_NOT)
        return ir_splat(ir, ir_select(ir, test->operands[0], if_false, if_true), lanes);

    const int needed = (int)larger(test->lanes, larger(yes->lanes, no->lanes));
    const ir_value first = ir_splat(ir, yes->self, needed);
    const ir_value second = ir_splat(ir, no->self, needed);
    const ir_value chosen = EMIT(ir, OP_SELECT, .kind = yes->kind, .lanes = needed,
                                 OPERANDS(test->self, first, second));
    return ir_splat(ir, chosen, lanes);
}

/* ---- Conversions ---- */

ir_value ir_convert(struct ir *ir, ir_value value, enum ir_kind kind)
{
    ir_check_kind(ir, kind);
    const struct instruction *from = without_splat(ir, value);
    if (from->kind == kind)
        return value;
    if (kind == IR_BOOL)
        return ir_with(ir, IR_NOT_EQUAL, value, 0);
    if (from->kind == IR_BOOL) {
        const ir_value zero = ir_integer(ir, kind, 0);
        return ir_select(ir, value, ir_integer(ir, kind, 1), zero);
    }

    ir_value result = ir_fold_conversion(ir, from, kind);
    if (!result)
        result = EMIT(ir, OP_CONVERT, .kind = kind, .lanes = from->lanes, OPERANDS(from->self));
    return ir_splat(ir, result, instruction_at(ir, value)->lanes);
}

ir_value ir_narrow_half(struct ir *ir, ir_value value)
{
    const struct instruction *from = without_splat(ir, value);
    const ir_value bits =
        from->opcode == OP_WIDEN_HALF
            ? from->operands[0]
            : EMIT(ir, OP_NARROW_HALF, .kind = IR_U16, .lanes = from->lanes, OPERANDS(from->self));
    return ir_splat(ir, bits, instruction_at(ir, value)->lanes);
}

ir_value ir_widen_half(struct ir *ir, ir_value bits)
{
    const struct instruction *from = without_splat(ir, bits);
    const ir_value value =
        EMIT(ir, OP_WIDEN_HALF, .kind = IR_F32, .lanes = from->lanes, OPERANDS(from->self));
    return ir_splat(ir, value, instruction_at(ir, bits)->lanes);
}

ir_value ir_round_half(struct ir *ir, ir_value value)
{
    return ir_widen_half(ir, ir_narrow_half(ir, value));
}

ir_value ir_bitcast(struct ir *ir, ir_value value, enum ir_kind kind)
{
    ir_check_kind(ir, kind);
    const struct instruction *from = ir_use(ir, value);
    if (from->kind == kind)
        return value;
    if (from->kind == IR_BOOL || kind == IR_BOOL)
        ir_fail(ir, "a bool has no bits to cast");
    if (from->opcode == OP_BITCAST)
        return ir_bitcast(ir, from->operands[0], kind);

    const int lanes = from->lanes * bytes_of(from) / ir_kinds[kind].bytes;
    ir_check_lanes(ir, lanes);
    if (lanes == from->lanes && from->opcode == OP_CONSTANT)
        return ir_constant(ir, kind, from->bits);
    if (lanes == from->lanes && from->opcode == OP_SPLAT)
        return ir_splat(ir, ir_bitcast(ir, from->operands[0], kind), lanes);
    return EMIT(ir, OP_BITCAST, .kind = kind, .lanes = lanes, OPERANDS(value));
}

/* ---- Lanes ---- */

ir_value ir_splat(struct ir *ir, ir_value value, int lanes)
{
    const struct instruction *scalar = ir_use(ir, value);
    if (scalar->lanes == lanes)
        return value;
    ir_check_lanes(ir, lanes);
    if (scalar->lanes != 1)
        ir_fail(ir, "a value of %d lanes meets one of %d", scalar->lanes, lanes);
    return EMIT(ir, OP_SPLAT, .kind = scalar->kind, .lanes = lanes, OPERANDS(value));
}

/* The shuffle that gathers these scalars, if they are lanes of two vectors of one type; or 0. */
static ir_value vector_as_shuffle(struct ir *ir, const ir_value *scalars, int lanes)
{
    const struct instruction *sources[2] = {NULL, NULL};
    int picks[IR_MAX_LANES];
    for (int i = 0; i < lanes; i++) {
        const struct instruction *lane = ir_use(ir, scalars[i]);
        if (lane->opcode != OP_LANE)
            return 0;
        const struct instruction *vector = operand_of(ir, lane, 0);
        const int side = sources[0] && sources[0] != vector;
        if (side == 1 && (sources[1] ? sources[1] != vector : sources[0]->lanes != vector->lanes))
            return 0;
        sources[side] = vector;
        picks[i] = side * vector->lanes + (int)lane->detail;
    }
    return sources[0]
               ? ir_shuffle(ir, sources[0]->self, sources[1] ? sources[1]->self : 0, picks, lanes)
               : 0;
}

ir_value ir_vector(struct ir *ir, const ir_value *scalars, int lanes)
{
    ir_check_lanes(ir, lanes);
    struct instruction wanted = {.opcode = OP_VECTOR, .lanes = lanes, .operand_count = lanes};
    wanted.kind = ir_use(ir, scalars[0])->kind;
    bool all_same = true;
    for (int i = 0; i < lanes; i++) {
        wanted.operands[i] = scalars[i];
        all_same = all_same && scalars[i] == scalars[0];
    }
    if (all_same)
        return ir_splat(ir, scalars[0], lanes);
    const ir_value shuffle = vector_as_shuffle(ir, scalars, lanes);
    return shuffle ? shuffle : ir_emit(ir, &wanted);
}

ir_value ir_ramp(struct ir *ir, enum ir_kind kind, int64_t step, int lanes)
{
    ir_check_lanes(ir, lanes);
    ir_value multiples[IR_MAX_LANES] = {0};
    for (int lane = 0; lane < lanes; lane++)
        multiples[lane] = ir_integer(ir, kind, lane * step);
    return ir_vector(ir, multiples, lanes);
}

ir_value ir_lane(struct ir *ir, ir_value vector, int lane)
{
    const struct instruction *from = ir_use(ir, vector);
    if (from->lanes == 1)
        return vector;
    if (lane < 0 || lane >= from->lanes)
        ir_fail(ir, "there is no lane %d among %d", lane, from->lanes);

    switch (from->opcode) {
    case OP_SPLAT:
        return from->operands[0];
    case OP_VECTOR:
        return from->operands[lane];
    case OP_SHUFFLE: {
        const int width = operand_of(ir, from, 0)->lanes;
        return ir_lane(ir, from->operands[from->picks[lane] / width], from->picks[lane] % width);
    }
    default:
        return EMIT(ir, OP_LANE, .kind = from->kind, .lanes = 1, .detail = lane, OPERANDS(vector));
    }
}

static bool is_made_of_scalars(const struct instruction *value)
{
    return value->lanes == 1 || value->opcode == OP_SPLAT || value->opcode == OP_VECTOR;
}

static ir_value shuffle_scalars(struct ir *ir, const struct instruction *shuffle, int width)
{
    ir_value scalars[IR_MAX_LANES] = {0};
    for (int i = 0; i < shuffle->lanes; i++) {
        const int pick = shuffle->picks[i];
        scalars[i] = ir_lane(ir, shuffle->operands[pick / width], pick % width);
    }
    return ir_vector(ir, scalars, shuffle->lanes);
}

ir_value ir_shuffle(struct ir *ir, ir_value a, ir_value b, const int *picks, int lanes)
{
    ir_check_lanes(ir, lanes);
    const struct instruction *sources[2] = {ir_use(ir, a), ir_use(ir, b ? b : a)};
    const int width = sources[0]->lanes;
    if (sources[1]->kind != sources[0]->kind || sources[1]->lanes != width)
        ir_fail(ir, "shuffle takes two vectors of one type");

    /* The source of the first lane comes first, and one that gives no lane is left out. */
    struct instruction wanted = {
        .opcode = OP_SHUFFLE, .kind = sources[0]->kind, .lanes = lanes, .operand_count = 1};
    bool in_order = lanes == width;
    bool of_scalars = true;
    for (int i = 0; i < lanes; i++) {
        if (picks[i] < 0 || picks[i] >= (b ? 2 : 1) * width)
            ir_fail(ir, "shuffle picks lane %d of vectors of %d", picks[i], width);
        const struct instruction *source = sources[picks[i] / width];
        const int side = i > 0 && source->self != wanted.operands[0];
        wanted.operands[side] = source->self;
        wanted.operand_count = larger(wanted.operand_count, side + 1);
        wanted.picks[i] = side * width + picks[i] % width;
        in_order = in_order && wanted.picks[i] == i;
        of_scalars = of_scalars && is_made_of_scalars(source);
    }
    if (in_order)
        return wanted.operands[0];
    return lanes == 1 || of_scalars ? shuffle_scalars(ir, &wanted, width) : ir_emit(ir, &wanted);
}

static ir_value across_lanes(struct ir *ir, int opcode, ir_value bools)
{
    const struct instruction *value = without_splat(ir, bools);
    if (value->kind == IR_BOOL && value->lanes == 1)
        return value->self;
    return EMIT(ir, opcode, .kind = IR_BOOL, .lanes = 1, OPERANDS(bools));
}

ir_value ir_any(struct ir *ir, ir_value bools)
{
    return across_lanes(ir, OP_ANY, bools);
}

ir_value ir_all(struct ir *ir, ir_value bools)
{
    return across_lanes(ir, OP_ALL, bools);
}

/* ---- The work-item's place ---- */

ir_value ir_local_id(struct ir *ir, enum ir_kind kind)
{
    if (ir->group_size == 1)
        return ir_integer(ir, kind, 0);
    return EMIT(ir, OP_LOCAL_ID, .kind = kind, .lanes = 1);
}

ir_value ir_group_id(struct ir *ir, enum ir_kind kind)
{
    return EMIT(ir, OP_GROUP_ID, .kind = kind, .lanes = 1);
}
