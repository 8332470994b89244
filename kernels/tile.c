/* Tiles: several steps of a stencil in one trip through memory.
 *
 * A work-group computes every field over one frame of cells in local memory, a level at a time.
 * Each level spoils the cells at the frame's edge that lack a neighbour, so only the middle of the
 * frame holds results, and frames overlap by that halo. Spoiled cells are computed like any other:
 * the arrays are padded for their reads, and no test is needed until the results are stored.
 *
 * Padding that repeats cells is filled in after each level, by the few frames that reach an end of
 * the array. The steps themselves then read at fixed shifts everywhere.
 *
 * On a GPU each work-item takes a strip of cells, one under another, so that the compiler shares
 * their reads. On a CPU one work-item sweeps the frame with vectors.
 */
#include "kernels/tile.h"

#include "kernels/walk.h"
#include "support/integers.h"

enum {
    GPU_LONGEST_STRIP = 16,
    CPU_FRAME_BYTES = 512 << 10, /* all its arrays stay in the second-level cache */
    CPU_MOST_CELLS = 1 << 16,
    CPU_LANES = 16,
    CPU_LONG_ROW = 256,
    LEAST_ROWS = 32,
};

/* The least share of a frame's cells, in percent, that must be results, by dimension count. */
static const int least_yield[] = {0, 90, 72, 40};
/* The length of a frame's rows, likewise; a single row is as long as it can be. */
static const int gpu_row_length[] = {0, 1 << 30, 64, 16};
static const int cpu_row_length[] = {0, 1 << 14, CPU_LONG_ROW, 64};

struct strip {
    struct element cells[GPU_LONGEST_STRIP];
};

struct tile_frame {
    const struct tiling *tiling;
    int group_size;
    int length[TILE_MAX_DIMENSIONS];
    int stride[TILE_MAX_DIMENSIONS];
    struct tile_reach halo;
    int cells;
    int padding;
    int array_of_field[TILE_MAX_FIELDS]; /* the first field to use the same array */
    ir_value memory[TILE_MAX_FIELDS];
    ir_value corner[TILE_MAX_DIMENSIONS];
    ir_value extent[TILE_MAX_DIMENSIONS];
    ir_value pitch[TILE_MAX_DIMENSIONS]; /* from one frame to the next */
    /* On a GPU: what the work-item itself wrote of each field, and the cell that it is at. */
    struct strip *own;
    int step;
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
    const int longest = last == 0 ? cells : (int)larger(cells / LEAST_ROWS, CPU_LANES);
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
    frame->padding = (int)round_up(frame->padding, CPU_LANES);
}

static struct tile_frame shape_frame(const struct target *target, const struct tiling *tiling,
                                     int row)
{
    struct tile_frame frame = {.tiling = tiling};
    frame.group_size = walk_group_size(target);
    for (int level = 1; level <= tiling->level_count; level++) {
        for (int i = 0; i < tiling->dimension_count; i++) {
            frame.halo.before[i] += tiling->reach[level].before[i];
            frame.halo.after[i] += tiling->reach[level].after[i];
        }
    }
    const int64_t cell_bytes = assign_arrays(&frame);
    const int64_t room = smaller(target->local_bytes, CPU_FRAME_BYTES + CPU_FRAME_BYTES / 8);
    const int most_cells = target->is_gpu ? frame.group_size * GPU_LONGEST_STRIP : CPU_MOST_CELLS;
    for (int cells = most_cells; cells >= larger(frame.group_size, CPU_LANES); cells /= 2) {
        set_lengths(&frame, row, cells);
        const bool strips_cover =
            !target->is_gpu || tiling->dimension_count == 1 || frame.stride[0] <= frame.group_size;
        if (strips_cover && (frame.cells + 2 * frame.padding) * cell_bytes <= room)
            return frame;
    }
    frame.cells = 0;
    return frame;
}

