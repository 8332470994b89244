/* Arrays that hold one value, and patterns of positions. */
#include "library/arrange.h"
#include "library/promotion.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <inttypes.h>
#include <kiln/create.h>
#include <kiln/elementwise.h>
#include <math.h>

/* Fills in the device and the type that a caller left out. */
static kiln_status settle(kiln_device **device, kiln_dtype *dtype, kiln_dtype fallback)
{
    if (!*device)
        TRY(device_current(device));
    if (*dtype == KILN_DEFAULT_DTYPE)
        *dtype = dtype_on_device(*device, fallback);
    if (!dtype_is_valid(*dtype))
        return error_set(KILN_ERROR_TYPE, "%d is not a type", (int)*dtype);
    return KILN_OK;
}

/* ---- One value ---- */

/* What a call makes if its options do not say otherwise. */
struct model {
    kiln_list shape;
    kiln_dtype dtype;
    kiln_device *device;
};

/* With no value, the elements are left unset. */
static kiln_array *fill(struct model model, const kiln_operand *value,
                        const kiln_create_options *given)
{
    kiln_create_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if (!options.device)
        options.device = model.device;
    REQUIRE_OK(settle(&options.device, &options.dtype, model.dtype));
    REQUIRE_OK(list_check(&model.shape, "shape"));

    if (!value)
        return node_unset(options.device, options.dtype, &model.shape);
    kiln_array *filled = array_filled(*value, options.dtype, options.device, model.shape);
    REQUIRE_ARRAY(filled);
    if (kiln_device_of(filled) != options.device)
        return kiln_to_device(filled, options.device);
    return filled;
}

static kiln_array *fill_floats(const char *name, kiln_list shape, const kiln_operand *value,
                               const kiln_create_options *options)
{
    const kiln_scope call = call_begin(name);
    return call_end(call, fill((struct model){shape, KILN_FLOAT64, NULL}, value, options));
}

static kiln_array *fill_like(const char *name, kiln_array *x, const kiln_operand *value,
                             const kiln_create_options *options)
{
    const kiln_scope call = call_begin(name);
    if (array_failed(x))
        return call_end(call, array_again(x));
    const struct model model = {kiln_shape(x), kiln_dtype_of(x), kiln_device_of(x)};
    return call_end(call, fill(model, value, options));
}

static kiln_array *fill_from(const char *name, kiln_list shape, kiln_operand value,
                             const kiln_create_options *options)
{
    const kiln_scope call = call_begin(name);
    if (operand_failed(value))
        return call_end(call, operand_error(value));
    const struct model model = {shape, operands_result_type(&value, 1), operands_device(&value, 1)};
    return call_end(call, fill(model, &value, options));
}

static const kiln_operand zero = {.kind = KILN_OPERAND_INT, .as.integer = 0};
static const kiln_operand one = {.kind = KILN_OPERAND_INT, .as.integer = 1};

kiln_array *(kiln_zeros)(kiln_list shape, const kiln_create_options *options)
{
    return fill_floats("kiln_zeros", shape, &zero, options);
}

kiln_array *(kiln_ones)(kiln_list shape, const kiln_create_options *options)
{
    return fill_floats("kiln_ones", shape, &one, options);
}

kiln_array *(kiln_empty)(kiln_list shape, const kiln_create_options *options)
{
    return fill_floats("kiln_empty", shape, NULL, options);
}

kiln_array *(kiln_full)(kiln_list shape, kiln_operand value, const kiln_create_options *options)
{
    return fill_from("kiln_full", shape, value, options);
}

kiln_array *(kiln_zeros_like)(kiln_array *x, const kiln_create_options *options)
{
    return fill_like("kiln_zeros_like", x, &zero, options);
}

kiln_array *(kiln_ones_like)(kiln_array *x, const kiln_create_options *options)
{
    return fill_like("kiln_ones_like", x, &one, options);
}

kiln_array *(kiln_empty_like)(kiln_array *x, const kiln_create_options *options)
{
    return fill_like("kiln_empty_like", x, NULL, options);
}

