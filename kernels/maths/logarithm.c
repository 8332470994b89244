/* log and what is made from it: x = 2^n (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). Then
 * log x = n ln 2 + 2 atanh s, where s = f / (2 + f) is small enough for a short series. */
#include "kernels/maths/routines.h"

/* ln 2 in two parts, the first so short that its product with any n is exact. */
static const double ln2_short = 0x1.62e4p-1;
static const double ln2_short_rest = 1.4286068203094173e-06;
/* Likewise log10(2). */
static const double log10_2_short = 0x1.3442p-2;
static const double log10_2_short_rest = -3.0243555500547862e-06;

struct split {
    ir_value exponent; /* n, as a float */
    ir_value fraction; /* f */
};

/* For a finite x above zero. */
static struct split split(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const struct precision *precision = m->precision;
    const int shift = precision->fraction_bits;
    const ir_value is_subnormal =
        named(m, below(m, x, ldexp(1, 1 - precision->exponent_bias)), "is_subnormal");
    const ir_value bits =
        named(m, to_bits(m, choose(m, is_subnormal, times(m, x, ldexp(1, shift)), x)), "bits");

    /* Less the encoding of sqrt(1/2), the exponent field steps just where n does. */
    const int64_t root_half =
        ((int64_t)(precision->exponent_bias - 1) << shift) + (int64_t)ldexp(M_SQRT2 - 1, shift);
    const ir_value offset =
        ir_bitcast(ir, ir_with(ir, IR_SUBTRACT, bits, root_half), precision->signed_kind);
    const ir_value n = named(m, ir_with(ir, IR_SHIFT_RIGHT, offset, shift), "binade");
    const ir_value field =
        ir_with(ir, IR_SHIFT_LEFT, ir_bitcast(ir, n, precision->bits_kind), shift);

    const ir_value exponent = ir_convert(ir, ir_convert(ir, n, IR_I32), precision->kind);
    return (struct split){
        named(m, choose(m, is_subnormal, plus(m, exponent, -shift), exponent), "exponent"),
        named(m, plus(m, from_bits(m, subtract(m, bits, field)), -1), "fraction")};
}

static ir_value with_special_cases(const struct maths *m, ir_value logarithm, ir_value x)
{
    const ir_value special =
        except(m, except(m, x, below(m, x, 0), NAN), equals(m, x, 0), -INFINITY);
    return choose(m, both(m, above(m, x, 0), below(m, x, INFINITY)), logarithm, special);
}

/* log(1 + f) is f + ratio * slope. 2s is f - sf, and f is exact, so the errors of s are damped. */
struct series {
    ir_value ratio; /* s */
    ir_value slope;
};

static struct series series_of(const struct maths *m, ir_value f)
{
    const ir_value s = named(m, divide(m, f, plus(m, f, 2)), "ratio");
    const ir_value square = named(m, squared(m, s), "square");
    const ir_value terms = polynomial(m, log_polynomials, square);
    return (struct series){s, fused(m, square, terms, negated(m, f))};
}

/* log x + `correction`, which is tiny. */
static ir_value corrected_log(const struct maths *m, ir_value x, ir_value correction)
{
    const struct split parts = split(m, x);
    const ir_value f = parts.fraction;
    const struct series series = series_of(m, f);

    ir_value tail = times(m, parts.exponent, ln2_short_rest);
    tail = fused(m, series.ratio, series.slope, correction ? add(m, tail, correction) : tail);
    const ir_value logarithm = fused(m, parts.exponent, number(m, ln2_short), add(m, f, tail));
    return with_special_cases(m, named(m, logarithm, "logarithm"), x);
}

ir_value routine_log(const struct maths *m, ir_value x)
{
    return corrected_log(m, x, 0);
}

/* What rounding takes from 1 + x is put back by way of the derivative. */
ir_value routine_log1p(const struct maths *m, ir_value x)
{
    const struct pair sum = exact_sum(m, number(m, 1), x);
    return choose(m, equals(m, x, 0), x, corrected_log(m, sum.high, divide(m, sum.low, sum.high)));
}

/* ---- In other bases ---- */

/* a * b + c, with what it loses. Exact if c is zero, or within a factor of two of the result. */
static struct pair fused_with_error(const struct maths *m, ir_value a, ir_value b, ir_value c)
{
    const ir_value high = named(m, fused(m, a, b, c), "sum");
    return (struct pair){high, named(m, fused(m, a, b, subtract(m, c, high)), "error")};
}

/* `whole` is the logarithm of 2^n. Only the last sum rounds by much, so a power of the base gives a
 * whole number. */
static ir_value log_in_base(const struct maths *m, ir_value f, struct pair whole,
                            struct pair log_of_e)
{
    const struct series series = series_of(m, f);
    const struct pair natural = fused_with_error(m, series.ratio, series.slope, f);
    const struct pair sum = fused_with_error(m, natural.high, log_of_e.high, whole.high);
    ir_value low = whole.low ? add(m, sum.low, whole.low) : sum.low;
    low = fused(m, natural.low, log_of_e.high, fused(m, natural.high, log_of_e.low, low));
    return named(m, add(m, sum.high, low), "logarithm");
}

