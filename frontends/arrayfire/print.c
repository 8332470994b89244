/* Arrays as text, in ArrayFire's layout. */
#include "frontends/arrayfire/layer.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_PRECISION = 4,
    MOST_PRECISION = 100
};

struct format {
    int precision;
    bool transpose; /* if so, a line is a row; if not, a column */
};

/* Types narrower than these are widened on the device, so that only these need printing. */
static kiln_dtype printed_dtype(const kiln_array *x)
{
    kiln_dtype dtype = kiln_dtype_of(x);
    return common_dtype(dtype, is_floating(x) ? KILN_FLOAT32 : KILN_INT64);
}

static double part_at(const void *data, kiln_dtype dtype, dim_t i)
{
    bool is_single = kiln_finfo(dtype).dtype == KILN_FLOAT32;
    return is_single ? ((const float *)data)[i] : ((const double *)data)[i];
}

static void print_element(FILE *out, const void *data, kiln_dtype dtype, dim_t i, int precision)
{
    char text[1024];
    if (dtype == KILN_INT64)
        snprintf(text, sizeof text, "%lld", ((const long long *)data)[i]);
    else if (dtype == KILN_UINT64)
        snprintf(text, sizeof text, "%llu", ((const unsigned long long *)data)[i]);
    else if (dtype == KILN_FLOAT32 || dtype == KILN_FLOAT64)
        snprintf(text, sizeof text, "%.*f", precision, part_at(data, dtype, i));
    else
        snprintf(text, sizeof text, "(%.*f,%.*f)", precision, part_at(data, dtype, 2 * i),
                 precision, part_at(data, dtype, 2 * i + 1));
    fprintf(out, "%*s ", precision + 6, text);
}

/* The end of each dimension ends a line. */
static void print_elements(FILE *out, const void *data, const kiln_array *x, int precision)
{
    struct dims dims = dims_of(x);
    for (dim_t i = 0; i < kiln_size(x); i++) {
        print_element(out, data, kiln_dtype_of(x), i, precision);
        dim_t block = 1;
        for (int dim = 0; dim < rank_of(dims); dim++) {
            block *= dims.of[dim];
            if ((i + 1) % block == 0)
                fputc('\n', out);
        }
    }
}

static af_err print_dense(FILE *out, const char *name, const char *part, kiln_array *x,
                          struct format format)
{
    if (outcome_of(x) != AF_SUCCESS)
        return outcome();
    fprintf(out, "%s%s\n" DIMS_FORMAT "\n", name, part, DIMS_ITEMS(dims_of(x)));
    if (kiln_size(x) == 0) {
        fputs("<empty>\n", out);
        return AF_SUCCESS;
    }

    /* Storing the array itself saves computing it again when the program goes on to use it. */
    outcome_of_status(kiln_eval(x));
    kiln_dtype dtype = printed_dtype(x);
    x = kiln_astype(format.transpose ? kiln_matrix_transpose(x) : x, dtype);
    size_t count = (size_t)kiln_size(x);
    void *data = outcome_of(x) ? NULL : calloc(count, kiln_dtype_size(dtype));
    CHECK(data, AF_ERR_NO_MEM, "the host is out of memory");
    if (outcome_of_status(kiln_to_host(x, data, dtype, count)) == AF_SUCCESS)
        print_elements(out, data, x, format.precision);
    free(data);
    return outcome();
}

static af_err print(FILE *out, const char *name, af_array array, struct format format)
{
    static const char *const storages[] = {
        [KILN_CSR] = "CSR", [KILN_CSC] = "CSC", [KILN_COO] = "COO"};
    CHECK_GIVEN(name);
    CHECK(format.precision >= 0 && format.precision <= MOST_PRECISION, AF_ERR_ARG,
          "the precision is not between 0 and %d", MOST_PRECISION);
    if (!is_sparse(array))
        return print_dense(out, name, "", dense(array), format);

    kiln_sparse matrix = sparse(array);
    fprintf(out, "%s\nStorage Format : AF_STORAGE_%s\n[%lld %lld 1 1]\n", name,
            storages[matrix.format], (long long)matrix.shape[0], (long long)matrix.shape[1]);
    print_dense(out, name, ": Values", as_column(matrix.values), format);
    print_dense(out, name, ": RowIdx", as_column(matrix.rows), format);
    return print_dense(out, name, ": ColIdx", as_column(matrix.columns), format);
}

af_err af_print_array(af_array array)
{
    ENTER();
    const char *name = is_sparse(array) ? "No Name Sparse Array" : "No Name Array";
    print(stdout, name, array, (struct format){DEFAULT_PRECISION, true});
    fflush(stdout);
    return outcome();
}

af_err af_print_array_gen(const char *name, af_array array, int precision)
{
    ENTER();
    print(stdout, name, array, (struct format){precision, true});
    fflush(stdout);
    return outcome();
}

af_err af_array_to_string(char **out, const char *name, af_array array, int precision,
                          bool transpose)
{
    ENTER();
    CHECK_GIVEN(out);
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    CHECK(stream, AF_ERR_NO_MEM, "the host is out of memory");
    print(stream, name, array, (struct format){precision, transpose});
    if (fclose(stream) != 0)
        fail(AF_ERR_NO_MEM, "the host is out of memory");
    if (outcome())
        free(text);
    else
        *out = text;
    return outcome();
}
