#include "test/support/samples.h"
#include "test/support/test.h"

#include <stdlib.h>

#define INDICES(...) VECTOR_OF(KILN_INT32, __VA_ARGS__)
#define FLOATS(...) VECTOR_OF(KILN_FLOAT32, __VA_ARGS__)

enum {
    ROWS = 131,
    COLUMNS = 300,
    SIZE = ROWS * COLUMNS,
};

/* Rows of every length from none to all, the first and last among the empty ones. */
static double *sample_matrix(void)
{
    double *values = sample_integers(1, SIZE, 1, 9);
    for (int i = 0; i < SIZE; i++) {
        if ((int)(sample_bits(2, i) % 144) >= i / COLUMNS % 13 * (i / COLUMNS % 13))
            values[i] = 0;
    }
    return values;
}

START_TEST(every_format_converts_to_every_other)
{
    double *values = sample_matrix();
    kiln_array *dense = array_of(values, KILN_FLOAT32, KILN_SHAPE(ROWS, COLUMNS));
    const kiln_sparse matrix = kiln_sparse_from_dense(dense, _i);
    assert_same(kiln_sparse_to_dense(matrix), dense, 0);

    for (kiln_sparse_format format = KILN_CSR; format <= KILN_CSC; format++) {
        const kiln_sparse converted = kiln_sparse_convert(matrix, format);
        const kiln_sparse direct = kiln_sparse_from_dense(dense, format);
        ck_assert_int_eq(converted.format, format);
        assert_same(converted.values, direct.values, 0);
        assert_same(converted.rows, direct.rows, 0);
        assert_same(converted.columns, direct.columns, 0);
    }
    assert_same(kiln_sparse_to_dense(kiln_sparse_convert(matrix, KILN_COO)), dense, 0);
    free(values);
}
END_TEST

START_TEST(the_parts_are_those_of_scipy)
{
    kiln_array *dense = kiln_reshape(FLOATS(0, 4, 0, 5, 0, 6), KILN_SHAPE(2, 3));
    const kiln_sparse csr = kiln_sparse_from_dense(dense, KILN_CSR);
    assert_values(csr.values, 4, 5, 6);
    assert_values(csr.columns, 1, 0, 2);
    assert_values(csr.rows, 0, 1, 3);
    assert_dtype(csr.rows, KILN_INT32);

    const kiln_sparse transposed = kiln_sparse_keep(kiln_sparse_transpose(csr));
    ck_assert_int_eq(transposed.format, KILN_CSC);
    assert_values(kiln_sparse_to_dense(transposed), 0, 5, 4, 0, 0, 6);
    kiln_sparse_release(transposed);
}
END_TEST

START_TEST(parts_may_be_views_and_duplicates_add)
{
    kiln_array *values = kiln_slice(FLOATS(9, 9, 4, 5, 6), KILN_FROM(2));
    kiln_array *columns = kiln_slice(INDICES(7, 1, 7, 2, 7, 2), KILN_STEP(1, 6, 2));
    kiln_array *starts = kiln_flip(VECTOR_OF(KILN_UINT8, 3, 1, 0));
    assert_values(kiln_csr_to_dense(values, columns, starts, KILN_SHAPE(2, 3)), 0, 4, 0, 0, 0, 11);
    assert_values(kiln_coo_to_dense(values, INDICES(1, 0, 0), columns, KILN_SHAPE(2, 3)), 0, 0, 11,
                  0, 4, 0);
}
END_TEST

START_TEST(products_agree_with_dense_ones)
{
    const int64_t width = _i ? 5 : 1;
    double *values = sample_matrix();
    double *factors = sample_integers(3, COLUMNS * width, -9, 9);
    double expected[ROWS * 5] = {0};
    for (int64_t i = 0; i < SIZE * width; i++)
        expected[i / width / COLUMNS * width + i % width] +=
            values[i / width] * factors[i % (COLUMNS * width)];

    kiln_array *dense = array_of(values, KILN_FLOAT32, KILN_SHAPE(ROWS, COLUMNS));
    kiln_array *x =
        array_of(factors, KILN_FLOAT32, _i ? KILN_SHAPE(COLUMNS, width) : KILN_SHAPE(COLUMNS));
    const kiln_sparse csr = kiln_sparse_from_dense(dense, KILN_CSR);
    mark_launches();
    assert_close(kiln_sparse_matmul(csr, x), expected, (size_t)(ROWS * width), 0);
    assert_launches(1);
    if (width == 1)
        assert_close(kiln_sparse_matmul(kiln_sparse_from_dense(dense, KILN_CSC), x), expected, ROWS,
                     0);
    free(values);
    free(factors);
}
END_TEST

