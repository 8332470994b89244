/* Commands on an in-order OpenCL queue, and their events. */
#include "runtime/opencl/opencl.h"

static kiln_status launch(cl_command_queue queue, const struct command *command, cl_event *event)
{
    const struct opencl_program *program = command->program;
    const size_t local = (size_t)command->group_size;
    const size_t global = (size_t)command->group_count * local;
    TRY_OPENCL(clEnqueueNDRangeKernel, queue, program->kernel, 1, NULL, &global, &local, 0, NULL,
               event);
    return KILN_OK;
}

static kiln_status fill(cl_command_queue queue, const struct command *command, cl_event *event)
{
    /* Some drivers store one pattern at a time, so a wider one is faster. */
    const uint32_t pattern = command->byte * UINT32_C(0x01010101);
    const size_t width = (command->offset | command->bytes) % sizeof pattern ? 1 : sizeof pattern;
    TRY_OPENCL(clEnqueueFillBuffer, queue, command->to, &pattern, width, command->offset,
               command->bytes, 0, NULL, event);
    return KILN_OK;
}

/* The caller and Kiln each get a reference to the one event. */
static kiln_status signal_caller(cl_command_queue queue, cl_event *callers, cl_event *event)
{
    TRY_OPENCL(clEnqueueMarkerWithWaitList, queue, 0, NULL, callers);
    clFlush(queue);
    if (event && clRetainEvent(*callers) == CL_SUCCESS)
        *event = *callers;
    return KILN_OK;
}

static kiln_status enqueue(cl_command_queue queue, const struct command *command, cl_event *event)
{
    switch (command->kind) {
    case COMMAND_LAUNCH:
        return launch(queue, command, event);
    case COMMAND_WRITE:
        TRY_OPENCL(clEnqueueWriteBuffer, queue, command->to, CL_FALSE, command->offset,
                   command->bytes, command->host_from, 0, NULL, event);
        break;
    case COMMAND_READ:
        TRY_OPENCL(clEnqueueReadBuffer, queue, command->from, CL_FALSE, command->offset,
                   command->bytes, command->host_to, 0, NULL, event);
        break;
    case COMMAND_COPY:
        TRY_OPENCL(clEnqueueCopyBuffer, queue, command->from, command->to, 0, 0, command->bytes, 0,
                   NULL, event);
        break;
    case COMMAND_FILL:
        return fill(queue, command, event);
    case COMMAND_MARK:
        TRY_OPENCL(clEnqueueMarkerWithWaitList, queue, 0, NULL, event);
        break;
    case COMMAND_AFTER:
        TRY_OPENCL(clEnqueueBarrierWithWaitList, queue, 1, &(cl_event){command->foreign_event},
                   event);
        break;
    case COMMAND_SIGNAL:
        return signal_caller(queue, command->foreign_event, event);
    }
    return KILN_OK;
}

kiln_status opencl_submit(void *connection, const struct command *command, void **event)
{
    const struct opencl_connection *self = connection;
    cl_event made = NULL;
    TRY(enqueue(self->queue, command, event ? &made : NULL));
    /* A driver may sit on its commands until they are flushed. NVIDIA's does not, and its launches
     * are the ones with no event. If this fails, the wait will flush again. */
    if (event) {
        *event = made;
        clFlush(self->queue);
    }
    return KILN_OK;
}

static kiln_status query_state(cl_event event, cl_int *state)
{
    TRY_OPENCL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof *state, state,
               NULL);
    return KILN_OK;
}

static void query_times(cl_event event, struct outcome *outcome)
{
    cl_ulong start = 0;
    cl_ulong end = 0;
    if (clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL) ||
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL))
        return;
    outcome->start_ns = (int64_t)start;
    outcome->end_ns = (int64_t)end;
}

kiln_status opencl_wait(void *connection, void *event, bool wants_times, struct outcome *outcome)
{
    const struct opencl_connection *self = connection;
    /* Of a command that never ran, PoCL may say so only in the event's state, and Intel's CPU
     * runtime only in the wait's result. */
    const cl_int code = clWaitForEvents(1, &(cl_event){event});
    cl_int state;
    TRY(query_state(event, &state));
    if (state >= CL_COMPLETE && code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        state = code;
    if (state >= CL_COMPLETE)
        TRY(opencl_status("clWaitForEvents", code));
    *outcome = (struct outcome){.failure = state < CL_COMPLETE ? opencl_error_name(state) : NULL};
    if (wants_times && self->gives_times && !outcome->failure)
        query_times(event, outcome);
    return KILN_OK;
}

void opencl_drop_event(void *connection, void *event)
{
    (void)connection;
    clReleaseEvent(event);
}
