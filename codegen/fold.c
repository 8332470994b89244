/* Constants, and the arithmetic that is done while a kernel is built. Floating-point operations
 * are left to the device, so that a value does not depend on whether its operands were known. */
#include "codegen/instruction.h"

/* ---- Constants ---- */

/* Cuts to the kind's width, and extends again. */
static uint64_t normalised(enum ir_kind kind, uint64_t bits)
{
    if (kind == IR_BOOL)
        return bits & 1;
    const int spare = 64 - 8 * ir_kinds[kind].bytes;
    if (ir_kinds[kind].family == FAMILY_SIGNED)
        return (uint64_t)((int64_t)(bits << spare) >> spare);
    return bits << spare >> spare;
}

ir_value ir_constant(struct ir *ir, enum ir_kind kind, uint64_t bits)
{
    ir_check_kind(ir, kind);
    return EMIT(ir, OP_CONSTANT, .kind = kind, .lanes = 1, .bits = normalised(kind, bits));
}

union single {
    float value;
    uint32_t bits;
};

union twofold {
    double value;
    uint64_t bits;
};

double ir_constant_real(const struct instruction *constant)
{
    if (constant->kind == IR_F32)
        return (union single){.bits = (uint32_t)constant->bits}.value;
    return (union twofold){.bits = constant->bits}.value;
}

ir_value ir_float(struct ir *ir, enum ir_kind kind, double value)
{
    if (kind == IR_F32)
        return ir_constant(ir, kind, (union single){.value = (float)value}.bits);
    if (kind == IR_F64)
        return ir_constant(ir, kind, (union twofold){.value = value}.bits);
    if (kind == IR_BOOL)
        return ir_constant(ir, kind, value != 0);
    if (!(value >= -0x1p63 && value < 0x1p64))
        ir_fail(ir, "%g is no integer", value);
    return ir_constant(ir, kind, value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value);
}

ir_value ir_integer(struct ir *ir, enum ir_kind kind, int64_t value)
{
    /* Straight to float: by way of double it would be rounded twice. */
    if (kind == IR_F32)
        return ir_float(ir, kind, (float)value);
    if (kind == IR_F64 || kind == IR_BOOL)
        return ir_float(ir, kind, (double)value);
    return ir_constant(ir, kind, (uint64_t)value);
}

ir_value ir_integer_like(struct ir *ir, ir_value like, int64_t value)
{
    return ir_integer(ir, ir_type_of(ir, like).kind, value);
}

static bool is_whole_constant(const struct instruction *value)
{
    return value->opcode == OP_CONSTANT && family_of(value) != FAMILY_FLOAT;
}

bool ir_is_constant(const struct ir *ir, ir_value value, int64_t *constant)
{
    if (value >= ir->instructions.count || !is_whole_constant(instruction_at(ir, value)))
        return false;
    if (constant)
        *constant = (int64_t)instruction_at(ir, value)->bits;
    return true;
}

ir_value ir_fold_conversion(struct ir *ir, const struct instruction *value, enum ir_kind kind)
{
    if (value->opcode == OP_CONVERT && is_integer(value)) {
        /* A round trip through an integer that is no narrower loses nothing. */
        const struct instruction *original = operand_of(ir, value, 0);
        const bool returns = original->kind == kind && is_integer(original);
        return returns && bytes_of(original) <= bytes_of(value) ? original->self : 0;
    }
    if (value->opcode != OP_CONSTANT)
        return 0;
    const bool to_float = ir_kinds[kind].family == FAMILY_FLOAT;
    if (family_of(value) == FAMILY_FLOAT)
        return to_float ? ir_float(ir, kind, ir_constant_real(value)) : 0;
    if (to_float && value->kind == IR_U64)
        return ir_float(ir, kind, kind == IR_F32 ? (float)value->bits : (double)value->bits);
    return ir_integer(ir, kind, (int64_t)value->bits);
}

/* ---- Operations on constants ---- */

/* Holds any product of two 64-bit integers, or at least its bits. */
__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

static wide widened(const struct instruction *constant)
{
    if (family_of(constant) == FAMILY_SIGNED)
        return (int64_t)constant->bits;
    return constant->bits;
}

