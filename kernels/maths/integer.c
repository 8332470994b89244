#include "kernels/maths/integer.h"

#include "kernels/packed.h"
#include "support/integers.h"

static bool is_signed(const struct maths *m)
{
    return dtypes[m->dtype].kind == KIND_SIGNED;
}

static int width(const struct maths *m)
{
    return 8 * dtypes[m->dtype].bytes;
}

static ir_value constant(const struct maths *m, int64_t value)
{
    return ir_integer(m->ir, element_value_kind(m->dtype), value);
}

static ir_value as_unsigned(const struct maths *m, ir_value x)
{
    const kiln_dtype dtype = dtype_at_least(KIND_UNSIGNED, dtypes[m->dtype].bytes);
    return is_signed(m) ? ir_bitcast(m->ir, x, element_value_kind(dtype)) : x;
}

static ir_value from_unsigned(const struct maths *m, ir_value x)
{
    return is_signed(m) ? ir_bitcast(m->ir, x, element_value_kind(m->dtype)) : x;
}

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

/* ---- Division ---- */

/* Division by 0, and of the lowest value by -1, traps on some devices. Both divisors become 1,
 * which leaves the right remainder. */
static ir_value is_unsafe_divisor(const struct maths *m, ir_value b)
{
    const ir_value is_zero = ir_with(m->ir, IR_EQUAL, b, 0);
    return is_signed(m) ? either(m, is_zero, ir_with(m->ir, IR_EQUAL, b, -1)) : is_zero;
}

static ir_value safe_divisor(const struct maths *m, ir_value b)
{
    return named(m, choose(m, is_unsafe_divisor(m, b), constant(m, 1), b), "divisor");
}

/* Half a step further from zero, the dividend gives a quotient that is well clear of any integer,
 * so the errors of a float type with digits to spare cannot change its whole part. */
static ir_value divide_as(const struct maths *m, kiln_dtype dtype, ir_value a, ir_value b)
{
    const struct maths floats = maths_for(m->ir, m->target, dtype);
    const ir_value whole = ir_convert(m->ir, a, floats.precision->kind);
    const ir_value half = number(&floats, 0.5);
    const ir_value dividend = add(m, whole, is_signed(m) ? with_sign_of(m, half, whole) : half);
    const ir_value inverse = one_over(&floats, ir_convert(m->ir, b, floats.precision->kind));
    return ir_convert(m->ir, multiply(m, dividend, inverse), element_value_kind(m->dtype));
}

/* For one divisor in all lanes: (a + 1) / b, with an inverse of 16 bits that is always a little too
 * small. It falls short by at most 1/256, which is less than the 1 / b that was added. The inverse
 * is found in floats, since a compiler will not move an integer division out of a loop. */
static ir_value divide_bytes(struct ir *ir, ir_value a, ir_value b)
{
    const ir_value ratio =
        ir_binary(ir, IR_DIVIDE, ir_float(ir, IR_F32, UINT16_MAX + 0.5), ir_convert(ir, b, IR_F32));
    const ir_value inverse = ir_convert(ir, ratio, IR_U16);
    const ir_value next = ir_with(ir, IR_ADD, ir_convert(ir, a, IR_U16), 1);
    const ir_value product =
        ir_multiply(ir, ir_convert(ir, next, IR_U32), ir_convert(ir, inverse, IR_U32));
    return ir_convert(ir, ir_with(ir, IR_SHIFT_RIGHT, product, 16), IR_U8);
}

/* Most 64-bit dividends have few enough digits for float64, and then no lane needs the divider. */
static ir_value divide_wide(const struct maths *m, ir_value a, ir_value b)
{
    struct ir *ir = m->ir;
    const int lanes = element_lanes(ir, (struct element){m->dtype, a, b});
    const ir_value size = as_unsigned(m, integer_abs(m, a));
    const ir_value quotient = ir_variable(ir, "quotient", ir_splat(ir, constant(m, 0), lanes));
    ir_if(ir, ir_all(ir, ir_with(ir, IR_LESS, size, INT64_C(1) << 50)));
    ir_assign(ir, quotient, divide_as(m, KILN_FLOAT64, a, b));
    ir_else(ir);
    ir_assign(ir, quotient, divide(m, a, b));
    ir_end(ir);
    return ir_read(ir, quotient);
}

/* No device divides vectors of integers in hardware. A GPU's float64 may be slower still. */
static ir_value safe_quotient(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value divisor = safe_divisor(m, b);
    if (m->dtype == KILN_UINT8 && !m->target->is_gpu && ir_type_of(m->ir, b).lanes == 1)
        return named(m, divide_bytes(m->ir, a, divisor), "quotient");
    if (width(m) <= 16)
        return named(m, divide_as(m, KILN_FLOAT32, a, divisor), "quotient");
    const bool has_fast_float64 = m->target->has_float64 && !m->target->is_gpu;
    if (width(m) == 32 && has_fast_float64)
        return named(m, divide_as(m, KILN_FLOAT64, a, divisor), "quotient");
    if (has_fast_float64 && ir_type_of(m->ir, a).lanes > 1)
        return divide_wide(m, a, divisor);
    return named(m, divide(m, a, divisor), "quotient");
}

static ir_value rest_after(const struct maths *m, ir_value a, ir_value b, ir_value quotient)
{
    return subtract(m, a, multiply(m, quotient, safe_divisor(m, b)));
}

ir_value integer_fmod(const struct maths *m, ir_value a, ir_value b)
{
    return rest_after(m, a, b, safe_quotient(m, a, b));
}

/* Whether truncating rounded the quotient up: a remainder is left, of the divisor's opposite sign.
 */
static ir_value was_rounded_up(const struct maths *m, ir_value remainder, ir_value b)
{
    const ir_value signs_differ =
        ir_with(m->ir, IR_LESS, ir_binary(m->ir, IR_XOR, remainder, b), 0);
    return both(m, ir_with(m->ir, IR_NOT_EQUAL, remainder, 0), signs_differ);
}

ir_value integer_floor_divide(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value safe = safe_quotient(m, a, b);
    const ir_value quotient = choose(m, is_unsafe_divisor(m, b), integer_multiply(m, a, b), safe);
    if (!is_signed(m))
        return quotient;
    const ir_value excess = was_rounded_up(m, rest_after(m, a, b, safe), b);
    return subtract(m, quotient, ir_convert(m->ir, excess, element_value_kind(m->dtype)));
}

ir_value integer_remainder(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value remainder = integer_fmod(m, a, b);
    if (!is_signed(m))
        return remainder;
    return add(m, remainder, choose(m, was_rounded_up(m, remainder, b), b, constant(m, 0)));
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
