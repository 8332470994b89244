/* The way along a line: batches, their chunks, and the tail. */
#include "kernels/folds/lines.h"

/* The end of the part, less what is left over from whole runs of this length. */
static ir_value end_of_runs(const struct seat *seat, int length)
{
    struct ir *ir = seat->ir;
    const ir_value left_over = remainder_by(ir, ir_subtract(ir, seat->to, seat->from), length);
    return ir_subtract(ir, seat->to, left_over);
}

/* The step at which batches end, and the tail begins. */
static ir_value vectors_end(const struct seat *seat)
{
    const bool is_whole = seat->tiling.overlaps || seat->tiling.skews;
    return is_whole ? seat->to : end_of_runs(seat, lanes_along(&seat->tiling));
}

/* ---- Batches ---- */

struct batches batches_of(const struct seat *seat)
{
    return (struct batches){.seat = *seat, .rest = seat->from};
}

static void open_loop(struct batches *batches, ir_value end)
{
    const struct seat *seat = &batches->seat;
    batches->start = ir_for(seat->ir, "batch", batches->rest, end,
                            seat_constant(seat, batch_length(&seat->tiling)));
}

/* Each wave takes strands of its own, and is a whole team inside the loop over them. */
static void open_strands(struct seat *seat)
{
    struct ir *ir = seat->ir;
    const struct lines *lines = seat->lines;
    const ir_value share = job_size(lines->job, "part_strands", seat->tiling.part_strands);
    const ir_value first = ir_multiply(ir, seat->part, share);
    const ir_value end = ir_binary(ir, IR_MINIMUM, ir_add(ir, first, share),
                                   job_size(lines->job, "strands", lines->strand_count));
    if (lines->job->faster_strands > 1)
        seat->faster_strands =
            job_divisor(lines->job, "faster_strands", lines->job->faster_strands);
    struct tiling *tiling = &seat->tiling;
    const ir_value own = ir_add(ir, first, quotient_by(ir, seat->member, tiling->wave));
    seat->at.index[lines->strand_dimension] =
        ir_for(ir, "strand", own, end, seat_constant(seat, tiling->team_size / tiling->wave));
    seat->member = remainder_by(ir, seat->member, tiling->wave);
    tiling->team_size = tiling->wave;
}

bool batches_next(struct batches *batches)
{
    struct seat *seat = &batches->seat;
    struct tiling *tiling = &seat->tiling;
    if (batches->start)
        ir_end(seat->ir);
    else if (seat->lines->strand_count)
        open_strands(seat);
    if (!batches->rest) {
        if (seat->lines->strand_count)
            ir_end(seat->ir);
        return false;
    }

    ir_value rest = 0;
    if (seat->whole_batch) {
        seat->whole_batch = false;
        tiling->chunks = 1;
        open_loop(batches, vectors_end(seat));
    } else if (!tiling->peels || (tiling->chunks == 1 && !tiling->overlaps)) {
        open_loop(batches, vectors_end(seat));
    } else {
        seat->whole_batch = true;
        rest = end_of_runs(seat, (int)batch_length(tiling));
        open_loop(batches, rest);
    }
    batches->rest = rest;
    return true;
}

/* ---- Chunks ---- */

static ir_value stash_cell(const struct seat *seat, ir_value step)
{
    if (!seat->tiling.stash_capacity)
        return 0;
    if (!seat->tiling.across)
        return step;
    return ir_add(seat->ir, ir_multiply(seat->ir, step, seat->strip_width), seat->column);
}

static struct position position_at_step(const struct seat *seat, ir_value step, int lanes)
{
    struct position at = seat->at;
    at.stash_cell = stash_cell(seat, step);
    at.index[seat->lines->step_dimension] = step;
    if (!seat->tiling.across) {
        at.lanes = lanes;
        at.along = seat->lines->step_dimension;
        at.skewed = seat->tiling.skews && lanes > 1;
        at.aligned = !seat->lines->ragged && !at.skewed;
    }
    return at;
}

static struct chunk whole_chunk(const struct seat *seat, ir_value step, int lanes)
{
    const ir_value always = ir_integer(seat->ir, IR_BOOL, true);
    return (struct chunk){position_at_step(seat, step, lanes), always, always};
}

