/* Counts in bins. Both functions find each element's bin, and leave the rest to a scatter. */
#include "library/arrange.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "library/scatter.h"
#include "library/sort.h"
#include "support/integers.h"

#include <kiln/create.h>
#include <kiln/elementwise.h>
#include <kiln/reduce.h>
#include <kiln/scatter.h>

#include <float.h>
#include <math.h>

static kiln_dtype widest_float(kiln_array *x)
{
    return dtype_on_device(kiln_device_of(x), KILN_FLOAT64);
}

/* Weights are summed in the widest type of their kind, since one bin may get them all. */
static kiln_array *totals(kiln_array *bins, int64_t bin_count, kiln_array *weights,
                          kiln_dtype result)
{
    if (!weights)
        return scatter_totals(bins, kiln_operand_int(1), KILN_INT64, bin_count);
    const enum dtype_kind kind =
        dtypes[result].kind == KIND_BOOL ? KIND_SIGNED : dtypes[result].kind;
    const kiln_dtype wide = dtype_on_device(kiln_device_of(weights), dtype_at_least(kind, 16));
    const kiln_operand flat = kiln_operand_array(array_flattened(weights));
    return array_as(scatter_totals(bins, flat, wide, bin_count), result);
}

static kiln_status check_weights(kiln_array *x, kiln_array *weights)
{
    if (!weights)
        return KILN_OK;
    TRY(array_status(weights));
    const kiln_list shape = kiln_shape(x);
    const kiln_list own = kiln_shape(weights);
    if (!lists_equal(&shape, &own))
        return error_set(KILN_ERROR_SHAPE, "the weights have shape %s, and the values %s",
                         shape_text(&own).text, shape_text(&shape).text);
    return KILN_OK;
}

/* ---- kiln_bincount ---- */

static kiln_status count_bins(kiln_array *x, const kiln_bincount_options *options, int64_t *count)
{
    if (options->minlength < 0 || options->length < 0)
        return error_set(KILN_ERROR_ARGUMENT, "the number of bins, %lld, is negative",
                         (long long)smaller(options->minlength, options->length));
    *count = larger(options->length, options->minlength);
    if (options->length > 0 || kiln_size(x) == 0)
        return KILN_OK;

    int64_t greatest = 0;
    TRY(kiln_to_int64(kiln_max(x), &greatest));
    if (greatest < 0 || greatest == INT64_MAX)
        return error_set(KILN_ERROR_INDEX, "the value %lld is out of range for a bin",
                         (long long)greatest);
    *count = larger(*count, greatest + 1);
    return KILN_OK;
}

static kiln_array *bincount(kiln_array *x, const kiln_bincount_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_bincount_options options = {0};
    int64_t count = 0;
    if (kiln_dtype_of(x) == KILN_BOOL)
        x = array_as(x, KILN_UINT8);
    REQUIRE_ARRAY(x);
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(index_vector_check(x, "the values"));
    REQUIRE_OK(check_weights(x, options.weights));
    if (options.weights && dtype_is_complex(kiln_dtype_of(options.weights)))
        return array_fail(KILN_ERROR_TYPE, "the weights must be real");
    REQUIRE_OK(count_bins(x, &options, &count));
    return totals(indices_below(x, count, CHECK_INDEX_RANGE), count, options.weights,
                  widest_float(x));
}

kiln_array *(kiln_bincount)(kiln_array *x, const kiln_bincount_options *options)
{
    const kiln_scope call = call_begin("kiln_bincount");
    return call_end(call, bincount(x, options));
}

/* ---- kiln_histogram ---- */

struct bins {
    int64_t count;
    kiln_array *edges;
    /* Of equal bins; both zero for others. */
    double low;
    double high;
};

static kiln_status find_range(kiln_array *x, struct bins *bins)
{
    if (bins->low == 0 && bins->high == 0 && kiln_size(x) == 0) {
        bins->high = 1;
    } else if (bins->low == 0 && bins->high == 0) {
        kiln_array *least = kiln_min(x);
        kiln_array *greatest = kiln_max(x);
        TRY(kiln_eval(least, greatest));
        TRY(kiln_to_double(least, &bins->low));
        TRY(kiln_to_double(greatest, &bins->high));
    }

    if (!isfinite(bins->low) || !isfinite(bins->high) || bins->low > bins->high)
        return error_set(KILN_ERROR_ARGUMENT, "the range [%g, %g] must be finite, and rise",
                         bins->low, bins->high);
    if (bins->low == bins->high) {
        bins->low -= 0.5;
        bins->high += 0.5;
    }
    return KILN_OK;
}

