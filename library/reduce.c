#include "library/arrange.h"
#include "library/folds.h"
#include "library/promotion.h"
#include "library/sliding.h"
#include "library/staged_folds.h"
#include "support/integers.h"

#include <kiln/kiln.h>

enum {
    /* Up to these sizes, a variance's second pass costs less than the launch that would save it. */
    CACHED_ELEMENTS = 1 << 22,
    CACHED_ROW = 1 << 16,
    CACHED_COLUMN = 1 << 8,
    SAMPLE_SHARE = 16,
};

enum statistic {
    STATISTIC_MEAN,
    STATISTIC_VARIANCE,
    STATISTIC_DEVIATION,
};

/* A call's options, checked against its array. */
struct request {
    kiln_reduce_options options;
    unsigned axes;
    kiln_list kept_shape; /* with length 1 on those axes */
    kiln_list result_shape;
    double count; /* the elements that each result folds; of an empty array, maybe over 2^63 */
};

static kiln_status read_request(struct request *request, const kiln_array *x,
                                const kiln_reduce_options *options)
{
    TRY(options_read(&request->options, sizeof request->options, options));
    const kiln_list shape = kiln_shape(x);
    TRY(axes_mask(&request->options.axes, shape.count, &request->axes));
    request->kept_shape = request->result_shape = shape;
    request->count = 1;
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        if (!(request->axes >> axis & 1))
            continue;
        request->count *= (double)shape.items[axis];
        request->kept_shape.items[axis] = 1;
        request->result_shape = list_removed(request->result_shape, axis);
    }
    if (request->options.keepdims)
        request->result_shape = request->kept_shape;
    return KILN_OK;
}

static kiln_status refuse_options(const struct request *request, bool takes_dtype,
                                  bool takes_correction)
{
    if (!takes_dtype && request->options.dtype != KILN_DEFAULT_DTYPE)
        return error_set(KILN_ERROR_ARGUMENT, "there is no option dtype");
    if (!takes_correction && request->options.correction != 0)
        return error_set(KILN_ERROR_ARGUMENT, "there is no option correction");
    return KILN_OK;
}

/* The fold, with the reduced axes kept. */
static kiln_array *fold_keeping_axes(enum fold fold, kiln_array *x, const struct request *request)
{
    REQUIRE_ARRAY(x);
    if (kiln_size(x) > 0 && request->count > 1) {
        fold = fold_for_dtype(fold, kiln_dtype_of(x));
        kiln_array *in_passes = fold_sliding_windows(fold, x, request->axes);
        kiln_array *at_once = fold_axes(fold, x, request->axes);
        return in_passes ? node_choice(at_once, in_passes, false) : at_once;
    }
    if (fold_gives_position(fold))
        return node_literal(kiln_device_of(x), kiln_operand_int(0), KILN_INT64,
                            &request->kept_shape);
    if (kiln_size(x) == 0)
        return fold_identities(fold, x, request->kept_shape);
    /* A sum starts from zero, and so is never a negative one. */
    if (fold == FOLD_SUM && dtype_is_inexact(kiln_dtype_of(x)))
        return kiln_add(x, fold_identities(fold, x, request->kept_shape));
    return x;
}

static kiln_array *reduction(enum fold fold, enum fold_input input, kiln_array *x,
                             const kiln_reduce_options *options)
{
    REQUIRE_ARRAY(x);
    struct request request;
    REQUIRE_OK(read_request(&request, x, options));
    REQUIRE_OK(refuse_options(&request, input == INPUT_WIDENED, false));
    if (input == INPUT_ITSELF && request.count == 0) {
        const kiln_list shape = kiln_shape(x);
        return array_fail(KILN_ERROR_SHAPE, "shape %s is empty on an axis that is reduced",
                          shape_text(&shape).text);
    }
    kiln_array *values = fold_input(x, input, request.options.dtype);
    return array_reshaped(fold_keeping_axes(fold, values, &request), request.result_shape);
}

