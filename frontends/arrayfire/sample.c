/* Values between the points of a grid: approximation, and the geometric transforms of images.
 *
 * Kiln's own sampling follows SciPy. ArrayFire has other cubics, other edges, and positions that
 * vary along a batch, so these are composed from gathers, and fuse just the same.
 */
#include "frontends/arrayfire/layer.h"

#include <math.h>

enum {
    MOST_TAPS = 4
};

/* A tap's weight is a cubic in the position's fraction, given from its constant term up. */
static const struct weighting {
    int taps;
    double cubics[MOST_TAPS][4];
} single = {1, {{1}}}, linear = {2, {{1, -1}, {0, 1}}},
  cubic = {4, {{0, -1, 2, -1}, {1, 0, -2, 1}, {0, 1, 1, -1}, {0, 0, -1, 1}}},
  catmull_rom = {4, {{0, -0.5, 1, -0.5}, {1, 0, -2.5, 1.5}, {0, 0.5, 2, -1.5}, {0, 0, -0.5, 0.5}}};

enum {
    FOR_LINES = 1,
    FOR_IMAGES = 2
};

static const struct method {
    const struct weighting *weighting;
    int uses;
    bool rounds; /* starts from the nearest element, not from the one below */
    bool eases;  /* the fraction follows half a cosine wave */
} methods[] = {
    [AF_INTERP_NEAREST] = {&single, FOR_LINES | FOR_IMAGES, .rounds = true},
    [AF_INTERP_LOWER] = {&single, .uses = FOR_LINES | FOR_IMAGES},
    [AF_INTERP_LINEAR] = {&linear, .uses = FOR_LINES},
    [AF_INTERP_BILINEAR] = {&linear, .uses = FOR_IMAGES},
    [AF_INTERP_LINEAR_COSINE] = {&linear, FOR_LINES, .eases = true},
    [AF_INTERP_BILINEAR_COSINE] = {&linear, FOR_IMAGES, .eases = true},
    [AF_INTERP_CUBIC] = {&cubic, .uses = FOR_LINES},
    [AF_INTERP_BICUBIC] = {&cubic, .uses = FOR_IMAGES},
    [AF_INTERP_CUBIC_SPLINE] = {&catmull_rom, .uses = FOR_LINES},
    [AF_INTERP_BICUBIC_SPLINE] = {&catmull_rom, .uses = FOR_IMAGES},
};

static const struct method *method_for(af_interp_type type, int use)
{
    if ((size_t)type < COUNT(methods) && (methods[type].uses & use))
        return &methods[type];
    fail(AF_ERR_ARG, "it does not take interpolation type %d", (int)type);
    return &methods[AF_INTERP_NEAREST];
}

/* ---- Interpolation ---- */

/* Real positions along one dimension. They broadcast with the other dimensions of the grid. */
struct probe {
    int dim;
    kiln_array *positions;
};

struct taps {
    int count;
    kiln_array *places[MOST_TAPS], *weights[MOST_TAPS];
};

static kiln_array *first_element(const struct method *method, kiln_array *positions)
{
    kiln_array *below = kiln_floor(positions);
    if (!method->rounds)
        return below;
    return kiln_add(below, kiln_greater_equal(kiln_subtract(positions, below), 0.5));
}

static kiln_array *polynomial(const double coefficients[4], kiln_array *t)
{
    int degree = 3;
    while (degree > 0 && coefficients[degree] == 0)
        degree--;
    kiln_array *sum = kiln_full_like(t, coefficients[degree]);
    while (degree-- > 0)
        sum = kiln_add(kiln_multiply(sum, t), coefficients[degree]);
    return sum;
}

/* Past the edges, the edge elements repeat. */
static struct taps taps_at(const struct method *method, kiln_array *positions, dim_t length)
{
    kiln_array *start = first_element(method, positions);
    kiln_array *fraction = kiln_subtract(positions, start);
    if (method->eases)
        fraction = kiln_multiply(kiln_subtract(1, kiln_cos(kiln_multiply(fraction, M_PI))), 0.5);
    kiln_array *base = kiln_astype(start, length > INT32_MAX - MOST_TAPS ? KILN_INT64 : KILN_INT32);

