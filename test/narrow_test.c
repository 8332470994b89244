/* Narrow elements and narrow matrices, which a GPU takes special care to move as whole vectors.
 * Nearly all run with a GPU's shapes. The matrices hold integers from 0 to 120. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 1 << 21
};

struct matrix {
    int64_t rows;
    int64_t columns;
    kiln_dtype dtype;
    enum disguise disguise;
};

static double expected[MOST_VALUES];

/* They rise unevenly along both axes, so that running maxima keep changing, and extremes tie. */
static double value_at(struct matrix shape, int64_t row, int64_t column)
{
    const uint64_t noise = (uint64_t)(row * shape.columns + column) * 0x9E3779B97F4A7C15U >> 40;
    const int64_t trend = 50 * row / shape.rows + 50 * column / shape.columns;
    return (double)(trend + (int64_t)(noise % 21));
}

static kiln_array *stored(struct matrix shape)
{
    static float values[MOST_VALUES];
    ck_assert_int_le(shape.rows * shape.columns, MOST_VALUES);
    for (int64_t i = 0; i < shape.rows * shape.columns; i++)
        values[i] = (float)value_at(shape, i / shape.columns, i % shape.columns);
    kiln_array *matrix = kiln_astype(
        kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(shape.rows, shape.columns)), shape.dtype);
    return stored_for_disguise(matrix, shape.disguise);
}

static void assert_gives(const char *formula, kiln_array *a, int64_t count)
{
    assert_close(kiln_compute(formula, KILN_BIND("a", a)), expected, count, 0);
}

/* ---- Scans ---- */

static const struct matrix few_columns[] = {
    {70001, 3, KILN_FLOAT16, AS_GPU}, /* the last part ends inside a vector */
    {90001, 5, KILN_UINT8, AS_GPU},
    {30011, 33, KILN_FLOAT32, AS_GPU}, /* more parts than a window, with several for each member */
    {9001, 17, KILN_INT64, AS_GPU},
    {15001, 99, KILN_UINT8, AS_GPU}, /* a group's size is not a power of two */
};

/* It reads from an odd offset, and has a broadcast on either side of the scan. */
START_TEST(few_columns_are_scanned)
{
    const struct matrix shape = few_columns[_i];
    for (int64_t column = 0; column < shape.columns; column++) {
        const double first = value_at(shape, 0, column);
        double greatest = 0;
        for (int64_t row = 1; row < shape.rows; row++) {
            greatest = fmax(greatest, value_at(shape, row, column) + first);
            expected[(row - 1) * shape.columns + column] = greatest - first;
        }
    }
    assert_gives("cumulative_max(a[1:] + a[0], axis=0) - a[0]", stored(shape),
                 (shape.rows - 1) * shape.columns);
    ck_assert_int_le(launches_since_mark(), 2);
}
END_TEST

START_TEST(few_columns_are_summed_upwards)
{
    const struct matrix shape = few_columns[2 + _i];
    for (int64_t column = 0; column < shape.columns; column++) {
        double sum = 0;
        for (int64_t row = shape.rows - 1; row >= 0; row--)
            expected[row * shape.columns + column] = sum += value_at(shape, row, column);
    }
    assert_gives("cumulative_sum(a[::-1], axis=0)[::-1]", stored(shape),
                 shape.rows * shape.columns);
}
END_TEST

/* Their bytes stay four to a word. */
static const struct matrix byte_columns[] = {
    {5003, 301, KILN_INT8, AS_GPU},        /* rows begin anywhere, and parts outnumber a window */
    {701, 1603, KILN_UINT8, AS_GPU},       /* in wider groups */
    {20011, 72, KILN_UINT8, AS_SMALL_GPU}, /* aligned, and in two launches */
};

/* A sum wraps round, and so depends on every element before it. */
START_TEST(columns_of_bytes_are_scanned)
{
    const struct matrix shape = byte_columns[_i];
    const int64_t size = shape.rows * shape.columns;
    kiln_array *a = stored(shape);
    for (int64_t i = 0; i < size; i++) {
        const double value = 120 - value_at(shape, i / shape.columns, i % shape.columns);
        expected[i] = i < shape.columns ? value : fmin(expected[i - shape.columns], value);
    }
    assert_gives("cumulative_min(120 - a, axis=0)", a, size);
    for (int64_t i = 0; i < size; i++) {
        const double value = value_at(shape, i / shape.columns, i % shape.columns);
        expected[i] = i < shape.columns ? value : fmod(expected[i - shape.columns] + value, 256);
    }
    assert_gives("cumulative_sum(astype(a, uint8), axis=0, dtype=uint8)", a, size);
}
END_TEST

