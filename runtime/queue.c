#include "runtime/queue.h"

#include "runtime/device.h"
#include "runtime/statistics.h"
#include "runtime/trace.h"

#include <string.h>

static struct batch *batch_of(kiln_device *device, uint64_t ticket)
{
    return &device->queue.batches[ticket % BATCH_COUNT];
}

/* Each flag is an argument of its own, so they lie as far apart as views must. */
static size_t flags_bytes(const kiln_device *device, int count)
{
    return (size_t)count * (size_t)device->processor.view_alignment;
}

kiln_status queue_open(kiln_device *device)
{
    struct queue *queue = &device->queue;
    const size_t batch_bytes = BATCH_WRITE_BYTES + flags_bytes(device, BATCH_FLAGS);
    TRY(device->backend->allocate_pinned(device->connection, BATCH_COUNT * batch_bytes,
                                         &queue->pinned));
    for (int i = 0; i < BATCH_COUNT; i++) {
        queue->batches[i].write_bytes = (char *)queue->pinned.address + i * batch_bytes;
        queue->batches[i].flag_bytes = queue->batches[i].write_bytes + BATCH_WRITE_BYTES;
        memset(queue->batches[i].flag_bytes, 0, flags_bytes(device, BATCH_FLAGS));
    }
    queue->open_ticket = 1;
    return KILN_OK;
}

void queue_close(kiln_device *device)
{
    for (int i = 0; i < BATCH_COUNT; i++) {
        const struct batch *batch = &device->queue.batches[i];
        for (int flag = 0; flag < BATCH_FLAGS && batch->flags[flag].view; flag++)
            device->backend->forget(batch->flags[flag].view);
        if (batch->flag_memory)
            device->backend->free(device->connection, batch->flag_memory);
    }
    device->backend->free_pinned(device->connection, &device->queue.pinned);
}

/* ---- Retiring ---- */

static struct fault own_fault(const kiln_device *device, struct batch *batch,
                              const struct operation *operation, const char *failure)
{
    if (failure) {
        batch->flags_are_clear = false;
        return (struct fault){KILN_ERROR_DEVICE, failure, operation->kernel};
    }
    uint32_t flag = 0;
    if (operation->flag != NO_FLAG)
        memcpy(&flag, batch->flag_bytes + flags_bytes(device, operation->flag), sizeof flag);
    if (flag == 0)
        return (struct fault){KILN_OK};
    batch->flags_are_clear = false;
    return fault_from_check(flag, operation->kernel);
}

/* What an operation read was spoiled earlier, so that is the first cause. */
static void pass_fault(const struct use *uses, int count, struct fault fault)
{
    for (int i = count - 1; i >= 0; i--)
        if (uses[i].kind != ARGUMENT_WRITE && uses[i].buffer->fault.status != KILN_OK)
            fault = uses[i].buffer->fault;
    for (int i = 0; i < count; i++) {
        if (uses[i].kind != ARGUMENT_READ && uses[i].buffer->fault.status == KILN_OK)
            uses[i].buffer->fault = fault;
        buffer_drop_hold(uses[i].buffer);
    }
}

static kiln_status await_outcomes(kiln_device *device, const struct batch *batch,
                                  struct outcome *outcomes)
{
    const struct backend *backend = device->backend;
    const struct operation *last = &batch->operations[batch->operation_count - 1];
    struct outcome fence;
    TRY(backend->wait(device->connection, batch->fence ? batch->fence : last->event, false,
                      &fence));
    for (int i = 0; i < batch->operation_count; i++) {
        const struct operation *operation = &batch->operations[i];
        outcomes[i] = fence;
        if (operation->event)
            TRY(backend->wait(device->connection, operation->event, operation->queued_ns != 0,
                              &outcomes[i]));
        /* A queue that has stopped may say so only once. And the fence fetched the flags. */
        const bool needs_fence =
            !device->processor.commands_fail_alone || operation->flag != NO_FLAG;
        if (needs_fence && !outcomes[i].failure)
            outcomes[i].failure = fence.failure;
    }
    return KILN_OK;
}

