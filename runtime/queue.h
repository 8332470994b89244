/* The commands in flight on a device.
 *
 * Commands go to the driver at once, and are also noted in a batch. A batch that is full, or that
 * someone waits for, is closed with one event. Batches retire in order: each command's failure or
 * raised check, or else the fault of a buffer that it read, passes to the buffers that it wrote. So
 * faults follow the data with no wait on the host, and the ring of batches bounds what is in
 * flight.
 *
 * A ticket is a batch's number, from 1.
 */
#ifndef RUNTIME_QUEUE_H
#define RUNTIME_QUEUE_H

#include "runtime/backend.h"

#include <stdatomic.h>

enum {
    MAX_ARGUMENT_BYTES = 4096,
    BATCH_COUNT = 8,
    BATCH_OPERATIONS = 64,
    BATCH_USES = 2 * MAX_ARGUMENT_BYTES / sizeof(void *),
    BATCH_FLAGS = 16,
    /* Writes up to this size are copied aside, so that they need not wait. */
    BATCH_WRITE_BYTES = 128 << 10,
    NO_FLAG = -1,
};

struct use {
    struct buffer *buffer;
    enum argument_kind kind;
};

struct operation {
    struct kernel *kernel;
    void *event;
    int first_use;
    int use_count;
    int flag;
    int64_t group_count;
    int64_t traffic_bytes;
    int64_t queued_ns; /* 0 unless it is to be timed */
};

struct flag {
    void *view;
    uint64_t identity;
};

struct batch {
    struct operation operations[BATCH_OPERATIONS];
    int operation_count;
    struct use uses[BATCH_USES];
    int use_count;
    void *fence; /* NULL if the last operation's event serves */

    void *flag_memory;
    struct flag flags[BATCH_FLAGS];
    int flag_count;
    bool flags_are_clear;

    /* Pinned: the bytes of small writes, and where the flags are read back to. */
    char *write_bytes;
    size_t write_count;
    char *flag_bytes;
};

struct queue {
    struct batch batches[BATCH_COUNT];
    uint64_t open_ticket;
    _Atomic uint64_t retired_ticket;
    /* Held, before the device's lock, by the one thread that waits on the driver. */
    pthread_mutex_t retire_lock;
    struct pinned pinned;
    int64_t clock_offset_ns;         /* from the device's clock to the host's; under retire_lock */
    _Atomic uint64_t foreign_ticket; /* the latest batch that waits for an event of the user's */
};

kiln_status queue_open(kiln_device *device);
/* With nothing in flight. */
void queue_close(kiln_device *device);

/* Any command but a launch. Either buffer may be NULL. With `ticket` its batch is closed, and the
 * command may use host memory until queue_wait() has returned. */
kiln_status queue_command(kiln_device *device, const struct command *command, struct buffer *reads,
                          struct buffer *writes, uint64_t *ticket);
kiln_status queue_small_write(struct buffer *buffer, const void *data, size_t bytes);
kiln_status queue_launch(kiln_device *device, const struct launch *launch, uint64_t *ticket);

/* Retires the batch and those before it. */
kiln_status queue_wait(kiln_device *device, uint64_t ticket);
/* Retires all of Kiln's commands. */
kiln_status queue_finish(kiln_device *device);
/* Also waits for what others have put on the queue. */
kiln_status queue_synchronize(kiln_device *device);

#endif
