/* Reading and assigning by a list of indices. */
#include "library/arrange.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "library/scatter.h"
#include "library/selection.h"

#include <kiln/create.h>
#include <kiln/elementwise.h>

static kiln_array *slice(kiln_array *x, size_t count, const kiln_index *indices)
{
    REQUIRE_ARRAY(x);
    struct selection selection;
    REQUIRE_OK(selection_read(&selection, x, count, indices));
    if (selection.pick_count == 0)
        return node_affine(x, &selection.shape, &selection.map);
    return selection_gather(&selection, x, selection_positions(&selection));
}

kiln_array *(kiln_slice)(kiln_array *x, size_t count, const kiln_index *indices)
{
    const kiln_scope call = call_begin("kiln_slice");
    return call_end(call, slice(x, count, indices));
}

/* Broadcasts a value that, as in NumPy, may have extra leading axes of length 1. */
static kiln_array *fitted(kiln_array *value, kiln_list shape)
{
    kiln_list own = kiln_shape(value);
    while (own.count > shape.count && own.items[0] == 1)
        own = list_removed(own, 0);
    return array_broadcast(array_reshaped(value, own), shape);
}

/* Replaces the whole of the selection's view. */
static kiln_array *assign_view(kiln_array *x, kiln_array *value, const struct selection *selection)
{
    value = fitted(value, selection->shape);
    REQUIRE_ARRAY(value);
    if (kiln_size(value) == 0)
        return x;

    /* An update has the axes of `x` and runs forwards, so the value is viewed to match. */
    kiln_list shape = list_filled(kiln_ndim(x), 1);
    struct affine_map region = selection->map;
    struct affine_map from_value = {0};
    for (int axis = 0; axis < shape.count; axis++)
        region.step[axis] = 1;
    for (int own = 0; own < selection->shape.count; own++) {
        const int8_t axis = selection->map.axis[own];
        const int64_t step = selection->map.step[own];
        const int64_t last = selection->shape.items[own] - 1;
        if (step == 0)
            continue;
        shape.items[axis] = last + 1;
        region.start[axis] += step < 0 ? last * step : 0;
        region.step[axis] = step < 0 ? -step : step;
        from_value.axis[axis] = (int8_t)own;
        from_value.start[own] = step < 0 ? last : 0;
        from_value.step[axis] = step < 0 ? -1 : 1;
    }
    return node_update(x, node_affine(value, &shape, &from_value), region.start, region.step);
}

/* One value under one mask needs no positions, and so no wait. */
static kiln_array *assign_under_mask(kiln_array *x, kiln_array *value,
                                     const struct selection *selection)
{
    const struct pick *mask = &selection->picks[0];
    kiln_array *view = node_affine(x, &selection->shape, &selection->map);
    kiln_array *chosen = array_placed(mask->array, mask->first_axis, selection->shape.count);
    return assign_view(x, kiln_where(chosen, array_reshaped(value, KILN_SHAPE()), view), selection);
}

/* Whether the picks choose among whole, contiguous blocks of `x`, as x[rows] does. */
static bool picks_blocks(const kiln_array *x, const struct selection *selection)
{
    const kiln_list shape = kiln_shape(x);
    bool blocks = selection->place == 0 && lists_equal(&shape, &selection->shape);
    for (int axis = 0; blocks && axis < shape.count; axis++)
        blocks = selection->map.step[axis] == 1;
    for (int i = 0; blocks && i < selection->picked_axes.count; i++)
        blocks = selection->picked_axes.items[i] == i;
    return blocks;
}

static kiln_array *assign_picked(kiln_array *x, kiln_array *value,
                                 const struct selection *selection)
{
    /* Selecting from the elements' own positions gives their shape, and where each value goes. */
    const kiln_list shape = kiln_shape(x);
    kiln_array *positions = selection_positions(selection);
    kiln_array *everywhere =
        kiln_iota(shape, .dtype = index_dtype(kiln_size(x)), .device = kiln_device_of(x));
    kiln_array *targets = selection_gather(selection, everywhere, positions);
    REQUIRE_ARRAY(targets);
    value = fitted(value, kiln_shape(targets));
    REQUIRE_ARRAY(value);
    if (kiln_size(value) == 0)
        return x;

    int64_t block = 1;
    if (picks_blocks(x, selection)) {
        block = list_product(&shape, selection->picked_axes.count, shape.count);
        targets = positions;
    }
    kiln_array *base = array_aliased(x, KILN_SHAPE(kiln_size(x) / block, block));
    value = array_reshaped(value, KILN_SHAPE(kiln_size(targets), block));
    targets = array_flattened(targets);
    const bool unique = selection->pick_count == 1 && selection->picks[0].is_mask;
    return array_aliased((unique ? scatter_assign_unique : scatter_assign)(base, targets, value),
                         shape);
}

static kiln_array *assign(kiln_array *x, kiln_operand operand, size_t count,
                          const kiln_index *indices)
{
    REQUIRE_ARRAY(x);
    kiln_array *value = operand_as(operand, kiln_dtype_of(x), kiln_device_of(x));
    REQUIRE_ARRAY(value);
    struct selection selection;
    REQUIRE_OK(selection_read(&selection, x, count, indices));

    if (selection.pick_count == 0)
        return assign_view(x, value, &selection);
    if (selection.pick_count == 1 && selection.picks[0].is_mask && kiln_size(value) == 1)
        return assign_under_mask(x, value, &selection);
    return assign_picked(x, value, &selection);
}

kiln_array *(kiln_assign)(kiln_array *x, kiln_operand value, size_t count,
                          const kiln_index *indices)
{
    const kiln_scope call = call_begin("kiln_assign");
    return call_end(call, assign(x, value, count, indices));
}
