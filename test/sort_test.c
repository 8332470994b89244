#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- A stable sort on the host ---- */

struct entry {
    long double key;
    int64_t origin;
};

static int compare_keys(long double a, long double b)
{
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

static int compare_entries(const void *first, const void *second, void *descending)
{
    const struct entry *a = first;
    const struct entry *b = second;
    const int order = compare_keys(a->key, b->key) * (*(bool *)descending ? -1 : 1);
    return order ? order : (a->origin > b->origin) - (a->origin < b->origin);
}

static long double key_at(const void *data, kiln_dtype dtype, int64_t i)
{
    switch (dtype) {
    case KILN_FLOAT32:
        return ((const float *)data)[i];
    case KILN_FLOAT64:
        return ((const double *)data)[i];
    case KILN_INT64:
        return ((const int64_t *)data)[i];
    case KILN_UINT32:
        return ((const uint32_t *)data)[i];
    default:
        return ((const int16_t *)data)[i];
    }
}

/* Sorts (outer, length, inner) along its middle axis, and compares bit for bit. */
static void check_sorts(const void *data, kiln_dtype dtype, kiln_list shape, bool descending)
{
    const int64_t length = shape.items[1];
    const int64_t inner = shape.items[2];
    const size_t count = (size_t)(shape.items[0] * length * inner);
    const size_t bytes = kiln_dtype_size(dtype);
    struct entry *row = calloc((size_t)length, sizeof *row);
    int64_t *order = calloc(count, sizeof *order);
    char *sorted = calloc(count, bytes);

    for (int64_t number = 0; number < shape.items[0] * inner; number++) {
        const int64_t first = number / inner * length * inner + number % inner;
        for (int64_t i = 0; i < length; i++)
            row[i] = (struct entry){key_at(data, dtype, first + i * inner), i};
        qsort_r(row, (size_t)length, sizeof *row, compare_entries, &descending);
        for (int64_t i = 0; i < length; i++) {
            order[first + i * inner] = row[i].origin;
            memcpy(sorted + (first + i * inner) * bytes,
                   (const char *)data + (first + row[i].origin * inner) * bytes, bytes);
        }
    }

    kiln_array *x = kiln_from_host(data, dtype, shape);
    assert_bits(kiln_sort(x, KILN_AXIS(1), .descending = descending), dtype, sorted, count);
    assert_bits(kiln_argsort(x, KILN_AXIS(1), .descending = descending), KILN_INT64, order, count);
    free(row);
    free(order);
    free(sorted);
}

/* Random bits, with many repeats and, for floats, every kind of special value among them. */
static void check_random_sorts(kiln_dtype dtype, kiln_list shape, bool descending)
{
    static const double specials[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY, 1, -1};
    const int64_t count = shape.items[0] * shape.items[1] * shape.items[2];
    const size_t bytes = kiln_dtype_size(dtype);
    char *data = calloc((size_t)count, bytes);
    for (int64_t i = 0; i < count; i++) {
        const uint64_t choice = sample_bits(1, i) % 32;
        const uint64_t bits = sample_bits(2, choice < 16 ? (int64_t)choice : i);
        memcpy(data + i * bytes, &bits, bytes);
        if (dtype == KILN_FLOAT32 && choice < COUNT_OF(specials))
            ((float *)data)[i] = (float)specials[choice];
        if (dtype == KILN_FLOAT64 && choice < COUNT_OF(specials))
            ((double *)data)[i] = specials[choice];
    }
    check_sorts(data, dtype, shape, descending);
    free(data);
}

/* ---- Sorting ---- */

/* Either side of the vectors, the groups, the limits of short rows, and the tiles of long ones. */
static const int64_t lengths[] = {1,   2,    3,    7,    8,    9,    16,   17,   33,    255,  256,
                                  257, 1024, 1025, 3839, 4096, 4097, 7680, 7681, 16385, 70001};

START_TEST(rows_of_every_length)
{
    const int64_t length = lengths[_i];
    check_random_sorts(KILN_FLOAT32, KILN_SHAPE(2 + 3000 / length, length, 1), false);
}
END_TEST

START_TEST(columns_descending)
{
    check_random_sorts(KILN_FLOAT32, KILN_SHAPE(3, 37, 50), true);
    check_random_sorts(KILN_FLOAT32, KILN_SHAPE(2, 5000, 3), true);
}
END_TEST

START_TEST(other_widths_of_key)
{
    static const kiln_dtype types[] = {KILN_INT16, KILN_UINT32, KILN_INT64, KILN_FLOAT64};
    const kiln_dtype dtype = device_has(types[_i]) ? types[_i] : KILN_INT64;
    check_random_sorts(dtype, KILN_SHAPE(5, 100, 1), false);

    check_random_sorts(dtype, KILN_SHAPE(2, 9001, 1), dtype == KILN_INT16);
}
END_TEST

START_TEST(narrow_types_sort_as_their_values_do)
{
    static const kiln_dtype types[] = {KILN_BOOL, KILN_INT8, KILN_FLOAT16};
    double *values = sample_integers(3, 5000, -100, 100);
    if (types[_i] == KILN_FLOAT16)
        memcpy(values, (double[]){NAN, INFINITY, -0.0, 0x1p-24, -INFINITY, -0x1p-24},
               6 * sizeof *values);
    kiln_array *x = array_of(values, types[_i], KILN_SHAPE(1, 5000, 1));
    kiln_array *wide = kiln_astype(x, KILN_FLOAT32);
    assert_ok(kiln_eval(wide));
    assert_same(kiln_astype(kiln_sort(x, KILN_AXIS(1)), KILN_FLOAT32),
                kiln_sort(wide, KILN_AXIS(1)), 0);
    free(values);
}
END_TEST

START_TEST(complex_numbers_sort_as_in_numpy)
{
    const float parts[] = {NAN, NAN, 1, NAN, NAN, 0, 2, -1, 0, NAN, 1, 5, 1, -5};
    kiln_array *x = kiln_from_host(parts, KILN_COMPLEX64, KILN_SHAPE(7));
    assert_values(kiln_argsort(x), 6, 5, 3, 4, 1, 2, 0);
    assert_values(kiln_searchsorted(kiln_sort(x), x), 6, 4, 5, 2, 3, 1, 0);
}
END_TEST

START_TEST(a_short_sort_fuses_both_ways)
{
    kiln_array *x = VECTOR_OF(KILN_FLOAT32, 9, 3, -4, 1, -2);
    kiln_array *sorted = kiln_sort(kiln_abs(kiln_flip(kiln_slice(x, KILN_FROM(1)))));
    assert_values(kiln_multiply(sorted, 2), 2, 4, 6, 8);
    assert_launches(1);
}
END_TEST

START_TEST(a_long_sort_of_bytes_takes_one_pass)
{
    double *values = sample_integers(3, 5000, -100, 100);
    assert_ok(kiln_eval(kiln_sort(array_of(values, KILN_INT8, KILN_SHAPE(5000)))));
    assert_launches(5);
    free(values);
}
END_TEST

START_TEST(sorts_refuse_bad_axes)
{
    kiln_array *x = kiln_zeros(KILN_SHAPE(2, 0));
    assert_shape(kiln_argsort(x), KILN_SHAPE(2, 0));
    assert_dtype(kiln_argsort(x), KILN_INT64);
    assert_error(kiln_sort(x, KILN_AXIS(2)), KILN_ERROR_SHAPE, "kiln_sort");
    assert_error(kiln_sort(x, KILN_AXES(0, 1)), KILN_ERROR_SHAPE, "one axis");
    assert_error(kiln_top_k(x, 1).indices, KILN_ERROR_ARGUMENT, "cannot take 1 of the 0");
}
END_TEST

/* ---- Selection and searching ---- */

START_TEST(top_k_prefers_the_earlier)
{
    kiln_array *x =
        kiln_reshape(VECTOR_OF(KILN_FLOAT32, 1, 5, 5, 2, 7, NAN, 7, 0), KILN_SHAPE(2, 4));
    const kiln_top_k_result top = kiln_top_k(x, 2);
    assert_values(top.values, 5, 5, NAN, 7);
    assert_values(top.indices, 1, 2, 1, 0);
    assert_values(kiln_top_k(x, 1, KILN_AXIS(0), .smallest = true).values, 1, 5, 5, 0);
}
END_TEST

START_TEST(medians)
{
    kiln_array *x = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 4, 1, 9, 2, NAN, 3), KILN_SHAPE(2, 3));
    assert_values(kiln_median(x, KILN_AXIS(1)), 4, NAN);
    assert_values(kiln_median(x, KILN_AXIS(0)), 3, NAN, 6);
    assert_shape(kiln_median(x, .keepdims = true), KILN_SHAPE(1, 1));
    assert_values(kiln_median(VECTOR_OF(KILN_INT8, 127, 126, -3, 127)), 126.5);
    assert_values(kiln_median(kiln_zeros(KILN_SHAPE(0))), NAN);
}
END_TEST

