/* Sparse matrices, as gathers, scatters and folds of their parts.
 *
 * CSC is CSR transposed, so only CSR and COO are worked on. Parts are checked wherever they are
 * read, by the kernel that reads them: no call needs a pass of its own for that, or a wait.
 */
#include "library/arrange.h"
#include "library/folds.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "library/scatter.h"
#include "library/sort.h"

#include <kiln/elementwise.h>
#include <kiln/sparse.h>

static kiln_sparse failed(kiln_array *error)
{
    return (kiln_sparse){.format = KILN_COO, .values = error, .rows = error, .columns = error};
}

/* Ends a call whose result is a matrix. */
static kiln_sparse call_end_sparse(kiln_scope call, kiln_sparse matrix)
{
    kiln_array *parts[] = {matrix.values, matrix.rows, matrix.columns};
    call_end_results(call, NULL, parts, 3);
    matrix.values = parts[0];
    matrix.rows = parts[1];
    matrix.columns = parts[2];
    return matrix;
}

static kiln_sparse transposed(kiln_sparse matrix)
{
    static const kiln_sparse_format formats[] = {
        [KILN_CSR] = KILN_CSC, [KILN_CSC] = KILN_CSR, [KILN_COO] = KILN_COO};
    return (kiln_sparse){formats[matrix.format],
                         {matrix.shape[1], matrix.shape[0]},
                         matrix.values,
                         matrix.columns,
                         matrix.rows};
}

/* ---- Checks on the host ---- */

static kiln_status check_format(kiln_sparse_format format)
{
    if (format != KILN_CSR && format != KILN_CSC && format != KILN_COO)
        return error_set(KILN_ERROR_ARGUMENT, "%d is not a sparse format", (int)format);
    return KILN_OK;
}

static kiln_status check_indices(const kiln_sparse *matrix, int axis)
{
    static const char *const names[2][2] = {{"the rows", "the row starts"},
                                            {"the columns", "the column starts"}};
    const bool are_starts = matrix->format == (axis == 0 ? KILN_CSR : KILN_CSC);
    const kiln_array *part = axis == 0 ? matrix->rows : matrix->columns;
    const char *name = names[axis][are_starts];
    const int64_t wanted = are_starts ? matrix->shape[axis] + 1 : kiln_size(matrix->values);

    TRY(index_vector_check(part, name));
    if (kiln_size(part) != wanted)
        return error_set(KILN_ERROR_SHAPE,
                         "%s have length %lld, and shape (%lld, %lld) with %lld values needs %lld",
                         name, (long long)kiln_size(part), (long long)matrix->shape[0],
                         (long long)matrix->shape[1], (long long)kiln_size(matrix->values),
                         (long long)wanted);
    if (kiln_device_of(part) != kiln_device_of(matrix->values))
        return error_set(KILN_ERROR_DEVICE, "%s and the values are on different devices", name);
    if (matrix->shape[axis] == 0 && kiln_size(matrix->values) > 0)
        return error_set(KILN_ERROR_INDEX, "a matrix with an empty axis can have no entries");
    return KILN_OK;
}

static kiln_status check_matrix(const kiln_sparse *matrix)
{
    TRY(array_status(matrix->values));
    TRY(array_status(matrix->rows));
    TRY(array_status(matrix->columns));
    TRY(check_format(matrix->format));
    TRY(vector_check(matrix->values, "the values"));

    /* Only a dense matrix is limited by the product of its lengths. */
    for (int axis = 0; axis < 2; axis++) {
        int64_t size = 0;
        const kiln_list length = KILN_SHAPE(matrix->shape[axis]);
        TRY(shape_check(&length, &size));
    }
    TRY(check_indices(matrix, 0));
    return check_indices(matrix, 1);
}

static kiln_sparse checked(kiln_sparse matrix)
{
    return check_matrix(&matrix) == KILN_OK ? matrix : failed(array_from_failure());
}

static kiln_sparse assemble(kiln_sparse_format format, kiln_array *values, kiln_array *rows,
                            kiln_array *columns, kiln_list shape)
{
    if (shape.count != 2)
        return failed(
            array_fail(KILN_ERROR_SHAPE, "the shape must have two axes, not %d", shape.count));
    return checked((kiln_sparse){format, {shape.items[0], shape.items[1]}, values, rows, columns});
}

