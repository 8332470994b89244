#include "kernels/folds/backlog.h"

#include "support/integers.h"

enum {
    LONG_BATCHES = 16, /* a line is long if it takes its team more batches than this, */
    LONG_MEANS = 4,    /* and is this many times the mean */
    FEWEST_ENTRIES = 1 << 15,
    GROUPS_PER_UNIT = 2,
};

static int64_t unit_count(const struct lines *lines, const struct tiling *tiling)
{
    return lines->outer_count * lines->inner_count / lanes_across(tiling);
}

static int64_t group_count(const struct seat *seat)
{
    return (int64_t)GROUPS_PER_UNIT * seat->lines->job->target->compute_units;
}

bool backlog_pays(const struct lines *lines, const struct tiling *tiling)
{
    return lines->ragged && lines->job->target->is_gpu && tiling->parts == 1 &&
           tiling->team_size < tiling->group_size && unit_count(lines, tiling) <= INT32_MAX &&
           lines->outer_count > larger(LONG_MEANS, FEWEST_ENTRIES / lines->length);
}

struct backlog backlog_create(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t capacity = unit_count(lines, tiling);
    return (struct backlog){job_scratch(lines->job, 4, true),
                            job_scratch(lines->job, 4 * capacity, false), capacity};
}

static ir_value confined(const struct backlog *backlog, struct job *job, ir_value index)
{
    return ir_confine(job->ir, ir_convert(job->ir, index, job->index_kind),
                      job_size(job, "capacity", backlog->capacity));
}

void backlog_defer(const struct backlog *backlog, struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const ir_value count = job_scratch_buffer(job, backlog->count, IR_I32, IR_READ_WRITE, "count");
    const ir_value units =
        job_scratch_buffer(job, backlog->units, IR_I32, IR_WRITE_ONLY, "backlog");
    const int64_t limit =
        larger(LONG_BATCHES * batch_length(&seat->tiling), LONG_MEANS * seat->lines->length);
    const ir_value is_long =
        ir_less(ir, job_size(job, "longest", limit), ir_subtract(ir, seat->to, seat->from));

    ir_if(ir, ir_and(ir, is_long, seat_leads(seat)));
    const ir_value place =
        ir_atomic(ir, IR_ADD, count, ir_integer(ir, IR_I32, 0), ir_integer(ir, IR_I32, 1));
    const ir_value unit = ir_with(ir, IR_DIVIDE, seat->line, lanes_across(&seat->tiling));
    ir_store(ir, units, confined(backlog, job, place), ir_convert(ir, unit, IR_I32), 0);
    ir_end(ir);

    seat->to = ir_select(ir, is_long, seat->from, seat->to);
    seat->active = ir_and(ir, seat->active, ir_unary(ir, IR_NOT, is_long));
}

struct tiling backlog_tiling(const struct lines *lines, struct tiling first)
{
    first.group_size = largest_group(lines, lanes_across(&first));
    first.team_size = first.wave = first.group_size;
    first.width = 1;
    first.chunks = 4;
    return first;
}

void backlog_take(const struct backlog *backlog, struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const ir_value count = job_scratch_buffer(job, backlog->count, IR_I32, IR_READ_ONLY, "count");
    const ir_value units = job_scratch_buffer(job, backlog->units, IR_I32, IR_READ_ONLY, "backlog");
    const ir_value listed =
        ir_convert(ir, ir_load(ir, count, ir_integer(ir, IR_I32, 0), 1, 0), job->index_kind);
    const ir_value limit =
        ir_binary(ir, IR_MINIMUM, listed, job_size(job, "capacity", backlog->capacity));
    const ir_value place = ir_for(ir, "place", ir_group_id(ir, job->index_kind), limit,
                                  job_size(job, "groups", group_count(seat)));
    seat_take(seat, confined(backlog, job, ir_load(ir, units, place, 1, 0)));
}

void backlog_launch(struct seat *seat)
{
    ir_end(seat->ir);
    job_launch(seat->lines->job, group_count(seat));
}
