/* exp and what is made from it: x = n ln 2 + r, so exp x = 2^n exp r, with a small r. */
#include "kernels/maths/routines.h"

static const double ln2_rest = 2.3190468138462996e-17;

struct reduction {
    ir_value power; /* in its low bits, n plus twice the exponent bias */
    ir_value rest;  /* r */
};

/* Past these, exp x is 0 or infinite, even if it is then halved. */
static double exponent_limit(const struct maths *m)
{
    return by_precision(m, 105, 747);
}

/* At this n both factors of scale() are 0. A CPU is slow over a product that underflows, as every
 * masked element of a softmax otherwise would. */
static double vanishing_power(const struct maths *m)
{
    return -2 * m->precision->exponent_bias;
}

static ir_value limited(const struct maths *m, ir_value x, double lowest, double highest)
{
    return named(m, at_most(m, at_least(m, x, lowest), highest), "limited");
}

static struct nearest nearest_power(const struct maths *m, ir_value x, double factor)
{
    return nearest_integer(m, x, factor, 2 * m->precision->exponent_bias);
}

static struct reduction reduce(const struct maths *m, ir_value x)
{
    const struct nearest n = nearest_power(m, x, M_LOG2E);
    const struct pair minus_ln2 = pair_constant(m, -M_LN2, -ln2_rest);
    const ir_value rest = fused(m, n.whole, minus_ln2.low, fused(m, n.whole, minus_ln2.high, x));
    return (struct reduction){n.bits, named(m, rest, "rest")};
}

/* A float with the low bits of `biased` as its exponent field. */
static ir_value power_of_two(const struct maths *m, ir_value biased)
{
    return from_bits(m, ir_with(m->ir, IR_SHIFT_LEFT, biased, m->precision->fraction_bits));
}

/* x 2^n. Two factors reach the subnormal and infinite results that one could not. */
static ir_value scale(const struct maths *m, ir_value x, ir_value power)
{
    const ir_value half = named(m, ir_with(m->ir, IR_SHIFT_RIGHT, power, 1), "half_power");
    const ir_value other_half = subtract(m, power, half);
    return multiply(m, multiply(m, x, power_of_two(m, half)), power_of_two(m, other_half));
}

static ir_value small_expm1(const struct maths *m, ir_value r)
{
    return fused(m, multiply(m, r, r), polynomial(m, exp_polynomials, r), r);
}

static ir_value small_exp(const struct maths *m, ir_value r)
{
    const ir_value one = number(m, 1);
    return fused(m, fused(m, polynomial(m, exp_polynomials, r), r, one), r, one);
}

/* 2^n, for an n that leaves it a normal number. */
static ir_value moderate_power(const struct maths *m, ir_value power, int change)
{
    return named(
        m,
        power_of_two(m, ir_with(m->ir, IR_SUBTRACT, power, m->precision->exponent_bias - change)),
        "scale");
}

ir_value routine_exp(const struct maths *m, ir_value x)
{
    const double lowest = ceil(vanishing_power(m) * M_LN2);
    const struct reduction reduced = reduce(m, limited(m, x, lowest, exponent_limit(m)));
    return scale(m, small_exp(m, reduced.rest), reduced.power);
}

ir_value routine_exp2(const struct maths *m, ir_value x)
{
    x = limited(m, x, vanishing_power(m), ceil(exponent_limit(m) * M_LOG2E));
    const struct nearest n = nearest_power(m, x, 1);
    const ir_value rest = named(m, times(m, subtract(m, x, n.whole), M_LN2), "rest");
    return scale(m, small_exp(m, rest), n.bits);
}

