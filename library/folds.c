#include "library/folds.h"

#include "library/arrange.h"
#include "library/promotion.h"
#include "support/integers.h"

#include <kiln/kiln.h>
#include <math.h>

enum {
    VECTOR_ELEMENTS = 16,
    WIDE_COLUMNS = 2048,
    NARROW_COLUMNS = 512,
    LEAST_STACKED_ROWS = 64,
    LEAST_STACKED_SIZE = 1 << 23, /* fewer elements do not repay another launch */
};

static kiln_dtype widened(kiln_dtype dtype)
{
    if (dtype_is_inexact(dtype))
        return dtype;
    return dtypes[dtype].kind == KIND_UNSIGNED ? KILN_UINT64 : KILN_INT64;
}

kiln_array *fold_input(kiln_array *x, enum fold_input input, kiln_dtype dtype)
{
    REQUIRE_ARRAY(x);
    if (dtype != KILN_DEFAULT_DTYPE)
        return kiln_astype(x, dtype);
    if (input == INPUT_ITSELF)
        return x;
    if (input == INPUT_WIDENED)
        return array_as(x, widened(kiln_dtype_of(x)));
    kiln_array *truth = array_as(x, KILN_BOOL);
    return input == INPUT_TRUTH ? truth : array_as(truth, KILN_INT64);
}

enum fold fold_for_dtype(enum fold fold, kiln_dtype dtype)
{
    if (dtype == KILN_BOOL && fold == FOLD_SUM)
        return FOLD_MAXIMUM;
    if (dtype == KILN_BOOL && fold == FOLD_PRODUCT)
        return FOLD_MINIMUM;
    return fold;
}

static kiln_operand extreme_number(kiln_dtype dtype, bool greatest)
{
    const double infinity = greatest ? INFINITY : -INFINITY;
    const int unused_bits = 64 - 8 * dtypes[dtype].bytes;
    switch (dtypes[dtype].kind) {
    case KIND_BOOL:
        return kiln_operand_bool(greatest);
    case KIND_UNSIGNED:
        return kiln_operand_uint(greatest ? UINT64_MAX >> unused_bits : 0);
    case KIND_SIGNED:
        return kiln_operand_int(greatest ? INT64_MAX >> unused_bits
                                         : -(INT64_MAX >> unused_bits) - 1);
    case KIND_FLOAT:
        return kiln_operand_float(infinity);
    default:
        return kiln_operand_complex(infinity, infinity);
    }
}

kiln_array *fold_identities(enum fold fold, kiln_array *x, kiln_list shape)
{
    REQUIRE_ARRAY(x);
    const kiln_dtype dtype = kiln_dtype_of(x);
    const kiln_operand identity = fold == FOLD_SUM || fold == FOLD_PRODUCT
                                      ? kiln_operand_int(fold == FOLD_PRODUCT)
                                      : extreme_number(dtype, fold == FOLD_MINIMUM);
    return node_literal(kiln_device_of(x), identity, dtype, &shape);
}

/* The shape as (outer, length, inner), with the folded axes in the middle. False if they are not
 * neighbours. */
static bool as_lines(const kiln_list *shape, unsigned axes, kiln_list *lines)
{
    const int first = __builtin_ctz(axes);
    const int past = first + __builtin_popcount(axes);
    *lines = KILN_SHAPE(list_product(shape, 0, first), list_product(shape, first, past),
                        list_product(shape, past, shape->count));
    return axes >> past == 0;
}

/* How many rows to lay end to end, so that they make whole vectors and many columns; 1 for none. */
static int64_t rows_to_stack(const kiln_array *x, const kiln_list *lines)
{
    const int64_t length = lines->items[1];
    const int64_t inner = lines->items[2];
    const int64_t rows = power_of_two_at_least(larger(VECTOR_ELEMENTS, WIDE_COLUMNS / inner));
    const bool is_awkward = inner > 1 && (inner < NARROW_COLUMNS || inner % 4 != 0);
    const bool stays_aligned = lines->items[0] == 1 || length * inner % VECTOR_ELEMENTS == 0;
    return is_awkward && stays_aligned && length >= LEAST_STACKED_ROWS * rows &&
                   node_streams_narrow_elements(x)
               ? rows
               : 1;
}

