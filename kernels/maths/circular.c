/* sin, cos and tan, from x = n pi/2 + r with a small r; and their inverses. */
#include "kernels/maths/routines.h"

/* What a double lacks of pi/2, and what two lack. */
static const double half_pi_rest = 6.123233995736766e-17;
static const double half_pi_last = -1.4973849048591698e-33;

/* The first bits of 2/pi, after a word of zeros for the places before the point. */
static const uint64_t two_over_pi[] = {0,
                                       0xa2f9836e4e441529,
                                       0xfc2757d1f534ddc0,
                                       0xdb6295993c439041,
                                       0xfe5163abdebbc561,
                                       0xb7246e3a424dd2e0,
                                       0x06492eea09d1921c,
                                       0xfe1deb1cb129a73e,
                                       0xe88235f52ebb4484,
                                       0xe99c7026b45f7e41,
                                       0x3991d639835339f4,
                                       0x9c845f8bbdf9283b,
                                       0x1ff897ffde05980f,
                                       0xef2f118b5a0a6d1f,
                                       0x6d367ecf27cb09b7,
                                       0x4f463f669e5fea2d,
                                       0x7527bac7ebe5f17b,
                                       0x3d0739f78a5292ea,
                                       0x6bfb5fb11f8d5d08,
                                       0x56033046fc7b6bab};

/* ---- Reduction ---- */

struct angle {
    ir_value quadrant; /* n, in its low bits */
    ir_value rest;     /* r */
};

/* Subtracts n pi/2 in three parts. The first step is exact, and cancels the leading digits. */
static struct angle reduce_moderate(const struct maths *m, ir_value x)
{
    const double first = by_precision(m, (float)M_PI_2, M_PI_2);
    const double second = by_precision(m, (float)(M_PI_2 - first), half_pi_rest);
    const double third = by_precision(m, M_PI_2 - first - second + half_pi_rest, half_pi_last);
    const struct nearest n = nearest_integer(m, x, M_2_PI, 0);
    ir_value r = fused(m, n.whole, number(m, -first), x);
    r = fused(m, n.whole, number(m, -second), r);
    return (struct angle){n.bits, fused(m, n.whole, number(m, -third), r)};
}

/* 64 bits of the table, from a bit that is `skip` words after `start`, which is below `limit`. */
static ir_value table_bits(struct ir *ir, ir_value start, int limit, int skip)
{
    ir_value words[2];
    for (int i = 0; i < 2; i++) {
        words[i] = ir_integer(ir, IR_U64, (int64_t)two_over_pi[skip + i]);
        for (int word = 1; 64 * word < limit; word++)
            words[i] = ir_select(ir, ir_with(ir, IR_LESS, start, 64L * word), words[i],
                                 ir_integer(ir, IR_U64, (int64_t)two_over_pi[word + skip + i]));
    }
    const ir_value shift = ir_name(ir, ir_with(ir, IR_AND, start, 63), "shift");
    const ir_value following =
        ir_binary(ir, IR_SHIFT_RIGHT, ir_with(ir, IR_SHIFT_RIGHT, words[1], 1),
                  ir_with(ir, IR_XOR, shift, 63));
    return ir_name(ir,
                   ir_binary(ir, IR_OR, ir_binary(ir, IR_SHIFT_LEFT, words[0], shift), following),
                   "window");
}

/* |x| 2/pi, modulo 4: two words of IR_U64, with the point after the first two bits. This is Payne
 * and Hanek's method: the bits of 2/pi that would give multiples of 4 are never looked at. */
static struct pair quarter_turns(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const int places = m->precision->fraction_bits;
    const int bias = m->precision->exponent_bias;
    const ir_value bits = ir_convert(ir, to_bits(m, magnitude(m, x)), IR_U64);
    const ir_value fraction = ir_with(ir, IR_AND, bits, (1LL << places) - 1);
    const ir_value digits = named(m, ir_with(ir, IR_OR, fraction, 1LL << places), "digits");
    const ir_value field = ir_with(ir, IR_SHIFT_RIGHT, bits, places);
    const ir_value start = named(m, ir_with(ir, IR_SUBTRACT, field, bias + places - 62), "start");

    ir_value window[3];
    for (int word = 0; word < 3; word++)
        window[word] = table_bits(ir, start, bias - places + 63, word);
    const ir_value middle = multiply(m, digits, window[1]);
    const ir_value low = add(m, middle, ir_binary(ir, IR_MULTIPLY_HIGH, digits, window[2]));
    const ir_value carry = ir_convert(ir, ir_less(ir, low, middle), IR_U64);
    const ir_value high =
        add(m, multiply(m, digits, window[0]), ir_binary(ir, IR_MULTIPLY_HIGH, digits, window[1]));
    return (struct pair){named(m, add(m, high, carry), "turns"), named(m, low, "turns_low")};
}

