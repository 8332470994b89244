/* Large sliding windows: correlations, which have a skeleton of their own, and folds. */
#include "test/support/disguise.h"
#include "test/support/images.h"
#include "test/support/test.h"

#include <math.h>

enum {
    WINDOW_ROWS = 3,
    WINDOW_COLUMNS = 11,
};

/* ---- Correlations, with weights from a corner of the image ---- */

static double within_planes(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int row = 0; row < WINDOW_ROWS; row++) {
        for (int column = 0; column < WINDOW_COLUMNS; column++)
            sum += 2 *
                   at_or_zero(x, line, place + row - WINDOW_ROWS / 2,
                              field + column - WINDOW_COLUMNS / 2) *
                   at(x, line, row, column);
    }
    return sum + at(x, line, place, field);
}

/* Some tiles lie inside, and the last of each row is narrower than a vector. */
START_TEST(each_plane_has_its_own_weights_and_all_is_one_launch)
{
    disguise_put_on(_i);
    image_check((struct image){2, 131, 517, .dtype = KILN_FLOAT32},
                "correlate(2*x, x[:, :3, :11], 'same', axes=(1, 2)) + x", within_planes);
    assert_launches(1);
}
END_TEST

static double within_channels(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int row = 0; row < WINDOW_ROWS; row++) {
        for (int column = 0; column < WINDOW_COLUMNS; column++)
            sum += at(x, x->lines - WINDOW_ROWS - line + row, place + column, field) *
                   at(x, row, column, 0);
    }
    return sum;
}

START_TEST(channels_are_filtered_apart_and_stored_through_a_flip)
{
    disguise_put_on(_i);
    image_check((struct image){70, 90, 3, .dtype = KILN_INT32},
                "correlate(x, x[:3, :11, :1], 'valid', axes=(0, 1))[::-1]", within_channels);
    assert_launches(1);
}
END_TEST

static double along_lines(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int column = 0; column < WINDOW_COLUMNS; column++)
        sum += at_or_zero(x, line, place, field - column) * at(x, 0, 0, column);
    return sum;
}

START_TEST(a_long_line_is_cut_into_the_rows_of_tiles)
{
    disguise_put_on(_i);
    image_check((struct image){1, 2, 9001, .dtype = KILN_FLOAT32}, "convolve(x, x[0, 0, :11])",
                along_lines);
}
END_TEST

/* All of these would be 40 GB or more. */
START_TEST(only_the_results_that_are_read_are_computed)
{
    disguise_put_on(AS_IT_IS);
    assert_values(kiln_compute("correlate(arange(10**10), arange(11))[3:5]"), 550, 605);
    assert_values(
        kiln_compute(
            "sum(sliding_window_view(arange(10**10), 1000), axis=1)[::4*10**9][:2] % 10**6"),
        499500, 499500);
    assert_launches(2);
}
END_TEST

START_TEST(a_bank_of_filters_is_summed_without_being_stored)
{
    disguise_put_on(AS_IT_IS);
    kiln_array *x = kiln_ones(KILN_SHAPE(1, 3, 13, 19), .dtype = KILN_FLOAT32);
    kiln_array *weights = kiln_ones(KILN_SHAPE(9, 3, 4, 4), .dtype = KILN_FLOAT32);
    assert_ok(kiln_eval(x, weights));
    mark_launches();
    kiln_array *planes = kiln_correlate(x, weights, KILN_AXES(2, 3), .mode = KILN_CONVOLVE_VALID);
    kiln_array *sums = kiln_sum(planes, KILN_AXIS(1));
    assert_ok(kiln_eval(sums));
    assert_launches(1);
    assert_values(kiln_sum(sums), 9 * 10 * 16 * 3 * 16);
}
END_TEST

/* ---- Folds of windows ---- */

static double window_sum(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 157; column++)
            sum += at(x, line, place + row, field + column);
    }
    return sum;
}

/* The length is a prime, so it leaves terms over from its shorter runs. */
START_TEST(a_long_window_is_summed_as_runs_of_runs)
{
    disguise_put_on(AS_IT_IS);
    image_check((struct image){2, 43, 601, .dtype = KILN_UINT8},
                "sum(sliding_window_view(x, (3, 157), axis=(1, 2)), axis=(3, 4))", window_sum);
}
END_TEST

static double dilated_peak(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double peak = 0;
    for (int row = 0; row < 5; row++) {
        for (int column = 0; column < 5; column++)
            peak = fmax(peak, at(x, line, place + row, field + column));
    }
    return peak;
}

START_TEST(a_square_maximum_is_one_launch)
{
    disguise_put_on(_i);
    image_check((struct image){1, 520, 530, .dtype = KILN_FLOAT32},
                "max(sliding_window_view(x[0], (5, 5)), axis=(2, 3))[None]", dilated_peak);
    assert_launches(1);
}
END_TEST

