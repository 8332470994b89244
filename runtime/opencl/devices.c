/* OpenCL's devices, contexts and queues. */
#include "runtime/opencl/opencl.h"

#include "support/integers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_PLATFORMS = 32,
    MAX_PLATFORM_DEVICES = 64,
};

/* ---- Describing a device ---- */

struct facts {
    cl_platform_id platform;
    cl_device_type type;
    cl_uint vendor;
    cl_uint compute_units;
    cl_uint float_lanes;
    cl_uint alignment_bits;
    cl_ulong memory_bytes;
    cl_ulong max_buffer_bytes;
    cl_ulong local_bytes;
    size_t max_group_size;
    size_t argument_bytes;
    cl_bool shares_host_memory;
    cl_device_fp_config float32;
    cl_device_fp_config float64;
};

#define FACT(name, field)                                                                          \
    {                                                                                              \
        name, offsetof(struct facts, field), sizeof((struct facts){0}.field)                       \
    }

static const struct {
    cl_device_info name;
    size_t offset;
    size_t bytes;
} fact_queries[] = {
    FACT(CL_DEVICE_PLATFORM, platform),
    FACT(CL_DEVICE_TYPE, type),
    FACT(CL_DEVICE_VENDOR_ID, vendor),
    FACT(CL_DEVICE_MAX_COMPUTE_UNITS, compute_units),
    FACT(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, float_lanes),
    FACT(CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits),
    FACT(CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes),
    FACT(CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer_bytes),
    FACT(CL_DEVICE_LOCAL_MEM_SIZE, local_bytes),
    FACT(CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group_size),
    FACT(CL_DEVICE_MAX_PARAMETER_SIZE, argument_bytes),
    FACT(CL_DEVICE_HOST_UNIFIED_MEMORY, shares_host_memory),
    FACT(CL_DEVICE_SINGLE_FP_CONFIG, float32),
    FACT(CL_DEVICE_DOUBLE_FP_CONFIG, float64),
};

static kiln_status query_text(cl_device_id device, cl_device_info name, char text[NAME_BYTES])
{
    char whole[16 * NAME_BYTES] = "";
    TRY_OPENCL(clGetDeviceInfo, device, name, sizeof whole - 1, whole, NULL);
    size_t length = strnlen(whole, NAME_BYTES - 1);
    while (length > 0 && whole[length - 1] == ' ')
        length--;
    memcpy(text, whole, length);
    text[length] = '\0';
    return KILN_OK;
}

static kiln_status query_spirv(cl_device_id device, bool *takes_spirv)
{
    char text[NAME_BYTES];
    TRY(query_text(device, CL_DEVICE_VERSION, text));
    if (strcmp(text, "OpenCL 1.2") < 0)
        return error_set(KILN_ERROR_UNSUPPORTED, "it has %s, and Kiln needs 1.2", text);
    /* Devices before 2.1 may not know the question. */
    const cl_int code = clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof text, text, NULL);
    *takes_spirv = code == CL_SUCCESS && strstr(text, "SPIR-V");
    return code == CL_INVALID_VALUE ? KILN_OK : opencl_status("clGetDeviceInfo", code);
}

/* A simulator claims every type at once. */
static kiln_device_kind kind_of(cl_device_type type)
{
    if (type & CL_DEVICE_TYPE_CPU)
        return KILN_DEVICE_CPU;
    return type & CL_DEVICE_TYPE_GPU ? KILN_DEVICE_GPU : KILN_DEVICE_OTHER;
}

static void choose_build_options(const struct facts *facts, struct processor *processor)
{
    /* Intel's GPUs address buffers with 32 bits unless they are told not to. */
    const bool needs_long_addresses = facts->vendor == VENDOR_INTEL &&
                                      processor->info.kind == KILN_DEVICE_GPU &&
                                      facts->memory_bytes > UINT32_MAX;
    snprintf(processor->build_options, sizeof processor->build_options, "-w%s%s",
             processor->rounds_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt" : "",
             needs_long_addresses ? " -cl-intel-greater-than-4GB-buffer-required" : "");
}

static kiln_status describe(cl_device_id device, struct processor *processor)
{
    struct facts facts = {0};
    bool takes_spirv = false;
    TRY(query_spirv(device, &takes_spirv));
    for (size_t i = 0; i < COUNT_OF(fact_queries); i++)
        TRY_OPENCL(clGetDeviceInfo, device, fact_queries[i].name, fact_queries[i].bytes,
                   (char *)&facts + fact_queries[i].offset, NULL);

    *processor = (struct processor){
        .backend = &opencl_backend,
        .driver = facts.platform,
        .handle = device,
        .info =
            {
                .runtime = KILN_RUNTIME_OPENCL,
                .kind = kind_of(facts.type),
                .memory_bytes = (int64_t)facts.memory_bytes,
                .max_buffer_bytes = (int64_t)facts.max_buffer_bytes,
                .compute_units = (int32_t)facts.compute_units,
                .max_group_size = (int32_t)facts.max_group_size,
                .local_bytes = smaller((int64_t)facts.local_bytes, INT32_MAX),
                .has_float64 = facts.float64 != 0,
                .takes_opencl_c = true,
                .takes_spirv = takes_spirv,
                .shares_host_memory = facts.shares_host_memory || facts.type & CL_DEVICE_TYPE_CPU,
            },
        .vendor = facts.vendor,
        .argument_bytes = smaller((int64_t)facts.argument_bytes, INT32_MAX),
        .vector_bytes = (int)(facts.float_lanes * sizeof(float)),
        .view_alignment = larger(facts.alignment_bits / 8, 128),
        .rounds_exactly = facts.float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT,
        /* Intel's CPU runtime reports it for float64 only. A CPU has both or neither. */
        .has_fma =
            (facts.float32 | (facts.type & CL_DEVICE_TYPE_CPU ? facts.float64 : 0)) & CL_FP_FMA,
        .commands_fail_alone = facts.vendor != VENDOR_NVIDIA,
    };
    choose_build_options(&facts, processor);
    TRY(query_text(device, CL_DEVICE_NAME, processor->name));
    TRY(query_text(device, CL_DRIVER_VERSION, processor->driver_version));
    TRY_OPENCL(clGetPlatformInfo, facts.platform, CL_PLATFORM_NAME, NAME_BYTES, processor->platform,
               NULL);
    processor->binaries_come_late = strstr(processor->platform, "Portable Computing Language");
    return KILN_OK;
}

