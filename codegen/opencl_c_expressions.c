/* The OpenCL C for one instruction, given that of its operands.
 *
 * Two habits of the language need care. Scalars narrower than int are promoted, so each result is
 * cast back. And a vector of bools is a mask as wide as the lanes that were compared, which must
 * be converted to choose between lanes of another width.
 */
#include "codegen/opencl_c.h"
#include "support/integers.h"

enum {
    CALL_COST = 3
};

#define WRITTEN(printer, level, ...)                                                               \
    ((struct expression){.precedence = (level),                                                    \
                         .text = arena_format((printer)->arena, __VA_ARGS__)})
#define CALL(printer, ...) WRITTEN(printer, PRECEDENCE_CALL, __VA_ARGS__)

/* ---- Types ---- */

static const char *type_name(const struct c_printer *printer, enum ir_kind kind, int lanes)
{
    const char *name = ir_kinds[kind].name;
    return lanes == 1 ? name : arena_format(printer->arena, "%s%d", name, lanes);
}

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

static struct expression operand(const struct c_printer *printer, const struct instruction *user,
                                 int number)
{
    return printer->expressions[user->operands[number]];
}

/* In parentheses, unless it binds at least as tightly as `least`. */
static const char *within(const struct c_printer *printer, struct expression expression,
                          enum precedence least)
{
    if (expression.precedence >= least)
        return expression.text;
    return arena_format(printer->arena, "(%s)", expression.text);
}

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

static struct expression joined(const struct c_printer *printer, struct expression left,
                                const char *symbol, enum precedence precedence,
                                struct expression right)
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
        return joined(printer, left, "&&", PRECEDENCE_LOGICAL_AND, right);
    if (is_logical(operation))
        return joined(printer, left, "||", PRECEDENCE_LOGICAL_OR, right);

    if (operation->opcode == IR_ADD && right.text[0] == '-' &&
        right.precedence == PRECEDENCE_PREFIX && right.cost == 0) { /* a negative constant */
        symbol = "-";
        right.text++;
    }
    if (is_promoted(operation) && precedence == PRECEDENCE_SHIFT &&
        operand_of(printer->ir, operation, 1)->opcode != OP_CONSTANT)
        right = joined(printer, right, "&", PRECEDENCE_AND,
                       CALL(printer, "%d", 8 * bytes_of(operation) - 1));
    /* The product of two ushorts can overflow the int that they are promoted to. */
    if (is_promoted(operation) && operation->kind == IR_U16 && operation->opcode == IR_MULTIPLY)
        left = cast(printer, IR_U32, left);
    return joined(printer, left, symbol, precedence, right);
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

/* ---- Memory ---- */

struct access {
    const struct instruction *memory;
    int lanes;
    unsigned flags;
    const char *name;
    const char *index;
    struct expression address;
    struct expression element;
};

/* Whether the terms of the index are added to the pointer one by one. On the way it may leave the
 * buffer, which a CPU's flat addresses allow. */
static bool adds_in_turn(const struct c_printer *printer, const struct instruction *access)
{
    return printer->ir->faults & FAULT_VECTORISED_INDICES &&
           operand_of(printer->ir, access, 0)->opcode == OP_BUFFER &&
           family_of(operand_of(printer->ir, access, 1)) == FAMILY_SIGNED &&
           operand(printer, access, 1).precedence == PRECEDENCE_SUM;
}

static struct access access_of(const struct c_printer *printer,
                               const struct instruction *instruction, int lanes)
{
    const struct expression memory = operand(printer, instruction, 0);
    const struct expression index = operand(printer, instruction, 1);
    int64_t constant = 1;
    ir_is_constant(printer->ir, instruction->operands[1], &constant);
    struct access access = {
        .memory = operand_of(printer->ir, instruction, 0),
        .lanes = lanes,
        .flags = instruction->detail,
        .name = memory.text,
        .index = index.text,
        .address = constant == 0 ? memory : joined(printer, memory, "+", PRECEDENCE_SUM, index),
        .element = CALL(printer, "%s[%s]", memory.text, index.text),
    };
    if (adds_in_turn(printer, instruction)) {
        access.address = WRITTEN(printer, PRECEDENCE_SUM, "%s + %s", memory.text, index.text);
        access.element = WRITTEN(printer, PRECEDENCE_PREFIX, "*(%s)", access.address.text);
    }
    return access;
}

/* The same bytes as 32-bit words, which a GPU moves in one access; NULL if they are too few. */
static const char *as_words(const struct c_printer *printer, struct access access)
{
    const int bytes = bytes_of(access.memory) * access.lanes;
    return bytes >= 4 ? type_name(printer, IR_U32, bytes / 4) : NULL;
}

static bool moves_as_words(const struct c_printer *printer, struct access access)
{
    return bytes_of(access.memory) < 4 && as_words(printer, access);
}

