/* Weighted sums over large windows, by the routine that keeps their cells on chip. */
#ifndef LIBRARY_CORRELATION_H
#define LIBRARY_CORRELATION_H

#include "jit/graph.h"

/* A window slides over the cells along these axes. The weights have the type of the cells, and
 * broadcast with kiln_sliding_window_view() of them. Gives NULL where the routine does not suit. */
kiln_array *correlated_in_tiles(kiln_array *cells, kiln_list window, kiln_array *weights,
                                const kiln_list *axes);

#endif