/* False if the result is undefined, or the operation is not one on integers. */
static bool evaluate(enum ir_op op, int width, wide a, wide b, wide *result)
{
    const unsigned_wide product = (unsigned_wide)a * (unsigned_wide)b;
    const int shift = (int)(b & (width - 1));
    const uint64_t own_bits = (uint64_t)a << (64 - width);
    if ((op == IR_DIVIDE || op == IR_REMAINDER) && b == 0)
        return false;

    // clang-format off
    switch (op) {
    case IR_ADD:           *result = a + b; break;
    case IR_SUBTRACT:      *result = a - b; break;
    case IR_MULTIPLY:      *result = (wide)product; break;
    case IR_MULTIPLY_HIGH: *result = (wide)(product >> width); break;
    case IR_DIVIDE:        *result = a / b; break;
    case IR_REMAINDER:     *result = a % b; break;
    case IR_MINIMUM:       *result = a < b ? a : b; break;
    case IR_MAXIMUM:       *result = a > b ? a : b; break;
    case IR_AND:           *result = a & b; break;
    case IR_OR:            *result = a | b; break;
    case IR_XOR:           *result = a ^ b; break;
    case IR_SHIFT_LEFT:    *result = (wide)((unsigned_wide)a << shift); break;
    case IR_SHIFT_RIGHT:   *result = a >> shift; break;
    case IR_NEGATE:        *result = -a; break;
    case IR_NOT:           *result = ~a; break;
    case IR_COUNT_ONES:    *result = __builtin_popcountll(own_bits); break;
    case IR_LEADING_ZEROS: *result = own_bits ? __builtin_clzll(own_bits) : width; break;
    case IR_EQUAL:         *result = a == b; break;
    case IR_NOT_EQUAL:     *result = a != b; break;
    case IR_LESS:          *result = a < b; break;
    case IR_LESS_EQUAL:    *result = a <= b; break;
    case IR_GREATER:       *result = a > b; break;
    case IR_GREATER_EQUAL: *result = a >= b; break;
    default:               return false;
    }
    // clang-format on
    return true;
}

static ir_value fold_constants(struct ir *ir, enum ir_op op, const struct instruction *a,
                               const struct instruction *b)
{
    wide result;
    if (!evaluate(op, 8 * bytes_of(a), widened(a), b ? widened(b) : 0, &result))
        return 0;
    const bool compares = ir_opcodes[op].traits & TRAIT_COMPARES;
    return ir_constant(ir, compares ? IR_BOOL : a->kind, (uint64_t)result);
}

/* ---- Identities ---- */

/* (x + 2) + 3 is x + 5, unless the new constant overflows. */
static ir_value fold_offset(struct ir *ir, const struct instruction *a, const struct instruction *b)
{
    if (a->opcode != IR_ADD || !is_whole_constant(operand_of(ir, a, 1)))
        return 0;
    const wide total = widened(operand_of(ir, a, 1)) + widened(b);
    if (family_of(a) == FAMILY_SIGNED && (int64_t)normalised(a->kind, (uint64_t)total) != total)
        return 0;
    return ir_with(ir, IR_ADD, a->operands[0], (int64_t)total);
}

static ir_value fold_constant_on_right(struct ir *ir, enum ir_op op, const struct instruction *a,
                                       const struct instruction *b)
{
    const bool zero = b->bits == 0;
    const bool one = b->bits == 1;
    const bool all_ones = b->bits == normalised(b->kind, UINT64_MAX);
    const uint64_t shift = b->bits & (8 * bytes_of(b) - 1);

    switch (op) {
    case IR_ADD:
        return zero ? a->self : fold_offset(ir, a, b);
    case IR_SUBTRACT:
        if (family_of(b) == FAMILY_SIGNED && (int64_t)b->bits > 0)
            return ir_with(ir, IR_ADD, a->self, -(int64_t)b->bits);
        return zero ? a->self : 0;
    case IR_MULTIPLY:
        return zero ? b->self : one ? a->self : 0;
    case IR_DIVIDE:
        return one ? a->self : 0;
    case IR_REMAINDER:
        return one ? ir_constant(ir, a->kind, 0) : 0;
    case IR_AND:
        return zero ? b->self : all_ones ? a->self : 0;
    case IR_OR:
        return zero ? a->self : all_ones ? b->self : 0;
    case IR_XOR:
        return zero ? a->self : all_ones ? ir_unary(ir, IR_NOT, a->self) : 0;
    case IR_SHIFT_LEFT:
    case IR_SHIFT_RIGHT:
        if (shift != b->bits)
            return ir_with(ir, op, a->self, (int64_t)shift);
        return zero ? a->self : 0;
    default:
        return 0;
    }
}

