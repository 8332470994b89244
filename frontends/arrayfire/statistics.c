/* Means, spreads and medians. The forms over a whole array reduce its flattening. */
#include "frontends/arrayfire/layer.h"

/* A sample in the type that its statistics are computed in. `weights` may be NULL. */
struct sample {
    kiln_array *x, *weights;
    int axis;
    kiln_dtype result;
};

static kiln_dtype statistic_dtype(const kiln_array *x)
{
    if (is_floating(x))
        return kiln_dtype_of(x);
    return kiln_dtype_size(kiln_dtype_of(x)) == 8 ? KILN_FLOAT64 : KILN_FLOAT32;
}

static kiln_array *weights_for(kiln_array *x, kiln_array *weights)
{
    DEMAND(is_real_floating(weights), AF_ERR_ARG, "the weights must be real floating-point");
    weights = kiln_broadcast_to(weights, kiln_shape(x));
    DEMAND(!kiln_error(weights), AF_ERR_ARG, "the weights do not broadcast to the array");
    return kiln_astype(weights, kiln_finfo(kiln_dtype_of(x)).dtype);
}

static struct sample sample_along(af_array in, kiln_array *weights, dim_t dim)
{
    if (!is_dim(dim))
        fail(AF_ERR_ARG, NO_SUCH_DIM, dim);
    kiln_array *x = dense(in);
    struct sample sample = {.axis = axis_of(is_dim(dim) ? dim : 0), .result = statistic_dtype(x)};
    sample.x = kiln_astype(x, common_dtype(sample.result, KILN_FLOAT32));
    sample.weights = weights ? weights_for(sample.x, weights) : NULL;
    return sample;
}

static struct sample whole_sample(af_array in, kiln_array *weights)
{
    struct sample sample = sample_along(in, weights, 0);
    sample.x = as_column(sample.x);
    sample.weights = weights ? as_column(sample.weights) : NULL;
    sample.result = kiln_dtype_of(sample.x);
    return sample;
}

/* The weighted sum of the terms, over the sum of the weights less `correction`. */
static kiln_array *average(struct sample sample, kiln_array *terms, int correction)
{
    if (!sample.weights) {
        return kiln_divide(kiln_sum(terms, KILN_AXIS(sample.axis), .keepdims = true),
                           kiln_length(terms, sample.axis) - correction);
    }
    kiln_array *weighted = kiln_multiply(terms, sample.weights);
    kiln_array *total = kiln_sum(sample.weights, KILN_AXIS(sample.axis), .keepdims = true);
    return kiln_divide(kiln_sum(weighted, KILN_AXIS(sample.axis), .keepdims = true),
                       kiln_subtract(total, correction));
}

static kiln_array *deviations(struct sample sample)
{
    return kiln_subtract(sample.x, average(sample, sample.x, 0));
}

static kiln_array *mean(struct sample sample)
{
    return kiln_astype(average(sample, sample.x, 0), sample.result);
}

/* Complex deviations are squared, not multiplied by their conjugates, as in ArrayFire. */
static kiln_array *variance(struct sample sample, bool corrected)
{
    return kiln_astype(average(sample, kiln_square(deviations(sample)), corrected), sample.result);
}

static kiln_array *deviation(struct sample sample, bool corrected)
{
    DEMAND(!is_complex(sample.x), AF_ERR_TYPE, "it does not take complex arrays");
    return kiln_sqrt(variance(sample, corrected));
}

/* ---- Means ---- */

af_err af_mean(af_array *out, af_array in, dim_t dim)
{
    ENTER();
    return give(out, mean(sample_along(in, NULL, dim)));
}

af_err af_mean_weighted(af_array *out, af_array in, af_array weights, dim_t dim)
{
    ENTER();
    return give(out, mean(sample_along(in, dense(weights), dim)));
}

af_err af_mean_all(double *real, double *imaginary, af_array in)
{
    ENTER();
    return give_number(real, imaginary, mean(whole_sample(in, NULL)));
}

af_err af_mean_all_weighted(double *real, double *imaginary, af_array in, af_array weights)
{
    ENTER();
    return give_number(real, imaginary, mean(whole_sample(in, dense(weights))));
}

/* ---- Spreads ----
 * Two oddities are ArrayFire's: `is_biased` asks for the divisor n - 1, and the default bias means
 * n - 1 for a variance along a dimension but n everywhere else. */

af_err af_var(af_array *out, af_array in, bool is_biased, dim_t dim)
{
    ENTER();
    return give(out, variance(sample_along(in, NULL, dim), is_biased));
}

af_err af_var_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim)
{
    ENTER();
    return give(out, variance(sample_along(in, NULL, dim), bias != AF_VARIANCE_POPULATION));
}

af_err af_var_weighted(af_array *out, af_array in, af_array weights, dim_t dim)
{
    ENTER();
    return give(out, variance(sample_along(in, dense(weights), dim), false));
}

