/* Runs a plan's steps on the nodes of a trace. */
#include "jit/plan.h"

struct execution {
    const struct plan *plan;
    const struct trace *trace;
    kiln_device *device;
    int slot_count;
    struct buffer *slots[PLAN_MAX_SLOTS];
};

static kiln_array *node_numbered(const struct execution *execution, int64_t number)
{
    return execution->trace->nodes.items[number].node;
}

/* Slots are cleared as they come into use: most plans need only the first. */
static struct buffer **slot_of(struct execution *execution, const struct step *step)
{
    while (execution->slot_count <= step->slot)
        execution->slots[execution->slot_count++] = NULL;
    return &execution->slots[step->slot];
}

/* The stored node under any reshapes of operand 0. Also finds whether only `node` can reach it. */
static const kiln_array *stored_base(const kiln_array *node, bool *is_private)
{
    *is_private = true;
    do {
        node = node->operands[0];
        *is_private &= node_references(node) == 1;
    } while (node->head.kind != NODE_STORED);
    return node;
}

static kiln_status allocate(struct execution *execution, const struct step *step)
{
    return buffer_allocate(execution->device, (size_t)step->bytes, slot_of(execution, step));
}

/* Earlier readers of the base have been committed and have let go of it, so its count is exact.
 * A planner that guessed wrong therefore costs a copy, and never a wrong value. */
static kiln_status take(struct execution *execution, const struct step *step)
{
    bool is_private;
    struct buffer *base = stored_base(node_numbered(execution, step->node), &is_private)->buffer;
    if (is_private && buffer_is_exclusive(base)) {
        buffer_retain(base);
        *slot_of(execution, step) = base;
        return KILN_OK;
    }
    TRY(allocate(execution, step));
    return buffer_copy(*slot_of(execution, step), base, (size_t)step->bytes);
}

static kiln_status clear(struct execution *execution, const struct step *step)
{
    return buffer_clear(*slot_of(execution, step), (size_t)step->bytes);
}

static struct argument bind(const struct execution *execution, const struct binding *binding)
{
    struct argument argument = {binding->kind, binding->bytes, .bits = (uint64_t)binding->value};
    if (binding->source == SOURCE_SLOT) {
        argument.buffer = execution->slots[binding->value];
    } else if (binding->source == SOURCE_NODE) {
        argument.buffer = node_numbered(execution, binding->value)->buffer;
    } else if (binding->source == SOURCE_REAL_PART || binding->source == SOURCE_IMAGINARY_PART) {
        const kiln_array *constant = node_numbered(execution, binding->value);
        const int part = binding->source == SOURCE_IMAGINARY_PART;
        argument.bits = (uint64_t)constant->words[constant->head.rank + part];
    }
    return argument;
}

static kiln_status launch(struct execution *execution, const struct step *step)
{
    struct argument arguments[PLAN_MAX_ARGUMENTS];
    const struct binding *bindings = execution->plan->bindings.items + step->first_binding;
    for (int i = 0; i < step->binding_count; i++)
        arguments[i] = bind(execution, &bindings[i]);
    return device_launch(execution->device, &(struct launch){.kernel = step->kernel,
                                                             .group_count = step->group_count,
                                                             .argument_count = step->binding_count,
                                                             .arguments = arguments,
                                                             .traffic_bytes = step->bytes});
}

static kiln_status free_slot(struct execution *execution, const struct step *step)
{
    buffer_release(*slot_of(execution, step));
    *slot_of(execution, step) = NULL;
    return KILN_OK;
}

static kiln_status commit(struct execution *execution, const struct step *step)
{
    node_commit(node_numbered(execution, step->node), *slot_of(execution, step));
    *slot_of(execution, step) = NULL;
    return KILN_OK;
}

static kiln_status alias(struct execution *execution, const struct step *step)
{
    bool is_private;
    kiln_array *node = node_numbered(execution, step->node);
    struct buffer *buffer = stored_base(node, &is_private)->buffer;
    buffer_retain(buffer);
    node_commit(node, buffer);
    return KILN_OK;
}

static kiln_status (*const step_functions[])(struct execution *, const struct step *) = {
    [STEP_ALLOCATE] = allocate, [STEP_TAKE] = take,      [STEP_CLEAR] = clear,
    [STEP_LAUNCH] = launch,     [STEP_FREE] = free_slot, [STEP_COMMIT] = commit,
    [STEP_ALIAS] = alias,
};

kiln_status plan_execute(const struct plan *plan, const struct trace *trace, kiln_device *device)
{
    struct execution execution;
    execution.plan = plan;
    execution.trace = trace;
    execution.device = device;
    execution.slot_count = 0;

    for (size_t i = 0; i < trace->nodes.count; i++)
        trace->nodes.items[i].node->computed = true;
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < plan->steps.count && status == KILN_OK; i++)
        status = step_functions[plan->steps.items[i].kind](&execution, &plan->steps.items[i]);
    for (int slot = 0; slot < execution.slot_count; slot++) {
        if (execution.slots[slot])
            buffer_release(execution.slots[slot]);
    }
    return status;
}
