/* Short and middling last axes, which a CPU takes in lines, sections, fields or cycles, or turned
 * over. */
#include "test/support/images.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>
#include <stdlib.h>

/* The first few have lines that end in an overlap, with fields and without. Then come lines of one
 * vector and of several pieces, and a result that bypasses the caches. */
static const struct image images[] = {
    {5, 37, 3, .dtype = KILN_UINT8},    {3, 21, 5, .dtype = KILN_FLOAT16},
    {90, 3, 21, .dtype = KILN_INT64},   {3, 16, 8, .dtype = KILN_FLOAT32},
    {2, 3, 16391, .dtype = KILN_INT32}, {1400, 1024, 3, .dtype = KILN_FLOAT32},
};
enum {
    FIRST_FEW = 3
};

/* ---- Maps ---- */

static double mirrored(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, x->places - 1 - place, field) + at(x, line, place, x->fields - 1 - field);
}

START_TEST(flips_of_places_and_of_fields)
{
    image_check(images[_i], "x[:, ::-1] + x[:, :, ::-1]", mirrored);
}
END_TEST

static double joined(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    if (field == 0)
        return at(x, line, (place + x->places - 1) % x->places, 1);
    return place > 0 ? at(x, line, place - 1, field - 1) : 0;
}

START_TEST(a_rolled_field_joins_padded_ones)
{
    image_check(
        images[_i],
        "concat([roll(x[..., 1:2], 1, 1), pad(x[:, :-1, :-1], ((0, 0), (1, 0), (0, 0)))], 2)",
        joined);
}
END_TEST

static double corners(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at_or_zero(x, line - 1, place - 1, field - 1) +
           at_or_zero(x, line + 1, x->places - 2 - place, field + 1);
}

/* Some vectors would start before the array, and some end after it. */
START_TEST(padding_hides_what_lies_past_each_end)
{
    image_check(images[_i], "u = pad(x, 1); u[:-2, :-2, :-2] + u[2:, -3::-1, 2:]", corners);
}
END_TEST

static double updated(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, place > 0 && field > 0 ? field - 1 : field);
}

START_TEST(a_region_leaves_other_fields_alone)
{
    image_check(images[_i], "y = eval(x + 0); y[:, 1:, 1:] = x[:, 1:, :-1]; y", updated);
}
END_TEST

static double reordered(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    static const int channels[] = {2, 0, 3, 2};
    return at(x, line, place, channels[field]);
}

START_TEST(an_index_array_names_the_channels_of_bytes)
{
    image_check((struct image){3, 37, 4, .dtype = KILN_UINT8}, "x[..., array([2, 0, -1, 2])]",
                reordered);
}
END_TEST

/* ---- Cycles ---- */

/* Large enough to be walked in cycles, and with lines that end in an overlap. */
static const struct image cycling[] = {
    {5, 331, 3, .dtype = KILN_UINT8},
    {3, 203, 10, .dtype = KILN_FLOAT64},
};

static double enlarged(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line / 2, place / 2, x->fields - 1 - field);
}

START_TEST(repeats_enlarge_an_image)
{
    image_check(cycling[_i], "repeat(repeat(x[..., ::-1], 2, axis=0), 2, axis=1)", enlarged);
}
END_TEST

static double thinned(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, x->places - 1 - 2 * place, (field + 1) % x->fields) + at(x, line, 0, field);
}

START_TEST(a_falling_stride_meets_one_record)
{
    const struct image image = {4, 701, 5, .dtype = KILN_INT16};
    image_check(image, "roll(x[:, ::-2], -1, axis=2) + x[:, :1]", thinned);
}
END_TEST

static double framed(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at_or_zero(x, line - 1, place, field - 1) + at_or_zero(x, line, place, 0);
}

/* One guard is the same along a line, and the other in every cycle. */
START_TEST(guards_hold_in_some_lines_and_some_fields)
{
    image_check(cycling[_i],
                "pad(x, ((1, 0), (0, 0), (1, 1))) + pad(x[..., :1], ((0, 1), (0, 0), (0, 0)))",
                framed);
}
END_TEST

static double tiled(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, field % 7) + at(x, line, place, 2 + field / 3);
}

/* Rows of 21 hold whole cycles of 7 and of 3, but no whole number of vectors. */
START_TEST(a_short_row_is_one_block)
{
    const struct image image = {5, 61, 9, .dtype = cycling[_i].dtype};
    image_check(image, "tile(x[..., :7], 3) + repeat(x[..., 2:], 3, axis=2)", tiled);
}
END_TEST

