#include "library/arrange.h"

#include "library/promotion.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <kiln/elementwise.h>

/* ---- Lists ---- */

kiln_list list_filled(int count, int64_t item)
{
    kiln_list list = {.given = true, .count = count};
    for (int i = 0; i < count; i++)
        list.items[i] = item;
    return list;
}

kiln_list list_inserted(kiln_list list, int place, int64_t item)
{
    for (int i = list.count++; i > place; i--)
        list.items[i] = list.items[i - 1];
    list.items[place] = item;
    return list;
}

kiln_list list_removed(kiln_list list, int place)
{
    list.count--;
    for (int i = place; i < list.count; i++)
        list.items[i] = list.items[i + 1];
    list.items[list.count] = 0;
    return list;
}

bool lists_equal(const kiln_list *a, const kiln_list *b)
{
    bool equal = a->count == b->count;
    for (int i = 0; equal && i < a->count; i++)
        equal = a->items[i] == b->items[i];
    return equal;
}

int64_t list_product(const kiln_list *shape, int first, int end)
{
    int64_t product = 1;
    for (int i = first; i < end; i++)
        product *= shape->items[i];
    return product;
}

/* ---- Checks ---- */

kiln_status list_check(const kiln_list *list, const char *name)
{
    if (!list->given || list->count < 0)
        return error_set(KILN_ERROR_ARGUMENT, "no list was given for the %s", name);
    if (list->count > KILN_MAX_RANK)
        return error_set(KILN_ERROR_LIMIT, "the list of %s has %d items, and the limit is %d", name,
                         list->count, KILN_MAX_RANK);
    return KILN_OK;
}

kiln_status rank_check(int rank)
{
    if (rank > KILN_MAX_RANK)
        return error_set(KILN_ERROR_LIMIT, "this needs %d axes, and the limit is %d", rank,
                         KILN_MAX_RANK);
    return KILN_OK;
}

kiln_status axes_normalize(kiln_list *axes, int rank)
{
    unsigned mask = 0;
    TRY(list_check(axes, "axes"));
    TRY(axes_mask(axes, rank, &mask));
    for (int i = 0; i < axes->count; i++)
        axes->items[i] = modulo(axes->items[i], rank);
    return KILN_OK;
}

kiln_status axis_choose(const kiln_list *axes, int64_t fallback, int rank, int *axis)
{
    if (axes->given && axes->count != 1)
        return error_set(KILN_ERROR_SHAPE, "takes one axis, not %d", axes->count);
    return axis_normalize(axes->given ? axes->items[0] : fallback, rank, axis);
}

kiln_status view_axes(const kiln_view_options *options, kiln_list *axes)
{
    kiln_view_options read = {0};
    TRY(options_read(&read, sizeof read, options));
    *axes = read.axes;
    return axes->given ? list_check(axes, "axes") : KILN_OK;
}

kiln_array *arrays_failure(kiln_arrays arrays)
{
    if (arrays.count == 0 || !arrays.items)
        return array_fail(KILN_ERROR_ARGUMENT, "needs at least one array");
    for (size_t i = 0; i < arrays.count; i++)
        if (array_failed(arrays.items[i]))
            return array_again(arrays.items[i]);
    return NULL;
}

kiln_status call_end_results(kiln_scope call, kiln_array *outcome, kiln_array **results,
                             size_t count)
{
    if (!results && count > 0) {
        outcome = array_fail(KILN_ERROR_ARGUMENT, "the place for the results is null");
        count = 0;
    }
    kiln_array *failure = outcome && array_failed(outcome) ? outcome : NULL;
    for (size_t i = 0; !failure && i < count; i++)
        if (array_failed(results[i]))
            failure = results[i];
    for (size_t i = 0; failure && i < count; i++)
        results[i] = array_again(failure);

    const kiln_status status =
        failure ? error_repeat(kiln_status_of(failure), kiln_error(failure)) : KILN_OK;
    call_end_many(call, results, count);
    return status;
}

/* ---- Views ---- */

struct affine_map affine_identity(void)
{
    struct affine_map map = {0};
    for (int axis = 0; axis < KILN_MAX_RANK; axis++) {
        map.axis[axis] = (int8_t)axis;
        map.step[axis] = 1;
    }
    return map;
}

/* Adding and removing axes of length 1 is an affine view, which composes with its neighbours. */
static bool differs_only_in_unit_axes(const kiln_list *from, const kiln_list *to,
                                      struct affine_map *map)
{
    int source = 0;
    for (int axis = 0; axis < to->count; axis++) {
        if (to->items[axis] == 1)
            continue;
        while (source < from->count && from->items[source] == 1)
            source++;
        if (source == from->count || from->items[source] != to->items[axis])
            return false;
        map->axis[axis] = (int8_t)source++;
        map->step[axis] = 1;
    }
    return true;
}

kiln_array *array_reshaped(kiln_array *x, kiln_list shape)
{
    REQUIRE_ARRAY(x);
    const kiln_list own = kiln_shape(x);
    struct affine_map map = {0};
    if (kiln_size(x) > 0 && differs_only_in_unit_axes(&own, &shape, &map))
        return node_affine(x, &shape, &map);
    return node_reshape(x, &shape);
}

kiln_array *array_flattened(kiln_array *x)
{
    return array_reshaped(x, KILN_SHAPE(kiln_size(x)));
}