    struct taps taps = {.count = method->weighting->taps};
    for (int i = 0; i < taps.count; i++) {
        taps.places[i] = kiln_clip(kiln_add(base, i - (taps.count - 1) / 2), 0, length - 1);
        taps.weights[i] = polynomial(method->weighting->cubics[i], fraction);
    }
    return taps;
}

/* Takes one or two probes. With more than one tap, the result is floating-point. */
static kiln_array *interpolate(kiln_array *grid, const struct method *method, int probe_count,
                               const struct probe *probes)
{
    struct dims dims = dims_of(grid);
    kiln_index places[AF_MAX_DIMS];
    for (int dim = 0; dim < AF_MAX_DIMS; dim++)
        places[axis_of(dim)] = KILN_AT(coordinates(dim, dims.of[dim], KILN_INT64));
    struct taps taps[2] = {{.count = 1}, {.count = 1}};
    for (int p = 0; p < probe_count; p++)
        taps[p] = taps_at(method, probes[p].positions, dims.of[probes[p].dim]);

    kiln_array *sum = NULL;
    for (int n = 0; n < taps[0].count * taps[1].count; n++) {
        const int tap[] = {n % taps[0].count, n / taps[0].count};
        for (int p = 0; p < probe_count; p++)
            places[axis_of(probes[p].dim)] = KILN_AT(taps[p].places[tap[p]]);
        kiln_array *term = (kiln_slice)(grid, AF_MAX_DIMS, places);
        if (taps[0].count == 1)
            return term;
        term = kiln_astype(term, common_dtype(kiln_dtype_of(grid), KILN_FLOAT32));
        for (int p = 0; p < probe_count; p++)
            term = kiln_multiply(term, taps[p].weights[tap[p]]);
        sum = sum ? kiln_add(sum, term) : term;
    }
    return sum;
}

/* ---- Approximation ---- */

static struct probe uniform_probe(af_array positions, int dim, double start, double step)
{
    if (!is_dim(dim))
        return (struct probe){0, refuse(AF_ERR_ARG, NO_SUCH_DIM, (long long)dim)};
    kiln_array *given = dense(positions);
    if (!is_real_floating(given) || step == 0)
        fail(AF_ERR_ARG, "positions must be real floating-point, and their step not zero");
    return (struct probe){dim, kiln_multiply(kiln_subtract(given, start), 1 / step)};
}

static kiln_array *approximate(kiln_array *grid, int count, const struct probe *probes,
                               af_interp_type type, float off_grid)
{
    const struct method *method = method_for(type, count == 1 ? FOR_LINES : FOR_LINES | FOR_IMAGES);
    kiln_dtype precision = kiln_finfo(kiln_dtype_of(grid)).dtype;
    kiln_array *outside = kiln_asarray(kiln_operand_bool(false));
    for (int p = 0; p < count; p++) {
        kiln_array *positions = probes[p].positions;
        DEMAND(precision && precision == kiln_dtype_of(positions), AF_ERR_ARG,
               "values and positions must be floating-point, of one precision");
        dims_agree(positions, probes[0].positions, false);
        dim_t last = dims_of(grid).of[probes[p].dim] - 1;
        outside = kiln_logical_or(
            outside, kiln_logical_or(kiln_less(positions, 0), kiln_greater(positions, last)));
    }
    if (kiln_size(grid) == 0 || kiln_size(outside) == 0)
        return empty_array(kiln_dtype_of(grid));
    kiln_array *values = interpolate(grid, method, count, probes);
    DEMAND(kiln_status_of(values) != KILN_ERROR_SHAPE && kiln_status_of(values) != KILN_ERROR_INDEX,
           AF_ERR_SIZE, "the positions do not fit the other dimensions of the values");
    return kiln_where(outside, off_grid, kiln_astype(values, kiln_dtype_of(grid)));
}

