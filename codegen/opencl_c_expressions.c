/* The OpenCL C for one instruction, given that of its operands.
 *
 * Two habits of the language need care. Scalars narrower than int are promoted, so each result is
 * cast back. And a vector of bools is a mask as wide as the lanes that were compared, which must
 * be converted to choose between lanes of another width.
 */
#include "codegen/opencl_c_text.h"
#include "support/integers.h"

enum {
    CALL_COST = 3
};

/* ---- Types ---- */

static bool is_mask(const struct instruction *value)
{
    return value->kind == IR_BOOL && value->lanes > 1;
}

static bool is_promoted(const struct instruction *value)
{
    return is_integer(value) && value->lanes == 1 && bytes_of(value) < 4;
}

static enum ir_kind mask_kind(int bytes)
{
    static const enum ir_kind kinds[] = {IR_I32, IR_I8, IR_I16, [4] = IR_I32, [8] = IR_I64};
    return kinds[bytes];
}

const char *c_type(const struct c_printer *printer, const struct instruction *value, int mask_bytes)
{
    return type_name(printer, is_mask(value) ? mask_kind(mask_bytes) : value->kind, value->lanes);
}

const char *c_address_space(const struct instruction *memory)
{
    if (memory->opcode == OP_BUFFER)
        return "global";
    return memory->opcode == OP_LOCAL_ARRAY ? "local" : "private";
}

/* ---- Operands ---- */

static struct expression cast(const struct c_printer *printer, enum ir_kind kind,
                              struct expression value)
{
    return WRITTEN(printer, PRECEDENCE_PREFIX, "(%s)%s", ir_kinds[kind].name,
                   within(printer, value, PRECEDENCE_PREFIX));
}

static const char *mask_lane(const struct c_printer *printer, struct expression scalar, int bytes)
{
    return arena_format(printer->arena, "(%s)-%s", ir_kinds[mask_kind(bytes)].name,
                        within(printer, scalar, PRECEDENCE_CALL));
}

static struct expression mask_splat(const struct c_printer *printer,
                                    const struct instruction *splat, int bytes)
{
    return WRITTEN(printer, PRECEDENCE_PREFIX, "(%s)(%s)", c_type(printer, splat, bytes),
                   mask_lane(printer, operand(printer, splat, 0), bytes));
}

/* An operand, which if it is a mask has lanes of this width. */
static struct expression operand_as(const struct c_printer *printer, const struct instruction *user,
                                    int number, int mask_bytes)
{
    const struct instruction *value = operand_of(printer->ir, user, number);
    const struct expression written = operand(printer, user, number);
    if (!is_mask(value) || mask_kind(written.mask_bytes) == mask_kind(mask_bytes))
        return written;
    if (written.is_splat)
        return mask_splat(printer, value, mask_bytes);
    return CALL(printer, "convert_%s(%s)", c_type(printer, value, mask_bytes), written.text);
}

/* The width at which a mask is cheapest to make: that of a mask that it is made from. */
static int natural_mask_bytes(const struct c_printer *printer, const struct instruction *value)
{
    if (!is_mask(value) || value->opcode == OP_SPLAT)
        return 0;
    if (has_trait(value, TRAIT_COMPARES))
        return bytes_of(operand_of(printer->ir, value, 0));
    for (int i = 0; i < value->operand_count; i++) {
        if (operand(printer, value, i).mask_bytes)
            return operand(printer, value, i).mask_bytes;
    }
    return 4;
}

/* ---- Operators and functions ---- */

static bool is_logical(const struct instruction *operation)
{
    return operation->kind == IR_BOOL && operation->lanes == 1 &&
           (operation->opcode == IR_AND || operation->opcode == IR_OR);
}

bool c_is_conditional(const struct ir *ir, const struct instruction *user, ir_value value)
{
    if (user->opcode == OP_SELECT)
        return operand_of(ir, user, 0)->lanes == 1 && user->operands[0] != value;
    return is_logical(user) && user->operands[1] == value;
}

/* Few readers know C's order among the bitwise and logical operators, so none is relied on. */
static const char *side(const struct c_printer *printer, struct expression expression,
                        enum precedence outer, bool on_right)
{
    static const enum precedence least[] = {
        [PRECEDENCE_LOGICAL_OR] = PRECEDENCE_EQUALITY,
        [PRECEDENCE_LOGICAL_AND] = PRECEDENCE_EQUALITY,
        [PRECEDENCE_OR] = PRECEDENCE_PREFIX,
        [PRECEDENCE_XOR] = PRECEDENCE_PREFIX,
        [PRECEDENCE_AND] = PRECEDENCE_PREFIX,
        [PRECEDENCE_EQUALITY] = PRECEDENCE_SUM,
        [PRECEDENCE_ORDER] = PRECEDENCE_SUM,
        [PRECEDENCE_SHIFT] = PRECEDENCE_PREFIX,
        [PRECEDENCE_SUM] = PRECEDENCE_PRODUCT,
        [PRECEDENCE_PRODUCT] = PRECEDENCE_PREFIX,
    };
    const bool chains = !on_right && expression.precedence == outer && outer != PRECEDENCE_EQUALITY;
    return chains ? expression.text : within(printer, expression, least[outer]);
}

