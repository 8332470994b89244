/* Work that stays on one device, and the modes that wait after each launch. */
#include "runtime/device.h"
#include "runtime/guard.h"
#include "runtime/settings.h"
#include "runtime/statistics.h"

static bool is_written(const struct argument *argument)
{
    return argument->kind == ARGUMENT_WRITE || argument->kind == ARGUMENT_READ_WRITE;
}

/* The launch has run or will, so its results must not pass for the values they replaced. */
static void spoil_results(kiln_device *device, const struct launch *launch)
{
    const struct fault fault = {KILN_ERROR_DEVICE, "waiting for it failed", launch->kernel};
    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < launch->argument_count; i++)
        if (is_written(&launch->arguments[i]))
            launch->arguments[i].buffer->fault = fault;
    pthread_mutex_unlock(&device->lock);
}

static kiln_status await_launch(kiln_device *device, const struct launch *launch, uint64_t ticket)
{
    TRY(queue_wait(device, ticket));
    for (int i = 0; i < launch->argument_count; i++)
        if (is_written(&launch->arguments[i]))
            TRY(guard_check(launch->arguments[i].buffer, launch->kernel));
    return KILN_OK;
}

/* A raised check is about the user's data, and is reported when that is read, as in any mode. */
static kiln_status report_failure(const struct launch *launch)
{
    for (int i = 0; i < launch->argument_count; i++) {
        if (!is_written(&launch->arguments[i]))
            continue;
        const struct fault fault = buffer_fault(launch->arguments[i].buffer);
        if (fault.status == KILN_ERROR_DEVICE || fault.status == KILN_ERROR_INTERNAL)
            return fault_report(fault);
    }
    return KILN_OK;
}

kiln_status device_launch(kiln_device *device, const struct launch *launch)
{
    if (launch->group_count <= 0)
        return KILN_OK;
    uint64_t ticket;
    TRY(queue_launch(device, launch, &ticket));
    statistics_add(COUNTER_LAUNCHES, 1);
    if (!kiln_get_sync() && !setting_guard())
        return KILN_OK;

    const kiln_status status = await_launch(device, launch, ticket);
    if (status == KILN_OK)
        return report_failure(launch);
    spoil_results(device, launch);
    return status;
}

kiln_status buffer_copy(struct buffer *to, struct buffer *from, size_t bytes)
{
    if (bytes == 0)
        return KILN_OK;
    const struct command copy = {COMMAND_COPY, .from = from->block->memory, .to = to->block->memory,
                                 .bytes = bytes};
    TRY(queue_command(to->device, &copy, from, to, NULL));
    statistics_add(COUNTER_LAUNCHES, 1);
    return KILN_OK;
}

kiln_status buffer_clear(struct buffer *buffer, size_t bytes)
{
    if (bytes == 0)
        return KILN_OK;
    const struct command fill = {COMMAND_FILL, .to = buffer->block->memory, .bytes = bytes};
    return queue_command(buffer->device, &fill, NULL, buffer, NULL);
}