static kiln_array *squared_magnitude(kiln_array *x)
{
    REQUIRE_ARRAY(x);
    if (!dtype_is_complex(kiln_dtype_of(x)))
        return kiln_square(x);
    return kiln_add(kiln_square(kiln_real(x)), kiln_square(kiln_imag(x)));
}

static kiln_array *sum_of(kiln_array *x, const struct request *request)
{
    return fold_keeping_axes(FOLD_SUM, x, request);
}

/* Whether a second pass over each line would find it still in registers or in a cache. A GPU's
 * group holds the longest rows of float32, for which it has most time and room. */
static bool stays_on_chip(const kiln_array *x, const struct request *request)
{
    if (kiln_size(x) < CACHED_ELEMENTS)
        return true;
    const bool is_gpu = device_target(kiln_device_of(x))->is_gpu;
    if (is_gpu && !node_streams_elements(x, 2) && folds_leading_axes_first(x, request->axes))
        return false;
    int64_t piece = 1;
    for (int axis = kiln_ndim(x) - 1;
         axis >= 0 && (request->axes >> axis & 1 || kiln_length(x, axis) == 1); axis--)
        piece *= kiln_length(x, axis);
    if (piece == 1)
        return request->count <= CACHED_COLUMN;
    const bool holds_less =
        is_gpu && (kiln_dtype_of(x) != KILN_FLOAT32 || node_streams_elements(x, 2));
    return request->count <= (holds_less ? CACHED_ROW / 4 : CACHED_ROW);
}

/* The axis to cut a sample from: the slowest that is long enough, so that it is read in long runs.
 */
static int sampled_axis(const kiln_array *x, unsigned axes)
{
    int chosen = 0;
    int64_t best = 0;
    for (int axis = 0; axis < kiln_ndim(x); axis++) {
        const int64_t length = smaller(kiln_length(x, axis), SAMPLE_SHARE);
        if (axes >> axis & 1 && length > best) {
            best = length;
            chosen = axis;
        }
    }
    return chosen;
}

/* The mean of at least a sixteenth of each line: the middle one, which a trend does not mislead. */
static kiln_array *sample_mean(kiln_array *x, const struct request *request)
{
    const int axis = sampled_axis(x, request->axes);
    const int64_t length = kiln_length(x, axis);
    const int64_t taken = divide_up(length, SAMPLE_SHARE);
    const int64_t start = (length - taken) / 2 / taken * taken;
    struct request sample = *request;
    sample.count = request->count / (double)length * (double)taken;
    return kiln_divide(sum_of(array_part(x, axis, start, taken), &sample), sample.count);
}

/* The sum of squared deviations from the mean, by way of those from the mean of a sample. Whatever
 * the values, the sample's own deviations keep that sum within 16 times the true one, so at most
 * four bits cancel. */
static kiln_array *squares_in_one_pass(kiln_array *x, const struct request *request)
{
    kiln_array *deviations = kiln_subtract(x, sample_mean(x, request));
    kiln_array *squares = sum_of(squared_magnitude(deviations), request);
    kiln_array *drift = kiln_divide(sum_of(deviations, request), request->count);
    kiln_array *excess = kiln_multiply(squared_magnitude(drift), request->count);
    kiln_array *overflows = kiln_logical_and(kiln_isinf(squares), kiln_isfinite(drift));
    return kiln_where(overflows, squares, kiln_maximum(kiln_subtract(squares, excess), 0));
}

static kiln_array *squares_in_two_passes(kiln_array *x, const struct request *request)
{
    kiln_array *mean = kiln_divide(sum_of(x, request), request->count);
    return sum_of(squared_magnitude(kiln_subtract(x, mean)), request);
}

static kiln_array *statistic_of_floats(enum statistic statistic, kiln_array *x,
                                       const struct request *request)
{
    REQUIRE_ARRAY(x);
    if (statistic == STATISTIC_MEAN)
        return kiln_divide(sum_of(x, request), request->count);
    kiln_array *squares = stays_on_chip(x, request) ? squares_in_two_passes(x, request)
                                                    : squares_in_one_pass(x, request);
    const double freedom = request->count - request->options.correction;
    kiln_array *variance = kiln_divide(squares, freedom < 0 ? 0 : freedom);
    return statistic == STATISTIC_VARIANCE ? variance : kiln_sqrt(variance);
}

