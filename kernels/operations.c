#include "kernels/operations.h"

#include "kernels/maths/complex.h"
#include "kernels/maths/half.h"
#include "kernels/maths/integer.h"
#include "kernels/maths/philox.h"
#include "kernels/maths/real.h"
#include "kernels/maths/routines.h"
#include "kernels/packed.h"
#include "support/integers.h"

#include <string.h>

/* ---- Emitters too small for a file of their own ---- */

static struct element emit_astype(struct ir *ir, const struct target *target,
                                  const struct element *operands, kiln_dtype result)
{
    return element_convert(ir, target, operands[0], result);
}

static struct element emit_bitcast(struct ir *ir, const struct target *target,
                                   const struct element *operands, kiln_dtype result)
{
    return element_bitcast(ir, target, operands[0], result);
}

static struct element emit_where(struct ir *ir, const struct target *target,
                                 const struct element *operands, kiln_dtype result)
{
    (void)target;
    (void)result;
    return element_select(ir, operands[0].real, operands[1], operands[2]);
}

static struct element from_parts(const struct maths *m, struct element real,
                                 struct element imaginary)
{
    (void)m;
    return complex_of(real.real, imaginary.real);
}

static ir_value zero(const struct maths *m, ir_value x)
{
    (void)x;
    return element_constant(m->ir, m->dtype, 0).real;
}

static ir_value never(const struct maths *m, ir_value x)
{
    (void)x;
    return ir_integer(m->ir, IR_BOOL, false);
}

static ir_value always(const struct maths *m, ir_value x)
{
    return is_false(m, never(m, x));
}

/* ---- The table ---- */

// clang-format off
#define IDENTITY {.is_identity = true}
#define INSTRUCTION(op) {.is_instruction = true, .instruction = (op)}
#define UNARY(function) {.unary = (function)}
#define BINARY(function) {.binary = (function)}
#define UNARY_ELEMENT(function) {.unary_element = (function)}
#define BINARY_ELEMENT(function) {.binary_element = (function)}

/* Rows of a common pattern. */
#define COMPARISON(name, op, if_complex) {name, 2, RULE_PREDICATE, 1, \
    .integers = INSTRUCTION(op), .floats = INSTRUCTION(op), .complexes = BINARY_ELEMENT(if_complex)}
#define CLASSIFICATION(name, if_whole, if_float, if_complex) {name, 1, RULE_PREDICATE, 1, \
    .integers = UNARY(if_whole), .floats = UNARY(if_float), .complexes = UNARY_ELEMENT(if_complex)}
#define LOGICAL(name, arity, op) {name, arity, RULE_LOGICAL, 1, .bools = INSTRUCTION(op)}
#define BITWISE(name, arity, op) {name, arity, RULE_SAME, 1, \
    .bools = INSTRUCTION(op), .integers = INSTRUCTION(op)}
#define ROUNDING(name, op) {name, 1, RULE_SAME, 1, .is_exact = true, \
    .bools = IDENTITY, .integers = IDENTITY, .floats = INSTRUCTION(op)}
#define ANALYTIC(name, cost, op, if_complex) {name, 1, RULE_INEXACT, cost, \
    .floats = INSTRUCTION(op), .complexes = UNARY_ELEMENT(if_complex)}