static double upper_and_numbered(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const int64_t number = (line * x->places + place) * x->fields + field;
    return (field >= place ? at(x, line, place, field) : 0) + (double)(number % 1000 - 7 * field);
}

/* Positions that repeat in every plane, in every row, and never. */
START_TEST(positions_go_round_a_cycle)
{
    const struct image image = {4001, _i ? 7 : 3, _i ? 9 : 3, .dtype = KILN_INT32};
    image_check(image, "triu(x) + arange(x.size).reshape(x.shape) % 1000 - 7*arange(x.shape[2])",
                upper_and_numbered);
}
END_TEST

static double appended(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return field < x->fields ? at(x, line, place, field) : at(x, line, place, 0) + 1;
}

/* Blocks of 17 and of 63 vectors, and one of pixels that is repeated. None divides the array. */
START_TEST(a_large_array_has_longer_blocks)
{
    static const struct image large[] = {{3, 701, 16, .dtype = KILN_FLOAT16},
                                         {5, 113, 62, .dtype = KILN_FLOAT32},
                                         {7, 1201, 3, .dtype = KILN_UINT8}};
    image_check(large[_i], "concat((x, x[..., :1] + 1), axis=2)", appended);
}
END_TEST

static double gradients(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const int64_t part = line / (x->lines - 1);
    line %= x->lines - 1;
    return at(x, line + (part == 0), place + (part == 1), field + (part == 2)) -
           at(x, line, place, field);
}

/* Each line computes only its own part. */
START_TEST(parts_are_joined_along_the_outer_axis)
{
    const struct image image = {37, 41, _i ? 9 : 70, .dtype = KILN_FLOAT32};
    image_check(image,
                "y = x[:-1, :-1, :-1]; concat((x[1:, :-1, :-1] - y, x[:-1, 1:, :-1] - y, x[:-1, "
                ":-1, 1:] - y))",
                gradients);
}
END_TEST

static const struct image small_planes[] = {
    {1003, 7, 7, .dtype = KILN_UINT8}, /* the last vector of each overlaps */
    {301, 12, 12, .dtype = KILN_FLOAT64},
};

static double bordered(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const int64_t wrapped = (place + x->places - 1) % x->places;
    return at_or_zero(x, line - 1, place - 1, field - 2) + at(x, line, wrapped, field % x->fields);
}

/* Nothing repeats within a plane, and the first lies wholly outside one guard. */
START_TEST(a_small_plane_is_one_block)
{
    image_check(
        small_planes[_i],
        "pad(x[:-1], ((1, 0), (1, 1), (2, 0))) + pad(x, ((0, 0), (1, 1), (0, 2)), mode='wrap')",
        bordered);
}
END_TEST

/* ---- Large maps ---- */

/* Lines in planes, and lines of pixels. */
static const struct image sectioned[] = {
    {41, 29, 37, .dtype = KILN_FLOAT32},
    {97, 131, 3, .dtype = KILN_UINT8},
};

static double wrapped_and_held(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const double rolled = at(x, line, (place + 5) % x->places, (field + 1) % x->fields);
    return rolled + at(x, line, place > 0 ? place - 1 : 0, field > 0 ? field - 1 : 0);
}

START_TEST(seams_and_edges_cut_a_line)
{
    image_check(
        sectioned[_i],
        "roll(x, (-5, -1), (1, 2)) + pad(x, ((0, 0), (1, 0), (1, 0)), mode='edge')[:, :-1, :-1]",
        wrapped_and_held);
}
END_TEST

static double reflected_join(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    field = llabs(field - 3);
    return field < 9 ? 2 * at(x, line, place, x->fields - 1 - field)
                     : at_or_zero(x, line, place, field - 9);
}

/* The reflection hides the joins until it goes straight itself. */
START_TEST(a_cut_lies_under_another)
{
    image_check(sectioned[0],
                "y = concat([2*x[..., :-10:-1], pad(x, ((0, 0), (0, 0), (0, 20)))], 2);"
                "pad(y, ((0, 0), (0, 0), (3, 0)), mode='reflect')",
                reflected_join);
}
END_TEST

static double long_join(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return field < x->fields ? 2 * at(x, line, place, field)
                             : at_or_zero(x, line, place, field - x->fields - 3);
}

/* Tasks share such lines. Their pieces begin inside sections, and one section is a few places. */
START_TEST(long_lines_are_cut_too)
{
    const struct image image = {_i, 1, 20011, .dtype = KILN_INT16};
    image_check(image, "concat([2*x, pad(x, ((0, 0), (0, 0), (3, 40)))], 2)", long_join);
}
END_TEST

