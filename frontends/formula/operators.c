#include "frontends/formula/operators.h"

#include "support/dtype.h"

#include <string.h>

const struct operator_info operators[OPERATOR_COUNT] = {
    [OPERATOR_ADD] = {"+", PRECEDENCE_SUM, .binary = kiln_add},
    [OPERATOR_SUBTRACT] = {"-", PRECEDENCE_SUM, .binary = kiln_subtract},
    [OPERATOR_MULTIPLY] = {"*", PRECEDENCE_PRODUCT, .binary = kiln_multiply},
    [OPERATOR_DIVIDE] = {"/", PRECEDENCE_PRODUCT, .binary = kiln_divide},
    [OPERATOR_FLOOR_DIVIDE] = {"//", PRECEDENCE_PRODUCT, .binary = kiln_floor_divide},
    [OPERATOR_REMAINDER] = {"%", PRECEDENCE_PRODUCT, .binary = kiln_remainder},
    [OPERATOR_POWER] = {"**", PRECEDENCE_POWER, .binary = kiln_pow},
    [OPERATOR_MATMUL] = {"@", .precedence = PRECEDENCE_PRODUCT},
    [OPERATOR_BITWISE_AND] = {"&", PRECEDENCE_BITWISE_AND, .binary = kiln_bitwise_and},
    [OPERATOR_BITWISE_OR] = {"|", PRECEDENCE_BITWISE_OR, .binary = kiln_bitwise_or},
    [OPERATOR_BITWISE_XOR] = {"^", PRECEDENCE_BITWISE_XOR, .binary = kiln_bitwise_xor},
    [OPERATOR_LEFT_SHIFT] = {"<<", PRECEDENCE_SHIFT, .binary = kiln_bitwise_left_shift},
    [OPERATOR_RIGHT_SHIFT] = {">>", PRECEDENCE_SHIFT, .binary = kiln_bitwise_right_shift},
    [OPERATOR_EQUAL] = {"==", PRECEDENCE_COMPARISON, .binary = kiln_equal},
    [OPERATOR_NOT_EQUAL] = {"!=", PRECEDENCE_COMPARISON, .binary = kiln_not_equal},
    [OPERATOR_LESS] = {"<", PRECEDENCE_COMPARISON, .binary = kiln_less},
    [OPERATOR_LESS_EQUAL] = {"<=", PRECEDENCE_COMPARISON, .binary = kiln_less_equal},
    [OPERATOR_GREATER] = {">", PRECEDENCE_COMPARISON, .binary = kiln_greater},
    [OPERATOR_GREATER_EQUAL] = {">=", PRECEDENCE_COMPARISON, .binary = kiln_greater_equal},
    [OPERATOR_AND] = {"and", .precedence = PRECEDENCE_AND},
    [OPERATOR_OR] = {"or", .precedence = PRECEDENCE_OR},
    [OPERATOR_NEGATIVE] = {"-", PRECEDENCE_SIGN, .unary = kiln_negative},
    [OPERATOR_POSITIVE] = {"+", PRECEDENCE_SIGN, .unary = kiln_positive},
    [OPERATOR_INVERT] = {"~", PRECEDENCE_SIGN, .unary = kiln_bitwise_invert},
    [OPERATOR_NOT] = {"not", .precedence = PRECEDENCE_NOT},
};

struct value apply_unary(struct evaluation *evaluation, enum operator_code code,
                         const struct value *x)
{
    if (code == OPERATOR_NOT)
        return bool_value(!to_truth(evaluation, x, "the operand of 'not'"));
    if (x->kind == VALUE_ARRAY)
        return array_value(evaluation, operators[code].unary(x->array));
    if (is_integer(x)) {
        const struct value left = integer_value(code == OPERATOR_INVERT ? -1 : 0);
        return combine_numbers(
            evaluation, code == OPERATOR_POSITIVE ? OPERATOR_ADD : OPERATOR_SUBTRACT, &left, x);
    }
    if (!is_number(x) || code == OPERATOR_INVERT)
        evaluation_fail(evaluation, KILN_ERROR_TYPE, "'%s' does not take %s",
                        operators[code].spelling, describe(x));
    if (code == OPERATOR_POSITIVE)
        return *x;
    return (struct value){x->kind, .real = -x->real, .imaginary = -x->imaginary};
}

static bool is_inexact(const struct value *value)
{
    if (value->kind == VALUE_ARRAY)
        return dtype_is_inexact(kiln_dtype_of(value->array));
    return value->kind == VALUE_REAL || value->kind == VALUE_COMPLEX;
}

/* Beside floats, an integer of any size will do. */
static kiln_operand operand_beside(struct evaluation *evaluation, const struct value *value,
                                   const struct value *other)
{
    if (value->kind == VALUE_INTEGER && value->integer != (int64_t)value->integer &&
        is_inexact(other))
        return kiln_operand_float((double)value->integer);
    return to_operand(evaluation, value, "an operand");
}

struct value apply_elementwise(struct evaluation *evaluation, binary_function *function,
                               const struct value *a, const struct value *b)
{
    const kiln_operand left = operand_beside(evaluation, a, b);
    const kiln_operand right = operand_beside(evaluation, b, a);
    return array_value(evaluation, function(left, right));
}

static struct value multiply_matrices(struct evaluation *evaluation, const struct value *a,
                                      const struct value *b)
{
    kiln_array *right = to_array(evaluation, b, "the right operand of '@'");
    if (a->kind == VALUE_SPARSE)
        return array_value(evaluation, kiln_sparse_matmul(to_sparse(evaluation, a, ""), right));
    return array_value(evaluation,
                       kiln_matmul(to_array(evaluation, a, "the left operand of '@'"), right));
}