/* The second version of each call writes to an existing output, if it is given one. */
#define APPROXIMATIONS(version, deliver)                                                           \
    af_err af_approx1_uniform##version(af_array *out, af_array in, af_array positions, int dim,    \
                                       double start, double step, af_interp_type method,           \
                                       float off_grid)                                             \
    {                                                                                              \
        ENTER();                                                                                   \
        struct probe probe = uniform_probe(positions, dim, start, step);                           \
        return deliver(out, approximate(dense(in), 1, &probe, method, off_grid));                  \
    }                                                                                              \
    af_err af_approx1##version(af_array *out, af_array in, af_array positions,                     \
                               af_interp_type method, float off_grid)                              \
    {                                                                                              \
        ENTER();                                                                                   \
        struct probe probe = uniform_probe(positions, 0, 0, 1);                                    \
        return deliver(out, approximate(dense(in), 1, &probe, method, off_grid));                  \
    }                                                                                              \
    af_err af_approx2_uniform##version(af_array *out, af_array in, af_array x, int x_dim,          \
                                       double x_start, double x_step, af_array y, int y_dim,       \
                                       double y_start, double y_step, af_interp_type method,       \
                                       float off_grid)                                             \
    {                                                                                              \
        ENTER();                                                                                   \
        struct probe probes[] = {uniform_probe(x, x_dim, x_start, x_step),                         \
                                 uniform_probe(y, y_dim, y_start, y_step)};                        \
        return deliver(out, approximate(dense(in), 2, probes, method, off_grid));                  \
    }                                                                                              \
    af_err af_approx2##version(af_array *out, af_array in, af_array x, af_array y,                 \
                               af_interp_type method, float off_grid)                              \
    {                                                                                              \
        ENTER();                                                                                   \
        struct probe probes[] = {uniform_probe(x, 0, 0, 1), uniform_probe(y, 1, 0, 1)};            \
        return deliver(out, approximate(dense(in), 2, probes, method, off_grid));                  \
    }

APPROXIMATIONS(, give_costly)
APPROXIMATIONS(_v2, give_or_overwrite)

/* ---- Transforms of images ---- */

/* Maps the result's (x, y, 1) to the image's, by rows. An affine one has no third row. */
struct mapping {
    bool perspective;
    kiln_array *entries[3][3];
};

static struct mapping affine(float xx, float xy, float x_offset, float yx, float yy, float y_offset)
{
    const float rows[2][3] = {{xx, xy, x_offset}, {yx, yy, y_offset}};
    struct mapping mapping = {0};
    for (int i = 0; i < 6; i++)
        mapping.entries[i / 3][i % 3] = kiln_asarray(rows[i / 3][i % 3], .dtype = KILN_FLOAT32);
    return mapping;
}

/* By cofactors. */
static struct mapping inverted(struct mapping mapping)
{
    kiln_array *(*m)[3] = mapping.entries;
    for (int column = 0; column < 3 && !mapping.perspective; column++)
        m[2][column] = kiln_asarray(column == 2 ? 1 : 0, .dtype = KILN_FLOAT32);

    struct mapping inverse = {.perspective = mapping.perspective};
    for (int i = 0; i < 9; i++) {
        int r1 = (i / 3 + 1) % 3, r2 = (i / 3 + 2) % 3, c1 = (i + 1) % 3, c2 = (i + 2) % 3;
        inverse.entries[i % 3][i / 3] =
            kiln_subtract(kiln_multiply(m[r1][c1], m[r2][c2]), kiln_multiply(m[r1][c2], m[r2][c1]));
    }
    kiln_array *determinant = kiln_multiply(m[0][0], inverse.entries[0][0]);
    for (int k = 1; k < 3; k++)
        determinant = kiln_add(determinant, kiln_multiply(m[0][k], inverse.entries[k][0]));
    for (int i = 0; i < 9; i++)
        inverse.entries[i / 3][i % 3] = kiln_divide(inverse.entries[i / 3][i % 3], determinant);
    return inverse;
}

static kiln_array *apply_row(kiln_array *const row[3], dim_t width, dim_t height)
{
    kiln_array *x = coordinates(0, width, KILN_FLOAT32), *y = coordinates(1, height, KILN_FLOAT32);
    return kiln_add(kiln_add(kiln_multiply(x, row[0]), kiln_multiply(y, row[1])), row[2]);
}

