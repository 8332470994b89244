/* Matrix products on a CPU.
 *
 * One work-item computes a block whose sums stay in the second-level cache. Each panel of the right
 * operand's slab stays in the first-level cache while the rows of the left one's pass by. If
 * those are few, a copy would cost more than it saves, so the right operand is read where it lies.
 */
#include "kernels/matmul/slabs.h"

#include "support/integers.h"

enum {
    SLAB_DEPTH_BYTES = 512,
    STREAMED_DEPTH = 32, /* the rows of the right operand that are read side by side */
};

/* It keeps its operand's own order, since its numbers are read one at a time. */
static struct packing left_slab(const struct product *product)
{
    const int rows = product->size[MATMUL_ROWS];
    const int depth = product->size[MATMUL_DEPTH];
    const bool along_depth = matmul_lies_along_depth(product->job, MATMUL_LEFT);
    return (struct packing){
        .array = parts_array(product->ir, ir_private_array, product->job->dtype, rows * depth,
                             "left_slab"),
        .stride =
            {[MATMUL_ROWS] = along_depth ? depth : 1, [MATMUL_DEPTH] = along_depth ? 1 : rows},
    };
}

static struct element read_slab(const struct product *product, struct place patch, int row,
                                int steps)
{
    const struct packing *left = &product->slabs[MATMUL_LEFT];
    const ir_value index = ir_with(product->ir, IR_ADD, packed_index(product, left, patch),
                                   (int64_t)row * left->stride[MATMUL_ROWS]);
    return parts_load(product->ir, left->array, index, steps);
}

static void clear_sums(const struct product *product)
{
    struct ir *ir = product->ir;
    struct place place = {0};
    place.at[MATMUL_ROWS] = count_up(ir, "row", 0, product_reach(product, MATMUL_ROWS), 1);
    place.at[MATMUL_COLUMNS] =
        count_up(ir, "column", 0, product_reach(product, MATMUL_COLUMNS), product->lanes);
    parts_store(ir, product->sums.array, packed_index(product, &product->sums, place),
                matmul_zeros(product->job, ir, product->lanes));
    ir_end(ir);
    ir_end(ir);
}

bool matmul_has_few_rows(struct job *job)
{
    const struct layout right = job_layout(job, MATMUL_RIGHT, MATMUL_COLUMNS);
    return job->extent[MATMUL_ROWS] <= MATMUL_FEW_ROWS && right.scattered_bytes == 0 &&
           right.cost <= CHEAP_OPERAND &&
           job->extent[MATMUL_COLUMNS] >= BLOCK_ROW_BYTES / dtypes[job->dtype].bytes;
}

static struct product shape_panels(struct job *job, bool has_few_rows)
{
    const int bytes = dtypes[job->dtype].bytes;
    struct product product = product_for(job);
    /* Processors with 64-byte vectors have 32 registers for them, and the others 16. */
    product.patch_rows = job->target->vector_bytes >= 64 ? MOST_PATCH_ROWS : 6;
    product.size[MATMUL_ROWS] = BLOCK_ROWS;
    product.size[MATMUL_COLUMNS] = BLOCK_ROW_BYTES / bytes;
    product.size[MATMUL_DEPTH] = SLAB_DEPTH_BYTES / bytes;
    if (has_few_rows) {
        const int64_t rows = power_of_two_at_least(job->extent[MATMUL_ROWS]);
        product.patch_rows = (int)power_of_two_at_most(smaller(rows, product.patch_rows));
        product.size[MATMUL_ROWS] = MATMUL_FEW_ROWS;
        product.size[MATMUL_DEPTH] = STREAMED_DEPTH;
    }
    return product;
}

static void multiply_packed(const struct product *product)
{
    product_pack(product, MATMUL_RIGHT);
    product_multiply(product, read_slab, true);
}

/* Only a slab can fill out a panel that is cut short. */
static void multiply_in_place(const struct product *product)
{
    struct ir *ir = product->ir;
    struct product in_place = *product;
    in_place.reads_right_in_place = true;
    const ir_value rest =
        ir_with(ir, IR_AND, product->used[MATMUL_COLUMNS], panel_width(product) - 1);
    ir_if(ir, ir_with(ir, IR_EQUAL, rest, 0));
    product_multiply(&in_place, read_slab, true);
    ir_else(ir);
    multiply_packed(product);
    ir_end(ir);
}

void matmul_in_panels(struct job *job)
{
    const bool has_few_rows = matmul_has_few_rows(job);
    struct product product = shape_panels(job, has_few_rows);
    if (has_few_rows)
        job_widen_indices(job);
    struct ir *ir = product.ir = job_begin(job, "matmul", 1);
    product.block = matmul_find_block(job, ir, BLOCK_ROWS, product.size[MATMUL_COLUMNS]);
    product_find_used(&product, MATMUL_ROWS);
    product_find_used(&product, MATMUL_COLUMNS);
    product.slabs[MATMUL_LEFT] = left_slab(&product);
    product_lay_out(&product);
    clear_sums(&product);

    product.block.first[MATMUL_DEPTH] =
        ir_for(ir, "slab", ir_integer(ir, job->index_kind, 0), product.block.extent[MATMUL_DEPTH],
               ir_integer(ir, job->index_kind, product.size[MATMUL_DEPTH]));
    product_find_used(&product, MATMUL_DEPTH);
    product_pack(&product, MATMUL_LEFT);
    if (has_few_rows)
        multiply_in_place(&product);
    else
        multiply_packed(&product);
    ir_end(ir);

    product_store_sums(&product);
    job_launch(job, product.block.count);
}
