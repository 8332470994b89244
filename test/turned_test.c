/* Folds and scans over operands that lie different ways, or that every row uses again. Each runs as
 * the device is, and as if it were a GPU. Values are small integers, so sums are exact in any
 * order. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_VALUES = 1 << 19
};

static double expected[MOST_VALUES];

/* Element i of the array with this seed. */
static double value_at(int seed, int64_t i)
{
    return (double)(((uint64_t)(2 * i + seed) * 0x9E3779B97F4A7C15U >> 40) % 7);
}

static kiln_array *stored(int seed, int64_t batches, int64_t rows, int64_t columns)
{
    static float values[MOST_VALUES];
    for (int64_t i = 0; i < batches * rows * columns; i++)
        values[i] = (float)value_at(seed, i);
    return kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(batches, rows, columns));
}

/* Each shape has two numbers: as the device is, and in disguise. */
static kiln_array *evaluated(int number, enum disguise disguise, const char *formula, kiln_array *a,
                             kiln_array *b)
{
    disguise_put_on(number % 2 ? disguise : AS_IT_IS);
    kiln_array *result = kiln_compute(formula, KILN_BIND("a", a), KILN_BIND("b", b));
    mark_launches();
    assert_ok(kiln_eval(result));
    return result;
}

/* ---- a * b.T ---- */

static const struct matrices {
    int64_t batches;
    int64_t rows;
    int64_t columns;
    enum disguise disguise;
} matrices[] = {
    {1, 500, 300, AS_GPU},       /* vectors across the rows */
    {2, 67, 2001, AS_SMALL_GPU}, /* no vectors, and too long for registers */
};

static double product_at(struct matrices shape, int64_t row, int64_t column)
{
    const int64_t batch = row / shape.rows;
    return value_at(0, row * shape.columns + column) *
           value_at(1, (batch * shape.columns + column) * shape.rows + row % shape.rows);
}

static double row_sum(struct matrices shape, int64_t row)
{
    double sum = 0;
    for (int64_t column = 0; column < shape.columns; column++)
        sum += product_at(shape, row, column);
    return sum;
}

static kiln_array *of_matrices(int number, const char *formula)
{
    const struct matrices shape = matrices[number / 2];
    return evaluated(number, shape.disguise, formula,
                     stored(0, shape.batches, shape.rows, shape.columns),
                     stored(1, shape.batches, shape.columns, shape.rows));
}

START_TEST(both_axes_are_folded)
{
    const struct matrices shape = matrices[_i / 2];
    kiln_array *sums = of_matrices(_i, "sum(a*b.mT, axis=(1, 2))");
    assert_launches(2);
    for (int64_t batch = 0; batch < shape.batches; batch++) {
        expected[batch] = 0;
        for (int64_t row = 0; row < shape.rows; row++)
            expected[batch] += row_sum(shape, batch * shape.rows + row);
    }
    assert_close(sums, expected, shape.batches, 0);
}
END_TEST

START_TEST(a_fold_feeds_back)
{
    const struct matrices shape = matrices[_i / 2];
    kiln_array *rests = of_matrices(_i, "c = a*b.mT; sum(c, axis=2, keepdims=True) - c");
    assert_launches(1);
    for (int64_t row = 0; row < shape.batches * shape.rows; row++) {
        const double sum = row_sum(shape, row);
        for (int64_t column = 0; column < shape.columns; column++)
            expected[row * shape.columns + column] = sum - product_at(shape, row, column);
    }
    assert_close(rests, expected, shape.batches * shape.rows * shape.columns, 0);
}
END_TEST

START_TEST(a_scan_runs_backwards)
{
    const struct matrices shape = matrices[_i / 2];
    kiln_array *sums =
        of_matrices(_i, "flip(cumulative_sum(flip(a*b.mT, axis=2), axis=2), axis=2)");
    ck_assert_int_le(launches_since_mark(), 2);
    for (int64_t row = 0; row < shape.batches * shape.rows; row++) {
        double sum = 0;
        for (int64_t column = shape.columns - 1; column >= 0; column--)
            expected[row * shape.columns + column] = sum += product_at(shape, row, column);
    }
    assert_close(sums, expected, shape.batches * shape.rows * shape.columns, 0);
}
END_TEST

