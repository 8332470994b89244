/* Contexts, queues, events and memory that Kiln shares with the rest of the program. */
#include "runtime/interop.h"

#include "runtime/device.h"
#include "runtime/level_zero/level_zero.h"
#include "runtime/opencl/opencl.h"

#include <kiln/interop.h>

static const char *const runtime_names[] = {
    [KILN_RUNTIME_OPENCL] = "OpenCL",
    [KILN_RUNTIME_LEVEL_ZERO] = "Level Zero",
};

static kiln_status require(const void *pointer, const char *what)
{
    return pointer ? KILN_OK : error_set(KILN_ERROR_ARGUMENT, "%s is NULL", what);
}

kiln_status device_of_runtime(kiln_device *given, kiln_runtime runtime, kiln_device **device)
{
    TRY(device_resolve(given, device));
    if ((*device)->info.runtime == runtime)
        return KILN_OK;
    return error_set(KILN_ERROR_DEVICE, "%s is no %s device", (*device)->spec,
                     runtime_names[runtime]);
}

/* ---- Memory ---- */

bool device_wraps_host(const kiln_device *device)
{
    return device->backend->adopt_host && device->info.kind == KILN_DEVICE_CPU &&
           device->info.shares_host_memory;
}

static kiln_status adopt(kiln_device *device, void *memory, size_t bytes, struct adoption *adoption)
{
    TRY(device->backend->adopt(device->connection, memory, adoption));
    if (bytes <= adoption->bytes)
        return KILN_OK;
    device->backend->forget(adoption->memory);
    return error_set(KILN_ERROR_SHAPE, "the array needs %zu bytes, and the memory has %zu", bytes,
                     adoption->bytes);
}

static kiln_status adopt_host(kiln_device *device, const void *data, size_t bytes,
                              struct adoption *adoption)
{
    if (device_wraps_host(device))
        return device->backend->adopt_host(device->connection, data, bytes, adoption);
    return error_set(KILN_ERROR_UNSUPPORTED,
                     "%s (%s) cannot use host memory in place; kiln_from_host copies it",
                     device->spec, device->info.name);
}

kiln_status buffer_wrap(kiln_device *device, void *memory, size_t bytes, struct loan loan,
                        struct buffer **buffer)
{
    struct adoption adoption;
    const kiln_status status = adopt(device, memory, bytes, &adoption);
    if (status == KILN_OK)
        return buffer_adopt(device, &adoption, loan, buffer);
    loan_end(loan);
    return status;
}

kiln_status buffer_wrap_host(kiln_device *device, const void *data, size_t bytes, struct loan loan,
                             struct buffer **buffer)
{
    struct adoption adoption;
    const kiln_status status = adopt_host(device, data, bytes, &adoption);
    if (status == KILN_OK)
        return buffer_adopt(device, &adoption, loan, buffer);
    loan_end(loan);
    return status;
}

kiln_status buffer_hand_out(struct buffer *buffer, void **memory)
{
    TRY(fault_report(buffer_fault(buffer)));
    buffer->is_shared = true;
    *memory = buffer->block->memory;
    return KILN_OK;
}

void *buffer_hand_out_to_host(struct buffer *buffer)
{
    const kiln_device *device = buffer->device;
    if (!device_wraps_host(device))
        return NULL;
    void *address = device->backend->host_address(device->connection, buffer->block->memory);
    if (address)
        buffer->is_shared = true;
    return address;
}

/* ---- Queues and contexts ---- */

static kiln_status join_opencl(cl_command_queue queue, kiln_device **device)
{
    struct processor processor;
    struct connection_request request;
    TRY(require(queue, "the queue"));
    TRY(opencl_describe_queue(queue, &processor, &request));
    return device_list_join(&processor, ORIGIN_CALLER, &request, device);
}

static kiln_status join_level_zero(const kiln_level_zero_handles *handles, kiln_device **device)
{
    if (!handles || !handles->driver || !handles->context || !handles->device)
        return error_set(KILN_ERROR_ARGUMENT, "the driver, the context or the device is NULL");
    struct processor processor;
    TRY(device_list_discover(&level_zero_backend));
    TRY(level_zero_describe(handles->driver, handles->device, &processor));
    const struct connection_request request = {.context = handles->context};
    return device_list_join(&processor, ORIGIN_CALLER, &request, device);
}

