/* The gamma function. A small argument steps down to near 1, where a polynomial serves; a large
 * one takes Stirling's series; a negative one is reflected. */
#include "kernels/maths/routines.h"

enum {
    STIRLING_FROM = 8
};

/* (log(2 pi) - 1) / 2, and what a double lacks of it. */
static const double stirling_constant = 0.4189385332046727;
static const double stirling_constant_rest = 1.6728209650585413e-17;

/* For an a below STIRLING_FROM, gamma(a) = product / (divisor * (1 + excess)). */
struct descent {
    ir_value product; /* (a - 1)(a - 2)...(1 + f), each factor exact */
    ir_value divisor; /* a itself, if a is f; else 1 */
    ir_value excess;  /* 1 / gamma(1 + f) - 1 */
};

/* f: the distance to the nearest integer. */
static ir_value offset(const struct maths *m, ir_value a)
{
    return named(m, subtract(m, a, ir_unary(m->ir, IR_RINT, a)), "offset");
}

static struct descent descend(const struct maths *m, ir_value a)
{
    const ir_value whole = named(m, ir_unary(m->ir, IR_RINT, a), "whole");
    ir_value product = number(m, 1);
    for (int step = 1; step < STIRLING_FROM; step++) {
        const ir_value longer = multiply(m, product, plus(m, a, -step));
        product = named(m, choose(m, above(m, whole, step), longer, product), "product");
    }
    const ir_value f = offset(m, a);
    return (struct descent){product, except(m, a, above(m, whole, 0), 1),
                            multiply(m, f, polynomial(m, gamma_polynomials, f))};
}

static ir_value stirling_series(const struct maths *m, ir_value a)
{
    const ir_value inverse = named(m, one_over(m, a), "inverse");
    return multiply(m, inverse, polynomial(m, stirling_polynomials, squared(m, inverse)));
}

/* log gamma a, with the extra digits that exp needs. */
static struct pair long_stirling(const struct maths *m, ir_value a)
{
    struct pair logarithm = long_log(m, a);
    logarithm.high = plus(m, logarithm.high, -1);
    const struct pair product =
        pair_product(m, (struct pair){plus(m, a, -0.5), number(m, 0)}, logarithm);
    const struct pair constant = pair_constant(m, stirling_constant, stirling_constant_rest);
    const struct pair sum = exact_sum(m, product.high, constant.high);
    const ir_value low = add(m, add(m, sum.low, product.low), constant.low);
    return exact_sum(m, sum.high, add(m, low, stirling_series(m, a)));
}

/* |sin(pi a)| / pi */
static ir_value reflection(const struct maths *m, ir_value a)
{
    const ir_value size = magnitude(m, offset(m, a));
    const ir_value sine = times(m, moderate_sin(m, times(m, size, M_PI)), M_1_PI);
    return named(m, choose(m, below(m, size, 0x1p-40), size, sine), "reflection");
}

/* gamma(-a) = -pi / (a sin(pi a) gamma(a)) */
ir_value routine_gamma(const struct maths *m, ir_value x)
{
    const ir_value a = named(m, magnitude(m, x), "size");
    const ir_value is_negative = named(m, below(m, x, 0), "is_negative");
    const ir_value is_small = named(m, below(m, a, STIRLING_FROM), "is_small");
    const struct descent small = descend(m, a);
    const ir_value quotient = divide(m, small.product, plus(m, small.excess, 1));

    /* For a negative x, the root of 1 / gamma(a), which unlike that is never subnormal too soon. */
    const struct pair logarithm = long_stirling(m, at_most(m, a, 250));
    const ir_value power = except(m, number(m, 1), is_negative, -0.5);
    const ir_value large = exp_of_pair(
        m, (struct pair){multiply(m, logarithm.high, power), multiply(m, logarithm.low, power)});
    const ir_value positive = choose(m, is_small, divide(m, quotient, small.divisor), large);

    const ir_value wave = multiply(m, reflection(m, a), divide(m, a, small.divisor));
    const ir_value reflected = choose(m, is_small, one_over(m, multiply(m, wave, quotient)),
                                      multiply(m, divide(m, large, wave), large));
    const ir_value negative = except(m, reflected, equals(m, offset(m, a), 0), NAN);

    /* Left of zero, the sign alternates between the poles. */
    const ir_value half = times(m, ir_unary(m->ir, IR_FLOOR, x), 0.5);
    const ir_value is_odd = ir_less(m->ir, ir_unary(m->ir, IR_FLOOR, half), half);
    const ir_value sign = choose(m, either(m, is_odd, equals(m, x, 0)), x, number(m, 1));
    return with_sign_of(m, choose(m, is_negative, negative, positive), sign);
}

ir_value routine_gammaln(const struct maths *m, ir_value x)
{
    const ir_value a = named(m, magnitude(m, x), "size");
    const ir_value log_a = routine_log(m, a);
    const struct descent steps = descend(m, a);
    const ir_value log_steps =
        choose(m, below(m, steps.divisor, 1), negated(m, log_a), routine_log(m, steps.product));
    const ir_value small = subtract(m, log_steps, routine_log1p(m, steps.excess));
    const ir_value large = fused(m, plus(m, a, -0.5), plus(m, log_a, -1),
                                 plus(m, stirling_series(m, a), stirling_constant));
    const ir_value positive =
        named(m, choose(m, below(m, a, STIRLING_FROM), small, large), "positive");

    const ir_value reflected =
        negated(m, add(m, add(m, positive, log_a), routine_log(m, reflection(m, a))));
    const ir_value negative = except(m, reflected, equals(m, offset(m, a), 0), INFINITY);
    /* SciPy keeps the sign of an infinity. */
    return choose(m, is_infinite(m, x), x, choose(m, below(m, x, 0), negative, positive));
}
