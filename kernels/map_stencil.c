/* A GPU's map of a wide stencil, which waits for the caches and not for memory.
 *
 * A work-item takes one place in each of a block of lines, and loads once what those share. In
 * three dimensions the lines lie in different planes, and a group covers several rows, so that its
 * own cache serves what those share. The figures were found on an H100. */
#include "kernels/skeletons.h"

#include "kernels/walk.h"
#include "support/integers.h"

enum {
    GROUP_ROWS = 4
};

/* The last block is moved back over its neighbour: storing twice is cheaper than the branches. */
static void store_block(struct job *job, struct position position, ir_value block, int height)
{
    struct ir *ir = job->ir;
    const ir_value last = job_size(job, "last_top", job->extent[MAP_LINES] - height);
    const ir_value top = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_MULTIPLY, block, height), last);
    position.index[MAP_LINES] = ir_name(ir, top, "top");
    for (position.in_block = true; position.block_line < height; position.block_line++)
        job_store(job, position, (struct element){0});
}

void skeleton_map_stencil(struct job *job, int height)
{
    const int group_size = walk_group_size(job->target);
    const int rows = (int)power_of_two_at_most(
        clamped(smaller(job->extent[MAP_ROWS], group_size / WARP_SIZE), 1, GROUP_ROWS));
    const int span = group_size / rows;
    const int64_t bands = divide_up(job->extent[MAP_ROWS], rows);
    const int64_t blocks = divide_up(job->extent[MAP_LINES], height);
    const int64_t count = job->extent[MAP_PLANES] * blocks * bands * job->extent[MAP_PLACES];

    struct ir *ir = job_begin(job, "map_stencil", group_size);
    const ir_value own = ir_local_id(ir, job->index_kind);
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), span);
    const ir_value item =
        ir_name(ir, ir_add(ir, first, ir_with(ir, IR_AND, own, span - 1)), "item");
    const struct division place = job_divide(job, item, "places", job->extent[MAP_PLACES]);
    const struct division band = job_divide(job, place.quotient, "bands", bands);
    const struct division block = job_divide(job, band.quotient, "blocks", blocks);

    struct position position = {0};
    position.index[MAP_PLACES] = place.remainder;
    position.index[MAP_ROWS] =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, band.remainder, rows),
               ir_with(ir, IR_SHIFT_RIGHT, own, __builtin_ctz((unsigned)span)));
    position.index[MAP_PLANES] = block.quotient;
    ir_if(ir, ir_and(ir, ir_less(ir, item, job_size(job, "items", count)),
                     ir_less(ir, position.index[MAP_ROWS],
                             job_size(job, "rows", job->extent[MAP_ROWS]))));
    store_block(job, position, block.remainder, height);
    ir_end(ir);
    job_launch(job, divide_up(count, span));
}
