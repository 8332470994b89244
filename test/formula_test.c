/* The C interface of formulas and .npy files. test/reference/ has the language and the format. */
#include "test/support/test.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static kiln_array *vector(void)
{
    return kiln_from_host((const float[]){1, 2, 3}, KILN_FLOAT32, KILN_SHAPE(3));
}

START_TEST(computes_with_arrays_and_weak_numbers)
{
    kiln_array *y = kiln_compute("d = x*k; d + 1", KILN_BIND("x", vector()), KILN_BIND("k", 0.5));
    assert_launches(0);
    assert_dtype(y, KILN_FLOAT32);
    assert_values(y, 1.5, 2, 2.5);
    assert_launches(1);
}
END_TEST

START_TEST(a_list_may_be_empty_or_end_in_a_comma)
{
    assert_values(kiln_compute("arange(2)"), 0, 1);
    assert_values(kiln_compute("k + 1", KILN_BIND("k", 2), ), 3);
    assert_error(kiln_concat(KILN_ARRAYS(vector(), )), KILN_ERROR_ARGUMENT, "NULL");
}
END_TEST

START_TEST(applies_one_formula_many_times)
{
    kiln_formula *formula;
    assert_ok(kiln_formula_parse("x*k + 1, x", &formula));
    for (int k = 0; k < 3; k++) {
        kiln_array *results[3];
        size_t count = COUNT_OF(results);
        assert_ok(kiln_formula_apply(
            formula, KILN_BINDINGS(KILN_BIND("x", vector()), KILN_BIND("k", k)), results, &count));
        ck_assert_uint_eq(count, 2);
        assert_values(results[0], k + 1, 2 * k + 1, 3 * k + 1);
        assert_values(results[1], 1, 2, 3);
    }
    kiln_formula_free(formula);
}
END_TEST

START_TEST(says_how_much_room_the_results_need)
{
    kiln_formula *formula;
    assert_ok(kiln_formula_parse("unstack(x)", &formula));
    kiln_array *result;
    size_t count = 1;
    const kiln_status status =
        kiln_formula_apply(formula, KILN_BINDINGS(KILN_BIND("x", vector())), &result, &count);
    ck_assert_int_eq(status, KILN_ERROR_ARGUMENT);
    ck_assert_uint_eq(count, 3);
    ck_assert_ptr_null(result);
    kiln_formula_free(formula);
}
END_TEST

START_TEST(passes_on_the_first_cause)
{
    kiln_array *broken = kiln_error_array(KILN_ERROR_SHAPE, "the first cause");
    assert_error(kiln_compute("x + 1", KILN_BIND("x", broken)), KILN_ERROR_SHAPE, "first cause");
    assert_error(kiln_compute("x + 1", KILN_BIND("x", (kiln_array *)NULL)), KILN_ERROR_ARGUMENT,
                 "'x' is NULL");
    assert_error(kiln_compute("x", KILN_BIND(NULL, 1)), KILN_ERROR_ARGUMENT, "no name");
    assert_error(kiln_compute(NULL, KILN_BIND("x", 1)), KILN_ERROR_ARGUMENT, "NULL");
    assert_error(kiln_compute("x +", KILN_BIND("x", 1)), KILN_ERROR_FORMULA, "column 4");
    assert_error(kiln_compute("x, x", KILN_BIND("x", 1)), KILN_ERROR_ARGUMENT, "2 results");
    assert_error(kiln_compute("()", KILN_BIND("x", 1)), KILN_ERROR_FORMULA, "no result");
}
END_TEST

START_TEST(reads_numbers)
{
    kiln_operand number;
    assert_ok(kiln_parse_number("-3", &number));
    ck_assert(number.kind == KILN_OPERAND_INT && number.as.integer == -3);
    assert_ok(kiln_parse_number("2-0.5j", &number));
    ck_assert(number.kind == KILN_OPERAND_COMPLEX && number.imaginary == -0.5);
    ck_assert_int_ne(kiln_parse_number("x.npy", &number), KILN_OK);
    ck_assert_int_ne(kiln_parse_number("sum", &number), KILN_OK);
}
END_TEST

START_TEST(saves_and_loads)
{
    char path[] = P_tmpdir "/kiln-test-XXXXXX";
    close(mkstemp(path));
    assert_ok(kiln_save_npy(vector(), path));
    kiln_array *broken = kiln_error_array(KILN_ERROR_SHAPE, "the first cause");
    ck_assert_int_eq(kiln_save_npy(broken, path), KILN_ERROR_SHAPE);
    assert_same(kiln_load_npy(path), vector(), 0);

    unlink(path);
    assert_error(kiln_load_npy(path), KILN_ERROR_FILE, path);
    assert_error(kiln_load_npy(NULL), KILN_ERROR_ARGUMENT, "NULL");
    ck_assert_int_eq(kiln_save_npy(vector(), NULL), KILN_ERROR_ARGUMENT);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("formula");
    TCase *calls = test_case(suite, "calls");
    tcase_add_test(calls, computes_with_arrays_and_weak_numbers);
    tcase_add_test(calls, a_list_may_be_empty_or_end_in_a_comma);
    tcase_add_test(calls, applies_one_formula_many_times);
    tcase_add_test(calls, says_how_much_room_the_results_need);
    tcase_add_test(calls, passes_on_the_first_cause);
    tcase_add_test(calls, reads_numbers);
    tcase_add_test(calls, saves_and_loads);
    return suite;
}
