/* A GPU's bus reaches its full rate only from pinned memory, and one core cannot fill that fast
 * enough. So a large copy is split among threads, each with two pinned chunks: it copies one on the
 * host while the other crosses the bus. */
#include "runtime/transfer.h"

#include "runtime/device.h"
#include "support/integers.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 4 << 20,
    MAX_LANES = 8,
};

/* One of `host_from` and `host_to` is set. */
struct transfer {
    struct buffer *buffer;
    struct buffer *receipt; /* of a read */
    const char *host_from;
    char *host_to;
    size_t bytes;
};

static kiln_status start_copy(const struct transfer *transfer, const void *host_from, void *host_to,
                              size_t offset, size_t bytes, uint64_t *ticket)
{
    struct buffer *buffer = transfer->buffer;
    void *memory = buffer->block->memory;
    if (transfer->host_from) {
        const struct command write = {COMMAND_WRITE, .host_from = host_from, .to = memory,
                                      .offset = offset, .bytes = bytes};
        return queue_command(buffer->device, &write, NULL, buffer, ticket);
    }
    const struct command read = {COMMAND_READ, .from = memory, .host_to = host_to, .offset = offset,
                                 .bytes = bytes};
    return queue_command(buffer->device, &read, buffer, transfer->receipt, ticket);
}

static kiln_status copy_directly(const struct transfer *transfer)
{
    uint64_t ticket;
    TRY(start_copy(transfer, transfer->host_from, transfer->host_to, 0, transfer->bytes, &ticket));
    return queue_wait(transfer->buffer->device, ticket);
}

/* ---- Staged copies ---- */

struct chunk {
    char *pinned;
    size_t offset;
    size_t bytes; /* 0 when it is not in flight */
    uint64_t ticket;
};

struct lane {
    const struct transfer *transfer;
    _Atomic size_t *next_offset; /* shared by all lanes */
    struct chunk chunks[2];
    pthread_t thread;
    kiln_status status;
    char cause[ERROR_TEXT_BYTES];
};

static kiln_status start_chunk(const struct transfer *transfer, struct chunk *chunk, size_t offset)
{
    const size_t bytes = smaller(CHUNK_BYTES, transfer->bytes - offset);
    if (transfer->host_from)
        memcpy(chunk->pinned, transfer->host_from + offset, bytes);
    TRY(start_copy(transfer, chunk->pinned, chunk->pinned, offset, bytes, &chunk->ticket));
    chunk->offset = offset;
    chunk->bytes = bytes;
    return KILN_OK;
}

static kiln_status finish_chunk(const struct transfer *transfer, struct chunk *chunk)
{
    if (chunk->bytes == 0)
        return KILN_OK;
    TRY(queue_wait(transfer->buffer->device, chunk->ticket));
    if (transfer->host_to)
        memcpy(transfer->host_to + chunk->offset, chunk->pinned, chunk->bytes);
    chunk->bytes = 0;
    return KILN_OK;
}

static kiln_status copy_chunks(struct lane *lane)
{
    const struct transfer *transfer = lane->transfer;
    for (int turn = 0;; turn ^= 1) {
        TRY(finish_chunk(transfer, &lane->chunks[turn]));
        const size_t offset = atomic_fetch_add(lane->next_offset, CHUNK_BYTES);
        if (offset >= transfer->bytes)
            return finish_chunk(transfer, &lane->chunks[turn ^ 1]);
        TRY(start_chunk(transfer, &lane->chunks[turn], offset));
    }
}

static void *run_lane(void *argument)
{
    struct lane *lane = argument;
    lane->status = copy_chunks(lane);
    if (lane->status != KILN_OK) {
        snprintf(lane->cause, sizeof lane->cause, "%s", error_cause());
        queue_finish(lane->transfer->buffer->device);
    }
    return NULL;
}

static int count_lanes(size_t bytes)
{
    cpu_set_t cores;
    const int core_count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    return clamped(bytes / CHUNK_BYTES / 2, 1, smaller(core_count, MAX_LANES));
}

