/* Convolutions and the bilateral filter: folds over sliding windows of a padded array. */
#include "library/arrange.h"
#include "library/promotion.h"
#include "library/sampling.h"
#include "support/dtype.h"

#include <kiln/kiln.h>
#include <math.h>

/* Sums over the last `count` axes, which run within a window, and keeps the type. */
static kiln_array *sum_windows(kiln_array *terms, int count)
{
    REQUIRE_ARRAY(terms);
    const int rank = kiln_ndim(terms) - count;
    const enum fold fold = kiln_dtype_of(terms) == KILN_BOOL ? FOLD_MAXIMUM : FOLD_SUM;
    kiln_list shape = kiln_shape(terms);
    shape.count = rank;
    return array_reshaped(node_reduce(fold, terms, ((1U << count) - 1) << rank), shape);
}

/* ---- Convolution ---- */

/* The weights' filtered axes moved to the end, where the windows' are. */
static kiln_array *beside_windows(kiln_array *weights, const kiln_list *axes)
{
    kiln_list shape = kiln_shape(weights);
    struct affine_map map = affine_identity();
    for (int i = 0; i < axes->count; i++) {
        map.axis[shape.count] = (int8_t)axes->items[i];
        shape.items[shape.count++] = shape.items[axes->items[i]];
        shape.items[axes->items[i]] = 1;
    }
    return node_affine(weights, &shape, &map);
}

/* Both have one type and one rank. */
static kiln_array *correlation(kiln_array *x, kiln_array *weights,
                               const kiln_convolve_options *options)
{
    REQUIRE_ARRAY(weights);
    const kiln_list *axes = &options->axes;
    kiln_list window = *axes;
    kiln_list before = list_filled(kiln_ndim(weights), 0);
    kiln_list after = before;
    for (int i = 0; i < axes->count; i++) {
        const int axis = (int)axes->items[i];
        window.items[i] = kiln_length(weights, axis);
        const int64_t reach = options->mode == KILN_CONVOLVE_VALID ? 0 : window.items[i] - 1;
        after.items[axis] = options->mode == KILN_CONVOLVE_SAME ? reach / 2 : reach;
        before.items[axis] = options->mode == KILN_CONVOLVE_SAME ? reach - reach / 2 : reach;
    }
    kiln_array *padded = kiln_pad(x, before, after, .mode = options->boundary);
    kiln_array *windows = kiln_sliding_window_view(padded, window, .axes = *axes);
    REQUIRE_ARRAY(windows);
    return sum_windows(kiln_multiply(windows, beside_windows(weights, axes)), axes->count);
}

static kiln_array *filter(kiln_array *x, kiln_array *weights, const kiln_convolve_options *given,
                          bool is_convolution)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(weights);
    kiln_convolve_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if ((unsigned)options.mode > KILN_CONVOLVE_VALID)
        return array_fail(KILN_ERROR_ARGUMENT, "%d is not a mode", (int)options.mode);
    const kiln_list shape = kiln_shape(x);
    const kiln_list weights_shape = kiln_shape(weights);
    if (weights_shape.count > shape.count || kiln_size(weights) == 0)
        return array_fail(KILN_ERROR_SHAPE, "weights of shape %s cannot filter %s",
                          shape_text(&weights_shape).text, shape_text(&shape).text);
    const int count = options.axes.given ? options.axes.count : weights_shape.count;
    REQUIRE_OK(sampled_axes(&options.axes, count, x));

    const kiln_dtype dtype = kiln_result_type(x, weights);
    const kiln_dtype working = dtype == KILN_FLOAT16 ? KILN_FLOAT32 : dtype;
    weights = array_placed(weights, shape.count - weights_shape.count, shape.count);
    if (is_convolution)
        weights = kiln_flip(weights, .axes = options.axes);
    else if (dtype_is_complex(kiln_dtype_of(weights)))
        weights = kiln_conj(weights);
    return array_as(correlation(array_as(x, working), array_as(weights, working), &options), dtype);
}

