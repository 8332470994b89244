/* Arrays, their types and lifetimes, errors, and evaluation.
 *
 * An array is an immutable value. Calls that return one build a graph and compute nothing;
 * kiln_eval() and kiln_to_host() plan that graph into kernels. Every call is safe from any thread.
 */
#ifndef KILN_CORE_H
#define KILN_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KILN_VERSION_MAJOR 1
#define KILN_VERSION_MINOR 0
#define KILN_VERSION_PATCH 0

/* The most axes that an array can have. */
#define KILN_MAX_RANK 8

#if defined(__GNUC__)
#define KILN_API __attribute__((visibility("default")))
#else
#define KILN_API
#endif

#ifdef __cplusplus
#define KILN_BEGIN_DECLARATIONS extern "C" {
#define KILN_END_DECLARATIONS }
#else
#define KILN_BEGIN_DECLARATIONS
#define KILN_END_DECLARATIONS
#endif

KILN_BEGIN_DECLARATIONS

typedef struct kiln_array kiln_array;
typedef struct kiln_device kiln_device;

typedef enum kiln_status {
    KILN_OK = 0,
    KILN_ERROR_ARGUMENT = 1,    /* a null pointer, or a value that the call does not take */
    KILN_ERROR_SHAPE = 2,       /* shapes or axes that do not fit */
    KILN_ERROR_TYPE = 3,        /* a type that the call does not take */
    KILN_ERROR_INDEX = 4,       /* an index out of range */
    KILN_ERROR_MEMORY = 5,      /* the host or the device is out of memory */
    KILN_ERROR_DEVICE = 6,      /* no such device, mixed devices, or a driver's failure */
    KILN_ERROR_UNSUPPORTED = 7, /* the device lacks a feature, such as float64 */
    KILN_ERROR_LIMIT = 8,       /* past one of Kiln's documented limits */
    KILN_ERROR_FILE = 9,        /* a file that cannot be read, understood or written */
    KILN_ERROR_FORMULA = 10,    /* a formula that cannot be understood */
    KILN_ERROR_INTERNAL = 11,   /* a fault in Kiln itself */
} kiln_status;

typedef enum kiln_dtype {
    KILN_DEFAULT_DTYPE = 0, /* as an argument: let the call choose */
    KILN_BOOL = 1,
    KILN_INT8 = 2,
    KILN_INT16 = 3,
    KILN_INT32 = 4,
    KILN_INT64 = 5,
    KILN_UINT8 = 6,
    KILN_UINT16 = 7,
    KILN_UINT32 = 8,
    KILN_UINT64 = 9,
    KILN_FLOAT16 = 10,
    KILN_FLOAT32 = 11,
    KILN_FLOAT64 = 12,
    KILN_COMPLEX64 = 13,
    KILN_COMPLEX128 = 14,
} kiln_dtype;

/* One integer per axis: a shape, a set of axes, shifts. All zero means "not given". */
typedef struct kiln_list {
    int32_t given;
    int32_t count;
    int64_t items[KILN_MAX_RANK];
} kiln_list;

/* Several arrays. The items are borrowed for the length of a call. */
typedef struct kiln_arrays {
    size_t count;
    kiln_array *const *items;
} kiln_arrays;

typedef enum kiln_operand_kind {
    KILN_OPERAND_NONE = 0,
    KILN_OPERAND_ARRAY = 1,
    KILN_OPERAND_BOOL = 2,
    KILN_OPERAND_INT = 3,
    KILN_OPERAND_UINT = 4,
    KILN_OPERAND_FLOAT = 5,
    KILN_OPERAND_COMPLEX = 6,
} kiln_operand_kind;

/* An array or a number. A number is weak, as in NumPy 2: beside an array of its own kind or a
 * higher one it takes that array's type. KILN_OPERAND() makes one from either. */
typedef struct kiln_operand {
    kiln_operand_kind kind;
    union {
        kiln_array *array;
        int64_t integer; /* bools too */
        uint64_t unsigned_integer;
        double real;
    } as;
    double imaginary;
} kiln_operand;

KILN_API const char *kiln_version(void);

/* A count above KILN_MAX_RANK is recorded, and refused by the call that is given the list. */
KILN_API kiln_list kiln_list_of(size_t count, const int64_t *items);
KILN_API kiln_arrays kiln_arrays_of(size_t count, kiln_array *const *items);

