/* Reductions, row programs, scans and segments, in every way that lines are dealt out: each shape
 * below runs as the device is, and as if it were a GPU. Values are small integers, so
 * sums are exact in any order. */
#include "test/support/disguise.h"
#include "test/support/test.h"

#include "library/folds.h"

#include <math.h>
#include <stdlib.h>

/* An array of (outer, length, inner), folded along its middle axis. */
struct shape {
    int64_t outer;
    int64_t length;
    int64_t inner;
    kiln_dtype dtype;
    int64_t roll; /* along both last axes, which breaks vectors */
    enum disguise disguise;
};

static const struct shape shapes[] = {
    {67, 257, 1, KILN_FLOAT32, 5, AS_SMALL_GPU},  /* just past a group, and not aligned */
    {1, 300007, 1, KILN_FLOAT32, 0, AS_GPU},      /* one line in parts, with a tail */
    {3, 130, 47, KILN_INT32, 3, AS_SMALL_GPU},    /* columns, with a ragged edge */
    {1, 4001, 36, KILN_FLOAT32, 0, AS_SMALL_GPU}, /* columns in parts */
    {7001, 5, 1, KILN_FLOAT32, 0, AS_IT_IS},      /* short rows */
    {9, 2044, 1, KILN_INT16, 0, AS_GPU},          /* nearly fills a team's registers */
    {2, 70001, 1, KILN_UINT8, 0, AS_SMALL_GPU},   /* too long for registers */
    {1, 50000, 3, KILN_UINT8, 0, AS_IT_IS},       /* too few columns for a vector */
    {18751, 7, 1, KILN_FLOAT32, 0, AS_GPU}, /* relayed, and the last group ends inside a vector */
    {6007, 22, 1, KILN_INT16, 0, AS_SMALL_GPU}, /* relayed by teams, as types of two sizes */
    {1, 100003, 3, KILN_FLOAT32, 0, AS_GPU},    /* columns that look back, and read parts twice */
    {1, 2003, 300, KILN_FLOAT32, 0, AS_GPU},    /* columns that look back, or meet, in registers */
    {15, 251, 301, KILN_FLOAT32, 0, AS_GPU},    /* groups that share their edges */
    {1, 400003, 1, KILN_UINT8, 0, AS_GPU},      /* bytes that look back, with a tail */
};

/* What a test works on. The host has it row-major, as doubles. */
struct sample {
    struct shape shape;
    int64_t size;
    kiln_array *x;
    double *values;
    double *expected[3];
};

static struct sample sample;

static int64_t place(int64_t outer, int64_t step, int64_t inner)
{
    return (outer * sample.shape.length + step) * sample.shape.inner + inner;
}

static int64_t place_on_line(int64_t line, int64_t step)
{
    return place(line / sample.shape.inner, step, line % sample.shape.inner);
}

static int64_t line_count(void)
{
    return sample.shape.outer * sample.shape.inner;
}

static int32_t scattered(int64_t index, int range)
{
    return (int32_t)(((uint64_t)index * 0x9E3779B97F4A7C15U >> 40) % range);
}

static void begin_with(struct shape shape, enum disguise disguise)
{
    sample = (struct sample){.shape = shape, .size = shape.outer * shape.length * shape.inner};
    sample.values = calloc(sample.size, sizeof(double));
    for (size_t i = 0; i < COUNT_OF(sample.expected); i++)
        sample.expected[i] = calloc(sample.size, sizeof(double));

    int32_t *stored = calloc(sample.size, sizeof *stored);
    for (int64_t i = 0; i < sample.size; i++) {
        stored[i] = scattered(i, 1009) == 0 ? 50 : scattered(i, 23);
        const int64_t step = (i / shape.inner % shape.length + shape.roll) % shape.length;
        const int64_t inner = (i % shape.inner + shape.roll) % shape.inner;
        sample.values[place(i / shape.inner / shape.length, step, inner)] = stored[i];
    }
    const kiln_list axes = KILN_SHAPE(shape.outer, shape.length, shape.inner);
    sample.x = kiln_astype(kiln_from_host(stored, KILN_INT32, axes), shape.dtype);
    free(stored);
    assert_ok(kiln_eval(sample.x));
    if (shape.roll)
        sample.x = kiln_roll(sample.x, KILN_LIST(shape.roll, shape.roll), KILN_AXES(1, 2));
    disguise_put_on(disguise);
    mark_launches();
}

