/* What every test program has: main(), and assertions on arrays.
 *
 * Tests run in one process, since drivers do not survive a fork. Each runs inside a scope of its
 * own, so it need not release what it makes. CK_RUN_CASE=NAME runs one test case, and
 * CK_VERBOSITY=verbose names each test.
 */
#ifndef TEST_SUPPORT_TEST_H
#define TEST_SUPPORT_TEST_H

#include "support/integers.h"

#include <check.h>
#include <kiln/kiln.h>

/* Each test program defines this. */
Suite *test_suite(void);

/* Adds a test case, whose tests each run inside a scope. Fill it with tcase_add_test(). */
TCase *test_case(Suite *suite, const char *name);

/* ---- Values. Arrays of any real type are compared, row-major, as doubles. ---- */

/* A value matches if it is within `tolerance * max(1, |expected|)`, or if both are NaN. A complex
 * array counts as its parts, real then imaginary. */
#define assert_close(array, expected, count, tolerance)                                            \
    assert_close_at(__FILE__, __LINE__, array, expected, count, tolerance)

/* assert_values(x, 1, 2, 3) */
#define assert_values(array, ...) assert_near(array, 0, __VA_ARGS__)

/* assert_near(x, 1e-6, 0.1, 0.2) */
#define assert_near(array, tolerance, ...)                                                         \
    assert_close(array, ((const double[]){__VA_ARGS__}),                                           \
                 COUNT_OF(((const double[]){__VA_ARGS__})), tolerance)

/* Two arrays of one shape and type, compared as assert_close() does. */
#define assert_same(array, expected, tolerance)                                                    \
    assert_same_at(__FILE__, __LINE__, array, expected, tolerance)

/* Bit for bit, against a C array of the array's own type. */
#define assert_bits(array, dtype, expected, count)                                                 \
    assert_bits_at(__FILE__, __LINE__, array, dtype, expected, count)

/* ---- Shapes, types and errors ---- */

#define assert_ok(status) ck_assert_msg((status) == KILN_OK, "%s", kiln_last_error())

/* assert_shape(x, KILN_SHAPE(2, 3)) */
#define assert_shape(array, shape) assert_shape_at(__FILE__, __LINE__, array, shape)

#define assert_dtype(array, dtype) assert_dtype_at(__FILE__, __LINE__, array, dtype)

/* The array is an error with this status, whose text holds `words`. One that shows only when the
 * array is evaluated counts too. */
#define assert_error(array, status, words) assert_error_at(__FILE__, __LINE__, array, status, words)

/* ---- Launches, on the current device. Each test starts with a mark. ---- */

void mark_launches(void);
int64_t launches_since_mark(void);
#define assert_launches(count) ck_assert_int_eq(launches_since_mark(), count)

/* ---- What the macros call ---- */

void assert_close_at(const char *file, int line, kiln_array *array, const double *expected,
                     size_t count, double tolerance);
void assert_same_at(const char *file, int line, kiln_array *array, kiln_array *expected,
                    double tolerance);
void assert_bits_at(const char *file, int line, kiln_array *array, kiln_dtype dtype,
                    const void *expected, size_t count);
void assert_shape_at(const char *file, int line, kiln_array *array, kiln_list shape);
void assert_dtype_at(const char *file, int line, kiln_array *array, kiln_dtype dtype);
void assert_error_at(const char *file, int line, kiln_array *array, kiln_status status,
                     const char *words);

#endif
