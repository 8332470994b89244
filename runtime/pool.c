#include "runtime/pool.h"

#include "runtime/device.h"
#include "runtime/guard.h"
#include "runtime/settings.h"
#include "runtime/statistics.h"
#include "support/integers.h"
#include "support/log.h"

#include <stdlib.h>

enum {
    GRAIN_BYTES = 64,
    /* Sizes are rounded up to one of 32 steps in each doubling, which wastes at most 3%. */
    STEP_BITS = 5,
    STEPS = 1 << STEP_BITS,
    /* The pool may idle on twice the most that was ever in use, and always on this much. */
    LEAST_IDLE_BYTES = 64 << 20,
};

/* ---- Blocks ---- */

struct size_class {
    int index;
    size_t bytes;
};

static struct size_class size_class(size_t bytes)
{
    const size_t grains = bytes ? (bytes - 1) / GRAIN_BYTES : 0;
    const int shift = grains < STEPS ? 0 : 63 - __builtin_clzll(grains) - STEP_BITS;
    const size_t step = grains >> shift;
    return (struct size_class){shift * STEPS + (int)step, ((step + 1) << shift) * GRAIN_BYTES};
}

uint64_t block_new_identity(void)
{
    static _Atomic uint64_t last;
    return ++last;
}

static kiln_status create_block(kiln_device *device, size_t bytes, struct block **result)
{
    struct block *block = malloc(sizeof *block);
    if (!block)
        return error_out_of_memory();
    *block = (struct block){.bytes = bytes, .identity = block_new_identity(), .is_aligned = true};
    const kiln_status status =
        setting_guard() ? guard_allocate(device, block)
                        : device->backend->allocate(device->connection, bytes, &block->memory);
    if (status != KILN_OK) {
        free(block);
        return status;
    }
    statistics_add(COUNTER_ALLOCATIONS, 1);
    log_print(LOG_MEMORY, "allocated %zu bytes on %s", bytes, device->spec);
    *result = block;
    return KILN_OK;
}

static void destroy_block(kiln_device *device, struct block *block)
{
    if (block->is_foreign || block->guarded_memory)
        device->backend->forget(block->memory);
    if (!block->is_foreign) {
        device->backend->free(device->connection,
                              block->guarded_memory ? block->guarded_memory : block->memory);
        log_print(LOG_MEMORY, "freed %zu bytes on %s", block->bytes, device->spec);
    }
    loan_end(block->loan);
    free(block);
}

static void destroy_blocks(kiln_device *device, struct block *list)
{
    while (list) {
        struct block *block = list;
        list = block->next;
        destroy_block(device, block);
    }
}

static void push(struct block **list, struct block *block)
{
    block->next = *list;
    *list = block;
}

/* ---- Accounts: these hold the device's lock ---- */

static void count_in_use(struct pool *pool, int sign, size_t bytes)
{
    pool->usage.bytes_in_use += sign * (int64_t)bytes;
    pool->usage.buffers_in_use += sign;
    statistics_use_bytes(sign * (int64_t)bytes);
}

static void put_idle(struct pool *pool, struct block *block)
{
    push(&pool->idle[size_class(block->bytes).index], block);
    pool->usage.bytes_pooled += (int64_t)block->bytes;
    pool->usage.buffers_pooled++;
}

static struct block *take_idle(struct pool *pool, struct block **link)
{
    struct block *block = *link;
    *link = block->next;
    pool->usage.bytes_pooled -= (int64_t)block->bytes;
    pool->usage.buffers_pooled--;
    return block;
}

/* A class has blocks of one size, except with guards, which must lie right against the data. */
static struct block *take_idle_of_size(struct pool *pool, size_t bytes)
{
    struct block **link = &pool->idle[size_class(bytes).index];
    while (*link && (*link)->bytes != bytes)
        link = &(*link)->next;
    return *link ? take_idle(pool, link) : NULL;
}

static struct buffer *new_buffer(kiln_device *device, struct block *block)
{
    struct pool *pool = &device->pool;
    struct buffer *buffer = pool->spare_buffers;
    if (buffer)
        pool->spare_buffers = buffer->next_spare;
    else if (!(buffer = malloc(sizeof *buffer)))
        return NULL;
    *buffer = (struct buffer){.device = device, .block = block, .references = 1, .holds = 1};
    pool->live_buffers++;
    return buffer;
}

void buffer_drop_hold(struct buffer *buffer)
{
    struct pool *pool = &buffer->device->pool;
    if (--buffer->holds > 0)
        return;
    if (buffer->block)
        push(&pool->finished_loans, buffer->block);
    buffer->next_spare = pool->spare_buffers;
    pool->spare_buffers = buffer;
    pool->live_buffers--;
}

/* ---- Giving memory back ---- */

/* Frees idle blocks, the largest first, until no more than `kept_bytes` are left. */
static kiln_status shrink(kiln_device *device, int64_t kept_bytes)
{
    struct pool *pool = &device->pool;
    struct block *leaving = NULL;
    pthread_mutex_lock(&device->lock);
    for (int index = SIZE_CLASS_COUNT - 1; index >= 0 && pool->usage.bytes_pooled > kept_bytes;)
        if (pool->idle[index])
            push(&leaving, take_idle(pool, &pool->idle[index]));
        else
            index--;
    pthread_mutex_unlock(&device->lock);
    if (!leaving)
        return KILN_OK;

    const kiln_status status = queue_finish(device);
    if (status == KILN_OK) {
        destroy_blocks(device, leaving);
        return KILN_OK;
    }
    pthread_mutex_lock(&device->lock);
    while (leaving) {
        struct block *block = leaving;
        leaving = block->next;
        put_idle(pool, block);
    }
    pthread_mutex_unlock(&device->lock);
    return status;
}

