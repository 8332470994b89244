/* Arrays made from numbers. Expected values are NumPy's. */
#include "test/support/test.h"

#include <math.h>

START_TEST(fills_take_no_memory_and_choose_their_types)
{
    const int64_t before = kiln_get_statistics().bytes_in_use;
    kiln_array *huge = kiln_ones(KILN_SHAPE(100000, 100000), .dtype = KILN_INT8);
    assert_shape(kiln_empty_like(huge), KILN_SHAPE(100000, 100000));
    assert_dtype(kiln_zeros_like(huge), KILN_INT8);
    assert_dtype(kiln_ones_like(huge, .dtype = KILN_BOOL), KILN_BOOL);
    assert_dtype(kiln_full(KILN_SHAPE(2), 7), KILN_INT64);
    assert_dtype(kiln_asarray((bool)true), KILN_BOOL);
    assert_dtype(kiln_asarray(UINT64_MAX), KILN_UINT64);
    assert_shape(kiln_asarray(2.5), KILN_SHAPE());

    const bool doubles = kiln_get_device_info(NULL)->has_float64;
    assert_dtype(kiln_zeros(KILN_SHAPE(0, 3)), doubles ? KILN_FLOAT64 : KILN_FLOAT32);
    assert_dtype(kiln_asarray(KILN_COMPLEX(1, 2)), doubles ? KILN_COMPLEX128 : KILN_COMPLEX64);
    ck_assert_int_eq(kiln_get_statistics().bytes_in_use, before);
    assert_launches(0);
}
END_TEST

START_TEST(fills_hold_their_values)
{
    kiln_array *zeros = kiln_zeros(KILN_SHAPE(2, 2), .dtype = KILN_INT16);
    kiln_array *truncated = kiln_full_like(zeros, -2.75);
    kiln_array *turned = kiln_full(KILN_SHAPE(2, 2), KILN_COMPLEX(1, -2));
    kiln_array *rows = kiln_full(KILN_SHAPE(2, 2), kiln_arange(4, 6, 1), .dtype = KILN_FLOAT16);
    assert_ok(kiln_eval(zeros, truncated, turned, rows));
    assert_values(zeros, 0, 0, 0, 0);
    assert_values(truncated, -2, -2, -2, -2);
    assert_values(turned, 1, -2, 1, -2, 1, -2, 1, -2);
    assert_values(rows, 4, 5, 4, 5);
    assert_launches(1);
}
END_TEST

START_TEST(ranges_count_as_numpy_does)
{
    kiln_array *plain = kiln_arange(4, KILN_NONE, KILN_NONE);
    kiln_array *down = kiln_arange(10, 0, -3, .dtype = KILN_UINT8);
    kiln_array *halves = kiln_arange(-1, 0.75, 0.5);
    kiln_array *rounded = kiln_arange(-3, 3, 1.5, .dtype = KILN_INT32);
    kiln_array *widest = kiln_arange(INT64_MIN, INT64_MAX, INT64_C(1) << 62);
    assert_ok(kiln_eval(plain, down, halves, rounded, widest));
    assert_values(plain, 0, 1, 2, 3);
    assert_values(down, 10, 7, 4, 1);
    assert_values(halves, -1, -0.5, 0, 0.5);
    assert_values(rounded, -3, -1, 1, 3);
    assert_values(widest, -0x1p63, -0x1p62, 0, 0x1p62);

    assert_shape(kiln_arange(5, 5, 1), KILN_SHAPE(0));
    assert_shape(kiln_arange(0, 5, -1), KILN_SHAPE(0));
    assert_shape(kiln_arange(0, 5, INT64_MAX), KILN_SHAPE(1));
    assert_shape(kiln_arange(5, 0, INT64_MIN), KILN_SHAPE(1));
    assert_shape(kiln_arange(0, 1, INFINITY), KILN_SHAPE(1));
}
END_TEST

/* A CPU compares positions in 32 bits where it can. */
START_TEST(positions_compare_with_any_number)
{
    kiln_array *limits = kiln_compute("array([-2**63, -2**32 + 5, -1, 20, 2**31 - 1, 2**32 + 5])");
    assert_ok(kiln_eval(limits));
    assert_values(kiln_compute("i = arange(100); n = n[:, None]; "
                               "count_nonzero(i < n, axis=1) + 1000*count_nonzero(n == -i, axis=1)",
                               KILN_BIND("n", limits)),
                  0, 0, 1000, 20, 100, 100);
    assert_values(kiln_compute("i = arange(100); count_nonzero(abs(i[:, None] - i) <= 2)"), 494);
    assert_values(kiln_compute("count_nonzero(arange(2**36)[2**32 - 40:][:100] >= 2**32)"), 60);
    assert_values(kiln_compute("i = arange(2**31 - 2)[-100:]; count_nonzero(i + i > 0)"), 100);
}
END_TEST

