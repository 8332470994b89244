/* Kiln's own versions of the driver's functions. Callers go through apply().
 *
 * They are made of operations that IEEE 754 defines exactly, fused multiply-add among them, so any
 * number of lanes on any driver gives the same bits. Each reduces its argument to a short interval,
 * evaluates a polynomial and undoes the reduction, in float32 and float64 alike.
 */
#ifndef KERNELS_MATHS_ROUTINES_H
#define KERNELS_MATHS_ROUTINES_H

#include "kernels/maths/coefficients.h"
#include "kernels/maths/maths.h"

/* high + low: a number with about twice the digits of a float. */
struct pair {
    ir_value high;
    ir_value low;
};

/* ---- What the routines share ---- */

/* A constant that is named for its meaning: its value in float32, then in float64. */
static inline double by_precision(const struct maths *m, double if_float32, double if_float64)
{
    return is_double(m) ? if_float64 : if_float32;
}

ir_value polynomial(const struct maths *m, const struct polynomial polynomials[2], ir_value x);
/* x + x^3 p(x^2) */
ir_value odd_polynomial(const struct maths *m, const struct polynomial polynomials[2], ir_value x);

/* `rest` is what a double lacks of the constant. */
struct pair pair_constant(const struct maths *m, double value, double rest);
/* Exact if `larger` is zero or has no smaller an exponent. */
struct pair exact_sum(const struct maths *m, ir_value larger, ir_value smaller);
struct pair exact_product(const struct maths *m, ir_value a, ir_value b);
struct pair pair_product(const struct maths *m, struct pair a, struct pair b);

/* The integer nearest to x * factor, as a float, and in the low bits of `bits` with `bias` added.
 */
struct nearest {
    ir_value whole;
    ir_value bits;
};

struct nearest nearest_integer(const struct maths *m, ir_value x, double factor, int bias);

/* The driver's scalar function for each lane in turn. `b` is 0 if it takes one operand. */
ir_value lane_by_lane(const struct maths *m, enum ir_op op, ir_value a, ir_value b);

/* ---- exponential.c ---- */

ir_value routine_exp(const struct maths *m, ir_value x);
ir_value routine_exp2(const struct maths *m, ir_value x);
ir_value routine_expm1(const struct maths *m, ir_value x);
ir_value routine_sinh(const struct maths *m, ir_value x);
ir_value routine_cosh(const struct maths *m, ir_value x);
ir_value routine_tanh(const struct maths *m, ir_value x);
ir_value routine_erf(const struct maths *m, ir_value x);
ir_value routine_erfc(const struct maths *m, ir_value x);
/* The low part may be anything where the high part overflows or underflows the result. */
ir_value exp_of_pair(const struct maths *m, struct pair x);

/* ---- logarithm.c ---- */

ir_value routine_log(const struct maths *m, ir_value x);
ir_value routine_log2(const struct maths *m, ir_value x);
ir_value routine_log10(const struct maths *m, ir_value x);
ir_value routine_log1p(const struct maths *m, ir_value x);
ir_value routine_pow(const struct maths *m, ir_value x, ir_value y);
ir_value routine_asinh(const struct maths *m, ir_value x);
ir_value routine_acosh(const struct maths *m, ir_value x);
ir_value routine_atanh(const struct maths *m, ir_value x);
/* For a finite x above zero. */
struct pair long_log(const struct maths *m, ir_value x);

/* ---- circular.c ---- */

ir_value routine_sin(const struct maths *m, ir_value x);
ir_value routine_cos(const struct maths *m, ir_value x);
ir_value routine_tan(const struct maths *m, ir_value x);
ir_value routine_asin(const struct maths *m, ir_value x);
ir_value routine_acos(const struct maths *m, ir_value x);
ir_value routine_atan(const struct maths *m, ir_value x);
ir_value routine_atan2(const struct maths *m, ir_value y, ir_value x);
/* routine_sin() without its way out for huge angles. */
ir_value moderate_sin(const struct maths *m, ir_value x);

/* ---- algebraic.c ---- */

ir_value routine_rsqrt(const struct maths *m, ir_value x);
ir_value routine_cbrt(const struct maths *m, ir_value x);
ir_value routine_hypot(const struct maths *m, ir_value a, ir_value b);
ir_value routine_fmod(const struct maths *m, ir_value a, ir_value b);

/* ---- gamma.c: for every device, since OpenCL sets no bound for one and drivers miss the other
 * ---- */

ir_value routine_gamma(const struct maths *m, ir_value x);
ir_value routine_gammaln(const struct maths *m, ir_value x);

#endif