static int useful_length(const struct tile_frame *frame, int dimension)
{
    return frame->length[dimension] - frame->halo.before[dimension] - frame->halo.after[dimension];
}

static int64_t useful_cells(const struct tile_frame *frame)
{
    int64_t useful = frame->cells > 0;
    for (int i = 0; i < frame->tiling->dimension_count; i++)
        useful *= larger(useful_length(frame, i), 0);
    return useful;
}

static struct tile_frame usual_frame(const struct target *target, const struct tiling *tiling)
{
    const int *rows = target->is_gpu ? gpu_row_length : cpu_row_length;
    return shape_frame(target, tiling, rows[tiling->dimension_count]);
}

bool tiling_pays(const struct target *target, const struct tiling *tiling)
{
    const struct tile_frame frame = usual_frame(target, tiling);
    for (int i = 0; i < tiling->dimension_count; i++) {
        if (2 * tiling->extent[i] < frame.length[i])
            return false;
    }
    return frame.cells > 0 && 100 * useful_cells(&frame) >=
                                  (int64_t)least_yield[tiling->dimension_count] * frame.cells;
}

/* A CPU fetches long rows far faster than short ones, which is worth thicker halos elsewhere. */
static struct tile_frame choose_frame(const struct target *target, const struct tiling *tiling)
{
    struct tile_frame frame = usual_frame(target, tiling);
    const int last = tiling->dimension_count - 1;
    const int64_t fewest = useful_cells(&frame) * 3 / 4;
    for (int row = 2 * frame.length[last]; !target->is_gpu && row <= CPU_LONG_ROW; row *= 2) {
        const struct tile_frame longer = shape_frame(target, tiling, row);
        if (useful_length(&frame, last) >= tiling->extent[last] || useful_cells(&longer) < fewest)
            break;
        frame = longer;
    }
    return frame;
}

/* ---- Cells ---- */

/* Lanes and their tails move the position along its row, and the cell with it. */
static ir_value cell_at(struct ir *ir, struct position position)
{
    return ir_add(ir, position.row_cell, position.index[position.along]);
}

static struct element read_cell(struct job *job, int field, struct position position, ir_value cell)
{
    const struct tile_frame *frame = position.frame;
    return element_load(job->ir, frame->tiling->fields[field].dtype, frame->memory[field], cell,
                        position.lanes, 0);
}

static int ghost_count(const struct tile_field *field, int dimension)
{
    return field->ghosts.before[dimension] + field->ghosts.after[dimension];
}

/* A GPU's tiles wait for local memory, so a cell of the work-item's own strip comes from registers,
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
    return step >= 0 && step < GPU_LONGEST_STRIP ? frame->own[field].cells[step]
                                                 : (struct element){0};
}

/* In a cell outside the array a shift may be anything, so each is held to its level's reach. */
struct element tile_read(struct job *job, int field, const ir_value *shift,
                         struct position position)
{
    struct ir *ir = job->ir;
    const struct tile_frame *frame = position.frame;
    const struct element own = read_own_cell(ir, frame, field, shift);
    if (own.real)
        return own;
    const struct tile_reach *reach = &frame->tiling->reach[frame->tiling->fields[field].level];
    ir_value offset = ir_integer(ir, job->index_kind, 0);
    for (int i = 0; i < frame->tiling->dimension_count; i++) {
        const ir_value held = ir_with(
            ir, IR_MINIMUM, ir_with(ir, IR_MAXIMUM, shift[i], -reach->before[i]), reach->after[i]);
        offset = ir_add(ir, offset, ir_with(ir, IR_MULTIPLY, held, frame->stride[i]));
    }
    return read_cell(job, field, position, ir_add(ir, cell_at(ir, position), offset));
}

static void write_field(struct job *job, int field, struct position position, struct element value)
{
    element_store(job->ir, position.frame->memory[field], cell_at(job->ir, position), value, 0);
}

