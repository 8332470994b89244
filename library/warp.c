/* The public calls that sample: each finds coordinates, and hands them to sample_at(). */
#include "library/arrange.h"
#include "library/promotion.h"
#include "library/sampling.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <kiln/kiln.h>
#include <math.h>

static kiln_status real_check(const kiln_array *x, const char *name)
{
    const kiln_dtype dtype = kiln_dtype_of(x);
    if (dtype_is_complex(dtype))
        return error_set(KILN_ERROR_TYPE, "the %s must be real, not %s", name, dtypes[dtype].name);
    return KILN_OK;
}

static kiln_array *map_coordinates(kiln_array *x, kiln_arrays coordinates,
                                   const kiln_sample_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_array *failure = arrays_failure(coordinates);
    if (failure)
        return failure;
    kiln_sample_options options = {0};
    const int count = coordinates.count < INT32_MAX ? (int)coordinates.count : INT32_MAX;
    REQUIRE_OK(sample_options_read(&options, given, x, count, KILN_BOUNDARY_CONSTANT));
    if (options.output_shape.given)
        return array_fail(KILN_ERROR_ARGUMENT, "does not take output_shape");
    for (int i = 0; i < count; i++)
        REQUIRE_OK(real_check(coordinates.items[i], "coordinates"));
    return sample_at(x, coordinates.items, &options);
}

kiln_array *(kiln_map_coordinates)(kiln_array *x, kiln_arrays coordinates,
                                   const kiln_sample_options *options)
{
    const kiln_scope call = call_begin("kiln_map_coordinates");
    return call_end(call, map_coordinates(x, coordinates, options));
}

/* ---- Warps: one sample for each point of a new grid ---- */

struct grid {
    kiln_list shape;
    kiln_array *points[SAMPLING_MAX_AXES]; /* each point's coordinates, broadcast by need */
};

/* Coordinates are as precise as the device allows: float32 misplaces a point in a large image. */
static kiln_status grid_make(struct grid *grid, const kiln_array *x,
                             const kiln_sample_options *options)
{
    const kiln_list *axes = &options->axes;
    grid->shape = options->output_shape;
    if (!grid->shape.given) {
        grid->shape = *axes;
        for (int i = 0; i < axes->count; i++)
            grid->shape.items[i] = kiln_length(x, (int)axes->items[i]);
    }
    TRY(shape_check(&grid->shape, NULL));
    if (grid->shape.count != axes->count)
        return error_set(KILN_ERROR_SHAPE, "shape %s does not have %d axes",
                         shape_text(&grid->shape).text, axes->count);

    kiln_device *device = kiln_device_of(x);
    const kiln_dtype dtype = dtype_on_device(device, KILN_FLOAT64);
    for (int i = 0; i < axes->count; i++)
        grid->points[i] =
            array_placed(node_iota(device, dtype, grid->shape.items[i]), i, axes->count);
    return KILN_OK;
}

/* Samples, and puts the grid's axes where the sampled ones were. */
static kiln_array *warp(kiln_array *x, kiln_array *const *coordinates,
                        const kiln_sample_options *options)
{
    kiln_list places = options->axes;
    for (int i = 0; i < places.count; i++)
        places.items[i] = sample_place(&options->axes) + i;
    return kiln_moveaxis(sample_at(x, coordinates, options), places, options->axes);
}

static kiln_array *resize(kiln_array *x, kiln_list lengths, const kiln_sample_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_sample_options options = {0};
    struct grid grid = {0};
    REQUIRE_OK(list_check(&lengths, "lengths"));
    REQUIRE_OK(sample_options_read(&options, given, x, lengths.count, KILN_BOUNDARY_EDGE));
    if (options.output_shape.given)
        return array_fail(KILN_ERROR_ARGUMENT, "does not take output_shape");
    options.output_shape = lengths;
    REQUIRE_OK(grid_make(&grid, x, &options));

    /* Elements are cells, and the outer edges of the old and the new ones meet. */
    kiln_array *coordinates[SAMPLING_MAX_AXES] = {NULL};
    for (int i = 0; i < lengths.count; i++) {
        const double scale = (double)kiln_length(x, (int)options.axes.items[i]) /
                             (double)larger(lengths.items[i], 1);
        kiln_array *half = literal_like(grid.points[i], 0.5);
        coordinates[i] = kiln_subtract(kiln_multiply(kiln_add(grid.points[i], half), scale), half);
    }
    return warp(x, coordinates, &options);
}

