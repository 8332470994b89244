/* Arithmetic on complex numbers, their parts and their order. */
#include "kernels/maths/complex.h"

struct element complex_add(const struct maths *m, struct element a, struct element b)
{
    return complex_of(add(m, a.real, b.real), add(m, a.imaginary, b.imaginary));
}

struct element complex_subtract(const struct maths *m, struct element a, struct element b)
{
    return complex_of(subtract(m, a.real, b.real), subtract(m, a.imaginary, b.imaginary));
}

struct element complex_multiply(const struct maths *m, struct element a, struct element b)
{
    const ir_value real =
        subtract(m, multiply(m, a.real, b.real), multiply(m, a.imaginary, b.imaginary));
    return complex_of(real,
                      add(m, multiply(m, a.real, b.imaginary), multiply(m, a.imaginary, b.real)));
}

/* Smith's method: dividing through by the divisor's larger part keeps its square from overflowing.
 */
struct element complex_divide(const struct maths *m, struct element a, struct element b)
{
    const ir_value is_steep = ir_less(m->ir, magnitude(m, b.real), magnitude(m, b.imaginary));
    const ir_value major = choose(m, is_steep, b.imaginary, b.real);
    const ir_value minor = choose(m, is_steep, b.real, b.imaginary);
    const ir_value is_zero = both(m, equals(m, major, 0), equals(m, minor, 0));
    const ir_value ratio = divide(m, minor, major);
    const ir_value divisor = except(m, add(m, major, multiply(m, minor, ratio)), is_zero, 0);

    const ir_value real_part = multiply(m, a.real, ratio);
    const ir_value imaginary_part = multiply(m, a.imaginary, ratio);
    const struct element if_steep =
        complex_of(add(m, real_part, a.imaginary), subtract(m, imaginary_part, a.real));
    const struct element if_flat =
        complex_of(add(m, a.real, imaginary_part), subtract(m, a.imaginary, real_part));
    struct element dividend = element_select(m->ir, is_steep, if_steep, if_flat);
    dividend = element_select(m->ir, is_zero, a, dividend);
    return complex_of(divide(m, dividend.real, divisor), divide(m, dividend.imaginary, divisor));
}

struct element complex_negative(const struct maths *m, struct element z)
{
    return complex_of(negated(m, z.real), negated(m, z.imaginary));
}

struct element complex_square(const struct maths *m, struct element z)
{
    return complex_multiply(m, z, z);
}

struct element complex_reciprocal(const struct maths *m, struct element z)
{
    return complex_divide(m, complex_of(number(m, 1), number(m, 0)), z);
}

struct element complex_conj(const struct maths *m, struct element z)
{
    return complex_of(z.real, negated(m, z.imaginary));
}

struct element complex_real(const struct maths *m, struct element z)
{
    (void)m;
    return (struct element){.real = z.real};
}

struct element complex_imag(const struct maths *m, struct element z)
{
    (void)m;
    return (struct element){.real = z.imaginary};
}

struct element complex_abs(const struct maths *m, struct element z)
{
    return (struct element){.real = apply_to_pair(m, IR_HYPOT, z.real, z.imaginary)};
}

struct element complex_angle(const struct maths *m, struct element z)
{
    return (struct element){.real = apply_to_pair(m, IR_ATAN2, z.imaginary, z.real)};
}

/* One part of z / abs(z). As in NumPy, a number with one infinite part points along that axis. */
static ir_value direction(const struct maths *m, ir_value part, ir_value other, ir_value size)
{
    const ir_value if_infinite =
        except(m, with_sign_of(m, number(m, 1), part), is_infinite(m, other), NAN);
    const ir_value is_zero = either(m, equals(m, size, 0), is_infinite(m, other));
    return choose(m, is_infinite(m, part), if_infinite,
                  except(m, divide(m, part, size), is_zero, 0));
}

struct element complex_sign(const struct maths *m, struct element z)
{
    const ir_value size = complex_abs(m, z).real;
    return complex_of(direction(m, z.real, z.imaginary, size),
                      direction(m, z.imaginary, z.real, size));
}

struct element complex_round(const struct maths *m, struct element z)
{
    return complex_of(apply(m, IR_RINT, z.real), apply(m, IR_RINT, z.imaginary));
}

struct element complex_isnan(const struct maths *m, struct element z)
{
    return (struct element){.real = either(m, is_nan(m, z.real), is_nan(m, z.imaginary))};
}

struct element complex_isinf(const struct maths *m, struct element z)
{
    return (struct element){.real = either(m, is_infinite(m, z.real), is_infinite(m, z.imaginary))};
}

struct element complex_isfinite(const struct maths *m, struct element z)
{
    return (struct element){.real = both(m, is_finite(m, z.real), is_finite(m, z.imaginary))};
}

/* ---- Order ---- */

struct element complex_equal(const struct maths *m, struct element a, struct element b)
{
    const ir_value same_real = ir_binary(m->ir, IR_EQUAL, a.real, b.real);
    return (struct element){
        .real = both(m, same_real, ir_binary(m->ir, IR_EQUAL, a.imaginary, b.imaginary))};
}

struct element complex_not_equal(const struct maths *m, struct element a, struct element b)
{
    return (struct element){.real = is_false(m, complex_equal(m, a, b).real)};
}

/* `tie_break` compares the imaginary parts. A NaN in any part makes the answer false. */
static struct element precedes(const struct maths *m, struct element a, struct element b,
                               enum ir_op tie_break)
{
    const ir_value has_nan = either(m, is_nan(m, a.imaginary), is_nan(m, b.imaginary));
    const ir_value by_real = both(m, ir_less(m->ir, a.real, b.real), is_false(m, has_nan));
    const ir_value is_tie = ir_binary(m->ir, IR_EQUAL, a.real, b.real);
    const ir_value by_imaginary =
        both(m, is_tie, ir_binary(m->ir, tie_break, a.imaginary, b.imaginary));
    return (struct element){.real = either(m, by_real, by_imaginary)};
}

struct element complex_less(const struct maths *m, struct element a, struct element b)
{
    return precedes(m, a, b, IR_LESS);
}

struct element complex_less_equal(const struct maths *m, struct element a, struct element b)
{
    return precedes(m, a, b, IR_LESS_EQUAL);
}

struct element complex_greater(const struct maths *m, struct element a, struct element b)
{
    return precedes(m, b, a, IR_LESS);
}

struct element complex_greater_equal(const struct maths *m, struct element a, struct element b)
{
    return precedes(m, b, a, IR_LESS_EQUAL);
}

struct element complex_minimum(const struct maths *m, struct element a, struct element b)
{
    const ir_value wins = either(m, complex_isnan(m, a).real, complex_less_equal(m, a, b).real);
    return element_select(m->ir, wins, a, b);
}

struct element complex_maximum(const struct maths *m, struct element a, struct element b)
{
    const ir_value wins = either(m, complex_isnan(m, a).real, complex_greater_equal(m, a, b).real);
    return element_select(m->ir, wins, a, b);
}
