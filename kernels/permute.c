/* Permutes: maps in which some operands lie along the rows, while the results lie along the
 * columns.
 *
 * The space is cut into tiles. Those operands are loaded down a tile's rows and turned over, and
 * everything else is done along its columns, so that all accesses are contiguous. A GPU turns a
 * tile over in local memory, and a CPU turns small blocks of it over in registers.
 */
#include "kernels/skeletons.h"

#include "kernels/turntable.h"
#include "support/integers.h"

enum {
    GPU_GROUP_SIZE = 512,
    GPU_TILE_ROWS = 64,
    GPU_CELLS = 8, /* for each work-item; twice as many if they are bytes */
    GPU_FEW_TILES = 8,
    WORD_BYTES = 4,
    CPU_TILE_BLOCKS = 4,
    REPEATED_COST = 600, /* the body is repeated for each cell of a work-item, or row of a block */
};

struct tile {
    int length[PERMUTE_COLUMNS + 1];
    ir_value extent[PERMUTE_COLUMNS + 1];
    struct position corner;

    /* On a GPU. */
    int items;                      /* for each layer of the depth */
    int lanes[PERMUTE_COLUMNS + 1]; /* when that dimension is the faster */
    int along_table;                /* the dimension that is contiguous in local memory */
};

/* Tiles that share cache lines should run close together. On a GPU, a few tiles of rows therefore
 * come before the next columns. */
static int fastest_dimension(const struct job *job, const struct tile *tile)
{
    const int64_t rows = job->extent[PERMUTE_ROWS];
    const bool has_few = rows <= (int64_t)GPU_FEW_TILES * tile->length[PERMUTE_ROWS] &&
                         rows < job->extent[PERMUTE_COLUMNS];
    return job->target->is_gpu && has_few ? PERMUTE_ROWS : PERMUTE_COLUMNS;
}

static int other_dimension(int dimension)
{
    return dimension == PERMUTE_ROWS ? PERMUTE_COLUMNS : PERMUTE_ROWS;
}

/* Finds this work-group's tile, and returns how many there are. */
static int64_t place_tile(struct job *job, struct tile *tile)
{
    static const char *const names[][2] = {
        {"planes", "planes"}, {"rows", "row_tiles"}, {"columns", "column_tiles"}};
    const int fastest = fastest_dimension(job, tile);
    const int order[] = {fastest, other_dimension(fastest), PERMUTE_PLANES};
    ir_value rest = ir_group_id(job->ir, job->index_kind);
    int64_t tiles = 1;
    for (size_t turn = 0; turn < COUNT_OF(order); turn++) {
        const int i = order[turn];
        const int64_t count = divide_up(job->extent[i], tile->length[i]);
        struct division division = {.remainder = rest};
        if (i != PERMUTE_PLANES)
            division = job_divide(job, rest, names[i][1], count);
        tile->corner.index[i] = ir_with(job->ir, IR_MULTIPLY, division.remainder, tile->length[i]);
        tile->extent[i] = job_size(job, names[i][0], job->extent[i]);
        rest = division.quotient;
        tiles *= count;
    }
    return tiles;
}

static int repeats_that_fit(struct job *job, int most)
{
    const int cost = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS).cost;
    return (int)clamped(power_of_two_at_most(REPEATED_COST / larger(cost, 1)), 2, most);
}

/* ---- On a GPU ---- */

struct cell {
    struct position position;
    struct turntable_place place;
};

/* Counts through the tile with `fast` as the faster dimension, and the depth faster still. Cells
 * past the edge of the space repeat its last vectors: storing a value twice is cheaper than the
 * branches to avoid it. */
