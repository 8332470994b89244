/* Interpolation as a weighted sum of gathers.
 *
 * A coordinate gives its axis one, two or four taps: an index, brought inside by the boundary, and
 * a weight. The sampled axes are joined into one, and each choice of one tap per axis is a gather
 * from it. The planner fuses them all into one kernel.
 */
#include "library/sampling.h"

#include "library/arrange.h"
#include "library/promotion.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <kiln/kiln.h>
#include <math.h>

enum {
    MAX_TAPS = 4
};

struct method {
    int tap_count;
    int first_tap; /* from the element at or before the coordinate */
    /* Each weight as a polynomial in the coordinate's fraction, from the constant term up. */
    double weights[MAX_TAPS][MAX_TAPS];
};

static const struct method methods[] = {
    [KILN_NEAREST] = {1, 0, {{1}}},
    [KILN_LINEAR] = {2, 0, {{1, -1}, {0, 1}}},
    [KILN_CUBIC] = {4,
                    -1,
                    {{1.0 / 6, -0.5, 0.5, -1.0 / 6},
                     {2.0 / 3, 0, -1, 0.5},
                     {1.0 / 6, 0.5, 0.5, -0.5},
                     {0, 0, 0, 1.0 / 6}}},
    [KILN_CATMULL_ROM] =
        {4, -1, {{0, -0.5, 1, -0.5}, {1, 0, -2.5, 1.5}, {0, 0.5, 2, -1.5}, {0, 0, -0.5, 0.5}}},
};

/* ---- Arguments ---- */

kiln_status sampled_axes(kiln_list *axes, int count, const kiln_array *x)
{
    const kiln_list shape = kiln_shape(x);
    if (count < 1 || count > SAMPLING_MAX_AXES || count > shape.count)
        return error_set(KILN_ERROR_SHAPE, "works on 1 to %d axes, and cannot take %d of shape %s",
                         SAMPLING_MAX_AXES, count, shape_text(&shape).text);
    if (!axes->given) {
        *axes = list_filled(count, 0);
        for (int i = 0; i < count; i++)
            axes->items[i] = i - count;
    }
    if (axes->count != count)
        return error_set(KILN_ERROR_SHAPE, "needs %d axes, and was given %d", count, axes->count);
    TRY(axes_normalize(axes, shape.count));
    for (int i = 0; i < count; i++)
        if (shape.items[axes->items[i]] == 0)
            return error_set(KILN_ERROR_SHAPE, "axis %d of shape %s is empty", (int)axes->items[i],
                             shape_text(&shape).text);
    return KILN_OK;
}

kiln_dtype sampled_dtype(const kiln_array *x)
{
    const kiln_dtype own = kiln_dtype_of(x);
    if (dtype_is_inexact(own))
        return own;
    return dtype_on_device(kiln_device_of(x), kiln_promote_types(own, KILN_FLOAT32));
}

kiln_list widths_on_axes(const kiln_array *x, const kiln_list *axes, int64_t width)
{
    kiln_list widths = list_filled(kiln_ndim(x), 0);
    for (int i = 0; i < axes->count; i++)
        widths.items[axes->items[i]] = width;
    return widths;
}

kiln_status sample_options_read(kiln_sample_options *options, const kiln_sample_options *given,
                                const kiln_array *x, int count, kiln_boundary default_boundary)
{
    TRY(options_read(options, sizeof *options, given));
    if ((unsigned)options->method >= COUNT_OF(methods))
        return error_set(KILN_ERROR_ARGUMENT, "%d is not a method", (int)options->method);
    if ((unsigned)options->boundary > KILN_BOUNDARY_SYMMETRIC)
        return error_set(KILN_ERROR_ARGUMENT, "%d is not a boundary", (int)options->boundary);
    if (options->boundary == KILN_DEFAULT_BOUNDARY)
        options->boundary = default_boundary;
    return sampled_axes(&options->axes, count, x);
}

int sample_place(const kiln_list *axes)
{
    int64_t place = axes->items[0];
    for (int i = 1; i < axes->count; i++)
        place = smaller(place, axes->items[i]);
    return (int)place;
}

/* ---- The cubic spline's coefficients ---- */

/* The spline passes through the elements if its coefficients are their sum with weights
 * sqrt(3) * pole^distance. Past this distance those are below the type's precision. */
static int64_t spline_reach(const kiln_array *x)
{
    return dtypes[kiln_dtype_of(x)].part == KILN_FLOAT64 ? 27 : 13;
}

