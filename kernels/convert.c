/* Changing an element's type: by value, and by bits. */
#include "kernels/element.h"
#include "kernels/maths/half.h"
#include "kernels/packed.h"

#include <kiln/elementwise.h>

#include <math.h>

/* C leaves a float outside the integer's range undefined, so such a one is never converted. */
static ir_value clamp_to_integer(const struct maths *m, ir_value x, kiln_dtype dtype)
{
    const enum ir_kind kind = element_value_kind(dtype);
    const kiln_integer_info limits = kiln_iinfo(dtype);
    /* Both are powers of two or zero, which every float type holds. */
    const double lowest = (double)limits.min;
    const double too_large = ldexp(1, limits.min < 0 ? limits.bits - 1 : limits.bits);

    const ir_value raised = at_least(m, x, lowest);
    const ir_value fits = below(m, raised, too_large);
    const ir_value converted = ir_convert(m->ir, choose(m, fits, raised, number(m, 0)), kind);
    const ir_value overflows = ir_binary(m->ir, IR_GREATER_EQUAL, x, number(m, too_large));
    return choose(m, overflows, ir_integer(m->ir, kind, (int64_t)limits.max), converted);
}

/* The low bits of clamp_to_integer() for int32, in fewer steps: its limits end as 0 and -1 do. */
static ir_value wrap_to_narrow_integer(const struct maths *m, ir_value x, enum ir_kind kind)
{
    const ir_value raised = choose(m, above(m, x, -0x1p31), x, number(m, -0x1p31));
    const ir_value inside = choose(m, below(m, raised, 0x1p31), raised, number(m, -1));
    return ir_convert(m->ir, ir_convert(m->ir, inside, IR_I32), kind);
}

/* NVIDIA's conversion to int32 clamps by itself. */
static ir_value saturate_lanes(struct ir *ir, ir_value x)
{
    const int lanes = ir_type_of(ir, x).lanes;
    ir_value wholes[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        wholes[lane] = ir_saturate(ir, ir_lane(ir, x, lane));
    return ir_vector(ir, wholes, lanes);
}

static ir_value float_to_integer(const struct maths *m, ir_value x, kiln_dtype dtype)
{
    const enum ir_kind kind = element_value_kind(dtype);
    const bool is_narrow = dtypes[dtype].bytes < 4;
    if (m->target->has_ptx && m->precision->kind == IR_F32 && (is_narrow || dtype == KILN_INT32))
        return ir_convert(m->ir, saturate_lanes(m->ir, x), kind);
    return is_narrow ? wrap_to_narrow_integer(m, x, kind) : clamp_to_integer(m, x, dtype);
}

static ir_value convert_part(struct ir *ir, const struct target *target, ir_value x,
                             kiln_dtype from, kiln_dtype to)
{
    const enum ir_kind kind = element_value_kind(to);
    if (from == to)
        return x;
    if (to == KILN_BOOL && packing_suits(target, from, ir_type_of(ir, x).lanes))
        return packed_compare(ir, IR_NOT_EQUAL, x, ir_integer_like(ir, x, 0));
    if (dtype_is_inexact(from) && dtype_is_integer(to)) {
        const struct maths m = maths_for(ir, target, from);
        return float_to_integer(&m, x, to);
    }
    if (to == KILN_FLOAT16 && dtypes[from].bytes > 1) {
        /* A float64 rounds in its own precision: by way of float32 it would round twice. An
         * integer that float32 has to round is too large for float16 anyway. */
        const kiln_dtype wide = from == KILN_FLOAT64 ? KILN_FLOAT64 : KILN_FLOAT32;
        const struct maths m = maths_for(ir, target, wide);
        x = half_round(&m, ir_convert(ir, x, element_value_kind(wide)));
    }
    return ir_convert(ir, x, kind);
}

struct element element_convert(struct ir *ir, const struct target *target, struct element value,
                               kiln_dtype dtype)
{
    const kiln_dtype from = dtypes[value.dtype].part;
    const kiln_dtype to = dtypes[dtype].part;
    struct element result = {dtype, convert_part(ir, target, value.real, from, to), 0};
    if (dtype_is_complex(dtype) && value.imaginary)
        result.imaginary = convert_part(ir, target, value.imaginary, from, to);
    else if (dtype_is_complex(dtype))
        result.imaginary = ir_float(ir, element_value_kind(dtype), 0);
    else if (dtype == KILN_BOOL && value.imaginary)
        result.real = ir_binary(ir, IR_OR, result.real, ir_convert(ir, value.imaginary, IR_BOOL));
    return element_splat(ir, result, element_lanes(ir, value));
}

static ir_value widened_bits(struct ir *ir, ir_value part)
{
    return ir_convert(ir, ir_bitcast(ir, part, IR_U32), IR_U64);
}

static ir_value part_from_low_bits(struct ir *ir, ir_value bits)
{
    return ir_bitcast(ir, ir_convert(ir, bits, IR_U32), IR_F32);
}

struct element element_bitcast(struct ir *ir, const struct target *target, struct element value,
                               kiln_dtype dtype)
{
    if (value.dtype == dtype)
        return value;
    const struct maths m = maths_for(ir, target, KILN_FLOAT32);
    ir_value bits = value.real;
    if (value.dtype == KILN_FLOAT16) {
        bits = half_to_bits(&m, value.real);
    } else if (value.dtype == KILN_COMPLEX64) {
        const ir_value high = ir_with(ir, IR_SHIFT_LEFT, widened_bits(ir, value.imaginary), 32);
        bits = ir_binary(ir, IR_OR, high, widened_bits(ir, value.real));
    }

    if (dtype == KILN_FLOAT16)
        return (struct element){dtype, half_from_bits(&m, ir_bitcast(ir, bits, IR_U16)), 0};
    if (dtype == KILN_COMPLEX64) {
        const ir_value low = ir_bitcast(ir, bits, IR_U64);
        const ir_value high = ir_with(ir, IR_SHIFT_RIGHT, low, 32);
        return (struct element){dtype, part_from_low_bits(ir, low), part_from_low_bits(ir, high)};
    }
    return (struct element){dtype, ir_bitcast(ir, bits, element_value_kind(dtype)), 0};
}
