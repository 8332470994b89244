/* What reductions mean: types, axes, special values, errors and accuracy. test/tiling_test.c has
 * the sizes and the kernel shapes. */
#include "test/support/test.h"

#include <float.h>
#include <math.h>
#include <string.h>

static kiln_array *floats(const float *values, kiln_list shape)
{
    return kiln_from_host(values, KILN_FLOAT32, shape);
}

static kiln_array *table(void)
{
    return floats((const float[]){3, 0, 5, 1, 4, 5}, KILN_SHAPE(2, 3));
}

START_TEST(every_fold_of_a_row_shares_one_kernel)
{
    kiln_array *x = table();
    kiln_array *results[] = {
        kiln_sum(x, KILN_AXIS(1)),           kiln_prod(x, KILN_AXIS(1)),
        kiln_min(x, KILN_AXIS(1)),           kiln_max(x, KILN_AXIS(-1)),
        kiln_argmin(x, KILN_AXIS(1)),        kiln_argmax(x, KILN_AXIS(1)),
        kiln_any(x, KILN_AXIS(1)),           kiln_all(x, KILN_AXIS(1)),
        kiln_count_nonzero(x, KILN_AXIS(1)), kiln_mean(x, KILN_AXIS(1)),
        kiln_var(x, KILN_AXIS(1)),           kiln_std(x, KILN_AXIS(1), .correction = 1),
    };
    const double expected[][2] = {
        {8, 10},
        {0, 20},
        {0, 1},
        {5, 5},
        {1, 0},
        {2, 2},
        {1, 1},
        {0, 1},
        {2, 3},
        {8. / 3, 10. / 3},
        {38. / 9, 26. / 9},
        {sqrt(19. / 3), sqrt(13. / 3)},
    };
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(results), results)));
    assert_launches(1);
    for (size_t i = 0; i < COUNT_OF(results); i++)
        assert_close(results[i], expected[i], 2, 1e-6);
}
END_TEST

START_TEST(axes_decide_the_shape)
{
    kiln_array *x = kiln_reshape(kiln_arange(0, 24, 1, .dtype = KILN_INT32), KILN_SHAPE(2, 3, 4));
    assert_shape(kiln_sum(x), KILN_SHAPE());
    assert_shape(kiln_sum(x, .keepdims = true), KILN_SHAPE(1, 1, 1));
    assert_shape(kiln_max(x, KILN_AXES(2, 0), .keepdims = true), KILN_SHAPE(1, 3, 1));
    assert_shape(kiln_sum(x, KILN_AXES()), KILN_SHAPE(2, 3, 4));
    assert_values(kiln_sum(x, KILN_AXES(0, 2)), 60, 92, 124);
    assert_values(kiln_argmax(x, KILN_AXES(0, 2)), 7, 7, 7);
    assert_values(kiln_sum(kiln_slice(x, KILN_RANGE(1, 2), KILN_AT(0)), KILN_AXIS(0)), 12, 13, 14,
                  15);
}
END_TEST

START_TEST(permuted_axes_keep_their_meaning)
{
    const int32_t values[] = {0, 1, 2, 3, 4, 9, 6, 7, 9, 0, 1, 2};
    kiln_array *x = kiln_transpose(kiln_from_host(values, KILN_INT32, KILN_SHAPE(2, 2, 3)));
    assert_values(kiln_sum(x), 44);
    assert_values(kiln_argmax(x), 9);
    assert_values(kiln_argmax(x, KILN_AXIS(1)), 1, 0, 1, 0, 1, 0);
    assert_values(kiln_sum(x, KILN_AXES(0, 2)), 25, 19);
}
END_TEST

START_TEST(types_follow_the_standard)
{
    kiln_array *x = table();
    const kiln_dtype real =
        kiln_get_device_info(kiln_device_of(x))->has_float64 ? KILN_FLOAT64 : KILN_FLOAT32;
    assert_dtype(kiln_sum(kiln_astype(x, KILN_BOOL)), KILN_INT64);
    assert_dtype(kiln_sum(kiln_astype(x, KILN_INT8)), KILN_INT64);
    assert_dtype(kiln_prod(kiln_astype(x, KILN_UINT16)), KILN_UINT64);
    assert_dtype(kiln_sum(kiln_astype(x, KILN_FLOAT16)), KILN_FLOAT16);
    assert_dtype(kiln_max(kiln_astype(x, KILN_INT8)), KILN_INT8);
    assert_dtype(kiln_argmin(x), KILN_INT64);
    assert_dtype(kiln_any(x), KILN_BOOL);
    assert_dtype(kiln_mean(kiln_astype(x, KILN_INT8)), real);
    assert_dtype(kiln_std(kiln_astype(x, KILN_FLOAT16)), KILN_FLOAT16);
    assert_dtype(kiln_var(kiln_astype(x, KILN_COMPLEX64)), KILN_FLOAT32);

    kiln_array *wrapped = kiln_sum(kiln_multiply(x, 20), .dtype = KILN_INT8);
    kiln_array *either = kiln_sum(x, .dtype = KILN_BOOL);
    assert_ok(kiln_eval(wrapped, either));
    assert_values(wrapped, 360 - 256);
    assert_values(either, 1);
}
END_TEST

