/* A CPU's tiles. One work-item sweeps the frame with vectors.
 *
 * With two or three dimensions it passes through the first as a wave. Each turn computes one slab,
 * a row or a plane, of every level, and each level lags behind the one that it reads. A field
 * then needs only a ring of its latest slabs. So a frame can be as deep as the array, and little is
 * computed twice.
 */
#include "kernels/tiles/frame.h"

#include "support/integers.h"

enum {
    LANES = 16,
    FRAME_BYTES = 512 << 10, /* all its arrays stay in the second-level cache */
    SHORTEST_ROW = 64,
    MOST_ROWS = 128,
    TASKS_PER_UNIT = 4,
    LEAST_DEPTH = 8, /* of a frame, in halos */
    FETCHED_SLABS = 2,
    STREAMED_CELLS = 1 << 22,
};

/* By dimension count. */
static const struct {
    int row;         /* the most results in one */
    int least_yield; /* the share of a slab's cells, in percent, that must be results */
    int least_extent[TILE_MAX_DIMENSIONS];
} limits[] = {
    [1] = {4096, 90, {4096}},
    [2] = {2048, 72, {64, 128}},
    [3] = {256, 55, {16, 8, 32}},
};

/* ---- Shaping the frame ---- */

static bool has_wave(const struct tiling *tiling)
{
    return tiling->dimension_count > 1;
}

/* The slabs of a field that are in use at once, as a power of two. */
static int ring_length(const struct tiling *tiling, int number)
{
    const struct tile_field *field = &tiling->fields[number];
    const int lead = halo_of_level(tiling, field->level).after[0] -
                     halo_of_level(tiling, field->last_reader).after[0];
    const int behind = tiling->reach[field->level].before[0];
    return has_wave(tiling) ? (int)power_of_two_at_least(lead + 1 + behind) : 1;
}

/* The most cells that a slab has room for. */
static int64_t fitting_cells(const struct target *target, const struct tile_frame *frame)
{
    const struct tiling *tiling = frame->tiling;
    int64_t room = smaller(target->local_bytes, FRAME_BYTES);
    int64_t cell_bytes = 0;
    for (int i = 0; i < tiling->field_count; i++) {
        const int64_t bytes = element_local_bytes(tiling->fields[i].dtype);
        room -= (2L * frame->padding + LANES) * bytes;
        cell_bytes += ring_length(tiling, i) * bytes;
    }
    return room / larger(cell_bytes, 1);
}

/* A row's halos are whole vectors, so that those of the frame line up with the array's ends. */
static struct tile_frame shape_frame(const struct target *target, const struct tiling *tiling,
                                     int row)
{
    const int last = tiling->dimension_count - 1;
    struct tile_frame frame = {tiling, .halo = halo_of_level(tiling, tiling->level_count)};
    frame.halo.before[last] = (int)round_up(frame.halo.before[last], LANES);
    frame.halo.after[last] = (int)round_up(frame.halo.after[last], LANES);
    frame.padding = (int)larger(frame.halo.before[last], frame.halo.after[last]);
    frame.stride[last] = 1;
    frame.cells = frame.length[last] = frame.halo.before[last] + row + frame.halo.after[last];

    const int64_t rows = fitting_cells(target, &frame) / frame.length[last];
    if (tiling->dimension_count == 3) {
        frame.stride[1] = frame.length[last];
        frame.length[1] = (int)clamped(rows, 0, MOST_ROWS);
        frame.cells *= frame.length[1];
    }
    if (rows < 1)
        frame.cells = 0;
    return frame;
}

static int64_t yield_of(const struct tile_frame *frame)
{
    int64_t useful = 100;
    for (int i = has_wave(frame->tiling); i < frame->tiling->dimension_count; i++)
        useful *= larger(useful_length(frame, i), 0);
    return frame->cells > 0 ? useful / frame->cells : 0;
}

/* Long rows are fetched faster, but leave a plane fewer of them. */
static struct tile_frame choose_frame(const struct target *target, const struct tiling *tiling)
{
    const int count = tiling->dimension_count;
    int64_t row = limits[count].row;
    if (count == 3)
        row = clamped(power_of_two_at_least(tiling->extent[2]), SHORTEST_ROW, row);
    struct tile_frame frame = shape_frame(target, tiling, (int)row);
    for (row /= 2; row >= SHORTEST_ROW && yield_of(&frame) < limits[count].least_yield; row /= 2)
        frame = shape_frame(target, tiling, (int)row);
    return frame;
}

bool cpu_tiling_pays(const struct target *target, const struct tiling *tiling)
{
    const int count = tiling->dimension_count;
    for (int i = 0; i < count; i++) {
        if (tiling->extent[i] < limits[count].least_extent[i])
            return false;
    }
    const struct tile_frame frame = choose_frame(target, tiling);
    return yield_of(&frame) >= limits[count].least_yield;
}