/* The step of each lane. */
static ir_value chunk_steps(const struct seat *seat, struct position at)
{
    const ir_value step = at.index[seat->lines->step_dimension];
    if (seat->tiling.across)
        return step;
    return ir_add(seat->ir, step, ir_ramp(seat->ir, seat->lines->job->index_kind, 1, at.lanes));
}

static struct chunk overlapping_chunk(const struct seat *seat, ir_value step)
{
    struct ir *ir = seat->ir;
    const int lanes = seat->tiling.lanes;
    ir_value moved = ir_binary(ir, IR_MINIMUM, step, ir_with(ir, IR_SUBTRACT, seat->to, lanes));
    if (seat->lines->ragged) /* it can be shorter than a vector */
        moved = ir_with(ir, IR_MAXIMUM, moved, 0);

    struct chunk chunk = whole_chunk(seat, moved, lanes);
    chunk.at.aligned = false;
    const ir_value steps = chunk_steps(seat, chunk.at);
    chunk.counts = ir_binary(ir, IR_GREATER_EQUAL, steps, step);
    if (seat->lines->ragged)
        chunk.counts = ir_and(ir, chunk.counts, ir_less(ir, steps, seat->to));
    return chunk;
}

/* A run is moved inside as one, which leaves its chunks one address to share. */
static struct chunk chunk_in_run(const struct seat *seat, ir_value first, int number)
{
    struct ir *ir = seat->ir;
    const int place = number % seat->tiling.run;
    const ir_value start = ir_with(ir, IR_ADD, first, number - place);
    const ir_value last = ir_with(ir, IR_SUBTRACT, seat->to, seat->tiling.run);
    const ir_value step = ir_with(ir, IR_ADD, ir_binary(ir, IR_MINIMUM, start, last), place);
    const ir_value inside = ir_less(ir, start, seat->to);
    return (struct chunk){position_at_step(seat, step, 1), inside, inside};
}

struct chunk chunk_of_batch(const struct seat *seat, ir_value batch, int number)
{
    struct ir *ir = seat->ir;
    const struct tiling *tiling = &seat->tiling;
    const int lanes = lanes_along(tiling);
    ir_value vector = seat->member;
    if (tiling->wave < tiling->team_size) {
        const ir_value place = remainder_by(ir, seat->member, tiling->wave);
        const ir_value wave_start = ir_subtract(ir, seat->member, place);
        vector = ir_add(ir, ir_with(ir, IR_MULTIPLY, wave_start, tiling->chunks), place);
    }
    const ir_value first = ir_add(ir, batch, ir_with(ir, IR_MULTIPLY, vector, lanes));
    const ir_value step = ir_with(ir, IR_ADD, first, (int64_t)number * tiling->wave * lanes);

    if (tiling->run)
        return chunk_in_run(seat, first, number);
    const bool may_overlap = seat->lines->job->target->is_gpu ? number >= tiling->certain_chunks
                                                              : number + 1 == tiling->chunks;
    if (tiling->overlaps && !seat->whole_batch && may_overlap)
        return overlapping_chunk(seat, step);
    /* Chunks that are certain to exist need no mask, and a dock has room for all. */
    const bool exists = number < tiling->certain_chunks ||
                        (tiling->looped && tiling->team_size == 1 && number == 0);
    if (seat->whole_batch || exists || tiling->docks)
        return whole_chunk(seat, step, lanes);

    const ir_value last = ir_with(ir, IR_SUBTRACT, vectors_end(seat), lanes);
    const ir_value inside = ir_less(ir, step, vectors_end(seat));
    /* In a flat plane, it must stay in its own columns. */
    const ir_value own_first = ir_add(ir, seat->from, ir_with(ir, IR_MULTIPLY, vector, lanes));
    const ir_value moved = seat->lines->columns ? ir_select(ir, inside, step, own_first)
                                                : ir_binary(ir, IR_MINIMUM, step, last);
    return (struct chunk){position_at_step(seat, moved, lanes), inside, inside};
}

/* A chunk that is moved inside its line repeats some elements, which changes no extreme. */
static struct partial masked(const struct seat *seat, const struct folder *folder, ir_value counts,
                             struct partial partial)
{
    const bool is_extreme = !fold_is_arithmetic(folder) && folder->fold != FOLD_EXPONENTIALS;
    if (is_extreme && !seat->lines->ragged)
        return partial;
    return partial_select(seat->ir, counts, partial, fold_identity(seat->ir, folder, 1));
}

