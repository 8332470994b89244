/* Products of vectors, matrices and tensors.
 *
 * Operands may be any views or expressions, and what follows a product is fused into it. Every
 * type is taken: integers wrap, bools give the "or" of "and"s, and float16 is summed in float32.
 */
#ifndef KILN_LINALG_H
#define KILN_LINALG_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* The product of the last two axes; the axes before them broadcast. A vector counts as a row on
 * the left and as a column on the right, and that axis is then dropped. */
KILN_API kiln_array *kiln_matmul(kiln_array *a, kiln_array *b);

typedef struct kiln_vecdot_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL; /* one axis, of each operand; the last by default */
} kiln_vecdot_options;

/* The sum of conj(a) * b along an axis of equal length in both. The other axes broadcast. */
KILN_API kiln_array *kiln_vecdot(kiln_array *a, kiln_array *b, const kiln_vecdot_options *options);

/* The sum of products over pairs of axes: a_axes[i] of `a` with b_axes[i] of `b`. The result has
 * the other axes of `a`, then those of `b`. The standard's `axes=2` is KILN_LIST(-2, -1) with
 * KILN_LIST(0, 1). */
KILN_API kiln_array *kiln_tensordot(kiln_array *a, kiln_array *b, kiln_list a_axes,
                                    kiln_list b_axes);

/* The matrix of a[i] * b[j]. Operands with other than one axis are flattened first. */
KILN_API kiln_array *kiln_outer(kiln_array *a, kiln_array *b);

/* Sets `*x`, a reference that the caller owns, to its own transpose in the last two axes, which
 * have one length. It takes no new memory unless something else still sees the old value.
 * If the call is refused, `*x` is left as it was. */
KILN_API kiln_status kiln_transpose_in_place(kiln_array **x);

KILN_END_DECLARATIONS

#define kiln_vecdot(...) KILN_CALL_2_(kiln_vecdot, kiln_vecdot_options, __VA_ARGS__, )

#endif
