/* Filters, and values between the points of a grid. All are composed from views, gathers and
 * arithmetic, so they fuse with what feeds them and with what follows.
 *
 * Each works on the last axes of `x` unless `axes` names others; the remaining axes are a batch.
 * Boundaries have NumPy's names, and SciPy's ndimage calls them otherwise:
 *
 *     Kiln     CONSTANT       EDGE     WRAP       REFLECT  SYMMETRIC
 *     ndimage  grid-constant  nearest  grid-wrap  mirror   reflect
 */
#ifndef KILN_SAMPLE_H
#define KILN_SAMPLE_H

#include <kiln/view.h>

KILN_BEGIN_DECLARATIONS

/* ---- Filters ---- */

typedef enum kiln_convolve_mode {
    KILN_CONVOLVE_FULL = 0,  /* wherever the weights touch `x` */
    KILN_CONVOLVE_SAME = 1,  /* the middle of that, with the shape of `x` */
    KILN_CONVOLVE_VALID = 2, /* wherever the weights lie wholly inside `x` */
} kiln_convolve_mode;

typedef struct kiln_convolve_options {
    size_t size;
    /* Default: one for each axis of the weights. Weights are aligned with the last axes of `x`,
     * and broadcast with it on the axes that are not listed. */
    kiln_list axes KILN_OPTIONAL;
    kiln_convolve_mode mode KILN_OPTIONAL;
    kiln_boundary boundary KILN_OPTIONAL; /* default: zeros */
} kiln_convolve_options;

/* scipy.signal.convolve(x, weights, mode, method="direct") and correlate(), which conjugates the
 * weights, over 1 to 3 axes. Each result costs one product per weight.
 * Unlike SciPy, valid mode does not swap its operands: weights longer than `x` are an error.
 * The axes of `x` and the filtered axes together number at most KILN_MAX_RANK. */
KILN_API kiln_array *kiln_convolve(kiln_array *x, kiln_array *weights,
                                   const kiln_convolve_options *options);
KILN_API kiln_array *kiln_correlate(kiln_array *x, kiln_array *weights,
                                    const kiln_convolve_options *options);

typedef struct kiln_bilateral_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;         /* 1 to 3; default: the last two */
    kiln_boundary boundary KILN_OPTIONAL; /* default: edge */
    int32_t radius KILN_OPTIONAL;         /* default: 3 * sigma_space, rounded up */
} kiln_bilateral_options;

/* Smooths and keeps edges: the mean over a square window, in which a neighbour at distance d whose
 * value differs by v weighs exp(-d^2 / (2 sigma_space^2) - v^2 / (2 sigma_value^2)). With an
 * infinite sigma_value it is scipy.ndimage.gaussian_filter(x, sigma_space, radius=radius). */
KILN_API kiln_array *kiln_bilateral(kiln_array *x, double sigma_space, double sigma_value,
                                    const kiln_bilateral_options *options);

/* ---- Interpolation ----
 * Element i lies at coordinate i. Nearest sampling keeps the type of `x`. The other methods turn
 * bools and integers of up to 16 bits into float32, and wider ones into the default float type. */

typedef enum kiln_interpolation {
    KILN_LINEAR = 0,      /* ndimage's order=1 */
    KILN_NEAREST = 1,     /* order=0, but halves round up even where an axis is mirrored */
    KILN_CUBIC = 2,       /* order=3: the cubic spline, whose coefficients take a pass per axis */
    KILN_CATMULL_ROM = 3, /* scipy.interpolate.CubicHermiteSpline with central differences as
                             slopes: it needs only the four nearest elements of each axis */
} kiln_interpolation;

typedef struct kiln_sample_options {
    size_t size;
    kiln_list axes KILN_OPTIONAL;
    kiln_interpolation method KILN_OPTIONAL;
    kiln_boundary boundary KILN_OPTIONAL; /* default: constant, but edge for kiln_resize() */
    /* Whatever the boundary, coordinates outside [0, length - 1] give `fill_value`. With the
     * reflect boundary, this is ndimage's mode="constant". */
    bool fill_outside KILN_OPTIONAL;
    double fill_value KILN_OPTIONAL; /* ndimage's cval */
    /* For kiln_rotate() and kiln_affine_transform(): new lengths for the sampled axes. */
    kiln_list output_shape KILN_OPTIONAL;
} kiln_sample_options;

/* scipy.ndimage.map_coordinates: `x` at real coordinates, one array for each of 1 to 3 axes. They
 * broadcast together, and their shape takes the place of the first of those axes. A coordinate
 * that is not finite gives `fill_value`. */
KILN_API kiln_array *kiln_map_coordinates(kiln_array *x, kiln_arrays coordinates,
                                          const kiln_sample_options *options);
/* scipy.ndimage.zoom(grid_mode=True) to these lengths of 1 to 3 axes. It does not smooth before
 * it shrinks, and has nothing to do with numpy.resize. */
KILN_API kiln_array *kiln_resize(kiln_array *x, kiln_list lengths,
                                 const kiln_sample_options *options);
/* scipy.ndimage.rotate(reshape=False): anticlockwise about the centre, when rows run downwards. */
KILN_API kiln_array *kiln_rotate(kiln_array *x, double degrees, const kiln_sample_options *options);
/* scipy.ndimage.affine_transform over n = 1 to 3 axes: the result at p is `x` at matrix @ (p, 1).
 * The matrix has shape (n, n + 1), so its last column is the offset. */
KILN_API kiln_array *kiln_affine_transform(kiln_array *x, kiln_array *matrix,
                                           const kiln_sample_options *options);

KILN_END_DECLARATIONS

#define kiln_convolve(...) KILN_CALL_2_(kiln_convolve, kiln_convolve_options, __VA_ARGS__, )
#define kiln_correlate(...) KILN_CALL_2_(kiln_correlate, kiln_convolve_options, __VA_ARGS__, )
#define kiln_bilateral(...) KILN_CALL_3_(kiln_bilateral, kiln_bilateral_options, __VA_ARGS__, )
#define kiln_map_coordinates(...)                                                                  \
    KILN_CALL_2_(kiln_map_coordinates, kiln_sample_options, __VA_ARGS__, )
#define kiln_resize(...) KILN_CALL_2_(kiln_resize, kiln_sample_options, __VA_ARGS__, )
#define kiln_rotate(...) KILN_CALL_2_(kiln_rotate, kiln_sample_options, __VA_ARGS__, )
#define kiln_affine_transform(...)                                                                 \
    KILN_CALL_2_(kiln_affine_transform, kiln_sample_options, __VA_ARGS__, )

#endif
