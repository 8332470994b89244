/* Folds of images whose pixels have a few channels, which become fields. Each runs as the device
 * is, and as if it were a GPU. Values are small integers, so sums are exact in any order. */
#include "test/support/disguise.h"
#include "test/support/images.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

static struct image image;
static double *expected;

/* Each case has two numbers: as the device is, and in disguise. */
static void begin(int number, struct image shape)
{
    disguise_put_on(number % 2 ? AS_GPU : AS_IT_IS);
    image = image_filled(shape);
    expected = calloc((size_t)image_size(&image), sizeof *expected);
}

static void end(void)
{
    free(image.host);
    free(expected);
    disguise_take_off();
}

static void assert_gives(const char *formula, int64_t count, double tolerance)
{
    kiln_array *result = kiln_compute(formula, KILN_BIND("x", image.array));
    mark_launches();
    assert_ok(kiln_eval(result));
    assert_close(result, expected, count, tolerance);
}

static int64_t line_size(void)
{
    return image.places * image.fields;
}

/* ---- Channels that are folded ---- */

static const struct image images[] = {
    {157, 301, 3, .dtype = KILN_UINT8}, /* a line's last vector overlaps */
    {301, 96, 5, .dtype = KILN_FLOAT32},
};

/* The element, with its pixel's first channel for a weight. */
static double weighted(int64_t i)
{
    return fmin(image.host[i], image.host[i - i % image.fields]);
}

START_TEST(weighted_pixels_are_summed)
{
    begin(_i, images[_i / 2]);
    for (int64_t i = 0; i < image_size(&image); i++)
        expected[i / line_size()] += weighted(i);
    assert_gives("sum(minimum(x, x[..., :1]), axis=(1, 2))", image.lines, 0);
    assert_launches(1);
}
END_TEST

/* No axis is left of the stack, and its first part runs backwards. */
START_TEST(a_stack_is_summed_after_its_reshape)
{
    begin(_i, (struct image){131, 1003, 1, .dtype = KILN_UINT8});
    for (int64_t i = 0; i < image_size(&image); i++)
        expected[i / image.places] += image.host[i] + fmin(image.host[i], 50);
    assert_gives("sum(stack((x[:, ::-1], minimum(x, 50)), axis=-1).reshape(131, -1), axis=1)",
                 image.lines, 0);
}
END_TEST

/* The pixels' totals are 2049, which no half holds, and -2048 by turns. */
START_TEST(a_pixel_of_halves_is_not_rounded)
{
    begin(_i, (struct image){256, 256, 2, .dtype = KILN_FLOAT16});
    expected[0] = 256 * 128;
    assert_gives("a = eval(0*x + 1); a[:, 1::2, 1] = 0; a[:, 1::2, 0] = -1;"
                 "sum(eval(a)*array([2048, 1], dtype=float16))",
                 1, 0);
}
END_TEST

/* Lines are whole vectors, as a GPU's row program needs them to be. */
START_TEST(a_fold_of_pixels_feeds_back)
{
    begin(_i, (struct image){211, 256, 3, .dtype = KILN_UINT8});
    for (int64_t first = 0; first < image_size(&image); first += line_size()) {
        double sum = 0;
        for (int64_t i = first; i < first + line_size(); i++)
            sum += weighted(i);
        for (int64_t i = first; i < first + line_size(); i++)
            expected[i] = fmod(weighted(i) + sum, 256);
    }
    assert_gives("w = minimum(x, x[..., :1]); w + sum(w, axis=(1, 2), keepdims=True, dtype=uint8)",
                 image_size(&image), 0);
    assert_launches(1);
}
END_TEST

/* One value for a whole image breaks no pixel. */
START_TEST(images_are_standardised_in_one_launch)
{
    begin(_i, (struct image){301, 160, 3, .dtype = KILN_FLOAT32});
    for (int64_t first = 0; first < image_size(&image); first += line_size()) {
        double mean = 0;
        double square = 0;
        for (int64_t i = first; i < first + line_size(); i++) {
            mean += image.host[i] / (double)line_size();
            square += image.host[i] * image.host[i] / (double)line_size();
        }
        for (int64_t i = first; i < first + line_size(); i++)
            expected[i] = (image.host[i] - mean) / sqrt(square - mean * mean) + 3;
    }
    assert_gives("d = x - mean(x, axis=(1, 2), keepdims=True);"
                 "d/sqrt(mean(d*d, axis=(1, 2), keepdims=True)) + 3",
                 image_size(&image), 1e-5);
    assert_launches(1);
}
END_TEST

/* ---- Channels that are kept ---- */

START_TEST(weighted_pixels_are_summed_down_their_columns)
{
    begin(_i, images[_i / 2]);
    for (int64_t i = 0; i < image_size(&image); i++)
        expected[i % line_size()] += weighted(i);
    assert_gives("sum(minimum(x, x[..., :1]), axis=0)", line_size(), 0);
}
END_TEST

