/* What fuses and what is stored. Each value is checked against the unfused one. */
#include "runtime/runtime.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <stdlib.h>
#include <string.h>

static kiln_array *noise(kiln_list shape, uint64_t seed)
{
    int64_t size = 1;
    for (int axis = 0; axis < shape.count; axis++)
        size *= shape.items[axis];
    float *values = malloc(sizeof(float) * (size_t)size);
    for (int64_t i = 0; i < size; i++)
        values[i] = 0.5F + (float)(next_bits(&seed) >> 40) * 0x1p-24F;
    kiln_array *array = kiln_from_host(values, KILN_FLOAT32, shape);
    free(values);
    return array;
}

#define ROLLS                                                                                      \
    "(roll(a, 1, axis=0) + roll(a, -1, axis=0) + roll(a, 1, axis=1) + roll(a, -1, axis=1))"
#define HEAT "a = a + 0.1*(" ROLLS " - 4*a);"
#define SHRINK "a = 0.25*(a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]) + a[1:-1, 1:-1];"
#define INTERIOR "a[1:-1, 1:-1] = 0.25*(a[2:, 1:-1] + a[:-2, 1:-1] + a[1:-1, 2:] + a[1:-1, :-2]);"
#define PADDED                                                                                     \
    "p = pad(a, 1); a = 0.2*(p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] + a);"
#define COSTLY                                                                                     \
    "c = (((((((c*0.5 + b)*0.5 + b)*0.5 + b)*0.5 + b)*0.5 + b)*0.5 + b)*0.5 + b)*0.5 + b;"
#define LINE "a = a + 0.1*(roll(a, 2) + roll(a, -1) - 2*a);"
#define WAVE "c = 2*a - b + 0.1*(" ROLLS " - 4*a); b = a; a = c;"
#define CUBE                                                                                       \
    "a = 0.2*(roll(a, 1, axis=0) + roll(a, -1, axis=1) + roll(a, 1, axis=2) + roll(a, -1, "        \
    "axis=2) + a);"
#define WALLED                                                                                     \
    "p = pad(a, 1); a = a + 0.1*(p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4*a);"
#define CHANNEL                                                                                    \
    "p = pad(a, ((1, 1), (0, 0)), mode='edge');"                                                   \
    "a = 0.2*(p[2:] + p[:-2] + roll(a, 1, axis=1) + roll(a, -1, axis=1) + a);"
#define MIRRORED_LINE "p = pad(a, (3, 2), mode='reflect'); a = 0.2*(p[5:] + p[:-5] + p[1:-4]) + b;"
#define MIRRORED_CUBE                                                                              \
    "p = pad(a, 1, mode='symmetric');"                                                             \
    "a = 0.2*(p[2:, 2:, 2:] + p[:-2, :-2, :-2] + p[1:-1, 2:, :-2] + p[1:-1, :-2, 1:-1] + a);"
#define INSULATED "a[0] = a[1]; a[-1] = a[-2]; a[:, 0] = a[:, 1]; a[:, -1] = a[:, -2];"
#define INSULATED_LINE "a[2:-1] = 0.5*(a[:-3] + a[3:]); a[:2] = a[2]; a[-1:] = a[-2:-1];"
#define ROLLED_AND_PADDED                                                                          \
    "p = pad(a, 1, mode='reflect'); a = 0.25*(p[2:, 1:-1] + p[1:-1, :-2] + roll(a, 1, axis=0) + "  \
    "roll(a, -1, axis=1));"
#define TWIST "a = roll(reshape(a, (35, 33)), 1, axis=1); a = flip(reshape(a, (33, 35)), axis=1);"
#define FIVE_TIMES(step) step step step step step

