/* Thin matrix products on a CPU: those with a short depth, or no more columns than one vector.
 *
 * Their work is too little to repay a copy of the left operand, or sums that leave the first-level
 * cache. So the right operand is packed once, at its whole depth. Then a band of rows at a time is
 * read where it lies, multiplied and stored. Columns that fill only part of a vector take several
 * steps of the depth at once.
 */
#include "kernels/matmul/slabs.h"

#include "support/integers.h"

enum {
    SHORT_DEPTH = 15,
    STRIDED_DEPTH = 64, /* beyond it, a transposed left operand is quicker to pack */
    NARROW_SLAB_BYTES = 65536,
    WIDE_BAND_ROWS = 12,
    PATCH_SUMS = 8, /* two multipliers, each busy for four cycles */
};

static struct product shape_bands(struct job *job)
{
    const int bytes = dtypes[job->dtype].bytes;
    const int64_t columns = job->extent[MATMUL_COLUMNS];
    struct product product = product_for(job);
    const bool is_one_panel = columns <= panel_width(&product);
    product.size[MATMUL_DEPTH] = SHORT_DEPTH;
    if (columns <= product.lanes) {
        const int lanes = (int)power_of_two_at_least(columns);
        if (job_layout(job, MATMUL_LEFT, MATMUL_DEPTH).scattered_bytes == 0)
            product.run = product.lanes / lanes;
        product.lanes = lanes;
        product.patch_vectors = 1;
        product.size[MATMUL_DEPTH] = matmul_lies_along_depth(job, MATMUL_LEFT)
                                         ? NARROW_SLAB_BYTES / bytes / product.lanes
                                         : STRIDED_DEPTH;
    }
    product.patch_rows =
        PATCH_SUMS / product.patch_vectors / (dtype_is_complex(job->dtype) ? 2 : 1);
    product.run = (int)smaller(product.run, product.patch_rows);
    product.size[MATMUL_ROWS] = is_one_panel ? BLOCK_ROWS : WIDE_BAND_ROWS;
    product.size[MATMUL_COLUMNS] = is_one_panel ? panel_width(&product) : BLOCK_ROW_BYTES / bytes;
    return product;
}

/* The left operand is computed an element at a time, and again for each panel. */
bool matmul_suits_bands(struct job *job)
{
    return job->extent[MATMUL_DEPTH] <= shape_bands(job).size[MATMUL_DEPTH] &&
           job_layout(job, MATMUL_LEFT, MATMUL_DEPTH).cost <= CHEAP_OPERAND;
}

/* A patch that reaches past the band repeats its last row. */
static struct element read_operand(const struct product *product, struct place patch, int row,
                                   int steps)
{
    struct ir *ir = product->ir;
    const ir_value last = ir_with(ir, IR_SUBTRACT, product->used[MATMUL_ROWS], 1);
    patch.at[MATMUL_ROWS] =
        ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, patch.at[MATMUL_ROWS], row), last);
    return job_load(product->job, MATMUL_LEFT,
                    product_position(product, patch, MATMUL_DEPTH, steps));
}

void matmul_in_bands(struct job *job)
{
    struct product product = shape_bands(job);
    job_widen_indices(job);
    struct ir *ir = product.ir = job_begin(job, "thin_matmul", 1);
    product.block = matmul_find_block(job, ir, BLOCK_ROWS, product.size[MATMUL_COLUMNS]);
    product.block.first[MATMUL_DEPTH] = ir_integer(ir, job->index_kind, 0);
    product_find_used(&product, MATMUL_COLUMNS);
    product_find_used(&product, MATMUL_DEPTH);
    product_lay_out(&product);
    product_pack(&product, MATMUL_RIGHT);

    const ir_value top = product.block.first[MATMUL_ROWS];
    const ir_value bottom = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, top, BLOCK_ROWS),
                                      product.block.extent[MATMUL_ROWS]);
    product.block.first[MATMUL_ROWS] =
        ir_for(ir, "band", top, bottom, ir_integer_like(ir, top, product.size[MATMUL_ROWS]));
    product_find_used(&product, MATMUL_ROWS);
    product_multiply(&product, read_operand, false);
    product_store_sums(&product);
    ir_end(ir);
    job_launch(job, product.block.count);
}
