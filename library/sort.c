/* Sorting, selection and searching. */
#include "library/sort.h"

#include "kernels/routines.h"
#include "library/arrange.h"
#include "library/matrices.h"
#include "library/promotion.h"

#include <kiln/elementwise.h>
#include <kiln/reduce.h>

/* ---- Sorting ---- */

/* `variant` is the skeleton's, and `x` is real. */
static kiln_array *sort_real(kiln_array *x, int axis, int variant, kiln_dtype result)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = kiln_shape(x);
    if (kiln_size(x) == 0)
        return node_unset(kiln_device_of(x), result, &shape);

    const kiln_list rows = KILN_SHAPE(list_product(&shape, 0, axis), shape.items[axis],
                                      list_product(&shape, axis + 1, shape.count));
    kiln_array *operand = array_reshaped(x, rows);
    return array_aliased(node_routine(ROUTINE_SORT, variant, result, &operand), shape);
}

/* Stable sorts by one key after another, the least significant first. */
static kiln_array *order_of_complex(kiln_array *x, int axis, int direction)
{
    kiln_array *real = kiln_real(x);
    kiln_array *imaginary = kiln_imag(x);
    kiln_array *nan_class =
        kiln_add(kiln_multiply(array_as(kiln_isnan(real), KILN_UINT8), 2), kiln_isnan(imaginary));
    kiln_array *const later_keys[] = {real, nan_class};
    const int variant = SORT_POSITIONS | direction;

    kiln_array *order = sort_real(imaginary, axis, variant, KILN_INT64);
    for (int i = 0; i < 2; i++) {
        kiln_array *key = node_gather(later_keys[i], order, axis);
        order = node_gather(order, sort_real(key, axis, variant, KILN_INT64), axis);
    }
    return order;
}

static kiln_array *order_along(kiln_array *x, int axis, bool descending)
{
    const int direction = descending ? SORT_DESCENDING : 0;
    if (dtype_is_complex(kiln_dtype_of(x)))
        return order_of_complex(x, axis, direction);
    return sort_real(x, axis, SORT_POSITIONS | direction, KILN_INT64);
}

static kiln_array *sorted_along(kiln_array *x, int axis, bool descending)
{
    if (dtype_is_complex(kiln_dtype_of(x)))
        return node_gather(x, order_along(x, axis, descending), axis);
    return sort_real(x, axis, descending ? SORT_DESCENDING : 0, kiln_dtype_of(x));
}

static kiln_array *sort_with(kiln_array *(*sort)(kiln_array *, int, bool), kiln_array *x,
                             const kiln_sort_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_sort_options options = {0};
    int axis = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axis_choose(&options.axes, -1, kiln_ndim(x), &axis));
    return sort(x, axis, options.descending);
}

kiln_array *(kiln_sort)(kiln_array *x, const kiln_sort_options *options)
{
    const kiln_scope call = call_begin("kiln_sort");
    return call_end(call, sort_with(sorted_along, x, options));
}

kiln_array *(kiln_argsort)(kiln_array *x, const kiln_sort_options *options)
{
    const kiln_scope call = call_begin("kiln_argsort");
    return call_end(call, sort_with(order_along, x, options));
}

kiln_array *order_of_indices(kiln_array *indices, int64_t greatest)
{
    int bits = 1;
    while (greatest >> bits)
        bits++;
    kiln_array *keys = array_as(indices, bits > 32 ? KILN_UINT64 : KILN_UINT32);
    return sort_real(keys, 0, SORT_POSITIONS + bits * SORT_KNOWN_BITS,
                     index_dtype(kiln_size(keys)));
}

/* ---- Runs ---- */

/* Where an element differs from its neighbour on one side, or has none. */
static kiln_array *differs_from_neighbour(kiln_array *x, int side)
{
    REQUIRE_ARRAY(x);
    const int64_t length = kiln_size(x);
    kiln_array *places = node_iota(kiln_device_of(x), index_dtype(length), length);
    kiln_array *neighbours = node_extend(x, 0, side, length, EXTEND_EDGE);
    return kiln_logical_or(kiln_not_equal(x, neighbours),
                           kiln_equal(places, side < 0 ? 0 : length - 1));
}

kiln_array *run_heads(kiln_array *x)
{
    return differs_from_neighbour(x, -1);
}

kiln_array *run_tails(kiln_array *x)
{
    return differs_from_neighbour(x, 1);
}

/* ---- Selection ---- */

static kiln_array *top_k(kiln_array *x, int64_t k, const kiln_top_k_options *given,
                         kiln_array **results)
{
    REQUIRE_ARRAY(x);
    kiln_top_k_options options = {0};
    int axis = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axis_choose(&options.axes, -1, kiln_ndim(x), &axis));
    if (k < 0 || k > kiln_length(x, axis))
        return array_fail(KILN_ERROR_ARGUMENT, "cannot take %lld of the %lld elements of axis %d",
                          (long long)k, (long long)kiln_length(x, axis), axis);

    kiln_array *indices = array_part(order_along(x, axis, !options.smallest), axis, 0, k);
    results[0] = node_gather(x, indices, axis);
    results[1] = indices;
    return indices;
}

kiln_top_k_result(kiln_top_k)(kiln_array *x, int64_t k, const kiln_top_k_options *options)
{
    const kiln_scope call = call_begin("kiln_top_k");
    kiln_array *results[2] = {0};
    call_end_results(call, top_k(x, k, options, results), results, 2);
    return (kiln_top_k_result){results[0], results[1]};
}