static const struct fusion_case {
    const char *formula;
    int64_t shape[3];
    int launches; /* at most */
} cases[] = {
    /* Views are read where they are, whatever is under them. */
    {"exp(a)[10:20] + b[::-1][3:13]", {1000}, 1},
    {"reshape(a.T, (7, -1))[::2] + reshape(b, (7, -1))[::2]", {35, 33}, 1},
    {"a + b.T", {131, 131}, 1},
    {"(a - b[5])/b[7, ::-1] + a[:, 2:]", {112, 3}, 1},
    {"a[::2] + a[1::2] + concat((b[3::4], b[::4]))", {256}, 1},
    {"a[:, 0]*a[:, 2] - b[:, 1]", {112, 3}, 1},
    {"permute_dims(a, (2, 0, 1)) - permute_dims(b, (2, 0, 1))[::-1]", {9, 20, 33}, 1},
    {"a[1:-1, 2:] + a[2:, 1:-1] + a[:-2, :-2]", {35, 2101}, 1},
    {"roll(a, 1, axis=0) + roll(a, -1, axis=1) + a*b[:, :1]", {35, 2304}, 1},
    {"a[1:, 0]*a[1:, 1] + a[:-1, 6] - pad(a[2:, 7], (0, 1))", {500, 8}, 1},
    {"c = astype(100*a, uint8); c[:, 1:] - c[:, :-1]", {3, 4099}, 1},

    /* A row that is copied to the border is a view. Other copies of rows only look like that. */
    {"a = a + b;" INSULATED "a", {131, 140}, 1},
    {"a = a + b; a[0] = a[2]; a[:, -1] = a[::-1, -2]; a[5] = a[4]; a[-1] = b[-2]; a", {31, 40}, 1},
    {"a = a + b; a[0, 1:] = a[1, 1:]; a[:3:2] = a[2]; a[:, 0] = a[1]; a", {31, 31}, 1},

    /* Long chains of shuffles are cut, where each would add a division to one address. */
    {FIVE_TIMES(FIVE_TIMES(TWIST)) "a", {1155}, 12},
    {FIVE_TIMES(FIVE_TIMES(FIVE_TIMES("a = a.reshape(35, 33).T;"))) "a", {1155}, 16},

    /* Reductions fuse with what feeds them and what follows, and feed back along their rows. */
    {"e = exp(pad(a.T, 1)); e/sum(e, axis=1, keepdims=True)", {50, 70}, 1},
    {"d = a - mean(a, axis=0); d/sqrt(mean(d*d, axis=0))", {100, 30}, 1},
    {"d = a[:, None, :] - b[None, :20, :]; min(sum(d*d, axis=2), axis=1)", {100, 5}, 1},
    {"d = a[:, None, :] - b[None, :3, :]; min(sum(d*d, axis=2), axis=1)", {100, 9}, 1},
    {"e = exp(-sum(abs(a[:, None] - b), axis=2)); e/sum(e, axis=1, keepdims=True)", {300, 6}, 1},
    /* Intel's CPU runtime lost a negation across a barrier. */
    {"e = floor(-abs(a)*9); e - sum(e, axis=1, keepdims=True)", {30, 300}, 1},
    {"a - sum(a, axis=0) - sum(b, axis=1, keepdims=True)", {40, 40}, 2},
    {"sum(a, axis=1)[argmax(b, axis=1)]", {40, 40}, 2},
    {"sqrt(cumulative_sum(a*b, axis=1)).T + 1", {20, 300}, 1},

    /* A routine stores through a flip of any axes, beside what is read the other way. */
    {"cumulative_sum(a[::-1])[::-1]", {1000}, 1},
    {"cumulative_max(a, axis=2)[::-1, :, ::-1] - roll(b, 1, axis=2)", {3, 5, 37}, 1},
    {"matmul(a, b.T)[::-1].T*a[:, 0]", {20, 9}, 1},

    /* With small groups, this frame once had planes that were wider than a work-group. */
    {"b = astype(a, float64); c = b;" COSTLY COSTLY COSTLY COSTLY COSTLY
     "c + roll(c, 1, axis=0) + roll(c, 1, axis=2) + roll(c, -1, axis=2)",
     {20, 20, 40},
     2},
};

