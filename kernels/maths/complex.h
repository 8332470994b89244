/* Complex numbers, with the branch cuts and special cases of C99's Annex G. Results have no type
 * set, and those that are real or bool have no imaginary part. */
#ifndef KERNELS_MATHS_COMPLEX_H
#define KERNELS_MATHS_COMPLEX_H

#include "kernels/maths/maths.h"

static inline struct element complex_of(ir_value real, ir_value imaginary)
{
    return (struct element){.real = real, .imaginary = imaginary};
}

/* ---- complex.c ---- */

struct element complex_add(const struct maths *m, struct element a, struct element b);
struct element complex_subtract(const struct maths *m, struct element a, struct element b);
struct element complex_multiply(const struct maths *m, struct element a, struct element b);
struct element complex_divide(const struct maths *m, struct element a, struct element b);
struct element complex_negative(const struct maths *m, struct element z);
struct element complex_square(const struct maths *m, struct element z);
struct element complex_reciprocal(const struct maths *m, struct element z);
struct element complex_conj(const struct maths *m, struct element z);
struct element complex_real(const struct maths *m, struct element z);
struct element complex_imag(const struct maths *m, struct element z);
struct element complex_abs(const struct maths *m, struct element z);
struct element complex_angle(const struct maths *m, struct element z);
struct element complex_sign(const struct maths *m, struct element z);
struct element complex_round(const struct maths *m, struct element z);
struct element complex_isnan(const struct maths *m, struct element z);
struct element complex_isinf(const struct maths *m, struct element z);
struct element complex_isfinite(const struct maths *m, struct element z);

/* Ordered by real part, then by imaginary part. */
struct element complex_equal(const struct maths *m, struct element a, struct element b);
struct element complex_not_equal(const struct maths *m, struct element a, struct element b);
struct element complex_less(const struct maths *m, struct element a, struct element b);
struct element complex_less_equal(const struct maths *m, struct element a, struct element b);
struct element complex_greater(const struct maths *m, struct element a, struct element b);
struct element complex_greater_equal(const struct maths *m, struct element a, struct element b);
struct element complex_minimum(const struct maths *m, struct element a, struct element b);
struct element complex_maximum(const struct maths *m, struct element a, struct element b);

/* ---- complex_functions.c ---- */

struct element complex_sqrt(const struct maths *m, struct element z);
struct element complex_exp(const struct maths *m, struct element z);
struct element complex_exp2(const struct maths *m, struct element z);
struct element complex_expm1(const struct maths *m, struct element z);
struct element complex_log(const struct maths *m, struct element z);
struct element complex_log2(const struct maths *m, struct element z);
struct element complex_log10(const struct maths *m, struct element z);
struct element complex_log1p(const struct maths *m, struct element z);
struct element complex_pow(const struct maths *m, struct element a, struct element b);
struct element complex_sin(const struct maths *m, struct element z);
struct element complex_cos(const struct maths *m, struct element z);
struct element complex_tan(const struct maths *m, struct element z);
struct element complex_asin(const struct maths *m, struct element z);
struct element complex_acos(const struct maths *m, struct element z);
struct element complex_atan(const struct maths *m, struct element z);
struct element complex_sinh(const struct maths *m, struct element z);
struct element complex_cosh(const struct maths *m, struct element z);
struct element complex_tanh(const struct maths *m, struct element z);
struct element complex_asinh(const struct maths *m, struct element z);
struct element complex_acosh(const struct maths *m, struct element z);
struct element complex_atanh(const struct maths *m, struct element z);

#endif
