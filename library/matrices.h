/* Arrays as the vectors and matrices that routines take.
 *
 * These make arrays on their way, so call them between call_begin() and call_end().
 */
#ifndef LIBRARY_MATRICES_H
#define LIBRARY_MATRICES_H

#include "jit/graph.h"

/* That an array that has not failed has one axis. `name` is for the message. */
kiln_status vector_check(const kiln_array *x, const char *name);
/* Likewise, and that it holds integers. */
kiln_status index_vector_check(const kiln_array *x, const char *name);

/* A reshape that shares the buffer of `x`, for arrays on either side of a change in place.
 * array_reshaped() may give a strided view instead, which would be copied. */
kiln_array *array_aliased(kiln_array *x, kiln_list shape);

/* The axes below `rank` that are not in the list, in order. */
kiln_list other_axes(const kiln_list *axes, int rank);
/* A matrix whose columns are these axes, in this order, and whose rows are all the others. */
kiln_array *array_as_matrix(kiln_array *x, const kiln_list *column_axes);
/* A vector as a matrix with one column. */
kiln_array *array_as_column(kiln_array *x);

kiln_array *array_zeros(kiln_device *device, kiln_dtype dtype, kiln_list shape);

#endif
