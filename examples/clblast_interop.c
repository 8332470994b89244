/* Kiln, then CLBlast, then a hand-written kernel, then Kiln again, all on the program's own OpenCL
 * queue. Nothing is copied, and the host waits only for the final number. */
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <clblast_c.h>
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    N = 96
};

static const char *source = "kernel void clear_diagonal(global float *matrix)\n"
                            "{\n"
                            "    matrix[get_global_id(0) * (get_global_size(0) + 1)] = 0;\n"
                            "}\n";

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s failed. %s\n", what, kiln_last_error());
    exit(EXIT_FAILURE);
}

/* The program's own context and queue, on the processor that Kiln would choose. */
static kiln_opencl_handles open_opencl(void)
{
    kiln_opencl_handles own;
    require(kiln_get_opencl_handles(NULL, &own) == KILN_OK, "finding an OpenCL device");
    own.context = clCreateContext(NULL, 1, &own.device, NULL, NULL, NULL);
    own.queue = clCreateCommandQueue(own.context, own.device, 0, NULL);
    require(own.queue, "clCreateCommandQueue");
    return own;
}

static void clear_diagonal(const kiln_opencl_handles *own, cl_mem matrix)
{
    const size_t items = N;
    cl_program program = clCreateProgramWithSource(own->context, 1, &source, NULL, NULL);
    require(clBuildProgram(program, 1, &own->device, "", NULL, NULL) == CL_SUCCESS, "the build");
    cl_kernel kernel = clCreateKernel(program, "clear_diagonal", NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &matrix);
    require(clEnqueueNDRangeKernel(own->queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) ==
                CL_SUCCESS,
            "the launch");
    clReleaseKernel(kernel);
    clReleaseProgram(program);
}

static void release_buffer(void *buffer)
{
    clReleaseMemObject(buffer);
}

/* The products of each two different rows of `a`. */
static kiln_array *row_products(kiln_opencl_handles *own, kiln_array *a)
{
    cl_mem input;
    require(kiln_get_opencl_buffer(a, &input) == KILN_OK, "evaluating the matrix");
    cl_mem products =
        clCreateBuffer(own->context, CL_MEM_READ_WRITE, sizeof(float[N][N]), NULL, NULL);
    require(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, N, N, N, 1,
                         input, 0, N, input, 0, N, 0, products, 0, N, &own->queue,
                         NULL) == CLBlastSuccess,
            "CLBlastSgemm");
    clear_diagonal(own, products);
    return kiln_wrap_opencl(products, KILN_FLOAT32, KILN_SHAPE(N, N), .release = release_buffer,
                            .context = products);
}

static double norm_on_host(void)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) {
            double product = 0;
            for (int k = 0; k < N && i != j; k++)
                product += sin(i * N + k) * sin(j * N + k);
            sum += product * product;
        }
    return sqrt(sum);
}

int main(void)
{
    kiln_opencl_handles own = open_opencl();
    kiln_device *device = kiln_device_from_opencl(own.queue);
    require(device && kiln_set_device(device) == KILN_OK, "joining the queue");

    const kiln_scope scope = kiln_scope_open();
    kiln_array *angles = kiln_arange(0, N * N, 1, .dtype = KILN_FLOAT32);
    kiln_array *a = kiln_sin(kiln_reshape(angles, KILN_SHAPE(N, N)));
    kiln_array *norm = kiln_sqrt(kiln_sum(kiln_square(row_products(&own, a))));
    require(kiln_eval(norm) == KILN_OK, "evaluating the norm");
    const int64_t waits = kiln_get_statistics().host_waits;
    double value;
    require(kiln_to_double(norm, &value) == KILN_OK, "reading the norm");
    kiln_scope_close(scope);

    const double expected = norm_on_host();
    printf("%s: norm %.2f, expected %.2f, after %d waits\n", kiln_get_device_info(device)->name,
           value, expected, (int)waits);
    require(kiln_close_device(device) == KILN_OK, "leaving the queue");
    CLBlastClearCache();
    clReleaseCommandQueue(own.queue);
    clReleaseContext(own.context);
    return fabs(value - expected) < 1e-4 * expected && waits == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
