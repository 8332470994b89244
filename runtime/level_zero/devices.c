/* Level Zero's devices, contexts and immediate command lists. */
#include "runtime/level_zero/level_zero.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DRIVERS = 16,
    MAX_DRIVER_DEVICES = 64,
    MAX_MEMORIES = 16,
    MAX_QUEUE_GROUPS = 16,
};

/* Fills in an array, and its `count`. The length is asked for first: the specification lets a
 * caller offer more room than is needed, but Intel's driver then leaves the count as it was. */
#define QUERY_LIST(function, owner, items, count)                                                  \
    do {                                                                                           \
        (count) = 0;                                                                               \
        TRY_LEVEL_ZERO(function, owner, &(count), NULL);                                           \
        (count) = smaller(count, COUNT_OF(items));                                                 \
        if ((count) > 0)                                                                           \
            TRY_LEVEL_ZERO(function, owner, &(count), items);                                      \
    } while (0)

/* ---- Describing a device ---- */

struct facts {
    ze_driver_properties_t driver;
    ze_device_properties_t device;
    ze_device_compute_properties_t compute;
    ze_device_module_properties_t module;
    uint64_t memory_bytes;
};

static kiln_status query_memory(ze_device_handle_t device, uint64_t *bytes)
{
    ze_device_memory_properties_t memories[MAX_MEMORIES];
    uint32_t count;
    for (size_t i = 0; i < COUNT_OF(memories); i++)
        memories[i] =
            (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    QUERY_LIST(zeDeviceGetMemoryProperties, device, memories, count);
    for (uint32_t i = 0; i < count; i++)
        *bytes += memories[i].totalSize;
    return KILN_OK;
}

static kiln_status query_facts(ze_driver_handle_t driver, ze_device_handle_t device,
                               struct facts *facts)
{
    *facts = (struct facts){
        .driver.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES,
        .device.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES,
        .compute.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES,
        .module.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES,
    };
    TRY_LEVEL_ZERO(zeDriverGetProperties, driver, &facts->driver);
    TRY_LEVEL_ZERO(zeDeviceGetProperties, device, &facts->device);
    TRY_LEVEL_ZERO(zeDeviceGetComputeProperties, device, &facts->compute);
    TRY_LEVEL_ZERO(zeDeviceGetModuleProperties, device, &facts->module);
    return query_memory(device, &facts->memory_bytes);
}

static kiln_device_kind kind_of(ze_device_type_t type)
{
    if (type == ZE_DEVICE_TYPE_CPU)
        return KILN_DEVICE_CPU;
    return type == ZE_DEVICE_TYPE_GPU ? KILN_DEVICE_GPU : KILN_DEVICE_OTHER;
}

static kiln_device_info info_from(const struct facts *facts)
{
    const ze_device_properties_t *device = &facts->device;
    return (kiln_device_info){
        .runtime = KILN_RUNTIME_LEVEL_ZERO,
        .kind = kind_of(device->type),
        .memory_bytes = (int64_t)facts->memory_bytes,
        .max_buffer_bytes = (int64_t)device->maxMemAllocSize,
        /* A work-group runs on one sub-slice. */
        .compute_units = (int32_t)(device->numSlices * device->numSubslicesPerSlice),
        .max_group_size = smaller(facts->compute.maxTotalGroupSize, facts->compute.maxGroupSizeX),
        .local_bytes = (int32_t)facts->compute.maxSharedLocalMemory,
        .has_float64 = facts->module.flags & ZE_DEVICE_MODULE_FLAG_FP64,
        .takes_spirv = facts->module.spirvVersionSupported >= ZE_MAKE_VERSION(1, 0),
        .shares_host_memory = device->flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED,
    };
}

kiln_status level_zero_describe(ze_driver_handle_t driver, ze_device_handle_t device,
                                struct processor *processor)
{
    struct facts facts;
    if (!level_zero_start())
        return error_set(KILN_ERROR_DEVICE, "Level Zero's loader or driver is missing");
    TRY(query_facts(driver, device, &facts));

    *processor = (struct processor){
        .backend = &level_zero_backend,
        .driver = driver,
        .handle = device,
        .platform = "Level Zero",
        .info = info_from(&facts),
        .vendor = facts.device.vendorId,
        .model = facts.device.deviceId,
        .argument_bytes = (int)facts.module.maxArgumentsSize,
        .vector_bytes = (int)(facts.device.physicalEUSimdWidth * sizeof(float)),
        .view_alignment = MEMORY_ALIGNMENT,
        .has_fma = facts.module.fp32flags & ZE_DEVICE_FP_FLAG_FMA,
        .rounds_exactly = facts.module.fp32flags & ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT,
    };
    const uint32_t version = facts.driver.driverVersion;
    snprintf(processor->name, NAME_BYTES, "%.*s", NAME_BYTES - 1, facts.device.name);
    snprintf(processor->driver_version, NAME_BYTES, "%u.%u.%u", version >> 24, version >> 16 & 0xff,
             version & 0xffff);
    /* Without the first option, a kernel reaches only the first 4 GB of a buffer. */
    snprintf(processor->build_options, NAME_BYTES, "%s%s",
             facts.memory_bytes > UINT32_MAX ? "-ze-opt-greater-than-4GB-buffer-required " : "",
             processor->rounds_exactly ? "-cl-fp32-correctly-rounded-divide-sqrt" : "");
    return KILN_OK;
}

struct device_list {
    ze_device_handle_t devices[MAX_DRIVER_DEVICES];
    uint32_t count;
};

static kiln_status list_devices(ze_driver_handle_t driver, struct device_list *list)
{
    QUERY_LIST(zeDeviceGet, driver, list->devices, list->count);
    return KILN_OK;
}

static kiln_status discover_driver(ze_driver_handle_t driver,
                                   kiln_status (*found)(const struct processor *processor))
{
    struct device_list list;
    const kiln_status listed = list_devices(driver, &list);
    if (listed != KILN_OK)
        return discovery_pass_over(listed);
    for (uint32_t i = 0; i < list.count; i++) {
        struct processor processor = {0};
        const kiln_status status = level_zero_describe(driver, list.devices[i], &processor);
        if (status != KILN_OK)
            TRY(discovery_pass_over(status));
        else if (processor.info.takes_spirv) /* a neural processor does not */
            TRY(found(&processor));
    }
    return KILN_OK;
}

kiln_status level_zero_discover(kiln_status (*found)(const struct processor *processor))
{
    ze_driver_handle_t drivers[MAX_DRIVERS];
    uint32_t count = 0;
    if (!level_zero_start())
        return KILN_OK;
    kiln_status status = CALL_LEVEL_ZERO(zeDriverGet, &count, NULL);
    count = smaller(count, COUNT_OF(drivers));
    if (status == KILN_OK && count > 0)
        status = CALL_LEVEL_ZERO(zeDriverGet, &count, drivers);
    if (status != KILN_OK)
        return discovery_pass_over(status);
    for (uint32_t i = 0; i < count; i++)
        TRY(discover_driver(drivers[i], found));
    return KILN_OK;
}

/* ---- Connections ---- */

static kiln_status find_compute_group(ze_device_handle_t device, uint32_t *ordinal)
{
    ze_command_queue_group_properties_t groups[MAX_QUEUE_GROUPS];
    uint32_t count;
    for (size_t i = 0; i < COUNT_OF(groups); i++)
        groups[i] = (ze_command_queue_group_properties_t){
            .stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    QUERY_LIST(zeDeviceGetCommandQueueGroupProperties, device, groups, count);
    const ze_command_queue_group_property_flags_t needed =
        ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
    for (*ordinal = 0; *ordinal < count; ++*ordinal)
        if ((groups[*ordinal].flags & needed) == needed)
            return KILN_OK;
    return error_set(KILN_ERROR_DEVICE, "the device has no queue that both computes and copies");
}

static kiln_status create_objects(struct level_zero_connection *connection)
{
    const struct processor *processor = connection->processor;
    ze_device_handle_t device = processor->handle;
    if (!connection->context) {
        const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
        TRY_LEVEL_ZERO(zeContextCreate, processor->driver, &context, &connection->context);
        connection->owns_context = true;
    }

    ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    TRY(find_compute_group(device, &queue.ordinal));
    TRY_LEVEL_ZERO(zeCommandListCreateImmediate, connection->context, device, &queue,
                   &connection->list);

    ze_event_pool_desc_t pool = {.stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
                                 .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE |
                                          ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
                                 .count = EVENT_COUNT};
    return CALL_LEVEL_ZERO(zeEventPoolCreate, connection->context, &pool, 1, &device,
                           &connection->event_pool);
}

kiln_status level_zero_connect(const struct processor *processor,
                               const struct connection_request *request, void **connection,
                               struct connection_handles *handles)
{
    struct facts facts;
    TRY(query_facts(processor->driver, processor->handle, &facts));
    struct level_zero_connection *made = calloc(1, sizeof *made);
    if (!made)
        return error_out_of_memory();
    const uint32_t tick_bits = facts.device.kernelTimestampValidBits;
    made->processor = processor;
    made->context = request->context;
    made->max_group_count = facts.compute.maxGroupCountX;
    made->tick_ns = facts.device.timerResolution;
    made->tick_mask = tick_bits < 64 ? (UINT64_C(1) << tick_bits) - 1 : UINT64_MAX;
    for (int byte = 0; byte <= UINT8_MAX; byte++)
        made->patterns[byte] = (uint8_t)byte;

    const kiln_status status = create_objects(made);
    if (status != KILN_OK) {
        level_zero_disconnect(made);
        return status;
    }
    *handles = (struct connection_handles){made->context, made->list};
    *connection = made;
    return KILN_OK;
}

void level_zero_disconnect(void *connection)
{
    struct level_zero_connection *self = connection;
    if (self->list)
        level_zero.zeCommandListDestroy(self->list);
    for (uint32_t i = 0; i < self->spare_count; i++)
        level_zero.zeEventDestroy(self->spare_events[i]);
    if (self->event_pool)
        level_zero.zeEventPoolDestroy(self->event_pool);
    if (self->owns_context)
        level_zero.zeContextDestroy(self->context);
    free(self);
}