/* The three channels of an image, say, would be read a byte at a time. */
static kiln_array *fold_stacked(enum fold fold, kiln_array *x, const kiln_list *lines, int64_t rows)
{
    const int64_t outer = lines->items[0];
    const int64_t stacks = lines->items[1] / rows;
    const int64_t left_over = lines->items[1] % rows;
    const int64_t inner = lines->items[2];
    const kiln_dtype dtype = kiln_dtype_of(x);
    x = array_reshaped(array_as(x, dtype == KILN_FLOAT16 ? KILN_FLOAT32 : dtype), *lines);

    kiln_array *stacked =
        array_reshaped(array_part(x, 1, 0, stacks * rows), KILN_SHAPE(outer, stacks, rows * inner));
    kiln_array *folded =
        array_reshaped(node_reduce(fold, stacked, 1U << 1), KILN_SHAPE(outer, rows, inner));
    if (left_over > 0)
        folded = kiln_concat(KILN_ARRAYS(folded, array_part(x, 1, stacks * rows, left_over)),
                             KILN_AXIS(1));
    return array_as(node_reduce(fold, folded, 1U << 1), dtype);
}

kiln_array *fold_axes(enum fold fold, kiln_array *x, unsigned axes)
{
    REQUIRE_ARRAY(x);
    kiln_list shape = kiln_shape(x);
    kiln_list lines;
    if (fold > FOLD_MAXIMUM || kiln_size(x) < LEAST_STACKED_SIZE || !as_lines(&shape, axes, &lines))
        return node_reduce(fold, x, axes);
    const int64_t rows = rows_to_stack(x, &lines);
    if (rows == 1)
        return node_reduce(fold, x, axes);
    for (int axis = 0; axis < shape.count; axis++)
        shape.items[axis] = axes >> axis & 1 ? 1 : shape.items[axis];
    return array_reshaped(fold_stacked(fold, x, &lines, rows), shape);
}

kiln_array *scan_along(enum fold fold, kiln_array *x, kiln_array *heads, int axis)
{
    REQUIRE_ARRAY(x);
    if (heads)
        REQUIRE_ARRAY(heads);
    const kiln_list shape = kiln_shape(x);
    if (kiln_size(x) == 0 || shape.items[axis] == 1)
        return x;

    const kiln_list lines = KILN_SHAPE(list_product(&shape, 0, axis), shape.items[axis],
                                       list_product(&shape, axis + 1, shape.count));
    const kiln_dtype dtype = kiln_dtype_of(x);
    kiln_array *const operands[] = {array_reshaped(x, lines),
                                    heads ? array_reshaped(heads, lines) : NULL};
    kiln_array *scanned = node_routine(heads ? ROUTINE_SEGMENTED_SCAN : ROUTINE_SCAN,
                                       fold_for_dtype(fold, dtype), dtype, operands);
    return array_reshaped(scanned, shape);
}

kiln_array *fold_segments(enum fold fold, kiln_array *x, kiln_array *starts, kiln_array *ends,
                          int axis)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(starts);
    REQUIRE_ARRAY(ends);
    kiln_list shape = kiln_shape(x);
    const int64_t entries = shape.items[axis];
    shape.items[axis] = kiln_size(starts);
    if (kiln_size(x) == 0 || kiln_size(starts) == 0)
        return fold_identities(fold, x, shape);

    const kiln_dtype dtype = kiln_dtype_of(x);
    kiln_array *by_entry = kiln_moveaxis(x, KILN_LIST(axis), KILN_LIST(0));
    kiln_array *const operands[] = {
        array_reshaped(by_entry, KILN_SHAPE(entries, kiln_size(x) / entries)), starts, ends};
    kiln_array *folded =
        node_routine(ROUTINE_SEGMENTS, fold_for_dtype(fold, dtype), dtype, operands);
    folded = array_reshaped(folded, list_inserted(list_removed(shape, axis), 0, kiln_size(starts)));
    return kiln_moveaxis(folded, KILN_LIST(0), KILN_LIST(axis));
}
