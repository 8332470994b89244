/* The elementwise functions: they give their operands the types that an operation needs. */
#include "library/promotion.h"

#include <kiln/elementwise.h>

#include <math.h>

static bool is_array(kiln_operand operand)
{
    return operand.kind == KILN_OPERAND_ARRAY;
}

/* ---- Type rules ---- */

static inline kiln_dtype operand_type(enum type_rule rule, kiln_dtype promoted)
{
    switch (rule) {
    case RULE_NUMERIC:
    case RULE_BIT_COUNT:
        return promoted == KILN_BOOL ? KILN_INT8 : promoted;
    case RULE_INEXACT:
    case RULE_ANGLE:
        return dtype_inexact(promoted);
    case RULE_DIVISION:
        return dtype_is_inexact(promoted) ? promoted : KILN_FLOAT64;
    case RULE_SPECIAL:
        return promoted == KILN_FLOAT32 || dtype_is_complex(promoted) ? promoted : KILN_FLOAT64;
    case RULE_COMPLEX:
        return kiln_promote_types(promoted, KILN_FLOAT32);
    case RULE_LOGICAL:
        return KILN_BOOL;
    default:
        return promoted;
    }
}

static kiln_dtype result_type(enum type_rule rule, kiln_dtype operands)
{
    switch (rule) {
    case RULE_PREDICATE:
        return KILN_BOOL;
    case RULE_PART:
    case RULE_ANGLE:
        return dtypes[operands].part;
    case RULE_COMPLEX:
        return kiln_promote_types(operands, KILN_COMPLEX64);
    case RULE_BIT_COUNT:
        return KILN_UINT8;
    default:
        return operands;
    }
}

/* The type that the operation computes in. */
static kiln_dtype working_type(enum operation operation, const kiln_operand *operands, int count)
{
    kiln_dtype promoted = operands_result_type(operands, count);
    /* int8 and uint8 promote to int16, but float16 holds both. */
    if (operations[operation].rule == RULE_INEXACT && count == 2 && is_array(operands[0]) &&
        is_array(operands[1]))
        promoted = kiln_promote_types(dtype_inexact(kiln_dtype_of(operands[0].as.array)),
                                      dtype_inexact(kiln_dtype_of(operands[1].as.array)));
    return dtype_on_device(operands_device(operands, count),
                           operand_type(operations[operation].rule, promoted));
}

/* ---- Nodes. These run inside a call, which owns what they make, on operands that have not
 * failed. ---- */

static kiln_array *operate(enum operation operation, const kiln_operand *operands)
{
    const struct operation_info *row = &operations[operation];
    const kiln_dtype dtype = working_type(operation, operands, row->arity);
    const struct form *form = operation_form(operation, dtype);
    if (!form)
        return array_fail(KILN_ERROR_TYPE, "not defined for %s", dtypes[dtype].name);

    kiln_array *arrays[OPERATION_MAX_ARITY] = {NULL};
    for (int i = 0; i < row->arity; i++) {
        const bool is_ready = is_array(operands[i]) && kiln_dtype_of(operands[i].as.array) == dtype;
        arrays[i] = is_ready
                        ? operands[i].as.array
                        : operand_as(operands[i], dtype, operands_device(operands, row->arity));
    }
    if (form->is_identity)
        return array_again(arrays[0]);
    return node_elementwise(operation, result_type(row->rule, dtype), arrays);
}

static kiln_array *literal(kiln_array *beside, kiln_operand number, kiln_dtype dtype)
{
    const kiln_list shape = kiln_shape(beside);
    return node_literal(kiln_device_of(beside), number, dtype, &shape);
}

static kiln_array *is_negative(kiln_array *x)
{
    return node_elementwise(OP_SIGNBIT, KILN_BOOL, &x);
}

/* ---- Comparisons: integers compare by value, even if no type holds both ---- */

/* The answer for operands that are known to differ. */
static bool outcome(enum operation comparison, bool first_is_less)
{
    if (comparison == OP_EQUAL || comparison == OP_NOT_EQUAL)
        return comparison == OP_NOT_EQUAL;
    return first_is_less == (comparison == OP_LESS || comparison == OP_LESS_EQUAL);
}