static struct cell cell_at(struct job *job, const struct tile *tile, int fast, int first)
{
    struct ir *ir = job->ir;
    const int64_t depth = job->extent[PERMUTE_DEPTH];
    const ir_value id = ir_local_id(ir, IR_U32);
    const ir_value item =
        ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_DIVIDE, id, depth), tile->lanes[fast]);
    struct cell cell = {.position = tile->corner};
    cell.position.along = fast;
    cell.position.lanes = tile->lanes[fast];
    cell.position.aligned = job->extent[fast] % tile->lanes[fast] == 0;
    cell.position.index[PERMUTE_DEPTH] = cell.place.layer =
        ir_convert(ir, ir_with(ir, IR_REMAINDER, id, depth), job->index_kind);
    for (int i = PERMUTE_ROWS; i <= PERMUTE_COLUMNS; i++) {
        const enum ir_op part = i == fast ? IR_REMAINDER : IR_DIVIDE;
        const int shared = i == fast ? first % tile->length[fast] : first / tile->length[fast];
        const ir_value own =
            ir_convert(ir, ir_with(ir, part, item, tile->length[fast]), job->index_kind);
        const ir_value index = ir_with(ir, IR_ADD, ir_add(ir, tile->corner.index[i], own), shared);
        const int lanes = tile->lanes[i];
        const ir_value lane =
            ir_with(ir, IR_AND, ir_with(ir, IR_ADD, own, shared % lanes), lanes - 1);
        const ir_value last = ir_add(ir, ir_with(ir, IR_SUBTRACT, tile->extent[i], lanes), lane);
        cell.position.index[i] = ir_binary(ir, IR_MINIMUM, index, last);
        *(i == tile->along_table ? &cell.place.column : &cell.place.row) =
            ir_with(ir, IR_ADD, own, shared);
    }
    return cell;
}

static int64_t cells_that_fit(const struct job *job)
{
    int64_t cell_bytes = 0;
    for (int i = 0; i < job->operand_count; i++)
        cell_bytes += element_local_bytes(job->operands[i].dtype) * job->extent[PERMUTE_DEPTH];
    return power_of_two_at_most(job->target->local_bytes * 3 / 4 / larger(cell_bytes, 1));
}

/* One instruction for each byte would be the limit, so bytes are loaded a word at a time. */
static bool loads_words(const struct job *job)
{
    for (int i = 0; i < job->operand_count; i++) {
        if (dtypes[job->operands[i].dtype].bytes > 1)
            return false;
    }
    return job->extent[PERMUTE_DEPTH] == 1 && job->extent[PERMUTE_ROWS] > 2 * WORD_BYTES;
}

/* Bytes have longer rows, unless those would leave much more of the last tile empty. */
static int64_t usual_rows(const struct job *job, bool has_bytes)
{
    const int64_t rows = job->extent[PERMUTE_ROWS];
    const int64_t longer = 2 * (int64_t)GPU_TILE_ROWS;
    const bool wastes = 8 * (round_up(rows, longer) - round_up(rows, GPU_TILE_ROWS)) > rows;
    return has_bytes && job->extent[PERMUTE_DEPTH] == 1 && !wastes ? longer : GPU_TILE_ROWS;
}

static struct tile shape_gpu_tile(struct job *job)
{
    const int64_t depth = job->extent[PERMUTE_DEPTH];
    const bool has_bytes = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS).widest_access_bytes == 1;
    /* Bytes that go singly need more of them under way, from fewer work-items. */
    const int thinning = has_bytes && !loads_words(job) ? 2 : 1;
    const int64_t most_items =
        smaller(power_of_two_at_most(job->target->max_group_size / depth), cells_that_fit(job));
    const int64_t items =
        smaller(power_of_two_at_least(GPU_GROUP_SIZE / thinning / depth), most_items);
    const int repeats = repeats_that_fit(job, GPU_CELLS * thinning * (has_bytes ? 2 : 1));
    const int64_t cells = smaller(cells_that_fit(job), items * repeats);
    const int64_t rows = smaller(clamped(cells / 16, 1, usual_rows(job, has_bytes)),
                                 power_of_two_at_least(job->extent[PERMUTE_ROWS]));
    const int64_t columns =
        smaller(cells / rows, power_of_two_at_least(job->extent[PERMUTE_COLUMNS]));

    const bool has_words =
        loads_words(job) && cells >= WORD_BYTES * items && rows >= 4 * WORD_BYTES;
    return (struct tile){.length = {1, (int)(cells / columns), (int)columns},
                         .items = (int)items,
                         .lanes = {1, has_words ? WORD_BYTES : 1, 1},
                         .along_table = has_words ? PERMUTE_ROWS : PERMUTE_COLUMNS};
}

