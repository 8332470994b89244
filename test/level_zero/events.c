/* Event pools and events. Only a wait on the host makes anything run: a query does not. */
#include "test/level_zero/driver.h"

#include <time.h>

enum {
    /* How long a wait without end gives another thread to signal, before calling it a deadlock. */
    PATIENCE_SECONDS = 10
};

struct event_pool {
    struct context *context;
    ze_event_pool_flags_t flags;
    uint32_t count;
    bool is_taken[];
};

static pthread_cond_t host_signalled = PTHREAD_COND_INITIALIZER;

static ze_result_t create_pool(ze_context_handle_t context, const ze_event_pool_desc_t *description,
                               uint32_t device_count, ze_device_handle_t *devices,
                               ze_event_pool_handle_t *result)
{
    (void)device_count;
    (void)devices;
    FALLIBLE(zeEventPoolCreate);
    REQUIRE_STYPE(description, EVENT_POOL_DESC);
    struct event_pool *pool = object_create(sizeof *pool + description->count);
    pool->context = (struct context *)context;
    pool->flags = description->flags;
    pool->count = description->count;
    pool->context->children++;
    *result = (ze_event_pool_handle_t)pool;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_pool(ze_event_pool_handle_t handle)
{
    LOCKED;
    struct event_pool *pool = (struct event_pool *)handle;
    for (uint32_t i = 0; i < pool->count; i++)
        if (pool->is_taken[i])
            violation("an event pool was destroyed before its events");
    pool->context->children--;
    object_destroy(pool);
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetEventPoolProcAddrTable, ze_event_pool_dditable_t)
{
    table->pfnCreate = create_pool;
    table->pfnDestroy = destroy_pool;
}

static ze_result_t create_event(ze_event_pool_handle_t handle, const ze_event_desc_t *description,
                                ze_event_handle_t *result)
{
    FALLIBLE(zeEventCreate);
    REQUIRE_STYPE(description, EVENT_DESC);
    struct event_pool *pool = (struct event_pool *)handle;
    REQUIRE(description->index < pool->count && !pool->is_taken[description->index],
            INVALID_ARGUMENT, "the event's index is outside the pool, or taken");
    struct event *event = object_create(sizeof *event);
    *event = (struct event){pool, .index = description->index};
    pool->is_taken[event->index] = true;
    *result = (ze_event_handle_t)event;
    return ZE_RESULT_SUCCESS;
}

static struct event *idle_event(ze_event_handle_t handle)
{
    struct event *event = (struct event *)handle;
    if (event->signaller || event->pending_waits > 0)
        violation("an event was reset or destroyed that a queued command uses");
    return event;
}

static ze_result_t destroy_event(ze_event_handle_t handle)
{
    LOCKED;
    struct event *event = idle_event(handle);
    event->pool->is_taken[event->index] = false;
    object_destroy(event);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t reset_event(ze_event_handle_t handle)
{
    FALLIBLE(zeEventHostReset);
    idle_event(handle)->is_signalled = false;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t signal_event(ze_event_handle_t handle)
{
    LOCKED;
    ((struct event *)handle)->is_signalled = true;
    pthread_cond_broadcast(&host_signalled);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t query_event(ze_event_handle_t handle)
{
    LOCKED;
    return ((struct event *)handle)->is_signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

static ze_result_t await_event(ze_event_handle_t handle, uint64_t timeout)
{
    FALLIBLE(zeEventHostSynchronize);
    struct event *event = (struct event *)handle;
    REQUIRE(event->pool->flags & ZE_EVENT_POOL_FLAG_HOST_VISIBLE, INVALID_SYNCHRONIZATION_OBJECT,
            "the host cannot see the event");
    const struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    enum progress progress;
    while ((progress = event_demand(event)) == BLOCKED) {
        if (timeout != UINT64_MAX)
            return ZE_RESULT_NOT_READY;
        if (pthread_cond_timedwait(&host_signalled, lock, &deadline) != 0)
            violation("the host waits for an event that nothing signals");
    }
    return progress == LOST ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS;
}

static ze_result_t query_timestamp(ze_event_handle_t handle, ze_kernel_timestamp_result_t *result)
{
    FALLIBLE(zeEventQueryKernelTimestamp);
    const struct event *event = (struct event *)handle;
    REQUIRE(event->pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
            INVALID_SYNCHRONIZATION_OBJECT, "the event's pool keeps no timestamps");
    result->global = result->context = event->ticks;
    return event->is_signalled ? ZE_RESULT_SUCCESS : ZE_RESULT_NOT_READY;
}

TABLE(zeGetEventProcAddrTable, ze_event_dditable_t)
{
    table->pfnCreate = create_event;
    table->pfnDestroy = destroy_event;
    table->pfnHostReset = reset_event;
    table->pfnHostSignal = signal_event;
    table->pfnHostSynchronize = await_event;
    table->pfnQueryStatus = query_event;
    table->pfnQueryKernelTimestamp = query_timestamp;
}
