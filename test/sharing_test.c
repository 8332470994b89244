/* Kernels that load once what several results or folds read: wide stencils, sums of unlike crops,
 * thin products and counts. Values are small integers, so results are exact in any order. */
#include "test/support/disguise.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

static double *values;
static double *expected;

static kiln_array *stored(kiln_list shape, kiln_dtype dtype, int64_t most, enum disguise disguise)
{
    int64_t count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.items[axis];
    values = sample_integers(7, count, 0, most);
    expected = calloc((size_t)count, sizeof *expected);
    return stored_for_disguise(array_of(values, dtype, shape), disguise);
}

static void take_off(void)
{
    free(values);
    free(expected);
    disguise_take_off();
}

/* ---- Wide stencils ---- */

enum {
    PLANES = 103, /* neither whole blocks of planes nor whole groups of rows */
    ROWS = 99,
    COLUMNS = 125,
    REACH = 2,
    WINDOW = 2 * REACH + 1,
};

enum border {
    BORDER_CROPPED,
    BORDER_ZEROED, /* the cropped result is padded */
    BORDER_EDGE,
    BORDER_WRAPPED,
    BORDER_COUNT
};

static const int64_t lengths[] = {PLANES, ROWS, COLUMNS};

/* The weight of each offset along each axis differs, so that no two loads can be mistaken. */
static int weight_of(int axis, int offset)
{
    return 1 + axis * WINDOW + offset + REACH;
}

static kiln_array *weighted_arms(kiln_array *u)
{
    kiln_array *sum = NULL;
    for (int axis = 0; axis < 3; axis++) {
        for (int offset = -REACH; offset <= REACH; offset++) {
            const int moves[] = {axis == 0 ? offset : 0, axis == 1 ? offset : 0,
                                 axis == 2 ? offset : 0};
            kiln_array *arm = kiln_compute(
                "u[2 + i:u.shape[0] - 2 + i, 2 + j:u.shape[1] - 2 + j, 2 + k:u.shape[2] - 2 + k]",
                KILN_BIND("u", u), KILN_BIND("i", moves[0]), KILN_BIND("j", moves[1]),
                KILN_BIND("k", moves[2]));
            arm = kiln_multiply(arm, weight_of(axis, offset));
            sum = sum ? kiln_add(sum, arm) : arm;
        }
    }
    return sum;
}

static double arms_at(const int64_t *centre, enum border border)
{
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        for (int offset = -REACH; offset <= REACH; offset++) {
            int64_t at[] = {centre[0], centre[1], centre[2]};
            at[axis] = border == BORDER_WRAPPED ? modulo(at[axis] + offset, lengths[axis])
                                                : clamped(at[axis] + offset, 0, lengths[axis] - 1);
            sum += weight_of(axis, offset) * values[(at[0] * ROWS + at[1]) * COLUMNS + at[2]];
        }
    }
    return sum;
}

/* Returns the number of results. */
static size_t expect_arms(enum border border)
{
    size_t count = 0;
    for (int64_t i = 0; i < (int64_t)PLANES * ROWS * COLUMNS; i++) {
        const int64_t at[] = {i / COLUMNS / ROWS, i / COLUMNS % ROWS, i % COLUMNS};
        bool is_inside = true;
        for (int axis = 0; axis < 3; axis++)
            is_inside &= at[axis] >= REACH && at[axis] < lengths[axis] - REACH;
        if (is_inside || border != BORDER_CROPPED)
            expected[count++] = is_inside || border != BORDER_ZEROED ? arms_at(at, border) : 0;
    }
    return count;
}

/* A GPU shares them between planes, and a CPU along rows. */
START_TEST(a_stencil_shares_its_loads)
{
    static const char *const before[BORDER_COUNT] = {"u", "u", "pad(u, 2, mode='edge')",
                                                     "pad(u, 2, mode='wrap')"};
    const enum border border = _i % BORDER_COUNT;
    const enum disguise disguise = border == BORDER_EDGE ? AS_SMALL_GPU : AS_GPU;
    kiln_array *u = stored(KILN_SHAPE(PLANES, ROWS, COLUMNS), KILN_FLOAT32, 99,
                           _i < BORDER_COUNT ? disguise : AS_IT_IS);
    kiln_array *result = weighted_arms(kiln_compute(before[border], KILN_BIND("u", u)));
    if (border == BORDER_ZEROED)
        result = kiln_compute("pad(v, 2)", KILN_BIND("v", result));
    assert_ok(kiln_eval(result));
    assert_launches(1);
    assert_close(result, expected, expect_arms(border), 0);
}
END_TEST