/* Of each row of a matrix, as a column. NaNs sort last, so a row with any ends in one. */
static kiln_array *median_of_rows(kiln_array *rows)
{
    REQUIRE_ARRAY(rows);
    const int64_t length = kiln_length(rows, 1);
    if (length == 0)
        return kiln_mean(rows, KILN_AXIS(1), .keepdims = true);

    kiln_array *sorted = sorted_along(rows, 1, false);
    kiln_array *middle = array_part(sorted, 1, (length - 1) / 2, 2 - length % 2);
    kiln_array *mean = kiln_mean(middle, KILN_AXIS(1), .keepdims = true);
    if (!dtype_is_inexact(kiln_dtype_of(rows)))
        return mean;
    kiln_array *last = array_part(sorted, 1, length - 1, 1);
    return kiln_where(kiln_isnan(last), last, mean);
}

static kiln_array *median(kiln_array *x, const kiln_median_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_median_options options = {0};
    unsigned mask = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axes_mask(&options.axes, kiln_ndim(x), &mask));

    kiln_list axes = KILN_LIST();
    kiln_list result = KILN_SHAPE();
    for (int axis = 0; axis < kiln_ndim(x); axis++) {
        const bool folded = mask >> axis & 1;
        if (folded)
            axes.items[axes.count++] = axis;
        if (!folded || options.keepdims)
            result.items[result.count++] = folded ? 1 : kiln_length(x, axis);
    }
    return array_reshaped(median_of_rows(array_as_matrix(x, &axes)), result);
}

kiln_array *(kiln_median)(kiln_array *x, const kiln_median_options *options)
{
    const kiln_scope call = call_begin("kiln_median");
    return call_end(call, median(x, options));
}

/* ---- Searching ---- */

kiln_array *search_sorted(kiln_array *sorted, kiln_array *queries, kiln_side side, kiln_dtype dtype)
{
    REQUIRE_ARRAY(sorted);
    REQUIRE_ARRAY(queries);
    const kiln_list shape = kiln_shape(queries);
    if (kiln_size(sorted) == 0)
        return node_literal(kiln_device_of(queries), kiln_operand_int(0), dtype, &shape);

    const int variant = side == KILN_SIDE_RIGHT ? SEARCH_AFTER_EQUALS : SEARCH_BEFORE_EQUALS;
    kiln_array *const operands[] = {sorted, array_flattened(queries)};
    return array_reshaped(node_routine(ROUTINE_SEARCH, variant, dtype, operands), shape);
}

static kiln_array *in_order_of(kiln_array *x, kiln_array *sorter)
{
    REQUIRE_ARRAY(sorter);
    const int64_t length = kiln_size(x);
    const kiln_list shape = kiln_shape(sorter);
    if (shape.count != 1 || shape.items[0] != length)
        return array_fail(KILN_ERROR_SHAPE, "the sorter has shape %s, and the array (%lld,)",
                          shape_text(&shape).text, (long long)length);
    return node_gather(x, index_checked(sorter, length, length), 0);
}

/* A number is compared by its value, as in NumPy, and not first rounded to the array's type. */
static kiln_dtype search_dtype(kiln_array *sorted, kiln_operand values)
{
    static const kiln_dtype number_types[] = {
        [KILN_OPERAND_BOOL] = KILN_BOOL,          [KILN_OPERAND_INT] = KILN_INT64,
        [KILN_OPERAND_UINT] = KILN_UINT64,        [KILN_OPERAND_FLOAT] = KILN_FLOAT64,
        [KILN_OPERAND_COMPLEX] = KILN_COMPLEX128,
    };
    const kiln_dtype own = kiln_dtype_of(sorted);
    const kiln_dtype other = values.kind == KILN_OPERAND_ARRAY ? kiln_dtype_of(values.as.array)
                                                               : number_types[values.kind];
    if (values.kind != KILN_OPERAND_ARRAY && dtype_is_integer(own) && dtype_is_integer(other) &&
        operand_fits(values, own))
        return own;
    return dtype_on_device(kiln_device_of(sorted), kiln_promote_types(own, other));
}

static kiln_array *searchsorted(kiln_array *sorted, kiln_operand values,
                                const kiln_searchsorted_options *given)
{
    REQUIRE_ARRAY(sorted);
    if (operand_failed(values))
        return operand_error(values);
    kiln_searchsorted_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if (options.side != KILN_SIDE_LEFT && options.side != KILN_SIDE_RIGHT)
        return array_fail(KILN_ERROR_ARGUMENT, "%d is not a side", (int)options.side);
    REQUIRE_OK(vector_check(sorted, "the sorted array"));

    const kiln_dtype dtype = search_dtype(sorted, values);
    kiln_array *queries = operand_as(values, dtype, kiln_device_of(sorted));
    if (options.sorter)
        sorted = in_order_of(sorted, options.sorter);
    return search_sorted(array_as(sorted, dtype), queries, options.side, KILN_INT64);
}

kiln_array *(kiln_searchsorted)(kiln_array *sorted, kiln_operand values,
                                const kiln_searchsorted_options *options)
{
    const kiln_scope call = call_begin("kiln_searchsorted");
    return call_end(call, searchsorted(sorted, values, options));
}