/* Five steps each, which go through tiles in fewer launches. */
static const struct fusion_case chains[] = {
    {FIVE_TIMES(HEAT) "a", {700, 611}, 2},
    {FIVE_TIMES(SHRINK) "a", {700, 611}, 2},
    {FIVE_TIMES(INTERIOR) "a", {700, 611}, 2},
    {FIVE_TIMES(PADDED) "a", {700, 611}, 2},
    {FIVE_TIMES(WAVE) "a", {700, 611}, 3},
    {FIVE_TIMES(LINE) "a", {300007}, 1},
    {FIVE_TIMES(CUBE) "a", {50, 61, 70}, 3},
    {FIVE_TIMES(WALLED) "a", {700, 611}, 2},
    {FIVE_TIMES(CHANNEL) "a", {700, 611}, 2},
    {FIVE_TIMES(MIRRORED_LINE) "a", {300007}, 1},
    {FIVE_TIMES(MIRRORED_CUBE) "a", {50, 61, 70}, 3},
    {FIVE_TIMES(INTERIOR "a[0] = 1; a[-1] = 0; a[:, 0] = 2;") "a", {700, 611}, 3},
    {FIVE_TIMES(INTERIOR INSULATED) "a", {700, 611}, 2},
    {FIVE_TIMES(INTERIOR "a[0] = a[1]; a[-1] = 0; a[:, 0] = a[:, 1];") "a", {700, 611}, 3},
    {FIVE_TIMES(INSULATED_LINE) "a", {300007}, 2},
    {FIVE_TIMES(ROLLED_AND_PADDED) "a", {700, 611}, 2},
};

static void check_case(struct fusion_case row)
{
    const int64_t *lengths = row.shape;
    const kiln_list shape = kiln_list_of(lengths[2] ? 3 : lengths[1] ? 2 : 1, lengths);
    kiln_array *a = noise(shape, 1);
    kiln_array *b = noise(shape, 2);
    kiln_array *fused = kiln_compute(row.formula, KILN_BIND("a", a), KILN_BIND("b", b));
    assert_ok(kiln_eval(fused));
    ck_assert_int_le(launches_since_mark(), row.launches);

    kiln_set_fusion(false);
    kiln_array *unfused = kiln_compute(row.formula, KILN_BIND("a", a), KILN_BIND("b", b));
    mark_launches();
    const kiln_status status = kiln_eval(unfused);
    kiln_set_fusion(true);
    assert_ok(status);
    assert_same(fused, unfused, 1e-4);
}

START_TEST(fused_equals_unfused)
{
    check_case(cases[_i]);
}
END_TEST

/* With less local memory than a GPU has, halos may not pay, and each step is a launch. */
START_TEST(chains_of_shifted_reads_are_tiled)
{
    struct fusion_case chain = chains[_i];
    if (device_target(kiln_current_device())->local_bytes < 48 << 10)
        chain.launches = 5;
    check_case(chain);
}
END_TEST

static const kiln_boundary boundaries[] = {KILN_BOUNDARY_EDGE, KILN_BOUNDARY_REFLECT,
                                           KILN_BOUNDARY_SYMMETRIC, KILN_BOUNDARY_WRAP};

static int64_t place_inside(kiln_boundary boundary, int64_t place, int64_t length)
{
    const int64_t nearest = clamped(place, 0, length - 1);
    if (place == nearest || boundary == KILN_BOUNDARY_EDGE)
        return nearest;
    if (boundary == KILN_BOUNDARY_WRAP)
        return modulo(place, length);
    const int64_t reflected = 2 * nearest - place;
    return boundary == KILN_BOUNDARY_REFLECT ? reflected : reflected + (place < 0 ? -1 : 1);
}

/* Rows and columns are read past the ends in two ways, which may be the same. */
struct borders {
    kiln_boundary modes[2];
    bool are_copied; /* after each step, from the rows and the column beside them */
};