static kiln_status copy_in_lanes(const struct transfer *transfer, char *pinned)
{
    struct lane lanes[MAX_LANES];
    _Atomic size_t next_offset = 0;
    for (int i = 0; i < MAX_LANES; i++) {
        char *own = pinned + (size_t)i * 2 * CHUNK_BYTES;
        lanes[i] = (struct lane){transfer, &next_offset,
                                 .chunks = {{.pinned = own}, {.pinned = own + CHUNK_BYTES}}};
    }
    /* Lanes take chunks as they go, so one that fails to start is not missed. */
    const int wanted = count_lanes(transfer->bytes);
    int count = 1;
    while (count < wanted &&
           pthread_create(&lanes[count].thread, NULL, run_lane, &lanes[count]) == 0)
        count++;
    run_lane(&lanes[0]);
    for (int i = 1; i < count; i++)
        pthread_join(lanes[i].thread, NULL);

    for (int i = 0; i < count; i++)
        if (lanes[i].status != KILN_OK)
            return error_set(lanes[i].status, "%s", lanes[i].cause);
    return KILN_OK;
}

static kiln_status copy_staged(const struct transfer *transfer)
{
    kiln_device *device = transfer->buffer->device;
    struct staging *staging = &device->staging;
    pthread_mutex_lock(&staging->lock);
    const bool has_memory =
        staging->pinned.address ||
        device->backend->allocate_pinned(device->connection, (size_t)MAX_LANES * 2 * CHUNK_BYTES,
                                         &staging->pinned) == KILN_OK;
    const kiln_status status =
        has_memory ? copy_in_lanes(transfer, staging->pinned.address) : copy_directly(transfer);
    pthread_mutex_unlock(&staging->lock);
    return status;
}

void staging_close(kiln_device *device)
{
    if (device->staging.pinned.address)
        device->backend->free_pinned(device->connection, &device->staging.pinned);
}

static kiln_status copy(const struct transfer *transfer)
{
    const kiln_device *device = transfer->buffer->device;
    const void *host = transfer->host_from ? transfer->host_from : transfer->host_to;
    if (device->info.shares_host_memory || transfer->bytes < 2 * CHUNK_BYTES ||
        host_memory_is_pinned(device, host, transfer->bytes))
        return copy_directly(transfer);
    return copy_staged(transfer);
}

/* ---- Buffers ---- */

kiln_status buffer_write(struct buffer *buffer, const void *data, size_t bytes)
{
    if (bytes == 0)
        return KILN_OK;
    if (bytes <= BATCH_WRITE_BYTES)
        return queue_small_write(buffer, data, bytes);
    TRY(copy(&(struct transfer){buffer, .host_from = data, .bytes = bytes}));
    return fault_report(buffer_fault(buffer));
}

static kiln_status await_value(struct buffer *buffer)
{
    pthread_mutex_lock(&buffer->device->lock);
    const uint64_t ticket = buffer->last_write;
    pthread_mutex_unlock(&buffer->device->lock);
    TRY(queue_wait(buffer->device, ticket));
    return fault_report(buffer_fault(buffer));
}

kiln_status buffer_read(struct buffer *buffer, void *data, size_t bytes)
{
    if (bytes == 0)
        return await_value(buffer);
    struct buffer *receipt;
    TRY(buffer_create_receipt(buffer->device, &receipt));
    kiln_status status = copy(&(struct transfer){buffer, receipt, .host_to = data, .bytes = bytes});
    if (status == KILN_OK)
        status = fault_report(buffer_fault(receipt));
    buffer_release(receipt);
    return status;
}

/* ---- Between devices ---- */

static void release_lender(void *buffer)
{
    buffer_release(buffer);
}

/* Values never change, so two queues of one context can read the same memory. */
static kiln_status lend(struct buffer *from, kiln_device *device, struct buffer **to)
{
    struct adoption adoption;
    TRY(await_value(from));
    TRY(device->backend->adopt(device->connection, from->block->memory, &adoption));
    from->is_shared = true;
    buffer_retain(from);
    return buffer_adopt(device, &adoption, (struct loan){release_lender, from}, to);
}

static kiln_status copy_through_host(struct buffer *to, struct buffer *from, size_t bytes)
{
    void *host = malloc(larger(bytes, 1));
    if (!host)
        return error_out_of_memory();
    kiln_status status = buffer_read(from, host, bytes);
    if (status == KILN_OK)
        status = buffer_write(to, host, bytes);
    free(host);
    return status;
}

kiln_status buffer_transfer(struct buffer *from, size_t bytes, kiln_device *device,
                            struct buffer **to)
{
    TRY(device_open(device));
    if (device->handles.context == from->device->handles.context &&
        device->processor.handle == from->device->processor.handle)
        return lend(from, device, to);

    struct buffer *copied;
    TRY(buffer_allocate(device, bytes, &copied));
    const kiln_status status = copy_through_host(copied, from, bytes);
    if (status == KILN_OK)
        *to = copied;
    else
        buffer_release(copied);
    return status;
}
