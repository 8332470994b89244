/* Elementwise functions. Operands are cast to ArrayFire's result type before Kiln sees them, so
 * Kiln's own promotion never comes into play. */
#include "frontends/arrayfire/layer.h"

typedef kiln_array *unary_function(kiln_array *x);
typedef kiln_array *binary_function(kiln_operand a, kiln_operand b);

enum rule {
    REAL = 1 << 0,       /* complex operands are an error */
    INTEGERS = 1 << 1,   /* floats are an error too */
    FLOATS = 1 << 2,     /* only real floats are taken */
    BROADCASTS = 1 << 3, /* even without the batch flag */
    TEST = 1 << 4,       /* the result is b8 */
    ORDERS = 1 << 5,     /* complex operands compare by magnitude */
};

static bool takes_type(unsigned rules, const kiln_array *x)
{
    const char *name = kiln_dtype_name(kiln_dtype_of(x));
    if (outcome_of(x) != AF_SUCCESS)
        return false;
    if ((rules & FLOATS) && !is_real_floating(x))
        fail(AF_ERR_NOT_SUPPORTED, "it takes real floating-point arrays, not %s", name);
    if (((rules & REAL) && is_complex(x)) || ((rules & INTEGERS) && is_floating(x)))
        fail(AF_ERR_TYPE, "it does not take %s", name);
    return outcome() == AF_SUCCESS;
}

/* kiln_astype(), with no new handle for an array that has the type: most have. */
static kiln_array *as_type(kiln_array *x, kiln_dtype dtype)
{
    return kiln_dtype_of(x) == dtype ? x : kiln_astype(x, dtype);
}

/* ---- Two operands ---- */

static kiln_array *binary(binary_function *function, unsigned rules, kiln_array *a, kiln_array *b,
                          bool batch)
{
    dims_agree(a, b, batch || (rules & BROADCASTS));
    kiln_dtype dtype = common_dtype(kiln_dtype_of(a), kiln_dtype_of(b));
    /* ArrayFire's b8 is a char to arithmetic. */
    kiln_dtype working = dtype == KILN_BOOL && !(rules & TEST) ? KILN_INT8 : dtype;
    a = as_type(a, working);
    b = as_type(b, working);
    if (!takes_type(rules, a))
        return a;
    if ((rules & ORDERS) && is_complex(a)) {
        a = kiln_abs(a);
        b = kiln_abs(b);
    }
    kiln_array *result = function(kiln_operand_array(a), kiln_operand_array(b));
    return rules & TEST ? result : as_type(result, dtype);
}

/* Integers truncate, as in C. */
static kiln_array *divide(kiln_operand a, kiln_operand b)
{
    if (is_floating(a.as.array))
        return kiln_divide(a, b);
    if (kiln_iinfo(kiln_dtype_of(a.as.array)).min == 0)
        return kiln_floor_divide(a, b);
    return kiln_floor_divide(kiln_subtract(a, kiln_fmod(a, b)), b);
}

/* IEEE's remainder: the quotient is rounded to the nearest integer, and halves to the even one.
 * Reducing modulo twice the divisor keeps the quotient's parity, and every step is exact. */
static kiln_array *nearest_remainder(kiln_operand a, kiln_operand b)
{
    if (!is_floating(a.as.array))
        return kiln_fmod(a, b);
    kiln_array *divisor = kiln_abs(b.as.array);
    kiln_array *even = kiln_fmod(kiln_abs(a.as.array), kiln_add(divisor, divisor));
    kiln_array *odd = kiln_subtract(even, divisor);
    kiln_array *later = kiln_where(kiln_greater_equal(kiln_add(odd, odd), divisor),
                                   kiln_subtract(odd, divisor), odd);
    kiln_array *left = kiln_where(kiln_greater(kiln_add(even, even), divisor), later, even);
    return kiln_where(kiln_signbit(a.as.array), kiln_negative(left), left);
}

/* An integer to a negative power rounds to 0, unless it is 1 or -1. */
static kiln_array *power(kiln_operand base, kiln_operand exponent)
{
    if (is_floating(base.as.array))
        return kiln_pow(base, exponent);
    kiln_array *negative = kiln_less(exponent, 0);
    kiln_array *vanishes = kiln_logical_and(negative, kiln_not_equal(kiln_abs(base.as.array), 1));
    kiln_array *safe = kiln_where(negative, kiln_bitwise_and(exponent, 1), exponent);
    return kiln_where(vanishes, 0, kiln_pow(base, safe));
}

static kiln_array *smaller(kiln_operand a, kiln_operand b)
{
    if (!is_complex(a.as.array))
        return kiln_fmin(a, b);
    return kiln_where(kiln_less(kiln_abs(a.as.array), kiln_abs(b.as.array)), a, b);
}

