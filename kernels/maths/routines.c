#include "kernels/maths/routines.h"

ir_value polynomial(const struct maths *m, const struct polynomial polynomials[2], ir_value x)
{
    const struct polynomial *p = &polynomials[is_double(m)];
    ir_value sum = number(m, p->coefficients[p->terms - 1]);
    for (int term = p->terms - 2; term >= 0; term--)
        sum = fused(m, sum, x, number(m, p->coefficients[term]));
    return named(m, sum, "series");
}

ir_value odd_polynomial(const struct maths *m, const struct polynomial polynomials[2], ir_value x)
{
    const ir_value square = named(m, squared(m, x), "square");
    return fused(m, multiply(m, polynomial(m, polynomials, square), square), x, x);
}

/* ---- Pairs ---- */

struct pair pair_constant(const struct maths *m, double value, double rest)
{
    const double high = by_precision(m, (float)value, value);
    return (struct pair){number(m, high), number(m, value - high + rest)};
}

struct pair exact_sum(const struct maths *m, ir_value larger, ir_value smaller)
{
    const ir_value high = named(m, add(m, larger, smaller), "sum");
    return (struct pair){high, named(m, subtract(m, smaller, subtract(m, high, larger)), "error")};
}

struct pair exact_product(const struct maths *m, ir_value a, ir_value b)
{
    const ir_value high = named(m, multiply(m, a, b), "product");
    return (struct pair){high, named(m, fused(m, a, b, negated(m, high)), "error")};
}

struct pair pair_product(const struct maths *m, struct pair a, struct pair b)
{
    const struct pair product = exact_product(m, a.high, b.high);
    return (struct pair){product.high,
                         fused(m, a.low, b.high, fused(m, a.high, b.low, product.low))};
}

/* In a sum whose last place is 1, the hardware does the rounding. */
struct nearest nearest_integer(const struct maths *m, ir_value x, double factor, int bias)
{
    const double rounder = ldexp(1.5, m->precision->fraction_bits) + bias;
    const ir_value sum = named(m, fused(m, x, number(m, factor), number(m, rounder)), "shifted");
    return (struct nearest){named(m, plus(m, sum, -rounder), "whole"),
                            named(m, to_bits(m, sum), "bits")};
}

/* ---- The driver's scalar functions ---- */

static ir_value call_driver(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    return b ? ir_binary(ir, op, a, b) : ir_unary(ir, op, a);
}

static ir_value spill(const struct maths *m, ir_value value, int lanes)
{
    const ir_value array = ir_private_array(m->ir, m->precision->kind, lanes, "lanes");
    ir_store(m->ir, array, ir_integer(m->ir, IR_I32, 0), ir_splat(m->ir, value, lanes), IR_ALIGNED);
    return array;
}

/* A loop, because drivers inline each call, and sixteen copies take seconds to compile. */
ir_value lane_by_lane(const struct maths *m, enum ir_op op, ir_value a, ir_value b)
{
    struct ir *ir = m->ir;
    const int lanes = element_lanes(ir, (struct element){m->dtype, a, b});
    if (lanes == 1)
        return call_driver(ir, op, a, b);

    const ir_value firsts = spill(m, a, lanes);
    const ir_value seconds = b ? spill(m, b, lanes) : 0;
    const ir_value start = ir_integer(ir, IR_I32, 0);
    const ir_value lane =
        ir_for(ir, "lane", start, ir_integer(ir, IR_I32, lanes), ir_integer(ir, IR_I32, 1));
    const ir_value first = ir_load(ir, firsts, lane, 1, 0);
    const ir_value second = b ? ir_load(ir, seconds, lane, 1, 0) : 0;
    ir_store(ir, firsts, lane, call_driver(ir, op, first, second), 0);
    ir_end(ir);
    return ir_load(ir, firsts, start, lanes, IR_ALIGNED);
}
