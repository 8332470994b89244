/* ArrayFire's dimensions and types, in Kiln's terms. */
#include "frontends/arrayfire/layer.h"

#include <string.h>

struct dims dims_of(const kiln_array *array)
{
    if (kiln_ndim(array) != AF_MAX_DIMS)
        return (struct dims){{kiln_size(array), 1, 1, 1}};
    return (struct dims){{kiln_length(array, 3), kiln_length(array, 2), kiln_length(array, 1),
                          kiln_length(array, 0)}};
}

kiln_list shape_of(struct dims dims)
{
    return (kiln_list){true, AF_MAX_DIMS, {dims.of[3], dims.of[2], dims.of[1], dims.of[0]}};
}

struct dims given_dims(unsigned count, const dim_t *lengths, dim_t least)
{
    const struct dims none = {{0, 1, 1, 1}};
    if (count == 0 && least == 0)
        return none;
    if (count == 0 || count > AF_MAX_DIMS)
        fail(AF_ERR_SIZE, "an array has 1 to 4 dimensions, not %u", count);
    else if (!lengths)
        fail(AF_ERR_ARG, "the dimensions are null");
    if (!lengths || outcome() != AF_SUCCESS)
        return none;

    struct dims dims = {{1, 1, 1, 1}};
    dim_t elements = 1;
    for (unsigned dim = 0; dim < count; dim++) {
        dims.of[dim] = lengths[dim];
        if (lengths[dim] < least)
            fail(AF_ERR_SIZE, "dimension %u has length %lld", dim, lengths[dim]);
        if (__builtin_mul_overflow(elements, lengths[dim] ? lengths[dim] : 1, &elements))
            fail(AF_ERR_SIZE, "the number of elements does not fit in 64 bits");
    }
    return outcome() == AF_SUCCESS ? dims : none;
}

int rank_of(struct dims dims)
{
    int rank = 1;
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        if (dims.of[dim] == 0)
            return 0;
        if (dims.of[dim] > 1)
            rank = dim + 1;
    }
    return rank;
}

bool same_dims(struct dims a, struct dims b)
{
    return memcmp(a.of, b.of, sizeof a.of) == 0;
}

bool is_vector_or_scalar(struct dims dims)
{
    int ones = 0;
    for (int dim = 0; dim < AF_MAX_DIMS; dim++)
        ones += dims.of[dim] == 1;
    return ones >= AF_MAX_DIMS - 1 && rank_of(dims) > 0;
}

bool dims_agree(const kiln_array *a, const kiln_array *b, bool batch)
{
    struct dims left = dims_of(a), right = dims_of(b);
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        if (left.of[dim] == right.of[dim] || (batch && (left.of[dim] == 1 || right.of[dim] == 1)))
            continue;
        fail(AF_ERR_SIZE, "dimensions " DIMS_FORMAT " and " DIMS_FORMAT " %s", DIMS_ITEMS(left),
             DIMS_ITEMS(right), batch ? "do not broadcast" : "differ");
        return false;
    }
    return true;
}

/* ---- Types ---- */

/* Indexed by Kiln's type. Of two operands, the one of higher rank decides the result's type. */
static const struct {
    af_dtype type;
    int rank;
} types[] = {
    [KILN_BOOL] = {AF_B8, 1},        [KILN_INT8] = {AF_S8, 2},
    [KILN_UINT8] = {AF_U8, 3},       [KILN_INT16] = {AF_S16, 4},
    [KILN_UINT16] = {AF_U16, 5},     [KILN_INT32] = {AF_S32, 6},
    [KILN_UINT32] = {AF_U32, 7},     [KILN_INT64] = {AF_S64, 8},
    [KILN_UINT64] = {AF_U64, 9},     [KILN_FLOAT16] = {AF_F16, 10},
    [KILN_FLOAT32] = {AF_F32, 11},   [KILN_FLOAT64] = {AF_F64, 12},
    [KILN_COMPLEX64] = {AF_C32, 13}, [KILN_COMPLEX128] = {AF_C64, 14},
};

kiln_dtype dtype_for(af_dtype type)
{
    for (size_t dtype = KILN_BOOL; dtype < COUNT(types); dtype++) {
        if (types[dtype].type == type)
            return (kiln_dtype)dtype;
    }
    fail(AF_ERR_TYPE, "%d is not a type", (int)type);
    return KILN_FLOAT32;
}

af_dtype type_of(const kiln_array *array)
{
    return types[kiln_dtype_of(array)].type;
}

kiln_dtype common_dtype(kiln_dtype a, kiln_dtype b)
{
    kiln_dtype higher = types[a].rank > types[b].rank ? a : b;
    bool needs_double = higher == KILN_COMPLEX64 && (a == KILN_FLOAT64 || b == KILN_FLOAT64);
    return needs_double ? KILN_COMPLEX128 : higher;
}

bool is_complex(const kiln_array *array)
{
    return types[kiln_dtype_of(array)].rank >= types[KILN_COMPLEX64].rank;
}

bool is_floating(const kiln_array *array)
{
    return types[kiln_dtype_of(array)].rank >= types[KILN_FLOAT16].rank;
}

bool is_real_floating(const kiln_array *array)
{
    return is_floating(array) && !is_complex(array);
}

/* ---- Small arrays and views ---- */

kiln_array *empty_array(kiln_dtype dtype)
{
    return kiln_zeros(KILN_SHAPE(1, 1, 1, 0), .dtype = dtype);
}

kiln_array *as_column(kiln_array *array)
{
    return kiln_reshape(array, KILN_SHAPE(1, 1, 1, kiln_size(array)));
}

kiln_array *with_dims(kiln_array *array, struct dims dims)
{
    return kiln_reshape(array, shape_of(dims));
}

kiln_array *flattened(kiln_array *array)
{
    return kiln_reshape(array, KILN_SHAPE(kiln_size(array)));
}

kiln_array *part_along(kiln_array *array, int dim, dim_t start, dim_t count)
{
    kiln_index ranges[] = {KILN_ALL, KILN_ALL, KILN_ALL, KILN_ALL};
    ranges[axis_of(dim)] = KILN_RANGE(start, start + count);
    return (kiln_slice)(array, COUNT(ranges), ranges);
}

kiln_array *coordinates(int dim, dim_t length, kiln_dtype dtype)
{
    struct dims dims = {{1, 1, 1, 1}};
    dims.of[dim] = length;
    return kiln_iota(shape_of(dims), KILN_AXIS(axis_of(dim)), .dtype = dtype);
}

static uint64_t truncated_bits(double value)
{
    if (!(value >= -0x1p63 && value < 0x1p64))
        return 0;
    return value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
}

/* Kiln refuses a number that an integer type cannot hold, where a C cast wraps. */
static kiln_operand wrapped(kiln_operand value, kiln_integer_info type)
{
    uint64_t bits = value.kind == KILN_OPERAND_FLOAT ? truncated_bits(value.as.real)
                                                     : value.as.unsigned_integer;
    int spare = 64 - type.bits;
    if (type.min < 0)
        return kiln_operand_int((int64_t)(bits << spare) >> spare);
    return kiln_operand_uint(bits << spare >> spare);
}

kiln_array *constant(kiln_list shape, kiln_operand value, kiln_dtype dtype)
{
    kiln_integer_info integer = kiln_iinfo(dtype);
    return kiln_full(shape, integer.dtype ? wrapped(value, integer) : value, .dtype = dtype);
}
