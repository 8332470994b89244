/* Reductions: along a dimension, over a whole array, and over runs of equal keys. */
#include "frontends/arrayfire/layer.h"

#include <math.h>

kiln_dtype sum_dtype(kiln_dtype dtype)
{
    switch (dtype) {
    case KILN_INT8:
    case KILN_INT16:
        return KILN_INT32;
    case KILN_BOOL:
    case KILN_UINT8:
    case KILN_UINT16:
        return KILN_UINT32;
    case KILN_FLOAT16:
        return KILN_FLOAT32;
    default:
        return dtype;
    }
}

static kiln_array *without_nan(kiln_array *x, double replacement)
{
    return is_floating(x) ? kiln_where(kiln_isnan(x), replacement, x) : x;
}

kiln_array *ranking(kiln_array *x, bool greatest)
{
    return without_nan(is_complex(x) ? kiln_abs(x) : x, greatest ? -INFINITY : INFINITY);
}

/* ---- Along one axis, which stays ---- */

typedef kiln_array *reduction(kiln_array *x, int axis);

static kiln_array *sum(kiln_array *x, int axis)
{
    return kiln_sum(x, KILN_AXIS(axis), .keepdims = true, .dtype = sum_dtype(kiln_dtype_of(x)));
}

static kiln_array *all_true(kiln_array *x, int axis)
{
    return kiln_all(x, KILN_AXIS(axis), .keepdims = true);
}

static kiln_array *any_true(kiln_array *x, int axis)
{
    return kiln_any(x, KILN_AXIS(axis), .keepdims = true);
}

static kiln_array *product(kiln_array *x, int axis)
{
    if (kiln_dtype_of(x) == KILN_BOOL)
        return all_true(x, axis);
    return kiln_prod(x, KILN_AXIS(axis), .keepdims = true, .dtype = sum_dtype(kiln_dtype_of(x)));
}

static kiln_array *count(kiln_array *x, int axis)
{
    return sum(kiln_astype(x, KILN_BOOL), axis);
}

/* Of equal elements ArrayFire reports the last for a minimum, and the first for a maximum. */
static kiln_array *place_of_min(kiln_array *x, int axis)
{
    kiln_array *reversed = kiln_flip(ranking(x, false), KILN_AXIS(axis));
    return kiln_subtract(kiln_length(x, axis) - 1,
                         kiln_argmin(reversed, KILN_AXIS(axis), .keepdims = true));
}

static kiln_array *place_of_max(kiln_array *x, int axis)
{
    return kiln_argmax(ranking(x, true), KILN_AXIS(axis), .keepdims = true);
}

static kiln_array *min(kiln_array *x, int axis)
{
    DEMAND(kiln_size(x) > 0, AF_ERR_ARG, "the array is empty");
    if (is_complex(x))
        return kiln_take_along_axis(x, place_of_min(x, axis), KILN_AXIS(axis));
    return kiln_min(ranking(x, false), KILN_AXIS(axis), .keepdims = true);
}

static kiln_array *max(kiln_array *x, int axis)
{
    DEMAND(kiln_size(x) > 0, AF_ERR_ARG, "the array is empty");
    if (is_complex(x))
        return kiln_take_along_axis(x, place_of_max(x, axis), KILN_AXIS(axis));
    return kiln_max(ranking(x, true), KILN_AXIS(axis), .keepdims = true);
}

/* Past an array's last dimension ArrayFire hands it back as it is, whatever the reduction. */
static kiln_array *along(reduction *reduce, kiln_array *x, int dim)
{
    DEMAND_DIM(dim);
    return dim >= rank_of(dims_of(x)) ? x : reduce(x, axis_of(dim));
}

static kiln_array *over_all(reduction *reduce, kiln_array *x)
{
    return reduce(as_column(x), axis_of(0));
}

/* ---- By key ---- */

typedef kiln_by_key_result keyed_reduction(kiln_array *keys, kiln_array *x, int axis);

static kiln_by_key_result sum_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return kiln_sum_by_key(keys, x, KILN_AXIS(axis), .dtype = sum_dtype(kiln_dtype_of(x)));
}

static kiln_by_key_result product_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return kiln_prod_by_key(keys, x, KILN_AXIS(axis), .dtype = sum_dtype(kiln_dtype_of(x)));
}

static kiln_by_key_result count_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return sum_by_key(keys, kiln_astype(x, KILN_BOOL), axis);
}

static kiln_by_key_result all_true_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return kiln_all_by_key(keys, x, KILN_AXIS(axis));
}

static kiln_by_key_result any_true_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return kiln_any_by_key(keys, x, KILN_AXIS(axis));
}

/* Complex numbers go by magnitude: the answer is the last one to have led its run. */
static kiln_by_key_result last_leaders(kiln_array *keys, kiln_array *x, int axis, bool greatest)
{
    kiln_scan_options runs = {.size = sizeof runs, KILN_AXIS(axis), .keys = keys};
    kiln_by_key_result last =
        kiln_max_by_key(keys, leading_places(x, greatest, runs), KILN_AXIS(axis));
    last.values = kiln_take_along_axis(x, last.values, KILN_AXIS(axis));
    return last;
}

static kiln_by_key_result min_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return is_complex(x) ? last_leaders(keys, x, axis, false)
                         : kiln_min_by_key(keys, ranking(x, false), KILN_AXIS(axis));
}

static kiln_by_key_result max_by_key(kiln_array *keys, kiln_array *x, int axis)
{
    return is_complex(x) ? last_leaders(keys, x, axis, true)
                         : kiln_max_by_key(keys, ranking(x, true), KILN_AXIS(axis));
}