struct expression c_joined(const struct c_printer *printer, struct expression left,
                           const char *symbol, enum precedence precedence, struct expression right)
{
    return WRITTEN(printer, precedence, "%s %s %s", side(printer, left, precedence, false), symbol,
                   side(printer, right, precedence, true));
}

/* Beside a vector, an operator splats a scalar by itself, except on the left of a shift. */
static struct expression infix_operand(const struct c_printer *printer,
                                       const struct instruction *operation, int number,
                                       int mask_bytes)
{
    const struct instruction *value = operand_of(printer->ir, operation, number);
    const bool is_shifted =
        number == 0 && ir_opcodes[operation->opcode].precedence == PRECEDENCE_SHIFT;
    if (operand(printer, operation, number).is_splat && !is_mask(value) && !is_shifted)
        return operand(printer, value, 0);
    return operand_as(printer, operation, number, mask_bytes);
}

static struct expression infix(const struct c_printer *printer, const struct instruction *operation,
                               const char *symbol, int mask_bytes)
{
    const enum precedence precedence = ir_opcodes[operation->opcode].precedence;
    struct expression left = infix_operand(printer, operation, 0, mask_bytes);
    struct expression right = infix_operand(printer, operation, 1, mask_bytes);
    if (is_logical(operation) && operation->opcode == IR_AND)
        return c_joined(printer, left, "&&", PRECEDENCE_LOGICAL_AND, right);
    if (is_logical(operation))
        return c_joined(printer, left, "||", PRECEDENCE_LOGICAL_OR, right);

    if (operation->opcode == IR_ADD && right.text[0] == '-' &&
        right.precedence == PRECEDENCE_PREFIX && right.cost == 0) { /* a negative constant */
        symbol = "-";
        right.text++;
    }
    if (is_promoted(operation) && precedence == PRECEDENCE_SHIFT &&
        operand_of(printer->ir, operation, 1)->opcode != OP_CONSTANT)
        right = c_joined(printer, right, "&", PRECEDENCE_AND,
                         CALL(printer, "%d", 8 * bytes_of(operation) - 1));
    /* The product of two ushorts can overflow the int that they are promoted to. */
    if (is_promoted(operation) && operation->kind == IR_U16 && operation->opcode == IR_MULTIPLY)
        left = cast(printer, IR_U32, left);
    return c_joined(printer, left, symbol, precedence, right);
}

static struct expression prefix(const struct c_printer *printer,
                                const struct instruction *operation, const char *symbol)
{
    if (operation->kind == IR_BOOL && operation->lanes == 1)
        symbol = "!";
    const struct expression value = operand(printer, operation, 0);
    const enum precedence least = value.text[0] == '-' ? PRECEDENCE_CALL : PRECEDENCE_PREFIX;
    return WRITTEN(printer, PRECEDENCE_PREFIX, "%s%s", symbol, within(printer, value, least));
}

static const char *operand_list(const struct c_printer *printer, const struct instruction *user,
                                int mask_bytes)
{
    struct text list = {.arena = printer->arena};
    for (int i = 0; i < user->operand_count; i++) {
        const struct expression item = operand(printer, user, i);
        text_append(&list, "%s%s", i > 0 ? ", " : "",
                    is_mask(user) ? mask_lane(printer, item, mask_bytes) : item.text);
    }
    return text_string(&list);
}

static const char *spelling(struct c_printer *printer, const struct instruction *operation)
{
    const int opcode = operation->opcode;
    const enum family family = family_of(operand_of(printer->ir, operation, 0));
    if (opcode == IR_MULTIPLY_HIGH && family == FAMILY_UNSIGNED && operation->lanes == 1)
        return c_helper(printer, HELPER_MULTIPLY_HIGH);
    if ((opcode == IR_MINIMUM || opcode == IR_MAXIMUM) && family != FAMILY_FLOAT)
        c_helper(printer, HELPER_MIN_AND_MAX);
    if (opcode == IR_FLOOR || opcode == IR_CEIL || opcode == IR_TRUNC || opcode == IR_RINT)
        c_helper(printer, HELPER_ROUNDING);
    return ir_opcodes[opcode].spellings[family].opencl_c;
}

