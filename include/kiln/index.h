/* Reading and assigning by index, with NumPy's basic and advanced indexing.
 *
 *     x[1:-1, ::2]       kiln_slice(x, KILN_RANGE(1, -1), KILN_EVERY(2))
 *     x[..., 0, None]    kiln_slice(x, KILN_ELLIPSIS, KILN_AT(0), KILN_NEW_AXIS)
 *     x[rows, :3]        kiln_slice(x, KILN_AT(rows), KILN_UNTIL(3))
 *     x[x < 0] = 0       x = kiln_assign(x, 0, KILN_AT(kiln_less(x, 0)))
 *
 * Negative indices count from the end, and ranges clamp. An integer out of range is an error at
 * once. An entry of an index array that is out of range touches no memory, and is an error when a
 * result that depends on it is read.
 */
#ifndef KILN_INDEX_H
#define KILN_INDEX_H

#include <kiln/view.h>

KILN_BEGIN_DECLARATIONS

typedef enum kiln_index_kind {
    KILN_INDEX_RANGE = 1,
    KILN_INDEX_AT = 2,
    KILN_INDEX_NEW_AXIS = 3,
    KILN_INDEX_ELLIPSIS = 4,
} kiln_index_kind;

/* What stands between two commas in NumPy's brackets. The macros below make them. */
typedef struct kiln_index {
    kiln_index_kind kind;
    int64_t start, stop, step; /* of a range */
    kiln_operand at;           /* an integer, an array of integers, or a mask of bools */
} kiln_index;

/* An end of a range that is left out, as both are in ::-1. */
#define KILN_OPEN INT64_MIN

#define KILN_RANGE(start, stop) kiln_index_range(start, stop, 1)         /* start:stop */
#define KILN_FROM(start) kiln_index_range(start, KILN_OPEN, 1)           /* start: */
#define KILN_UNTIL(stop) kiln_index_range(KILN_OPEN, stop, 1)            /* :stop */
#define KILN_ALL kiln_index_range(KILN_OPEN, KILN_OPEN, 1)               /* : */
#define KILN_EVERY(step) kiln_index_range(KILN_OPEN, KILN_OPEN, step)    /* ::step */
#define KILN_STEP(start, stop, step) kiln_index_range(start, stop, step) /* start:stop:step */
#define KILN_AT(index) kiln_index_at(KILN_OPERAND(index))
#define KILN_NEW_AXIS kiln_index_new_axis() /* None */
#define KILN_ELLIPSIS kiln_index_ellipsis() /* ... */

KILN_API kiln_index kiln_index_range(int64_t start, int64_t stop, int64_t step);
KILN_API kiln_index kiln_index_at(kiln_operand index);
KILN_API kiln_index kiln_index_new_axis(void);
KILN_API kiln_index kiln_index_ellipsis(void);

/* x[indices]. It is lazy, except that a mask is evaluated and waited for, to learn the shape. */
KILN_API kiln_array *kiln_slice(kiln_array *x, size_t count, const kiln_index *indices);

/* What `x` would be after x[indices] = value. `x` itself does not change; when nothing else can
 * see it, as after kiln_set(&x, kiln_assign(x, ...)), its memory is updated in place.
 *
 * `value` is a number or an array that broadcasts to x[indices], and is cast to the type of `x`.
 * Where index arrays name an element twice, the last wins. A single mask that is given a single
 * value causes no wait. */
KILN_API kiln_array *kiln_assign(kiln_array *x, kiln_operand value, size_t count,
                                 const kiln_index *indices);

/* Puts the axes of `indices` in place of one axis. With no axis, `x` is flattened first. */
KILN_API kiln_array *kiln_take(kiln_array *x, kiln_array *indices,
                               const kiln_view_options *options);
/* Looks up each index along one axis (default: the last). `x` and `indices` have the same number
 * of axes, and broadcast on the others. */
KILN_API kiln_array *kiln_take_along_axis(kiln_array *x, kiln_array *indices,
                                          const kiln_view_options *options);
/* Repeats each element along one axis. With no axis, `x` is flattened first. `repeats` is an
 * integer, or an array with one for each element, which is evaluated and waited for. */
KILN_API kiln_array *kiln_repeat(kiln_array *x, kiln_operand repeats,
                                 const kiln_view_options *options);

KILN_END_DECLARATIONS

#define kiln_slice(x, ...)                                                                         \
    (kiln_slice)(x, KILN_COUNT_(__VA_ARGS__), KILN_ITEMS_(kiln_index, __VA_ARGS__))
#define kiln_assign(x, value, ...)                                                                 \
    (kiln_assign)(x, KILN_OPERAND(value), KILN_COUNT_(__VA_ARGS__),                                \
                  KILN_ITEMS_(kiln_index, __VA_ARGS__))
#define kiln_take(...) KILN_CALL_2_(kiln_take, kiln_view_options, __VA_ARGS__, )
#define kiln_take_along_axis(...)                                                                  \
    KILN_CALL_2_(kiln_take_along_axis, kiln_view_options, __VA_ARGS__, )
#define kiln_repeat(...) KILN_REPEAT_(__VA_ARGS__, )

#define KILN_REPEAT_(x, repeats, ...)                                                              \
    KILN_CALL_2_(kiln_repeat, kiln_view_options, x, KILN_OPERAND(repeats), __VA_ARGS__)

#endif