static af_err give_by_key(af_array *keys_out, af_array *values_out, keyed_reduction *reduce,
                          kiln_array *keys, kiln_array *x, int dim)
{
    CHECK_DIM(dim);
    CHECK(is_vector_or_scalar(dims_of(keys)) && kiln_size(keys) == dims_of(x).of[dim], AF_ERR_ARG,
          "the keys must be a vector as long as dimension %d", dim);
    CHECK(!is_floating(keys), AF_ERR_TYPE, "the keys must be integers");
    kiln_by_key_result runs = reduce(flattened(keys), x, axis_of(dim));
    return give_two(keys_out, values_out, as_column(runs.keys), runs.values);
}

/* ---- The exported forms ---- */

#define REDUCTION(name)                                                                            \
    af_err af_##name(af_array *out, af_array in, int dim)                                          \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, along(name, dense(in), dim));                                             \
    }                                                                                              \
    af_err af_##name##_all(double *real, double *imaginary, af_array in)                           \
    {                                                                                              \
        ENTER();                                                                                   \
        return give_number(real, imaginary, over_all(name, dense(in)));                            \
    }                                                                                              \
    af_err af_##name##_all_array(af_array *out, af_array in)                                       \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, over_all(name, dense(in)));                                               \
    }                                                                                              \
    af_err af_##name##_by_key(af_array *keys_out, af_array *values_out, af_array keys,             \
                              af_array values, int dim)                                            \
    {                                                                                              \
        ENTER();                                                                                   \
        return give_by_key(keys_out, values_out, name##_by_key, dense(keys), dense(values), dim);  \
    }

REDUCTION(sum)
REDUCTION(product)
REDUCTION(min)
REDUCTION(max)
REDUCTION(all_true)
REDUCTION(any_true)
REDUCTION(count)

#define REDUCTION_REPLACING_NAN(name)                                                              \
    af_err af_##name##_nan(af_array *out, af_array in, int dim, double nan_value)                  \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, along(name, without_nan(dense(in), nan_value), dim));                     \
    }                                                                                              \
    af_err af_##name##_nan_all(double *real, double *imaginary, af_array in, double nan_value)     \
    {                                                                                              \
        ENTER();                                                                                   \
        return give_number(real, imaginary, over_all(name, without_nan(dense(in), nan_value)));    \
    }                                                                                              \
    af_err af_##name##_nan_all_array(af_array *out, af_array in, double nan_value)                 \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, over_all(name, without_nan(dense(in), nan_value)));                       \
    }                                                                                              \
    af_err af_##name##_by_key_nan(af_array *keys_out, af_array *values_out, af_array keys,         \
                                  af_array values, int dim, double nan_value)                      \
    {                                                                                              \
        ENTER();                                                                                   \
        return give_by_key(keys_out, values_out, name##_by_key, dense(keys),                       \
                           without_nan(dense(values), nan_value), dim);                            \
    }

REDUCTION_REPLACING_NAN(sum)
REDUCTION_REPLACING_NAN(product)

/* ---- Extremes, with their places ---- */

static af_err give_extreme(af_array *value, af_array *place, kiln_array *x, int dim, bool greatest)
{
    CHECK_DIM(dim);
    kiln_array *values = (greatest ? max : min)(x, axis_of(dim));
    kiln_array *places = (greatest ? place_of_max : place_of_min)(x, axis_of(dim));
    return give_two(value, place, values, kiln_astype(places, KILN_UINT32));
}

static af_err read_extreme(double *real, double *imaginary, unsigned *place, kiln_array *x,
                           bool greatest)
{
    CHECK_GIVEN(place);
    kiln_array *value = over_all(greatest ? max : min, x);
    kiln_array *where =
        kiln_astype(over_all(greatest ? place_of_max : place_of_min, x), KILN_UINT32);
    outcome_of_status(kiln_eval(value, where));
    if (give_number(real, imaginary, value) != AF_SUCCESS)
        return outcome();
    return outcome_of_status(kiln_to_host(where, place, KILN_UINT32, 1));
}

af_err af_imin(af_array *value, af_array *place, af_array in, int dim)
{
    ENTER();
    return give_extreme(value, place, dense(in), dim, false);
}

af_err af_imax(af_array *value, af_array *place, af_array in, int dim)
{
    ENTER();
    return give_extreme(value, place, dense(in), dim, true);
}

af_err af_imin_all(double *real, double *imaginary, unsigned *place, af_array in)
{
    ENTER();
    return read_extreme(real, imaginary, place, dense(in), false);
}

af_err af_imax_all(double *real, double *imaginary, unsigned *place, af_array in)
{
    ENTER();
    return read_extreme(real, imaginary, place, dense(in), true);
}

af_err af_max_ragged(af_array *value, af_array *place, af_array in, af_array lengths, int dim)
{
    ENTER();
    CHECK_DIM(dim);
    kiln_array *x = dense(in), *limits = dense(lengths);
    struct dims reduced = dims_of(x);
    kiln_array *positions = coordinates(dim, reduced.of[dim], KILN_UINT32);
    reduced.of[dim] = 1;
    CHECK(same_dims(reduced, dims_of(limits)), AF_ERR_ARG,
          "the lengths must have dimensions " DIMS_FORMAT, DIMS_ITEMS(reduced));
    CHECK(kiln_dtype_of(limits) == KILN_UINT32, AF_ERR_TYPE, "the lengths must be u32");
    /* Past its length a line repeats its first element, which wins every tie. */
    kiln_array *cut = kiln_where(kiln_less(positions, limits), x, part_along(x, dim, 0, 1));
    return give_extreme(value, place, cut, dim, true);
}