static kiln_array *larger(kiln_operand a, kiln_operand b)
{
    if (!is_complex(a.as.array))
        return kiln_fmax(a, b);
    return kiln_where(kiln_greater(kiln_abs(a.as.array), kiln_abs(b.as.array)), a, b);
}

#define BINARY(name, function, rules)                                                              \
    af_err name(af_array *out, af_array left, af_array right, bool batch)                          \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, binary(function, rules, dense(left), dense(right), batch));               \
    }

#define ARITHMETIC(name, function, sparse_operation)                                               \
    af_err name(af_array *out, af_array left, af_array right, bool batch)                          \
    {                                                                                              \
        ENTER();                                                                                   \
        if (is_sparse(left) || is_sparse(right))                                                   \
            return sparse_arithmetic(out, left, right, sparse_operation);                          \
        return give(out, binary(function, BROADCASTS, dense(left), dense(right), batch));          \
    }

ARITHMETIC(af_add, kiln_add, SPARSE_ADD)
ARITHMETIC(af_sub, kiln_subtract, SPARSE_SUBTRACT)
ARITHMETIC(af_mul, kiln_multiply, SPARSE_MULTIPLY)
ARITHMETIC(af_div, divide, SPARSE_DIVIDE)
BINARY(af_minof, smaller, BROADCASTS)
BINARY(af_maxof, larger, BROADCASTS)
BINARY(af_rem, nearest_remainder, REAL)
BINARY(af_mod, kiln_fmod, REAL)
BINARY(af_pow, power, 0)
BINARY(af_hypot, kiln_hypot, FLOATS)
BINARY(af_atan2, kiln_atan2, FLOATS)
BINARY(af_lt, kiln_less, TEST | ORDERS)
BINARY(af_gt, kiln_greater, TEST | ORDERS)
BINARY(af_le, kiln_less_equal, TEST | ORDERS)
BINARY(af_ge, kiln_greater_equal, TEST | ORDERS)
BINARY(af_eq, kiln_equal, TEST)
BINARY(af_neq, kiln_not_equal, TEST)
BINARY(af_and, kiln_logical_and, TEST)
BINARY(af_or, kiln_logical_or, TEST)
BINARY(af_bitand, kiln_bitwise_and, INTEGERS)
BINARY(af_bitor, kiln_bitwise_or, INTEGERS)
BINARY(af_bitxor, kiln_bitwise_xor, INTEGERS)
BINARY(af_bitshiftl, kiln_bitwise_left_shift, INTEGERS)
BINARY(af_bitshiftr, kiln_bitwise_right_shift, INTEGERS)

af_err af_root(af_array *out, af_array degree, af_array radicand, bool batch)
{
    ENTER();
    kiln_array *n = dense(degree), *x = dense(radicand);
    n = kiln_astype(n, common_dtype(kiln_dtype_of(n), kiln_dtype_of(x)));
    return give(out, binary(power, 0, x, binary(divide, 0, kiln_ones_like(n), n, false), batch));
}

af_err af_clamp(af_array *out, af_array in, af_array low, af_array high, bool batch)
{
    ENTER();
    kiln_array *floor = dense(low), *ceiling = dense(high);
    dims_agree(floor, ceiling, false);
    CHECK(kiln_dtype_of(floor) == kiln_dtype_of(ceiling), AF_ERR_DIFF_TYPE,
          "the bounds have different types");
    return give(out, binary(smaller, 0, binary(larger, 0, dense(in), floor, batch), ceiling, true));
}

static kiln_array *complex_from(kiln_array *real, kiln_array *imaginary, bool batch)
{
    DEMAND(!is_complex(real) && !is_complex(imaginary), AF_ERR_ARG, "the parts must be real");
    dims_agree(real, imaginary, batch);
    kiln_dtype dtype =
        common_dtype(KILN_FLOAT32, common_dtype(kiln_dtype_of(real), kiln_dtype_of(imaginary)));
    return kiln_complex(kiln_astype(real, dtype), kiln_astype(imaginary, dtype));
}

af_err af_cplx2(af_array *out, af_array real, af_array imaginary, bool batch)
{
    ENTER();
    return give(out, complex_from(dense(real), dense(imaginary), batch));
}

/* ---- One operand ---- */

/* Integers become f32. */
static kiln_array *analytic(unary_function *function, unsigned rules, kiln_array *x)
{
    DEMAND(!(rules & REAL) || !is_complex(x), AF_ERR_ARG, "it does not take complex arrays");
    if (!is_floating(x))
        x = kiln_astype(x, KILN_FLOAT32);
    return is_complex(x) ? function(x) : as_type(function(x), kiln_dtype_of(x));
}

