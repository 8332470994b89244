/* The functions of kiln/linalg.h and kiln/sparse.h. */
#include "frontends/formula/function.h"

static struct value call_product(struct call *call)
{
    return result_of(call, call->function->target.product(array_argument(call, "x1"),
                                                          array_argument(call, "x2")));
}

static kiln_array *dot(kiln_array *a, kiln_array *b)
{
    if (kiln_ndim(a) == 0 || kiln_ndim(b) == 0)
        return kiln_multiply(a, b);
    return kiln_tensordot(a, b, KILN_LIST(-1), KILN_LIST(kiln_ndim(b) > 1 ? -2 : -1));
}

static struct value call_vecdot(struct call *call)
{
    return result_of(call, kiln_vecdot(array_argument(call, "x1"), array_argument(call, "x2"),
                                       .axes = list_argument(call, "axis")));
}

static struct value call_tensordot(struct call *call)
{
    const struct value *axes = argument(call, "axes");
    kiln_list left = KILN_LIST();
    kiln_list right = KILN_LIST();
    if (is_tuple_or_list(axes) && axes->sequence->count == 2) {
        left = to_list(call->evaluation, &axes->sequence->items[0], "axes");
        right = to_list(call->evaluation, &axes->sequence->items[1], "axes");
    } else {
        const int64_t count = is_tuple_or_list(axes) ? -1 : integer_argument(call, "axes", 2);
        if (count < 0 || count > KILN_MAX_RANK)
            refuse_call(call, "axes must be a count from 0 to %d, or two lists", KILN_MAX_RANK);
        for (int64_t i = 0; i < count; i++) {
            left.items[left.count++] = i - count;
            right.items[right.count++] = i;
        }
    }
    return result_of(
        call, kiln_tensordot(array_argument(call, "x1"), array_argument(call, "x2"), left, right));
}

/* ---- Sparse matrices ---- */

static const struct choice formats[] = {
    {"csr", KILN_CSR}, {"csc", KILN_CSC}, {"coo", KILN_COO}, {0}};

static kiln_array *part(const struct call *call, size_t place)
{
    return to_array(call->evaluation, call->parameters[place].argument, "each part");
}

static kiln_sparse matrix_argument(const struct call *call)
{
    return to_sparse(call->evaluation, argument(call, "matrix"), "matrix");
}

static struct value call_from_parts(struct call *call)
{
    return sparse_value(call->evaluation,
                        call->function->target.sparse(part(call, 0), part(call, 1), part(call, 2),
                                                      list_argument(call, "shape")));
}

static struct value call_parts_to_dense(struct call *call)
{
    return result_of(call, call->function->target.dense(part(call, 0), part(call, 1), part(call, 2),
                                                        list_argument(call, "shape")));
}

static struct value call_from_dense(struct call *call)
{
    const kiln_sparse_format format = choice_argument(call, "format", formats, KILN_CSR);
    return sparse_value(call->evaluation,
                        kiln_sparse_from_dense(array_argument(call, "x"), format));
}

static struct value call_to_dense(struct call *call)
{
    return result_of(call, kiln_sparse_to_dense(matrix_argument(call)));
}

static struct value call_convert(struct call *call)
{
    const kiln_sparse_format format = choice_argument(call, "format", formats, KILN_CSR);
    return sparse_value(call->evaluation, kiln_sparse_convert(matrix_argument(call), format));
}

static struct value call_sparse_transpose(struct call *call)
{
    return sparse_value(call->evaluation, kiln_sparse_transpose(matrix_argument(call)));
}

static struct value call_sparse_matmul(struct call *call)
{
    return result_of(call, kiln_sparse_matmul(matrix_argument(call), array_argument(call, "x")));
}

#define CSR "values, columns, row_starts, shape"
#define CSC "values, rows, column_starts, shape"
#define COO "values, rows, columns, shape"

const struct function linalg_functions[] = {
    {"matmul", NULL, "x1, x2", call_product, {.product = kiln_matmul}},
    {"dot", NULL, "x1, x2", call_product, {.product = dot}},
    {"outer", NULL, "x1, x2", call_product, {.product = kiln_outer}},
    {"vecdot", NULL, "x1, x2, *, axis=", call_vecdot, {0}},
    {"tensordot", NULL, "x1, x2, axes=", call_tensordot, {0}},
    {"csr", NULL, CSR, call_from_parts, {.sparse = kiln_csr}},
    {"csc", NULL, CSC, call_from_parts, {.sparse = kiln_csc}},
    {"coo", NULL, COO, call_from_parts, {.sparse = kiln_coo}},
    {"csr_to_dense", NULL, CSR, call_parts_to_dense, {.dense = kiln_csr_to_dense}},
    {"csc_to_dense", NULL, CSC, call_parts_to_dense, {.dense = kiln_csc_to_dense}},
    {"coo_to_dense", NULL, COO, call_parts_to_dense, {.dense = kiln_coo_to_dense}},
    {"sparse_from_dense", NULL, "x, format=", call_from_dense, {0}},
    {"sparse_to_dense", NULL, "matrix", call_to_dense, {0}},
    {"sparse_convert", NULL, "matrix, format", call_convert, {0}},
    {"sparse_transpose", NULL, "matrix", call_sparse_transpose, {0}},
    {"sparse_matmul", NULL, "matrix, x", call_sparse_matmul, {0}},
    {0},
};
