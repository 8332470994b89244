/* A GPU's tiles. The work-group computes a level at a time over its whole frame. Spoiled cells are
 * computed like any other: the arrays are padded for their reads, and no test is needed until the
 * results are stored.
 *
 * Each work-item takes a strip of cells, one under another, so that the compiler shares their
 * reads.
 */
#include "kernels/tiles/frame.h"

#include "kernels/walk.h"
#include "support/integers.h"

enum {
    LONGEST_STRIP = 16,
    SHORTEST_ROW = 16,
    LEAST_ROWS = 32,
};

/* The least share of a frame's cells, in percent, that must be results, by dimension count. */
static const int least_yield[] = {0, 90, 72, 40};
/* The length of a frame's rows, likewise; a single row is as long as it can be. */
static const int row_length[] = {0, 1 << 30, 64, SHORTEST_ROW};

struct strip {
    struct element cells[LONGEST_STRIP];
};

/* ---- Shaping the frame ---- */

/* Gives each field an array that no live field has. Returns their bytes per cell. */
static int assign_arrays(struct tile_frame *frame)
{
    const struct tiling *tiling = frame->tiling;
    int busy_until[TILE_MAX_FIELDS] = {0};
    bool is_array[TILE_MAX_FIELDS] = {0};
    int bytes = 0;
    for (int level = tiling->level_count; level > 0; level--) {
        for (int i = 0; i < tiling->field_count; i++) {
            const struct tile_field *field = &tiling->fields[i];
            if (field->level != level)
                continue;
            int array = i;
            for (int other = 0; other < tiling->field_count; other++) {
                if (is_array[other] && busy_until[other] > level &&
                    tiling->fields[other].dtype == field->dtype)
                    array = other;
            }
            bytes += is_array[array] ? 0 : element_local_bytes(field->dtype);
            is_array[array] = true;
            busy_until[array] = field->last_reader;
            frame->array_of_field[i] = array;
        }
    }
    return bytes;
}

/* Rows have the length that is asked for, and the other dimensions share out the other cells. */
static void set_lengths(struct tile_frame *frame, int row, int cells)
{
    const int last = frame->tiling->dimension_count - 1;
    for (int i = 0; i < last; i++)
        frame->length[i] = 1;
    const int longest = last == 0 ? cells : (int)larger(cells / LEAST_ROWS, SHORTEST_ROW);
    frame->cells = frame->length[last] = (int)smaller(row, longest);
    for (int i = 0; last > 0 && frame->cells < cells; i = (i + 1) % last) {
        frame->length[i] *= 2;
        frame->cells *= 2;
    }
    frame->padding = 0;
    for (int i = last, stride = 1; i >= 0; stride *= frame->length[i--]) {
        int farthest = 0;
        for (int level = 1; level <= frame->tiling->level_count; level++) {
            const struct tile_reach *reach = &frame->tiling->reach[level];
            farthest = (int)larger(farthest, larger(reach->before[i], reach->after[i]));
        }
        frame->stride[i] = stride;
        frame->padding += farthest * stride;
    }
    frame->padding = (int)round_up(frame->padding, IR_MAX_LANES);
}

static struct tile_frame shape_frame(const struct target *target, const struct tiling *tiling)
{
    struct tile_frame frame = {tiling, .halo = halo_of_level(tiling, tiling->level_count),
                               .group_size = walk_group_size(target)};
    const int64_t cell_bytes = assign_arrays(&frame);
    const int fewest = (int)larger(frame.group_size, SHORTEST_ROW);
    for (int cells = frame.group_size * LONGEST_STRIP; cells >= fewest; cells /= 2) {
        set_lengths(&frame, row_length[tiling->dimension_count], cells);
        const bool strips_cover =
            tiling->dimension_count == 1 || frame.stride[0] <= frame.group_size;
        if (strips_cover && (frame.cells + 2 * frame.padding) * cell_bytes <= target->local_bytes)
            return frame;
    }
    frame.cells = 0;
    return frame;
}

static int64_t useful_cells(const struct tile_frame *frame)
{
    int64_t useful = frame->cells > 0;
    for (int i = 0; i < frame->tiling->dimension_count; i++)
        useful *= larger(useful_length(frame, i), 0);
    return useful;
}

bool gpu_tiling_pays(const struct target *target, const struct tiling *tiling)
{
    const struct tile_frame frame = shape_frame(target, tiling);
    for (int i = 0; i < tiling->dimension_count; i++) {
        if (2 * tiling->extent[i] < frame.length[i])
            return false;
    }
    return frame.cells > 0 && 100 * useful_cells(&frame) >=
                                  (int64_t)least_yield[tiling->dimension_count] * frame.cells;
}

/* ---- Cells ---- */

static struct element read_cell(struct job *job, int field, struct position position, ir_value cell)
{
    const struct tile_frame *frame = position.frame;
    return element_load(job->ir, frame->tiling->fields[field].dtype, frame->memory[field], cell,
                        position.lanes, 0);
}

/* Tiles wait for local memory, so a cell of the work-item's own strip comes from registers,
 * unless it may have become a ghost. Gives an all-zero element for any other. */
