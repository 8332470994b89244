/* Sorting and searching, for the library's own functions.
 *
 * These make arrays on their way, so call them between call_begin() and call_end().
 */
#ifndef LIBRARY_SORT_H
#define LIBRARY_SORT_H

#include "jit/graph.h"

#include <kiln/sort.h>

/* The positions that sort a vector of integers in [0, greatest]. Knowing that saves passes. */
kiln_array *order_of_indices(kiln_array *indices, int64_t greatest);

/* kiln_searchsorted(), for a vector and an array of one type, with a result of type `dtype`. */
kiln_array *search_sorted(kiln_array *sorted, kiln_array *queries, kiln_side side,
                          kiln_dtype dtype);

/* Bools for a vector that is not empty: where a run of equal elements starts, or ends. */
kiln_array *run_heads(kiln_array *x);
kiln_array *run_tails(kiln_array *x);

#endif
