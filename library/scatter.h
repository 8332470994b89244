/* Scatters, for the library's own functions.
 *
 * These make arrays on their way, so call them between call_begin() and call_end().
 */
#ifndef LIBRARY_SCATTER_H
#define LIBRARY_SCATTER_H

#include "jit/graph.h"

/* The scatters take `base` as (targets, inner), `indices` as (entries) and `values` as
 * (entries, inner), of the type of `base`. Any of the lengths may be zero, but entries with no
 * target are an error. The indices are integers that are certain to lie in [0, targets]: pass a
 * user's through node_checked(). An entry whose index is `targets` is left out. The cost follows
 * the entries, and not the base, if nothing else sees the base. */

/* base[indices] = values. The last duplicate wins. */
kiln_array *scatter_assign(kiln_array *base, kiln_array *indices, kiln_array *values);
/* As scatter_assign(), and faster, for indices without duplicates, such as true_positions(). */
kiln_array *scatter_assign_unique(kiln_array *base, kiln_array *indices, kiln_array *values);
/* base[indices] += values, with each duplicate counted. */
kiln_array *scatter_accumulate(kiln_array *base, kiln_array *indices, kiln_array *values);
/* For each of `targets`, the sum of its weights: a number, or a vector as long as the indices. */
kiln_array *scatter_totals(kiln_array *indices, kiln_operand weights, kiln_dtype dtype,
                           int64_t targets);

/* A user's integers, checked on the device to lie in [0, length), as index_dtype(length). */
kiln_array *indices_below(kiln_array *indices, int64_t length, enum check check);

/* The row-major positions of the elements that are not zero, as int64, for any shape and type.
 * Waits for their number. */
kiln_array *true_positions(kiln_array *mask);

#endif
