/* Preloaded, this hides every OpenCL driver. Not all loaders can be told to find none. */
#include <CL/cl_ext.h>

__attribute__((visibility("default"))) cl_int
clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms)
{
    (void)num_entries;
    (void)platforms;
    if (num_platforms)
        *num_platforms = 0;
    return CL_PLATFORM_NOT_FOUND_KHR;
}