/* The position of the cell that lies `place` from the frame's corner. */
static struct position position_at(struct job *job, const struct tile_frame *frame,
                                   const ir_value *place)
{
    struct ir *ir = job->ir;
    const int last = frame->tiling->dimension_count - 1;
    struct position position = {.lanes = 1, .along = last, .frame = frame};
    position.row_cell =
        ir_subtract(ir, ir_integer(ir, job->index_kind, frame->padding), frame->corner[last]);
    for (int i = 0; i <= last; i++) {
        position.index[i] = ir_add(ir, frame->corner[i], place[i]);
        if (i < last)
            position.row_cell =
                ir_add(ir, position.row_cell, ir_with(ir, IR_MULTIPLY, place[i], frame->stride[i]));
    }
    return position;
}

/* Where a dimension's results end, counted from the frame's corner. */
static ir_value end_of_results(struct ir *ir, const struct tile_frame *frame, int dimension)
{
    return ir_binary(ir, IR_MINIMUM,
                     ir_subtract(ir, frame->extent[dimension], frame->corner[dimension]),
                     ir_with(ir, IR_ADD, frame->pitch[dimension], frame->halo.before[dimension]));
}

/* ---- On a GPU ---- */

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
    struct position positions[GPU_LONGEST_STRIP];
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

/* ---- On a CPU ---- */

static void visit_cell(struct job *job, struct position position, void *context)
{
    const int field = *(const int *)context;
    if (field == JOB_RESULTS)
        job_store(job, position, (struct element){0});
    else
        write_field(job, field, position, job_load(job, field, position));
}

/* The first step waits for memory, and the others leave it idle. So the sweep of a late one asks
 * for the next frame, which then stays in the cache until it is needed. */
static int fetching_field(const struct tiling *tiling)
{
    int field = 0;
    while (field < tiling->field_count && tiling->fields[field].level != 1)
        field++;
    return field;
}

static void prefetch_next_frame(struct job *job, const struct tile_frame *frame,
                                struct position position)
{
    const int last = frame->tiling->dimension_count - 1;
    position.index[last] = ir_add(job->ir, position.index[last], frame->pitch[last]);
    job_prefetch(job, position);
}

/* Sweeps the results' part of the frame, and for a field their halo too. A row of results ends in a
 * vector that overlaps the one before. */
static void sweep(struct job *job, const struct tile_frame *frame, int field)
{
    static const char *const names[] = {"x", "y", "z"};
    struct ir *ir = job->ir;
    const int last = frame->tiling->dimension_count - 1;
    const bool is_results = field == JOB_RESULTS;
    ir_value place[TILE_MAX_DIMENSIONS] = {0};
    ir_value start = 0;
    ir_value end = 0;
    for (int i = 0; i <= last; i++) {
        end = ir_with(ir, IR_ADD, end_of_results(ir, frame, i),
                      is_results ? 0 : frame->halo.after[i]);
        start = ir_integer_like(ir, end, is_results ? frame->halo.before[i] : 0);
        place[i] = ir_for(ir, names[last - i], start, end,
                          ir_integer_like(ir, end, i == last ? CPU_LANES : 1));
    }
    if (is_results) {
        const ir_value latest =
            ir_binary(ir, IR_MAXIMUM, ir_with(ir, IR_SUBTRACT, end, CPU_LANES), start);
        place[last] = ir_binary(ir, IR_MINIMUM, place[last], latest);
    }
    struct position position = position_at(job, frame, place);
    position.lanes = CPU_LANES;
    if (field == fetching_field(frame->tiling))
        prefetch_next_frame(job, frame, position);
    job_visit_lanes(job, field, position, is_results ? ir_add(ir, frame->corner[last], end) : 0,
                    visit_cell, &field);
    for (int i = 0; i <= last; i++)
        ir_end(ir);
}

/* ---- Ghosts: what edge and mirror padding put past a field's ends ---- */

