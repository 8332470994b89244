/* Slices, gathers and assignment. Expected values are NumPy's. */
#include "test/support/test.h"

#define INTEGERS(...)                                                                              \
    kiln_from_host((const int64_t[]){__VA_ARGS__}, KILN_INT64, KILN_SHAPE(KILN_COUNT_(__VA_ARGS__)))

/* 0, 1, 2, ... in this shape, stored. */
static kiln_array *stored(kiln_list shape)
{
    float values[120];
    for (int i = 0; i < (int)COUNT_OF(values); i++)
        values[i] = (float)i;
    return kiln_from_host(values, KILN_FLOAT32, shape);
}

START_TEST(ranges_clamp_and_compose)
{
    kiln_array *x = stored(KILN_SHAPE(10));
    kiln_array *tail = kiln_slice(x, KILN_RANGE(-3, 99));
    kiln_array *back = kiln_slice(x, KILN_STEP(99, -99, -4));
    kiln_array *twice = kiln_slice(kiln_slice(x, KILN_EVERY(-2)), KILN_EVERY(-2));
    kiln_array *column = kiln_slice(stored(KILN_SHAPE(3, 4)), KILN_ELLIPSIS, KILN_AT(-1));
    assert_ok(kiln_eval(tail, back, twice, column));
    assert_values(tail, 7, 8, 9);
    assert_values(back, 9, 5, 1);
    assert_values(twice, 1, 5, 9);
    assert_values(column, 3, 7, 11);

    assert_values(kiln_slice(x, KILN_STEP(2, INT64_MAX, INT64_MAX)), 2);
    assert_values(kiln_slice(x, KILN_EVERY(INT64_MIN)), 9);
    assert_shape(kiln_slice(x, KILN_RANGE(5, 2)), KILN_SHAPE(0));
    assert_shape(kiln_slice(x, KILN_NEW_AXIS, KILN_ALL, KILN_NEW_AXIS), KILN_SHAPE(1, 10, 1));
}
END_TEST

START_TEST(a_slice_computes_only_what_it_shows)
{
    kiln_array *squares = kiln_square(kiln_arange(0, INT64_C(1) << 36, 1));
    assert_values(kiln_slice(squares, KILN_RANGE(10, 13)), 100, 121, 144);
    assert_launches(1);
}
END_TEST

START_TEST(index_arrays_take_numpys_places)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3, 4, 5));
    kiln_array *i = kiln_zeros(KILN_SHAPE(7), .dtype = KILN_UINT8);
    kiln_array *j = kiln_zeros(KILN_SHAPE(6, 1), .dtype = KILN_INT16);
    assert_shape(kiln_slice(x, KILN_ALL, KILN_AT(i), KILN_AT(j)), KILN_SHAPE(2, 6, 7, 5));
    assert_shape(kiln_slice(x, KILN_ALL, KILN_AT(i), KILN_ALL, KILN_AT(j)), KILN_SHAPE(6, 7, 2, 4));
    assert_shape(kiln_slice(x, KILN_AT(0), KILN_ALL, KILN_AT(i)), KILN_SHAPE(7, 3, 5));
    assert_shape(kiln_slice(x, KILN_ALL, KILN_AT(0), KILN_AT(i)), KILN_SHAPE(2, 7, 5));
    assert_shape(kiln_slice(x, KILN_ALL, KILN_ALL, KILN_AT(i), KILN_ELLIPSIS, KILN_AT(i)),
                 KILN_SHAPE(7, 2, 3));
    assert_shape(kiln_take(x, j, KILN_AXIS(2)), KILN_SHAPE(2, 3, 6, 1, 5));
    assert_launches(0);
}
END_TEST

START_TEST(gathers_fuse)
{
    kiln_array *x = kiln_multiply(stored(KILN_SHAPE(3, 4)), 10);
    kiln_array *pairs = kiln_slice(x, KILN_AT(INTEGERS(0, -1, 1)), KILN_AT(INTEGERS(-1, 0, 2)));
    kiln_array *flat = kiln_take(x, INTEGERS(11, -12, 5));
    kiln_array *along =
        kiln_squeeze(kiln_take_along_axis(x, kiln_reshape(INTEGERS(3, -4, 1), KILN_SHAPE(3, 1))));
    assert_ok(kiln_eval(pairs, flat, along));
    assert_values(pairs, 30, 80, 60);
    assert_values(flat, 110, 0, 50);
    assert_values(along, 30, 40, 90);
    assert_launches(1);
}
END_TEST

