/* A tile in local memory that a work-group fills along one dimension and empties along the other.
 * Each cell holds `depth` elements. */
#ifndef KERNELS_TURNTABLE_H
#define KERNELS_TURNTABLE_H

#include "kernels/element.h"

struct turntable {
    kiln_dtype dtype;
    int rows;
    int columns;
    int depth;
    bool is_filled_by_vectors; /* each work-item puts cells into several neighbouring rows */

    /* Set by turntable_open(). */
    struct ir *ir;
    ir_value memory;
};

/* Scalars of one integer kind. Columns count elements, through the depth of each cell. */
struct turntable_place {
    ir_value row;
    ir_value column;
};

int turntable_bytes(const struct turntable *table);
void turntable_open(struct turntable *table, struct ir *ir, const char *name);
void turntable_put(const struct turntable *table, struct turntable_place place,
                   struct element value);
/* The lanes run along a row, from any column. */
struct element turntable_get(const struct turntable *table, struct turntable_place place,
                             int lanes);

#endif
