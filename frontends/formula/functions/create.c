/* The functions of kiln/create.h and kiln/random.h. */
#include "frontends/formula/function.h"

#include "support/integers.h"

static kiln_create_options create_options(const struct call *call)
{
    return (kiln_create_options){
        .size = sizeof(kiln_create_options),
        .dtype = dtype_argument(call),
        .device = device_argument(call),
    };
}

static struct value call_create(struct call *call)
{
    const kiln_create_options options = create_options(call);
    return result_of(call, call->function->target.create(list_argument(call, "shape"), &options));
}

static struct value call_like(struct call *call)
{
    const kiln_create_options options = create_options(call);
    return result_of(call, call->function->target.like(array_argument(call, "x"), &options));
}

static struct value call_full(struct call *call)
{
    const kiln_create_options options = create_options(call);
    const kiln_operand value = operand_argument(call, "fill_value");
    if (has_argument(call, "x"))
        return result_of(call, (kiln_full_like)(array_argument(call, "x"), value, &options));
    return result_of(call, (kiln_full)(list_argument(call, "shape"), value, &options));
}

static struct value call_asarray(struct call *call)
{
    kiln_array *x =
        to_typed_array(call->evaluation, argument(call, "x"), dtype_argument(call), "x");
    kiln_device *device = device_argument(call);
    return result_of(call, device ? kiln_to_device(x, device) : x);
}

/* A bound may be an array of one element, such as max(x), and is then waited for. */
static kiln_operand number_argument(const struct call *call, const char *name)
{
    if (!has_argument(call, name))
        return KILN_NONE;
    const struct value number = to_number(call->evaluation, argument(call, name), name);
    return to_operand(call->evaluation, &number, name);
}

static struct value call_arange(struct call *call)
{
    const kiln_create_options options = create_options(call);
    const kiln_operand start =
        has_argument(call, "start") ? number_argument(call, "start") : KILN_OPERAND(0);
    if (!has_argument(call, "start") && !has_argument(call, "stop"))
        refuse_call(call, "'stop' is missing");
    return result_of(call, (kiln_arange)(start, number_argument(call, "stop"),
                                         number_argument(call, "step"), &options));
}

static struct value call_linspace(struct call *call)
{
    return result_of(call,
                     kiln_linspace(number_argument(call, "start"), number_argument(call, "stop"),
                                   integer_argument(call, "num", 50),
                                   .exclude_endpoint = !flag_argument(call, "endpoint", true),
                                   .dtype = dtype_argument(call), .device = device_argument(call)));
}

static struct value call_eye(struct call *call)
{
    const int64_t rows = integer_argument(call, "n_rows", 0);
    return result_of(call,
                     kiln_eye(rows, integer_argument(call, "n_cols", rows),
                              .k = integer_argument(call, "k", 0), .dtype = dtype_argument(call),
                              .device = device_argument(call)));
}

static struct value call_iota(struct call *call)
{
    return result_of(call,
                     kiln_iota(list_argument(call, "shape"), .axes = list_argument(call, "axis"),
                               .dtype = dtype_argument(call), .device = device_argument(call)));
}

static struct value call_meshgrid(struct call *call)
{
    static const struct choice indexings[] = {
        {"xy", KILN_INDEXING_XY}, {"ij", KILN_INDEXING_IJ}, {0}};
    const kiln_arrays arrays = arrays_argument(call, "arrays");
    kiln_array **grids = new_arrays(call->evaluation, (wide_integer)arrays.count);
    evaluation_require(call->evaluation,
                       kiln_meshgrid(arrays, grids,
                                     .indexing = choice_argument(call, "indexing", indexings, 0),
                                     .sparse = flag_argument(call, "sparse", false)));
    return arrays_value(call->evaluation, kiln_arrays_of(arrays.count, grids), NULL);
}

static struct value call_triangle(struct call *call)
{
    const kiln_triangle_options options = {sizeof options, integer_argument(call, "k", 0)};
    return result_of(call, call->function->target.triangle(array_argument(call, "x"), &options));
}

static uint64_t natural_argument(const struct call *call, const char *name)
{
    if (!has_argument(call, name))
        return 0;
    const wide_integer integer = to_wide_integer(call->evaluation, argument(call, name), name);
    if (integer < 0 || integer > UINT64_MAX)
        refuse_call(call, "%s must be from 0 to 2**64 - 1", name);
    return (uint64_t)integer;
}

static kiln_random_options random_options(const struct call *call)
{
    return (kiln_random_options){
        .size = sizeof(kiln_random_options),
        .seed = natural_argument(call, "seed"),
        .offset = natural_argument(call, "offset"),
        .dtype = dtype_argument(call),
        .device = device_argument(call),
    };
}

static struct value call_random(struct call *call)
{
    const kiln_random_options options = random_options(call);
    return result_of(call, call->function->target.random(list_argument(call, "shape"), &options));
}

static struct value call_random_integers(struct call *call)
{
    const kiln_random_options options = random_options(call);
    return result_of(call, (kiln_random_integers)(integer_argument(call, "low", 0),
                                                  integer_argument(call, "high", 0),
                                                  list_argument(call, "shape"), &options));
}

static struct value call_philox(struct call *call)
{
    const kiln_philox_result result =
        kiln_philox(arrays_argument(call, "counter"), arrays_argument(call, "key"));
    return arrays_value(call->evaluation, kiln_arrays_of(COUNT_OF(result.words), result.words),
                        NULL);
}

#define CREATE "dtype=, *, device="
#define RANDOM "shape, seed=, offset=, " CREATE

const struct function create_functions[] = {
    {"zeros", NULL, "shape, " CREATE, call_create, {.create = kiln_zeros}},
    {"ones", NULL, "shape, " CREATE, call_create, {.create = kiln_ones}},
    {"empty", NULL, "shape, " CREATE, call_create, {.create = kiln_empty}},
    {"full", NULL, "shape, fill_value, " CREATE, call_full, {0}},
    {"zeros_like", NULL, "x, " CREATE, call_like, {.like = kiln_zeros_like}},
    {"ones_like", NULL, "x, " CREATE, call_like, {.like = kiln_ones_like}},
    {"empty_like", NULL, "x, " CREATE, call_like, {.like = kiln_empty_like}},
    {"full_like", NULL, "x, fill_value, " CREATE, call_full, {0}},
    {"asarray", "array", "x, " CREATE ", copy=", call_asarray, {0}},
    {"copy", "ascontiguousarray", "x", call_asarray, {0}},
    {"arange", NULL, "start=, stop=, step=, " CREATE, call_arange, {0}},
    {"linspace", NULL, "start, stop, num=, endpoint=, *, dtype=, device=", call_linspace, {0}},
    {"eye", NULL, "n_rows|N, n_cols|M=, k=, " CREATE, call_eye, {0}},
    {"identity", NULL, "n_rows|n, " CREATE, call_eye, {0}},
    {"iota", NULL, "shape, axis=, " CREATE, call_iota, {0}},
    {"meshgrid", NULL, "*arrays, indexing=, sparse=", call_meshgrid, {0}},
    {"tril", NULL, "x, k=", call_triangle, {.triangle = kiln_tril}},
    {"triu", NULL, "x, k=", call_triangle, {.triangle = kiln_triu}},
    {"random_uniform", NULL, RANDOM, call_random, {.random = kiln_random_uniform}},
    {"random_normal", NULL, RANDOM, call_random, {.random = kiln_random_normal}},
    {"random_integers", NULL, "low, high, " RANDOM, call_random_integers, {0}},
    {"philox", NULL, "counter, key", call_philox, {0}},
    {0},
};
