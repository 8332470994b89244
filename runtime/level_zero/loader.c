#include "runtime/level_zero/level_zero.h"

#include "support/integers.h"
#include "support/log.h"

#include <dlfcn.h>

struct level_zero_functions level_zero;

static bool has_started;

static bool find_functions(void *loader)
{
    bool found_all = true;
#define FIND(name) found_all &= (level_zero.name = dlsym(loader, #name)) != NULL;
    LEVEL_ZERO_FUNCTIONS(FIND)
#undef FIND
    return found_all;
}

/* The loader is never closed: its drivers have threads and exit handlers. */
static void start(void)
{
    void *loader = dlopen("libze_loader.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!loader || !find_functions(loader)) {
        log_print(LOG_DEVICE, "Level Zero's loader, libze_loader.so.1, is missing or incomplete");
        return;
    }
    const ze_result_t result = level_zero.zeInit(0);
    has_started = result == ZE_RESULT_SUCCESS;
    if (!has_started)
        log_print(LOG_DEVICE, "Level Zero has no driver: %s", level_zero_error_name(result));
}

bool level_zero_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return has_started;
}

#define NAMED(code) .result = (code), .name = #code

static const struct {
    ze_result_t result;
    const char *name;
} error_names[] = {
    {NAMED(ZE_RESULT_ERROR_DEVICE_LOST)},
    {NAMED(ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET)},
    {NAMED(ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY)},
    {NAMED(ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY)},
    {NAMED(ZE_RESULT_ERROR_MODULE_BUILD_FAILURE)},
    {NAMED(ZE_RESULT_ERROR_MODULE_LINK_FAILURE)},
    {NAMED(ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS)},
    {NAMED(ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE)},
    {NAMED(ZE_RESULT_ERROR_UNINITIALIZED)},
    {NAMED(ZE_RESULT_ERROR_UNSUPPORTED_VERSION)},
    {NAMED(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE)},
    {NAMED(ZE_RESULT_ERROR_UNSUPPORTED_SIZE)},
    {NAMED(ZE_RESULT_ERROR_INVALID_ARGUMENT)},
    {NAMED(ZE_RESULT_ERROR_INVALID_NULL_HANDLE)},
    {NAMED(ZE_RESULT_ERROR_INVALID_NULL_POINTER)},
    {NAMED(ZE_RESULT_ERROR_INVALID_SIZE)},
    {NAMED(ZE_RESULT_ERROR_INVALID_ENUMERATION)},
    {NAMED(ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT)},
    {NAMED(ZE_RESULT_ERROR_INVALID_NATIVE_BINARY)},
    {NAMED(ZE_RESULT_ERROR_INVALID_KERNEL_NAME)},
    {NAMED(ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION)},
    {NAMED(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX)},
    {NAMED(ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE)},
    {NAMED(ZE_RESULT_ERROR_HANDLE_OBJECT_IN_USE)},
    {NAMED(ZE_RESULT_ERROR_UNKNOWN)},
};

const char *level_zero_error_name(ze_result_t result)
{
    for (size_t i = 0; i < COUNT_OF(error_names); i++)
        if (error_names[i].result == result)
            return error_names[i].name;
    return "an error of the driver's own";
}

kiln_status level_zero_status(const char *call, ze_result_t result)
{
    if (result == ZE_RESULT_SUCCESS)
        return KILN_OK;
    const bool is_memory = result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
                           result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY ||
                           result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    return error_set(is_memory ? KILN_ERROR_MEMORY : KILN_ERROR_DEVICE, "%s%s failed with %s (%#x)",
                     is_memory ? "out of memory: " : "", call, level_zero_error_name(result),
                     (unsigned)result);
}