/* The words of such an access. Two or four are kept together. */
static const char *whole_words(struct c_printer *printer, struct access access, const char *words)
{
    const int count = bytes_of(access.memory) * access.lanes / 4;
    if ((count != 2 && count != 4) || access.flags & IR_STREAMING)
        return words;
    return arena_format(printer->arena, "%s%d(%s)", c_helper(printer, HELPER_WORDS), count, words);
}

/* For an access that is aligned or volatile. */
static const char *pointer(const struct c_printer *printer, struct access access,
                           const char *qualifier)
{
    const char *type = moves_as_words(printer, access)
                           ? as_words(printer, access)
                           : type_name(printer, access.memory->kind, access.lanes);
    return arena_format(printer->arena, "(%s %s%s%s *)%s", c_address_space(access.memory),
                        qualifier, access.flags & (IR_VOLATILE | IR_SINGLE) ? "volatile " : "",
                        type, within(printer, access.address, PRECEDENCE_PREFIX));
}

static void mend_half_conversions(struct c_printer *printer, int lanes)
{
    if (lanes == 1)
        c_helper(printer, HELPER_SINGLE_HALF);
    if (lanes != 2)
        c_helper(printer, HELPER_FOUR_HALVES + __builtin_ctz((unsigned)larger(lanes, 4) / 4));
}

static struct expression load_halves(struct c_printer *printer, struct access access)
{
    mend_half_conversions(printer, access.lanes);
    if (access.lanes == 1)
        return CALL(printer, "vload_half(%s, %s)", access.index, access.name);
    if (!(access.flags & IR_ALIGNED))
        return CALL(printer, "%s(%d, %s)", c_helper(printer, HELPER_LOAD_ODD_HALVES), access.lanes,
                    access.address.text);
    return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_LOAD_HALVES), access.lanes,
                as_words(printer, access), access.address.text);
}

static struct expression load(struct c_printer *printer, const struct instruction *instruction)
{
    const struct access access = access_of(printer, instruction, instruction->lanes);
    if (access.memory->kind == IR_F16)
        return load_halves(printer, access);
    if (!access.flags && access.lanes == 1)
        return access.element;
    if (!access.flags)
        return CALL(printer, "%s(%d, %s)", c_helper(printer, HELPER_LOAD), access.lanes,
                    access.address.text);
    const struct expression loaded =
        WRITTEN(printer, PRECEDENCE_PREFIX, "*%s", pointer(printer, access, "const "));
    if (!moves_as_words(printer, access))
        return loaded;
    return CALL(printer, "as_%s(%s)", c_type(printer, instruction, 0),
                whole_words(printer, access, loaded.text));
}

static struct expression store_halves(struct c_printer *printer, struct access access,
                                      const char *value)
{
    mend_half_conversions(printer, access.lanes);
    if (access.lanes == 1)
        return CALL(printer, "vstore_half(%s, %s, %s)", value, access.index, access.name);
    if (!(access.flags & IR_ALIGNED))
        return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_STORE_ODD_HALVES),
                    access.lanes, access.address.text, value);
    return CALL(printer, "%s(%d, %s, %s, %s)", c_helper(printer, HELPER_STORE_HALVES), access.lanes,
                as_words(printer, access), access.address.text, value);
}

static struct expression store(struct c_printer *printer, const struct instruction *instruction)
{
    const int lanes = operand_of(printer->ir, instruction, 2)->lanes;
    const struct access access = access_of(printer, instruction, lanes);
    const char *value = operand(printer, instruction, 2).text;
    if (access.memory->kind == IR_F16)
        return store_halves(printer, access, value);
    if (!access.flags && lanes == 1)
        return CALL(printer, "%s = %s", access.element.text, value);
    if (!access.flags)
        return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_STORE), lanes,
                    access.address.text, value);
    const char *address = pointer(printer, access, "");
    if (moves_as_words(printer, access))
        value = whole_words(printer, access,
                            CALL(printer, "as_%s(%s)", as_words(printer, access), value).text);
    if (access.flags & IR_STREAMING)
        return CALL(printer, "%s(%s, %s)", c_helper(printer, HELPER_STREAM), address, value);
    return CALL(printer, "*%s = %s", address, value);
}

static struct expression atomic(const struct c_printer *printer,
                                const struct instruction *instruction)
{
    static const char *const names[] = {
        [IR_ADD] = "add", [IR_MINIMUM] = "min", [IR_MAXIMUM] = "max", [IR_OR] = "or"};
    return CALL(printer, "atomic_%s(%s, %s)", names[instruction->detail],
                access_of(printer, instruction, 1).address.text,
                operand(printer, instruction, 2).text);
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
    mend_half_conversions(printer, value->lanes);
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
        return load(printer, instruction);
    case OP_STORE:
        return store(printer, instruction);
    case OP_ATOMIC:
        return atomic(printer, instruction);
    case OP_PREFETCH:
        return CALL(printer, "%s(%s)", c_helper(printer, HELPER_PREFETCH),
                    access_of(printer, instruction, 1).address.text);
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