static struct element read_own_cell(struct ir *ir, const struct tile_frame *frame, int field,
                                    const ir_value *shift)
{
    const struct tiling *tiling = frame->tiling;
    int64_t step = frame->step;
    for (int i = 0; i < tiling->dimension_count; i++) {
        const bool is_along_strip = i == 0 && tiling->dimension_count > 1;
        int64_t distance;
        if (!ir_is_constant(ir, shift[i], &distance) || (distance != 0 && !is_along_strip) ||
            ghost_count(&tiling->fields[field], i) > 0)
            return (struct element){0};
        step += distance;
    }
    return step >= 0 && step < LONGEST_STRIP ? frame->own[field].cells[step] : (struct element){0};
}

struct element gpu_tile_read(struct job *job, int field, const ir_value *shift,
                             struct position position)
{
    struct ir *ir = job->ir;
    const struct tile_frame *frame = position.frame;
    const struct element own = read_own_cell(ir, frame, field, shift);
    if (own.real)
        return own;
    ir_value offset = ir_integer(ir, job->index_kind, 0);
    for (int i = 0; i < frame->tiling->dimension_count; i++) {
        const ir_value held = held_shift(ir, frame, field, shift, i);
        offset = ir_add(ir, offset, ir_with(ir, IR_MULTIPLY, held, frame->stride[i]));
    }
    return read_cell(job, field, position, ir_add(ir, cell_at(ir, position), offset));
}

static void write_field(struct job *job, int field, struct position position, struct element value)
{
    element_store(job->ir, position.frame->memory[field], cell_at(job->ir, position), value, 0);
}

/* ---- Strips ---- */

static void place_in_strip(struct job *job, const struct tile_frame *frame, int step,
                           ir_value *place)
{
    struct ir *ir = job->ir;
    const ir_value item = ir_local_id(ir, IR_U32);
    const int count = frame->tiling->dimension_count;
    for (int i = 0; i < count; i++) {
        ir_value start = ir_with(ir, IR_DIVIDE, item, frame->stride[i]);
        if (i > 0)
            start = ir_with(ir, IR_REMAINDER, start, frame->length[i]);
        else if (count > 1)
            start = ir_with(ir, IR_MULTIPLY, start, frame->cells / frame->group_size);
        place[i] = ir_convert(ir, start, job->index_kind);
    }
    place[0] = ir_with(ir, IR_ADD, place[0], (int64_t)step * (count > 1 ? 1 : frame->group_size));
}

static void field_by_strips(struct job *job, struct tile_frame *frame, int field)
{
    const int strip = frame->cells / frame->group_size;
    struct position positions[LONGEST_STRIP];
    struct element *values = frame->own[field].cells;
    for (int step = 0; step < strip; step++) {
        ir_value place[TILE_MAX_DIMENSIONS] = {0};
        place_in_strip(job, frame, step, place);
        positions[step] = position_at(job, frame, place);
        frame->step = step;
        values[step] = job_load(job, field, positions[step]);
    }
    for (int step = 0; step < strip; step++)
        write_field(job, field, positions[step], values[step]);
}

static void results_by_strips(struct job *job, struct tile_frame *frame)
{
    struct ir *ir = job->ir;
    for (int step = 0; step < frame->cells / frame->group_size; step++) {
        ir_value place[TILE_MAX_DIMENSIONS] = {0};
        place_in_strip(job, frame, step, place);
        ir_value is_result = ir_integer(ir, IR_BOOL, true);
        for (int i = frame->tiling->dimension_count - 1; i >= 0; i--) {
            is_result = ir_and(ir, is_result,
                               ir_with(ir, IR_GREATER_EQUAL, place[i], frame->halo.before[i]));
            is_result = ir_and(ir, is_result, ir_less(ir, place[i], end_of_results(ir, frame, i)));
        }
        ir_if(ir, is_result);
        frame->step = step;
        job_store(job, position_at(job, frame, place), (struct element){0});
        ir_end(ir);
    }
}

/* ---- Ghosts ---- */

/* Copies across all borders at once, so that no source is a ghost and the order does not matter. */
static void copy_ghost(struct job *job, const struct tile_frame *frame, int number,
                       const ir_value *place, const ir_value *last)
{
    struct ir *ir = job->ir;
    const struct tile_field *field = &frame->tiling->fields[number];
    ir_value source[TILE_MAX_DIMENSIONS] = {0};
    ir_value exists = ir_integer(ir, IR_BOOL, true);
    for (int i = 0; i < frame->tiling->dimension_count; i++) {
        source[i] = place[i];
        if (ghost_count(field, i) == 0)
            continue;
        const ir_value corner = corner_in_field(ir, frame, field, i);
        const ir_value index =
            ghost_source(ir, field->border[i], ir_add(ir, corner, place[i]), last[i]);
        const ir_value last_place = ir_integer_like(ir, index, frame->length[i] - 1);
        source[i] = ir_subtract(ir, index, corner);
        exists = ir_and(ir, exists, is_between(ir, index, last[i]));
        exists = ir_and(ir, exists, is_between(ir, source[i], last_place));
        exists = ir_and(ir, exists, is_between(ir, place[i], last_place));
    }
    ir_if(ir, exists);
    const struct position from = position_at(job, frame, source);
    write_field(job, number, position_at(job, frame, place),
                read_cell(job, number, from, cell_at(ir, from)));
    ir_end(ir);
}

