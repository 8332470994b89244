/* OpenCL buffers. A memory handle is a cl_mem. */
#include "runtime/opencl/opencl.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    PAGE_BYTES = 4096,
    HUGE_PAGE_BYTES = 2 << 20,
    VECTOR_ALIGNMENT = 128,
    /* Arrays that all began on a huge page would compete for the same cache sets. */
    STAGGER_BYTES = PAGE_BYTES + 2 * VECTOR_ALIGNMENT,
    STAGGER_STEPS = 16,
};

/* From Intel's extension for buffers past the advertised limit. */
static const cl_mem_flags unrestricted_size_intel = 1 << 23;

static kiln_status create_buffer(const struct opencl_connection *connection, cl_mem_flags flags,
                                 size_t bytes, void *host, void **memory)
{
    cl_int code;
    *memory = clCreateBuffer(connection->context, flags, bytes, host, &code);
    if (code == CL_INVALID_BUFFER_SIZE)
        return error_set(KILN_ERROR_MEMORY,
                         "out of device memory: a buffer of %zu bytes is more than %s allows, %lld",
                         bytes, connection->processor->name,
                         (long long)connection->processor->info.max_buffer_bytes);
    /* Here that is how drivers say that the device is full. */
    if (code == CL_OUT_OF_RESOURCES)
        code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return opencl_status("clCreateBuffer", code);
}

/* ---- Large buffers on a CPU: huge pages cut page faults and TLB misses 512 times ---- */

/* It lies at the start of the mapping that it describes. */
struct mapping {
    size_t bytes;
};

static void CL_CALLBACK unmap(cl_mem memory, void *mapping)
{
    (void)memory;
    munmap(mapping, ((struct mapping *)mapping)->bytes);
}