static double weighted_squares(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int row = 0; row < 5; row++) {
        for (int column = 0; column < 5; column++)
            sum += at(x, line, place + row, field + column) * at(x, 0, row, column);
    }
    return sum;
}

START_TEST(a_gpu_writes_a_weighted_window_out)
{
    disguise_put_on(AS_GPU);
    image_check((struct image){1, 520, 530, .dtype = KILN_FLOAT32},
                "sum(sliding_window_view(x, (5, 5), axis=(1, 2)) * x[0, :5, :5], axis=(3, 4))",
                weighted_squares);
    assert_launches(1);
}
END_TEST

static double spread_in(const struct image *x, int64_t line, int64_t place, int64_t field, int rows,
                        int columns)
{
    double sum = 0, spread = 0;
    for (int i = 0; i < rows * columns; i++)
        sum += at(x, line, place + i / columns, field + i % columns);
    for (int i = 0; i < rows * columns; i++)
        spread +=
            fabs(rows * columns * at(x, line, place + i / columns, field + i % columns) - sum);
    return spread;
}

static double spread_in_square(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return spread_in(x, line, place, field, 7, 7);
}

static double spread_in_row(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return spread_in(x, line, place, field, 1, 49);
}

#define SPREAD "sum(abs(49*v - sum(v, axis=(3, 4), keepdims=True)), axis=(3, 4))"

/* It is written out where a kernel may have enough arguments. */
START_TEST(a_square_window_feeds_back)
{
    disguise_put_on(AS_GPU);
    image_check((struct image){1, 520, 530, .dtype = KILN_FLOAT32},
                "v = sliding_window_view(x, (7, 7), axis=(1, 2));" SPREAD, spread_in_square);
    assert_launches(1);
}
END_TEST

START_TEST(each_lane_takes_a_window_of_a_row)
{
    disguise_put_on(_i);
    image_check((struct image){1, 1, 40003, .dtype = KILN_FLOAT32},
                "v = sliding_window_view(x, (1, 49), axis=(1, 2));" SPREAD, spread_in_row);
    assert_launches(1);
}
END_TEST

START_TEST(the_variance_of_windows_keeps_their_means_on_chip)
{
    disguise_put_on(AS_IT_IS);
    kiln_array *variances =
        kiln_compute("var(sliding_window_view(arange(40000, dtype=float32), 25), axis=1)");
    assert_ok(kiln_eval(variances));
    assert_launches(1);
    assert_values(kiln_stack(KILN_ARRAYS(kiln_min(variances), kiln_max(variances))), 52, 52);
}
END_TEST

START_TEST(a_broadcast_is_no_window)
{
    disguise_put_on(AS_IT_IS);
    kiln_array *sums = kiln_compute("sum(broadcast_to(arange(1000), (40000, 1000)), axis=1)");
    assert_ok(kiln_eval(sums));
    assert_launches(1);
    assert_values(kiln_min(sums), 499500);
}
END_TEST

START_TEST(windows_of_negative_zeros_and_nans_fold_as_in_any_sum)
{
    disguise_put_on(AS_IT_IS);
    kiln_array *found = kiln_compute(
        "x = where(arange(40000) == 777, nan, -0.0*ones(40000, dtype=float32));"
        "v = sliding_window_view(eval(x), 20); s = sum(v, axis=1);"
        "stack((sum(signbit(s) & ~isnan(s)), sum(isnan(s)), sum(isnan(max(v, axis=1)))))");
    assert_values(found, 0, 20, 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("filter");
    TCase *tests = test_case(suite, "filter");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_loop_test(tests, each_plane_has_its_own_weights_and_all_is_one_launch, AS_IT_IS,
                        AS_SMALL_GPU + 1);
    tcase_add_loop_test(tests, channels_are_filtered_apart_and_stored_through_a_flip, AS_IT_IS,
                        AS_GPU + 1);
    tcase_add_loop_test(tests, a_long_line_is_cut_into_the_rows_of_tiles, AS_IT_IS, AS_GPU + 1);
    tcase_add_test(tests, only_the_results_that_are_read_are_computed);
    tcase_add_test(tests, a_bank_of_filters_is_summed_without_being_stored);
    tcase_add_test(tests, the_variance_of_windows_keeps_their_means_on_chip);
    tcase_add_test(tests, a_broadcast_is_no_window);
    tcase_add_test(tests, a_long_window_is_summed_as_runs_of_runs);
    tcase_add_loop_test(tests, a_square_maximum_is_one_launch, AS_IT_IS, AS_GPU + 1);
    tcase_add_test(tests, a_gpu_writes_a_weighted_window_out);
    tcase_add_test(tests, a_square_window_feeds_back);
    tcase_add_loop_test(tests, each_lane_takes_a_window_of_a_row, AS_IT_IS, AS_GPU + 1);
    tcase_add_test(tests, windows_of_negative_zeros_and_nans_fold_as_in_any_sum);
    return suite;
}
