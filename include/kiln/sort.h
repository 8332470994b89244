/* Sorting, and what stands on it: selection, searching, and the unique functions.
 *
 * One order holds throughout. NaN comes after every number, and -0 equals 0. Complex numbers go by
 * their real parts, then their imaginary parts, and those with a NaN come last, as in NumPy.
 * Positions and counts are int64.
 */
#ifndef KILN_SORT_H
#define KILN_SORT_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* ---- Sorting. It is always stable: equal elements keep their order, descending too. ---- */

typedef struct kiln_sort_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;  /* one axis; the last by default */
    bool descending KILN_OPTIONAL; /* the order reversed, so NaN comes first */
    char reserved_[7] KILN_OPTIONAL;
} kiln_sort_options;

KILN_API kiln_array *kiln_sort(kiln_array *x, const kiln_sort_options *options);
/* The positions along the axis that would sort it. */
KILN_API kiln_array *kiln_argsort(kiln_array *x, const kiln_sort_options *options);

/* ---- Selection ---- */

typedef struct kiln_top_k_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL; /* one axis; the last by default */
    bool smallest KILN_OPTIONAL;
    char reserved_[7] KILN_OPTIONAL;
} kiln_top_k_options;

typedef struct kiln_top_k_result {
    kiln_array *values;
    kiln_array *indices;
} kiln_top_k_result;

/* The `k` largest elements along an axis, the largest first. Of equal ones the earlier wins. */
KILN_API kiln_top_k_result kiln_top_k(kiln_array *x, int64_t k, const kiln_top_k_options *options);

typedef struct kiln_median_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL; /* all by default */
    bool keepdims KILN_OPTIONAL;
    char reserved_[7] KILN_OPTIONAL;
} kiln_median_options;

/* The middle element, or the mean of the middle two. NaN if there is a NaN, or no element.
 * Bools and integers give the default float type. */
KILN_API kiln_array *kiln_median(kiln_array *x, const kiln_median_options *options);

/* ---- Searching ---- */

typedef enum kiln_side {
    KILN_SIDE_LEFT = 0,  /* before the elements that are equal */
    KILN_SIDE_RIGHT = 1, /* after them */
} kiln_side;

typedef struct kiln_searchsorted_options {
    size_t size;
    kiln_side side KILN_OPTIONAL;
    kiln_array *sorter KILN_OPTIONAL; /* the positions that sort `sorted`, if it is not in order */
} kiln_searchsorted_options;

/* Where each of `values` would go in `sorted`, which has one axis and is in ascending order. */
KILN_API kiln_array *kiln_searchsorted(kiln_array *sorted, kiln_operand values,
                                       const kiln_searchsorted_options *options);

/* ---- Results whose length depends on the data. These calls evaluate `x` and wait for it. ---- */

typedef struct kiln_nonzero_result {
    size_t count; /* the number of axes; after a failure 1, and the item is the error */
    kiln_array *items[KILN_MAX_RANK];
} kiln_nonzero_result;

/* The coordinates of the elements that are not zero, in row-major order: one array per axis. */
KILN_API kiln_nonzero_result kiln_nonzero(kiln_array *x);
/* Their row-major positions. */
KILN_API kiln_array *kiln_flatnonzero(kiln_array *x);

typedef struct kiln_unique_all_result {
    kiln_array *values;
    kiln_array *indices;         /* the row-major position in `x` where each first occurs */
    kiln_array *inverse_indices; /* for each element of `x`, its place in `values` */
    kiln_array *counts;
} kiln_unique_all_result;

typedef struct kiln_unique_counts_result {
    kiln_array *values;
    kiln_array *counts;
} kiln_unique_counts_result;

typedef struct kiln_unique_inverse_result {
    kiln_array *values;
    kiln_array *inverse_indices;
} kiln_unique_inverse_result;

/* The distinct elements of `x`, in ascending order. Each NaN is distinct. */
KILN_API kiln_array *kiln_unique_values(kiln_array *x);
KILN_API kiln_unique_counts_result kiln_unique_counts(kiln_array *x);
KILN_API kiln_unique_inverse_result kiln_unique_inverse(kiln_array *x);
KILN_API kiln_unique_all_result kiln_unique_all(kiln_array *x);

KILN_END_DECLARATIONS

#define kiln_sort(...) KILN_CALL_1_(kiln_sort, kiln_sort_options, __VA_ARGS__, )
#define kiln_argsort(...) KILN_CALL_1_(kiln_argsort, kiln_sort_options, __VA_ARGS__, )
#define kiln_top_k(...) KILN_CALL_2_(kiln_top_k, kiln_top_k_options, __VA_ARGS__, )
#define kiln_median(...) KILN_CALL_1_(kiln_median, kiln_median_options, __VA_ARGS__, )
#define kiln_searchsorted(...) KILN_SEARCHSORTED_(__VA_ARGS__, )
#define KILN_SEARCHSORTED_(sorted, values, ...)                                                    \
    (kiln_searchsorted)(sorted, KILN_OPERAND(values),                                              \
                        KILN_OPTIONS_(kiln_searchsorted_options, __VA_ARGS__))

#endif