/* The slabs that the busiest core computes. A level's halo is half the deepest, on average. */
static int64_t busiest_share(const struct job *job, int64_t columns, int64_t waves, int64_t halo)
{
    return divide_up(columns * waves, job->target->compute_units) *
           (divide_up(job->extent[0], waves) + halo / 2);
}

/* The wave's dimension is cut only to give every core as much work, and finer only where halos are
 * thin. */
static int64_t count_waves(const struct job *job, const struct tile_frame *frame, int64_t columns)
{
    const int64_t cores = job->target->compute_units;
    const int64_t halo = larger(frame->halo.before[0] + frame->halo.after[0], 1);
    const int64_t fewest = divide_up(cores, columns);
    const int64_t most = divide_up(TASKS_PER_UNIT * cores, columns);
    const int64_t waves =
        clamped(job->extent[0] / (LEAST_DEPTH * halo) / fewest * fewest, fewest, most);
    const bool evens_out =
        busiest_share(job, columns, waves + 1, halo) < busiest_share(job, columns, waves, halo);
    return waves + evens_out;
}

/* Frames share the extent evenly. Those of the faster dimensions make so many columns. */
static int64_t choose_pitch(const struct job *job, const struct tile_frame *frame, int dimension,
                            int64_t columns)
{
    const int64_t extent = job->extent[dimension];
    if (frame->stride[dimension] == 0)
        return divide_up(extent, count_waves(job, frame, columns));
    const int64_t pitch = divide_up(extent, divide_up(extent, useful_length(frame, dimension)));
    return frame->stride[dimension] == 1 ? round_up(pitch, LANES) : pitch;
}

/* Finds this work-item's frame, and returns how many there are. */
static int64_t find_frame(struct job *job, struct tile_frame *frame)
{
    ir_value rest = ir_group_id(job->ir, job->index_kind);
    int64_t frames = 1;
    for (int i = frame->tiling->dimension_count - 1; i >= 0; i--) {
        const int64_t pitch = choose_pitch(job, frame, i, frames);
        const int64_t count = divide_up(job->extent[i], pitch);
        const struct division division = job_divide(job, rest, "tiles", count);
        frame->pitch[i] = job_size(job, "pitch", pitch);
        place_frame(job, frame, i, division.remainder);
        rest = division.quotient;
        frames *= count;
    }
    return frames;
}

/* ---- Cells ---- */

static ir_value cell_in_ring(struct ir *ir, int field, struct position position)
{
    const struct tile_frame *frame = position.frame;
    const ir_value slab =
        ir_with(ir, IR_AND, position.index[0], ring_length(frame->tiling, field) - 1);
    return ir_add(ir, ir_with(ir, IR_MULTIPLY, slab, frame->cells), cell_at(ir, position));
}

static struct element read_cell(struct ir *ir, int field, struct position position, ir_value offset)
{
    const struct tile_frame *frame = position.frame;
    const ir_value cell = cell_in_ring(ir, field, position);
    return element_load(ir, frame->tiling->fields[field].dtype, frame->memory[field],
                        offset ? ir_add(ir, cell, offset) : cell, position.lanes, 0);
}

static void write_cell(struct ir *ir, int field, struct position position, struct element value)
{
    element_store(ir, position.frame->memory[field], cell_in_ring(ir, field, position), value, 0);
}

struct element cpu_tile_read(struct job *job, int field, const ir_value *shift,
                             struct position position)
{
    struct ir *ir = job->ir;
    const struct tile_frame *frame = position.frame;
    ir_value offset = ir_integer(ir, job->index_kind, 0);
    for (int i = 0; i < frame->tiling->dimension_count; i++) {
        const ir_value held = held_shift(ir, frame, field, shift, i);
        if (frame->stride[i] == 0)
            position.index[i] = ir_add(ir, position.index[i], held);
        else
            offset = ir_add(ir, offset, ir_with(ir, IR_MULTIPLY, held, frame->stride[i]));
    }
    return read_cell(ir, field, position, offset);
}

/* ---- Sweeps ---- */

/* Places along a dimension. */
struct range {
    ir_value start;
    ir_value end;
    ir_value limit; /* where the array ends, if that is the end of what may be needed; or 0 */
};

static int level_of(const struct tiling *tiling, int field)
{
    return field == JOB_RESULTS ? 0 : tiling->fields[field].level;
}