/* A single tap must itself lie in the image. `margin` is how far before it a position may be. */
static kiln_array *is_inside(const struct method *method, kiln_array *positions, dim_t length,
                             double margin)
{
    kiln_array *reached =
        method->weighting->taps == 1 ? first_element(method, positions) : positions;
    kiln_array *after_start =
        kiln_logical_and(kiln_greater_equal(positions, -margin), kiln_greater(reached, -1));
    return kiln_logical_and(after_start, kiln_less(reached, length));
}

#define ROUNDING_MARGIN 1e-4

static kiln_array *warp(kiln_array *image, struct mapping mapping, dim_t width, dim_t height,
                        const struct method *method, double margin)
{
    struct dims dims = dims_of(image);
    DEMAND(rank_of(dims) > 0 && width >= 0 && height >= 0, AF_ERR_SIZE, "an image is empty");
    if (width == 0 || height == 0) {
        width = dims.of[0];
        height = dims.of[1];
    }
    struct probe probes[2];
    kiln_array *inside[2];
    for (int dim = 0; dim < 2; dim++) {
        kiln_array *positions = apply_row(mapping.entries[dim], width, height);
        if (mapping.perspective)
            positions = kiln_divide(positions, apply_row(mapping.entries[2], width, height));
        probes[dim] = (struct probe){dim, positions};
        inside[dim] = is_inside(method, positions, dims.of[dim], margin);
    }
    kiln_array *values = kiln_astype(interpolate(image, method, 2, probes), kiln_dtype_of(image));
    return kiln_where(kiln_logical_and(inside[0], inside[1]), values, kiln_operand_bool(false));
}

static kiln_array *transform(kiln_array *image, kiln_array *matrices, dim_t width, dim_t height,
                             af_interp_type type, bool is_inverse)
{
    struct dims dims = dims_of(matrices), batch = dims_of(image);
    DEMAND(kiln_dtype_of(matrices) == KILN_FLOAT32, AF_ERR_ARG, "the transform must be f32");
    DEMAND(dims.of[0] == 3 && (dims.of[1] == 2 || dims.of[1] == 3), AF_ERR_SIZE,
           "the transform must be 3 by 2 or 3 by 3");
    for (int dim = 2; dim < AF_MAX_DIMS; dim++) {
        DEMAND(dims.of[dim] == batch.of[dim] || dims.of[dim] == 1 || batch.of[dim] == 1,
               AF_ERR_SIZE, "the batches differ along dimension %d", dim);
    }
    struct mapping mapping = {.perspective = dims.of[1] == 3};
    for (int i = 0; i < 3 * dims.of[1]; i++)
        mapping.entries[i / 3][i % 3] = part_along(part_along(matrices, 1, i / 3, 1), 0, i % 3, 1);
    return warp(image, is_inverse ? mapping : inverted(mapping), width, height,
                method_for(type, FOR_IMAGES), ROUNDING_MARGIN);
}

af_err af_transform(af_array *out, af_array in, af_array matrices, dim_t width, dim_t height,
                    af_interp_type method, bool is_inverse)
{
    ENTER();
    return give_costly(out,
                       transform(dense(in), dense(matrices), width, height, method, is_inverse));
}

af_err af_transform_v2(af_array *out, af_array in, af_array matrices, dim_t width, dim_t height,
                       af_interp_type method, bool is_inverse)
{
    ENTER();
    return give_or_overwrite(
        out, transform(dense(in), dense(matrices), width, height, method, is_inverse));
}

static af_err give_warped(af_array *out, kiln_array *image, struct mapping mapping, dim_t width,
                          dim_t height, af_interp_type type)
{
    return give_costly(
        out, warp(image, mapping, width, height, method_for(type, FOR_IMAGES), ROUNDING_MARGIN));
}

af_err af_translate(af_array *out, af_array in, float x, float y, dim_t width, dim_t height,
                    af_interp_type method)
{
    ENTER();
    return give_warped(out, dense(in), affine(1, 0, x, 0, 1, y), width, height, method);
}

