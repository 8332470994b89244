#include "kernels/walk.h"

#include "support/integers.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_PLACES_PER_ITEM = 4,
    CPU_SPAN = 16384,
};

int walk_group_size(const struct target *target)
{
    return target->is_gpu ? (int)smaller(GPU_GROUP_SIZE, target->max_group_size) : 1;
}

int64_t walk_span(const struct target *target)
{
    return target->is_gpu ? (int64_t)walk_group_size(target) * GPU_PLACES_PER_ITEM : CPU_SPAN;
}

ir_value walk_range(struct job *job, struct ir *ir, const char *name, ir_value start,
                    ir_value limit)
{
    const int group_size = walk_group_size(job->target);
    if (group_size > 1)
        start = ir_add(ir, start, ir_local_id(ir, ir_type_of(ir, start).kind));
    return ir_for(ir, name, start, limit, ir_integer_like(ir, start, group_size));
}

ir_value walk_count(struct job *job, struct ir *ir, const char *name, int count)
{
    return walk_range(job, ir, name, ir_integer(ir, IR_I32, 0), ir_integer(ir, IR_I32, count));
}

struct range walk_part(struct job *job, struct ir *ir, ir_value part, int64_t span, int64_t length)
{
    const ir_value step = job_size(job, "span", span);
    const ir_value end = job_size(job, "length", length);
    const ir_value start = ir_name(ir, ir_multiply(ir, part, step), "start");
    const ir_value limit = ir_binary(ir, IR_MINIMUM, ir_add(ir, start, step), end);
    return (struct range){start, ir_name(ir, limit, "limit")};
}

ir_value walk_all(struct job *job, struct ir *ir, const char *name, int64_t span, int64_t length)
{
    const struct range range = walk_part(job, ir, ir_group_id(ir, job->index_kind), span, length);
    return walk_range(job, ir, name, range.start, range.limit);
}

struct division walk_divide(struct job *job, struct ir *ir, ir_value index, const char *name,
                            int64_t divisor)
{
    if (divisor == 1)
        return (struct division){index, ir_integer_like(ir, index, 0)};
    return job_divide(job, index, name, divisor);
}