ir_value routine_log2(const struct maths *m, ir_value x)
{
    const struct split parts = split(m, x);
    const struct pair whole = {.high = parts.exponent};
    const struct pair log_of_e = pair_constant(m, M_LOG2E, 2.0355273740931033e-17);
    return with_special_cases(m, log_in_base(m, parts.fraction, whole, log_of_e), x);
}

ir_value routine_log10(const struct maths *m, ir_value x)
{
    const struct split parts = split(m, x);
    const struct pair whole = {times(m, parts.exponent, log10_2_short),
                               times(m, parts.exponent, log10_2_short_rest)};
    const struct pair log_of_e = pair_constant(m, M_LOG10E, 1.098319650216765e-17);
    return with_special_cases(m, log_in_base(m, parts.fraction, whole, log_of_e), x);
}

/* ---- With extra digits ---- */

/* f / (2 + f) */
static struct pair long_ratio(const struct maths *m, ir_value f)
{
    const struct pair divisor = exact_sum(m, number(m, 2), f);
    const ir_value inverse = named(m, one_over(m, divisor.high), "inverse");
    const ir_value high = named(m, multiply(m, f, inverse), "ratio");
    const ir_value minus_high = negated(m, high);
    const ir_value residue =
        fused(m, minus_high, divisor.low, fused(m, minus_high, divisor.high, f));
    return (struct pair){high, named(m, multiply(m, residue, inverse), "ratio_low")};
}

struct pair long_log(const struct maths *m, ir_value x)
{
    const struct split parts = split(m, x);
    const struct pair s = long_ratio(m, parts.fraction);
    const struct pair square = pair_product(m, s, s);
    const struct pair third = pair_constant(m, 1.0 / 3, 1.850371707708594e-17);
    const ir_value higher_terms = polynomial(m, long_log_polynomials, square.high);
    const struct pair factor =
        exact_sum(m, third.high, fused(m, square.high, higher_terms, third.low));
    const struct pair cubic = pair_product(m, pair_product(m, square, s), factor);
    const struct pair atanh = exact_sum(m, s.high, cubic.high);
    const ir_value atanh_low = add(m, atanh.low, add(m, s.low, cubic.low));

    const double ln2_high = by_precision(m, ln2_short, 0x1.62e42fefa38p-1);
    const double ln2_low = by_precision(m, ln2_short_rest, 5.497923018708371e-14);
    const struct pair sum =
        exact_sum(m, times(m, parts.exponent, ln2_high), times(m, atanh.high, 2));
    const ir_value low =
        fused(m, parts.exponent, number(m, ln2_low), fused(m, atanh_low, number(m, 2), sum.low));
    return exact_sum(m, sum.high, low);
}

static ir_value is_whole(const struct maths *m, ir_value x)
{
    return ir_binary(m->ir, IR_EQUAL, ir_unary(m->ir, IR_TRUNC, x), x);
}

/* exp(y log x). Where the product is large, exp magnifies its error: hence the extra digits. */
ir_value routine_pow(const struct maths *m, ir_value x, ir_value y)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const struct pair logarithm = long_log(m, size);
    struct pair product = exact_product(m, y, with_special_cases(m, logarithm.high, size));
    product.low = fused(m, y, logarithm.low, product.low);
    const ir_value is_one =
        either(m, equals(m, y, 0),
               either(m, equals(m, x, 1), both(m, equals(m, size, 1), is_infinite(m, y))));
    const ir_value power = named(m, exp_of_pair(m, product), "power");

    const ir_value is_fraction = named(m, is_false(m, is_whole(m, y)), "is_fraction");
    const ir_value is_even = either(m, is_fraction, is_whole(m, times(m, y, 0.5)));
    const ir_value is_complex =
        both(m, is_fraction, both(m, below(m, x, 0), above(m, x, -INFINITY)));
    const ir_value signed_power = choose(m, is_even, power, with_sign_of(m, power, x));
    return except(m, except(m, signed_power, is_complex, NAN), is_one, 1);
}

/* ---- Inverse hyperbolic functions ---- */

/* log1p(`near`), or for an x whose square might overflow, log(2x). */
static ir_value log_of_twice_or(const struct maths *m, ir_value x, ir_value near)
{
    const ir_value is_far = named(m, above(m, x, 0x1p60), "is_far");
    const ir_value logarithm = named(m, routine_log1p(m, choose(m, is_far, x, near)), "logarithm");
    return choose(m, is_far, plus(m, logarithm, M_LN2), logarithm);
}

ir_value routine_asinh(const struct maths *m, ir_value x)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const ir_value root = ir_unary(m->ir, IR_SQRT, fused(m, size, size, number(m, 1)));
    const ir_value near = fused(m, size, divide(m, size, plus(m, root, 1)), size);
    return with_sign_of(m, log_of_twice_or(m, size, near), x);
}

ir_value routine_acosh(const struct maths *m, ir_value x)
{
    const ir_value excess = named(m, plus(m, x, -1), "excess");
    const ir_value root = ir_unary(m->ir, IR_SQRT, fused(m, excess, excess, times(m, excess, 2)));
    return except(m, log_of_twice_or(m, x, add(m, excess, root)), below(m, x, 1), NAN);
}

ir_value routine_atanh(const struct maths *m, ir_value x)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const ir_value logarithm = routine_log1p(m, times(m, divide(m, size, one_minus(m, size)), 2));
    return with_sign_of(m, times(m, logarithm, 0.5), x);
}
