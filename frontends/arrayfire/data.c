/* Arrays made from numbers, rearranged, or chosen from others. All of it is lazy. */
#include "frontends/arrayfire/layer.h"

#include <stdlib.h>

/* ---- Making ---- */

/* No dimensions at all make an empty array. */
static struct dims new_dims(unsigned ndims, const dim_t *dims)
{
    return given_dims(ndims, dims, ndims > 0);
}

af_err af_constant(af_array *out, double value, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    kiln_list shape = shape_of(new_dims(ndims, dims));
    return give(out, constant(shape, kiln_operand_float(value), dtype_for(type)));
}

af_err af_constant_complex(af_array *out, double real, double imaginary, unsigned ndims,
                           const dim_t *dims, af_dtype type)
{
    ENTER();
    CHECK(type == AF_C32 || type == AF_C64, AF_ERR_TYPE, "the type must be c32 or c64");
    kiln_list shape = shape_of(new_dims(ndims, dims));
    return give(out, constant(shape, KILN_COMPLEX(real, imaginary), dtype_for(type)));
}

af_err af_constant_long(af_array *out, long long value, unsigned ndims, const dim_t *dims)
{
    ENTER();
    return give(out, kiln_full(shape_of(new_dims(ndims, dims)), value, .dtype = KILN_INT64));
}

af_err af_constant_ulong(af_array *out, unsigned long long value, unsigned ndims, const dim_t *dims)
{
    ENTER();
    return give(out, kiln_full(shape_of(new_dims(ndims, dims)), value, .dtype = KILN_UINT64));
}

af_err af_identity(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    struct dims wanted = new_dims(ndims, dims);
    kiln_array *matrix = kiln_eye(wanted.of[1], wanted.of[0], .dtype = dtype_for(type));
    return give(out, kiln_broadcast_to(matrix, shape_of(wanted)));
}

af_err af_range(af_array *out, unsigned ndims, const dim_t *dims, int dim, af_dtype type)
{
    ENTER();
    dim = dim < 0 ? 0 : dim;
    CHECK_DIM(dim);
    return give(out, kiln_iota(shape_of(new_dims(ndims, dims)), KILN_AXIS(axis_of(dim)),
                               .dtype = dtype_for(type)));
}

/* Programs tile a reduction to broadcast it. Saying so lets Kiln keep it in the same kernel. */
static kiln_array *tile(kiln_array *x, struct dims times)
{
    struct dims dims = dims_of(x);
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        if (dims.of[dim] > 1 && times.of[dim] > 1)
            return kiln_tile(x, shape_of(times));
        dims.of[dim] *= times.of[dim];
    }
    return kiln_broadcast_to(x, shape_of(dims));
}

af_err af_iota(af_array *out, unsigned ndims, const dim_t *dims, unsigned tile_ndims,
               const dim_t *tile_dims, af_dtype type)
{
    ENTER();
    kiln_array *block = kiln_iota(shape_of(new_dims(ndims, dims)), .dtype = dtype_for(type));
    return give(out, ndims == 0 ? block : tile(block, given_dims(tile_ndims, tile_dims, 1)));
}

/* ---- Diagonals and triangles ---- */

af_err af_diag_create(af_array *out, af_array in, int offset)
{
    ENTER();
    kiln_array *x = dense(in);
    struct dims dims = dims_of(x);
    CHECK(rank_of(dims) <= 2, AF_ERR_SIZE, "it takes a vector, or a matrix of them");
    if (rank_of(dims) == 0)
        return give(out, x);

    dim_t extra = llabs(offset), side = dims.of[0] + extra;
    kiln_array *padded = kiln_pad(x, KILN_LIST(0), KILN_LIST(0, 0, 0, extra));
    /* Above the main diagonal an element's place in the vector is its row; below, its column. */
    struct dims spread = {{offset > 0 ? side : 1, offset > 0 ? 1 : side, dims.of[1], 1}};
    kiln_array *on_diagonal = kiln_eye(side, side, .k = -(dim_t)offset, .dtype = KILN_BOOL);
    return give(out, kiln_where(on_diagonal, with_dims(padded, spread), kiln_operand_bool(false)));
}

