/* Roots and remainders. */
#include "kernels/maths/routines.h"

ir_value routine_rsqrt(const struct maths *m, ir_value x)
{
    return one_over(m, ir_unary(m->ir, IR_SQRT, x));
}

/* A float's bits are nearly linear in its logarithm, so a third of them is within 4% of the root.
 * Each step then cubes the error, and none divides. */
static ir_value reciprocal_cube_root(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const int dropped = is_double(m) ? 32 : 0;
    const double unit = ldexp(1, m->precision->fraction_bits - dropped);
    const double offset = (m->precision->exponent_bias - 0.0497) * unit * 4 / 3;
    const ir_value high =
        ir_convert(ir, ir_with(ir, IR_SHIFT_RIGHT, to_bits(m, x), dropped), IR_I32);
    const ir_value third =
        fused(m, ir_convert(ir, high, m->precision->kind), number(m, -1.0 / 3), number(m, offset));
    const ir_value bits = ir_convert(ir, ir_convert(ir, third, IR_I32), m->precision->bits_kind);
    ir_value root = from_bits(m, ir_with(ir, IR_SHIFT_LEFT, bits, dropped));
    for (int step = 0; step < 2; step++) {
        const ir_value error = named(
            m, fused(m, negated(m, multiply(m, x, root)), squared(m, root), number(m, 1)), "error");
        const ir_value series = fused(m, error, number(m, 2.0 / 9), number(m, 1.0 / 3));
        root = fused(m, multiply(m, root, error), series, root);
    }
    return root;
}

/* One step of Newton's method, with an exact residue, makes the guess right. */
ir_value routine_cbrt(const struct maths *m, ir_value x)
{
    const ir_value is_small = named(m, below(m, magnitude(m, x), 1), "is_small");
    const ir_value size =
        named(m, multiply(m, magnitude(m, x), except(m, number(m, 1), is_small, 0x1p96)), "size");
    const ir_value inverse_square =
        named(m, squared(m, reciprocal_cube_root(m, size)), "inverse_square");
    const ir_value guess = named(m, multiply(m, size, inverse_square), "guess");
    const struct pair square = exact_product(m, guess, guess);
    const ir_value residue =
        fused(m, square.low, guess, fused(m, square.high, guess, negated(m, size)));
    const ir_value root = fused(m, residue, times(m, inverse_square, -1.0 / 3), guess);

    const ir_value result = multiply(m, root, except(m, number(m, 1), is_small, 0x1p-32));
    return choose(m, either(m, equals(m, x, 0), is_infinite(m, x)), x, with_sign_of(m, result, x));
}

ir_value routine_hypot(const struct maths *m, ir_value a, ir_value b)
{
    /* Scaling by a power of two keeps the squares in range. */
    const double limit = by_precision(m, 0x1p40, 0x1p400);
    const double step = by_precision(m, 0x1p90, 0x1p700);
    const ir_value size = named(m, add(m, magnitude(m, a), magnitude(m, b)), "size");
    const ir_value is_huge = named(m, above(m, size, limit), "is_huge");
    const ir_value is_tiny = named(m, below(m, size, 1 / limit), "is_tiny");
    const ir_value scale =
        named(m, except(m, except(m, number(m, 1), is_huge, 1 / step), is_tiny, step), "scale");
    const ir_value restore = except(m, except(m, number(m, 1), is_huge, step), is_tiny, 1 / step);

    const ir_value x = multiply(m, a, scale);
    const ir_value sum = fused(m, x, x, squared(m, multiply(m, b, scale)));
    const ir_value length = multiply(m, ir_unary(m->ir, IR_SQRT, sum), restore);
    return except(m, length, either(m, is_infinite(m, a), is_infinite(m, b)), INFINITY);
}

/* While a float holds the quotient's whole part, one fused multiply-add gives the exact remainder.
 * If the division rounded up to a whole number, that is one divisor too low. The driver's slow
 * loop, exact too, does the rare lanes that are left. */
ir_value routine_fmod(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value dividend = named(m, magnitude(m, a), "dividend");
    const ir_value divisor = named(m, magnitude(m, b), "divisor");
    const ir_value quotient =
        named(m, ir_unary(m->ir, IR_TRUNC, divide(m, dividend, divisor)), "quotient");
    const ir_value rest = named(m, fused(m, negated(m, quotient), divisor, dividend), "rest");
    const ir_value remainder = choose(m, below(m, rest, 0), add(m, rest, divisor), rest);

    /* A device whose division is not correctly rounded can be further out. */
    const ir_value is_out =
        either(m, below(m, remainder, 0), ir_binary(m->ir, IR_GREATER_EQUAL, remainder, divisor));
    const ir_value is_long =
        either(m, is_out, above(m, quotient, ldexp(1, m->precision->fraction_bits)));
    const ir_value is_hard = named(m, either(m, is_long, is_infinite(m, b)), "is_hard");
    const ir_value result = ir_variable(m->ir, "remainder", with_sign_of(m, remainder, a));
    ir_if(m->ir, ir_any(m->ir, is_hard));
    ir_assign(m->ir, result,
              choose(m, is_hard, lane_by_lane(m, IR_FMOD, a, b), ir_read(m->ir, result)));
    ir_end(m->ir);
    return ir_read(m->ir, result);
}