/* The reads are lopsided, so that a mirror needs cells on a side that no shift reaches. */
static void step_on_host(uint32_t *state, int64_t rows, int64_t columns, struct borders borders)
{
    static const int shifts[][2] = {{-1, 1}, {-1, 0}, {0, 1}, {0, 2}};
    const int copied = borders.are_copied;
    uint32_t *next = calloc((size_t)(rows * columns), sizeof *next);
    int64_t *places = calloc((size_t)columns, sizeof *places);
    for (size_t k = 0; k < COUNT_OF(shifts); k++) {
        const kiln_boundary mode = borders.modes[k % 2];
        for (int64_t column = 0; column < columns; column++)
            places[column] =
                place_inside(mode, smaller(column, columns - 1 - copied) + shifts[k][1], columns);
        for (int64_t row = 0; row < rows; row++) {
            const int64_t own_row = clamped(row, copied, rows - 1 - copied);
            const uint32_t *read =
                &state[place_inside(mode, own_row + shifts[k][0], rows) * columns];
            uint32_t *written = &next[row * columns];
            for (int64_t column = 0; column < columns; column++)
                written[column] = 3 * written[column] + read[places[column]];
        }
    }
    free(places);
    memcpy(state, next, (size_t)(rows * columns) * sizeof *next);
    free(next);
}

static kiln_array *step_on_device(kiln_array *u, struct borders borders)
{
    kiln_array *p = kiln_pad(u, KILN_LIST(1, 0), KILN_LIST(0, 2), .mode = borders.modes[0]);
    kiln_array *q = kiln_pad(u, KILN_LIST(1, 0), KILN_LIST(0, 2), .mode = borders.modes[1]);
    u = kiln_compute("((3*p[:-1, 1:-1] + q[:-1, :-2])*3 + p[1:, 1:-1])*3 + q[1:, 2:]",
                     KILN_BIND("p", p), KILN_BIND("q", q));
    if (!borders.are_copied)
        return u;
    return kiln_compute("u[0] = u[1]; u[-1] = u[-2]; u[:, -1] = u[:, -2]; u", KILN_BIND("u", u));
}

static void check_time_loop(int64_t rows, int64_t columns, struct borders borders)
{
    enum {
        STEPS = 4
    };
    uint32_t *state = calloc((size_t)(rows * columns), sizeof *state);
    for (int64_t i = 0; i < rows * columns; i++)
        state[i] = (uint32_t)(i * i);
    kiln_array *u = kiln_keep(kiln_from_host(state, KILN_UINT32, KILN_SHAPE(rows, columns)));
    mark_launches();
    for (int step = 0; step < STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&u, step_on_device(u, borders));
        kiln_scope_close(scope);
        step_on_host(state, rows, columns, borders);
    }
    assert_bits(u, KILN_UINT32, state, (size_t)(rows * columns));
    const bool has_room = device_target(kiln_current_device())->local_bytes >= 32 << 10;
    ck_assert_int_le(launches_since_mark(), has_room ? STEPS / 2 : STEPS);
    kiln_release(u);
    free(state);
}

/* The lengths move the array's ends through the tiles, into their halos too. */
static void check_time_loops(struct borders borders)
{
    for (int64_t more = 0; more < 64; more += 3)
        check_time_loop(480 + more, 471 + more, borders);
}

START_TEST(a_padded_time_loop_is_tiled)
{
    check_time_loops((struct borders){.modes = {boundaries[_i], boundaries[_i]}});
}
END_TEST

START_TEST(a_time_loop_with_two_paddings_is_tiled)
{
    const kiln_boundary other = boundaries[(_i + 1) % COUNT_OF(boundaries)];
    check_time_loops((struct borders){.modes = {boundaries[_i], other}});
}
END_TEST

START_TEST(a_time_loop_with_copied_borders_is_tiled)
{
    check_time_loops((struct borders){{KILN_BOUNDARY_EDGE, KILN_BOUNDARY_EDGE}, true});
}
END_TEST

