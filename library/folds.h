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

/* The number that leaves a fold as it is, with the type and the device of `x`. */
kiln_array *fold_identities(enum fold fold, kiln_array *x, kiln_list shape);

/* What a public function folds. */
enum fold_input {
    INPUT_ITSELF,
    INPUT_WIDENED, /* bools and integers to 64 bits */
    INPUT_TRUTH,   /* whether it is not zero */
    INPUT_COUNTED, /* that, as an int64 */
};

/* `x` as it is folded. A `dtype` that the caller gave replaces the usual one, and is checked. */
kiln_array *fold_input(kiln_array *x, enum fold_input input, kiln_dtype dtype);
/* The fold that does this one's work on a type: bools add by `or`, and multiply by `and`. */
enum fold fold_for_dtype(enum fold fold, kiln_dtype dtype);

#endif
