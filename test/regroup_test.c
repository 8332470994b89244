/* Row programs under a reshape, a join, or a wider fold. Each case runs as the device is,
 * and as if it were a GPU. */
#include "test/support/disguise.h"
#include "test/support/images.h"
#include "test/support/test.h"

#include <math.h>

/* The greatest of the run of `length` elements, in row-major order, that this one lies in. */
static double peak_of_run(const struct image *x, int64_t line, int64_t place, int64_t field,
                          int64_t length)
{
    const int64_t first = ((line * x->places + place) * x->fields + field) / length * length;
    double peak = -INFINITY;
    for (int64_t i = first; i < first + length; i++)
        peak = fmax(peak, x->host[i]);
    return peak;
}

static double in_groups_of_places(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const double peak = peak_of_run(x, line, place, field, 3 * x->fields);
    return (peak - at(x, line, place, field)) * at(x, 0, place, 0);
}

static double in_blocks(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return peak_of_run(x, line, place, field, 32) - at(x, line, place, field) + at(x, 0, 0, field);
}

static double with_channels_last(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double sum = 0;
    for (int64_t other = 0; other < x->places; other++)
        for (int64_t channel = field / 8 * 8; channel < field / 8 * 8 + 8; channel++)
            sum += at(x, line, other, channel);
    return sum - at(x, line, place, field) + at(x, 0, 0, field);
}

static double in_repeated_blocks(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return peak_of_run(x, line, place, field, 32) - at(x, line, place, field);
}

static double with_halves_swapped(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const double peak = peak_of_run(x, line, place, field, x->fields);
    const double other = peak - at(x, line, place, (field + x->fields / 2) % x->fields);
    return peak - at(x, line, place, field) + (field < x->fields / 2 ? -other : other);
}

static double total_shortfall(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double total = 0;
    for (line = 0; line < x->lines; line++)
        for (place = 0; place < x->places; place++)
            for (field = 0; field < x->fields; field++)
                total += in_repeated_blocks(x, line, place, field);
    return total;
}

static double shortfall_of_line(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double total = 0;
    for (place = 0; place < x->places; place++)
        for (field = 0; field < x->fields; field++)
            total += peak_of_run(x, line, place, field, x->fields) - at(x, line, place, field);
    return total;
}

static double highest_sum(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double highest = -INFINITY, sum = 0;
    for (int64_t i = 0; i < image_size(x); i++) {
        sum = x->host[i] - 50 + (i % x->fields > 0 ? sum : 0);
        highest = fmax(highest, sum);
    }
    (void)line, (void)place, (void)field;
    return highest;
}

#define REPEATED "repeat(max(x.reshape(7, 11, 3, 32), axis=3), 32, axis=2) - x"
#define SWAPPED                                                                                    \
    "y = max(x, axis=2, keepdims=True) - x; y + concat((-y[..., 35:], y[..., :35]), axis=2)"
#define SHORTFALL                                                                                  \
    "y = x.reshape(-1, 32); sum((max(y, axis=1)[:, None] - y).reshape(x.shape), keepdims=True)"
#define LINE_SHORTFALL "sum(max(x, axis=2, keepdims=True) - x, axis=(1, 2), keepdims=True)"
#define HIGHEST_SUM "max(cumsum(x - 50, axis=2), keepdims=True)"
#define GROUPS                                                                                     \
    "y = x.reshape(x.shape[0], 4, -1);"                                                            \
    "(max(y, axis=2, keepdims=True) - y).reshape(x.shape)*x[0, :, :1]"
#define BLOCKS                                                                                     \
    "y = x.reshape(-1, 32); (max(y, axis=1, keepdims=True) - y).reshape(x.shape) + x[0, 0]"
#define CHANNELS_LAST                                                                              \
    "y = x.reshape(x.shape[0], -1, 3, 8);"                                                         \
    "(sum(y, axis=(1, 3), keepdims=True) - y).reshape(x.shape) + x[0, 0]"

static const struct {
    struct image image;
    const char *formula;
    expectation *expect;
    int launches;
} cases[] = {
    {{251, 12, 49, .dtype = KILN_FLOAT32}, GROUPS, in_groups_of_places, 1},
    {{7, 11, 96, .dtype = KILN_FLOAT16}, BLOCKS, in_blocks, 1},
    {{41, 19, 24, .dtype = KILN_INT32}, CHANNELS_LAST, with_channels_last, 1},
    {{8, 12, 35, .dtype = KILN_FLOAT32}, BLOCKS, in_blocks, 2}, /* blocks straddle the rows */
    {{7, 11, 96, .dtype = KILN_FLOAT32}, REPEATED, in_repeated_blocks, 1},
    {{7, 11, 70, .dtype = KILN_FLOAT32}, SWAPPED, with_halves_swapped, 1},

    /* The second launch folds the lines' totals. */
    {{41, 37, 96, .dtype = KILN_INT32}, SHORTFALL, total_shortfall, 2},
    {{2, 3701, 96, .dtype = KILN_FLOAT32}, LINE_SHORTFALL, shortfall_of_line, 2},
    {{41, 37, 96, .dtype = KILN_FLOAT32}, HIGHEST_SUM, highest_sum, 2},
};

START_TEST(each_element_is_right)
{
    disguise_put_on(_i % 2 ? AS_GPU : AS_IT_IS);
    image_check(cases[_i / 2].image, cases[_i / 2].formula, cases[_i / 2].expect);
    assert_launches(cases[_i / 2].launches);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("regroup");
    TCase *tests = test_case(suite, "regroup");
    tcase_add_checked_fixture(tests, NULL, disguise_take_off);
    tcase_add_loop_test(tests, each_element_is_right, 0, 2 * COUNT_OF(cases));
    return suite;
}