static bool is_array_of_kind(kiln_operand operand, enum dtype_kind kind)
{
    return is_array(operand) && dtypes[kiln_dtype_of(operand.as.array)].kind == kind;
}

static bool is_negative_integer(kiln_operand operand)
{
    return operand.kind == KILN_OPERAND_INT && operand.as.integer < 0;
}

/* A signed array with a uint64 one, which would promote to float64. */
static kiln_array *compare_mixed_signs(enum operation comparison, const kiln_operand *operands,
                                       int signed_side)
{
    kiln_array *const as_unsigned[] = {array_as(operands[0].as.array, KILN_UINT64),
                                       array_as(operands[1].as.array, KILN_UINT64)};
    kiln_array *signed_array = operands[signed_side].as.array;
    const kiln_operand if_negative = kiln_operand_bool(outcome(comparison, signed_side == 0));
    kiln_array *const choice[] = {is_negative(signed_array),
                                  literal(signed_array, if_negative, KILN_BOOL),
                                  node_elementwise(comparison, KILN_BOOL, as_unsigned)};
    return node_elementwise(OP_WHERE, KILN_BOOL, choice);
}

static kiln_array *compare(enum operation comparison, const kiln_operand *operands)
{
    const kiln_dtype dtype = operands_result_type(operands, 2);
    for (int side = 0; side < 2; side++) {
        const kiln_operand other = operands[1 - side];
        if (is_array_of_kind(operands[side], KIND_SIGNED) &&
            is_array_of_kind(other, KIND_UNSIGNED) && !dtype_is_integer(dtype))
            return compare_mixed_signs(comparison, operands, side);
        if (!operand_fits(operands[side], dtype)) {
            const bool answer =
                outcome(comparison, is_negative_integer(operands[side]) == (side == 0));
            return literal(operand_as(other, dtype, NULL), kiln_operand_bool(answer), KILN_BOOL);
        }
    }
    return operate(comparison, operands);
}

/* ---- Powers ---- */

/* NaN for an operand that is not a real number. */
static double real_number(kiln_operand operand)
{
    switch (operand.kind) {
    case KILN_OPERAND_BOOL:
    case KILN_OPERAND_INT:
        return (double)operand.as.integer;
    case KILN_OPERAND_UINT:
        return (double)operand.as.unsigned_integer;
    case KILN_OPERAND_FLOAT:
        return operand.as.real;
    default:
        return NAN;
    }
}

/* Whether multiplying is as good as pow(). Each product rounds, so for floats the chain is short.
 * For complex numbers it is better, since pow() goes by way of the angle. */
static bool multiplies_out(kiln_dtype dtype, double exponent)
{
    if (exponent != floor(exponent) || exponent == 0)
        return false;
    if (dtype_is_complex(dtype))
        return fabs(exponent) < 100;
    return exponent >= -1 && exponent <= (dtype == KILN_FLOAT16 ? 2 : 4);
}

static kiln_array *multiply_out(kiln_array *base, int exponent)
{
    const kiln_dtype dtype = kiln_dtype_of(base);
    if (exponent == 1)
        return array_again(base);
    if (exponent < 0)
        return node_elementwise(OP_RECIPROCAL, dtype,
                                (kiln_array *[]){multiply_out(base, -exponent)});
    if (exponent % 2)
        return node_elementwise(OP_MULTIPLY, dtype,
                                (kiln_array *[]){multiply_out(base, exponent - 1), base});
    return node_elementwise(OP_SQUARE, dtype, (kiln_array *[]){multiply_out(base, exponent / 2)});
}

static kiln_array *power(enum operation operation, const kiln_operand *operands)
{
    const kiln_dtype dtype = working_type(operation, operands, 2);
    const double exponent = real_number(operands[1]);
    if (dtype_is_integer(dtype) && exponent < 0)
        return array_fail(KILN_ERROR_ARGUMENT,
                          "integers cannot be raised to the negative power %.0f", exponent);

    kiln_device *device = operands_device(operands, 2);
    kiln_array *arrays[2] = {operand_as(operands[0], dtype, device), NULL};
    if (exponent == 0.5)
        return node_elementwise(OP_SQRT, dtype, arrays);
    if (multiplies_out(dtype, exponent))
        return multiply_out(arrays[0], (int)exponent);

    arrays[1] = operand_as(operands[1], dtype, device);
    if (dtype_is_integer(dtype) && is_array_of_kind(operands[1], KIND_SIGNED)) {
        kiln_array *is_allowed = kiln_logical_not(is_negative(arrays[1]));
        arrays[1] = node_checked(arrays[1], is_allowed, CHECK_NEGATIVE_POWER);
    }
    return node_elementwise(operation, dtype, arrays);
}

