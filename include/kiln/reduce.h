/* Reductions over any axes: kiln_sum(x), kiln_max(x, KILN_AXES(1), .keepdims = true).
 *
 * They fuse with what feeds them and with what follows. Floats are folded in blocks, so the error
 * of a sum hardly grows with its length, and float16 is folded in float32. The order of a fold
 * depends on the device and the shapes, never on timing: results repeat bit for bit.
 */
#ifndef KILN_REDUCE_H
#define KILN_REDUCE_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* Setting a field that the function does not take is an error. */
typedef struct kiln_reduce_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;    /* KILN_AXES(0, 2). Not given: all. KILN_AXES(): none. */
    bool keepdims KILN_OPTIONAL;     /* the reduced axes stay, with length 1 */
    kiln_dtype dtype KILN_OPTIONAL;  /* sum, prod, mean, var, std: `x` is first cast to this */
    double correction KILN_OPTIONAL; /* var, std: subtracted from the count; NumPy's ddof */
} kiln_reduce_options;

/* By default bools and signed integers give int64, and unsigned integers uint64. No elements give
 * 0 and 1. */
KILN_API kiln_array *kiln_sum(kiln_array *x, const kiln_reduce_options *options);
KILN_API kiln_array *kiln_prod(kiln_array *x, const kiln_reduce_options *options);

/* A NaN wins. Complex numbers are ordered by real part, then imaginary part, as in NumPy. An empty
 * axis is an error. */
KILN_API kiln_array *kiln_min(kiln_array *x, const kiln_reduce_options *options);
KILN_API kiln_array *kiln_max(kiln_array *x, const kiln_reduce_options *options);

/* The int64 position of the first NaN, or else of the first least or greatest element. With
 * several axes, it is the row-major position among those axes. An empty axis is an error. */
KILN_API kiln_array *kiln_argmin(kiln_array *x, const kiln_reduce_options *options);
KILN_API kiln_array *kiln_argmax(kiln_array *x, const kiln_reduce_options *options);

/* Whether any element, or every element, is not zero. */
KILN_API kiln_array *kiln_any(kiln_array *x, const kiln_reduce_options *options);
KILN_API kiln_array *kiln_all(kiln_array *x, const kiln_reduce_options *options);
/* How many elements are not zero, as int64. */
KILN_API kiln_array *kiln_count_nonzero(kiln_array *x, const kiln_reduce_options *options);

/* Bools and integers give the device's default float type. No elements give NaN. */
KILN_API kiln_array *kiln_mean(kiln_array *x, const kiln_reduce_options *options);
/* The sum of squared distances from the mean, divided by the count less `correction`, or by zero
 * if that is negative. Complex numbers give a real result. */
KILN_API kiln_array *kiln_var(kiln_array *x, const kiln_reduce_options *options);
/* The square root of kiln_var(). */
KILN_API kiln_array *kiln_std(kiln_array *x, const kiln_reduce_options *options);

KILN_END_DECLARATIONS

#define kiln_sum(...) KILN_CALL_1_(kiln_sum, kiln_reduce_options, __VA_ARGS__, )
#define kiln_prod(...) KILN_CALL_1_(kiln_prod, kiln_reduce_options, __VA_ARGS__, )
#define kiln_min(...) KILN_CALL_1_(kiln_min, kiln_reduce_options, __VA_ARGS__, )
#define kiln_max(...) KILN_CALL_1_(kiln_max, kiln_reduce_options, __VA_ARGS__, )
#define kiln_argmin(...) KILN_CALL_1_(kiln_argmin, kiln_reduce_options, __VA_ARGS__, )
#define kiln_argmax(...) KILN_CALL_1_(kiln_argmax, kiln_reduce_options, __VA_ARGS__, )
#define kiln_any(...) KILN_CALL_1_(kiln_any, kiln_reduce_options, __VA_ARGS__, )
#define kiln_all(...) KILN_CALL_1_(kiln_all, kiln_reduce_options, __VA_ARGS__, )
#define kiln_count_nonzero(...) KILN_CALL_1_(kiln_count_nonzero, kiln_reduce_options, __VA_ARGS__, )
#define kiln_mean(...) KILN_CALL_1_(kiln_mean, kiln_reduce_options, __VA_ARGS__, )
#define kiln_var(...) KILN_CALL_1_(kiln_var, kiln_reduce_options, __VA_ARGS__, )
#define kiln_std(...) KILN_CALL_1_(kiln_std, kiln_reduce_options, __VA_ARGS__, )

#endif
