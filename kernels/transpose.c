/* Square matrices transposed in place.
 *
 * A work-group reads a tile above the diagonal and its mirror image into local memory, and writes
 * each in the other's place. Both are read and written along rows, and nothing else touches them.
 * Groups that fall below the diagonal have nothing to do.
 */
#include "kernels/routines.h"
#include "kernels/turntable.h"
#include "kernels/walk.h"
#include "support/integers.h"

enum dimension {
    BATCH,
    ROWS,
};

enum {
    LONGEST_SIDE = 32
};

struct tile_pair {
    struct job *job;
    struct ir *ir;
    int side;
    ir_value matrices;
    ir_value first;     /* of the group's matrix */
    ir_value length;    /* of its sides */
    ir_value corner[2]; /* the first row and column of tile 0; tile 1 has them swapped */
    struct turntable staged[2];
};

/* Opens a loop over what lies inside the matrix of a tile's side that starts at `corner`. */
static ir_value walk_side(const struct tile_pair *pair, const char *name, ir_value corner,
                          ir_value start, int step)
{
    struct ir *ir = pair->ir;
    const ir_value limit =
        ir_with(ir, IR_MINIMUM, ir_subtract(ir, pair->length, corner), pair->side);
    return ir_for(ir, name, start, limit, ir_integer_like(ir, start, step));
}

static void copy_tile(const struct tile_pair *pair, int tile, bool writes)
{
    struct job *job = pair->job;
    struct ir *ir = pair->ir;
    const int group_size = walk_group_size(job->target);
    const int width = (int)smaller(group_size, pair->side);
    const ir_value item = ir_local_id(ir, job->index_kind);
    const ir_value down = walk_side(pair, "down", pair->corner[tile],
                                    ir_with(ir, IR_DIVIDE, item, width), group_size / width);
    const ir_value across = walk_side(pair, "across", pair->corner[1 - tile],
                                      ir_with(ir, IR_AND, item, width - 1), width);

    const ir_value row = ir_add(ir, pair->corner[tile], down);
    const ir_value column = ir_add(ir, pair->corner[1 - tile], across);
    const ir_value index =
        ir_add(ir, pair->first, ir_add(ir, ir_multiply(ir, row, pair->length), column));
    if (writes) {
        const struct turntable_place mirrored = {.row = across, .column = down};
        element_store(ir, pair->matrices, index,
                      turntable_get(&pair->staged[1 - tile], mirrored, 1), 0);
    } else {
        const struct turntable_place place = {.row = down, .column = across};
        turntable_put(&pair->staged[tile], place,
                      element_load(ir, job->dtype, pair->matrices, index, 1, 0));
    }
    ir_end(ir);
    ir_end(ir);
}

static void copy_pair(const struct tile_pair *pair, bool writes)
{
    struct ir *ir = pair->ir;
    ir_if(ir, ir_binary(ir, IR_LESS_EQUAL, pair->corner[0], pair->corner[1]));
    copy_tile(pair, 0, writes);
    copy_tile(pair, 1, writes);
    ir_end(ir);
}

void skeleton_transpose(struct job *job)
{
    struct turntable staged = {job->dtype, LONGEST_SIDE, LONGEST_SIDE, .depth = 1};
    while (2 * turntable_bytes(&staged) > job->target->local_bytes)
        staged.rows = staged.columns = staged.rows / 2;
    const int side = staged.rows;
    const int64_t length = job->extent[ROWS];
    const int64_t tiles = divide_up(length, side);

    struct ir *ir = job_begin(job, "transpose_in_place", walk_group_size(job->target));
    const struct division across =
        job_divide(job, ir_group_id(ir, job->index_kind), "tiles", tiles);
    const struct division down = job_divide(job, across.quotient, "tiles", tiles);
    struct tile_pair pair = {
        .job = job,
        .ir = ir,
        .side = side,
        .matrices = job_target_buffer(job, element_memory_kind(job->dtype)),
        .first = ir_multiply(ir, down.quotient, job_size(job, "matrix_size", length * length)),
        .length = job_size(job, "length", length),
        .corner = {ir_with(ir, IR_MULTIPLY, down.remainder, side),
                   ir_with(ir, IR_MULTIPLY, across.remainder, side)},
        .staged = {staged, staged},
    };
    turntable_open(&pair.staged[0], ir, "upper");
    turntable_open(&pair.staged[1], ir, "lower");
    copy_pair(&pair, false);
    ir_global_barrier(ir);
    copy_pair(&pair, true);
    job_launch(job, job->extent[BATCH] * tiles * tiles);
}