/* The sum walks the flip forwards. Positions must not, and the channels come out reversed. */
START_TEST(each_channel_has_folds_of_its_own)
{
    begin(_i, images[_i / 2]);
    for (int64_t result = 0; result < image.lines * image.fields; result++) {
        const int64_t line = result / image.fields;
        const int64_t field = image.fields - 1 - result % image.fields;
        int64_t best = 0;
        for (int64_t place = 0; place < image.places; place++) {
            expected[result] += at(&image, line, place, field);
            best = at(&image, line, place, field) >= at(&image, line, best, field) ? place : best;
        }
        expected[result] += 1e5 * (double)(image.places - 1 - best);
    }
    assert_gives("f = x[:, ::-1, ::-1]; 100000*argmax(f, axis=1) + astype(sum(f, axis=1), int64)",
                 image.lines * image.fields, 0);
    assert_launches(1);
}
END_TEST

/* A CPU keeps each channel's exponentials apart. */
START_TEST(each_channel_has_a_softmax)
{
    begin(_i, (struct image){151, 301, 3, .dtype = KILN_FLOAT32});
    for (int64_t result = 0; result < image.lines * image.fields; result++) {
        const int64_t first = result / image.fields * line_size() + result % image.fields;
        double sum = 0;
        for (int64_t i = first; i < first + line_size(); i += image.fields)
            sum += expected[i] = exp(image.host[i] / 32);
        for (int64_t i = first; i < first + line_size(); i += image.fields)
            expected[i] *= 1000 / sum;
    }
    assert_gives("e = exp(x/32); 1000*(e/sum(e, axis=1, keepdims=True))", image_size(&image), 1e-5);
    assert_launches(1);
}
END_TEST

/* `sums` starts as zeros. */
static void expect_less_column_sums(double *sums)
{
    for (int64_t i = 0; i < image_size(&image); i++)
        sums[i % image.fields] += image.host[i];
    for (int64_t i = 0; i < image_size(&image); i++)
        expected[i] = image.host[i] - sums[i % image.fields];
}

/* A CPU's cores share the columns. */
START_TEST(few_long_columns_feed_back_in_one_launch)
{
    begin(0, (struct image){1, 1201, 131, .dtype = KILN_FLOAT32});
    double sums[131] = {0};
    expect_less_column_sums(sums);
    assert_gives("x - sum(x, axis=1, keepdims=True)", image_size(&image), 0);
    assert_launches(1);
}
END_TEST

/* Two cores each fold all of them, and store half of the rows. Only one stores the sums. */
START_TEST(few_large_columns_feed_back_and_are_kept)
{
    begin(0, (struct image){1, 15001, 70, .dtype = KILN_INT32});
    double sums[70] = {0};
    expect_less_column_sums(sums);
    kiln_array *sum = kiln_sum(image.array, KILN_AXIS(1), .keepdims = true);
    kiln_array *rest = kiln_subtract(image.array, sum);
    assert_ok(kiln_eval(rest, sum));
    assert_close(rest, expected, image_size(&image), 0);
    assert_close(sum, sums, image.fields, 0);
}
END_TEST

START_TEST(repeated_columns_are_summed)
{
    begin(_i, (struct image){131, 401, 1, .dtype = KILN_INT16});
    for (int64_t i = 0; i < 3 * image_size(&image); i++)
        expected[i % (3 * image.places)] += image.host[i / 3] + (double)(i % (3 * image.places));
    assert_gives("sum(repeat(x[..., 0], 3, axis=1) + arange(1203, dtype=int16), axis=0)",
                 3 * image.places, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pixels");
    TCase *tests = test_case(suite, "pixels");
    tcase_add_checked_fixture(tests, NULL, end);
    tcase_add_loop_test(tests, weighted_pixels_are_summed, 0, 2 * COUNT_OF(images));
    tcase_add_loop_test(tests, a_stack_is_summed_after_its_reshape, 0, 2);
    tcase_add_loop_test(tests, a_pixel_of_halves_is_not_rounded, 0, 2);
    tcase_add_loop_test(tests, a_fold_of_pixels_feeds_back, 0, 2);
    tcase_add_test(tests, images_are_standardised_in_one_launch);
    tcase_add_loop_test(tests, weighted_pixels_are_summed_down_their_columns, 0, 2);
    tcase_add_loop_test(tests, each_channel_has_folds_of_its_own, 0, 2);
    tcase_add_test(tests, each_channel_has_a_softmax);
    tcase_add_test(tests, few_long_columns_feed_back_in_one_launch);
    tcase_add_test(tests, few_large_columns_feed_back_and_are_kept);
    tcase_add_loop_test(tests, repeated_columns_are_summed, 0, 2);
    return suite;
}