static void permute_on_gpu(struct job *job)
{
    struct tile tile = shape_gpu_tile(job);
    const int depth = (int)job->extent[PERMUTE_DEPTH];
    const int items = tile.items;
    const int cells = tile.length[PERMUTE_ROWS] * tile.length[PERMUTE_COLUMNS];
    struct ir *ir = job_begin(job, "permute", items * depth);
    const int64_t tiles = place_tile(job, &tile);

    struct turntable turned[PERMUTE_MAX_OPERANDS];
    for (int i = 0; i < job->operand_count; i++) {
        const int width = tile.length[tile.along_table];
        turned[i] =
            (struct turntable){job->operands[i].dtype, cells / width, width, .depth = depth};
        turntable_open(&turned[i], ir, "turned");
        for (int first = 0; first < cells; first += items * tile.lanes[PERMUTE_ROWS]) {
            const struct cell cell = cell_at(job, &tile, PERMUTE_ROWS, first);
            turntable_put(&turned[i], cell.place, job_load(job, i, cell.position));
        }
    }
    ir_barrier(ir);
    for (int first = 0; first < cells; first += items) {
        const struct cell cell = cell_at(job, &tile, PERMUTE_COLUMNS, first);
        for (int i = 0; i < job->operand_count; i++)
            job_give_operand(job, i, turntable_get(&turned[i], cell.place));
        job_store(job, cell.position, (struct element){0});
    }
    job_launch(job, tiles);
}

/* ---- On a CPU ---- */

/* Interleaving the first half of the vectors with the second, once for each bit, transposes them.
 */
static void turn_over(struct ir *ir, struct element *vectors, int side)
{
    int picks[2][IR_MAX_LANES];
    for (int lane = 0; lane < side; lane++) {
        picks[0][lane] = lane / 2 + (lane % 2) * side;
        picks[1][lane] = picks[0][lane] + side / 2;
    }
    for (int width = 1; width < side; width *= 2) {
        struct element mixed[IR_MAX_LANES];
        for (int i = 0; i < side; i++)
            mixed[i] =
                element_shuffle(ir, vectors[i / 2], vectors[i / 2 + side / 2], picks[i % 2], side);
        for (int i = 0; i < side; i++)
            vectors[i] = mixed[i];
    }
}

/* One row or column of the block at `corner`. */
static struct position line_of_block(struct ir *ir, struct position corner, int along, int line,
                                     int side)
{
    const int across = other_dimension(along);
    corner.index[across] = ir_with(ir, IR_ADD, corner.index[across], line);
    corner.along = along;
    corner.lanes = side;
    corner.aligned = true;
    return corner;
}

static void store_block(struct job *job, struct position corner, int side)
{
    struct element lines[PERMUTE_MAX_OPERANDS][IR_MAX_LANES] = {0};
    for (int i = 0; i < job->operand_count; i++) {
        for (int column = 0; column < side; column++)
            lines[i][column] =
                job_load(job, i, line_of_block(job->ir, corner, PERMUTE_ROWS, column, side));
        turn_over(job->ir, lines[i], side);
    }
    for (int row = 0; row < side; row++) {
        for (int i = 0; i < job->operand_count; i++)
            job_give_operand(job, i, lines[i][row]);
        job_store(job, line_of_block(job->ir, corner, PERMUTE_COLUMNS, row, side),
                  (struct element){0});
    }
}

/* Opens two loops, over a square of the space that starts at `corner`. */
static struct position loop_over_square(struct ir *ir, const struct tile *tile,
                                        struct position corner, int side, int step)
{
    for (int i = PERMUTE_ROWS; i <= PERMUTE_COLUMNS; i++) {
        const ir_value first = corner.index[i];
        const ir_value end =
            ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, first, side), tile->extent[i]);
        corner.index[i] = ir_for(ir, i == PERMUTE_ROWS ? "row" : "column", first, end,
                                 ir_integer_like(ir, first, step));
    }
    return corner;
}

static void permute_on_cpu(struct job *job)
{
    const int widest = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS).widest_bytes;
    const int side =
        repeats_that_fit(job, (int)clamped(job->target->vector_bytes / widest, 2, IR_MAX_LANES));
    const int length = CPU_TILE_BLOCKS * IR_MAX_LANES;
    struct tile tile = {.length = {1, length, length}};
    struct ir *ir = job_begin(job, "permute", 1);
    const int64_t tiles = place_tile(job, &tile);

    const struct position block = loop_over_square(ir, &tile, tile.corner, length, side);
    ir_value is_whole = ir_integer(ir, IR_BOOL, true);
    for (int i = PERMUTE_ROWS; i <= PERMUTE_COLUMNS; i++)
        is_whole =
            ir_and(ir, is_whole,
                   ir_less(ir, ir_with(ir, IR_ADD, block.index[i], side - 1), tile.extent[i]));
    ir_if(ir, is_whole);
    store_block(job, block, side);
    ir_else(ir);
    store_block(job, loop_over_square(ir, &tile, block, side, 1), 1);
    for (int open = 0; open < 5; open++)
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
