#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

/* Small whole numbers make every product exact, in any order. */
struct problem {
    int64_t batch, rows, depth, columns;
};

static double *host_product(const double *a, const double *b, struct problem p)
{
    double *c = calloc((size_t)(p.batch * p.rows * p.columns) + 1, sizeof *c);
    for (int64_t row = 0; row < p.batch * p.rows; row++) {
        const double *matrix = b + row / p.rows * p.depth * p.columns;
        for (int64_t k = 0; k < p.depth; k++) {
            for (int64_t column = 0; column < p.columns; column++)
                c[row * p.columns + column] +=
                    a[row * p.depth + k] * matrix[k * p.columns + column];
        }
    }
    return c;
}

/* The same values, stored by columns. */
static kiln_array *by_columns(kiln_array *x)
{
    kiln_array *stored = kiln_matrix_transpose(x);
    assert_ok(kiln_eval(stored));
    return kiln_matrix_transpose(stored);
}

/* Returns the number of launches. */
static int64_t check_product(struct problem p, kiln_dtype dtype, bool transposed)
{
    double *a = sample_integers(1, p.batch * p.rows * p.depth, -3, 3);
    double *b = sample_integers(2, p.batch * p.depth * p.columns, -3, 3);
    double *expected = host_product(a, b, p);
    kiln_array *left = array_of(a, dtype, KILN_SHAPE(p.batch, p.rows, p.depth));
    kiln_array *right = array_of(b, dtype, KILN_SHAPE(p.batch, p.depth, p.columns));
    kiln_array *product =
        transposed ? kiln_matmul(by_columns(left), by_columns(right)) : kiln_matmul(left, right);

    mark_launches();
    assert_dtype(product, dtype);
    assert_shape(product, KILN_SHAPE(p.batch, p.rows, p.columns));
    assert_close(kiln_real(product), expected, (size_t)kiln_size(product), 0);
    free(a);
    free(b);
    free(expected);
    return launches_since_mark();
}

/* Either side of the vectors, patches, panels, slabs, bands and blocks of both kinds of device. */
static const struct problem problems[] = {
    {1, 7, 3, 5},       {1, 32, 16, 32},    {1, 33, 17, 31},    {3, 63, 15, 65},
    {1, 64, 128, 64},   {1, 191, 129, 255}, {2, 193, 127, 257}, {1, 260, 132, 388},
    {40, 132, 20, 136}, {40, 129, 9, 131},  {1, 50, 70, 1},     {1, 1, 70, 50},
    {100, 3, 3, 3},     {1, 20, 1, 30},     {1, 389, 300, 3},   {3, 197, 9, 7},
    {5, 13, 64, 8},     {1, 5, 15, 530},    {1, 205, 5, 515},   {2, 3, 70, 547},
    {1, 13, 33, 512},
};

START_TEST(products_of_many_shapes)
{
    ck_assert_int_eq(check_product(problems[_i], KILN_FLOAT32, false), 1);
}
END_TEST

START_TEST(operands_stored_by_columns)
{
    ck_assert_int_eq(check_product((struct problem){2, 196, 140, 260}, KILN_FLOAT32, true), 1);
    ck_assert_int_eq(check_product((struct problem){2, 67, 19, 35}, KILN_FLOAT32, true), 1);
    ck_assert_int_eq(check_product((struct problem){2, 199, 37, 6}, KILN_FLOAT32, true), 1);
    ck_assert_int_eq(check_product((struct problem){2, 5, 37, 301}, KILN_FLOAT32, true), 1);
}
END_TEST

START_TEST(a_long_depth_is_cut_into_parts)
{
    ck_assert_int_gt(check_product((struct problem){1, 9, 5003, 10}, KILN_FLOAT32, false), 1);
}
END_TEST

START_TEST(other_types)
{
    static const kiln_dtype types[] = {KILN_INT16, KILN_INT64, KILN_FLOAT16, KILN_FLOAT64};
    check_product((struct problem){1, 70, 70, 133}, device_has(types[_i]) ? types[_i] : KILN_INT32,
                  false);
}
END_TEST

/* A CPU takes the depth of the first in runs, and reads the right operand of the second in place.
 */
START_TEST(thin_products_of_other_types)
{
    const kiln_dtype dtype = _i ? KILN_COMPLEX64 : KILN_INT16;
    check_product((struct problem){1, 37, 23, 3}, dtype, false);
    check_product((struct problem){1, 6, 41, 300}, dtype, false);
}
END_TEST

START_TEST(integers_wrap_and_bools_do_not)
{
    kiln_array *hundreds = kiln_full(KILN_SHAPE(8, 8), 101, .dtype = KILN_INT8);
    assert_same(kiln_matmul(hundreds, hundreds),
                kiln_full(KILN_SHAPE(8, 8), -56, .dtype = KILN_INT8), 0);
    kiln_array *truths = kiln_ones(KILN_SHAPE(256), .dtype = KILN_BOOL);
    assert_values(kiln_matmul(truths, truths), 1);
}
END_TEST

