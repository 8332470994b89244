/* Folds of what follows a scan, in the scan's own kernel. Each case runs as the device is, and as
 * if it were a GPU. */
#include "test/support/disguise.h"
#include "test/support/images.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

/* Scans run along the places. */
static const struct image images[] = {
    {700, 32, 1, .dtype = KILN_FLOAT32},  /* one batch covers a line */
    {301, 1003, 1, .dtype = KILN_INT32},  /* lines end in single steps */
    {270, 9001, 1, .dtype = KILN_INT16},  /* several batches, even on a GPU */
    {1, 37, 9001, .dtype = KILN_FLOAT32}, /* across lines */
    {907, 21, 10, .dtype = KILN_INT64},
};

/* A walk whose steps are from -50 to 49. */
#define WALK "c = cumsum(x - 50, axis=1);"

struct walk {
    double highest;
    int64_t highest_place;
    int64_t times_above;
};

static struct walk walk_of(const struct image *x, int64_t line, int64_t field)
{
    struct walk walk = {.highest = -INFINITY};
    double sum = 0;
    for (int64_t place = 0; place < x->places; place++) {
        sum += at(x, line, place, field) - 50;
        walk.times_above += sum > at(x, line, place, field);
        if (sum > walk.highest) {
            walk.highest = sum;
            walk.highest_place = place;
        }
    }
    return walk;
}

static double summary(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    (void)place;
    const struct walk walk = walk_of(x, line, field);
    return walk.highest + 3 * (double)walk.highest_place - 7 * (double)walk.times_above;
}

START_TEST(three_folds_follow_a_scan)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    image_check(images[_i / 2],
                WALK "(max(c, axis=1) + 3*argmax(c, axis=1) - 7*sum(c > x, axis=1))[:, None]",
                summary);
    assert_launches(1);
}
END_TEST

static double best_remainder(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0, highest = -INFINITY;
    for (place = x->places - 1; place >= 0; place--) {
        sum += at(x, line, place, field) - 50;
        highest = fmax(highest, sum + (double)place);
    }
    return highest;
}

START_TEST(the_scan_may_run_backwards)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    image_check(images[1],
                "c = cumsum(x[:, ::-1] - 50, axis=1)[:, ::-1];"
                "max(c + arange(x.shape[1])[:, None], axis=1, keepdims=True)",
                best_remainder);
    assert_launches(1);
}
END_TEST

START_TEST(the_scan_may_be_kept_too)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    const struct image x = image_filled(images[1]);
    double *sums = calloc((size_t)image_size(&x), sizeof *sums);
    double *highest = calloc((size_t)x.lines, sizeof *highest);
    for (int64_t i = 0; i < image_size(&x); i++)
        sums[i] = x.host[i] - 50 + (i % x.places > 0 ? sums[i - 1] : 0);
    for (int64_t line = 0; line < x.lines; line++)
        highest[line] = walk_of(&x, line, 0).highest;

    kiln_array *walk = kiln_cumulative_sum(kiln_subtract(x.array, 50), KILN_AXIS(1));
    kiln_array *peaks = kiln_max(walk, KILN_AXIS(1));
    mark_launches();
    assert_ok(kiln_eval(walk, peaks));
    assert_launches(1);
    assert_close(walk, sums, (size_t)image_size(&x), 0);
    assert_close(peaks, highest, (size_t)x.lines, 0);
    free(sums);
    free(highest);
    free(x.host);
}
END_TEST

static double below_peak(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int64_t step = 0; step <= place; step++)
        sum += at(x, line, step, field) - 50;
    double peak = 0;
    for (int64_t step = 0; step < x->places; step++)
        peak = fmax(peak, at(x, line, step, field));
    return sum - peak;
}

static double times_below(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double count = 0;
    for (place = 0; place < x->places; place++)
        count += below_peak(x, line, place, field) < -100;
    return count;
}

/* A scan has no second pass, in which one fold could meet another. */
START_TEST(a_fold_that_feeds_back_is_no_sequel)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    image_check((struct image){300, 41, 1, .dtype = KILN_FLOAT32},
                WALK "sum(c - max(x, axis=1, keepdims=True) < -100, axis=1, keepdims=True)",
                times_below);
    assert_launches(2);
}
END_TEST

/* A GPU's work-items past the end of a line would count beyond it. */
START_TEST(a_running_count_is_an_index_in_range)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    image_check((struct image){300, 100, 1, .dtype = KILN_FLOAT32},
                "i = cumsum(x >= 0, axis=1) - 1;"
                "sum(take_along_axis(x, i, axis=1), axis=1, keepdims=True)",
                channel_total);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sequel");
    TCase *tests = test_case(suite, "sequel");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_loop_test(tests, three_folds_follow_a_scan, 0, 2 * COUNT_OF(images));
    tcase_add_loop_test(tests, the_scan_may_run_backwards, 0, 2);
    tcase_add_loop_test(tests, the_scan_may_be_kept_too, 0, 2);
    tcase_add_loop_test(tests, a_fold_that_feeds_back_is_no_sequel, 0, 2);
    tcase_add_loop_test(tests, a_running_count_is_an_index_in_range, 0, 2);
    return suite;
}
