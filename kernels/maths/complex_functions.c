/* The elementary functions of z = x + iy, from those of real numbers.
 *
 * Each is a formula that is accurate for ordinary numbers, then selects for the very large, the
 * very small and the special cases. tanh and the inverse functions use the identities in Kahan's
 * "Branch Cuts for Complex Elementary Functions".
 */
#include "kernels/maths/complex.h"

/* Beyond this, 1 is lost beside a number; below its reciprocal, a number is lost beside 1. */
static double absorbs_one(const struct maths *m)
{
    return ldexp(1, m->precision->fraction_bits + 1);
}

static ir_value larger_part(const struct maths *m, struct element z)
{
    return apply_to_pair(m, IR_MAXIMUM, magnitude(m, z.real), magnitude(m, z.imaginary));
}

static struct element scaled(const struct maths *m, struct element z, double factor)
{
    return complex_of(times(m, z.real, factor), times(m, z.imaginary, factor));
}

/* i times the conjugate. It turns an odd circular function into its hyperbolic twin, and back. */
static struct element swapped(struct element z)
{
    return complex_of(z.imaginary, z.real);
}

/* ---- Roots and logarithms ---- */

/* z times an even power of two, such that its magnitude neither overflows nor is subnormal. */
struct rescaled {
    struct element z;
    ir_value is_huge;
    ir_value is_tiny;
};

enum {
    HUGE_SHIFT = -2,
    TINY_SHIFT = 64
};

static ir_value by_size(const struct maths *m, struct rescaled size, double if_huge, double if_tiny,
                        double otherwise)
{
    return except(m, except(m, number(m, otherwise), size.is_huge, if_huge), size.is_tiny, if_tiny);
}

static struct rescaled rescale(const struct maths *m, struct element z)
{
    const double limit = ldexp(1, m->precision->exponent_bias - 3);
    const ir_value size = larger_part(m, z);
    struct rescaled result = {.is_huge = above(m, size, limit),
                              .is_tiny = below(m, size, 1 / limit)};
    const ir_value factor = by_size(m, result, ldexp(1, HUGE_SHIFT), ldexp(1, TINY_SHIFT), 1);
    result.z = complex_of(multiply(m, z.real, factor), multiply(m, z.imaginary, factor));
    return result;
}

struct element complex_sqrt(const struct maths *m, struct element z)
{
    const struct rescaled safe = rescale(m, z);
    const ir_value sum = add(m, magnitude(m, safe.z.real), complex_abs(m, safe.z).real);
    const ir_value restore =
        by_size(m, safe, ldexp(1, -HUGE_SHIFT / 2), ldexp(1, -TINY_SHIFT / 2), 1);
    const ir_value major = multiply(m, apply(m, IR_SQRT, times(m, sum, 0.5)), restore);
    ir_value minor = divide(m, magnitude(m, z.imaginary), times(m, major, 2));
    minor = except(m, minor, equals(m, major, 0), 0);

    const ir_value is_left = below(m, z.real, 0);
    const ir_value is_vertical = is_infinite(m, z.imaginary);
    const ir_value real = except(m, choose(m, is_left, minor, major), is_vertical, INFINITY);
    const ir_value imaginary = except(m, choose(m, is_left, major, minor), is_vertical, INFINITY);
    return complex_of(real, with_sign_of(m, imaginary, z.imaginary));
}

/* log(abs(z)). Near the unit circle that needs abs(z)^2 - 1, which the caller has more exactly. */
static ir_value log_magnitude(const struct maths *m, struct element z, ir_value square_minus_one)
{
    const struct rescaled safe = rescale(m, z);
    const ir_value restore = by_size(m, safe, -HUGE_SHIFT * M_LN2, -TINY_SHIFT * M_LN2, 0);
    const ir_value far = add(m, apply(m, IR_LOG, complex_abs(m, safe.z).real), restore);
    if (!square_minus_one)
        return far;
    const ir_value near = times(m, apply(m, IR_LOG1P, square_minus_one), 0.5);
    return choose(m, below(m, magnitude(m, square_minus_one), 0.5), near, far);
}