/* ---- Discovery ---- */

static kiln_status discover_platform(cl_platform_id platform,
                                     kiln_status (*found)(const struct processor *processor))
{
    cl_device_id devices[MAX_PLATFORM_DEVICES];
    cl_uint count = 0;
    const cl_int code =
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, COUNT_OF(devices), devices, &count);
    if (code != CL_SUCCESS)
        return code == CL_DEVICE_NOT_FOUND
                   ? KILN_OK
                   : discovery_pass_over(opencl_status("clGetDeviceIDs", code));
    for (cl_uint i = 0; i < count && i < COUNT_OF(devices); i++) {
        struct processor processor;
        const kiln_status status = describe(devices[i], &processor);
        TRY(status == KILN_OK ? found(&processor) : discovery_pass_over(status));
    }
    return KILN_OK;
}

kiln_status opencl_discover(kiln_status (*found)(const struct processor *processor))
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    const cl_int code = clGetPlatformIDs(COUNT_OF(platforms), platforms, &count);
    if (code == CL_PLATFORM_NOT_FOUND_KHR)
        return KILN_OK;
    TRY(opencl_status("clGetPlatformIDs", code));
    for (cl_uint i = 0; i < count && i < COUNT_OF(platforms); i++)
        TRY(discover_platform(platforms[i], found));
    return KILN_OK;
}

kiln_status opencl_describe_queue(cl_command_queue queue, struct processor *processor,
                                  struct connection_request *request)
{
    cl_device_id device;
    *request = (struct connection_request){.queue = queue};
    TRY_OPENCL(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
               &request->context, NULL);
    TRY_OPENCL(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, sizeof device, &device, NULL);
    return describe(device, processor);
}

/* ---- Connections ---- */

static kiln_status obtain_context(struct opencl_connection *connection, cl_context given)
{
    if (given) {
        TRY_OPENCL(clRetainContext, given);
        connection->context = given;
        return KILN_OK;
    }
    cl_device_id device = connection->processor->handle;
    const cl_context_properties properties[] = {
        CL_CONTEXT_PLATFORM, (cl_context_properties)connection->processor->driver, 0};
    cl_int code;
    connection->context = clCreateContext(properties, 1, &device, NULL, NULL, &code);
    return opencl_status("clCreateContext", code);
}

static kiln_status obtain_queue(struct opencl_connection *connection,
                                const struct connection_request *request)
{
    /* Profiling costs nothing until a command asks for an event. */
    cl_command_queue_properties properties = CL_QUEUE_PROFILING_ENABLE;
    if (request->queue) {
        TRY_OPENCL(clGetCommandQueueInfo, request->queue, CL_QUEUE_PROPERTIES, sizeof properties,
                   &properties, NULL);
        if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            return error_set(KILN_ERROR_ARGUMENT, "the queue is out of order; Kiln needs one in "
                                                  "order, which events can tie to it");
        TRY_OPENCL(clRetainCommandQueue, request->queue);
        connection->queue = request->queue;
    } else {
        cl_int code;
        connection->queue = clCreateCommandQueue(connection->context, connection->processor->handle,
                                                 properties, &code);
        TRY(opencl_status("clCreateCommandQueue", code));
    }
    connection->gives_times = properties & CL_QUEUE_PROFILING_ENABLE;
    return KILN_OK;
}

kiln_status opencl_connect(const struct processor *processor,
                           const struct connection_request *request, void **connection,
                           struct connection_handles *handles)
{
    struct opencl_connection *made = calloc(1, sizeof *made);
    if (!made)
        return error_out_of_memory();
    made->processor = processor;
    kiln_status status = obtain_context(made, request->context);
    if (status == KILN_OK)
        status = obtain_queue(made, request);
    if (status != KILN_OK) {
        opencl_disconnect(made);
        return status;
    }
    *handles = (struct connection_handles){made->context, made->queue};
    *connection = made;
    return KILN_OK;
}

void opencl_disconnect(void *connection)
{
    struct opencl_connection *self = connection;
    if (self->queue)
        clReleaseCommandQueue(self->queue);
    if (self->context)
        clReleaseContext(self->context);
    free(self);
}
