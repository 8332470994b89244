/* Views that look past the ends of an axis: rolls, tiles and padding. */
#include "library/arrange.h"
#include "support/integers.h"

static kiln_array *extend(kiln_array *x, int axis, int64_t start, int64_t length,
                          enum extension extension)
{
    REQUIRE_ARRAY(x);
    kiln_list shape = kiln_shape(x);
    if (shape.items[axis] == 1) {
        shape.items[axis] = length;
        return array_broadcast(x, shape);
    }
    return node_extend(x, axis, start, length, extension);
}

/* ---- Rolls ---- */

static kiln_array *roll_axes(kiln_array *x, kiln_list shifts, kiln_list axes)
{
    REQUIRE_ARRAY(x);
    if (shifts.count != axes.count && shifts.count != 1 && axes.count != 1)
        return array_fail(KILN_ERROR_SHAPE, "shifts %s do not match axes %s",
                          shape_text(&shifts).text, shape_text(&axes).text);

    int64_t totals[KILN_MAX_RANK] = {0};
    for (int i = 0; i < (shifts.count == 1 ? axes.count : shifts.count); i++) {
        int axis = 0;
        REQUIRE_OK(axis_normalize(axes.items[axes.count > 1 ? i : 0], kiln_ndim(x), &axis));
        const int64_t length = kiln_size(x) > 0 ? kiln_length(x, axis) : 1;
        const int64_t shift = modulo(shifts.items[shifts.count > 1 ? i : 0], length);
        totals[axis] = (totals[axis] + shift) % length;
    }
    for (int axis = 0; axis < kiln_ndim(x); axis++) {
        /* The shorter way round, so that the planner sees a near neighbour as one. */
        const int64_t length = kiln_length(x, axis);
        const int64_t start = totals[axis] > length / 2 ? length - totals[axis] : -totals[axis];
        x = extend(x, axis, start, length, EXTEND_WRAP);
    }
    return x;
}

static kiln_array *roll(kiln_array *x, kiln_list shifts, const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(list_check(&shifts, "shifts"));
    if (axes.given)
        return roll_axes(x, shifts, axes);
    return array_reshaped(roll_axes(array_flattened(x), shifts, KILN_LIST(0)), kiln_shape(x));
}

kiln_array *(kiln_roll)(kiln_array *x, kiln_list shifts, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_roll");
    return call_end(call, roll(x, shifts, options));
}

/* ---- Tiles ---- */

static kiln_array *tile(kiln_array *x, kiln_list repetitions)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(list_check(&repetitions, "repetitions"));
    const int rank = (int)larger(kiln_ndim(x), repetitions.count);
    x = array_placed(x, rank - kiln_ndim(x), rank);
    REQUIRE_ARRAY(x);

    kiln_list shape = kiln_shape(x);
    for (int i = 0; i < repetitions.count; i++) {
        int64_t *length = &shape.items[rank - repetitions.count + i];
        if (repetitions.items[i] < 0)
            return array_fail(KILN_ERROR_ARGUMENT, "repetitions %s are negative",
                              shape_text(&repetitions).text);
        if (__builtin_mul_overflow(*length, repetitions.items[i], length))
            return array_fail(KILN_ERROR_LIMIT, "repetitions %s give too many elements",
                              shape_text(&repetitions).text);
    }
    for (int axis = 0; axis < rank; axis++)
        x = extend(x, axis, 0, shape.items[axis], EXTEND_WRAP);
    return x;
}

kiln_array *kiln_tile(kiln_array *x, kiln_list repetitions)
{
    const kiln_scope call = call_begin("kiln_tile");
    return call_end(call, tile(x, repetitions));
}

/* ---- Padding ---- */

static const enum extension extensions[] = {
    [KILN_BOUNDARY_EDGE] = EXTEND_EDGE,
    [KILN_BOUNDARY_WRAP] = EXTEND_WRAP,
    [KILN_BOUNDARY_REFLECT] = EXTEND_REFLECT,
    [KILN_BOUNDARY_SYMMETRIC] = EXTEND_SYMMETRIC,
};

/* Checks the widths, gives each axis its own, and adds them to the shape. */
static kiln_status widen(kiln_list *shape, kiln_list *widths)
{
    TRY(list_check(widths, "widths"));
    if (widths->count == 1)
        *widths = list_filled(shape->count, widths->items[0]);
    if (widths->count != shape->count)
        return error_set(KILN_ERROR_SHAPE, "widths %s do not match an array of %d axes",
                         shape_text(widths).text, shape->count);
    for (int axis = 0; axis < shape->count; axis++) {
        if (widths->items[axis] < 0)
            return error_set(KILN_ERROR_ARGUMENT, "widths %s are negative",
                             shape_text(widths).text);
        if (__builtin_add_overflow(shape->items[axis], widths->items[axis], &shape->items[axis]))
            return error_set(KILN_ERROR_LIMIT, "widths %s give too many elements",
                             shape_text(widths).text);
    }
    return KILN_OK;
}

static kiln_array *pad_constant(kiln_array *x, kiln_list shape, kiln_list before,
                                kiln_operand value)
{
    if (value.kind == KILN_OPERAND_NONE)
        value = kiln_operand_int(0);
    if (value.kind == KILN_OPERAND_ARRAY && kiln_ndim(value.as.array) > 0)
        return array_fail(KILN_ERROR_SHAPE, "the constant must have no axes, and has %d",
                          kiln_ndim(value.as.array));
    kiln_array *border = array_filled(value, kiln_dtype_of(x), kiln_device_of(x), shape);
    return node_update(border, x, before.items, affine_identity().step);
}

static kiln_array *pad(kiln_array *x, kiln_list before, kiln_list after,
                       const kiln_pad_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_pad_options options = {0};
    const kiln_list own = kiln_shape(x);
    kiln_list shape = own;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(widen(&shape, &before));
    REQUIRE_OK(widen(&shape, &after));

    if ((unsigned)options.mode >= COUNT_OF(extensions))
        return array_fail(KILN_ERROR_ARGUMENT, "%d is not a boundary", (int)options.mode);
    if (options.mode <= KILN_BOUNDARY_CONSTANT)
        return pad_constant(x, shape, before, options.constant_values);
    if (options.constant_values.kind != KILN_OPERAND_NONE)
        return array_fail(KILN_ERROR_ARGUMENT, "only the constant mode takes constant_values");

    for (int axis = 0; axis < own.count; axis++) {
        if (own.items[axis] == 0 && shape.items[axis] > 0)
            return array_fail(KILN_ERROR_SHAPE,
                              "axis %d of shape %s is empty, so only a constant can pad it", axis,
                              shape_text(&own).text);
        x = extend(x, axis, -before.items[axis], shape.items[axis], extensions[options.mode]);
    }
    return x;
}

kiln_array *(kiln_pad)(kiln_array *x, kiln_list before, kiln_list after,
                       const kiln_pad_options *options)
{
    const kiln_scope call = call_begin("kiln_pad");
    return call_end(call, pad(x, before, after, options));
}
