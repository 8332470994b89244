#include "kernels/maths/half.h"

enum {
    HALF_FRACTION_BITS = 10,
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    /* From float16's encoding to float32's. */
    FRACTION_SHIFT = 23 - HALF_FRACTION_BITS,
    BIAS_CHANGE = (127 - 15) << 23,
    FLOAT32_INFINITY = 0x7f800000,
};

static const double smallest_normal = 0x1p-14;
static const double smallest_subnormal = 0x1p-24;
/* Halfway from the largest value to 2^16. */
static const double rounds_to_infinity = 65520;

/* The device rounds a float32 itself. A float64 would be rounded twice on that way. For it, adding
 * a power of two whose last place is float16's last place at x makes the hardware round
 * there, and subtracting it again is exact. */
ir_value half_round(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    if (!is_double(m))
        return ir_round_half(ir, x);
    const int places = m->precision->fraction_bits;
    const int64_t bias = m->precision->exponent_bias;
    const ir_value field = ir_with(ir, IR_AND, to_bits(m, x), (2 * bias + 1) << places);
    const ir_value binade =
        ir_with(ir, IR_MAXIMUM, field, (bias + ilogb(smallest_normal)) << places);
    const int64_t spare_places = places - HALF_FRACTION_BITS;
    const ir_value rounder =
        named(m, from_bits(m, ir_with(ir, IR_ADD, binade, spare_places << places)), "rounder");
    const ir_value size = magnitude(m, x);
    const ir_value rounded = subtract(m, add(m, size, rounder), rounder);
    const ir_value overflows =
        ir_binary(m->ir, IR_GREATER_EQUAL, size, number(m, rounds_to_infinity));
    return named(m, with_sign_of(m, except(m, rounded, overflows, INFINITY), x), "rounded");
}

double half_nearest(double x)
{
    if (isnan(x) || fabs(x) >= rounds_to_infinity)
        return x * INFINITY;
    const double last_place = ldexp(1, ilogb(fmax(fabs(x), smallest_normal)) - HALF_FRACTION_BITS);
    return nearbyint(x / last_place) * last_place;
}

/* Signs are handled as bits here and below: NVIDIA's fabs and copysign lose a NaN's payload. */
ir_value half_to_bits(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const ir_value size = magnitude(m, x);
    const ir_value rebiased =
        ir_with(ir, IR_SUBTRACT, ir_with(ir, IR_AND, to_bits(m, x), INT32_MAX), BIAS_CHANGE);
    const ir_value normal = ir_with(ir, IR_SHIFT_RIGHT, rebiased, FRACTION_SHIFT);
    /* The last place of 0.5 in float32 is that of float16's subnormals. */
    const ir_value subnormal = ir_with(ir, IR_AND, to_bits(m, plus(m, size, 0.5)), HALF_SIGN - 1);
    const ir_value special =
        ir_with(ir, IR_AND, ir_with(ir, IR_OR, normal, HALF_INFINITY), HALF_SIGN - 1);

    ir_value bits = choose(m, below(m, size, smallest_normal), subnormal, normal);
    bits = choose(m, is_finite(m, x), bits, special);
    const ir_value sign =
        ir_with(ir, IR_AND, ir_with(ir, IR_SHIFT_RIGHT, to_bits(m, x), 16), HALF_SIGN);
    return ir_convert(ir, ir_binary(ir, IR_OR, bits, sign), IR_U16);
}

ir_value half_from_bits(const struct maths *m, ir_value bits)
{
    struct ir *ir = m->ir;
    const ir_value wide = ir_convert(ir, bits, IR_U32);
    const ir_value size = ir_with(ir, IR_AND, wide, HALF_SIGN - 1);
    const ir_value shifted = ir_with(ir, IR_SHIFT_LEFT, size, FRACTION_SHIFT);
    const ir_value normal = from_bits(m, ir_with(ir, IR_ADD, shifted, BIAS_CHANGE));
    const ir_value subnormal = times(m, ir_convert(ir, size, IR_F32), smallest_subnormal);
    const ir_value special = from_bits(m, ir_with(ir, IR_OR, shifted, FLOAT32_INFINITY));

    ir_value x = choose(m, ir_with(ir, IR_LESS, size, 1 << HALF_FRACTION_BITS), subnormal, normal);
    x = choose(m, ir_with(ir, IR_LESS, size, HALF_INFINITY), x, special);
    const ir_value sign = ir_with(ir, IR_SHIFT_LEFT, ir_with(ir, IR_AND, wide, HALF_SIGN), 16);
    return from_bits(m, ir_binary(ir, IR_OR, to_bits(m, x), sign));
}
