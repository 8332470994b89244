/* The driver, its one device, and contexts. */
#include "test/level_zero/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ze_test_controls ze_test_controls;
struct opencl opencl;

static pthread_mutex_t the_lock = PTHREAD_MUTEX_INITIALIZER;
static char the_driver;
static char platform_name[128];

pthread_mutex_t *driver_lock(void)
{
    pthread_mutex_lock(&the_lock);
    return &the_lock;
}

void driver_unlock(pthread_mutex_t *const *lock)
{
    pthread_mutex_unlock(*lock);
}

ze_device_handle_t driver_device(void)
{
    return (ze_device_handle_t)&opencl;
}

ze_result_t refuse(ze_result_t result, const char *why)
{
    fprintf(stderr, "Level Zero test driver: refused: %s\n", why);
    return result;
}

void violation(const char *what)
{
    fprintf(stderr, "Level Zero test driver: %s\n", what);
    abort();
}

void *object_create(size_t bytes)
{
    void *object = calloc(1, bytes);
    if (!object)
        violation("out of memory");
    ze_test_controls.live_objects++;
    return object;
}

void object_destroy(void *object)
{
    ze_test_controls.live_objects--;
    free(object);
}

__attribute__((destructor)) static void check_leaks(void)
{
    if (getenv("ZE_TEST_CHECK_LEAKS") && ze_test_controls.live_objects != 0)
        violation("objects are alive at exit");
}

/* ---- The OpenCL device ---- */

static uint64_t opencl_number(cl_device_info name)
{
    uint64_t number = 0;
    clGetDeviceInfo(opencl.device, name, sizeof number, &number, NULL);
    return number;
}

static bool connect_platform(cl_platform_id platform)
{
    if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &opencl.device, NULL) != CL_SUCCESS ||
        !(opencl_number(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER))
        return false;
    char versions[256] = "";
    clGetDeviceInfo(opencl.device, CL_DEVICE_IL_VERSION, sizeof versions, versions, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof platform_name, platform_name, NULL);
    opencl.takes_spirv = strstr(versions, "SPIR-V");
    opencl.context = clCreateContext(NULL, 1, &opencl.device, NULL, NULL, NULL);
    opencl.queue = clCreateCommandQueue(opencl.context, opencl.device, 0, NULL);
    return opencl.queue;
}

static ze_result_t initialize(ze_init_flags_t flags)
{
    (void)flags;
    LOCKED;
    cl_platform_id platforms[16];
    cl_uint count = 0;
    clGetPlatformIDs(16, platforms, &count);
    for (cl_uint i = 0; i < count && i < 16; i++)
        if (opencl.queue || connect_platform(platforms[i]))
            return ZE_RESULT_SUCCESS;
    return refuse(ZE_RESULT_ERROR_UNINITIALIZED, "no OpenCL CPU device has shared memory");
}

TABLE(zeGetGlobalProcAddrTable, ze_global_dditable_t)
{
    table->pfnInit = initialize;
}

/* ---- The driver ---- */

/* The two-step query of a list with `length` items. Returns how many to fill in. Like Intel's
 * driver, it leaves a count that is too large as it is. */
static uint32_t list_length(uint32_t *count, const void *items, uint32_t length)
{
    const bool asks_length = *count == 0;
    if (asks_length)
        *count = length;
    if (asks_length || !items)
        return 0;
    return *count < length ? *count : length;
}