/* ---- Checks on the device ---- */

static kiln_array *checked_columns(const kiln_sparse *matrix)
{
    return indices_below(matrix->columns, matrix->shape[1], CHECK_SPARSE_INDEX);
}

/* Where each row of a CSR matrix ends. Whatever reads all of them has checked all its starts. */
static kiln_array *checked_ends(const kiln_sparse *csr)
{
    const int64_t rows = csr->shape[0];
    const int64_t entries = kiln_size(csr->values);
    kiln_array *starts = array_part(csr->rows, 0, 0, rows);
    kiln_array *ends = array_part(csr->rows, 0, 1, rows);
    kiln_array *row = node_iota(kiln_device_of(csr->rows), index_dtype(rows), rows);

    kiln_array *starts_well =
        kiln_where(kiln_equal(row, 0), kiln_equal(starts, 0), kiln_greater_equal(starts, 0));
    kiln_array *ends_well = kiln_where(kiln_equal(row, rows - 1), kiln_equal(ends, entries),
                                       kiln_less_equal(ends, entries));
    kiln_array *holds =
        kiln_logical_and(kiln_less_equal(starts, ends), kiln_logical_and(starts_well, ends_well));
    return node_checked(array_as(ends, index_dtype(entries)), holds, CHECK_SPARSE_STARTS);
}

/* Zeros, from a CSR matrix with no entries. Nothing else would read its starts. */
static kiln_array *zeros_for_rows(const kiln_sparse *csr, kiln_dtype dtype, int64_t columns)
{
    kiln_array *zeros = array_as(array_as_column(checked_ends(csr)), dtype);
    return array_broadcast(zeros, KILN_SHAPE(csr->shape[0], columns));
}

/* ---- Conversions, of matrices that check_matrix() has passed ---- */

static kiln_dtype made_index_dtype(const kiln_sparse *matrix)
{
    const bool fits = matrix->shape[0] <= INT32_MAX && matrix->shape[1] <= INT32_MAX &&
                      kiln_size(matrix->values) <= INT32_MAX;
    return fits ? KILN_INT32 : KILN_INT64;
}

/* An entry's row is the number of rows that end at or before it. */
static kiln_array *rows_of_entries(const kiln_sparse *csr)
{
    const int64_t entries = kiln_size(csr->values);
    const kiln_dtype dtype = made_index_dtype(csr);
    if (entries == 0)
        return array_zeros(kiln_device_of(csr->values), dtype, KILN_SHAPE(0));
    kiln_array *endings = scatter_totals(checked_ends(csr), kiln_operand_int(1), dtype, entries);
    return kiln_minimum(scan_along(FOLD_SUM, endings, NULL, 0), csr->shape[0] - 1);
}

/* The result's indices are certain to be in range. */
static kiln_sparse to_coo(kiln_sparse matrix)
{
    const bool by_columns = matrix.format == KILN_CSC;
    const kiln_sparse source = by_columns ? transposed(matrix) : matrix;
    const kiln_dtype dtype = made_index_dtype(&source);

    kiln_sparse coo = source;
    coo.format = KILN_COO;
    coo.columns = array_as(checked_columns(&source), dtype);
    coo.rows =
        source.format == KILN_CSR
            ? rows_of_entries(&source)
            : array_as(indices_below(source.rows, source.shape[0], CHECK_SPARSE_INDEX), dtype);
    return by_columns ? transposed(coo) : coo;
}

/* From entries that are in range, and already in the order of their rows. */
static kiln_sparse compress_rows(kiln_sparse coo)
{
    const kiln_dtype dtype = made_index_dtype(&coo);
    kiln_array *lengths =
        scatter_totals(kiln_add(coo.rows, 1), kiln_operand_int(1), dtype, coo.shape[0] + 1);
    coo.format = KILN_CSR;
    coo.rows = scan_along(FOLD_SUM, lengths, NULL, 0);
    return coo;
}