static struct expression operation(struct c_printer *printer, const struct instruction *instruction,
                                   int mask_bytes)
{
    const struct opcode_info *info = &ir_opcodes[instruction->opcode];
    const char *symbol = spelling(printer, instruction);
    if (info->precedence == PRECEDENCE_CALL)
        return CALL(printer, "%s(%s)", symbol, operand_list(printer, instruction, 0));
    const struct expression result = info->precedence == PRECEDENCE_PREFIX
                                         ? prefix(printer, instruction, symbol)
                                         : infix(printer, instruction, symbol, mask_bytes);
    return is_promoted(instruction) ? cast(printer, instruction->kind, result) : result;
}

static struct expression choice(const struct c_printer *printer, const struct instruction *select,
                                int mask_bytes)
{
    const int lane_bytes = is_mask(select) ? mask_bytes : bytes_of(select);
    const char *parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] =
            within(printer, operand_as(printer, select, i, lane_bytes), PRECEDENCE_LOGICAL_OR);
    const struct expression result =
        WRITTEN(printer, PRECEDENCE_CONDITIONAL, "%s ? %s : %s", parts[0], parts[1], parts[2]);
    return is_promoted(select) ? cast(printer, select->kind, result) : result;
}

/* ---- Lanes ---- */

static const char *swizzle(const struct c_printer *printer, struct expression vector,
                           const uint8_t *picks, int count, int width)
{
    char digits[IR_MAX_LANES + 1] = "";
    for (int i = 0; i < count; i++)
        digits[i] = "0123456789abcdef"[picks[i] % width];
    return arena_format(printer->arena, "%s.s%s", within(printer, vector, PRECEDENCE_CALL), digits);
}

static struct expression lane(const struct c_printer *printer, const struct instruction *value)
{
    const uint8_t pick = (uint8_t)value->detail;
    const char *text = swizzle(printer, operand(printer, value, 0), &pick, 1, IR_MAX_LANES);
    return value->kind == IR_BOOL ? WRITTEN(printer, PRECEDENCE_EQUALITY, "%s != 0", text)
                                  : CALL(printer, "%s", text);
}

/* A constant choice between two swizzles. A CPU's compiler makes one permutation of that, and many
 * steps of a vector that is put together from runs. */
static struct expression blend(const struct c_printer *printer, const struct instruction *value,
                               int width, int mask_bytes)
{
    struct text mask = {.arena = printer->arena};
    for (int i = 0; i < value->lanes; i++)
        text_append(&mask, "%s%d", i > 0 ? ", " : "", -(value->picks[i] / width));
    const char *sources[2];
    for (int i = 0; i < 2; i++)
        sources[i] = swizzle(printer, operand_as(printer, value, i, mask_bytes), value->picks,
                             value->lanes, width);
    const enum ir_kind kind = mask_kind(is_mask(value) ? mask_bytes : bytes_of(value));
    return WRITTEN(printer, PRECEDENCE_CONDITIONAL, "(%s)(%s) ? %s : %s",
                   type_name(printer, kind, value->lanes), text_string(&mask), sources[1],
                   sources[0]);
}

/* Each run of lanes from one vector is a swizzle: (float4)(a.s23, b.s01). */
static struct expression shuffle(const struct c_printer *printer, const struct instruction *value,
                                 int mask_bytes)
{
    const int width = operand_of(printer->ir, value, 0)->lanes;
    if (value->operand_count > 1 && value->lanes >= 8 &&
        !(printer->ir->faults & FAULT_CONSTANT_MASKS))
        return blend(printer, value, width, mask_bytes);
    struct text runs = {.arena = printer->arena};
    for (int first = 0, count; first < value->lanes; first += count) {
        const int source = value->picks[first] / width;
        count = 1;
        while (first + count < value->lanes && value->picks[first + count] / width == source)
            count++;
        count = (int)power_of_two_at_most(count);
        text_append(&runs, "%s%s", first > 0 ? ", " : "",
                    swizzle(printer, operand_as(printer, value, source, mask_bytes),
                            value->picks + first, count, width));
    }
    if (value->operand_count == 1)
        return CALL(printer, "%s", text_string(&runs));
    return WRITTEN(printer, PRECEDENCE_PREFIX, "(%s)(%s)", c_type(printer, value, mask_bytes),
                   text_string(&runs));
}

/* ---- Any instruction ---- */

static struct expression assignment(const struct c_printer *printer,
                                    const struct instruction *instruction)
{
    const struct expression variable = operand(printer, instruction, 0);
    return CALL(printer, "%s = %s", variable.text,
                operand_as(printer, instruction, 1, variable.mask_bytes).text);
}

static struct expression bitcast(const struct c_printer *printer, const struct instruction *value)
{
    return CALL(printer, "as_%s(%s)", c_type(printer, value, 0), operand(printer, value, 0).text);
}