/* The cells that later levels read. Only a field that wraps has any outside its array. */
static struct range needed_range(struct job *job, const struct tile_frame *frame, int field,
                                 int dimension)
{
    struct ir *ir = job->ir;
    const struct tiling *tiling = frame->tiling;
    const struct tile_reach halo = halo_of_level(tiling, level_of(tiling, field));
    const int start = frame->halo.before[dimension] - halo.before[dimension];
    struct range range = {
        ir_integer(ir, job->index_kind, frame->stride[dimension] == 1 ? start & -LANES : start),
        .end = ir_with(ir, IR_ADD, end_of_results(ir, frame, dimension), halo.after[dimension])};
    if (field == JOB_RESULTS) {
        range.limit = range.end;
    } else if (tiling->fields[field].border[dimension] != BORDER_WRAP) {
        const ir_value origin = ir_unary(ir, IR_NEGATE, frame->corner[dimension]);
        const int64_t length = tiling->fields[field].length[dimension];
        range.limit = ir_add(ir, origin, job_size(job, "field_length", length));
        range.start = ir_binary(ir, IR_MAXIMUM, range.start, origin);
        range.end = ir_binary(ir, IR_MINIMUM, range.end, range.limit);
    }
    return range;
}

static ir_value loop_over(struct ir *ir, const char *name, struct range range, int step)
{
    return ir_for(ir, name, range.start, range.end, ir_integer_like(ir, range.end, step));
}

static void visit_cell(struct job *job, struct position position, void *context)
{
    const int field = *(const int *)context;
    if (field == JOB_RESULTS)
        job_store(job, position, (struct element){0});
    else
        write_cell(job->ir, field, position, job_load(job, field, position));
}

/* The first step waits for memory, and the others leave it idle. So the last asks for what the
 * first will soon need: a later slab, or else the next frame. */
static void prefetch_onward(struct job *job, const struct tile_frame *frame,
                            struct position position)
{
    struct ir *ir = job->ir;
    const ir_value distance =
        has_wave(frame->tiling)
            ? ir_integer(ir, job->index_kind, frame->halo.after[0] + FETCHED_SLABS)
            : frame->pitch[0];
    position.index[0] = ir_add(ir, position.index[0], distance);
    job_prefetch(job, position);
}

/* Only results that bypass the caches gain from alignment, and are worth another kernel. */
static bool streams_rows(const struct job *job, int last)
{
    return job->extent[last] % LANES == 0 &&
           job->extent[0] * job->extent[1] * job->extent[2] >= STREAMED_CELLS;
}

/* A vector that would pass the end of the array is moved back over the one before. */
static void sweep_row(struct job *job, const struct tile_frame *frame, int field, ir_value *place)
{
    struct ir *ir = job->ir;
    const int last = frame->tiling->dimension_count - 1;
    const struct range row = needed_range(job, frame, field, last);
    place[last] = loop_over(ir, "x", row, LANES);
    if (row.limit) {
        const ir_value latest = ir_with(ir, IR_SUBTRACT, row.limit, LANES);
        place[last] =
            ir_binary(ir, IR_MINIMUM, place[last], ir_binary(ir, IR_MAXIMUM, latest, row.start));
    }
    struct position position = position_at(job, frame, place);
    position.lanes = LANES;
    ir_value end = 0;
    if (field == JOB_RESULTS) {
        position.aligned = streams_rows(job, last);
        prefetch_onward(job, frame, position);
        end = position.aligned ? 0 : ir_add(ir, frame->corner[last], row.end);
    }
    job_visit_lanes(job, field, position, end, visit_cell, &field);
    ir_end(ir);
}

/* The slab is a place along the first dimension, or 0 if there is no wave. */
static void sweep_slab(struct job *job, const struct tile_frame *frame, int field, ir_value slab)
{
    struct ir *ir = job->ir;
    const bool has_rows = frame->tiling->dimension_count == 3;
    ir_value place[TILE_MAX_DIMENSIONS] = {slab};
    if (slab) {
        const struct range slabs = needed_range(job, frame, field, 0);
        ir_if(ir, ir_and(ir, ir_binary(ir, IR_GREATER_EQUAL, slab, slabs.start),
                         ir_less(ir, slab, slabs.end)));
    }
    if (has_rows)
        place[1] = loop_over(ir, "y", needed_range(job, frame, field, 1), 1);
    sweep_row(job, frame, field, place);
    if (has_rows)
        ir_end(ir);
    if (slab)
        ir_end(ir);
}

/* ---- Ghosts ---- */

/* A layer of ghosts across one dimension, and the layer that it repeats. Both are places. */
struct layer {
    int dimension;
    ir_value ghost;
    ir_value source;
};

