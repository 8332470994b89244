/* Every parameter of these functions is an integer or a pointer, so one prototype with enough words
 * forwards any of them, on the 64-bit ABIs that Kiln runs on. */
#include "test/runtime/injection.h"

#include <CL/cl.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef intptr_t word;

#define PARAMETERS word a, word b, word c, word d, word e, word f, word g, word h, word i, word j
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j

static enum fault_kind armed_kind;
static _Atomic int64_t calls_to_skip = -1;
static const char *_Atomic failed_function;
static _Atomic int64_t opencl_references;
static _Thread_local bool is_in_cpp;
static _Atomic int64_t cpp_blocks;

void injection_arm(enum fault_kind kind, int64_t skipped)
{
    armed_kind = kind;
    failed_function = NULL;
    calls_to_skip = skipped;
}

const char *injection_disarm(void)
{
    calls_to_skip = -1;
    return failed_function;
}

static bool fails(enum fault_kind kind, const char *function)
{
    if (kind != armed_kind || calls_to_skip < 0 || calls_to_skip-- != 0)
        return false;
    failed_function = function;
    return true;
}

ze_result_t injection_intercept(const char *function)
{
    if (!fails(FAIL_DRIVER_CALL, function))
        return ZE_RESULT_SUCCESS;
    return strncmp(function, "zeMemAlloc", 10) == 0 ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                                                    : ZE_RESULT_ERROR_UNKNOWN;
}

bool injection_loses(const char *command)
{
    return fails(LOSE_COMMAND, command);
}

int64_t injection_cpp_blocks(void)
{
    return cpp_blocks;
}

int64_t injection_opencl_references(void)
{
    return opencl_references;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,performance-no-int-to-ptr,bugprone-macro-parentheses) */

#define WRAP(name)                                                                                 \
    word __real_##name(PARAMETERS);                                                                \
    word __wrap_##name(PARAMETERS)

/* ---- The host's memory ---- */

