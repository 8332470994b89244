/* Permutes: maps in which some operands lie along the rows, while the results lie along the
 * columns.
 *
 * The space is cut into tiles. Those operands are loaded down a tile's rows and turned over, and
 * everything else is done along its columns, so that all accesses are contiguous. A GPU turns a
 * tile over in local memory, and a CPU turns small blocks of it over in registers.
 */
#include "kernels/permute.h"

#include "support/integers.h"

enum {
    GPU_FEW_TILES = 8,
    CPU_TILE_BLOCKS = 4,
    CPU_SMALL_SIDE = 4,
    CPU_SMALL_SIDE_BYTES = 8,
    REPEATED_COST = 600, /* the body is repeated for each cell of a work-item, or row of a block */
};

/* Tiles that share cache lines should run close together. On a GPU, a few tiles of rows therefore
 * come before the next columns. */
static int fastest_dimension(const struct job *job, const struct permute_grid *grid)
{
    const int64_t rows = job->extent[PERMUTE_ROWS];
    const bool has_few = rows <= (int64_t)GPU_FEW_TILES * grid->step[PERMUTE_ROWS] &&
                         rows < job->extent[PERMUTE_COLUMNS];
    return job->target->is_gpu && has_few ? PERMUTE_ROWS : PERMUTE_COLUMNS;
}

static int other_dimension(int dimension)
{
    return dimension == PERMUTE_ROWS ? PERMUTE_COLUMNS : PERMUTE_ROWS;
}

int64_t permute_place_tile(struct job *job, struct permute_grid *grid)
{
    static const char *const names[][2] = {
        {"planes", "planes"}, {"rows", "row_tiles"}, {"columns", "column_tiles"}};
    const int fastest = fastest_dimension(job, grid);
    const int order[] = {fastest, other_dimension(fastest), PERMUTE_PLANES};
    ir_value rest = ir_group_id(job->ir, job->index_kind);
    int64_t tiles = 1;
    for (size_t turn = 0; turn < COUNT_OF(order); turn++) {
        const int i = order[turn];
        const int overlap = i == PERMUTE_COLUMNS ? grid->overlap : 0;
        const int64_t count = divide_up(larger(job->extent[i] - overlap, 1), grid->step[i]);
        struct division division = {.remainder = rest};
        if (i != PERMUTE_PLANES)
            division = job_divide(job, rest, names[i][1], count);
        grid->corner.index[i] = ir_with(job->ir, IR_MULTIPLY, division.remainder, grid->step[i]);
        grid->extent[i] = job_size(job, names[i][0], job->extent[i]);
        rest = division.quotient;
        tiles *= count;
    }
    return tiles;
}

int permute_repeats(struct job *job, int most)
{
    const int cost = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS).cost;
    return (int)clamped(power_of_two_at_most(REPEATED_COST / larger(cost, 1)), 2, most);
}

/* ---- On a CPU ---- */

/* One row or column of the block at `corner`. */
static struct position line_of_block(struct job *job, struct position corner, int along, int line,
                                     int side)
{
    const int across = other_dimension(along);
    corner.index[across] = ir_with(job->ir, IR_ADD, corner.index[across], line);
    corner.along = along;
    corner.lanes = side;
    corner.aligned = job->extent[along] % side == 0;
    return corner;
}

static void store_block(struct job *job, struct position corner, int side)
{
    struct element lines[PERMUTE_MAX_OPERANDS][IR_MAX_LANES] = {0};
    for (int i = 0; i < job->operand_count; i++) {
        for (int column = 0; column < side; column++)
            lines[i][column] =
                job_load(job, i, line_of_block(job, corner, PERMUTE_ROWS, column, side));
        element_interleave(job->ir, lines[i], side);
    }
    for (int row = 0; row < side; row++) {
        for (int i = 0; i < job->operand_count; i++)
            job_give_operand(job, i, lines[i][row]);
        job_store(job, line_of_block(job, corner, PERMUTE_COLUMNS, row, side), (struct element){0});
    }
}

/* Opens a loop over a tile's blocks along one dimension, and gives the place of each. The last
 * block overlaps the one before, so a tile too small for a block leaves its cells to its neighbour.
 */
static ir_value loop_over_blocks(struct ir *ir, const struct permute_grid *grid, int along,
                                 int side)
{
    const ir_value first = grid->corner.index[along];
    const ir_value next = ir_with(ir, IR_ADD, first, grid->step[along]);
    const ir_value last = ir_with(ir, IR_SUBTRACT, grid->extent[along], side);
    const ir_value end = ir_select(ir, ir_less(ir, last, next), grid->extent[along], next);
    const ir_value step =
        ir_for(ir, "step", first, ir_select(ir, ir_less(ir, last, first), first, end),
               ir_integer_like(ir, first, side));
    return ir_name(ir, ir_binary(ir, IR_MINIMUM, step, last),
                   along == PERMUTE_ROWS ? "row" : "column");
}

/* The cells that blocks of this side compute, counting those that overlap. */
static int64_t cells_in_blocks(const struct job *job, int side)
{
    return round_up(job->extent[PERMUTE_ROWS], side) * round_up(job->extent[PERMUTE_COLUMNS], side);
}

/* Smaller blocks take more shuffles for each cell, so they must save a fifth of the cells. */
static int block_side(struct job *job)
{
    const int widest = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS).widest_bytes;
    const int64_t shorter = smaller(job->extent[PERMUTE_ROWS], job->extent[PERMUTE_COLUMNS]);
    const int64_t most = smaller(job->target->vector_bytes / widest, power_of_two_at_most(shorter));
    int side = permute_repeats(job, (int)clamped(most, 2, IR_MAX_LANES));
    while (side > CPU_SMALL_SIDE && side * widest >= CPU_SMALL_SIDE_BYTES * 2 &&
           4 * cells_in_blocks(job, side) > 5 * cells_in_blocks(job, side / 2))
        side /= 2;
    return side;
}

static void permute_on_cpu(struct job *job)
{
    const int side = block_side(job);
    const int length = CPU_TILE_BLOCKS * IR_MAX_LANES;
    struct permute_grid grid = {.step = {1, length, length}};
    struct ir *ir = job_begin(job, "permute", 1);
    const int64_t tiles = permute_place_tile(job, &grid);

    struct position block = grid.corner;
    block.index[PERMUTE_ROWS] = loop_over_blocks(ir, &grid, PERMUTE_ROWS, side);
    block.index[PERMUTE_COLUMNS] = loop_over_blocks(ir, &grid, PERMUTE_COLUMNS, side);
    store_block(job, block, side);
    ir_end(ir);
    ir_end(ir);
    job_launch(job, tiles);
}

void skeleton_permute(struct job *job)
{
    if (job->target->is_gpu)
        permute_on_gpu(job);
    else
        permute_on_cpu(job);
}
