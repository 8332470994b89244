/* Sparse matrices. Their storage numbers are the same in ArrayFire and in Kiln. */
#include "frontends/arrayfire/layer.h"

_Static_assert((int)AF_STORAGE_CSR == KILN_CSR && (int)AF_STORAGE_CSC == KILN_CSC &&
                   (int)AF_STORAGE_COO == KILN_COO,
               "storage numbers are cast to formats");

static bool is_sparse_storage(af_storage storage)
{
    if (storage < AF_STORAGE_CSR || storage > AF_STORAGE_COO)
        fail(AF_ERR_ARG, "%d is not a sparse storage type", (int)storage);
    return outcome() == AF_SUCCESS;
}

/* ---- Conversions ---- */

/* ArrayFire lists coordinates column by column. */
static kiln_sparse converted(kiln_sparse matrix, kiln_sparse_format format)
{
    if (format == KILN_COO && matrix.format == KILN_CSR)
        matrix = kiln_sparse_convert(matrix, KILN_CSC);
    return kiln_sparse_convert(matrix, format);
}

static kiln_array *to_dense(kiln_sparse matrix)
{
    kiln_array *columns_first = kiln_sparse_to_dense(kiln_sparse_transpose(matrix));
    return with_dims(columns_first, (struct dims){{matrix.shape[0], matrix.shape[1], 1, 1}});
}

static af_err give_from_dense(af_array *out, kiln_array *x, af_storage storage)
{
    struct dims dims = dims_of(x);
    CHECK(rank_of(dims) == 2, AF_ERR_SIZE, "a sparse array is made from a matrix");
    CHECK(is_floating(x), AF_ERR_DIFF_TYPE, "sparse arrays hold floating-point numbers");
    if (!is_sparse_storage(storage))
        return outcome();
    kiln_array *matrix = kiln_transpose(kiln_reshape(x, KILN_SHAPE(dims.of[1], dims.of[0])));
    kiln_sparse compressed =
        kiln_sparse_from_dense(matrix, storage == AF_STORAGE_CSR ? KILN_CSR : KILN_CSC);
    return give_sparse(out, converted(compressed, (kiln_sparse_format)storage));
}

static af_err give_from_parts(af_array *out, kiln_list shape, kiln_array *values, kiln_array *rows,
                              kiln_array *columns, af_storage storage)
{
    if (!is_sparse_storage(storage))
        return outcome();
    CHECK(is_floating(values), AF_ERR_DIFF_TYPE, "sparse arrays hold floating-point numbers");
    CHECK(kiln_dtype_of(rows) == KILN_INT32 && kiln_dtype_of(columns) == KILN_INT32, AF_ERR_ARG,
          "the indices must be s32");
    values = flattened(values);
    rows = flattened(rows);
    columns = flattened(columns);
    if (storage == AF_STORAGE_CSR)
        return give_sparse(out, kiln_csr(values, columns, rows, shape));
    return give_sparse(
        out, (storage == AF_STORAGE_CSC ? kiln_csc : kiln_coo)(values, rows, columns, shape));
}

af_err af_create_sparse_array(af_array *out, dim_t row_count, dim_t column_count, af_array values,
                              af_array rows, af_array columns, af_storage storage)
{
    ENTER();
    return give_from_parts(out, KILN_SHAPE(row_count, column_count), dense(values), dense(rows),
                           dense(columns), storage);
}

static kiln_array *read_indices(const int *indices, af_source source, dim_t count, dim_t lines,
                                bool are_starts)
{
    DEMAND(lines >= 0 && lines < INT32_MAX, AF_ERR_SIZE, "%lld is not a sparse length", lines);
    if (count == 0)
        return kiln_zeros(KILN_SHAPE(are_starts ? lines + 1 : 0), .dtype = KILN_INT32);
    return read_memory(indices, source, KILN_INT32, are_starts ? lines + 1 : count);
}

af_err af_create_sparse_array_from_ptr(af_array *out, dim_t row_count, dim_t column_count,
                                       dim_t count, const void *values, const int *rows,
                                       const int *columns, af_dtype type, af_storage storage,
                                       af_source source)
{
    ENTER();
    if (!is_sparse_storage(storage))
        return outcome();
    return give_from_parts(
        out, KILN_SHAPE(row_count, column_count),
        read_memory(values, source, dtype_for(type), count),
        read_indices(rows, source, count, row_count, storage == AF_STORAGE_CSR),
        read_indices(columns, source, count, column_count, storage == AF_STORAGE_CSC), storage);
}

af_err af_create_sparse_array_from_dense(af_array *out, af_array in, af_storage storage)
{
    ENTER();
    return give_from_dense(out, dense(in), storage);
}

af_err af_sparse_convert_to(af_array *out, af_array in, af_storage storage)
{
    ENTER();
    if (!is_sparse(in))
        return give_from_dense(out, dense(in), storage);
    if (storage == AF_STORAGE_DENSE)
        return give(out, to_dense(sparse(in)));
    if (!is_sparse_storage(storage))
        return outcome();
    return give_sparse(out, converted(sparse(in), (kiln_sparse_format)storage));
}

