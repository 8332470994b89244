/* sum(exp(x - max(x))) along lines so long that a GPU folds it in one pass. Any device runs these
 * as if it were one. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

enum {
    SCALE = 1 << 13 /* lifts shares above 1, where a tolerance is relative */
};

enum line {
    LINE_RANDOM,
    LINE_RISING, /* every batch has a new peak */
    LINE_FALLING,
    LINE_MOSTLY_MASKED,
    LINE_FAR_BELOW_ZERO,
    LINE_ALL_MASKED,
    LINE_WITH_INFINITY,
    LINE_WITH_NAN,
    LINE_COUNT,
};

static const struct lines {
    int64_t length;
    bool are_columns;
    kiln_dtype dtype;
    double tolerance;
} cases[] = {
    {70003, false, KILN_FLOAT32, 1e-6}, /* in parts, with a tail */
    {4099, true, KILN_FLOAT32, 1e-6},
    {16411, false, KILN_FLOAT16, 1e-3},
    {301, true, KILN_FLOAT64, 1e-14},
    {1001, true, KILN_FLOAT32, 1e-6}, /* in registers, with the last chunks masked */
    {601, true, KILN_FLOAT64, 1e-14},
};

static double *values;

/* Every type holds these exactly. */
static double value_in(enum line line, int64_t step, int64_t length)
{
    const double random = (double)(sample_bits(line, step) % 256) / 16;
    const double rising = floor(1024 * (double)step / (double)length) / 64;
    const bool is_odd_one = step == length - 2;
    const double by_line[LINE_COUNT] = {
        [LINE_RANDOM] = random,
        [LINE_RISING] = rising,
        [LINE_FALLING] = -rising,
        [LINE_MOSTLY_MASKED] = step > length - 9 ? random : -INFINITY,
        [LINE_FAR_BELOW_ZERO] = floor(random) - 1000,
        [LINE_ALL_MASKED] = -INFINITY,
        [LINE_WITH_INFINITY] = is_odd_one ? INFINITY : random,
        [LINE_WITH_NAN] = is_odd_one ? NAN : random,
    };
    return by_line[line];
}

static int64_t place_of(struct lines lines, int line, int64_t step)
{
    return lines.are_columns ? step * LINE_COUNT + line : line * lines.length + step;
}

/* Gives the stored lines, and leaves their exponentials in `values`. */
static kiln_array *stored(struct lines lines, double *sums)
{
    values = malloc((size_t)lines.length * LINE_COUNT * sizeof *values);
    double peaks[LINE_COUNT];
    for (int line = 0; line < LINE_COUNT; line++) {
        peaks[line] = -INFINITY;
        for (int64_t step = 0; step < lines.length; step++) {
            values[place_of(lines, line, step)] = value_in(line, step, lines.length);
            peaks[line] = fmax(peaks[line], value_in(line, step, lines.length));
        }
    }
    kiln_array *x = array_of(values, lines.dtype,
                             lines.are_columns ? KILN_SHAPE(lines.length, LINE_COUNT)
                                               : KILN_SHAPE(LINE_COUNT, lines.length));
    assert_ok(kiln_eval(x));
    for (int line = 0; line < LINE_COUNT; line++) {
        sums[line] = 0;
        for (int64_t step = 0; step < lines.length; step++) {
            double *value = &values[place_of(lines, line, step)];
            sums[line] += *value = exp(*value - peaks[line]);
        }
    }
    return x;
}

static void put_on(void)
{
    disguise_put_on(AS_GPU);
}

static void take_off(void)
{
    free(values);
    disguise_take_off();
}

static kiln_array *evaluated(const char *formula, kiln_array *x, struct lines lines)
{
    kiln_array *result =
        kiln_compute(formula, KILN_BIND("x", x), KILN_BIND("along", lines.are_columns ? 0 : 1));
    mark_launches();
    assert_ok(kiln_eval(result));
    return result;
}

START_TEST(the_sum_is_that_about_the_true_maximum)
{
    const struct lines lines = device_has(cases[_i].dtype) ? cases[_i] : cases[1];
    double sums[LINE_COUNT];
    kiln_array *x = stored(lines, sums);
    kiln_array *result =
        evaluated("sum(exp(x - max(x, axis=along, keepdims=True)), axis=along)", x, lines);
    ck_assert_int_le(launches_since_mark(), 2);
    assert_close(result, sums, LINE_COUNT, lines.tolerance);
}
END_TEST