const struct operation_info operations[OP_COUNT] = {
    [OP_ASTYPE] = {"astype", 1, RULE_BY_THE_CALL, 1, .emit = emit_astype},
    [OP_BITCAST] = {"bitcast", 1, RULE_BY_THE_CALL, 1, .emit = emit_bitcast},
    [OP_WHERE] = {"where", 3, RULE_BY_THE_CALL, 1, .emit = emit_where},

    [OP_ADD] = {"add", 2, RULE_SAME, 1,
        .bools = INSTRUCTION(IR_OR), .integers = BINARY(integer_add),
        .floats = INSTRUCTION(IR_ADD), .complexes = BINARY_ELEMENT(complex_add)},
    [OP_SUBTRACT] = {"subtract", 2, RULE_SAME, 1, .integers = BINARY(integer_subtract),
        .floats = INSTRUCTION(IR_SUBTRACT), .complexes = BINARY_ELEMENT(complex_subtract)},
    [OP_MULTIPLY] = {"multiply", 2, RULE_SAME, 1,
        .bools = INSTRUCTION(IR_AND), .integers = BINARY(integer_multiply),
        .floats = INSTRUCTION(IR_MULTIPLY), .complexes = BINARY_ELEMENT(complex_multiply)},
    [OP_DIVIDE] = {"divide", 2, RULE_DIVISION, 8,
        .floats = BINARY(real_divide), .complexes = BINARY_ELEMENT(complex_divide)},
    [OP_DIVIDE_TINY] = {"divide_tiny", 2, RULE_DIVISION, 8,
        .floats = BINARY(real_divide_tiny), .complexes = BINARY_ELEMENT(complex_divide)},
    [OP_FLOOR_DIVIDE] = {"floor_divide", 2, RULE_NUMERIC, 40,
        .integers = BINARY(integer_floor_divide), .floats = BINARY(real_floor_divide)},
    [OP_REMAINDER] = {"remainder", 2, RULE_NUMERIC, 30,
        .integers = BINARY(integer_remainder), .floats = BINARY(real_remainder)},
    [OP_FMOD] = {"fmod", 2, RULE_NUMERIC, 25, .is_exact = true,
        .integers = BINARY(integer_fmod), .floats = INSTRUCTION(IR_FMOD)},
    [OP_POW] = {"pow", 2, RULE_NUMERIC, 80, .integers = BINARY(integer_pow),
        .floats = INSTRUCTION(IR_POW), .complexes = BINARY_ELEMENT(complex_pow)},
    [OP_NEGATIVE] = {"negative", 1, RULE_SAME, 1, .is_exact = true,
        .integers = UNARY(integer_negative),
        .floats = INSTRUCTION(IR_NEGATE), .complexes = UNARY_ELEMENT(complex_negative)},
    [OP_POSITIVE] = {"positive", 1, RULE_SAME, 0, .is_exact = true,
        .integers = IDENTITY, .floats = IDENTITY, .complexes = IDENTITY},
    [OP_ABS] = {"abs", 1, RULE_PART, 1, .is_exact = true,
        .bools = IDENTITY, .integers = UNARY(integer_abs),
        .floats = INSTRUCTION(IR_FABS), .complexes = UNARY_ELEMENT(complex_abs)},
    [OP_SIGN] = {"sign", 1, RULE_SAME, 4, .is_exact = true, .integers = UNARY(integer_sign),
        .floats = UNARY(real_sign), .complexes = UNARY_ELEMENT(complex_sign)},
    [OP_SQUARE] = {"square", 1, RULE_NUMERIC, 1, .integers = UNARY(integer_square),
        .floats = UNARY(squared), .complexes = UNARY_ELEMENT(complex_square)},
    [OP_RECIPROCAL] = {"reciprocal", 1, RULE_NUMERIC, 8, .integers = UNARY(integer_reciprocal),
        .floats = UNARY(one_over), .complexes = UNARY_ELEMENT(complex_reciprocal)},
    [OP_MINIMUM] = {"minimum", 2, RULE_SAME, 3, .is_exact = true,
        .bools = INSTRUCTION(IR_AND), .integers = INSTRUCTION(IR_MINIMUM),
        .floats = BINARY(real_minimum), .complexes = BINARY_ELEMENT(complex_minimum)},
    [OP_MAXIMUM] = {"maximum", 2, RULE_SAME, 3, .is_exact = true,
        .bools = INSTRUCTION(IR_OR), .integers = INSTRUCTION(IR_MAXIMUM),
        .floats = BINARY(real_maximum), .complexes = BINARY_ELEMENT(complex_maximum)},
    [OP_FMIN] = {"fmin", 2, RULE_SAME, 1, .is_exact = true, .bools = INSTRUCTION(IR_AND),
        .integers = INSTRUCTION(IR_MINIMUM), .floats = INSTRUCTION(IR_MINIMUM)},
    [OP_FMAX] = {"fmax", 2, RULE_SAME, 1, .is_exact = true, .bools = INSTRUCTION(IR_OR),
        .integers = INSTRUCTION(IR_MAXIMUM), .floats = INSTRUCTION(IR_MAXIMUM)},

    [OP_EQUAL] = COMPARISON("equal", IR_EQUAL, complex_equal),
    [OP_NOT_EQUAL] = COMPARISON("not_equal", IR_NOT_EQUAL, complex_not_equal),
    [OP_LESS] = COMPARISON("less", IR_LESS, complex_less),
    [OP_LESS_EQUAL] = COMPARISON("less_equal", IR_LESS_EQUAL, complex_less_equal),
    [OP_GREATER] = COMPARISON("greater", IR_GREATER, complex_greater),
    [OP_GREATER_EQUAL] = COMPARISON("greater_equal", IR_GREATER_EQUAL, complex_greater_equal),
    [OP_ISNAN] = CLASSIFICATION("isnan", never, is_nan, complex_isnan),
    [OP_ISINF] = CLASSIFICATION("isinf", never, is_infinite, complex_isinf),
    [OP_ISFINITE] = CLASSIFICATION("isfinite", always, is_finite, complex_isfinite),
    [OP_SIGNBIT] = {"signbit", 1, RULE_PREDICATE, 1,
        .integers = UNARY(integer_is_negative), .floats = UNARY(has_sign_bit)},

    [OP_LOGICAL_AND] = LOGICAL("logical_and", 2, IR_AND),
    [OP_LOGICAL_OR] = LOGICAL("logical_or", 2, IR_OR),
    [OP_LOGICAL_XOR] = LOGICAL("logical_xor", 2, IR_XOR),
    [OP_LOGICAL_NOT] = LOGICAL("logical_not", 1, IR_NOT),
    [OP_BITWISE_AND] = BITWISE("bitwise_and", 2, IR_AND),
    [OP_BITWISE_OR] = BITWISE("bitwise_or", 2, IR_OR),
    [OP_BITWISE_XOR] = BITWISE("bitwise_xor", 2, IR_XOR),
    [OP_BITWISE_INVERT] = BITWISE("bitwise_invert", 1, IR_NOT),
    [OP_BITWISE_LEFT_SHIFT] = {"bitwise_left_shift", 2, RULE_NUMERIC, 3,
        .integers = BINARY(integer_shift_left)},
    [OP_BITWISE_RIGHT_SHIFT] = {"bitwise_right_shift", 2, RULE_NUMERIC, 3,
        .integers = BINARY(integer_shift_right)},
    [OP_BITWISE_COUNT] = {"bitwise_count", 1, RULE_BIT_COUNT, 3,
        .integers = UNARY(integer_bit_count)},

    [OP_FLOOR] = ROUNDING("floor", IR_FLOOR),
    [OP_CEIL] = ROUNDING("ceil", IR_CEIL),
    [OP_TRUNC] = ROUNDING("trunc", IR_TRUNC),
    [OP_ROUND] = {"round", 1, RULE_SAME, 1, .is_exact = true,
        .bools = IDENTITY, .integers = IDENTITY,
        .floats = INSTRUCTION(IR_RINT), .complexes = UNARY_ELEMENT(complex_round)},
    [OP_RINT] = ANALYTIC("rint", 1, IR_RINT, complex_round),
    [OP_COPYSIGN] = {"copysign", 2, RULE_INEXACT, 1, .is_exact = true,
        .floats = INSTRUCTION(IR_COPYSIGN)},
    [OP_NEXTAFTER] = {"nextafter", 2, RULE_INEXACT, 12, .is_exact = true,
        .floats = BINARY(real_nextafter)},

    [OP_SQRT] = ANALYTIC("sqrt", 8, IR_SQRT, complex_sqrt),
    [OP_RSQRT] = {"rsqrt", 1, RULE_INEXACT, 8, .floats = INSTRUCTION(IR_RSQRT)},
    [OP_CBRT] = {"cbrt", 1, RULE_INEXACT, 40, .floats = INSTRUCTION(IR_CBRT)},
    [OP_HYPOT] = {"hypot", 2, RULE_INEXACT, 20, .floats = INSTRUCTION(IR_HYPOT)},
    [OP_EXP] = ANALYTIC("exp", 15, IR_EXP, complex_exp),
    [OP_EXP2] = ANALYTIC("exp2", 15, IR_EXP2, complex_exp2),
    [OP_EXPM1] = ANALYTIC("expm1", 20, IR_EXPM1, complex_expm1),
    [OP_LOG] = ANALYTIC("log", 25, IR_LOG, complex_log),
    [OP_LOG2] = ANALYTIC("log2", 30, IR_LOG2, complex_log2),
    [OP_LOG10] = ANALYTIC("log10", 30, IR_LOG10, complex_log10),
    [OP_LOG1P] = ANALYTIC("log1p", 30, IR_LOG1P, complex_log1p),
    [OP_LOGADDEXP] = {"logaddexp", 2, RULE_INEXACT, 50, .floats = BINARY(real_logaddexp)},

    [OP_SIN] = ANALYTIC("sin", 30, IR_SIN, complex_sin),
    [OP_COS] = ANALYTIC("cos", 30, IR_COS, complex_cos),
    [OP_TAN] = ANALYTIC("tan", 35, IR_TAN, complex_tan),
    [OP_ASIN] = ANALYTIC("asin", 25, IR_ASIN, complex_asin),
    [OP_ACOS] = ANALYTIC("acos", 25, IR_ACOS, complex_acos),
    [OP_ATAN] = ANALYTIC("atan", 25, IR_ATAN, complex_atan),
    [OP_ATAN2] = {"atan2", 2, RULE_INEXACT, 35, .floats = INSTRUCTION(IR_ATAN2)},
    [OP_SINH] = ANALYTIC("sinh", 30, IR_SINH, complex_sinh),
    [OP_COSH] = ANALYTIC("cosh", 25, IR_COSH, complex_cosh),
    [OP_TANH] = ANALYTIC("tanh", 25, IR_TANH, complex_tanh),
    [OP_ASINH] = ANALYTIC("asinh", 50, IR_ASINH, complex_asinh),
    [OP_ACOSH] = ANALYTIC("acosh", 45, IR_ACOSH, complex_acosh),
    [OP_ATANH] = ANALYTIC("atanh", 40, IR_ATANH, complex_atanh),

    [OP_ERF] = {"erf", 1, RULE_SPECIAL, 30, .floats = INSTRUCTION(IR_ERF)},
    [OP_ERFC] = {"erfc", 1, RULE_SPECIAL, 50, .floats = INSTRUCTION(IR_ERFC)},
    [OP_GAMMA] = {"gamma", 1, RULE_SPECIAL, 150, .floats = UNARY(routine_gamma)},
    [OP_GAMMALN] = {"gammaln", 1, RULE_SPECIAL, 150, .floats = UNARY(routine_gammaln)},
    [OP_EXPIT] = {"expit", 1, RULE_SPECIAL, 25, .floats = UNARY(real_expit)},

    [OP_COMPLEX] = {"complex", 2, RULE_COMPLEX, 0, .floats = BINARY_ELEMENT(from_parts)},
    [OP_REAL] = {"real", 1, RULE_PART, 0, .is_exact = true, .bools = IDENTITY,
        .integers = IDENTITY, .floats = IDENTITY, .complexes = UNARY_ELEMENT(complex_real)},
    [OP_IMAG] = {"imag", 1, RULE_PART, 0, .is_exact = true, .bools = UNARY(zero),
        .integers = UNARY(zero), .floats = UNARY(zero), .complexes = UNARY_ELEMENT(complex_imag)},
    [OP_CONJ] = {"conj", 1, RULE_NUMERIC, 1, .is_exact = true,
        .integers = IDENTITY, .floats = IDENTITY, .complexes = UNARY_ELEMENT(complex_conj)},
    [OP_ANGLE] = {"angle", 1, RULE_ANGLE, 35,
        .floats = UNARY(real_angle), .complexes = UNARY_ELEMENT(complex_angle)},

    [OP_PHILOX_LOW] = {"philox", 3, RULE_BY_THE_CALL, 60, .code_size = 150, .emit = emit_philox_low},
    [OP_PHILOX_HIGH] = {"philox", 3, RULE_BY_THE_CALL, 60, .code_size = 150, .emit = emit_philox_high},
    [OP_RANDOM_BITS] = {"random_bits", 2, RULE_BY_THE_CALL, 40, .code_size = 400, .emit = emit_random_bits},
    [OP_RANDOM_UNIFORM] = {"random_uniform", 2, RULE_BY_THE_CALL, 40, .code_size = 400, .emit = emit_random_uniform},
    [OP_RANDOM_NORMAL] = {"random_normal", 2, RULE_BY_THE_CALL, 100, .code_size = 400, .emit = emit_random_normal},
    [OP_MULTIPLY_HIGH] = {"multiply_high", 2, RULE_SAME, 4,
        .integers = INSTRUCTION(IR_MULTIPLY_HIGH)},
};
// clang-format on

