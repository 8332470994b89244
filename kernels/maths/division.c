/* Integer division. No device divides vectors of integers in hardware, so floats do where they can.
 */
#include "kernels/maths/integer.h"
#include "kernels/maths/integer_parts.h"

/* Many CPUs convert 64-bit integers only one at a time. But one of up to 50 bits, added to this
 * float64, is the low bits of the sum. */
#define CARRIER 0x1.8p52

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

static ir_value rest_after(const struct maths *m, ir_value a, ir_value b, ir_value quotient)
{
    return subtract(m, a, multiply(m, quotient, safe_divisor(m, b)));
}

/* Whether truncating rounded the quotient up: a remainder is left, of the divisor's opposite sign.
 */
static ir_value was_rounded_up(const struct maths *m, ir_value remainder, ir_value b)
{
    const ir_value signs_differ =
        ir_with(m->ir, IR_LESS, ir_binary(m->ir, IR_XOR, remainder, b), 0);
    return both(m, ir_with(m->ir, IR_NOT_EQUAL, remainder, 0), signs_differ);
}

static ir_value less_one_if(const struct maths *m, ir_value x, ir_value condition)
{
    return subtract(m, x, ir_convert(m->ir, condition, element_value_kind(m->dtype)));
}

/* ---- By way of floats ---- */

static ir_value to_float(const struct maths *m, const struct maths *floats, ir_value x)
{
    if (width(m) < 64)
        return ir_convert(m->ir, x, floats->precision->kind);
    const ir_value carrier = to_bits(floats, number(floats, CARRIER));
    return plus(floats, from_bits(floats, add(m, as_unsigned(m, x), carrier)), -CARRIER);
}

/* Truncates. */
static ir_value from_float(const struct maths *m, const struct maths *floats, ir_value x)
{
    if (width(m) < 64)
        return ir_convert(m->ir, x, element_value_kind(m->dtype));
    const ir_value carrier = to_bits(floats, number(floats, CARRIER));
    const ir_value carried = plus(floats, ir_unary(m->ir, IR_TRUNC, x), CARRIER);
    return from_unsigned(m, subtract(m, to_bits(floats, carried), carrier));
}

/* Half a step against the rounding, the dividend gives a quotient that is well clear of any
 * integer, so the errors of a float type with digits to spare cannot change the outcome. */