kiln_array *(kiln_resize)(kiln_array *x, kiln_list lengths, const kiln_sample_options *options)
{
    const kiln_scope call = call_begin("kiln_resize");
    return call_end(call, resize(x, lengths, options));
}

/* Exact at right angles, so that a quarter turn moves elements and blends none. */
static double sine_of_degrees(double degrees)
{
    const double sine = sin(degrees * (M_PI / 180));
    return fmod(degrees, 90) == 0 ? round(sine) : sine;
}

static kiln_array *rotate(kiln_array *x, double degrees, const kiln_sample_options *given)
{
    REQUIRE_ARRAY(x);
    kiln_sample_options options = {0};
    struct grid grid = {0};
    REQUIRE_OK(sample_options_read(&options, given, x, 2, KILN_BOUNDARY_CONSTANT));
    REQUIRE_OK(grid_make(&grid, x, &options));
    if (!isfinite(degrees))
        return array_fail(KILN_ERROR_ARGUMENT, "cannot turn by %g degrees", degrees);

    /* As in SciPy, the order in which the axes are listed does not change the direction. */
    const double turn =
        fmod(options.axes.items[0] < options.axes.items[1] ? degrees : -degrees, 360);
    const double sine = sine_of_degrees(turn);
    const double cosine = sine_of_degrees(turn + 90);
    const double matrix[2][2] = {{cosine, sine}, {-sine, cosine}};
    kiln_array *down = kiln_subtract(grid.points[0], (double)(grid.shape.items[0] - 1) / 2);
    kiln_array *across = kiln_subtract(grid.points[1], (double)(grid.shape.items[1] - 1) / 2);

    kiln_array *coordinates[SAMPLING_MAX_AXES] = {NULL};
    for (int i = 0; i < 2; i++) {
        const double centre = (double)(kiln_length(x, (int)options.axes.items[i]) - 1) / 2;
        coordinates[i] = kiln_add(kiln_add(kiln_multiply(down, matrix[i][0]), centre),
                                  kiln_multiply(across, matrix[i][1]));
    }
    return warp(x, coordinates, &options);
}

kiln_array *(kiln_rotate)(kiln_array *x, double degrees, const kiln_sample_options *options)
{
    const kiln_scope call = call_begin("kiln_rotate");
    return call_end(call, rotate(x, degrees, options));
}

static kiln_array *affine_transform(kiln_array *x, kiln_array *matrix,
                                    const kiln_sample_options *given)
{
    REQUIRE_ARRAY(x);
    REQUIRE_ARRAY(matrix);
    REQUIRE_OK(real_check(matrix, "matrix"));
    const kiln_list shape = kiln_shape(matrix);
    if (shape.count != 2 || shape.items[0] > SAMPLING_MAX_AXES ||
        shape.items[1] != shape.items[0] + 1)
        return array_fail(KILN_ERROR_SHAPE, "the matrix has shape %s, not (1, 2), (2, 3) or (3, 4)",
                          shape_text(&shape).text);
    const int count = (int)shape.items[0];
    kiln_sample_options options = {0};
    struct grid grid = {0};
    REQUIRE_OK(sample_options_read(&options, given, x, count, KILN_BOUNDARY_CONSTANT));
    REQUIRE_OK(grid_make(&grid, x, &options));

    kiln_array *coordinates[SAMPLING_MAX_AXES] = {NULL};
    for (int row = 0; row < count; row++) {
        coordinates[row] = kiln_slice(matrix, KILN_AT(row), KILN_AT(count));
        for (int column = 0; column < count; column++) {
            kiln_array *factor = kiln_slice(matrix, KILN_AT(row), KILN_AT(column));
            coordinates[row] =
                kiln_add(coordinates[row], kiln_multiply(factor, grid.points[column]));
        }
    }
    return warp(x, coordinates, &options);
}

kiln_array *(kiln_affine_transform)(kiln_array *x, kiln_array *matrix,
                                    const kiln_sample_options *options)
{
    const kiln_scope call = call_begin("kiln_affine_transform");
    return call_end(call, affine_transform(x, matrix, options));
}