static kiln_array *equal_edges(kiln_array *x, kiln_operand count, struct bins *bins)
{
    const bool is_integer = count.kind == KILN_OPERAND_INT || count.kind == KILN_OPERAND_UINT;
    if (!is_integer || count.as.integer < 1 || count.as.integer == INT64_MAX)
        return array_fail(KILN_ERROR_ARGUMENT, "the number of bins must be a positive integer");
    bins->count = count.as.integer;
    REQUIRE_OK(find_range(x, bins));
    const kiln_dtype dtype =
        dtype_is_inexact(kiln_dtype_of(x)) ? kiln_dtype_of(x) : widest_float(x);
    return kiln_linspace(bins->low, bins->high, bins->count + 1, .dtype = dtype,
                         .device = kiln_device_of(x));
}

static kiln_array *given_edges(kiln_array *edges, struct bins *bins)
{
    REQUIRE_OK(vector_check(edges, "the edges"));
    if (kiln_size(edges) < 2 || dtype_is_complex(kiln_dtype_of(edges)))
        return array_fail(KILN_ERROR_ARGUMENT, "the edges must be at least two real numbers");
    *bins = (struct bins){.count = kiln_size(edges) - 1};
    return edges;
}

/* Whether arithmetic in this type finds a bin to within one. */
static bool can_estimate(const struct bins *bins, kiln_dtype dtype)
{
    const double width = (bins->high - bins->low) / (double)bins->count;
    const double reach = fmax(fabs(bins->low), fabs(bins->high));
    const double epsilon = dtype == KILN_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
    return dtype != KILN_FLOAT16 && width > 16 * epsilon * reach && width > 1e-30 && reach < 1e30;
}

/* The bin of each element that lies inside the edges, or one more for the last edge itself. The
 * estimate is corrected against the edges, so that the two always agree. */
static kiln_array *locate(kiln_array *x, kiln_array *edges, const struct bins *bins)
{
    const kiln_dtype dtype = index_dtype(bins->count);
    if (!can_estimate(bins, kiln_dtype_of(x)))
        return kiln_subtract(search_sorted(edges, x, KILN_SIDE_RIGHT, dtype), 1);

    const double scale = (double)bins->count / (bins->high - bins->low);
    kiln_array *estimate = array_as(kiln_multiply(kiln_subtract(x, bins->low), scale), dtype);
    kiln_array *bin = kiln_clip(estimate, 0, bins->count - 1);
    kiln_array *is_below = kiln_less(x, node_gather(edges, bin, 0));
    kiln_array *is_above = kiln_greater_equal(x, node_gather(edges, kiln_add(bin, 1), 0));
    return kiln_subtract(kiln_add(bin, is_above), is_below);
}

/* Elements outside the edges get the bin past the last, which a scatter leaves out. */
static kiln_array *find_bins(kiln_array *x, const struct bins *bins)
{
    const kiln_dtype dtype = dtype_on_device(
        kiln_device_of(x), kiln_promote_types(kiln_dtype_of(x), kiln_dtype_of(bins->edges)));
    kiln_array *flat = array_as(array_flattened(x), dtype);
    kiln_array *edges = array_as(bins->edges, dtype);
    kiln_array *inside =
        kiln_logical_and(kiln_greater_equal(flat, array_part(edges, 0, 0, 1)),
                         kiln_less_equal(flat, array_part(edges, 0, bins->count, 1)));
    return kiln_where(inside, kiln_minimum(locate(flat, edges, bins), bins->count - 1),
                      bins->count);
}

static kiln_array *histogram(kiln_array *x, kiln_operand wanted,
                             const kiln_histogram_options *given, kiln_array **results)
{
    REQUIRE_ARRAY(x);
    if (operand_failed(wanted))
        return operand_error(wanted);
    kiln_histogram_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(check_weights(x, options.weights));
    if (dtype_is_complex(kiln_dtype_of(x)))
        return array_fail(KILN_ERROR_TYPE, "the values must be real");

    const bool has_edges = wanted.kind == KILN_OPERAND_ARRAY;
    struct bins bins = {.low = options.low, .high = options.high};
    kiln_array *edges =
        has_edges ? given_edges(wanted.as.array, &bins) : equal_edges(x, wanted, &bins);
    REQUIRE_ARRAY(edges);
    bins.edges = edges;

    kiln_array *counts = totals(find_bins(x, &bins), bins.count, options.weights,
                                options.weights ? kiln_dtype_of(options.weights) : KILN_INT64);
    if (has_edges) {
        kiln_array *rises = kiln_less_equal(array_part(edges, 0, 0, bins.count),
                                            array_part(edges, 0, 1, bins.count));
        counts = node_checked(counts, rises, CHECK_BIN_EDGES);
    }
    results[0] = counts;
    results[1] = edges;
    return counts;
}

kiln_histogram_result(kiln_histogram)(kiln_array *x, kiln_operand bins,
                                      const kiln_histogram_options *options)
{
    const kiln_scope call = call_begin("kiln_histogram");
    kiln_array *results[2] = {0};
    call_end_results(call, histogram(x, bins, options, results), results, 2);
    return (kiln_histogram_result){results[0], results[1]};
}