START_TEST(results_of_mixed_types_share_a_kernel)
{
    kiln_array *x = kiln_from_host((float[]){1, 4, 9}, KILN_FLOAT32, KILN_SHAPE(3));
    kiln_array *root = kiln_sqrt(x);
    kiln_array *whole = kiln_astype(root, KILN_INT8);
    kiln_array *large = kiln_greater(root, 1.5);
    kiln_array *total = kiln_sum(root);
    assert_ok(_i == 0 ? kiln_eval(root, whole, large, total)
                      : kiln_eval(total, large, whole, root));
    assert_launches(1);
    assert_values(whole, 1, 2, 3);
    assert_values(large, 0, 1, 1);
    assert_values(total, 6);
}
END_TEST

START_TEST(a_handle_stores_nothing)
{
    kiln_array *held = kiln_keep(kiln_exp(noise(KILN_SHAPE(100), 1)));
    assert_ok(kiln_eval(kiln_add(held, 1)));
    assert_ok(kiln_eval(kiln_add(held, 2)));
    ck_assert(!kiln_is_evaluated(held));
    kiln_release(held);
}
END_TEST

START_TEST(a_reshape_shares_its_buffer)
{
    kiln_array *x = kiln_from_host((float[]){1, 2, 3, 4}, KILN_FLOAT32, KILN_SHAPE(4));
    assert_values(kiln_reshape(x, KILN_SHAPE(2, 2)), 1, 2, 3, 4);
    assert_launches(0);
}
END_TEST

START_TEST(sizes_offsets_and_scalars_reuse_a_kernel)
{
    kiln_array *a = noise(KILN_SHAPE(70000), 1);
    kiln_array *b = noise(KILN_SHAPE(70000), 2);
    const kiln_statistics before = kiln_get_statistics();
    for (int i = 0; i < 40; i++) {
        const int64_t length = 60000 + 37 * i;
        kiln_array *left = kiln_slice(a, KILN_RANGE(i % 5, i % 5 + length));
        kiln_array *right = kiln_slice(b, KILN_RANGE(i % 8, i % 8 + length));
        assert_ok(kiln_eval(kiln_subtract(kiln_multiply(left, i), kiln_floor(right))));
    }
    const kiln_statistics after = kiln_get_statistics();
    ck_assert_int_le(after.compiles + after.disk_hits - before.compiles - before.disk_hits, 2);
}
END_TEST

/* Which of the two is further on decides only how far a CPU asks ahead. */
START_TEST(windows_of_one_array_reuse_a_kernel_in_either_order)
{
    kiln_array *a = noise(KILN_SHAPE(400, 120), 1);
    const char *formula = "a[i:i + 300, 8:108] - a[j:j + 300, 8:108]";
    assert_ok(kiln_eval(
        kiln_compute(formula, KILN_BIND("a", a), KILN_BIND("i", 10), KILN_BIND("j", 90))));
    const kiln_statistics before = kiln_get_statistics();
    assert_ok(kiln_eval(
        kiln_compute(formula, KILN_BIND("a", a), KILN_BIND("i", 90), KILN_BIND("j", 10))));
    const kiln_statistics after = kiln_get_statistics();
    ck_assert_int_eq(after.compiles + after.disk_hits, before.compiles + before.disk_hits);
}
END_TEST

START_TEST(every_shift_of_a_roll_shares_a_few_kernels)
{
    kiln_array *a = noise(KILN_SHAPE(400, 101), 1);
    const kiln_statistics before = kiln_get_statistics();
    for (int shift = 1; shift < 101; shift++)
        assert_ok(kiln_eval(
            kiln_compute("2*roll(a, k, axis=1)", KILN_BIND("a", a), KILN_BIND("k", shift))));
    const kiln_statistics after = kiln_get_statistics();
    ck_assert_int_le(after.compiles + after.disk_hits - before.compiles - before.disk_hits, 3);
}
END_TEST

START_TEST(a_wide_graph_is_split)
{
    enum {
        INPUTS = 1000
    };
    kiln_array *parts[INPUTS];
    for (int i = 0; i < INPUTS; i++)
        parts[i] = kiln_from_host((int32_t[]){i, 1}, KILN_INT32, KILN_SHAPE(2));
    for (int count = INPUTS; count > 1; count -= count / 2) {
        for (int i = 0; i < count / 2; i++)
            parts[i] = kiln_add(parts[i], parts[count - 1 - i]);
    }
    assert_values(parts[0], 499500, 1000);
    ck_assert_int_le(launches_since_mark(), 60);
}
END_TEST

