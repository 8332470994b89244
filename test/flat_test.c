/* Row programs along a middle axis, on planes that a GPU walks flat. Any device runs these as if it
 * were one. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_PLANES = 65,
    LEAST_ELEMENTS = 1100000
};

static const struct planes {
    int64_t rows;
    int64_t columns;
    kiln_dtype dtype;
    enum disguise disguise;
} shapes[] = {
    {77, 99, KILN_UINT8, AS_GPU},       /* planes begin anywhere, and share a group */
    {101, 3, KILN_INT8, AS_GPU},        /* several rows lie outside the vectors */
    {36, 48, KILN_UINT8, AS_SMALL_GPU}, /* every plane is aligned */
    {61, 131, KILN_FLOAT16, AS_GPU},    /* the halves are packed */
    {601, 9, KILN_FLOAT32, AS_GPU},     /* many members share a column */
    {23, 17, KILN_FLOAT16, AS_SMALL_GPU},
};

static struct planes shape;
static int64_t plane_count;
static double *values;
static double *expected;

static int64_t element_count(void)
{
    return plane_count * shape.rows * shape.columns;
}

/* The place of an element of a line. Lines are counted through all the planes. */
static int64_t place_of(int64_t line, int64_t row)
{
    return (line / shape.columns * shape.rows + row) * shape.columns + line % shape.columns;
}

/* Each line has a level of its own, and its one least value in a row of its own. */
static kiln_array *stored(struct planes chosen)
{
    shape = chosen;
    plane_count = larger(LEAST_PLANES, LEAST_ELEMENTS / (shape.rows * shape.columns));
    values = sample_integers(1, element_count(), 1, 3);
    expected = malloc((size_t)element_count() * sizeof *expected);
    for (int64_t line = 0; line < plane_count * shape.columns; line++) {
        values[place_of(line, (int64_t)(sample_bits(2, line) % (uint64_t)shape.rows))] = 0;
        for (int64_t row = 0; row < shape.rows; row++)
            values[place_of(line, row)] += (double)(sample_bits(3, line) % 13);
    }
    kiln_array *x =
        array_of(values, shape.dtype, KILN_SHAPE(plane_count, shape.rows, shape.columns));
    return stored_for_disguise(x, shape.disguise);
}

static void take_off(void)
{
    free(values);
    free(expected);
    disguise_take_off();
}

static double least_of(int64_t line)
{
    double least = INFINITY;
    for (int64_t row = 0; row < shape.rows; row++)
        least = fmin(least, values[place_of(line, row)]);
    return least;
}

START_TEST(each_column_loses_its_minimum)
{
    kiln_array *x = stored(shapes[_i]);
    kiln_array *least = kiln_min(x, KILN_AXES(1), .keepdims = true);
    kiln_array *rests = kiln_subtract(x, least);
    assert_ok(kiln_eval(rests, least));
    assert_launches(1);
    for (int64_t line = 0; line < plane_count * shape.columns; line++) {
        const double lowest = least_of(line);
        for (int64_t row = 0; row < shape.rows; row++)
            expected[place_of(line, row)] = values[place_of(line, row)] - lowest;
    }
    assert_close(rests, expected, element_count(), 0);
    for (int64_t line = 0; line < plane_count * shape.columns; line++)
        expected[line] = least_of(line);
    assert_close(least, expected, plane_count * shape.columns, 0);
}
END_TEST

/* A sum would show an element that was folded twice, or left out. */
START_TEST(a_second_round_follows_the_first)
{
    kiln_array *result =
        kiln_compute("y = x[::-1] - min(x[::-1], axis=1, keepdims=True); y = astype(y, float32);"
                     "sum(y, axis=1, keepdims=True) - y",
                     KILN_BIND("x", stored(shapes[_i])));
    assert_ok(kiln_eval(result));
    assert_launches(1);
    for (int64_t line = 0; line < plane_count * shape.columns; line++) {
        const double lowest = least_of(line);
        double sum = 0;
        for (int64_t row = 0; row < shape.rows; row++)
            sum += values[place_of(line, row)] - lowest;
        for (int64_t row = 0; row < shape.rows; row++)
            expected[place_of(line, row)] = sum - (values[place_of(line, row)] - lowest);
    }
    assert_close(kiln_flip(result, KILN_AXES(0)), expected, element_count(), 0);
}
END_TEST

START_TEST(columns_have_a_softmax)
{
    kiln_array *result = kiln_compute("e = exp(x - max(x, axis=1, keepdims=True));"
                                      "1000*(e/sum(e, axis=1, keepdims=True))",
                                      KILN_BIND("x", stored(shapes[_i])));
    assert_ok(kiln_eval(result));
    assert_launches(1);
    for (int64_t line = 0; line < plane_count * shape.columns; line++) {
        double sum = 0;
        for (int64_t row = 0; row < shape.rows; row++)
            sum += exp(values[place_of(line, row)]);
        for (int64_t row = 0; row < shape.rows; row++)
            expected[place_of(line, row)] = 1000 * exp(values[place_of(line, row)]) / sum;
    }
    assert_close(result, expected, element_count(), shape.dtype == KILN_FLOAT16 ? 2e-3 : 1e-6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("flat");
    TCase *tests = test_case(suite, "flat");
    tcase_add_checked_fixture(tests, NULL, take_off);
    tcase_add_loop_test(tests, each_column_loses_its_minimum, 0, 4);
    tcase_add_loop_test(tests, a_second_round_follows_the_first, 0, COUNT_OF(shapes));
    tcase_add_loop_test(tests, columns_have_a_softmax, 3, COUNT_OF(shapes));
    return suite;
}