KILN_API kiln_operand kiln_operand_array(kiln_array *array);
KILN_API kiln_operand kiln_operand_bool(bool value);
KILN_API kiln_operand kiln_operand_int(int64_t value);
KILN_API kiln_operand kiln_operand_uint(uint64_t value);
KILN_API kiln_operand kiln_operand_float(double value);
KILN_API kiln_operand kiln_operand_complex(double real, double imaginary);

/* ---- Types ---- */

/* "float32"; NULL for a value that is no type. */
KILN_API const char *kiln_dtype_name(kiln_dtype dtype);
/* Bytes per element; 0 for a value that is no type. */
KILN_API size_t kiln_dtype_size(kiln_dtype dtype);
/* The type that holds both, by NumPy's rules. */
KILN_API kiln_dtype kiln_promote_types(kiln_dtype a, kiln_dtype b);

/* ---- What an array is. An error array has no axes, no elements, no type and no device. ---- */

KILN_API kiln_dtype kiln_dtype_of(const kiln_array *array);
KILN_API int kiln_ndim(const kiln_array *array);
KILN_API kiln_list kiln_shape(const kiln_array *array);
/* The length of one axis, counted from the end if negative; -1 if there is no such axis. */
KILN_API int64_t kiln_length(const kiln_array *array, int axis);
KILN_API int64_t kiln_size(const kiln_array *array);
KILN_API kiln_device *kiln_device_of(const kiln_array *array);
/* Whether the array has device memory of its own, or is still an expression. */
KILN_API bool kiln_is_evaluated(const kiln_array *array);

/* ---- Errors ----
 * A failed call returns an error array, never NULL. It flows through later calls, so one check at
 * the end gives the first cause. */

/* The cause that the array carries, valid while the array is; NULL if it is a value. */
KILN_API const char *kiln_error(const kiln_array *array);
KILN_API kiln_status kiln_status_of(const kiln_array *array);
/* The thread's latest failure, valid until its next one; "" if it has had none. */
KILN_API const char *kiln_last_error(void);
/* An error array with this text, for functions that are built on Kiln and fail in its manner. */
KILN_API kiln_array *kiln_error_array(kiln_status status, const char *message);

/* ---- Lifetimes ----
 * A scope owns every array made while it is the thread's innermost one. With no scope open, the
 * caller owns each result and gives it back with kiln_release(). */

typedef struct kiln_scope {
    size_t depth;
    size_t first_array;
} kiln_scope;

KILN_API kiln_scope kiln_scope_open(void);
/* Also closes the scopes that were opened inside it and left open. */
KILN_API void kiln_scope_close(kiln_scope scope);
/* Closes the scope, and hands `result` to the enclosing scope or, with none, to the caller. */
KILN_API kiln_array *kiln_scope_return(kiln_scope scope, kiln_array *result);

/* Takes a reference that outlives any scope. Returns `array`. */
KILN_API kiln_array *kiln_keep(kiln_array *array);
/* Gives back a reference that the caller owns. NULL is allowed. */
KILN_API void kiln_release(kiln_array *array);
/* Keeps `next`, releases what `*state` held (it may be NULL) and stores `next` there. Loops carry
 * their state this way: Kiln then reuses old buffers, and cuts a long history between steps. */
KILN_API void kiln_set(kiln_array **state, kiln_array *next);

/* ---- Evaluation and host memory ---- */

/* Plans the arrays together and queues their kernels, without waiting. Also kiln_eval(a, b). */
KILN_API kiln_status kiln_eval_arrays(kiln_arrays arrays);
/* Evaluates the array, waits for it, and reports what went wrong on the device, if anything. */
KILN_API kiln_status kiln_wait(kiln_array *array);

/* Copies row-major host memory to the thread's current device. */
KILN_API kiln_array *kiln_from_host(const void *data, kiln_dtype dtype, kiln_list shape);
/* Evaluates, waits and copies out, row-major. `dtype` and `count` must be the array's own. */
KILN_API kiln_status kiln_to_host(kiln_array *array, void *data, kiln_dtype dtype, size_t count);
/* Reads an array of one element of any real type. */
KILN_API kiln_status kiln_to_double(kiln_array *array, double *value);
/* Reads an array of one bool or integer element. */
KILN_API kiln_status kiln_to_int64(kiln_array *array, int64_t *value);
/* The same value on another device, which may belong to another runtime. */
KILN_API kiln_array *kiln_to_device(kiln_array *array, kiln_device *device);

KILN_END_DECLARATIONS

#include <kiln/sugar.h>

#define kiln_eval(...) kiln_eval_arrays(KILN_ARRAYS(__VA_ARGS__))

#endif