af_err af_diag_extract(af_array *out, af_array in, int offset)
{
    ENTER();
    kiln_array *x = dense(in);
    struct dims dims = dims_of(x);
    CHECK(rank_of(dims) != 1, AF_ERR_SIZE, "it takes a matrix");
    dim_t length = (dims.of[0] < dims.of[1] ? dims.of[0] : dims.of[1]) - llabs(offset);
    if (length <= 0)
        return give(out, empty_array(kiln_dtype_of(x)));
    kiln_array *diagonal = kiln_diagonal(x, .offset = offset, KILN_AXES(axis_of(0), axis_of(1)));
    return give(out, kiln_slice(diagonal, KILN_ELLIPSIS, KILN_NEW_AXIS, KILN_UNTIL(length)));
}

static kiln_array *with_unit_diagonal(kiln_array *x, bool wanted)
{
    if (!wanted)
        return x;
    struct dims dims = dims_of(x);
    return kiln_where(kiln_eye(dims.of[1], dims.of[0], .dtype = KILN_BOOL), kiln_ones_like(x), x);
}

/* Kiln sees each matrix transposed, so the triangles change places. */
af_err af_lower(af_array *out, af_array in, bool unit_diagonal)
{
    ENTER();
    return give(out, with_unit_diagonal(kiln_triu(dense(in)), unit_diagonal));
}

af_err af_upper(af_array *out, af_array in, bool unit_diagonal)
{
    ENTER();
    return give(out, with_unit_diagonal(kiln_tril(dense(in)), unit_diagonal));
}

/* ---- Rearranging ---- */

static kiln_array *join_into(kiln_array **parts, int dim, unsigned count, const af_array *inputs)
{
    size_t used = 0;
    for (unsigned i = 0; i < count; i++) {
        kiln_array *part = dense(inputs[i]);
        if (kiln_size(part) == 0)
            continue;
        parts[used++] = part;
        DEMAND(kiln_dtype_of(part) == kiln_dtype_of(parts[0]), AF_ERR_ARG, "the types differ");
    }
    if (used == 0)
        return dense(inputs[0]);
    return kiln_concat(kiln_arrays_of(used, parts), KILN_AXIS(axis_of(dim)));
}

static kiln_array *join(int dim, unsigned count, const af_array *inputs)
{
    DEMAND_DIM(dim);
    DEMAND(count > 0 && inputs, AF_ERR_ARG, "there are no arrays");
    kiln_array **parts = calloc(count, sizeof *parts);
    DEMAND(parts, AF_ERR_NO_MEM, "the host is out of memory");
    kiln_array *joined = join_into(parts, dim, count, inputs);
    free(parts);
    return joined;
}

af_err af_join(af_array *out, int dim, af_array first, af_array second)
{
    ENTER();
    return give(out, join(dim, 2, (af_array[]){first, second}));
}

af_err af_join_many(af_array *out, int dim, unsigned count, const af_array *inputs)
{
    ENTER();
    return give(out, join(dim, count, inputs));
}

af_err af_tile(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w)
{
    ENTER();
    return give(out, tile(dense(in), given_dims(AF_MAX_DIMS, (dim_t[]){x, y, z, w}, 1)));
}

af_err af_reorder(af_array *out, af_array in, unsigned x, unsigned y, unsigned z, unsigned w)
{
    ENTER();
    CHECK(is_dim(x | y | z | w) && (1U << x | 1U << y | 1U << z | 1U << w) == 0xF, AF_ERR_SIZE,
          "(%u, %u, %u, %u) is not an order of the four dimensions", x, y, z, w);
    kiln_list axes = KILN_LIST(axis_of(w), axis_of(z), axis_of(y), axis_of(x));
    return give(out, kiln_permute_dims(dense(in), axes));
}

af_err af_shift(af_array *out, af_array in, int x, int y, int z, int w)
{
    ENTER();
    const int shifts[] = {x, y, z, w};
    kiln_array *shifted = dense(in);
    for (int dim = 0; dim < AF_MAX_DIMS; dim++) {
        if (shifts[dim] != 0)
            shifted = kiln_roll(shifted, KILN_LIST(shifts[dim]), KILN_AXIS(axis_of(dim)));
    }
    return give(out, shifted);
}

af_err af_moddims(af_array *out, af_array in, unsigned ndims, const dim_t *dims)
{
    ENTER();
    return give(out, ndims == 0 ? dense(in) : with_dims(dense(in), given_dims(ndims, dims, 0)));
}

