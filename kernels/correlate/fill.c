/* Fills a correlation's local memory. Its windows overlap, so each cell is read through one. */
#include "kernels/correlate/correlate.h"

enum {
    GPU_LOADS = 8 /* that a work-item has in flight */
};

/* A cell lies in the window of the nearest result, at some shift. One that no window has is moved
 * back to the last. */
struct source {
    ir_value place;
    ir_value shift;
};

static struct source source_along(const struct tile *tile, int dimension, ir_value cell,
                                  ir_value window, int lanes)
{
    struct ir *ir = tile->job->ir;
    const ir_value wanted = ir_add(ir, tile->first[dimension], cell);
    if (tile->is_inner)
        return (struct source){wanted, tile_constant(tile, 0)};
    const ir_value last = ir_with(ir, IR_SUBTRACT, tile->extent[dimension], lanes);
    const ir_value place = ir_binary(ir, IR_MINIMUM, wanted, last);
    return (struct source){place, ir_binary(ir, IR_MINIMUM, ir_subtract(ir, wanted, place),
                                            ir_with(ir, IR_SUBTRACT, window, 1))};
}

/* Where a vector of the frame comes from, and what to add to its column to find its cell. */
struct copy {
    const struct tile *tile;
    struct position from;
    ir_value to_cell;
};

static struct copy plan_copy(const struct tile *tile, ir_value line, ir_value across)
{
    struct ir *ir = tile->job->ir;
    const struct shape *shape = &tile->shape;
    const struct division layer = shape->window.layers > 1
                                      ? tile_divide(tile, line, frame_rows(shape))
                                      : (struct division){tile_constant(tile, 0), line};
    const struct source row = source_along(tile, CORRELATE_ROWS, layer.remainder,
                                           tile_constant(tile, shape->window.rows), 1);
    const struct source column =
        source_along(tile, CORRELATE_COLUMNS, across, tile->window_columns, shape->lanes);
    const ir_value window_row =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, layer.quotient, shape->window.rows), row.shift);

    struct copy copy = {tile, .from = {.lanes = shape->lanes, .along = CORRELATE_COLUMNS}};
    copy.from.index[CORRELATE_BATCH] = tile->first[CORRELATE_BATCH];
    copy.from.index[CORRELATE_ROWS] = row.place;
    copy.from.index[CORRELATE_COLUMNS] = column.place;
    copy.from.index[CORRELATE_TAPS] =
        ir_add(ir, ir_multiply(ir, window_row, tile->window_columns), column.shift);
    const ir_value start = ir_with(ir, IR_MULTIPLY, line, frame_columns(shape));
    copy.to_cell = ir_subtract(ir, ir_add(ir, start, column.shift), tile->first[CORRELATE_COLUMNS]);
    return copy;
}

static void copy_cells(struct job *job, struct position from, void *context)
{
    const struct copy *copy = context;
    const ir_value cell = ir_add(job->ir, copy->to_cell, from.index[CORRELATE_COLUMNS]);
    element_store(job->ir, copy->tile->cells, ir_with(job->ir, IR_ADD, cell, FRAME_MARGIN),
                  job_load(job, OPERAND_WINDOWS, from), 0);
}

static void fill_frame_on_cpu(const struct tile *tile)
{
    const struct shape *shape = &tile->shape;
    const int64_t lines = shape->window.layers * frame_rows(shape);
    const ir_value line = tile_share_out(tile, "line", tile_constant(tile, lines), 1);
    const ir_value across =
        tile_share_out(tile, "across", tile_constant(tile, frame_columns(shape)), shape->lanes);
    struct copy copy = plan_copy(tile, line, across);
    job_visit_lanes(tile->job, OPERAND_WINDOWS, copy.from, 0, copy_cells, &copy);
    ir_end(tile->job->ir);
    ir_end(tile->job->ir);
}

static void fill_frame_on_gpu(const struct tile *tile)
{
    struct job *job = tile->job;
    struct ir *ir = job->ir;
    const int64_t count = frame_cells(&tile->shape);
    const ir_value first = tile_share_out(tile, "cell", tile_constant(tile, count), GPU_LOADS);
    ir_value cells[GPU_LOADS];
    struct element values[GPU_LOADS];
    for (int i = 0; i < GPU_LOADS; i++) {
        cells[i] = ir_with(ir, IR_ADD, first, (int64_t)i * tile_group_size(job, &tile->shape));
        const struct division line = tile_divide(tile, ir_with(ir, IR_MINIMUM, cells[i], count - 1),
                                                 frame_columns(&tile->shape));
        values[i] =
            job_load(job, OPERAND_WINDOWS, plan_copy(tile, line.quotient, line.remainder).from);
    }
    for (int i = 0; i < GPU_LOADS; i++) {
        ir_if(ir, ir_with(ir, IR_LESS, cells[i], count));
        element_store(ir, tile->cells, ir_with(ir, IR_ADD, cells[i], FRAME_MARGIN), values[i], 0);
        ir_end(ir);
    }
    ir_end(ir);
}

static ir_value ends_inside(const struct tile *tile, int dimension, int64_t length)
{
    struct ir *ir = tile->job->ir;
    const ir_value end = ir_with(ir, IR_ADD, tile->first[dimension], length);
    return ir_binary(ir, IR_LESS_EQUAL, end, tile->extent[dimension]);
}

/* Finding the cells' shifts takes as long as a dozen products, so inner tiles have code of their
 * own. */
static void fill_frame(struct tile tile)
{
    struct ir *ir = tile.job->ir;
    void (*fill)(const struct tile *) =
        tile.job->target->is_gpu ? fill_frame_on_gpu : fill_frame_on_cpu;
    ir_if(ir, ir_and(ir, ends_inside(&tile, CORRELATE_ROWS, frame_rows(&tile.shape)),
                     ends_inside(&tile, CORRELATE_COLUMNS, frame_columns(&tile.shape))));
    tile.is_inner = true;
    fill(&tile);
    ir_else(ir);
    tile.is_inner = false;
    fill(&tile);
    ir_end(ir);
}

/* They are kept column by column. */
static void fill_weights(const struct tile *tile)
{
    struct job *job = tile->job;
    struct ir *ir = job->ir;
    const int64_t rows = tile->shape.window.rows;
    struct position position = {.index[CORRELATE_BATCH] = tile->first[CORRELATE_BATCH]};
    const ir_value tap =
        tile_share_out(tile, "tap", job_size(job, "taps", job->extent[CORRELATE_TAPS]), 1);
    position.index[CORRELATE_TAPS] = tap;
    const struct division line = job_divide(job, tap, "window_columns", tile->shape.window.columns);
    const struct division layer = tile_divide(tile, line.quotient, rows);
    const ir_value column =
        ir_add(ir, ir_multiply(ir, layer.quotient, tile->window_columns), line.remainder);
    element_store(ir, tile->weights,
                  ir_add(ir, ir_with(ir, IR_MULTIPLY, column, rows), layer.remainder),
                  job_load(job, OPERAND_WEIGHTS, position), 0);
    ir_end(ir);
}

void correlate_fill(const struct tile *tile)
{
    fill_weights(tile);
    fill_frame(*tile);
    if (tile->job->target->is_gpu)
        ir_barrier(tile->job->ir);
}
