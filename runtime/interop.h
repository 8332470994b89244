/* Buffers that the user lends to Kiln or borrows from it. */
#ifndef RUNTIME_INTEROP_H
#define RUNTIME_INTEROP_H

#include "runtime/pool.h"

/* The same device, open, if it belongs to the runtime; for NULL, the thread's current one. */
kiln_status device_of_runtime(kiln_device *given, kiln_runtime runtime, kiln_device **device);
bool device_wraps_host(const kiln_device *device);

/* Both end the loan if they fail. `memory` is a cl_mem or a Level Zero address, and must have at
 * least `bytes`. */
kiln_status buffer_wrap(kiln_device *device, void *memory, size_t bytes, struct loan loan,
                        struct buffer **buffer);
kiln_status buffer_wrap_host(kiln_device *device, const void *data, size_t bytes, struct loan loan,
                             struct buffer **buffer);

/* The buffer's cl_mem or address. From now on it is never changed in place. */
kiln_status buffer_hand_out(struct buffer *buffer, void **memory);
/* The same as host memory, or NULL if the host cannot see it. */
void *buffer_hand_out_to_host(struct buffer *buffer);

#endif