/* Each corner has strides of its own: more than the planner allows for, or SPIR-V can take. */
START_TEST(a_kernel_with_too_many_strides_is_split)
{
    kiln_array *total = kiln_zeros(KILN_SHAPE(), .dtype = KILN_INT64);
    double expected = 0;
    for (int n = 3; n < 43; n++) {
        total = kiln_compute("total + arange(n**8).reshape(n, n, n, n, n, n, n, n)"
                             "[:2, :2, :2, :2, :2, :2, :2, :2]",
                             KILN_BIND("total", total), KILN_BIND("n", n));
        for (int64_t axis = 0, stride = 1; axis < 8; axis++, stride *= n)
            expected += (double)stride;
    }
    assert_ok(kiln_eval(total));
    assert_values(kiln_compute("total.reshape(-1)[-1]", KILN_BIND("total", total)), expected);
}
END_TEST

START_TEST(errors_flow_to_the_end)
{
    kiln_array *bad = kiln_add(kiln_zeros(KILN_SHAPE(3, 4)), kiln_zeros(KILN_SHAPE(5)));
    kiln_array *later = kiln_sum(kiln_sqrt(bad), KILN_AXES(7));
    ck_assert_str_eq(kiln_error(later), "kiln_add: shapes (3, 4) and (5,) do not broadcast");
    ck_assert_int_eq(kiln_eval(later), KILN_ERROR_SHAPE);
    ck_assert_str_eq(kiln_last_error(), kiln_error(later));

    float value;
    kiln_array *one = kiln_from_host((float[]){1}, KILN_FLOAT32, KILN_SHAPE());
    ck_assert_int_eq(kiln_to_host(one, &value, KILN_INT32, 1), KILN_ERROR_TYPE);
    ck_assert_int_eq(kiln_to_host(one, &value, KILN_FLOAT32, 2), KILN_ERROR_SHAPE);
    ck_assert_int_eq(kiln_to_host(NULL, &value, KILN_FLOAT32, 1), KILN_ERROR_ARGUMENT);
    assert_error(kiln_from_host(&value, KILN_FLOAT32, KILN_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1)),
                 KILN_ERROR_LIMIT, "9 axes");
    assert_error(kiln_from_host(&value, KILN_FLOAT32, KILN_SHAPE(INT64_MAX, 2)), KILN_ERROR_LIMIT,
                 "too large");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("planner");
    TCase *fusion = test_case(suite, "fusion");
    tcase_add_loop_test(fusion, fused_equals_unfused, 0, COUNT_OF(cases));
    TCase *tiles = test_case(suite, "tiles");
    tcase_add_loop_test(tiles, chains_of_shifted_reads_are_tiled, 0, COUNT_OF(chains));
    tcase_add_loop_test(tiles, a_padded_time_loop_is_tiled, 0, COUNT_OF(boundaries));
    tcase_add_loop_test(tiles, a_time_loop_with_two_paddings_is_tiled, 0, COUNT_OF(boundaries));
    tcase_add_test(tiles, a_time_loop_with_copied_borders_is_tiled);
    TCase *graph = test_case(suite, "graph");
    tcase_add_loop_test(graph, results_of_mixed_types_share_a_kernel, 0, 2);
    tcase_add_test(graph, a_handle_stores_nothing);
    tcase_add_test(graph, a_reshape_shares_its_buffer);
    tcase_add_test(graph, sizes_offsets_and_scalars_reuse_a_kernel);
    tcase_add_test(graph, windows_of_one_array_reuse_a_kernel_in_either_order);
    tcase_add_test(graph, every_shift_of_a_roll_shares_a_few_kernels);
    tcase_add_test(graph, a_wide_graph_is_split);
    tcase_add_test(graph, a_kernel_with_too_many_strides_is_split);
    tcase_add_test(graph, errors_flow_to_the_end);
    return suite;
}