static const struct matrix turned[] = {
    {1072, 528, KILN_UINT8, AS_GPU},        /* a batch and a bit */
    {528, 1072, KILN_INT8, AS_GPU},         /* so many lines that groups are wider */
    {20016, 16, KILN_INT8, AS_GPU},         /* few lines, which look back */
    {4808, 40, KILN_FLOAT16, AS_SMALL_GPU}, /* few lines, in two launches */
};

START_TEST(a_turned_operand_is_scanned)
{
    const struct matrix shape = turned[_i];
    for (int64_t column = 0; column < shape.columns; column++) {
        double greatest = 0;
        for (int64_t row = 0; row < shape.rows; row++) {
            greatest = fmax(greatest, value_at(shape, row, column));
            expected[column * shape.rows + row] = greatest;
        }
    }
    assert_gives("cumulative_max(a.T, axis=1)", stored(shape), shape.rows * shape.columns);
}
END_TEST

START_TEST(a_scan_is_turned)
{
    const struct matrix shape = {turned[_i].columns, turned[_i].rows, turned[_i].dtype,
                                 turned[_i].disguise};
    for (int64_t row = 0; row < shape.rows; row++) {
        double greatest = 0;
        for (int64_t column = 0; column < shape.columns; column++) {
            greatest = fmax(greatest, value_at(shape, row, column));
            expected[column * shape.rows + row] = greatest;
        }
    }
    assert_gives("cumulative_max(a, axis=1).T", stored(shape), shape.rows * shape.columns);
}
END_TEST

/* ---- Folds ---- */

static const struct matrix many_columns[] = {
    {2003, 203, KILN_UINT8, AS_GPU},      /* the last vector of columns overlaps its neighbour */
    {1501, 128, KILN_INT8, AS_SMALL_GPU}, /* aligned, so in long batches */
    {1001, 67, KILN_INT16, AS_GPU},
    {1001, 208, KILN_UINT8, AS_IT_IS}, /* a CPU packs a byte and its place in 16 bits */
    {7, 30000, KILN_INT8, AS_IT_IS},   /* in one sweep */
};

START_TEST(the_first_extreme_of_each_column)
{
    const struct matrix shape = many_columns[_i];
    for (int64_t column = 0; column < shape.columns; column++) {
        int64_t best = 0;
        for (int64_t row = 1; row < shape.rows; row++)
            best = value_at(shape, row, column) > value_at(shape, best, column) ? row : best;
        expected[column] = (double)best;
    }
    kiln_array *a = stored(shape);
    assert_gives("argmax(a, axis=0)", a, shape.columns);
    assert_gives("argmin(~a, axis=0)", a, shape.columns);
}
END_TEST

START_TEST(the_first_extreme_of_each_row)
{
    const struct matrix shape = {67, 3001, _i ? KILN_INT16 : KILN_INT8, AS_IT_IS};
    for (int64_t row = 0; row < shape.rows; row++) {
        int64_t best = 0;
        for (int64_t column = 1; column < shape.columns; column++)
            best = value_at(shape, row, column) > value_at(shape, row, best) ? column : best;
        expected[row] = (double)best;
    }
    assert_gives("argmin(~a, axis=1)", stored(shape), shape.rows);
}
END_TEST

/* A CPU sums each batch in as few bits as hold it. Here every batch is as large as it can be. */
START_TEST(extreme_bytes_are_summed)
{
    const kiln_dtype dtype = _i ? KILN_INT8 : KILN_UINT8;
    const double extreme = _i ? INT8_MIN : UINT8_MAX;
    kiln_array *a = kiln_full(KILN_SHAPE(32, 2048, 7), extreme, .dtype = dtype);
    assert_ok(kiln_eval(a));
    assert_values(kiln_sum(a), extreme * 32 * 2048 * 7);
    for (int row = 0; row < 32; row++)
        expected[row] = extreme * 2048 * 7;
    assert_gives("sum(minimum(a, a[..., :1]), axis=(1, 2))", a, 32);
}
END_TEST

