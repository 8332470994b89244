/* Folds of arrays with three axes, large enough for the tilings that are kept for them: lines in
 * several pieces, and a CPU's small planes and row programs that keep dear values. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

struct block {
    int64_t planes;
    int64_t rows;
    int64_t columns;
    kiln_dtype dtype;
};

static double *values;
static double *expected;

static int64_t size_of(struct block shape)
{
    return shape.planes * shape.rows * shape.columns;
}

/* Whole numbers from 0 to 9, so that sums are exact. */
static kiln_array *stored(struct block shape)
{
    values = sample_integers(7, size_of(shape), 0, 9);
    expected = calloc((size_t)size_of(shape), sizeof *expected);
    kiln_array *a =
        array_of(values, shape.dtype, KILN_SHAPE(shape.planes, shape.rows, shape.columns));
    assert_ok(kiln_eval(a));
    return a;
}

static void free_values(void)
{
    free(values);
    free(expected);
}

static void assert_gives(const char *formula, kiln_array *a, int64_t count, double tolerance)
{
    assert_close(kiln_compute(formula, KILN_BIND("a", a)), expected, count, tolerance);
}

/* ---- Lines in pieces ---- */

static const struct block channels[] = {
    {101, 29, 49, KILN_FLOAT32}, /* one batch covers a piece */
    {37, 3, 1203, KILN_UINT8},   /* few lines, whose last part has fewer pieces */
    {1301, 11, 10, KILN_INT16},  /* so many pieces that they are first folded as columns */
};

static void sum_channels(struct block shape, double *sums)
{
    for (int64_t i = 0; i < size_of(shape); i++)
        sums[i / shape.columns % shape.rows] += values[i];
}

START_TEST(channels_are_summed)
{
    const struct block shape = channels[_i];
    kiln_array *a = stored(shape);
    sum_channels(shape, expected);
    assert_gives("sum(a, axis=(0, 2))", a, shape.rows, 0);
}
END_TEST

/* The columns' totals are 6147, -4098 and -2049. Rounded to halves, they would not cancel. */
START_TEST(halves_are_rounded_once)
{
    const struct block shape = {2049, 32, 3, KILN_FLOAT16};
    kiln_array *a = kiln_compute("0*a + b", KILN_BIND("a", stored(shape)),
                                 KILN_BIND("b", VECTOR_OF(KILN_FLOAT16, 3, -2, -1)));
    assert_ok(kiln_eval(a));
    assert_gives("sum(a, axis=(0, 2))", a, shape.rows, 0);
}
END_TEST

/* Rows of 6 are 2 groups of 3 channels. A GPU folds the rows first, and takes a variance in one
 * pass.
 */
START_TEST(groups_of_channels_have_a_variance)
{
    const struct block shape = {5, 279623, 6, KILN_FLOAT32};
    kiln_array *a = stored(shape);
    double sums[10] = {0}, squares[10] = {0};
    for (int64_t i = 0; i < size_of(shape); i++) {
        const int64_t group = i / (shape.rows * 6) * 2 + i % 6 / 3;
        sums[group] += values[i];
        squares[group] += values[i] * values[i];
    }
    const double count = 3.0 * (double)shape.rows;
    for (int group = 0; group < 10; group++)
        expected[group] = squares[group] / count - pow(sums[group] / count, 2);
    disguise_put_on(_i ? AS_GPU : AS_IT_IS);
    assert_gives("var(a.reshape(5, -1, 2, 3), axis=(1, 3))", a, 10, 1e-6);
    disguise_take_off();
}
END_TEST

START_TEST(channels_are_centred)
{
    static const struct block shapes[] = {{101, 29, 49, KILN_FLOAT32}, {701, 1, 203, KILN_FLOAT32}};
    const struct block shape = shapes[_i];
    const struct block cropped = {shape.planes, shape.rows, shape.columns - 1, shape.dtype};
    kiln_array *a = stored(shape);
    for (int64_t i = 0; i < size_of(cropped); i++)
        values[i] = values[i + i / cropped.columns + 1];
    double sums[29] = {0};
    sum_channels(cropped, sums);
    for (int64_t i = 0; i < size_of(cropped); i++)
        expected[i] = sums[i / cropped.columns % shape.rows] - values[i];
    assert_gives("b = a[:, :, 1:]; sum(b, axis=(0, 2), keepdims=True) - b", a, size_of(cropped), 0);
}
END_TEST