kiln_status pool_trim(kiln_device *device)
{
    TRY(queue_finish(device));
    return shrink(device, 0);
}

void pool_end_loans(kiln_device *device)
{
    pthread_mutex_lock(&device->lock);
    struct block *finished = device->pool.finished_loans;
    device->pool.finished_loans = NULL;
    pthread_mutex_unlock(&device->lock);
    destroy_blocks(device, finished);
}

void pool_close(kiln_device *device)
{
    while (device->pool.spare_buffers) {
        struct buffer *buffer = device->pool.spare_buffers;
        device->pool.spare_buffers = buffer->next_spare;
        free(buffer);
    }
}

/* ---- Allocation ---- */

/* Gives a buffer whose bytes are already counted as in use a new block. */
static kiln_status grow(struct buffer *buffer, size_t bytes, int64_t idle_bytes)
{
    kiln_device *device = buffer->device;
    TRY(shrink(device, idle_bytes));
    const kiln_status status = create_block(device, bytes, &buffer->block);
    if (status != KILN_ERROR_MEMORY || kiln_get_memory_usage(device).buffers_pooled == 0)
        return status;
    TRY(shrink(device, 0));
    return create_block(device, bytes, &buffer->block);
}

static kiln_status report_over_limit(const kiln_device *device, size_t bytes, int64_t in_use,
                                     int64_t limit)
{
    return error_set(KILN_ERROR_MEMORY,
                     "out of device memory: %zu bytes are needed on %s, with %lld of %s%lld in use",
                     bytes, device->spec, (long long)in_use,
                     limit < device->info.memory_bytes ? "a memory limit of " : "",
                     (long long)limit);
}

kiln_status buffer_allocate(kiln_device *device, size_t bytes, struct buffer **buffer)
{
    TRY(device_open(device));
    struct pool *pool = &device->pool;
    const int64_t limit = device_memory_limit(device);
    if (bytes <= (size_t)limit)
        bytes = setting_guard() ? (size_t)larger(bytes, 1) : size_class(bytes).bytes;

    pthread_mutex_lock(&device->lock);
    const int64_t in_use = pool->usage.bytes_in_use;
    const bool fits = bytes <= (size_t)larger(limit - in_use, 0);
    struct buffer *made = fits ? new_buffer(device, NULL) : NULL;
    if (!made) {
        pthread_mutex_unlock(&device->lock);
        return fits ? error_out_of_memory() : report_over_limit(device, bytes, in_use, limit);
    }
    /* The limit may have been lowered since the pool filled. */
    if (in_use + pool->usage.bytes_pooled <= limit)
        made->block = take_idle_of_size(pool, bytes);
    count_in_use(pool, 1, bytes);
    pool->peak_bytes = larger(pool->peak_bytes, pool->usage.bytes_in_use);
    const int64_t idle_bytes =
        smaller(larger(2 * pool->peak_bytes, LEAST_IDLE_BYTES), limit - pool->usage.bytes_in_use);
    pthread_mutex_unlock(&device->lock);

    const kiln_status status = made->block ? KILN_OK : grow(made, bytes, idle_bytes);
    if (status != KILN_OK) {
        pthread_mutex_lock(&device->lock);
        count_in_use(pool, -1, bytes);
        buffer_drop_hold(made);
        pthread_mutex_unlock(&device->lock);
        return status;
    }
    *buffer = made;
    return KILN_OK;
}

kiln_status buffer_create_receipt(kiln_device *device, struct buffer **buffer)
{
    pthread_mutex_lock(&device->lock);
    *buffer = new_buffer(device, NULL);
    pthread_mutex_unlock(&device->lock);
    return *buffer ? KILN_OK : error_out_of_memory();
}

kiln_status buffer_adopt(kiln_device *device, const struct adoption *adoption, struct loan loan,
                         struct buffer **buffer)
{
    struct block *block = malloc(sizeof *block);
    if (!block || buffer_create_receipt(device, buffer) != KILN_OK) {
        free(block);
        device->backend->forget(adoption->memory);
        loan_end(loan);
        return error_out_of_memory();
    }
    *block = (struct block){
        .memory = adoption->memory,
        .bytes = adoption->bytes,
        .identity = block_new_identity(),
        .is_foreign = true,
        .is_aligned = adoption->is_aligned,
        .loan = loan,
    };
    (*buffer)->block = block;
    (*buffer)->is_shared = true;
    return KILN_OK;
}

/* ---- References ---- */

void buffer_retain(struct buffer *buffer)
{
    if (buffer)
        atomic_fetch_add_explicit(&buffer->references, 1, memory_order_relaxed);
}

void buffer_release(struct buffer *buffer)
{
    if (!buffer || --buffer->references > 0)
        return;
    kiln_device *device = buffer->device;
    struct block *block = buffer->block;
    const bool is_foreign = block && block->is_foreign;

    pthread_mutex_lock(&device->lock);
    if (block && !is_foreign) {
        count_in_use(&device->pool, -1, block->bytes);
        put_idle(&device->pool, block);
        buffer->block = NULL;
    }
    buffer_drop_hold(buffer);
    pthread_mutex_unlock(&device->lock);
    if (is_foreign)
        pool_end_loans(device);
}

bool buffer_is_exclusive(const struct buffer *buffer)
{
    return buffer->references == 1 && !buffer->is_shared;
}

bool buffer_is_aligned(const struct buffer *buffer)
{
    return buffer->block->is_aligned;
}

struct fault buffer_fault(struct buffer *buffer)
{
    pthread_mutex_lock(&buffer->device->lock);
    const struct fault fault = buffer->fault;
    pthread_mutex_unlock(&buffer->device->lock);
    return fault;
}