/* ---- Emitting a row ---- */

const struct form *operation_form(enum operation operation, kiln_dtype dtype)
{
    const struct operation_info *row = &operations[operation];
    const struct form *const by_kind[] = {
        [KIND_BOOL] = row->rule == RULE_PREDICATE ? &row->integers : &row->bools,
        [KIND_UNSIGNED] = &row->integers,
        [KIND_SIGNED] = &row->integers,
        [KIND_FLOAT] = &row->floats,
        [KIND_COMPLEX] = &row->complexes,
    };
    const struct form *form = by_kind[dtypes[dtype].kind];
    return form->is_identity || form_computes(form) ? form : NULL;
}

static struct element emit_form(const struct maths *m, const struct form *form, int arity,
                                const struct element *operands)
{
    const struct element a = operands[0];
    const struct element b = operands[arity - 1];
    if (form->is_identity)
        return a;
    if (form->unary_element)
        return form->unary_element(m, a);
    if (form->binary_element)
        return form->binary_element(m, a, b);
    if (form->unary)
        return (struct element){.real = form->unary(m, a.real)};
    if (form->binary)
        return (struct element){.real = form->binary(m, a.real, b.real)};
    if (arity == 1)
        return (struct element){.real = apply(m, form->instruction, a.real)};
    const int lanes = (int)larger(element_lanes(m->ir, a), element_lanes(m->ir, b));
    if (form->instruction >= IR_EQUAL && form->instruction <= IR_GREATER_EQUAL &&
        packing_suits(m->target, m->dtype, lanes))
        return (struct element){.real = packed_compare(m->ir, form->instruction, a.real, b.real)};
    return (struct element){.real = apply_to_pair(m, form->instruction, a.real, b.real)};
}

