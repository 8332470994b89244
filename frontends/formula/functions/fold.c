/* The functions of kiln/reduce.h, kiln/scan.h and kiln/scatter.h. */
#include "frontends/formula/function.h"

static struct value call_reduce(struct call *call)
{
    const struct value *axis = argument(call, "axis");
    const bool are_numbers = is_number(argument(call, "x")) && is_number(axis);
    if (are_numbers || axis->kind == VALUE_REAL ||
        (axis->kind == VALUE_ARRAY && kiln_ndim(axis->array) > 0))
        refuse_call(call, "the second argument is an axis; to compare two values element by "
                          "element, write minimum(a, b) or maximum(a, b)");
    const kiln_reduce_options options = {
        .size = sizeof options,
        .axes = list_argument(call, "axis"),
        .keepdims = flag_argument(call, "keepdims", false),
        .dtype = dtype_argument(call),
        .correction = real_argument(call, "correction", 0),
    };
    return result_of(call, call->function->target.reduce(array_argument(call, "x"), &options));
}

static struct value scan(const struct call *call, kiln_array *x)
{
    const kiln_scan_options options = {
        .size = sizeof options,
        .axes = list_argument(call, "axis"),
        .dtype = dtype_argument(call),
        .include_initial = flag_argument(call, "include_initial", false),
        .exclusive = flag_argument(call, "exclusive", false),
        .keys = array_argument(call, "keys"),
    };
    return result_of(call, call->function->target.scan(x, &options));
}

static struct value call_scan(struct call *call)
{
    return scan(call, array_argument(call, "x"));
}

/* With no axis, NumPy's cumsum flattens where the standard's cumulative_sum refuses. */
static struct value call_flat_scan(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    return scan(call, has_argument(call, "axis") ? x : kiln_reshape(x, KILN_SHAPE(-1)));
}

static struct value call_by_key(struct call *call)
{
    static const char *const names[] = {"keys", "values", NULL};
    const kiln_by_key_options options = {
        .size = sizeof options,
        .axes = list_argument(call, "axis"),
        .dtype = dtype_argument(call),
    };
    const kiln_by_key_result runs = call->function->target.by_key(
        array_argument(call, "keys"), array_argument(call, "x"), &options);
    return arrays_value(call->evaluation, KILN_ARRAYS(runs.keys, runs.values), names);
}

static struct value call_scatter_add(struct call *call)
{
    return result_of(call,
                     kiln_scatter_add(array_argument(call, "x"), array_argument(call, "indices"),
                                      operand_argument(call, "values"),
                                      .axes = list_argument(call, "axis")));
}

static struct value call_bincount(struct call *call)
{
    return result_of(call, kiln_bincount(array_argument(call, "x"),
                                         .weights = array_argument(call, "weights"),
                                         .minlength = integer_argument(call, "minlength", 0),
                                         .length = integer_argument(call, "length", 0)));
}

static struct value call_histogram(struct call *call)
{
    static const char *const names[] = {"counts", "edges", NULL};
    kiln_histogram_options options = {sizeof options, .weights = array_argument(call, "weights")};
    if (has_argument(call, "range")) {
        const struct sequence *ends =
            to_sequence(call->evaluation, argument(call, "range"), "range");
        if (ends->count != 2)
            refuse_call(call, "range must be (low, high)");
        options.low = to_real(call->evaluation, &ends->items[0], "range");
        options.high = to_real(call->evaluation, &ends->items[1], "range");
        /* NumPy widens an empty range, and the library would read (0, 0) as no range. */
        const double margin = options.low == options.high ? 0.5 : 0;
        options.low -= margin;
        options.high += margin;
    }
    const kiln_operand bins =
        has_argument(call, "bins") ? operand_argument(call, "bins") : KILN_OPERAND(10);
    const kiln_histogram_result result =
        (kiln_histogram)(array_argument(call, "x"), bins, &options);
    return arrays_value(call->evaluation, KILN_ARRAYS(result.counts, result.edges), names);
}

#define TOTAL "x, axis=, dtype=, out=, keepdims="
#define CHOICE "x, axis=, out=, keepdims="
#define SPREAD "x, axis=, dtype=, out=, correction|ddof=, keepdims="
#define SCAN "x, axis=, dtype=, *, include_initial=, exclusive=, keys="
#define BY_KEY "keys, x, axis="

const struct function fold_functions[] = {
    {"sum", NULL, TOTAL, call_reduce, {.reduce = kiln_sum}},
    {"prod", NULL, TOTAL, call_reduce, {.reduce = kiln_prod}},
    {"mean", NULL, TOTAL, call_reduce, {.reduce = kiln_mean}},
    {"min", "amin", CHOICE, call_reduce, {.reduce = kiln_min}},
    {"max", "amax", CHOICE, call_reduce, {.reduce = kiln_max}},
    {"argmin", NULL, CHOICE, call_reduce, {.reduce = kiln_argmin}},
    {"argmax", NULL, CHOICE, call_reduce, {.reduce = kiln_argmax}},
    {"any", NULL, CHOICE, call_reduce, {.reduce = kiln_any}},
    {"all", NULL, CHOICE, call_reduce, {.reduce = kiln_all}},
    {"count_nonzero", NULL, "x, axis=, *, keepdims=", call_reduce, {.reduce = kiln_count_nonzero}},
    {"var", NULL, SPREAD, call_reduce, {.reduce = kiln_var}},
    {"std", NULL, SPREAD, call_reduce, {.reduce = kiln_std}},
    {"cumulative_sum", NULL, SCAN, call_scan, {.scan = kiln_cumulative_sum}},
    {"cumulative_prod", NULL, SCAN, call_scan, {.scan = kiln_cumulative_prod}},
    {"cumulative_min", NULL, SCAN, call_scan, {.scan = kiln_cumulative_min}},
    {"cumulative_max", NULL, SCAN, call_scan, {.scan = kiln_cumulative_max}},
    {"cumsum", NULL, SCAN, call_flat_scan, {.scan = kiln_cumulative_sum}},
    {"cumprod", NULL, SCAN, call_flat_scan, {.scan = kiln_cumulative_prod}},
    {"sum_by_key", NULL, BY_KEY ", dtype=", call_by_key, {.by_key = kiln_sum_by_key}},
    {"prod_by_key", NULL, BY_KEY ", dtype=", call_by_key, {.by_key = kiln_prod_by_key}},
    {"min_by_key", NULL, BY_KEY, call_by_key, {.by_key = kiln_min_by_key}},
    {"max_by_key", NULL, BY_KEY, call_by_key, {.by_key = kiln_max_by_key}},
    {"any_by_key", NULL, BY_KEY, call_by_key, {.by_key = kiln_any_by_key}},
    {"all_by_key", NULL, BY_KEY, call_by_key, {.by_key = kiln_all_by_key}},
    {"count_nonzero_by_key", NULL, BY_KEY, call_by_key, {.by_key = kiln_count_nonzero_by_key}},
    {"scatter_add", NULL, "x, indices, values, axis=", call_scatter_add, {0}},
    {"bincount", NULL, "x, weights=, minlength=, *, length=", call_bincount, {0}},
    {"histogram", NULL, "x, bins=, range=, *, weights=", call_histogram, {0}},
    {0},
};