af_err af_flat(af_array *out, af_array in)
{
    ENTER();
    return give(out, as_column(dense(in)));
}

af_err af_flip(af_array *out, af_array in, unsigned dim)
{
    ENTER();
    return give(out, is_dim(dim) ? kiln_flip(dense(in), KILN_AXIS(axis_of(dim))) : dense(in));
}

static kiln_list padding(unsigned count, const dim_t *widths)
{
    struct dims dims = {0};
    if (count == 0 || count > AF_MAX_DIMS)
        fail(AF_ERR_SIZE, "padding has 1 to 4 dimensions, not %u", count);
    else if (!widths)
        fail(AF_ERR_ARG, "the padding is null");
    for (unsigned dim = 0; widths && dim < count && !outcome(); dim++) {
        dims.of[dim] = widths[dim];
        if (widths[dim] < 0)
            fail(AF_ERR_SIZE, "the padding of dimension %u is negative", dim);
    }
    return shape_of(dims);
}

af_err af_pad(af_array *out, af_array in, unsigned begin_ndims, const dim_t *begin_dims,
              unsigned end_ndims, const dim_t *end_dims, af_border_type border)
{
    ENTER();
    static const kiln_boundary modes[] = {
        [AF_PAD_ZERO] = KILN_BOUNDARY_CONSTANT,
        [AF_PAD_SYM] = KILN_BOUNDARY_SYMMETRIC,
        [AF_PAD_CLAMP_TO_EDGE] = KILN_BOUNDARY_EDGE,
        [AF_PAD_PERIODIC] = KILN_BOUNDARY_WRAP,
    };
    kiln_list before = padding(begin_ndims, begin_dims), after = padding(end_ndims, end_dims);
    CHECK((size_t)border < COUNT(modes), AF_ERR_ARG, "%d is not a border type", (int)border);
    kiln_array *x = dense(in);
    return give(out, kiln_size(x) == 0 ? x : kiln_pad(x, before, after, .mode = modes[border]));
}

/* ---- Choosing ---- */

static kiln_array *choose(af_array condition, kiln_array *a, kiln_array *b)
{
    kiln_array *mask = dense(condition);
    DEMAND(kiln_dtype_of(mask) == KILN_BOOL, AF_ERR_ARG, "the condition must be b8");
    DEMAND(kiln_dtype_of(a) == kiln_dtype_of(b), AF_ERR_ARG, "the choices have different types");
    return kiln_where(mask, a, b);
}

static kiln_array *number_like(kiln_operand number, af_array model)
{
    return constant(KILN_SHAPE(), number, kiln_dtype_of(dense(model)));
}

static af_err replace(af_array a, af_array condition, kiln_array *b)
{
    kiln_array *old = dense(a), *chosen = choose(condition, old, b);
    if (outcome_of(chosen) == AF_SUCCESS)
        dims_agree(old, chosen, false);
    return overwrite(a, chosen);
}

af_err af_select(af_array *out, af_array condition, af_array a, af_array b)
{
    ENTER();
    return give(out, choose(condition, dense(a), dense(b)));
}

af_err af_replace(af_array a, af_array condition, af_array b)
{
    ENTER();
    return replace(a, condition, dense(b));
}

#define CHOICES_OF_A_NUMBER(suffix, number_type)                                                   \
    af_err af_select_scalar_r##suffix(af_array *out, af_array condition, af_array a,               \
                                      number_type b)                                               \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, choose(condition, dense(a), number_like(KILN_OPERAND(b), a)));            \
    }                                                                                              \
    af_err af_select_scalar_l##suffix(af_array *out, af_array condition, number_type a,            \
                                      af_array b)                                                  \
    {                                                                                              \
        ENTER();                                                                                   \
        return give(out, choose(condition, number_like(KILN_OPERAND(a), b), dense(b)));            \
    }                                                                                              \
    af_err af_replace_scalar##suffix(af_array a, af_array condition, number_type b)                \
    {                                                                                              \
        ENTER();                                                                                   \
        return replace(a, condition, number_like(KILN_OPERAND(b), a));                             \
    }

CHOICES_OF_A_NUMBER(, double)
CHOICES_OF_A_NUMBER(_long, long long)
CHOICES_OF_A_NUMBER(_ulong, unsigned long long)
