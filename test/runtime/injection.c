/* Every parameter of these functions is an integer or a pointer, so one prototype with enough words
 * forwards any of them, on the 64-bit ABIs that Kiln runs on. */
#include "test/runtime/injection.h"

#include <CL/cl.h>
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
static bool loses_launch;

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
    if (kind != armed_kind || is_in_cpp || calls_to_skip < 0 || calls_to_skip-- != 0)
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

void injection_lose_next_launch(void)
{
    loses_launch = true;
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

#define WRAP_ALLOCATOR(name)                                                                       \
    WRAP(name)                                                                                     \
    {                                                                                              \
        return fails(FAIL_ALLOCATION, #name) ? 0 : __real_##name(ARGUMENTS);                       \
    }

WRAP_ALLOCATOR(malloc)
WRAP_ALLOCATOR(calloc)
WRAP_ALLOCATOR(realloc)
WRAP_ALLOCATOR(aligned_alloc)

WRAP(mmap)
{
    return fails(FAIL_ALLOCATION, "mmap") ? -1 : __real_mmap(ARGUMENTS);
}

/* C++'s `new`, which SPIRV-Tools calls and has no way to see fail. */
WRAP(_Znwm)
{
    is_in_cpp = true;
    const word result = __real__Znwm(ARGUMENTS);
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
WRAP_CALL(clEnqueueCopyBuffer, i)
WRAP_CALL(clEnqueueFillBuffer, i)
WRAP_CALL(clEnqueueMarkerWithWaitList, d)
WRAP_CALL(clEnqueueReadBuffer, i)
WRAP_CALL(clEnqueueWriteBuffer, i)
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

static cl_event failed_event(cl_command_queue queue)
{
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL);
    cl_event event = clCreateUserEvent(context, NULL);
    clSetUserEventStatus(event, CL_OUT_OF_RESOURCES);
    return event;
}

WRAP(clEnqueueNDRangeKernel)
{
    cl_int code = CL_SUCCESS;
    if (fails(FAIL_DRIVER_CALL, "clEnqueueNDRangeKernel"))
        code = CL_OUT_OF_RESOURCES;
    else if (loses_launch && i)
        *(cl_event *)i = failed_event((cl_command_queue)a);
    else
        code = (cl_int)__real_clEnqueueNDRangeKernel(ARGUMENTS);
    loses_launch = false;
    opencl_references += code == CL_SUCCESS && i;
    return code;
}

/* NOLINTEND(bugprone-reserved-identifier,performance-no-int-to-ptr,bugprone-macro-parentheses) */
