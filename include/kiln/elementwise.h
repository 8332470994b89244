/* Functions that work on each element by itself, and questions about types.
 *
 * Operands broadcast, and their types promote as in NumPy 2. A kiln_operand is an array or a C
 * number; a number is weak, so `kiln_add(x, 1.5)` keeps a float32 `x` float32. An integer that
 * does not fit the integer type it meets is an error, except in comparisons. Two numbers give an
 * array with no axes on the current device.
 *
 * Integers wrap. Functions of real analysis turn bools and 8-bit integers into float16, 16-bit
 * integers into float32 and wider ones into float64. They take complex numbers unless their
 * comment says "real". docs/maths.md has their accuracy.
 */
#ifndef KILN_ELEMENTWISE_H
#define KILN_ELEMENTWISE_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* ---- Arithmetic ---- */

/* For bools, or. */
KILN_API kiln_array *kiln_add(kiln_operand a, kiln_operand b);
/* Not for two bools. */
KILN_API kiln_array *kiln_subtract(kiln_operand a, kiln_operand b);
/* For bools, and. */
KILN_API kiln_array *kiln_multiply(kiln_operand a, kiln_operand b);
/* True division: integers give float64. */
KILN_API kiln_array *kiln_divide(kiln_operand a, kiln_operand b);
/* Rounds towards minus infinity. An integer divided by 0 is 0. Real. */
KILN_API kiln_array *kiln_floor_divide(kiln_operand a, kiln_operand b);
/* What floor_divide leaves: it has the sign of `b`. For integers, 0 if `b` is. Real. */
KILN_API kiln_array *kiln_remainder(kiln_operand a, kiln_operand b);
/* What truncating division leaves: it has the sign of `a`. For integers, 0 if `b` is. Real. */
KILN_API kiln_array *kiln_fmod(kiln_operand a, kiln_operand b);
/* Integer powers are exact, and wrap. An integer to a negative integer power is an error. As in
 * NumPy, the number 0.5 as the exponent means sqrt(), also for -0.0 and minus infinity. */
KILN_API kiln_array *kiln_pow(kiln_operand base, kiln_operand exponent);
/* Not for bools. A float16 NaN
 * that has been through memory may have lost its payload. */
KILN_API kiln_array *kiln_negative(kiln_array *x);
/* The same value. Not for bools. */
KILN_API kiln_array *kiln_positive(kiln_array *x);
/* The magnitude of a complex number is real. */
KILN_API kiln_array *kiln_abs(kiln_array *x);
/* -1, 0, 1 or NaN; for a complex number, x / abs(x). Not for bools. */
KILN_API kiln_array *kiln_sign(kiln_array *x);
/* x * x. */
KILN_API kiln_array *kiln_square(kiln_array *x);
/* 1 / x in the type of `x`: for integers it truncates, and 0 gives 0. */
KILN_API kiln_array *kiln_reciprocal(kiln_array *x);

/* ---- Choosing ---- */

/* `a` where the condition is not zero, and `b` elsewhere. */
KILN_API kiln_array *kiln_where(kiln_operand condition, kiln_operand a, kiln_operand b);
/* The smaller; NaN if either is. Complex numbers are ordered by real part, then imaginary. */
KILN_API kiln_array *kiln_minimum(kiln_operand a, kiln_operand b);
/* The larger; NaN if either is. */
KILN_API kiln_array *kiln_maximum(kiln_operand a, kiln_operand b);
/* The smaller; NaN only if both are. Real. */
KILN_API kiln_array *kiln_fmin(kiln_operand a, kiln_operand b);
/* The larger; NaN only if both are. Real. */
KILN_API kiln_array *kiln_fmax(kiln_operand a, kiln_operand b);
/* minimum(maximum(x, min), max), with promotion as in NumPy. Either bound may be KILN_NONE. */
KILN_API kiln_array *kiln_clip(kiln_array *x, kiln_operand min, kiln_operand max);

/* ---- Comparisons: integers compare by value, whatever their types ---- */

