/* Maps on a CPU whose accesses go straight only along lines, as the rows of a stencil do.
 *
 * A flat walk would divide for every vector, and take apart each one that crosses the end of a
 * line. This one finds each line once. Its last vector overlaps the one before, so there is no
 * tail: a map never reads what it writes, and computing an element twice does no harm.
 */
#include "kernels/skeletons.h"

#include "support/integers.h"

enum {
    TASKS_PER_UNIT = 16,
    SMALLEST_TASK = 1 << 14,
};

/* A task takes the same piece of several lines. The last piece takes what is left over too. */
struct tasks {
    int64_t pieces;
    int64_t piece_length;
    int64_t lines;
};

struct range {
    ir_value start;
    ir_value end;
};

static int64_t line_count(const struct job *job)
{
    return job->extent[MAP_PLANES] * job->extent[MAP_LINES];
}

static struct tasks share_out(const struct job *job, int block)
{
    const int64_t length = job->extent[MAP_PLACES];
    const int64_t share =
        line_count(job) * length / ((int64_t)job->target->compute_units * TASKS_PER_UNIT);
    struct tasks tasks = {.pieces = divide_up(length, MAP_LONGEST_PIECE)};
    tasks.piece_length = length / tasks.pieces / block * block;
    tasks.pieces = tasks.pieces > 1 ? length / tasks.piece_length : 1;
    tasks.lines = divide_up(larger(share, SMALLEST_TASK), tasks.piece_length);
    return tasks;
}

static struct range range_of_lines(struct job *job, const struct tasks *tasks, ir_value band)
{
    struct ir *ir = job->ir;
    const ir_value count = job_size(job, "task_lines", tasks->lines);
    const ir_value start = ir_name(ir, ir_multiply(ir, band, count), "first_line");
    const ir_value lines = job_size(job, "lines", line_count(job));
    return (struct range){start, ir_binary(ir, IR_MINIMUM, ir_add(ir, start, count), lines)};
}

/* Opens a loop over the planes that these lines lie in, and gives those of each. */
static struct range loop_over_planes(struct job *job, struct position *position, struct range lines)
{
    struct ir *ir = job->ir;
    const struct divisor height = job_divisor(job, "height", job->extent[MAP_LINES]);
    const ir_value first = job_divide_by(job, lines.start, height).quotient;
    const ir_value last =
        job_divide_by(job, ir_with(ir, IR_SUBTRACT, lines.end, 1), height).quotient;
    const ir_value plane =
        ir_for(ir, "plane", first, ir_with(ir, IR_ADD, last, 1), ir_integer_like(ir, first, 1));
    position->index[MAP_PLANES] = plane;
    const ir_value top = ir_name(ir, ir_multiply(ir, plane, height.value), "top");
    return (struct range){ir_with(ir, IR_MAXIMUM, ir_subtract(ir, lines.start, top), 0),
                          ir_binary(ir, IR_MINIMUM, ir_subtract(ir, lines.end, top), height.value)};
}

static struct range range_along(struct job *job, const struct tasks *tasks, ir_value piece,
                                ir_value pieces)
{
    struct ir *ir = job->ir;
    const ir_value length = job_size(job, "piece_length", tasks->piece_length);
    const ir_value start = ir_name(ir, ir_multiply(ir, piece, length), "start");
    const ir_value is_inner = ir_less(ir, ir_with(ir, IR_ADD, piece, 1), pieces);
    const ir_value end = ir_select(ir, is_inner, ir_add(ir, start, length),
                                   job_size(job, "line_length", job->extent[MAP_PLACES]));
    return (struct range){start, ir_name(ir, end, "end")};
}

static void store_cycles(struct job *job, struct position position, int period, int block)
{
    struct ir *ir = job->ir;
    const ir_value start = position.index[MAP_PLACES];
    const ir_value natural = ir_convert(ir, start, job->index_kind == IR_I32 ? IR_U32 : IR_U64);
    position.cycle = ir_name(
        ir, ir_convert(ir, ir_with(ir, IR_DIVIDE, natural, period), job->index_kind), "cycle");
    for (int phase = 0; phase < block; phase += position.lanes) {
        position.phase = (int)smaller(phase, block - position.lanes);
        position.index[MAP_PLACES] = ir_with(ir, IR_ADD, start, position.phase);
        map_store(job, position, NULL);
    }
}

