/* The functions of kiln/elementwise.h that make arrays. */
#include "frontends/formula/function.h"

#include "support/dtype.h"

#include <math.h>

static struct value call_where(struct call *call)
{
    if (!has_argument(call, "x1") && !has_argument(call, "x2")) {
        const kiln_nonzero_result places = kiln_nonzero(array_argument(call, "condition"));
        return arrays_value(call->evaluation, kiln_arrays_of(places.count, places.items), NULL);
    }
    if (!has_argument(call, "x1") || !has_argument(call, "x2"))
        refuse_call(call, "it takes both x1 and x2, or neither");
    const kiln_operand condition = operand_argument(call, "condition");
    return result_of(
        call, kiln_where(condition, operand_argument(call, "x1"), operand_argument(call, "x2")));
}

static struct value call_clip(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    return result_of(call,
                     kiln_clip(x, operand_argument(call, "min"), operand_argument(call, "max")));
}

/* As NumPy does it: scale, round, and scale back. */
static struct value call_round(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    const int64_t decimals = integer_argument(call, "decimals", 0);
    const kiln_dtype dtype = kiln_dtype_of(x);
    if (decimals == 0 || (decimals > 0 && !dtype_is_inexact(dtype)))
        return result_of(call, kiln_round(x));
    const double scale = pow(10, fabs((double)decimals));
    if (decimals > 0)
        return result_of(call, kiln_divide(kiln_rint(kiln_multiply(x, scale)), scale));
    kiln_array *rounded = kiln_multiply(kiln_rint(kiln_divide(x, scale)), scale);
    return result_of(call, kiln_astype(rounded, dtype));
}

/* NumPy's fabs, which turns integers into floats. */
static kiln_array *float_magnitude(kiln_array *x)
{
    return kiln_copysign(x, kiln_operand_bool(true));
}

static struct value call_isclose(struct call *call)
{
    const kiln_operand a = operand_argument(call, "a");
    kiln_array *b = kiln_multiply(array_argument(call, "b"), 1.0);
    kiln_array *relative = kiln_multiply(kiln_abs(b), real_argument(call, "rtol", 1e-5));
    kiln_array *allowed = kiln_add(relative, real_argument(call, "atol", 1e-8));
    kiln_array *near = kiln_less_equal(kiln_abs(kiln_subtract(a, b)), allowed);
    kiln_array *close = kiln_logical_or(kiln_logical_and(near, kiln_isfinite(b)), kiln_equal(a, b));
    if (flag_argument(call, "equal_nan", false))
        close = kiln_logical_or(close, kiln_logical_and(kiln_not_equal(a, a), kiln_isnan(b)));
    return result_of(call, close);
}

static struct value call_allclose(struct call *call)
{
    return result_of(call, kiln_all(call_isclose(call).array));
}

// clang-format off
#define UNARY(name, other_name) {#name, other_name, "x", call_unary, {.unary = kiln_##name}}
#define BINARY(name, other_name) {#name, other_name, "x1, x2", call_binary, {.binary = kiln_##name}}
// clang-format on

const struct function elementwise_functions[] = {
    BINARY(add, NULL),
    BINARY(subtract, NULL),
    BINARY(multiply, NULL),
    BINARY(divide, "true_divide"),
    BINARY(floor_divide, NULL),
    BINARY(remainder, "mod"),
    BINARY(fmod, NULL),
    BINARY(pow, "power"),
    UNARY(negative, NULL),
    UNARY(positive, NULL),
    UNARY(abs, "absolute"),
    UNARY(sign, NULL),
    UNARY(square, NULL),
    UNARY(reciprocal, NULL),
    BINARY(minimum, NULL),
    BINARY(maximum, NULL),
    BINARY(fmin, NULL),
    BINARY(fmax, NULL),
    BINARY(equal, NULL),
    BINARY(not_equal, NULL),
    BINARY(less, NULL),
    BINARY(less_equal, NULL),
    BINARY(greater, NULL),
    BINARY(greater_equal, NULL),
    UNARY(isnan, NULL),
    UNARY(isinf, NULL),
    UNARY(isfinite, NULL),
    UNARY(signbit, NULL),
    BINARY(logical_and, NULL),
    BINARY(logical_or, NULL),
    BINARY(logical_xor, NULL),
    UNARY(logical_not, NULL),
    BINARY(bitwise_and, NULL),
    BINARY(bitwise_or, NULL),
    BINARY(bitwise_xor, NULL),
    UNARY(bitwise_invert, "invert"),
    BINARY(bitwise_left_shift, "left_shift"),
    BINARY(bitwise_right_shift, "right_shift"),
    UNARY(bitwise_count, NULL),
    UNARY(floor, NULL),
    UNARY(ceil, NULL),
    UNARY(trunc, NULL),
    UNARY(rint, NULL),
    BINARY(copysign, NULL),
    BINARY(nextafter, NULL),
    UNARY(sqrt, NULL),
    UNARY(rsqrt, NULL),
    UNARY(cbrt, NULL),
    BINARY(hypot, NULL),
    UNARY(exp, NULL),
    UNARY(exp2, NULL),
    UNARY(expm1, NULL),
    UNARY(log, NULL),
    UNARY(log2, NULL),
    UNARY(log10, NULL),
    UNARY(log1p, NULL),
    BINARY(logaddexp, NULL),
    UNARY(sin, NULL),
    UNARY(cos, NULL),
    UNARY(tan, NULL),
    UNARY(asin, "arcsin"),
    UNARY(acos, "arccos"),
    UNARY(atan, "arctan"),
    BINARY(atan2, "arctan2"),
    UNARY(sinh, NULL),
    UNARY(cosh, NULL),
    UNARY(tanh, NULL),
    UNARY(asinh, "arcsinh"),
    UNARY(acosh, "arccosh"),
    UNARY(atanh, "arctanh"),
    UNARY(erf, NULL),
    UNARY(erfc, NULL),
    UNARY(gamma, NULL),
    UNARY(gammaln, NULL),
    UNARY(expit, NULL),
    UNARY(real, NULL),
    UNARY(imag, NULL),
    UNARY(conj, "conjugate"),
    UNARY(angle, NULL),
    {"fabs", NULL, "x", call_unary, {.unary = float_magnitude}},
    {"where", NULL, "condition, x1=, x2=", call_where, {0}},
    {"clip", NULL, "x, min|a_min=, max|a_max=", call_clip, {0}},
    {"round", "around", "x, decimals=", call_round, {0}},
    {"isclose", NULL, "a, b, rtol=, atol=, equal_nan=", call_isclose, {0}},
    {"allclose", NULL, "a, b, rtol=, atol=, equal_nan=", call_allclose, {0}},
    {0},
};
