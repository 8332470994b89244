#include "test/support/test.h"

#include "support/dtype.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Fails at the caller's line. Check's own macros would name this file. */
#define REQUIRE(condition, ...)                                                                    \
    ((condition) ? (void)0 : _ck_assert_failed(file, line, #condition, __VA_ARGS__))

static double from_half(uint16_t bits)
{
    const int exponent = bits >> 10 & 31;
    const int fraction = bits & 1023;
    double size = exponent > 0 ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31)
        size = fraction != 0 ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static double part_at(const void *data, kiln_dtype dtype, size_t i)
{
    switch (dtypes[dtype].part) {
    case KILN_INT8:
        return ((const int8_t *)data)[i];
    case KILN_INT16:
        return ((const int16_t *)data)[i];
    case KILN_INT32:
        return ((const int32_t *)data)[i];
    case KILN_INT64:
        return (double)((const int64_t *)data)[i];
    case KILN_UINT16:
        return ((const uint16_t *)data)[i];
    case KILN_UINT32:
        return ((const uint32_t *)data)[i];
    case KILN_UINT64:
        return (double)((const uint64_t *)data)[i];
    case KILN_FLOAT16:
        return from_half(((const uint16_t *)data)[i]);
    case KILN_FLOAT32:
        return ((const float *)data)[i];
    case KILN_FLOAT64:
        return ((const double *)data)[i];
    default:
        return ((const uint8_t *)data)[i];
    }
}

static void require_value(const char *file, int line, kiln_array *array)
{
    REQUIRE(!kiln_error(array), "%s", kiln_error(array));
}

static size_t part_count(kiln_array *array)
{
    return (size_t)kiln_size(array) * (dtype_is_complex(kiln_dtype_of(array)) ? 2 : 1);
}

/* The caller frees the result. */
static void *download(const char *file, int line, kiln_array *array)
{
    require_value(file, line, array);
    const kiln_dtype dtype = kiln_dtype_of(array);
    const size_t count = (size_t)kiln_size(array);
    void *data = calloc(count + 1, kiln_dtype_size(dtype));
    REQUIRE(data, "out of memory");
    REQUIRE(kiln_to_host(array, data, dtype, count) == KILN_OK, "%s", kiln_last_error());
    return data;
}

static void require_close(const char *file, int line, size_t i, double found, double expected,
                          double tolerance)
{
    const bool same = found == expected || (isnan(found) && isnan(expected));
    const bool near =
        isfinite(expected) && fabs(found - expected) <= tolerance * fmax(1, fabs(expected));
    REQUIRE(same || near, "value %zu is %.17g, not %.17g", i, found, expected);
}

void assert_close_at(const char *file, int line, kiln_array *array, const double *expected,
                     size_t count, double tolerance)
{
    void *data = download(file, line, array);
    REQUIRE(part_count(array) == count, "%zu values, not %zu", part_count(array), count);
    const kiln_dtype dtype = kiln_dtype_of(array);
    for (size_t i = 0; i < count; i++)
        require_close(file, line, i, part_at(data, dtype, i), expected[i], tolerance);
    free(data);
}

void assert_same_at(const char *file, int line, kiln_array *array, kiln_array *expected,
                    double tolerance)
{
    void *wanted = download(file, line, expected);
    const kiln_dtype dtype = kiln_dtype_of(expected);
    assert_shape_at(file, line, array, kiln_shape(expected));
    assert_dtype_at(file, line, array, dtype);
    void *found = download(file, line, array);
    const size_t count = part_count(array);
    for (size_t i = 0; i < count; i++)
        require_close(file, line, i, part_at(found, dtype, i), part_at(wanted, dtype, i),
                      tolerance);
    /* Doubles cannot tell all 64-bit integers apart. */
    if (tolerance == 0 && dtype_is_integer(dtype))
        assert_bits_at(file, line, array, dtype, wanted, count);
    free(found);
    free(wanted);
}

void assert_bits_at(const char *file, int line, kiln_array *array, kiln_dtype dtype,
                    const void *expected, size_t count)
{
    assert_dtype_at(file, line, array, dtype);
    REQUIRE((size_t)kiln_size(array) == count, "%" PRId64 " elements, not %zu", kiln_size(array),
            count);
    char *data = download(file, line, array);
    const size_t bytes = kiln_dtype_size(dtypes[dtype].part);
    const size_t parts = part_count(array);
    for (size_t i = 0; i < parts; i++) {
        REQUIRE(memcmp(data + i * bytes, (const char *)expected + i * bytes, bytes) == 0,
                "the bits of value %zu differ: it is %.17g, not %.17g", i, part_at(data, dtype, i),
                part_at(expected, dtype, i));
    }
    free(data);
}

void assert_shape_at(const char *file, int line, kiln_array *array, kiln_list shape)
{
    require_value(file, line, array);
    REQUIRE(kiln_ndim(array) == shape.count, "%d axes, not %d", kiln_ndim(array), shape.count);
    for (int axis = 0; axis < shape.count; axis++) {
        REQUIRE(kiln_length(array, axis) == shape.items[axis],
                "axis %d has length %" PRId64 ", not %" PRId64, axis, kiln_length(array, axis),
                shape.items[axis]);
    }
}

void assert_dtype_at(const char *file, int line, kiln_array *array, kiln_dtype dtype)
{
    require_value(file, line, array);
    REQUIRE(kiln_dtype_of(array) == dtype, "the type is %s, not %s",
            kiln_dtype_name(kiln_dtype_of(array)), kiln_dtype_name(dtype));
}

void assert_error_at(const char *file, int line, kiln_array *array, kiln_status status,
                     const char *words)
{
    const char *text = kiln_error(array);
    const kiln_status found = text ? kiln_status_of(array) : kiln_wait(array);
    REQUIRE(found != KILN_OK, "there is no error that says \"%s\"", words);
    if (!text)
        text = kiln_last_error();
    REQUIRE(strstr(text, words), "\"%s\" does not say \"%s\"", text, words);
    REQUIRE(found == status, "\"%s\" has status %d, not %d", text, found, status);
}