START_TEST(each_axis_is_checked_by_itself)
{
    /* Row 0, column 4 would be a fine position in the flattened array. */
    kiln_array *x = stored(KILN_SHAPE(3, 4));
    assert_error(kiln_slice(x, KILN_AT(INTEGERS(0, 0)), KILN_AT(INTEGERS(1, 4))), KILN_ERROR_INDEX,
                 "range");
    assert_error(kiln_take(x, INTEGERS(0, -13)), KILN_ERROR_INDEX, "range");
    assert_error(kiln_take(x, INTEGERS(0, INT64_C(1) << 32)), KILN_ERROR_INDEX, "range");
    assert_error(kiln_take(x, kiln_astype(INTEGERS(0, -1), KILN_UINT64)), KILN_ERROR_INDEX,
                 "range");
    assert_error(kiln_assign(x, 1, KILN_AT(INTEGERS(0, 3))), KILN_ERROR_INDEX, "range");
    assert_values(x, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
}
END_TEST

START_TEST(masks_select_and_repeats_spread)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3));
    assert_values(kiln_slice(x, KILN_AT(kiln_greater(x, 2))), 3, 4, 5);
    assert_shape(kiln_slice(x, KILN_AT(kiln_greater(x, 9))), KILN_SHAPE(0));
    assert_values(kiln_repeat(x, 2, KILN_AXIS(0)), 0, 1, 2, 0, 1, 2, 3, 4, 5, 3, 4, 5);
    assert_values(kiln_repeat(x, INTEGERS(2, 0, 1), KILN_AXIS(1)), 0, 0, 2, 3, 3, 5);
    assert_error(kiln_repeat(x, INTEGERS(2, -7, 9), KILN_AXIS(1)), KILN_ERROR_ARGUMENT, "-7");
    assert_error(kiln_repeat(x, INTEGERS(INT64_MAX, INT64_MAX, 3), KILN_AXIS(1)), KILN_ERROR_LIMIT,
                 "too many");
    assert_shape(kiln_repeat(stored(KILN_SHAPE(1, 2, 1, 2, 1, 2, 1, 2)), 3, KILN_AXIS(-1)),
                 KILN_SHAPE(1, 2, 1, 2, 1, 2, 1, 6));
}
END_TEST

START_TEST(assignment_leaves_its_operand_alone)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3));
    kiln_array *backwards = kiln_assign(x, INTEGERS(7, 8), KILN_ALL, KILN_EVERY(-2));
    kiln_array *reversed = kiln_assign(x, kiln_flip(x), KILN_ALL);
    kiln_array *one = kiln_assign(x, 9, KILN_AT(-1), KILN_NEW_AXIS, KILN_AT(0));
    assert_ok(kiln_eval(backwards, reversed, one));
    assert_values(backwards, 8, 1, 7, 8, 4, 7);
    assert_values(reversed, 5, 4, 3, 2, 1, 0);
    assert_values(one, 0, 1, 2, 9, 4, 5);
    assert_values(kiln_assign(x, 9, KILN_RANGE(1, 1)), 0, 1, 2, 3, 4, 5);
    assert_values(x, 0, 1, 2, 3, 4, 5);
}
END_TEST

START_TEST(a_number_under_a_mask_does_not_wait)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3));
    const int64_t waits = kiln_get_statistics().host_waits;
    kiln_array *clipped = kiln_assign(x, -1, KILN_AT(kiln_greater(x, 3)));
    ck_assert_int_eq(kiln_get_statistics().host_waits, waits);
    assert_values(clipped, 0, 1, 2, 3, -1, -1);
    assert_launches(1);
}
END_TEST

START_TEST(the_last_duplicate_wins)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3));
    assert_values(kiln_assign(x, stored(KILN_SHAPE(3, 1)), KILN_AT(INTEGERS(1, 0, -1))), 1, 1, 1, 2,
                  2, 2);
    assert_values(kiln_assign(x, INTEGERS(7, 8, 9), KILN_ALL, KILN_AT(INTEGERS(2, 0, 2))), 8, 1, 9,
                  8, 4, 9);
    assert_values(kiln_assign(x, INTEGERS(7, 8), KILN_AT(kiln_greater(x, 3))), 0, 1, 2, 3, 7, 8);
}
END_TEST

/* Updates a row at a time, by an integer or by an index array, and evaluates after each update or
 * never. Whatever copies the array shows as a second one in memory. */
