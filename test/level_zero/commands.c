/* Immediate command lists. A command depends on its wait events and on the barriers before it; a
 * barrier with no wait events depends on every command before it. Nothing else orders them. */
#include "test/level_zero/driver.h"

#include <string.h>
#include <time.h>

enum command_kind {
    BARRIER,
    COPY,
    FILL,
    LAUNCH,
};

struct list {
    struct context *context;
    uint32_t ordinal;
    struct command *latest; /* of those still pending */
};

/* An argument, or one side of a copy or a fill. */
struct operand {
    struct allocation *allocation;
    char *storage;
    uint64_t bits;
};

struct command {
    enum command_kind kind;
    struct list *list;
    struct command *earlier;
    struct event *signal;
    struct event *wait;

    size_t bytes;
    struct kernel *kernel;
    size_t group_size;
    size_t group_count;
    uint32_t operand_count;
    struct operand *operands;
};

/* ---- Running ---- */

static uint64_t ticks(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * UINT64_C(1000000000) + now.tv_nsec) % (UINT64_C(1) << TIMESTAMP_BITS);
}

static bool run_kernel(const struct command *command)
{
    cl_kernel kernel = command->kernel->kernel;
    cl_int failed = CL_SUCCESS;
    for (uint32_t i = 0; i < command->operand_count; i++) {
        const struct operand *operand = &command->operands[i];
        const size_t bytes = command->kernel->signature.parameters[i].bytes;
        failed |= operand->allocation ? clSetKernelArgSVMPointer(kernel, i, operand->storage)
                                      : clSetKernelArg(kernel, i, bytes, &operand->bits);
    }
    const size_t global = command->group_count * command->group_size;
    cl_event event;
    if (failed || clEnqueueNDRangeKernel(opencl.queue, kernel, 1, NULL, &global,
                                         &command->group_size, 0, NULL, &event) != CL_SUCCESS)
        return false;
    cl_int state = CL_QUEUED;
    clWaitForEvents(1, &event);
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    clReleaseEvent(event);
    return state == CL_COMPLETE;
}

static bool execute(const struct command *command)
{
    static const char *const names[] = {[COPY] = "copy", [FILL] = "fill", [LAUNCH] = "launch"};
    const struct operand *operands = command->operands;
    if (command->kind != BARRIER && ze_test_controls.loses &&
        ze_test_controls.loses(names[command->kind]))
        return false;
    if (command->kind == COPY)
        memcpy(operands[0].storage, operands[1].storage, command->bytes);
    if (command->kind == FILL)
        memset(operands[0].storage, *operands[1].storage, command->bytes);
    return command->kind != LAUNCH || run_kernel(command);
}

static void count_uses(const struct command *command, int change)
{
    ze_test_controls.pending_commands += change;
    if (command->kernel)
        command->kernel->pending_uses += change;
    if (command->wait)
        command->wait->pending_waits += change;
    for (uint32_t i = 0; i < command->operand_count; i++)
        if (command->operands[i].allocation)
            command->operands[i].allocation->pending_uses += change;
}

static void retire(struct command *command, uint64_t start)
{
    struct command **link = &command->list->latest;
    while (*link != command)
        link = &(*link)->earlier;
    *link = command->earlier;
    if (command->signal) {
        command->signal->is_signalled = true;
        command->signal->signaller = NULL;
        command->signal->ticks = (ze_kernel_timestamp_data_t){start, ticks()};
    }
    count_uses(command, -1);
    object_destroy(command);
}

/* The latest pending command that must run before this one. */
static struct command *prerequisite(const struct command *command)
{
    const bool follows_all = command->kind == BARRIER && !command->wait;
    for (struct command *earlier = command->earlier; earlier; earlier = earlier->earlier)
        if (follows_all || earlier->kind == BARRIER)
            return earlier;
    return command->wait && !command->wait->is_signalled ? command->wait->signaller : NULL;
}

enum progress event_demand(struct event *event)
{
    enum progress progress = DONE;
    while (!event->is_signalled) {
        struct command *command = event->signaller;
        while (command && prerequisite(command))
            command = prerequisite(command);
        if (!command || (command->wait && !command->wait->is_signalled))
            return BLOCKED;
        const uint64_t start = ticks();
        if (!execute(command))
            progress = LOST;
        retire(command, start);
    }
    return progress;
}

/* ---- Appending ---- */

static ze_result_t append(ze_command_list_handle_t list, struct command command,
                          ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits)
{
    command.list = (struct list *)list;
    command.earlier = command.list->latest;
    command.signal = (struct event *)signal;
    command.wait = wait_count ? (struct event *)waits[0] : NULL;
    REQUIRE(wait_count <= 1, UNSUPPORTED_FEATURE, "this driver waits for one event at a time");
    REQUIRE(!signal || (!command.signal->is_signalled && !command.signal->signaller),
            INVALID_SYNCHRONIZATION_OBJECT, "an event is to be signalled twice with no reset");

    const size_t operand_bytes = command.operand_count * sizeof(struct operand);
    struct command *pending = object_create(sizeof *pending + operand_bytes);
    *pending = command;
    if (operand_bytes)
        pending->operands = memcpy(pending + 1, command.operands, operand_bytes);
    if (pending->signal)
        pending->signal->signaller = pending;
    count_uses(pending, 1);
    pending->list->latest = pending;
    return ZE_RESULT_SUCCESS;
}