/* Rows shorter than a vector, rows that end inside one, and a result that bypasses the caches. */
static const struct image in_runs[] = {
    {37, 301, 5, .dtype = KILN_UINT8},
    {17, 61, 37, .dtype = KILN_FLOAT64},
    {161, 259, 101, .dtype = KILN_FLOAT32},
};

static double zero_bordered(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return fmax(at_or_zero(x, line - 1, place, field + 1), at_or_zero(x, line, place - 1, field)) +
           at_or_zero(x, line + 1, place + 1, field - 1);
}

/* Each load leaves the array at another place, and none of those is a multiple of the lanes. */
START_TEST(a_padded_stencil_is_walked_flat)
{
    image_check(in_runs[_i],
                "p = pad(x, 1); maximum(p[:-2, 1:-1, 2:], p[1:-1, :-2, 1:-1]) + p[2:, 2:, :-2]",
                zero_bordered);
    assert_launches(1);
}
END_TEST

static double walled(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const bool is_inside = line > 0 && place < x->places - 1 && field > 0 && field < x->fields - 1;
    return is_inside ? at(x, line - 1, place + 1, field + 1) + at(x, line, place, field - 1) : 7;
}

START_TEST(so_is_one_that_is_padded_afterwards)
{
    image_check(
        in_runs[_i],
        "pad(x[:-1, 1:, 2:] + x[1:, :-1, :-2], ((1, 0), (0, 1), (1, 1)), constant_values=7)",
        walled);
}
END_TEST

static double turned_and_merged(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return 2 * at(x, field % x->lines, field / x->lines, line * 5 + place);
}

/* The last tile of columns is too small for a block, and rows of 10 end in an overlap. */
START_TEST(merged_axes_are_turned_over)
{
    const struct image image = {5, 13, 10, .dtype = KILN_FLOAT32};
    image_check(image, "2*permute_dims(x, (2, 1, 0)).reshape(2, 5, -1)", turned_and_merged);
}
END_TEST

static double mixed_fields(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, 0) * at(x, line, place, 8) +
           at(x, line, place, 2) * at(x, line, place, 4) - at(x, line, place, field + 7);
}

/* The terms share one load of each record. */
START_TEST(most_fields_of_a_record_are_read)
{
    const struct image image = {3, 4001, 9, .dtype = KILN_FLOAT32};
    image_check(image, "x[..., :1]*x[..., 8:] + x[..., 2:3]*x[..., 4:5] - x[..., 7:8]",
                mixed_fields);
}
END_TEST

/* ---- Folds ---- */

/* Enough rows to be written out, and some left over after the last vector. */
static const struct image tables[] = {
    {1, 2051, 8, .dtype = KILN_UINT8},
    {3, 601, 10, .dtype = KILN_FLOAT32},
    {1, 1031, 17, .dtype = KILN_INT64},
};

static double first_greatest(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    for (int64_t other = 1; other < x->fields; other++)
        field = at(x, line, place, other) > at(x, line, place, field) ? other : field;
    return (double)field;
}

START_TEST(ties_go_to_the_first)
{
    image_check(tables[_i], "argmax(x, axis=2, keepdims=True)", first_greatest);
}
END_TEST

static double first_greatest_place(const struct image *x, int64_t line, int64_t place,
                                   int64_t field)
{
    for (int64_t other = 1; other < x->places; other++)
        place = at(x, line, other, field) > at(x, line, place, field) ? other : place;
    return (double)place;
}

/* A plane in each lane; then rows whose last vector of columns overlaps its neighbour. */
START_TEST(ties_go_to_the_first_place)
{
    static const struct image planes[] = {{1003, 5, 7, .dtype = KILN_FLOAT32},
                                          {1, 20011, 11, .dtype = KILN_FLOAT16}};
    image_check(planes[_i], "argmax(x, axis=1, keepdims=True)", first_greatest_place);
}
END_TEST

static double weighed_channels(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    return at(x, line, place, field) + 100 * at(x, line, place, 1) +
           10000 * at(x, line, place, x->fields - 1);
}

/* A CPU gives each pixel of bytes a word. */
START_TEST(channels_of_bytes_are_widened)
{
    image_check((struct image){3, 1001, _i, .dtype = KILN_UINT8},
                "f = astype(x, int32); f[..., :1] + 100*f[..., 1:2] + 10000*f[..., -1:]",
                weighed_channels);
}
END_TEST

static double total_excess(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double least = INFINITY, total = 0;
    for (field = 1; field < x->fields; field++) {
        least = fmin(least, at(x, line, place, field));
        total += at(x, line, place, field);
    }
    return total - least * (double)(x->fields - 1);
}