START_TEST(empty_axes_give_identities)
{
    kiln_array *none = kiln_zeros(KILN_SHAPE(0, 2), .dtype = KILN_FLOAT32);
    assert_shape(kiln_sum(none, KILN_AXIS(1)), KILN_SHAPE(0));
    assert_shape(kiln_max(none, KILN_AXIS(1)), KILN_SHAPE(0));
    assert_values(kiln_sum(none, KILN_AXIS(0)), 0, 0);
    assert_values(kiln_prod(none, KILN_AXIS(0)), 1, 1);
    assert_values(kiln_any(none), 0);
    assert_values(kiln_all(none), 1);
    assert_values(kiln_mean(none), NAN);
    assert_values(kiln_var(none), NAN);
    assert_values(kiln_var(table(), .correction = 7), INFINITY);
}
END_TEST

START_TEST(nans_win_and_ties_go_to_the_first)
{
    enum {
        ROWS = 4,
        LENGTH = 1000
    };
    static float values[ROWS][LENGTH];
    values[0][999] = values[0][130] = NAN;
    values[0][3] = INFINITY;
    values[1][700] = values[1][17] = values[1][18] = 2;
    values[1][999] = values[1][998] = -2;
    for (int i = 0; i < LENGTH; i++)
        values[2][i] = -INFINITY;
    values[3][1] = INFINITY;

    kiln_array *x = floats(&values[0][0], KILN_SHAPE(ROWS, LENGTH));
    kiln_array *sum = kiln_sum(x, KILN_AXIS(1));
    kiln_array *min = kiln_min(x, KILN_AXIS(1));
    kiln_array *max = kiln_max(x, KILN_AXIS(1));
    kiln_array *argmin = kiln_argmin(x, KILN_AXIS(1));
    kiln_array *argmax = kiln_argmax(x, KILN_AXIS(1));
    assert_ok(kiln_eval(sum, min, max, argmin, argmax));
    assert_values(sum, NAN, 2, -INFINITY, INFINITY);
    assert_values(min, NAN, -2, -INFINITY, 0);
    assert_values(max, NAN, 2, -INFINITY, INFINITY);
    assert_values(argmin, 130, 998, 0, 0);
    assert_values(argmax, 130, 17, 0, 1);
}
END_TEST

/* The last vector, which holds the answer, is not aligned. */
START_TEST(halves_are_searched_at_any_alignment)
{
    enum {
        LENGTH = 586228
    };
    static uint16_t encodings[LENGTH];
    encodings[LENGTH - 2] = 0x3c00;
    kiln_array *x = kiln_from_host(encodings, KILN_FLOAT16, KILN_SHAPE(LENGTH));
    assert_values(kiln_argmax(x), LENGTH - 2);
    assert_values(kiln_argmax(kiln_slice(x, KILN_FROM(1))), LENGTH - 3);
}
END_TEST

START_TEST(integers_keep_their_extremes)
{
    const int64_t low[] = {INT64_MIN, INT64_MIN, INT64_MIN};
    const uint64_t high[] = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    kiln_array *x = kiln_from_host(low, KILN_INT64, KILN_SHAPE(3));
    kiln_array *y = kiln_from_host(high, KILN_UINT64, KILN_SHAPE(3));
    kiln_array *max = kiln_max(x);
    kiln_array *min = kiln_min(y);
    kiln_array *argmax = kiln_argmax(x);
    kiln_array *first_true = kiln_argmax(kiln_astype(y, KILN_BOOL));
    assert_ok(kiln_eval(max, min, argmax, first_true));
    assert_bits(max, KILN_INT64, low, 1);
    assert_bits(min, KILN_UINT64, high, 1);
    assert_values(argmax, 0);
    assert_values(first_true, 0);
}
END_TEST

