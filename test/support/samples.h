/* Repeatable test data, on the host and on the device. */
#ifndef TEST_SUPPORT_SAMPLES_H
#define TEST_SUPPORT_SAMPLES_H

#include <kiln/kiln.h>

/* The same 64 well-mixed bits for the same seed and position. */
uint64_t sample_bits(uint64_t seed, int64_t position);

/* A repeatable sequence, whose high bits are the best. */
uint64_t next_bits(uint64_t *state);

/* Whole numbers in [low, high], as doubles. The caller frees them. */
double *sample_integers(uint64_t seed, int64_t count, int64_t low, int64_t high);

/* The values, which float32 must hold exactly, as a stored float32 array or a lazy cast of one. */
kiln_array *array_of(const double *values, kiln_dtype dtype, kiln_list shape);

/* VECTOR_OF(KILN_INT32, 1, 2, 3) */
#define VECTOR_OF(dtype, ...)                                                                      \
    array_of((const double[]){__VA_ARGS__}, dtype,                                                 \
             KILN_SHAPE(sizeof((const double[]){__VA_ARGS__}) / sizeof(double)))

/* Whether the current device has the type. */
bool device_has(kiln_dtype dtype);

#endif