static ir_value divide_as(const struct maths *m, kiln_dtype dtype, ir_value a, ir_value b,
                          bool floors)
{
    const struct maths floats = maths_for(m->ir, m->target, dtype);
    const enum ir_kind kind = floats.precision->kind;
    const ir_value whole = to_float(m, &floats, a);
    ir_value half = number(&floats, 0.5);
    if (is_signed(m))
        half = with_sign_of(m, half, floors ? ir_convert(m->ir, b, kind) : whole);
    const ir_value dividend = add(m, whole, half);
    const ir_value ratio = multiply(m, dividend, one_over(&floats, ir_convert(m->ir, b, kind)));
    return from_float(m, &floats, floors ? ir_unary(m->ir, IR_FLOOR, ratio) : ratio);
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

/* ---- Quotients and remainders ---- */

static ir_value divide_in_hardware(const struct maths *m, ir_value a, ir_value b, bool floors)
{
    const ir_value quotient = divide(m, a, b);
    if (!floors)
        return quotient;
    const ir_value rest = subtract(m, a, multiply(m, quotient, b));
    return less_one_if(m, quotient, was_rounded_up(m, rest, b));
}

/* Most 64-bit dividends have few enough digits for float64, and then no lane needs the divider. */
static ir_value divide_wide(const struct maths *m, ir_value a, ir_value b, bool floors)
{
    struct ir *ir = m->ir;
    const int lanes = element_lanes(ir, (struct element){m->dtype, a, b});
    const ir_value size = as_unsigned(m, integer_abs(m, a));
    const ir_value quotient = ir_variable(ir, "quotient", ir_splat(ir, constant(m, 0), lanes));
    ir_if(ir, ir_all(ir, ir_with(ir, IR_LESS, size, INT64_C(1) << 50)));
    ir_assign(ir, quotient, divide_as(m, KILN_FLOAT64, a, b, floors));
    ir_else(ir);
    ir_assign(ir, quotient, divide_in_hardware(m, a, b, floors));
    ir_end(ir);
    return ir_read(ir, quotient);
}

/* Most 64-bit operands fit in 32 bits, where a GPU divides in a fraction of the time. */
static ir_value divide_wide_on_gpu(const struct maths *m, ir_value a, ir_value b)
{
    struct ir *ir = m->ir;
    const int lanes = element_lanes(ir, (struct element){m->dtype, a, b});
    const ir_value bits = as_unsigned(m, ir_binary(ir, IR_OR, a, b));
    const ir_value quotient = ir_variable(ir, "quotient", ir_splat(ir, constant(m, 0), lanes));
    ir_if(ir, ir_all(ir, ir_with(ir, IR_LESS_EQUAL, bits, UINT32_MAX)));
    const ir_value narrow = divide(m, ir_convert(ir, a, IR_U32), ir_convert(ir, b, IR_U32));
    ir_assign(ir, quotient, ir_convert(ir, narrow, element_value_kind(m->dtype)));
    ir_else(ir);
    ir_assign(ir, quotient, divide(m, a, b));
    ir_end(ir);
    return ir_read(ir, quotient);
}

/* A GPU's float64 may be slower than its integers. */
static ir_value safe_quotient(const struct maths *m, ir_value a, ir_value b, bool floors)
{
    const ir_value divisor = safe_divisor(m, b);
    if (m->dtype == KILN_UINT8 && !m->target->is_gpu && ir_type_of(m->ir, b).lanes == 1)
        return named(m, divide_bytes(m->ir, a, divisor), "quotient");
    if (width(m) <= 16)
        return named(m, divide_as(m, KILN_FLOAT32, a, divisor, floors), "quotient");
    const bool has_fast_float64 = m->target->has_float64 && !m->target->is_gpu;
    if (width(m) == 32 && has_fast_float64)
        return named(m, divide_as(m, KILN_FLOAT64, a, divisor, floors), "quotient");
    if (has_fast_float64 && ir_type_of(m->ir, a).lanes > 1)
        return divide_wide(m, a, divisor, floors);
    if (m->target->is_gpu && width(m) == 64)
        return divide_wide_on_gpu(m, a, divisor);
    return named(m, divide_in_hardware(m, a, divisor, floors), "quotient");
}

/* A CPU rounds down as it divides, while a GPU mends a truncated quotient afterwards. */
static bool floors_at_once(const struct maths *m)
{
    return is_signed(m) && !m->target->is_gpu;
}

static bool floors_afterwards(const struct maths *m)
{
    return is_signed(m) && m->target->is_gpu;
}

ir_value integer_fmod(const struct maths *m, ir_value a, ir_value b)
{
    return rest_after(m, a, b, safe_quotient(m, a, b, false));
}

static ir_value floor_divide_by_any(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value safe = safe_quotient(m, a, b, floors_at_once(m));
    const ir_value quotient = choose(m, is_unsafe_divisor(m, b), integer_multiply(m, a, b), safe);
    if (!floors_afterwards(m))
        return quotient;
    return less_one_if(m, quotient, was_rounded_up(m, rest_after(m, a, b, safe), b));
}

static ir_value remainder_by_any(const struct maths *m, ir_value a, ir_value b)
{
    if (floors_at_once(m)) /* the product can overflow, though the remainder cannot */
        return integer_subtract(
            m, a, integer_multiply(m, safe_quotient(m, a, b, true), safe_divisor(m, b)));
    const ir_value remainder = integer_fmod(m, a, b);
    if (!floors_afterwards(m))
        return remainder;
    return add(m, remainder, choose(m, was_rounded_up(m, remainder, b), b, constant(m, 0)));
}

/* ---- By a power of two ---- */

typedef ir_value division(const struct maths *m, ir_value a, ir_value b);

static ir_value shift_down(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value bits = ir_unary(m->ir, IR_COUNT_ONES, integer_subtract(m, b, constant(m, 1)));
    return ir_binary(m->ir, IR_SHIFT_RIGHT, a, bits);
}

static ir_value low_bits(const struct maths *m, ir_value a, ir_value b)
{
    return ir_and(m->ir, a, integer_subtract(m, b, constant(m, 1)));
}

/* A divisor is an argument, so the kernel tests it. Only a CPU's vectors have enough to gain. */
static ir_value divide_quickest(const struct maths *m, ir_value a, ir_value b, division *by_power,
                                division *by_any)
{
    struct ir *ir = m->ir;
    const int lanes = ir_type_of(ir, a).lanes;
    if (m->target->is_gpu || lanes == 1 || ir_type_of(ir, b).lanes > 1)
        return by_any(m, a, b);
    const ir_value result = ir_variable(ir, "divided", a);
    ir_if(ir, both(m, ir_with(ir, IR_GREATER, b, 0), ir_with(ir, IR_EQUAL, low_bits(m, b, b), 0)));
    ir_assign(ir, result, by_power(m, a, b));
    ir_else(ir);
    ir_assign(ir, result, by_any(m, a, b));
    ir_end(ir);
    return ir_read(ir, result);
}

ir_value integer_floor_divide(const struct maths *m, ir_value a, ir_value b)
{
    return divide_quickest(m, a, b, shift_down, floor_divide_by_any);
}

ir_value integer_remainder(const struct maths *m, ir_value a, ir_value b)
{
    return divide_quickest(m, a, b, low_bits, remainder_by_any);
}
