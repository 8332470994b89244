/* What each element type is. */
#ifndef SUPPORT_DTYPE_H
#define SUPPORT_DTYPE_H

#include <kiln/core.h>

enum {
    DTYPE_COUNT = KILN_COMPLEX128 + 1
};

/* In the order of promotion. */
enum dtype_kind {
    KIND_BOOL,
    KIND_UNSIGNED,
    KIND_SIGNED,
    KIND_FLOAT,
    KIND_COMPLEX,
};

struct dtype_info {
    const char *name;
    enum dtype_kind kind;
    int bytes;
    kiln_dtype part; /* the type of a complex number's parts; for other types, the type itself */
};

/* Elements of at most this size are narrow: a GPU moves them well only several at a time. */
enum {
    NARROW_BYTES = 2
};

extern const struct dtype_info dtypes[DTYPE_COUNT];

static inline bool dtype_is_valid(kiln_dtype dtype)
{
    return dtype >= KILN_BOOL && dtype <= KILN_COMPLEX128;
}

static inline bool dtype_is_integer(kiln_dtype dtype)
{
    return dtypes[dtype].kind == KIND_UNSIGNED || dtypes[dtype].kind == KIND_SIGNED;
}

/* One kernel can sum products for several integer types: wrapping gives the same low bits at any
 * width, with or without a sign. Any other type stays as it is. */
static inline kiln_dtype dtype_as_word(kiln_dtype dtype)
{
    if (!dtype_is_integer(dtype))
        return dtype;
    return dtypes[dtype].bytes > 4 ? KILN_UINT64 : KILN_UINT32;
}

/* Work of several steps is done in float32, so that a float16 result is rounded once. */
static inline kiln_dtype dtype_unrounded(kiln_dtype dtype)
{
    return dtype == KILN_FLOAT16 ? KILN_FLOAT32 : dtype;
}

static inline bool dtype_is_complex(kiln_dtype dtype)
{
    return dtypes[dtype].kind == KIND_COMPLEX;
}

/* Real or complex floating point. */
static inline bool dtype_is_inexact(kiln_dtype dtype)
{
    return dtypes[dtype].kind >= KIND_FLOAT;
}

/* The narrowest type of this kind with at least this many bytes, or else the widest. */
kiln_dtype dtype_at_least(enum dtype_kind kind, int bytes);

#endif
