/* Arrays over the user's memory, and the memory under an array. Strided memory is a flat stored
 * array with an affine view on top, so it fuses as any view does. */
#include "library/interop.h"

#include "jit/graph.h"
#include "support/dtype.h"

#include <kiln/interop.h>

/* Where the elements lie, in a flat array of `length` that starts `skipped` elements into the
 * user's memory. */
struct extent {
    struct affine_map map;
    int64_t skipped;
    int64_t length;
    bool is_dense;
};

static kiln_status report_too_far(void)
{
    return error_set(KILN_ERROR_LIMIT, "the offset and strides reach beyond any memory");
}

/* For a shape that has elements. */
static kiln_status measure(const struct foreign_array *foreign, struct extent *extent)
{
    const int64_t limit = INT64_MAX / 4 / dtypes[foreign->dtype].bytes;
    int64_t ends[2] = {foreign->offset, foreign->offset};
    int64_t dense_stride = 1;
    *extent = (struct extent){.is_dense = true};
    if (foreign->offset < -limit || foreign->offset > limit)
        return report_too_far();
    for (int axis = foreign->shape.count - 1; axis >= 0; axis--) {
        const int64_t length = foreign->shape.items[axis];
        const int64_t stride = foreign->strides.given ? foreign->strides.items[axis] : dense_stride;
        int64_t *end = &ends[stride > 0];
        int64_t reach;
        if (__builtin_mul_overflow(length - 1, stride, &reach) ||
            __builtin_add_overflow(*end, reach, end) || *end < -limit || *end > limit)
            return report_too_far();
        extent->map.step[axis] = length > 1 ? stride : 0;
        extent->is_dense &= length == 1 || stride == dense_stride;
        dense_stride *= length;
    }

    /* An address can be moved to the lowest element, but a cl_mem cannot. */
    if (foreign->kind == MEMORY_OPENCL && ends[0] < 0)
        return error_set(KILN_ERROR_SHAPE, "the array starts %lld elements before the buffer",
                         (long long)-ends[0]);
    extent->skipped = foreign->kind == MEMORY_OPENCL ? 0 : ends[0];
    extent->length = ends[1] - extent->skipped + 1;
    extent->map.start[0] = foreign->offset - extent->skipped;
    extent->is_dense &= extent->map.start[0] == 0;
    return KILN_OK;
}

static kiln_status check_foreign(struct foreign_array *foreign, int64_t *size)
{
    if (!dtype_is_valid(foreign->dtype))
        return error_set(KILN_ERROR_TYPE, "%d is no type", foreign->dtype);
    TRY(shape_check(&foreign->shape, size));
    if (foreign->strides.given && foreign->strides.count != foreign->shape.count)
        return error_set(KILN_ERROR_SHAPE, "shape %s does not have %d strides",
                         shape_text(&foreign->shape).text, foreign->strides.count);
    if (!foreign->memory && *size > 0)
        return error_set(KILN_ERROR_ARGUMENT, "the memory is NULL");
    if (foreign->kind == MEMORY_OPENCL)
        return device_of_runtime(foreign->device, KILN_RUNTIME_OPENCL, &foreign->device);
    if (foreign->kind == MEMORY_LEVEL_ZERO)
        return device_of_runtime(foreign->device, KILN_RUNTIME_LEVEL_ZERO, &foreign->device);
    return foreign->device ? KILN_OK : device_current(&foreign->device);
}

static kiln_status copy_to_buffer(kiln_device *device, const void *data, size_t bytes,
                                  struct buffer **buffer)
{
    TRY(buffer_allocate(device, bytes, buffer));
    const kiln_status status = buffer_write(*buffer, data, bytes);
    if (status != KILN_OK)
        buffer_release(*buffer);
    return status;
}

/* If it passes the loan on, it clears it. */
static kiln_status obtain_buffer(struct foreign_array *foreign, const struct extent *extent,
                                 struct buffer **buffer)
{
    const int element_bytes = dtypes[foreign->dtype].bytes;
    const size_t bytes = (size_t)extent->length * element_bytes;
    char *start = (char *)foreign->memory + extent->skipped * element_bytes;
    const bool is_aligned = foreign->kind == MEMORY_OPENCL || (uintptr_t)start % element_bytes == 0;
    if (foreign->kind == MEMORY_HOST_OR_COPY && !(is_aligned && device_wraps_host(foreign->device)))
        return copy_to_buffer(foreign->device, start, bytes, buffer);
    if (!is_aligned)
        return error_set(KILN_ERROR_ARGUMENT, "%p is not aligned for %s", (void *)start,
                         dtypes[foreign->dtype].name);