/* A position counts through the strands too. */
static ir_value place_in_line(const struct seat *seat, ir_value step)
{
    struct ir *ir = seat->ir;
    const struct lines *lines = seat->lines;
    if (!lines->strand_count)
        return step;
    const ir_value strand = seat->at.index[lines->strand_dimension];
    if (lines->job->faster_strands <= 1)
        return ir_add(ir, ir_multiply(ir, strand, seat->length), step);
    const struct division place = job_divide_by(lines->job, strand, seat->faster_strands);
    const ir_value row = ir_add(ir, ir_multiply(ir, place.quotient, seat->length), step);
    return ir_add(ir, ir_multiply(ir, row, seat->faster_strands.value), place.remainder);
}

ir_value lane_places(const struct seat *seat, struct position at, ir_value steps)
{
    return place_in_line(seat, ir_add(seat->ir, chunk_steps(seat, at), steps));
}

struct partial chunk_partial(const struct seat *seat, const struct folder *folder, int operand,
                             struct chunk chunk, int lanes)
{
    struct ir *ir = seat->ir;
    const struct position at = chunk.at;
    const struct element values = fold_narrowed(ir, folder, chunk_load(seat, operand, at));
    if (at.lanes > lanes && fold_finds_position(folder)) {
        struct partial best = fold_best_lane(ir, folder, values);
        ir_value *tag = &best.parts[PART_TAG];
        *tag = place_in_line(seat, ir_add(ir, at.index[seat->lines->step_dimension], *tag));
        return best;
    }
    const struct partial partial =
        fold_element(ir, folder, values, place_in_line(seat, chunk_steps(seat, at)));
    if (at.lanes <= lanes)
        return masked(seat, folder, chunk.counts, partial);
    if (ir_type_of(ir, chunk.counts).lanes > 1)
        return fold_lanes(ir, folder, masked(seat, folder, chunk.counts, partial));
    return masked(seat, folder, chunk.counts, fold_lanes(ir, folder, partial));
}

static bool always_holds(const struct ir *ir, ir_value condition)
{
    int64_t constant;
    return ir_is_constant(ir, condition, &constant) && constant;
}

void guard_begin(struct ir *ir, ir_value condition)
{
    if (!always_holds(ir, condition))
        ir_if(ir, condition);
}

void guard_end(struct ir *ir, ir_value condition)
{
    if (!always_holds(ir, condition))
        ir_end(ir);
}

/* ---- The tail ---- */

bool has_tail(const struct seat *seat)
{
    const int lanes = lanes_along(&seat->tiling);
    if (lanes == 1 || seat->tiling.overlaps)
        return false;
    return seat->lines->ragged || seat->tiling.skews || seat->lines->length % lanes != 0;
}

/* The first part takes what lies before the line's vectors, and what lies after them. */
static struct chunk ends_begin(const struct seat *seat, int members)
{
    struct ir *ir = seat->ir;

    const ir_value in_vectors = ir_subtract(ir, seat->rest, seat->head);
    const ir_value count =
        ir_select(ir, ir_with(ir, IR_EQUAL, seat->part, 0),
                  ir_subtract(ir, seat->length, in_vectors), seat_constant(seat, 0));
    const ir_value end = ir_for(ir, "end", seat->member, count, seat_constant(seat, members));
    return whole_chunk(
        seat, ir_select(ir, ir_less(ir, end, seat->head), end, ir_add(ir, end, in_vectors)), 1);
}

struct chunk tail_begin(const struct seat *seat, int members)
{
    struct ir *ir = seat->ir;
    if (seat->tiling.skews && seat->lines->purpose != PURPOSE_SCAN)
        return ends_begin(seat, members);
    const ir_value end = vectors_end(seat);
    const ir_value first = members > 1 ? ir_add(ir, end, seat->member) : end;
    const ir_value limit = seat->tiling.skews ? seat->length : seat->to;
    return whole_chunk(seat, ir_for(ir, "tail", first, limit, seat_constant(seat, members)), 1);
}

struct chunk head_begin(const struct seat *seat)
{
    const ir_value step =
        ir_for(seat->ir, "step", seat_constant(seat, 0), seat->head, seat_constant(seat, 1));
    return whole_chunk(seat, step, 1);
}