/* Small integers are cheaper to add as they are than to convert. */
static bool sums_exactly(const kiln_array *x, const struct request *request)
{
    const kiln_dtype dtype = kiln_dtype_of(x);
    return request->options.dtype == KILN_DEFAULT_DTYPE && !dtype_is_inexact(dtype) &&
           dtypes[dtype].bytes <= 2 && request->count < 0x1p47;
}

static kiln_array *summary(enum statistic statistic, kiln_array *x,
                           const kiln_reduce_options *options)
{
    REQUIRE_ARRAY(x);
    struct request request;
    REQUIRE_OK(read_request(&request, x, options));
    REQUIRE_OK(refuse_options(&request, true, statistic != STATISTIC_MEAN));
    kiln_dtype dtype = request.options.dtype;
    if (dtype == KILN_DEFAULT_DTYPE)
        dtype = dtype_is_inexact(kiln_dtype_of(x))
                    ? kiln_dtype_of(x)
                    : dtype_on_device(kiln_device_of(x), KILN_FLOAT64);
    kiln_array *values = kiln_astype(x, dtype);
    REQUIRE_ARRAY(values);
    if (!dtype_is_inexact(dtype))
        return array_fail(KILN_ERROR_TYPE, "dtype must be a float or complex type, not %s",
                          kiln_dtype_name(dtype));

    kiln_array *result;
    if (statistic == STATISTIC_MEAN && sums_exactly(x, &request))
        result =
            kiln_divide(array_as(sum_of(array_as(x, KILN_INT64), &request), dtype), request.count);
    else if (dtype == KILN_FLOAT16) /* its sums would overflow long before its means do */
        result = array_as(statistic_of_floats(statistic, array_as(values, KILN_FLOAT32), &request),
                          KILN_FLOAT16);
    else
        result = statistic_of_floats(statistic, values, &request);
    return array_reshaped(result, request.result_shape);
}

kiln_array *(kiln_sum)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_sum");
    return call_end(call, reduction(FOLD_SUM, INPUT_WIDENED, x, options));
}

kiln_array *(kiln_prod)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_prod");
    return call_end(call, reduction(FOLD_PRODUCT, INPUT_WIDENED, x, options));
}

kiln_array *(kiln_min)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_min");
    return call_end(call, reduction(FOLD_MINIMUM, INPUT_ITSELF, x, options));
}

kiln_array *(kiln_max)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_max");
    return call_end(call, reduction(FOLD_MAXIMUM, INPUT_ITSELF, x, options));
}

kiln_array *(kiln_argmin)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_argmin");
    return call_end(call, reduction(FOLD_ARGMIN, INPUT_ITSELF, x, options));
}

kiln_array *(kiln_argmax)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_argmax");
    return call_end(call, reduction(FOLD_ARGMAX, INPUT_ITSELF, x, options));
}

kiln_array *(kiln_any)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_any");
    return call_end(call, reduction(FOLD_MAXIMUM, INPUT_TRUTH, x, options));
}

kiln_array *(kiln_all)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_all");
    return call_end(call, reduction(FOLD_MINIMUM, INPUT_TRUTH, x, options));
}

kiln_array *(kiln_count_nonzero)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_count_nonzero");
    return call_end(call, reduction(FOLD_SUM, INPUT_COUNTED, x, options));
}

kiln_array *(kiln_mean)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_mean");
    return call_end(call, summary(STATISTIC_MEAN, x, options));
}

kiln_array *(kiln_var)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_var");
    return call_end(call, summary(STATISTIC_VARIANCE, x, options));
}

kiln_array *(kiln_std)(kiln_array *x, const kiln_reduce_options *options)
{
    const kiln_scope call = call_begin("kiln_std");
    return call_end(call, summary(STATISTIC_DEVIATION, x, options));
}