/* ---- Calls ---- */

typedef kiln_array *node_maker(enum operation operation, const kiln_operand *operands);

static kiln_array *call(const char *name, node_maker *make, enum operation operation,
                        const kiln_operand *operands)
{
    const kiln_scope scope = call_begin(name);
    for (int i = 0; i < operations[operation].arity; i++) {
        if (operand_failed(operands[i]))
            return call_end(scope, operand_error(operands[i]));
    }
    return call_end(scope, make(operation, operands));
}

/* ---- The short cut, for operands that need no conversion ---- */

/* Until this has been filled in, every call goes the general way. */
static struct plain_operation plain_operations[OP_COUNT];

static kiln_dtype plain_result(enum operation operation, kiln_dtype dtype)
{
    const enum type_rule rule = operations[operation].rule;
    const struct form *form = operation_form(operation, dtype);
    const bool is_plain = form && !form->is_identity && operand_type(rule, dtype) == dtype;
    return is_plain ? result_type(rule, dtype) : KILN_DEFAULT_DTYPE;
}

__attribute__((constructor)) static void list_plain_operations(void)
{
    for (enum operation operation = 0; operation < OP_COUNT; operation++) {
        plain_operations[operation].operation = (uint16_t)operation;
        for (kiln_dtype dtype = KILN_BOOL; dtype_is_valid(dtype); dtype++)
            plain_operations[operation].results[dtype] = (uint8_t)plain_result(operation, dtype);
    }
}

static kiln_array *call_unary(const char *name, enum operation operation, kiln_array *x)
{
    kiln_array *node = node_plain_unary(&plain_operations[operation], x);
    return node ? node : call(name, operate, operation, (kiln_operand[]){kiln_operand_array(x)});
}

static inline kiln_array *call_binary(const char *name, node_maker *make, enum operation operation,
                                      const kiln_operand *a, const kiln_operand *b)
{
    const struct plain_operation *plain = &plain_operations[operation];
    kiln_array *node = is_array(*a) && is_array(*b)
                           ? node_plain_binary(plain, a->as.array, b->as.array)
                           : node_plain_with_number(plain, a, b);
    return node ? node : call(name, make, operation, (kiln_operand[]){*a, *b});
}

/* ---- One function for each operation ---- */

