/* A GPU's ways to divide floats, each of which gives the correctly rounded quotient. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <string.h>

/* Compared by their bits, which tell the zeros apart. */
static void assert_same_floats(kiln_array *actual, kiln_array *wanted)
{
    kiln_array *differs =
        kiln_compute("sum(where(isnan(b), ~isnan(a), (a != b) | (signbit(a) != signbit(b))))",
                     KILN_BIND("a", actual), KILN_BIND("b", wanted));
    assert_values(differs, 0);
}

START_TEST(every_half_is_divided_exactly)
{
    static const float divisors[] = {0,    -0.0F,    INFINITY, NAN,     1,       -3,   7,    65504,
                                     2046, 0x1p-24F, 0x3p-24F, 0.9995F, 1.0009F, 0.1F, 1000, 30000};
    static uint16_t encodings[1 << 16];
    static float quotients[COUNT_OF(divisors)][COUNT_OF(encodings)];
    static float numerators[COUNT_OF(encodings)];
    float rounded[COUNT_OF(divisors)];
    for (size_t i = 0; i < COUNT_OF(encodings); i++)
        encodings[i] = (uint16_t)i;
    const kiln_list column = KILN_SHAPE(COUNT_OF(divisors), 1);
    kiln_array *a = kiln_from_host(encodings, KILN_FLOAT16, KILN_SHAPE(COUNT_OF(encodings)));
    kiln_array *b = kiln_astype(kiln_from_host(divisors, KILN_FLOAT32, column), KILN_FLOAT16);
    assert_ok(
        kiln_to_host(kiln_astype(a, KILN_FLOAT32), numerators, KILN_FLOAT32, COUNT_OF(numerators)));
    assert_ok(kiln_to_host(kiln_astype(b, KILN_FLOAT32), rounded, KILN_FLOAT32, COUNT_OF(rounded)));
    for (size_t row = 0; row < COUNT_OF(divisors); row++)
        for (size_t i = 0; i < COUNT_OF(encodings); i++)
            quotients[row][i] = numerators[i] / rounded[row];

    disguise_put_on(AS_GPU);
    const kiln_list table = KILN_SHAPE(COUNT_OF(divisors), COUNT_OF(encodings));
    assert_same_floats(kiln_divide(a, b),
                       kiln_astype(kiln_from_host(quotients, KILN_FLOAT32, table), KILN_FLOAT16));
}
END_TEST

START_TEST(zeros_are_divided)
{
    const float zeros[] = {0, -0.0F};
    const float divisors[] = {0, -0.0F, INFINITY, -INFINITY, NAN, -3, 0x1p-149F, 0x1p127F};
    float quotients[COUNT_OF(zeros)][COUNT_OF(divisors)];
    for (size_t row = 0; row < COUNT_OF(zeros); row++)
        for (size_t i = 0; i < COUNT_OF(divisors); i++)
            quotients[row][i] = zeros[row] / divisors[i];

    disguise_put_on(AS_GPU);
    kiln_array *a = kiln_from_host(zeros, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(zeros), 1));
    kiln_array *b = kiln_from_host(divisors, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(divisors)));
    const kiln_list table = KILN_SHAPE(COUNT_OF(zeros), COUNT_OF(divisors));
    assert_same_floats(kiln_divide(a, b), kiln_from_host(quotients, KILN_FLOAT32, table));
}
END_TEST

/* From zeros, through subnormals whose quotients often tie, to numerators of an ordinary size. */
START_TEST(tiny_exponentials_are_divided_exactly)
{
    static const float divisors[] = {0,      -0.0F,   INFINITY,   NAN,     1,    2,
                                     -6,     1.0001F, 3.1415927F, -977.3F, 0.3F, 1e-30F,
                                     1e-44F, 7e9F,    -3e20F,     3e38F};
    static float powers[1 << 16];
    static float numerators[COUNT_OF(powers)];
    static float quotients[COUNT_OF(divisors)][COUNT_OF(powers)];
    for (size_t i = 0; i < COUNT_OF(powers); i++)
        powers[i] = -0x1p-9F * (float)(i * 40503 % COUNT_OF(powers));
    disguise_put_on(AS_GPU);
    kiln_array *x = kiln_from_host(powers, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(powers)));
    assert_ok(kiln_to_host(kiln_exp(x), numerators, KILN_FLOAT32, COUNT_OF(powers)));
    for (size_t row = 0; row < COUNT_OF(divisors); row++)
        for (size_t i = 0; i < COUNT_OF(powers); i++)
            quotients[row][i] = numerators[i] / divisors[row];

    /* Each divisor is the maximum of a row, so that the division is a row program's. */
    const kiln_list table = KILN_SHAPE(COUNT_OF(divisors), 64, COUNT_OF(powers) / 64);
    kiln_array *b = kiln_from_host(divisors, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(divisors), 1, 1));
    kiln_array *rows = kiln_reshape(x, KILN_SHAPE(64, -1));
    mark_launches();
    kiln_array *divided =
        kiln_compute("exp(x)/max(where(x > 0, -inf, b), axis=2, keepdims=True)",
                     KILN_BIND("x", kiln_broadcast_to(rows, table)), KILN_BIND("b", b));
    assert_ok(kiln_eval(divided));
    ck_assert_int_eq(launches_since_mark(), 1);
    assert_same_floats(divided, kiln_from_host(quotients, KILN_FLOAT32, table));
}
END_TEST

enum {
    NUMERATORS = 1 << 14,
    NEIGHBOURS = 16, /* share an exponent, so that most vectors take one way */
};

static float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Every exponent and both signs. Some are zeros or infinities, in place of subnormals or NaNs. */
static float numerator_at(int64_t i)
{
    const uint32_t exponent = (uint32_t)(i / NEIGHBOURS % 256);
    const uint32_t bits = (uint32_t)sample_bits(1, i);
    const bool is_round = i / NEIGHBOURS / 256 == 0;
    return float_from_bits((bits & (is_round ? 0x80000000U : 0x807fffffU)) | exponent << 23);
}

/* Every exponent. Fractions of all ones have the worst reciprocals. */
START_TEST(a_shared_divisor_rounds_as_any_other)
{
    static const uint32_t fractions[] = {0, 0x7fffff, 0x2b851f, 0x80490fdb};
    static float numerators[NUMERATORS];
    static float divisors[256];
    static float quotients[COUNT_OF(divisors)][NUMERATORS];
    for (int i = 0; i < NUMERATORS; i++)
        numerators[i] = numerator_at(i);
    for (uint32_t row = 0; row < COUNT_OF(divisors); row++) {
        divisors[row] = float_from_bits(fractions[_i] | row << 23);
        for (int i = 0; i < NUMERATORS; i++)
            quotients[row][i] = numerators[i] / divisors[row];
    }

    disguise_put_on(AS_GPU);
    kiln_array *a = kiln_from_host(numerators, KILN_FLOAT32, KILN_SHAPE(NUMERATORS));
    kiln_array *b = kiln_from_host(divisors, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(divisors), 1));
    const kiln_list table = KILN_SHAPE(COUNT_OF(divisors), NUMERATORS);
    assert_same_floats(kiln_divide(a, b), kiln_from_host(quotients, KILN_FLOAT32, table));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("quotients");
    TCase *tests = test_case(suite, "quotients");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_test(tests, every_half_is_divided_exactly);
    tcase_add_test(tests, zeros_are_divided);
    tcase_add_test(tests, tiny_exponentials_are_divided_exactly);
    tcase_add_loop_test(tests, a_shared_divisor_rounds_as_any_other, 0, 4);
    return suite;
}
