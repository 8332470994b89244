/* A GPU's map of a table, such as the distances from each of some points to each of others.
 *
 * Nearly all of its loads follow either the lines or the columns. A work-item takes a block of
 * both, and the IR keeps one load, and one copy of what follows from it, for each side.
 */
#include "kernels/skeletons.h"

#include "kernels/walk.h"
#include "support/integers.h"

enum {
    MOST_LANES = 4,
    LONG_RECORD_BYTES = 32,
    LONG_LINE = 128, /* halves of a shorter one would be stored in parts of sectors */
    MOST_HEIGHT = 8,
    BLOCK_COST = 1600,
};

struct block {
    int height;
    int lanes;
    int turns; /* vectors in each line. They lie apart, so that each turn's stores coalesce */
};

/* If adjacent lanes each read a long record, a warp's load would touch too many cache lines. */
static int64_t most_lanes(const struct job *job, const struct layout *layout)
{
    if (layout->scattered_bytes >= LONG_RECORD_BYTES)
        return 1;
    const int64_t in_vector = job->target->vector_bytes / larger(layout->widest_access_bytes, 1);
    const int64_t aligned =
        smaller(layout->aligned_lanes, power_of_two_in(job->extent[MAP_PLACES]));
    return clamped(smaller(in_vector, aligned), 1, MOST_LANES);
}

/* The figures were found on an H200. */
static struct block choose_block(struct job *job)
{
    const struct layout layout = job_layout(job, JOB_RESULTS, MAP_PLACES);
    const int64_t cells = power_of_two_at_most(larger(BLOCK_COST / larger(layout.cost, 1), 1));
    const int64_t lanes = smaller(most_lanes(job, &layout), cells);
    const int turns = lanes == 1 && cells > 1 && job->extent[MAP_PLACES] >= LONG_LINE ? 2 : 1;
    const int64_t height = smaller(cells / lanes / turns, MOST_HEIGHT);
    return (struct block){(int)smaller(height, job->extent[MAP_LINES]), (int)lanes, turns};
}

/* Lines and vectors past the end repeat the last: storing twice is cheaper than the branches. */
static void store_block(struct job *job, struct block block, struct position corner, ir_value apart)
{
    struct ir *ir = job->ir;
    const ir_value last_line = job_size(job, "last_line", job->extent[MAP_LINES] - 1);
    const ir_value last_place = job_size(job, "last_place", job->extent[MAP_PLACES] - block.lanes);
    struct position position = corner;
    for (int line = 0; line < block.height; line++) {
        position.index[MAP_LINES] = ir_binary(
            ir, IR_MINIMUM, ir_with(ir, IR_ADD, corner.index[MAP_LINES], line), last_line);
        for (int turn = 0; turn < block.turns; turn++) {
            const ir_value place =
                ir_add(ir, corner.index[MAP_PLACES], ir_with(ir, IR_MULTIPLY, apart, turn));
            position.index[MAP_PLACES] = ir_binary(ir, IR_MINIMUM, place, last_place);
            job_store(job, position, (struct element){0});
        }
    }
}

void skeleton_map_table(struct job *job)
{
    const struct block block = choose_block(job);
    const int64_t across = divide_up(job->extent[MAP_PLACES], (int64_t)block.lanes * block.turns);
    const int64_t down = divide_up(job->extent[MAP_LINES], block.height);
    const int64_t blocks = job->extent[MAP_PLANES] * down * across;
    const int group_size = walk_group_size(job->target);

    struct ir *ir = job_begin(job, "map_table", group_size);
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), group_size);
    const ir_value item = ir_name(ir, ir_add(ir, first, ir_local_id(ir, job->index_kind)), "item");
    ir_if(ir, ir_less(ir, item, job_size(job, "blocks", blocks)));
    const struct divisor width = job_divisor(job, "blocks_across", across);
    const struct division band = job_divide_by(job, item, width);
    const struct division plane = job_divide(job, band.quotient, "blocks_down", down);
    struct position corner = {.lanes = block.lanes, .aligned = true};
    corner.index[MAP_PLACES] = ir_with(ir, IR_MULTIPLY, band.remainder, block.lanes);
    corner.index[MAP_LINES] = ir_with(ir, IR_MULTIPLY, plane.remainder, block.height);
    corner.index[MAP_PLANES] = plane.quotient;
    store_block(job, block, corner, ir_with(ir, IR_MULTIPLY, width.value, block.lanes));
    ir_end(ir);
    job_launch(job, divide_up(blocks, group_size));
}