START_TEST(complex_products)
{
    const kiln_dtype dtype = _i && device_has(KILN_COMPLEX128) ? KILN_COMPLEX128 : KILN_COMPLEX64;
    const struct problem p = {1, 35, 37, 70};
    double *a = sample_integers(1, p.rows * p.depth, -3, 3);
    double *b = sample_integers(2, p.depth * p.columns, -3, 3);
    double *real = host_product(a, b, p);
    double expected[35 * 70 * 2];
    /* (1 + 2i) (3 - i) = 5 + 5i, and either sign wrong gives something else. */
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        expected[i] = 5 * real[i / 2];

    kiln_array *left =
        kiln_multiply(array_of(a, dtype, KILN_SHAPE(p.rows, p.depth)), KILN_COMPLEX(1, 2));
    kiln_array *right =
        kiln_multiply(array_of(b, dtype, KILN_SHAPE(p.depth, p.columns)), KILN_COMPLEX(3, -1));
    assert_close(kiln_matmul(left, right), expected, COUNT_OF(expected), 0);
    free(a);
    free(b);
    free(real);
}
END_TEST

START_TEST(an_infinity_at_the_edge_stays_in_its_row)
{
    kiln_array *ones = kiln_ones(KILN_SHAPE(7, 7), .dtype = KILN_FLOAT32);
    kiln_array *a = kiln_assign(ones, INFINITY, KILN_AT(6), KILN_AT(6));
    assert_ok(kiln_eval(a, ones));
    kiln_array *product = kiln_matmul(a, ones);
    assert_ok(kiln_eval(product));
    assert_values(kiln_slice(product, KILN_ALL, KILN_AT(6)), 7, 7, 7, 7, 7, 7, INFINITY);
}
END_TEST

START_TEST(views_and_what_follows_are_fused)
{
    const struct problem p = {1, 20, 12, 24};
    double *a = sample_integers(1, p.rows * p.depth, -3, 3);
    double *b = sample_integers(2, p.depth * p.columns, -3, 3);
    double *expected = host_product(a, b, p);
    for (int64_t i = 0; i < p.rows * p.columns; i++)
        expected[i] = fmax(b[i % p.columns] - expected[i], 0);

    kiln_array *left =
        kiln_flip(array_of(a, KILN_FLOAT32, KILN_SHAPE(p.rows, p.depth)), KILN_AXIS(1));
    kiln_array *right = array_of(b, KILN_FLOAT32, KILN_SHAPE(p.depth, p.columns));
    kiln_array *product = kiln_matmul(kiln_negative(left), kiln_flip(right, KILN_AXIS(0)));
    kiln_array *layer = kiln_maximum(kiln_add(product, kiln_slice(right, KILN_AT(0))), 0);
    assert_close(layer, expected, (size_t)(p.rows * p.columns), 0);
    assert_launches(1);
    free(a);
    free(b);
    free(expected);
}
END_TEST

START_TEST(batches_broadcast_and_vectors_drop_their_axis)
{
    kiln_array *a = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 1, 2, 3, 4), KILN_SHAPE(2, 1, 1, 2));
    kiln_array *b = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 1, 0, 0, 1, 1, 1), KILN_SHAPE(3, 2, 1));
    kiln_array *v = VECTOR_OF(KILN_FLOAT32, 1, 10);
    assert_shape(kiln_matmul(a, b), KILN_SHAPE(2, 3, 1, 1));
    assert_values(kiln_matmul(a, b), 1, 2, 3, 3, 4, 7);
    assert_shape(kiln_matmul(a, v), KILN_SHAPE(2, 1, 1));
    assert_values(kiln_matmul(a, v), 21, 43);
    assert_shape(kiln_matmul(v, b), KILN_SHAPE(3, 1));
    assert_shape(kiln_matmul(v, v), KILN_SHAPE());
    assert_values(kiln_matmul(kiln_ones(KILN_SHAPE(2, 0)), kiln_ones(KILN_SHAPE(0, 1))), 0, 0);
    assert_shape(kiln_matmul(kiln_ones(KILN_SHAPE(0, 9, 9)), kiln_ones(KILN_SHAPE(9, 9))),
                 KILN_SHAPE(0, 9, 9));
}
END_TEST

