/* Chooses who computes each function: the driver, or a routine of this folder. */
#include "kernels/maths/maths.h"

static const struct precision float32 = {IR_F32, IR_U32, IR_I32, 23, 127};
static const struct precision float64 = {IR_F64, IR_U64, IR_I64, 52, 1023};

struct maths maths_for(struct ir *ir, const struct target *target, kiln_dtype dtype)
{
    const bool is_float64 = dtypes[dtype].part == KILN_FLOAT64;
    return (struct maths){ir, target, dtype, is_float64 ? &float64 : &float32};
}

ir_value apply(const struct maths *m, enum ir_op op, ir_value x)
{
    const bool is_circular = op == IR_SIN || op == IR_COS || op == IR_TAN;
    if (!is_circular || !(m->target->faults & FAULT_VECTOR_TRIGONOMETRY))
        return ir_unary(m->ir, op, x);
    const int lanes = ir_type_of(m->ir, x).lanes;
    ir_value results[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        results[lane] = ir_unary(m->ir, op, ir_lane(m->ir, x, lane));
    return ir_vector(m->ir, results, lanes);
}

ir_value apply_to_pair(const struct maths *m, enum ir_op op, ir_value a, ir_value b)
{
    return ir_binary(m->ir, op, a, b);
}

ir_value sine_of_small_angle(const struct maths *m, ir_value angle)
{
    return ir_unary(m->ir, IR_SIN, angle);
}
