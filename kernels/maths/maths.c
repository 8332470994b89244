/* Chooses who computes each function: the driver, or a routine of this folder.
 *
 * NVIDIA's driver uses special instructions that the IR cannot reach, and treats each lane as a
 * scalar. Others have one function for scalars and more for vectors, which are often slow and need
 * not agree, so they are called only where the device lacks what the routines need.
 */
#include "kernels/maths/routines.h"

static const struct precision float32 = {IR_F32, IR_U32, IR_I32, 23, 127};
static const struct precision float64 = {IR_F64, IR_U64, IR_I64, 52, 1023};

/* Every function that IEEE 754 leaves inexact, or that drivers are slow at, has a row. */
static const struct function {
    const char *name;
    ir_value (*unary)(const struct maths *m, ir_value x);
    ir_value (*binary)(const struct maths *m, ir_value a, ir_value b);
} functions[IR_OP_COUNT] = {
    [IR_FMOD] = {"fmod", .binary = routine_fmod},
    [IR_RSQRT] = {"rsqrt", .unary = routine_rsqrt},
    [IR_CBRT] = {"cbrt", .unary = routine_cbrt},
    [IR_HYPOT] = {"hypot", .binary = routine_hypot},
    [IR_POW] = {"pow", .binary = routine_pow},
    [IR_EXP] = {"exp", .unary = routine_exp},
    [IR_EXP2] = {"exp2", .unary = routine_exp2},
    [IR_EXPM1] = {"expm1", .unary = routine_expm1},
    [IR_LOG] = {"log", .unary = routine_log},
    [IR_LOG2] = {"log2", .unary = routine_log2},
    [IR_LOG10] = {"log10", .unary = routine_log10},
    [IR_LOG1P] = {"log1p", .unary = routine_log1p},
    [IR_SIN] = {"sin", .unary = routine_sin},
    [IR_COS] = {"cos", .unary = routine_cos},
    [IR_TAN] = {"tan", .unary = routine_tan},
    [IR_ASIN] = {"asin", .unary = routine_asin},
    [IR_ACOS] = {"acos", .unary = routine_acos},
    [IR_ATAN] = {"atan", .unary = routine_atan},
    [IR_ATAN2] = {"atan2", .binary = routine_atan2},
    [IR_SINH] = {"sinh", .unary = routine_sinh},
    [IR_COSH] = {"cosh", .unary = routine_cosh},
    [IR_TANH] = {"tanh", .unary = routine_tanh},
    [IR_ASINH] = {"asinh", .unary = routine_asinh},
    [IR_ACOSH] = {"acosh", .unary = routine_acosh},
    [IR_ATANH] = {"atanh", .unary = routine_atanh},
    [IR_ERF] = {"erf", .unary = routine_erf},
    [IR_ERFC] = {"erfc", .unary = routine_erfc},
};

struct maths maths_for(struct ir *ir, const struct target *target, kiln_dtype dtype)
{
    const bool is_float64 = dtypes[dtype].part == KILN_FLOAT64;
    return (struct maths){ir, target, dtype, is_float64 ? &float64 : &float32};
}

bool uses_routines(const struct target *target)
{
    return target->has_fma && !target->has_ptx;
}

static bool needs_scalar_calls(const struct target *target, enum ir_op op)
{
    const bool is_circular = op == IR_SIN || op == IR_COS || op == IR_TAN;
    return !target->is_gpu || (is_circular && (target->faults & FAULT_VECTOR_TRIGONOMETRY));
}

ir_value apply_to_pair(const struct maths *m, enum ir_op op, ir_value a, ir_value b)
{
    const struct function *function = &functions[op];
    if (function->name && uses_routines(m->target))
        return named(m, b ? function->binary(m, a, b) : function->unary(m, a), function->name);
    if (function->name && needs_scalar_calls(m->target, op))
        return lane_by_lane(m, op, a, b);
    return b ? ir_binary(m->ir, op, a, b) : ir_unary(m->ir, op, a);
}

ir_value apply(const struct maths *m, enum ir_op op, ir_value x)
{
    return apply_to_pair(m, op, x, 0);
}

ir_value sine_of_small_angle(const struct maths *m, ir_value angle)
{
    return uses_routines(m->target) ? moderate_sin(m, angle) : apply(m, IR_SIN, angle);
}
