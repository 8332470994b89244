/* The nodes that every array function is built from.
 *
 * Each constructor returns a new array, owned as the result of a public call is. An operand that
 * is an error, or NULL, makes the result one. Constructors check devices, ranks and sizes against
 * the limits; all else that a comment here asks for is the caller's to check and to word.
 */
#ifndef JIT_GRAPH_H
#define JIT_GRAPH_H

#include "kernels/operations.h"
#include "kernels/skeletons.h"
#include "runtime/runtime.h"

/* ---- Public calls ---- */

/* Brackets a public function that makes arrays on its way: they are released at the end, and
 * errors carry its name.
 *
 *     const kiln_scope call = call_begin("kiln_var");
 *     return call_end(call, variance(x, options));
 *
 * A function that makes only its result needs just error_enter() and error_leave(). */
kiln_scope call_begin(const char *name);
kiln_array *call_end(kiln_scope call, kiln_array *result);
/* For a call with several results: each of them is handed on. */
void call_end_many(kiln_scope call, kiln_array **results, size_t count);

/* A new error array, which is also the thread's latest failure. */
kiln_array *array_fail(kiln_status status, const char *format, ...) PRINTF_LIKE(2);
/* The thread's latest failure, as an error array. */
kiln_array *array_from_failure(void);
/* Whether it is NULL or an error array. */
bool array_failed(const kiln_array *array);
/* KILN_OK for a value. Otherwise its cause becomes the thread's latest failure. */
kiln_status array_status(const kiln_array *array);
/* The same array as the result of a call: one more reference, or an error for NULL. */
kiln_array *array_again(kiln_array *array);

/* In a function that returns an array: passes on an operand's error. */
#define REQUIRE_ARRAY(array)                                                                       \
    do {                                                                                           \
        if (array_failed(array))                                                                   \
            return array_again(array);                                                             \
    } while (0)

/* In a function that returns an array: turns a bad status into an error array. */
#define REQUIRE_OK(status)                                                                         \
    do {                                                                                           \
        if ((status) != KILN_OK)                                                                   \
            return array_from_failure();                                                           \
    } while (0)

/* Copies a caller's size-tagged options, or NULL, over zeroed ones of this release's size. */
kiln_status options_read(void *options, size_t bytes, const void *given);

/* ---- Shapes and types ---- */

struct shape_text {
    char text[KILN_MAX_RANK * 22 + 8];
};

/* "(3, 4)", for messages: shape_text(&shape).text */
struct shape_text shape_text(const kiln_list *shape);
/* Checks the rank, the signs and the limit on elements, and gives the number of elements. */
kiln_status shape_check(const kiln_list *shape, int64_t *size);
/* Broadcasts `shape` with `other`, in place. */
kiln_status shape_broadcast(kiln_list *shape, const kiln_list *other);
/* Counts a negative axis from the end, and checks it. */
kiln_status axis_normalize(int64_t axis, int rank, int *normal);
/* One bit for each axis in the list, or for every axis if none is given. Repeats are errors. */
kiln_status axes_mask(const kiln_list *axes, int rank, unsigned *mask);

/* On a device without float64, float32 for float64 and complex64 for complex128. For types that a
 * rule chose; constructors refuse a float64 that was asked for there. */
kiln_dtype dtype_on_device(const kiln_device *device, kiln_dtype dtype);
/* Whether it is a type, and one that the device has. */
kiln_status dtype_check(const kiln_device *device, kiln_dtype dtype);

/* ---- Leaves. A null device is the thread's current one. ---- */

/* A dense row-major array. Takes over the reference to `buffer`, on failure too. An empty array
 * has no buffer. */
kiln_array *node_stored(kiln_device *device, struct buffer *buffer, kiln_dtype dtype,
                        const kiln_list *shape);
/* Evaluates the array and lends its buffer: NULL if it is empty. */
kiln_status node_buffer(kiln_array *array, struct buffer **buffer);

/* One number everywhere, cast as astype would. It reaches kernels as an argument. */
kiln_array *node_constant(kiln_device *device, kiln_operand number, kiln_dtype dtype,
                          const kiln_list *shape);
/* As node_constant(), but printed in the kernel: for the fixed numbers of an algorithm. */
kiln_array *node_literal(kiln_device *device, kiln_operand number, kiln_dtype dtype,
                         const kiln_list *shape);
/* Values that nothing may depend on: a base that updates will cover. */
kiln_array *node_unset(kiln_device *device, kiln_dtype dtype, const kiln_list *shape);
/* 0, 1, ..., length - 1, converted to a real type. */
kiln_array *node_iota(kiln_device *device, kiln_dtype dtype, int64_t length);

/* ---- Elementwise. Operands broadcast, and that is checked. ---- */

/* The operands already have the types that operation_emit() wants. */
kiln_array *node_elementwise(enum operation operation, kiln_dtype result,
                             kiln_array *const *operands);
