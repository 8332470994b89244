/* Permutes on a GPU, which turns each tile over in local memory.
 *
 * Operands are loaded along the rows, and put down in the order of the results. Narrow elements
 * move as vectors on both sides.
 *
 * Memory is written in sectors, and one that two work-groups each write a part of costs far more
 * than a whole one. So where the results' rows do not start at sectors, tiles overlap, and each row
 * is handed from one tile to the next at a sector of its own.
 */
#include "kernels/permute.h"

#include "kernels/turntable.h"
#include "support/integers.h"

enum {
    GROUP_SIZE = 512,
    TILE_ROWS = 64,
    CELLS = 8, /* for each work-item */
    /* Narrow elements need more of them under way, from fewer work-items. */
    NARROW_GROUP_SIZE = 256,
    NARROW_ITEM_BYTES = 64,
    VECTOR_BYTES = 8,
    DEEP_CELL = 8, /* deeper ones are loaded faster in half vectors */
    SHORT_RUN = 128,
    LEAST_SECTORS = 4, /* in a tile's row, if one of them is to be its overlap */
    LONG_LINE_BYTES = 256,
};

struct tile {
    struct permute_grid grid;
    int length[PERMUTE_COLUMNS + 1];
    int lanes[PERMUTE_COLUMNS + 1]; /* of the vectors that run along that dimension */
    int depth;
    int items;  /* for each layer of the depth */
    int sector; /* in elements; 0 unless rows are handed over at sectors */
    struct turntable turned[PERMUTE_MAX_OPERANDS];
};

/* ---- Shaping the tile ---- */

static int widest_operand_bytes(const struct job *job)
{
    int64_t bytes = 1;
    for (int i = 0; i < job->operand_count; i++)
        bytes = larger(bytes, dtypes[job->operands[i].dtype].bytes);
    return (int)bytes;
}

/* Bytes have longer rows, unless those would leave much more of the last tile empty. */
static int64_t usual_rows(const struct job *job, int bytes)
{
    const int64_t rows = job->extent[PERMUTE_ROWS];
    const int64_t longer = 2 * (int64_t)TILE_ROWS;
    const bool wastes = 8 * (round_up(rows, longer) - round_up(rows, TILE_ROWS)) > rows;
    return bytes == 1 && job->extent[PERMUTE_DEPTH] == 1 && !wastes ? longer : TILE_ROWS;
}

static void set_lengths(const struct job *job, int bytes, int64_t cells, struct tile *tile)
{
    const int64_t rows = smaller(clamped(cells / 16, 1, usual_rows(job, bytes)),
                                 power_of_two_at_least(job->extent[PERMUTE_ROWS]));
    const int64_t columns =
        smaller(cells / rows, power_of_two_at_least(job->extent[PERMUTE_COLUMNS]));
    tile->length[PERMUTE_ROWS] = (int)(cells / columns);
    tile->length[PERMUTE_COLUMNS] = (int)columns;
    for (int i = 0; i < job->operand_count; i++)
        tile->turned[i] =
            (struct turntable){job->operands[i].dtype, tile->length[PERMUTE_ROWS], (int)columns,
                               tile->depth, .is_filled_by_vectors = bytes <= NARROW_BYTES};
}

static bool fits(const struct job *job, const struct tile *tile)
{
    int64_t bytes = 0;
    for (int i = 0; i < job->operand_count; i++)
        bytes += turntable_bytes(&tile->turned[i]);
    return bytes <= job->target->local_bytes * 7 / 8;
}

static void choose_lengths(struct job *job, int bytes, struct tile *tile)
{
    const bool is_narrow = bytes <= NARROW_BYTES;
    const int group_size = is_narrow ? NARROW_GROUP_SIZE : GROUP_SIZE;
    const int64_t items = smaller(power_of_two_at_least(group_size / tile->depth),
                                  power_of_two_at_most(job->target->max_group_size / tile->depth));
    int64_t cells = items * permute_repeats(job, is_narrow ? NARROW_ITEM_BYTES / bytes : CELLS);
    set_lengths(job, bytes, cells, tile);
    while (cells > 1 && !fits(job, tile)) {
        cells /= 2;
        set_lengths(job, bytes, cells, tile);
    }
    tile->items = (int)smaller(items, cells);
}

/* A vector fits in the tile and twice in the space, and each work-item has one. */
static int lanes_that_fit(const struct job *job, const struct tile *tile, int dimension, int wanted)
{
    const int cells = tile->length[PERMUTE_ROWS] * tile->length[PERMUTE_COLUMNS];
    const int64_t room = smaller(tile->length[dimension], job->extent[dimension] / 2);
    return (int)smaller(smaller(wanted, cells / tile->items), power_of_two_at_most(room));
}

