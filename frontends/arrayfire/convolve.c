/* Convolutions and the bilateral filter. Every domain is computed directly, with no transform. */
#include "frontends/arrayfire/layer.h"

#include <math.h>

static kiln_dtype working_dtype(const kiln_array *signal)
{
    return common_dtype(kiln_dtype_of(signal), KILN_FLOAT32);
}

/* Over dimensions `first` to `last`; the others are a batch. The result has the working type. */
static kiln_array *convolve_over(kiln_array *signal, kiln_array *filter, int first, int last,
                                 af_conv_mode mode)
{
    struct dims lengths = dims_of(signal), taps = dims_of(filter);
    kiln_list axes = KILN_LIST();
    for (int dim = AF_MAX_DIMS - 1; dim >= 0; dim--) {
        if (dim >= first && dim <= last)
            axes.items[axes.count++] = axis_of(dim);
        else
            DEMAND(lengths.of[dim] == taps.of[dim] || lengths.of[dim] == 1 || taps.of[dim] == 1,
                   AF_ERR_ARG, "the batches differ along dimension %d", dim);
    }
    kiln_dtype dtype = working_dtype(signal);
    kiln_array *result =
        kiln_convolve(kiln_astype(signal, dtype), kiln_astype(filter, dtype), .axes = axes);
    /* For a filter of even length, ArrayFire's middle is one later than SciPy's. */
    for (int dim = first; dim <= last && mode != AF_CONV_EXPAND; dim++)
        result = part_along(result, dim, taps.of[dim] / 2, lengths.of[dim]);
    return result;
}

/* If either operand has fewer dimensions than `rank`, the rest become a batch. */
static kiln_array *convolve(kiln_array *signal, kiln_array *filter, int rank, af_conv_mode mode)
{
    int signal_rank = rank_of(dims_of(signal)), filter_rank = rank_of(dims_of(filter));
    rank = signal_rank < rank ? signal_rank : rank;
    rank = filter_rank < rank ? filter_rank : rank;
    if (rank == 0)
        return signal;
    return kiln_astype(convolve_over(signal, filter, 0, rank - 1, mode), kiln_dtype_of(signal));
}

#define CONVOLUTION(rank)                                                                          \
    af_err af_convolve##rank(af_array *out, af_array signal, af_array filter, af_conv_mode mode,   \
                             af_conv_domain domain)                                                \
    {                                                                                              \
        ENTER();                                                                                   \
        (void)domain;                                                                              \
        return give_costly(out, convolve(dense(signal), dense(filter), rank, mode));               \
    }                                                                                              \
    af_err af_fft_convolve##rank(af_array *out, af_array signal, af_array filter,                  \
                                 af_conv_mode mode)                                                \
    {                                                                                              \
        ENTER();                                                                                   \
        return give_costly(out, convolve(dense(signal), dense(filter), rank, mode));               \
    }

CONVOLUTION(1)
CONVOLUTION(2)
CONVOLUTION(3)

af_err af_convolve2_sep(af_array *out, af_array column_filter, af_array row_filter, af_array signal,
                        af_conv_mode mode)
{
    ENTER();
    kiln_array *x = dense(signal), *down = dense(column_filter), *across = dense(row_filter);
    CHECK(rank_of(dims_of(x)) >= 2, AF_ERR_ARG, "the signal needs two dimensions");
    CHECK(is_vector_or_scalar(dims_of(down)) && is_vector_or_scalar(dims_of(across)), AF_ERR_ARG,
          "the filters must be vectors");
    kiln_array *result = convolve_over(x, as_column(down), 0, 0, mode);
    result = convolve_over(result, kiln_matrix_transpose(as_column(across)), 1, 1, mode);
    return give_costly(out, kiln_astype(result, kiln_dtype_of(x)));
}

/* Images are (width, height, channels, batch), filters (width, height, channels, count), and the
 * result is (width, height, count, batch). */
af_err af_convolve2_nn(af_array *out, af_array signal, af_array filter, unsigned stride_count,
                       const dim_t *strides, unsigned padding_count, const dim_t *paddings,
                       unsigned dilation_count, const dim_t *dilations)
{
    ENTER();
    kiln_array *x = dense(signal), *weights = dense(filter);
    struct dims taps = dims_of(weights), step = given_dims(stride_count, strides, 1);
    struct dims margin = given_dims(padding_count, paddings, 0);
    struct dims gap = given_dims(dilation_count, dilations, 1);
    CHECK(dims_of(x).of[2] == taps.of[2], AF_ERR_SIZE, "the numbers of channels differ");
    CHECK(is_real_floating(x), AF_ERR_TYPE, "it takes real floating-point arrays");

    struct dims window = {0};
    for (int dim = 0; dim < 2; dim++) {
        CHECK(!__builtin_mul_overflow(taps.of[dim] - 1, gap.of[dim], &window.of[dim]) &&
                  window.of[dim]++ < INT32_MAX,
              AF_ERR_SIZE, "the dilation is too large");
    }
    kiln_list widths = KILN_LIST(0, 0, margin.of[1], margin.of[0]);
    kiln_array *patches = kiln_sliding_window_view(
        kiln_pad(x, widths, widths), KILN_SHAPE(window.of[1], window.of[0]), KILN_AXES(2, 3));
    /* Stepping backwards through each window flips the filter. */
    patches = kiln_slice(patches, KILN_ELLIPSIS, KILN_EVERY(step.of[1]), KILN_EVERY(step.of[0]),
                         KILN_EVERY(-gap.of[1]), KILN_EVERY(-gap.of[0]));
    kiln_array *sums = kiln_tensordot(kiln_astype(weights, kiln_dtype_of(x)), patches,
                                      KILN_LIST(1, 2, 3), KILN_LIST(1, 4, 5));
    return give_costly(out, kiln_permute_dims(sums, KILN_LIST(1, 0, 2, 3)));
}

af_err af_bilateral(af_array *out, af_array in, float spatial_sigma, float chromatic_sigma,
                    bool is_color)
{
    ENTER();
    (void)is_color; /* channels are filtered apart either way */
    kiln_array *x = dense(in);
    CHECK(rank_of(dims_of(x)) >= 2, AF_ERR_SIZE, "the image needs two dimensions");
    CHECK(!is_complex(x), AF_ERR_TYPE, "it does not take complex arrays");
    float sigma = fminf(spatial_sigma, 11.5F); /* ArrayFire's limit */
    return give_costly(out, kiln_bilateral(kiln_astype(x, working_dtype(x)), sigma, chromatic_sigma,
                                           .radius = (int32_t)fmaxf(1.5F * sigma, 1)));
}
