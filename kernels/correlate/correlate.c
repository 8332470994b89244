/* Correlations with many weights.
 *
 * A work-group copies the cells under a tile of results to local memory, each once. A work-item
 * then sums a block of results, one under another. It takes the weights a column at a time, so that
 * each cell that it loads serves every row of the block that has it in its window.
 */
#include "kernels/correlate/correlate.h"

#include "kernels/matmul/matmul.h"

/* Channels that lie side by side are batches too, and their groups then run side by side. Returns
 * the number of tiles. */
static int64_t find_tile(struct tile *tile)
{
    static const int orders[2][CORRELATE_TAPS] = {
        {CORRELATE_COLUMNS, CORRELATE_ROWS, CORRELATE_BATCH},
        {CORRELATE_BATCH, CORRELATE_COLUMNS, CORRELATE_ROWS}};
    struct job *job = tile->job;
    const int64_t steps[CORRELATE_TAPS] = {1, tile_rows(&tile->shape), tile_columns(&tile->shape)};
    const int *order = orders[job_layout(job, JOB_RESULTS, CORRELATE_COLUMNS).scattered_bytes > 0];
    ir_value rest = ir_group_id(job->ir, job->index_kind);
    int64_t tiles = 1;
    for (int i = 0; i < CORRELATE_TAPS; i++) {
        const int dimension = order[i];
        const int64_t count = divide_up(job->extent[dimension], steps[dimension]);
        const struct division division = job_divide(job, rest, "tiles", count);
        tile->first[dimension] = ir_name(
            job->ir, ir_with(job->ir, IR_MULTIPLY, division.remainder, steps[dimension]), "first");
        tile->extent[dimension] = job_size(job, "extent", job->extent[dimension]);
        rest = division.quotient;
        tiles *= count;
    }
    return tiles;
}

/* ---- Summing ---- */

static int64_t row_pitch(const struct shape *shape)
{
    return shape->is_line ? shape->width : frame_columns(shape);
}

/* Adds the products of one column of weights to a block's sums. */
static void add_column(const struct tile *tile, ir_value cell, ir_value weight,
                       const struct element *variables)
{
    struct job *job = tile->job;
    struct ir *ir = job->ir;
    const struct shape *shape = &tile->shape;
    struct element sums[MOST_HEIGHT];
    struct element cells[MOST_HEIGHT + MOST_WINDOW_ROWS];
    for (int row = 0; row < shape->height; row++)
        sums[row] = element_read(ir, variables[row]);
    for (int shift = 0, loaded = 0; shift < shape->window.rows; shift++) {
        for (; loaded < shift + shape->height; loaded++)
            cells[loaded] =
                element_load(ir, job->dtype, tile->cells,
                             ir_with(ir, IR_ADD, cell, loaded * row_pitch(shape)), shape->lanes, 0);
        const struct element factor =
            element_load(ir, job->dtype, tile->weights, ir_with(ir, IR_ADD, weight, shift), 1, 0);
        for (int row = 0; row < shape->height; row++)
            sums[row] = matmul_accumulate(job, ir, sums[row], cells[row + shift], factor);
    }
    for (int row = 0; row < shape->height; row++)
        element_assign(ir, variables[row], sums[row]);
}

/* Leaves the block's sums in a private array, row after row. */
static ir_value sum_block(const struct tile *tile, ir_value top, ir_value left)
{
    struct job *job = tile->job;
    struct ir *ir = job->ir;
    const struct shape *shape = &tile->shape;
    struct element sums[MOST_HEIGHT];
    for (int row = 0; row < shape->height; row++)
        sums[row] = element_variable(ir, "sum", matmul_zeros(job, ir, shape->lanes));

    const ir_value corner = ir_add(ir, ir_with(ir, IR_MULTIPLY, top, row_pitch(shape)),
                                   ir_with(ir, IR_ADD, left, FRAME_MARGIN));
    const ir_value zero = tile_constant(tile, 0);
    const ir_value layer = ir_for(ir, "layer", zero, tile_constant(tile, shape->window.layers),
                                  tile_constant(tile, 1));
    const ir_value shift = ir_for(ir, "shift", zero, tile->window_columns, tile_constant(tile, 1));
    const ir_value start =
        ir_with(ir, IR_MULTIPLY, layer, frame_rows(shape) * frame_columns(shape));
    const ir_value column = ir_add(ir, ir_multiply(ir, layer, tile->window_columns), shift);
    add_column(tile, ir_add(ir, ir_add(ir, corner, start), shift),
               ir_with(ir, IR_MULTIPLY, column, shape->window.rows), sums);
    ir_end(ir);
    ir_end(ir);

    const int parts = dtype_is_complex(job->dtype) ? 2 : 1;
    const ir_value kept = ir_private_array(ir, element_memory_kind(job->dtype),
                                           shape->height * shape->lanes * parts, "sums");
    for (int row = 0; row < shape->height; row++)
        element_store(ir, kept, tile_constant(tile, (int64_t)row * shape->lanes),
                      element_read(ir, sums[row]), 0);
    return kept;
}

/* ---- Storing ---- */

