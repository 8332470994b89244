/* What the shapes of matrix product share. */
#ifndef KERNELS_MATMUL_MATMUL_H
#define KERNELS_MATMUL_MATMUL_H

#include "kernels/job.h"

enum matmul_dimension {
    MATMUL_BATCH,
    MATMUL_ROWS,
    MATMUL_COLUMNS,
    MATMUL_DEPTH,
};

enum matmul_operand {
    MATMUL_LEFT,
    MATMUL_RIGHT,
};

/* So few use each number of the right operand too seldom to repay a CPU's copy of it. */
enum {
    MATMUL_FEW_ROWS = 16
};

void matmul_in_tiles(struct job *job);
void matmul_in_panels(struct job *job);
/* Whether panels would read the right operand in place. */
bool matmul_has_few_rows(struct job *job);
bool matmul_suits_bands(struct job *job);
void matmul_in_bands(struct job *job);

/* The dimension of the result that an operand has. */
static inline enum matmul_dimension matmul_side(enum matmul_operand operand)
{
    return operand == MATMUL_LEFT ? MATMUL_ROWS : MATMUL_COLUMNS;
}

/* Whether the operand is better read along the depth than along its side. */
bool matmul_lies_along_depth(struct job *job, enum matmul_operand operand);

/* The block of the result that a work-group computes. */
struct matmul_block {
    ir_value first[JOB_MAX_DIMENSIONS];
    ir_value extent[JOB_MAX_DIMENSIONS]; /* of the whole job */
    int64_t count;                       /* of all blocks */
};

struct matmul_block matmul_find_block(struct job *job, struct ir *ir, int rows, int columns);

/* sum + a * b */
struct element matmul_accumulate(struct job *job, struct ir *ir, struct element sum,
                                 struct element a, struct element b);
struct element matmul_zeros(struct job *job, struct ir *ir, int lanes);

/* Elements on chip. The parts of complex numbers lie apart, so that vectors need no shuffles. */
struct parts {
    kiln_dtype dtype;
    ir_value real;
    ir_value imaginary;
};

/* `make` is ir_local_array() or ir_private_array(). */
struct parts parts_array(struct ir *ir,
                         ir_value (*make)(struct ir *, enum ir_kind, int, const char *),
                         kiln_dtype dtype, int count, const char *name);
/* Indices are multiples of the number of lanes. */
struct element parts_load(struct ir *ir, struct parts parts, ir_value index, int lanes);
void parts_store(struct ir *ir, struct parts parts, ir_value index, struct element value);

#endif