static void note_launch_ended(kiln_device *device, const struct operation *operation,
                              const struct outcome *outcome)
{
    if (operation->queued_ns)
        trace_launch(device, operation, outcome);
    /* A driver may have compiled it again for its first launch. */
    if (!operation->kernel->has_run) {
        operation->kernel->has_run = true;
        device_watch_exit();
    }
}

/* With retire_lock held. The oldest batch is closed, so nobody else touches it. */
static kiln_status retire_oldest(kiln_device *device)
{
    struct batch *batch = batch_of(device, device->queue.retired_ticket + 1);
    struct outcome outcomes[BATCH_OPERATIONS];
    TRY(await_outcomes(device, batch, outcomes));
    for (int i = 0; i < batch->operation_count; i++)
        if (batch->operations[i].kernel)
            note_launch_ended(device, &batch->operations[i], &outcomes[i]);

    pthread_mutex_lock(&device->lock);
    for (int i = 0; i < batch->operation_count; i++) {
        const struct operation *operation = &batch->operations[i];
        pass_fault(&batch->uses[operation->first_use], operation->use_count,
                   own_fault(device, batch, operation, outcomes[i].failure));
        if (operation->event)
            device->backend->drop_event(device->connection, operation->event);
    }
    if (batch->fence)
        device->backend->drop_event(device->connection, batch->fence);
    batch->fence = NULL;
    batch->operation_count = batch->use_count = batch->flag_count = 0;
    batch->write_count = 0;
    device->queue.retired_ticket++;
    pthread_mutex_unlock(&device->lock);
    return KILN_OK;
}

static kiln_status retire_through(kiln_device *device, uint64_t ticket)
{
    struct queue *queue = &device->queue;
    kiln_status status = KILN_OK;
    while (status == KILN_OK && queue->retired_ticket < ticket) {
        pthread_mutex_lock(&queue->retire_lock);
        if (queue->retired_ticket < ticket)
            status = retire_oldest(device);
        pthread_mutex_unlock(&queue->retire_lock);
    }
    pool_end_loans(device);
    return status;
}

/* ---- Batches: these hold the device's lock ---- */

static kiln_status close_batch(kiln_device *device)
{
    struct batch *batch = batch_of(device, device->queue.open_ticket);
    struct command fence = {.kind = COMMAND_MARK};
    if (batch->flag_count > 0)
        fence =
            (struct command){COMMAND_READ, .from = batch->flag_memory, .host_to = batch->flag_bytes,
                             .bytes = flags_bytes(device, batch->flag_count)};
    if (batch->flag_count > 0 || !batch->operations[batch->operation_count - 1].event)
        TRY(device->backend->submit(device->connection, &fence, &batch->fence));
    device->queue.open_ticket++;
    return KILN_OK;
}

static bool ring_is_full(const struct queue *queue)
{
    return queue->open_ticket - queue->retired_ticket > BATCH_COUNT;
}

static bool has_room(const struct batch *batch, int uses, size_t write_bytes)
{
    return batch->operation_count < BATCH_OPERATIONS && batch->use_count + uses <= BATCH_USES &&
           batch->flag_count < BATCH_FLAGS && batch->write_count + write_bytes <= BATCH_WRITE_BYTES;
}

/* Finds room for one more operation. It lets go of the lock while it waits for that. */
static kiln_status make_room(kiln_device *device, int uses, size_t write_bytes,
                             struct batch **batch)
{
    struct queue *queue = &device->queue;
    for (;;) {
        *batch = batch_of(device, queue->open_ticket);
        if (device->state != DEVICE_OPEN)
            return error_set(KILN_ERROR_DEVICE, "this queue on %s has been closed", device->spec);
        if (ring_is_full(queue)) {
            const uint64_t oldest = queue->retired_ticket + 1;
            pthread_mutex_unlock(&device->lock);
            const kiln_status status = retire_through(device, oldest);
            pthread_mutex_lock(&device->lock);
            TRY(status);
        } else if (has_room(*batch, uses, write_bytes)) {
            return KILN_OK;
        } else {
            TRY(close_batch(device));
        }
    }
}

