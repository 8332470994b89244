/* Sharing queues, memory and events with the rest of a program, with no copy and no host wait.
 *
 * This header needs none of OpenCL's, Level Zero's or DLPack's: `struct _cl_mem *` is `cl_mem`,
 * and so on. A null device means the thread's current one.
 */
#ifndef KILN_INTEROP_H
#define KILN_INTEROP_H

#include <kiln/device.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_mem;
struct _ze_context_handle_t;
struct _ze_device_handle_t;
struct _ze_driver_handle_t;
struct _ze_event_handle_t;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
struct DLManagedTensor;

KILN_BEGIN_DECLARATIONS

/* ---- Queues and contexts ---- */

typedef struct kiln_opencl_handles {
    struct _cl_context *context;
    struct _cl_device_id *device;
    struct _cl_command_queue *queue;
} kiln_opencl_handles;

typedef struct kiln_level_zero_handles {
    struct _ze_driver_handle_t *driver;
    struct _ze_context_handle_t *context;
    struct _ze_device_handle_t *device;
} kiln_level_zero_handles;

/* A device that works on the caller's in-order queue, which Kiln retains. The same queue gives the
 * same device again. */
KILN_API kiln_device *kiln_device_from_opencl(struct _cl_command_queue *queue);
/* A device with a command list of its own in the caller's context, which must stay valid until
 * kiln_close_device() or the end of the process. */
KILN_API kiln_device *kiln_device_from_level_zero(const kiln_level_zero_handles *handles);
/* Another queue on the same processor and context. Its work overlaps that of `device`, and
 * kiln_to_device() moves arrays between the two without a trip through the host. */
KILN_API kiln_device *kiln_device_new_queue(kiln_device *device);
/* Waits, and gives back all that a device made by one of the three calls above holds of the
 * driver. Its arrays must have been released, and any later use of it is an error. */
KILN_API kiln_status kiln_close_device(kiln_device *device);

/* The handles are lent. The caller may queue work of its own on the queue. */
KILN_API kiln_status kiln_get_opencl_handles(kiln_device *device, kiln_opencl_handles *handles);
KILN_API kiln_status kiln_get_level_zero_handles(kiln_device *device,
                                                 kiln_level_zero_handles *handles);

/* ---- Events ---- */

/* What Kiln queues on the device from now on starts after the event. */
KILN_API kiln_status kiln_after_opencl_event(kiln_device *device, struct _cl_event *event);
KILN_API kiln_status kiln_after_level_zero_event(kiln_device *device,
                                                 struct _ze_event_handle_t *event);
/* A new event, for the caller to release, that completes after all that is queued so far. */
KILN_API kiln_status kiln_record_opencl_event(kiln_device *device, struct _cl_event **event);
/* Signals the caller's event after all that is queued so far. */
KILN_API kiln_status kiln_record_level_zero_event(kiln_device *device,
                                                  struct _ze_event_handle_t *event);

/* ---- The caller's memory as an array ----
 *
 * Kiln only reads wrapped memory. The caller's writes must be ordered before the first evaluation
 * that uses it, by the shared queue or by an event. The caller may change or free the memory again
 * once `release` has been called: that is when no array or expression needs it and the kernels that
 * read it are done, which Kiln notices at its next wait on the device at the latest.
 *
 * `release` is called exactly once, also if wrapping fails. It may run on any thread, inside any
 * Kiln call, and must not call Kiln. */

typedef struct kiln_wrap_options {
    size_t size;
    kiln_device *device KILN_OPTIONAL;
    int64_t offset KILN_OPTIONAL;    /* of the first element, in elements */
    kiln_list strides KILN_OPTIONAL; /* in elements; the default is row-major */
    void (*release)(void *context) KILN_OPTIONAL;
    void *context KILN_OPTIONAL;
} kiln_wrap_options;

/* A buffer of the device's context, which Kiln retains. */
KILN_API kiln_array *kiln_wrap_opencl(struct _cl_mem *buffer, kiln_dtype dtype, kiln_list shape,
                                      const kiln_wrap_options *options);
#define kiln_wrap_opencl(...) KILN_CALL_3_(kiln_wrap_opencl, kiln_wrap_options, __VA_ARGS__, )
/* An address in any allocation of the device's context. */
KILN_API kiln_array *kiln_wrap_level_zero(const void *address, kiln_dtype dtype, kiln_list shape,
                                          const kiln_wrap_options *options);
#define kiln_wrap_level_zero(...)                                                                  \
    KILN_CALL_3_(kiln_wrap_level_zero, kiln_wrap_options, __VA_ARGS__, )
/* Host memory that is aligned for its elements, on an OpenCL CPU device. */
KILN_API kiln_array *kiln_wrap_host(const void *data, kiln_dtype dtype, kiln_list shape,
                                    const kiln_wrap_options *options);
#define kiln_wrap_host(...) KILN_CALL_3_(kiln_wrap_host, kiln_wrap_options, __VA_ARGS__, )

/* ---- An array's memory for the caller ----
 *
 * These evaluate the array and do not wait. The memory is dense and row-major, or NULL for an empty
 * array. It holds the value for work that follows on the shared queue or after a recorded event.
 * The caller only reads it, and holds the array until those reads are ordered before Kiln's later
 * work. A failure that the device has yet to report is seen only by kiln_wait(). */

KILN_API kiln_status kiln_get_opencl_buffer(kiln_array *array, struct _cl_mem **buffer);
KILN_API kiln_status kiln_get_level_zero_address(kiln_array *array, const void **address);

/* ---- DLPack ---- */

/* Evaluates and waits. The consumer only reads the tensor, and calls its deleter; the array may be
 * released before that. The tensor is kDLOpenCL or kDLOneAPI, in the device's context. */
KILN_API kiln_status kiln_to_dlpack(kiln_array *array, struct DLManagedTensor **tensor);
/* The same as a kDLCPU tensor, which NumPy and PyTorch take. It is a copy, except for a large
 * array on an OpenCL CPU device. */
KILN_API kiln_status kiln_to_host_dlpack(kiln_array *array, struct DLManagedTensor **tensor);
/* Takes the tensor over, also on failure, and wraps it by the rules above. A host tensor is copied
 * if the device cannot use it where it is. */
KILN_API kiln_array *kiln_from_dlpack(struct DLManagedTensor *tensor, kiln_device *device);

KILN_END_DECLARATIONS

#endif
