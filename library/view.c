/* Views that change the shape, or the order of axes or elements. */
#include "library/arrange.h"
#include "support/integers.h"

#include <inttypes.h>

/* ---- Shape ---- */

static kiln_array *reshape(kiln_array *x, kiln_list shape)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(list_check(&shape, "shape"));
    kiln_list known = shape;
    int unknown = -1;
    for (int axis = 0; axis < shape.count; axis++) {
        if (shape.items[axis] != -1)
            continue;
        if (unknown >= 0)
            return array_fail(KILN_ERROR_SHAPE, "shape %s has more than one -1",
                              shape_text(&shape).text);
        unknown = axis;
        known.items[axis] = 1;
    }

    int64_t size = 0;
    REQUIRE_OK(shape_check(&known, &size));
    if (unknown < 0 ? size != kiln_size(x) : size == 0 || kiln_size(x) % size != 0) {
        const kiln_list own = kiln_shape(x);
        return array_fail(KILN_ERROR_SHAPE, "cannot reshape %s to %s", shape_text(&own).text,
                          shape_text(&shape).text);
    }
    if (unknown >= 0)
        known.items[unknown] = kiln_size(x) / size;
    return array_reshaped(x, known);
}

kiln_array *kiln_reshape(kiln_array *x, kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_reshape");
    return call_end(call, reshape(x, shape));
}

static kiln_array *expand_dims(kiln_array *x, const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    REQUIRE_OK(view_axes(options, &axes));
    if (!axes.given)
        axes = KILN_LIST(0);
    const int rank = kiln_ndim(x) + axes.count;
    unsigned added = 0;
    REQUIRE_OK(rank_check(rank));
    REQUIRE_OK(axes_mask(&axes, rank, &added));

    kiln_list shape = kiln_shape(x);
    for (int axis = 0; axis < rank; axis++)
        if (added >> axis & 1)
            shape = list_inserted(shape, axis, 1);
    return array_reshaped(x, shape);
}

kiln_array *(kiln_expand_dims)(kiln_array *x, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_expand_dims");
    return call_end(call, expand_dims(x, options));
}

static kiln_array *squeeze(kiln_array *x, const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    unsigned chosen = 0;
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(axes_mask(&axes, kiln_ndim(x), &chosen));

    const kiln_list own = kiln_shape(x);
    kiln_list shape = own;
    for (int axis = own.count - 1; axis >= 0; axis--) {
        if (!(chosen >> axis & 1))
            continue;
        if (own.items[axis] == 1)
            shape = list_removed(shape, axis);
        else if (axes.given)
            return array_fail(KILN_ERROR_SHAPE, "axis %d of shape %s does not have length 1", axis,
                              shape_text(&own).text);
    }
    return array_reshaped(x, shape);
}

kiln_array *(kiln_squeeze)(kiln_array *x, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_squeeze");
    return call_end(call, squeeze(x, options));
}

kiln_array *kiln_broadcast_to(kiln_array *x, kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_broadcast_to");
    return call_end(call, array_broadcast(x, shape));
}

/* Returns an error array, or NULL. */
static kiln_array *broadcast_arrays(kiln_arrays arrays, kiln_array **results)
{
    kiln_array *failure = arrays_failure(arrays);
    if (failure || !results)
        return failure;
    kiln_list shape = KILN_SHAPE();
    for (size_t i = 0; i < arrays.count; i++) {
        const kiln_list own = kiln_shape(arrays.items[i]);
        REQUIRE_OK(shape_broadcast(&shape, &own));
    }
    for (size_t i = 0; i < arrays.count; i++)
        results[i] = array_broadcast(arrays.items[i], shape);
    return NULL;
}

kiln_status kiln_broadcast_arrays(kiln_arrays arrays, kiln_array **results)
{
    const kiln_scope call = call_begin("kiln_broadcast_arrays");
    return call_end_results(call, broadcast_arrays(arrays, results), results, arrays.count);
}

/* ---- Order ---- */

static kiln_array *permute_dims(kiln_array *x, kiln_list axes)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(list_check(&axes, "axes"));
    if (axes.count != kiln_ndim(x))
        return array_fail(KILN_ERROR_SHAPE, "%s is not an order of %d axes", shape_text(&axes).text,
                          kiln_ndim(x));
    REQUIRE_OK(axes_normalize(&axes, kiln_ndim(x)));
    return array_permuted(x, axes);
}

kiln_array *kiln_permute_dims(kiln_array *x, kiln_list axes)
{
    const kiln_scope call = call_begin("kiln_permute_dims");
    return call_end(call, permute_dims(x, axes));
}

kiln_array *kiln_transpose(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_transpose");
    kiln_list order = KILN_LIST();
    for (int axis = 0; axis < kiln_ndim(x); axis++)
        order = list_inserted(order, 0, axis);
    return call_end(call, array_permuted(x, order));
}