static struct expression conversion(const struct c_printer *printer,
                                    const struct instruction *value)
{
    const struct expression from = operand(printer, value, 0);
    if (value->lanes == 1)
        return cast(printer, value->kind, from);
    return CALL(printer, "convert_%s(%s)", c_type(printer, value, 0), from.text);
}

static struct expression helper_for_lanes(struct c_printer *printer, enum helper scalar_helper,
                                          const struct instruction *value)
{
    c_mend_half_conversions(printer, value->lanes);
    return CALL(printer, "%s(%s)", c_helper(printer, scalar_helper + __builtin_ctz(value->lanes)),
                operand(printer, value, 0).text);
}

static struct expression work(struct c_printer *printer, const struct instruction *instruction,
                              int mask_bytes)
{
    const int opcode = instruction->opcode;
    switch (opcode) {
    case OP_CONSTANT:
        return c_literal(printer->arena, instruction);
    case OP_LOCAL_ID:
    case OP_GROUP_ID:
        return CALL(printer, "get_%s(0)", ir_opcodes[opcode].name);
    case OP_SELECT:
        return choice(printer, instruction, mask_bytes);
    case OP_CONVERT:
        return conversion(printer, instruction);
    case OP_NARROW_HALF:
        return helper_for_lanes(printer, HELPER_NARROW_HALF, instruction);
    case OP_WIDEN_HALF:
        return helper_for_lanes(printer, HELPER_WIDEN_HALF, instruction);
    case OP_SATURATE:
        return CALL(printer, "%s(%s)", c_helper(printer, HELPER_SATURATE),
                    operand(printer, instruction, 0).text);
    case OP_BITCAST:
        return bitcast(printer, instruction);
    case OP_SPLAT:
    case OP_VECTOR:
        return WRITTEN(printer, PRECEDENCE_PREFIX, "(%s)(%s)",
                       c_type(printer, instruction, mask_bytes),
                       operand_list(printer, instruction, mask_bytes));
    case OP_LANE:
        return lane(printer, instruction);
    case OP_SHUFFLE:
        return shuffle(printer, instruction, mask_bytes);
    case OP_ANY:
    case OP_ALL:
        c_helper(printer, HELPER_ANY_AND_ALL);
        return CALL(printer, "%s(%s)", ir_opcodes[opcode].name,
                    operand(printer, instruction, 0).text);
    case OP_LOAD:
        return c_load(printer, instruction);
    case OP_STORE:
        return c_store(printer, instruction);
    case OP_ATOMIC:
        return c_atomic(printer, instruction);
    case OP_PREFETCH:
        return c_prefetch(printer, instruction);
    case OP_BARRIER:
        return CALL(printer, "barrier(CLK_LOCAL_MEM_FENCE%s)",
                    instruction->detail ? " | CLK_GLOBAL_MEM_FENCE" : "");
    case OP_FENCE:
        return CALL(printer, "%s()", c_helper(printer, HELPER_FENCE));
    case OP_WARP_SHUFFLE:
        return CALL(printer, "%s(%s)", c_helper(printer, HELPER_WARP_FROM + instruction->detail),
                    operand_list(printer, instruction, 0));
    case OP_WARP_BALLOT:
        return CALL(printer, "%s(%s)", c_helper(printer, HELPER_WARP_BALLOT),
                    operand_list(printer, instruction, 0));
    case OP_VARIABLE:
    case OP_READ:
        return operand(printer, instruction, 0);
    case OP_ASSIGN:
        return assignment(printer, instruction);
    default:
        return operation(printer, instruction, mask_bytes);
    }
}

static int own_cost(const struct instruction *instruction)
{
    const int opcode = instruction->opcode;
    if (opcode == OP_CONSTANT || opcode == OP_READ || opcode == OP_SPLAT || opcode == OP_LANE)
        return 0;
    const bool is_slow = ir_opcodes[opcode].precedence == PRECEDENCE_CALL || opcode == IR_DIVIDE ||
                         opcode == IR_REMAINDER;
    return is_slow ? CALL_COST : 1;
}

struct expression c_expression(struct c_printer *printer, const struct instruction *instruction)
{
    const int mask_bytes = natural_mask_bytes(printer, instruction);
    struct expression result = work(printer, instruction, mask_bytes);
    result.mask_bytes = mask_bytes;
    result.is_splat = instruction->opcode == OP_SPLAT;
    result.cost = own_cost(instruction);
    result.valid_until = UINT32_MAX;
    for (int i = 0; i < instruction->operand_count; i++) {
        const struct expression part = operand(printer, instruction, i);
        result.cost += part.cost;
        result.valid_until = (ir_value)smaller(result.valid_until, part.valid_until);
    }
    return result;
}