kiln_array *(kiln_convolve)(kiln_array *x, kiln_array *weights,
                            const kiln_convolve_options *options)
{
    const kiln_scope call = call_begin("kiln_convolve");
    return call_end(call, filter(x, weights, options, true));
}

kiln_array *(kiln_correlate)(kiln_array *x, kiln_array *weights,
                             const kiln_convolve_options *options)
{
    const kiln_scope call = call_begin("kiln_correlate");
    return call_end(call, filter(x, weights, options, false));
}

/* ---- The bilateral filter ---- */

/* Each place's squared distance from the middle of a window. */
static kiln_array *squared_distances(const kiln_array *x, kiln_list window)
{
    const int64_t radius = window.items[0] / 2;
    kiln_array *total = NULL;
    for (int axis = 0; axis < window.count; axis++) {
        kiln_array *place = kiln_iota(window, KILN_AXIS(axis), .dtype = kiln_dtype_of(x),
                                      .device = kiln_device_of(x));
        kiln_array *square = kiln_square(kiln_subtract(place, radius));
        total = total ? kiln_add(total, square) : square;
    }
    return total;
}

/* -1 / (2 sigma^2), kept finite so that a distance of zero weighs 1 however small sigma is. */
static double gaussian_exponent(double sigma, const kiln_array *x)
{
    return fmax(-0.5 / (sigma * sigma), kiln_finfo(kiln_dtype_of(x)).min);
}

static kiln_array *bilateral(kiln_array *x, double sigma_space, double sigma_value,
                             const kiln_bilateral_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_bilateral_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    const int count = options.axes.given ? options.axes.count : 2;
    REQUIRE_OK(sampled_axes(&options.axes, count, x));
    if (dtype_is_complex(kiln_dtype_of(x)))
        return array_fail(KILN_ERROR_TYPE, "does not take %s", dtypes[kiln_dtype_of(x)].name);
    if (!(sigma_space > 0 && sigma_value > 0))
        return array_fail(KILN_ERROR_ARGUMENT, "sigmas %g and %g are not both positive",
                          sigma_space, sigma_value);
    const double radius = options.radius != 0 ? options.radius : ceil(3 * sigma_space);
    if (radius < 0 || radius > INT32_MAX)
        return array_fail(KILN_ERROR_ARGUMENT, "a radius of %g is out of range", radius);

    const kiln_dtype dtype = sampled_dtype(x);
    x = array_as(x, dtype == KILN_FLOAT16 ? KILN_FLOAT32 : dtype);
    const kiln_list window = list_filled(count, 2 * (int64_t)radius + 1);
    const kiln_list widths = widths_on_axes(x, &options.axes, (int64_t)radius);
    const kiln_boundary boundary = options.boundary ? options.boundary : KILN_BOUNDARY_EDGE;
    kiln_array *padded = kiln_pad(x, widths, widths, .mode = boundary);
    kiln_array *near = kiln_sliding_window_view(padded, window, .axes = options.axes);
    REQUIRE_ARRAY(near);

    kiln_array *change = kiln_subtract(near, array_placed(x, 0, kiln_ndim(near)));
    kiln_array *weights = kiln_exp(
        kiln_add(kiln_multiply(squared_distances(x, window), gaussian_exponent(sigma_space, x)),
                 kiln_multiply(kiln_square(change), gaussian_exponent(sigma_value, x))));
    kiln_array *total = sum_windows(kiln_multiply(weights, near), count);
    return array_as(kiln_divide(total, sum_windows(weights, count)), dtype);
}

kiln_array *(kiln_bilateral)(kiln_array *x, double sigma_space, double sigma_value,
                             const kiln_bilateral_options *options)
{
    const kiln_scope call = call_begin("kiln_bilateral");
    return call_end(call, bilateral(x, sigma_space, sigma_value, options));
}