static struct angle reduce_huge(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const enum ir_kind kind = m->precision->kind;
    const struct pair turns = quarter_turns(m, x);
    const ir_value n = ir_with(ir, IR_SHIFT_RIGHT, ir_with(ir, IR_ADD, turns.high, 1LL << 61), 62);

    /* The distance to n, as a whole number of 2^-62 quarter turns and a fraction of one. */
    const ir_value offset =
        ir_bitcast(ir, subtract(m, turns.high, ir_with(ir, IR_SHIFT_LEFT, n, 62)), IR_I64);
    const ir_value low = ir_bitcast(ir, turns.low, IR_I64);
    const ir_value units =
        named(m, subtract(m, offset, ir_with(ir, IR_SHIFT_RIGHT, low, 63)), "units");
    const ir_value high = ir_convert(ir, units, kind);
    const ir_value lost = ir_convert(ir, subtract(m, units, ir_convert(ir, high, IR_I64)), kind);
    const struct pair distance =
        exact_sum(m, high, fused(m, ir_convert(ir, low, kind), number(m, 0x1p-64), lost));
    const struct pair r = pair_product(m, distance, pair_constant(m, M_PI_2, half_pi_rest));

    const ir_value is_negative = below(m, x, 0);
    const ir_value quadrant =
        ir_convert(ir, choose(m, is_negative, subtract(m, ir_integer(ir, IR_U64, 4), n), n),
                   m->precision->bits_kind);
    return (struct angle){
        quadrant, multiply(m, add(m, r.high, r.low), with_sign_of(m, number(m, 0x1p-62), x))};
}

/* Huge angles are rare and costly, so their code lies behind a branch. */
static struct angle reduce(const struct maths *m, ir_value x)
{
    struct ir *ir = m->ir;
    const struct angle moderate = reduce_moderate(m, x);
    const ir_value quadrant = ir_variable(ir, "quadrant", moderate.quadrant);
    const ir_value rest = ir_variable(ir, "rest", moderate.rest);
    const ir_value is_large = above(m, magnitude(m, x), by_precision(m, 1e5, 1e12));
    const ir_value is_huge = named(m, both(m, is_large, is_finite(m, x)), "is_huge");
    ir_if(ir, ir_any(ir, is_huge));
    const struct angle huge = reduce_huge(m, x);
    ir_assign(ir, quadrant, choose(m, is_huge, huge.quadrant, moderate.quadrant));
    ir_assign(ir, rest, choose(m, is_huge, huge.rest, moderate.rest));
    ir_end(ir);
    return (struct angle){ir_read(ir, quadrant), ir_read(ir, rest)};
}

/* ---- The functions ---- */

static ir_value small_sine(const struct maths *m, ir_value r)
{
    return named(m, odd_polynomial(m, sin_polynomials, r), "sine");
}

static ir_value small_cosine(const struct maths *m, ir_value r)
{
    const ir_value square = squared(m, r);
    return named(m, fused(m, square, polynomial(m, cos_polynomials, square), number(m, 1)),
                 "cosine");
}

static ir_value is_odd(const struct maths *m, ir_value quadrant)
{
    return ir_with(m->ir, IR_NOT_EQUAL, ir_with(m->ir, IR_AND, quadrant, 1), 0);
}

static ir_value sine_of(const struct maths *m, struct angle angle)
{
    const int sign_position = 8 * ir_kind_bytes(m->precision->kind) - 1;
    const ir_value sine = small_sine(m, angle.rest);
    const ir_value value = choose(m, is_odd(m, angle.quadrant), small_cosine(m, angle.rest), sine);
    const ir_value half_turns = ir_with(m->ir, IR_SHIFT_RIGHT, angle.quadrant, 1);
    const ir_value sign = ir_with(m->ir, IR_SHIFT_LEFT, half_turns, sign_position);
    return from_bits(m, ir_binary(m->ir, IR_XOR, to_bits(m, value), sign));
}

