/* Division of floats, correctly rounded. A GPU has no instruction for it, so it pays to know what
 * the operands are like. */
#include "kernels/maths/real.h"

#include <float.h>

enum {
    FEWEST_SHARING_LANES = 4
};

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
static ir_value divide_any(const struct maths *m, ir_value a, ir_value b)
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

static ir_value divide_tiny(const struct maths *m, ir_value a, ir_value b)
{
    struct ir *ir = m->ir;
    if (!m->target->is_gpu || !m->target->has_fma || m->dtype != KILN_FLOAT32)
        return divide_any(m, a, b);
    const ir_value is_tiny = named(m, below(m, magnitude(m, a), TINY), "is_tiny");
    const ir_value magnified = named(m, choose(m, is_tiny, times(m, a, MAGNIFIER), a), "magnified");
    const ir_value quotient = divide_any(m, magnified, b);

    /* The zeros of a masked softmax need no shrinking. */
    const ir_value shrinks = both(m, is_tiny, is_false(m, equals(m, magnified, 0)));
    const ir_value result = ir_variable(ir, "quotient", quotient);
    ir_if(ir, ir_any(ir, shrinks));
    ir_assign(ir, result, choose(m, shrinks, shrink_quotient(m, quotient, magnified, b), quotient));
    ir_end(ir);
    return ir_read(ir, result);
}

/* ---- Many numerators over one divisor ---- */

typedef ir_value division(const struct maths *m, ir_value a, ir_value b);

/* Where a device rounds less well, the two ways would differ. */
static bool shares_divisor(const struct maths *m, ir_value a, ir_value b)
{
    return m->target->is_gpu && m->target->has_fma && m->target->rounds_exactly &&
           m->dtype == KILN_FLOAT32 && ir_type_of(m->ir, b).lanes == 1 &&
           ir_type_of(m->ir, a).lanes >= FEWEST_SHARING_LANES;
}

/* Whether no step towards the quotient left the normal range. An overflow has made it a NaN. */
static ir_value stayed_in_range(const struct maths *m, ir_value quotient, ir_value a,
                                ir_value reciprocal)
{
    const ir_value is_moderate =
        both(m, above(m, reciprocal, TINY), below(m, reciprocal, 1 / TINY));
    const ir_value least =
        times(m, ir_binary(m->ir, IR_MAXIMUM, reciprocal, number(m, 0x1p-20)), TINY);
    const ir_value is_large = ir_less(m->ir, least, magnitude(m, quotient));
    return both(m, is_moderate, ir_all(m->ir, either(m, is_large, equals(m, a, 0))));
}

/* A product with the rounded reciprocal, corrected once, is the rounded quotient. The correction is
 * subtracted, which keeps the sign of a zero over a positive number. */
static ir_value divide_quickest(const struct maths *m, ir_value a, ir_value b, division *otherwise)
{
    struct ir *ir = m->ir;
    if (!shares_divisor(m, a, b))
        return otherwise(m, a, b);
    const ir_value reciprocal = named(m, one_over(m, b), "reciprocal");
    const ir_value estimate = named(m, multiply(m, a, reciprocal), "estimate");
    const ir_value excess = named(m, fused(m, estimate, b, negated(m, a)), "excess");
    const ir_value corrected = fused(m, negated(m, excess), reciprocal, estimate);
    const ir_value quotient = ir_variable(ir, "quotient", corrected);
    ir_if(ir, is_false(m, stayed_in_range(m, corrected, a, reciprocal)));
    ir_assign(ir, quotient, otherwise(m, a, b));
    ir_end(ir);
    return ir_read(ir, quotient);
}

ir_value real_divide(const struct maths *m, ir_value a, ir_value b)
{
    return divide_quickest(m, a, b, divide_any);
}

ir_value real_divide_tiny(const struct maths *m, ir_value a, ir_value b)
{
    return divide_quickest(m, a, b, divide_tiny);
}
