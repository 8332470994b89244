/* Type rules, errors, conversions, float16, and the functions that have no error to measure. */
#include "test/support/floats.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#define FLOATS(dtype, ...)                                                                         \
    floats_to_device((const long double[]){__VA_ARGS__}, dtype,                                    \
                     COUNT_OF(((const long double[]){__VA_ARGS__})))
#define EVALUATE(results) assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(results), results)))

static kiln_array *of(kiln_dtype dtype)
{
    return kiln_from_host((const double[2]){0}, dtype, KILN_SHAPE(1));
}

/* ---- Types ---- */

START_TEST(numbers_are_weak)
{
    const bool has_float64 = device_has(KILN_FLOAT64);
    assert_dtype(kiln_add(of(KILN_FLOAT16), 1.5), KILN_FLOAT16);
    assert_dtype(kiln_add(3, of(KILN_UINT8)), KILN_UINT8);
    assert_dtype(kiln_add(of(KILN_BOOL), 1), KILN_INT64);
    assert_dtype(kiln_add(of(KILN_BOOL), (bool)true), KILN_BOOL);
    assert_dtype(kiln_add(of(KILN_INT8), 1.5), has_float64 ? KILN_FLOAT64 : KILN_FLOAT32);
    assert_dtype(kiln_add(of(KILN_FLOAT16), KILN_COMPLEX(0, 1)), KILN_COMPLEX64);
    assert_dtype(kiln_add(of(KILN_INT8), KILN_COMPLEX(0, 1)),
                 has_float64 ? KILN_COMPLEX128 : KILN_COMPLEX64);
    assert_dtype(kiln_add(of(KILN_INT8), of(KILN_UINT8)), KILN_INT16);
    assert_dtype(kiln_add(1, 2), KILN_INT64);
    assert_dtype(kiln_where(of(KILN_INT64), of(KILN_FLOAT16), 0), KILN_FLOAT16);
    ck_assert_int_eq(kiln_result_type(of(KILN_INT16), of(KILN_FLOAT16)), KILN_FLOAT32);
    ck_assert_int_eq(kiln_result_type(NULL, 1), KILN_DEFAULT_DTYPE);
}
END_TEST

START_TEST(each_rule_gives_its_type)
{
    const kiln_dtype widest = device_has(KILN_FLOAT64) ? KILN_FLOAT64 : KILN_FLOAT32;
    assert_dtype(kiln_square(of(KILN_BOOL)), KILN_INT8);
    assert_dtype(kiln_sqrt(of(KILN_UINT8)), KILN_FLOAT16);
    assert_dtype(kiln_sqrt(of(KILN_INT16)), KILN_FLOAT32);
    assert_dtype(kiln_sqrt(of(KILN_INT32)), widest);
    assert_dtype(kiln_hypot(of(KILN_INT8), of(KILN_UINT8)), KILN_FLOAT16);
    assert_dtype(kiln_divide(of(KILN_INT8), 1000), widest);
    assert_dtype(kiln_erf(of(KILN_FLOAT16)), widest);
    assert_dtype(kiln_erf(of(KILN_FLOAT32)), KILN_FLOAT32);
    assert_dtype(kiln_floor(of(KILN_INT16)), KILN_INT16);
    assert_dtype(kiln_real(of(KILN_COMPLEX64)), KILN_FLOAT32);
    assert_dtype(kiln_complex(of(KILN_FLOAT16), 1), KILN_COMPLEX64);
    assert_dtype(kiln_logical_and(of(KILN_FLOAT32), 2), KILN_BOOL);
    assert_dtype(kiln_bitwise_count(of(KILN_INT64)), KILN_UINT8);
    assert_launches(0);
}
END_TEST

START_TEST(questions_about_types)
{
    ck_assert(kiln_can_cast(KILN_UINT8, KILN_INT16) && kiln_can_cast(KILN_INT64, KILN_FLOAT64));
    ck_assert(!kiln_can_cast(KILN_INT8, KILN_UINT64) && !kiln_can_cast(KILN_INT32, KILN_FLOAT32));
    ck_assert(!kiln_can_cast(KILN_DEFAULT_DTYPE, KILN_DEFAULT_DTYPE));
    ck_assert(kiln_isdtype(KILN_UINT8, "integral") && kiln_isdtype(KILN_BOOL, "bool"));
    ck_assert(!kiln_isdtype(KILN_BOOL, "numeric") &&
              !kiln_isdtype(KILN_COMPLEX64, "real floating"));
    ck_assert(!kiln_isdtype(KILN_INT8, "whole") && !kiln_isdtype(KILN_INT8, NULL));
    ck_assert(kiln_finfo(KILN_COMPLEX64).eps == FLT_EPSILON &&
              kiln_finfo(KILN_FLOAT16).max == 65504);
    ck_assert(kiln_iinfo(KILN_INT16).min == -32768 && kiln_iinfo(KILN_UINT64).max == UINT64_MAX);
    ck_assert(!kiln_finfo(KILN_INT8).dtype && !kiln_iinfo(KILN_BOOL).dtype);
}
END_TEST

