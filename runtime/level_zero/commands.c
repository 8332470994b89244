/* Commands on an immediate list, and their events.
 *
 * Level Zero may overlap or reorder the commands of one list, so a barrier stands between each two.
 * It is appended before the second and not after the first: then a failure to append either leaves
 * no work queued, and a command's own event also covers all that came before it. */
#include "runtime/level_zero/level_zero.h"

static kiln_status take_event(struct level_zero_connection *connection, ze_event_handle_t *event)
{
    if (connection->spare_count > 0) {
        *event = connection->spare_events[connection->spare_count - 1];
        TRY_LEVEL_ZERO(zeEventHostReset, *event);
        connection->spare_count--;
        return KILN_OK;
    }
    /* The host's scope makes a command's writes visible to the host when it signals. */
    const ze_event_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
        .index = connection->event_count,
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_HOST,
    };
    TRY_LEVEL_ZERO(zeEventCreate, connection->event_pool, &description, event);
    connection->event_count++;
    return KILN_OK;
}

void level_zero_drop_event(void *connection, void *event)
{
    struct level_zero_connection *self = connection;
    self->spare_events[self->spare_count++] = event;
}

static kiln_status launch(const struct level_zero_connection *connection,
                          const struct command *command, ze_event_handle_t event)
{
    const struct level_zero_program *program = command->program;
    if (command->group_count > connection->max_group_count)
        return error_set(KILN_ERROR_LIMIT, "%lld work-groups are more than the device's %u",
                         (long long)command->group_count, connection->max_group_count);
    const ze_group_count_t groups = {(uint32_t)command->group_count, 1, 1};
    return CALL_LEVEL_ZERO(zeCommandListAppendLaunchKernel, connection->list, program->kernel,
                           &groups, event, 0, NULL);
}

static kiln_status copy(ze_command_list_handle_t list, void *to, const void *from, size_t bytes,
                        ze_event_handle_t event)
{
    return CALL_LEVEL_ZERO(zeCommandListAppendMemoryCopy, list, to, from, bytes, event, 0, NULL);
}

static kiln_status append(const struct level_zero_connection *connection,
                          const struct command *command, ze_event_handle_t event)
{
    ze_command_list_handle_t list = connection->list;
    const size_t offset = command->offset;
    const size_t bytes = command->bytes;
    switch (command->kind) {
    case COMMAND_LAUNCH:
        return launch(connection, command, event);
    case COMMAND_WRITE:
        return copy(list, (char *)command->to + offset, command->host_from, bytes, event);
    case COMMAND_READ:
        return copy(list, command->host_to, (char *)command->from + offset, bytes, event);
    case COMMAND_COPY:
        return copy(list, command->to, command->from, bytes, event);
    case COMMAND_FILL:
        return CALL_LEVEL_ZERO(zeCommandListAppendMemoryFill, list, (char *)command->to + offset,
                               &connection->patterns[command->byte], 1, bytes, event, 0, NULL);
    case COMMAND_MARK:
        return CALL_LEVEL_ZERO(zeCommandListAppendBarrier, list, event, 0, NULL);
    case COMMAND_AFTER:
        return CALL_LEVEL_ZERO(zeCommandListAppendBarrier, list, event, 1,
                               &(ze_event_handle_t){command->foreign_event});
    case COMMAND_SIGNAL:
        return CALL_LEVEL_ZERO(zeCommandListAppendBarrier, list, command->foreign_event, 0, NULL);
    }
    return KILN_OK;
}

kiln_status level_zero_submit(void *connection, const struct command *command, void **event)
{
    struct level_zero_connection *self = connection;
    const bool is_full_barrier = command->kind == COMMAND_MARK || command->kind == COMMAND_SIGNAL;
    if (self->needs_barrier && !is_full_barrier) {
        TRY_LEVEL_ZERO(zeCommandListAppendBarrier, self->list, NULL, 0, NULL);
        self->needs_barrier = false;
    }

    ze_event_handle_t taken = NULL;
    if (event)
        TRY(take_event(self, &taken));
    const kiln_status status = append(self, command, taken);
    if (status != KILN_OK) {
        if (taken)
            level_zero_drop_event(self, taken);
        return status;
    }
    self->needs_barrier = !is_full_barrier;
    if (event)
        *event = taken;
    return KILN_OK;
}

static void query_times(const struct level_zero_connection *connection, ze_event_handle_t event,
                        struct outcome *outcome)
{
    ze_kernel_timestamp_result_t ticks;
    if (level_zero.zeEventQueryKernelTimestamp(event, &ticks) != ZE_RESULT_SUCCESS)
        return;
    /* The counter is short, and may have wrapped round. */
    const uint64_t start = ticks.global.kernelStart & connection->tick_mask;
    const uint64_t length = (ticks.global.kernelEnd - start) & connection->tick_mask;
    outcome->start_ns = (int64_t)(start * connection->tick_ns);
    outcome->end_ns = (int64_t)((start + length) * connection->tick_ns);
}

kiln_status level_zero_wait(void *connection, void *event, bool wants_times,
                            struct outcome *outcome)
{
    const struct level_zero_connection *self = connection;
    const ze_result_t result = level_zero.zeEventHostSynchronize(event, UINT64_MAX);
    *outcome = (struct outcome){0};
    /* This is the only word that a driver gives of a kernel's failure. */
    if (result == ZE_RESULT_ERROR_DEVICE_LOST) {
        outcome->failure = level_zero_error_name(result);
        return KILN_OK;
    }
    TRY(level_zero_status("zeEventHostSynchronize", result));
    if (wants_times)
        query_times(self, event, outcome);
    return KILN_OK;
}