/* Enough of them to be laid end to end, with rows left over. Ties and NaNs lie far apart. */
START_TEST(the_first_extreme_of_few_columns)
{
    enum {
        ROWS = 2100005,
        COLUMNS = 4
    };
    static const struct {
        int row, column;
        float value;
    } marks[] = {{700001, 0, 9}, {700512, 0, 9},  {1400000, 0, 9},   {ROWS - 2, 1, 9},
                 {5, 2, 9},      {90001, 2, NAN}, {ROWS - 1, 2, NAN}};
    float *values = calloc((size_t)ROWS * COLUMNS, sizeof *values);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        values[marks[i].row * COLUMNS + marks[i].column] = marks[i].value;
    kiln_array *a = kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(ROWS, COLUMNS));
    free(values);
    disguise_put_on(_i ? AS_GPU : AS_IT_IS);
    assert_values(kiln_argmax(a, KILN_AXIS(0)), 700001, ROWS - 2, 90001, 0);
    assert_values(kiln_argmin(kiln_negative(a), KILN_AXIS(0)), 700001, ROWS - 2, 90001, 0);
}
END_TEST

static const struct matrix odd_rows[] = {
    {9001, 17, KILN_UINT8, AS_GPU},       /* a work-item for each */
    {601, 237, KILN_INT16, AS_SMALL_GPU}, /* a team for each */
    {301, 1003, KILN_INT8, AS_GPU},       /* long enough for a scan to skew */
    {35, 40003, KILN_UINT8, AS_GPU},      /* several batches */
};

START_TEST(odd_rows_are_folded_and_scanned)
{
    const struct matrix shape = odd_rows[_i];
    static double sums[MOST_VALUES];
    static double firsts[MOST_VALUES];
    for (int64_t row = 0; row < shape.rows; row++) {
        double greatest = -1;
        sums[row] = 0;
        for (int64_t column = 0; column < shape.columns; column++) {
            const double value = value_at(shape, row, column);
            sums[row] += value;
            firsts[row] = value > greatest ? (double)column : firsts[row];
            expected[row * shape.columns + column] = greatest = fmax(greatest, value);
        }
    }
    kiln_array *a = stored(shape);
    kiln_array *sum = kiln_sum(a, KILN_AXIS(1));
    kiln_array *first = kiln_argmax(a, KILN_AXIS(1));
    assert_ok(kiln_eval(sum, first));
    assert_close(sum, sums, shape.rows, 0);
    assert_close(first, firsts, shape.rows, 0);
    assert_gives("cumulative_max(a, axis=1)", a, shape.rows * shape.columns);
}
END_TEST

/* ---- Row programs ---- */

static const struct matrix long_rows[] = {
    {17, 12001, KILN_FLOAT32, AS_GPU},      /* crowds a group's registers */
    {17, 18000, KILN_FLOAT16, AS_GPU},      /* fits them only when packed */
    {39, 4099, KILN_FLOAT16, AS_SMALL_GPU}, /* likewise, and every row begins differently */
    {17, 70003, KILN_FLOAT16, AS_GPU},      /* in parts that meet, where they can */
    {167, 1003, KILN_UINT8, AS_GPU},
};

/* The operand lasts for two phases, and the gaps for the last two. */
START_TEST(a_row_outlasts_its_folds)
{
    const struct matrix shape = long_rows[_i];
    for (int64_t row = 0; row < shape.rows; row++) {
        double least = INFINITY;
        for (int64_t column = 0; column < shape.columns; column++)
            least = fmin(least, value_at(shape, row, column));
        for (int64_t column = 0; column < shape.columns; column++)
            expected[row * shape.columns + column] = value_at(shape, row, column) - least;
    }
    assert_gives("gap = max(a, axis=1, keepdims=True) - a; max(gap, axis=1, keepdims=True) - gap",
                 stored(shape), shape.rows * shape.columns);
}
END_TEST

/* ---- Along a middle axis ---- */

