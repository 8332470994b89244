#include "kernels/folds/exponentials.h"

#include "kernels/operations.h"

#include <math.h>

/* float16 is rounded once, at the end. */
static ir_value apply(struct ir *ir, const struct folder *folder, enum operation operation,
                      ir_value a, ir_value b)
{
    const kiln_dtype dtype = folder->dtype == KILN_FLOAT64 ? KILN_FLOAT64 : KILN_FLOAT32;
    const struct element operands[] = {{dtype, .real = a}, {dtype, .real = b}};
    return operation_emit(ir, folder->job->target, operation, operands, dtype).real;
}

static ir_value number_like(struct ir *ir, ir_value like, double number)
{
    const struct ir_type type = ir_type_of(ir, like);
    return ir_splat(ir, ir_float(ir, type.kind, number), type.lanes);
}

static struct partial partial_about(ir_value peak, ir_value sum)
{
    return (struct partial){{[PART_REAL] = sum, [PART_TAG] = peak}};
}

struct partial exponentials_identity(struct ir *ir, const struct folder *folder, int lanes)
{
    const ir_value lowest = ir_float(ir, element_value_kind(folder->dtype), -INFINITY);
    const ir_value peak = ir_splat(ir, lowest, lanes);
    return partial_about(peak, number_like(ir, peak, 0));
}

struct partial exponentials_of_one(struct ir *ir, ir_value value)
{
    return partial_about(value, number_like(ir, value, 1));
}

static ir_value fold_to_lanes(struct ir *ir, const struct folder *folder, enum operation operation,
                              ir_value vector, int lanes)
{
    if (lanes > 1)
        return vector;
    ir_value total = ir_lane(ir, vector, 0);
    for (int lane = 1; lane < ir_type_of(ir, vector).lanes; lane++)
        total = apply(ir, folder, operation, total, ir_lane(ir, vector, lane));
    return total;
}

/* A stretch that is all masked out with -inf must come to 0, and not to NaN. */
static ir_value exponential_about(struct ir *ir, const struct folder *folder, ir_value value,
                                  ir_value peak)
{
    const ir_value is_masked = ir_binary(ir, IR_EQUAL, peak, number_like(ir, peak, -INFINITY));
    const ir_value shift = ir_select(ir, is_masked, number_like(ir, peak, 0), peak);
    return apply(ir, folder, OP_EXP, ir_subtract(ir, value, shift), 0);
}

struct partial exponentials_of(struct ir *ir, const struct folder *folder, const ir_value *values,
                               const ir_value *counts, int count, int lanes)
{
    ir_value peak = values[0];
    for (int i = 1; i < count; i++)
        peak = apply(ir, folder, OP_MAXIMUM, peak, values[i]);
    peak = fold_to_lanes(ir, folder, OP_MAXIMUM, peak, lanes);

    ir_value sum = 0;
    for (int i = 0; i < count; i++) {
        ir_value addend = exponential_about(ir, folder, values[i], peak);
        addend = ir_select(ir, counts[i], addend, number_like(ir, addend, 0));
        sum = sum ? ir_add(ir, sum, addend) : addend;
    }
    return partial_about(peak, fold_to_lanes(ir, folder, OP_ADD, sum, lanes));
}

static void scale_where(struct ir *ir, ir_value is_lower, ir_value scale, struct partial *partial)
{
    const ir_value factor = ir_select(ir, is_lower, scale, number_like(ir, scale, 1));
    ir_value *parts = partial->parts;
    parts[PART_REAL] = ir_multiply(ir, parts[PART_REAL], factor);
    if (parts[PART_REAL_ERROR])
        parts[PART_REAL_ERROR] = ir_multiply(ir, parts[PART_REAL_ERROR], factor);
}

void exponentials_align(struct ir *ir, const struct folder *folder, struct partial *a,
                        struct partial *b)
{
    const ir_value first = a->parts[PART_TAG];
    const ir_value second = b->parts[PART_TAG];
    const ir_value distance = ir_unary(ir, IR_FABS, ir_subtract(ir, first, second));
    const ir_value scale = apply(ir, folder, OP_EXP, ir_unary(ir, IR_NEGATE, distance), 0);
    scale_where(ir, ir_less(ir, first, second), scale, a);
    scale_where(ir, ir_less(ir, second, first), scale, b);
    a->parts[PART_TAG] = b->parts[PART_TAG] = apply(ir, folder, OP_MAXIMUM, first, second);
}

ir_value exponentials_about(struct ir *ir, const struct folder *folder, struct partial partial,
                            ir_value peak)
{
    return ir_multiply(ir, partial.parts[PART_REAL],
                       exponential_about(ir, folder, partial.parts[PART_TAG], peak));
}

/* If the peak is not finite the total is NaN, and so is every share. */
struct element exponentials_share(struct ir *ir, const struct folder *folder, ir_value value,
                                  ir_value own_peak, ir_value peak, ir_value total)
{
    const ir_value scale =
        own_peak == peak ? number_like(ir, peak, 1) : exponential_about(ir, folder, own_peak, peak);
    const ir_value share = ir_multiply(ir, exponential_about(ir, folder, value, own_peak),
                                       apply(ir, folder, OP_DIVIDE, scale, total));
    return (struct element){
        folder->dtype, .real = folder->dtype == KILN_FLOAT16 ? ir_round_half(ir, share) : share};
}

/* As written, the sum is NaN if the peak is not finite. */
ir_value exponentials_total(struct ir *ir, struct partial partial)
{
    const ir_value peak = partial.parts[PART_TAG];
    return ir_add(ir, partial.parts[PART_REAL], ir_subtract(ir, peak, peak));
}