/* The batch's next operation, which counts only once it has been submitted. */
static struct operation *draft_operation(struct batch *batch)
{
    struct operation *operation = &batch->operations[batch->operation_count];
    *operation = (struct operation){.first_use = batch->use_count, .flag = NO_FLAG};
    return operation;
}

/* Nothing may fail after this: the caller would take a command that runs for one that does not. */
static kiln_status submit(kiln_device *device, struct batch *batch, const struct command *command,
                          struct operation *operation, bool wants_event)
{
    wants_event = wants_event || device->processor.commands_fail_alone;
    TRY(device->backend->submit(device->connection, command,
                                wants_event ? &operation->event : NULL));
    batch->operation_count++;
    return KILN_OK;
}

static void note_use(kiln_device *device, struct batch *batch, struct buffer *buffer,
                     enum argument_kind kind)
{
    batch->uses[batch->use_count++] = (struct use){buffer, kind};
    batch->operations[batch->operation_count - 1].use_count++;
    buffer->holds++;
    if (kind != ARGUMENT_READ)
        buffer->last_write = device->queue.open_ticket;
}

/* ---- Copies and other commands ---- */

static kiln_status submit_command(kiln_device *device, const struct command *command,
                                  struct buffer *reads, struct buffer *writes, uint64_t *ticket)
{
    struct batch *batch;
    TRY(make_room(device, 2, 0, &batch));
    TRY(submit(device, batch, command, draft_operation(batch), ticket));
    if (command->kind == COMMAND_AFTER)
        device->queue.foreign_ticket = device->queue.open_ticket;
    if (reads)
        note_use(device, batch, reads, ARGUMENT_READ);
    if (writes)
        note_use(device, batch, writes, ARGUMENT_WRITE);
    if (ticket) {
        *ticket = device->queue.open_ticket;
        /* If this fails, the wait will try again and report it. */
        close_batch(device);
    }
    return KILN_OK;
}

kiln_status queue_command(kiln_device *device, const struct command *command, struct buffer *reads,
                          struct buffer *writes, uint64_t *ticket)
{
    pthread_mutex_lock(&device->lock);
    const kiln_status status = submit_command(device, command, reads, writes, ticket);
    pthread_mutex_unlock(&device->lock);
    return status;
}

static kiln_status submit_small_write(struct buffer *buffer, const void *data, size_t bytes)
{
    struct batch *batch;
    TRY(make_room(buffer->device, 1, bytes, &batch));
    const struct command command = {
        COMMAND_WRITE, .to = buffer->block->memory, .bytes = bytes,
        .host_from = memcpy(batch->write_bytes + batch->write_count, data, bytes)};
    TRY(submit(buffer->device, batch, &command, draft_operation(batch), false));
    note_use(buffer->device, batch, buffer, ARGUMENT_WRITE);
    batch->write_count += (bytes + 63) / 64 * 64;
    return KILN_OK;
}

kiln_status queue_small_write(struct buffer *buffer, const void *data, size_t bytes)
{
    pthread_mutex_lock(&buffer->device->lock);
    const kiln_status status = submit_small_write(buffer, data, bytes);
    pthread_mutex_unlock(&buffer->device->lock);
    return status;
}

/* ---- Launches ---- */

/* Makes the batch's next flag exist and be zero. */
static kiln_status prepare_flag(kiln_device *device, struct batch *batch)
{
    const struct backend *backend = device->backend;
    const size_t all_bytes = flags_bytes(device, BATCH_FLAGS);
    struct flag *flag = &batch->flags[batch->flag_count];
    if (!batch->flag_memory)
        TRY(backend->allocate(device->connection, all_bytes, &batch->flag_memory));
    if (!flag->view) {
        TRY(backend->view(device->connection, batch->flag_memory,
                          flags_bytes(device, batch->flag_count), sizeof(uint32_t), &flag->view));
        flag->identity = block_new_identity();
    }
    if (!batch->flags_are_clear) {
        const struct command clear = {COMMAND_FILL, .to = batch->flag_memory, .bytes = all_bytes};
        TRY(backend->submit(device->connection, &clear, NULL));
        batch->flags_are_clear = true;
    }
    return KILN_OK;
}

