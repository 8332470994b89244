/* Maps: every position is computed and stored by itself.
 *
 * The space is walked flat, so that stores are always contiguous, whatever the shape. On a GPU each
 * work-item takes one vector. Its lanes are adjacent if every access is then aligned; otherwise
 * they lie a work-group apart, which keeps the accesses of neighbouring work-items coalesced at any
 * offset. On a CPU each work-item takes a long run of vectors.
 *
 * If a load is contiguous down the rows instead, the space is walked in square blocks, which that
 * load reads by columns and transposes in registers.
 */
#include "kernels/skeletons.h"

#include "support/integers.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_LEAST_LANES = 4,
    CPU_RUNS_PER_UNIT = 16,
    CPU_SHORTEST_RUN = 1 << 14,
    GPU_BLOCK_COLUMNS = 8, /* work-items side by side: with 16 bytes each, one cache line */
    CPU_TILE_BLOCKS = 4,
    BLOCK_COST = 400, /* a block repeats the body for each of its rows */
};

static void store(struct job *job, struct position position, void *context)
{
    (void)context;
    job_store(job, position, (struct element){0});
}

static int gpu_lanes(const struct job *job, const struct layout *layout)
{
    return (int)clamped(job->target->vector_bytes / larger(layout->widest_access_bytes, 1), 1,
                        IR_MAX_LANES);
}

static int cpu_lanes(const struct job *job, const struct layout *layout)
{
    return (int)clamped(2 * job->target->vector_bytes / layout->widest_bytes, 4, IR_MAX_LANES);
}

static void map_on_gpu(struct job *job, const struct layout *layout)
{
    const int group_size = (int)smaller(GPU_GROUP_SIZE, job->target->max_group_size);
    struct position position = {.lanes = gpu_lanes(job, layout), .along = MAP_COLUMNS};
    position.aligned = layout->aligned_lanes >= position.lanes && layout->scattered_bytes == 0;
    if (!position.aligned) {
        position.lanes = (int)larger(position.lanes, GPU_LEAST_LANES);
        position.lane_step = group_size;
    }
    const int64_t group_span = (int64_t)group_size * position.lanes;

    struct ir *ir = job_begin(job, "map", group_size);
    const ir_value count = job_size(job, "count", job->extent[MAP_COLUMNS]);
    const ir_value start = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), group_span);
    const ir_value offset = ir_with(ir, IR_MULTIPLY, ir_local_id(ir, job->index_kind),
                                    position.aligned ? position.lanes : 1);
    position.index[MAP_COLUMNS] = ir_name(ir, ir_add(ir, start, offset), "i");
    job_visit_lanes(job, JOB_RESULTS, position, count, store, NULL);
    job_launch(job, divide_up(job->extent[MAP_COLUMNS], group_span));
}

static void map_on_cpu(struct job *job, const struct layout *layout)
{
    const int64_t count = job->extent[MAP_COLUMNS];
    const int64_t share = count / ((int64_t)job->target->compute_units * CPU_RUNS_PER_UNIT);
    const int64_t run = round_up(larger(share, CPU_SHORTEST_RUN), CPU_SHORTEST_RUN);
    struct position position = {
        .lanes = cpu_lanes(job, layout), .along = MAP_COLUMNS, .aligned = true};

    struct ir *ir = job_begin(job, "map", 1);
    const ir_value length = job_size(job, "run", run);
    const ir_value start =
        ir_name(ir, ir_multiply(ir, ir_group_id(ir, job->index_kind), length), "start");
    const ir_value past = ir_add(ir, start, length);
    const ir_value end =
        ir_name(ir, ir_binary(ir, IR_MINIMUM, past, job_size(job, "count", count)), "end");
    position.index[MAP_COLUMNS] =
        ir_for(ir, "i", start, end, ir_integer_like(ir, start, position.lanes));
    job_visit_lanes(job, JOB_RESULTS, position, end, store, NULL);
    ir_end(ir);
    job_launch(job, divide_up(count, run));
}

/* ---- Transposes ---- */

/* Opens a loop from the position's index in one dimension, up to `length` further or to `end`. */
static void loop_within(struct ir *ir, struct position *position, int dimension, int length,
                        int step, ir_value end)
{
    const ir_value first = position->index[dimension];
    const ir_value limit = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, first, length), end);
    position->index[dimension] = ir_for(ir, dimension == MAP_ROWS ? "i" : "j", first, limit,
                                        ir_integer_like(ir, first, step));
}

