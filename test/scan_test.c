/* What scans and folds by key mean. test/tiling_test.c has the sizes and the kernel shapes. */
#include "test/support/test.h"

#include "library/folds.h"

#include <math.h>
#include <stdlib.h>

#define VECTOR(type, dtype, ...)                                                                   \
    kiln_from_host((const type[]){__VA_ARGS__}, dtype,                                             \
                   KILN_SHAPE(COUNT_OF(((const type[]){__VA_ARGS__}))))
#define FLOATS(...) VECTOR(float, KILN_FLOAT32, __VA_ARGS__)
#define INTEGERS(...) VECTOR(int32_t, KILN_INT32, __VA_ARGS__)

START_TEST(each_fold_runs)
{
    kiln_array *x = FLOATS(3, 1, 4, NAN, 5);
    assert_values(kiln_cumulative_sum(x), 3, 4, 8, NAN, NAN);
    assert_values(kiln_cumulative_prod(x), 3, 3, 12, NAN, NAN);
    assert_values(kiln_cumulative_min(x), 3, 1, 1, NAN, NAN);
    assert_values(kiln_cumulative_max(x), 3, 3, 4, NAN, NAN);
    assert_values(kiln_cumulative_sum(FLOATS(1, INFINITY, 1, -INFINITY, 1)), 1, INFINITY, INFINITY,
                  NAN, NAN);
    assert_bits(kiln_cumulative_sum(FLOATS(-0.0F, -0.0F)), KILN_FLOAT32,
                ((const float[]){-0.0F, -0.0F}), 2);
}
END_TEST

START_TEST(producers_and_consumers_fuse)
{
    kiln_array *x = FLOATS(1, 2, 2, 4);
    assert_near(kiln_sqrt(kiln_cumulative_sum(kiln_square(x))), 1e-6, 1, sqrt(5), 3, 5);
    assert_launches(1);
}
END_TEST

START_TEST(the_initial_value_can_come_first)
{
    kiln_array *x = kiln_reshape(INTEGERS(1, 2, 3, 4, 5, 6), KILN_SHAPE(2, 3));
    assert_values(kiln_cumulative_sum(x, KILN_AXIS(0), .include_initial = true), 0, 0, 0, 1, 2, 3,
                  5, 7, 9);
    assert_values(kiln_cumulative_prod(x, KILN_AXIS(-1), .exclusive = true), 1, 1, 2, 1, 4, 20);
    assert_values(kiln_cumulative_min(INTEGERS(7), .exclusive = true), INT32_MAX);
    assert_values(kiln_cumulative_sum(kiln_zeros(KILN_SHAPE(0)), .include_initial = true), 0);
    assert_shape(kiln_cumulative_sum(kiln_zeros(KILN_SHAPE(0)), .exclusive = true), KILN_SHAPE(0));
    assert_shape(kiln_cumulative_sum(kiln_zeros(KILN_SHAPE())), KILN_SHAPE(1));
}
END_TEST

START_TEST(types_are_those_of_reductions)
{
    kiln_array *x = INTEGERS(0, 100, 100);
    assert_dtype(kiln_cumulative_sum(x), KILN_INT64);
    assert_dtype(kiln_cumulative_max(x), KILN_INT32);
    assert_values(kiln_cumulative_sum(x, .dtype = KILN_INT8), 0, 100, -56);
    assert_values(kiln_cumulative_sum(x, .dtype = KILN_BOOL), 0, 1, 1);
    const float parts[] = {0, 1, 0, 1, 2, 0};
    assert_values(kiln_cumulative_prod(kiln_from_host(parts, KILN_COMPLEX64, KILN_SHAPE(3))), 0, 1,
                  -1, 0, -2, 0);
    /* In float16 itself, 2048 + 1 is 2048. */
    kiln_array *halves = kiln_cumulative_sum(kiln_ones(KILN_SHAPE(4096), .dtype = KILN_FLOAT16));
    assert_values(kiln_slice(halves, KILN_AT(-1)), 4096);
}
END_TEST

/* Intel's CPU runtime crashed while it compiled one step of this. */
START_TEST(short_rows_of_bytes_get_their_initial_value)
{
    kiln_array *x = kiln_compute("eval(iota((20, 4), dtype=uint8) + 1)");
    const bool fuses = kiln_get_fusion();
    kiln_set_fusion(false);
    kiln_array *y = kiln_cumulative_max(x, KILN_AXIS(1), .include_initial = true);
    const kiln_status status = kiln_eval(y);
    kiln_set_fusion(fuses);
    assert_ok(status);
    assert_same(y, kiln_pad(x, KILN_LIST(0, 1), KILN_LIST(0, 0)), 0);
}
END_TEST

START_TEST(keys_restart_a_scan)
{
    kiln_array *keys = INTEGERS(7, 7, 2, 7, 7);
    kiln_array *x = FLOATS(1, INFINITY, 3, 4, 5);
    assert_values(kiln_cumulative_sum(x, .keys = keys), 1, INFINITY, 3, 4, 9);
    assert_values(kiln_cumulative_sum(x, .exclusive = true, .keys = keys), 0, 1, 0, 0, 4);
    kiln_array *rows = kiln_reshape(FLOATS(1, 2, 3, 4, 5, 6), KILN_SHAPE(3, 2));
    assert_values(kiln_cumulative_sum(rows, KILN_AXIS(0), .keys = INTEGERS(0, 1, 1)), 1, 2, 3, 4, 8,
                  10);
}
END_TEST