/* `value` where the bool `holds`. Elsewhere zero, and reading any result computed from that
 * element reports the check. */
kiln_array *node_checked(kiln_array *value, kiln_array *holds, enum check check);

/* ---- Short cuts to node_elementwise(), for operands that each have the result's shape or no axes.
 * For any others, or if memory is short, they give NULL and report nothing. They make only their
 * result, so they need no scope. ---- */

kiln_array *node_plain(enum operation operation, kiln_dtype result, kiln_array *const *operands);

/* For each type that an operation takes as it is, the type of the result. For the others, none. */
struct plain_operation {
    uint16_t operation;
    uint8_t results[DTYPE_COUNT];
};

kiln_array *node_plain_unary(const struct plain_operation *plain, kiln_array *x);
/* Takes arrays of one type. */
kiln_array *node_plain_binary(const struct plain_operation *plain, kiln_array *a, kiln_array *b);
/* Takes an array of real floats and a real number, in either order. */
kiln_array *node_plain_with_number(const struct plain_operation *plain, const kiln_operand *a,
                                   const kiln_operand *b);

/* ---- Views ---- */

/* Coordinate a of the operand is start[a], plus step[i] * coordinate i of the result for each i
 * whose axis[i] is a. A step of 0 broadcasts. This is slices, flips, permutations, diagonals and
 * sliding windows. It must stay inside the operand. */
struct affine_map {
    int64_t start[KILN_MAX_RANK];
    int64_t step[KILN_MAX_RANK];
    int8_t axis[KILN_MAX_RANK];
};

kiln_array *node_affine(kiln_array *x, const kiln_list *shape, const struct affine_map *map);
/* To a shape of the same size. */
kiln_array *node_reshape(kiln_array *x, const kiln_list *shape);

/* What lies past the ends of a b c. */
enum extension {
    EXTEND_WRAP,      /* a b c | a b c */
    EXTEND_EDGE,      /* a b c | c c c */
    EXTEND_REFLECT,   /* a b c | b a b */
    EXTEND_SYMMETRIC, /* a b c | c b a */
};

/* `length` elements of one axis that is not empty, from `start`, which may lie outside it. This is
 * rolls, tiles and padding with anything but a constant. */
kiln_array *node_extend(kiln_array *x, int axis, int64_t start, int64_t length,
                        enum extension extension);

/* `base`, with `value` at start[a] + step[a] * coordinate a. Both have one type and one rank,
 * steps are positive, and the region lies inside. This is slice assignment; on a constant it is
 * padding; a chain of them on node_unset() is concatenation. The planner either fuses it or writes
 * the region in place. */
kiln_array *node_update(kiln_array *base, kiln_array *value, const int64_t *start,
                        const int64_t *step);

/* take_along_axis. Both have one rank, and broadcast on the other axes. The indices are integers
 * that are certain to be in range: pass a user's through node_checked(). */
kiln_array *node_gather(kiln_array *x, kiln_array *indices, int axis);

/* ---- Folds and routines ---- */

/* Whether `x` is computed, place by place, from stored arrays of its own size whose elements have
 * at most this many bytes. It looks only a few nodes deep. */
bool node_streams_elements(const kiln_array *x, int most_bytes);
/* Likewise, but for any operands of up to this size that are broadcast. */
bool node_streams_beside(const kiln_array *x, int most_bytes, int64_t broadcast_size);

/* The lines of a reduction or a scan: its operand's shape, and the axes that they run along. */
struct inner_lines {
    kiln_list shape;
    unsigned axes;
    int64_t count;
};

/* Whether `x` follows, element by element, a lazy reduction or scan of an array of its own size,
 * with at least so many lines. It looks only at the nearest nodes. */
bool node_follows_lines(const kiln_array *x, int64_t fewest, struct inner_lines *lines);
/* If `x` is a lazy affine view, or a cast of one: the array that is viewed, in its own type, and
 * the map. Otherwise NULL. */
kiln_array *node_under_cast_view(kiln_array *x, struct affine_map *map);

/* Folds the axes in the mask, none of them empty, and keeps them with length 1. The result has
 * the type of `x`, or is the int64 row-major position among the folded axes. */
kiln_array *node_reduce(enum fold fold, kiln_array *x, unsigned axes);

/* Operands have exactly the axes that the routine's row gives them. If the result has elements,
 * no dimension is empty. `variant` reaches the skeleton as it is. */
kiln_array *node_routine(enum routine routine, int variant, kiln_dtype result,
                         kiln_array *const *operands);

/* Two ways to one array, of which the planner takes one. `shared` is the quicker if most of the
 * array is read, but may have to be stored. An inflated array is many times the size of its inputs.
 */
kiln_array *node_choice(kiln_array *lazy, kiln_array *shared, bool is_inflated);

#endif