static kiln_status allocate_huge_pages(const struct opencl_connection *connection, size_t bytes,
                                       void **memory)
{
    static atomic_uint turn;
    const size_t stagger = (size_t)(turn++ % STAGGER_STEPS) * STAGGER_BYTES;
    const size_t mapped_bytes = HUGE_PAGE_BYTES + stagger + bytes;
    struct mapping *mapping =
        mmap(NULL, mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return error_set(KILN_ERROR_MEMORY, "out of memory: %zu bytes cannot be mapped", bytes);
    mapping->bytes = mapped_bytes;
    char *pages = (char *)mapping + (HUGE_PAGE_BYTES - (uintptr_t)mapping % HUGE_PAGE_BYTES);
    madvise(pages, stagger + bytes, MADV_HUGEPAGE);

    kiln_status status = create_buffer(connection, CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, bytes,
                                       pages + stagger, memory);
    if (status == KILN_OK) {
        status = opencl_status("clSetMemObjectDestructorCallback",
                               clSetMemObjectDestructorCallback(*memory, unmap, mapping));
        if (status != KILN_OK)
            clReleaseMemObject(*memory);
    }
    if (status != KILN_OK)
        munmap(mapping, mapped_bytes);
    return status;
}

/* ---- Buffers ---- */

/* A GPU's driver finds the memory only when a command needs it. By then it is too late for the
 * pool to give way, so a command needs it now. */
static kiln_status allocate_on_gpu(const struct opencl_connection *connection, size_t bytes,
                                   void **memory)
{
    const struct processor *processor = connection->processor;
    cl_mem_flags flags = CL_MEM_READ_WRITE;
    if (processor->vendor == VENDOR_INTEL && bytes > (size_t)processor->info.max_buffer_bytes)
        flags |= unrestricted_size_intel;
    TRY(create_buffer(connection, flags, bytes, NULL, memory));

    const uint8_t zero = 0;
    cl_int code = clEnqueueFillBuffer(connection->queue, *memory, &zero, 1, 0, 1, 0, NULL, NULL);
    if (code != CL_SUCCESS)
        clReleaseMemObject(*memory);
    return opencl_status("clEnqueueFillBuffer", code);
}

kiln_status opencl_allocate(void *connection, size_t bytes, void **memory)
{
    const struct opencl_connection *self = connection;
    void *made = NULL;
    if (self->processor->info.kind != KILN_DEVICE_CPU)
        TRY(allocate_on_gpu(self, bytes, &made));
    else if (bytes >= HUGE_PAGE_BYTES)
        TRY(allocate_huge_pages(self, bytes, &made));
    else /* Without the flag, PoCL allocates at first use and crashes if it cannot. */
        TRY(create_buffer(self, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &made));
    *memory = made;
    return KILN_OK;
}

void opencl_free(void *connection, void *memory)
{
    (void)connection;
    clReleaseMemObject(memory);
}

kiln_status opencl_view(void *connection, void *memory, size_t offset, size_t bytes, void **view)
{
    (void)connection;
    const cl_buffer_region region = {offset, bytes};
    cl_int code;
    *view = clCreateSubBuffer(memory, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, &code);
    return opencl_status("clCreateSubBuffer", code);
}

void opencl_forget(void *memory)
{
    clReleaseMemObject(memory);
}

void *opencl_host_address(void *connection, void *memory)
{
    const struct opencl_connection *self = connection;
    cl_mem_flags flags = 0;
    char *address = NULL;
    /* A CPU's driver works in the host memory that it is given, if that is aligned. */
    if (self->processor->info.kind == KILN_DEVICE_CPU &&
        clGetMemObjectInfo(memory, CL_MEM_FLAGS, sizeof flags, &flags, NULL) == CL_SUCCESS &&
        flags & CL_MEM_USE_HOST_PTR)
        clGetMemObjectInfo(memory, CL_MEM_HOST_PTR, sizeof address, &address, NULL);
    return address;
}

/* ---- The caller's memory ---- */

kiln_status opencl_adopt(void *connection, void *foreign, struct adoption *adoption)
{
    const struct opencl_connection *self = connection;
    cl_context context;
    cl_mem_object_type type;
    cl_mem_flags flags;
    void *host;
    TRY_OPENCL(clGetMemObjectInfo, foreign, CL_MEM_CONTEXT, sizeof context, &context, NULL);
    TRY_OPENCL(clGetMemObjectInfo, foreign, CL_MEM_TYPE, sizeof type, &type, NULL);
    TRY_OPENCL(clGetMemObjectInfo, foreign, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    TRY_OPENCL(clGetMemObjectInfo, foreign, CL_MEM_HOST_PTR, sizeof host, &host, NULL);
    TRY_OPENCL(clGetMemObjectInfo, foreign, CL_MEM_SIZE, sizeof(size_t), &adoption->bytes, NULL);
    if (context != self->context)
        return error_set(KILN_ERROR_DEVICE, "the buffer is of another context than the device");
    if (type != CL_MEM_OBJECT_BUFFER || flags & CL_MEM_WRITE_ONLY)
        return error_set(KILN_ERROR_ARGUMENT, "the memory is an image, or is write-only");
    TRY_OPENCL(clRetainMemObject, foreign);
    adoption->memory = foreign;
    adoption->is_aligned = (uintptr_t)host % VECTOR_ALIGNMENT == 0;
    return KILN_OK;
}

kiln_status opencl_adopt_host(void *connection, const void *data, size_t bytes,
                              struct adoption *adoption)
{
    adoption->bytes = bytes;
    adoption->is_aligned = (uintptr_t)data % VECTOR_ALIGNMENT == 0;
    return create_buffer(connection, CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, bytes, (void *)data,
                         &adoption->memory);
}

/* ---- Pinned host memory: on a GPU, a buffer that stays mapped ---- */

/* On a queue of its own, so as not to wait for the work on Kiln's. A null `*address` maps. */
static kiln_status change_mapping(const struct opencl_connection *connection, cl_mem memory,
                                  size_t bytes, void **address)
{
    cl_int code;
    cl_command_queue queue =
        clCreateCommandQueue(connection->context, connection->processor->handle, 0, &code);
    TRY(opencl_status("clCreateCommandQueue", code));
    if (!*address)
        *address = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes,
                                      0, NULL, NULL, &code);
    else if (clEnqueueUnmapMemObject(queue, memory, *address, 0, NULL, NULL) == CL_SUCCESS)
        clFinish(queue);
    clReleaseCommandQueue(queue);
    return opencl_status("clEnqueueMapBuffer", code);
}

kiln_status opencl_allocate_pinned(void *connection, size_t bytes, struct pinned *pinned)
{
    const struct opencl_connection *self = connection;
    *pinned = (struct pinned){0};
    if (self->processor->info.kind == KILN_DEVICE_CPU) {
        const size_t pages = (bytes + PAGE_BYTES - 1) / PAGE_BYTES;
        pinned->address = aligned_alloc(PAGE_BYTES, pages * PAGE_BYTES);
        return pinned->address ? KILN_OK : error_out_of_memory();
    }
    TRY(create_buffer(self, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL,
                      &pinned->handle));
    const kiln_status status = change_mapping(self, pinned->handle, bytes, &pinned->address);
    if (status != KILN_OK)
        clReleaseMemObject(pinned->handle);
    return status;
}

void opencl_free_pinned(void *connection, const struct pinned *pinned)
{
    void *address = pinned->address;
    if (!pinned->handle) {
        free(address);
        return;
    }
    change_mapping(connection, pinned->handle, 0, &address);
    clReleaseMemObject(pinned->handle);
}