START_TEST(a_matrix_with_no_entries)
{
    const kiln_sparse empty =
        kiln_sparse_from_dense(kiln_reshape(FLOATS(0, 0, 0, 0), KILN_SHAPE(2, 2)), KILN_CSR);
    assert_values(empty.rows, 0, 0, 0);
    assert_values(kiln_sparse_to_dense(empty), 0, 0, 0, 0);
    assert_values(kiln_sparse_to_dense(kiln_sparse_convert(empty, KILN_COO)), 0, 0, 0, 0);
    assert_values(kiln_sparse_matmul(empty, FLOATS(1, 2)), 0, 0);
    assert_error(kiln_csr_to_dense(empty.values, empty.columns, INDICES(0, 1, 0), KILN_SHAPE(2, 2)),
                 KILN_ERROR_INDEX, "starts");
    assert_shape(
        kiln_sparse_to_dense(kiln_sparse_from_dense(kiln_zeros(KILN_SHAPE(0, 3)), KILN_CSR)),
        KILN_SHAPE(0, 3));
}
END_TEST

static const struct {
    double columns[3];
    double starts[4];
    const char *words;
} broken[] = {
    {{0, 1, 2}, {1, 1, 2, 3}, "starts"},        {{0, 1, 2}, {0, 2, 1, 3}, "starts"},
    {{0, 1, 2}, {0, 1, 2, 2}, "starts"},        {{0, 1, 2}, {0, 1, 2, 4}, "starts"},
    {{0, 1, 2}, {0, -1000000, 2, 3}, "starts"}, {{0, 1, 2}, {0, 1000000, 2, 3}, "starts"},
    {{0, 3, 2}, {0, 1, 2, 3}, "out of range"},  {{0, 1, -1}, {0, 1, 2, 3}, "out of range"},
};

START_TEST(broken_parts_are_found_on_the_device)
{
    const kiln_sparse matrix =
        kiln_csr(FLOATS(1, 2, 3), array_of(broken[_i].columns, KILN_INT32, KILN_SHAPE(3)),
                 array_of(broken[_i].starts, KILN_INT32, KILN_SHAPE(4)), KILN_SHAPE(3, 3));
    assert_error(kiln_sparse_to_dense(matrix), KILN_ERROR_INDEX, broken[_i].words);
    assert_error(kiln_sparse_matmul(matrix, FLOATS(1, 2, 3)), KILN_ERROR_INDEX, broken[_i].words);
}
END_TEST

START_TEST(wrong_lengths_and_types_are_refused_at_once)
{
    kiln_array *values = FLOATS(1, 2);
    kiln_array *two = INDICES(0, 1);
    const kiln_list shape = KILN_SHAPE(2, 2);
    assert_error(kiln_csr(values, two, two, shape).values, KILN_ERROR_SHAPE,
                 "kiln_csr: the row starts have length 2");
    assert_error(kiln_csc_to_dense(values, INDICES(0), INDICES(0, 1, 2), shape), KILN_ERROR_SHAPE,
                 "the rows have length 1");
    assert_error(kiln_csc(values, two, two, KILN_SHAPE(2)).rows, KILN_ERROR_SHAPE, "two axes");
    assert_error(kiln_coo(values, values, two, shape).columns, KILN_ERROR_TYPE, "integers");
    assert_error(kiln_coo(values, two, two, KILN_SHAPE(0, 2)).values, KILN_ERROR_INDEX,
                 "empty axis");
    assert_error(kiln_sparse_matmul(kiln_coo(values, two, two, shape), FLOATS(1)), KILN_ERROR_SHAPE,
                 "do not align");
    assert_error(kiln_sparse_from_dense(values, KILN_CSR).values, KILN_ERROR_SHAPE,
                 "needs a matrix");
    assert_error(kiln_sparse_to_dense((kiln_sparse){0}), KILN_ERROR_ARGUMENT,
                 "kiln_sparse_to_dense");
    assert_launches(0);
    assert_error(kiln_coo_to_dense(values, INDICES(0, 2), two, shape), KILN_ERROR_INDEX,
                 "out of range");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sparse");
    TCase *sparse = test_case(suite, "sparse");
    tcase_add_loop_test(sparse, every_format_converts_to_every_other, KILN_CSR, KILN_COO + 1);
    tcase_add_test(sparse, the_parts_are_those_of_scipy);
    tcase_add_test(sparse, parts_may_be_views_and_duplicates_add);
    tcase_add_loop_test(sparse, products_agree_with_dense_ones, 0, 2);
    tcase_add_test(sparse, a_matrix_with_no_entries);
    tcase_add_loop_test(sparse, broken_parts_are_found_on_the_device, 0, COUNT_OF(broken));
    tcase_add_test(sparse, wrong_lengths_and_types_are_refused_at_once);
    return suite;
}