/* The roll breaks a vector inside each piece. */
START_TEST(an_interior_is_summed)
{
    const struct block shape = {41, 43, 87, KILN_FLOAT32};
    kiln_array *a = stored(shape);
    for (int64_t i = 0; i < size_of(shape); i++) {
        const int64_t column = i % shape.columns;
        const int64_t rolled = i - column + (column + shape.columns - 5) % shape.columns;
        if (i / shape.columns % shape.rows > 0 && column > 1)
            expected[0] += values[i] * values[rolled];
    }
    assert_gives("sum((a*roll(a, 5, axis=2))[:, 1:, 2:])", a, 1, 0);
}
END_TEST

static const struct block grids[] = {
    {61, 47, 69, KILN_FLOAT32},  /* a GPU's last vector overlaps, and its last part is short */
    {2003, 7, 18, KILN_FLOAT32}, /* several planes share a group */
    {3, 250, 1203, KILN_INT16},  /* whole batches have a loop of their own */
    {2, 5, 30011, KILN_INT32},   /* so few pieces that a whole group takes each, or none does */
};

START_TEST(a_stencil_is_folded)
{
    const struct block shape = grids[_i];
    kiln_array *a = stored(shape);
    for (int64_t i = 0; i < size_of(shape); i++) {
        const int64_t row = i / shape.columns % shape.rows;
        const int64_t column = i % shape.columns;
        if (row > 0 && column > 0 && column < shape.columns - 1)
            expected[i / shape.columns / shape.rows] +=
                fabs(values[i - 1] + values[i + 1] - 2 * values[i - shape.columns]);
    }
    kiln_array *terms =
        kiln_compute("abs(a[:, 1:, :-2] + a[:, 1:, 2:] - 2*a[:, :-1, 1:-1])", KILN_BIND("a", a));
    mark_launches();
    assert_gives("sum(a, axis=(1, 2))", terms, shape.planes, 0);
    ck_assert_int_le(launches_since_mark(), 2);
    for (int64_t plane = 1; plane < shape.planes; plane++)
        expected[0] += expected[plane];
    assert_gives("sum(a)", terms, 1, 0);
}
END_TEST

START_TEST(cropped_bytes_are_summed)
{
    const struct block shape = {3, 271, 2503, KILN_UINT8};
    kiln_array *a = stored(shape);
    for (int64_t i = 0; i < size_of(shape); i++) {
        if (i / shape.columns % shape.rows > 1 && i % shape.columns > 2)
            expected[0] += values[i];
    }
    assert_gives("sum(a[:, 2:, 3:])", a, 1, 0);
}
END_TEST

/* A seam breaks some vectors of each piece. A GPU branches round those only in the longer rows. */
START_TEST(padded_bytes_are_summed)
{
    const struct block shape = {1, 601, _i == 0 ? 1203 : 2503, KILN_UINT8};
    kiln_array *a = stored(shape);
    for (int64_t column = 0; column < shape.columns + 10; column++)
        expected[column] = 7 * (double)(column < 5 || column >= shape.columns + 5 ? 611 : 10);
    double total = 7 * (double)(611 * (shape.columns + 10) - 601 * shape.columns);
    for (int64_t i = 0; i < size_of(shape); i++) {
        expected[i % shape.columns + 5] += values[i];
        total += values[i];
    }
    kiln_array *padded = kiln_compute("pad(a[0], 5, constant_values=7)", KILN_BIND("a", a));
    assert_gives("sum(a, axis=0)", padded, shape.columns + 10, 0);
    assert_values(kiln_sum(padded), total);
}
END_TEST

/* The greatest difference comes three times. A row that starts as high has none before it. */
START_TEST(a_position_counts_earlier_pieces)
{
    const struct block shape = {1, 701, 403, KILN_FLOAT32};
    kiln_array *a = kiln_compute("b = a[0]; b[[9, 333, 333, 600], [0, 401, 402, 7]] = "
                                 "array([99, 99, 198, 99], dtype=float32);"
                                 "b[[333, 600], [400, 6]] = 0; eval(b)",
                                 KILN_BIND("a", stored(shape)));
    expected[0] = 333 * 402 + 400;
    assert_gives("argmax(a[:, 1:] - a[:, :-1])", a, 1, 0);
}
END_TEST

START_TEST(one_channel_is_summed_down_its_columns)
{
    const struct block shape = {301, 211, 3, KILN_FLOAT32};
    kiln_array *a = stored(shape);
    for (int64_t i = 1; i < size_of(shape); i += shape.columns)
        expected[i / shape.columns % shape.rows] += values[i];
    assert_gives("sum(a[:, :, 1], axis=0)", a, shape.rows, 0);
}
END_TEST

