#include "kernels/maths/integer.h"

#include "kernels/maths/integer_parts.h"
#include "kernels/packed.h"
#include "support/integers.h"

/* Gives 0 where the operation cannot be done on packed bytes. */
static ir_value on_packed_bytes(const struct maths *m, enum ir_op op, ir_value a, ir_value b)
{
    const int left_lanes = ir_type_of(m->ir, a).lanes;
    const int right_lanes = ir_type_of(m->ir, b).lanes;
    const int lanes = (int)larger(left_lanes, right_lanes);
    if (!packing_suits(m->target, m->dtype, lanes))
        return 0;
    if (op == IR_ADD || op == IR_SUBTRACT)
        return packed_total(m->ir, &(struct packed_sum){2, {a, b}, {false, op == IR_SUBTRACT}},
                            lanes);
    if (op != IR_MULTIPLY || left_lanes == right_lanes)
        return 0;
    return left_lanes > 1 ? packed_times(m->ir, a, b) : packed_times(m->ir, b, a);
}

/* Only unsigned overflow is defined. */
static ir_value wrapping(const struct maths *m, enum ir_op op, ir_value a, ir_value b)
{
    const ir_value packed = on_packed_bytes(m, op, a, b);
    if (packed)
        return packed;
    const ir_value left = as_unsigned(m, a);
    return from_unsigned(m, ir_binary(m->ir, op, left, as_unsigned(m, b)));
}

ir_value integer_add(const struct maths *m, ir_value a, ir_value b)
{
    return wrapping(m, IR_ADD, a, b);
}

ir_value integer_subtract(const struct maths *m, ir_value a, ir_value b)
{
    return wrapping(m, IR_SUBTRACT, a, b);
}

ir_value integer_multiply(const struct maths *m, ir_value a, ir_value b)
{
    return wrapping(m, IR_MULTIPLY, a, b);
}

ir_value integer_negative(const struct maths *m, ir_value x)
{
    return integer_subtract(m, constant(m, 0), x);
}

ir_value integer_square(const struct maths *m, ir_value x)
{
    return integer_multiply(m, x, x);
}

ir_value integer_abs(const struct maths *m, ir_value x)
{
    return is_signed(m) ? ir_binary(m->ir, IR_MAXIMUM, x, integer_negative(m, x)) : x;
}

ir_value integer_sign(const struct maths *m, ir_value x)
{
    const ir_value at_most_one = ir_with(m->ir, IR_MINIMUM, x, 1);
    return is_signed(m) ? ir_with(m->ir, IR_MAXIMUM, at_most_one, -1) : at_most_one;
}

ir_value integer_is_negative(const struct maths *m, ir_value x)
{
    return ir_with(m->ir, IR_LESS, x, 0);
}

/* By squaring, for as many rounds as the largest exponent among the lanes has bits. */
ir_value integer_pow(const struct maths *m, ir_value base, ir_value exponent)
{
    struct ir *ir = m->ir;
    const int lanes = element_lanes(ir, (struct element){m->dtype, base, exponent});
    const ir_value power = ir_variable(ir, "power", ir_splat(ir, constant(m, 1), lanes));
    const ir_value factor = ir_variable(ir, "factor", base);
    const ir_value rest = ir_variable(ir, "exponent", as_unsigned(m, exponent));

    ir_loop(ir);
    const ir_value bits = ir_read(ir, rest);
    ir_break_if(ir, ir_all(ir, ir_with(ir, IR_EQUAL, bits, 0)));
    const ir_value is_odd = ir_with(ir, IR_NOT_EQUAL, ir_with(ir, IR_AND, bits, 1), 0);
    const ir_value square = ir_read(ir, factor);
    const ir_value step = choose(m, is_odd, square, constant(m, 1));
    ir_assign(ir, power, integer_multiply(m, ir_read(ir, power), step));
    ir_assign(ir, factor, integer_square(m, square));
    ir_assign(ir, rest, ir_with(ir, IR_SHIFT_RIGHT, bits, 1));
    ir_end(ir);
    return ir_read(ir, power);
}

ir_value integer_reciprocal(const struct maths *m, ir_value x)
{
    return choose(m, ir_with(m->ir, IR_EQUAL, integer_abs(m, x), 1), x, constant(m, 0));
}

/* ---- Bits ---- */

/* As unsigned, a negative count is a large one. */
static ir_value limited_count(const struct maths *m, ir_value count)
{
    return from_unsigned(m, ir_with(m->ir, IR_MINIMUM, as_unsigned(m, count), width(m) - 1));
}

static ir_value zero_if_shifted_out(const struct maths *m, ir_value shifted, ir_value count)
{
    const ir_value fits = ir_with(m->ir, IR_LESS, as_unsigned(m, count), width(m));
    return choose(m, fits, shifted, constant(m, 0));
}

ir_value integer_shift_left(const struct maths *m, ir_value x, ir_value count)
{
    return zero_if_shifted_out(m, wrapping(m, IR_SHIFT_LEFT, x, limited_count(m, count)), count);
}

ir_value integer_shift_right(const struct maths *m, ir_value x, ir_value count)
{
    const ir_value shifted = ir_binary(m->ir, IR_SHIFT_RIGHT, x, limited_count(m, count));
    return is_signed(m) ? shifted : zero_if_shifted_out(m, shifted, count);
}

ir_value integer_bit_count(const struct maths *m, ir_value x)
{
    const ir_value bits = as_unsigned(m, integer_abs(m, x));
    return ir_convert(m->ir, ir_unary(m->ir, IR_COUNT_ONES, bits), IR_U8);
}
