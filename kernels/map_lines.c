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
    /* What the lines of a task share, or lies between their elements, then stays in the cache. */
    LONGEST_PIECE = 1 << 13,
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

static struct tasks share_out(const struct job *job, int block)
{
    const int64_t length = job->extent[MAP_PLACES];
    const int64_t share =
        job->extent[MAP_LINES] * length / ((int64_t)job->target->compute_units * TASKS_PER_UNIT);
    struct tasks tasks = {.pieces = divide_up(length, LONGEST_PIECE)};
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
    const ir_value lines = job_size(job, "lines", job->extent[MAP_LINES]);
    return (struct range){start, ir_binary(ir, IR_MINIMUM, ir_add(ir, start, count), lines)};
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
    for (position.phase = 0; position.phase < block; position.phase += position.lanes) {
        position.index[MAP_PLACES] = ir_with(ir, IR_ADD, start, position.phase);
        map_store(job, position, NULL);
    }
}

void skeleton_map_lines(struct job *job, int lanes, int period, bool is_aligned)
{
    const int block = (int)larger(common_multiple(period, lanes), 1);
    const struct tasks tasks = share_out(job, block);
    struct ir *ir = job_begin(job, "map_lines", 1);
    const struct divisor pieces = job_divisor(job, "pieces", tasks.pieces);
    const struct division task = job_divide_by(job, ir_group_id(ir, job->index_kind), pieces);
    const struct range lines = range_of_lines(job, &tasks, task.quotient);
    const struct range along = range_along(job, &tasks, task.remainder, pieces.value);
    const ir_value last = ir_name(ir, ir_with(ir, IR_SUBTRACT, along.end, block), "last");

    struct position position = {.lanes = lanes, .along = MAP_PLACES, .aligned = is_aligned};
    position.index[MAP_LINES] =
        ir_for(ir, "line", lines.start, lines.end, ir_integer_like(ir, last, 1));
    const ir_value step =
        ir_for(ir, "step", along.start, along.end, ir_integer_like(ir, last, block));
    position.index[MAP_PLACES] = ir_name(ir, ir_binary(ir, IR_MINIMUM, step, last), "i");
    if (period > 1)
        store_cycles(job, position, period, block);
    else
        job_visit_lanes(job, JOB_RESULTS, position, 0, map_store, NULL);
    ir_end(ir);
    ir_end(ir);
    job_launch(job, divide_up(job->extent[MAP_LINES], tasks.lines) * tasks.pieces);
}