/* Of two equal extremes, the one that comes first in the view lies later in memory. */
START_TEST(a_position_counts_in_the_order_of_the_view)
{
    const struct block shape = {29, 67, 101, KILN_FLOAT32};
    kiln_array *a =
        kiln_compute("a[[3, 20], [50, 7], [90, 11]] = 10; eval(a)", KILN_BIND("a", stored(shape)));
    expected[0] = (11 * 67 + 7) * 29 + 20;
    assert_gives("argmax(transpose(a))", a, 1, 0);
    expected[0] = (7 * 101 + 11) * 29 + 20;
    assert_gives("argmax(transpose(a, (1, 2, 0)))", a, 1, 0);
    expected[0] = (3 * 101 + 90) * 67 + 50;
    assert_gives("argmax(transpose(a, (0, 2, 1)))", a, 1, 0);
}
END_TEST

/* ---- Along the middle axis ---- */

START_TEST(small_planes_are_folded)
{
    const struct block shape = {71, 21, 99, KILN_FLOAT32};
    kiln_array *a = stored(shape);
    for (int64_t line = 0; line < shape.planes * shape.columns; line++) {
        const double *first = &values[line / shape.columns * shape.rows * shape.columns];
        const int64_t column = line % shape.columns;
        int64_t best = 0;
        double sum = 0;
        for (int64_t row = 0; row < shape.rows; row++) {
            const double value = first[row * shape.columns + column];
            best = value > first[best * shape.columns + column] ? row : best;
            sum += value;
        }
        expected[line] = 1000 * (double)best + sum;
    }
    assert_gives("1000*astype(argmax(a, axis=1), float32) + sum(a, axis=1)", a,
                 shape.planes * shape.columns, 0);
}
END_TEST

static const struct block softmaxes[] = {
    {150, 203, 1, KILN_FLOAT32}, /* along rows, whose last vector overlaps */
    {3, 300, 301, KILN_FLOAT32}, /* in strips that are narrowed to fit */
    {11, 21, 99, KILN_FLOAT32},  /* a vector of lines at a time */
    {1, 40, 1003, KILN_FLOAT64}, /* a strip ends in single lines */
};

/* Both the logits and their exponentials are dear. The roll takes some vectors apart. */
START_TEST(dear_values_outlast_their_phase)
{
    struct block shape = softmaxes[_i];
    if (!device_has(shape.dtype))
        shape.dtype = KILN_FLOAT32;
    kiln_array *a = stored(shape);
    for (int64_t line = 0; line < shape.planes * shape.columns; line++) {
        const int64_t first =
            line / shape.columns * shape.rows * shape.columns + line % shape.columns;
        double sum = 0;
        for (int64_t row = 0; row < shape.rows; row++) {
            const double value =
                values[first + (row + shape.rows - 3) % shape.rows * shape.columns];
            sum += expected[first + row * shape.columns] = exp(log1p(value));
        }
        for (int64_t row = 0; row < shape.rows; row++)
            expected[first + row * shape.columns] *= 1000 / sum;
    }
    assert_gives("x = log1p(roll(a, 3, axis=1)); e = exp(x - max(x, axis=1, keepdims=True));"
                 "1000*(e/sum(e, axis=1, keepdims=True))",
                 a, size_of(shape), 1e-5);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("pieces");
    TCase *tests = test_case(suite, "pieces");
    tcase_add_checked_fixture(tests, NULL, free_values);
    tcase_add_loop_test(tests, channels_are_summed, 0, COUNT_OF(channels));
    tcase_add_test(tests, halves_are_rounded_once);
    tcase_add_loop_test(tests, groups_of_channels_have_a_variance, 0, 2);
    tcase_add_loop_test(tests, channels_are_centred, 0, 2);
    tcase_add_test(tests, an_interior_is_summed);
    tcase_add_loop_test(tests, a_stencil_is_folded, 0, COUNT_OF(grids));
    tcase_add_test(tests, cropped_bytes_are_summed);
    tcase_add_loop_test(tests, padded_bytes_are_summed, 0, 2);
    tcase_add_test(tests, a_position_counts_earlier_pieces);
    tcase_add_test(tests, one_channel_is_summed_down_its_columns);
    tcase_add_test(tests, a_position_counts_in_the_order_of_the_view);
    tcase_add_test(tests, small_planes_are_folded);
    tcase_add_loop_test(tests, dear_values_outlast_their_phase, 0, COUNT_OF(softmaxes));
    return suite;
}