/* It takes the ghosts of faster dimensions with it, which makes the corners. */
static void copy_layer(struct job *job, const struct tile_frame *frame, int field, ir_value slab,
                       struct layer layer)
{
    struct ir *ir = job->ir;
    const int count = frame->tiling->dimension_count;
    ir_value place[TILE_MAX_DIMENSIONS] = {slab};
    int loops = 0;
    for (int i = has_wave(frame->tiling); i < count; i++) {
        if (i == layer.dimension)
            continue;
        const ir_value end =
            ir_with(ir, IR_ADD, end_of_results(ir, frame, i), frame->halo.after[i]);
        const struct range whole = {ir_integer_like(ir, end, 0), .end = end};
        place[i] = loop_over(ir, "ghost", whole, i == count - 1 ? LANES : 1);
        loops++;
    }
    place[layer.dimension] = layer.source;
    struct position from = position_at(job, frame, place);
    from.lanes = layer.dimension == count - 1 ? 1 : LANES;
    place[layer.dimension] = layer.ghost;
    write_cell(ir, field, position_at(job, frame, place), read_cell(ir, field, from, 0));
    for (; loops > 0; loops--)
        ir_end(ir);
}

/* Within a slab, both layers must lie in the frame. A slab of ghosts is copied once the wave has
 * come to both. */
static ir_value is_due(struct ir *ir, const struct tile_frame *frame, ir_value slab,
                       struct layer layer)
{
    if (frame->stride[layer.dimension] == 0)
        return ir_binary(ir, IR_EQUAL, slab, ir_binary(ir, IR_MAXIMUM, layer.ghost, layer.source));
    const ir_value last = ir_integer_like(ir, layer.ghost, frame->length[layer.dimension] - 1);
    return ir_and(ir, is_between(ir, layer.ghost, last), is_between(ir, layer.source, last));
}

static void fill_layers(struct job *job, const struct tile_frame *frame, int number, ir_value slab,
                        int dimension)
{
    struct ir *ir = job->ir;
    const struct tile_field *field = &frame->tiling->fields[number];
    const struct tile_span kept = field->kept[dimension];
    const ir_value last = job_size(job, "last", kept.last - kept.first);
    const ir_value corner = corner_in_field(ir, frame, field, dimension);
    const struct range layers = {ir_integer_like(ir, last, 0),
                                 .end = ir_integer_like(ir, last, ghost_count(field, dimension))};
    const ir_value index =
        ghost_index(ir, field, dimension, loop_over(ir, "layer", layers, 1), last);
    const ir_value source = ghost_source(ir, field->border[dimension], index, last);
    const struct layer layer = {dimension, ir_subtract(ir, index, corner),
                                ir_subtract(ir, source, corner)};
    ir_if(ir, is_due(ir, frame, slab, layer));
    copy_layer(job, frame, number, slab, layer);
    ir_end(ir);
    ir_end(ir);
}

/* ---- The kernel ---- */

/* The wave is at the results' slab, and each level is ahead of that by its halo. */
static void compute_level(struct job *job, const struct tile_frame *frame, int level, ir_value wave)
{
    const struct tiling *tiling = frame->tiling;
    const ir_value slab =
        wave ? ir_with(job->ir, IR_ADD, wave, halo_of_level(tiling, level).after[0]) : 0;
    for (int field = 0; field < tiling->field_count; field++) {
        if (tiling->fields[field].level != level)
            continue;
        sweep_slab(job, frame, field, slab);
        for (int i = tiling->dimension_count - 1; i >= 0; i--) {
            if (ghost_count(&tiling->fields[field], i) > 0)
                fill_layers(job, frame, field, slab, i);
        }
    }
}

void cpu_tiles(struct job *job, const struct tiling *tiling)
{
    struct tile_frame frame = choose_frame(job->target, tiling);
    job_widen_indices(job);
    struct ir *ir = job_begin(job, "tiles", 1);
    const int64_t frames = find_frame(job, &frame);
    for (int i = 0; i < tiling->field_count; i++) {
        const int cells = ring_length(tiling, i) * frame.cells + 2 * frame.padding;
        frame.memory[i] = element_local_array(ir, tiling->fields[i].dtype, cells, "tile");
    }

    const struct range turns = {ir_integer(ir, job->index_kind, -frame.halo.after[0]),
                                .end = end_of_results(ir, &frame, 0)};
    const ir_value wave = has_wave(tiling) ? loop_over(ir, "wave", turns, 1) : 0;
    for (int level = tiling->level_count; level > 0; level--) {
        ir_comment(ir, arena_format(job->arena, "Step %d, over the tile and its halo.",
                                    tiling->level_count - level));
        compute_level(job, &frame, level, wave);
    }
    ir_comment(ir, "The last step, over the tile alone.");
    sweep_slab(job, &frame, JOB_RESULTS, wave);
    if (wave)
        ir_end(ir);
    job_launch(job, frames);
}
