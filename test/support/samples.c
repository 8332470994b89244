#include "test/support/samples.h"

#include "jit/graph.h"

#include <check.h>
#include <stdlib.h>

/* SplitMix64. */
uint64_t sample_bits(uint64_t seed, int64_t position)
{
    uint64_t bits = ((seed << 40) + (uint64_t)position + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

uint64_t next_bits(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state;
}

double *sample_integers(uint64_t seed, int64_t count, int64_t low, int64_t high)
{
    double *values = calloc((size_t)count + 1, sizeof *values);
    ck_assert_ptr_nonnull(values);
    for (int64_t i = 0; i < count; i++)
        values[i] = (double)(low + (int64_t)(sample_bits(seed, i) % (uint64_t)(high - low + 1)));
    return values;
}

kiln_array *array_of(const double *values, kiln_dtype dtype, kiln_list shape)
{
    int64_t count = 0;
    ck_assert_int_eq(shape_check(&shape, &count), KILN_OK);
    float *narrow = calloc((size_t)count + 1, sizeof *narrow);
    ck_assert_ptr_nonnull(narrow);
    for (int64_t i = 0; i < count; i++)
        narrow[i] = (float)values[i];
    kiln_array *array = kiln_from_host(narrow, KILN_FLOAT32, shape);
    free(narrow);
    return kiln_astype(array, dtype);
}

bool device_has(kiln_dtype dtype)
{
    kiln_device *device = NULL;
    ck_assert_int_eq(device_current(&device), KILN_OK);
    return dtype_on_device(device, dtype) == dtype;
}
