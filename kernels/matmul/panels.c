/* Matrix products on a CPU.
 *
 * One work-item computes a block whose sums stay in the second-level cache. Each panel of the right
 * operand's slab stays in the first-level cache while the rows of the left one's pass by.
 */
#include "kernels/matmul/slabs.h"

enum {
    SLAB_DEPTH_BYTES = 512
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

static struct element read_slab(const struct product *product, struct place patch, int row)
{
    const struct packing *left = &product->slabs[MATMUL_LEFT];
    const ir_value index = ir_with(product->ir, IR_ADD, packed_index(product, left, patch),
                                   (int64_t)row * left->stride[MATMUL_ROWS]);
    return parts_load(product->ir, left->array, index, 1);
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

void matmul_in_panels(struct job *job)
{
    const int bytes = dtypes[job->dtype].bytes;
    struct product product = product_for(job);
    /* Processors with 64-byte vectors have 32 registers for them, and the others 16. */
    product.patch_rows = job->target->vector_bytes >= 64 ? MOST_PATCH_ROWS : 6;
    product.size[MATMUL_ROWS] = BLOCK_ROWS;
    product.size[MATMUL_COLUMNS] = BLOCK_ROW_BYTES / bytes;
    product.size[MATMUL_DEPTH] = SLAB_DEPTH_BYTES / bytes;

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
    product_pack(&product, MATMUL_RIGHT);
    product_multiply(&product, read_slab, true);
    ir_end(ir);

    product_store_sums(&product);
    job_launch(job, product.block.count);
}
