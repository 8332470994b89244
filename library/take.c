/* Gathers along one axis. */
#include "library/arrange.h"
#include "library/promotion.h"
#include "support/dtype.h"

#include <inttypes.h>
#include <kiln/kiln.h>

/* Finds the axis to work on. With none given, `x` is flattened. */
static kiln_array *axis_or_flattened(kiln_array *x, const kiln_view_options *options, int *axis)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(axis_choose(&axes, 0, axes.given ? kiln_ndim(x) : 1, axis));
    return axes.given ? x : array_flattened(x);
}

static kiln_array *take(kiln_array *x, kiln_array *indices, const kiln_view_options *options)
{
    int axis = 0;
    x = axis_or_flattened(x, options, &axis);
    REQUIRE_ARRAY(x);
    const int64_t length = kiln_length(x, axis);
    return array_gathered(x, index_checked(indices, length, length), axis);
}

kiln_array *(kiln_take)(kiln_array *x, kiln_array *indices, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_take");
    return call_end(call, take(x, indices, options));
}

static kiln_array *take_along_axis(kiln_array *x, kiln_array *indices,
                                   const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    int axis = 0;
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(axis_choose(&axes, -1, kiln_ndim(x), &axis));
    const int64_t length = kiln_length(x, axis);
    kiln_array *positions = index_checked(indices, length, length);
    REQUIRE_ARRAY(positions);

    const kiln_list own = kiln_shape(x);
    const kiln_list index_shape = kiln_shape(indices);
    kiln_list shape = own;
    shape.items[axis] = 1;
    if (own.count != index_shape.count || shape_broadcast(&shape, &index_shape) != KILN_OK)
        return array_fail(KILN_ERROR_SHAPE, "indices of shape %s do not match %s beside axis %d",
                          shape_text(&index_shape).text, shape_text(&own).text, axis);
    return node_gather(x, positions, axis);
}

kiln_array *(kiln_take_along_axis)(kiln_array *x, kiln_array *indices,
                                   const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_take_along_axis");
    return call_end(call, take_along_axis(x, indices, options));
}

/* ---- Repeats ---- */

/* That an axis of this length can have each element repeated so often. */
static kiln_status count_check(int64_t count, int64_t length)
{
    int64_t total = 0;
    if (count < 0)
        return error_set(KILN_ERROR_ARGUMENT, "the count %" PRId64 " is negative", count);
    if (__builtin_mul_overflow(count, length, &total))
        return error_set(KILN_ERROR_LIMIT, "%" PRId64 " repeats of %" PRId64 " are too many", count,
                         length);
    return KILN_OK;
}

static kiln_array *repeat_evenly(kiln_array *x, int axis, int64_t count)
{
    kiln_list shape = kiln_shape(x);
    REQUIRE_OK(count_check(count, shape.items[axis]));
    shape.items[axis] *= count;

    /* The copies lie along a new axis. Joining the leading axes, or the last two, makes room. */
    if (shape.count == KILN_MAX_RANK) {
        const int first = axis >= 2 ? 0 : KILN_MAX_RANK - 2;
        const kiln_list pair = KILN_LIST(first, first + 1);
        x = array_merged(x, &pair, first);
        axis -= axis >= 2;
        REQUIRE_ARRAY(x);
    }
    kiln_array *single = array_reshaped(x, list_inserted(kiln_shape(x), axis + 1, 1));
    return array_reshaped(array_broadcast(single, list_inserted(kiln_shape(x), axis + 1, count)),
                          shape);
}

static kiln_array *repeat_each(kiln_array *x, int axis, kiln_array *counts)
{
    const int64_t length = kiln_length(x, axis);
    const kiln_list shape = kiln_shape(counts);
    if (shape.count != 1 || shape.items[0] != length)
        return array_fail(KILN_ERROR_SHAPE, "counts of shape %s do not match an axis of %" PRId64,
                          shape_text(&shape).text, length);
    if (length == 0)
        return x;

    /* The greatest count shows whether the total has overflowed. */
    kiln_array *ends = kiln_cumulative_sum(counts);
    kiln_array *facts =
        kiln_stack(KILN_ARRAYS(kiln_min(counts), kiln_max(counts), kiln_slice(ends, KILN_AT(-1))));
    struct {
        int64_t least, greatest, total;
    } found = {0};
    REQUIRE_OK(kiln_eval(ends, facts));
    REQUIRE_OK(kiln_to_host(facts, &found, KILN_INT64, 3));
    REQUIRE_OK(count_check(found.least, length));
    REQUIRE_OK(count_check(found.greatest, length));

    kiln_array *places = node_iota(kiln_device_of(counts), KILN_INT64, found.total);
    return array_gathered(x, kiln_searchsorted(ends, places, .side = KILN_SIDE_RIGHT), axis);
}

static kiln_array *repeat(kiln_array *x, kiln_operand repeats, const kiln_view_options *options)
{
    int axis = 0;
    x = axis_or_flattened(x, options, &axis);
    REQUIRE_ARRAY(x);
    if (operand_failed(repeats))
        return operand_error(repeats);
    const kiln_dtype dtype = operands_result_type(&repeats, 1);
    if (dtype_is_inexact(dtype))
        return array_fail(KILN_ERROR_TYPE, "counts must be integers, not %s", dtypes[dtype].name);

    kiln_array *counts = operand_as(repeats, KILN_INT64, kiln_device_of(x));
    REQUIRE_ARRAY(counts);
    if (repeats.kind != KILN_OPERAND_ARRAY)
        return repeat_evenly(x, axis, repeats.as.integer);
    if (kiln_size(counts) != 1)
        return repeat_each(x, axis, counts);
    int64_t count = 0;
    REQUIRE_OK(kiln_to_int64(counts, &count));
    return repeat_evenly(x, axis, count);
}

kiln_array *(kiln_repeat)(kiln_array *x, kiln_operand repeats, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_repeat");
    return call_end(call, repeat(x, repeats, options));
}