START_TEST(errors_name_the_call_and_the_values)
{
    assert_error(kiln_add(of(KILN_UINT8), 300), KILN_ERROR_ARGUMENT,
                 "kiln_add: the integer 300 is out of range for uint8");
    assert_error(kiln_multiply(-1, of(KILN_UINT32)), KILN_ERROR_ARGUMENT, "-1 is out of range");
    assert_error(kiln_negative(of(KILN_BOOL)), KILN_ERROR_TYPE,
                 "kiln_negative: not defined for bool");
    assert_error(kiln_bitwise_or(of(KILN_FLOAT32), 1), KILN_ERROR_TYPE, "float32");
    assert_error(kiln_erf(of(KILN_COMPLEX64)), KILN_ERROR_TYPE, "complex64");
    assert_error(kiln_add(of(KILN_INT8), KILN_NONE), KILN_ERROR_ARGUMENT,
                 "neither an array nor a number");
    assert_error(kiln_astype(of(KILN_INT8), (kiln_dtype)15), KILN_ERROR_TYPE, "15 is not a type");
    assert_error(kiln_bitcast(of(KILN_INT8), KILN_INT16), KILN_ERROR_TYPE, "int8 as int16");
    assert_error(kiln_add(FLOATS(KILN_FLOAT32, 1, 2), FLOATS(KILN_FLOAT32, 1, 2, 3)),
                 KILN_ERROR_SHAPE, "kiln_add: shapes (2,) and (3,) do not broadcast");
    assert_error(kiln_sin(kiln_add(1, kiln_sign(of(KILN_BOOL)))), KILN_ERROR_TYPE, "kiln_sign");
    assert_error(kiln_exp(NULL), KILN_ERROR_ARGUMENT, "kiln_exp");
}
END_TEST

/* ---- Values ---- */

START_TEST(choosing)
{
    kiln_array *a = FLOATS(KILN_FLOAT32, 1, NAN, -3, 7);
    kiln_array *b = FLOATS(KILN_FLOAT32, 2, 0, NAN, 5);
    kiln_array *bytes =
        kiln_from_host((const uint8_t[]){0, 5, 200, 255}, KILN_UINT8, KILN_SHAPE(4));
    kiln_array *r[] = {
        kiln_minimum(a, b),        kiln_maximum(a, b),        kiln_fmin(a, b),
        kiln_fmax(a, b),           kiln_clip(a, 0, 2),        kiln_clip(a, KILN_NONE, 0),
        kiln_clip(bytes, -1, 100), kiln_clip(bytes, 9, 1000), kiln_where(b, a, INFINITY)};
    EVALUATE(r);
    assert_values(r[0], 1, NAN, NAN, 5);
    assert_values(r[1], 2, NAN, NAN, 7);
    assert_values(r[2], 1, 0, -3, 5);
    assert_values(r[3], 2, 0, -3, 7);
    assert_values(r[4], 1, NAN, 0, 2);
    assert_values(r[5], 0, NAN, -3, 0);
    assert_values(r[6], 0, 5, 100, 100);
    assert_values(r[7], 9, 9, 200, 255);
    assert_values(r[8], 1, INFINITY, -3, 7);
    assert_launches(1);
}
END_TEST

/* Each value is in an arm of two later choices, which once kept clang busy for ever. */
START_TEST(a_long_chain_of_swaps_compiles)
{
    kiln_array *swaps = kiln_greater(FLOATS(KILN_FLOAT32, 1, 0), 0);
    kiln_array *a = FLOATS(KILN_FLOAT32, 1, 2), *b = FLOATS(KILN_FLOAT32, 3, 4);
    for (int round = 0; round < 41; round++) {
        kiln_array *next = kiln_where(swaps, b, a);
        b = kiln_where(swaps, a, b);
        a = next;
    }
    assert_values(kiln_subtract(a, b), 2, -2);
}
END_TEST

