/* What the files of the OpenCL back end share. It needs OpenCL 1.2, and 2.1 only for SPIR-V. */
#ifndef RUNTIME_OPENCL_OPENCL_H
#define RUNTIME_OPENCL_OPENCL_H

#include "runtime/backend.h"

#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>

struct opencl_connection {
    const struct processor *processor;
    cl_context context;
    cl_command_queue queue;
    bool gives_times;
};

struct opencl_program {
    cl_program program;
    cl_kernel kernel;
    cl_device_id device;
};

/* ---- errors.c ---- */

const char *opencl_error_name(cl_int code);
/* KILN_OK for CL_SUCCESS; any other code is recorded as the failure of `call`. */
kiln_status opencl_status(const char *call, cl_int code);

#define TRY_OPENCL(function, ...) TRY(opencl_status(#function, function(__VA_ARGS__)))

/* ---- devices.c ---- */

kiln_status opencl_discover(kiln_status (*found)(const struct processor *processor));
/* The processor and the context of the caller's queue. */
kiln_status opencl_describe_queue(cl_command_queue queue, struct processor *processor,
                                  struct connection_request *request);
kiln_status opencl_connect(const struct processor *processor,
                           const struct connection_request *request, void **connection,
                           struct connection_handles *handles);
void opencl_disconnect(void *connection);

/* ---- memory.c ---- */

kiln_status opencl_allocate(void *connection, size_t bytes, void **memory);
void opencl_free(void *connection, void *memory);
kiln_status opencl_view(void *connection, void *memory, size_t offset, size_t bytes, void **view);
kiln_status opencl_adopt(void *connection, void *foreign, struct adoption *adoption);
kiln_status opencl_adopt_host(void *connection, const void *data, size_t bytes,
                              struct adoption *adoption);
void opencl_forget(void *memory);
void *opencl_host_address(void *connection, void *memory);
kiln_status opencl_allocate_pinned(void *connection, size_t bytes, struct pinned *pinned);
void opencl_free_pinned(void *connection, const struct pinned *pinned);

/* ---- programs.c ---- */

kiln_status opencl_compile(void *connection, const struct kernel_source *source, void **program);
kiln_status opencl_load(void *connection, const struct kernel_source *source, void **program);
kiln_status opencl_get_binary(void *program, void **binary, size_t *bytes);
void opencl_destroy_program(void *program);
kiln_status opencl_set_argument(void *program, int index, size_t bytes, const void *value);

/* ---- commands.c ---- */

kiln_status opencl_submit(void *connection, const struct command *command, void **event);
kiln_status opencl_wait(void *connection, void *event, bool wants_times, struct outcome *outcome);
void opencl_drop_event(void *connection, void *event);

#endif
