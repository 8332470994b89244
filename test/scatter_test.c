#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

struct problem {
    int64_t targets, inner, entries;
    kiln_dtype dtype;
};

/* Few and many entries, and targets that do and do not fit on chip. A CPU's cores share
 * out the targets of the last two. */
static const struct problem problems[] = {
    {5, 1, 64, KILN_FLOAT32},      {5, 1, 65, KILN_FLOAT32},          {300, 1, 20001, KILN_FLOAT32},
    {7, 259, 100, KILN_FLOAT32},   {7, 3, 20001, KILN_INT32},         {9000, 1, 20001, KILN_INT32},
    {2048, 1, 40000, KILN_INT64},  {4097, 1, 9000, KILN_INT64},       {50, 2, 100, KILN_INT16},
    {101, 17, 4001, KILN_FLOAT32}, {1100001, 1, 70001, KILN_FLOAT32},
};

static void check_scatter(struct problem p, bool adds)
{
    double *base = sample_integers(1, p.targets * p.inner, -9, 9);
    double *indices = sample_integers(2, p.entries, -p.targets, p.targets - 1);
    double *values = sample_integers(3, p.entries * p.inner, -9, 9);
    kiln_array *x = array_of(base, p.dtype, KILN_SHAPE(p.targets, p.inner));
    kiln_array *picks = array_of(indices, KILN_INT32, KILN_SHAPE(p.entries));
    kiln_array *given = array_of(values, p.dtype, KILN_SHAPE(p.entries, p.inner));

    for (int64_t i = 0; i < p.entries * p.inner; i++) {
        double *cell =
            &base[modulo((int64_t)indices[i / p.inner], p.targets) * p.inner + i % p.inner];
        *cell = values[i] + (adds ? *cell : 0);
    }
    kiln_array *changed =
        adds ? kiln_scatter_add(x, picks, given) : kiln_assign(x, given, KILN_AT(picks));
    assert_close(changed, base, (size_t)(p.targets * p.inner), 0);
    free(base);
    free(indices);
    free(values);
}

START_TEST(duplicates_add_up)
{
    check_scatter(problems[_i], true);
}
END_TEST

START_TEST(the_last_duplicate_wins)
{
    check_scatter(problems[_i], false);
}
END_TEST

START_TEST(wide_sums_carry)
{
    const int64_t big = 0x1FFFFFFFF;
    kiln_array *x = kiln_zeros(KILN_SHAPE(_i ? 5000 : 2), .dtype = KILN_INT64);
    kiln_array *sums = kiln_scatter_add(x, kiln_ones(KILN_SHAPE(3000), .dtype = KILN_INT32), big);
    assert_bits(kiln_slice(sums, KILN_UNTIL(2)), KILN_INT64, ((int64_t[]){0, 3000 * big}), 2);
}
END_TEST

START_TEST(float_sums_repeat_bit_for_bit)
{
    enum {
        ENTRIES = 20001,
        TARGETS = 300
    };
    double *indices = sample_integers(1, ENTRIES, 0, TARGETS - 1);
    double *values = sample_integers(2, ENTRIES, -16000000, 16000000);
    float first[TARGETS];
    for (int run = 0; run < 3; run++) {
        kiln_array *sums = kiln_scatter_add(kiln_zeros(KILN_SHAPE(TARGETS), .dtype = KILN_FLOAT32),
                                            array_of(indices, KILN_INT32, KILN_SHAPE(ENTRIES)),
                                            array_of(values, KILN_FLOAT32, KILN_SHAPE(ENTRIES)));
        if (run == 0)
            assert_ok(kiln_to_host(sums, first, KILN_FLOAT32, TARGETS));
        else
            assert_bits(sums, KILN_FLOAT32, first, TARGETS);
    }
    free(indices);
    free(values);
}
END_TEST

START_TEST(a_scatter_reuses_a_buffer_that_nothing_else_sees)
{
    const kiln_list shapes[] = {KILN_SHAPE(6), KILN_SHAPE(3, 2), KILN_SHAPE(3, 2, 2)};
    const double zeros[12] = {0};
    kiln_array *index = VECTOR_OF(KILN_INT32, 1, 1);
    kiln_array *x = NULL;
    for (int step = 0; step < 4; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&x, x ? kiln_scatter_add(x, index, 1) : array_of(zeros, KILN_FLOAT32, shapes[_i]));
        kiln_scope_close(scope);
        assert_ok(kiln_eval(x));
    }
    assert_launches(3);

    assert_ok(kiln_eval(kiln_scatter_add(x, index, 100)));
    double expected[12] = {0};
    const int64_t inner = kiln_size(x) / kiln_length(x, 0);
    for (int64_t i = inner; i < 2 * inner; i++)
        expected[i] = 6;
    assert_close(x, expected, (size_t)kiln_size(x), 0);
    kiln_release(x);
}
END_TEST

START_TEST(any_axis_and_any_shape_of_indices)
{
    kiln_array *x = kiln_zeros(KILN_SHAPE(2, 3), .dtype = KILN_FLOAT32);
    kiln_array *indices = kiln_reshape(VECTOR_OF(KILN_UINT8, 2, 0, 2, 2), KILN_SHAPE(2, 2));
    kiln_array *values = kiln_reshape(VECTOR_OF(KILN_FLOAT32, 1, 2, 10, 20), KILN_SHAPE(2, 1, 2));
    assert_values(kiln_scatter_add(x, indices, values, KILN_AXIS(1)), 2, 0, 4, 20, 0, 40);
}
END_TEST