static struct element emit_by_kind(struct ir *ir, const struct target *target,
                                   enum operation operation, const struct element *given,
                                   kiln_dtype result)
{
    const struct operation_info *row = &operations[operation];
    const struct form *form = operation_form(operation, given[0].dtype);
    if (!form)
        arena_abandon(ir_arena(ir), error_set(KILN_ERROR_INTERNAL, "%s has no form for %s",
                                              row->name, dtypes[given[0].dtype].name));

    struct element operands[2] = {given[0], given[row->arity - 1]};
    /* The IR does not order bools, so they are compared as bytes. */
    for (int i = 0; i < 2 && row->rule == RULE_PREDICATE && given[0].dtype == KILN_BOOL; i++)
        operands[i] = element_convert(ir, target, operands[i], KILN_UINT8);

    const struct maths m = maths_for(ir, target, operands[0].dtype);
    struct element value = emit_form(&m, form, row->arity, operands);
    if (result == KILN_FLOAT16 && !row->is_exact)
        value.real = half_round(&m, value.real);
    return value;
}

static struct element emit_anew(struct ir *ir, const struct target *target,
                                enum operation operation, const struct element *operands,
                                kiln_dtype result)
{
    const struct operation_info *row = &operations[operation];
    struct element value = row->emit ? row->emit(ir, target, operands, result)
                                     : emit_by_kind(ir, target, operation, operands, result);
    value.dtype = result;

    int lanes = 1;
    for (int i = 0; i < row->arity; i++)
        lanes = (int)larger(lanes, element_lanes(ir, operands[i]));
    return element_splat(ir, value, lanes);
}

/* Some operations branch, as for a large angle or an extreme quotient. Asked for again, by another
 * field or phase, they would be repeated, and so would all that follows from them. */
struct element operation_emit(struct ir *ir, const struct target *target, enum operation operation,
                              const struct element *operands, kiln_dtype result)
{
    struct {
        enum operation operation;
        kiln_dtype result;
        struct element operands[OPERATION_MAX_ARITY];
    } key = {.operation = operation, .result = result};
    memcpy(key.operands, operands, sizeof *operands * (size_t)operations[operation].arity);
    void **memo = ir_memo(ir, &key, sizeof key);
    const struct element *known = *memo;
    if (known && ir_can_use(ir, known->real) &&
        (!known->imaginary || ir_can_use(ir, known->imaginary)))
        return *known;
    const struct element value = emit_anew(ir, target, operation, operands, result);
    *memo = arena_copy(ir_arena(ir), &value, sizeof value);
    return value;
}