struct element complex_log(const struct maths *m, struct element z)
{
    const ir_value is_steep = ir_less(m->ir, magnitude(m, z.real), magnitude(m, z.imaginary));
    const struct element flat = element_select(m->ir, is_steep, swapped(z), z);
    const ir_value excess = multiply(m, plus(m, flat.real, -1), plus(m, flat.real, 1));
    const ir_value real = log_magnitude(m, z, add(m, excess, squared(m, flat.imaginary)));
    return complex_of(real, complex_angle(m, z).real);
}

struct element complex_log1p(const struct maths *m, struct element z)
{
    const struct element sum = complex_of(plus(m, z.real, 1), z.imaginary);
    const ir_value excess = multiply(m, z.real, plus(m, z.real, 2));
    const ir_value real = log_magnitude(m, sum, add(m, excess, squared(m, z.imaginary)));
    return complex_of(real, complex_angle(m, sum).real);
}

struct element complex_log2(const struct maths *m, struct element z)
{
    return scaled(m, complex_log(m, z), M_LOG2E);
}

struct element complex_log10(const struct maths *m, struct element z)
{
    return scaled(m, complex_log(m, z), M_LOG10E);
}

/* ---- Exponentials ---- */

/* Whether exp(x) is close to overflowing, though its product with a sine may be far from it. */
static ir_value is_large_exponent(const struct maths *m, ir_value x)
{
    return above(m, x, floor(m->precision->exponent_bias * M_LN2));
}

/* (along * cos y + i across * sin y) * extra, where those factors grow with x. */
static struct element rotated(const struct maths *m, struct element z, ir_value along,
                              ir_value across, ir_value extra)
{
    const ir_value y = z.imaginary;
    const ir_value real = multiply(m, multiply(m, along, apply(m, IR_COS, y)), extra);
    const ir_value imaginary = multiply(m, multiply(m, across, apply(m, IR_SIN, y)), extra);

    /* A factor that is exactly zero or infinite survives an angle that is not finite. */
    const ir_value is_exact = either(m, equals(m, z.real, 0), is_infinite(m, z.real));
    const ir_value no_angle = both(m, is_exact, is_false(m, is_finite(m, y)));
    const ir_value keeps_along = either(m, equals(m, along, 0), is_infinite(m, along));
    const ir_value signed_zero = multiply(m, with_sign_of(m, number(m, 1), across), y);
    const ir_value vanishes = both(m, no_angle, equals(m, across, 0));
    return complex_of(choose(m, both(m, no_angle, keeps_along), along, real),
                      choose(m, equals(m, y, 0), signed_zero, except(m, imaginary, vanishes, 0)));
}

struct element complex_exp(const struct maths *m, struct element z)
{
    const ir_value is_large = is_large_exponent(m, z.real);
    const ir_value root = apply(m, IR_EXP, choose(m, is_large, times(m, z.real, 0.5), z.real));
    const ir_value size = magnitude(m, root); /* a NaN must not lend its sign to a zero */
    return rotated(m, z, size, size, choose(m, is_large, size, number(m, 1)));
}

struct element complex_exp2(const struct maths *m, struct element z)
{
    const ir_value size = magnitude(m, apply(m, IR_EXP2, z.real));
    return rotated(m, complex_of(z.real, times(m, z.imaginary, M_LN2)), size, size, number(m, 1));
}

struct element complex_expm1(const struct maths *m, struct element z)
{
    const struct element power = complex_exp(m, z);
    const ir_value versine = times(m, squared(m, apply(m, IR_SIN, times(m, z.imaginary, 0.5))), 2);
    const ir_value near =
        subtract(m, multiply(m, apply(m, IR_EXPM1, z.real), one_minus(m, versine)), versine);
    const ir_value is_near = below(m, magnitude(m, z.real), 1);
    return complex_of(choose(m, is_near, near, plus(m, power.real, -1)), power.imaginary);
}

