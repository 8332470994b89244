/* Results whose length depends on the data: nonzero, and the unique functions. */
#include "library/arrange.h"
#include "library/folds.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "library/scatter.h"
#include "library/sort.h"

#include <kiln/elementwise.h>

/* ---- Nonzero ---- */

kiln_array *kiln_flatnonzero(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_flatnonzero");
    return call_end(call, true_positions(x));
}

static kiln_array *nonzero(kiln_array *x, kiln_nonzero_result *result)
{
    REQUIRE_ARRAY(x);
    if (kiln_ndim(x) == 0)
        return array_fail(KILN_ERROR_SHAPE, "needs an array with at least one axis");
    kiln_array *positions = true_positions(x);
    REQUIRE_OK(kiln_eval(positions));

    for (int axis = kiln_ndim(x) - 1; axis > 0; axis--) {
        result->items[axis] = kiln_remainder(positions, kiln_length(x, axis));
        REQUIRE_ARRAY(result->items[axis]);
        positions = kiln_floor_divide(positions, kiln_length(x, axis));
    }
    REQUIRE_ARRAY(positions);
    result->items[0] = positions;
    result->count = (size_t)kiln_ndim(x);
    return positions;
}

kiln_nonzero_result kiln_nonzero(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_nonzero");
    kiln_nonzero_result result = {0};
    kiln_array *outcome = nonzero(x, &result);
    if (array_failed(outcome))
        result = (kiln_nonzero_result){.count = 1};
    call_end_results(call, outcome, result.items, result.count);
    return result;
}

/* ---- Unique: the runs of the sorted elements ---- */

/* In the order in which the functions need more of them. */
enum part {
    PART_VALUES,
    PART_COUNTS,
    PART_INVERSE,
    PART_INDICES,
    PART_COUNT,
};

static kiln_array *run_lengths(kiln_array *starts, int64_t size)
{
    const int64_t count = kiln_size(starts);
    kiln_array *next = node_extend(starts, 0, 1, count, EXTEND_EDGE);
    return kiln_subtract(kiln_where(kiln_equal(next, starts), size, next), starts);
}

/* Sends the number of each sorted element's run back to where the element came from. */
static kiln_array *run_numbers(kiln_array *heads, kiln_array *order)
{
    kiln_array *counted = scan_along(FOLD_SUM, array_as(heads, KILN_INT64), NULL, 0);
    kiln_array *numbers = array_as_column(kiln_subtract(counted, 1));
    const kiln_list shape = KILN_SHAPE(kiln_size(order), 1);
    return scatter_assign_unique(node_unset(kiln_device_of(order), KILN_INT64, &shape), order,
                                 numbers);
}

static kiln_array *unique_of_nothing(kiln_array *x, kiln_array **parts)
{
    parts[PART_COUNTS] = array_zeros(kiln_device_of(x), KILN_INT64, KILN_SHAPE(0));
    parts[PART_INDICES] = parts[PART_COUNTS];
    parts[PART_INVERSE] = array_zeros(kiln_device_of(x), KILN_INT64, kiln_shape(x));
    parts[PART_VALUES] = array_flattened(x);
    return parts[PART_VALUES];
}

/* Sets the parts up to `last`. Those after the counts need a sort of positions, which costs more.
 */
static kiln_array *unique(kiln_array *x, enum part last, kiln_array **parts)
{
    REQUIRE_ARRAY(x);
    if (kiln_size(x) == 0)
        return unique_of_nothing(x, parts);

    kiln_array *flat = array_flattened(x);
    kiln_array *order = last > PART_COUNTS ? kiln_argsort(flat) : NULL;
    kiln_array *sorted = order ? node_gather(flat, order, 0) : kiln_sort(flat);
    REQUIRE_OK(order ? kiln_eval(order, sorted) : kiln_eval(sorted));
    kiln_array *heads = run_heads(sorted);
    kiln_array *starts = true_positions(heads);
    REQUIRE_OK(kiln_eval(starts));

    parts[PART_VALUES] = node_gather(sorted, starts, 0);
    parts[PART_COUNTS] = run_lengths(starts, kiln_size(x));
    if (order) {
        parts[PART_INVERSE] = array_aliased(run_numbers(heads, order), kiln_shape(x));
        parts[PART_INDICES] = node_gather(order, starts, 0);
    }
    return parts[PART_VALUES];
}

kiln_array *kiln_unique_values(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_unique_values");
    kiln_array *parts[PART_COUNT] = {0};
    return call_end(call, unique(x, PART_VALUES, parts));
}

kiln_unique_counts_result kiln_unique_counts(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_unique_counts");
    kiln_array *parts[PART_COUNT] = {0};
    call_end_results(call, unique(x, PART_COUNTS, parts), parts, PART_COUNTS + 1);
    return (kiln_unique_counts_result){parts[PART_VALUES], parts[PART_COUNTS]};
}

kiln_unique_inverse_result kiln_unique_inverse(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_unique_inverse");
    kiln_array *parts[PART_COUNT] = {0};
    kiln_array *outcome = unique(x, PART_INVERSE, parts);
    kiln_array *results[] = {parts[PART_VALUES], parts[PART_INVERSE]};
    call_end_results(call, outcome, results, 2);
    return (kiln_unique_inverse_result){results[0], results[1]};
}

kiln_unique_all_result kiln_unique_all(kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_unique_all");
    kiln_array *parts[PART_COUNT] = {0};
    call_end_results(call, unique(x, PART_INDICES, parts), parts, PART_COUNT);
    return (kiln_unique_all_result){parts[PART_VALUES], parts[PART_INDICES], parts[PART_INVERSE],
                                    parts[PART_COUNTS]};
}
