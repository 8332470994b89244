/* The shape of a correlation's tiles. The figures were found on an H100, and with PoCL on x86. */
#include "kernels/correlate/correlate.h"

#include "kernels/walk.h"

enum {
    LEAST_HEIGHT = 4,
    VARIANT_ROWS = MOST_WINDOW_ROWS + 1,
    LONG_LINE = 256,
    GPU_WIDTH = 64,
    CPU_BYTES = 1 << 18, /* a frame stays in the second-level cache */
    CPU_HEIGHT = 8,      /* two multipliers, each busy for four cycles */
    CPU_WIDTH = 256,
    CPU_BLOCKS = 4,
    CPU_LINE_BLOCKS = 32,
};

int correlate_variant(struct window window)
{
    return (int)(window.columns * VARIANT_ROWS + window.rows);
}

static struct window window_of(const struct job *job)
{
    struct window window = {.rows = job->variant % VARIANT_ROWS,
                            .columns = job->variant / VARIANT_ROWS};
    window.layers = job->extent[CORRELATE_TAPS] / window.rows / window.columns;
    return window;
}

static bool has_room(const struct target *target, kiln_dtype dtype, const struct shape *shape)
{
    const int64_t cells = FRAME_MARGIN + frame_cells(shape) + weight_capacity(shape);
    return cells * element_local_bytes(dtype) <= smaller(target->local_bytes, CPU_BYTES);
}

static struct shape smallest_shape(const struct target *target, kiln_dtype dtype,
                                   struct window window)
{
    const int lanes =
        target->is_gpu ? 1 : (int)smaller(target->vector_bytes / dtypes[dtype].bytes, IR_MAX_LANES);
    return (struct shape){window, lanes, target->is_gpu ? WARP_SIZE : lanes, LEAST_HEIGHT,
                          .blocks = 1};
}

bool correlate_fits(const struct target *target, kiln_dtype dtype, struct window window)
{
    const struct shape shape = smallest_shape(target, dtype, window);
    return window.rows <= MOST_WINDOW_ROWS && window.columns <= target->local_bytes &&
           window.layers <= target->local_bytes && has_room(target, dtype, &shape);
}

/* Doubles one of the shape's lengths while that stays within `most` and the frame has room. */
static void grow(const struct job *job, struct shape *shape, int *length, int64_t most)
{
    while (*length < most) {
        *length *= 2;
        if (!has_room(job->target, job->dtype, shape)) {
            *length /= 2;
            return;
        }
    }
}

static int most_blocks(const struct target *target, const struct shape *shape)
{
    if (target->is_gpu)
        return walk_group_size(target) / shape->width;
    return shape->is_line ? CPU_LINE_BLOCKS : CPU_BLOCKS;
}

struct shape correlate_shape(const struct job *job)
{
    const bool is_gpu = job->target->is_gpu;
    const int64_t columns = job->extent[CORRELATE_COLUMNS];
    int64_t rows = job->extent[CORRELATE_ROWS];
    struct shape shape = smallest_shape(job->target, job->dtype, window_of(job));
    shape.is_line = shape.window.rows == 1 && (columns > LONG_LINE || rows == 1);
    if (shape.is_line)
        rows = divide_up(columns, shape.width);

    const int64_t words = divide_up(dtypes[job->dtype].bytes, 4);
    grow(job, &shape, &shape.height, smaller(is_gpu ? MOST_HEIGHT / words : CPU_HEIGHT, rows));
    if (!shape.is_line)
        grow(job, &shape, &shape.width, smaller(is_gpu ? GPU_WIDTH : CPU_WIDTH, columns));
    grow(job, &shape, &shape.blocks,
         smaller(most_blocks(job->target, &shape), divide_up(rows, shape.height)));
    return shape;
}

int tile_group_size(const struct job *job, const struct shape *shape)
{
    return (int)smaller(walk_group_size(job->target), (int64_t)shape->blocks * shape->width);
}

ir_value tile_item(const struct tile *tile)
{
    const bool is_alone = tile_group_size(tile->job, &tile->shape) == 1;
    return is_alone ? tile_constant(tile, 0) : ir_local_id(tile->job->ir, tile->job->index_kind);
}

ir_value tile_share_out(const struct tile *tile, const char *name, ir_value count, int places)
{
    const int64_t step = (int64_t)tile_group_size(tile->job, &tile->shape) * places;
    return ir_for(tile->job->ir, name, tile_item(tile), count, tile_constant(tile, step));
}