START_TEST(runs_of_keys_are_reduced)
{
    kiln_array *keys = INTEGERS(7, 7, 2, 7, 7);
    kiln_array *x = FLOATS(1, 2, 0, 4, 0);
    const kiln_by_key_result sums = kiln_sum_by_key(keys, x);
    assert_values(sums.keys, 7, 2, 7);
    assert_values(sums.values, 3, 0, 4);
    assert_values(kiln_prod_by_key(keys, x).values, 2, 0, 0);
    assert_values(kiln_min_by_key(keys, x).values, 1, 0, 0);
    assert_values(kiln_max_by_key(keys, x).values, 2, 0, 4);
    assert_values(kiln_any_by_key(keys, x).values, 1, 0, 1);
    assert_values(kiln_all_by_key(keys, x).values, 1, 0, 0);
    assert_values(kiln_count_nonzero_by_key(keys, x).values, 2, 0, 1);

    kiln_array *rows = kiln_reshape(FLOATS(1, 2, 3, 4, 5, 6), KILN_SHAPE(2, 3));
    assert_values(kiln_sum_by_key(INTEGERS(0, 1, 1), rows, KILN_AXIS(1)).values, 1, 5, 4, 11);
    kiln_array *none = kiln_zeros(KILN_SHAPE(0));
    assert_shape(kiln_max_by_key(none, none).values, KILN_SHAPE(0));
}
END_TEST

/* Narrow columns are folded in batches of the mean run's length, which is no power of two here. */
START_TEST(runs_of_rows_are_reduced_in_odd_batches)
{
    kiln_array *wrong = kiln_compute(
        "keys = repeat(arange(6), [n - 1, n + 1, 2*n, 1, n - 1, n]); "
        "x = eval(astype(iota((6*n, 1024)) % 7, uint8)); "
        "expected = sum(where((keys == arange(6)[:, None])[..., None], x, 0), axis=1); "
        "count_nonzero(sum_by_key(keys, x, axis=0).values != expected)",
        KILN_BIND("n", 3 * _i));
    assert_values(wrong, 0);
}
END_TEST

START_TEST(segments_are_clamped)
{
    kiln_array *starts = VECTOR(int64_t, KILN_INT64, INT64_MIN, 2, 3, 1LL << 32, 1);
    kiln_array *ends = VECTOR(uint64_t, KILN_UINT64, 2, UINT64_MAX, 1, 1ULL << 33, 1);
    assert_values(fold_segments(FOLD_SUM, FLOATS(1, 2, 4, 8), starts, ends, 0), 3, 12, 0, 0, 0);
}
END_TEST

START_TEST(a_long_running_sum_stays_accurate)
{
    enum {
        COUNT = 100000000,
        STEP = 1000003,
        SAMPLES = COUNT / STEP + 1
    };
    kiln_array *sums =
        kiln_cumulative_sum(kiln_full(KILN_SHAPE(COUNT), 0.1, .dtype = KILN_FLOAT32));
    double expected[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        expected[i] = (double)0.1F * (COUNT - i * STEP);
    assert_close(kiln_slice(sums, KILN_EVERY(-STEP)), expected, SAMPLES, 1e-5);
}
END_TEST

START_TEST(results_repeat_bit_for_bit)
{
    enum {
        COUNT = 1 << 21
    };
    kiln_array *x = kiln_random_normal(KILN_SHAPE(COUNT), .dtype = KILN_FLOAT32);
    assert_ok(kiln_eval(x));
    float *first = malloc(COUNT * sizeof *first);
    assert_ok(kiln_to_host(kiln_cumulative_sum(x), first, KILN_FLOAT32, COUNT));
    for (int run = 0; run < 5; run++)
        assert_bits(kiln_cumulative_sum(x), KILN_FLOAT32, first, COUNT);
    free(first);
}
END_TEST

START_TEST(bad_calls_name_their_cause)
{
    kiln_array *x = kiln_zeros(KILN_SHAPE(2, 3));
    kiln_array *keys = INTEGERS(1, 1, 2);
    assert_error(kiln_cumulative_sum(x), KILN_ERROR_SHAPE, "more than one axis");
    assert_error(kiln_cumulative_max(x, KILN_AXIS(2)), KILN_ERROR_SHAPE, "kiln_cumulative_max");
    assert_error(kiln_cumulative_sum(keys, .include_initial = true, .exclusive = true),
                 KILN_ERROR_ARGUMENT, "exclusive");
    assert_error(kiln_cumulative_sum(x, KILN_AXIS(0), .keys = keys), KILN_ERROR_SHAPE, "(3,)");
    const kiln_by_key_result failed = kiln_sum_by_key(keys, x, KILN_AXIS(0));
    assert_error(failed.keys, KILN_ERROR_SHAPE, "kiln_sum_by_key: keys of shape (3,)");
    assert_error(failed.values, KILN_ERROR_SHAPE, "kiln_sum_by_key: keys of shape (3,)");
    assert_error(kiln_min_by_key(NULL, keys).keys, KILN_ERROR_ARGUMENT, "kiln_min_by_key");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scan");
    TCase *meaning = test_case(suite, "meaning");
    tcase_add_test(meaning, each_fold_runs);
    tcase_add_test(meaning, producers_and_consumers_fuse);
    tcase_add_test(meaning, the_initial_value_can_come_first);
    tcase_add_test(meaning, types_are_those_of_reductions);
    tcase_add_test(meaning, short_rows_of_bytes_get_their_initial_value);
    tcase_add_test(meaning, keys_restart_a_scan);
    tcase_add_test(meaning, runs_of_keys_are_reduced);
    tcase_add_loop_test(meaning, runs_of_rows_are_reduced_in_odd_batches, 1, 3);
    tcase_add_test(meaning, segments_are_clamped);
    tcase_add_test(meaning, bad_calls_name_their_cause);
    TCase *accuracy = test_case(suite, "accuracy");
    tcase_add_test(accuracy, a_long_running_sum_stays_accurate);
    tcase_add_test(accuracy, results_repeat_bit_for_bit);
    return suite;
}