START_TEST(vecdot_tensordot_and_outer)
{
    kiln_array *x = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 1, 2, 3, 4, 5, 6), KILN_SHAPE(2, 3));
    kiln_array *v = VECTOR_OF(KILN_FLOAT32, 1, 10);
    assert_values(kiln_vecdot(x, v, KILN_AXIS(0)), 41, 52, 63);
    assert_values(kiln_vecdot(kiln_multiply(v, KILN_COMPLEX(0, 1)), v), 0, -101);
    assert_values(kiln_tensordot(x, kiln_transpose(x), KILN_LIST(1, 0), KILN_LIST(0, 1)), 91);
    assert_values(kiln_tensordot(x, v, KILN_LIST(-2), KILN_LIST(0)), 41, 52, 63);
    assert_shape(kiln_tensordot(x, v, KILN_LIST(), KILN_LIST()), KILN_SHAPE(2, 3, 2));
    assert_values(kiln_outer(v, v), 1, 10, 10, 100);
}
END_TEST

START_TEST(products_refuse_bad_shapes)
{
    kiln_array *x = kiln_ones(KILN_SHAPE(2, 3));
    assert_error(kiln_matmul(x, x), KILN_ERROR_SHAPE,
                 "kiln_matmul: shapes (2, 3) and (2, 3) do not align");
    assert_error(kiln_matmul(x, kiln_ones(KILN_SHAPE())), KILN_ERROR_SHAPE, "at least one axis");
    assert_error(kiln_matmul(kiln_ones(KILN_SHAPE(2, 1, 1)), kiln_ones(KILN_SHAPE(3, 1, 1))),
                 KILN_ERROR_SHAPE, "broadcast");
    assert_error(kiln_vecdot(x, kiln_ones(KILN_SHAPE(1))), KILN_ERROR_SHAPE, "3 is not 1");
    assert_error(kiln_tensordot(x, x, KILN_LIST(0), KILN_LIST(1)), KILN_ERROR_SHAPE, "2 is not 3");
    assert_error(kiln_tensordot(x, x, KILN_LIST(0), KILN_LIST()), KILN_ERROR_SHAPE, "cannot pair");
    ck_assert_int_eq(kiln_transpose_in_place(&x), KILN_ERROR_SHAPE);
    assert_shape(x, KILN_SHAPE(2, 3));
}
END_TEST

/* ---- Transposes in place ---- */

static const int64_t sides[] = {2, 31, 32, 33, 100};

START_TEST(a_transpose_takes_no_memory)
{
    const int64_t side = sides[_i];
    const kiln_list shape = _i % 2 ? KILN_SHAPE(side, side) : KILN_SHAPE(2, side, side);
    const int64_t count = (shape.count - 1) * side * side;
    double *values = sample_integers(1, count, 0, 1000000);
    double *expected = calloc((size_t)count, sizeof *expected);
    for (int64_t i = 0; i < count; i++)
        expected[i] = values[i / (side * side) * side * side + i % side * side + i / side % side];

    const kiln_scope scope = kiln_scope_open();
    kiln_array *x = kiln_keep(array_of(values, KILN_FLOAT32, shape));
    kiln_scope_close(scope);
    assert_ok(kiln_transpose_in_place(&x));
    assert_close(x, expected, (size_t)count, 0);
    assert_launches(1);
    kiln_release(x);
    free(values);
    free(expected);
}
END_TEST

START_TEST(a_transpose_leaves_other_names_alone)
{
    const float parts[] = {1, 2, 3, 4, 5, 6, 7, 8};
    kiln_array *other = kiln_from_host(parts, KILN_COMPLEX64, KILN_SHAPE(2, 2));
    kiln_array *x = kiln_keep(other);
    assert_ok(kiln_transpose_in_place(&x));
    assert_values(x, 1, 2, 5, 6, 3, 4, 7, 8);
    assert_values(other, 1, 2, 3, 4, 5, 6, 7, 8);
    kiln_release(x);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("linalg");
    TCase *products = test_case(suite, "products");
    tcase_add_loop_test(products, products_of_many_shapes, 0, COUNT_OF(problems));
    tcase_add_test(products, operands_stored_by_columns);
    tcase_add_test(products, a_long_depth_is_cut_into_parts);
    tcase_add_loop_test(products, other_types, 0, 4);
    tcase_add_loop_test(products, thin_products_of_other_types, 0, 2);
    tcase_add_test(products, integers_wrap_and_bools_do_not);
    tcase_add_loop_test(products, complex_products, 0, 2);
    tcase_add_test(products, an_infinity_at_the_edge_stays_in_its_row);
    tcase_add_test(products, views_and_what_follows_are_fused);
    tcase_add_test(products, batches_broadcast_and_vectors_drop_their_axis);
    tcase_add_test(products, vecdot_tensordot_and_outer);
    tcase_add_test(products, products_refuse_bad_shapes);

    TCase *transposes = test_case(suite, "transposes");
    tcase_add_loop_test(transposes, a_transpose_takes_no_memory, 0, COUNT_OF(sides));
    tcase_add_test(transposes, a_transpose_leaves_other_names_alone);
    return suite;
}
