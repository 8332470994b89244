/* Weighted sums over large windows, by the routine that keeps their cells on chip. */
#ifndef LIBRARY_CORRELATION_H
#define LIBRARY_CORRELATION_H

#include "jit/graph.h"

/* `windows` slide along these axes, and have one more axis for each at their end. The weights have
 * their type and rank, and broadcast with them. Gives NULL where the routine does not suit. */
kiln_array *windows_correlated(kiln_array *windows, kiln_array *weights, const kiln_list *axes);

#endif
