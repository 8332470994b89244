/* The functions of kiln/sample.h. */
#include "frontends/formula/function.h"

#include "support/integers.h"

static kiln_boundary boundary_argument(const struct call *call)
{
    return choice_argument(call, "boundary", boundary_choices, KILN_DEFAULT_BOUNDARY);
}

/* ---- Filters ---- */

static kiln_convolve_options filter_options(const struct call *call, kiln_convolve_mode mode)
{
    static const struct choice modes[] = {{"full", KILN_CONVOLVE_FULL},
                                          {"same", KILN_CONVOLVE_SAME},
                                          {"valid", KILN_CONVOLVE_VALID},
                                          {0}};
    return (kiln_convolve_options){
        .size = sizeof(kiln_convolve_options),
        .axes = list_argument(call, "axes"),
        .mode = choice_argument(call, "mode", modes, (int)mode),
        .boundary = boundary_argument(call),
    };
}

/* NumPy filters the longer of two vectors with the shorter. */
static bool are_swapped(const struct call *call, const kiln_array *x, const kiln_array *weights)
{
    return kiln_ndim(x) == 1 && kiln_ndim(weights) == 1 && kiln_size(weights) > kiln_size(x) &&
           !has_argument(call, "boundary");
}

static struct value call_convolve(struct call *call)
{
    const kiln_convolve_options options = filter_options(call, KILN_CONVOLVE_FULL);
    kiln_array *first = array_argument(call, "x");
    kiln_array *second = array_argument(call, "weights");
    const bool swaps = are_swapped(call, first, second);
    return result_of(call,
                     (kiln_convolve)(swaps ? second : first, swaps ? first : second, &options));
}

/* Its default mode is NumPy's, and not that of SciPy and kiln_correlate(). */
static struct value call_correlate(struct call *call)
{
    const kiln_convolve_options options = filter_options(call, KILN_CONVOLVE_VALID);
    kiln_array *first = array_argument(call, "x");
    kiln_array *second = array_argument(call, "weights");
    if (!are_swapped(call, first, second))
        return result_of(call, (kiln_correlate)(first, second, &options));
    kiln_array *mirrored = (kiln_correlate)(second, first, &options);
    const bool is_bool = kiln_dtype_of(mirrored) == KILN_BOOL;
    return result_of(call, kiln_flip(is_bool ? mirrored : kiln_conj(mirrored)));
}

static struct value call_bilateral(struct call *call)
{
    const int64_t radius = clamped(integer_argument(call, "radius", 0), INT32_MIN, INT32_MAX);
    return result_of(
        call,
        kiln_bilateral(array_argument(call, "x"), real_argument(call, "sigma_space", 0),
                       real_argument(call, "sigma_value", 0), .axes = list_argument(call, "axes"),
                       .boundary = boundary_argument(call), .radius = (int32_t)radius));
}

/* ---- Interpolation ---- */

static kiln_sample_options sample_options(const struct call *call)
{
    static const struct choice methods[] = {{"nearest", KILN_NEAREST},
                                            {"linear", KILN_LINEAR},
                                            {"cubic", KILN_CUBIC},
                                            {"catmull_rom", KILN_CATMULL_ROM},
                                            {0}};
    return (kiln_sample_options){
        .size = sizeof(kiln_sample_options),
        .axes = list_argument(call, "axes"),
        .method = choice_argument(call, "method", methods, KILN_LINEAR),
        .boundary = boundary_argument(call),
        .fill_outside = flag_argument(call, "fill_outside", false),
        .fill_value = real_argument(call, "fill_value", 0),
        .output_shape = list_argument(call, "output_shape"),
    };
}

static struct value call_map_coordinates(struct call *call)
{
    const kiln_sample_options options = sample_options(call);
    return result_of(call, (kiln_map_coordinates)(array_argument(call, "x"),
                                                  arrays_argument(call, "coordinates"), &options));
}

static struct value call_resize(struct call *call)
{
    if (!has_argument(call, "method"))
        refuse_call(call, "this resamples, and NumPy's resize repeats elements; write "
                          "method='linear' for the one, or tile and reshape for the other");
    const kiln_sample_options options = sample_options(call);
    return result_of(
        call, (kiln_resize)(array_argument(call, "x"), list_argument(call, "lengths"), &options));
}

static struct value call_rotate(struct call *call)
{
    const kiln_sample_options options = sample_options(call);
    return result_of(call, (kiln_rotate)(array_argument(call, "x"),
                                         real_argument(call, "degrees", 0), &options));
}

static struct value call_affine_transform(struct call *call)
{
    const kiln_sample_options options = sample_options(call);
    return result_of(call, (kiln_affine_transform)(array_argument(call, "x"),
                                                   array_argument(call, "matrix"), &options));
}

#define FILTER "x, weights, mode=, *, axes=, boundary="
#define SAMPLE "*, method=, axes=, boundary=, fill_outside=, fill_value="
#define WARP SAMPLE ", output_shape="

const struct function sample_functions[] = {
    {"convolve", NULL, FILTER, call_convolve, {0}},
    {"correlate", NULL, FILTER, call_correlate, {0}},
    {"bilateral",
     NULL,
     "x, sigma_space, sigma_value, *, axes=, boundary=, radius=",
     call_bilateral,
     {0}},
    {"map_coordinates", NULL, "x, coordinates, " SAMPLE, call_map_coordinates, {0}},
    {"resize", NULL, "x, lengths, " SAMPLE, call_resize, {0}},
    {"rotate", NULL, "x, degrees, " WARP, call_rotate, {0}},
    {"affine_transform", NULL, "x, matrix, " WARP, call_affine_transform, {0}},
    {0},
};
