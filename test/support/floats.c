#include "test/support/floats.h"

#include "support/dtype.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

long double last_place(kiln_dtype dtype, long double value)
{
    const kiln_float_info limits = kiln_finfo(dtype);
    const long double size = fminl(fmaxl(fabsl(value), limits.smallest_normal), limits.max);
    return ldexpl(limits.eps, ilogbl(size));
}

long double nearest_in(kiln_dtype dtype, long double value)
{
    const long double step = last_place(dtype, value);
    const long double nearest = nearbyintl(value / step) * step;
    return fabsl(nearest) > kiln_finfo(dtype).max ? nearest * INFINITY : nearest;
}

/* C11 has no float16, so its encoding is taken apart by hand. */
static uint16_t encode_half(long double value)
{
    const int sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return (uint16_t)(sign | (isnan(value) ? 0x7e00 : 0x7c00));
    const long double step = last_place(KILN_FLOAT16, value);
    return (uint16_t)(sign | (((ilogbl(step) + 24) << 10) + (int)(fabsl(value) / step)));
}

static long double decode_half(uint16_t bits)
{
    const int exponent = (bits >> 10) & 31;
    const int fraction = bits & 1023;
    long double size = exponent ? ldexpl(1024 + fraction, exponent - 25) : ldexpl(fraction, -24);
    if (exponent == 31)
        size = fraction ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

kiln_array *floats_to_device(const long double *values, kiln_dtype dtype, size_t count)
{
    const kiln_dtype part = dtypes[dtype].part;
    void *data = calloc(count, kiln_dtype_size(dtype));
    ck_assert_ptr_nonnull(data);
    for (size_t i = 0; i < (dtype_is_complex(dtype) ? 2 * count : count); i++) {
        if (part == KILN_FLOAT16)
            ((uint16_t *)data)[i] = encode_half(nearest_in(part, values[i]));
        else if (part == KILN_FLOAT32)
            ((float *)data)[i] = (float)values[i];
        else
            ((double *)data)[i] = (double)values[i];
    }
    kiln_array *array = kiln_from_host(data, dtype, KILN_SHAPE((int64_t)count));
    free(data);
    return array;
}

long double *floats_from_device(kiln_array *array)
{
    ck_assert_msg(!kiln_error(array), "%s", kiln_error(array));
    const kiln_dtype dtype = kiln_dtype_of(array);
    const kiln_dtype part = dtypes[dtype].part;
    const size_t count = (size_t)kiln_size(array);
    const size_t parts = dtype_is_complex(dtype) ? 2 * count : count;
    void *data = calloc(count, kiln_dtype_size(dtype));
    long double *values = calloc(parts, sizeof *values);
    ck_assert(data && values && dtype_is_inexact(dtype));
    assert_ok(kiln_to_host(array, data, dtype, count));
    for (size_t i = 0; i < parts; i++) {
        if (part == KILN_FLOAT16)
            values[i] = decode_half(((uint16_t *)data)[i]);
        else
            values[i] = part == KILN_FLOAT32 ? ((float *)data)[i] : ((double *)data)[i];
    }
    free(data);
    return values;
}

bool is_same_float(long double a, long double b)
{
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

long double next_uniform(uint64_t *state, long double low, long double high)
{
    return low + (high - low) * ldexpl((long double)next_bits(state), -64);
}
