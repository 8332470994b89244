/* A GPU's bus reaches its full rate only from pinned memory, and a driver's own copy from any other
 * is slower still when it is not allowed to block. So such copies are staged. One core cannot keep
 * the bus busy, so a large copy is split among threads, each a lane with two pinned chunks: it
 * copies one on the host while the other crosses the bus. */
#include "runtime/transfer.h"

#include "runtime/device.h"
#include "support/integers.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Small chunks start the overlap sooner, and large ones cost fewer commands. */
    MIN_CHUNK_BYTES = 256 << 10,
    MAX_CHUNK_BYTES = 2 << 20,
    /* The least that repays starting a thread. */
    LANE_BYTES = 2 << 20,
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
    size_t chunk_bytes;
    struct chunk chunks[2];
    pthread_t thread;
    kiln_status status;
    char cause[ERROR_TEXT_BYTES];
};

static kiln_status start_chunk(const struct lane *lane, struct chunk *chunk, size_t offset)
{
    const struct transfer *transfer = lane->transfer;
    const size_t bytes = smaller(lane->chunk_bytes, transfer->bytes - offset);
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
        const size_t offset = atomic_fetch_add(lane->next_offset, lane->chunk_bytes);
        if (offset >= transfer->bytes)
            return finish_chunk(transfer, &lane->chunks[turn ^ 1]);
        TRY(start_chunk(lane, &lane->chunks[turn], offset));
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

static int lanes_wanted(size_t bytes)
{
    cpu_set_t cores;
    if (bytes / LANE_BYTES < 2 || sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return smaller(bytes / LANE_BYTES, smaller(CPU_COUNT(&cores), MAX_LANES));
}

/* Returns how many have pinned memory, which may be fewer. */
static int equip_lanes(kiln_device *device, int wanted)
{
    struct staging *staging = &device->staging;
    while (staging->lane_count < wanted &&
           device->backend->allocate_pinned(device->connection, 2 * MAX_CHUNK_BYTES,
                                            &staging->lanes[staging->lane_count]) == KILN_OK)
        staging->lane_count++;
    return smaller(wanted, staging->lane_count);
}

static kiln_status copy_in_lanes(const struct transfer *transfer, const struct pinned *memory,
                                 int lane_count)
{
    if (lane_count < 1)
        return copy_directly(transfer);
    struct lane lanes[MAX_LANES];
    _Atomic size_t next_offset = 0;
    const size_t chunk_bytes = clamped(power_of_two_at_most(transfer->bytes / lane_count / 2),
                                       MIN_CHUNK_BYTES, MAX_CHUNK_BYTES);
    for (int i = 0; i < lane_count; i++) {
        char *own = memory[i].address;
        lanes[i] = (struct lane){transfer, &next_offset, chunk_bytes,
                                 .chunks = {{.pinned = own}, {.pinned = own + MAX_CHUNK_BYTES}}};
    }
    /* Lanes take chunks as they go, so one that fails to start is not missed. */
    int started = 1;
    while (started < lane_count &&
           pthread_create(&lanes[started].thread, NULL, run_lane, &lanes[started]) == 0)
        started++;
    run_lane(&lanes[0]);
    for (int i = 1; i < started; i++)
        pthread_join(lanes[i].thread, NULL);

    for (int i = 0; i < started; i++)
        if (lanes[i].status != KILN_OK)
            return error_set(lanes[i].status, "%s", lanes[i].cause);
    return KILN_OK;
}

static kiln_status copy_staged(const struct transfer *transfer)
{
    kiln_device *device = transfer->buffer->device;
    pthread_mutex_lock(&device->staging.lock);
    const int lane_count = equip_lanes(device, lanes_wanted(transfer->bytes));
    const kiln_status status = copy_in_lanes(transfer, device->staging.lanes, lane_count);
    pthread_mutex_unlock(&device->staging.lock);
    return status;
}

void staging_close(kiln_device *device)
{
    for (int i = 0; i < device->staging.lane_count; i++)
        device->backend->free_pinned(device->connection, &device->staging.lanes[i]);
}

static kiln_status copy(const struct transfer *transfer)
{
    const kiln_device *device = transfer->buffer->device;
    const void *host = transfer->host_from ? transfer->host_from : transfer->host_to;
    if (device->info.shares_host_memory || host_memory_is_pinned(device, host, transfer->bytes))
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
