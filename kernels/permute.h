/* What the permutes of a CPU and of a GPU share. See kernels/permute.c. */
#ifndef KERNELS_PERMUTE_H
#define KERNELS_PERMUTE_H

#include "kernels/skeletons.h"

/* The tiles that cover the space. Each array is by dimension. */
struct permute_grid {
    int step[PERMUTE_COLUMNS + 1]; /* from each tile to the next */
    int overlap;                   /* the further columns that a tile has */

    /* Set by permute_place_tile(). */
    ir_value extent[PERMUTE_COLUMNS + 1];
    struct position corner;
};

/* Finds this work-group's tile, and returns how many there are. */
int64_t permute_place_tile(struct job *job, struct permute_grid *grid);
/* How often the results' code is worth repeating: a power of two from 2 to `most`. */
int permute_repeats(struct job *job, int most);

void permute_on_gpu(struct job *job);

#endif
