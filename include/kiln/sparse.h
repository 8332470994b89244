/* Sparse matrices.
 *
 * A sparse matrix is a small struct of three arrays with one axis each, which may be any views or
 * expressions. Indices have any integer type, and need not be in order within a row or column.
 * Entries at the same place add up.
 *
 * Lengths and types are checked by the call. Indices out of range, and starts that do not rise
 * from 0 to the number of entries, are found on the device, and reported when a result is read.
 * Only kiln_sparse_from_dense() waits.
 */
#ifndef KILN_SPARSE_H
#define KILN_SPARSE_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

typedef enum kiln_sparse_format {
    KILN_CSR = 1, /* `rows` holds where each row starts, and then the number of entries */
    KILN_CSC = 2, /* `columns` holds where each column starts, and then the number of entries */
    KILN_COO = 3, /* each entry has its row and its column */
} kiln_sparse_format;

/* The three arrays are owned as any call's results are. After a failure all three are errors. */
typedef struct kiln_sparse {
    kiln_sparse_format format;
    int64_t shape[2];
    kiln_array *values;
    kiln_array *rows;
    kiln_array *columns;
} kiln_sparse;

/* ---- From parts ---- */

KILN_API kiln_sparse kiln_csr(kiln_array *values, kiln_array *columns, kiln_array *row_starts,
                              kiln_list shape);
KILN_API kiln_sparse kiln_csc(kiln_array *values, kiln_array *rows, kiln_array *column_starts,
                              kiln_list shape);
KILN_API kiln_sparse kiln_coo(kiln_array *values, kiln_array *rows, kiln_array *columns,
                              kiln_list shape);

/* kiln_keep() and kiln_release(), for each of the three arrays. */
KILN_API kiln_sparse kiln_sparse_keep(kiln_sparse matrix);
KILN_API void kiln_sparse_release(kiln_sparse matrix);

/* ---- Conversions ----
 * Those that give a sparse matrix queue their work at once. Indices that they make are int32 if all
 * fit, and otherwise int64. */

/* The elements of a matrix that are not zero, by rows, or for KILN_CSC by columns. */
KILN_API kiln_sparse kiln_sparse_from_dense(kiln_array *x, kiln_sparse_format format);
KILN_API kiln_array *kiln_sparse_to_dense(kiln_sparse matrix);
/* The entries of each row or column keep their order, and duplicates stay apart. */
KILN_API kiln_sparse kiln_sparse_convert(kiln_sparse matrix, kiln_sparse_format format);
/* Moves nothing: CSR becomes CSC, and CSC becomes CSR. */
KILN_API kiln_sparse kiln_sparse_transpose(kiln_sparse matrix);

KILN_API kiln_array *kiln_csr_to_dense(kiln_array *values, kiln_array *columns,
                                       kiln_array *row_starts, kiln_list shape);
KILN_API kiln_array *kiln_csc_to_dense(kiln_array *values, kiln_array *rows,
                                       kiln_array *column_starts, kiln_list shape);
KILN_API kiln_array *kiln_coo_to_dense(kiln_array *values, kiln_array *rows, kiln_array *columns,
                                       kiln_list shape);

/* ---- Products ---- */

/* The matrix times a dense vector or matrix. The other formats are converted to CSR on each call,
 * so convert once before a loop. */
KILN_API kiln_array *kiln_sparse_matmul(kiln_sparse matrix, kiln_array *x);

KILN_END_DECLARATIONS

#endif