static kiln_array *moveaxis(kiln_array *x, kiln_list source, kiln_list destination)
{
    REQUIRE_ARRAY(x);
    const int rank = kiln_ndim(x);
    REQUIRE_OK(axes_normalize(&source, rank));
    REQUIRE_OK(axes_normalize(&destination, rank));
    if (source.count != destination.count)
        return array_fail(KILN_ERROR_SHAPE, "cannot move axes %s to places %s",
                          shape_text(&source).text, shape_text(&destination).text);

    kiln_list order = list_filled(rank, -1);
    bool moved[KILN_MAX_RANK] = {false};
    for (int i = 0; i < source.count; i++) {
        order.items[destination.items[i]] = source.items[i];
        moved[source.items[i]] = true;
    }
    int place = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (moved[axis])
            continue;
        while (order.items[place] >= 0)
            place++;
        order.items[place] = axis;
    }
    return array_permuted(x, order);
}

kiln_array *kiln_moveaxis(kiln_array *x, kiln_list source, kiln_list destination)
{
    const kiln_scope call = call_begin("kiln_moveaxis");
    return call_end(call, moveaxis(x, source, destination));
}

static kiln_array *matrix_transpose(kiln_array *x)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = kiln_shape(x);
    if (shape.count < 2)
        return array_fail(KILN_ERROR_SHAPE, "shape %s has fewer than two axes",
                          shape_text(&shape).text);
    return moveaxis(x, KILN_LIST(-1), KILN_LIST(-2));
}

kiln_array *kiln_matrix_transpose(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_matrix_transpose");
    return call_end(call, matrix_transpose(x));
}

static kiln_array *flip(kiln_array *x, const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    kiln_list axes = {0};
    unsigned flipped = 0;
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(axes_mask(&axes, kiln_ndim(x), &flipped));

    const kiln_list shape = kiln_shape(x);
    struct affine_map map = affine_identity();
    for (int axis = 0; axis < shape.count; axis++) {
        if (flipped >> axis & 1 && shape.items[axis] > 1) {
            map.start[axis] = shape.items[axis] - 1;
            map.step[axis] = -1;
        }
    }
    return node_affine(x, &shape, &map);
}

kiln_array *(kiln_flip)(kiln_array *x, const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_flip");
    return call_end(call, flip(x, options));
}

/* ---- Views in which two axes meet ---- */

static kiln_array *diagonal(kiln_array *x, const kiln_diagonal_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_diagonal_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    kiln_list axes = options.axes.given ? options.axes : KILN_LIST(0, 1);
    REQUIRE_OK(axes_normalize(&axes, kiln_ndim(x)));
    if (axes.count != 2)
        return array_fail(KILN_ERROR_SHAPE, "takes two axes, not %d", axes.count);

    const int64_t rows = kiln_length(x, (int)axes.items[0]);
    const int64_t columns = kiln_length(x, (int)axes.items[1]);
    const int64_t offset = clamped(options.offset, -rows, columns);
    const int64_t first_row = larger(-offset, 0);
    const int64_t first_column = larger(offset, 0);

    /* An axis of a view moves along one axis of its operand, so the two are made one first. */
    const int last = kiln_ndim(x) - 2;
    kiln_array *flat = array_merged(x, &axes, last);
    kiln_list shape = kiln_shape(flat);
    struct affine_map map = affine_identity();
    shape.items[last] = smaller(rows - first_row, columns - first_column);
    map.start[last] = first_row * columns + first_column;
    map.step[last] = columns + 1;
    return node_affine(flat, &shape, &map);
}

kiln_array *(kiln_diagonal)(kiln_array *x, const kiln_diagonal_options *options)
{
    const kiln_scope call = call_begin("kiln_diagonal");
    return call_end(call, diagonal(x, options));
}

static kiln_array *sliding_windows(kiln_array *x, kiln_list window,
                                   const kiln_view_options *options)
{
    REQUIRE_ARRAY(x);
    const int rank = kiln_ndim(x);
    kiln_list axes = {0};
    REQUIRE_OK(view_axes(options, &axes));
    REQUIRE_OK(list_check(&window, "window shape"));
    if (window.count != (axes.given ? axes.count : rank))
        return array_fail(KILN_ERROR_SHAPE,
                          "window %s does not have one length for each of %d axes",
                          shape_text(&window).text, axes.given ? axes.count : rank);
    REQUIRE_OK(rank_check(rank + window.count));

    kiln_list shape = kiln_shape(x);
    struct affine_map map = affine_identity();
    for (int i = 0; i < window.count; i++) {
        int axis = 0;
        REQUIRE_OK(axis_normalize(axes.given ? axes.items[i] : i, rank, &axis));
        if (window.items[i] < 1 || window.items[i] > shape.items[axis])
            return array_fail(KILN_ERROR_SHAPE,
                              "a window of %" PRId64 " does not fit axis %d, of length %" PRId64,
                              window.items[i], axis, shape.items[axis]);
        shape.items[axis] -= window.items[i] - 1;
        shape.items[shape.count++] = window.items[i];
        map.axis[rank + i] = (int8_t)axis;
    }
    return node_affine(x, &shape, &map);
}

kiln_array *(kiln_sliding_window_view)(kiln_array *x, kiln_list window_shape,
                                       const kiln_view_options *options)
{
    const kiln_scope call = call_begin("kiln_sliding_window_view");
    return call_end(call, sliding_windows(x, window_shape, options));
}