/* On NVIDIA's GPUs the second is written out too, and elsewhere its rows are folded. */
START_TEST(rows_share_the_loads_of_a_filter)
{
    enum {
        HEIGHT = 1061,
        WIDTH = 1003
    };
    const int64_t side = _i == 0 ? 5 : 7;
    kiln_array *u = stored(KILN_SHAPE(HEIGHT, WIDTH), KILN_FLOAT32, 99, AS_GPU);
    kiln_array *weights = array_of(values, KILN_FLOAT32, KILN_SHAPE(side, side));
    size_t count = 0;
    for (int64_t row = 0; row + side <= HEIGHT; row++) {
        for (int64_t column = 0; column + side <= WIDTH; column++, count++) {
            for (int64_t i = 0; i < side * side; i++)
                expected[count] += values[i] * values[(row + i / side) * WIDTH + column + i % side];
        }
    }
    assert_close(kiln_correlate(u, weights, .mode = KILN_CONVOLVE_VALID), expected, count, 0);
    assert_launches(1);
}
END_TEST

/* A block's offsets would not fit, and the planner must not be made to cut the kernel for them. */
START_TEST(a_stencil_keeps_within_its_arguments)
{
    enum {
        SIDE = 1030,
        WIDTH = 1230,
        POINTS = 15,
        APART = 40
    };
    kiln_array *u =
        stored(KILN_SHAPE(SIDE + 2, WIDTH), KILN_FLOAT32, 99, AS_GPU_WITH_FEW_ARGUMENTS);
    kiln_array *sum = NULL;
    for (int64_t point = 0; point < POINTS; point++) {
        const int64_t top = point % 3;
        const int64_t left = point / 3 * APART;
        kiln_array *part =
            kiln_compute("u[i:i + n, j:j + n]", KILN_BIND("u", u), KILN_BIND("i", top),
                         KILN_BIND("j", left), KILN_BIND("n", SIDE));
        sum = sum ? kiln_add(sum, part) : part;
        for (int64_t i = 0; i < (int64_t)SIDE * SIDE; i++)
            expected[i] += values[(top + i / SIDE) * WIDTH + left + i % SIDE];
    }
    assert_close(sum, expected, (size_t)SIDE * SIDE, 0);
    ck_assert_int_le(launches_since_mark(), 2);
}
END_TEST

/* ---- Folds ---- */

/* The zeros beyond a crop are those of its sum, so the 1 is not added there. */
START_TEST(sums_of_unlike_crops_share_a_pass)
{
    enum {
        HEIGHT = 2101,
        WIDTH = 2003
    };
    kiln_array *u = stored(KILN_SHAPE(HEIGHT, WIDTH), KILN_INT32, 99, AS_GPU);
    kiln_array *down = kiln_compute("sum(abs(u[1:] - u[:-1]) + 1)", KILN_BIND("u", u));
    kiln_array *along = kiln_compute("sum(u[:, 2:]*u[:, :-2])", KILN_BIND("u", u));
    assert_ok(kiln_eval(down, along));
    assert_launches(2);
    for (int64_t i = 0; i < (int64_t)HEIGHT * WIDTH; i++) {
        expected[0] += i >= WIDTH ? fabs(values[i] - values[i - WIDTH]) + 1 : 0;
        expected[1] += i % WIDTH >= 2 ? values[i] * values[i - 2] : 0;
    }
    assert_values(down, expected[0]);
    assert_values(along, expected[1]);
}
END_TEST

START_TEST(a_sum_stays_with_other_folds_of_its_crop)
{
    kiln_array *u = stored(KILN_SHAPE(2101, 2003), KILN_INT32, 99, AS_GPU);
    assert_ok(kiln_eval(kiln_compute("sum(u[1:]) + max(u[1:]) + sum(u[:, 1:]) + max(u[:, 1:])",
                                     KILN_BIND("u", u))));
    assert_launches(4);
}
END_TEST

/* The short axis is the result's first, and the weights are the array's own first columns. */
START_TEST(sets_of_weights_share_a_pass)
{
    enum {
        SETS = 3,
        DEPTH = 41,
        WIDTH = 5003
    };
    kiln_array *p = stored(KILN_SHAPE(DEPTH, WIDTH), KILN_FLOAT32, 9, _i ? AS_GPU : AS_IT_IS);
    kiln_array *weights = kiln_compute("p[:, :3].T + 0", KILN_BIND("p", p));
    assert_ok(kiln_eval(weights));
    for (int64_t i = 0; i < (int64_t)SETS * WIDTH; i++) {
        for (int64_t step = 0; step < DEPTH; step++)
            expected[i] += values[step * WIDTH + i / WIDTH] * values[step * WIDTH + i % WIDTH];
    }
    mark_launches();
    assert_close(
        kiln_compute("sum(m[:, :, None]*p, axis=1)", KILN_BIND("m", weights), KILN_BIND("p", p)),
        expected, (size_t)SETS * WIDTH, 0);
    ck_assert_int_le(launches_since_mark(), 2);
}
END_TEST

