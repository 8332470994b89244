#include "runtime/guard.h"

#include "runtime/device.h"

#include <string.h>

enum {
    /* A multiple of any device's alignment for views. */
    GUARD_BYTES = 4096,
    /* Neither the 0 nor the -1 that a kernel may well write. */
    GUARD_BYTE = 0xa5,
    UNSET_BYTE = 0xff,
};

static kiln_status fill(kiln_device *device, void *memory, size_t offset, size_t bytes,
                        uint8_t byte)
{
    const struct command command = {COMMAND_FILL, .to = memory, .offset = offset, .bytes = bytes,
                                    .byte = byte};
    return queue_command(device, &command, NULL, NULL, NULL);
}

static kiln_status fill_guards(kiln_device *device, const struct block *block)
{
    TRY(fill(device, block->guarded_memory, 0, GUARD_BYTES, GUARD_BYTE));
    return fill(device, block->guarded_memory, GUARD_BYTES + block->bytes, GUARD_BYTES, GUARD_BYTE);
}

static kiln_status prepare(kiln_device *device, struct block *block)
{
    TRY(fill_guards(device, block));
    TRY(fill(device, block->guarded_memory, GUARD_BYTES, block->bytes, UNSET_BYTE));
    return device->backend->view(device->connection, block->guarded_memory, GUARD_BYTES,
                                 block->bytes, &block->memory);
}

kiln_status guard_allocate(kiln_device *device, struct block *block)
{
    const struct backend *backend = device->backend;
    TRY(backend->allocate(device->connection, block->bytes + 2 * GUARD_BYTES,
                          &block->guarded_memory));
    const kiln_status status = prepare(device, block);
    if (status != KILN_OK) {
        queue_finish(device);
        backend->free(device->connection, block->guarded_memory);
    }
    return status;
}

static kiln_status read_guard(kiln_device *device, const struct block *block, size_t offset,
                              bool *is_intact)
{
    uint8_t bytes[GUARD_BYTES] = {0};
    uint64_t ticket;
    const struct command command = {COMMAND_READ, .from = block->guarded_memory, .host_to = bytes,
                                    .offset = offset, .bytes = sizeof bytes};
    TRY(queue_command(device, &command, NULL, NULL, &ticket));
    TRY(queue_wait(device, ticket));
    *is_intact = bytes[0] == GUARD_BYTE && memcmp(bytes, bytes + 1, sizeof bytes - 1) == 0;
    return KILN_OK;
}

kiln_status guard_check(struct buffer *buffer, const struct kernel *kernel)
{
    kiln_device *device = buffer->device;
    const struct block *block = buffer->block;
    if (!block->guarded_memory)
        return KILN_OK;
    bool front_is_intact;
    bool back_is_intact;
    TRY(read_guard(device, block, 0, &front_is_intact));
    TRY(read_guard(device, block, GUARD_BYTES + block->bytes, &back_is_intact));
    if (front_is_intact && back_is_intact)
        return KILN_OK;

    const char *cause = front_is_intact ? "bytes past the end of a buffer were overwritten"
                                        : "bytes before the start of a buffer were overwritten";
    pthread_mutex_lock(&device->lock);
    buffer->fault = (struct fault){KILN_ERROR_INTERNAL, cause, kernel};
    pthread_mutex_unlock(&device->lock);
    return fill_guards(device, block);
}