static ze_result_t get_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
    FALLIBLE(zeDriverGet);
    if (list_length(count, drivers, 1))
        drivers[0] = (ze_driver_handle_t)&the_driver;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_api_version(ze_driver_handle_t driver, ze_api_version_t *version)
{
    (void)driver;
    *version = ZE_API_VERSION_1_0;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_driver_properties(ze_driver_handle_t driver,
                                         ze_driver_properties_t *properties)
{
    (void)driver;
    FALLIBLE(zeDriverGetProperties);
    REQUIRE_STYPE(properties, DRIVER_PROPERTIES);
    properties->driverVersion = 1 << 24;
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetDriverProcAddrTable, ze_driver_dditable_t)
{
    table->pfnGet = get_drivers;
    table->pfnGetApiVersion = get_api_version;
    table->pfnGetProperties = get_driver_properties;
}

/* ---- The device ---- */

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t *count,
                               ze_device_handle_t *devices)
{
    (void)driver;
    FALLIBLE(zeDeviceGet);
    if (list_length(count, devices, 1))
        devices[0] = driver_device();
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t *properties)
{
    (void)device;
    FALLIBLE(zeDeviceGetProperties);
    REQUIRE_STYPE(properties, DEVICE_PROPERTIES);
    *properties = (ze_device_properties_t){
        .stype = properties->stype,
        .type = ZE_DEVICE_TYPE_CPU,
        .maxMemAllocSize = MAX_PLAIN_ALLOCATION,
        .physicalEUSimdWidth = opencl_number(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT),
        .numSubslicesPerSlice = opencl_number(CL_DEVICE_MAX_COMPUTE_UNITS),
        .numSlices = 1,
        .timerResolution = 1,
        .kernelTimestampValidBits = TIMESTAMP_BITS,
    };
    /* The faults of the driver underneath are known by its name. */
    snprintf(properties->name, sizeof properties->name, "Test driver on %s", platform_name);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_compute_properties(ze_device_handle_t device,
                                          ze_device_compute_properties_t *properties)
{
    (void)device;
    FALLIBLE(zeDeviceGetComputeProperties);
    REQUIRE_STYPE(properties, DEVICE_COMPUTE_PROPERTIES);
    properties->maxTotalGroupSize = properties->maxGroupSizeX = MAX_GROUP_SIZE;
    properties->maxGroupSizeY = properties->maxGroupSizeZ = 1;
    properties->maxGroupCountX = UINT32_MAX;
    properties->maxGroupCountY = properties->maxGroupCountZ = 1;
    properties->maxSharedLocalMemory = opencl_number(CL_DEVICE_LOCAL_MEM_SIZE);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_module_properties(ze_device_handle_t device,
                                         ze_device_module_properties_t *properties)
{
    (void)device;
    FALLIBLE(zeDeviceGetModuleProperties);
    REQUIRE_STYPE(properties, DEVICE_MODULE_PROPERTIES);
    const uint64_t float32 = opencl_number(CL_DEVICE_SINGLE_FP_CONFIG);
    properties->spirvVersionSupported = ZE_MAKE_VERSION(1, 0);
    const uint64_t float64 = opencl_number(CL_DEVICE_DOUBLE_FP_CONFIG);
    properties->flags = float64 ? ZE_DEVICE_MODULE_FLAG_FP64 : 0;
    /* Intel's CPU runtime reports it for float64 only. A CPU has both or neither. */
    properties->fp32flags = (float32 | float64) & CL_FP_FMA ? ZE_DEVICE_FP_FLAG_FMA : 0;
    if (float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        properties->fp32flags |= ZE_DEVICE_FP_FLAG_ROUNDED_DIVIDE_SQRT;
    properties->maxArgumentsSize = MAX_ARGUMENT_BYTES;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_memory_properties(ze_device_handle_t device, uint32_t *count,
                                         ze_device_memory_properties_t *memories)
{
    (void)device;
    FALLIBLE(zeDeviceGetMemoryProperties);
    if (list_length(count, memories, 1)) {
        REQUIRE_STYPE(memories, DEVICE_MEMORY_PROPERTIES);
        memories->totalSize = opencl_number(CL_DEVICE_GLOBAL_MEM_SIZE);
    }
    return ZE_RESULT_SUCCESS;
}

/* The first group only copies, to catch a caller that does not look. */
static ze_result_t get_queue_groups(ze_device_handle_t device, uint32_t *count,
                                    ze_command_queue_group_properties_t *groups)
{
    (void)device;
    FALLIBLE(zeDeviceGetCommandQueueGroupProperties);
    const uint32_t length = list_length(count, groups, COMPUTE_ORDINAL + 1);
    for (uint32_t i = 0; i < length; i++) {
        REQUIRE_STYPE(&groups[i], COMMAND_QUEUE_GROUP_PROPERTIES);
        groups[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        if (i == COMPUTE_ORDINAL)
            groups[i].flags |= ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
        groups[i].maxMemoryFillPatternSize = 1;
        groups[i].numQueues = 1;
    }
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetDeviceProcAddrTable, ze_device_dditable_t)
{
    table->pfnGet = get_devices;
    table->pfnGetProperties = get_properties;
    table->pfnGetComputeProperties = get_compute_properties;
    table->pfnGetModuleProperties = get_module_properties;
    table->pfnGetMemoryProperties = get_memory_properties;
    table->pfnGetCommandQueueGroupProperties = get_queue_groups;
}

/* ---- Contexts ---- */

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *description,
                                  ze_context_handle_t *context)
{
    (void)driver;
    FALLIBLE(zeContextCreate);
    REQUIRE_STYPE(description, CONTEXT_DESC);
    *context = object_create(sizeof(struct context));
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t context)
{
    LOCKED;
    if (((struct context *)context)->children > 0)
        violation("a context was destroyed before its lists, memory, modules or event pools");
    object_destroy(context);
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetContextProcAddrTable, ze_context_dditable_t)
{
    table->pfnCreate = create_context;
    table->pfnDestroy = destroy_context;
}
