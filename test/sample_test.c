/* Filters and interpolation: launches, exact cases and errors. test_sampling.py compares their
 * values with SciPy's. */
#include "test/support/test.h"

#include <math.h>

#define FLOATS(...)                                                                                \
    kiln_from_host((const float[]){__VA_ARGS__}, KILN_FLOAT32, KILN_SHAPE(KILN_COUNT_(__VA_ARGS__)))

static kiln_array *image(void)
{
    return kiln_reshape(FLOATS(1, 2, 3, 4, 5, 6), KILN_SHAPE(2, 3));
}

START_TEST(a_convolution_is_one_kernel)
{
    kiln_array *x = kiln_multiply(FLOATS(1, 2, 3, 4), 2);
    kiln_array *weights = FLOATS(1, 10);
    assert_values(kiln_add(kiln_convolve(x, weights), 1), 3, 25, 47, 69, 81);
    assert_launches(1);
    assert_values(kiln_correlate(x, weights, .mode = KILN_CONVOLVE_VALID), 42, 64, 86);
    assert_values(
        kiln_convolve(image(), weights, .mode = KILN_CONVOLVE_SAME, .boundary = KILN_BOUNDARY_WRAP),
        31, 12, 23, 64, 45, 56);
}
END_TEST

START_TEST(the_bilateral_filter_keeps_an_edge)
{
    kiln_array *x = FLOATS(0, 0, 0, 100, 100, 100);
    assert_near(kiln_bilateral(x, 1, 5, KILN_AXIS(0)), 1e-6, 0, 0, 0, 100, 100, 100);
    assert_launches(1);
    assert_near(kiln_bilateral(x, 1e9, INFINITY, KILN_AXIS(0), .radius = 1), 1e-6, 0, 0, 100.0 / 3,
                200.0 / 3, 100, 100);
}
END_TEST

START_TEST(wild_coordinates_stay_inside_the_array)
{
    kiln_array *x = FLOATS(10, 20, 40);
    kiln_array *at = FLOATS(0.5F, -0.5F, 1e30F, -1e30F, NAN, INFINITY);
    kiln_array *filled = kiln_map_coordinates(x, KILN_ARRAYS(at), .fill_value = 2);
    kiln_array *edge = kiln_map_coordinates(x, KILN_ARRAYS(at), .boundary = KILN_BOUNDARY_EDGE);
    kiln_array *cut = kiln_map_coordinates(x, KILN_ARRAYS(at), .method = KILN_NEAREST,
                                           .boundary = KILN_BOUNDARY_WRAP, .fill_outside = true);
    assert_ok(kiln_eval(filled, edge, cut));
    assert_values(filled, 15, 6, 2, 2, 2, 2);
    assert_values(edge, 15, 10, 40, 10, 0, 0);
    assert_values(cut, 20, 0, 0, 0, 0, 0);
    assert_launches(1);
}
END_TEST

START_TEST(the_cubic_spline_passes_through_the_elements)
{
    /* Between them, the periodic spline through 0, 1, 0, -1 is 1.5 t - 0.5 t^3. */
    kiln_array *at = FLOATS(0, 1, 3, 0.5F, -4.5F);
    assert_near(kiln_map_coordinates(FLOATS(0, 1, 0, -1), KILN_ARRAYS(at), .method = KILN_CUBIC,
                                     .boundary = KILN_BOUNDARY_WRAP),
                1e-6, 0, 1, -1, 0.6875, -0.6875);
}
END_TEST

START_TEST(each_warp_is_one_kernel)
{
    assert_values(kiln_rotate(image(), 90, .output_shape = KILN_SHAPE(3, 2)), 3, 6, 2, 5, 1, 4);
    assert_values(kiln_resize(image(), KILN_SHAPE(1, 6)), 2.5, 2.75, 3.25, 3.75, 4.25, 4.5);
    kiln_array *shift = kiln_reshape(FLOATS(1, 0, 0, 0, 1, 1), KILN_SHAPE(2, 3));
    assert_values(kiln_affine_transform(image(), shift, .method = KILN_CATMULL_ROM), 2, 3, 0, 5, 6,
                  0);
    assert_launches(3);
}
END_TEST