kiln_array *array_placed(kiln_array *x, int first, int rank)
{
    kiln_list shape = list_filled(rank, 1);
    for (int axis = 0; axis < kiln_ndim(x); axis++)
        shape.items[first + axis] = kiln_length(x, axis);
    return array_reshaped(x, shape);
}

kiln_array *array_broadcast(kiln_array *x, kiln_list shape)
{
    REQUIRE_ARRAY(x);
    REQUIRE_OK(shape_check(&shape, NULL));

    const kiln_list own = kiln_shape(x);
    const int added = shape.count - own.count;
    struct affine_map map = {0};
    bool fits = added >= 0;
    for (int axis = 0; fits && axis < own.count; axis++) {
        const bool kept = own.items[axis] == shape.items[added + axis];
        map.axis[added + axis] = (int8_t)axis;
        map.step[added + axis] = kept;
        fits = kept || own.items[axis] == 1;
    }
    if (!fits)
        return array_fail(KILN_ERROR_SHAPE, "shape %s does not broadcast to %s",
                          shape_text(&own).text, shape_text(&shape).text);
    return node_affine(x, &shape, &map);
}

kiln_array *array_permuted(kiln_array *x, kiln_list order)
{
    REQUIRE_ARRAY(x);
    kiln_list shape = order;
    struct affine_map map = affine_identity();
    for (int axis = 0; axis < order.count; axis++) {
        map.axis[axis] = (int8_t)order.items[axis];
        shape.items[axis] = kiln_length(x, map.axis[axis]);
    }
    return node_affine(x, &shape, &map);
}

kiln_array *array_part(kiln_array *x, int axis, int64_t start, int64_t length)
{
    kiln_list shape = kiln_shape(x);
    struct affine_map map = affine_identity();
    shape.items[axis] = length;
    map.start[axis] = start;
    return node_affine(x, &shape, &map);
}

kiln_array *array_merged(kiln_array *x, const kiln_list *axes, int place)
{
    REQUIRE_ARRAY(x);
    kiln_list places = *axes;
    for (int i = 0; i < axes->count; i++)
        places.items[i] = place + i;
    kiln_array *gathered = kiln_moveaxis(x, *axes, places);
    REQUIRE_ARRAY(gathered);

    kiln_list shape = kiln_shape(gathered);
    const int64_t length = list_product(&shape, place, place + axes->count);
    for (int i = 0; i < axes->count; i++)
        shape = list_removed(shape, place);
    REQUIRE_OK(rank_check(shape.count + 1));
    return array_reshaped(gathered, list_inserted(shape, place, length));
}

/* ---- Numbers ---- */

kiln_array *array_filled(kiln_operand value, kiln_dtype dtype, kiln_device *device, kiln_list shape)
{
    if (operand_failed(value))
        return operand_error(value);
    REQUIRE_OK(shape_check(&shape, NULL));
    if (value.kind != KILN_OPERAND_ARRAY && operand_fits(value, dtype))
        return node_constant(device, value, dtype, &shape);
    return array_broadcast(operand_as(value, dtype, device), shape);
}

kiln_array *literal_like(kiln_array *x, double value)
{
    REQUIRE_ARRAY(x);
    const kiln_list no_axes = KILN_SHAPE();
    return node_literal(kiln_device_of(x), kiln_operand_float(value), kiln_dtype_of(x), &no_axes);
}

kiln_dtype index_dtype(int64_t length)
{
    return length <= INT32_MAX / 4 ? KILN_INT32 : KILN_INT64;
}

/* ---- Gathers ---- */

kiln_array *index_checked(kiln_array *indices, int64_t length, int64_t reach)
{
    REQUIRE_ARRAY(indices);
    const kiln_dtype given = kiln_dtype_of(indices);
    if (!dtype_is_integer(given))
        return array_fail(KILN_ERROR_TYPE, "indices must be integers, not %s", dtypes[given].name);

    /* A uint64 past the range of int64 turns negative, and so fails the check. */
    const kiln_dtype dtype = kiln_can_cast(given, KILN_INT32) ? index_dtype(reach) : KILN_INT64;
    kiln_array *index = array_as(indices, dtype);
    if (dtypes[given].kind == KIND_UNSIGNED && kiln_iinfo(given).max < (uint64_t)length)
        return index; /* as in a table with an entry for every byte */
    kiln_array *zero = literal_like(index, 0);
    kiln_array *end = operand_as(kiln_operand_int(length), dtype, kiln_device_of(indices));
    if (dtypes[given].kind == KIND_SIGNED)
        index = kiln_where(kiln_less(index, zero), kiln_add(index, end), index);
    kiln_array *inside = kiln_logical_and(kiln_greater_equal(index, zero), kiln_less(index, end));
    return node_checked(index, inside, CHECK_INDEX_RANGE);
}

kiln_array *array_gathered(kiln_array *x, kiln_array *positions, int axis)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(positions);
    const int count = kiln_ndim(positions);
    REQUIRE_OK(rank_check(kiln_ndim(x) - 1 + count));

    kiln_list result = list_removed(kiln_shape(x), axis);
    for (int i = 0; i < count; i++)
        result = list_inserted(result, axis + i, kiln_length(positions, i));

    /* The first axis of the positions replaces the axis, and `x` broadcasts along their others. */
    kiln_list spread = kiln_shape(x);
    for (int i = 1; i < count; i++)
        spread = list_inserted(spread, axis + 1, 1);
    kiln_array *placed = array_placed(positions, axis, spread.count);
    return array_reshaped(node_gather(array_reshaped(x, spread), placed, axis), result);
}
