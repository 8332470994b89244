/* Matrix products.
 *
 * On either kind of device a work-group computes one block of the result. It copies thin slabs of
 * both operands on chip, in the layout that its inner loop wants, and that copy is the only place
 * where operands are loaded: views and fused expressions cost nothing in the inner loop. Only a
 * CPU's thin products read their larger operand in place, if it is cheap. Each element is summed by
 * one work-item, in a fixed order.
 */
#include "kernels/matmul/matmul.h"

#include "kernels/routines.h"
#include "support/integers.h"

enum {
    MANY_COLUMNS = 256
};

bool matmul_lies_along_depth(struct job *job, enum matmul_operand operand)
{
    const struct layout depth = job_layout(job, operand, MATMUL_DEPTH);
    const struct layout side = job_layout(job, operand, matmul_side(operand));
    if (depth.scattered_bytes == side.scattered_bytes)
        return operand == MATMUL_LEFT;
    return depth.scattered_bytes < side.scattered_bytes;
}

struct matmul_block matmul_find_block(struct job *job, struct ir *ir, int rows, int columns)
{
    const int64_t blocks_down = divide_up(job->extent[MATMUL_ROWS], rows);
    const int64_t blocks_across = divide_up(job->extent[MATMUL_COLUMNS], columns);
    const struct division across =
        job_divide(job, ir_group_id(ir, job->index_kind), "blocks_across", blocks_across);
    const struct division down = job_divide(job, across.quotient, "blocks_down", blocks_down);

    struct matmul_block block = {.count = job->extent[MATMUL_BATCH] * blocks_down * blocks_across};
    block.first[MATMUL_BATCH] = ir_name(ir, down.quotient, "batch");
    block.first[MATMUL_ROWS] = ir_name(ir, ir_with(ir, IR_MULTIPLY, down.remainder, rows), "top");
    block.first[MATMUL_COLUMNS] =
        ir_name(ir, ir_with(ir, IR_MULTIPLY, across.remainder, columns), "left");
    block.extent[MATMUL_ROWS] = job_size(job, "rows", job->extent[MATMUL_ROWS]);
    block.extent[MATMUL_COLUMNS] = job_size(job, "columns", job->extent[MATMUL_COLUMNS]);
    block.extent[MATMUL_DEPTH] = job_size(job, "depth", job->extent[MATMUL_DEPTH]);
    return block;
}

static ir_value multiply_add(struct job *job, struct ir *ir, ir_value a, ir_value b, ir_value sum)
{
    if (dtype_is_inexact(job->dtype) && job->target->has_fma)
        return ir_fma(ir, a, b, sum);
    return ir_add(ir, ir_multiply(ir, a, b), sum);
}

struct element matmul_accumulate(struct job *job, struct ir *ir, struct element sum,
                                 struct element a, struct element b)
{
    sum.real = multiply_add(job, ir, a.real, b.real, sum.real);
    if (dtype_is_complex(job->dtype)) {
        sum.real =
            multiply_add(job, ir, ir_unary(ir, IR_NEGATE, a.imaginary), b.imaginary, sum.real);
        sum.imaginary = multiply_add(job, ir, a.real, b.imaginary, sum.imaginary);
        sum.imaginary = multiply_add(job, ir, a.imaginary, b.real, sum.imaginary);
    }
    return sum;
}

struct element matmul_zeros(struct job *job, struct ir *ir, int lanes)
{
    return element_splat(ir, element_constant(ir, job->dtype, 0), lanes);
}

struct parts parts_array(struct ir *ir,
                         ir_value (*make)(struct ir *, enum ir_kind, int, const char *),
                         kiln_dtype dtype, int count, const char *name)
{
    const enum ir_kind kind = element_value_kind(dtype);
    struct parts parts = {.dtype = dtype, .real = make(ir, kind, count, name)};
    if (dtype_is_complex(dtype))
        parts.imaginary = make(ir, kind, count, arena_format(ir_arena(ir), "%s_imaginary", name));
    return parts;
}

struct element parts_load(struct ir *ir, struct parts parts, ir_value index, int lanes)
{
    struct element value = {.dtype = parts.dtype};
    value.real = ir_load(ir, parts.real, index, lanes, IR_ALIGNED);
    if (parts.imaginary)
        value.imaginary = ir_load(ir, parts.imaginary, index, lanes, IR_ALIGNED);
    return value;
}

void parts_store(struct ir *ir, struct parts parts, ir_value index, struct element value)
{
    ir_store(ir, parts.real, index, value.real, IR_ALIGNED);
    if (parts.imaginary)
        ir_store(ir, parts.imaginary, index, value.imaginary, IR_ALIGNED);
}

/* As in x @ w.T. Its transpose has few columns, and reads the larger operand the way it lies. */
static bool is_better_transposed(struct job *job)
{
    const int64_t rows = job->extent[MATMUL_ROWS];
    return rows <= MATMUL_FEW_ROWS && job->extent[MATMUL_COLUMNS] >= MANY_COLUMNS &&
           job->extent[MATMUL_DEPTH] >= 2 * rows && matmul_lies_along_depth(job, MATMUL_RIGHT);
}

static void multiply_on_cpu(struct job *job)
{
    if (is_better_transposed(job))
        job_swap_sides(job, MATMUL_ROWS, MATMUL_COLUMNS);
    if (matmul_suits_bands(job) && !matmul_has_few_rows(job))
        matmul_in_bands(job);
    else
        matmul_in_panels(job);
}

void skeleton_matmul(struct job *job)
{
    if (job->target->is_gpu)
        matmul_in_tiles(job);
    else
        multiply_on_cpu(job);
}
