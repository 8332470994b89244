/* Products and transposes. Kiln sees each matrix transposed, so operands change places. */
#include "frontends/arrayfire/layer.h"

static kiln_array *transposed(kiln_array *x, bool conjugate)
{
    return kiln_matrix_transpose(conjugate && is_complex(x) ? kiln_conj(x) : x);
}

static bool is_transposition(af_mat_prop option)
{
    if (option != AF_MAT_NONE && option != AF_MAT_TRANS && option != AF_MAT_CTRANS)
        fail(AF_ERR_NOT_SUPPORTED, "matrix property %d is not supported", (int)option);
    return outcome() == AF_SUCCESS;
}

static kiln_array *operand(kiln_array *x, af_mat_prop option)
{
    return is_transposition(option) && option ? transposed(x, option == AF_MAT_CTRANS) : x;
}

static kiln_array *dense_product(kiln_array *a, kiln_array *b)
{
    struct dims left = dims_of(a), right = dims_of(b);
    for (int dim = 2; dim < AF_MAX_DIMS; dim++) {
        DEMAND(left.of[dim] == right.of[dim] || left.of[dim] == 1 || right.of[dim] == 1,
               AF_ERR_BATCH, "the batches differ along dimension %d", dim);
    }
    DEMAND(kiln_dtype_of(a) == kiln_dtype_of(b), AF_ERR_DIFF_TYPE, "the types differ");
    DEMAND(left.of[1] == right.of[0], AF_ERR_SIZE, DIMS_FORMAT " cannot multiply " DIMS_FORMAT,
           DIMS_ITEMS(left), DIMS_ITEMS(right));
    if (kiln_dtype_of(a) == KILN_INT8)
        return kiln_matmul(kiln_astype(b, KILN_FLOAT32), kiln_astype(a, KILN_FLOAT32));
    DEMAND(is_floating(a), AF_ERR_TYPE, "it takes floating-point arrays, or s8");
    return kiln_matmul(b, a);
}

static kiln_array *sparse_product(kiln_sparse matrix, af_mat_prop option, kiln_array *x)
{
    if (is_transposition(option) && option)
        matrix = kiln_sparse_transpose(matrix);
    if (option == AF_MAT_CTRANS)
        matrix.values = kiln_conj(matrix.values);
    struct dims dims = dims_of(x);
    DEMAND(rank_of(dims) <= 2, AF_ERR_BATCH, "a sparse product takes no batch");
    DEMAND(kiln_dtype_of(matrix.values) == kiln_dtype_of(x), AF_ERR_DIFF_TYPE, "the types differ");

    kiln_array *factor = dims.of[1] == 1
                             ? flattened(x)
                             : kiln_transpose(kiln_reshape(x, KILN_SHAPE(dims.of[1], dims.of[0])));
    dims.of[0] = matrix.shape[0];
    return with_dims(kiln_transpose(kiln_sparse_matmul(matrix, factor)), dims);
}

static kiln_array *product(af_array left, af_array right, af_mat_prop left_option,
                           af_mat_prop right_option)
{
    kiln_array *b = operand(dense(right), right_option);
    if (is_sparse(left))
        return sparse_product(sparse(left), left_option, b);
    return dense_product(operand(dense(left), left_option), b);
}

af_err af_matmul(af_array *out, af_array left, af_array right, af_mat_prop left_option,
                 af_mat_prop right_option)
{
    ENTER();
    return give(out, product(left, right, left_option, right_option));
}

af_err af_gemm(af_array *c, af_mat_prop a_option, af_mat_prop b_option, const void *alpha,
               af_array a, af_array b, const void *beta)
{
    ENTER();
    CHECK(c && alpha && beta, AF_ERR_ARG, "the output, alpha or beta is null");
    kiln_array *result = product(a, b, a_option, b_option);
    if (outcome_of(result) != AF_SUCCESS)
        return outcome();
    kiln_dtype dtype = kiln_dtype_of(result);
    result = kiln_multiply(result, kiln_from_host(alpha, dtype, KILN_SHAPE()));
    if (*c && dims_agree(dense(*c), result, false)) {
        /* As in BLAS, a beta of zero also wipes out a NaN. */
        kiln_array *factor = kiln_from_host(beta, dtype, KILN_SHAPE());
        result = kiln_add(result, kiln_where(factor, kiln_multiply(factor, dense(*c)), 0));
    }
    return give_or_overwrite(c, result);
}

static kiln_array *dot_operand(af_array in, af_mat_prop option)
{
    kiln_array *x = dense(in);
    DEMAND(option == AF_MAT_NONE || option == AF_MAT_CONJ, AF_ERR_NOT_SUPPORTED,
           "matrix property %d is not supported", (int)option);
    DEMAND(rank_of(dims_of(x)) <= 1, AF_ERR_BATCH, "it takes column vectors");
    return option == AF_MAT_CONJ && is_complex(x) ? kiln_conj(x) : x;
}

static kiln_array *dot(kiln_array *a, kiln_array *b)
{
    dims_agree(a, b, false);
    DEMAND(kiln_dtype_of(a) == kiln_dtype_of(b), AF_ERR_DIFF_TYPE, "the types differ");
    DEMAND(is_floating(a), AF_ERR_TYPE, "it takes floating-point arrays");
    return kiln_sum(kiln_multiply(a, b), .keepdims = true);
}

af_err af_dot(af_array *out, af_array left, af_array right, af_mat_prop left_option,
              af_mat_prop right_option)
{
    ENTER();
    return give(out, dot(dot_operand(left, left_option), dot_operand(right, right_option)));
}

af_err af_dot_all(double *real, double *imaginary, af_array left, af_array right,
                  af_mat_prop left_option, af_mat_prop right_option)
{
    ENTER();
    double unwanted;
    return give_number(real, imaginary ? imaginary : &unwanted,
                       dot(dot_operand(left, left_option), dot_operand(right, right_option)));
}

af_err af_transpose(af_array *out, af_array in, bool conjugate)
{
    ENTER();
    return give(out, transposed(dense(in), conjugate));
}

af_err af_transpose_inplace(af_array in, bool conjugate)
{
    ENTER();
    kiln_array *x = dense(in);
    CHECK(dims_of(x).of[0] == dims_of(x).of[1], AF_ERR_SIZE, "the matrix must be square");
    return overwrite(in, transposed(x, conjugate));
}