START_TEST(linspace_meets_its_ends)
{
    kiln_array *closed = kiln_linspace(0.1, 0.7, 4, .dtype = KILN_FLOAT32);
    kiln_array *open = kiln_linspace(0, 1, 4, .exclude_endpoint = true);
    kiln_array *floored = kiln_linspace(-2, 0, 4, .dtype = KILN_INT8);
    kiln_array *slanted = kiln_linspace(0, KILN_COMPLEX(3, -6), 4);
    assert_ok(kiln_eval(closed, open, floored, slanted));
    assert_near(closed, 1e-7, 0.1, 0.3, 0.5, 0.7);
    assert_values(open, 0, 0.25, 0.5, 0.75);
    assert_values(floored, -2, -2, -1, 0);
    assert_values(slanted, 0, 0, 1, -2, 2, -4, 3, -6);
    assert_values(kiln_linspace(3, 9, 1), 3);
    assert_shape(kiln_linspace(3, 9, 0), KILN_SHAPE(0));
}
END_TEST

START_TEST(patterns_of_positions_share_one_kernel)
{
    kiln_array *x = kiln_add(kiln_iota(KILN_SHAPE(2, 3)), 1);
    kiln_array *grid[2];
    assert_ok(kiln_meshgrid(KILN_ARRAYS(kiln_arange(7, 10, 1), kiln_arange(0, 2, 1)), grid));
    kiln_array *columns = kiln_iota(KILN_SHAPE(2, 3), KILN_AXIS(-1));
    kiln_array *eye = kiln_eye(2, 3, .k = 1);
    kiln_array *lower = kiln_tril(x);
    kiln_array *upper = kiln_triu(x, .k = 1);
    kiln_array *all = kiln_tril(x, .k = INT64_MAX);
    kiln_array *none = kiln_tril(x, .k = INT64_MIN);
    assert_ok(kiln_eval(grid[0], grid[1], columns, eye, lower, upper, all, none));
    assert_values(grid[0], 7, 8, 9, 7, 8, 9);
    assert_values(grid[1], 0, 0, 0, 1, 1, 1);
    assert_values(columns, 0, 1, 2, 0, 1, 2);
    assert_values(eye, 0, 1, 0, 0, 0, 1);
    assert_values(lower, 1, 0, 0, 4, 5, 0);
    assert_values(upper, 0, 2, 3, 0, 0, 6);
    assert_values(all, 1, 2, 3, 4, 5, 6);
    assert_values(none, 0, 0, 0, 0, 0, 0);
    assert_launches(1);

    assert_ok(kiln_meshgrid(KILN_ARRAYS(x, kiln_arange(0, 2, 1)), grid,
                            .indexing = KILN_INDEXING_IJ, .sparse = true));
    assert_shape(grid[0], KILN_SHAPE(6, 1));
    assert_shape(grid[1], KILN_SHAPE(1, 2));
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    assert_error(kiln_zeros(KILN_SHAPE(2, -3)), KILN_ERROR_SHAPE, "(2, -3)");
    assert_error(kiln_ones(KILN_SHAPE(INT64_MAX, 4)), KILN_ERROR_LIMIT, "kiln_ones");
    assert_error(kiln_empty(KILN_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1)), KILN_ERROR_LIMIT, "9");
    assert_error(kiln_zeros(KILN_SHAPE(2), .dtype = (kiln_dtype)99), KILN_ERROR_TYPE, "99");
    assert_error(kiln_full(KILN_SHAPE(2), 300, .dtype = KILN_INT8), KILN_ERROR_ARGUMENT, "300");
    assert_error(kiln_zeros_like(NULL), KILN_ERROR_ARGUMENT, "kiln_zeros_like");
    assert_error(kiln_arange(0, 5, 0), KILN_ERROR_ARGUMENT, "steps of 0");
    assert_error(kiln_arange(0, NAN, 1), KILN_ERROR_ARGUMENT, "nan");
    assert_error(kiln_arange(0, 1e300, 1), KILN_ERROR_LIMIT, "1e+300");
    assert_error(kiln_arange(INT64_MIN, UINT64_MAX, 1), KILN_ERROR_LIMIT, "too many");
    assert_error(kiln_arange(0, KILN_COMPLEX(1, 1), 1), KILN_ERROR_TYPE, "real numbers");
    assert_error(kiln_linspace(0, 1, -2), KILN_ERROR_ARGUMENT, "-2");
    assert_error(kiln_eye(-1, 2), KILN_ERROR_SHAPE, "(-1, 2)");
    assert_error(kiln_iota(KILN_SHAPE(2), KILN_AXIS(1)), KILN_ERROR_SHAPE, "axis 1");
    assert_error(kiln_tril(kiln_asarray(1)), KILN_ERROR_SHAPE, "no axes");

    kiln_array *grid[2];
    kiln_array *bad = kiln_eye(-1, 2);
    ck_assert_int_eq(kiln_meshgrid(KILN_ARRAYS(kiln_asarray(1), bad), grid), KILN_ERROR_SHAPE);
    assert_error(grid[0], KILN_ERROR_SHAPE, "kiln_eye");
    ck_assert_int_eq(kiln_meshgrid(KILN_ARRAYS(kiln_asarray(1)), NULL), KILN_ERROR_ARGUMENT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("create");
    TCase *tests = test_case(suite, "create");
    tcase_add_test(tests, fills_take_no_memory_and_choose_their_types);
    tcase_add_test(tests, fills_hold_their_values);
    tcase_add_test(tests, ranges_count_as_numpy_does);
    tcase_add_test(tests, positions_compare_with_any_number);
    tcase_add_test(tests, linspace_meets_its_ends);
    tcase_add_test(tests, patterns_of_positions_share_one_kernel);
    tcase_add_test(tests, bad_arguments_are_named);
    return suite;
}