static kiln_status bind_arguments(kiln_device *device, struct batch *batch,
                                  const struct launch *launch, struct operation *operation)
{
    struct kernel *kernel = launch->kernel;
    TRY(kernel_expect_arguments(kernel, launch->argument_count));
    for (int i = 0; i < launch->argument_count; i++) {
        const struct argument *argument = &launch->arguments[i];
        if (argument->kind == ARGUMENT_SCALAR) {
            TRY(kernel_bind(kernel, i, argument->bits, argument->bytes, &argument->bits));
        } else if (argument->kind == ARGUMENT_CHECK_FLAG) {
            TRY(prepare_flag(device, batch));
            const struct flag *flag = &batch->flags[batch->flag_count];
            TRY(kernel_bind(kernel, i, flag->identity, sizeof(void *), &flag->view));
            operation->flag = batch->flag_count;
        } else {
            const struct block *block = argument->buffer->block;
            TRY(kernel_bind(kernel, i, block->identity, sizeof(void *), &block->memory));
        }
    }
    return KILN_OK;
}

static kiln_status submit_launch(kiln_device *device, const struct launch *launch, uint64_t *ticket)
{
    struct batch *batch;
    TRY(make_room(device, launch->argument_count, 0, &batch));
    struct operation *operation = draft_operation(batch);
    operation->kernel = launch->kernel;
    operation->group_count = launch->group_count;
    operation->traffic_bytes = launch->traffic_bytes;
    TRY(bind_arguments(device, batch, launch, operation));

    const struct command command = {COMMAND_LAUNCH, .program = launch->kernel->program,
                                    .group_count = launch->group_count,
                                    .group_size = launch->kernel->group_size};
    operation->queued_ns = trace_wants_times() ? clock_ns() : 0;
    TRY(submit(device, batch, &command, operation, operation->queued_ns));
    batch->flag_count += operation->flag != NO_FLAG;
    for (int i = 0; i < launch->argument_count; i++) {
        const struct argument *argument = &launch->arguments[i];
        if (argument->kind != ARGUMENT_SCALAR && argument->kind != ARGUMENT_CHECK_FLAG)
            note_use(device, batch, argument->buffer, argument->kind);
    }
    *ticket = device->queue.open_ticket;
    return KILN_OK;
}

kiln_status queue_launch(kiln_device *device, const struct launch *launch, uint64_t *ticket)
{
    if (launch->argument_count > BATCH_USES)
        return error_set(KILN_ERROR_INTERNAL, "kernel %s has %d arguments", launch->kernel->name,
                         launch->argument_count);
    pthread_mutex_lock(&device->lock);
    const kiln_status status = submit_launch(device, launch, ticket);
    pthread_mutex_unlock(&device->lock);
    return status;
}

/* ---- Waiting ---- */

static kiln_status close_and_retire(kiln_device *device, uint64_t ticket)
{
    pthread_mutex_lock(&device->lock);
    const kiln_status status = ticket == device->queue.open_ticket ? close_batch(device) : KILN_OK;
    pthread_mutex_unlock(&device->lock);
    TRY(status);
    return retire_through(device, ticket);
}

kiln_status queue_wait(kiln_device *device, uint64_t ticket)
{
    if (ticket <= device->queue.retired_ticket)
        return KILN_OK;
    statistics_add(COUNTER_HOST_WAITS, 1);
    const kiln_status status = close_and_retire(device, ticket);
    /* The caller is about to take back host memory that a queued copy may still be using. */
    if (status != KILN_OK)
        close_and_retire(device, ticket);
    return status;
}

kiln_status queue_finish(kiln_device *device)
{
    const struct queue *queue = &device->queue;
    pthread_mutex_lock(&device->lock);
    const bool open_is_empty =
        ring_is_full(queue) || batch_of(device, queue->open_ticket)->operation_count == 0;
    const uint64_t ticket = queue->open_ticket - open_is_empty;
    pthread_mutex_unlock(&device->lock);
    return queue_wait(device, ticket);
}

kiln_status queue_synchronize(kiln_device *device)
{
    uint64_t ticket;
    TRY(queue_command(device, &(struct command){.kind = COMMAND_MARK}, NULL, NULL, &ticket));
    return queue_wait(device, ticket);
}
