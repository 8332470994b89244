#include "support/dtype.h"

#include "support/integers.h"

const struct dtype_info dtypes[DTYPE_COUNT] = {
    [KILN_BOOL] = {"bool", KIND_BOOL, 1, KILN_BOOL},
    [KILN_INT8] = {"int8", KIND_SIGNED, 1, KILN_INT8},
    [KILN_INT16] = {"int16", KIND_SIGNED, 2, KILN_INT16},
    [KILN_INT32] = {"int32", KIND_SIGNED, 4, KILN_INT32},
    [KILN_INT64] = {"int64", KIND_SIGNED, 8, KILN_INT64},
    [KILN_UINT8] = {"uint8", KIND_UNSIGNED, 1, KILN_UINT8},
    [KILN_UINT16] = {"uint16", KIND_UNSIGNED, 2, KILN_UINT16},
    [KILN_UINT32] = {"uint32", KIND_UNSIGNED, 4, KILN_UINT32},
    [KILN_UINT64] = {"uint64", KIND_UNSIGNED, 8, KILN_UINT64},
    [KILN_FLOAT16] = {"float16", KIND_FLOAT, 2, KILN_FLOAT16},
    [KILN_FLOAT32] = {"float32", KIND_FLOAT, 4, KILN_FLOAT32},
    [KILN_FLOAT64] = {"float64", KIND_FLOAT, 8, KILN_FLOAT64},
    [KILN_COMPLEX64] = {"complex64", KIND_COMPLEX, 8, KILN_FLOAT32},
    [KILN_COMPLEX128] = {"complex128", KIND_COMPLEX, 16, KILN_FLOAT64},
};

kiln_dtype dtype_at_least(enum dtype_kind kind, int bytes)
{
    kiln_dtype found = KILN_DEFAULT_DTYPE;
    for (kiln_dtype dtype = KILN_BOOL; dtype <= KILN_COMPLEX128; dtype++) {
        if (dtypes[dtype].kind == kind && dtypes[found].bytes < larger(bytes, 1))
            found = dtype;
    }
    return found;
}

const char *kiln_dtype_name(kiln_dtype dtype)
{
    return dtype_is_valid(dtype) ? dtypes[dtype].name : NULL;
}

size_t kiln_dtype_size(kiln_dtype dtype)
{
    return dtype_is_valid(dtype) ? (size_t)dtypes[dtype].bytes : 0;
}

/* The bytes that a type of a higher kind needs to hold the values of `dtype`. */
static int bytes_as_kind(kiln_dtype dtype, enum dtype_kind kind)
{
    const int bytes = dtypes[dtype].bytes;
    if (dtypes[dtype].kind == kind || dtype == KILN_BOOL)
        return bytes;
    return dtype_is_integer(dtype) && kind == KIND_COMPLEX ? 4 * bytes : 2 * bytes;
}

kiln_dtype kiln_promote_types(kiln_dtype a, kiln_dtype b)
{
    if (!dtype_is_valid(a) || !dtype_is_valid(b))
        return KILN_DEFAULT_DTYPE;
    if (a == b)
        return a;
    const enum dtype_kind kind = (enum dtype_kind)larger(dtypes[a].kind, dtypes[b].kind);
    const int bytes = (int)larger(bytes_as_kind(a, kind), bytes_as_kind(b, kind));
    if (kind == KIND_SIGNED && bytes > 8)
        return KILN_FLOAT64;
    return dtype_at_least(kind, bytes);
}
