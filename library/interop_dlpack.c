/* DLPack's managed tensors, in and out. */
#include "library/interop.h"

#include "jit/graph.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <dlpack/dlpack.h>
#include <kiln/interop.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* These came after DLPack 0.6, which is the oldest header that Kiln builds with. */
    DLPACK_ONE_API = 14,
    DLPACK_BOOL = 6,
    DLPACK_ALIGNMENT = 256,
};

static const uint8_t type_codes[] = {
    [KIND_BOOL] = DLPACK_BOOL, [KIND_UNSIGNED] = kDLUInt,   [KIND_SIGNED] = kDLInt,
    [KIND_FLOAT] = kDLFloat,   [KIND_COMPLEX] = kDLComplex,
};

static DLDataType dlpack_type(kiln_dtype dtype)
{
    return (DLDataType){type_codes[dtypes[dtype].kind], 8 * dtypes[dtype].bytes, 1};
}

/* ---- Out ---- */

/* It holds the buffer and not the array, so the deleter may be called from anywhere. */
struct exported {
    DLManagedTensor tensor;
    kiln_list shape;
    struct buffer *buffer;
    void *host_copy;
};

static void delete_exported(DLManagedTensor *tensor)
{
    struct exported *exported = tensor->manager_ctx;
    buffer_release(exported->buffer);
    free(exported->host_copy);
    free(exported);
}

static kiln_status share_on_device(struct exported *exported, const kiln_array *array)
{
    const kiln_device_info *info = kiln_get_device_info(kiln_device_of(array));
    const char *colon = strchr(info->spec, ':');
    DLTensor *tensor = &exported->tensor.dl_tensor;
    tensor->device.device_type =
        info->runtime == KILN_RUNTIME_OPENCL ? kDLOpenCL : (DLDeviceType)DLPACK_ONE_API;
    tensor->device.device_id = colon ? (int)strtol(colon + 1, NULL, 10) : 0;
    return exported->buffer ? buffer_hand_out(exported->buffer, &tensor->data) : KILN_OK;
}

static kiln_status share_on_host(struct exported *exported, const kiln_array *array)
{
    DLTensor *tensor = &exported->tensor.dl_tensor;
    tensor->device.device_type = kDLCPU;
    if (!exported->buffer || (tensor->data = buffer_hand_out_to_host(exported->buffer)))
        return KILN_OK;

    const int64_t bytes = kiln_size(array) * dtypes[kiln_dtype_of(array)].bytes;
    exported->host_copy = aligned_alloc(DLPACK_ALIGNMENT, round_up(bytes, DLPACK_ALIGNMENT));
    if (!(tensor->data = exported->host_copy))
        return error_out_of_memory();
    TRY(buffer_read(exported->buffer, exported->host_copy, bytes));
    buffer_release(exported->buffer);
    exported->buffer = NULL;
    return KILN_OK;
}

static kiln_status export_array(kiln_array *array, DLManagedTensor **tensor,
                                kiln_status (*share)(struct exported *, const kiln_array *))
{
    struct buffer *buffer;
    if (!tensor)
        return error_set(KILN_ERROR_ARGUMENT, "the place for the tensor is NULL");
    *tensor = NULL;
    TRY(node_buffer(array, &buffer));
    if (buffer)
        TRY(buffer_read(buffer, NULL, 0));
    struct exported *exported = malloc(sizeof *exported);
    if (!exported)
        return error_out_of_memory();
    buffer_retain(buffer);
    *exported = (struct exported){
        .tensor.dl_tensor = {.ndim = kiln_ndim(array),
                             .dtype = dlpack_type(kiln_dtype_of(array)),
                             .shape = exported->shape.items},
        .tensor.manager_ctx = exported,
        .tensor.deleter = delete_exported,
        .shape = kiln_shape(array),
        .buffer = buffer,
    };
    const kiln_status status = share(exported, array);
    if (status == KILN_OK)
        *tensor = &exported->tensor;
    else
        delete_exported(&exported->tensor);
    return status;
}