START_TEST(types_and_shapes_follow_the_header)
{
    kiln_array *photo = kiln_zeros(KILN_SHAPE(4, 5, 3), .dtype = KILN_UINT8);
    kiln_array *larger = kiln_resize(photo, KILN_SHAPE(8, 9), KILN_AXES(0, 1));
    assert_shape(larger, KILN_SHAPE(8, 9, 3));
    assert_dtype(larger, KILN_FLOAT32);
    assert_dtype(kiln_rotate(photo, 10, .method = KILN_NEAREST), KILN_UINT8);
    assert_dtype(kiln_bilateral(kiln_astype(photo, KILN_FLOAT16), 1, 1), KILN_FLOAT16);
    assert_shape(kiln_resize(photo, KILN_SHAPE(7, 0), KILN_AXES(2, 0)), KILN_SHAPE(0, 5, 7));
    assert_shape(kiln_map_coordinates(photo, KILN_ARRAYS(image()), KILN_AXIS(1)),
                 KILN_SHAPE(4, 2, 3, 3));
    assert_launches(0);
}
END_TEST

START_TEST(bad_arguments_are_named)
{
    kiln_array *x = image();
    kiln_array *row = FLOATS(1, 2, 3, 4);
    assert_error(kiln_convolve(row, x), KILN_ERROR_SHAPE, "(2, 3) cannot filter (4,)");
    assert_error(kiln_convolve(x, row, .mode = KILN_CONVOLVE_VALID), KILN_ERROR_SHAPE,
                 "kiln_convolve: a window of 4");
    assert_error(kiln_correlate(x, row, .mode = (kiln_convolve_mode)7), KILN_ERROR_ARGUMENT, "7");
    assert_error(kiln_bilateral(x, 0, 1), KILN_ERROR_ARGUMENT, "sigmas 0 and 1");
    assert_error(kiln_bilateral(x, 1e30, 1), KILN_ERROR_ARGUMENT, "3e+30");
    assert_error(kiln_bilateral(x, 1, 1, .radius = INT32_MAX), KILN_ERROR_LIMIT, "kiln_bilateral");
    assert_error(kiln_rotate(row, 1), KILN_ERROR_SHAPE, "(4,)");
    assert_error(kiln_rotate(x, NAN), KILN_ERROR_ARGUMENT, "nan");
    assert_error(kiln_rotate(x, 1, .method = (kiln_interpolation)8), KILN_ERROR_ARGUMENT, "8");
    assert_error(kiln_resize(x, KILN_SHAPE(2, -2)), KILN_ERROR_SHAPE, "(2, -2)");
    assert_error(kiln_resize(kiln_zeros(KILN_SHAPE(0)), KILN_SHAPE(2)), KILN_ERROR_SHAPE, "empty");
    assert_error(kiln_affine_transform(x, row), KILN_ERROR_SHAPE, "(4,)");
    assert_error(kiln_map_coordinates(x, KILN_ARRAYS(x, row)), KILN_ERROR_SHAPE, "(2, 3) and (4,)");
    assert_error(kiln_map_coordinates(x, KILN_ARRAYS(kiln_complex(row, row))), KILN_ERROR_TYPE,
                 "complex64");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sample");
    TCase *tests = test_case(suite, "sample");
    tcase_add_test(tests, a_convolution_is_one_kernel);
    tcase_add_test(tests, the_bilateral_filter_keeps_an_edge);
    tcase_add_test(tests, wild_coordinates_stay_inside_the_array);
    tcase_add_test(tests, the_cubic_spline_passes_through_the_elements);
    tcase_add_test(tests, each_warp_is_one_kernel);
    tcase_add_test(tests, types_and_shapes_follow_the_header);
    tcase_add_test(tests, bad_arguments_are_named);
    return suite;
}
