#include "kernels/job_callbacks.h"

void job_merge(struct job *job, int slower, int faster)
{
    job->callbacks->merge(job, slower, faster);
}

void job_swap_sides(struct job *job, int first, int second)
{
    job->callbacks->swap_sides(job, first, second);
}

bool job_widen_indices(struct job *job)
{
    return job->callbacks->widen_indices(job);
}

void job_enter_section(struct job *job, struct section section)
{
    job->callbacks->enter_section(job, section);
}

struct ir *job_begin(struct job *job, const char *name, int group_size)
{
    job->lookahead = (struct lookahead){0};
    job->ir = job->callbacks->begin(job, name, group_size);
    return job->ir;
}

void job_launch(struct job *job, int64_t group_count)
{
    job->callbacks->launch(job, group_count);
}

ir_value job_size(const struct job *job, const char *name, int64_t value)
{
    return ir_argument(job->ir, job->index_kind, name, (struct ir_binding){.value = value});
}

static enum ir_kind unsigned_index_kind(const struct job *job)
{
    return job->index_kind == IR_I32 ? IR_U32 : IR_U64;
}

/* Granlund and Montgomery's round-up method. An index has its top bit clear, so the sum in
 * job_divide_by() cannot overflow, and the usual halving is not needed. */
struct divisor job_divisor(struct job *job, const char *name, int64_t value)
{
    const enum ir_kind kind = unsigned_index_kind(job);
    const int shift = value > 1 ? 64 - __builtin_clzll((uint64_t)value - 1) : 0;
    const __uint128_t excess = ((__uint128_t)1 << shift) - (uint64_t)value;
    const uint64_t multiplier =
        (uint64_t)((excess << 8 * ir_kind_bytes(kind)) / (uint64_t)value) + 1;

    struct divisor divisor = {.value = job_size(job, name, value)};
    divisor.multiplier = ir_argument(job->ir, kind, arena_format(job->arena, "%s_multiplier", name),
                                     (struct ir_binding){.value = (int64_t)multiplier});
    divisor.shift = ir_argument(job->ir, kind, arena_format(job->arena, "%s_shift", name),
                                (struct ir_binding){.value = shift});
    return divisor;
}

struct division job_divide_by(struct job *job, ir_value index, struct divisor divisor)
{
    struct ir *ir = job->ir;
    const ir_value dividend = ir_convert(ir, index, unsigned_index_kind(job));
    const ir_value high = ir_binary(ir, IR_MULTIPLY_HIGH, dividend, divisor.multiplier);
    const ir_value shifted =
        ir_binary(ir, IR_SHIFT_RIGHT, ir_add(ir, high, dividend), divisor.shift);
    const ir_value quotient = ir_convert(ir, shifted, job->index_kind);
    return (struct division){quotient,
                             ir_subtract(ir, index, ir_multiply(ir, quotient, divisor.value))};
}

struct division job_divide(struct job *job, ir_value index, const char *name, int64_t divisor)
{
    return job_divide_by(job, index, job_divisor(job, name, divisor));
}

struct scratch job_scratch(struct job *job, int64_t bytes, bool zeroed)
{
    return job->callbacks->scratch(job, bytes, zeroed);
}

ir_value job_scratch_buffer(struct job *job, struct scratch scratch, enum ir_kind kind,
                            enum ir_access access, const char *name)
{
    return job->callbacks->scratch_buffer(job, scratch, kind, access, name);
}

ir_value job_target_buffer(struct job *job, enum ir_kind kind)
{
    return job->callbacks->target_buffer(job, kind);
}

struct layout job_layout(struct job *job, int operand, int dimension)
{
    return job->callbacks->layout(job, operand, dimension);
}

struct element job_load(struct job *job, int operand, struct position position)
{
    return job->callbacks->load(job, operand, position);
}

void job_prefetch(struct job *job, struct position position)
{
    job->callbacks->prefetch(job, position);
}

void job_store(struct job *job, struct position position, struct element result)
{
    job->callbacks->store(job, 0, position, result);
}

ir_value job_result_address(struct job *job, struct position position)
{
    return job->callbacks->result_address(job, position);
}

int job_relay_bytes(struct job *job, int line_dimension, int step_dimension)
{
    return job->callbacks->relay_bytes(job, line_dimension, step_dimension);
}

void job_store_relayed(struct job *job, int phase, struct relay relay, ir_value place, int lanes)
{
    job->callbacks->store_relayed(job, phase, relay, place, lanes);
}

ir_value job_is_regular(struct job *job, int operand, struct position position)
{
    return job->callbacks->is_regular(job, operand, position);
}

ir_value job_run_length(struct job *job, ir_value start, ir_value most)
{
    return job->callbacks->run_length(job, start, most);
}

void job_give_fold(struct job *job, int operand, struct element result)
{
    job->callbacks->give(job, operand, result);
}

void job_give_operand(struct job *job, int operand, struct element value)
{
    job->callbacks->give(job, operand, value);
}

void job_store_elements(struct job *job, int phase, struct position position)
{
    job->callbacks->store(job, phase, position, (struct element){0});
}

void job_store_turned(struct job *job, int phase, struct position rows)
{
    job->callbacks->store_turned(job, phase, rows);
}

void job_store_rows(struct job *job, struct position position)
{
    job->callbacks->store(job, JOB_ROW_PHASE, position, (struct element){0});
}

static void visit_singly(struct job *job, struct position position, ir_value end,
                         job_visitor *visit, void *context)
{
    struct ir *ir = job->ir;
    const ir_value first = position.index[position.along];
    const ir_value past = ir_with(ir, IR_ADD, first, (int64_t)position.lanes * position.lane_step);
    const ir_value limit = end ? ir_binary(ir, IR_MINIMUM, past, end) : past;
    position.index[position.along] =
        ir_for(ir, "k", first, limit, ir_integer_like(ir, first, position.lane_step));
    position.lanes = 1;
    visit(job, position, context);
    ir_end(ir);
}

void job_visit_lanes(struct job *job, int operand, struct position position, ir_value end,
                     job_visitor *visit, void *context)
{
    struct ir *ir = job->ir;
    position.lane_step = position.lane_step > 0 ? position.lane_step : 1;
    const ir_value last = ir_with(ir, IR_ADD, position.index[position.along],
                                  (int64_t)(position.lanes - 1) * position.lane_step);
    const ir_value fits = end ? ir_less(ir, last, end) : ir_integer(ir, IR_BOOL, true);
    /* Lanes that are apart are loaded one by one anyway, and gain nothing from being regular. */
    const ir_value is_regular = position.lane_step > 1 ? 0 : job_is_regular(job, operand, position);
    struct position whole = position;
    whole.regular = is_regular != 0;
    if (!end && !is_regular) {
        visit(job, whole, context);
        return;
    }
    ir_if(ir, is_regular ? ir_and(ir, fits, is_regular) : fits);
    visit(job, whole, context);
    if (position.lanes > 1) {
        ir_else(ir);
        visit_singly(job, position, end, visit, context);
    }
    ir_end(ir);
}