START_TEST(bools_and_predicates)
{
    kiln_array *x = FLOATS(KILN_FLOAT32, -0.0, NAN, -INFINITY, 2);
    kiln_array *p = kiln_from_host((const bool[]){0, 0, 1, 1}, KILN_BOOL, KILN_SHAPE(4));
    kiln_array *q = kiln_from_host((const bool[]){0, 1, 0, 1}, KILN_BOOL, KILN_SHAPE(4));
    kiln_array *r[] = {kiln_add(p, q),   kiln_multiply(p, q),    kiln_less(p, q),
                       kiln_equal(p, q), kiln_bitwise_invert(p), kiln_isfinite(p),
                       kiln_isnan(x),    kiln_isinf(x),          kiln_isfinite(x),
                       kiln_signbit(x),  kiln_logical_not(x),    kiln_less_equal(x, 0),
                       kiln_angle(x)};
    EVALUATE(r);
    assert_values(r[0], 0, 1, 1, 1);
    assert_values(r[1], 0, 0, 0, 1);
    assert_values(r[2], 0, 1, 0, 0);
    assert_values(r[3], 1, 0, 0, 1);
    assert_values(r[4], 1, 1, 0, 0);
    assert_values(r[5], 1, 1, 1, 1);
    assert_values(r[6], 0, 1, 0, 0);
    assert_values(r[7], 0, 0, 1, 0);
    assert_values(r[8], 1, 0, 0, 1);
    assert_values(r[9], 1, 0, 1, 0);
    assert_values(r[10], 1, 0, 0, 0);
    assert_values(r[11], 1, 0, 1, 0);
    assert_near(r[12], 1e-7, M_PI, NAN, M_PI, 0);
}
END_TEST

START_TEST(floor_division_and_neighbours)
{
    kiln_array *a = FLOATS(KILN_FLOAT32, 1, -7, 7, -1, 0, -0.0, INFINITY, 3);
    kiln_array *b = FLOATS(KILN_FLOAT32, 0.1, 2, -2, INFINITY, -5, 0, 2, 0);
    kiln_array *r[] = {kiln_floor_divide(a, b), kiln_nextafter(a, b)};
    EVALUATE(r);
    assert_values(r[0], 9, -4, -4, -1, 0, NAN, NAN, INFINITY);
    const float next[] = {1 - 0x1p-24F, -7 + 0x1p-21F, 7 - 0x1p-21F, -1 + 0x1p-24F, -0x1p-149F, 0,
                          FLT_MAX,      3 - 0x1p-22F};
    assert_bits(r[1], KILN_FLOAT32, next, COUNT_OF(next));
}
END_TEST

START_TEST(simple_powers_are_products)
{
    kiln_array *x = FLOATS(KILN_FLOAT32, 4, -3, 0, NAN);
    kiln_array *r[] = {kiln_pow(x, 2),   kiln_pow(x, 3.0), kiln_pow(x, 4), kiln_pow(x, -1),
                       kiln_pow(x, 0.5), kiln_pow(x, 0),   kiln_pow(x, 1)};
    EVALUATE(r);
    assert_values(r[0], 16, 9, 0, NAN);
    assert_values(r[1], 64, -27, 0, NAN);
    assert_values(r[2], 256, 81, 0, NAN);
    assert_near(r[3], 1e-7, 0.25, -1.0 / 3, INFINITY, NAN);
    assert_values(r[4], 2, NAN, 0, NAN);
    assert_values(r[5], 1, 1, 1, 1);
    assert_values(r[6], 4, -3, 0, NAN);
}
END_TEST

/* ---- Conversions ---- */

START_TEST(floats_become_integers_without_undefined_cases)
{
    kiln_array *x = FLOATS(KILN_FLOAT32, -2.9, 300.5, NAN, 0x1p31, -0x1p40, INFINITY);
    kiln_array *r[] = {
        kiln_astype(x, KILN_INT32),  kiln_astype(x, KILN_UINT32),
        kiln_astype(x, KILN_UINT8),  kiln_astype(x, KILN_INT64),
        kiln_astype(x, KILN_UINT64), kiln_astype(kiln_complex(0, kiln_add(x, 2.9)), KILN_BOOL)};
    EVALUATE(r);
    assert_values(r[0], -2, 300, 0, INT32_MAX, INT32_MIN, INT32_MAX);
    assert_values(r[1], 0, 300, 0, 0x1p31, 0, UINT32_MAX);
    assert_values(r[2], 254, 44, 0, 255, 0, 255);
    assert_bits(r[3], KILN_INT64,
                ((const int64_t[]){-2, 300, 0, 1LL << 31, -(1LL << 40), INT64_MAX}), 6);
    assert_bits(r[4], KILN_UINT64, ((const uint64_t[]){0, 300, 0, 1ULL << 31, 0, UINT64_MAX}), 6);
    assert_values(r[5], 0, 1, 1, 1, 1, 1);
}
END_TEST

