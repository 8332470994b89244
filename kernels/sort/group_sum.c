/* Running sums over a work-group, in two steps: within runs of work-items, then over the runs.
 * A barrier must come between the use of one result and the next time round a loop. */
#include "kernels/sort/radix.h"

enum {
    WARP_SIZE = 32,
    PORTABLE_RUN = 16,
};

static ir_value sum_through_warp(struct ir *ir, ir_value value, ir_value place)
{
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        const ir_value below =
            ir_warp_shuffle(ir, IR_WARP_UP, value, ir_integer(ir, IR_I32, distance));
        value =
            ir_select(ir, ir_with(ir, IR_LESS, place, distance), value, ir_add(ir, value, below));
    }
    return value;
}

/* Of `count` values in local memory: the sum of the first `taken`, and of all. */
static struct group_sum sum_stored(struct ir *ir, ir_value values, ir_value first, int count,
                                   ir_value taken)
{
    struct group_sum sum = {0};
    for (int i = 0; i < count; i++) {
        const ir_value value = ir_load(ir, values, ir_with(ir, IR_ADD, first, i), 1, 0);
        const ir_value before = i ? sum.before : ir_integer_like(ir, value, 0);
        sum.total = i ? ir_add(ir, sum.total, value) : value;
        sum.before = ir_select(ir, ir_with(ir, IR_GREATER, taken, i), sum.total, before);
    }
    return sum;
}

struct group_sum radix_group_sum(struct job *job, struct ir *ir, ir_value value)
{
    const enum ir_kind kind = ir_type_of(ir, value).kind;
    const int group_size = walk_group_size(job->target);
    const bool shuffles = job->target->has_ptx && ir_kind_bytes(kind) == 4;
    const int run_length = shuffles ? WARP_SIZE : PORTABLE_RUN;
    const ir_value item = ir_local_id(ir, IR_I32);
    const ir_value place = ir_with(ir, IR_AND, item, run_length - 1);
    const ir_value run = ir_with(ir, IR_DIVIDE, item, run_length);

    ir_value before;
    if (shuffles) {
        before = ir_subtract(ir, sum_through_warp(ir, value, place), value);
    } else {
        const ir_value terms = ir_local_array(ir, kind, group_size, "terms");
        ir_store(ir, terms, item, value, 0);
        ir_barrier(ir);
        before = sum_stored(ir, terms, ir_subtract(ir, item, place), run_length, place).before;
    }

    const ir_value run_sums = ir_local_array(ir, kind, group_size / run_length, "run_sums");
    ir_if(ir, ir_with(ir, IR_EQUAL, place, run_length - 1));
    ir_store(ir, run_sums, run, ir_add(ir, before, value), 0);
    ir_end(ir);
    ir_barrier(ir);

    const struct group_sum runs =
        sum_stored(ir, run_sums, ir_integer(ir, IR_I32, 0), group_size / run_length, run);
    return (struct group_sum){ir_add(ir, runs.before, before), runs.total};
}
