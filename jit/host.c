/* Copies between host memory and arrays. */
#include "jit/node.h"

#include "jit/number.h"

#include <inttypes.h>

static kiln_array *upload(kiln_device *device, const void *data, kiln_dtype dtype,
                          const kiln_list *shape)
{
    int64_t size;
    REQUIRE_OK(dtype_check(device, dtype));
    REQUIRE_OK(shape_check(shape, &size));
    if (size == 0)
        return node_stored(device, NULL, dtype, shape);
    if (!data)
        return array_fail(KILN_ERROR_ARGUMENT, "the data is NULL");

    const size_t bytes = (size_t)size * kiln_dtype_size(dtype);
    struct buffer *buffer;
    REQUIRE_OK(buffer_allocate(device, bytes, &buffer));
    if (buffer_write(buffer, data, bytes) != KILN_OK) {
        buffer_release(buffer);
        return array_from_failure();
    }
    return node_stored(device, buffer, dtype, shape);
}

kiln_array *kiln_from_host(const void *data, kiln_dtype dtype, kiln_list shape)
{
    const kiln_scope call = call_begin("kiln_from_host");
    kiln_device *device;
    if (device_current(&device) != KILN_OK)
        return call_end(call, array_from_failure());
    return call_end(call, upload(device, data, dtype, &shape));
}

static kiln_status read_bytes(kiln_array *array, void *data, size_t bytes)
{
    struct buffer *buffer;
    TRY(node_buffer(array, &buffer));
    return buffer ? buffer_read(buffer, data, bytes) : KILN_OK;
}

static kiln_status download(kiln_array *array, void *data, kiln_dtype dtype, size_t count)
{
    TRY(array_status(array));
    if (dtype != kiln_dtype_of(array))
        return error_set(KILN_ERROR_TYPE, "the array is %s, not %s", dtypes[array->head.dtype].name,
                         dtype_is_valid(dtype) ? dtypes[dtype].name : "an unknown type");
    if (count != (size_t)array->size)
        return error_set(KILN_ERROR_SHAPE, "the array has %" PRId64 " elements, not %zu",
                         array->size, count);
    if (count > 0 && !data)
        return error_set(KILN_ERROR_ARGUMENT, "the destination is NULL");
    return read_bytes(array, data, (size_t)node_bytes(array));
}

/* Ends a public call that gives a status. */
static kiln_status finish(kiln_scope call, kiln_status status)
{
    kiln_scope_close(call);
    return error_leave_with(status);
}

kiln_status kiln_to_host(kiln_array *array, void *data, kiln_dtype dtype, size_t count)
{
    const kiln_scope call = call_begin("kiln_to_host");
    return finish(call, download(array, data, dtype, count));
}

kiln_status kiln_wait(kiln_array *array)
{
    const kiln_scope call = call_begin("kiln_wait");
    return finish(call, read_bytes(array, NULL, 0));
}

/* Reads the one element of an array whose kind is at most `highest`, without a kernel to cast it.
 */
static kiln_status read_number(kiln_array *array, enum dtype_kind highest, const void *destination,
                               long double *number)
{
    TRY(array_status(array));
    const kiln_dtype dtype = kiln_dtype_of(array);
    if (dtypes[dtype].kind > highest)
        return error_set(KILN_ERROR_TYPE, "the array is %s", dtypes[dtype].name);
    uint64_t bits = 0;
    TRY(download(array, destination ? &bits : NULL, dtype, 1));
    *number = number_from_memory(bits, dtype);
    return KILN_OK;
}

kiln_status kiln_to_double(kiln_array *array, double *value)
{
    const kiln_scope call = call_begin("kiln_to_double");
    long double number = 0;
    const kiln_status status = read_number(array, KIND_FLOAT, value, &number);
    if (status == KILN_OK)
        *value = (double)number;
    return finish(call, status);
}

kiln_status kiln_to_int64(kiln_array *array, int64_t *value)
{
    const kiln_scope call = call_begin("kiln_to_int64");
    long double number = 0;
    kiln_status status = read_number(array, KIND_SIGNED, value, &number);
    if (status == KILN_OK && number > INT64_MAX)
        status = error_set(KILN_ERROR_LIMIT, "%.0Lf does not fit in int64", number);
    if (status == KILN_OK)
        *value = (int64_t)number;
    return finish(call, status);
}

static kiln_array *move(kiln_array *array, kiln_device *device)
{
    REQUIRE_ARRAY(array);
    if (!device)
        return array_fail(KILN_ERROR_ARGUMENT, "the device is NULL");
    if (device == array->device)
        return array_again(array);
    struct buffer *buffer;
    REQUIRE_OK(dtype_check(device, kiln_dtype_of(array)));
    REQUIRE_OK(node_buffer(array, &buffer));
    if (buffer)
        REQUIRE_OK(buffer_transfer(buffer, (size_t)node_bytes(array), device, &buffer));
    const kiln_list shape = kiln_shape(array);
    return node_stored(device, buffer, kiln_dtype_of(array), &shape);
}

kiln_array *kiln_to_device(kiln_array *array, kiln_device *device)
{
    const kiln_scope call = call_begin("kiln_to_device");
    return call_end(call, move(array, device));
}