START_TEST(bitcasts_keep_every_bit)
{
    kiln_array *x = FLOATS(KILN_FLOAT32, 1, -2);
    kiln_array *bits = kiln_bitcast(kiln_complex(x, 0.5), KILN_UINT64);
    kiln_array *r[] = {kiln_bitcast(x, KILN_INT32), bits, kiln_bitcast(bits, KILN_COMPLEX64)};
    EVALUATE(r);
    assert_values(r[0], 0x3f800000, -0x40000000);
    assert_bits(r[1], KILN_UINT64, ((const uint64_t[]){0x3f0000003f800000, 0x3f000000c0000000}), 2);
    assert_values(r[2], 1, 0.5, -2, 0.5);
}
END_TEST

/* ---- float16 ---- */

enum {
    HALF_COUNT = 1 << 16
};

static void assert_floats(kiln_array *array, const long double *expected, const char *what)
{
    long double *values = floats_from_device(array);
    int64_t i = 0;
    while (i < kiln_size(array) && is_same_float(values[i], expected[i]))
        i++;
    ck_assert_msg(i == kiln_size(array), "%s: element %d is %La, not %La", what, (int)i, values[i],
                  expected[i]);
    free(values);
}

static long double half(long double value)
{
    return nearest_in(KILN_FLOAT16, value);
}

START_TEST(every_float16_rounds_after_each_operation)
{
    static uint16_t encodings[HALF_COUNT];
    static long double expected[HALF_COUNT];
    for (int i = 0; i < HALF_COUNT; i++)
        encodings[i] = (uint16_t)i;
    kiln_array *x = kiln_from_host(encodings, KILN_FLOAT16, KILN_SHAPE(HALF_COUNT));
    kiln_array *decoded =
        kiln_bitcast(kiln_from_host(encodings, KILN_UINT16, KILN_SHAPE(HALF_COUNT)), KILN_FLOAT16);
    kiln_array *r[] = {
        decoded, kiln_bitcast(decoded, KILN_UINT16), kiln_subtract(kiln_multiply(x, 1.5), x),
        kiln_astype(kiln_multiply(x, 0.1), KILN_FLOAT32), kiln_nextafter(x, INFINITY)};
    EVALUATE(r);

    long double *values = floats_from_device(x);
    assert_floats(r[0], values, "decoded");
    assert_bits(r[1], KILN_UINT16, encodings, HALF_COUNT);
    for (int i = 0; i < HALF_COUNT; i++)
        expected[i] = half(half(values[i] * 1.5) - values[i]);
    assert_floats(r[2], expected, "1.5 x - x");
    for (int i = 0; i < HALF_COUNT; i++)
        expected[i] = half(values[i] * half(0.1));
    assert_floats(r[3], expected, "0.1 x");
    for (int i = 0; i < HALF_COUNT; i++)
        expected[i] = !(values[i] < INFINITY) ? values[i]
                      : values[i] == 0        ? 0x1p-24
                                              : values[values[i] > 0 ? i + 1 : i - 1];
    assert_floats(r[4], expected, "nextafter");
    free(values);
}
END_TEST

/* By way of float32, the first and third would become ties and round the other way. */
START_TEST(float64_rounds_to_float16_once)
{
    if (!device_has(KILN_FLOAT64))
        return;
    kiln_array *x = FLOATS(KILN_FLOAT64, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-11, 65520 - 1e-9, 65520,
                           0x1.000000001p-25, -1e300, NAN);
    assert_values(kiln_astype(x, KILN_FLOAT16), 1 + 0x1p-10, 1, 65504, INFINITY, 0x1p-24, -INFINITY,
                  NAN);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("elementwise");
    TCase *types = test_case(suite, "types");
    tcase_add_test(types, numbers_are_weak);
    tcase_add_test(types, each_rule_gives_its_type);
    tcase_add_test(types, questions_about_types);
    tcase_add_test(types, errors_name_the_call_and_the_values);
    TCase *values = test_case(suite, "values");
    tcase_add_test(values, choosing);
    tcase_add_test(values, a_long_chain_of_swaps_compiles);
    tcase_add_test(values, bools_and_predicates);
    tcase_add_test(values, floor_division_and_neighbours);
    tcase_add_test(values, simple_powers_are_products);
    TCase *conversions = test_case(suite, "conversions");
    tcase_add_test(conversions, floats_become_integers_without_undefined_cases);
    tcase_add_test(conversions, bitcasts_keep_every_bit);
    tcase_add_test(conversions, every_float16_rounds_after_each_operation);
    tcase_add_test(conversions, float64_rounds_to_float16_once);
    return suite;
}
