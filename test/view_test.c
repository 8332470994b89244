/* Views, of an expression that is never stored. Expected values are NumPy's. */
#include "test/support/test.h"

/* 1, 2, 3, ... in this shape, as an expression of a stored array. */
static kiln_array *counting(kiln_list shape)
{
    int32_t values[64];
    for (int i = 0; i < (int)COUNT_OF(values); i++)
        values[i] = i;
    return kiln_add(kiln_from_host(values, KILN_INT32, shape), 1);
}

START_TEST(reorderings_fuse_into_one_kernel)
{
    kiln_array *x = counting(KILN_SHAPE(2, 3));
    kiln_array *tall = counting(KILN_SHAPE(3, 2));
    kiln_array *flipped = kiln_flip(x);
    kiln_array *mirrored = kiln_flip(x, KILN_AXIS(-1));
    kiln_array *turned = kiln_matrix_transpose(tall);
    kiln_array *refolded = kiln_abs(kiln_reshape(kiln_transpose(x), KILN_SHAPE(-1, 3)));
    kiln_array *spread = kiln_broadcast_to(counting(KILN_SHAPE(2, 1)), KILN_SHAPE(2, 3));
    assert_ok(kiln_eval(flipped, mirrored, turned, refolded, spread));
    assert_values(flipped, 6, 5, 4, 3, 2, 1);
    assert_values(mirrored, 3, 2, 1, 6, 5, 4);
    assert_values(turned, 1, 3, 5, 2, 4, 6);
    assert_values(refolded, 1, 4, 2, 5, 3, 6);
    assert_values(spread, 1, 1, 1, 2, 2, 2);
    assert_launches(1);
    ck_assert(!kiln_is_evaluated(x));
}
END_TEST

START_TEST(axes_go_where_they_are_sent)
{
    kiln_array *x = counting(KILN_SHAPE(2, 1, 3, 4));
    assert_shape(kiln_permute_dims(x, KILN_LIST(-1, 0, 2, 1)), KILN_SHAPE(4, 2, 3, 1));
    assert_shape(kiln_moveaxis(x, KILN_LIST(0, -1), KILN_LIST(2, 0)), KILN_SHAPE(4, 1, 2, 3));
    assert_shape(kiln_expand_dims(x), KILN_SHAPE(1, 2, 1, 3, 4));
    assert_shape(kiln_expand_dims(x, KILN_AXES(-1, 3)), KILN_SHAPE(2, 1, 3, 1, 4, 1));
    assert_shape(kiln_squeeze(x), KILN_SHAPE(2, 3, 4));
    assert_shape(kiln_reshape(counting(KILN_SHAPE(0, 3)), KILN_SHAPE(5, -1)), KILN_SHAPE(5, 0));

    kiln_array *pair[2];
    assert_ok(kiln_broadcast_arrays(KILN_ARRAYS(x, counting(KILN_SHAPE(5, 1, 1))), pair));
    assert_shape(pair[0], KILN_SHAPE(2, 5, 3, 4));
    assert_shape(pair[1], KILN_SHAPE(2, 5, 3, 4));
    assert_launches(0);
}
END_TEST

START_TEST(rolls_wrap_round_by_any_amount)
{
    kiln_array *x = counting(KILN_SHAPE(2, 3));
    kiln_array *flat = kiln_abs(kiln_roll(x, KILN_LIST(2)));
    kiln_array *both = kiln_roll(x, KILN_LIST(1, -1), KILN_AXES(0, 1));
    kiln_array *far = kiln_roll(x, KILN_LIST(INT64_MIN, INT64_MAX), KILN_AXES(1, 1));
    assert_ok(kiln_eval(flat, both, far));
    assert_values(flat, 5, 6, 1, 2, 3, 4);
    assert_values(both, 5, 6, 4, 2, 3, 1);
    assert_values(far, 2, 3, 1, 5, 6, 4);
    assert_shape(kiln_roll(counting(KILN_SHAPE(0, 3)), KILN_LIST(1)), KILN_SHAPE(0, 3));
    assert_launches(1);
}
END_TEST

