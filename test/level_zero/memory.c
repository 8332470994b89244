/* Allocations. A device allocation's address is a range that faults; its bytes lie elsewhere. */
#include "test/level_zero/driver.h"

#include <string.h>
#include <sys/mman.h>

static struct allocation *allocations;

struct allocation *allocation_at(const void *address)
{
    struct allocation *allocation = allocations;
    while (allocation && (uintptr_t)address - (uintptr_t)allocation->address >= allocation->bytes)
        allocation = allocation->next;
    return allocation;
}

static bool relaxes_limit(const ze_relaxed_allocation_limits_exp_desc_t *extension)
{
    return extension && extension->stype == ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC &&
           extension->flags & ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE;
}

static ze_result_t allocate(ze_context_handle_t context, ze_memory_type_t type,
                            const void *extension, size_t bytes, void **address)
{
    REQUIRE(bytes > 0 && (bytes <= MAX_PLAIN_ALLOCATION || relaxes_limit(extension)),
            UNSUPPORTED_SIZE, "the size is zero, or past the limit without the extension");
    char *storage =
        clSVMAlloc(opencl.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, bytes, 128);
    if (!storage)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    memset(storage, 0xcd, bytes);
    *address = storage;
    if (type == ZE_MEMORY_TYPE_DEVICE)
        *address = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*address == MAP_FAILED)
        violation("out of address space");

    struct allocation *allocation = object_create(sizeof *allocation);
    *allocation = (struct allocation){(struct context *)context, type, *address, storage, bytes,
                                      .next = allocations};
    allocations = allocation;
    allocation->context->children++;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t allocate_device(ze_context_handle_t context,
                                   const ze_device_mem_alloc_desc_t *description, size_t bytes,
                                   size_t alignment, ze_device_handle_t device, void **address)
{
    (void)alignment;
    FALLIBLE(zeMemAllocDevice);
    REQUIRE_STYPE(description, DEVICE_MEM_ALLOC_DESC);
    REQUIRE(device == driver_device(), INVALID_ARGUMENT, "the device is not this driver's");
    return allocate(context, ZE_MEMORY_TYPE_DEVICE, description->pNext, bytes, address);
}

static ze_result_t allocate_host(ze_context_handle_t context,
                                 const ze_host_mem_alloc_desc_t *description, size_t bytes,
                                 size_t alignment, void **address)
{
    (void)alignment;
    FALLIBLE(zeMemAllocHost);
    REQUIRE_STYPE(description, HOST_MEM_ALLOC_DESC);
    return allocate(context, ZE_MEMORY_TYPE_HOST, description->pNext, bytes, address);
}

static ze_result_t free_memory(ze_context_handle_t context, void *address)
{
    LOCKED;
    struct allocation **link = &allocations;
    while (*link && (*link)->address != address)
        link = &(*link)->next;
    struct allocation *allocation = *link;
    if (!allocation || allocation->context != (struct context *)context)
        violation("an address was freed that is no allocation of the context");
    if (allocation->pending_uses > 0)
        violation("memory was freed that a queued command uses");
    *link = allocation->next;
    if (allocation->type == ZE_MEMORY_TYPE_DEVICE)
        munmap(allocation->address, allocation->bytes);
    clSVMFree(opencl.context, allocation->storage);
    allocation->context->children--;
    object_destroy(allocation);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(ze_context_handle_t context, const void *address,
                                  ze_memory_allocation_properties_t *properties,
                                  ze_device_handle_t *device)
{
    FALLIBLE(zeMemGetAllocProperties);
    REQUIRE_STYPE(properties, MEMORY_ALLOCATION_PROPERTIES);
    const struct allocation *allocation = allocation_at(address);
    const bool is_known = allocation && allocation->context == (struct context *)context;
    properties->type = is_known ? allocation->type : ZE_MEMORY_TYPE_UNKNOWN;
    if (device)
        *device = properties->type == ZE_MEMORY_TYPE_DEVICE ? driver_device() : NULL;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_range(ze_context_handle_t context, const void *address, void **base,
                             size_t *bytes)
{
    (void)context;
    FALLIBLE(zeMemGetAddressRange);
    const struct allocation *allocation = allocation_at(address);
    if (!allocation)
        return refuse(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the address is in no allocation");
    *base = allocation->address;
    *bytes = allocation->bytes;
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetMemProcAddrTable, ze_mem_dditable_t)
{
    table->pfnAllocDevice = allocate_device;
    table->pfnAllocHost = allocate_host;
    table->pfnFree = free_memory;
    table->pfnGetAllocProperties = get_properties;
    table->pfnGetAddressRange = get_range;
}
