/* The same elements in another arrangement.
 *
 * A view changes only how a kernel finds its elements. It copies nothing and forces no evaluation:
 * a view of an expression computes just the elements that it shows. Like every array it is a value,
 * so assigning to a view never changes what it was taken from.
 */
#ifndef KILN_VIEW_H
#define KILN_VIEW_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

typedef struct kiln_view_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;
} kiln_view_options;

/* ---- Shape ---- */

/* In row-major order. One length may be -1, for whatever makes the sizes agree. */
KILN_API kiln_array *kiln_reshape(kiln_array *x, kiln_list shape);
/* Adds axes of length 1, at these places in the result (default: 0). */
KILN_API kiln_array *kiln_expand_dims(kiln_array *x, const kiln_view_options *options);
/* Removes axes of length 1 (default: all of them). */
KILN_API kiln_array *kiln_squeeze(kiln_array *x, const kiln_view_options *options);
KILN_API kiln_array *kiln_broadcast_to(kiln_array *x, kiln_list shape);
/* Broadcasts the arrays to one shape. Writes one result per array; on failure, all are errors. */
KILN_API kiln_status kiln_broadcast_arrays(kiln_arrays arrays, kiln_array **results);

/* ---- Order ---- */

/* Axis i of the result is axes[i] of `x`: kiln_permute_dims(x, KILN_LIST(2, 0, 1)). */
KILN_API kiln_array *kiln_permute_dims(kiln_array *x, kiln_list axes);
/* Reverses the order of all axes, as NumPy's x.T does. */
KILN_API kiln_array *kiln_transpose(kiln_array *x);
/* Swaps the last two axes. */
KILN_API kiln_array *kiln_matrix_transpose(kiln_array *x);
/* Moves axes to new places. The others keep their order. */
KILN_API kiln_array *kiln_moveaxis(kiln_array *x, kiln_list source, kiln_list destination);
/* Reverses the elements along the axes (default: all). */
KILN_API kiln_array *kiln_flip(kiln_array *x, const kiln_view_options *options);
/* Moves elements towards higher positions, wrapping round: one shift for each axis, or one for all
 * that are listed. With no axes, it rolls the flattened array and restores the shape. */
KILN_API kiln_array *kiln_roll(kiln_array *x, kiln_list shifts, const kiln_view_options *options);

/* ---- Growing ---- */

/* Repeats the whole array. Counts and axes are aligned at their ends, and filled up with ones. */
KILN_API kiln_array *kiln_tile(kiln_array *x, kiln_list repetitions);

/* What lies past the ends of a b c, with the names of NumPy's pad modes. */
typedef enum kiln_boundary {
    KILN_DEFAULT_BOUNDARY = 0,   /* let the call choose */
    KILN_BOUNDARY_CONSTANT = 1,  /* a b c | 0 0 0 */
    KILN_BOUNDARY_EDGE = 2,      /* a b c | c c c */
    KILN_BOUNDARY_WRAP = 3,      /* a b c | a b c */
    KILN_BOUNDARY_REFLECT = 4,   /* a b c | b a b */
    KILN_BOUNDARY_SYMMETRIC = 5, /* a b c | c b a */
} kiln_boundary;

typedef struct kiln_pad_options {
    size_t size;
    kiln_boundary mode KILN_OPTIONAL; /* default: constant */
    /* One number for all sides, as KILN_OPERAND(1.5), or an array with no axes. Default: 0. */
    kiln_operand constant_values KILN_OPTIONAL;
} kiln_pad_options;

/* Adds elements before and after each axis. A list has one width per axis, or one for all. */
KILN_API kiln_array *kiln_pad(kiln_array *x, kiln_list before, kiln_list after,
                              const kiln_pad_options *options);

/* ---- Joining and splitting. Types are promoted. ---- */

/* Along an axis that exists (default: 0). The empty list KILN_AXES() is the standard's axis=None:
 * it flattens the arrays first. */
KILN_API kiln_array *kiln_concat(kiln_arrays arrays, const kiln_view_options *options);
/* Arrays of one shape, along a new axis (default: 0). */
KILN_API kiln_array *kiln_stack(kiln_arrays arrays, const kiln_view_options *options);
/* Writes the `count` slices along an axis (default: 0), whose length must be `count`. On failure,
 * all are errors. */
KILN_API kiln_status kiln_unstack(kiln_array *x, kiln_array **results, size_t count,
                                  const kiln_view_options *options);

/* ---- Neighbours ---- */

typedef struct kiln_diagonal_options {
    size_t size;
    int64_t offset KILN_OPTIONAL; /* positive above the main diagonal, negative below */
    kiln_list axes KILN_OPTIONAL; /* two; default: 0 and 1, as in NumPy */
} kiln_diagonal_options;

/* Removes the two axes, and adds their diagonal as the last axis. */
KILN_API kiln_array *kiln_diagonal(kiln_array *x, const kiln_diagonal_options *options);

typedef struct kiln_diff_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL; /* one; default: the last */
    /* Joined to `x` along the axis first. An array with no axes counts as a slice of length 1. */
    kiln_array *prepend KILN_OPTIONAL;
    kiln_array *append KILN_OPTIONAL;
} kiln_diff_options;

/* x[i + 1] - x[i], taken `n` times. For bools, whether they differ. */
KILN_API kiln_array *kiln_diff(kiln_array *x, int64_t n, const kiln_diff_options *options);

/* Every window of this shape over the axes (default: all). Those axes count the windows, and new
 * axes at the end run within one. */
KILN_API kiln_array *kiln_sliding_window_view(kiln_array *x, kiln_list window_shape,
                                              const kiln_view_options *options);

KILN_END_DECLARATIONS

#define kiln_expand_dims(...) KILN_CALL_1_(kiln_expand_dims, kiln_view_options, __VA_ARGS__, )
#define kiln_squeeze(...) KILN_CALL_1_(kiln_squeeze, kiln_view_options, __VA_ARGS__, )
#define kiln_flip(...) KILN_CALL_1_(kiln_flip, kiln_view_options, __VA_ARGS__, )
#define kiln_roll(...) KILN_CALL_2_(kiln_roll, kiln_view_options, __VA_ARGS__, )
#define kiln_pad(...) KILN_CALL_3_(kiln_pad, kiln_pad_options, __VA_ARGS__, )
#define kiln_concat(...) KILN_CALL_1_(kiln_concat, kiln_view_options, __VA_ARGS__, )
#define kiln_stack(...) KILN_CALL_1_(kiln_stack, kiln_view_options, __VA_ARGS__, )
#define kiln_unstack(...) KILN_CALL_3_(kiln_unstack, kiln_view_options, __VA_ARGS__, )
#define kiln_diagonal(...) KILN_CALL_1_(kiln_diagonal, kiln_diagonal_options, __VA_ARGS__, )
#define kiln_diff(...) KILN_CALL_2_(kiln_diff, kiln_diff_options, __VA_ARGS__, )
#define kiln_sliding_window_view(...)                                                              \
    KILN_CALL_2_(kiln_sliding_window_view, kiln_view_options, __VA_ARGS__, )

#endif