/* On NVIDIA's GPUs each line is held by several groups, which load across and store along. */
START_TEST(long_turned_lines_feed_back)
{
    enum {
        LINES = 1061,
        LENGTH = 4100
    };
    double *values = sample_integers(5, (int64_t)LENGTH * LINES, 0, 6);
    kiln_array *a = array_of(values, KILN_FLOAT32, KILN_SHAPE(LENGTH, LINES));
    double *rests = malloc(sizeof *rests * LINES * LENGTH);
    for (int64_t line = 0; line < LINES; line++) {
        double sum = 0;
        for (int64_t step = 0; step < LENGTH; step++)
            sum += values[step * LINES + line];
        for (int64_t step = 0; step < LENGTH; step++)
            rests[line * LENGTH + step] = sum - values[step * LINES + line];
    }
    assert_close(evaluated(0, AS_IT_IS, "sum(a.T, axis=1, keepdims=True) - a.T", a, a), rests,
                 (size_t)LINES * LENGTH, 0);
    free(values);
    free(rests);
}
END_TEST

/* ---- Distances ---- */

#define DISTANCES "d = a[:, :, None] - b[:, None]; d = sum(d*d, axis=3);"

static const struct points {
    int64_t batches;
    int64_t count;
    int64_t centres;
    int64_t features;
    int launches; /* to find the nearest */
    enum disguise disguise;
} points[] = {
    {1, 2500, 45, 12, 1, AS_GPU},      /* several points for each work-item */
    {3, 101, 110, 35, 2, AS_GPU},      /* too many features to write out; blocks over both edges */
    {1, 27, 30, 1400, 2, AS_SMALL_GPU} /* few pairs, with large teams */
};

static double distance(struct points shape, int64_t point, int64_t centre)
{
    const int64_t first = (point / shape.count * shape.centres + centre) * shape.features;
    double sum = 0;
    for (int64_t i = 0; i < shape.features; i++)
        sum += pow(value_at(0, point * shape.features + i) - value_at(1, first + i), 2);
    return sum;
}

static kiln_array *of_points(int number, const char *formula)
{
    const struct points shape = points[number / 2];
    return evaluated(number, shape.disguise, formula,
                     stored(0, shape.batches, shape.count, shape.features),
                     stored(1, shape.batches, shape.centres, shape.features));
}

START_TEST(every_distance)
{
    const struct points shape = points[_i / 2];
    kiln_array *distances = of_points(_i, DISTANCES "d");
    assert_launches(1);
    const int64_t count = shape.batches * shape.count * shape.centres;
    for (int64_t i = 0; i < count; i++)
        expected[i] = distance(shape, i / shape.centres, i % shape.centres);
    assert_close(distances, expected, count, 0);
}
END_TEST

START_TEST(the_first_nearest_centre)
{
    const struct points shape = points[_i / 2];
    kiln_array *labels = of_points(_i, DISTANCES "argmin(d, axis=2)");
    assert_launches(shape.launches);
    for (int64_t point = 0; point < shape.batches * shape.count; point++) {
        int64_t nearest = 0;
        for (int64_t centre = 1; centre < shape.centres; centre++) {
            if (distance(shape, point, centre) < distance(shape, point, nearest))
                nearest = centre;
        }
        expected[point] = (double)nearest;
    }
    assert_close(labels, expected, shape.batches * shape.count, 0);
}
END_TEST

/* ---- Against the grain: a map turns a large array over, before a scan or after a fold ---- */

enum {
    LARGE_PLANES = 16,
    LARGE_SIDE = 257,
    LARGE_PLANE = LARGE_SIDE * LARGE_SIDE,
    LARGE_SIZE = LARGE_PLANES * LARGE_PLANE,
};