/* Vectors that break every few lanes cost more than words or single bytes do, unless each of those
 * would need divisions to find its column. */
static bool breaks_vectors(struct job *job)
{
    const int64_t line = job->extent[PERMUTE_ROWS] * job->extent[PERMUTE_DEPTH];
    const int64_t run = job_layout(job, 0, PERMUTE_ROWS).run;
    return run < smaller(line, SHORT_RUN) && run % VECTOR_BYTES != 0 &&
           job_layout(job, 0, PERMUTE_COLUMNS).run == job->extent[PERMUTE_COLUMNS];
}

static int loaded_lanes(struct job *job, int bytes)
{
    if (bytes > NARROW_BYTES)
        return 1;
    if (bytes == 1 && breaks_vectors(job))
        return job_layout(job, 0, PERMUTE_ROWS).run % 4 == 0 ? 4 : 1;
    return (job->extent[PERMUTE_DEPTH] > DEEP_CELL ? VECTOR_BYTES / 2 : VECTOR_BYTES) / bytes;
}

static int stored_lanes(const struct job *job, int bytes, int64_t line)
{
    if (bytes > NARROW_BYTES)
        return 1;
    /* Wide cells are read one by one, and many lanes of those would meet in few banks. */
    if (widest_operand_bytes(job) > NARROW_BYTES)
        return 2;
    return (line * bytes < LONG_LINE_BYTES ? VECTOR_BYTES : 2 * VECTOR_BYTES) / bytes;
}

static void choose_stores(const struct job *job, const struct layout *results, struct tile *tile)
{
    const int bytes = results->widest_access_bytes;
    const int sector = GPU_SECTOR_BYTES / bytes;
    const int64_t line = job->extent[PERMUTE_COLUMNS] * tile->depth;
    int64_t lanes = lanes_that_fit(job, tile, PERMUTE_COLUMNS, stored_lanes(job, bytes, line));
    if (results->can_skew && line % sector != 0 &&
        tile->length[PERMUTE_COLUMNS] * tile->depth >= LEAST_SECTORS * sector) {
        tile->sector = sector;
        tile->grid.overlap = (int)divide_up(sector, tile->depth);
    } else {
        lanes = smaller(lanes, smaller(results->aligned_lanes, power_of_two_in(line)));
    }
    tile->lanes[PERMUTE_COLUMNS] = (int)lanes;
}

static struct tile shape_tile(struct job *job)
{
    const struct layout results = job_layout(job, JOB_RESULTS, PERMUTE_COLUMNS);
    const int bytes = widest_operand_bytes(job);
    struct tile tile = {.depth = (int)job->extent[PERMUTE_DEPTH]};
    choose_lengths(job, (int)larger(bytes, results.widest_access_bytes), &tile);
    tile.lanes[PERMUTE_ROWS] = lanes_that_fit(job, &tile, PERMUTE_ROWS, loaded_lanes(job, bytes));
    choose_stores(job, &results, &tile);

    tile.grid.step[PERMUTE_PLANES] = 1;
    tile.grid.step[PERMUTE_ROWS] = tile.length[PERMUTE_ROWS];
    tile.grid.step[PERMUTE_COLUMNS] = tile.length[PERMUTE_COLUMNS] - tile.grid.overlap;
    return tile;
}

/* ---- A work-item's vectors ---- */

/* Places in a tile. Its cells are taken in units of as many as a vector has lanes, so that a unit
 * is one vector for each layer of the depth. */
struct spot {
    ir_value line;   /* across the vector */
    ir_value unit;   /* its first cell, along the vector */
    ir_value offset; /* from there to the vector, in elements */
};

/* The work-item's vector among those that follow cell number `first`, counting along `fast`. */
static struct spot spot_at(struct job *job, const struct tile *tile, int fast, int first)
{
    struct ir *ir = job->ir;
    const int length = tile->length[fast];
    const ir_value id = ir_local_id(ir, IR_U32);
    const ir_value cell =
        ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_DIVIDE, id, tile->depth), tile->lanes[fast]);
    const ir_value line = ir_convert(ir, ir_with(ir, IR_DIVIDE, cell, length), job->index_kind);
    const ir_value unit = ir_convert(ir, ir_with(ir, IR_REMAINDER, cell, length), job->index_kind);
    const ir_value part =
        ir_convert(ir, ir_with(ir, IR_REMAINDER, id, tile->depth), job->index_kind);
    return (struct spot){ir_with(ir, IR_ADD, line, first / length),
                         ir_with(ir, IR_ADD, unit, first % length),
                         ir_with(ir, IR_MULTIPLY, part, tile->lanes[fast])};
}

