#include "kernels/folds/relay.h"

#include "kernels/folds/tiling.h"

static int lines_per_group(const struct tiling *tiling)
{
    return tiling->group_size / tiling->team_size;
}

static int capacity(const struct tiling *tiling)
{
    return tiling->group_size * tiling->chunks * tiling->lanes;
}

/* The lanes of the widest store. */
static int stored_lanes(const struct lines *lines)
{
    return power_of_two_within(lines->job->target->vector_bytes / lines->along.widest_access_bytes,
                               1, IR_MAX_LANES);
}

bool relay_fits(const struct lines *lines, const struct tiling *tiling)
{
    if (lines->outer_count > 1 && lines->inner_count > 1)
        return false;
    const int across = lines->inner_count > 1 ? lines->inner_dimension : lines->outer_dimension;
    const int64_t bytes = job_relay_bytes(lines->job, across, lines->step_dimension);
    /* Each group's results must start on a whole vector. */
    return bytes > 0 && bytes * capacity(tiling) <= lines->job->target->local_bytes / 2 &&
           lines_per_group(tiling) >= stored_lanes(lines) && lines->length % tiling->lanes == 0;
}

static ir_value first_line(const struct seat *seat)
{
    return ir_with(seat->ir, IR_MULTIPLY, seat->group, lines_per_group(&seat->tiling));
}

struct position relay_position(const struct seat *seat, struct position at)
{
    struct ir *ir = seat->ir;
    if (!seat->tiling.relays)
        return at;
    const ir_value start = ir_multiply(ir, ir_subtract(ir, seat->line, first_line(seat)), seat->to);
    at.relay = (struct relay){ir_add(ir, start, at.index[seat->lines->step_dimension]),
                              capacity(&seat->tiling)};
    return at;
}

static void store_cells(const struct seat *seat, int phase, ir_value cell, ir_value end, int lanes)
{
    struct ir *ir = seat->ir;
    const ir_value place = ir_add(ir, ir_multiply(ir, first_line(seat), seat->to), cell);
    ir_if(ir, ir_less(ir, cell, end));
    job_store_relayed(seat->lines->job, phase, (struct relay){cell, capacity(&seat->tiling)}, place,
                      lanes);
    ir_end(ir);
}

void relay_flush(const struct seat *seat, int phase)
{
    struct ir *ir = seat->ir;
    const struct tiling *tiling = &seat->tiling;
    struct job *job = seat->lines->job;
    if (!tiling->relays)
        return;
    const int lanes = stored_lanes(seat->lines);
    const ir_value all_lines = job_size(job, "line_count", line_count(seat->lines));
    const ir_value own_lines = ir_with(ir, IR_MINIMUM, ir_subtract(ir, all_lines, first_line(seat)),
                                       lines_per_group(tiling));
    const ir_value cells = ir_name(ir, ir_multiply(ir, own_lines, seat->to), "cells");
    const ir_value vectors_end = ir_subtract(ir, cells, remainder_by(ir, cells, lanes));
    const ir_value item = ir_local_id(ir, job->index_kind);

    ir_barrier(ir);
    for (int first = 0; first < capacity(tiling); first += tiling->group_size * lanes) {
        const ir_value cell = ir_with(ir, IR_ADD, ir_with(ir, IR_MULTIPLY, item, lanes), first);
        store_cells(seat, phase, cell, vectors_end, lanes);
    }
    if (lanes > 1)
        store_cells(seat, phase, ir_add(ir, vectors_end, item), cells, 1);
}
