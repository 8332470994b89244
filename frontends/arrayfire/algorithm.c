/* Scans, differences, sorting and sets. */
#include "frontends/arrayfire/layer.h"

#include <math.h>

/* ---- Scans ---- */

static kiln_array *running_extreme(kiln_array *ranks, bool greatest, kiln_scan_options options)
{
    return (greatest ? kiln_cumulative_max : kiln_cumulative_min)(ranks, &options);
}

kiln_array *leading_places(kiln_array *x, bool greatest, kiln_scan_options runs)
{
    runs.exclusive = false;
    kiln_array *ranks = ranking(x, greatest);
    kiln_array *leads = kiln_equal(ranks, running_extreme(ranks, greatest, runs));
    return kiln_where(leads, kiln_iota(kiln_shape(x), .axes = runs.axes), 0);
}

static kiln_array *scan_extreme(kiln_array *x, bool greatest, kiln_scan_options options)
{
    if (!is_complex(x))
        return running_extreme(ranking(x, greatest), greatest, options);
    /* An exclusive scan has no leader at the start of a run, and gives a negative place there. */
    kiln_array *places = running_extreme(leading_places(x, greatest, options), true, options);
    kiln_array *leaders = kiln_take_along_axis(x, kiln_maximum(places, 0), .axes = options.axes);
    return kiln_where(kiln_less(places, 0), greatest ? 0 : INFINITY, leaders);
}

static kiln_array *scan(kiln_array *x, kiln_array *keys, int dim, af_binary_op operation,
                        bool inclusive)
{
    DEMAND_DIM(dim);
    if (dim >= rank_of(dims_of(x)))
        return x;
    kiln_dtype dtype = sum_dtype(kiln_dtype_of(x));
    kiln_scan_options options = {
        .size = sizeof options, KILN_AXIS(axis_of(dim)), .exclusive = !inclusive, .keys = keys};
    x = kiln_astype(x, dtype);
    if (operation == AF_BINARY_MIN || operation == AF_BINARY_MAX)
        return scan_extreme(x, operation == AF_BINARY_MAX, options);
    DEMAND(operation == AF_BINARY_ADD || operation == AF_BINARY_MUL, AF_ERR_ARG,
           "%d is not an operation", (int)operation);
    options.dtype = dtype;
    return (operation == AF_BINARY_ADD ? kiln_cumulative_sum : kiln_cumulative_prod)(x, &options);
}

af_err af_accum(af_array *out, af_array in, int dim)
{
    ENTER();
    return give(out, scan(dense(in), NULL, dim, AF_BINARY_ADD, true));
}

af_err af_scan(af_array *out, af_array in, int dim, af_binary_op operation, bool inclusive)
{
    ENTER();
    return give(out, scan(dense(in), NULL, dim, operation, inclusive));
}

af_err af_scan_by_key(af_array *out, af_array keys, af_array in, int dim, af_binary_op operation,
                      bool inclusive)
{
    ENTER();
    kiln_array *x = dense(in), *runs = dense(keys);
    CHECK(same_dims(dims_of(x), dims_of(runs)), AF_ERR_ARG, "each element needs a key");
    CHECK(!is_floating(runs), AF_ERR_TYPE, "the keys must be integers");
    return give(out, scan(x, runs, dim, operation, inclusive));
}

/* ---- Neighbours and places ---- */

static kiln_array *difference(kiln_array *x, int dim, int order)
{
    DEMAND_DIM(dim);
    if (dims_of(x).of[dim] <= order)
        return empty_array(kiln_dtype_of(x));
    return kiln_diff(x, order, KILN_AXIS(axis_of(dim)));
}

af_err af_diff1(af_array *out, af_array in, int dim)
{
    ENTER();
    return give(out, difference(dense(in), dim, 1));
}

af_err af_diff2(af_array *out, af_array in, int dim)
{
    ENTER();
    return give(out, difference(dense(in), dim, 2));
}

af_err af_where(af_array *out, af_array in)
{
    ENTER();
    return give(out, as_column(kiln_astype(kiln_flatnonzero(dense(in)), KILN_UINT32)));
}

