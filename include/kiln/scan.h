/* Running folds along one axis, and folds over runs of equal keys.
 *
 * Types, NaNs and the order of complex numbers are as in kiln/reduce.h, and results repeat bit for
 * bit. A run is a stretch of neighbours with equal keys; the keys need not be sorted.
 */
#ifndef KILN_SCAN_H
#define KILN_SCAN_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* ---- Scans ---- */

/* The initial value is 0 for a sum, 1 for a product, and for a minimum or maximum the type's
 * greatest or least value, which may be infinite. */
typedef struct kiln_scan_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;       /* KILN_AXIS(0); needed if `x` has more than one */
    kiln_dtype dtype KILN_OPTIONAL;     /* `x` is first cast to this */
    bool include_initial KILN_OPTIONAL; /* the initial value comes first: one element more */
    bool exclusive KILN_OPTIONAL;       /* each result leaves out its own element */
    /* The scan starts again with each run. Keys are a vector as long as the axis, or broadcast to
     * the shape of `x`. They do not go with `include_initial`. */
    kiln_array *keys KILN_OPTIONAL;
} kiln_scan_options;

/* An array with no axes counts as a vector of one element. */
KILN_API kiln_array *kiln_cumulative_sum(kiln_array *x, const kiln_scan_options *options);
KILN_API kiln_array *kiln_cumulative_prod(kiln_array *x, const kiln_scan_options *options);
KILN_API kiln_array *kiln_cumulative_min(kiln_array *x, const kiln_scan_options *options);
KILN_API kiln_array *kiln_cumulative_max(kiln_array *x, const kiln_scan_options *options);

/* ---- Reductions by key ---- */

typedef struct kiln_by_key_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;   /* KILN_AXIS(0); needed if `x` has more than one */
    kiln_dtype dtype KILN_OPTIONAL; /* sum, prod: `x` is first cast to this */
    char reserved_[4] KILN_OPTIONAL;
} kiln_by_key_options;

/* If the call fails, both are error arrays. */
typedef struct kiln_by_key_result {
    kiln_array *keys;   /* the key of each run */
    kiln_array *values; /* the shape of `x`, with one element along the axis for each run */
} kiln_by_key_result;

/* `keys` is a vector as long as the axis. These calls wait for the number of runs. */
KILN_API kiln_by_key_result kiln_sum_by_key(kiln_array *keys, kiln_array *x,
                                            const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_prod_by_key(kiln_array *keys, kiln_array *x,
                                             const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_min_by_key(kiln_array *keys, kiln_array *x,
                                            const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_max_by_key(kiln_array *keys, kiln_array *x,
                                            const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_any_by_key(kiln_array *keys, kiln_array *x,
                                            const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_all_by_key(kiln_array *keys, kiln_array *x,
                                            const kiln_by_key_options *options);
KILN_API kiln_by_key_result kiln_count_nonzero_by_key(kiln_array *keys, kiln_array *x,
                                                      const kiln_by_key_options *options);

KILN_END_DECLARATIONS

#define kiln_cumulative_sum(...) KILN_CALL_1_(kiln_cumulative_sum, kiln_scan_options, __VA_ARGS__, )
#define kiln_cumulative_prod(...)                                                                  \
    KILN_CALL_1_(kiln_cumulative_prod, kiln_scan_options, __VA_ARGS__, )
#define kiln_cumulative_min(...) KILN_CALL_1_(kiln_cumulative_min, kiln_scan_options, __VA_ARGS__, )
#define kiln_cumulative_max(...) KILN_CALL_1_(kiln_cumulative_max, kiln_scan_options, __VA_ARGS__, )
#define kiln_sum_by_key(...) KILN_CALL_2_(kiln_sum_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_prod_by_key(...) KILN_CALL_2_(kiln_prod_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_min_by_key(...) KILN_CALL_2_(kiln_min_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_max_by_key(...) KILN_CALL_2_(kiln_max_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_any_by_key(...) KILN_CALL_2_(kiln_any_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_all_by_key(...) KILN_CALL_2_(kiln_all_by_key, kiln_by_key_options, __VA_ARGS__, )
#define kiln_count_nonzero_by_key(...)                                                             \
    KILN_CALL_2_(kiln_count_nonzero_by_key, kiln_by_key_options, __VA_ARGS__, )

#endif
