/* Scatters, and the choice of how to keep entries with one target apart. */
#include "library/scatter.h"

#include "kernels/routines.h"
#include "library/arrange.h"
#include "library/folds.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "library/sort.h"

#include <kiln/elementwise.h>
#include <kiln/scatter.h>

enum {
    /* On a GPU, taking this many entries in turn costs less than the launches of a sort. */
    FEW_ENTRIES = 64,
    /* And this many columns keep it busy by themselves. */
    MANY_COLUMNS = 1 << 16,
};

static kiln_array *scatter(enum scatter_variant variant, kiln_array *base, kiln_array *indices,
                           kiln_array *values)
{
    REQUIRE_ARRAY(base);
    REQUIRE_ARRAY(indices);
    REQUIRE_ARRAY(values);
    if (kiln_size(indices) > 0 && kiln_length(base, 0) == 0)
        return array_fail(KILN_ERROR_INDEX, "no index is in range for an axis of length 0");
    if (kiln_size(values) == 0)
        return base;
    return node_routine(ROUTINE_SCATTER, variant, kiln_dtype_of(base),
                        (kiln_array *[]){base, indices, values});
}

static bool any_failed(kiln_array *base, kiln_array *indices, kiln_array *values)
{
    return array_failed(base) || array_failed(indices) || array_failed(values);
}

static bool is_best_in_order(kiln_array *base, kiln_array *values)
{
    return !device_target(kiln_device_of(base))->is_gpu || kiln_size(base) == 0 ||
           kiln_length(values, 0) <= FEW_ENTRIES || kiln_length(values, 1) >= MANY_COLUMNS;
}

/* A CPU's atomics are so slow that they pay only for handing on sums made on chip. */
static bool is_best_atomic(kiln_array *base)
{
    const struct target *target = device_target(kiln_device_of(base));
    const kiln_dtype dtype = kiln_dtype_of(base);
    return dtype_is_integer(dtype) && dtypes[dtype].bytes >= 4 &&
           (target->is_gpu || kiln_size(base) <= scatter_local_capacity(target, dtype));
}

/* A stable sort brings the entries of each target together, in their own order. The last of each
 * run then stands for all, with its own value or with their sum. */
static kiln_array *scatter_sorted(kiln_array *base, kiln_array *indices, kiln_array *values,
                                  bool adds)
{
    const int64_t targets = kiln_length(base, 0);
    kiln_array *wide = array_as(indices, index_dtype(targets));
    kiln_array *order = order_of_indices(wide, targets);
    kiln_array *sorted = node_gather(wide, order, 0);
    kiln_array *tails = kiln_where(run_tails(sorted), sorted, targets);
    kiln_array *moved = node_gather(values, array_as_column(order), 0);
    if (!adds)
        return scatter(SCATTER_ASSIGN_UNIQUE, base, tails, moved);

    kiln_array *heads = array_broadcast(array_as_column(run_heads(sorted)), kiln_shape(values));
    return scatter(SCATTER_ADD_UNIQUE, base, tails, scan_along(FOLD_SUM, moved, heads, 0));
}

kiln_array *scatter_assign_unique(kiln_array *base, kiln_array *indices, kiln_array *values)
{
    return scatter(SCATTER_ASSIGN_UNIQUE, base, indices, values);
}

kiln_array *scatter_assign(kiln_array *base, kiln_array *indices, kiln_array *values)
{
    if (any_failed(base, indices, values) || is_best_in_order(base, values))
        return scatter(SCATTER_ASSIGN_IN_ORDER, base, indices, values);
    return scatter_sorted(base, indices, values, false);
}

kiln_array *scatter_accumulate(kiln_array *base, kiln_array *indices, kiln_array *values)
{
    if (any_failed(base, indices, values) || is_best_atomic(base))
        return scatter(SCATTER_ADD_ATOMIC, base, indices, values);
    if (is_best_in_order(base, values))
        return scatter(SCATTER_ADD_IN_ORDER, base, indices, values);
    return scatter_sorted(base, indices, values, true);
}

kiln_array *scatter_totals(kiln_array *indices, kiln_operand weights, kiln_dtype dtype,
                           int64_t targets)
{
    REQUIRE_ARRAY(indices);
    kiln_device *device = kiln_device_of(indices);
    kiln_array *values = array_filled(weights, dtype, device, kiln_shape(indices));
    kiln_array *zeros = array_zeros(device, dtype, KILN_SHAPE(targets, 1));
    return array_aliased(scatter_accumulate(zeros, indices, array_as_column(values)),
                         KILN_SHAPE(targets));
}