ir_value moderate_sin(const struct maths *m, ir_value x)
{
    return sine_of(m, reduce_moderate(m, x));
}

ir_value routine_sin(const struct maths *m, ir_value x)
{
    const ir_value sine = sine_of(m, reduce(m, x));
    return choose(m, equals(m, x, 0), x, sine);
}

ir_value routine_cos(const struct maths *m, ir_value x)
{
    struct angle angle = reduce(m, x);
    angle.quadrant = ir_with(m->ir, IR_ADD, angle.quadrant, 1);
    return sine_of(m, angle);
}

ir_value routine_tan(const struct maths *m, ir_value x)
{
    const struct angle angle = reduce(m, x);
    const ir_value sine = small_sine(m, angle.rest);
    const ir_value cosine = small_cosine(m, angle.rest);
    const ir_value is_turned = is_odd(m, angle.quadrant);
    const ir_value opposite = choose(m, is_turned, negated(m, cosine), sine);
    const ir_value tangent = divide(m, opposite, choose(m, is_turned, sine, cosine));
    return choose(m, equals(m, x, 0), x, tangent);
}

/* ---- Inverses ---- */

/* quarters * pi/2 - angle */
static ir_value complement(const struct maths *m, int quarters, ir_value angle)
{
    const struct pair whole = pair_constant(m, quarters * M_PI_2, quarters * half_pi_rest);
    return subtract(m, whole.high, subtract(m, angle, whole.low));
}

/* asin |x| up to a half. Beyond that, acos |x|, as twice asin(sqrt((1 - |x|) / 2)). */
static ir_value smaller_arc(const struct maths *m, ir_value x, ir_value is_far)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const ir_value root = ir_unary(m->ir, IR_SQRT, times(m, one_minus(m, size), 0.5));
    const ir_value sine = named(m, choose(m, is_far, root, size), "sine");
    const ir_value arc = named(m, odd_polynomial(m, asin_polynomials, sine), "arc");
    return named(m, choose(m, is_far, times(m, arc, 2), arc), "arc");
}

ir_value routine_asin(const struct maths *m, ir_value x)
{
    const ir_value is_far = named(m, above(m, magnitude(m, x), 0.5), "is_far");
    const ir_value arc = smaller_arc(m, x, is_far);
    return with_sign_of(m, choose(m, is_far, complement(m, 1, arc), arc), x);
}

ir_value routine_acos(const struct maths *m, ir_value x)
{
    const ir_value is_far = named(m, above(m, magnitude(m, x), 0.5), "is_far");
    const ir_value arc = smaller_arc(m, x, is_far);
    const ir_value far = choose(m, below(m, x, 0), complement(m, 2, arc), arc);
    return choose(m, is_far, far, complement(m, 1, with_sign_of(m, arc, x)));
}

/* The angle, up to pi/2, of a slope, or of its reciprocal where it is steep. */
static ir_value acute_angle(const struct maths *m, ir_value slope, ir_value is_steep)
{
    const ir_value angle =
        named(m, odd_polynomial(m, atan_polynomials, named(m, slope, "slope")), "angle");
    return named(m, choose(m, named(m, is_steep, "is_steep"), complement(m, 1, angle), angle),
                 "angle");
}

ir_value routine_atan(const struct maths *m, ir_value x)
{
    const ir_value size = named(m, magnitude(m, x), "size");
    const ir_value is_steep = above(m, size, 1);
    return with_sign_of(m, acute_angle(m, choose(m, is_steep, one_over(m, size), size), is_steep),
                        x);
}

ir_value routine_atan2(const struct maths *m, ir_value y, ir_value x)
{
    const ir_value rise = named(m, magnitude(m, y), "rise");
    const ir_value run = named(m, magnitude(m, x), "run");
    const ir_value is_steep = ir_less(m->ir, run, rise);
    const ir_value slope =
        divide(m, choose(m, is_steep, run, rise), choose(m, is_steep, rise, run));
    /* Two zeros, or two infinities, have an angle but no slope. */
    const ir_value of_equals = except(m, number(m, M_PI_4), equals(m, run, 0), 0);
    const ir_value acute = choose(m, ir_binary(m->ir, IR_EQUAL, rise, run), of_equals,
                                  acute_angle(m, slope, is_steep));
    return with_sign_of(m, choose(m, has_sign_bit(m, x), complement(m, 2, acute), acute), y);
}