af_err af_sparse_to_dense(af_array *out, af_array in)
{
    ENTER();
    return give(out, to_dense(sparse(in)));
}

/* ---- Parts ---- */

af_err af_sparse_get_info(af_array *values, af_array *rows, af_array *columns, af_storage *storage,
                          af_array in)
{
    ENTER();
    kiln_sparse matrix = sparse(in);
    if (values)
        give(values, as_column(matrix.values));
    if (rows)
        give(rows, as_column(matrix.rows));
    if (columns)
        give(columns, as_column(matrix.columns));
    if (storage && !outcome())
        *storage = (af_storage)matrix.format;
    return outcome();
}

af_err af_sparse_get_values(af_array *out, af_array in)
{
    ENTER();
    return give(out, as_column(sparse(in).values));
}

af_err af_sparse_get_row_idx(af_array *out, af_array in)
{
    ENTER();
    return give(out, as_column(sparse(in).rows));
}

af_err af_sparse_get_col_idx(af_array *out, af_array in)
{
    ENTER();
    return give(out, as_column(sparse(in).columns));
}

af_err af_sparse_get_nnz(dim_t *count, af_array in)
{
    ENTER();
    CHECK_GIVEN(count);
    *count = kiln_size(sparse(in).values);
    return outcome();
}

af_err af_sparse_get_storage(af_storage *storage, af_array in)
{
    ENTER();
    CHECK_GIVEN(storage);
    *storage = (af_storage)sparse(in).format;
    return outcome();
}

/* ---- Arithmetic ---- */

static kiln_array *apply(enum sparse_operation operation, kiln_array *a, kiln_array *b)
{
    static kiln_array *(*const functions[])(kiln_operand, kiln_operand) = {
        [SPARSE_ADD] = kiln_add,
        [SPARSE_SUBTRACT] = kiln_subtract,
        [SPARSE_MULTIPLY] = kiln_multiply,
        [SPARSE_DIVIDE] = kiln_divide,
    };
    kiln_dtype dtype = common_dtype(kiln_dtype_of(a), kiln_dtype_of(b));
    return functions[operation](KILN_OPERAND(kiln_astype(a, dtype)),
                                KILN_OPERAND(kiln_astype(b, dtype)));
}

/* Each entry's row-major place in the matrix, in the order of its values. */
static kiln_array *places_of(kiln_sparse matrix)
{
    kiln_sparse entries = kiln_sparse_convert(matrix, KILN_COO);
    kiln_array *rows = kiln_astype(entries.rows, KILN_INT64);
    return kiln_add(kiln_multiply(rows, matrix.shape[1]), entries.columns);
}

/* The result has an entry wherever either matrix has one, even if the values cancel. */
static af_err give_merged(af_array *out, kiln_sparse a, kiln_sparse b, bool subtracts)
{
    CHECK(a.format == b.format && a.shape[0] == b.shape[0] && a.shape[1] == b.shape[1], AF_ERR_ARG,
          "the sparse arrays must have the same storage and dimensions");
    kiln_array *places = kiln_concat(KILN_ARRAYS(places_of(a), places_of(b)));
    kiln_array *values =
        kiln_concat(KILN_ARRAYS(a.values, subtracts ? kiln_negative(b.values) : b.values));
    kiln_array *order = kiln_argsort(places);
    kiln_by_key_result sums = kiln_sum_by_key(kiln_take(places, order), kiln_take(values, order));
    kiln_array *rows = kiln_astype(kiln_floor_divide(sums.keys, a.shape[1]), KILN_INT32);
    kiln_array *columns = kiln_astype(kiln_remainder(sums.keys, a.shape[1]), KILN_INT32);
    kiln_sparse merged = kiln_coo(sums.values, rows, columns, KILN_SHAPE(a.shape[0], a.shape[1]));
    return give_sparse(out, converted(merged, a.format));
}

af_err sparse_arithmetic(af_array *out, af_array left, af_array right,
                         enum sparse_operation operation)
{
    bool scales = operation == SPARSE_MULTIPLY || operation == SPARSE_DIVIDE;
    if (is_sparse(left) && is_sparse(right)) {
        CHECK(!scales, AF_ERR_NOT_SUPPORTED, "two sparse arrays can only be added or subtracted");
        return give_merged(out, sparse(left), sparse(right), operation == SPARSE_SUBTRACT);
    }
    CHECK(is_sparse(left) || operation != SPARSE_DIVIDE, AF_ERR_NOT_SUPPORTED,
          "a sparse array cannot be a divisor");

    kiln_sparse matrix = sparse(is_sparse(left) ? left : right);
    kiln_array *other = dense(is_sparse(left) ? right : left);
    CHECK(same_dims(dims_of(other), (struct dims){{matrix.shape[0], matrix.shape[1], 1, 1}}),
          AF_ERR_SIZE, "the sparse and the dense array have different dimensions");
    if (!scales) {
        return give(out, is_sparse(left) ? apply(operation, to_dense(matrix), other)
                                         : apply(operation, other, to_dense(matrix)));
    }
    kiln_array *factors = kiln_take(kiln_matrix_transpose(other), places_of(matrix));
    matrix.values = apply(operation, matrix.values, factors);
    return give_sparse(out, matrix);
}
