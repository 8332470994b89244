/* Tiles: several steps of a stencil in one trip through memory.
 *
 * A work-group computes every field over one frame of cells in local memory. Each level spoils the
 * cells at the frame's edge that lack a neighbour, so only the middle of the frame holds results,
 * and frames overlap by that halo.
 *
 * Padding that repeats cells is filled in after each level, by the few frames that reach an end of
 * the array. The steps themselves then read at fixed shifts everywhere.
 */
#include "kernels/tiles/frame.h"

bool tiling_pays(const struct target *target, const struct tiling *tiling)
{
    return (target->is_gpu ? gpu_tiling_pays : cpu_tiling_pays)(target, tiling);
}

void skeleton_tile(struct job *job, const struct tiling *tiling)
{
    (job->target->is_gpu ? gpu_tiles : cpu_tiles)(job, tiling);
}

struct element tile_read(struct job *job, int field, const ir_value *shift,
                         struct position position)
{
    return (job->target->is_gpu ? gpu_tile_read : cpu_tile_read)(job, field, shift, position);
}

/* ---- Frames and their cells ---- */

struct tile_reach halo_of_level(const struct tiling *tiling, int level)
{
    struct tile_reach halo = {0};
    for (; level > 0; level--) {
        for (int i = 0; i < tiling->dimension_count; i++) {
            halo.before[i] += tiling->reach[level].before[i];
            halo.after[i] += tiling->reach[level].after[i];
        }
    }
    return halo;
}

void place_frame(struct job *job, struct tile_frame *frame, int dimension, ir_value number)
{
    struct ir *ir = job->ir;
    const ir_value start = ir_multiply(ir, number, frame->pitch[dimension]);
    frame->corner[dimension] =
        ir_name(ir, ir_with(ir, IR_SUBTRACT, start, frame->halo.before[dimension]), "corner");
    frame->extent[dimension] = job_size(job, "extent", job->extent[dimension]);
}

ir_value end_of_results(struct ir *ir, const struct tile_frame *frame, int dimension)
{
    return ir_binary(ir, IR_MINIMUM,
                     ir_subtract(ir, frame->extent[dimension], frame->corner[dimension]),
                     ir_with(ir, IR_ADD, frame->pitch[dimension], frame->halo.before[dimension]));
}

struct position position_at(struct job *job, const struct tile_frame *frame, const ir_value *place)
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

/* Lanes and their tails move the position along its row, and the cell with it. */
ir_value cell_at(struct ir *ir, struct position position)
{
    return ir_add(ir, position.row_cell, position.index[position.along]);
}

ir_value held_shift(struct ir *ir, const struct tile_frame *frame, int field, const ir_value *shift,
                    int dimension)
{
    const struct tile_reach *reach = &frame->tiling->reach[frame->tiling->fields[field].level];
    const ir_value raised = ir_with(ir, IR_MAXIMUM, shift[dimension], -reach->before[dimension]);
    return ir_with(ir, IR_MINIMUM, raised, reach->after[dimension]);
}

/* ---- Ghosts: what edge and mirror padding put past a field's ends ---- */

ir_value corner_in_field(struct ir *ir, const struct tile_frame *frame,
                         const struct tile_field *field, int dimension)
{
    return ir_with(ir, IR_SUBTRACT, frame->corner[dimension], field->kept[dimension].first);
}

ir_value ghost_index(struct ir *ir, const struct tile_field *field, int dimension, ir_value number,
                     ir_value last)
{
    const ir_value layer = ir_with(ir, IR_SUBTRACT, number, field->ghosts.before[dimension]);
    return ir_select(ir, ir_with(ir, IR_LESS, layer, 0), layer,
                     ir_add(ir, ir_with(ir, IR_ADD, last, 1), layer));
}

ir_value ghost_source(struct ir *ir, enum tile_border border, ir_value index, ir_value last)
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

ir_value is_between(struct ir *ir, ir_value index, ir_value last)
{
    return ir_and(ir, ir_with(ir, IR_GREATER_EQUAL, index, 0),
                  ir_binary(ir, IR_LESS_EQUAL, index, last));
}