static ir_value in_elements(struct ir *ir, const struct tile *tile, ir_value cells)
{
    return ir_with(ir, IR_MULTIPLY, cells, tile->depth);
}

/* The index of a place in the tile. Units past the edge of the space repeat its last one: storing a
 * value twice is cheaper than the branches to avoid it. */
static ir_value index_of_unit(struct ir *ir, const struct tile *tile, int dimension, ir_value place,
                              int cells)
{
    return ir_binary(ir, IR_MINIMUM, ir_add(ir, tile->grid.corner.index[dimension], place),
                     ir_with(ir, IR_SUBTRACT, tile->grid.extent[dimension], cells));
}

/* ---- Loading ---- */

static void load_vector(struct job *job, const struct tile *tile, int operand, int first)
{
    struct ir *ir = job->ir;
    const int lanes = tile->lanes[PERMUTE_ROWS];
    const struct spot spot = spot_at(job, tile, PERMUTE_ROWS, first);
    const ir_value row = index_of_unit(ir, tile, PERMUTE_ROWS, spot.unit, lanes);
    struct position position = tile->grid.corner;
    position.index[PERMUTE_ROWS] = ir_add(ir, in_elements(ir, tile, row), spot.offset);
    position.index[PERMUTE_COLUMNS] = index_of_unit(ir, tile, PERMUTE_COLUMNS, spot.line, 1);
    position.along = PERMUTE_ROWS;
    position.lanes = lanes;
    position.aligned = job->extent[PERMUTE_ROWS] % lanes == 0;

    const struct element vector = job_load(job, operand, position);
    for (int lane = 0; lane < lanes; lane++) {
        const ir_value element = ir_with(ir, IR_ADD, spot.offset, lane);
        const struct turntable_place place = {
            .row = ir_add(ir, spot.unit, ir_with(ir, IR_DIVIDE, element, tile->depth)),
            .column = ir_add(ir, in_elements(ir, tile, spot.line),
                             ir_with(ir, IR_REMAINDER, element, tile->depth))};
        turntable_put(&tile->turned[operand], place, element_lane(ir, vector, lane));
    }
}

/* ---- Storing ---- */

/* Where one of the tile's rows starts. */
static struct position start_of_row(struct ir *ir, const struct tile *tile, ir_value row)
{
    const int lanes = tile->lanes[PERMUTE_ROWS];
    struct position position = tile->grid.corner;
    position.along = PERMUTE_COLUMNS;
    position.index[PERMUTE_ROWS] =
        ir_add(ir, index_of_unit(ir, tile, PERMUTE_ROWS, ir_with(ir, IR_AND, row, -lanes), lanes),
               ir_with(ir, IR_AND, row, lanes - 1));
    position.index[PERMUTE_COLUMNS] = in_elements(ir, tile, position.index[PERMUTE_COLUMNS]);
    return position;
}

/* The elements from the start of the tile's rows to the edge of the space. */
static ir_value rest_of_row(struct ir *ir, const struct tile *tile)
{
    const struct permute_grid *grid = &tile->grid;
    return in_elements(
        ir, tile,
        ir_subtract(ir, grid->extent[PERMUTE_COLUMNS], grid->corner.index[PERMUTE_COLUMNS]));
}

static ir_value starts_rows(struct ir *ir, const struct tile *tile)
{
    return ir_with(ir, IR_EQUAL, tile->grid.corner.index[PERMUTE_COLUMNS], 0);
}

static ir_value ends_rows(struct ir *ir, const struct tile *tile)
{
    return ir_with(ir, IR_LESS_EQUAL, rest_of_row(ir, tile),
                   (int64_t)tile->length[PERMUTE_COLUMNS] * tile->depth);
}

/* Moves a column into the part of its row that this tile stores. That part lies between sectors,
 * or at the ends of the row between aligned vectors. */
