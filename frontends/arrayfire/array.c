/* Arrays to and from memory, their evaluation, and questions about them. */
#include "frontends/arrayfire/layer.h"

#include <stdlib.h>

static dim_t elements_in(struct dims dims)
{
    return dims.of[0] * dims.of[1] * dims.of[2] * dims.of[3];
}

/* ---- Making ---- */

af_err af_create_array(af_array *out, const void *data, unsigned ndims, const dim_t *dims,
                       af_dtype type)
{
    ENTER();
    kiln_list shape = shape_of(given_dims(ndims, dims, 1));
    kiln_dtype dtype = dtype_for(type);
    CHECK_GIVEN(data);
    return outcome() ? outcome() : give(out, kiln_from_host(data, dtype, shape));
}

af_err af_create_handle(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    return give(out, kiln_zeros(shape_of(given_dims(ndims, dims, 0)), .dtype = dtype_for(type)));
}

af_err af_device_array(af_array *out, void *data, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    struct dims wanted = given_dims(ndims, dims, 1);
    kiln_array *elements =
        read_memory(data, AF_SOURCE_DEVICE, dtype_for(type), elements_in(wanted));
    if (give(out, with_dims(elements, wanted)) == AF_SUCCESS)
        any_contents_of(*out)->adopted = data;
    return outcome();
}

af_err af_create_strided_array(af_array *out, const void *data, dim_t offset, unsigned ndims,
                               const dim_t *dims, const dim_t *strides, af_dtype type,
                               af_source source)
{
    ENTER();
    struct dims wanted = given_dims(ndims, dims, 1);
    CHECK(offset >= 0, AF_ERR_ARG, "the offset is negative");
    CHECK(!outcome() && strides && strides[0] == 1, AF_ERR_ARG, "the first stride must be 1");

    kiln_array *places = kiln_full(KILN_SHAPE(1, 1, 1, 1), offset);
    dim_t last = offset;
    for (unsigned dim = 0; dim < ndims; dim++) {
        dim_t reach;
        CHECK(strides[dim] > 0 &&
                  !__builtin_mul_overflow(wanted.of[dim] - 1, strides[dim], &reach) &&
                  !__builtin_add_overflow(last, reach, &last) && last < INT64_MAX,
              AF_ERR_ARG, "stride %u is out of range", dim);
        kiln_array *steps = coordinates((int)dim, wanted.of[dim], KILN_INT64);
        places = kiln_add(places, kiln_multiply(steps, strides[dim]));
    }
    return give(out, kiln_take(read_memory(data, source, dtype_for(type), last + 1), places));
}

/* Arrays are values, so the copy can share all that the original has, unless the caller can write
 * to that. */
af_err af_copy_array(af_array *out, af_array in)
{
    ENTER();
    if (is_sparse(in))
        return give_sparse(out, sparse(in));
    kiln_array *x = dense(in);
    const void *lent = outcome() ? NULL : any_contents_of(in)->lent;
    if (lent)
        x = with_dims(read_memory(lent, AF_SOURCE_DEVICE, kiln_dtype_of(x), kiln_size(x)),
                      dims_of(x));
    return give(out, x);
}

/* ---- Reading and writing ---- */

af_err af_write_array(af_array array, const void *data, size_t bytes, af_source source)
{
    ENTER();
    kiln_array *old = dense(array);
    if (bytes == 0 || outcome())
        return outcome();
    kiln_dtype dtype = kiln_dtype_of(old);
    size_t count = bytes / kiln_dtype_size(dtype);
    CHECK(count <= (size_t)kiln_size(old) && bytes % kiln_dtype_size(dtype) == 0, AF_ERR_SIZE,
          "%zu bytes are not a whole number of the array's %lld elements", bytes,
          (long long)kiln_size(old));

    kiln_array *written = read_memory(data, source, dtype, (dim_t)count);
    if (count < (size_t)kiln_size(old))
        written = kiln_assign(flattened(old), written, KILN_UNTIL((dim_t)count));
    return overwrite(array, with_dims(written, dims_of(old)));
}

af_err af_get_data_ptr(void *data, af_array array)
{
    ENTER();
    kiln_array *x = dense(array);
    if (kiln_size(x) == 0)
        return outcome();
    CHECK_GIVEN(data);
    return outcome_of_status(kiln_to_host(x, data, kiln_dtype_of(x), (size_t)kiln_size(x)));
}

af_err af_get_scalar(void *value, af_array array)
{
    ENTER();
    kiln_array *x = dense(array);
    CHECK_GIVEN(value);
    CHECK(kiln_size(x) > 0, AF_ERR_SIZE, "the array is empty");
    /* ArrayFire evaluates the whole array here, and loops rely on that. */
    outcome_of_status(kiln_eval(x));
    kiln_array *first = kiln_slice(flattened(x), KILN_UNTIL(1));
    return outcome_of_status(kiln_to_host(first, value, kiln_dtype_of(x), 1));
}

/* ---- Evaluation ---- */

static af_err evaluate(size_t count, const af_array *handles, kiln_array **parts)
{
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        const struct contents *contents = contents_of(handles[i]);
        if (!contents)
            return outcome();
        parts[used++] = contents->parts.values;
        if (contents->parts.format) {
            parts[used++] = contents->parts.rows;
            parts[used++] = contents->parts.columns;
        }
    }
    return outcome_of_status(kiln_eval_arrays(kiln_arrays_of(used, parts)));
}