/* Evaluates a formula of `a`. Also gives the values of that array with each plane turned over. */
static kiln_array *of_turned_planes(int number, const char *formula, double **turned)
{
    double *values = sample_integers(5, LARGE_SIZE, 0, 3);
    *turned = malloc(LARGE_SIZE * sizeof **turned);
    for (int i = 0; i < LARGE_SIZE; i++)
        (*turned)[i] = values[i - i % LARGE_PLANE + i % LARGE_SIDE * LARGE_SIDE +
                              i % LARGE_PLANE / LARGE_SIDE];
    kiln_array *a =
        array_of(values, KILN_FLOAT32, KILN_SHAPE(LARGE_PLANES, LARGE_SIDE, LARGE_SIDE));
    free(values);
    return evaluated(number, AS_GPU, formula, a, a);
}

START_TEST(a_scan_runs_through_turned_planes)
{
    double *values;
    kiln_array *result =
        of_turned_planes(_i, "cumulative_sum(swapaxes(a, 1, 2).reshape(16, -1), axis=1)", &values);
    for (int i = 0; i < LARGE_SIZE; i++)
        values[i] += i % LARGE_PLANE > 0 ? values[i - 1] : 0;
    assert_close(result, values, LARGE_SIZE, 0);
    free(values);
}
END_TEST

START_TEST(a_fold_feeds_back_over_turned_planes)
{
    double *values;
    kiln_array *result = of_turned_planes(
        _i, "t = swapaxes(a, 1, 2); t - sum(t, axis=(1, 2), keepdims=True)", &values);
    double sums[LARGE_PLANES] = {0};
    for (int i = 0; i < LARGE_SIZE; i++)
        sums[i / LARGE_PLANE] += values[i];
    for (int i = 0; i < LARGE_SIZE; i++)
        values[i] -= sums[i / LARGE_PLANE];
    assert_close(result, values, LARGE_SIZE, 0);
    free(values);
}
END_TEST

/* Its rows are neighbours in memory, but no array was turned to make them so. */
START_TEST(a_broadcast_fold_has_no_grain)
{
    enum {
        SIDE = 1024
    };
    double *values = sample_integers(5, (int64_t)SIDE * SIDE, 0, 1);
    kiln_array *a = array_of(values, KILN_FLOAT32, KILN_SHAPE(SIDE, SIDE));
    kiln_array *result = evaluated(_i, AS_GPU,
                                   "d = a - broadcast_to(max(a, axis=1, keepdims=True), a.shape);"
                                   "d - tile(min(d, axis=1, keepdims=True), (1, 1024))",
                                   a, a);
    assert_launches(1);
    assert_close(result, values, (size_t)SIDE * SIDE, 0); /* every row has a 0 */
    free(values);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("turned");
    TCase *turned = test_case(suite, "turned");
    tcase_add_checked_fixture(turned, NULL, disguise_take_off);
    tcase_add_loop_test(turned, both_axes_are_folded, 0, 2 * COUNT_OF(matrices));
    tcase_add_loop_test(turned, a_fold_feeds_back, 0, 2 * COUNT_OF(matrices));
    tcase_add_loop_test(turned, a_scan_runs_backwards, 0, 2 * COUNT_OF(matrices));
    tcase_add_test(turned, long_turned_lines_feed_back);
    tcase_add_loop_test(turned, a_scan_runs_through_turned_planes, 0, 2);
    tcase_add_loop_test(turned, a_fold_feeds_back_over_turned_planes, 0, 2);
    tcase_add_loop_test(turned, a_broadcast_fold_has_no_grain, 0, 2);
    TCase *distances = test_case(suite, "distances");
    tcase_add_checked_fixture(distances, NULL, disguise_take_off);
    tcase_add_loop_test(distances, every_distance, 0, 2 * COUNT_OF(points));
    tcase_add_loop_test(distances, the_first_nearest_centre, 0, 4);
    return suite;
}