static const struct planes {
    int64_t length;
    struct matrix all; /* the planes, one below another */
} planes[] = {
    {77, {77L * 141, 99, KILN_UINT8, AS_GPU}},
    {21, {21L * 195, 259, KILN_INT8, AS_GPU}},      /* a scan shifts its bytes out of words */
    {150, {150L * 411, 17, KILN_FLOAT32, AS_GPU}},  /* the last group lacks a plane */
    {40, {40L * 531, 50, KILN_FLOAT16, AS_GPU}},    /* vectors of two */
    {10, {10L * 21001, 5, KILN_INT16, AS_GPU}},     /* small ones share a warp */
    {100, {100L * 22, 301, KILN_FLOAT32, AS_GPU}},  /* a row program's group widens over odd rows */
    {1000, {1000L * 65, 32, KILN_FLOAT16, AS_GPU}}, /* and narrows over even ones, with two lanes */
    {500, {500L * 65, 64, KILN_FLOAT32, AS_GPU}},   /* or with one */
    {200, {200L * 34, 301, KILN_FLOAT32, AS_IT_IS}}, /* a real GPU has larger groups */
    {77, {77L * 41, 99, KILN_UINT8, AS_IT_IS}},      /* a CPU's last vector of lines overlaps */
    {3, {3L * 11, 4101, KILN_FLOAT32, AS_IT_IS}},    /* in the second of two strips */
};

START_TEST(planes_are_scanned_and_folded)
{
    const struct matrix all = planes[_i].all;
    const int64_t length = planes[_i].length;
    const int64_t size = all.rows * all.columns;
    kiln_array *a = kiln_reshape(stored(all), KILN_SHAPE(-1, length, all.columns));
    for (int64_t i = 0; i < size; i++) {
        const double value = value_at(all, i / all.columns, i % all.columns);
        expected[i] = i / all.columns % length ? fmax(expected[i - all.columns], value) : value;
    }
    assert_gives("cumulative_max(a, axis=1)", a, size);

    static double greatest[MOST_VALUES];
    for (int64_t line = 0; line < size / length; line++) {
        const int64_t last_row = line / all.columns * length + length - 1;
        greatest[line] = expected[last_row * all.columns + line % all.columns];
    }
    for (int64_t i = 0; i < size; i++)
        expected[i] = greatest[i / all.columns / length * all.columns + i % all.columns] -
                      value_at(all, i / all.columns, i % all.columns);
    assert_gives("max(a, axis=1, keepdims=True) - a", a, size);
    /* One each, where the planes are known to fill the device. */
    if (all.disguise == AS_GPU)
        ck_assert_int_eq(launches_since_mark(), 2);

    memcpy(expected, greatest, sizeof greatest);
    mark_launches();
    assert_gives("max(a, axis=1)", a, size / length);
    ck_assert_int_le(launches_since_mark(), 2); /* few lines are folded in parts */
}
END_TEST

/* Enough of them for the first axis to be folded by itself. */
START_TEST(narrow_elements_are_summed_along_axes_that_lie_apart)
{
    enum {
        IMAGES = 5709,
        CHANNELS = 30,
        PIXELS = 49,
        SIZE = IMAGES * CHANNELS * PIXELS
    };
    uint8_t *bytes = malloc(SIZE);
    memset(expected, 0, CHANNELS * sizeof *expected);
    for (int i = 0; i < SIZE; i++) {
        bytes[i] = (uint8_t)sample_bits(0, i);
        expected[i / PIXELS % CHANNELS] += bytes[i];
    }
    kiln_array *a = kiln_from_host(bytes, KILN_UINT8, KILN_SHAPE(IMAGES, CHANNELS, 7, 7));
    free(bytes);
    if (_i == 0) {
        disguise_put_on(AS_GPU);
        assert_gives("sum(a, axis=(0, 2, 3))", a, CHANNELS);
        return;
    }
    /* The sums of the first axis alone are already too large for halves. */
    kiln_array *halves = kiln_astype(a, KILN_FLOAT16);
    assert_ok(kiln_eval(halves));
    disguise_put_on(AS_GPU);
    for (int channel = 0; channel < CHANNELS; channel++)
        expected[channel] /= IMAGES * PIXELS;
    assert_close(kiln_mean(halves, KILN_AXES(0, 2, 3)), expected, CHANNELS, 0x1p-11);
}
END_TEST

