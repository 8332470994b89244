#include "kernels/seams.h"

#include "kernels/skeletons.h"
#include "kernels/walk.h"

/* A work-group's worth of row ends must not overflow an index. */
enum {
    LONGEST_UNLISTED_ROW = 1 << 20
};

void store_one(struct job *job, ir_value index, ir_value count)
{
    ir_if(job->ir, ir_less(job->ir, ir_name(job->ir, index, "k"), count));
    job_store(job, (struct position){.index = {index}}, (struct element){0});
    ir_end(job->ir);
}

void store_in_tail(struct job *job, ir_value item, ir_value tail, int lanes, ir_value count)
{
    struct ir *ir = job->ir;
    const ir_value earlier = ir_with(ir, IR_SHIFT_RIGHT, tail, __builtin_ctz((unsigned)lanes));
    store_one(job, ir_add(ir, tail, ir_subtract(ir, item, earlier)), count);
}

struct seam_list list_seams(struct job *job, ir_value start, ir_value is_seam)
{
    struct ir *ir = job->ir;
    const ir_value count = ir_local_array(ir, IR_I32, 1, "seam_count");
    const ir_value starts =
        ir_local_array(ir, job->index_kind, walk_group_size(job->target), "seams");
    const ir_value zero = ir_integer(ir, IR_I32, 0);
    ir_if(ir, ir_with(ir, IR_EQUAL, ir_local_id(ir, IR_I32), 0));
    ir_store(ir, count, zero, zero, 0);
    ir_end(ir);
    ir_barrier(ir);
    ir_if(ir, is_seam);
    ir_store(ir, starts, ir_atomic(ir, IR_ADD, count, zero, ir_integer(ir, IR_I32, 1)), start, 0);
    ir_end(ir);
    ir_barrier(ir);
    return (struct seam_list){count, starts};
}

/* The loop seldom runs twice. Its limit is volatile so that no compiler unrolls it. */
void store_listed_seams(struct job *job, struct seam_list seams, int lanes, ir_value count)
{
    struct ir *ir = job->ir;
    const ir_value next = ir_variable(ir, "next", ir_local_id(ir, IR_I32));
    ir_loop(ir);
    const ir_value place = ir_read(ir, next);
    const ir_value seam = ir_with(ir, IR_SHIFT_RIGHT, place, __builtin_ctz((unsigned)lanes));
    const ir_value limit = ir_load(ir, seams.count, ir_integer(ir, IR_I32, 0), 1, IR_VOLATILE);
    ir_break_if(ir, ir_binary(ir, IR_GREATER_EQUAL, seam, limit));
    const ir_value lane = ir_convert(ir, ir_with(ir, IR_AND, place, lanes - 1), job->index_kind);
    store_one(job, ir_add(ir, ir_load(ir, seams.starts, seam, 1, 0), lane), count);
    ir_assign(ir, next, ir_with(ir, IR_ADD, place, walk_group_size(job->target)));
    ir_end(ir);
}

bool seams_are_row_ends(const struct job *job, const struct layout *layout)
{
    return layout->has_even_rows && layout->run <= LONGEST_UNLISTED_ROW &&
           job->extent[MAP_PLACES] % layout->run == 0;
}

void store_row_ends(struct job *job, int64_t row_length, int span, int lanes, ir_value count)
{
    struct ir *ir = job->ir;
    const ir_value start = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind), span);
    const struct divisor length = job_divisor(job, "row_length", row_length);
    const ir_value first_row = job_divide_by(job, start, length).quotient;
    const ir_value next = ir_variable(ir, "next", ir_local_id(ir, job->index_kind));
    ir_loop(ir);
    const ir_value place = ir_read(ir, next);
    const ir_value seam = ir_with(ir, IR_SHIFT_RIGHT, place, __builtin_ctz((unsigned)lanes));
    const ir_value rows = ir_with(ir, IR_ADD, ir_add(ir, first_row, seam), 1);
    const ir_value end = ir_name(ir, ir_multiply(ir, rows, length.value), "row_end");
    ir_break_if(ir, ir_with(ir, IR_GREATER_EQUAL, ir_subtract(ir, end, start), span));
    const ir_value vector = ir_with(ir, IR_AND, end, -lanes);
    ir_if(ir, ir_less(ir, vector, end));
    store_one(job, ir_add(ir, vector, ir_with(ir, IR_AND, place, lanes - 1)), count);
    ir_end(ir);
    ir_assign(ir, next, ir_with(ir, IR_ADD, place, walk_group_size(job->target)));
    ir_end(ir);
}