static ir_value skewed_column(struct job *job, const struct tile *tile, struct position start,
                              ir_value column)
{
    struct ir *ir = job->ir;
    const int lanes = tile->lanes[PERMUTE_COLUMNS];
    const ir_value in_vector = ir_integer_like(ir, column, lanes - 1);
    const ir_value in_sector = ir_integer_like(ir, column, tile->sector - 1);
    const ir_value handover =
        ir_with(ir, IR_ADD, in_sector, (int64_t)tile->grid.step[PERMUTE_COLUMNS] * tile->depth);
    const ir_value is_last = ends_rows(ir, tile);
    const ir_value limit = ir_select(ir, is_last, rest_of_row(ir, tile), handover);

    const ir_value address = job_result_address(job, start);
    const ir_value skew = ir_and(ir, ir_unary(ir, IR_NEGATE, address),
                                 ir_select(ir, starts_rows(ir, tile), in_vector, in_sector));
    const ir_value excess =
        ir_and(ir, ir_add(ir, address, limit), ir_select(ir, is_last, in_vector, in_sector));
    return ir_binary(ir, IR_MINIMUM, ir_add(ir, column, skew),
                     ir_subtract(ir, ir_with(ir, IR_SUBTRACT, limit, lanes), excess));
}

static void store_at(struct job *job, const struct tile *tile, struct position position,
                     struct turntable_place place)
{
    position.index[PERMUTE_COLUMNS] =
        ir_add(job->ir, position.index[PERMUTE_COLUMNS], place.column);
    for (int i = 0; i < job->operand_count; i++)
        job_give_operand(job, i, turntable_get(&tile->turned[i], place, position.lanes));
    job_store(job, position, (struct element){0});
}

static void store_vector(struct job *job, const struct tile *tile, int first)
{
    struct ir *ir = job->ir;
    const int lanes = tile->lanes[PERMUTE_COLUMNS];
    const struct spot spot = spot_at(job, tile, PERMUTE_COLUMNS, first);
    struct position position = start_of_row(ir, tile, spot.line);
    ir_value column = ir_add(ir, in_elements(ir, tile, spot.unit), spot.offset);
    if (tile->sector)
        column = skewed_column(job, tile, position, column);
    else
        column = ir_binary(ir, IR_MINIMUM, column,
                           ir_with(ir, IR_SUBTRACT, rest_of_row(ir, tile), lanes));
    position.lanes = lanes;
    position.skewed = tile->sector > 0;
    position.aligned = !position.skewed;
    store_at(job, tile, position, (struct turntable_place){spot.line, column});
}

/* Aligned vectors leave less than a vector at each end of a row. */
static void store_ends(struct job *job, const struct tile *tile)
{
    struct ir *ir = job->ir;
    const int lanes = tile->lanes[PERMUTE_COLUMNS];
    const int count = tile->length[PERMUTE_ROWS] * lanes;
    const ir_value id = ir_local_id(ir, job->index_kind);
    const ir_value first = ir_integer_like(ir, id, 0);
    const ir_value second = ir_integer_like(ir, id, count);
    const ir_value slot =
        ir_for(ir, "end", ir_add(ir, id, ir_select(ir, starts_rows(ir, tile), first, second)),
               ir_with(ir, IR_ADD, ir_select(ir, ends_rows(ir, tile), second, first), count),
               ir_integer_like(ir, id, (int64_t)tile->items * tile->depth));
    const ir_value start = ir_select(ir, ir_less(ir, slot, second), first,
                                     ir_with(ir, IR_SUBTRACT, rest_of_row(ir, tile), lanes));
    const struct turntable_place place = {
        .row = ir_with(ir, IR_SHIFT_RIGHT, ir_with(ir, IR_AND, slot, count - 1),
                       __builtin_ctz((unsigned)lanes)),
        .column = ir_add(ir, start, ir_with(ir, IR_AND, slot, lanes - 1))};
    struct position position = start_of_row(ir, tile, place.row);
    position.lanes = 1;
    store_at(job, tile, position, place);
    ir_end(ir);
}

void permute_on_gpu(struct job *job)
{
    struct tile tile = shape_tile(job);
    const int cells = tile.length[PERMUTE_ROWS] * tile.length[PERMUTE_COLUMNS];
    struct ir *ir = job_begin(job, "permute", tile.items * tile.depth);
    const int64_t tiles = permute_place_tile(job, &tile.grid);

    for (int i = 0; i < job->operand_count; i++) {
        turntable_open(&tile.turned[i], ir, "turned");
        for (int first = 0; first < cells; first += tile.items * tile.lanes[PERMUTE_ROWS])
            load_vector(job, &tile, i, first);
    }
    ir_barrier(ir);
    for (int first = 0; first < cells; first += tile.items * tile.lanes[PERMUTE_COLUMNS])
        store_vector(job, &tile, first);
    if (tile.sector && tile.lanes[PERMUTE_COLUMNS] > 1)
        store_ends(job, &tile);
    job_launch(job, tiles);
}