START_TEST(a_fold_feeds_the_next_over_part_of_each_row)
{
    image_check(tables[_i],
                "y = x[..., 1:]; sum(y - min(y, axis=2, keepdims=True), axis=2, keepdims=True)",
                total_excess);
}
END_TEST

static double excess_and_total(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double least = INFINITY, total = 0;
    for (int64_t other = 0; other < x->fields; other++) {
        least = fmin(least, at(x, line, place, other));
        total += at(x, line, place, other);
    }
    return at(x, line, place, field) - least + (total - least * (double)x->fields);
}

/* A CPU has a row in each lane, and turns the results back: whole rows, or parts that overlap. */
START_TEST(short_rows_feed_back_twice)
{
    static const struct image rows[] = {{1, 17003, 8, .dtype = KILN_FLOAT32},
                                        {1, 13007, 11, .dtype = KILN_FLOAT16}};
    image_check(rows[_i],
                "d = x - min(x, axis=2, keepdims=True); d + sum(d, axis=2, keepdims=True)",
                excess_and_total);
}
END_TEST

static double ranked(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double rank = 0;
    for (int64_t other = 0; other < x->fields; other++)
        rank += at(x, line, place, field) > at(x, line, place, other);
    return rank;
}

/* A CPU has the elements of a row in its lanes, and the last vector overlaps. */
START_TEST(the_elements_of_short_rows_are_ranked)
{
    image_check((struct image){3, 401, _i ? 27 : 10, .dtype = KILN_INT16},
                "sum(x[..., None] > x[:, :, None], axis=3)", ranked);
}
END_TEST

START_TEST(each_channel_has_its_own_total)
{
    const struct image in_parts = {1, 50001, 3, .dtype = KILN_FLOAT32};
    image_check(in_parts, "sum(x, axis=1, keepdims=True)", channel_total);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("lines");
    TCase *tests = test_case(suite, "lines");
    tcase_add_loop_test(tests, flips_of_places_and_of_fields, 0, COUNT_OF(images));
    tcase_add_loop_test(tests, a_rolled_field_joins_padded_ones, 0, FIRST_FEW);
    tcase_add_loop_test(tests, padding_hides_what_lies_past_each_end, 0, FIRST_FEW);
    tcase_add_loop_test(tests, a_region_leaves_other_fields_alone, 0, FIRST_FEW);
    tcase_add_test(tests, an_index_array_names_the_channels_of_bytes);
    tcase_add_loop_test(tests, repeats_enlarge_an_image, 0, COUNT_OF(cycling));
    tcase_add_test(tests, a_falling_stride_meets_one_record);
    tcase_add_loop_test(tests, guards_hold_in_some_lines_and_some_fields, 0, COUNT_OF(cycling));
    tcase_add_loop_test(tests, a_short_row_is_one_block, 0, COUNT_OF(cycling));
    tcase_add_loop_test(tests, positions_go_round_a_cycle, 0, 2);
    tcase_add_loop_test(tests, a_large_array_has_longer_blocks, 0, 3);
    tcase_add_loop_test(tests, parts_are_joined_along_the_outer_axis, 0, 2);
    tcase_add_loop_test(tests, a_small_plane_is_one_block, 0, COUNT_OF(small_planes));
    tcase_add_loop_test(tests, seams_and_edges_cut_a_line, 0, COUNT_OF(sectioned));
    tcase_add_test(tests, a_cut_lies_under_another);
    tcase_add_loop_test(tests, long_lines_are_cut_too, 1, 3);
    tcase_add_loop_test(tests, a_padded_stencil_is_walked_flat, 0, COUNT_OF(in_runs));
    tcase_add_loop_test(tests, so_is_one_that_is_padded_afterwards, 0, 2);
    tcase_add_test(tests, merged_axes_are_turned_over);
    tcase_add_test(tests, most_fields_of_a_record_are_read);
    tcase_add_loop_test(tests, ties_go_to_the_first, 0, COUNT_OF(tables));
    tcase_add_loop_test(tests, ties_go_to_the_first_place, 0, 2);
    tcase_add_loop_test(tests, channels_of_bytes_are_widened, 3, 5);
    tcase_add_loop_test(tests, a_fold_feeds_the_next_over_part_of_each_row, 0, COUNT_OF(tables));
    tcase_add_loop_test(tests, short_rows_feed_back_twice, 0, 2);
    tcase_add_loop_test(tests, the_elements_of_short_rows_are_ranked, 0, 2);
    tcase_add_test(tests, each_channel_has_its_own_total);
    return suite;
}