af_err af_eval(af_array array)
{
    ENTER();
    kiln_array *parts[3];
    return evaluate(1, &array, parts);
}

af_err af_eval_multiple(int count, af_array *arrays)
{
    ENTER();
    CHECK(count > 0 && arrays, AF_ERR_ARG, "there are no arrays");
    kiln_array **parts = malloc((size_t)count * 3 * sizeof *parts);
    CHECK(parts, AF_ERR_NO_MEM, "the host is out of memory");
    evaluate((size_t)count, arrays, parts);
    free(parts);
    return outcome();
}

/* Only remembered: Kiln evaluates early just to bound memory, which it must always do. */
static _Thread_local bool manual_evaluation;

af_err af_set_manual_eval_flag(bool flag)
{
    manual_evaluation = flag;
    return AF_SUCCESS;
}

af_err af_get_manual_eval_flag(bool *flag)
{
    ENTER();
    CHECK_GIVEN(flag);
    *flag = manual_evaluation;
    return AF_SUCCESS;
}

/* ---- Questions ---- */

struct facts {
    kiln_array *values;
    af_dtype type;
    struct dims dims;
    int handles;
    bool sparse;
};

static struct facts facts_of(af_array array)
{
    const struct contents *contents = contents_of(array);
    if (!contents)
        return (struct facts){0};
    kiln_sparse parts = contents->parts;
    return (struct facts){
        .values = parts.values,
        .type = type_of(parts.values),
        .dims = parts.format ? (struct dims){{parts.shape[0], parts.shape[1], 1, 1}}
                             : dims_of(parts.values),
        .handles = contents->handles,
        .sparse = parts.format,
    };
}

/* The answer is an expression in `it`, the array's facts. */
#define QUESTION(name, pointer_type, answer)                                                       \
    af_err name(pointer_type result, af_array array)                                               \
    {                                                                                              \
        ENTER();                                                                                   \
        CHECK_GIVEN(result);                                                                       \
        struct facts it = facts_of(array);                                                         \
        if (it.values)                                                                             \
            *result = (answer);                                                                    \
        return outcome();                                                                          \
    }

QUESTION(af_get_elements, dim_t *, elements_in(it.dims))
QUESTION(af_get_type, af_dtype *, it.type)
QUESTION(af_get_numdims, unsigned *, (unsigned)rank_of(it.dims))
QUESTION(af_get_data_ref_count, int *, it.handles)
QUESTION(af_is_empty, bool *, elements_in(it.dims) == 0)
QUESTION(af_is_scalar, bool *, elements_in(it.dims) == 1)
QUESTION(af_is_row, bool *, it.dims.of[1] > 1 && it.dims.of[1] == elements_in(it.dims))
QUESTION(af_is_column, bool *, it.dims.of[0] > 1 && it.dims.of[0] == elements_in(it.dims))
QUESTION(af_is_vector, bool *, is_vector_or_scalar(it.dims) && elements_in(it.dims) > 1)
QUESTION(af_is_complex, bool *, is_complex(it.values))
QUESTION(af_is_real, bool *, !is_complex(it.values))
QUESTION(af_is_double, bool *, it.type == AF_F64 || it.type == AF_C64)
QUESTION(af_is_single, bool *, it.type == AF_F32 || it.type == AF_C32)
QUESTION(af_is_half, bool *, it.type == AF_F16)
QUESTION(af_is_realfloating, bool *, is_real_floating(it.values))
QUESTION(af_is_floating, bool *, is_floating(it.values))
QUESTION(af_is_integer, bool *, !is_floating(it.values) && it.type != AF_B8)
QUESTION(af_is_bool, bool *, it.type == AF_B8)
QUESTION(af_is_sparse, bool *, it.sparse)

/* Whatever memory a caller gets to see is dense, and the array's own. */
QUESTION(af_get_offset, dim_t *, 0)
QUESTION(af_is_linear, bool *, true)
QUESTION(af_is_owner, bool *, true)
QUESTION(af_get_allocated_bytes, size_t *,
         (size_t)kiln_size(it.values) * kiln_dtype_size(kiln_dtype_of(it.values)))

static af_err give_dims(dim_t *const outs[AF_MAX_DIMS], struct dims dims)
{
    for (int dim = 0; dim < AF_MAX_DIMS && !outcome(); dim++) {
        CHECK(outs[dim], AF_ERR_ARG, "an output is null");
        *outs[dim] = dims.of[dim];
    }
    return outcome();
}

af_err af_get_dims(dim_t *d0, dim_t *d1, dim_t *d2, dim_t *d3, af_array array)
{
    ENTER();
    return give_dims((dim_t *[]){d0, d1, d2, d3}, facts_of(array).dims);
}

af_err af_get_strides(dim_t *s0, dim_t *s1, dim_t *s2, dim_t *s3, af_array array)
{
    ENTER();
    struct dims dims = dims_of(dense(array)), strides = {{1}};
    for (int dim = 1; dim < AF_MAX_DIMS; dim++)
        strides.of[dim] = strides.of[dim - 1] * dims.of[dim - 1];
    return give_dims((dim_t *[]){s0, s1, s2, s3}, strides);
}

af_err af_get_size_of(size_t *size, af_dtype type)
{
    ENTER();
    CHECK_GIVEN(size);
    *size = kiln_dtype_size(dtype_for(type));
    return outcome();
}
