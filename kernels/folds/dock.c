#include "kernels/folds/dock.h"

#include "kernels/folds/tiling.h"

/* The cells of a part: whole vectors, and then a tail in the last part of all. */
struct cells {
    ir_value first; /* as a place in the job's merged dimension */
    ir_value in_vectors;
    ir_value count;
};

static struct cells cells_of(const struct dock *dock, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    const ir_value count = ir_multiply(ir, ir_subtract(ir, seat->to, seat->from), dock->columns);
    return (struct cells){ir_multiply(ir, seat->from, dock->columns),
                          ir_subtract(ir, count, remainder_by(ir, count, dock->lanes)),
                          ir_name(ir, count, "cells")};
}

static int round_count(const struct dock *dock)
{
    return (int)divide_up(dock->capacity, (int64_t)dock->seat->tiling.group_size * dock->lanes);
}

static ir_value own_item(const struct dock *dock)
{
    return ir_local_id(dock->seat->ir, dock->seat->lines->job->index_kind);
}

/* Where the work-item's vector begins. It may lie past the end. */
static ir_value cell_in_round(const struct dock *dock, int round)
{
    struct ir *ir = dock->seat->ir;
    const int64_t skipped = (int64_t)round * dock->seat->tiling.group_size;
    return ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_ADD, own_item(dock), skipped), dock->lanes);
}

/* As that, but the last vector stands in for those past it, so that no load needs a branch. */
static ir_value cell_inside(const struct dock *dock, struct cells cells, int round)
{
    struct ir *ir = dock->seat->ir;
    return ir_binary(ir, IR_MINIMUM, cell_in_round(dock, round),
                     ir_with(ir, IR_SUBTRACT, cells.in_vectors, dock->lanes));
}

static struct position position_of(const struct dock *dock, struct cells cells, ir_value cell,
                                   int lanes)
{
    const struct seat *seat = dock->seat;
    const int along = seat->lines->step_dimension;
    struct position at = {.lanes = lanes, .along = along, .aligned = true};
    at.index[along] = ir_add(seat->ir, cells.first, cell);
    return at;
}

/* Halves lie there as their bits, so that a part can be twice as long. */
static struct element read_cells(const struct dock *dock, ir_value cell, int lanes)
{
    struct ir *ir = dock->seat->ir;
    struct element value = element_load(ir, dock->dtype, dock->memory, cell, lanes, IR_ALIGNED);
    if (dock->dtype == KILN_FLOAT16)
        value.real = ir_widen_half(ir, value.real);
    return value;
}

static void write_cells(const struct dock *dock, ir_value cell, struct element value)
{
    struct ir *ir = dock->seat->ir;
    if (dock->dtype == KILN_FLOAT16)
        value.real = ir_narrow_half(ir, value.real);
    element_store(ir, dock->memory, cell, value, IR_ALIGNED);
}

/* ---- In ---- */

static int vector_lanes(const struct seat *seat)
{
    struct job *job = seat->lines->job;
    const struct layout merged = job_layout(job, JOB_EVERYTHING, seat->lines->step_dimension);
    const int64_t fitting = job->target->vector_bytes / larger(1, merged.widest_access_bytes);
    /* Every part must begin on a whole vector. */
    int lanes = power_of_two_within(fitting, 1, IR_MAX_LANES);
    while (seat->tiling.part_length * seat->lines->inner_count % lanes != 0)
        lanes /= 2;
    return merged.can_shift ? lanes : (int)smaller(lanes, merged.aligned_lanes);
}

static void load_vectors(const struct dock *dock, struct cells cells)
{
    struct job *job = dock->seat->lines->job;
    struct element *loaded = ARENA_NEW(job->arena, struct element, round_count(dock));
    for (int round = 0; round < round_count(dock); round++) {
        const ir_value cell = cell_inside(dock, cells, round);
        loaded[round] = job_load(job, 0, position_of(dock, cells, cell, dock->lanes));
    }
    for (int round = 0; round < round_count(dock); round++)
        write_cells(dock, cell_in_round(dock, round), loaded[round]);
}