START_TEST(pads_may_be_wider_than_the_array)
{
    kiln_array *x = counting(KILN_SHAPE(3));
    const kiln_list before = KILN_LIST(5);
    const kiln_list after = KILN_LIST(4);
    kiln_array *nines = kiln_pad(x, before, after, .constant_values = KILN_OPERAND(9));
    kiln_array *edge = kiln_pad(x, before, after, .mode = KILN_BOUNDARY_EDGE);
    kiln_array *wrap = kiln_pad(x, before, after, .mode = KILN_BOUNDARY_WRAP);
    kiln_array *reflect = kiln_pad(x, before, after, .mode = KILN_BOUNDARY_REFLECT);
    kiln_array *symmetric = kiln_pad(x, before, after, .mode = KILN_BOUNDARY_SYMMETRIC);
    kiln_array *tiled = kiln_tile(x, KILN_LIST(4));
    assert_ok(kiln_eval(nines, edge, wrap, reflect, symmetric, tiled));
    assert_values(nines, 9, 9, 9, 9, 9, 1, 2, 3, 9, 9, 9, 9);
    assert_values(edge, 1, 1, 1, 1, 1, 1, 2, 3, 3, 3, 3, 3);
    assert_values(wrap, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1);
    assert_values(reflect, 2, 1, 2, 3, 2, 1, 2, 3, 2, 1, 2, 3);
    assert_values(symmetric, 2, 3, 3, 2, 1, 1, 2, 3, 3, 2, 1, 1);
    assert_values(tiled, 1, 2, 3, 1, 2, 3, 1, 2, 3, 1, 2, 3);
    assert_launches(1);

    assert_values(kiln_pad(counting(KILN_SHAPE(0)), KILN_LIST(1), KILN_LIST(1)), 0, 0);
    assert_shape(kiln_tile(x, KILN_LIST(2, 0, 2)), KILN_SHAPE(2, 0, 6));
}
END_TEST

START_TEST(joins_promote_and_fuse)
{
    kiln_array *x = counting(KILN_SHAPE(2));
    kiln_array *bytes = kiln_astype(counting(KILN_SHAPE(2, 2)), KILN_UINT8);
    kiln_array *stacked =
        kiln_stack(KILN_ARRAYS(kiln_negative(x), kiln_zeros_like(x), x), KILN_AXIS(1));
    kiln_array *joined = kiln_concat(
        KILN_ARRAYS(bytes, counting(KILN_SHAPE(2, 0)), kiln_expand_dims(x, KILN_AXIS(1))),
        KILN_AXIS(-1));
    assert_ok(kiln_eval(stacked, joined));
    assert_values(stacked, -1, 0, 1, -2, 0, 2);
    assert_values(joined, 1, 2, 1, 3, 4, 2);
    assert_dtype(joined, KILN_INT32);
    assert_launches(1);

    assert_values(kiln_concat(KILN_ARRAYS(x, bytes), KILN_AXES()), 1, 2, 1, 2, 3, 4);
    kiln_array *columns[3];
    assert_ok(kiln_unstack(joined, columns, 3, KILN_AXIS(1)));
    assert_values(kiln_subtract(columns[1], columns[2]), 1, 2);
}
END_TEST

START_TEST(a_long_stack_holds_one_copy_at_most)
{
    enum {
        ROWS = 600,
        COLUMNS = 1000
    };
    static kiln_array *rows[ROWS];
    for (int i = 0; i < ROWS; i++)
        rows[i] = kiln_full(KILN_SHAPE(COLUMNS), i, .dtype = KILN_INT32);
    kiln_reset_peak_bytes();
    const int64_t before = kiln_get_statistics().peak_bytes;

    kiln_array *x = kiln_stack(kiln_arrays_of(ROWS, rows));
    assert_ok(kiln_wait(x));
    ck_assert_int_lt(kiln_get_statistics().peak_bytes - before, 3 * kiln_size(x) * 4);
    assert_values(kiln_all(kiln_equal(x, kiln_iota(kiln_shape(x), KILN_AXIS(0)))), 1);
}
END_TEST

