/* What a device is made of. Only the runtime looks inside. */
#ifndef RUNTIME_DEVICE_H
#define RUNTIME_DEVICE_H

#include "runtime/backend.h"
#include "runtime/kernel.h"
#include "runtime/pool.h"
#include "runtime/queue.h"
#include "runtime/transfer.h"

enum device_state {
    DEVICE_UNUSED,
    DEVICE_OPEN,
    DEVICE_CLOSED,
};

enum device_origin {
    ORIGIN_DISCOVERED,
    ORIGIN_NEW_QUEUE, /* in the context of a discovered device */
    ORIGIN_CALLER,    /* in the caller's context */
};

struct kiln_device {
    /* Fixed once the device is in the list. */
    struct processor processor;
    const struct backend *backend;
    kiln_device_info info;
    struct target target;
    char spec[32];
    int number; /* in the list of all devices */
    enum device_origin origin;
    kiln_device *_Atomic next;

    /* Fixed once it is open. */
    _Atomic enum device_state state;
    void *connection;
    struct connection_handles handles;

    pthread_mutex_t graph_lock;
    /* Guards the queue, the pool and what buffers share with them. Never held over a wait. */
    pthread_mutex_t lock;
    struct queue queue;
    struct pool pool;
    struct kernel_table kernels;
    struct staging staging;
};

/* ---- device.c: the life of one device ---- */

/* A device that is not open, and not yet in the list. */
kiln_status device_create(const struct processor *processor, kiln_device **device);
void device_destroy(kiln_device *device);
kiln_status device_connect(kiln_device *device, const struct connection_request *request);
/* Connects at the first use. */
kiln_status device_open(kiln_device *device);
kiln_status device_close(kiln_device *device);
/* The same device, open; for NULL, the thread's current one. */
kiln_status device_resolve(kiln_device *given, kiln_device **device);

/* ---- exit.c: the end of the process ---- */

/* Exit handlers run last first, and drivers add theirs as they go. Call this after a driver may
 * have, so that Kiln still lets queued work finish before the driver falls apart. */
void device_watch_exit(void);

/* ---- device_list.c: all devices ---- */

/* Follow `next` for the rest. It discovers nothing. */
kiln_device *device_list_first(void);
/* Finds the back end's devices, at the first call. */
kiln_status device_list_discover(const struct backend *backend);
/* An open device in a context that exists already. A queue that has a device gives that one. */
kiln_status device_list_join(const struct processor *processor, enum device_origin origin,
                             const struct connection_request *request, kiln_device **device);

/* ---- target.c and faults.c ---- */

/* Fills in the info and the target from the processor and KILN_TARGET. */
kiln_status device_describe(kiln_device *device);
/* The `enum target_fault` bits of a driver. */
unsigned driver_faults(const struct processor *processor);

#endif
