#include "bench/driver.h"

#include <stdio.h>

static kiln_opencl_handles handles(void)
{
    kiln_opencl_handles lent;
    require(kiln_get_opencl_handles(NULL, &lent));
    return lent;
}

void require_driver(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    char cause[64];
    snprintf(cause, sizeof cause, "OpenCL error %d", status);
    fail(cause);
}

bool has_driver(void)
{
    return kiln_get_device_info(NULL)->runtime == KILN_RUNTIME_OPENCL;
}

cl_command_queue driver_queue(void)
{
    return handles().queue;
}

cl_mem driver_buffer(size_t bytes)
{
    const float one = 1;
    cl_int status;
    cl_mem buffer = clCreateBuffer(handles().context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    require_driver(status);
    require_driver(
        clEnqueueFillBuffer(driver_queue(), buffer, &one, sizeof one, 0, bytes, 0, NULL, NULL));
    require_driver(clFinish(driver_queue()));
    return buffer;
}

cl_event driver_user_event(void)
{
    cl_int status;
    cl_event event = clCreateUserEvent(handles().context, &status);
    require_driver(status);
    return event;
}

/* As Kiln does, it asks for correctly rounded quotients and roots where the device has them. */
static const char *build_options(cl_device_id device)
{
    cl_device_fp_config floats;
    require_driver(
        clGetDeviceInfo(device, CL_DEVICE_SINGLE_FP_CONFIG, sizeof floats, &floats, NULL));
    return floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
               ? "-w -cl-fp32-correctly-rounded-divide-sqrt"
               : "-w";
}

cl_kernel driver_kernel(const char *source)
{
    kiln_opencl_handles lent = handles();
    cl_int status;
    cl_program program = clCreateProgramWithSource(lent.context, 1, &source, NULL, &status);
    require_driver(status);
    require_driver(
        clBuildProgram(program, 1, &lent.device, build_options(lent.device), NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "bare", &status);
    require_driver(status);
    clReleaseProgram(program);
    return kernel;
}
