/* Results that pass through local memory, to be stored by other work-items than computed them. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"

static ir_value relay_array(struct lowering *lowering, const struct output *output, int capacity)
{
    struct job *job = &lowering->job;
    void **memo = kernel_memo(lowering, output, "relay", 0);
    if (!*memo) {
        const ir_value array =
            element_local_array(job->ir, output->vertex->head.dtype, capacity, "relay");
        *memo = arena_copy(job->arena, &array, sizeof array);
    }
    return *(ir_value *)*memo;
}

int find_relay_bytes(struct job *job, int line_dimension, int step_dimension)
{
    struct lowering *lowering = (struct lowering *)job;
    struct index_pool *pool = &lowering->indexes;
    const int64_t length = job->extent[step_dimension];
    const struct index *dense =
        index_add(pool, index_variable(pool, step_dimension, 0, length - 1), length,
                  index_variable(pool, line_dimension, 0, job->extent[line_dimension] - 1));
    int bytes = 0;
    for (size_t i = 0; i < lowering->stage->outputs.count; i++) {
        const struct output *output = &lowering->stage->outputs.items[i];
        if (lowering->output_phases[i] == JOB_ROW_PHASE || !stores_output(lowering, output))
            continue;
        if (resolve(lowering, output->address) != dense)
            return 0;
        bytes += element_local_bytes(output->vertex->head.dtype);
    }
    return bytes;
}

void emit_relay_run(struct emitter *emitter, size_t number, int offset, struct element value)
{
    const struct output *output = &emitter->lowering->stage->outputs.items[number];
    const struct relay *relay = &emitter->position.relay;
    element_store(emitter->ir, relay_array(emitter->lowering, output, relay->capacity),
                  ir_with(emitter->ir, IR_ADD, relay->cell, offset), value, IR_ALIGNED);
}

void emit_into_relay(struct emitter *emitter, size_t number)
{
    struct ir *ir = emitter->ir;
    const struct output *output = &emitter->lowering->stage->outputs.items[number];
    const struct position *position = &emitter->position;
    const struct element value = emit_term(emitter, output->value);
    element_store(ir, relay_array(emitter->lowering, output, position->relay.capacity),
                  position->relay.cell, element_splat(ir, value, position->lanes), 0);
}

void emit_from_relay(struct job *job, int phase, struct relay relay, ir_value place, int lanes)
{
    struct lowering *lowering = (struct lowering *)job;
    for (size_t i = 0; i < lowering->stage->outputs.count; i++) {
        const struct output *output = &lowering->stage->outputs.items[i];
        if (lowering->output_phases[i] != phase || !stores_output(lowering, output))
            continue;
        const struct element value = element_load(job->ir, output->vertex->head.dtype,
                                                  relay_array(lowering, output, relay.capacity),
                                                  relay.cell, lanes, IR_ALIGNED);
        element_store(job->ir, kernel_output(lowering, i).memory, place, value, IR_ALIGNED);
    }
}
