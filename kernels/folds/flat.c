#include "kernels/folds/flat.h"

struct team flat_team(const struct seat *seat)
{
    struct team team = seat->team;
    team.stride = seat->lines->columns;
    team.size /= team.stride;
    return team;
}

struct position flat_column(const struct seat *seat)
{
    struct position at = seat->at;
    at.index[seat->lines->step_dimension] =
        remainder_by(seat->ir, ir_add(seat->ir, seat->from, seat->member), seat->lines->columns);
    return at;
}

/* Short rows may lie wholly outside the vectors, so each row of members takes another. */
struct chunk flat_end(const struct seat *seat, bool is_last)
{
    struct ir *ir = seat->ir;
    const int columns = seat->lines->columns;
    struct position at = flat_column(seat);
    ir_value *step = &at.index[seat->lines->step_dimension];
    const ir_value row_start =
        ir_subtract(ir, seat->member, remainder_by(ir, seat->member, columns));
    if (is_last) {
        const ir_value last_row = ir_with(ir, IR_SUBTRACT, seat->length, columns);
        *step = ir_add(ir, ir_subtract(ir, last_row, row_start), *step);
    } else {
        *step = ir_add(ir, row_start, *step);
    }
    const ir_value inside =
        is_last ? ir_binary(ir, IR_GREATER_EQUAL, *step, seat->to) : ir_less(ir, *step, seat->from);
    return (struct chunk){at, inside, inside};
}

/* A cell is one lane of one work-item. Each word of a partial has so many of them. */
static int64_t cell_count(const struct seat *seat)
{
    return (int64_t)seat->tiling.group_size * seat->tiling.lanes;
}

static ir_value own_item(const struct seat *seat)
{
    return ir_local_id(seat->ir, seat->lines->job->index_kind);
}

static ir_value own_cells(const struct seat *seat, int word)
{
    const ir_value first = ir_with(seat->ir, IR_MULTIPLY, own_item(seat), seat->tiling.lanes);
    return ir_with(seat->ir, IR_ADD, first, word * cell_count(seat));
}

/* A team's cells lie as the elements of its first chunks do. */
static struct slot slot_in_column(const struct seat *seat, int number)
{
    struct ir *ir = seat->ir;
    const ir_value leader = ir_subtract(ir, own_item(seat), seat->member);
    const ir_value first =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, leader, seat->tiling.lanes), seat->member);
    const ir_value cell = ir_with(ir, IR_ADD, first, (int64_t)number * seat->tiling.team_size);
    return (struct slot){seat->team.exchange, cell, seat_constant(seat, cell_count(seat))};
}

struct partial flat_gather(const struct seat *seat, const struct folder *folder,
                           struct partial lanes)
{
    struct ir *ir = seat->ir;
    const struct words words = partial_to_words(ir, lanes);
    for (int word = 0; word < words.count; word++)
        ir_store(ir, seat->team.exchange, own_cells(seat, word), words.items[word], IR_ALIGNED);
    ir_barrier(ir);
    struct partial column = {0};
    for (int number = 0; number < seat->tiling.lanes; number++) {
        const struct partial next =
            partial_load(ir, partial_lane(ir, lanes, 0), slot_in_column(seat, number));
        column = fold_combine(ir, folder, column, next);
    }
    ir_barrier(ir);
    return column;
}

struct partial flat_spread(const struct seat *seat, struct partial column)
{
    struct ir *ir = seat->ir;
    for (int number = 0; number < seat->tiling.lanes; number++)
        partial_store(ir, slot_in_column(seat, number), column);
    ir_barrier(ir);
    struct words words = partial_to_words(ir, column);
    for (int word = 0; word < words.count; word++)
        words.items[word] =
            ir_load(ir, seat->team.exchange, own_cells(seat, word), seat->tiling.lanes, IR_ALIGNED);
    ir_barrier(ir);
    return partial_from_words(ir, column, &words);
}