KILN_API kiln_array *kiln_equal(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_not_equal(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_less(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_less_equal(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_greater(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_greater_equal(kiln_operand a, kiln_operand b);

/* Whether either part is NaN. */
KILN_API kiln_array *kiln_isnan(kiln_array *x);
/* Whether either part is infinite. */
KILN_API kiln_array *kiln_isinf(kiln_array *x);
/* Whether both parts are finite. */
KILN_API kiln_array *kiln_isfinite(kiln_array *x);
/* Whether the sign bit is set, as it is in -0.0. Real. */
KILN_API kiln_array *kiln_signbit(kiln_array *x);

/* ---- Logic: anything but zero is true ---- */

KILN_API kiln_array *kiln_logical_and(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_logical_or(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_logical_xor(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_logical_not(kiln_array *x);

/* ---- Bits of integers and bools ---- */

KILN_API kiln_array *kiln_bitwise_and(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_bitwise_or(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_bitwise_xor(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_bitwise_invert(kiln_array *x);
/* A count that is negative, or the type's width or more, shifts every bit out. */
KILN_API kiln_array *kiln_bitwise_left_shift(kiln_operand x, kiln_operand count);
/* Signed integers keep their sign. */
KILN_API kiln_array *kiln_bitwise_right_shift(kiln_operand x, kiln_operand count);
/* The number of ones in abs(x), as uint8. */
KILN_API kiln_array *kiln_bitwise_count(kiln_array *x);

/* ---- Rounding: integers and bools stay as they are, except in rint ---- */

/* Real. */
KILN_API kiln_array *kiln_floor(kiln_array *x);
/* Real. */
KILN_API kiln_array *kiln_ceil(kiln_array *x);
/* Towards zero. Real. */
KILN_API kiln_array *kiln_trunc(kiln_array *x);
/* To the nearest integer, and halves to the even one. */
KILN_API kiln_array *kiln_round(kiln_array *x);
/* As round, but always gives floats. */
KILN_API kiln_array *kiln_rint(kiln_array *x);
/* The magnitude of `a` with the sign of `b`. Real. */
KILN_API kiln_array *kiln_copysign(kiln_operand a, kiln_operand b);
/* The next value of the type after `a`, in the direction of `b`. Real. */
KILN_API kiln_array *kiln_nextafter(kiln_operand a, kiln_operand b);

/* ---- Roots, exponentials and logarithms ---- */

KILN_API kiln_array *kiln_sqrt(kiln_array *x);
/* 1 / sqrt(x). Real. */
KILN_API kiln_array *kiln_rsqrt(kiln_array *x);
/* The cube root. Real. */
KILN_API kiln_array *kiln_cbrt(kiln_array *x);
/* sqrt(a*a + b*b), without needless overflow. Real. */
KILN_API kiln_array *kiln_hypot(kiln_operand a, kiln_operand b);
KILN_API kiln_array *kiln_exp(kiln_array *x);
/* 2 to the power x. */
KILN_API kiln_array *kiln_exp2(kiln_array *x);
/* exp(x) - 1, accurate near 0. */
KILN_API kiln_array *kiln_expm1(kiln_array *x);
KILN_API kiln_array *kiln_log(kiln_array *x);
KILN_API kiln_array *kiln_log2(kiln_array *x);
KILN_API kiln_array *kiln_log10(kiln_array *x);
/* log(1 + x), accurate near 0. */
KILN_API kiln_array *kiln_log1p(kiln_array *x);
/* log(exp(a) + exp(b)), without needless overflow. Real. */
KILN_API kiln_array *kiln_logaddexp(kiln_operand a, kiln_operand b);

/* ---- Circular functions, in radians, and hyperbolic functions ---- */

KILN_API kiln_array *kiln_sin(kiln_array *x);
KILN_API kiln_array *kiln_cos(kiln_array *x);
KILN_API kiln_array *kiln_tan(kiln_array *x);
KILN_API kiln_array *kiln_asin(kiln_array *x);
KILN_API kiln_array *kiln_acos(kiln_array *x);
KILN_API kiln_array *kiln_atan(kiln_array *x);
/* The angle of the point (x, y), from -pi to pi. Real. */
KILN_API kiln_array *kiln_atan2(kiln_operand y, kiln_operand x);
KILN_API kiln_array *kiln_sinh(kiln_array *x);
KILN_API kiln_array *kiln_cosh(kiln_array *x);
KILN_API kiln_array *kiln_tanh(kiln_array *x);
KILN_API kiln_array *kiln_asinh(kiln_array *x);
KILN_API kiln_array *kiln_acosh(kiln_array *x);
KILN_API kiln_array *kiln_atanh(kiln_array *x);

/* ---- Special functions, as in SciPy: real, and float64 for every type but float32 ---- */

/* The error function. */
KILN_API kiln_array *kiln_erf(kiln_array *x);
/* 1 - erf(x), accurate for large x. */
KILN_API kiln_array *kiln_erfc(kiln_array *x);
/* The gamma function: NaN at negative integers. */
KILN_API kiln_array *kiln_gamma(kiln_array *x);
/* log(abs(gamma(x))). */
KILN_API kiln_array *kiln_gammaln(kiln_array *x);
/* The logistic sigmoid, 1 / (1 + exp(-x)). */
KILN_API kiln_array *kiln_expit(kiln_array *x);

/* ---- Complex numbers ---- */

/* The number with these real parts, exactly, even if they are not finite. */
KILN_API kiln_array *kiln_complex(kiln_operand real, kiln_operand imaginary);
/* A real number is its own real part. */
KILN_API kiln_array *kiln_real(kiln_array *x);
/* Zero for a real number. */
KILN_API kiln_array *kiln_imag(kiln_array *x);
/* The conjugate. */
KILN_API kiln_array *kiln_conj(kiln_array *x);
/* atan2(imag(x), real(x)). Bools give float16, where NumPy gives float64. */
KILN_API kiln_array *kiln_angle(kiln_array *x);

/* ---- Types ---- */

/* Converts as NumPy does. Integers wrap, and complex numbers lose their imaginary part. Where NumPy
 * leaves the result open, Kiln fixes it: a float is truncated and clamped to the range of a 32-bit
 * or 64-bit integer, NaN gives 0, and narrower integers wrap from int32. */
KILN_API kiln_array *kiln_astype(kiln_array *x, kiln_dtype dtype);
/* The same bits as another type of the same size, as NumPy's view(). Not for bools. */
KILN_API kiln_array *kiln_bitcast(kiln_array *x, kiln_dtype dtype);

/* The type that kiln_add() would give; KILN_DEFAULT_DTYPE if an operand is an error. For two types,
 * see kiln_promote_types(). */
KILN_API kiln_dtype kiln_result_type(kiln_operand a, kiln_operand b);
/* Whether promotion can turn `from` into `to`: NumPy's "safe" casting. */
KILN_API bool kiln_can_cast(kiln_dtype from, kiln_dtype to);
/* `kind` is "bool", "signed integer", "unsigned integer", "integral", "real floating",
 * "complex floating", "numeric" or the name of a type. Any other text gives false. */
KILN_API bool kiln_isdtype(kiln_dtype dtype, const char *kind);

typedef struct kiln_float_info {
    kiln_dtype dtype; /* real; KILN_DEFAULT_DTYPE if the type asked about is not floating point */
    int bits;
    double eps; /* from 1 to the next larger value */
    double max;
    double min; /* -max */
    double smallest_normal;
} kiln_float_info;

typedef struct kiln_integer_info {
    kiln_dtype dtype; /* KILN_DEFAULT_DTYPE if the type asked about is not an integer */
    int bits;
    int64_t min;
    uint64_t max;
} kiln_integer_info;

/* The limits of a float type, or of a complex type's parts. */
KILN_API kiln_float_info kiln_finfo(kiln_dtype dtype);
/* The limits of an integer type. */
KILN_API kiln_integer_info kiln_iinfo(kiln_dtype dtype);

KILN_END_DECLARATIONS

/* These let each kiln_operand above be written as an array or a plain number. */
#define kiln_add(a, b) kiln_add(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_subtract(a, b) kiln_subtract(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_multiply(a, b) kiln_multiply(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_divide(a, b) kiln_divide(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_floor_divide(a, b) kiln_floor_divide(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_remainder(a, b) kiln_remainder(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_fmod(a, b) kiln_fmod(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_pow(a, b) kiln_pow(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_minimum(a, b) kiln_minimum(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_maximum(a, b) kiln_maximum(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_fmin(a, b) kiln_fmin(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_fmax(a, b) kiln_fmax(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_equal(a, b) kiln_equal(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_not_equal(a, b) kiln_not_equal(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_less(a, b) kiln_less(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_less_equal(a, b) kiln_less_equal(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_greater(a, b) kiln_greater(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_greater_equal(a, b) kiln_greater_equal(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_logical_and(a, b) kiln_logical_and(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_logical_or(a, b) kiln_logical_or(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_logical_xor(a, b) kiln_logical_xor(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_bitwise_and(a, b) kiln_bitwise_and(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_bitwise_or(a, b) kiln_bitwise_or(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_bitwise_xor(a, b) kiln_bitwise_xor(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_bitwise_left_shift(a, b) kiln_bitwise_left_shift(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_bitwise_right_shift(a, b) kiln_bitwise_right_shift(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_copysign(a, b) kiln_copysign(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_nextafter(a, b) kiln_nextafter(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_hypot(a, b) kiln_hypot(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_logaddexp(a, b) kiln_logaddexp(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_atan2(a, b) kiln_atan2(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_complex(a, b) kiln_complex(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_result_type(a, b) kiln_result_type(KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_where(condition, a, b)                                                                \
    kiln_where(KILN_OPERAND(condition), KILN_OPERAND(a), KILN_OPERAND(b))
#define kiln_clip(x, min, max) kiln_clip(x, KILN_OPERAND(min), KILN_OPERAND(max))

#endif
