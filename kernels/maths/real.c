#include "kernels/maths/real.h"

#include "kernels/maths/half.h"

#include <float.h>

/* No quotient of halves leaves float32's range, so one correction of a product gives the same
 * result. It costs least where many share a divisor. */
static ir_value divide_halves(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value reciprocal = one_over(m, b);
    const ir_value estimate = multiply(m, a, reciprocal);
    const ir_value residue = fused(m, negated(m, estimate), b, a);
    return choose(m, above(m, magnitude(m, residue), 0), fused(m, residue, reciprocal, estimate),
                  estimate);
}

/* A GPU divides in software, and takes several times as long over a zero, as in a masked softmax.
 * The number that stands in for one has a finite quotient by every other. */
ir_value real_divide(const struct maths *m, ir_value a, ir_value b)
{
    if (!m->target->is_gpu)
        return divide(m, a, b);
    if (m->dtype == KILN_FLOAT16 && m->target->has_fma)
        return divide_halves(m, a, b);
    const ir_value is_zero = equals(m, a, 0);
    const double stand_in = ldexp(1, -m->precision->fraction_bits - 1);
    const ir_value quotient = divide(m, except(m, a, is_zero, stand_in), b);
    return choose(m, is_zero, multiply(m, a, quotient), quotient);
}

/* ---- Tiny numerators, over which a GPU is as slow as over zeros ---- */

#define TINY 0x1p-100
#define MAGNIFIER 0x1p76 /* no quotient of a magnified number overflows */

/* Scales a quotient of magnified `a` back. If it is then subnormal it is rounded twice, which is
 * wrong only where the first rounding made a tie. The division's residue breaks that. */
static ir_value shrink_quotient(const struct maths *m, ir_value quotient, ir_value a, ir_value b)
{
    const double half_step = FLT_TRUE_MIN * MAGNIFIER / 2;
    const ir_value shrunk = times(m, quotient, 1 / MAGNIFIER);
    const ir_value lost = fused(m, shrunk, number(m, -MAGNIFIER), quotient);
    const ir_value residue = named(m, fused(m, negated(m, quotient), b, a), "residue");
    const ir_value is_false_tie =
        both(m, equals(m, magnitude(m, lost), half_step), above(m, magnitude(m, residue), 0));
    const ir_value nudge = with_sign_of(m, lost, multiply(m, residue, b));
    const ir_value nudged = times(m, add(m, quotient, nudge), 1 / MAGNIFIER);
    return choose(m, is_false_tie, with_sign_of(m, nudged, quotient), shrunk);
}

ir_value real_divide_tiny(const struct maths *m, ir_value a, ir_value b)
{
    struct ir *ir = m->ir;
    if (!m->target->is_gpu || !m->target->has_fma || m->dtype != KILN_FLOAT32)
        return real_divide(m, a, b);
    const ir_value is_tiny = named(m, below(m, magnitude(m, a), TINY), "is_tiny");
    const ir_value magnified = named(m, choose(m, is_tiny, times(m, a, MAGNIFIER), a), "magnified");
    const ir_value quotient = real_divide(m, magnified, b);

    /* The zeros of a masked softmax need no shrinking. */
    const ir_value shrinks = both(m, is_tiny, is_false(m, equals(m, magnified, 0)));
    const ir_value result = ir_variable(ir, "quotient", quotient);
    ir_if(ir, ir_any(ir, shrinks));
    ir_assign(ir, result, choose(m, shrinks, shrink_quotient(m, quotient, magnified, b), quotient));
    ir_end(ir);
    return ir_read(ir, result);
}

/* ---- Remainders ---- */

/* Whether fmod() left a remainder of the divisor's opposite sign. */
static ir_value was_rounded_up(const struct maths *m, ir_value remainder, ir_value b)
{
    const ir_value only_b_is_negative = both(m, above(m, remainder, 0), below(m, b, 0));
    return either(m, only_b_is_negative, both(m, below(m, remainder, 0), above(m, b, 0)));
}

