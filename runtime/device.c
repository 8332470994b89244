/* The life of one device: made when it is discovered, connected at its first use. */
#include "runtime/device.h"

#include "runtime/settings.h"
#include "support/integers.h"
#include "support/log.h"

#include <stdlib.h>

kiln_status device_create(const struct processor *processor, kiln_device **device)
{
    kiln_device *made = calloc(1, sizeof *made);
    if (!made)
        return error_out_of_memory();
    made->processor = *processor;
    made->backend = processor->backend;
    pthread_mutex_init(&made->graph_lock, NULL);
    pthread_mutex_init(&made->lock, NULL);
    pthread_mutex_init(&made->queue.retire_lock, NULL);
    pthread_mutex_init(&made->kernels.lock, NULL);
    pthread_mutex_init(&made->staging.lock, NULL);

    const kiln_status status = device_describe(made);
    if (status != KILN_OK) {
        device_destroy(made);
        return status;
    }
    *device = made;
    return KILN_OK;
}

void device_destroy(kiln_device *device)
{
    pthread_mutex_destroy(&device->graph_lock);
    pthread_mutex_destroy(&device->lock);
    pthread_mutex_destroy(&device->queue.retire_lock);
    pthread_mutex_destroy(&device->kernels.lock);
    pthread_mutex_destroy(&device->staging.lock);
    free(device);
}

kiln_status device_connect(kiln_device *device, const struct connection_request *request)
{
    TRY(device->backend->connect(&device->processor, request, &device->connection,
                                 &device->handles));
    const kiln_status status = queue_open(device);
    if (status != KILN_OK) {
        device->backend->disconnect(device->connection);
        return status;
    }
    device_watch_exit();
    log_print(LOG_DEVICE, "%s is %s (%s %s): %d units, %lld MiB, %s float64", device->spec,
              device->info.name, device->info.platform, device->info.driver_version,
              device->info.compute_units, (long long)(device->info.memory_bytes >> 20),
              device->info.has_float64 ? "with" : "without");
    device->state = DEVICE_OPEN;
    return KILN_OK;
}

kiln_status device_open(kiln_device *device)
{
    if (device->state == DEVICE_OPEN)
        return KILN_OK;
    kiln_status status = KILN_OK;
    pthread_mutex_lock(&device->lock);
    if (device->state == DEVICE_UNUSED)
        status = device_connect(device, &(struct connection_request){0});
    else if (device->state == DEVICE_CLOSED)
        status = error_set(KILN_ERROR_DEVICE, "this queue on %s has been closed", device->spec);
    pthread_mutex_unlock(&device->lock);
    return status;
}

kiln_status device_close(kiln_device *device)
{
    TRY(queue_synchronize(device));
    TRY(pool_trim(device));
    pthread_mutex_lock(&device->lock);
    const int64_t held = device->pool.live_buffers + device->staging.user_allocations;
    const bool closes = held == 0 && device->state == DEVICE_OPEN;
    if (closes)
        device->state = DEVICE_CLOSED;
    pthread_mutex_unlock(&device->lock);
    if (held > 0)
        return error_set(KILN_ERROR_ARGUMENT, "%lld buffers of the device are still in use",
                         (long long)held);
    if (closes) {
        kernel_table_close(device);
        staging_close(device);
        queue_close(device);
        pool_close(device);
        device->backend->disconnect(device->connection);
    }
    return KILN_OK;
}

kiln_status device_resolve(kiln_device *given, kiln_device **device)
{
    *device = given;
    return given ? device_open(given) : device_current(device);
}

/* ---- What the rest of Kiln asks of it ---- */

const struct target *device_target(const kiln_device *device)
{
    return &device->target;
}

kiln_status device_language(const kiln_device *device, enum language *language)
{
    const kiln_device_info *info = &device->info;
    const kiln_codegen codegen = kiln_get_codegen();
    const bool spirv =
        codegen == KILN_CODEGEN_DEFAULT ? !info->takes_opencl_c : codegen == KILN_CODEGEN_SPIRV;
    if (spirv ? !info->takes_spirv : !info->takes_opencl_c)
        return error_set(KILN_ERROR_UNSUPPORTED, "%s (%s) does not take %s; use KILN_CODEGEN=%s",
                         info->spec, info->name, spirv ? "SPIR-V" : "OpenCL C",
                         spirv ? "opencl-c" : "spirv");
    *language = spirv ? LANGUAGE_SPIRV : LANGUAGE_OPENCL_C;
    return KILN_OK;
}

pthread_mutex_t *device_graph_lock(kiln_device *device)
{
    return &device->graph_lock;
}

int64_t device_memory_limit(const kiln_device *device)
{
    const int64_t limit = setting_memory_limit();
    return limit ? smaller(limit, device->info.memory_bytes) : device->info.memory_bytes;
}

/* ---- Public calls ---- */

static kiln_status on_device(const char *call, kiln_device *given,
                             kiln_status (*work)(kiln_device *device))
{
    kiln_device *device;
    error_enter(call);
    const kiln_status status = device_resolve(given, &device);
    return error_leave_with(status == KILN_OK ? work(device) : status);
}

kiln_status kiln_synchronize(kiln_device *device)
{
    return on_device("kiln_synchronize", device, queue_synchronize);
}

kiln_status kiln_trim_memory(kiln_device *device)
{
    return on_device("kiln_trim_memory", device, pool_trim);
}

kiln_memory_usage kiln_get_memory_usage(kiln_device *device)
{
    error_enter("kiln_get_memory_usage");
    if (error_leave_with(device ? KILN_OK : device_current(&device)) != KILN_OK)
        return (kiln_memory_usage){0};
    pthread_mutex_lock(&device->lock);
    kiln_memory_usage usage = device->pool.usage;
    pthread_mutex_unlock(&device->lock);
    usage.limit_bytes = device_memory_limit(device);
    return usage;
}

const kiln_device_info *kiln_get_device_info(const kiln_device *device)
{
    if (device)
        return &device->info;
    kiln_device *current;
    error_enter("kiln_get_device_info");
    return error_leave_with(device_current(&current)) == KILN_OK ? &current->info : NULL;
}
