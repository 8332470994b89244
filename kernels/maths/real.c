#include "kernels/maths/real.h"

#include "kernels/maths/half.h"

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
