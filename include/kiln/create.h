/* Arrays made from numbers. All are lazy: they take no memory until they are evaluated, and their
 * numbers reach kernels as arguments, so other numbers reuse the same kernels.
 *
 * "The default float type" is float64, or float32 on a device without it.
 */
#ifndef KILN_CREATE_H
#define KILN_CREATE_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

typedef struct kiln_create_options {
    size_t size;
    kiln_dtype dtype KILN_OPTIONAL;
    kiln_device *device KILN_OPTIONAL; /* default: that of the array given, else the current one */
} kiln_create_options;

/* Of the default float type. Nothing may depend on the values of kiln_empty(). */
KILN_API kiln_array *kiln_zeros(kiln_list shape, const kiln_create_options *options);
KILN_API kiln_array *kiln_ones(kiln_list shape, const kiln_create_options *options);
KILN_API kiln_array *kiln_empty(kiln_list shape, const kiln_create_options *options);
/* `value` is a number, or an array that broadcasts to the shape. A number's default type is bool,
 * int64 (uint64 past its range), or the default float or complex type. A number that an integer
 * type cannot hold is an error. */
KILN_API kiln_array *kiln_full(kiln_list shape, kiln_operand value,
                               const kiln_create_options *options);

/* With the shape of `x`, and by default its type and device. They do not evaluate `x`. */
KILN_API kiln_array *kiln_zeros_like(kiln_array *x, const kiln_create_options *options);
KILN_API kiln_array *kiln_ones_like(kiln_array *x, const kiln_create_options *options);
KILN_API kiln_array *kiln_empty_like(kiln_array *x, const kiln_create_options *options);
KILN_API kiln_array *kiln_full_like(kiln_array *x, kiln_operand value,
                                    const kiln_create_options *options);

/* A number as an array with no axes, or an array in another type or on another device. For host
 * memory, see kiln_from_host(). */
KILN_API kiln_array *kiln_asarray(kiln_operand value, const kiln_create_options *options);

/* start, start + step, ... short of `stop`, from three real numbers. If `stop` is KILN_NONE, it
 * counts from 0 up to `start`; a step of KILN_NONE is 1. The default type is int64 if all are
 * integers, else the default float type. */
KILN_API kiln_array *kiln_arange(kiln_operand start, kiln_operand stop, kiln_operand step,
                                 const kiln_create_options *options);

typedef struct kiln_linspace_options {
    size_t size;
    bool exclude_endpoint KILN_OPTIONAL; /* the standard's endpoint=False */
    kiln_dtype dtype KILN_OPTIONAL;
    kiln_device *device KILN_OPTIONAL;
} kiln_linspace_options;

/* `count` evenly spaced values between two real or complex numbers. Both ends are exact. */
KILN_API kiln_array *kiln_linspace(kiln_operand start, kiln_operand stop, int64_t count,
                                   const kiln_linspace_options *options);

typedef struct kiln_eye_options {
    size_t size;
    int64_t k KILN_OPTIONAL; /* the diagonal: positive above the main one, negative below */
    kiln_dtype dtype KILN_OPTIONAL;
    kiln_device *device KILN_OPTIONAL;
} kiln_eye_options;

/* Ones on a diagonal and zeros elsewhere, of the default float type. */
KILN_API kiln_array *kiln_eye(int64_t rows, int64_t columns, const kiln_eye_options *options);

typedef struct kiln_iota_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;
    kiln_dtype dtype KILN_OPTIONAL;
    kiln_device *device KILN_OPTIONAL;
} kiln_iota_options;

/* Each element's row-major position among the axes (default: all), as int64. With one axis, that
 * is its coordinate: kiln_iota(KILN_SHAPE(4, 6), KILN_AXIS(1)) holds column numbers. */
KILN_API kiln_array *kiln_iota(kiln_list shape, const kiln_iota_options *options);

typedef enum kiln_indexing {
    KILN_INDEXING_XY = 0, /* the first array runs along axis 1, and the second along axis 0 */
    KILN_INDEXING_IJ = 1, /* array i runs along axis i */
} kiln_indexing;