kiln_array *(kiln_full_like)(kiln_array *x, kiln_operand value, const kiln_create_options *options)
{
    return fill_like("kiln_full_like", x, &value, options);
}

kiln_array *(kiln_asarray)(kiln_operand value, const kiln_create_options *options)
{
    const bool has_shape = value.kind == KILN_OPERAND_ARRAY && !operand_failed(value);
    const kiln_list shape = has_shape ? kiln_shape(value.as.array) : KILN_SHAPE();
    return fill_from("kiln_asarray", shape, value, options);
}

/* ---- Ranges ---- */

/* Holds any difference of two 64-bit integers, signed or not. */
__extension__ typedef __int128 wide_integer;

static bool is_whole(kiln_operand number)
{
    return number.kind >= KILN_OPERAND_BOOL && number.kind <= KILN_OPERAND_UINT;
}

static bool is_real(kiln_operand number)
{
    return is_whole(number) || number.kind == KILN_OPERAND_FLOAT;
}

static wide_integer whole_value(kiln_operand number)
{
    if (number.kind == KILN_OPERAND_UINT)
        return number.as.unsigned_integer;
    return number.as.integer;
}

static double real_value(kiln_operand number)
{
    return is_whole(number) ? (double)whole_value(number) : number.as.real;
}

/* As NumPy does, a range is drawn through its first two elements, once they have its type. */
struct range {
    kiln_operand first;
    kiln_operand second;
    int64_t length; /* INT64_MAX for any that is longer */
};

static struct range whole_range(kiln_operand start, kiln_operand stop, kiln_operand step)
{
    const wide_integer from = whole_value(start);
    const wide_integer by = whole_value(step);
    const wide_integer distance = by > 0 ? whole_value(stop) - from : from - whole_value(stop);
    const wide_integer stride = by > 0 ? by : -by;
    const wide_integer length = distance > 0 && stride > 0 ? (distance - 1) / stride + 1 : 0;
    const wide_integer next = from + by;
    const kiln_operand second =
        next < 0 ? kiln_operand_int((int64_t)next) : kiln_operand_uint((uint64_t)next);
    return (struct range){start, second, length > INT64_MAX ? INT64_MAX : (int64_t)length};
}

static struct range real_range(double start, double stop, double step)
{
    const bool heads_for_stop = step > 0 ? start < stop : start > stop;
    const double length = heads_for_stop ? fmax(ceil((stop - start) / step), 1) : 0;
    return (struct range){kiln_operand_float(start), kiln_operand_float(start + step),
                          length < 0x1p63 ? (int64_t)length : INT64_MAX};
}

static kiln_array *range_values(struct range range, kiln_dtype dtype, kiln_device *device)
{
    if (range.length <= 1) {
        const kiln_operand only = range.length == 1 ? range.first : zero;
        return array_filled(only, dtype, device, KILN_SHAPE(range.length));
    }
    const kiln_dtype part = dtypes[dtype].part;
    const kiln_dtype working = dtype_unrounded(part);
    kiln_array *counter = node_iota(device, working, range.length);
    if (real_value(range.first) == 0 && real_value(range.second) == 1)
        return array_as(counter, dtype);

    const kiln_list no_axes = KILN_SHAPE();
    kiln_array *first = array_as(operand_as(range.first, part, device), working);
    kiln_array *second = array_as(node_constant(device, range.second, part, &no_axes), working);
    return array_as(kiln_add(first, kiln_multiply(counter, kiln_subtract(second, first))), dtype);
}