/* ---- Comparisons ---- */

/* Each pair of bytes, in every place of a word, beside neighbours that compare every way. */
START_TEST(every_pair_of_bytes_is_compared)
{
    enum {
        COUNT = 4 * 65537
    };
    static uint8_t left[COUNT];
    static uint8_t right[COUNT];
    const kiln_dtype dtype = _i ? KILN_INT8 : KILN_UINT8;
    for (uint32_t i = 0; i < COUNT; i++) {
        const uint32_t pair = i % 65537 * 40503;
        left[i] = (uint8_t)pair;
        right[i] = (uint8_t)(pair >> 8);
        const int a = _i ? (int8_t)left[i] : left[i];
        const int b = _i ? (int8_t)right[i] : right[i];
        expected[i] = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b) +
                      32 * (a != 0) + 64 * (7 > b);
    }
    disguise_put_on(AS_GPU);
    const char *formula =
        "n = astype(1, uint8); n*(a < b) + 2*n*(a <= b) + 4*n*(a > b) + 8*n*(a >= b)"
        " + 16*n*(a == b) + 32*n*astype(a, bool) + 64*n*(7 > b)";
    assert_close(kiln_compute(formula,
                              KILN_BIND("a", kiln_from_host(left, dtype, KILN_SHAPE(COUNT))),
                              KILN_BIND("b", kiln_from_host(right, dtype, KILN_SHAPE(COUNT)))),
                 expected, COUNT, 0);
}
END_TEST

START_TEST(every_pair_of_bytes_is_scanned)
{
    enum {
        COLUMNS = 4 * 65537 + 1
    };
    static uint8_t rows[2][COLUMNS];
    for (uint32_t i = 0; i < COLUMNS; i++) {
        const uint32_t pair = i % 65537 * 40503;
        rows[0][i] = (uint8_t)pair;
        rows[1][i] = (uint8_t)(pair >> 8);
        const int a = _i ? (int8_t)rows[0][i] : rows[0][i];
        const int b = _i ? (int8_t)rows[1][i] : rows[1][i];
        expected[i] = a;
        expected[COLUMNS + i] = fmax(a, b);
    }
    kiln_array *a = kiln_from_host(rows, _i ? KILN_INT8 : KILN_UINT8, KILN_SHAPE(2, COLUMNS));
    disguise_put_on(AS_GPU);
    assert_gives("cumulative_max(a, axis=0)", a, 2L * COLUMNS);
    assert_gives("~cumulative_min(~a, axis=0)", a, 2L * COLUMNS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("narrow");
    TCase *tests = test_case(suite, "narrow");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_loop_test(tests, few_columns_are_scanned, 0, COUNT_OF(few_columns));
    tcase_add_loop_test(tests, few_columns_are_summed_upwards, 0, 2);
    tcase_add_loop_test(tests, columns_of_bytes_are_scanned, 0, COUNT_OF(byte_columns));
    tcase_add_loop_test(tests, a_turned_operand_is_scanned, 0, COUNT_OF(turned));
    tcase_add_loop_test(tests, a_scan_is_turned, 0, COUNT_OF(turned));
    tcase_add_loop_test(tests, the_first_extreme_of_each_column, 0, COUNT_OF(many_columns));
    tcase_add_loop_test(tests, the_first_extreme_of_each_row, 0, 2);
    tcase_add_loop_test(tests, extreme_bytes_are_summed, 0, 2);
    tcase_add_loop_test(tests, the_first_extreme_of_few_columns, 0, 2);
    tcase_add_loop_test(tests, odd_rows_are_folded_and_scanned, 0, COUNT_OF(odd_rows));
    tcase_add_loop_test(tests, a_row_outlasts_its_folds, 0, COUNT_OF(long_rows));
    tcase_add_loop_test(tests, planes_are_scanned_and_folded, 0, COUNT_OF(planes));
    tcase_add_loop_test(tests, narrow_elements_are_summed_along_axes_that_lie_apart, 0, 2);
    tcase_add_loop_test(tests, every_pair_of_bytes_is_compared, 0, 2);
    tcase_add_loop_test(tests, every_pair_of_bytes_is_scanned, 0, 2);
    return suite;
}
