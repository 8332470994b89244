/* Devices, buffers, kernels and launches, as the rest of Kiln sees them. Code is only bytes here.
 *
 * Every function is safe from any thread. A device has one in-order queue. Nothing waits except a
 * read, and a launch when too many are in flight.
 */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "support/error.h"
#include "support/target.h"

#include <kiln/device.h>
#include <pthread.h>

/* ---- Devices: they live until the process ends ---- */

enum language {
    LANGUAGE_OPENCL_C,
    LANGUAGE_SPIRV,
};

/* The thread's current device, ready for use. */
kiln_status device_current(kiln_device **device);
const struct target *device_target(const kiln_device *device);
/* The language that kernels for this device are to be in now, or why it cannot take that. */
kiln_status device_language(const kiln_device *device, enum language *language);
/* Held while the device's graph is walked or changed, and never while compiling. */
pthread_mutex_t *device_graph_lock(kiln_device *device);
/* The most bytes that arrays may take on the device. */
int64_t device_memory_limit(const kiln_device *device);

/* ---- Settings: the environment's, until a call changes them ---- */

bool setting_fusion(void);
/* NULL for no dump, "1" for stderr, or a folder. The text is never freed. */
const char *setting_dump(void);

/* ---- Buffers: counted references to pooled memory, aligned for any vector ----
 *
 * A launch that fails after it was queued, or that raises a check, spoils the buffers it writes.
 * So does one that reads a spoiled buffer. Reading a spoiled buffer gives the first cause. */

struct buffer;

kiln_status buffer_allocate(kiln_device *device, size_t bytes, struct buffer **buffer);
void buffer_retain(struct buffer *buffer);
void buffer_release(struct buffer *buffer);
/* Whether this is the only reference, and the user has neither lent nor been handed the memory. */
bool buffer_is_exclusive(const struct buffer *buffer);
/* False for wrapped memory that is aligned for its elements only. */
bool buffer_is_aligned(const struct buffer *buffer);

/* `data` may be reused as soon as this returns. */
kiln_status buffer_write(struct buffer *buffer, const void *data, size_t bytes);
/* Waits. With no bytes, it only waits and reports. */
kiln_status buffer_read(struct buffer *buffer, void *data, size_t bytes);
/* Within one device. Counts as a launch. */
kiln_status buffer_copy(struct buffer *to, struct buffer *from, size_t bytes);
kiln_status buffer_clear(struct buffer *buffer, size_t bytes);
/* A new buffer on another device, with the same bytes. Waits for `from`. */
kiln_status buffer_transfer(struct buffer *from, size_t bytes, kiln_device *device,
                            struct buffer **to);

/* ---- Kernels: cached in memory by key for the life of the device, and on disk by code ---- */

struct kernel;

struct kernel_source {
    enum language language;
    const void *key;
    size_t key_bytes;
    const char *name;
    int group_size;
    const void *code;
    size_t code_bytes;
    int registers; /* 0, or the most for each work-item of an NVIDIA GPU; its code says so too */
};

/* Looks at the language and the key only. NULL if it has not been built. */
struct kernel *kernel_find(kiln_device *device, const struct kernel_source *source);
kiln_status kernel_build(kiln_device *device, const struct kernel_source *source,
                         struct kernel **kernel);
/* The hash of its code, which names it in dumps, logs and traces. */
uint64_t kernel_hash(const struct kernel *kernel);
/* True for the first caller only: that one dumps the kernel. */
bool kernel_claim_dump(struct kernel *kernel);

/* ---- Launches ---- */

enum argument_kind {
    ARGUMENT_SCALAR,
    ARGUMENT_READ,
    ARGUMENT_WRITE,
    ARGUMENT_READ_WRITE,
    /* A uint32 of global memory that the runtime supplies, zeroed. A kernel raises a check by
     * storing the check's number there. */
    ARGUMENT_CHECK_FLAG,
};

struct argument {
    enum argument_kind kind;
    int bytes; /* of a scalar: the low bytes of `bits` */
    union {
        uint64_t bits;
        struct buffer *buffer;
    };
};

/* What a kernel can find wrong with its data. runtime/checks.c has each one's status and words. */
enum check {
    CHECK_INDEX_RANGE = 1,
    CHECK_SPARSE_STARTS,
    CHECK_SPARSE_INDEX,
    CHECK_NEGATIVE_COUNT,
    CHECK_NEGATIVE_POWER,
    CHECK_BIN_EDGES,
};

struct launch {
    struct kernel *kernel;
    int64_t group_count;
    int argument_count;
    const struct argument *arguments;
    int64_t traffic_bytes; /* the least that it reads and writes, for the log's GB/s */
};

/* Buffers may be released as soon as this returns. */
kiln_status device_launch(kiln_device *device, const struct launch *launch);

#endif
