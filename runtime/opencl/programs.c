/* OpenCL programs, of one kernel each. */
#include "runtime/opencl/opencl.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_CONTEXT_DEVICES = 64
};

static kiln_status report_build(const struct opencl_program *program, const char *name, cl_int code)
{
    size_t bytes = 0;
    if (code != CL_BUILD_PROGRAM_FAILURE ||
        clGetProgramBuildInfo(program->program, program->device, CL_PROGRAM_BUILD_LOG, 0, NULL,
                              &bytes) != CL_SUCCESS)
        return opencl_status("clBuildProgram", code);
    char *log = calloc(bytes + 1, 1);
    if (log)
        clGetProgramBuildInfo(program->program, program->device, CL_PROGRAM_BUILD_LOG, bytes, log,
                              NULL);
    error_set(KILN_ERROR_DEVICE, "the driver did not build kernel %s: %s", name, log ? log : "");
    free(log);
    return KILN_ERROR_DEVICE;
}

static kiln_status build_kernel(const struct opencl_connection *connection,
                                const struct kernel_source *source, struct opencl_program *program)
{
    const char *options = connection->processor->build_options;
    char with_registers[2 * NAME_BYTES];
    if (source->registers) {
        snprintf(with_registers, sizeof with_registers, "%s -cl-nv-maxrregcount=%d", options,
                 source->registers);
        options = with_registers;
    }
    cl_int code = clBuildProgram(program->program, 1, &program->device, options, NULL, NULL);
    if (code != CL_SUCCESS)
        return report_build(program, source->name, code);
    program->kernel = clCreateKernel(program->program, source->name, &code);
    return opencl_status("clCreateKernel", code);
}

/* Takes `created` over. */
static kiln_status build(const struct opencl_connection *connection,
                         const struct kernel_source *source, cl_program created, void **result)
{
    struct opencl_program *program = malloc(sizeof *program);
    if (!program) {
        clReleaseProgram(created);
        return error_out_of_memory();
    }
    *program = (struct opencl_program){created, NULL, connection->processor->handle};
    const kiln_status status = build_kernel(connection, source, program);
    if (status == KILN_OK)
        *result = program;
    else
        opencl_destroy_program(program);
    return status;
}

kiln_status opencl_compile(void *connection, const struct kernel_source *source, void **program)
{
    const struct opencl_connection *self = connection;
    cl_int code;
    cl_program created;
    if (source->language == LANGUAGE_OPENCL_C) {
        const char *text = source->code;
        created = clCreateProgramWithSource(self->context, 1, &text, &source->code_bytes, &code);
        TRY(opencl_status("clCreateProgramWithSource", code));
    } else {
        /* Before OpenCL 2.1 it is an extension, and drivers since may have only the core call. */
        clCreateProgramWithILKHR_fn create = clGetExtensionFunctionAddressForPlatform(
            self->processor->driver, "clCreateProgramWithILKHR");
        if (!create)
            create = clCreateProgramWithIL;
        created = create(self->context, source->code, source->code_bytes, &code);
        TRY(opencl_status("clCreateProgramWithIL", code));
    }
    return build(self, source, created, program);
}

kiln_status opencl_load(void *connection, const struct kernel_source *source, void **program)
{
    const struct opencl_connection *self = connection;
    cl_device_id device = self->processor->handle;
    const unsigned char *binary = source->code;
    cl_int code;
    cl_program created = clCreateProgramWithBinary(self->context, 1, &device, &source->code_bytes,
                                                   &binary, NULL, &code);
    TRY(opencl_status("clCreateProgramWithBinary", code));
    return build(self, source, created, program);
}

/* A program lists every device of its context, and a caller's context may have several. */
kiln_status opencl_get_binary(void *program, void **binary, size_t *bytes)
{
    const struct opencl_program *self = program;
    cl_device_id devices[MAX_CONTEXT_DEVICES];
    size_t sizes[MAX_CONTEXT_DEVICES] = {0};
    void *binaries[MAX_CONTEXT_DEVICES] = {0};
    size_t list_bytes;
    TRY_OPENCL(clGetProgramInfo, self->program, CL_PROGRAM_DEVICES, sizeof devices, devices,
               &list_bytes);
    TRY_OPENCL(clGetProgramInfo, self->program, CL_PROGRAM_BINARY_SIZES, list_bytes, sizes, NULL);
    size_t index = 0;
    while (index + 1 < list_bytes / sizeof *devices && devices[index] != self->device)
        index++;
    if (sizes[index] == 0)
        return error_set(KILN_ERROR_UNSUPPORTED, "the driver gives no binary");

    if (!(binaries[index] = calloc(sizes[index], 1)))
        return error_out_of_memory();
    const cl_int code =
        clGetProgramInfo(self->program, CL_PROGRAM_BINARIES, list_bytes, binaries, NULL);
    if (code != CL_SUCCESS) {
        free(binaries[index]);
        return opencl_status("clGetProgramInfo", code);
    }
    *binary = binaries[index];
    *bytes = sizes[index];
    return KILN_OK;
}

void opencl_destroy_program(void *program)
{
    struct opencl_program *self = program;
    if (self->kernel)
        clReleaseKernel(self->kernel);
    clReleaseProgram(self->program);
    free(self);
}

kiln_status opencl_set_argument(void *program, int index, size_t bytes, const void *value)
{
    const struct opencl_program *self = program;
    return opencl_status("clSetKernelArg", clSetKernelArg(self->kernel, index, bytes, value));
}