/* ---- Sorting ---- */

static kiln_array *sortable(af_array in)
{
    kiln_array *x = dense(in);
    DEMAND(!is_complex(x), AF_ERR_TYPE, "complex numbers have no order");
    return x;
}

af_err af_sort(af_array *out, af_array in, unsigned dim, bool ascending)
{
    ENTER();
    CHECK_DIM(dim);
    return give(out, kiln_sort(sortable(in), KILN_AXIS(axis_of(dim)), .descending = !ascending));
}

af_err af_sort_index(af_array *out, af_array *places, af_array in, unsigned dim, bool ascending)
{
    ENTER();
    CHECK_DIM(dim);
    kiln_array *x = sortable(in);
    kiln_array *order = kiln_argsort(x, KILN_AXIS(axis_of(dim)), .descending = !ascending);
    return give_two(out, places, kiln_take_along_axis(x, order, KILN_AXIS(axis_of(dim))),
                    kiln_astype(order, KILN_UINT32));
}

af_err af_sort_by_key(af_array *keys_out, af_array *values_out, af_array keys, af_array values,
                      unsigned dim, bool ascending)
{
    ENTER();
    CHECK_DIM(dim);
    kiln_array *by = sortable(keys), *x = dense(values);
    dims_agree(by, x, false);
    kiln_array *order = kiln_argsort(by, KILN_AXIS(axis_of(dim)), .descending = !ascending);
    return give_two(keys_out, values_out, kiln_take_along_axis(by, order, KILN_AXIS(axis_of(dim))),
                    kiln_take_along_axis(x, order, KILN_AXIS(axis_of(dim))));
}

af_err af_topk(af_array *values, af_array *places, af_array in, int k, int dim,
               af_topk_function order)
{
    ENTER();
    kiln_array *x = sortable(in);
    struct dims dims = dims_of(x);
    if (dim == -1) {
        for (dim = 0; dim + 1 < rank_of(dims) && dims.of[dim] == 1;)
            dim++;
    }
    CHECK_DIM(dim);
    CHECK(k > 0 && k <= dims.of[dim], AF_ERR_ARG, "k is %d, of %lld elements", k, dims.of[dim]);
    kiln_top_k_result top =
        kiln_top_k(x, k, KILN_AXIS(axis_of(dim)), .smallest = order & AF_TOPK_MIN);
    return give_two(values, places, top.values, kiln_astype(top.indices, KILN_UINT32));
}

/* ---- Sets. The flags only promise that work can be skipped, so results do not depend on them. */

static kiln_array *members(af_array set)
{
    kiln_array *x = sortable(set);
    DEMAND(kiln_size(x) == 0 || is_vector_or_scalar(dims_of(x)), AF_ERR_ARG, "a set is a vector");
    return flattened(x);
}

static kiln_array *both(kiln_array *a, kiln_array *b)
{
    if (kiln_size(a) == 0 || kiln_size(b) == 0)
        return kiln_size(a) ? a : b;
    DEMAND(kiln_dtype_of(a) == kiln_dtype_of(b), AF_ERR_ARG, "the sets have different types");
    return kiln_concat(KILN_ARRAYS(a, b));
}

af_err af_set_unique(af_array *out, af_array in, bool is_sorted)
{
    ENTER();
    (void)is_sorted;
    return give(out, as_column(kiln_unique_values(members(in))));
}

af_err af_set_union(af_array *out, af_array first, af_array second, bool is_unique)
{
    ENTER();
    (void)is_unique;
    return give(out, as_column(kiln_unique_values(both(members(first), members(second)))));
}

af_err af_set_intersect(af_array *out, af_array first, af_array second, bool is_unique)
{
    ENTER();
    (void)is_unique;
    kiln_array *merged =
        kiln_sort(both(kiln_unique_values(members(first)), kiln_unique_values(members(second))));
    kiln_array *later = kiln_slice(merged, KILN_FROM(1));
    kiln_array *repeats = kiln_equal(later, kiln_slice(merged, KILN_UNTIL(-1)));
    return give(out, as_column(kiln_slice(later, KILN_AT(repeats))));
}