struct element complex_pow(const struct maths *m, struct element a, struct element b)
{
    const struct element zero = complex_of(number(m, 0), number(m, 0));
    const struct element one = complex_of(number(m, 1), number(m, 0));
    const ir_value of_zero = except(m, number(m, NAN), above(m, b.real, 0), 0);
    struct element power = complex_exp(m, complex_multiply(m, b, complex_log(m, a)));
    power =
        element_select(m->ir, complex_equal(m, a, zero).real, complex_of(of_zero, of_zero), power);
    return element_select(m->ir, complex_equal(m, b, zero).real, one, power);
}

/* ---- Hyperbolic and circular functions ---- */

/* sinh x and cosh x, each to be multiplied by `extra`. */
struct hyperbolic {
    ir_value sinh;
    ir_value cosh;
    ir_value extra;
};

static struct hyperbolic hyperbolic(const struct maths *m, ir_value x)
{
    /* For large x, sinh x = 2 sinh(x/2) cosh(x/2), and cosh x differs from it in sign at most. */
    const ir_value is_large = is_large_exponent(m, magnitude(m, x));
    const ir_value reduced = choose(m, is_large, times(m, x, 0.5), x);
    const ir_value cosh = magnitude(m, apply(m, IR_COSH, reduced));
    const ir_value extra = choose(m, is_large, times(m, cosh, 2), number(m, 1));
    return (struct hyperbolic){apply(m, IR_SINH, reduced), cosh, extra};
}

struct element complex_sinh(const struct maths *m, struct element z)
{
    const struct hyperbolic of_x = hyperbolic(m, z.real);
    return rotated(m, z, of_x.sinh, of_x.cosh, of_x.extra);
}

struct element complex_cosh(const struct maths *m, struct element z)
{
    const struct hyperbolic of_x = hyperbolic(m, z.real);
    return rotated(m, z, of_x.cosh, of_x.sinh, of_x.extra);
}

struct element complex_tanh(const struct maths *m, struct element z)
{
    const ir_value x = z.real;
    const ir_value y = z.imaginary;
    const ir_value tangent = apply(m, IR_TAN, y);
    const ir_value secant_squared = plus(m, squared(m, tangent), 1);
    const ir_value sinh = apply(m, IR_SINH, x);
    const ir_value cosh = apply(m, IR_SQRT, plus(m, squared(m, sinh), 1));
    const ir_value divisor = plus(m, multiply(m, secant_squared, squared(m, sinh)), 1);
    const ir_value dividend = multiply(m, multiply(m, secant_squared, cosh), sinh);
    const struct element near =
        complex_of(divide(m, dividend, divisor), divide(m, tangent, divisor));

    const ir_value decay = apply(m, IR_EXP, times(m, magnitude(m, x), -2));
    ir_value ripple = multiply(m, times(m, divide(m, tangent, secant_squared), 4), decay);
    ripple = except(m, ripple, both(m, is_infinite(m, x), is_nan(m, ripple)), 0);
    const ir_value limit = with_sign_of(m, number(m, 1), x);
    const struct element far = complex_of(choose(m, is_nan(m, ripple), ripple, limit), ripple);

    const ir_value is_far = above(m, magnitude(m, x), log(absorbs_one(m)) / 2 + 1);
    const struct element result = element_select(m->ir, is_far, far, near);
    return complex_of(choose(m, equals(m, x, 0), x, result.real),
                      choose(m, equals(m, y, 0), y, result.imaginary));
}

struct element complex_sin(const struct maths *m, struct element z)
{
    return swapped(complex_sinh(m, swapped(z)));
}

struct element complex_cos(const struct maths *m, struct element z)
{
    return complex_conj(m, complex_cosh(m, swapped(z)));
}

struct element complex_tan(const struct maths *m, struct element z)
{
    return swapped(complex_tanh(m, swapped(z)));
}

/* ---- Their inverses ---- */

/* What asin and acos share. */
struct arc {
    struct element from_one;       /* sqrt(1 - z) */
    struct element from_minus_one; /* sqrt(1 + z) */
    ir_value is_far;
    ir_value height; /* the imaginary part of asin z */
};

