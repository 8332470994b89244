/* ArrayFire's C ABI on Kiln's public API: what the modules share.
 *
 * An ArrayFire array of dims (d0, d1, d2, d3), column-major, is a Kiln array of shape
 * (d3, d2, d1, d0). It always has four axes, so broadcasting lines up as ArrayFire's does.
 *
 * Each exported function starts with ENTER(). Helpers that return arrays fail in Kiln's manner,
 * with an error array that flows on, and the first failure of a call decides its code and text.
 */
#ifndef FRONTENDS_ARRAYFIRE_LAYER_H
#define FRONTENDS_ARRAYFIRE_LAYER_H

#include "frontends/arrayfire/arrayfire.h"

#include <kiln/kiln.h>

#define COUNT(items) (sizeof(items) / sizeof((items)[0]))

/* ---- Calls and their failures (call.c) ---- */

/* Opens a scope that closes when the function returns, and names the function in failures. */
#define ENTER()                                                                                    \
    __attribute__((cleanup(leave_call), unused)) const kiln_scope call_scope = enter_call(__func__)

/* Returns a code, or an error array, unless the condition holds. */
#define CHECK(condition, ...) RETURN_UNLESS_(condition, fail(__VA_ARGS__))
#define DEMAND(condition, ...) RETURN_UNLESS_(condition, refuse(__VA_ARGS__))
#define CHECK_GIVEN(pointer) CHECK(pointer, AF_ERR_ARG, "`%s` is null", #pointer)
#define CHECK_DIM(dim) CHECK(is_dim(dim), AF_ERR_ARG, NO_SUCH_DIM, (long long)(dim))
#define DEMAND_DIM(dim) DEMAND(is_dim(dim), AF_ERR_ARG, NO_SUCH_DIM, (long long)(dim))
#define NO_SUCH_DIM "dimension %lld is not between 0 and 3"
#define RETURN_UNLESS_(condition, failure)                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return failure;                                                                        \
    } while (0)

kiln_scope enter_call(const char *name);
void leave_call(const kiln_scope *scope);

__attribute__((format(printf, 2, 3))) af_err fail(af_err code, const char *format, ...);
__attribute__((format(printf, 2, 3))) kiln_array *refuse(af_err code, const char *format, ...);
/* The call's first failure so far, or AF_SUCCESS. */
af_err outcome(void);
/* The same, after counting this status, or the error that this array carries. */
af_err outcome_of_status(kiln_status status);
af_err outcome_of(const kiln_array *array);

/* ---- Devices (device.c) ---- */

/* The thread's ArrayFire device. NULL if there is none. */
kiln_device *active_device(void);
/* Makes it Kiln's current one, as ENTER() does. */
void use_active_device(void);
/* Device `number` of the active backend; -1 is the active device. NULL after a failure. */
kiln_device *numbered_device(int number);

enum {
    MOST_DEVICES = 32
};

/* Tells the devices of all backends apart: it is less than 2 * MOST_DEVICES. */
int active_device_slot(void);

/* ---- Dimensions and types (shape.c) ---- */

struct dims {
    dim_t of[AF_MAX_DIMS];
};

/* For messages: printf(DIMS_FORMAT, DIMS_ITEMS(dims)). */
#define DIMS_FORMAT "[%lld %lld %lld %lld]"
#define DIMS_ITEMS(dims) (dims).of[0], (dims).of[1], (dims).of[2], (dims).of[3]

static inline bool is_dim(long long dim)
{
    return dim >= 0 && dim < AF_MAX_DIMS;
}

static inline int axis_of(long long dim)
{
    return AF_MAX_DIMS - 1 - (int)dim;
}

/* An error array counts as empty. */
struct dims dims_of(const kiln_array *array);
kiln_list shape_of(struct dims dims);
/* Fills up a caller's dims with ones. A length under `least` fails the call. */
struct dims given_dims(unsigned count, const dim_t *lengths, dim_t least);
/* ArrayFire's count: up to the last dimension that is not 1, and 0 for an empty array. */
int rank_of(struct dims dims);
bool same_dims(struct dims a, struct dims b);
/* Whether exactly one dimension is longer than 1, or none is. */
bool is_vector_or_scalar(struct dims dims);
/* Fails the call unless the dims are equal or, if `batch`, broadcast. */
bool dims_agree(const kiln_array *a, const kiln_array *b, bool batch);

