/* What the files of the Level Zero back end share. It needs version 1.0 of the interface. */
#ifndef RUNTIME_LEVEL_ZERO_LEVEL_ZERO_H
#define RUNTIME_LEVEL_ZERO_LEVEL_ZERO_H

#include "runtime/backend.h"
#include "runtime/queue.h"

#include <level_zero/ze_api.h>

/* ---- loader.c: the loader is opened at run time, so that a machine need not have it ---- */

#define LEVEL_ZERO_FUNCTIONS(X)                                                                    \
    X(zeCommandListAppendBarrier)                                                                  \
    X(zeCommandListAppendLaunchKernel)                                                             \
    X(zeCommandListAppendMemoryCopy)                                                               \
    X(zeCommandListAppendMemoryFill)                                                               \
    X(zeCommandListCreateImmediate)                                                                \
    X(zeCommandListDestroy)                                                                        \
    X(zeContextCreate)                                                                             \
    X(zeContextDestroy)                                                                            \
    X(zeDeviceGet)                                                                                 \
    X(zeDeviceGetCommandQueueGroupProperties)                                                      \
    X(zeDeviceGetComputeProperties)                                                                \
    X(zeDeviceGetMemoryProperties)                                                                 \
    X(zeDeviceGetModuleProperties)                                                                 \
    X(zeDeviceGetProperties)                                                                       \
    X(zeDriverGet)                                                                                 \
    X(zeDriverGetProperties)                                                                       \
    X(zeEventCreate)                                                                               \
    X(zeEventDestroy)                                                                              \
    X(zeEventHostReset)                                                                            \
    X(zeEventHostSynchronize)                                                                      \
    X(zeEventPoolCreate)                                                                           \
    X(zeEventPoolDestroy)                                                                          \
    X(zeEventQueryKernelTimestamp)                                                                 \
    X(zeInit)                                                                                      \
    X(zeKernelCreate)                                                                              \
    X(zeKernelDestroy)                                                                             \
    X(zeKernelSetArgumentValue)                                                                    \
    X(zeKernelSetGroupSize)                                                                        \
    X(zeMemAllocDevice)                                                                            \
    X(zeMemAllocHost)                                                                              \
    X(zeMemFree)                                                                                   \
    X(zeMemGetAddressRange)                                                                        \
    X(zeMemGetAllocProperties)                                                                     \
    X(zeModuleBuildLogDestroy)                                                                     \
    X(zeModuleBuildLogGetString)                                                                   \
    X(zeModuleCreate)                                                                              \
    X(zeModuleDestroy)                                                                             \
    X(zeModuleGetNativeBinary)

struct level_zero_functions {
#define DECLARE(name) __typeof__(name) *(name);
    LEVEL_ZERO_FUNCTIONS(DECLARE)
#undef DECLARE
};

extern struct level_zero_functions level_zero;

/* Fills in `level_zero`. False if there is no loader, or it has no driver. */
bool level_zero_start(void);
const char *level_zero_error_name(ze_result_t result);
/* KILN_OK for success; any other result is recorded as the failure of `call`. */
kiln_status level_zero_status(const char *call, ze_result_t result);

#define CALL_LEVEL_ZERO(function, ...)                                                             \
    level_zero_status(#function, level_zero.function(__VA_ARGS__))
#define TRY_LEVEL_ZERO(function, ...) TRY(CALL_LEVEL_ZERO(function, __VA_ARGS__))

/* ---- What the handles are. Memory is its address. ---- */

enum {
    /* Enough for every operation in flight and every batch's fence. */
    EVENT_COUNT = BATCH_COUNT * (BATCH_OPERATIONS + 1),
    MEMORY_ALIGNMENT = 128,
};

struct level_zero_connection {
    const struct processor *processor;
    ze_context_handle_t context;
    bool owns_context;
    ze_command_list_handle_t list;
    bool needs_barrier;
    uint32_t max_group_count;
    /* Each byte at its own index: nothing says that a fill reads its pattern before it runs. */
    uint8_t patterns[UINT8_MAX + 1];

    ze_event_pool_handle_t event_pool;
    ze_event_handle_t spare_events[EVENT_COUNT];
    uint32_t spare_count;
    uint32_t event_count;

    uint64_t tick_ns;
    uint64_t tick_mask;
};

struct level_zero_program {
    ze_module_handle_t module;
    ze_kernel_handle_t kernel;
};

/* ---- devices.c ---- */

kiln_status level_zero_discover(kiln_status (*found)(const struct processor *processor));
kiln_status level_zero_describe(ze_driver_handle_t driver, ze_device_handle_t device,
                                struct processor *processor);
kiln_status level_zero_connect(const struct processor *processor,
                               const struct connection_request *request, void **connection,
                               struct connection_handles *handles);
void level_zero_disconnect(void *connection);

/* ---- memory.c ---- */

kiln_status level_zero_allocate(void *connection, size_t bytes, void **memory);
void level_zero_free(void *connection, void *memory);
kiln_status level_zero_view(void *connection, void *memory, size_t offset, size_t bytes,
                            void **view);
kiln_status level_zero_adopt(void *connection, void *foreign, struct adoption *adoption);
void level_zero_forget(void *memory);
kiln_status level_zero_allocate_pinned(void *connection, size_t bytes, struct pinned *pinned);
void level_zero_free_pinned(void *connection, const struct pinned *pinned);

/* ---- modules.c ---- */

kiln_status level_zero_compile(void *connection, const struct kernel_source *source,
                               void **program);
kiln_status level_zero_load(void *connection, const struct kernel_source *source, void **program);
kiln_status level_zero_get_binary(void *program, void **binary, size_t *bytes);
void level_zero_destroy_program(void *program);
kiln_status level_zero_set_argument(void *program, int index, size_t bytes, const void *value);

/* ---- commands.c ---- */

kiln_status level_zero_submit(void *connection, const struct command *command, void **event);
kiln_status level_zero_wait(void *connection, void *event, bool wants_times,
                            struct outcome *outcome);
void level_zero_drop_event(void *connection, void *event);

#endif