START_TEST(diagonals_differences_and_windows)
{
    kiln_array *x = counting(KILN_SHAPE(3, 4));
    kiln_array *squares = kiln_square(counting(KILN_SHAPE(4)));
    kiln_array *above = kiln_diagonal(x, .offset = 2);
    kiln_array *swapped = kiln_diagonal(x, .offset = 1, KILN_AXES(1, 0));
    kiln_array *second = kiln_diff(squares, 2);
    assert_ok(kiln_eval(above, swapped, second));
    assert_values(above, 3, 8);
    assert_values(swapped, 5, 10);
    assert_values(second, 2, 2);

    assert_values(kiln_diff(squares, 1, .prepend = kiln_asarray(0)), 1, 3, 5, 7);
    assert_values(kiln_diff(kiln_greater(squares, 5), 1), 0, 1, 0);
    assert_values(kiln_sliding_window_view(squares, KILN_SHAPE(3)), 1, 4, 9, 4, 9, 16);
    assert_shape(kiln_diagonal(x, .offset = INT64_MIN), KILN_SHAPE(0));
    assert_shape(kiln_diff(x, INT64_MAX), KILN_SHAPE(3, 0));
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    kiln_array *x = counting(KILN_SHAPE(2, 3));
    kiln_array *row = counting(KILN_SHAPE(3));
    const kiln_list one = KILN_LIST(1);
    const kiln_list most = KILN_LIST(INT64_MAX);
    assert_error(kiln_reshape(x, KILN_SHAPE(4, -1)), KILN_ERROR_SHAPE, "(2, 3) to (4, -1)");
    assert_error(kiln_reshape(x, KILN_SHAPE(-1, -1)), KILN_ERROR_SHAPE, "more than one -1");
    assert_error(kiln_squeeze(x, KILN_AXIS(1)), KILN_ERROR_SHAPE, "axis 1 of shape (2, 3)");
    assert_error(kiln_expand_dims(x, KILN_AXES(0, 1, 2, 3, 4, 5, 6)), KILN_ERROR_LIMIT, "9 axes");
    assert_error(kiln_broadcast_to(x, KILN_SHAPE(3)), KILN_ERROR_SHAPE, "(2, 3) does not");
    assert_error(kiln_permute_dims(x, KILN_LIST(0, -2)), KILN_ERROR_SHAPE, "kiln_permute_dims");
    assert_error(kiln_permute_dims(x, one), KILN_ERROR_SHAPE, "order of 2 axes");
    assert_error(kiln_moveaxis(x, one, KILN_LIST(0, 1)), KILN_ERROR_SHAPE, "(0, 1)");
    assert_error(kiln_matrix_transpose(row), KILN_ERROR_SHAPE, "(3,)");
    assert_error(kiln_flip(x, KILN_AXIS(2)), KILN_ERROR_SHAPE, "axis 2");
    assert_error(kiln_roll(x, KILN_LIST(1, 2, 3), KILN_AXES(0, 1)), KILN_ERROR_SHAPE, "(1, 2, 3)");
    assert_error(kiln_tile(x, KILN_LIST(-1)), KILN_ERROR_ARGUMENT, "(-1,)");
    assert_error(kiln_tile(x, most), KILN_ERROR_LIMIT, "too many");
    assert_error(kiln_pad(x, one, KILN_LIST(-1)), KILN_ERROR_ARGUMENT, "negative");
    assert_error(kiln_pad(x, most, most), KILN_ERROR_LIMIT, "too many");
    assert_error(kiln_pad(x, one, KILN_LIST(1, 2, 3)), KILN_ERROR_SHAPE, "(1, 2, 3)");
    assert_error(kiln_pad(x, one, one, .mode = (kiln_boundary)9), KILN_ERROR_ARGUMENT, "9");
    assert_error(kiln_pad(counting(KILN_SHAPE(0)), one, one, .mode = KILN_BOUNDARY_WRAP),
                 KILN_ERROR_SHAPE, "empty");
    assert_error(kiln_concat(KILN_ARRAYS(x, row)), KILN_ERROR_SHAPE, "(2, 3) and (3,)");
    assert_error(kiln_stack(KILN_ARRAYS(x, kiln_transpose(x))), KILN_ERROR_SHAPE, "(3, 2)");
    assert_error(kiln_concat(kiln_arrays_of(0, NULL)), KILN_ERROR_ARGUMENT, "at least one");
    assert_error(kiln_diagonal(row), KILN_ERROR_SHAPE, "axis 1");
    assert_error(kiln_diff(x, -1), KILN_ERROR_ARGUMENT, "-1");
    assert_error(kiln_sliding_window_view(row, KILN_SHAPE(4)), KILN_ERROR_SHAPE, "window of 4");

    kiln_array *rows[3];
    ck_assert_int_eq(kiln_unstack(x, rows, 3), KILN_ERROR_SHAPE);
    assert_error(rows[2], KILN_ERROR_SHAPE, "3 slices");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("view");
    TCase *tests = test_case(suite, "view");
    tcase_add_test(tests, reorderings_fuse_into_one_kernel);
    tcase_add_test(tests, axes_go_where_they_are_sent);
    tcase_add_test(tests, rolls_wrap_round_by_any_amount);
    tcase_add_test(tests, pads_may_be_wider_than_the_array);
    tcase_add_test(tests, joins_promote_and_fuse);
    tcase_add_test(tests, a_long_stack_holds_one_copy_at_most);
    tcase_add_test(tests, diagonals_differences_and_windows);
    tcase_add_test(tests, bad_arguments_are_named);
    return suite;
}