    const struct loan loan = foreign->loan;
    foreign->loan = (struct loan){0};
    if (foreign->kind == MEMORY_OPENCL || foreign->kind == MEMORY_LEVEL_ZERO)
        return buffer_wrap(foreign->device, start, bytes, loan, buffer);
    return buffer_wrap_host(foreign->device, start, bytes, loan, buffer);
}

static kiln_array *wrap_checked(struct foreign_array *foreign)
{
    int64_t size = 0;
    REQUIRE_OK(check_foreign(foreign, &size));
    if (size == 0)
        return node_stored(foreign->device, NULL, foreign->dtype, &foreign->shape);

    struct extent extent;
    struct buffer *buffer = NULL;
    REQUIRE_OK(measure(foreign, &extent));
    REQUIRE_OK(obtain_buffer(foreign, &extent, &buffer));
    if (extent.is_dense)
        return node_stored(foreign->device, buffer, foreign->dtype, &foreign->shape);
    const kiln_list flat = KILN_SHAPE(extent.length);
    return node_affine(node_stored(foreign->device, buffer, foreign->dtype, &flat), &foreign->shape,
                       &extent.map);
}

kiln_array *wrap_foreign(struct foreign_array foreign)
{
    kiln_array *array = wrap_checked(&foreign);
    loan_end(foreign.loan);
    return array;
}

static kiln_array *wrap(const char *name, enum memory_kind kind, const void *memory,
                        kiln_dtype dtype, const kiln_list *shape, const kiln_wrap_options *given)
{
    const kiln_scope call = call_begin(name);
    kiln_wrap_options options = {0};
    if (options_read(&options, sizeof options, given) != KILN_OK)
        return call_end(call, array_from_failure());
    const struct foreign_array foreign = {
        .kind = kind,
        .memory = memory,
        .device = options.device,
        .dtype = dtype,
        .shape = *shape,
        .strides = options.strides,
        .offset = options.offset,
        .loan = {options.release, options.context},
    };
    return call_end(call, wrap_foreign(foreign));
}

kiln_array *(kiln_wrap_opencl)(struct _cl_mem *buffer, kiln_dtype dtype, kiln_list shape,
                               const kiln_wrap_options *options)
{
    return wrap("kiln_wrap_opencl", MEMORY_OPENCL, buffer, dtype, &shape, options);
}

kiln_array *(kiln_wrap_level_zero)(const void *address, kiln_dtype dtype, kiln_list shape,
                                   const kiln_wrap_options *options)
{
    return wrap("kiln_wrap_level_zero", MEMORY_LEVEL_ZERO, address, dtype, &shape, options);
}

kiln_array *(kiln_wrap_host)(const void *data, kiln_dtype dtype, kiln_list shape,
                             const kiln_wrap_options *options)
{
    return wrap("kiln_wrap_host", MEMORY_HOST, data, dtype, &shape, options);
}

/* ---- Handing memory out ---- */

static kiln_status hand_out(kiln_array *array, kiln_runtime runtime, bool has_place, void **memory)
{
    struct buffer *buffer;
    kiln_device *device;
    if (!has_place)
        return error_set(KILN_ERROR_ARGUMENT, "the place for the result is NULL");
    TRY(node_buffer(array, &buffer));
    TRY(device_of_runtime(kiln_device_of(array), runtime, &device));
    return buffer ? buffer_hand_out(buffer, memory) : KILN_OK;
}

kiln_status kiln_get_opencl_buffer(kiln_array *array, struct _cl_mem **buffer)
{
    void *memory = NULL;
    error_enter("kiln_get_opencl_buffer");
    const kiln_status status = hand_out(array, KILN_RUNTIME_OPENCL, buffer, &memory);
    if (buffer)
        *buffer = memory;
    return error_leave_with(status);
}

kiln_status kiln_get_level_zero_address(kiln_array *array, const void **address)
{
    void *memory = NULL;
    error_enter("kiln_get_level_zero_address");
    const kiln_status status = hand_out(array, KILN_RUNTIME_LEVEL_ZERO, address, &memory);
    if (address)
        *address = memory;
    return error_leave_with(status);
}
