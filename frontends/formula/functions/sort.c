/* The functions of kiln/sort.h. */
#include "frontends/formula/function.h"

/* Every sort is stable, so `stable` and `kind` have nothing to choose. */
static struct value call_sort(struct call *call)
{
    const kiln_sort_options options = {
        .size = sizeof options,
        .axes = list_argument(call, "axis"),
        .descending = flag_argument(call, "descending", false),
    };
    return result_of(call, call->function->target.sort(array_along_axis(call), &options));
}

static struct value call_top_k(struct call *call)
{
    static const char *const names[] = {"values", "indices", NULL};
    const kiln_top_k_result top = kiln_top_k(array_along_axis(call), integer_argument(call, "k", 0),
                                             .axes = list_argument(call, "axis"),
                                             .smallest = flag_argument(call, "smallest", false));
    return arrays_value(call->evaluation, KILN_ARRAYS(top.values, top.indices), names);
}

static struct value call_median(struct call *call)
{
    return result_of(call,
                     kiln_median(array_argument(call, "x"), .axes = list_argument(call, "axis"),
                                 .keepdims = flag_argument(call, "keepdims", false)));
}

static struct value call_searchsorted(struct call *call)
{
    static const struct choice sides[] = {
        {"left", KILN_SIDE_LEFT}, {"right", KILN_SIDE_RIGHT}, {0}};
    return result_of(call,
                     kiln_searchsorted(array_argument(call, "x1"), operand_argument(call, "x2"),
                                       .side = choice_argument(call, "side", sides, 0),
                                       .sorter = array_argument(call, "sorter")));
}

static struct value call_nonzero(struct call *call)
{
    const kiln_nonzero_result places = kiln_nonzero(array_argument(call, "x"));
    return arrays_value(call->evaluation, kiln_arrays_of(places.count, places.items), NULL);
}

static struct value call_unique_counts(struct call *call)
{
    static const char *const names[] = {"values", "counts", NULL};
    const kiln_unique_counts_result unique = kiln_unique_counts(array_argument(call, "x"));
    return arrays_value(call->evaluation, KILN_ARRAYS(unique.values, unique.counts), names);
}

static struct value call_unique_inverse(struct call *call)
{
    static const char *const names[] = {"values", "inverse_indices", NULL};
    const kiln_unique_inverse_result unique = kiln_unique_inverse(array_argument(call, "x"));
    return arrays_value(call->evaluation, KILN_ARRAYS(unique.values, unique.inverse_indices),
                        names);
}

static struct value call_unique_all(struct call *call)
{
    static const char *const names[] = {"values", "indices", "inverse_indices", "counts", NULL};
    const kiln_unique_all_result all = kiln_unique_all(array_argument(call, "x"));
    return arrays_value(call->evaluation,
                        KILN_ARRAYS(all.values, all.indices, all.inverse_indices, all.counts),
                        names);
}

/* Unlike the standard's functions, NumPy's unique counts all NaNs as one value. So the work is done
 * on the place of each element among the sorted ones, which all NaNs share. */
static struct value call_unique(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    kiln_array *sorted = kiln_sort(kiln_reshape(x, KILN_SHAPE(-1)));
    kiln_array *places = kiln_where(kiln_isnan(x), kiln_count_nonzero(kiln_equal(x, x)),
                                    kiln_searchsorted(sorted, x));
    const kiln_unique_all_result all = kiln_unique_all(places);

    kiln_array *results[4] = {kiln_take(sorted, all.values)};
    size_t count = 1;
    if (flag_argument(call, "return_index", false))
        results[count++] = all.indices;
    if (flag_argument(call, "return_inverse", false))
        results[count++] = all.inverse_indices;
    if (flag_argument(call, "return_counts", false))
        results[count++] = all.counts;
    return count == 1 ? result_of(call, results[0])
                      : arrays_value(call->evaluation, kiln_arrays_of(count, results), NULL);
}

#define SORT "x, axis=, kind=, *, descending=, stable="

const struct function sort_functions[] = {
    {"sort", NULL, SORT, call_sort, {.sort = kiln_sort}},
    {"argsort", NULL, SORT, call_sort, {.sort = kiln_argsort}},
    {"top_k", NULL, "x, k, axis=, *, smallest=", call_top_k, {0}},
    {"median", NULL, "x, axis=, *, keepdims=", call_median, {0}},
    {"searchsorted", NULL, "x1, x2, side=, sorter=", call_searchsorted, {0}},
    {"nonzero", NULL, "x", call_nonzero, {0}},
    {"flatnonzero", NULL, "x", call_unary, {.unary = kiln_flatnonzero}},
    {"unique_values", NULL, "x", call_unary, {.unary = kiln_unique_values}},
    {"unique_counts", NULL, "x", call_unique_counts, {0}},
    {"unique_inverse", NULL, "x", call_unique_inverse, {0}},
    {"unique_all", NULL, "x", call_unique_all, {0}},
    {"unique", NULL, "x, return_index=, return_inverse=, return_counts=", call_unique, {0}},
    {0},
};