#define DEFINE_UNARY(function, operation)                                                          \
    kiln_array *(function)(kiln_array * x)                                                         \
    {                                                                                              \
        return call_unary(#function, operation, x);                                                \
    }

#define DEFINE_BINARY(function, operation, make)                                                   \
    kiln_array *(function)(kiln_operand a, kiln_operand b)                                         \
    {                                                                                              \
        return call_binary(#function, make, operation, &a, &b);                                    \
    }

DEFINE_UNARY(kiln_negative, OP_NEGATIVE)
DEFINE_UNARY(kiln_positive, OP_POSITIVE)
DEFINE_UNARY(kiln_abs, OP_ABS)
DEFINE_UNARY(kiln_sign, OP_SIGN)
DEFINE_UNARY(kiln_square, OP_SQUARE)
DEFINE_UNARY(kiln_reciprocal, OP_RECIPROCAL)
DEFINE_UNARY(kiln_isnan, OP_ISNAN)
DEFINE_UNARY(kiln_isinf, OP_ISINF)
DEFINE_UNARY(kiln_isfinite, OP_ISFINITE)
DEFINE_UNARY(kiln_signbit, OP_SIGNBIT)
DEFINE_UNARY(kiln_logical_not, OP_LOGICAL_NOT)
DEFINE_UNARY(kiln_bitwise_invert, OP_BITWISE_INVERT)
DEFINE_UNARY(kiln_bitwise_count, OP_BITWISE_COUNT)
DEFINE_UNARY(kiln_floor, OP_FLOOR)
DEFINE_UNARY(kiln_ceil, OP_CEIL)
DEFINE_UNARY(kiln_trunc, OP_TRUNC)
DEFINE_UNARY(kiln_round, OP_ROUND)
DEFINE_UNARY(kiln_rint, OP_RINT)
DEFINE_UNARY(kiln_sqrt, OP_SQRT)
DEFINE_UNARY(kiln_rsqrt, OP_RSQRT)
DEFINE_UNARY(kiln_cbrt, OP_CBRT)
DEFINE_UNARY(kiln_exp, OP_EXP)
DEFINE_UNARY(kiln_exp2, OP_EXP2)
DEFINE_UNARY(kiln_expm1, OP_EXPM1)
DEFINE_UNARY(kiln_log, OP_LOG)
DEFINE_UNARY(kiln_log2, OP_LOG2)
DEFINE_UNARY(kiln_log10, OP_LOG10)
DEFINE_UNARY(kiln_log1p, OP_LOG1P)
DEFINE_UNARY(kiln_sin, OP_SIN)
DEFINE_UNARY(kiln_cos, OP_COS)
DEFINE_UNARY(kiln_tan, OP_TAN)
DEFINE_UNARY(kiln_asin, OP_ASIN)
DEFINE_UNARY(kiln_acos, OP_ACOS)
DEFINE_UNARY(kiln_atan, OP_ATAN)
DEFINE_UNARY(kiln_sinh, OP_SINH)
DEFINE_UNARY(kiln_cosh, OP_COSH)
DEFINE_UNARY(kiln_tanh, OP_TANH)
DEFINE_UNARY(kiln_asinh, OP_ASINH)
DEFINE_UNARY(kiln_acosh, OP_ACOSH)
DEFINE_UNARY(kiln_atanh, OP_ATANH)
DEFINE_UNARY(kiln_erf, OP_ERF)
DEFINE_UNARY(kiln_erfc, OP_ERFC)
DEFINE_UNARY(kiln_gamma, OP_GAMMA)
DEFINE_UNARY(kiln_gammaln, OP_GAMMALN)
DEFINE_UNARY(kiln_expit, OP_EXPIT)
DEFINE_UNARY(kiln_real, OP_REAL)
DEFINE_UNARY(kiln_imag, OP_IMAG)
DEFINE_UNARY(kiln_conj, OP_CONJ)
DEFINE_UNARY(kiln_angle, OP_ANGLE)

DEFINE_BINARY(kiln_add, OP_ADD, operate)
DEFINE_BINARY(kiln_subtract, OP_SUBTRACT, operate)
DEFINE_BINARY(kiln_multiply, OP_MULTIPLY, operate)
DEFINE_BINARY(kiln_divide, OP_DIVIDE, operate)
DEFINE_BINARY(kiln_floor_divide, OP_FLOOR_DIVIDE, operate)
DEFINE_BINARY(kiln_remainder, OP_REMAINDER, operate)
DEFINE_BINARY(kiln_fmod, OP_FMOD, operate)
DEFINE_BINARY(kiln_minimum, OP_MINIMUM, operate)
DEFINE_BINARY(kiln_maximum, OP_MAXIMUM, operate)
DEFINE_BINARY(kiln_fmin, OP_FMIN, operate)
DEFINE_BINARY(kiln_fmax, OP_FMAX, operate)
DEFINE_BINARY(kiln_equal, OP_EQUAL, compare)
DEFINE_BINARY(kiln_not_equal, OP_NOT_EQUAL, compare)
DEFINE_BINARY(kiln_less, OP_LESS, compare)
DEFINE_BINARY(kiln_less_equal, OP_LESS_EQUAL, compare)
DEFINE_BINARY(kiln_greater, OP_GREATER, compare)
DEFINE_BINARY(kiln_greater_equal, OP_GREATER_EQUAL, compare)
DEFINE_BINARY(kiln_logical_and, OP_LOGICAL_AND, operate)
DEFINE_BINARY(kiln_logical_or, OP_LOGICAL_OR, operate)
DEFINE_BINARY(kiln_logical_xor, OP_LOGICAL_XOR, operate)
DEFINE_BINARY(kiln_bitwise_and, OP_BITWISE_AND, operate)
DEFINE_BINARY(kiln_bitwise_or, OP_BITWISE_OR, operate)
DEFINE_BINARY(kiln_bitwise_xor, OP_BITWISE_XOR, operate)
DEFINE_BINARY(kiln_bitwise_left_shift, OP_BITWISE_LEFT_SHIFT, operate)
DEFINE_BINARY(kiln_bitwise_right_shift, OP_BITWISE_RIGHT_SHIFT, operate)
DEFINE_BINARY(kiln_copysign, OP_COPYSIGN, operate)
DEFINE_BINARY(kiln_nextafter, OP_NEXTAFTER, operate)
DEFINE_BINARY(kiln_hypot, OP_HYPOT, operate)
DEFINE_BINARY(kiln_logaddexp, OP_LOGADDEXP, operate)
DEFINE_BINARY(kiln_atan2, OP_ATAN2, operate)
DEFINE_BINARY(kiln_complex, OP_COMPLEX, operate)

kiln_array *(kiln_pow)(kiln_operand a, kiln_operand b)
{
    const kiln_operand operands[] = {a, b};
    return call("kiln_pow", power, OP_POW, operands);
}

static kiln_array *where(enum operation operation, const kiln_operand *operands)
{
    kiln_device *device = operands_device(operands, 3);
    const kiln_dtype dtype = dtype_on_device(device, operands_result_type(operands + 1, 2));
    kiln_array *const arrays[] = {operand_as(operands[0], KILN_BOOL, device),
                                  operand_as(operands[1], dtype, device),
                                  operand_as(operands[2], dtype, device)};
    return node_elementwise(operation, dtype, arrays);
}

kiln_array *(kiln_where)(kiln_operand condition, kiln_operand a, kiln_operand b)
{
    const kiln_operand operands[] = {condition, a, b};
    return call("kiln_where", where, OP_WHERE, operands);
}

static kiln_array *clip(kiln_array *x, kiln_operand min, kiln_operand max)
{
    REQUIRE_ARRAY(x);
    /* A bound beyond every value of an integer type is no bound, and no error either. */
    const kiln_dtype dtype = kiln_dtype_of(x);
    const bool has_min =
        min.kind != KILN_OPERAND_NONE && (operand_fits(min, dtype) || !is_negative_integer(min));
    const bool has_max =
        max.kind != KILN_OPERAND_NONE && (operand_fits(max, dtype) || is_negative_integer(max));
    kiln_array *raised = has_min ? kiln_maximum(x, min) : array_again(x);
    return has_max ? kiln_minimum(raised, max) : raised;
}

kiln_array *(kiln_clip)(kiln_array *x, kiln_operand min, kiln_operand max)
{
    const kiln_scope scope = call_begin("kiln_clip");
    return call_end(scope, clip(x, min, max));
}

static kiln_array *astype(kiln_array *x, kiln_dtype dtype)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(dtype_check(kiln_device_of(x), dtype));
    return array_as(x, dtype);
}

kiln_array *kiln_astype(kiln_array *x, kiln_dtype dtype)
{
    const kiln_scope scope = call_begin("kiln_astype");
    return call_end(scope, astype(x, dtype));
}

static kiln_array *bitcast(kiln_array *x, kiln_dtype dtype)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(dtype_check(kiln_device_of(x), dtype));
    const kiln_dtype from = kiln_dtype_of(x);
    if (dtypes[from].bytes != dtypes[dtype].bytes || from == KILN_BOOL || dtype == KILN_BOOL)
        return array_fail(KILN_ERROR_TYPE,
                          "cannot read %s as %s: it takes two numeric types of one size",
                          dtypes[from].name, dtypes[dtype].name);
    return from == dtype ? array_again(x) : node_elementwise(OP_BITCAST, dtype, &x);
}

kiln_array *kiln_bitcast(kiln_array *x, kiln_dtype dtype)
{
    const kiln_scope scope = call_begin("kiln_bitcast");
    return call_end(scope, bitcast(x, dtype));
}