kiln_array *indices_below(kiln_array *indices, int64_t length, enum check check)
{
    kiln_array *inside =
        kiln_logical_and(kiln_greater_equal(indices, 0), kiln_less(indices, length));
    return node_checked(array_as(indices, index_dtype(length)), inside, check);
}

/* A running count tells each true element its place. */
kiln_array *true_positions(kiln_array *mask)
{
    REQUIRE_ARRAY(mask);
    kiln_device *device = kiln_device_of(mask);
    const int64_t size = kiln_size(mask);
    if (size == 0)
        return array_zeros(device, KILN_INT64, KILN_SHAPE(0));

    kiln_array *flat = array_as(array_flattened(mask), KILN_BOOL);
    kiln_array *running = scan_along(FOLD_SUM, array_as(flat, index_dtype(size)), NULL, 0);
    int64_t count = 0;
    REQUIRE_OK(kiln_eval(running));
    REQUIRE_OK(kiln_to_int64(array_part(running, 0, size - 1, 1), &count));

    const kiln_list shape = KILN_SHAPE(count, 1);
    kiln_array *positions = node_unset(device, KILN_INT64, &shape);
    if (count > 0) {
        kiln_array *places = kiln_where(flat, kiln_subtract(running, 1), count);
        kiln_array *origins = array_as_column(node_iota(device, KILN_INT64, size));
        positions = scatter_assign_unique(positions, places, origins);
    }
    return array_aliased(positions, KILN_SHAPE(count));
}

/* ---- kiln_scatter_add ---- */

static kiln_status check_added_kind(kiln_array *x, kiln_operand values)
{
    const kiln_dtype own = kiln_dtype_of(x);
    const kiln_dtype added =
        values.kind == KILN_OPERAND_ARRAY
            ? kiln_dtype_of(values.as.array)
            : operands_result_type((kiln_operand[]){kiln_operand_array(x), values}, 2);
    if (dtypes[added].kind > dtypes[own].kind &&
        !(dtype_is_integer(added) && dtype_is_integer(own)))
        return error_set(KILN_ERROR_TYPE, "cannot add %s to an array of %s", dtypes[added].name,
                         dtypes[own].name);
    return KILN_OK;
}

/* `count` axes from `first` on. */
static kiln_list axis_run(int first, int count)
{
    kiln_list axes = list_filled(count, first);
    for (int i = 0; i < count; i++)
        axes.items[i] += i;
    return axes;
}

/* A matrix with a run of axes as its rows. */
static kiln_array *with_rows(kiln_array *x, int first, int count)
{
    REQUIRE_ARRAY(x);
    const kiln_list rows = axis_run(first, count);
    const kiln_list columns = other_axes(&rows, kiln_ndim(x));
    return array_as_matrix(x, &columns);
}

static kiln_array *scatter_add(kiln_array *x, kiln_array *indices, kiln_operand values,
                               const kiln_scatter_options *given)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(indices);
    if (operand_failed(values))
        return operand_error(values);
    kiln_scatter_options options = {0};
    int axis = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axis_choose(&options.axes, 0, kiln_ndim(x), &axis));
    REQUIRE_OK(check_added_kind(x, values));
    REQUIRE_OK(rank_check(kiln_ndim(x) - 1 + kiln_ndim(indices)));

    const int64_t targets = kiln_length(x, axis);
    const kiln_list others = list_removed(kiln_shape(x), axis);
    kiln_list picked = others;
    for (int i = 0; i < kiln_ndim(indices); i++)
        picked = list_inserted(picked, axis + i, kiln_length(indices, i));
    kiln_array *added = array_filled(values, kiln_dtype_of(x), kiln_device_of(x), picked);

    kiln_array *base = array_aliased(kiln_moveaxis(x, KILN_LIST(axis), KILN_LIST(0)),
                                     KILN_SHAPE(targets, list_product(&others, 0, others.count)));
    kiln_array *sums =
        scatter_accumulate(base, index_checked(array_flattened(indices), targets, targets),
                           with_rows(added, axis, kiln_ndim(indices)));
    return kiln_moveaxis(array_aliased(sums, list_inserted(others, 0, targets)), KILN_LIST(0),
                         KILN_LIST(axis));
}

kiln_array *(kiln_scatter_add)(kiln_array *x, kiln_array *indices, kiln_operand values,
                               const kiln_scatter_options *options)
{
    const kiln_scope call = call_begin("kiln_scatter_add");
    return call_end(call, scatter_add(x, indices, values, options));
}
