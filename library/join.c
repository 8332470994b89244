/* Joining arrays along an axis, and taking them apart. */
#include "library/arrange.h"
#include "library/promotion.h"
#include "support/integers.h"

#include <inttypes.h>
#include <kiln/elementwise.h>

enum joint {
    JOINT_OLD_AXIS,
    JOINT_NEW_AXIS,
    JOINT_FLATTENED,
};

/* The shape that an array has as a part of the whole. */
static kiln_list part_shape(const kiln_array *array, enum joint joint, int axis)
{
    if (joint == JOINT_FLATTENED)
        return KILN_SHAPE(kiln_size(array));
    return joint == JOINT_NEW_AXIS ? list_inserted(kiln_shape(array), axis, 1) : kiln_shape(array);
}

static kiln_status joined_shape(kiln_arrays arrays, enum joint joint, int axis, kiln_list *whole)
{
    const kiln_list first = kiln_shape(arrays.items[0]);
    *whole = part_shape(arrays.items[0], joint, axis);
    for (size_t i = 1; i < arrays.count; i++) {
        const kiln_list own = kiln_shape(arrays.items[i]);
        bool fits = joint == JOINT_FLATTENED || own.count == first.count;
        kiln_list part = fits ? part_shape(arrays.items[i], joint, axis) : own;
        if (fits &&
            __builtin_add_overflow(whole->items[axis], part.items[axis], &whole->items[axis]))
            return error_set(KILN_ERROR_LIMIT, "the joined axis is too long");
        part.items[axis] = whole->items[axis];
        if (!fits || !lists_equal(&part, whole))
            return error_set(KILN_ERROR_SHAPE, "shapes %s and %s do not join along axis %d",
                             shape_text(&first).text, shape_text(&own).text, axis);
    }
    return KILN_OK;
}

/* Releases all of the innermost scope's arrays but one, and leaves the scope open. */
static kiln_array *release_others(kiln_scope scope, kiln_array *array)
{
    array = kiln_scope_return(scope, array);
    kiln_scope_open();
    return array;
}

static kiln_array *join(kiln_arrays arrays, enum joint joint, int axis)
{
    kiln_list shape = {0};
    REQUIRE_OK(joined_shape(arrays, joint, axis, &shape));
    kiln_device *device = kiln_device_of(arrays.items[0]);
    kiln_dtype dtype = kiln_dtype_of(arrays.items[0]);
    for (size_t i = 1; i < arrays.count; i++)
        dtype = kiln_promote_types(dtype, kiln_dtype_of(arrays.items[i]));
    dtype = dtype_on_device(device, dtype);

    /* A long chain is evaluated on the way, and in place only if nothing holds its links. */
    const kiln_scope chain = kiln_scope_open();
    kiln_array *whole = node_unset(device, dtype, &shape);
    struct affine_map region = affine_identity();
    for (size_t i = 0; i < arrays.count; i++) {
        const kiln_list own = part_shape(arrays.items[i], joint, axis);
        kiln_array *part = array_reshaped(array_as(arrays.items[i], dtype), own);
        whole = release_others(chain, node_update(whole, part, region.start, region.step));
        region.start[axis] += own.items[axis];
    }
    return kiln_scope_return(chain, whole);
}

static kiln_array *join_checked(kiln_arrays arrays, enum joint joint,
                                const kiln_view_options *options)
{
    kiln_array *failure = arrays_failure(arrays);
    if (failure)
        return failure;
    kiln_list axes = {0};
    REQUIRE_OK(view_axes(options, &axes));
    if (joint == JOINT_OLD_AXIS && axes.given && axes.count == 0)
        return join(arrays, JOINT_FLATTENED, 0);

    const int rank = kiln_ndim(arrays.items[0]) + (joint == JOINT_NEW_AXIS);
    int axis = 0;
    REQUIRE_OK(rank_check(rank));
    REQUIRE_OK(axis_choose(&axes, 0, rank, &axis));
    return join(arrays, joint, axis);
}

kiln_array *(kiln_concat)(kiln_arrays arrays, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_concat");
    return call_end(call, join_checked(arrays, JOINT_OLD_AXIS, options));
}

kiln_array *(kiln_stack)(kiln_arrays arrays, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_stack");
    return call_end(call, join_checked(arrays, JOINT_NEW_AXIS, options));
}

/* Returns an error array, or NULL. */
static kiln_array *unstack(kiln_array *x, kiln_array **results, size_t count,
                           const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = kiln_shape(x);
    kiln_list axes = {0};
    int axis = 0;
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(axis_choose(&axes, 0, shape.count, &axis));
    if (count != (size_t)shape.items[axis])
        return array_fail(KILN_ERROR_SHAPE, "axis %d of shape %s does not have %zu slices", axis,
                          shape_text(&shape).text, count);
    for (size_t i = 0; results && i < count; i++)
        results[i] = array_reshaped(array_part(x, axis, (int64_t)i, 1), list_removed(shape, axis));
    return NULL;
}

kiln_status(kiln_unstack)(kiln_array *x, kiln_array **results, size_t count,
                          const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_unstack");
    return call_end_results(call, unstack(x, results, count, options), results, count);
}

/* ---- Differences ---- */

static kiln_array *with_ends(kiln_array *x, int axis, kiln_array *prepend, kiln_array *append)
{
    kiln_list slice_shape = kiln_shape(x);
    slice_shape.items[axis] = 1;
    kiln_array *const given[] = {prepend, x, append};
    kiln_array *parts[COUNT_OF(given)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i])
            parts[count++] =
                kiln_ndim(given[i]) ? given[i] : array_broadcast(given[i], slice_shape);
    return count == 1 ? x : kiln_concat(kiln_arrays_of(count, parts), KILN_AXIS(axis));
}

static kiln_array *diff(kiln_array *x, int64_t n, const kiln_diff_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_diff_options options = {0};
    int axis = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axis_choose(&options.axes, -1, kiln_ndim(x), &axis));
    if (n < 0)
        return array_fail(KILN_ERROR_ARGUMENT, "the order %" PRId64 " is negative", n);
    if (n == 0)
        return x;

    x = with_ends(x, axis, options.prepend, options.append);
    REQUIRE_ARRAY(x);
    const int64_t length = kiln_length(x, axis);
    if (n >= length || kiln_size(x) == 0)
        return array_part(x, axis, 0, larger(length - n, 0));
    for (int64_t i = 1; i <= n && !array_failed(x); i++) {
        kiln_array *next = array_part(x, axis, 1, length - i);
        kiln_array *here = array_part(x, axis, 0, length - i);
        x = kiln_dtype_of(x) == KILN_BOOL ? kiln_not_equal(next, here) : kiln_subtract(next, here);
    }
    return x;
}

kiln_array *(kiln_diff)(kiln_array *x, int64_t n, const kiln_diff_options *options)
{
    const kiln_scope call = call_begin("kiln_diff");
    return call_end(call, diff(x, n, options));
}
