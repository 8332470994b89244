/* Large maps in which a GPU's work-item takes a block of positions: records and tables. Also the
 * other shapes that only a GPU's large maps have. */
#include "test/support/disguise.h"
#include "test/support/images.h"
#include "test/support/test.h"

#include <math.h>

/* ---- Records ---- */

static double crossed(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const int64_t next = (field + 1) % 3, last = (field + 2) % 3;
    return at(x, line, place, next) * at(x, line + 1, place, last) - at(x, line, place, field);
}

static double flipped(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, x->fields - 1 - field) + 1;
}

static double over_least(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double least = INFINITY;
    for (int64_t other = 0; other < x->fields; other++)
        least = fmin(least, at(x, line, place, other));
    return at(x, line, place, field) - least;
}

static double least_and_rest(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const double least = at(x, line, place, 0) - over_least(x, line, place, 0);
    return field == 0 ? least : at(x, line, place, field) - least;
}

static double transformed(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int64_t step = 0; step < x->fields; step++)
        sum += at(x, line, place, step) * at(x, 0, step, field);
    return sum;
}

static double in_planes(const struct image *x, int64_t plane, int64_t line, int64_t place)
{
    return at(x, line, place, plane) + 1;
}

static double in_mirrored_planes(const struct image *x, int64_t plane, int64_t line, int64_t place)
{
    return in_planes(x, plane, line, x->places - 1 - place);
}

static double mirrored(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, x->places - 1 - place, field) + 1;
}

static double one_hot(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return (int64_t)at(x, line, place, 0) % 10 == field;
}

static double greatest_change(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double greatest = -INFINITY;
    for (field = 0; field < x->fields; field++)
        greatest = fmax(greatest, at(x, line + 1, place, field) - at(x, line, place, field));
    return greatest;
}

static double smoothed(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, 2 * field) + at(x, line, place, 2 * field + 1) -
           at(x, line, place, 2 * field + 2);
}

/* ---- Tables ---- */

static double apart(const struct image *x, int64_t set, int64_t left, int64_t right)
{
    double sum = 0;
    for (int64_t field = 0; field < x->fields; field++)
        sum += fabs(at(x, set, left + 1, field) - at(x, set, right, field));
    return sum;
}

static double pulled(const struct image *x, int64_t set, int64_t point, int64_t field)
{
    double sum = 0;
    for (int64_t other = 0; other < x->places; other++) {
        double distance = 0;
        for (int64_t axis = 0; axis < x->fields; axis++)
            distance += fabs(at(x, set, point, axis) - at(x, set, other, axis));
        sum += distance * (at(x, set, point, field) - at(x, set, other, field));
    }
    return sum;
}

/* ---- Joins and pads ---- */

static double in_three_parts(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const int64_t value = (int64_t)at(x, line, place % x->places, field) - 50;
    const int64_t rest = modulo(value, 7);
    const int64_t parts[] = {rest, (value - rest) / 7, value};
    const int64_t part = parts[place / x->places];
    return (double)part;
}

static double padded(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return place >= 5 && place < x->places + 5 ? at(x, line, place - 5, field) : 0;
}

/* ---- Permutes and pools ---- */

static double turned_flat(const struct image *x, int64_t line, int64_t unit, int64_t place)
{
    (void)unit;
    return at(x, line, place % x->places, place / x->places) + 1;
}

static double pooled(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double greatest = 0;
    for (int64_t down = 0; down < 5; down++)
        for (int64_t across = 0; across < 5; across++)
            greatest = fmax(greatest, at(x, 5 * line + down, 5 * place + across, field));
    return greatest;
}

#define CROSS                                                                                      \
    "a = x[:-1]; b = x[1:]; stack((a[..., 1]*b[..., 2] - a[..., 0], "                              \
    "a[..., 2]*b[..., 0] - a[..., 1], a[..., 0]*b[..., 1] - a[..., 2]), axis=2)"
#define OVER_LEAST "x - min(x, axis=2, keepdims=True)"
#define LEAST_AND_REST "m = min(x, axis=2); stack((m, x[..., 1] - m, x[..., 2] - m), axis=2)"
#define MIRRORED_PLANES "permute_dims(x[:, ::-1], (2, 0, 1)) + 1"
#define GREATEST_CHANGE "max(x[1:] - x[:-1], axis=2, keepdims=True)"
#define SMOOTHED "x[..., :-2:2] + x[..., 1:-1:2] - x[..., 2::2]"
#define APART "sum(abs(x[:, 1:, None] - x[:, None]), axis=3)"
#define PULL "d = x[:, :, None] - x[:, None]; sum(d*sum(abs(d), axis=3, keepdims=True), axis=2)"
#define THREE_PARTS "y = x - 50; concat((y % 7, y // 7, y), axis=1)"
#define POOL "max(x.reshape(-1, 5, 301, 5, 3), axis=(1, 3))"