struct dock dock_fill(const struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    struct dock dock = {.seat = seat, .dtype = job->dtype, .lanes = vector_lanes(seat)};
    dock.columns = seat_constant(seat, seat->lines->inner_count);
    dock.capacity = (int)round_up(seat->tiling.part_length * seat->lines->inner_count,
                                  (int64_t)seat->tiling.group_size * dock.lanes);
    dock.memory = element_local_array(ir, dock.dtype == KILN_FLOAT16 ? KILN_UINT16 : dock.dtype,
                                      dock.capacity, "dock");

    const struct cells cells = cells_of(&dock, seat);
    ir_if(ir, ir_with(ir, IR_GREATER, cells.in_vectors, 0));
    load_vectors(&dock, cells);
    ir_end(ir);
    ir_barrier(ir);
    if (dock.lanes == 1)
        return dock;

    const ir_value cell = ir_add(ir, cells.in_vectors, own_item(&dock));
    ir_if(ir, ir_less(ir, cell, cells.count));
    write_cells(&dock, cell, job_load(job, 0, position_of(&dock, cells, cell, 1)));
    ir_end(ir);
    ir_barrier(ir);
    return dock;
}

void dock_prefetch(const struct dock *dock)
{
    const struct seat ahead = seat_ahead_begin(dock->seat);
    const struct cells cells = cells_of(dock, &ahead);
    for (int round = 0; round < round_count(dock); round++) {
        const ir_value cell = cell_inside(dock, cells, round);
        job_prefetch(ahead.lines->job, position_of(dock, cells, cell, dock->lanes));
    }
    ir_end(ahead.ir);
}

/* ---- Inside ---- */

static ir_value cell_at(const struct dock *dock, struct position at)
{
    const struct seat *seat = dock->seat;
    struct ir *ir = seat->ir;
    const ir_value row = ir_subtract(ir, at.index[seat->lines->step_dimension], seat->from);
    return ir_add(ir, ir_multiply(ir, row, dock->columns), at.index[seat->lines->inner_dimension]);
}

struct element dock_get(const struct dock *dock, struct position at)
{
    return read_cells(dock, cell_at(dock, at), 1);
}

void dock_put(const struct dock *dock, const struct chunk *chunks, const struct element *results)
{
    const struct seat *seat = dock->seat;
    guard_begin(seat->ir, seat->active);
    for (int number = 0; number < seat->tiling.chunks; number++)
        write_cells(dock, cell_at(dock, chunks[number].at), results[number]);
    guard_end(seat->ir, seat->active);
}

/* ---- Out ---- */

/* Opens a loop, which ir_end() closes. */
static ir_value cells_begin(const struct dock *dock, ir_value first, ir_value end, int lanes)
{
    const struct seat *seat = dock->seat;
    struct ir *ir = seat->ir;
    const ir_value own = ir_add(ir, first, ir_with(ir, IR_MULTIPLY, own_item(dock), lanes));
    return ir_for(ir, "cell", own, end,
                  seat_constant(seat, (int64_t)seat->tiling.group_size * lanes));
}

static void store_cells(const struct dock *dock, struct cells cells, ir_value first, ir_value end,
                        int lanes)
{
    const ir_value cell = cells_begin(dock, first, end, lanes);
    job_store(dock->seat->lines->job, position_of(dock, cells, cell, lanes),
              read_cells(dock, cell, lanes));
    ir_end(dock->seat->ir);
}

void dock_empty(const struct dock *dock)
{
    const struct cells cells = cells_of(dock, dock->seat);
    ir_barrier(dock->seat->ir);
    store_cells(dock, cells, seat_constant(dock->seat, 0), cells.in_vectors, dock->lanes);
    if (dock->lanes > 1)
        store_cells(dock, cells, cells.in_vectors, cells.count, 1);
}
