/* Convolutions and the bilateral filter: sums over sliding windows of a padded array. */
#include "library/arrange.h"
#include "library/correlation.h"
#include "library/promotion.h"
#include "library/sampling.h"
#include "support/dtype.h"

#include <kiln/kiln.h>
#include <math.h>

/* ---- Sums over windows ----
 * A fold over several short axes spends its time taking positions apart. So the inner axes of a
 * window are written out, a term for each place in them, and only the others are folded. */

enum {
    MAX_TERMS = 25, /* more would fill a kernel, and the planner would have to store windows */
    /* Of a convolution on NVIDIA's GPUs, which take more arguments, and from this size share loads
     * between lines. */
    MAX_STENCIL_TERMS = 49,
    LARGE_ARRAY = 1 << 20,
    INFLATION = 2, /* a bank of more filters than this is many times the size of its input */
};

struct terms {
    int axis_count; /* the innermost ones */
    int64_t count;
};

static struct terms terms_of(const kiln_list *window, int most)
{
    struct terms terms = {0, 1};
    for (int axis = window->count - 1; axis >= 0; axis--) {
        if (window->items[axis] > most / terms.count)
            break;
        terms.count *= window->items[axis];
        terms.axis_count++;
    }
    return terms;
}

/* What one term sees of an array whose last axes run within a window. */
static kiln_array *term_part(kiln_array *x, struct terms terms, int64_t term)
{
    REQUIRE_ARRAY(x);
    kiln_list shape = kiln_shape(x);
    struct affine_map map = affine_identity();
    for (int axis = shape.count - 1; axis >= shape.count - terms.axis_count; axis--) {
        map.start[axis] = term % shape.items[axis];
        term /= shape.items[axis];
        shape.items[axis] = 1;
    }
    return node_affine(x, &shape, &map);
}

static kiln_array *accumulate(kiln_array *sum, kiln_array *term)
{
    return sum ? kiln_add(sum, term) : term;
}

/* Sums away the last `count` axes, and keeps the type. */
static kiln_array *sum_windows(kiln_array *x, int count)
{
    REQUIRE_ARRAY(x);
    const enum fold fold = kiln_dtype_of(x) == KILN_BOOL ? FOLD_MAXIMUM : FOLD_SUM;
    kiln_list shape = kiln_shape(x);
    unsigned axes = 0;
    for (int i = 0; i < count; i++) {
        shape = list_removed(shape, shape.count - 1);
        axes |= 1U << shape.count;
    }
    return array_reshaped(node_reduce(fold, x, axes), shape);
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

static struct terms terms_for(const kiln_array *x, const kiln_list *window)
{
    const bool is_roomy = device_target(kiln_device_of(x))->has_ptx && kiln_size(x) >= LARGE_ARRAY;
    return terms_of(window, is_roomy ? MAX_STENCIL_TERMS : MAX_TERMS);
}

static kiln_array *weighted_sums(kiln_array *windows, kiln_array *weights, struct terms terms,
                                 int axis_count)
{
    kiln_array *sum = NULL;
    for (int64_t i = 0; i < terms.count; i++)
        sum = accumulate(sum,
                         kiln_multiply(term_part(windows, terms, i), term_part(weights, terms, i)));
    return sum_windows(sum, axis_count);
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

    weights = beside_windows(weights, axes);
    kiln_array *in_terms = weighted_sums(windows, weights, terms_for(x, &window), axes->count);
    REQUIRE_ARRAY(in_terms);
    kiln_array *in_tiles = correlated_in_tiles(padded, window, weights, axes);
    const bool is_inflated = kiln_size(in_terms) / INFLATION > kiln_size(padded);
    return in_tiles ? node_choice(in_terms, in_tiles, is_inflated) : in_terms;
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
    const kiln_dtype working = dtype_unrounded(dtype);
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
        total = accumulate(total, kiln_square(kiln_subtract(place, radius)));
    }
    return total;
}

/* -1 / (2 sigma^2), kept finite so that a distance of zero weighs 1 however small sigma is. */
static double gaussian_exponent(double sigma, const kiln_array *x)
{
    return fmax(-0.5 / (sigma * sigma), kiln_finfo(kiln_dtype_of(x)).min);
}

/* `near` holds the window round each element of `x`. */
static kiln_array *weighted_means(kiln_array *x, kiln_array *near, kiln_list window,
                                  double sigma_space, double sigma_value)
{
    kiln_array *centre = array_placed(x, 0, kiln_ndim(near));
    kiln_array *for_distance =
        kiln_multiply(squared_distances(x, window), gaussian_exponent(sigma_space, x));
    kiln_array *per_change = operand_as(kiln_operand_float(gaussian_exponent(sigma_value, x)),
                                        kiln_dtype_of(x), kiln_device_of(x));

    const struct terms terms = terms_of(&window, MAX_TERMS);
    kiln_array *total = NULL;
    kiln_array *weights = NULL;
    for (int64_t i = 0; i < terms.count; i++) {
        kiln_array *value = term_part(near, terms, i);
        kiln_array *for_change =
            kiln_multiply(kiln_square(kiln_subtract(value, centre)), per_change);
        kiln_array *weight = kiln_exp(kiln_add(term_part(for_distance, terms, i), for_change));
        total = accumulate(total, kiln_multiply(weight, value));
        weights = accumulate(weights, weight);
    }
    return kiln_divide(sum_windows(total, window.count), sum_windows(weights, window.count));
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
    x = array_as(x, dtype_unrounded(dtype));
    const kiln_list window = list_filled(count, 2 * (int64_t)radius + 1);
    const kiln_list widths = widths_on_axes(x, &options.axes, (int64_t)radius);
    const kiln_boundary boundary = options.boundary ? options.boundary : KILN_BOUNDARY_EDGE;
    kiln_array *padded = kiln_pad(x, widths, widths, .mode = boundary);
    kiln_array *near = kiln_sliding_window_view(padded, window, .axes = options.axes);
    REQUIRE_ARRAY(near);

    return array_as(weighted_means(x, near, window, sigma_space, sigma_value), dtype);
}

kiln_array *(kiln_bilateral)(kiln_array *x, double sigma_space, double sigma_value,
                             const kiln_bilateral_options *options)
{
    const kiln_scope call = call_begin("kiln_bilateral");
    return call_end(call, bilateral(x, sigma_space, sigma_value, options));
}
