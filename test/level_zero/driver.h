/* A Level Zero driver for tests, which runs kernels on an OpenCL CPU device.
 *
 * It does the worst that the specification allows. Nothing runs until a wait demands it, and then
 * only what that wait depends on, latest first. Device addresses crash the host. A call with bad
 * arguments is refused, and destroying what a queued command still uses aborts the process, since
 * callers ignore the results of such calls. With ZE_TEST_CHECK_LEAKS set, so does an object that is
 * alive at exit.
 *
 * The real loader takes it from ZE_ENABLE_ALT_DRIVERS. One lock covers everything.
 */
#ifndef TEST_LEVEL_ZERO_DRIVER_H
#define TEST_LEVEL_ZERO_DRIVER_H

#include "test/level_zero/controls.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <level_zero/ze_ddi.h>
#include <pthread.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    MAX_GROUP_SIZE = 512,
    MAX_ARGUMENT_BYTES = 1024,
    /* Small, so that tests pass it without much memory. */
    MAX_PLAIN_ALLOCATION = 64 << 20,
    COMPUTE_ORDINAL = 1,
    TIMESTAMP_BITS = 32,
};

/* ---- driver.c ---- */

extern EXPORTED struct ze_test_controls ze_test_controls;

extern struct opencl {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    bool takes_spirv;
} opencl;

pthread_mutex_t *driver_lock(void);
void driver_unlock(pthread_mutex_t *const *lock);
ze_device_handle_t driver_device(void);
/* Says why on stderr, and returns `result`. */
ze_result_t refuse(ze_result_t result, const char *why);
_Noreturn void violation(const char *what);
/* Zeroed, and counted as alive. */
void *object_create(size_t bytes);
void object_destroy(void *object);

/* Holds the lock to the end of the function. */
#define LOCKED pthread_mutex_t *const lock __attribute__((cleanup(driver_unlock))) = driver_lock()

/* Opens a call that a test may fail. */
#define FALLIBLE(function)                                                                         \
    LOCKED;                                                                                        \
    CHECK(ze_test_controls.intercept ? ze_test_controls.intercept(#function) : ZE_RESULT_SUCCESS)

#define CHECK(call)                                                                                \
    do {                                                                                           \
        const ze_result_t checked = (call);                                                        \
        if (checked != ZE_RESULT_SUCCESS)                                                          \
            return checked;                                                                        \
    } while (0)

#define REQUIRE(condition, error, why)                                                             \
    CHECK((condition) ? ZE_RESULT_SUCCESS : refuse(ZE_RESULT_ERROR_##error, why))

#define REQUIRE_STYPE(pointer, type)                                                               \
    REQUIRE((pointer)->stype == ZE_STRUCTURE_TYPE_##type, INVALID_ARGUMENT, "stype is not " #type)

/* Defines the getter of a table of functions; its body fills in `table`. */
#define TABLE(getter, type)                                                                        \
    static void fill_##type(type *table); /* NOLINT(bugprone-macro-parentheses) */                 \
    EXPORTED ze_result_t getter(ze_api_version_t version, type *pDdiTable) /* NOLINT */            \
    {                                                                                              \
        (void)version;                                                                             \
        fill_##type(pDdiTable);                                                                    \
        return ZE_RESULT_SUCCESS;                                                                  \
    }                                                                                              \
    static void fill_##type(type *table) /* NOLINT(bugprone-macro-parentheses) */

struct context {
    int64_t children;
};

/* ---- memory.c ---- */

struct allocation {
    struct context *context;
    ze_memory_type_t type;
    char *address; /* as the caller knows it */
    char *storage; /* where the bytes are */
    size_t bytes;
    int64_t pending_uses;
    struct allocation *next;
};

/* NULL for an address that the driver did not hand out. */
struct allocation *allocation_at(const void *address);

/* ---- modules.c and spirv.c ---- */

struct parameter {
    size_t bytes;
    bool is_pointer;
    bool is_set;
    union {
        uint64_t bits;
        char *address;
    };
};

struct signature {
    uint32_t required_group_size; /* 0 for any */
    uint32_t parameter_count;
    struct parameter parameters[MAX_ARGUMENT_BYTES];
};

struct kernel {
    struct module *module;
    struct context *context;
    cl_kernel kernel;
    uint32_t group_size;
    int64_t pending_uses;
    struct signature signature;
};

/* False if the module has no such entry point. */
bool signature_read(const uint32_t *words, size_t count, const char *name,
                    struct signature *signature);
/* NULL if the module cannot be handed to OpenCL. */
cl_program program_from_spirv(const void *spirv, size_t bytes, const char **options);

/* ---- events.c and commands.c ---- */

struct event {
    struct event_pool *pool;
    uint32_t index;
    bool is_signalled;
    struct command *signaller; /* the pending command that will signal it */
    int64_t pending_waits;
    ze_kernel_timestamp_data_t ticks;
};

enum progress {
    DONE,
    BLOCKED, /* by an event that only the host can signal */
    LOST,
};

/* Runs what the event depends on, and nothing else. */
enum progress event_demand(struct event *event);

#endif
