/* The folds that other array functions are built from. Each keeps the type of `x`, passes on an
 * operand's error, and leaves its intermediate arrays to the caller's call_begin(). */
#ifndef LIBRARY_FOLDS_H
#define LIBRARY_FOLDS_H

#include "jit/graph.h"

/* The running sum, product, minimum or maximum along an axis. With `heads`, bools of the shape of
 * `x`, it starts again wherever one is true; NULL gives a plain scan. */
kiln_array *scan_along(enum fold fold, kiln_array *x, kiln_array *heads, int axis);

/* Element s of the result, along the axis, is the sum, product, minimum or maximum of the elements
 * of `x` from starts[s] up to ends[s], or the fold's identity if there are none. Both are integer
 * vectors of one length, and are clamped to the axis. */
kiln_array *fold_segments(enum fold fold, kiln_array *x, kiln_array *starts, kiln_array *ends,
                          int axis);

/* The number that leaves a fold of this type as it is. */
kiln_operand fold_identity_number(enum fold fold, kiln_dtype dtype);

/* The type of a sum or product of `x`, unless the caller asks for another. */
kiln_dtype sum_dtype(kiln_dtype dtype);

#endif
