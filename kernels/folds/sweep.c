/* Whole vectors where that is possible, and one lane at a time elsewhere: at the end of a strip,
 * and where a roll, a pad or a reshape breaks a vector. A branch round a GPU's load keeps it from
 * being issued with the others, so there only a fold of many narrow lanes has one. */
#include "kernels/folds/lines.h"

#include "support/integers.h"

enum {
    GPU_BRANCHED_LANES = 8
};

enum {
    STAGE_VECTOR,
    STAGE_LANES,
    STAGE_DONE,
};

static ir_value regular_where(const struct seat *seat, int operand, struct position at)
{
    struct job *job = seat->lines->job;
    return job->target->is_gpu || at.lanes == 1 ? 0 : job_is_regular(job, operand, at);
}

/* Opens a loop over the first `count` lanes, and narrows the position to the current one. */
static ir_value lanes_begin(struct ir *ir, struct position *at, ir_value count)
{
    const ir_value lane =
        ir_for(ir, "lane", ir_integer_like(ir, count, 0), count, ir_integer_like(ir, count, 1));
    at->index[at->along] = ir_add(ir, at->index[at->along], lane);
    if (at->stash_cell)
        at->stash_cell = ir_add(ir, at->stash_cell, lane);
    at->lanes = 1;
    at->regular = false;
    return lane;
}

static struct element load_lane_by_lane(const struct seat *seat, int operand, struct position at,
                                        struct element like)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const struct folder folder = {.job = job, .dtype = like.dtype};
    const ir_value lanes = ir_integer(ir, job->index_kind, at.lanes);
    const ir_value memory = ir_private_array(ir, IR_U32, fold_words(&folder) * at.lanes, "lanes");

    const ir_value lane = lanes_begin(ir, &at, lanes);
    const struct partial one = fold_element(ir, &folder, job_load(job, operand, at), 0);
    partial_store(ir, (struct slot){memory, lane, lanes}, one);
    ir_end(ir);

    const struct slot start = {memory, ir_integer_like(ir, lanes, 0), lanes};
    const struct partial all = partial_load(ir, fold_element(ir, &folder, like, 0), start);
    return (struct element){like.dtype, all.parts[PART_REAL], all.parts[PART_IMAGINARY]};
}

/* Where to load a whole vector, or 0 to load without a branch. */
static ir_value loads_whole_where(const struct seat *seat, int operand, struct position at)
{
    struct job *job = seat->lines->job;
    if (!job->target->is_gpu)
        return seat->tiling.across ? 0 : regular_where(seat, operand, at);
    /* A warp that has a seam runs both branches. */
    const struct lines *lines = seat->lines;
    const int64_t warps = smaller(lines->length, lines->along.run) / at.lanes / WARP_SIZE;
    const bool pays = lines->purpose == PURPOSE_FOLD && !seat->tiling.across &&
                      at.lanes >= GPU_BRANCHED_LANES && warps >= JOB_REGULAR_VECTORS;
    return pays ? job_is_regular(job, operand, at) : 0;
}

struct element chunk_load(const struct seat *seat, int operand, struct position at)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const ir_value regular = loads_whole_where(seat, operand, at);
    if (!regular)
        return job_load(job, operand, at);

    const struct element zero =
        element_splat(ir, element_constant(ir, job->operands[operand].dtype, 0), at.lanes);
    const struct element value = element_variable(ir, "chunk", zero);
    ir_if(ir, regular);
    at.regular = true;
    element_assign(ir, value, job_load(job, operand, at));
    ir_else(ir);
    at.regular = false;
    element_assign(ir, value,
                   job->target->is_gpu ? job_load(job, operand, at)
                                       : load_lane_by_lane(seat, operand, at, zero));
    ir_end(ir);
    return element_read(ir, value);
}

struct sweep sweep_chunk(const struct seat *seat, struct position at)
{
    struct sweep sweep = {.seat = *seat};
    sweep.whole = seat->tiling.across ? 0 : regular_where(seat, JOB_RESULTS, at);
    sweep.lane_count = ir_integer(seat->ir, seat->lines->job->index_kind, at.lanes);
    sweep.seat.at = at;
    sweep.seat.at.regular |= sweep.whole != 0;
    return sweep;
}