af_err af_skew(af_array *out, af_array in, float x_angle, float y_angle, dim_t width, dim_t height,
               af_interp_type method, bool is_inverse)
{
    ENTER();
    float x = tanf(x_angle), y = tanf(y_angle);
    float scale = is_inverse ? 1 / (1 - x * y) : 1;
    /* A skew along one dimension only changes dimension when it is inverse. */
    bool swaps = is_inverse && (x == 0 || y == 0);
    struct mapping mapping =
        affine(scale, scale * (swaps ? x : y), 0, scale * (swaps ? y : x), scale, 0);
    return give_warped(out, dense(in), mapping, width, height, method);
}

static dim_t whole_length(double length)
{
    if (length >= 1 && length < 0x1p62)
        return (dim_t)length;
    fail(AF_ERR_SIZE, "the result would have a dimension of length %g", length);
    return 1;
}

af_err af_scale(af_array *out, af_array in, float x_scale, float y_scale, dim_t width, dim_t height,
                af_interp_type method)
{
    ENTER();
    kiln_array *image = dense(in);
    float old_width = (float)dims_of(image).of[0], old_height = (float)dims_of(image).of[1];
    bool has_scales = x_scale != 0 && y_scale != 0, has_lengths = width != 0 && height != 0;
    CHECK(has_scales || has_lengths, AF_ERR_SIZE, "it needs both scales, or both lengths");
    float x_step = has_scales ? 1 / x_scale : old_width / (float)width;
    float y_step = has_scales ? 1 / y_scale : old_height / (float)height;
    if (!has_lengths) {
        width = whole_length(old_width / x_step);
        height = whole_length(old_height / y_step);
    }
    return give_warped(out, image, affine(x_step, 0, 0, 0, y_step, 0), width, height, method);
}

af_err af_resize(af_array *out, af_array in, dim_t width, dim_t height, af_interp_type method)
{
    ENTER();
    kiln_array *image = dense(in);
    CHECK(width > 0 && height > 0 && kiln_size(image) > 0, AF_ERR_SIZE, "an image is empty");
    const dim_t lengths[] = {width, height};
    struct probe probes[2];
    for (int dim = 0; dim < 2; dim++) {
        float step = (float)dims_of(image).of[dim] / (float)lengths[dim];
        probes[dim] =
            (struct probe){dim, kiln_multiply(coordinates(dim, lengths[dim], KILN_FLOAT32), step)};
    }
    kiln_array *values = interpolate(image, method_for(method, FOR_IMAGES), 2, probes);
    return give_costly(out, kiln_astype(values, kiln_dtype_of(image)));
}

/* ArrayFire rounds a rotation's matrix so, which makes quarter turns exact. */
static float to_thousandths(float value)
{
    return roundf(value * 1000) / 1000;
}

af_err af_rotate(af_array *out, af_array in, float angle, bool crop, af_interp_type type)
{
    ENTER();
    kiln_array *image = dense(in);
    const struct method *method = method_for(type, FOR_IMAGES);
    if (kiln_size(image) == 0)
        return give_costly(out, image);

    float c = cosf(angle), s = -sinf(angle);
    float old_width = (float)dims_of(image).of[0], old_height = (float)dims_of(image).of[1];
    dim_t width = whole_length(crop ? old_width : old_width * fabsf(c) + old_height * fabsf(s));
    dim_t height = whole_length(crop ? old_height : old_height * fabsf(c) + old_width * fabsf(s));
    float middle_x = (float)(width - 1) / 2, middle_y = (float)(height - 1) / 2;
    float x_offset = (old_width - 1) / 2 - (middle_x * c - middle_y * s);
    float y_offset = (old_height - 1) / 2 - (middle_x * s + middle_y * c);
    struct mapping mapping = affine(to_thousandths(c), to_thousandths(-s), to_thousandths(x_offset),
                                    to_thousandths(s), to_thousandths(c), to_thousandths(y_offset));
    double margin = method->weighting->taps == 1 ? 1 : ROUNDING_MARGIN;
    return give_costly(out, warp(image, mapping, width, height, method, margin));
}