/* Only the last sum rounds by much, so a result that a float can hold comes out exactly. */
ir_value exp_of_pair(const struct maths *m, struct pair x)
{
    const ir_value high = limited(m, x.high, -exponent_limit(m), exponent_limit(m));
    const ir_value low = choose(m, ir_binary(m->ir, IR_EQUAL, high, x.high), x.low, number(m, 0));
    const struct nearest n = nearest_power(m, high, M_LOG2E);
    const struct pair minus_ln2 = pair_constant(m, -M_LN2, -ln2_rest);
    const struct pair r = exact_sum(m, fused(m, n.whole, minus_ln2.high, high),
                                    fused(m, n.whole, minus_ln2.low, low));

    const struct pair linear = exact_sum(m, number(m, 1), r.high);
    const ir_value small = fused(m, r.low, linear.high, linear.low);
    const ir_value tail =
        fused(m, squared(m, r.high), polynomial(m, exp_polynomials, r.high), small);
    return scale(m, add(m, linear.high, tail), n.bits);
}

/* 2^n expm1(r) + (2^n - 1), all halved so that 2^n does not overflow before the result does. */
ir_value routine_expm1(const struct maths *m, ir_value x)
{
    const double overflows = (m->precision->exponent_bias + 1.25) * M_LN2;
    const struct reduction reduced = reduce(m, at_most(m, at_least(m, x, -40), overflows));
    const ir_value half_scale = moderate_power(m, reduced.power, -1);
    const ir_value half =
        fused(m, half_scale, small_expm1(m, reduced.rest), plus(m, half_scale, -0.5));
    return choose(m, below(m, magnitude(m, x), 0x1p-60), x, times(m, half, 2));
}

/* ---- Hyperbolic functions ---- */

static ir_value half_exp(const struct maths *m, ir_value x)
{
    const struct reduction reduced = reduce(m, at_most(m, x, exponent_limit(m)));
    return named(m, scale(m, times(m, small_exp(m, reduced.rest), 0.5), reduced.power), "half_exp");
}

ir_value routine_sinh(const struct maths *m, ir_value x)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const ir_value rising = half_exp(m, size);
    const ir_value far = subtract(m, rising, divide(m, number(m, 0.25), rising));
    return with_sign_of(
        m, choose(m, below(m, size, 1), odd_polynomial(m, sinh_polynomials, size), far), x);
}

ir_value routine_cosh(const struct maths *m, ir_value x)
{
    const ir_value rising = half_exp(m, magnitude(m, x));
    return add(m, rising, divide(m, number(m, 0.25), rising));
}

/* t / (t + 2), where t = expm1(2x). */
ir_value routine_tanh(const struct maths *m, ir_value x)
{
    const struct reduction reduced = reduce(m, at_most(m, times(m, magnitude(m, x), 2), 40));
    const ir_value power = moderate_power(m, reduced.power, 0);
    const ir_value t =
        named(m, fused(m, power, small_expm1(m, reduced.rest), plus(m, power, -1)), "growth");
    return with_sign_of(m, divide(m, t, plus(m, t, 2)), x);
}

/* ---- The error function ---- */

ir_value routine_erf(const struct maths *m, ir_value x)
{
    const ir_value size = named(m, at_most(m, magnitude(m, x), by_precision(m, 4, 6)), "size");
    const ir_value square = named(m, squared(m, size), "square");
    const ir_value near =
        named(m, fused(m, size, polynomial(m, erf_near_polynomials, square), size), "near");

    const ir_value beyond = named(m, plus(m, size, -1), "beyond");
    const ir_value root = named(m, squared(m, polynomial(m, erf_far_polynomials, beyond)), "root");
    const ir_value far = named(m, fused(m, negated(m, root), root, number(m, 1)), "far");
    return with_sign_of(m, choose(m, below(m, size, 1), near, far), x);
}

ir_value routine_erfc(const struct maths *m, ir_value x)
{
    const ir_value size =
        named(m, at_most(m, magnitude(m, x), by_precision(m, 10.1, 27.3)), "size");
    const ir_value t = named(m, divide(m, plus(m, size, -3), plus(m, size, 3)), "mapped");
    const ir_value scaled = divide(m, plus(m, polynomial(m, erfc_polynomials, t), 1),
                                   fused(m, size, number(m, 2), number(m, 1)));
    const ir_value tail =
        multiply(m, scaled, exp_of_pair(m, exact_product(m, size, negated(m, size))));
    return except(m, choose(m, below(m, x, 0), subtract(m, number(m, 2), tail), tail),
                  equals(m, x, 0), 1);
}