static kiln_sparse to_csr(kiln_sparse matrix)
{
    if (matrix.format == KILN_CSR)
        return matrix;
    kiln_sparse coo = to_coo(matrix);
    kiln_array *order = order_of_indices(coo.rows, coo.shape[0]);
    coo.values = node_gather(coo.values, order, 0);
    coo.columns = node_gather(coo.columns, order, 0);
    return compress_rows(coo);
}

/* Parts that stayed lazy would keep their source alive, and be converted again at each use. */
static kiln_sparse evaluated(kiln_sparse matrix)
{
    if (kiln_eval(matrix.values, matrix.rows, matrix.columns) != KILN_OK)
        return failed(array_from_failure());
    return matrix;
}

static kiln_sparse convert(kiln_sparse matrix, kiln_sparse_format format)
{
    if (check_matrix(&matrix) != KILN_OK || check_format(format) != KILN_OK)
        return failed(array_from_failure());
    if (format == matrix.format)
        return matrix;
    if (format == KILN_COO)
        return evaluated(to_coo(matrix));
    return evaluated(format == KILN_CSR ? to_csr(matrix) : transposed(to_csr(transposed(matrix))));
}

static kiln_array *to_dense(kiln_sparse matrix)
{
    int64_t size = 0;
    const kiln_list shape = kiln_list_of(2, matrix.shape);
    REQUIRE_OK(check_matrix(&matrix));
    REQUIRE_OK(shape_check(&shape, &size));
    const kiln_dtype dtype = kiln_dtype_of(matrix.values);
    if (kiln_size(matrix.values) == 0 && matrix.format == KILN_CSR)
        return zeros_for_rows(&matrix, dtype, matrix.shape[1]);
    if (kiln_size(matrix.values) == 0 && matrix.format == KILN_CSC) {
        const kiln_sparse csr = transposed(matrix);
        return array_permuted(zeros_for_rows(&csr, dtype, csr.shape[1]), KILN_LIST(1, 0));
    }

    const kiln_sparse coo = to_coo(matrix);
    const kiln_dtype wide = index_dtype(size);
    kiln_array *positions = kiln_add(kiln_multiply(array_as(coo.rows, wide), coo.shape[1]),
                                     array_as(coo.columns, wide));
    return array_aliased(scatter_totals(positions, kiln_operand_array(coo.values), dtype, size),
                         shape);
}

/* The entries of a matrix, in row-major order. */
static kiln_sparse entries_of(kiln_array *x)
{
    kiln_array *positions = true_positions(x);
    if (kiln_eval(positions) != KILN_OK)
        return failed(array_from_failure());

    kiln_sparse coo = {.format = KILN_COO, .shape = {kiln_length(x, 0), kiln_length(x, 1)}};
    coo.values = node_gather(array_flattened(x), positions, 0);
    coo.rows = array_as(kiln_floor_divide(positions, coo.shape[1]), made_index_dtype(&coo));
    coo.columns = array_as(kiln_remainder(positions, coo.shape[1]), made_index_dtype(&coo));
    return coo;
}

static kiln_sparse from_dense(kiln_array *x, kiln_sparse_format format)
{
    if (array_failed(x))
        return failed(array_again(x));
    if (kiln_ndim(x) != 2)
        return failed(array_fail(KILN_ERROR_SHAPE, "needs a matrix, not %d axes", kiln_ndim(x)));
    if (check_format(format) != KILN_OK)
        return failed(array_from_failure());

    kiln_sparse matrix = entries_of(format == KILN_CSC ? array_permuted(x, KILN_LIST(1, 0)) : x);
    if (format != KILN_COO)
        matrix = compress_rows(matrix);
    return evaluated(format == KILN_CSC ? transposed(matrix) : matrix);
}

/* ---- Products ---- */

/* Each entry's value times the row of `x` that it picks, summed over the entries of each row. */
static kiln_array *csr_times_matrix(const kiln_sparse *csr, kiln_array *x)
{
    const kiln_dtype dtype = dtype_on_device(
        kiln_device_of(x), kiln_promote_types(kiln_dtype_of(csr->values), kiln_dtype_of(x)));
    if (kiln_size(csr->values) == 0)
        return zeros_for_rows(csr, dtype, kiln_length(x, 1));

    kiln_array *picked = node_gather(x, array_as_column(checked_columns(csr)), 0);
    kiln_array *products = kiln_multiply(array_as_column(csr->values), picked);
    kiln_array *starts = array_part(csr->rows, 0, 0, csr->shape[0]);
    return fold_segments(FOLD_SUM, products, starts, checked_ends(csr), 0);
}