static ir_value fold_equal_operands(struct ir *ir, enum ir_op op, const struct instruction *a)
{
    if (op == IR_AND || op == IR_OR || op == IR_MINIMUM || op == IR_MAXIMUM)
        return a->self;
    if (op == IR_SUBTRACT || op == IR_XOR)
        return ir_constant(ir, a->kind, 0);
    if (ir_opcodes[op].traits & TRAIT_COMPARES)
        return ir_constant(ir, IR_BOOL,
                           op == IR_EQUAL || op == IR_LESS_EQUAL || op == IR_GREATER_EQUAL);
    return 0;
}

/* Bools are ordered and compared with logic, so that the printers need know nothing else. */
static ir_value as_logic(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    switch (op) {
    case IR_MINIMUM:
        return ir_binary(ir, IR_AND, a, b);
    case IR_MAXIMUM:
        return ir_binary(ir, IR_OR, a, b);
    case IR_NOT_EQUAL:
        return ir_binary(ir, IR_XOR, a, b);
    case IR_EQUAL:
        return ir_unary(ir, IR_NOT, ir_binary(ir, IR_XOR, a, b));
    case IR_LESS:
        return ir_binary(ir, IR_AND, ir_unary(ir, IR_NOT, a), b);
    case IR_LESS_EQUAL:
        return ir_binary(ir, IR_OR, ir_unary(ir, IR_NOT, a), b);
    case IR_GREATER:
        return as_logic(ir, IR_LESS, b, a);
    case IR_GREATER_EQUAL:
        return as_logic(ir, IR_LESS_EQUAL, b, a);
    default:
        return 0;
    }
}

/* The comparison that holds where one of integers does not. */
static const enum ir_op opposites[] = {
    [IR_EQUAL] = IR_NOT_EQUAL,    [IR_NOT_EQUAL] = IR_EQUAL,    [IR_LESS] = IR_GREATER_EQUAL,
    [IR_LESS_EQUAL] = IR_GREATER, [IR_GREATER] = IR_LESS_EQUAL, [IR_GREATER_EQUAL] = IR_LESS,
};

static ir_value fold_unary(struct ir *ir, enum ir_op op, const struct instruction *a)
{
    if (op == IR_NOT && has_trait(a, TRAIT_COMPARES) && is_integer(operand_of(ir, a, 0)))
        return ir_binary(ir, opposites[a->opcode], a->operands[0], a->operands[1]);
    if ((op == IR_NOT || op == IR_NEGATE) && a->opcode == op)
        return a->operands[0];
    return is_whole_constant(a) ? fold_constants(ir, op, a, NULL) : 0;
}

ir_value ir_fold(struct ir *ir, enum ir_op op, const struct instruction *a,
                 const struct instruction *b)
{
    if (!ir_opcodes[op].spellings[family_of(a)].opencl_c)
        return a->kind == IR_BOOL && b ? as_logic(ir, op, a->self, b->self) : 0;
    if (!b)
        return fold_unary(ir, op, a);
    if (family_of(a) == FAMILY_FLOAT)
        return 0;
    if (is_whole_constant(b))
        return is_whole_constant(a) ? fold_constants(ir, op, a, b)
                                    : fold_constant_on_right(ir, op, a, b);
    if (is_whole_constant(a) && ir_opcodes[op].traits & TRAIT_COMMUTES)
        return ir_binary(ir, op, b->self, a->self);
    return a == b ? fold_equal_operands(ir, op, a) : 0;
}