static kiln_array *round_away_from_zero(kiln_array *x)
{
    kiln_array *whole = kiln_trunc(x);
    kiln_array *rounds_up = kiln_greater_equal(kiln_abs(kiln_subtract(x, whole)), 0.5);
    return kiln_where(rounds_up, kiln_add(whole, kiln_sign(x)), whole);
}

static kiln_array *factorial(kiln_array *x)
{
    return kiln_gamma(kiln_add(x, 1));
}

static kiln_array *power_of_two(kiln_array *x)
{
    return is_floating(x) ? kiln_exp2(x) : binary(power, 0, kiln_full_like(x, 2), x, false);
}

static kiln_array *angle(kiln_array *x)
{
    return is_complex(x) ? kiln_angle(x) : kiln_zeros_like(x);
}

static kiln_array *conjugate(kiln_array *x)
{
    return is_complex(x) ? kiln_conj(x) : x;
}

static kiln_array *invert_bits(kiln_array *x)
{
    return takes_type(INTEGERS, x) ? kiln_bitwise_invert(x) : x;
}

static kiln_array *make_complex(kiln_array *x)
{
    return complex_from(x, kiln_zeros_like(x), false);
}

#define ANALYTIC(name, function, rules)                                                            \
    af_err name(af_array *out, af_array in)                                                        \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, analytic(function, rules, dense(in)));                                    \
    }

#define UNARY(name, function)                                                                      \
    af_err name(af_array *out, af_array in)                                                        \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, function(dense(in)));                                                     \
    }

ANALYTIC(af_abs, kiln_abs, 0)
ANALYTIC(af_sign, kiln_signbit, REAL)
ANALYTIC(af_round, round_away_from_zero, REAL)
ANALYTIC(af_trunc, kiln_trunc, REAL)
ANALYTIC(af_floor, kiln_floor, REAL)
ANALYTIC(af_ceil, kiln_ceil, REAL)
ANALYTIC(af_sin, kiln_sin, 0)
ANALYTIC(af_cos, kiln_cos, 0)
ANALYTIC(af_tan, kiln_tan, 0)
ANALYTIC(af_asin, kiln_asin, 0)
ANALYTIC(af_acos, kiln_acos, 0)
ANALYTIC(af_atan, kiln_atan, 0)
ANALYTIC(af_sinh, kiln_sinh, 0)
ANALYTIC(af_cosh, kiln_cosh, 0)
ANALYTIC(af_tanh, kiln_tanh, 0)
ANALYTIC(af_asinh, kiln_asinh, 0)
ANALYTIC(af_acosh, kiln_acosh, 0)
ANALYTIC(af_atanh, kiln_atanh, 0)
ANALYTIC(af_exp, kiln_exp, 0)
ANALYTIC(af_expm1, kiln_expm1, REAL)
ANALYTIC(af_sigmoid, kiln_expit, REAL)
ANALYTIC(af_erf, kiln_erf, REAL)
ANALYTIC(af_erfc, kiln_erfc, REAL)
ANALYTIC(af_log, kiln_log, 0)
ANALYTIC(af_log1p, kiln_log1p, REAL)
ANALYTIC(af_log10, kiln_log10, REAL)
ANALYTIC(af_log2, kiln_log2, REAL)
ANALYTIC(af_sqrt, kiln_sqrt, 0)
ANALYTIC(af_rsqrt, kiln_rsqrt, REAL)
ANALYTIC(af_cbrt, kiln_cbrt, REAL)
ANALYTIC(af_factorial, factorial, REAL)
ANALYTIC(af_tgamma, kiln_gamma, REAL)
ANALYTIC(af_lgamma, kiln_gammaln, REAL)
UNARY(af_pow2, power_of_two)
UNARY(af_not, kiln_logical_not)
UNARY(af_bitnot, invert_bits)
UNARY(af_iszero, kiln_logical_not)
UNARY(af_isinf, kiln_isinf)
UNARY(af_isnan, kiln_isnan)
UNARY(af_cplx, make_complex)
UNARY(af_real, kiln_real)
UNARY(af_imag, kiln_imag)
UNARY(af_conjg, conjugate)
UNARY(af_arg, angle)

static kiln_array *cast(kiln_array *x, af_dtype type)
{
    kiln_array *result = kiln_astype(x, dtype_for(type));
    DEMAND(!is_complex(x) || !is_real_floating(result), AF_ERR_TYPE,
           "a complex array is made real by af_real, af_imag or af_abs, not by a cast");
    return result;
}

af_err af_cast(af_array *out, af_array in, af_dtype type)
{
    ENTER();
    if (!is_sparse(in))
        return give(out, cast(dense(in), type));
    kiln_sparse matrix = sparse(in);
    matrix.values = cast(matrix.values, type);
    outcome_of(matrix.values);
    CHECK(is_floating(matrix.values), AF_ERR_TYPE, "sparse arrays hold floating-point numbers");
    return give_sparse(out, matrix);
}