/* No count of places fills its last work-group. */
static const struct {
    struct image image;
    enum disguise disguise;
    const char *formula;
    expectation *expect;
    int launches;
} cases[] = {
    {{301, 307, 3, .dtype = KILN_FLOAT32}, AS_GPU, CROSS, crossed, 1},
    {{301, 307, 3, .dtype = KILN_INT64}, AS_SMALL_GPU, CROSS, crossed, 1},
    {{301, 307, 3, .dtype = KILN_UINT8}, AS_GPU, "x[..., ::-1] + 1", flipped, 1},
    {{521, 523, 3, .dtype = KILN_FLOAT16}, AS_GPU, OVER_LEAST, over_least, 1},
    {{301, 307, 3, .dtype = KILN_FLOAT32}, AS_GPU, LEAST_AND_REST, least_and_rest, 1},
    {{211, 223, 6, .dtype = KILN_FLOAT32}, AS_GPU, "x @ x[0, :6]", transformed, 1},
    {{301, 307, 3, .dtype = KILN_FLOAT32}, AS_GPU, "permute_dims(x, (2, 0, 1)) + 1", in_planes, 1},
    {{301, 320, 3, .dtype = KILN_UINT8}, AS_GPU, MIRRORED_PLANES, in_mirrored_planes, 1},
    {{301, 307, 3, .dtype = KILN_UINT8}, AS_GPU, "x[:, ::-1] + 1", mirrored, 1},
    {{101, 307, 1, .dtype = KILN_INT32}, AS_GPU, "x % 10 == arange(10)", one_hot, 1},

    /* The terms of one result use up a record. */
    {{31, 307, 3, .dtype = KILN_INT8}, AS_GPU, GREATEST_CHANGE, greatest_change, 1},
    {{521, 523, 7, .dtype = KILN_FLOAT16}, AS_GPU, GREATEST_CHANGE, greatest_change, 1},
    {{3, 31, 307, .dtype = KILN_INT16}, AS_GPU, SMOOTHED, smoothed, 1},

    {{1, 516, 3, .dtype = KILN_FLOAT16}, AS_GPU, APART, apart, 1},       /* vectors */
    {{3, 301, 9, .dtype = KILN_FLOAT32}, AS_SMALL_GPU, APART, apart, 1}, /* two turns */
    {{911, 18, 2, .dtype = KILN_INT32}, AS_GPU, APART, apart, 1},        /* short lines */
    {{171, 65, 3, .dtype = KILN_FLOAT32}, AS_IT_IS, PULL, pulled, 1}, /* no device splits these */

    {{31, 101, 3, .dtype = KILN_INT64}, AS_GPU, THREE_PARTS, in_three_parts, 1},
    {{31, 101, 3, .dtype = KILN_UINT8}, AS_GPU, "pad(x, ((0, 0), (5, 2), (0, 0)))", padded, 1},

    {{5, 49, 70, .dtype = KILN_FLOAT32}, AS_GPU, "x.mT.reshape(5, 1, -1) + 1", turned_flat, 1},
    {{1860, 1505, 3, .dtype = KILN_UINT8}, AS_GPU, POOL, pooled, 1},
};

START_TEST(each_element_is_right)
{
    disguise_put_on(cases[_i].disguise);
    image_check(cases[_i].image, cases[_i].formula, cases[_i].expect);
    assert_launches(cases[_i].launches);
}
END_TEST

/* A GPU divides in 32 bits if all of a work-item's operands fit. */
START_TEST(wide_integers_are_divided_on_both_sides_of_32_bits)
{
    static const int64_t starts[] = {0, INT32_MAX - 3, UINT32_MAX - 3, UINT32_MAX - 7, -4, -9};
    int64_t dividends[8 * COUNT_OF(starts)], quotients[COUNT_OF(dividends)];
    disguise_put_on(AS_GPU);
    for (int64_t divisor = 3; divisor < INT64_C(1) << 42; divisor = divisor * 1021 + 4) {
        for (size_t i = 0; i < COUNT_OF(dividends); i++) {
            dividends[i] = starts[i / 8] + (int64_t)(i % 8);
            quotients[i] = divide_down(dividends[i], divisor);
        }
        kiln_array *x = kiln_from_host(dividends, KILN_INT64, KILN_SHAPE(COUNT_OF(dividends)));
        assert_bits(kiln_floor_divide(x, divisor), KILN_INT64, quotients, COUNT_OF(quotients));
    }
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("blocks");
    TCase *tests = test_case(suite, "blocks");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_loop_test(tests, each_element_is_right, 0, COUNT_OF(cases));
    tcase_add_test(tests, wide_integers_are_divided_on_both_sides_of_32_bits);
    return suite;
}