static kiln_status join_sibling(kiln_device *given, kiln_device **device)
{
    kiln_device *sibling;
    TRY(device_resolve(given, &sibling));
    const struct connection_request request = {.context = sibling->handles.context};
    return device_list_join(&sibling->processor,
                            sibling->origin == ORIGIN_CALLER ? ORIGIN_CALLER : ORIGIN_NEW_QUEUE,
                            &request, device);
}

static kiln_status close_joined(kiln_device *device)
{
    TRY(require(device, "the device"));
    if (device->origin == ORIGIN_DISCOVERED)
        return error_set(KILN_ERROR_ARGUMENT, "%s is Kiln's own, and stays open", device->spec);
    TRY(device_open(device));
    return device_close(device);
}

kiln_device *kiln_device_from_opencl(cl_command_queue queue)
{
    kiln_device *device = NULL;
    error_enter("kiln_device_from_opencl");
    return error_leave_with(join_opencl(queue, &device)) == KILN_OK ? device : NULL;
}

kiln_device *kiln_device_from_level_zero(const kiln_level_zero_handles *handles)
{
    kiln_device *device = NULL;
    error_enter("kiln_device_from_level_zero");
    return error_leave_with(join_level_zero(handles, &device)) == KILN_OK ? device : NULL;
}

kiln_device *kiln_device_new_queue(kiln_device *device)
{
    kiln_device *made = NULL;
    error_enter("kiln_device_new_queue");
    return error_leave_with(join_sibling(device, &made)) == KILN_OK ? made : NULL;
}

kiln_status kiln_close_device(kiln_device *device)
{
    error_enter("kiln_close_device");
    return error_leave_with(close_joined(device));
}

/* Opens the device for a call that also needs `pointer`. */
static kiln_status prepare(kiln_device **device, kiln_runtime runtime, const void *pointer,
                           const char *what)
{
    TRY(require(pointer, what));
    return device_of_runtime(*device, runtime, device);
}

kiln_status kiln_get_opencl_handles(kiln_device *device, kiln_opencl_handles *handles)
{
    error_enter("kiln_get_opencl_handles");
    const kiln_status status = prepare(&device, KILN_RUNTIME_OPENCL, handles, "`handles`");
    if (status == KILN_OK)
        *handles = (kiln_opencl_handles){device->handles.context, device->processor.handle,
                                         device->handles.queue};
    return error_leave_with(status);
}

kiln_status kiln_get_level_zero_handles(kiln_device *device, kiln_level_zero_handles *handles)
{
    error_enter("kiln_get_level_zero_handles");
    const kiln_status status = prepare(&device, KILN_RUNTIME_LEVEL_ZERO, handles, "`handles`");
    if (status == KILN_OK)
        *handles = (kiln_level_zero_handles){device->processor.driver, device->handles.context,
                                             device->processor.handle};
    return error_leave_with(status);
}

/* ---- Events ---- */

static kiln_status queue_event(const char *call, kiln_device *device, kiln_runtime runtime,
                               enum command_kind kind, void *event)
{
    error_enter(call);
    kiln_status status = prepare(&device, runtime, event, "the event");
    if (status == KILN_OK) {
        const struct command command = {kind, .foreign_event = event};
        status = queue_command(device, &command, NULL, NULL, NULL);
    }
    return error_leave_with(status);
}

kiln_status kiln_after_opencl_event(kiln_device *device, cl_event event)
{
    return queue_event("kiln_after_opencl_event", device, KILN_RUNTIME_OPENCL, COMMAND_AFTER,
                       event);
}

kiln_status kiln_after_level_zero_event(kiln_device *device, ze_event_handle_t event)
{
    return queue_event("kiln_after_level_zero_event", device, KILN_RUNTIME_LEVEL_ZERO,
                       COMMAND_AFTER, event);
}

kiln_status kiln_record_opencl_event(kiln_device *device, cl_event *event)
{
    return queue_event("kiln_record_opencl_event", device, KILN_RUNTIME_OPENCL, COMMAND_SIGNAL,
                       event);
}

kiln_status kiln_record_level_zero_event(kiln_device *device, ze_event_handle_t event)
{
    return queue_event("kiln_record_level_zero_event", device, KILN_RUNTIME_LEVEL_ZERO,
                       COMMAND_SIGNAL, event);
}