/* Filters one axis, which loses the reach at each end. */
static kiln_array *spline_filter(kiln_array *x, int axis)
{
    REQUIRE_ARRAY(x);
    const int64_t reach = spline_reach(x);
    const int64_t length = kiln_length(x, axis) - 2 * reach;
    kiln_array *pole = literal_like(x, sqrt(3) - 2);
    kiln_array *sum = NULL;
    for (int64_t distance = reach; distance >= 0; distance--) {
        kiln_array *term = array_part(x, axis, reach - distance, length);
        if (distance > 0)
            term = kiln_add(term, array_part(x, axis, reach + distance, length));
        sum = sum ? kiln_add(kiln_multiply(sum, pole), term) : term;
    }
    return kiln_multiply(sum, literal_like(x, sqrt(3)));
}

/* The coefficients obey the same boundary as the elements, once `margin` more lie at each end. */
static kiln_array *spline_coefficients(kiln_array *x, const kiln_sample_options *options,
                                       int64_t margin)
{
    const kiln_operand constant = options->boundary == KILN_BOUNDARY_CONSTANT
                                      ? kiln_operand_float(options->fill_value)
                                      : KILN_NONE;
    for (int i = 0; i < options->axes.count && !array_failed(x); i++) {
        const kiln_list axis = KILN_LIST(options->axes.items[i]);
        const kiln_list widths = widths_on_axes(x, &axis, margin + spline_reach(x));
        x = kiln_pad(x, widths, widths, .mode = options->boundary, .constant_values = constant);
        x = spline_filter(x, (int)axis.items[0]);
    }
    return x;
}

/* ---- Taps ---- */

struct tap {
    kiln_array *index;
    kiln_array *inside; /* NULL if it always is */
    kiln_array *weight;
};

struct sampler {
    const struct method *method;
    kiln_boundary boundary;
    kiln_dtype index_dtype;
    int64_t margin; /* elements before coordinate 0 */
    int axis_count;
    int64_t lengths[SAMPLING_MAX_AXES];
    struct tap taps[SAMPLING_MAX_AXES][MAX_TAPS];

    kiln_array *source; /* with the sampled axes joined */
    int place;          /* of that axis */
    kiln_array *fill;
};

/* After how many elements the extended axis repeats, or 0 if it does not. */
static int64_t period_of(kiln_boundary boundary, int64_t length)
{
    if (boundary < KILN_BOUNDARY_WRAP || length == 1)
        return 0;
    if (boundary == KILN_BOUNDARY_WRAP)
        return length;
    return boundary == KILN_BOUNDARY_REFLECT ? 2 * length - 2 : 2 * length;
}

/* A whole coordinate of any size as an index with the same taps, in or near the axis. */
static kiln_array *base_index(const struct sampler *sampler, kiln_array *whole, int64_t length)
{
    const int64_t period = period_of(sampler->boundary, length);
    if (period > 0)
        return array_as(kiln_remainder(array_as(whole, KILN_INT64), period), sampler->index_dtype);
    const int64_t slack = sampler->margin + MAX_TAPS;
    return kiln_clip(array_as(whole, sampler->index_dtype), -slack, length + slack);
}

static struct tap tap_at(const struct sampler *sampler, kiln_array *index, int64_t length)
{
    const int64_t period = period_of(sampler->boundary, length);
    kiln_array *zero = literal_like(index, 0);
    if (period == 0) {
        kiln_array *nearest = kiln_clip(index, zero, length - 1);
        const bool fills = sampler->boundary == KILN_BOUNDARY_CONSTANT;
        return (struct tap){.index = nearest, .inside = fills ? kiln_equal(nearest, index) : NULL};
    }
    index = kiln_where(kiln_less(index, zero), kiln_add(index, period), index);
    index = kiln_where(kiln_less(index, period), index, kiln_subtract(index, period));
    if (sampler->boundary == KILN_BOUNDARY_WRAP)
        return (struct tap){.index = index};
    const int64_t mirror = period - (sampler->boundary == KILN_BOUNDARY_SYMMETRIC);
    return (struct tap){.index = kiln_minimum(index, kiln_subtract(mirror, index))};
}

static kiln_array *polynomial(const double *coefficients, int count, kiln_array *x)
{
    kiln_array *sum = literal_like(x, coefficients[count - 1]);
    for (int power = count - 2; power >= 0; power--) {
        sum = kiln_multiply(sum, x);
        if (coefficients[power] != 0)
            sum = kiln_add(sum, literal_like(x, coefficients[power]));
    }
    return sum;
}

static void find_taps(struct sampler *sampler, int axis, kiln_array *coordinate)
{
    const struct method *method = sampler->method;
    kiln_array *whole = kiln_floor(coordinate);
    kiln_array *fraction = kiln_subtract(coordinate, whole);
    if (method->tap_count == 1)
        whole = kiln_add(whole, kiln_greater_equal(fraction, literal_like(fraction, 0.5)));
    else
        fraction = array_as(fraction, dtypes[kiln_dtype_of(sampler->source)].part);

    kiln_array *base = base_index(sampler, whole, sampler->lengths[axis]);
    for (int i = 0; i < method->tap_count; i++) {
        const int64_t offset = sampler->margin + method->first_tap + i;
        kiln_array *index = offset ? kiln_add(base, literal_like(base, (double)offset)) : base;
        struct tap *tap = &sampler->taps[axis][i];
        *tap = tap_at(sampler, index, sampler->lengths[axis]);
        tap->weight = polynomial(method->weights[i], method->tap_count, fraction);
    }
}

