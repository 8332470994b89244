/* Pinned host memory for the user. Kiln keeps a list of it, to know it again in a copy. */
#include "runtime/device.h"

#include <stdlib.h>

struct allocation {
    kiln_device *device;
    struct pinned pinned;
    size_t bytes;
    struct allocation *next;
};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static struct allocation *allocations;

bool host_memory_is_pinned(const kiln_device *device, const void *data, size_t bytes)
{
    bool found = false;
    pthread_mutex_lock(&list_lock);
    for (const struct allocation *item = allocations; item && !found; item = item->next) {
        const uintptr_t offset = (uintptr_t)data - (uintptr_t)item->pinned.address;
        found = item->device->handles.context == device->handles.context && offset < item->bytes &&
                bytes <= item->bytes - offset;
    }
    pthread_mutex_unlock(&list_lock);
    return found;
}

static kiln_status allocate_host(kiln_device *given, size_t bytes, void **address)
{
    kiln_device *device;
    TRY(device_resolve(given, &device));
    struct allocation *item = bytes <= PTRDIFF_MAX ? malloc(sizeof *item) : NULL;
    if (!item)
        return error_out_of_memory();
    *item = (struct allocation){.device = device, .bytes = bytes ? bytes : 1};
    const kiln_status status =
        device->backend->allocate_pinned(device->connection, item->bytes, &item->pinned);
    if (status != KILN_OK) {
        free(item);
        return status;
    }
    *address = item->pinned.address;
    device->staging.user_allocations++;
    pthread_mutex_lock(&list_lock);
    item->next = allocations;
    allocations = item;
    pthread_mutex_unlock(&list_lock);
    return KILN_OK;
}

static kiln_status free_host(void *address)
{
    pthread_mutex_lock(&list_lock);
    struct allocation **link = &allocations;
    while (*link && (*link)->pinned.address != address)
        link = &(*link)->next;
    struct allocation *item = *link;
    if (item)
        *link = item->next;
    pthread_mutex_unlock(&list_lock);
    if (!item)
        return error_set(KILN_ERROR_ARGUMENT, "%p is not from kiln_allocate_host", address);

    item->device->backend->free_pinned(item->device->connection, &item->pinned);
    item->device->staging.user_allocations--;
    free(item);
    return KILN_OK;
}

void *kiln_allocate_host(kiln_device *device, size_t bytes)
{
    void *address = NULL;
    error_enter("kiln_allocate_host");
    error_leave_with(allocate_host(device, bytes, &address));
    return address;
}

kiln_status kiln_free_host(void *memory)
{
    error_enter("kiln_free_host");
    return error_leave_with(memory ? free_host(memory) : KILN_OK);
}