/* Indexes here count from the first cell that a field keeps. */
static ir_value corner_in_field(struct ir *ir, const struct tile_frame *frame,
                                const struct tile_field *field, int dimension)
{
    return ir_with(ir, IR_SUBTRACT, frame->corner[dimension], field->kept[dimension].first);
}

/* The index inside the field that an index stands for, after one reflection at most. */
static ir_value ghost_source(struct ir *ir, enum tile_border border, ir_value index, ir_value last)
{
    const ir_value nearest = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_MAXIMUM, index, 0), last);
    if (border == BORDER_EDGE)
        return nearest;
    ir_value inward = ir_subtract(ir, nearest, index);
    if (border == BORDER_SYMMETRIC)
        inward = ir_subtract(ir, inward,
                             ir_with(ir, IR_MINIMUM, ir_with(ir, IR_MAXIMUM, inward, -1), 1));
    return ir_add(ir, nearest, inward);
}

static ir_value is_between(struct ir *ir, ir_value index, ir_value last)
{
    return ir_and(ir, ir_with(ir, IR_GREATER_EQUAL, index, 0),
                  ir_binary(ir, IR_LESS_EQUAL, index, last));
}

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
    const ir_value layer = ir_with(ir, IR_SUBTRACT, rest, field->ghosts.before[dimension]);
    const ir_value index = ir_select(ir, ir_with(ir, IR_LESS, layer, 0), layer,
                                     ir_add(ir, ir_with(ir, IR_ADD, last[dimension], 1), layer));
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
static int64_t place_frame(struct job *job, struct tile_frame *frame)
{
    struct ir *ir = job->ir;
    ir_value rest = ir_group_id(ir, job->index_kind);
    int64_t frames = 1;
    for (int i = frame->tiling->dimension_count - 1; i >= 0; i--) {
        const int64_t count = divide_up(job->extent[i], useful_length(frame, i));
        const struct division division = job_divide(job, rest, "tiles", count);
        /* A CPU sweeps only what it uses of a frame, so its frames share the extent evenly. */
        frame->pitch[i] = job->target->is_gpu
                              ? ir_integer_like(ir, rest, useful_length(frame, i))
                              : job_size(job, "pitch", divide_up(job->extent[i], count));
        const ir_value start = ir_multiply(ir, division.remainder, frame->pitch[i]);
        frame->corner[i] =
            ir_name(ir, ir_with(ir, IR_SUBTRACT, start, frame->halo.before[i]), "corner");
        frame->extent[i] = job_size(job, "extent", job->extent[i]);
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
    const bool is_gpu = job->target->is_gpu;
    for (int field = 0; field < tiling->field_count; field++) {
        if (tiling->fields[field].level != level)
            continue;
        if (is_gpu)
            field_by_strips(job, frame, field);
        else
            sweep(job, frame, field);
    }
    if (is_gpu)
        ir_barrier(job->ir);
    bool has_ghosts = false;
    for (int field = 0; field < tiling->field_count; field++) {
        if (tiling->fields[field].level == level)
            has_ghosts |= fill_ghosts(job, frame, field);
    }
    if (is_gpu && has_ghosts)
        ir_barrier(job->ir);
}

void skeleton_tile(struct job *job, const struct tiling *tiling)
{
    struct tile_frame frame = choose_frame(job->target, tiling);
    struct ir *ir = job_begin(job, "tiles", frame.group_size);
    const int64_t frames = place_frame(job, &frame);
    make_arrays(ir, &frame);
    frame.own = ARENA_NEW(job->arena, struct strip, (size_t)tiling->field_count);

    for (int level = tiling->level_count; level > 0; level--) {
        ir_comment(ir, arena_format(job->arena, "Step %d, over the tile and its halo.",
                                    tiling->level_count - level));
        compute_level(job, &frame, level);
    }
    ir_comment(ir, "The last step, over the tile alone.");
    if (job->target->is_gpu)
        results_by_strips(job, &frame);
    else
        sweep(job, &frame, JOB_RESULTS);
    job_launch(job, frames);
}