static kiln_array *sparse_matmul(kiln_sparse matrix, kiln_array *x)
{
    REQUIRE_OK(check_matrix(&matrix));
    REQUIRE_ARRAY(x);
    kiln_list shape = kiln_shape(x);
    if (shape.count < 1 || shape.count > 2 || shape.items[0] != matrix.shape[1])
        return array_fail(KILN_ERROR_SHAPE, "shapes (%lld, %lld) and %s do not align",
                          (long long)matrix.shape[0], (long long)matrix.shape[1],
                          shape_text(&shape).text);

    const kiln_sparse csr = to_csr(matrix);
    kiln_array *dense = shape.count == 1 ? array_as_column(x) : x;
    REQUIRE_OK(check_matrix(&csr));
    REQUIRE_ARRAY(dense);
    shape.items[0] = matrix.shape[0];
    return array_reshaped(csr_times_matrix(&csr, dense), shape);
}

/* ---- The public calls ---- */

kiln_sparse kiln_csr(kiln_array *values, kiln_array *columns, kiln_array *row_starts,
                     kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_csr");
    return call_end_sparse(call, assemble(KILN_CSR, values, row_starts, columns, shape));
}

kiln_sparse kiln_csc(kiln_array *values, kiln_array *rows, kiln_array *column_starts,
                     kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_csc");
    return call_end_sparse(call, assemble(KILN_CSC, values, rows, column_starts, shape));
}

kiln_sparse kiln_coo(kiln_array *values, kiln_array *rows, kiln_array *columns, kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_coo");
    return call_end_sparse(call, assemble(KILN_COO, values, rows, columns, shape));
}

kiln_sparse kiln_sparse_keep(kiln_sparse matrix)
{
    kiln_keep(matrix.values);
    kiln_keep(matrix.rows);
    kiln_keep(matrix.columns);
    return matrix;
}

void kiln_sparse_release(kiln_sparse matrix)
{
    kiln_release(matrix.values);
    kiln_release(matrix.rows);
    kiln_release(matrix.columns);
}

kiln_sparse kiln_sparse_from_dense(kiln_array *x, kiln_sparse_format format)
{
    const kiln_scope call = call_begin("kiln_sparse_from_dense");
    return call_end_sparse(call, from_dense(x, format));
}

kiln_array *kiln_sparse_to_dense(kiln_sparse matrix)
{
    const kiln_scope call = call_begin("kiln_sparse_to_dense");
    return call_end(call, to_dense(matrix));
}

kiln_sparse kiln_sparse_convert(kiln_sparse matrix, kiln_sparse_format format)
{
    const kiln_scope call = call_begin("kiln_sparse_convert");
    return call_end_sparse(call, convert(matrix, format));
}

kiln_sparse kiln_sparse_transpose(kiln_sparse matrix)
{
    const kiln_scope call = call_begin("kiln_sparse_transpose");
    return call_end_sparse(call, transposed(checked(matrix)));
}

kiln_array *kiln_csr_to_dense(kiln_array *values, kiln_array *columns, kiln_array *row_starts,
                              kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_csr_to_dense");
    return call_end(call, to_dense(assemble(KILN_CSR, values, row_starts, columns, shape)));
}

kiln_array *kiln_csc_to_dense(kiln_array *values, kiln_array *rows, kiln_array *column_starts,
                              kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_csc_to_dense");
    return call_end(call, to_dense(assemble(KILN_CSC, values, rows, column_starts, shape)));
}

kiln_array *kiln_coo_to_dense(kiln_array *values, kiln_array *rows, kiln_array *columns,
                              kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_coo_to_dense");
    return call_end(call, to_dense(assemble(KILN_COO, values, rows, columns, shape)));
}

kiln_array *kiln_sparse_matmul(kiln_sparse matrix, kiln_array *x)
{
    const kiln_scope call = call_begin("kiln_sparse_matmul");
    return call_end(call, sparse_matmul(matrix, x));
}
