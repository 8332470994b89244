#include "library/matrices.h"

#include "library/arrange.h"

kiln_status vector_check(const kiln_array *x, const char *name)
{
    const kiln_list shape = kiln_shape(x);
    if (shape.count != 1)
        return error_set(KILN_ERROR_SHAPE, "%s must have one axis, not shape %s", name,
                         shape_text(&shape).text);
    return KILN_OK;
}

kiln_status index_vector_check(const kiln_array *x, const char *name)
{
    if (!dtype_is_integer(kiln_dtype_of(x)))
        return error_set(KILN_ERROR_TYPE, "%s must be integers, not %s", name,
                         kiln_dtype_name(kiln_dtype_of(x)));
    return vector_check(x, name);
}

kiln_array *array_aliased(kiln_array *x, kiln_list shape)
{
    return node_reshape(x, &shape);
}

kiln_list other_axes(const kiln_list *axes, int rank)
{
    unsigned listed = 0;
    for (int i = 0; i < axes->count; i++)
        listed |= 1U << axes->items[i];

    kiln_list others = KILN_LIST();
    for (int axis = 0; axis < rank; axis++) {
        if (!(listed >> axis & 1))
            others.items[others.count++] = axis;
    }
    return others;
}

kiln_array *array_as_matrix(kiln_array *x, const kiln_list *column_axes)
{
    REQUIRE_ARRAY(x);
    kiln_list order = other_axes(column_axes, kiln_ndim(x));
    const int row_rank = order.count;
    for (int i = 0; i < column_axes->count; i++)
        order.items[order.count++] = column_axes->items[i];

    kiln_array *permuted = array_permuted(x, order);
    const kiln_list shape = kiln_shape(permuted);
    return array_reshaped(permuted, KILN_SHAPE(list_product(&shape, 0, row_rank),
                                               list_product(&shape, row_rank, shape.count)));
}

kiln_array *array_as_column(kiln_array *x)
{
    return array_reshaped(x, KILN_SHAPE(kiln_size(x), 1));
}

kiln_array *array_zeros(kiln_device *device, kiln_dtype dtype, kiln_list shape)
{
    return node_literal(device, kiln_operand_int(0), dtype, &shape);
}