/* Visits the layers of ghosts at both ends of a dimension, if the frame reaches either. */
static void fill_layers(struct job *job, const struct tile_frame *frame, int number, int dimension,
                        const ir_value *last)
{
    struct ir *ir = job->ir;
    const struct tile_field *field = &frame->tiling->fields[number];
    const ir_value corner = corner_in_field(ir, frame, field, dimension);
    const ir_value last_corner =
        ir_with(ir, IR_SUBTRACT, last[dimension], frame->length[dimension] - 1);
    ir_if(ir, ir_unary(ir, IR_NOT, is_between(ir, corner, last_corner)));
    const int count = ghost_count(field, dimension) * (frame->cells / frame->length[dimension]);
    ir_value rest = ir_convert(ir, walk_count(job, ir, "ghost", count), job->index_kind);
    ir_value place[TILE_MAX_DIMENSIONS] = {0};
    for (int i = frame->tiling->dimension_count - 1; i >= 0; i--) {
        if (i != dimension) {
            place[i] = ir_with(ir, IR_AND, rest, frame->length[i] - 1);
            rest = ir_with(ir, IR_SHIFT_RIGHT, rest, __builtin_ctz((unsigned)frame->length[i]));
        }
    }
    const ir_value index = ghost_index(ir, field, dimension, rest, last[dimension]);
    place[dimension] = ir_subtract(ir, index, corner);
    copy_ghost(job, frame, number, place, last);
    ir_end(ir);
    ir_end(ir);
}

/* Returns whether the field has any. */
static bool fill_ghosts(struct job *job, const struct tile_frame *frame, int number)
{
    const struct tile_field *field = &frame->tiling->fields[number];
    ir_value last[TILE_MAX_DIMENSIONS] = {0};
    for (int i = 0; i < frame->tiling->dimension_count; i++)
        last[i] = job_size(job, "last", field->kept[i].last - field->kept[i].first);
    bool has_ghosts = false;
    for (int i = 0; i < frame->tiling->dimension_count; i++) {
        if (ghost_count(field, i) > 0) {
            fill_layers(job, frame, number, i, last);
            has_ghosts = true;
        }
    }
    return has_ghosts;
}

/* ---- The kernel ---- */

/* Finds this work-group's frame, and returns how many there are. */
static int64_t find_frame(struct job *job, struct tile_frame *frame)
{
    struct ir *ir = job->ir;
    ir_value rest = ir_group_id(ir, job->index_kind);
    int64_t frames = 1;
    for (int i = frame->tiling->dimension_count - 1; i >= 0; i--) {
        const int64_t count = divide_up(job->extent[i], useful_length(frame, i));
        const struct division division = job_divide(job, rest, "tiles", count);
        frame->pitch[i] = ir_integer_like(ir, rest, useful_length(frame, i));
        place_frame(job, frame, i, division.remainder);
        rest = division.quotient;
        frames *= count;
    }
    return frames;
}

static void make_arrays(struct ir *ir, struct tile_frame *frame)
{
    const struct tiling *tiling = frame->tiling;
    for (int i = 0; i < tiling->field_count; i++) {
        if (frame->array_of_field[i] == i)
            frame->memory[i] = element_local_array(ir, tiling->fields[i].dtype,
                                                   frame->cells + 2 * frame->padding, "tile");
    }
    for (int i = 0; i < tiling->field_count; i++)
        frame->memory[i] = frame->memory[frame->array_of_field[i]];
}

static void compute_level(struct job *job, struct tile_frame *frame, int level)
{
    const struct tiling *tiling = frame->tiling;
    for (int field = 0; field < tiling->field_count; field++) {
        if (tiling->fields[field].level == level)
            field_by_strips(job, frame, field);
    }
    ir_barrier(job->ir);
    bool has_ghosts = false;
    for (int field = 0; field < tiling->field_count; field++) {
        if (tiling->fields[field].level == level)
            has_ghosts |= fill_ghosts(job, frame, field);
    }
    if (has_ghosts)
        ir_barrier(job->ir);
}

void gpu_tiles(struct job *job, const struct tiling *tiling)
{
    struct tile_frame frame = shape_frame(job->target, tiling);
    struct ir *ir = job_begin(job, "tiles", frame.group_size);
    const int64_t frames = find_frame(job, &frame);
    make_arrays(ir, &frame);
    frame.own = ARENA_NEW(job->arena, struct strip, (size_t)tiling->field_count);

    for (int level = tiling->level_count; level > 0; level--) {
        ir_comment(ir, arena_format(job->arena, "Step %d, over the tile and its halo.",
                                    tiling->level_count - level));
        compute_level(job, &frame, level);
    }
    ir_comment(ir, "The last step, over the tile alone.");
    results_by_strips(job, &frame);
    job_launch(job, frames);
}
