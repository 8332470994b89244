/* Copies between the host and a device, and the pinned memory that makes them fast. */
#ifndef RUNTIME_TRANSFER_H
#define RUNTIME_TRANSFER_H

#include "runtime/backend.h"

#include <stdatomic.h>

enum {
    MAX_LANES = 8
};

struct staging {
    pthread_mutex_t lock; /* held for the length of a staged copy */
    struct pinned lanes[MAX_LANES];
    int lane_count; /* they are made as copies need them */
    _Atomic int64_t user_allocations;
};

void staging_close(kiln_device *device);
/* Whether the range lies in memory from kiln_allocate_host() that the device's context knows. */
bool host_memory_is_pinned(const kiln_device *device, const void *data, size_t bytes);

#endif
