#include "library/folds.h"

#include "library/arrange.h"
#include "library/promotion.h"

#include <kiln/kiln.h>
#include <math.h>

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