START_TEST(searches_agree_with_counting)
{
    enum {
        QUERIES = 1500
    };
    double *queries = sample_integers(4, QUERIES, -1, 400);
    double sorted[1025];
    for (size_t i = 0; i < COUNT_OF(sorted); i++)
        sorted[i] = floor((double)i / 3);

    static const int64_t counts[] = {2, 3, 4, 1023, 1024, 1025};
    for (size_t trial = 0; trial < COUNT_OF(counts); trial++) {
        double expected[QUERIES];
        for (int i = 0; i < QUERIES; i++)
            expected[i] = fmin(fmax(3 * (queries[i] + _i), 0), (double)counts[trial]);
        kiln_array *places =
            kiln_searchsorted(array_of(sorted, KILN_INT32, KILN_SHAPE(counts[trial])),
                              array_of(queries, KILN_INT32, KILN_SHAPE(QUERIES)),
                              .side = _i ? KILN_SIDE_RIGHT : KILN_SIDE_LEFT);
        mark_launches();
        assert_close(places, expected, QUERIES, 0);
        assert_launches(1);
    }
    free(queries);
}
END_TEST

START_TEST(searches_take_numbers_and_sorters)
{
    kiln_array *x = VECTOR_OF(KILN_INT8, 30, 10, 20);
    assert_values(kiln_searchsorted(x, 20.5, .sorter = VECTOR_OF(KILN_INT32, 1, 2, 0)), 2);
    assert_error(kiln_searchsorted(x, 20.5, .sorter = VECTOR_OF(KILN_INT32, 3, 3, 3)),
                 KILN_ERROR_INDEX, "out of range");
    assert_values(kiln_searchsorted(VECTOR_OF(KILN_INT8, 1, 2), 1000), 2);
    assert_values(kiln_searchsorted(kiln_zeros(KILN_SHAPE(0)), x), 0, 0, 0);
    assert_error(kiln_searchsorted(kiln_zeros(KILN_SHAPE(2, 2)), x), KILN_ERROR_SHAPE, "(2, 2)");
}
END_TEST