af_err af_meanvar(af_array *mean_out, af_array *variance_out, af_array in, af_array weights,
                  af_var_bias bias, dim_t dim)
{
    ENTER();
    bool weighted = weights && kiln_size(dense(weights)) > 0;
    struct sample sample = sample_along(in, weighted ? dense(weights) : NULL, dim);
    bool corrected = weighted ? bias == AF_VARIANCE_SAMPLE : bias != AF_VARIANCE_POPULATION;
    return give_two(mean_out, variance_out, mean(sample), variance(sample, corrected));
}

af_err af_var_all(double *real, double *imaginary, af_array in, bool is_biased)
{
    ENTER();
    return give_number(real, imaginary, variance(whole_sample(in, NULL), is_biased));
}

af_err af_var_all_v2(double *real, double *imaginary, af_array in, af_var_bias bias)
{
    ENTER();
    return give_number(real, imaginary,
                       variance(whole_sample(in, NULL), bias == AF_VARIANCE_SAMPLE));
}

af_err af_var_all_weighted(double *real, double *imaginary, af_array in, af_array weights)
{
    ENTER();
    return give_number(real, imaginary, variance(whole_sample(in, dense(weights)), false));
}

af_err af_stdev(af_array *out, af_array in, dim_t dim)
{
    ENTER();
    return give(out, deviation(sample_along(in, NULL, dim), false));
}

af_err af_stdev_v2(af_array *out, af_array in, af_var_bias bias, dim_t dim)
{
    ENTER();
    return give(out, deviation(sample_along(in, NULL, dim), bias == AF_VARIANCE_SAMPLE));
}

af_err af_stdev_all(double *real, double *imaginary, af_array in)
{
    ENTER();
    return give_number(real, imaginary, deviation(whole_sample(in, NULL), false));
}

af_err af_stdev_all_v2(double *real, double *imaginary, af_array in, af_var_bias bias)
{
    ENTER();
    return give_number(real, imaginary,
                       deviation(whole_sample(in, NULL), bias == AF_VARIANCE_SAMPLE));
}

/* ---- Two samples ---- */

static af_err check_pair(kiln_array *x, kiln_array *y)
{
    CHECK(same_dims(dims_of(x), dims_of(y)) && kiln_dtype_of(x) == kiln_dtype_of(y), AF_ERR_ARG,
          "the arrays must have the same dimensions and type");
    CHECK(!is_complex(x), AF_ERR_TYPE, "it does not take complex arrays");
    return outcome();
}

/* One value per column, about the means of the whole arrays. */
static kiln_array *covariance(af_array x, af_array y, bool corrected)
{
    check_pair(dense(x), dense(y));
    struct dims dims = dims_of(dense(x));
    DEMAND(rank_of(dims) <= 2, AF_ERR_ARG, "it takes vectors or matrices");
    kiln_array *products =
        kiln_multiply(deviations(whole_sample(x, NULL)), deviations(whole_sample(y, NULL)));
    return average((struct sample){.axis = axis_of(0)}, with_dims(products, dims), corrected);
}

af_err af_cov(af_array *out, af_array x, af_array y, bool is_biased)
{
    ENTER();
    return give(out, covariance(x, y, is_biased));
}

af_err af_cov_v2(af_array *out, af_array x, af_array y, af_var_bias bias)
{
    ENTER();
    return give(out, covariance(x, y, bias == AF_VARIANCE_SAMPLE));
}

af_err af_corrcoef(double *real, double *imaginary, af_array x, af_array y)
{
    ENTER();
    check_pair(dense(x), dense(y));
    kiln_array *dx = deviations(whole_sample(x, NULL)), *dy = deviations(whole_sample(y, NULL));
    kiln_array *norms =
        kiln_multiply(kiln_sqrt(kiln_sum(kiln_square(dx))), kiln_sqrt(kiln_sum(kiln_square(dy))));
    return give_number(real, imaginary, kiln_divide(kiln_sum(kiln_multiply(dx, dy)), norms));
}

/* ---- Medians ---- */

static kiln_array *median(kiln_array *x, dim_t dim)
{
    DEMAND_DIM(dim);
    DEMAND(kiln_size(x) > 0, AF_ERR_ARG, "the array is empty");
    DEMAND(!is_complex(x), AF_ERR_TYPE, "complex numbers have no order");
    return kiln_median(x, KILN_AXIS(axis_of(dim)), .keepdims = true);
}

af_err af_median(af_array *out, af_array in, dim_t dim)
{
    ENTER();
    kiln_array *x = dense(in);
    if (is_dim(dim) && dims_of(x).of[dim] == 1)
        return give(out, x);
    return give(out, median(is_floating(x) ? x : kiln_astype(x, KILN_FLOAT32), dim));
}

af_err af_median_all(double *real, double *imaginary, af_array in)
{
    ENTER();
    return give_number(real, imaginary, median(as_column(dense(in)), 0));
}