ir_value real_remainder(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value remainder = apply_to_pair(m, IR_FMOD, a, b);
    const ir_value raised =
        choose(m, was_rounded_up(m, remainder, b), add(m, remainder, b), remainder);
    return with_sign_of(m, raised, b);
}

/* floor(a / b) would be wrong where the division rounds up to an integer: 1 // 0.1 is 9. */
ir_value real_floor_divide(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value remainder = apply_to_pair(m, IR_FMOD, a, b);
    const ir_value truncated = divide(m, subtract(m, a, remainder), b);
    const ir_value nearly_whole =
        choose(m, was_rounded_up(m, remainder, b), plus(m, truncated, -1), truncated);
    const ir_value lower = apply(m, IR_FLOOR, nearly_whole);
    const ir_value whole =
        choose(m, above(m, subtract(m, nearly_whole, lower), 0.5), plus(m, lower, 1), lower);
    const ir_value quotient = divide(m, a, b);
    return choose(m, equals(m, b, 0), quotient, with_sign_of(m, whole, quotient));
}

ir_value real_sign(const struct maths *m, ir_value x)
{
    const ir_value zero_or_nan = magnitude(m, x);
    return except(m, except(m, zero_or_nan, above(m, x, 0), 1), below(m, x, 0), -1);
}

/* `a` if it wins or is NaN. On x86, two choices are two instructions, and one is four. */
static ir_value winner(const struct maths *m, enum ir_op wins, ir_value a, ir_value b)
{
    const ir_value a_wins = ir_binary(m->ir, wins, a, b);
    if (m->target->is_gpu)
        return choose(m, either(m, a_wins, is_nan(m, a)), a, b);
    return choose(m, ir_binary(m->ir, IR_EQUAL, a, a), choose(m, a_wins, a, b), a);
}

ir_value real_minimum(const struct maths *m, ir_value a, ir_value b)
{
    return winner(m, IR_LESS, a, b);
}

ir_value real_maximum(const struct maths *m, ir_value a, ir_value b)
{
    return winner(m, IR_GREATER, a, b);
}

/* Floats of one sign are ordered as their encodings are, so a step is one more or one less. */
ir_value real_nextafter(const struct maths *m, ir_value from, ir_value towards)
{
    struct ir *ir = m->ir;
    const bool is_half = m->dtype == KILN_FLOAT16;
    const ir_value start = choose(m, equals(m, from, 0), with_sign_of(m, from, towards), from);
    const ir_value outwards =
        ir_binary(ir, IR_XOR, ir_less(ir, from, towards), has_sign_bit(m, start));
    const ir_value bits = is_half ? half_to_bits(m, start) : to_bits(m, start);
    const ir_value stepped =
        choose(m, outwards, ir_with(ir, IR_ADD, bits, 1), ir_with(ir, IR_SUBTRACT, bits, 1));

    ir_value next = is_half ? half_from_bits(m, stepped) : from_bits(m, stepped);
    next = choose(m, ir_binary(ir, IR_EQUAL, from, towards), towards, next);
    return except(m, next, either(m, is_nan(m, from), is_nan(m, towards)), NAN);
}

ir_value real_logaddexp(const struct maths *m, ir_value a, ir_value b)
{
    /* Equal infinities have no difference. */
    const ir_value gap =
        except(m, magnitude(m, subtract(m, a, b)), ir_binary(m->ir, IR_EQUAL, a, b), 0);
    const ir_value excess = apply(m, IR_LOG1P, apply(m, IR_EXP, negated(m, gap)));
    return add(m, real_maximum(m, a, b), excess);
}

ir_value real_expit(const struct maths *m, ir_value x)
{
    return one_over(m, plus(m, apply(m, IR_EXP, negated(m, x)), 1));
}

ir_value real_angle(const struct maths *m, ir_value x)
{
    return choose(m, is_nan(m, x), x, except(m, number(m, 0), has_sign_bit(m, x), M_PI));
}