/* ---- Lengths that depend on the data ---- */

START_TEST(nonzero_gives_coordinates)
{
    kiln_array *x = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 0, NAN, -0.0, 2, 0, 3), KILN_SHAPE(2, 3));
    const kiln_nonzero_result found = kiln_nonzero(x);
    ck_assert_uint_eq(found.count, 2);
    assert_values(found.items[0], 0, 1, 1);
    assert_values(found.items[1], 1, 0, 2);
    assert_shape(kiln_flatnonzero(VECTOR_OF(KILN_FLOAT32, 0, 0)), KILN_SHAPE(0));
    assert_error(kiln_nonzero(kiln_ones(KILN_SHAPE())).items[0], KILN_ERROR_SHAPE, "one axis");
}
END_TEST

START_TEST(nonzero_of_many)
{
    enum {
        COUNT = 40001
    };
    double *values = sample_integers(5, COUNT, 0, 1);
    kiln_array *found = kiln_flatnonzero(array_of(values, KILN_FLOAT32, KILN_SHAPE(COUNT)));
    size_t count = 0;
    for (int i = 0; i < COUNT; i++) {
        if (values[i] != 0)
            values[count++] = i;
    }
    assert_close(found, values, count, 0);
    free(values);
}
END_TEST

START_TEST(unique_keeps_each_nan)
{
    kiln_array *x =
        kiln_reshape(VECTOR_OF(KILN_FLOAT32, 3, NAN, -0.0, 3, 0, NAN), KILN_SHAPE(2, 3));
    const kiln_unique_all_result all = kiln_unique_all(x);
    assert_values(all.values, 0, 3, NAN, NAN);
    assert_values(all.indices, 2, 0, 1, 5);
    assert_values(all.counts, 2, 2, 1, 1);
    assert_values(all.inverse_indices, 1, 2, 0, 1, 0, 3);
    assert_shape(all.inverse_indices, KILN_SHAPE(2, 3));

    assert_same(kiln_unique_values(x), all.values, 0);
    assert_same(kiln_unique_counts(x).counts, all.counts, 0);
    assert_same(kiln_unique_inverse(x).inverse_indices, all.inverse_indices, 0);
    assert_shape(kiln_unique_all(kiln_zeros(KILN_SHAPE(0, 2))).inverse_indices, KILN_SHAPE(0, 2));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sort");
    TCase *sorting = test_case(suite, "sorting");
    tcase_add_loop_test(sorting, rows_of_every_length, 0, COUNT_OF(lengths));
    tcase_add_test(sorting, columns_descending);
    tcase_add_loop_test(sorting, other_widths_of_key, 0, 4);
    tcase_add_loop_test(sorting, narrow_types_sort_as_their_values_do, 0, 3);
    tcase_add_test(sorting, complex_numbers_sort_as_in_numpy);
    tcase_add_test(sorting, a_short_sort_fuses_both_ways);
    tcase_add_test(sorting, a_long_sort_of_bytes_takes_one_pass);
    tcase_add_test(sorting, sorts_refuse_bad_axes);

    TCase *selection = test_case(suite, "selection");
    tcase_add_test(selection, top_k_prefers_the_earlier);
    tcase_add_test(selection, medians);
    tcase_add_loop_test(selection, searches_agree_with_counting, 0, 2);
    tcase_add_test(selection, searches_take_numbers_and_sorters);
    tcase_add_test(selection, nonzero_gives_coordinates);
    tcase_add_test(selection, nonzero_of_many);
    tcase_add_test(selection, unique_keeps_each_nan);
    return suite;
}
