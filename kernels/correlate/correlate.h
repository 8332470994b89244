/* What the parts of the correlation's skeleton share. See correlate.c. */
#ifndef KERNELS_CORRELATE_CORRELATE_H
#define KERNELS_CORRELATE_CORRELATE_H

#include "kernels/routines.h"
#include "support/integers.h"

enum {
    OPERAND_WINDOWS,
    OPERAND_WEIGHTS,
};

enum {
    MOST_HEIGHT = 16,
    MOST_WINDOW_ROWS = 129, /* each is written out */
    HALO_STEP = 8,          /* halos are rounded up, so that similar widths share a kernel */
    /* A vector that is moved back may begin before its row of the frame, over cells of the row
     * before that are past the array's end. The first row needs a margin for that. */
    FRAME_MARGIN = IR_MAX_LANES,
};

/* A tile is `blocks` blocks high, each of `height` rows. If the window is a single row, the tile's
 * rows may instead be pieces of one line, end to end. */
struct shape {
    struct window window;
    int lanes;
    int width;
    int height;
    int blocks;
    bool is_line;
};

/* One work-group's tile. */
struct tile {
    struct job *job;
    struct shape shape;
    ir_value first[CORRELATE_TAPS];
    ir_value extent[CORRELATE_TAPS];
    ir_value window_columns;
    ir_value cells;
    ir_value weights;
    bool is_inner; /* in this branch, each cell of the frame is the first of some result's window */
};

static inline int64_t tile_rows(const struct shape *shape)
{
    return shape->is_line ? 1 : (int64_t)shape->blocks * shape->height;
}

static inline int64_t tile_columns(const struct shape *shape)
{
    return (int64_t)shape->width * (shape->is_line ? shape->blocks * shape->height : 1);
}

static inline int64_t halo_columns(const struct shape *shape)
{
    return round_up(shape->window.columns - 1, larger(HALO_STEP, shape->lanes));
}

/* The frame is the tile with its halo, once for each layer of the window. */
static inline int64_t frame_rows(const struct shape *shape)
{
    return tile_rows(shape) + shape->window.rows - 1;
}

static inline int64_t frame_columns(const struct shape *shape)
{
    return tile_columns(shape) + halo_columns(shape);
}

static inline int64_t frame_cells(const struct shape *shape)
{
    return shape->window.layers * frame_rows(shape) * frame_columns(shape);
}

static inline int64_t weight_capacity(const struct shape *shape)
{
    return shape->window.layers * shape->window.rows * (halo_columns(shape) + 1);
}

static inline ir_value tile_constant(const struct tile *tile, int64_t value)
{
    return ir_integer(tile->job->ir, tile->job->index_kind, value);
}

static inline struct division tile_divide(const struct tile *tile, ir_value index, int64_t divisor)
{
    struct ir *ir = tile->job->ir;
    const enum ir_kind kind = tile->job->index_kind;
    const ir_value quotient =
        ir_convert(ir, ir_with(ir, IR_DIVIDE, ir_convert(ir, index, IR_U32), divisor), kind);
    return (struct division){quotient,
                             ir_subtract(ir, index, ir_with(ir, IR_MULTIPLY, quotient, divisor))};
}

/* ---- shape.c ---- */

struct shape correlate_shape(const struct job *job);
int tile_group_size(const struct job *job, const struct shape *shape);
/* The work-item's place in its group. */
ir_value tile_item(const struct tile *tile);
/* Opens a loop in which the work-group covers [0, count), so many places for each work-item. */
ir_value tile_share_out(const struct tile *tile, const char *name, ir_value count, int places);

/* ---- fill.c ---- */

/* Copies the tile's frame and the weights to local memory. */
void correlate_fill(const struct tile *tile);

#endif