/* An address in no allocation is taken for the host's own memory. */
static ze_result_t resolve(ze_command_list_handle_t list, const void *address, size_t bytes,
                           struct operand *operand)
{
    struct allocation *allocation = allocation_at(address);
    *operand = (struct operand){allocation, .storage = (char *)address};
    if (!allocation)
        return ZE_RESULT_SUCCESS;
    const size_t offset = (const char *)address - allocation->address;
    REQUIRE(bytes <= allocation->bytes - offset, INVALID_SIZE, "a range passes its allocation");
    REQUIRE(allocation->context == ((struct list *)list)->context ||
                allocation->type == ZE_MEMORY_TYPE_HOST,
            INVALID_ARGUMENT, "the memory is of another context");
    operand->storage = allocation->storage + offset;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_barrier(ze_command_list_handle_t list, ze_event_handle_t signal,
                                  uint32_t wait_count, ze_event_handle_t *waits)
{
    FALLIBLE(zeCommandListAppendBarrier);
    return append(list, (struct command){.kind = BARRIER}, signal, wait_count, waits);
}

static ze_result_t append_copy(ze_command_list_handle_t list, void *to, const void *from,
                               size_t bytes, ze_event_handle_t signal, uint32_t wait_count,
                               ze_event_handle_t *waits)
{
    FALLIBLE(zeCommandListAppendMemoryCopy);
    struct operand sides[2];
    CHECK(resolve(list, to, bytes, &sides[0]));
    CHECK(resolve(list, from, bytes, &sides[1]));
    const struct command copy = {COPY, .bytes = bytes, .operand_count = 2, .operands = sides};
    return append(list, copy, signal, wait_count, waits);
}

static ze_result_t append_fill(ze_command_list_handle_t list, void *to, const void *pattern,
                               size_t pattern_bytes, size_t bytes, ze_event_handle_t signal,
                               uint32_t wait_count, ze_event_handle_t *waits)
{
    FALLIBLE(zeCommandListAppendMemoryFill);
    struct operand sides[2] = {[1].storage = (char *)pattern};
    CHECK(resolve(list, to, bytes, &sides[0]));
    REQUIRE(sides[0].allocation, INVALID_ARGUMENT, "a fill's address is in no allocation");
    REQUIRE(pattern_bytes == 1, INVALID_SIZE, "the pattern is longer than the queue takes");
    const struct command fill = {FILL, .bytes = bytes, .operand_count = 2, .operands = sides};
    return append(list, fill, signal, wait_count, waits);
}

static ze_result_t capture_arguments(ze_command_list_handle_t list,
                                     const struct signature *signature, struct operand *operands)
{
    for (uint32_t i = 0; i < signature->parameter_count; i++) {
        const struct parameter *parameter = &signature->parameters[i];
        REQUIRE(parameter->is_set, INVALID_ARGUMENT, "an argument is not set");
        operands[i] = (struct operand){.bits = parameter->bits};
        if (!parameter->is_pointer)
            continue;
        CHECK(resolve(list, parameter->address, 1, &operands[i]));
        REQUIRE(operands[i].allocation, INVALID_ARGUMENT, "an argument is in no allocation");
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t append_launch(ze_command_list_handle_t list, ze_kernel_handle_t handle,
                                 const ze_group_count_t *groups, ze_event_handle_t signal,
                                 uint32_t wait_count, ze_event_handle_t *waits)
{
    FALLIBLE(zeCommandListAppendLaunchKernel);
    struct kernel *kernel = (struct kernel *)handle;
    const struct list *owner = (struct list *)list;
    REQUIRE(owner->ordinal == COMPUTE_ORDINAL, INVALID_ARGUMENT, "the list does not compute");
    REQUIRE(owner->context == kernel->context, INVALID_ARGUMENT,
            "the kernel is of another context");
    REQUIRE(kernel->group_size > 0, INVALID_GROUP_SIZE_DIMENSION, "the group size is not set");
    REQUIRE(groups->groupCountX > 0 && groups->groupCountY == 1 && groups->groupCountZ == 1,
            INVALID_GLOBAL_WIDTH_DIMENSION, "the device does not take these group counts");
    struct operand operands[MAX_ARGUMENT_BYTES];
    CHECK(capture_arguments(list, &kernel->signature, operands));
    const struct command launch = {
        .kind = LAUNCH,
        .kernel = kernel,
        .group_size = kernel->group_size,
        .group_count = groups->groupCountX,
        .operand_count = kernel->signature.parameter_count,
        .operands = operands,
    };
    return append(list, launch, signal, wait_count, waits);
}

/* ---- Lists ---- */

static ze_result_t create_list(ze_context_handle_t context, ze_device_handle_t device,
                               const ze_command_queue_desc_t *description,
                               ze_command_list_handle_t *result)
{
    (void)device;
    FALLIBLE(zeCommandListCreateImmediate);
    REQUIRE_STYPE(description, COMMAND_QUEUE_DESC);
    REQUIRE(description->ordinal <= COMPUTE_ORDINAL && description->index == 0, INVALID_ARGUMENT,
            "the device has no such queue");
    REQUIRE(description->mode != ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS, UNSUPPORTED_ENUMERATION,
            "this driver has no lists that wait after each command");
    struct list *list = object_create(sizeof *list);
    *list = (struct list){(struct context *)context, .ordinal = description->ordinal};
    list->context->children++;
    *result = (ze_command_list_handle_t)list;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_list(ze_command_list_handle_t handle)
{
    LOCKED;
    struct list *list = (struct list *)handle;
    if (list->latest)
        violation("a list was destroyed with commands that nobody waited for");
    list->context->children--;
    object_destroy(list);
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetCommandListProcAddrTable, ze_command_list_dditable_t)
{
    table->pfnCreateImmediate = create_list;
    table->pfnDestroy = destroy_list;
    table->pfnAppendBarrier = append_barrier;
    table->pfnAppendMemoryCopy = append_copy;
    table->pfnAppendMemoryFill = append_fill;
    table->pfnAppendLaunchKernel = append_launch;
}
