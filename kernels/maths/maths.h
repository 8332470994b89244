/* What every file in this folder writes its formulas with: a builder for one type, short names for
 * its arithmetic, and the functions of real analysis. */
#ifndef KERNELS_MATHS_MATHS_H
#define KERNELS_MATHS_MATHS_H

#include "kernels/element.h"

#include <math.h>

/* A float format that values are computed in. */
struct precision {
    enum ir_kind kind;
    enum ir_kind bits_kind; /* the unsigned and signed integers of the same width */
    enum ir_kind signed_kind;
    int fraction_bits;
    int exponent_bias;
};

struct maths {
    struct ir *ir;
    const struct target *target;
    kiln_dtype dtype;
    const struct precision *precision; /* float32, unless the type's parts are float64 */
};

struct maths maths_for(struct ir *ir, const struct target *target, kiln_dtype dtype);

/* Whether apply() prefers this folder's routines to the driver's functions. */
bool uses_routines(const struct target *target);
/* An operation of the IR. Where the driver's version of a function is slow, wrong or depends on
 * the number of lanes, this emits another. */
ir_value apply(const struct maths *m, enum ir_op op, ir_value x);
ir_value apply_to_pair(const struct maths *m, enum ir_op op, ir_value a, ir_value b);
/* The sine of an angle that is known to be within a few turns of zero. */
ir_value sine_of_small_angle(const struct maths *m, ir_value angle);

/* Suggests the value's name in printed kernels. */
static inline ir_value named(const struct maths *m, ir_value value, const char *name)
{
    return ir_name(m->ir, value, name);
}

/* ---- Floats ---- */

static inline bool is_double(const struct maths *m)
{
    return m->precision->kind == IR_F64;
}

static inline ir_value number(const struct maths *m, double value)
{
    return ir_float(m->ir, m->precision->kind, value);
}

static inline ir_value add(const struct maths *m, ir_value a, ir_value b)
{
    return ir_add(m->ir, a, b);
}

static inline ir_value subtract(const struct maths *m, ir_value a, ir_value b)
{
    return ir_subtract(m->ir, a, b);
}

static inline ir_value multiply(const struct maths *m, ir_value a, ir_value b)
{
    return ir_multiply(m->ir, a, b);
}

static inline ir_value divide(const struct maths *m, ir_value a, ir_value b)
{
    return ir_binary(m->ir, IR_DIVIDE, a, b);
}

/* a * b + c, rounded once. */
static inline ir_value fused(const struct maths *m, ir_value a, ir_value b, ir_value c)
{
    return ir_fma(m->ir, a, b, c);
}

static inline ir_value plus(const struct maths *m, ir_value x, double value)
{
    return value < 0 ? subtract(m, x, number(m, -value)) : add(m, x, number(m, value));
}

static inline ir_value times(const struct maths *m, ir_value x, double value)
{
    return multiply(m, x, number(m, value));
}

static inline ir_value one_minus(const struct maths *m, ir_value x)
{
    return subtract(m, number(m, 1), x);
}

static inline ir_value one_over(const struct maths *m, ir_value x)
{
    return divide(m, number(m, 1), x);
}

static inline ir_value squared(const struct maths *m, ir_value x)
{
    return multiply(m, x, x);
}

static inline ir_value negated(const struct maths *m, ir_value x)
{
    return ir_unary(m->ir, IR_NEGATE, x);
}

static inline ir_value magnitude(const struct maths *m, ir_value x)
{
    return ir_unary(m->ir, IR_FABS, x);
}

static inline ir_value with_sign_of(const struct maths *m, ir_value x, ir_value sign)
{
    return ir_binary(m->ir, IR_COPYSIGN, x, sign);
}

static inline ir_value to_bits(const struct maths *m, ir_value x)
{
    return ir_bitcast(m->ir, x, m->precision->bits_kind);
}

static inline ir_value from_bits(const struct maths *m, ir_value bits)
{
    return ir_bitcast(m->ir, bits, m->precision->kind);
}

/* ---- Conditions ---- */

static inline ir_value choose(const struct maths *m, ir_value condition, ir_value if_true,
                              ir_value if_false)
{
    return ir_select(m->ir, condition, if_true, if_false);
}

/* `x`, but `value` where the condition holds: a special case. */
static inline ir_value except(const struct maths *m, ir_value x, ir_value condition, double value)
{
    return choose(m, condition, number(m, value), x);
}

static inline ir_value both(const struct maths *m, ir_value a, ir_value b)
{
    return ir_and(m->ir, a, b);
}

static inline ir_value either(const struct maths *m, ir_value a, ir_value b)
{
    return ir_binary(m->ir, IR_OR, a, b);
}

static inline ir_value is_false(const struct maths *m, ir_value condition)
{
    return ir_unary(m->ir, IR_NOT, condition);
}

static inline ir_value below(const struct maths *m, ir_value x, double value)
{
    return ir_less(m->ir, x, number(m, value));
}

static inline ir_value above(const struct maths *m, ir_value x, double value)
{
    return ir_binary(m->ir, IR_GREATER, x, number(m, value));
}

static inline ir_value equals(const struct maths *m, ir_value x, double value)
{
    return ir_binary(m->ir, IR_EQUAL, x, number(m, value));
}

static inline ir_value is_nan(const struct maths *m, ir_value x)
{
    return ir_binary(m->ir, IR_NOT_EQUAL, x, x);
}

static inline ir_value is_infinite(const struct maths *m, ir_value x)
{
    return equals(m, magnitude(m, x), INFINITY);
}

static inline ir_value is_finite(const struct maths *m, ir_value x)
{
    return below(m, magnitude(m, x), INFINITY);
}

static inline ir_value has_sign_bit(const struct maths *m, ir_value x)
{
    return ir_with(m->ir, IR_LESS, ir_bitcast(m->ir, x, m->precision->signed_kind), 0);
}

/* Both let a NaN through. */
static inline ir_value at_least(const struct maths *m, ir_value x, double value)
{
    return except(m, x, below(m, x, value), value);
}

static inline ir_value at_most(const struct maths *m, ir_value x, double value)
{
    return except(m, x, above(m, x, value), value);
}

#endif