/* Each shape has two numbers: as the device is, and in disguise. */
static void begin(int number)
{
    const struct shape shape = shapes[number / 2];
    begin_with(shape, number % 2 ? shape.disguise : AS_IT_IS);
}

static void end(void)
{
    disguise_take_off();
    free(sample.values);
    for (size_t i = 0; i < COUNT_OF(sample.expected); i++)
        free(sample.expected[i]);
}

/* Only a large array may be split, and then takes at most this many launches. */
static void assert_launches_at_most(int when_split)
{
    ck_assert_int_le(launches_since_mark(), sample.size < 100000 ? 1 : when_split);
}

START_TEST(reductions)
{
    begin(_i);
    double *sums = sample.expected[0];
    double *firsts = sample.expected[1];
    for (int64_t line = 0; line < line_count(); line++) {
        double greatest = -1;
        for (int64_t step = 0; step < sample.shape.length; step++) {
            const double value = sample.values[place_on_line(line, step)];
            sums[line] += value;
            if (value > greatest)
                firsts[line] = (double)step;
            greatest = fmax(greatest, value);
        }
    }

    kiln_array *sum = kiln_sum(sample.x, KILN_AXIS(1));
    kiln_array *argmax = kiln_argmax(sample.x, KILN_AXIS(1));
    assert_ok(kiln_eval(sum, argmax));
    assert_launches_at_most(2);
    assert_close(sum, sums, line_count(), 0);
    assert_close(argmax, firsts, line_count(), 0);
}
END_TEST

/* Three phases, with results after the second and the third: d = max - x; s = sum(d); s - d. */
START_TEST(row_programs)
{
    begin(_i);
    double *gaps = sample.expected[0];
    double *sums = sample.expected[1];
    double *rests = sample.expected[2];
    for (int64_t line = 0; line < line_count(); line++) {
        double greatest = -1;
        for (int64_t step = 0; step < sample.shape.length; step++)
            greatest = fmax(greatest, sample.values[place_on_line(line, step)]);
        for (int64_t step = 0; step < sample.shape.length; step++) {
            const int64_t i = place_on_line(line, step);
            gaps[i] = greatest - sample.values[i];
            sums[line] += gaps[i];
        }
        for (int64_t step = 0; step < sample.shape.length; step++)
            rests[place_on_line(line, step)] = sums[line] - gaps[place_on_line(line, step)];
    }

    kiln_array *gap = kiln_subtract(kiln_max(sample.x, KILN_AXIS(1), .keepdims = true), sample.x);
    kiln_array *sum = kiln_sum(gap, KILN_AXIS(1), .keepdims = true);
    kiln_array *rest = kiln_subtract(sum, gap);
    assert_ok(kiln_eval(gap, sum, rest));
    assert_launches_at_most(5);
    assert_close(gap, gaps, sample.size, 0);
    assert_close(sum, sums, line_count(), 0);
    assert_close(rest, rests, sample.size, 0);
}
END_TEST

START_TEST(scans)
{
    begin(_i);
    double *sums = sample.expected[0];
    double *restarted = sample.expected[1];
    for (int64_t i = 0; i < sample.size; i++) {
        const int64_t before = i - sample.shape.inner;
        const bool is_first = i / sample.shape.inner % sample.shape.length == 0;
        const double value = sample.values[i];
        sums[i] = is_first ? value : sums[before] + value;
        restarted[i] = is_first || value == 50 ? value : restarted[before] + value;
    }

    assert_close(kiln_cumulative_sum(sample.x, KILN_AXIS(1)), sums, sample.size, 0);
    assert_launches_at_most(2);
    if (sample.shape.dtype != KILN_FLOAT32)
        return; /* an integer scan already has partials of several words */
    assert_close(scan_along(FOLD_SUM, sample.x, kiln_equal(sample.x, 50), 1), restarted,
                 sample.size, 0);
}
END_TEST