static struct value join_sequences(struct evaluation *evaluation, const struct value *a,
                                   const struct value *b)
{
    const size_t first = a->sequence->count;
    const size_t count = first + b->sequence->count;
    struct value *items = new_items(evaluation, (wide_integer)count);
    memcpy(items, a->sequence->items, first * sizeof *items);
    memcpy(items + first, b->sequence->items, (count - first) * sizeof *items);
    return sequence_value(evaluation, a->kind, items, count);
}

static struct value repeat_sequence(struct evaluation *evaluation, const struct value *x,
                                    const struct value *times)
{
    const int64_t copies = to_integer(evaluation, times, "the number of copies");
    const wide_integer count = copies > 0 ? (wide_integer)x->sequence->count * copies : 0;
    struct value *items = new_items(evaluation, count);
    for (size_t i = 0; i < (size_t)count; i++)
        items[i] = x->sequence->items[i % x->sequence->count];
    return sequence_value(evaluation, x->kind, items, (size_t)count);
}

/* With neither an array nor two numbers. */
static struct value combine_objects(struct evaluation *evaluation, enum operator_code code,
                                    const struct value *a, const struct value *b)
{
    if (code == OPERATOR_ADD && is_tuple_or_list(a) && a->kind == b->kind)
        return join_sequences(evaluation, a, b);
    if (code == OPERATOR_MULTIPLY && is_tuple_or_list(a) && is_integer(b))
        return repeat_sequence(evaluation, a, b);
    if (code == OPERATOR_MULTIPLY && is_integer(a) && is_tuple_or_list(b))
        return repeat_sequence(evaluation, b, a);
    if ((code == OPERATOR_EQUAL || code == OPERATOR_NOT_EQUAL) && a->kind == VALUE_DTYPE &&
        b->kind == VALUE_DTYPE)
        return bool_value((a->dtype == b->dtype) == (code == OPERATOR_EQUAL));
    evaluation_fail(evaluation, KILN_ERROR_TYPE, "'%s' does not take %s and %s",
                    operators[code].spelling, describe(a), describe(b));
}

struct value apply_binary(struct evaluation *evaluation, enum operator_code code,
                          const struct value *a, const struct value *b)
{
    if (code == OPERATOR_AND || code == OPERATOR_OR) {
        const bool truth = to_truth(evaluation, a, "each part of 'and', 'or' and a < b < c");
        return truth == (code == OPERATOR_AND) ? *b : *a;
    }
    if (code == OPERATOR_MATMUL)
        return multiply_matrices(evaluation, a, b);
    if (code == OPERATOR_BITWISE_XOR && (is_inexact(a) || is_inexact(b)))
        evaluation_fail(evaluation, KILN_ERROR_TYPE,
                        "'^' is exclusive or, which floats do not have; for a power write '**'");
    if ((code == OPERATOR_BITWISE_AND || code == OPERATOR_BITWISE_OR) &&
        (is_inexact(a) || is_inexact(b)))
        evaluation_fail(
            evaluation, KILN_ERROR_TYPE,
            "floats do not have '%s', which binds before a comparison; write (a < b) %s (b < c)",
            operators[code].spelling, operators[code].spelling);
    /* NumPy's operator, unlike its pow, takes this as a square, which for bools has another type.
     */
    if (code == OPERATOR_POWER && a->kind == VALUE_ARRAY && b->kind == VALUE_INTEGER &&
        b->integer == 2 && kiln_dtype_of(a->array) == KILN_BOOL && kiln_ndim(a->array) > 0)
        return array_value(evaluation, kiln_square(a->array));
    if (a->kind == VALUE_ARRAY || b->kind == VALUE_ARRAY)
        return apply_elementwise(evaluation, operators[code].binary, a, b);
    if (is_number(a) && is_number(b))
        return combine_numbers(evaluation, code, a, b);
    return combine_objects(evaluation, code, a, b);
}

static bool have_one_shape(const kiln_array *a, const kiln_array *b)
{
    const kiln_list first = kiln_shape(a);
    const kiln_list second = kiln_shape(b);
    return first.count == second.count &&
           memcmp(first.items, second.items, (size_t)first.count * sizeof(int64_t)) == 0;
}

struct value apply_in_place(struct evaluation *evaluation, enum operator_code code,
                            const struct value *a, const struct value *b)
{
    const struct value result = apply_binary(evaluation, code, a, b);
    /* With no axes it is one of NumPy's scalars, which are replaced as numbers are. */
    if (a->kind != VALUE_ARRAY || kiln_ndim(a->array) == 0)
        return result;

    const char *spelling = operators[code].spelling;
    const kiln_dtype before = kiln_dtype_of(a->array);
    const kiln_dtype after = kiln_dtype_of(result.array);
    if (!have_one_shape(a->array, result.array))
        evaluation_fail(evaluation, KILN_ERROR_SHAPE,
                        "'%s=' cannot change an array's shape; write a = a %s b", spelling,
                        spelling);
    if (dtypes[after].kind > dtypes[before].kind)
        evaluation_fail(evaluation, KILN_ERROR_TYPE,
                        "'%s=' cannot put %s into an array of %s; write a = a %s b", spelling,
                        kiln_dtype_name(after), kiln_dtype_name(before), spelling);
    return after == before ? result : array_value(evaluation, kiln_astype(result.array, before));
}