START_TEST(complex_numbers_order_by_their_parts)
{
    const float parts[] = {1, 2, 3, -1, 3, 1, 1, 0, /**/ 0, 0, 1, NAN, NAN, 0, 9, 9};
    kiln_array *z = kiln_from_host(parts, KILN_COMPLEX64, KILN_SHAPE(2, 4));
    kiln_array *sum = kiln_sum(z, KILN_AXIS(1));
    kiln_array *prod = kiln_prod(z, KILN_AXIS(1));
    kiln_array *max = kiln_max(z, KILN_AXIS(1));
    kiln_array *argmin = kiln_argmin(z, KILN_AXIS(1));
    kiln_array *var = kiln_var(z, KILN_AXIS(1));
    assert_ok(kiln_eval(sum, prod, max, argmin, var));
    assert_values(sum, 8, 2, NAN, NAN);
    assert_values(prod, 10, 20, NAN, NAN);
    assert_values(max, 3, 1, 1, NAN);
    assert_values(argmin, 3, 1);
    assert_near(var, 1e-6, 2.25, NAN);
}
END_TEST

START_TEST(long_sums_stay_accurate)
{
    enum {
        COUNT = 100000000
    };
    kiln_array *ones = kiln_ones(KILN_SHAPE(COUNT), .dtype = KILN_FLOAT32);
    assert_near(kiln_sum(ones), 2e-7, COUNT);
    kiln_array *tenths = kiln_full(KILN_SHAPE(COUNT), 0.1, .dtype = KILN_FLOAT32);
    assert_near(kiln_sum(tenths), 4e-7, (double)0.1F * COUNT);

    kiln_array *halves = kiln_ones(KILN_SHAPE(100000), .dtype = KILN_FLOAT16);
    assert_values(kiln_sum(kiln_slice(halves, KILN_UNTIL(60000))), 60000);
    assert_values(kiln_mean(halves), 1);
}
END_TEST

START_TEST(positions_pass_32_bits)
{
    const int64_t count = (INT64_C(1) << 31) + 21;
    kiln_array *positions = kiln_arange(0, count, 1, .dtype = KILN_UINT32);
    assert_values(kiln_argmax(positions), (double)(count - 1));
}
END_TEST

START_TEST(variance_survives_a_large_mean)
{
    kiln_array *x = floats((const float[]){1e6F + 1, 1e6F + 2, 1e6F + 3}, KILN_SHAPE(3));
    assert_near(kiln_var(x), 1e-6, 2. / 3);
    assert_launches(1);
}
END_TEST

/* Arrays so large that a variance reads them only once. */
enum {
    LARGE = 1 << 22,
    COLUMNS = 16,
    LONG_COLUMN = LARGE / COLUMNS,
};

static float large[LONG_COLUMN][COLUMNS];

/* Each column is hard in another way. */
static void fill_large(void)
{
    for (int i = 0; i < LONG_COLUMN; i++) {
        const float noise = (float)((uint64_t)i * 0x9E3779B97F4A7C15U >> 40) * 0x1p-24F;
        const bool is_central = i / (LONG_COLUMN / 16) == 7;
        const float row[COLUMNS] = {
            1e6F + 4 * noise,
            -1e12F + 1e6F * noise,
            i == 0 ? 1e7F : noise,
            i == LONG_COLUMN - 1 ? -1e7F : noise,
            i == LONG_COLUMN / 2 - 1 ? 1e7F : noise,
            (float)i,
            (float)i * (float)i,
            i < LONG_COLUMN / 16 ? 1000.1F + noise : noise,
            1234567.9F,
            0,
            i == 5 ? NAN : noise,
            i == 5 ? INFINITY : noise,
            i == LONG_COLUMN / 2 - 1 ? -INFINITY : noise,
            is_central ? 0 : 1e25F, /* the squares overflow */
            1e15F * noise,
            is_central ? 1000.1F + noise : noise, /* the sample is as far out as it can be */
        };
        memcpy(large[i], row, sizeof row);
    }
}

static double variance_of_column(int column)
{
    double sum = 0;
    for (int i = 0; i < LONG_COLUMN; i++)
        sum += large[i][column];
    double squares = 0;
    for (int i = 0; i < LONG_COLUMN; i++)
        squares += pow(large[i][column] - sum / LONG_COLUMN, 2);
    return squares > FLT_MAX ? INFINITY : squares / (LONG_COLUMN - 1);
}