/* Fails the call for a number that is no type. */
kiln_dtype dtype_for(af_dtype type);
af_dtype type_of(const kiln_array *array);
/* ArrayFire's promotion: the type of higher rank. */
kiln_dtype common_dtype(kiln_dtype a, kiln_dtype b);
bool is_complex(const kiln_array *array);
bool is_real_floating(const kiln_array *array);
bool is_floating(const kiln_array *array);

kiln_array *empty_array(kiln_dtype dtype);
kiln_array *as_column(kiln_array *array);
kiln_array *with_dims(kiln_array *array, struct dims dims);
/* One axis with all the elements. */
kiln_array *flattened(kiln_array *array);
/* `count` elements from `start`, along one dimension. */
kiln_array *part_along(kiln_array *array, int dim, dim_t start, dim_t count);
/* 0, 1, 2, ... along one dimension; the others have length 1. */
kiln_array *coordinates(int dim, dim_t length, kiln_dtype dtype);
/* A number converted as a C cast would. */
kiln_array *constant(kiln_list shape, kiln_operand value, kiln_dtype dtype);

/* ---- Handles (handle.c) ---- */

/* What the handles made by af_retain_array() share. */
struct contents {
    _Atomic int handles;
    /* A dense array is `values`, with format 0. A sparse one's three parts have one axis each. */
    kiln_sparse parts;
    bool costly;                   /* worth storing if a second evaluation reads it */
    _Atomic int64_t launches_seen; /* at its latest use, plus one; 0 before its first */
    bool locked;                   /* the caller has its device memory, or asked that it stay */
    void *lent;                    /* what af_get_device_ptr() gave for this value */
    void *adopted;                 /* from af_alloc_device(), and to be freed with this */
};

/* Fails the call and gives NULL for a null handle, or one of another backend. */
struct contents *contents_of(af_array handle);
/* The same for any backend. */
struct contents *any_contents_of(af_array handle);
bool is_sparse(af_array handle);
/* The value on the active device, alive to the end of the call, or until the handle changes. */
kiln_array *dense(af_array handle);
kiln_sparse sparse(af_array handle);

/* These end a call: each stores its result unless the call has failed, and returns outcome(). */
af_err give(af_array *out, kiln_array *result);
/* For a result that ArrayFire stores, and that Kiln would compute again in each kernel. */
af_err give_costly(af_array *out, kiln_array *result);
af_err give_two(af_array *first_out, af_array *second_out, kiln_array *first, kiln_array *second);
af_err give_sparse(af_array *out, kiln_sparse result);
/* Changes what the handle holds. Other handles keep the old value. */
af_err overwrite(af_array handle, kiln_array *result);
/* For calls that take an existing output: overwrites `*out` if that is not null. */
af_err give_or_overwrite(af_array *out, kiln_array *result);
/* Waits for an array of one element. `imaginary` may be null if the element is real. */
af_err give_number(double *real, double *imaginary, kiln_array *result);

/* ---- What modules lend each other ---- */

/* memory.c: a copy of `count` elements at a pointer, with one axis. */
kiln_array *read_memory(const void *data, af_source source, kiln_dtype dtype, dim_t count);
void free_adopted(void *memory);

/* sparse.c: arithmetic in which an operand is sparse. */
enum sparse_operation {
    SPARSE_ADD,
    SPARSE_SUBTRACT,
    SPARSE_MULTIPLY,
    SPARSE_DIVIDE
};
af_err sparse_arithmetic(af_array *out, af_array left, af_array right,
                         enum sparse_operation operation);

/* reduce.c */
kiln_dtype sum_dtype(kiln_dtype dtype);
/* What min and max compare: magnitudes of complex numbers, and NaN made the loser. */
kiln_array *ranking(kiln_array *x, bool greatest);

/* algorithm.c: each element's place if it is the least or greatest of its run so far, else 0. */
kiln_array *leading_places(kiln_array *x, bool greatest, kiln_scan_options runs);

#endif
