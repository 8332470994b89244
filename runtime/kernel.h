/* A device's built kernels, by key. */
#ifndef RUNTIME_KERNEL_H
#define RUNTIME_KERNEL_H

#include "runtime/backend.h"
#include "runtime/disk_cache.h"

#include <stdatomic.h>

/* What the driver holds for one argument: a scalar's bits, or a block's identity. */
struct binding {
    uint64_t value;
    bool is_set;
};

struct kernel {
    const struct backend *backend;
    void *program;
    const char *name;
    uint64_t hash;
    int group_size;
    atomic_bool is_dumped;
    bool has_run;          /* under the queue's retire_lock */
    struct bytes disk_key; /* until its binary is saved; under the table's lock */

    /* Under the device's lock. */
    struct binding *bindings;
    int binding_count;

    struct kernel *next;
    enum language language;
    uint64_t key_hash;
    size_t key_bytes;
    char key[]; /* and after it, the name */
};

struct kernel_table {
    pthread_mutex_t lock;
    struct kernel **buckets;
    size_t bucket_count;
    size_t count;
};

/* Each binary that was put off costs another compile, and nobody wants to wait minutes for a
 * process to end. */
#define KERNEL_SAVING_NS (INT64_C(10) * 1000 * 1000 * 1000)

/* Writes those binaries to the disk cache. Any for which there is no time are left to later runs.
 */
void kernel_table_save(kiln_device *device, int64_t allowed_ns);
/* Saves and destroys the programs. The kernels stay, as cached plans point to them. */
void kernel_table_close(kiln_device *device);

/* This and kernel_bind() hold the device's lock. */
kiln_status kernel_expect_arguments(struct kernel *kernel, int count);

/* Tells the driver, unless it has `value` for this argument already. */
static inline kiln_status kernel_bind(struct kernel *kernel, int index, uint64_t value,
                                      size_t bytes, const void *data)
{
    struct binding *binding = &kernel->bindings[index];
    if (binding->is_set && binding->value == value)
        return KILN_OK;
    const kiln_status status = kernel->backend->set_argument(kernel->program, index, bytes, data);
    *binding = (struct binding){value, status == KILN_OK};
    return status;
}

#endif
