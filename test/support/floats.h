/* Floats of every width on the host, as long doubles, which are the reference for accuracy. */
#ifndef TEST_SUPPORT_FLOATS_H
#define TEST_SUPPORT_FLOATS_H

#include <kiln/kiln.h>

/* The nearest value of a float type, or of a complex type's parts. */
long double nearest_in(kiln_dtype dtype, long double value);
/* The distance between neighbouring values of the type at `value`. */
long double last_place(kiln_dtype dtype, long double value);

/* A stored array of `count` elements. A complex one takes two values for each. */
kiln_array *floats_to_device(const long double *values, kiln_dtype dtype, size_t count);
/* The elements of a float or complex array. The caller frees them. */
long double *floats_from_device(kiln_array *array);

/* Equal with equal signs, or both NaN. */
bool is_same_float(long double a, long double b);

/* A repeatable sequence in [low, high). */
long double next_uniform(uint64_t *state, long double low, long double high);

#endif