/* ---- Sums of taps ---- */

/* Lines up an array of the coordinates' shape with gathered values. */
static kiln_array *beside(const struct sampler *sampler, kiln_array *x, const kiln_array *values)
{
    return array_failed(values) ? x : array_placed(x, sampler->place, kiln_ndim(values));
}

/* Interpolates along `axis` and those after it. `outer` is the position among those before. */
static kiln_array *interpolate(const struct sampler *sampler, int axis, kiln_array *outer)
{
    if (axis == sampler->axis_count)
        return array_gathered(sampler->source, outer, sampler->place);

    kiln_array *start = outer ? kiln_multiply(outer, sampler->lengths[axis]) : NULL;
    kiln_array *sum = NULL;
    for (int i = 0; i < sampler->method->tap_count; i++) {
        const struct tap *tap = &sampler->taps[axis][i];
        kiln_array *term =
            interpolate(sampler, axis + 1, start ? kiln_add(start, tap->index) : tap->index);
        if (tap->inside)
            term = kiln_where(beside(sampler, tap->inside, term), term, sampler->fill);
        if (sampler->method->tap_count > 1)
            term = kiln_multiply(term, beside(sampler, tap->weight, term));
        sum = sum ? kiln_add(sum, term) : term;
    }
    return sum;
}

/* Whether a coordinate gives a sample, and not the fill value. */
static kiln_array *is_usable(kiln_array *coordinate, int64_t length, bool fill_outside)
{
    if (!fill_outside)
        return kiln_isfinite(coordinate);
    return kiln_logical_and(kiln_greater_equal(coordinate, literal_like(coordinate, 0)),
                            kiln_less_equal(coordinate, length - 1));
}

/* Sets all but the taps. Returns the source, which may be an error. */
static kiln_array *prepare(struct sampler *sampler, kiln_array *x,
                           const kiln_sample_options *options)
{
    *sampler = (struct sampler){
        .method = &methods[options->method],
        .boundary = options->boundary,
        .axis_count = options->axes.count,
        .place = sample_place(&options->axes),
    };
    REQUIRE_ARRAY(x);
    if (options->method == KILN_CUBIC) {
        sampler->margin = options->boundary < KILN_BOUNDARY_WRAP ? spline_reach(x) : 0;
        x = spline_coefficients(x, options, sampler->margin);
    }
    for (int i = 0; i < sampler->axis_count; i++)
        sampler->lengths[i] = kiln_length(x, (int)options->axes.items[i]);
    sampler->source = array_merged(x, &options->axes, sampler->place);
    REQUIRE_ARRAY(sampler->source);

    const kiln_list no_axes = KILN_SHAPE();
    sampler->index_dtype = index_dtype(kiln_length(sampler->source, sampler->place));
    sampler->fill = node_constant(kiln_device_of(x), kiln_operand_float(options->fill_value),
                                  kiln_dtype_of(x), &no_axes);
    return sampler->source;
}

kiln_array *sample_at(kiln_array *x, kiln_array *const *coordinates,
                      const kiln_sample_options *options)
{
    const int count = options->axes.count;
    kiln_array *points[SAMPLING_MAX_AXES] = {NULL};
    REQUIRE_OK(kiln_broadcast_arrays(kiln_arrays_of((size_t)count, coordinates), points));

    const bool blends = options->method != KILN_NEAREST;
    const kiln_dtype dtype = blends ? sampled_dtype(x) : kiln_dtype_of(x);
    const kiln_dtype working = blends ? dtype_unrounded(dtype) : dtype;
    struct sampler sampler = {0};
    kiln_array *source = prepare(&sampler, array_as(x, working), options);
    REQUIRE_ARRAY(source);

    kiln_array *usable = NULL;
    for (int i = 0; i < count; i++) {
        kiln_array *point =
            array_as(points[i], kiln_promote_types(sampled_dtype(points[i]), KILN_FLOAT32));
        const int64_t length = kiln_length(x, (int)options->axes.items[i]);
        kiln_array *own = is_usable(point, length, options->fill_outside);
        usable = usable ? kiln_logical_and(usable, own) : own;
        find_taps(&sampler, i, point);
    }
    kiln_array *values = interpolate(&sampler, 0, NULL);
    REQUIRE_ARRAY(values);
    return array_as(kiln_where(beside(&sampler, usable, values), values, sampler.fill), dtype);
}
