/* The rules for shapes and axes. */
#include "jit/graph.h"

#include "support/integers.h"

#include <inttypes.h>
#include <stdio.h>

/* Leaves room in 64 bits for a count of bytes, and for sums of offsets. */
enum {
    SIZE_BITS = 56
};

struct shape_text shape_text(const kiln_list *shape)
{
    struct shape_text result = {"("};
    size_t length = 1;
    for (int axis = 0; axis < smaller(shape->count, KILN_MAX_RANK); axis++)
        length += (size_t)snprintf(result.text + length, sizeof result.text - length, "%s%" PRId64,
                                   axis > 0 ? ", " : "", shape->items[axis]);
    snprintf(result.text + length, sizeof result.text - length, shape->count == 1 ? ",)" : ")");
    return result;
}

static kiln_status check_rank(int count)
{
    if (count < 0 || count > KILN_MAX_RANK)
        return error_set(KILN_ERROR_LIMIT, "%d axes are past the limit of %d", count,
                         KILN_MAX_RANK);
    return KILN_OK;
}

kiln_status shape_check(const kiln_list *shape, int64_t *size)
{
    TRY(check_rank(shape->count));
    /* An empty axis does not excuse the others: their strides must still fit. */
    int64_t product = 1;
    bool is_empty = false;
    for (int axis = 0; axis < shape->count; axis++) {
        const int64_t length = shape->items[axis];
        if (length < 0)
            return error_set(KILN_ERROR_SHAPE, "shape %s has a negative length",
                             shape_text(shape).text);
        is_empty |= length == 0;
        if (__builtin_mul_overflow(product, larger(length, 1), &product) || product >> SIZE_BITS)
            return error_set(KILN_ERROR_LIMIT, "shape %s is too large: the limit is 2^%d elements",
                             shape_text(shape).text, SIZE_BITS);
    }
    if (size)
        *size = is_empty ? 0 : product;
    return KILN_OK;
}

/* Axes are aligned at the end, and missing ones have length 1. */
static int64_t length_from_end(const kiln_list *shape, int place)
{
    return place < shape->count ? shape->items[shape->count - 1 - place] : 1;
}

kiln_status shape_broadcast(kiln_list *shape, const kiln_list *other)
{
    TRY(check_rank(shape->count));
    TRY(check_rank(other->count));
    kiln_list both = {.given = true, .count = (int32_t)larger(shape->count, other->count)};
    for (int place = 0; place < both.count; place++) {
        const int64_t a = length_from_end(shape, place);
        const int64_t b = length_from_end(other, place);
        if (a != b && a != 1 && b != 1)
            return error_set(KILN_ERROR_SHAPE, "shapes %s and %s do not broadcast",
                             shape_text(shape).text, shape_text(other).text);
        both.items[both.count - 1 - place] = a == 1 ? b : a;
    }
    *shape = both;
    return KILN_OK;
}

kiln_status axis_normalize(int64_t axis, int rank, int *normal)
{
    if (axis < -rank || axis >= rank)
        return error_set(KILN_ERROR_SHAPE, "axis %" PRId64 " is out of range for %d %s", axis, rank,
                         rank == 1 ? "axis" : "axes");
    *normal = (int)(axis < 0 ? axis + rank : axis);
    return KILN_OK;
}

kiln_status axes_mask(const kiln_list *axes, int rank, unsigned *mask)
{
    *mask = axes->given ? 0 : (1U << rank) - 1;
    TRY(check_rank(axes->count));
    for (int i = 0; axes->given && i < axes->count; i++) {
        int axis = 0;
        TRY(axis_normalize(axes->items[i], rank, &axis));
        if (*mask & 1U << axis)
            return error_set(KILN_ERROR_SHAPE, "axes %s name axis %d twice", shape_text(axes).text,
                             axis);
        *mask |= 1U << axis;
    }
    return KILN_OK;
}