typedef struct kiln_meshgrid_options {
    size_t size;
    kiln_indexing indexing KILN_OPTIONAL;
    bool sparse KILN_OPTIONAL; /* each result has length 1 on all axes but its own */
    char reserved_[3] KILN_OPTIONAL;
} kiln_meshgrid_options;

/* Spreads each array, flattened, over a grid with one axis for each. Writes one result per array;
 * on failure, all are errors. */
KILN_API kiln_status kiln_meshgrid(kiln_arrays arrays, kiln_array **results,
                                   const kiln_meshgrid_options *options);

typedef struct kiln_triangle_options {
    size_t size;
    int64_t k KILN_OPTIONAL; /* the last diagonal kept */
} kiln_triangle_options;

/* The lower or upper triangle of the last two axes, and zeros elsewhere. */
KILN_API kiln_array *kiln_tril(kiln_array *x, const kiln_triangle_options *options);
KILN_API kiln_array *kiln_triu(kiln_array *x, const kiln_triangle_options *options);

KILN_END_DECLARATIONS

#define kiln_zeros(...) KILN_CALL_1_(kiln_zeros, kiln_create_options, __VA_ARGS__, )
#define kiln_ones(...) KILN_CALL_1_(kiln_ones, kiln_create_options, __VA_ARGS__, )
#define kiln_empty(...) KILN_CALL_1_(kiln_empty, kiln_create_options, __VA_ARGS__, )
#define kiln_full(...) KILN_FILL_(kiln_full, __VA_ARGS__, )
#define kiln_zeros_like(...) KILN_CALL_1_(kiln_zeros_like, kiln_create_options, __VA_ARGS__, )
#define kiln_ones_like(...) KILN_CALL_1_(kiln_ones_like, kiln_create_options, __VA_ARGS__, )
#define kiln_empty_like(...) KILN_CALL_1_(kiln_empty_like, kiln_create_options, __VA_ARGS__, )
#define kiln_full_like(...) KILN_FILL_(kiln_full_like, __VA_ARGS__, )
#define kiln_asarray(...) KILN_ASARRAY_(__VA_ARGS__, )
#define kiln_arange(...) KILN_ARANGE_(__VA_ARGS__, )
#define kiln_linspace(...) KILN_LINSPACE_(__VA_ARGS__, )
#define kiln_eye(...) KILN_CALL_2_(kiln_eye, kiln_eye_options, __VA_ARGS__, )
#define kiln_iota(...) KILN_CALL_1_(kiln_iota, kiln_iota_options, __VA_ARGS__, )
#define kiln_meshgrid(...) KILN_CALL_2_(kiln_meshgrid, kiln_meshgrid_options, __VA_ARGS__, )
#define kiln_tril(...) KILN_CALL_1_(kiln_tril, kiln_triangle_options, __VA_ARGS__, )
#define kiln_triu(...) KILN_CALL_1_(kiln_triu, kiln_triangle_options, __VA_ARGS__, )

#define KILN_FILL_(function, a, value, ...)                                                        \
    KILN_CALL_2_(function, kiln_create_options, a, KILN_OPERAND(value), __VA_ARGS__)
#define KILN_ASARRAY_(value, ...)                                                                  \
    KILN_CALL_1_(kiln_asarray, kiln_create_options, KILN_OPERAND(value), __VA_ARGS__)
#define KILN_ARANGE_(start, stop, step, ...)                                                       \
    KILN_CALL_3_(kiln_arange, kiln_create_options, KILN_OPERAND(start), KILN_OPERAND(stop),        \
                 KILN_OPERAND(step), __VA_ARGS__)
#define KILN_LINSPACE_(start, stop, count, ...)                                                    \
    KILN_CALL_3_(kiln_linspace, kiln_linspace_options, KILN_OPERAND(start), KILN_OPERAND(stop),    \
                 count, __VA_ARGS__)

#endif