/* Narrows the sweep's vectors to those that are regular in every chunk of the batch. */
static void require_regular(struct sweep *sweep, ir_value batch)
{
    struct seat *seat = &sweep->seat;
    for (int number = 0; number < seat->tiling.chunks; number++) {
        const struct position at = chunk_of_batch(seat, batch, number).at;
        sweep->whole = ir_and(seat->ir, sweep->whole, regular_where(seat, JOB_EVERYTHING, at));
    }
    seat->at.regular = true;
}

/* Opens a loop over these lines of the strip, so many at a time. */
static void lines_begin(struct sweep *sweep, ir_value from, ir_value to, int lanes)
{
    const struct seat *strip = sweep->strip;
    struct ir *ir = strip->ir;
    const ir_value first = strip->at.index[strip->at.along];
    const ir_value place = ir_for(ir, "inner", from, to, ir_integer_like(ir, from, lanes));
    const ir_value last = ir_with(ir, IR_SUBTRACT, strip->strip_end, lanes);
    const ir_value inner =
        strip->tiling.ends_overlap ? ir_binary(ir, IR_MINIMUM, place, last) : place;
    sweep->seat.at.index[strip->at.along] = inner;
    sweep->seat.at.lanes = lanes;
    sweep->seat.column = ir_subtract(ir, place, first);
    sweep->seat.line = ir_add(ir, strip->line, ir_subtract(ir, inner, first));
}

/* The code for vectors that are broken serves the strip's end too. */
static void begin_broken_strip(struct sweep *sweep, ir_value batch)
{
    const struct seat *strip = sweep->strip;
    struct ir *ir = strip->ir;
    lines_begin(sweep, strip->at.index[strip->at.along], strip->strip_end, strip->at.lanes);
    const ir_value left = ir_subtract(ir, strip->strip_end, sweep->seat.at.index[strip->at.along]);
    sweep->lane_count = ir_with(ir, IR_MINIMUM, left, strip->at.lanes);
    sweep->whole = ir_with(ir, IR_GREATER_EQUAL, left, strip->at.lanes);
    require_regular(sweep, batch);
}

/* A compiler moves addresses out of a loop only if it has no branch, so the end comes after. */
static void begin_straight_strip(struct sweep *sweep)
{
    const struct seat *strip = sweep->strip;
    struct ir *ir = strip->ir;
    const ir_value first = strip->at.index[strip->at.along];
    if (!strip->tiling.ends_overlap && strip->at.lanes > 1) {
        const ir_value width = ir_subtract(ir, strip->strip_end, first);
        sweep->tail = ir_subtract(ir, strip->strip_end, remainder_by(ir, width, strip->at.lanes));
    }
    lines_begin(sweep, first, sweep->tail ? sweep->tail : strip->strip_end, strip->at.lanes);
}

struct sweep sweep_strip(const struct seat *seat, ir_value batch)
{
    struct sweep sweep = {.seat = *seat, .strip = seat};
    if (batch && regular_where(seat, JOB_EVERYTHING, chunk_of_batch(seat, batch, 0).at))
        begin_broken_strip(&sweep, batch);
    else
        begin_straight_strip(&sweep);
    return sweep;
}

static void go_lane_by_lane(struct sweep *sweep)
{
    struct seat *seat = &sweep->seat;
    ir_else(seat->ir);
    sweep->lane = lanes_begin(seat->ir, &seat->at, sweep->lane_count);
    if (sweep->strip) {
        seat->column = ir_add(seat->ir, seat->column, sweep->lane);
        seat->line = ir_add(seat->ir, seat->line, sweep->lane);
    }
}

static bool next_without_branch(struct sweep *sweep, int stage)
{
    if (stage == STAGE_VECTOR)
        return true;
    if (!sweep->strip)
        return false;
    ir_end(sweep->seat.ir);
    if (stage == STAGE_DONE || !sweep->tail)
        return false;
    lines_begin(sweep, sweep->tail, sweep->strip->strip_end, 1);
    return true;
}

bool sweep_next(struct sweep *sweep)
{
    struct ir *ir = sweep->seat.ir;
    const int stage = sweep->stage++;
    if (!sweep->whole)
        return next_without_branch(sweep, stage);
    if (stage == STAGE_VECTOR) {
        ir_if(ir, sweep->whole);
    } else if (stage == STAGE_LANES) {
        go_lane_by_lane(sweep);
    } else {
        ir_end(ir);
        ir_end(ir);
        if (sweep->strip)
            ir_end(ir);
    }
    return stage != STAGE_DONE;
}
