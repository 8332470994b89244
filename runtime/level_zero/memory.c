/* Level Zero's unified shared memory. */
#include "runtime/level_zero/level_zero.h"

/* An allocation past the advertised limit must ask for leave. */
static const void *size_extension(const struct level_zero_connection *connection, size_t bytes)
{
    static const ze_relaxed_allocation_limits_exp_desc_t relaxed = {
        .stype = ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
        .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE,
    };
    return bytes > (size_t)connection->processor->info.max_buffer_bytes ? &relaxed : NULL;
}

kiln_status level_zero_allocate(void *connection, size_t bytes, void **memory)
{
    const struct level_zero_connection *self = connection;
    const ze_device_mem_alloc_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, .pNext = size_extension(self, bytes)};
    void *address;
    TRY_LEVEL_ZERO(zeMemAllocDevice, self->context, &description, bytes, MEMORY_ALIGNMENT,
                   self->processor->handle, &address);
    *memory = address;
    return KILN_OK;
}

void level_zero_free(void *connection, void *memory)
{
    const struct level_zero_connection *self = connection;
    level_zero.zeMemFree(self->context, memory);
}

kiln_status level_zero_view(void *connection, void *memory, size_t offset, size_t bytes,
                            void **view)
{
    (void)connection;
    (void)bytes;
    *view = (char *)memory + offset;
    return KILN_OK;
}

kiln_status level_zero_adopt(void *connection, void *foreign, struct adoption *adoption)
{
    const struct level_zero_connection *self = connection;
    ze_memory_allocation_properties_t properties = {
        .stype = ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
    ze_device_handle_t owner = NULL;
    TRY_LEVEL_ZERO(zeMemGetAllocProperties, self->context, foreign, &properties, &owner);
    if (properties.type == ZE_MEMORY_TYPE_UNKNOWN)
        return error_set(KILN_ERROR_DEVICE, "%p is in no allocation of the device's context",
                         foreign);
    if (properties.type == ZE_MEMORY_TYPE_DEVICE && owner != self->processor->handle)
        return error_set(KILN_ERROR_DEVICE, "%p is the memory of another device", foreign);

    void *base;
    size_t bytes;
    TRY_LEVEL_ZERO(zeMemGetAddressRange, self->context, foreign, &base, &bytes);
    *adoption = (struct adoption){
        .memory = foreign,
        .bytes = bytes - (size_t)((char *)foreign - (char *)base),
        .is_aligned = (uintptr_t)foreign % MEMORY_ALIGNMENT == 0,
    };
    return KILN_OK;
}

/* An address holds no reference. */
void level_zero_forget(void *memory)
{
    (void)memory;
}

kiln_status level_zero_allocate_pinned(void *connection, size_t bytes, struct pinned *pinned)
{
    const struct level_zero_connection *self = connection;
    const ze_host_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC,
                                                  .pNext = size_extension(self, bytes)};
    void *address;
    TRY_LEVEL_ZERO(zeMemAllocHost, self->context, &description, bytes, MEMORY_ALIGNMENT, &address);
    *pinned = (struct pinned){.address = address};
    return KILN_OK;
}

void level_zero_free_pinned(void *connection, const struct pinned *pinned)
{
    level_zero_free(connection, pinned->address);
}