static kiln_array *arange(kiln_operand start, kiln_operand stop, kiln_operand step,
                          const kiln_create_options *given)
{
    if (stop.kind == KILN_OPERAND_NONE) {
        stop = start;
        start = zero;
    }
    if (step.kind == KILN_OPERAND_NONE)
        step = one;
    if (!is_real(start) || !is_real(stop) || !is_real(step))
        return array_fail(KILN_ERROR_TYPE, "the start, stop and step must be real numbers");
    const double from = real_value(start);
    const double to = real_value(stop);
    const double by = real_value(step);
    if (!isfinite(from) || !isfinite(to) || isnan(by) || by == 0)
        return array_fail(KILN_ERROR_ARGUMENT, "cannot count from %g to %g in steps of %g", from,
                          to, by);

    const bool whole = is_whole(start) && is_whole(stop) && is_whole(step);
    kiln_create_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(settle(&options.device, &options.dtype, whole ? KILN_INT64 : KILN_FLOAT64));
    if (options.dtype == KILN_BOOL)
        return array_fail(KILN_ERROR_TYPE, "cannot count in bool");

    const struct range range = whole ? whole_range(start, stop, step) : real_range(from, to, by);
    if (range.length == INT64_MAX)
        return array_fail(KILN_ERROR_LIMIT, "from %g to %g in steps of %g is too many elements",
                          from, to, by);
    return range_values(range, options.dtype, options.device);
}

kiln_array *(kiln_arange)(kiln_operand start, kiln_operand stop, kiln_operand step,
                          const kiln_create_options *options)
{
    const kiln_scope call = call_begin("kiln_arange");
    return call_end(call, arange(start, stop, step, options));
}

static kiln_array *spaced(double start, double stop, int64_t count,
                          const kiln_linspace_options *options)
{
    const int64_t gaps = options->exclude_endpoint ? count : count - 1;
    const double step = gaps > 0 ? (stop - start) / (double)gaps : 0;
    kiln_device *device = options->device;
    kiln_array *counter = node_iota(device, dtype_on_device(device, KILN_FLOAT64), count);
    kiln_array *values = kiln_add(kiln_multiply(counter, step), start);
    if (options->exclude_endpoint || count < 2)
        return values;
    kiln_array *is_last = kiln_equal(node_iota(device, index_dtype(count), count), gaps);
    return kiln_where(is_last, stop, values);
}

static kiln_array *linspace(kiln_operand start, kiln_operand stop, int64_t count,
                            const kiln_linspace_options *given)
{
    const bool start_is_complex = start.kind == KILN_OPERAND_COMPLEX;
    const bool stop_is_complex = stop.kind == KILN_OPERAND_COMPLEX;
    if (!(is_real(start) || start_is_complex) || !(is_real(stop) || stop_is_complex))
        return array_fail(KILN_ERROR_TYPE, "the start and stop must be numbers");
    if (count < 0)
        return array_fail(KILN_ERROR_ARGUMENT, "the count %" PRId64 " is negative", count);

    const bool is_complex = start_is_complex || stop_is_complex;
    kiln_linspace_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(
        settle(&options.device, &options.dtype, is_complex ? KILN_COMPLEX128 : KILN_FLOAT64));

    kiln_array *values = spaced(real_value(start), real_value(stop), count, &options);
    if (dtype_is_integer(options.dtype))
        values = kiln_floor(values);
    if (is_complex)
        values = kiln_complex(values, spaced(start.imaginary, stop.imaginary, count, &options));
    return array_as(values, options.dtype);
}

kiln_array *(kiln_linspace)(kiln_operand start, kiln_operand stop, int64_t count,
                            const kiln_linspace_options *options)
{
    const kiln_scope call = call_begin("kiln_linspace");
    return call_end(call, linspace(start, stop, count, options));
}

/* ---- Positions ---- */

static kiln_array *iota(kiln_list shape, const kiln_iota_options *given)
{
    kiln_iota_options options = {0};
    unsigned counted = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(settle(&options.device, &options.dtype, KILN_INT64));
    REQUIRE_OK(shape_check(&shape, NULL));
    REQUIRE_OK(axes_mask(&options.axes, shape.count, &counted));

    struct affine_map map = {0};
    int64_t stride = 1;
    for (int axis = shape.count - 1; axis >= 0; axis--) {
        if (counted >> axis & 1) {
            map.step[axis] = stride;
            stride *= shape.items[axis];
        }
    }
    const kiln_dtype real = options.dtype == KILN_BOOL ? KILN_INT64 : dtypes[options.dtype].part;
    return array_as(node_affine(node_iota(options.device, real, stride), &shape, &map),
                    options.dtype);
}

