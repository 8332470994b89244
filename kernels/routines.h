/* The skeletons that sort, search, scatter, multiply and correlate: their dimensions and variants.
 */
#ifndef KERNELS_ROUTINES_H
#define KERNELS_ROUTINES_H

#include "kernels/job.h"

/* ---- Sort: (outer, sorted, inner), of any real type ---- */

/* A variant is a sum of these. */
enum sort_variant {
    SORT_DESCENDING = 1 << 0,
    SORT_POSITIONS = 1 << 1, /* the result says where each element came from */
    /* Times the number of low bits in which unsigned elements can differ, if that is known. */
    SORT_KNOWN_BITS = 1 << 2,
};

void skeleton_sort(struct job *job);

/* ---- Search: where each of (queries) goes in (sorted), of one type. A variant is a side. ---- */

enum search_variant {
    SEARCH_BEFORE_EQUALS,
    SEARCH_AFTER_EQUALS,
};

void skeleton_search(struct job *job);

/* ---- Scatter: (targets, inner) changed at (entries) by (entries, inner) ---- */

/* An entry whose index is no target, such as -1, is left out. */
enum scatter_variant {
    SCATTER_ASSIGN_UNIQUE, /* no two entries have one target */
    SCATTER_ADD_UNIQUE,
    SCATTER_ASSIGN_IN_ORDER, /* one entry after another, and so in parallel only along `inner` */
    SCATTER_ADD_IN_ORDER,
    SCATTER_ADD_ATOMIC, /* integers of 32 or 64 bits, whose sum does not depend on the order */
};

void skeleton_scatter(struct job *job);
/* How many elements of a target SCATTER_ADD_ATOMIC can sum on chip, which makes it much faster. */
int scatter_local_capacity(const struct target *target, kiln_dtype dtype);

/* ---- Matmul: (batch, m, k) times (batch, k, n), of one type that is at least 32 bits wide, and
 * not a signed integer ---- */

void skeleton_matmul(struct job *job);

/* ---- Correlate: sums of (batch, rows, columns, taps) times (batch, taps), of a type as for
 * matmul ---- */

enum correlate_dimension {
    CORRELATE_BATCH,
    CORRELATE_ROWS,
    CORRELATE_COLUMNS, /* at least IR_MAX_LANES */
    CORRELATE_TAPS,
};

/* The taps count through a window, which slides: a tap one row or column on is the same element as
 * that of the next row or column of results. */
struct window {
    int64_t layers;
    int64_t rows;
    int64_t columns;
};

/* Whether the skeleton can take such a window, and its variant for one. */
bool correlate_fits(const struct target *target, kiln_dtype dtype, struct window window);
int correlate_variant(struct window window);
void skeleton_correlate(struct job *job);

/* ---- Transpose: (batch, rows, columns) of square matrices, in place ---- */

void skeleton_transpose(struct job *job);

#endif
