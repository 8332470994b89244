/* The .npy format, on streams and host memory. */
#ifndef FRONTENDS_NPY_FORMAT_H
#define FRONTENDS_NPY_FORMAT_H

#include <kiln/core.h>
#include <stdio.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    NPY_MAGIC_BYTES = 6,
    NPY_MAX_HEADER_BYTES = 1 << 20,
};

struct npy_header {
    kiln_dtype dtype;
    kiln_list shape;
    bool is_column_major;
    bool is_swapped; /* its byte order is not the host's */
};

/* Reads the Python dictionary that describes the array. */
kiln_status npy_parse_header(const char *text, struct npy_header *header);
/* Writes all that comes before the values of a row-major array in the host's byte order. */
bool npy_write_header(FILE *file, kiln_dtype dtype, const kiln_list *shape);

/* Reads one array. The caller frees `*values`, which are in the host's byte order. */
kiln_status npy_read(FILE *file, struct npy_header *header, void **values);

#endif