kiln_array *(kiln_iota)(kiln_list shape, const kiln_iota_options *options)
{
    const kiln_scope call = call_begin("kiln_iota");
    return call_end(call, iota(shape, options));
}

/* Compares each element's diagonal, which is its column less its row, with `k`. */
static kiln_array *compare_diagonals(kiln_device *device, int64_t rows, int64_t columns, int64_t k,
                                     kiln_array *(*compare)(kiln_operand, kiln_operand))
{
    const kiln_list shape = KILN_SHAPE(rows, columns);
    REQUIRE_OK(shape_check(&shape, NULL));
    const kiln_dtype dtype = index_dtype(larger(rows, columns));
    kiln_array *row = array_placed(node_iota(device, dtype, rows), 0, 2);
    kiln_array *column = node_iota(device, dtype, columns);
    return compare(kiln_operand_array(column),
                   kiln_operand_array(kiln_add(row, clamped(k, -rows, columns))));
}

static kiln_array *eye(int64_t rows, int64_t columns, const kiln_eye_options *given)
{
    kiln_eye_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(settle(&options.device, &options.dtype, KILN_FLOAT64));
    return array_as(compare_diagonals(options.device, rows, columns, options.k, kiln_equal),
                    options.dtype);
}

kiln_array *(kiln_eye)(int64_t rows, int64_t columns, const kiln_eye_options *options)
{
    const kiln_scope call = call_begin("kiln_eye");
    return call_end(call, eye(rows, columns, options));
}

static kiln_array *triangle(kiln_array *x, const kiln_triangle_options *given,
                            kiln_array *(*keeps)(kiln_operand, kiln_operand))
{
    REQUIRE_ARRAY(x);
    kiln_triangle_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    if (kiln_ndim(x) == 0)
        return array_fail(KILN_ERROR_SHAPE, "an array with no axes has no triangle");

    /* As in NumPy, a vector stands for every row of a square. */
    const int64_t rows = kiln_length(x, kiln_ndim(x) > 1 ? -2 : -1);
    kiln_array *kept =
        compare_diagonals(kiln_device_of(x), rows, kiln_length(x, -1), options.k, keeps);
    return kiln_where(kept, x, literal_like(x, 0));
}

kiln_array *(kiln_tril)(kiln_array *x, const kiln_triangle_options *options)
{
    const kiln_scope call = call_begin("kiln_tril");
    return call_end(call, triangle(x, options, kiln_less_equal));
}

kiln_array *(kiln_triu)(kiln_array *x, const kiln_triangle_options *options)
{
    const kiln_scope call = call_begin("kiln_triu");
    return call_end(call, triangle(x, options, kiln_greater_equal));
}

/* Returns an error array, or NULL. */
static kiln_array *meshgrid(kiln_arrays arrays, kiln_array **results,
                            const kiln_meshgrid_options *given)
{
    kiln_meshgrid_options options = {0};
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(rank_check(arrays.count < INT32_MAX ? (int)arrays.count : INT32_MAX));
    if (options.indexing != KILN_INDEXING_XY && options.indexing != KILN_INDEXING_IJ)
        return array_fail(KILN_ERROR_ARGUMENT, "%d is not an indexing", (int)options.indexing);
    kiln_array *failure = arrays_failure(arrays);
    if (failure || !results)
        return failure;

    const int rank = (int)arrays.count;
    const bool swapped = options.indexing == KILN_INDEXING_XY && rank > 1;
    kiln_list shape = list_filled(rank, 1);
    for (int i = 0; i < rank; i++) {
        const int axis = swapped && i < 2 ? 1 - i : i;
        shape.items[axis] = kiln_size(arrays.items[i]);
        results[i] = array_placed(array_flattened(arrays.items[i]), axis, rank);
    }
    for (int i = 0; i < rank && !options.sparse; i++)
        results[i] = array_broadcast(results[i], shape);
    return NULL;
}

kiln_status(kiln_meshgrid)(kiln_arrays arrays, kiln_array **results,
                           const kiln_meshgrid_options *options)
{
    const kiln_scope call = call_begin("kiln_meshgrid");
    return call_end_results(call, meshgrid(arrays, results, options), results, arrays.count);
}
