/* What a CPU's matrix products share: copies of operands and sums on chip, and patches of sums in
 * registers.
 *
 * A slab of the right operand is cut into panels a few vectors wide. A patch is a few rows by one
 * panel. Each number that it loads is used several times, so the multipliers and not the loads set
 * its pace. Patches at the edges reach past the result, and what lies there is not stored.
 */
#ifndef KERNELS_MATMUL_SLABS_H
#define KERNELS_MATMUL_SLABS_H

#include "kernels/matmul/matmul.h"

enum {
    BLOCK_ROWS = 192,
    BLOCK_ROW_BYTES = 1024,
    MOST_PATCH_ROWS = 8,
    MOST_PATCH_VECTORS = 2,
    CHEAP_OPERAND = 4, /* instructions; it may be computed again for each use */
};

/* Where an element lies in an array on chip. */
struct packing {
    struct parts array;
    int stride[JOB_MAX_DIMENSIONS];
    int panel_stride; /* if not 0, columns are cut into panels this far apart */
};

struct product {
    struct job *job;
    struct ir *ir;
    int lanes;
    int patch_rows;
    int patch_vectors;
    int run; /* the steps that are taken at once: 1, unless the only panel is narrow, and sums start
                from zero */
    bool reads_right_in_place;    /* all panels are whole, and there is no slab of them */
    int size[JOB_MAX_DIMENSIONS]; /* of a whole slab, and of the sums */
    struct matmul_block block;
    ir_value used[JOB_MAX_DIMENSIONS]; /* how much of each lies inside the job */
    struct packing slabs[2];
    struct packing sums;
};

/* A place in the block. Its counters are IR_I32, and 0 in the dimensions that it lacks. */
struct place {
    ir_value at[JOB_MAX_DIMENSIONS];
};

static inline int panel_width(const struct product *product)
{
    return product->lanes * product->patch_vectors;
}

/* A product with the device's widest vectors. Its rows and sizes are left to be chosen. */
struct product product_for(struct job *job);
/* Makes the right slab and the sums, once the sizes are known. */
void product_lay_out(struct product *product);
void product_find_used(struct product *product, int dimension);

/* Opens a loop. A `start` of 0 is none, and stands for zero. */
ir_value count_up(struct ir *ir, const char *name, ir_value start, ir_value limit, int step);
ir_value packed_index(const struct product *product, const struct packing *packing,
                      struct place place);
/* Of a vector, whose place along its dimension is a multiple of its lanes. */
struct position product_position(const struct product *product, struct place place, int along,
                                 int lanes);
/* How far patches reach in the rows or the columns. */
ir_value product_reach(const struct product *product, int side);

/* Fills an operand's slab, with zeros as far as patches reach. */
void product_pack(const struct product *product, enum matmul_operand operand);
void product_store_sums(const struct product *product);

/* ---- patches.c ---- */

/* The left operand at so many steps from a patch's own in the depth, so many rows down. */
typedef struct element factor_reader(const struct product *product, struct place patch, int row,
                                     int steps);

/* Multiplies the slabs, patch by patch. The sums start from zero unless it `adds` to them. */
void product_multiply(const struct product *product, factor_reader *read_factor, bool adds);

#endif