/* Segments of any length up to the whole line, which overlap, and some of which are empty. */
START_TEST(segments)
{
    enum {
        COUNT = 3
    };
    begin(_i);
    const int32_t length = (int32_t)sample.shape.length;
    const int32_t starts[COUNT] = {1, length / 2, 0};
    const int32_t ends[COUNT] = {length, length / 2, length / 3};
    double *sums = sample.expected[0];
    for (int64_t line = 0; line < line_count(); line++) {
        const int64_t inner = sample.shape.inner;
        for (int segment = 0; segment < COUNT; segment++)
            for (int64_t step = starts[segment]; step < ends[segment]; step++)
                sums[(line / inner * COUNT + segment) * inner + line % inner] +=
                    sample.values[place_on_line(line, step)];
    }

    kiln_array *folded = fold_segments(FOLD_SUM, kiln_astype(sample.x, KILN_FLOAT32),
                                       kiln_from_host(starts, KILN_INT32, KILN_SHAPE(COUNT)),
                                       kiln_from_host(ends, KILN_INT32, KILN_SHAPE(COUNT)), 1);
    assert_close(folded, sums, line_count() * COUNT, 0);
}
END_TEST

/* Many short segments and a few very long ones, as the rows of a graph's matrix are. */
START_TEST(uneven_segments)
{
    enum {
        COUNT = 20000,
        ENTRIES = 100000
    };
    const int64_t inner = _i / 2 == 0 ? 1 : 8;
    begin_with((struct shape){1, ENTRIES, inner, KILN_FLOAT32, 0, AS_IT_IS},
               _i % 2 ? AS_GPU : AS_IT_IS);
    static int32_t bounds[COUNT + 1];
    double *sums = sample.expected[0];
    for (int segment = 0; segment < COUNT; segment++) {
        const int32_t length = segment % 4999 == 3 ? 9001 : scattered(segment, 5);
        bounds[segment + 1] = bounds[segment] + length;
        for (int64_t i = bounds[segment] * inner; i < bounds[segment + 1] * inner; i++)
            sums[segment * inner + i % inner] += sample.values[i];
    }

    kiln_array *all = kiln_from_host(bounds, KILN_INT32, KILN_SHAPE(COUNT + 1));
    kiln_array *folded = fold_segments(FOLD_SUM, sample.x, kiln_slice(all, KILN_UNTIL(-1)),
                                       kiln_slice(all, KILN_FROM(1)), 1);
    assert_close(folded, sums, COUNT * inner, 0);
    assert_launches_at_most(2);
}
END_TEST

/* Batches of small integers are summed in 32 bits, which their greatest values must not overflow,
 * and negative ones must come out of as they would from 64. */
START_TEST(small_integers_at_their_limits)
{
    enum {
        LENGTH = 300001
    };
    const kiln_dtype dtype = _i / 2 ? KILN_INT16 : KILN_UINT16;
    const double limit = _i / 2 ? INT16_MIN : UINT16_MAX;
    begin_with((struct shape){1, LENGTH, 1, dtype, 0, AS_IT_IS}, _i % 2 ? AS_GPU : AS_IT_IS);
    kiln_array *x = kiln_astype(kiln_full(KILN_SHAPE(LENGTH), limit, .dtype = KILN_FLOAT32), dtype);
    assert_ok(kiln_eval(x));
    double *sums = sample.expected[0];
    for (int64_t i = 0; i < LENGTH; i++)
        sums[i] = limit * (double)(i + 1);
    assert_close(kiln_cumulative_sum(x), sums, LENGTH, 0);
    assert_close(kiln_sum(x), &sums[LENGTH - 1], 1, 0);
}
END_TEST

