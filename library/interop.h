/* Memory of the user's as an array. */
#ifndef LIBRARY_INTEROP_H
#define LIBRARY_INTEROP_H

#include "runtime/interop.h"

enum memory_kind {
    MEMORY_OPENCL,
    MEMORY_LEVEL_ZERO,
    MEMORY_HOST,
    MEMORY_HOST_OR_COPY, /* copied where it cannot be used in place */
};

struct foreign_array {
    enum memory_kind kind;
    const void *memory;
    kiln_device *device; /* NULL for the current one */
    kiln_dtype dtype;
    kiln_list shape;
    kiln_list strides; /* row-major if not given */
    int64_t offset;
    struct loan loan;
};

/* Checks everything. The loan ends at once unless the result holds the memory. */
kiln_array *wrap_foreign(struct foreign_array foreign);

#endif
