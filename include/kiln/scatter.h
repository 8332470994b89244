/* Sums into places that an array of indices chooses.
 *
 * Floats are added in an order that the data fixes, so results repeat bit for bit.
 */
#ifndef KILN_SCATTER_H
#define KILN_SCATTER_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

typedef struct kiln_scatter_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL; /* one axis; the first by default */
} kiln_scatter_options;

/* `x` after x[indices] += values along the axis, with each duplicate counted, as in NumPy's
 * add.at. Negative indices count from the end. `values` broadcasts to the shape of x[indices], and
 * is cast to the type of `x`, which must not be of a lower kind. The buffer of `x` is reused if
 * nothing else can see it. */
KILN_API kiln_array *kiln_scatter_add(kiln_array *x, kiln_array *indices, kiln_operand values,
                                      const kiln_scatter_options *options);

typedef struct kiln_bincount_options {
    size_t size;
    kiln_array *weights KILN_OPTIONAL; /* summed in place of ones */
    int64_t minlength KILN_OPTIONAL;
    /* Exactly this many bins: a value past them is an error. The call then does not wait. */
    int64_t length KILN_OPTIONAL;
} kiln_bincount_options;

/* How often each of 0, 1, 2, ... occurs in `x`, which has one axis and no negative value. Counts
 * are int64, and sums of weights have the default float type. It waits for the largest value. */
KILN_API kiln_array *kiln_bincount(kiln_array *x, const kiln_bincount_options *options);

typedef struct kiln_histogram_options {
    size_t size;
    /* The range of equal bins. With both zero, the call waits for the least and greatest of `x`. */
    double low KILN_OPTIONAL;
    double high KILN_OPTIONAL;
    kiln_array *weights KILN_OPTIONAL; /* of the shape of `x`; the counts then have their type */
} kiln_histogram_options;

typedef struct kiln_histogram_result {
    kiln_array *counts;
    kiln_array *edges; /* one more than the bins */
} kiln_histogram_result;

/* `bins` is a number of equal bins, or an array of rising edges. A bin holds its lower edge, and
 * the last one its upper edge too. NaN, and values outside the edges, are left out. */
KILN_API kiln_histogram_result kiln_histogram(kiln_array *x, kiln_operand bins,
                                              const kiln_histogram_options *options);

KILN_END_DECLARATIONS

#define kiln_scatter_add(...) KILN_SCATTER_ADD_(__VA_ARGS__, )
#define KILN_SCATTER_ADD_(x, indices, values, ...)                                                 \
    (kiln_scatter_add)(x, indices, KILN_OPERAND(values),                                           \
                       KILN_OPTIONS_(kiln_scatter_options, __VA_ARGS__))
#define kiln_bincount(...) KILN_CALL_1_(kiln_bincount, kiln_bincount_options, __VA_ARGS__, )
#define kiln_histogram(...) KILN_HISTOGRAM_(__VA_ARGS__, )
#define KILN_HISTOGRAM_(x, bins, ...)                                                              \
    (kiln_histogram)(x, KILN_OPERAND(bins), KILN_OPTIONS_(kiln_histogram_options, __VA_ARGS__))

#endif