static struct arc arc(const struct maths *m, struct element z)
{
    const struct element a =
        complex_sqrt(m, complex_of(one_minus(m, z.real), negated(m, z.imaginary)));
    const struct element b = complex_sqrt(m, complex_of(plus(m, z.real, 1), z.imaginary));
    const ir_value is_far = above(m, larger_part(m, z), absorbs_one(m));
    const ir_value cross =
        subtract(m, multiply(m, a.real, b.imaginary), multiply(m, a.imaginary, b.real));
    const ir_value far = plus(m, log_magnitude(m, z, 0), M_LN2);
    const ir_value height = choose(m, is_far, far, apply(m, IR_ASINH, cross));
    return (struct arc){a, b, is_far, with_sign_of(m, height, z.imaginary)};
}

struct element complex_asin(const struct maths *m, struct element z)
{
    const struct arc roots = arc(m, z);
    const ir_value near = complex_multiply(m, roots.from_one, roots.from_minus_one).real;
    const ir_value adjacent = magnitude(m, choose(m, roots.is_far, z.imaginary, near));
    const ir_value angle = apply_to_pair(m, IR_ATAN2, z.real, adjacent);
    return complex_of(choose(m, equals(m, z.real, 0), z.real, angle), roots.height);
}

struct element complex_acos(const struct maths *m, struct element z)
{
    const struct arc roots = arc(m, z);
    const ir_value opposite =
        choose(m, roots.is_far, magnitude(m, z.imaginary), roots.from_one.real);
    const ir_value adjacent = choose(m, roots.is_far, z.real, roots.from_minus_one.real);
    const ir_value angle = apply_to_pair(m, IR_ATAN2, opposite, adjacent);
    const ir_value real = choose(m, roots.is_far, angle, times(m, angle, 2));
    return complex_of(except(m, real, equals(m, z.real, 0), M_PI_2), negated(m, roots.height));
}

struct element complex_asinh(const struct maths *m, struct element z)
{
    return swapped(complex_asin(m, swapped(z)));
}

struct element complex_acosh(const struct maths *m, struct element z)
{
    const struct element acos = complex_acos(m, z);
    return complex_of(magnitude(m, acos.imaginary), with_sign_of(m, acos.real, z.imaginary));
}

/* The real part of atanh(x + iy), for x and y that are not negative. */
static ir_value atanh_real_part(const struct maths *m, ir_value x, ir_value y, ir_value is_far)
{
    const ir_value distance_squared = add(m, squared(m, one_minus(m, x)), squared(m, y));
    const ir_value near =
        times(m, apply(m, IR_LOG1P, divide(m, times(m, x, 4), distance_squared)), 0.25);
    const ir_value at_pole = times(m, plus(m, apply(m, IR_LOG, y), -M_LN2), -0.5);
    const ir_value is_at_pole = both(m, equals(m, x, 1), below(m, y, 1 / absorbs_one(m)));

    const ir_value half_size = complex_abs(m, scaled(m, complex_of(x, y), 0.5)).real;
    const ir_value far = divide(m, times(m, divide(m, x, half_size), 0.25), half_size);
    const ir_value vanishes = either(m, equals(m, x, 0), equals(m, half_size, INFINITY));
    return except(m, choose(m, is_far, far, choose(m, is_at_pole, at_pole, near)), vanishes, 0);
}

struct element complex_atanh(const struct maths *m, struct element z)
{
    const ir_value x = magnitude(m, z.real);
    const ir_value y = magnitude(m, z.imaginary);
    const ir_value is_far = above(m, larger_part(m, z), absorbs_one(m));
    const ir_value adjacent =
        subtract(m, multiply(m, one_minus(m, x), plus(m, x, 1)), squared(m, y));
    const ir_value near = times(m, apply_to_pair(m, IR_ATAN2, times(m, y, 2), adjacent), 0.5);
    const ir_value has_angle = either(m, is_infinite(m, y), is_false(m, complex_isnan(m, z).real));
    const ir_value imaginary = except(m, near, both(m, is_far, has_angle), M_PI_2);
    return complex_of(with_sign_of(m, atanh_real_part(m, x, y, is_far), z.real),
                      with_sign_of(m, imaginary, z.imaginary));
}

struct element complex_atan(const struct maths *m, struct element z)
{
    return swapped(complex_atanh(m, swapped(z)));
}
