/* The types and numbers of ArrayFire 3.10's C ABI. */
#ifndef FRONTENDS_ARRAYFIRE_TYPES_H
#define FRONTENDS_ARRAYFIRE_TYPES_H

#include <stdbool.h>
#include <stddef.h>

#define AF_API __attribute__((visibility("default")))

enum {
    AF_MAX_DIMS = 4
};

typedef long long dim_t;
typedef void *af_array;
typedef void *af_event;
typedef void *af_random_engine;

typedef enum af_err {
    AF_SUCCESS = 0,
    AF_ERR_NO_MEM = 101,
    AF_ERR_DRIVER = 102,
    AF_ERR_RUNTIME = 103,
    AF_ERR_INVALID_ARRAY = 201,
    AF_ERR_ARG = 202,
    AF_ERR_SIZE = 203,
    AF_ERR_TYPE = 204,
    AF_ERR_DIFF_TYPE = 205,
    AF_ERR_BATCH = 207,
    AF_ERR_DEVICE = 208,
    AF_ERR_NOT_SUPPORTED = 301,
    AF_ERR_NOT_CONFIGURED = 302,
    AF_ERR_NONFREE = 303,
    AF_ERR_NO_DBL = 401,
    AF_ERR_NO_GFX = 402,
    AF_ERR_NO_HALF = 403,
    AF_ERR_LOAD_LIB = 501,
    AF_ERR_LOAD_SYM = 502,
    AF_ERR_ARR_BKND_MISMATCH = 503,
    AF_ERR_INTERNAL = 998,
    AF_ERR_UNKNOWN = 999,
} af_err;

/* A complex type is named for the width of one part. */
typedef enum af_dtype {
    AF_F32,
    AF_C32,
    AF_F64,
    AF_C64,
    AF_B8,
    AF_S32,
    AF_U32,
    AF_U8,
    AF_S64,
    AF_U64,
    AF_S16,
    AF_U16,
    AF_F16,
    AF_S8,
} af_dtype;

typedef enum af_backend {
    AF_BACKEND_DEFAULT = 0,
    AF_BACKEND_CPU = 1,
    AF_BACKEND_CUDA = 2,
    AF_BACKEND_OPENCL = 4,
    AF_BACKEND_ONEAPI = 8,
} af_backend;

typedef enum af_source {
    AF_SOURCE_DEVICE,
    AF_SOURCE_HOST
} af_source;

/* The end is included, and negative numbers count from the end. {1, 1, 0} is the whole axis. */
typedef struct af_seq {
    double begin, end, step;
} af_seq;

typedef struct af_index_t {
    union {
        af_array array;
        af_seq seq;
    } index;
    bool is_seq;
    bool is_batch;
} af_index_t;

typedef enum af_border_type {
    AF_PAD_ZERO,
    AF_PAD_SYM,
    AF_PAD_CLAMP_TO_EDGE,
    AF_PAD_PERIODIC,
} af_border_type;

typedef enum af_binary_op {
    AF_BINARY_ADD,
    AF_BINARY_MUL,
    AF_BINARY_MIN,
    AF_BINARY_MAX,
} af_binary_op;

typedef enum af_topk_function {
    AF_TOPK_DEFAULT = 0,
    AF_TOPK_MIN = 1,
    AF_TOPK_MAX = 2,
    AF_TOPK_STABLE = 4,
} af_topk_function;

typedef enum af_var_bias {
    AF_VARIANCE_DEFAULT,
    AF_VARIANCE_SAMPLE,
    AF_VARIANCE_POPULATION,
} af_var_bias;

typedef enum af_random_engine_type {
    AF_RANDOM_ENGINE_PHILOX = 100,
    AF_RANDOM_ENGINE_THREEFRY = 200,
    AF_RANDOM_ENGINE_MERSENNE = 300,
} af_random_engine_type;

typedef enum af_storage {
    AF_STORAGE_DENSE,
    AF_STORAGE_CSR,
    AF_STORAGE_CSC,
    AF_STORAGE_COO,
} af_storage;

typedef enum af_mat_prop {
    AF_MAT_NONE = 0,
    AF_MAT_TRANS = 1,
    AF_MAT_CTRANS = 2,
    AF_MAT_CONJ = 4,
} af_mat_prop;

typedef enum af_interp_type {
    AF_INTERP_NEAREST,
    AF_INTERP_LINEAR,
    AF_INTERP_BILINEAR,
    AF_INTERP_CUBIC,
    AF_INTERP_LOWER,
    AF_INTERP_LINEAR_COSINE,
    AF_INTERP_BILINEAR_COSINE,
    AF_INTERP_BICUBIC,
    AF_INTERP_CUBIC_SPLINE,
    AF_INTERP_BICUBIC_SPLINE,
} af_interp_type;

typedef enum af_conv_mode {
    AF_CONV_DEFAULT,
    AF_CONV_EXPAND
} af_conv_mode;

typedef enum af_conv_domain {
    AF_CONV_AUTO,
    AF_CONV_SPATIAL,
    AF_CONV_FREQ
} af_conv_domain;

#endif