static struct position position_in_tile(const struct tile *tile, ir_value row, ir_value column)
{
    struct ir *ir = tile->job->ir;
    const struct shape *shape = &tile->shape;
    struct position position = {.lanes = shape->lanes, .along = CORRELATE_COLUMNS};
    if (shape->is_line) {
        column = ir_add(ir, column, ir_with(ir, IR_MULTIPLY, row, shape->width));
        row = tile_constant(tile, 0);
    }
    position.index[CORRELATE_BATCH] = tile->first[CORRELATE_BATCH];
    position.index[CORRELATE_ROWS] = ir_add(ir, tile->first[CORRELATE_ROWS], row);
    position.index[CORRELATE_COLUMNS] = ir_add(ir, tile->first[CORRELATE_COLUMNS], column);
    return position;
}

static ir_value exists(const struct tile *tile, struct position position)
{
    struct ir *ir = tile->job->ir;
    return ir_and(ir, ir_less(ir, position.index[CORRELATE_ROWS], tile->extent[CORRELATE_ROWS]),
                  ir_less(ir, position.index[CORRELATE_COLUMNS], tile->extent[CORRELATE_COLUMNS]));
}

/* A row of a block's sums, and what to add to a column to find its own. */
struct row_of_sums {
    ir_value sums;
    ir_value to_sum;
};

static void store_sums(struct job *job, struct position position, void *context)
{
    const struct row_of_sums *row = context;
    const ir_value index = ir_add(job->ir, row->to_sum, position.index[CORRELATE_COLUMNS]);
    job_store(job, position,
              element_load(job->ir, job->dtype, row->sums, index, position.lanes, 0));
}

/* A loop keeps to one copy of what is fused after the sums. */
static void store_block(const struct tile *tile, ir_value top, ir_value left, ir_value sums)
{
    struct job *job = tile->job;
    struct ir *ir = job->ir;
    const ir_value row = ir_for(ir, "row", tile_constant(tile, 0),
                                tile_constant(tile, tile->shape.height), tile_constant(tile, 1));
    const struct position position = position_in_tile(tile, ir_add(ir, top, row), left);
    const ir_value start = ir_with(ir, IR_MULTIPLY, row, position.lanes);
    struct row_of_sums own = {sums, ir_subtract(ir, start, position.index[CORRELATE_COLUMNS])};
    ir_if(ir, exists(tile, position));
    if (position.lanes == 1)
        job_store(job, position, element_load(ir, job->dtype, sums, row, 1, 0));
    else
        job_visit_lanes(job, JOB_RESULTS, position, tile->extent[CORRELATE_COLUMNS], store_sums,
                        &own);
    ir_end(ir);
    ir_end(ir);
}

static ir_value left_in(const struct tile *tile, int dimension)
{
    return ir_subtract(tile->job->ir, tile->extent[dimension], tile->first[dimension]);
}

/* A line's columns are folded into the tile's rows, the last of which may be partly filled. */
static ir_value rows_with_results(const struct tile *tile, ir_value columns_left)
{
    struct ir *ir = tile->job->ir;
    const struct shape *shape = &tile->shape;
    if (!shape->is_line)
        return ir_with(ir, IR_MINIMUM, left_in(tile, CORRELATE_ROWS), tile_rows(shape));
    const ir_value columns = ir_with(ir, IR_MINIMUM, columns_left, tile_columns(shape));
    return tile_divide(tile, ir_with(ir, IR_ADD, columns, shape->width - 1), shape->width).quotient;
}

/* The loops end with the array. With a test for each block instead, PoCL 7 gets the sums of a block
 * wrong if it has passed over the one before. */
static void compute_blocks(const struct tile *tile)
{
    struct ir *ir = tile->job->ir;
    const struct shape *shape = &tile->shape;
    const int items = tile_group_size(tile->job, shape);
    const int across = (int)smaller(items, shape->width);
    const struct division own = tile_divide(tile, tile_item(tile), across);
    const ir_value columns = left_in(tile, CORRELATE_COLUMNS);
    const ir_value rows = rows_with_results(tile, columns);
    const ir_value top = ir_for(ir, "top", ir_with(ir, IR_MULTIPLY, own.quotient, shape->height),
                                rows, tile_constant(tile, (int64_t)items / across * shape->height));
    const ir_value left =
        ir_for(ir, "left", own.remainder, ir_with(ir, IR_MINIMUM, columns, shape->width),
               tile_constant(tile, (int64_t)across * shape->lanes));
    store_block(tile, top, left, sum_block(tile, top, left));
    ir_end(ir);
    ir_end(ir);
}

/* ---- The kernel ---- */

void skeleton_correlate(struct job *job)
{
    struct tile tile = {job, .shape = correlate_shape(job)};
    const struct shape *shape = &tile.shape;
    if (!job->target->is_gpu)
        job_widen_indices(job);
    struct ir *ir = job_begin(job, "correlate", tile_group_size(job, shape));
    const int64_t tiles = find_tile(&tile);
    tile.window_columns = job_size(job, "window_width", shape->window.columns);
    tile.cells =
        element_local_array(ir, job->dtype, FRAME_MARGIN + (int)frame_cells(shape), "cells");
    tile.weights = element_local_array(ir, job->dtype, (int)weight_capacity(shape), "weights");
    correlate_fill(&tile);
    compute_blocks(&tile);
    job_launch(job, tiles);
}
