#include "library/arrange.h"
#include "library/folds.h"

#include <kiln/kiln.h>

static kiln_array *at_least_a_vector(kiln_array *x)
{
    return !array_failed(x) && kiln_ndim(x) == 0 ? array_flattened(x) : x;
}

static kiln_status choose_axis(const kiln_list *axes, const kiln_array *x, int *axis)
{
    const kiln_list shape = kiln_shape(x);
    if (!axes->given && shape.count > 1)
        return error_set(KILN_ERROR_SHAPE, "shape %s has more than one axis, so one must be given",
                         shape_text(&shape).text);
    return axis_choose(axes, 0, shape.count, axis);
}

/* `base`, with `x` in all but its first place along the axis. */
static kiln_array *placed_after_first(kiln_array *base, kiln_array *x, int axis)
{
    int64_t start[KILN_MAX_RANK] = {0};
    start[axis] = 1;
    const kiln_list step = list_filled(KILN_MAX_RANK, 1);
    return kiln_size(x) == 0 && !array_failed(x) ? base : node_update(base, x, start, step.items);
}

static kiln_array *without_last(kiln_array *x, int axis)
{
    return array_part(x, axis, 0, kiln_length(x, axis) - 1);
}

/* True at the first key of each run. */
static kiln_array *heads_of_runs(kiln_array *keys, int axis)
{
    REQUIRE_ARRAY(keys);
    const kiln_list shape = kiln_shape(keys);
    kiln_array *all =
        node_literal(kiln_device_of(keys), kiln_operand_bool(true), KILN_BOOL, &shape);
    if (kiln_size(keys) == 0)
        return all;
    kiln_array *later = array_part(keys, axis, 1, shape.items[axis] - 1);
    return placed_after_first(all, kiln_not_equal(later, without_last(keys, axis)), axis);
}

static kiln_status check_key_vector(const kiln_array *keys, const kiln_array *x, int axis)
{
    if (kiln_ndim(keys) == 1 && kiln_size(keys) == kiln_length(x, axis))
        return KILN_OK;
    const kiln_list key_shape = kiln_shape(keys);
    const kiln_list shape = kiln_shape(x);
    return error_set(KILN_ERROR_SHAPE, "keys of shape %s do not match axis %d of shape %s",
                     shape_text(&key_shape).text, axis, shape_text(&shape).text);
}

/* ---- Scans ---- */

static kiln_array *heads_for_scan(kiln_array *keys, kiln_array *x, int axis)
{
    REQUIRE_ARRAY(keys);
    if (kiln_ndim(keys) == 1) {
        REQUIRE_OK(check_key_vector(keys, x, axis));
        keys = array_placed(keys, axis, kiln_ndim(x));
    }
    return heads_of_runs(array_broadcast(keys, kiln_shape(x)), axis);
}

/* Exclusive scans, and those with the initial value, are inclusive scans of this. */
static kiln_array *with_identity_first(enum fold fold, kiln_array *x, int axis)
{
    kiln_list shape = kiln_shape(x);
    shape.items[axis]++;
    return placed_after_first(fold_identities(fold, x, shape), x, axis);
}

static kiln_array *scan(enum fold fold, enum fold_input input, kiln_array *x,
                        const kiln_scan_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_scan_options options;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if (options.include_initial && (options.exclusive || options.keys))
        return array_fail(KILN_ERROR_ARGUMENT, "include_initial does not go with %s",
                          options.exclusive ? "exclusive" : "keys");
    x = at_least_a_vector(fold_input(x, input, options.dtype));
    REQUIRE_ARRAY(x);
    int axis = 0;
    REQUIRE_OK(choose_axis(&options.axes, x, &axis));
    kiln_array *heads = options.keys ? heads_for_scan(options.keys, x, axis) : NULL;

    if (options.include_initial)
        x = with_identity_first(fold, x, axis);
    if (options.exclusive && kiln_size(x) > 0) {
        x = with_identity_first(fold, without_last(x, axis), axis);
        if (heads)
            x = kiln_where(heads, fold_identities(fold, x, KILN_SHAPE()), x);
    }
    return scan_along(fold, x, heads, axis);
}

kiln_array *(kiln_cumulative_sum)(kiln_array *x, const kiln_scan_options *options)
{
    const kiln_scope call = call_begin("kiln_cumulative_sum");
    return call_end(call, scan(FOLD_SUM, INPUT_WIDENED, x, options));
}

kiln_array *(kiln_cumulative_prod)(kiln_array *x, const kiln_scan_options *options)
{
    const kiln_scope call = call_begin("kiln_cumulative_prod");
    return call_end(call, scan(FOLD_PRODUCT, INPUT_WIDENED, x, options));
}

