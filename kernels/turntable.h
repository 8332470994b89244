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

    /* Set by turntable_open(). */
    struct ir *ir;
    ir_value memory;
};

/* Scalars of one integer kind. `layer` may be 0 if the depth is 1. */
struct turntable_place {
    ir_value row;
    ir_value column;
    ir_value layer;
};

int turntable_bytes(const struct turntable *table);
void turntable_open(struct turntable *table, struct ir *ir, const char *name);
/* The value may be a vector of one word, at a column that is a multiple of its lanes. */
void turntable_put(const struct turntable *table, struct turntable_place place,
                   struct element value);
struct element turntable_get(const struct turntable *table, struct turntable_place place);

#endif