static void store_block(struct job *job, struct position position, ir_value rows, ir_value columns)
{
    struct ir *ir = job->ir;
    const int side = position.lanes;
    const ir_value rows_fit =
        ir_less(ir, ir_with(ir, IR_ADD, position.index[MAP_ROWS], side - 1), rows);
    const ir_value columns_fit =
        ir_less(ir, ir_with(ir, IR_ADD, position.index[MAP_COLUMNS], side - 1), columns);
    ir_if(ir, ir_and(ir, rows_fit, columns_fit));
    for (position.row = 0; position.row < side; position.row++)
        store(job, position, NULL);
    ir_else(ir);
    position.in_block = false;
    position.lanes = 1;
    loop_within(ir, &position, MAP_ROWS, side, 1, rows);
    loop_within(ir, &position, MAP_COLUMNS, side, 1, columns);
    store(job, position, NULL);
    ir_end(ir);
    ir_end(ir);
    ir_end(ir);
}

/* Gives each work-group a tile, and sets the position to its corner. Returns how many there are. */
static int64_t place_tile(struct job *job, struct position *position, int tile_rows,
                          int tile_columns)
{
    static const char *const names[] = {"planes", "row_tiles", "middle", "column_tiles"};
    const int spans[] = {
        [MAP_PLANES] = 1, [MAP_ROWS] = tile_rows, [MAP_MIDDLE] = 1, [MAP_COLUMNS] = tile_columns};
    ir_value rest = ir_group_id(job->ir, job->index_kind);
    int64_t tiles = 1;
    for (int dimension = MAP_COLUMNS; dimension >= 0; dimension--) {
        if (job->extent[dimension] == 1)
            continue;
        const int64_t count = divide_up(job->extent[dimension], spans[dimension]);
        const struct division division = job_divide(job, rest, names[dimension], count);
        position->index[dimension] =
            ir_with(job->ir, IR_MULTIPLY, division.remainder, spans[dimension]);
        rest = division.quotient;
        tiles *= count;
    }
    return tiles;
}

static void transpose(struct job *job, const struct layout *layout)
{
    const bool is_gpu = job->target->is_gpu;
    int side =
        is_gpu ? (int)clamped(gpu_lanes(job, layout), 2, 8)
               : (int)clamped(job->target->vector_bytes / layout->widest_bytes, 2, IR_MAX_LANES);
    while (side > 2 && side * layout->cost > BLOCK_COST)
        side /= 2;
    const int group_size =
        is_gpu ? (int)smaller(GPU_GROUP_SIZE / 2, job->target->max_group_size) : 1;
    const int block_columns = is_gpu ? GPU_BLOCK_COLUMNS : CPU_TILE_BLOCKS;
    const int block_rows = is_gpu ? group_size / block_columns : CPU_TILE_BLOCKS;

    struct ir *ir = job_begin(job, "transposing_map", group_size);
    struct position position = {
        .lanes = side, .along = MAP_COLUMNS, .aligned = true, .in_block = true, .across = MAP_ROWS};
    const int64_t tiles = place_tile(job, &position, block_rows * side, block_columns * side);
    const ir_value rows = job_size(job, "rows", job->extent[MAP_ROWS]);
    const ir_value columns = job_size(job, "columns", job->extent[MAP_COLUMNS]);
    if (is_gpu) {
        const ir_value item = ir_local_id(ir, job->index_kind);
        const ir_value down =
            ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_DIVIDE, item, block_columns), side);
        const ir_value across =
            ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_REMAINDER, item, block_columns), side);
        position.index[MAP_ROWS] = ir_name(ir, ir_add(ir, position.index[MAP_ROWS], down), "row");
        position.index[MAP_COLUMNS] =
            ir_name(ir, ir_add(ir, position.index[MAP_COLUMNS], across), "column");
        store_block(job, position, rows, columns);
    } else {
        loop_within(ir, &position, MAP_ROWS, block_rows * side, side, rows);
        loop_within(ir, &position, MAP_COLUMNS, block_columns * side, side, columns);
        store_block(job, position, rows, columns);
        ir_end(ir);
        ir_end(ir);
    }
    job_launch(job, tiles);
}

void skeleton_map(struct job *job)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, MAP_COLUMNS);
    if (job->extent[MAP_ROWS] > 1)
        transpose(job, &layout);
    else if (job->target->is_gpu)
        map_on_gpu(job, &layout);
    else
        map_on_cpu(job, &layout);
}