/* A stored bool is true whatever bits of its byte are set. */
START_TEST(logic_on_bools_is_counted)
{
    enum {
        COUNT = 200003
    };
    static uint8_t bytes[2][COUNT];
    double both = 0;
    double mixed = 0;
    for (int64_t i = 0; i < COUNT; i++) {
        for (int side = 0; side < 2; side++)
            bytes[side][i] = (uint8_t)(1U << sample_bits((uint64_t)side, i) % 12);
    }
    for (int64_t i = 0; i < COUNT; i++) {
        both += bytes[0][i] && bytes[1][i];
        mixed += (!bytes[0][i] || bytes[1][COUNT - 1 - i]) != !!bytes[1][i];
    }
    kiln_array *a = kiln_from_host(bytes[0], KILN_BOOL, KILN_SHAPE(COUNT));
    kiln_array *b = kiln_from_host(bytes[1], KILN_BOOL, KILN_SHAPE(COUNT));
    values = expected = NULL;
    disguise_put_on(AS_GPU);
    assert_values(kiln_compute("stack((sum(a & b), sum(logical_or(~a, b[::-1]) ^ b)))",
                               KILN_BIND("a", a), KILN_BIND("b", b)),
                  both, mixed);
}
END_TEST

static int64_t held_bytes(void)
{
    const kiln_memory_usage usage = kiln_get_memory_usage(NULL);
    return usage.bytes_in_use + usage.bytes_pooled;
}

/* The fold is stored, and not the scan, which is far larger. */
START_TEST(a_scan_keeps_the_kernel_that_a_fold_would_take)
{
    enum {
        LINES = 1024,
        LENGTH = 300
    };
    kiln_array *x = stored(KILN_SHAPE(LINES, LENGTH), KILN_FLOAT32, 9, _i ? AS_GPU : AS_IT_IS);
    kiln_array *rests = kiln_compute("cumulative_sum(x, axis=1) - sum(x, axis=1, keepdims=True)",
                                     KILN_BIND("x", x));
    assert_ok(kiln_trim_memory(NULL));
    const int64_t before = held_bytes();
    assert_ok(kiln_wait(rests));
    ck_assert_int_lt(held_bytes() - before, 6L * LINES * LENGTH);
    for (int64_t i = (int64_t)LINES * LENGTH - 2; i >= 0; i--)
        expected[i] = (i + 1) % LENGTH ? expected[i + 1] - values[i + 1] : 0;
    assert_close(rests, expected, (size_t)LINES * LENGTH, 0);
}
END_TEST

/* These scans are stored in any case. */
START_TEST(a_fold_keeps_a_kernel_that_no_scan_can_take)
{
    static const char *const formulas[] = {
        "y = 2*cumulative_sum(x, axis=1); x - mean(x, axis=1, keepdims=True) + y/y[:, -1:]",
        "cumulative_sum(x.reshape(150, -1), axis=1).reshape(x.shape) + x/sum(x, axis=1)[:, None]",
    };
    kiln_array *x = stored(KILN_SHAPE(200, 300), KILN_FLOAT32, 9, AS_IT_IS);
    assert_ok(kiln_eval(kiln_compute(formulas[_i], KILN_BIND("x", x))));
    assert_launches(2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sharing");
    TCase *tests = test_case(suite, "sharing");
    tcase_add_checked_fixture(tests, NULL, take_off);
    tcase_add_loop_test(tests, a_stencil_shares_its_loads, 0, 2 * BORDER_COUNT);
    tcase_add_loop_test(tests, rows_share_the_loads_of_a_filter, 0, 2);
    tcase_add_test(tests, a_stencil_keeps_within_its_arguments);
    tcase_add_test(tests, sums_of_unlike_crops_share_a_pass);
    tcase_add_test(tests, a_sum_stays_with_other_folds_of_its_crop);
    tcase_add_loop_test(tests, sets_of_weights_share_a_pass, 0, 2);
    tcase_add_test(tests, logic_on_bools_is_counted);
    tcase_add_loop_test(tests, a_scan_keeps_the_kernel_that_a_fold_would_take, 0, 2);
    tcase_add_loop_test(tests, a_fold_keeps_a_kernel_that_no_scan_can_take, 0, 2);
    return suite;
}