START_TEST(row_updates_happen_in_place)
{
    enum {
        ROWS = 1000,
        COLUMNS = 2000
    };
    const bool evaluates = _i > 0;
    const bool by_array = _i > 1;
    kiln_scope making = kiln_scope_open();
    kiln_array *x = kiln_keep(kiln_zeros(KILN_SHAPE(ROWS, COLUMNS), .dtype = KILN_INT32));
    assert_ok(kiln_wait(x));
    kiln_scope_close(making);
    kiln_reset_peak_bytes();
    const int64_t before = kiln_get_statistics().peak_bytes;

    for (int row = 0; row < ROWS; row++) {
        kiln_scope step = kiln_scope_open();
        kiln_set(&x, kiln_assign(x, row, by_array ? KILN_AT(INTEGERS(row)) : KILN_AT(row)));
        kiln_scope_close(step);
        if (evaluates)
            assert_ok(kiln_eval(x));
    }
    assert_ok(kiln_wait(x));
    ck_assert_int_lt(kiln_get_statistics().peak_bytes - before, ROWS * COLUMNS);
    assert_values(kiln_all(kiln_equal(x, kiln_iota(kiln_shape(x), KILN_AXIS(0)))), 1);
    kiln_release(x);
}
END_TEST

START_TEST(bad_indices_are_named)
{
    kiln_array *x = stored(KILN_SHAPE(2, 3));
    kiln_array *two = INTEGERS(0, 1);
    assert_error(kiln_slice(x, KILN_ALL, KILN_AT(-4)), KILN_ERROR_INDEX,
                 "kiln_slice: index -4 is out of range for axis 1, of length 3");
    assert_error(kiln_slice(x, KILN_AT(UINT64_MAX)), KILN_ERROR_INDEX, "18446744073709551615");
    assert_error(kiln_slice(x, KILN_ALL, KILN_ALL, KILN_ALL), KILN_ERROR_INDEX, "3 indices");
    assert_error(kiln_slice(x, KILN_ELLIPSIS, KILN_ELLIPSIS), KILN_ERROR_INDEX, "one ellipsis");
    assert_error(kiln_slice(x, KILN_EVERY(0)), KILN_ERROR_ARGUMENT, "step");
    assert_error(kiln_slice(x, KILN_AT(x)), KILN_ERROR_TYPE, "float32");
    assert_error(kiln_slice(x, KILN_AT(kiln_eye(-1, 1))), KILN_ERROR_SHAPE, "kiln_eye");
    assert_error((kiln_slice)(x, 1, NULL), KILN_ERROR_ARGUMENT, "null");
    assert_error(kiln_slice(x, KILN_ALL, KILN_AT(kiln_less(two, 1))), KILN_ERROR_SHAPE,
                 "mask of shape (2,)");
    assert_error(kiln_slice(x, KILN_AT(two), KILN_AT(INTEGERS(0, 1, 2))), KILN_ERROR_SHAPE,
                 "(2,) and (3,)");
    assert_error(kiln_assign(x, two, KILN_AT(0)), KILN_ERROR_SHAPE, "(2,) does not broadcast");
    assert_error(kiln_take(stored(KILN_SHAPE(0)), two), KILN_ERROR_INDEX, "length 0");
    assert_error(kiln_take(x, two, KILN_AXES(0, 1)), KILN_ERROR_SHAPE, "one axis");
    assert_error(kiln_take_along_axis(x, two), KILN_ERROR_SHAPE, "(2,)");
    assert_error(kiln_repeat(x, -1), KILN_ERROR_ARGUMENT, "-1");
    assert_error(kiln_repeat(x, INT64_MAX), KILN_ERROR_LIMIT, "too many");
    assert_error(kiln_repeat(x, 1.5), KILN_ERROR_TYPE, "integers");
    assert_error(kiln_repeat(x, two), KILN_ERROR_SHAPE, "axis of 6");
}
END_TEST

/* A table with an entry for every byte needs no check, but one entry fewer does. */
START_TEST(bytes_are_checked_against_short_tables)
{
    assert_values(kiln_compute("(2*arange(256))[array([0, 255], dtype=uint8)]"), 0, 510);
    assert_error(kiln_compute("(2*arange(255))[array([0, 255], dtype=uint8)]"), KILN_ERROR_INDEX,
                 "range");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("index");
    TCase *reading = test_case(suite, "reading");
    tcase_add_test(reading, ranges_clamp_and_compose);
    tcase_add_test(reading, bytes_are_checked_against_short_tables);
    tcase_add_test(reading, a_slice_computes_only_what_it_shows);
    tcase_add_test(reading, index_arrays_take_numpys_places);
    tcase_add_test(reading, gathers_fuse);
    tcase_add_test(reading, each_axis_is_checked_by_itself);
    tcase_add_test(reading, masks_select_and_repeats_spread);
    tcase_add_test(reading, bad_indices_are_named);
    TCase *assigning = test_case(suite, "assigning");
    tcase_add_test(assigning, assignment_leaves_its_operand_alone);
    tcase_add_test(assigning, a_number_under_a_mask_does_not_wait);
    tcase_add_test(assigning, the_last_duplicate_wins);
    tcase_add_loop_test(assigning, row_updates_happen_in_place, 0, 3);
    return suite;
}