kiln_array *(kiln_cumulative_min)(kiln_array *x, const kiln_scan_options *options)
{
    const kiln_scope call = call_begin("kiln_cumulative_min");
    return call_end(call, scan(FOLD_MINIMUM, INPUT_ITSELF, x, options));
}

kiln_array *(kiln_cumulative_max)(kiln_array *x, const kiln_scan_options *options)
{
    const kiln_scope call = call_begin("kiln_cumulative_max");
    return call_end(call, scan(FOLD_MAXIMUM, INPUT_ITSELF, x, options));
}

/* ---- Reductions by key ---- */

/* Gives the folds, and the key of each run. */
static kiln_array *fold_runs(enum fold fold, enum fold_input input, kiln_array **keys,
                             kiln_array *x, const kiln_by_key_options *given)
{
    REQUIRE_ARRAY(*keys);
    REQUIRE_ARRAY(x);
    kiln_by_key_options options;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if (input != INPUT_WIDENED && options.dtype != KILN_DEFAULT_DTYPE)
        return array_fail(KILN_ERROR_ARGUMENT, "there is no option dtype");
    x = at_least_a_vector(fold_input(x, input, options.dtype));
    REQUIRE_ARRAY(x);
    int axis = 0;
    REQUIRE_OK(choose_axis(&options.axes, x, &axis));
    REQUIRE_OK(check_key_vector(*keys, x, axis));

    kiln_array *starts = kiln_flatnonzero(heads_of_runs(*keys, 0));
    REQUIRE_ARRAY(starts);
    const kiln_list runs = kiln_shape(starts);
    kiln_array *ends = node_constant(kiln_device_of(starts), kiln_operand_int(kiln_size(*keys)),
                                     kiln_dtype_of(starts), &runs);
    if (runs.items[0] > 1)
        ends = node_update(ends, array_part(starts, 0, 1, runs.items[0] - 1), (const int64_t[]){0},
                           (const int64_t[]){1});
    *keys = array_gathered(*keys, starts, 0);
    return fold_segments(fold, x, starts, ends, axis);
}

static kiln_by_key_result by_key(const char *name, enum fold fold, enum fold_input input,
                                 kiln_array *keys, kiln_array *x,
                                 const kiln_by_key_options *options)
{
    const kiln_scope call = call_begin(name);
    kiln_array *values = fold_runs(fold, input, &keys, x, options);
    kiln_array *results[] = {keys, values};
    call_end_results(call, values, results, 2);
    return (kiln_by_key_result){results[0], results[1]};
}

kiln_by_key_result(kiln_sum_by_key)(kiln_array *keys, kiln_array *x,
                                    const kiln_by_key_options *options)
{
    return by_key("kiln_sum_by_key", FOLD_SUM, INPUT_WIDENED, keys, x, options);
}

kiln_by_key_result(kiln_prod_by_key)(kiln_array *keys, kiln_array *x,
                                     const kiln_by_key_options *options)
{
    return by_key("kiln_prod_by_key", FOLD_PRODUCT, INPUT_WIDENED, keys, x, options);
}

kiln_by_key_result(kiln_min_by_key)(kiln_array *keys, kiln_array *x,
                                    const kiln_by_key_options *options)
{
    return by_key("kiln_min_by_key", FOLD_MINIMUM, INPUT_ITSELF, keys, x, options);
}

kiln_by_key_result(kiln_max_by_key)(kiln_array *keys, kiln_array *x,
                                    const kiln_by_key_options *options)
{
    return by_key("kiln_max_by_key", FOLD_MAXIMUM, INPUT_ITSELF, keys, x, options);
}

kiln_by_key_result(kiln_any_by_key)(kiln_array *keys, kiln_array *x,
                                    const kiln_by_key_options *options)
{
    return by_key("kiln_any_by_key", FOLD_MAXIMUM, INPUT_TRUTH, keys, x, options);
}

kiln_by_key_result(kiln_all_by_key)(kiln_array *keys, kiln_array *x,
                                    const kiln_by_key_options *options)
{
    return by_key("kiln_all_by_key", FOLD_MINIMUM, INPUT_TRUTH, keys, x, options);
}

kiln_by_key_result(kiln_count_nonzero_by_key)(kiln_array *keys, kiln_array *x,
                                              const kiln_by_key_options *options)
{
    return by_key("kiln_count_nonzero_by_key", FOLD_SUM, INPUT_COUNTED, keys, x, options);
}