/* The maximum that the exponentials subtract is the peak of the sum's own fold. */
START_TEST(a_softmax_has_its_maximum_from_the_sum)
{
    const struct lines lines = cases[_i];
    double sums[LINE_COUNT];
    kiln_array *x = stored(lines, sums);
    for (int line = 0; line < LINE_COUNT; line++) {
        for (int64_t step = 0; step < lines.length; step++)
            values[place_of(lines, line, step)] *= 1e6 / sums[line];
    }
    kiln_array *result = evaluated("e = exp(x - max(x, axis=along, keepdims=True));"
                                   "1e6*(e/sum(e, axis=along, keepdims=True))",
                                   x, lines);
    ck_assert_int_le(launches_since_mark(), 3);
    assert_close(result, values, lines.length * LINE_COUNT, 2 * lines.tolerance);
}
END_TEST

/* In float64 a quotient takes its exponential from the fold, about a peak that is not yet the
 * maximum. */
START_TEST(a_softmax_shares_the_exponentials_of_its_sum)
{
    const struct lines lines = device_has(cases[_i].dtype) ? cases[_i] : cases[1];
    const int64_t count = lines.length * LINE_COUNT;
    double sums[LINE_COUNT];
    kiln_array *x = stored(lines, sums);
    for (int line = 0; line < LINE_COUNT; line++) {
        for (int64_t step = 0; step < lines.length; step++)
            values[place_of(lines, line, step)] *= SCALE / sums[line];
    }
    kiln_array *shares = evaluated("e = exp(x - max(x, axis=along, keepdims=True));"
                                   "e/sum(e, axis=along, keepdims=True)",
                                   x, lines);
    assert_close(kiln_multiply(shares, SCALE), values, count, 2 * lines.tolerance);
}
END_TEST

/* Every third value is the same, in work-items whose own peaks differ. */
START_TEST(equal_values_get_equal_shares)
{
    const kiln_list shape = KILN_SHAPE(200, 601, 9);
    values = sample_integers(4, 200L * 601 * 9, 0, 4000);
    kiln_array *shares = kiln_compute("x = where(arange(601)[:, None] % 3 == 0, 1, x/500);"
                                      "e = exp(x - max(x, axis=1, keepdims=True));"
                                      "e/sum(e, axis=1, keepdims=True)",
                                      KILN_BIND("x", array_of(values, KILN_FLOAT32, shape)));
    assert_ok(kiln_eval(shares));
    assert_values(kiln_compute("count_nonzero(p[:, ::3] != p[:, :1])", KILN_BIND("p", shares)), 0);
}
END_TEST

/* The maximum of each column is subtracted from a row. */
START_TEST(another_lines_maximum_is_no_peak)
{
    enum {
        SIDE = 300
    };
    values = sample_integers(3, (int64_t)SIDE * SIDE, 0, 3);
    double peaks[SIDE] = {0};
    double sums[SIDE] = {0};
    for (int i = 0; i < SIDE * SIDE; i++) {
        values[i] += i % SIDE % 5;
        peaks[i % SIDE] = fmax(peaks[i % SIDE], values[i]);
    }
    for (int i = 0; i < SIDE * SIDE; i++)
        sums[i % SIDE] += exp(values[i] - peaks[i / SIDE]);
    kiln_array *x = array_of(values, KILN_FLOAT32, KILN_SHAPE(SIDE, SIDE));
    assert_close(kiln_compute("sum(exp(x - max(x, axis=0)[:, None]), axis=0)", KILN_BIND("x", x)),
                 sums, SIDE, 1e-6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("exponentials");
    TCase *tests = test_case(suite, "exponentials");
    tcase_add_checked_fixture(tests, put_on, take_off);
    tcase_add_loop_test(tests, the_sum_is_that_about_the_true_maximum, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, a_softmax_has_its_maximum_from_the_sum, 0, 2);
    tcase_add_loop_test(tests, a_softmax_shares_the_exponentials_of_its_sum, 2, COUNT_OF(cases));
    tcase_add_test(tests, equal_values_get_equal_shares);
    tcase_add_test(tests, another_lines_maximum_is_no_peak);
    return suite;
}