/* Neighbours cancel, but any few steps of one parity would overflow. */
START_TEST(running_products_keep_their_order)
{
    const int64_t inner = _i / 2 ? 3 : 1;
    const struct shape shape = {1, 300006 / inner, inner, KILN_FLOAT32, 0, AS_IT_IS};
    begin_with(shape, _i % 2 ? AS_GPU : AS_IT_IS);
    float *factors = malloc((size_t)sample.size * sizeof *factors);
    for (int64_t i = 0; i < sample.size; i++) {
        factors[i] = i / inner % 2 ? 0x1p-70F : 0x1p70F;
        sample.expected[0][i] = i / inner % 2 ? 1 : 0x1p70;
    }
    kiln_array *x = kiln_from_host(factors, KILN_FLOAT32, KILN_SHAPE(shape.length, inner));
    free(factors);
    assert_close(kiln_cumulative_prod(x, KILN_AXIS(0)), sample.expected[0], sample.size, 0);
}
END_TEST

/* Enough bytes or halves in few columns are folded as many columns first. Rows are left over. */
START_TEST(narrow_columns)
{
    enum {
        ROWS = 2800003,
        CHANNELS = 3
    };
    uint8_t *pixels = malloc((size_t)ROWS * CHANNELS);
    double sums[CHANNELS] = {0};
    for (int64_t i = 0; i < (int64_t)ROWS * CHANNELS; i++) {
        pixels[i] = (uint8_t)(i == ROWS * CHANNELS - 2 ? 255 : scattered(i, 100) + i % CHANNELS);
        sums[i % CHANNELS] += pixels[i];
    }
    kiln_array *image = kiln_from_host(pixels, KILN_UINT8, KILN_SHAPE(1, ROWS, CHANNELS));
    free(pixels);
    kiln_array *halves = kiln_astype(kiln_equal(image, 3), KILN_FLOAT16);
    assert_ok(kiln_eval(halves));
    begin_with((struct shape){1, 1, 1, KILN_UINT8, 0, AS_IT_IS}, _i ? AS_GPU : AS_IT_IS);

    kiln_array *sum = kiln_sum(image, KILN_AXES(0, 1), .keepdims = true);
    kiln_array *greatest = kiln_max(image, KILN_AXES(0, 1));
    assert_ok(kiln_eval(sum, greatest));
    ck_assert_int_le(launches_since_mark(), 3);
    assert_shape(sum, KILN_SHAPE(1, 1, CHANNELS));
    assert_close(sum, sums, CHANNELS, 0);
    assert_values(greatest, 99, 255, 101);
    /* float16 is rounded once. */
    kiln_array *counts = kiln_count_nonzero(halves, KILN_AXES(0, 1));
    assert_same(kiln_sum(halves, KILN_AXES(0, 1)), kiln_astype(counts, KILN_FLOAT16), 0);
}
END_TEST

static void add_case(Suite *suite, const char *name, const TTest *test, int shape_count)
{
    TCase *tests = test_case(suite, name);
    tcase_add_checked_fixture(tests, NULL, end);
    tcase_add_loop_test(tests, test, 0, 2 * shape_count);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("tiling");
    add_case(suite, "reductions", reductions, COUNT_OF(shapes));
    add_case(suite, "row_programs", row_programs, COUNT_OF(shapes));
    add_case(suite, "scans", scans, COUNT_OF(shapes));
    add_case(suite, "small_integers", small_integers_at_their_limits, 2);
    add_case(suite, "products", running_products_keep_their_order, 2);
    add_case(suite, "narrow_columns", narrow_columns, 1);
    add_case(suite, "segments", segments, 4);
    add_case(suite, "uneven_segments", uneven_segments, 2);
    return suite;
}