static bool allocation_fails(const char *function)
{
    if (!fails(is_in_cpp ? FAIL_CPP_ALLOCATION : FAIL_ALLOCATION, function))
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP_ALLOCATOR(name, is_new_block)                                                         \
    WRAP(name)                                                                                     \
    {                                                                                              \
        if (allocation_fails(#name))                                                               \
            return 0;                                                                              \
        cpp_blocks += is_in_cpp && (is_new_block);                                                 \
        return __real_##name(ARGUMENTS);                                                           \
    }

WRAP_ALLOCATOR(aligned_alloc, true)
WRAP_ALLOCATOR(calloc, true)
WRAP_ALLOCATOR(malloc, true)
WRAP_ALLOCATOR(newlocale, true)
WRAP_ALLOCATOR(realloc, !a)
WRAP_ALLOCATOR(reallocarray, !a)
WRAP_ALLOCATOR(strdup, true)

WRAP(mmap)
{
    return fails(FAIL_ALLOCATION, "mmap") ? -1 : __real_mmap(ARGUMENTS);
}

WRAP(free)
{
    cpp_blocks -= is_in_cpp && a;
    return __real_free(ARGUMENTS);
}

WRAP(cpp_run)
{
    is_in_cpp = true;
    const word result = __real_cpp_run(ARGUMENTS);
    is_in_cpp = false;
    return result;
}

/* ---- OpenCL ---- */

/* Returns a code. On success it holds `references` more. */
#define WRAP_CALL(name, references)                                                                \
    WRAP(name)                                                                                     \
    {                                                                                              \
        if (fails(FAIL_DRIVER_CALL, #name))                                                        \
            return CL_OUT_OF_RESOURCES;                                                            \
        const cl_int code = (cl_int)__real_##name(ARGUMENTS);                                      \
        opencl_references += code == CL_SUCCESS && (references);                                   \
        return code;                                                                               \
    }

/* Returns an object, and its code through the parameter `code`. */
#define WRAP_CREATE(name, code)                                                                    \
    WRAP(name)                                                                                     \
    {                                                                                              \
        if (fails(FAIL_DRIVER_CALL, #name)) {                                                      \
            *(cl_int *)code = CL_OUT_OF_RESOURCES;                                                 \
            return 0;                                                                              \
        }                                                                                          \
        const word object = __real_##name(ARGUMENTS);                                              \
        opencl_references += object != 0;                                                          \
        return object;                                                                             \
    }

#define WRAP_RELEASE(name)                                                                         \
    WRAP(name)                                                                                     \
    {                                                                                              \
        opencl_references--;                                                                       \
        return __real_##name(ARGUMENTS);                                                           \
    }

WRAP_CALL(clBuildProgram, 0)
WRAP_CALL(clEnqueueBarrierWithWaitList, d)
WRAP_CALL(clEnqueueMarkerWithWaitList, d)
WRAP_CALL(clFlush, 0)
WRAP_CALL(clGetCommandQueueInfo, 0)
WRAP_CALL(clGetDeviceIDs, 0)
WRAP_CALL(clGetDeviceInfo, 0)
WRAP_CALL(clGetEventInfo, 0)
WRAP_CALL(clGetMemObjectInfo, 0)
WRAP_CALL(clGetPlatformIDs, 0)
WRAP_CALL(clGetPlatformInfo, 0)
WRAP_CALL(clGetProgramInfo, 0)
WRAP_CALL(clRetainCommandQueue, 1)
WRAP_CALL(clRetainContext, 1)
WRAP_CALL(clRetainEvent, 1)
WRAP_CALL(clRetainMemObject, 1)
WRAP_CALL(clSetKernelArg, 0)
WRAP_CALL(clSetMemObjectDestructorCallback, 0)
WRAP_CALL(clWaitForEvents, 0)
WRAP_CREATE(clCreateBuffer, e)
WRAP_CREATE(clCreateCommandQueue, d)
WRAP_CREATE(clCreateContext, f)
WRAP_CREATE(clCreateKernel, c)
WRAP_CREATE(clCreateProgramWithBinary, g)
WRAP_CREATE(clCreateProgramWithSource, e)
WRAP_CREATE(clCreateSubBuffer, e)
WRAP_RELEASE(clReleaseCommandQueue)
WRAP_RELEASE(clReleaseContext)
WRAP_RELEASE(clReleaseEvent)
WRAP_RELEASE(clReleaseKernel)
WRAP_RELEASE(clReleaseMemObject)
WRAP_RELEASE(clReleaseProgram)

static cl_event new_user_event(cl_command_queue queue)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    opencl_references++;
    return clCreateUserEvent(context, NULL);
}

/* A command that is to be lost waits for an event that then fails. So it is the driver that drops
 * it, and that reports this in its own way. The last three parameters are those of the events. */
static cl_int enqueue(const char *name, word (*real)(PARAMETERS), PARAMETERS)
{
    if (fails(FAIL_DRIVER_CALL, name))
        return CL_OUT_OF_RESOURCES;
    cl_event doomed = NULL;
    if (i && injection_loses(name)) {
        clFinish((cl_command_queue)a);
        doomed = new_user_event((cl_command_queue)a);
        g = 1;
        h = (word)&doomed;
    }
    const cl_int code = (cl_int)real(ARGUMENTS);
    opencl_references += code == CL_SUCCESS && i;
    if (doomed) {
        clSetUserEventStatus(doomed, CL_OUT_OF_RESOURCES);
        clReleaseEvent(doomed);
    }
    return code;
}

#define WRAP_COMMAND(name)                                                                         \
    WRAP(name)                                                                                     \
    {                                                                                              \
        return enqueue(#name, __real_##name, ARGUMENTS);                                           \
    }

WRAP_COMMAND(clEnqueueCopyBuffer)
WRAP_COMMAND(clEnqueueFillBuffer)
WRAP_COMMAND(clEnqueueNDRangeKernel)
WRAP_COMMAND(clEnqueueReadBuffer)
WRAP_COMMAND(clEnqueueWriteBuffer)

/* NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr,bugprone-macro-parentheses) */