/* Opens a loop over the blocks of a range, and gives the place of each. None passes `limit`. */
static ir_value loop_over_blocks(struct ir *ir, struct range along, ir_value limit, int block)
{
    const ir_value last = ir_name(ir, ir_with(ir, IR_SUBTRACT, limit, block), "last");
    const ir_value step =
        ir_for(ir, "step", along.start, along.end, ir_integer_like(ir, last, block));
    return ir_name(ir, block > 1 ? ir_binary(ir, IR_MINIMUM, step, last) : step, "i");
}

static void store_block(struct job *job, const struct line_walk *walk, struct position position,
                        ir_value place)
{
    position.index[MAP_PLACES] = place;
    if (walk->period > 1)
        store_cycles(job, position, walk->period, walk->block);
    else
        job_visit_lanes(job, JOB_RESULTS, position, 0, map_store, NULL);
}

static void store_piece(struct job *job, const struct line_walk *walk, struct position position,
                        struct range along)
{
    struct ir *ir = job->ir;
    const int block = walk->block;
    const ir_value last = ir_name(ir, ir_with(ir, IR_SUBTRACT, along.end, block), "last");
    const ir_value place =
        walk->peels ? ir_for(ir, "i", along.start, last, ir_integer_like(ir, last, block))
                    : loop_over_blocks(ir, along, along.end, block);
    store_block(job, walk, position, place);
    ir_end(ir);
    if (walk->peels)
        store_block(job, walk, position, last);
}

/* One place at each end, as in most stencils. That is worth a kernel with no loops for them. */
static bool has_thin_border(const struct line_walk *walk)
{
    const struct section *last = &walk->sections[walk->section_count - 1];
    return walk->sections[0].end == 1 && last->end - last->start == 1;
}

/* Of a line in several pieces, only the vectors that begin in this one. */
static void store_sections(struct job *job, const struct line_walk *walk, struct position position,
                           const struct range *piece)
{
    struct ir *ir = job->ir;
    struct range along = {.end = ir_integer(ir, job->index_kind, 0)};
    for (int i = 0; i < walk->section_count; i++) {
        const struct section section = walk->sections[i];
        job_enter_section(job, section);
        along = (struct range){along.end, job_size(job, "section_end", section.end)};
        position.lanes = section.lanes;
        if (!piece && has_thin_border(walk) && section.end - section.start == 1) {
            store_block(job, walk, position, along.start);
            continue;
        }
        struct range own = along;
        if (piece)
            own = (struct range){ir_binary(ir, IR_MAXIMUM, along.start, piece->start),
                                 ir_binary(ir, IR_MINIMUM, along.end, piece->end)};
        store_block(job, walk, position, loop_over_blocks(ir, own, along.end, section.lanes));
        ir_end(ir);
    }
}

void skeleton_map_lines(struct job *job, const struct line_walk *walk)
{
    const struct tasks tasks = share_out(job, walk->block);
    struct ir *ir = job_begin(job, "map_lines", 1);
    if (line_count(job) > 1)
        job->lookahead = map_lookahead(job);
    const struct divisor pieces = job_divisor(job, "pieces", tasks.pieces);
    const struct division task = job_divide_by(job, ir_group_id(ir, job->index_kind), pieces);
    struct range lines = range_of_lines(job, &tasks, task.quotient);
    const struct range along = range_along(job, &tasks, task.remainder, pieces.value);

    struct position position = {
        .lanes = walk->lanes, .along = MAP_PLACES, .aligned = walk->is_aligned};
    const bool has_planes = job->extent[MAP_PLANES] > 1;
    if (has_planes)
        lines = loop_over_planes(job, &position, lines);
    position.index[MAP_LINES] =
        ir_for(ir, "line", lines.start, lines.end, ir_integer_like(ir, lines.start, 1));
    if (walk->section_count > 0)
        store_sections(job, walk, position, tasks.pieces > 1 ? &along : NULL);
    else
        store_piece(job, walk, position, along);
    ir_end(ir);
    if (has_planes)
        ir_end(ir);
    job_launch(job, divide_up(line_count(job), tasks.lines) * tasks.pieces);
}