START_TEST(variance_in_one_pass_stays_accurate)
{
    fill_large();
    double expected[COLUMNS];
    for (int column = 0; column < COLUMNS; column++)
        expected[column] = variance_of_column(column);
    kiln_array *x = floats(&large[0][0], KILN_SHAPE(LONG_COLUMN, COLUMNS));
    kiln_array *variances = kiln_var(x, KILN_AXIS(0), .correction = 1);
    /* The last column has 16 times the error of one sum, and 30 times that of the other. */
    assert_close(variances, expected, COLUMNS, 46 * 4e-7);
    ck_assert_int_le(launches_since_mark(), 4);
    assert_close(kiln_slice(variances, KILN_UNTIL(-1)), expected, COLUMNS - 1, 1e-6);

    kiln_array *turns = kiln_astype(kiln_arange(0, LARGE, 1), KILN_FLOAT32);
    kiln_array *line = kiln_multiply(turns, kiln_operand_complex(3, 4));
    assert_near(kiln_std(line), 1e-6, 5 * sqrt(((double)LARGE * LARGE - 1) / 12));
}
END_TEST

/* Lines of one element, lines that are written out in a map, and lines that one batch covers. */
START_TEST(a_sum_of_negative_zeros_is_not_negative)
{
    static const int64_t lengths[] = {1, 3, 7};
    kiln_array *zeros = kiln_full(KILN_SHAPE(lengths[_i], 5000), -0.0, .dtype = KILN_FLOAT32);
    assert_ok(kiln_eval(zeros));
    static const float positive[5000];
    assert_bits(kiln_sum(zeros, KILN_AXIS(0)), KILN_FLOAT32, positive, COUNT_OF(positive));
}
END_TEST

START_TEST(variance_of_lines_on_chip_is_one_launch)
{
    kiln_array *steps = kiln_arange(0, 1024, 1, .dtype = KILN_FLOAT32);
    kiln_array *rows =
        kiln_var(kiln_broadcast_to(steps, KILN_SHAPE(LARGE / 1024, 1024)), KILN_AXIS(1));
    assert_ok(kiln_eval(rows));
    assert_launches(1);
    assert_near(kiln_max(rows), 1e-6, (1024. * 1024 - 1) / 12);
}
END_TEST

START_TEST(bad_calls_name_their_cause)
{
    kiln_array *x = table();
    kiln_array *none = kiln_zeros(KILN_SHAPE(0, 2));
    assert_error(kiln_sum(x, KILN_AXIS(2)), KILN_ERROR_SHAPE, "kiln_sum: axis 2");
    assert_error(kiln_mean(x, KILN_AXES(0, -2)), KILN_ERROR_SHAPE, "kiln_mean");
    assert_error(kiln_min(none), KILN_ERROR_SHAPE, "(0, 2) is empty");
    assert_error(kiln_argmax(none, KILN_AXIS(0)), KILN_ERROR_SHAPE, "kiln_argmax");
    assert_error(kiln_max(x, .dtype = KILN_INT32), KILN_ERROR_ARGUMENT, "dtype");
    assert_error(kiln_mean(x, .correction = 1), KILN_ERROR_ARGUMENT, "correction");
    assert_error(kiln_mean(x, .dtype = KILN_INT32), KILN_ERROR_TYPE, "int32");
    assert_error(kiln_std(kiln_min(none)), KILN_ERROR_SHAPE, "kiln_min");
    assert_error(kiln_sum(NULL), KILN_ERROR_ARGUMENT, "kiln_sum");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("reduce");
    TCase *meaning = test_case(suite, "meaning");
    tcase_add_test(meaning, every_fold_of_a_row_shares_one_kernel);
    tcase_add_test(meaning, axes_decide_the_shape);
    tcase_add_test(meaning, permuted_axes_keep_their_meaning);
    tcase_add_test(meaning, types_follow_the_standard);
    tcase_add_test(meaning, empty_axes_give_identities);
    tcase_add_loop_test(meaning, a_sum_of_negative_zeros_is_not_negative, 0, 3);
    tcase_add_test(meaning, nans_win_and_ties_go_to_the_first);
    tcase_add_test(meaning, halves_are_searched_at_any_alignment);
    tcase_add_test(meaning, integers_keep_their_extremes);
    tcase_add_test(meaning, complex_numbers_order_by_their_parts);
    tcase_add_test(meaning, bad_calls_name_their_cause);
    TCase *accuracy = test_case(suite, "accuracy");
    tcase_add_test(accuracy, long_sums_stay_accurate);
    tcase_add_test(accuracy, positions_pass_32_bits);
    tcase_add_test(accuracy, variance_survives_a_large_mean);
    tcase_add_test(accuracy, variance_in_one_pass_stays_accurate);
    tcase_add_test(accuracy, variance_of_lines_on_chip_is_one_launch);
    return suite;
}