START_TEST(scatters_refuse_what_does_not_fit)
{
    kiln_array *x = VECTOR_OF(KILN_INT32, 1, 2, 3);
    assert_error(kiln_scatter_add(x, VECTOR_OF(KILN_INT32, 0, 3), 1), KILN_ERROR_INDEX,
                 "out of range");
    assert_error(kiln_scatter_add(x, VECTOR_OF(KILN_INT32, -4, 0), 1), KILN_ERROR_INDEX,
                 "out of range");
    assert_error(kiln_scatter_add(kiln_zeros(KILN_SHAPE(0)), x, 1), KILN_ERROR_INDEX, "length 0");
    assert_error(kiln_scatter_add(x, x, 0.5), KILN_ERROR_TYPE, "cannot add float");
    assert_error(kiln_scatter_add(x, VECTOR_OF(KILN_FLOAT32, 0), 1), KILN_ERROR_TYPE, "integers");
    assert_error(kiln_scatter_add(x, x, VECTOR_OF(KILN_INT32, 1, 2)), KILN_ERROR_SHAPE,
                 "broadcast");
}
END_TEST

/* ---- Bins ---- */

START_TEST(bincounts)
{
    kiln_array *x = VECTOR_OF(KILN_INT32, 3, 0, 3, 1);
    assert_values(kiln_bincount(x), 1, 1, 0, 2);
    assert_dtype(kiln_bincount(x), KILN_INT64);
    assert_values(kiln_bincount(x, .minlength = 5), 1, 1, 0, 2, 0);
    assert_values(kiln_bincount(x, .weights = VECTOR_OF(KILN_FLOAT32, 0.5, 1, 2, 4)), 1, 4, 0, 2.5);
    assert_values(kiln_bincount(kiln_slice(x, KILN_UNTIL(0)), .minlength = 2), 0, 0);
    assert_error(kiln_bincount(x, .length = 3), KILN_ERROR_INDEX, "out of range");
    assert_error(kiln_bincount(VECTOR_OF(KILN_INT32, 3, -1, 3, 1)), KILN_ERROR_INDEX,
                 "out of range");
    assert_error(kiln_bincount(VECTOR_OF(KILN_FLOAT32, 1)), KILN_ERROR_TYPE, "integers");
    assert_error(kiln_bincount(x, .weights = VECTOR_OF(KILN_FLOAT32, 1)), KILN_ERROR_SHAPE,
                 "weights");
}
END_TEST

/* Thirds are not exact in binary, so many of these values lie within rounding of an edge. */
START_TEST(counts_agree_with_the_edges)
{
    enum {
        COUNT = 20000,
        BINS = 30
    };
    double *values = sample_integers(1, COUNT, -5, 35);
    for (int i = 0; i < COUNT; i++)
        values[i] = nextafterf((float)(values[i] / 3), (float)(values[i] / 3 + i % 3 - 1));
    kiln_array *x = array_of(values, KILN_FLOAT32, KILN_SHAPE(COUNT));
    const kiln_histogram_result equal = kiln_histogram(x, BINS, .low = 0, .high = 10);

    float edges[BINS + 1];
    double expected[BINS] = {0};
    assert_ok(kiln_to_host(equal.edges, edges, KILN_FLOAT32, BINS + 1));
    for (int i = 0; i < COUNT; i++) {
        for (int bin = 0; bin < BINS; bin++)
            expected[bin] +=
                values[i] >= edges[bin] &&
                (values[i] < edges[bin + 1] || (bin == BINS - 1 && values[i] == edges[BINS]));
    }
    mark_launches();
    assert_close(equal.counts, expected, BINS, 0);
    ck_assert_int_le(launches_since_mark(), 2);
    assert_close(kiln_histogram(x, equal.edges).counts, expected, BINS, 0);
    free(values);
}
END_TEST

START_TEST(histograms)
{
    kiln_array *x = VECTOR_OF(KILN_INT32, 1, 2, 2, 5);
    assert_values(kiln_histogram(x, 2).counts, 3, 1);
    assert_values(kiln_histogram(x, 2).edges, 1, 3, 5);
    assert_values(kiln_histogram(x, VECTOR_OF(KILN_INT32, 2, 3, 9), .weights = x).counts, 4, 5);
    assert_error(kiln_histogram(x, VECTOR_OF(KILN_INT32, 2, 1, 9)).counts, KILN_ERROR_ARGUMENT,
                 "do not rise");
    assert_error(kiln_histogram(x, 0).edges, KILN_ERROR_ARGUMENT, "positive integer");
    assert_error(kiln_histogram(x, 2, .low = 1, .high = NAN).counts, KILN_ERROR_ARGUMENT, "finite");
    assert_values(kiln_histogram(VECTOR_OF(KILN_FLOAT32, NAN, 1, INFINITY), 2, .high = 1).counts, 0,
                  1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("scatter");
    TCase *scatters = test_case(suite, "scatters");
    tcase_add_loop_test(scatters, duplicates_add_up, 0, COUNT_OF(problems));
    tcase_add_loop_test(scatters, the_last_duplicate_wins, 0, 4);
    tcase_add_loop_test(scatters, wide_sums_carry, 0, 2);
    tcase_add_test(scatters, float_sums_repeat_bit_for_bit);
    tcase_add_loop_test(scatters, a_scatter_reuses_a_buffer_that_nothing_else_sees, 0, 3);
    tcase_add_test(scatters, any_axis_and_any_shape_of_indices);
    tcase_add_test(scatters, scatters_refuse_what_does_not_fit);

    TCase *bins = test_case(suite, "bins");
    tcase_add_test(bins, bincounts);
    tcase_add_test(bins, counts_agree_with_the_edges);
    tcase_add_test(bins, histograms);
    return suite;
}