kiln_status kiln_to_dlpack(kiln_array *array, DLManagedTensor **tensor)
{
    error_enter("kiln_to_dlpack");
    return error_leave_with(export_array(array, tensor, share_on_device));
}

kiln_status kiln_to_host_dlpack(kiln_array *array, DLManagedTensor **tensor)
{
    error_enter("kiln_to_host_dlpack");
    return error_leave_with(export_array(array, tensor, share_on_host));
}

/* ---- In ---- */

static void delete_imported(void *context)
{
    DLManagedTensor *tensor = context;
    if (tensor && tensor->deleter)
        tensor->deleter(tensor);
}

static kiln_status read_type(DLDataType type, kiln_dtype *dtype)
{
    for (*dtype = KILN_BOOL; dtype_is_valid(*dtype); ++*dtype) {
        const DLDataType ours = dlpack_type(*dtype);
        if (ours.code == type.code && ours.bits == type.bits && ours.lanes == type.lanes)
            return KILN_OK;
    }
    return error_set(KILN_ERROR_TYPE,
                     "Kiln has no type with DLPack's code %d, %d bits and %d lanes", type.code,
                     type.bits, type.lanes);
}

static kiln_status read_place(const DLTensor *tensor, struct foreign_array *foreign)
{
    switch ((int)tensor->device.device_type) {
    case kDLCPU:
    case kDLCUDAHost:
    case kDLROCMHost:
        foreign->kind = MEMORY_HOST_OR_COPY;
        break;
    case DLPACK_ONE_API:
        foreign->kind = MEMORY_LEVEL_ZERO;
        break;
    case kDLOpenCL:
        foreign->kind = MEMORY_OPENCL;
        break;
    default:
        return error_set(KILN_ERROR_UNSUPPORTED,
                         "DLPack's device type %d is none of the host, OpenCL and oneAPI",
                         tensor->device.device_type);
    }
    const uint64_t element_bytes = dtypes[foreign->dtype].bytes;
    if (tensor->byte_offset > INT64_MAX ||
        (foreign->kind == MEMORY_OPENCL && tensor->byte_offset % element_bytes != 0))
        return error_set(KILN_ERROR_ARGUMENT, "an offset of %llu bytes does not reach an element",
                         (unsigned long long)tensor->byte_offset);
    foreign->memory = tensor->data;
    if (foreign->kind == MEMORY_OPENCL)
        foreign->offset = (int64_t)(tensor->byte_offset / element_bytes);
    else if (tensor->data)
        foreign->memory = (char *)tensor->data + tensor->byte_offset;
    return KILN_OK;
}

static kiln_status read_tensor(const DLManagedTensor *managed, struct foreign_array *foreign)
{
    if (!managed)
        return error_set(KILN_ERROR_ARGUMENT, "the tensor is NULL");
    const DLTensor *tensor = &managed->dl_tensor;
    if (tensor->ndim < 0 || (tensor->ndim > 0 && !tensor->shape))
        return error_set(KILN_ERROR_ARGUMENT, "the tensor has no shape");
    if (tensor->ndim > KILN_MAX_RANK)
        return error_set(KILN_ERROR_LIMIT, "the tensor has %d axes, and the most is %d",
                         tensor->ndim, KILN_MAX_RANK);
    foreign->shape = kiln_list_of(tensor->ndim, tensor->shape);
    if (tensor->strides)
        foreign->strides = kiln_list_of(tensor->ndim, tensor->strides);
    TRY(read_type(tensor->dtype, &foreign->dtype));
    return read_place(tensor, foreign);
}

kiln_array *kiln_from_dlpack(DLManagedTensor *tensor, kiln_device *device)
{
    const kiln_scope call = call_begin("kiln_from_dlpack");
    struct foreign_array foreign = {.device = device, .loan = {delete_imported, tensor}};
    if (read_tensor(tensor, &foreign) == KILN_OK)
        return call_end(call, wrap_foreign(foreign));
    loan_end(foreign.loan);
    return call_end(call, array_from_failure());
}
