/* The table of functions that a driver interface fills in. All policy lies above it.
 *
 * A connection is a context and one in-order queue. It, and memory, programs and events, are the
 * back end's own handles. Calls to `set_argument`, `submit` and `drop_event` on one connection
 * never overlap; any other call may come from any thread at any time.
 */
#ifndef RUNTIME_BACKEND_H
#define RUNTIME_BACKEND_H

#include "runtime/runtime.h"

enum {
    NAME_BYTES = 256,
    VENDOR_INTEL = 0x8086,
    VENDOR_NVIDIA = 0x10de,
};

/* What a driver says of one of its devices. */
struct processor {
    const struct backend *backend;
    void *driver;
    void *handle;
    char name[NAME_BYTES];
    char platform[NAME_BYTES];
    char driver_version[NAME_BYTES];
    char build_options[NAME_BYTES];
    kiln_device_info info; /* all but its texts */
    unsigned vendor;
    unsigned model; /* where the name may not tell two chips apart */
    int argument_bytes;
    int vector_bytes;
    int view_alignment;
    bool has_fma;
    bool rounds_exactly; /* float32 quotients and square roots, if it is asked to */
    /* A command can fail alone, with only its own event to show it. Elsewhere a failure stops the
     * queue, so the next event shows it and launches need not pay for one each. */
    bool commands_fail_alone;
    /* Asking for a binary compiles the kernel again, and gives the code that launches have made
     * since. So it is put off until the device closes or the process ends. */
    bool binaries_come_late;
};

/* A null context or queue is made anew. */
struct connection_request {
    void *context;
    void *queue;
};

struct connection_handles {
    void *context;
    void *queue;
};

struct pinned {
    void *address;
    void *handle;
};

/* Memory of the caller's that has been made fit for launches. */
struct adoption {
    void *memory;
    size_t bytes; /* that may be read */
    bool is_aligned;
};

enum command_kind {
    COMMAND_LAUNCH, /* program, group_count, group_size */
    COMMAND_WRITE,  /* host_from to `to` */
    COMMAND_READ,   /* `from` to host_to */
    COMMAND_COPY,   /* `from` to `to` */
    COMMAND_FILL,   /* byte to `to` */
    COMMAND_MARK,   /* nothing: it is there for its event */
    COMMAND_AFTER,  /* holds later commands back until foreign_event */
    COMMAND_SIGNAL, /* OpenCL stores a new event in *foreign_event; Level Zero signals it */
};

struct command {
    enum command_kind kind;
    int group_size;
    int64_t group_count;
    void *program;
    void *from;
    void *to;
    union {
        const void *host_from;
        void *host_to;
    };
    size_t offset; /* into the device's side of a write, read or fill */
    size_t bytes;
    uint8_t byte;
    void *foreign_event;
};

struct outcome {
    const char *failure; /* the driver's name for it, or NULL */
    int64_t start_ns;    /* on the device's clock; both are 0 without times */
    int64_t end_ns;
};

struct backend {
    const char *name; /* as in a device's spec */
    /* Reports each device in the driver's order. Having no driver at all is no failure. */
    kiln_status (*discover)(kiln_status (*found)(const struct processor *processor));
    /* `processor` outlives the connection. */
    kiln_status (*connect)(const struct processor *processor,
                           const struct connection_request *request, void **connection,
                           struct connection_handles *handles);
    void (*disconnect)(void *connection);

    /* Running out is KILN_ERROR_MEMORY. Memory is freed only when no queued command uses it. */
    kiln_status (*allocate)(void *connection, size_t bytes, void **memory);
    void (*free)(void *connection, void *memory);
    /* Part of `memory`, from a multiple of view_alignment. */
    kiln_status (*view)(void *connection, void *memory, size_t offset, size_t bytes, void **view);
    kiln_status (*adopt)(void *connection, void *foreign, struct adoption *adoption);
    /* NULL where host memory cannot be used in place. */
    kiln_status (*adopt_host)(void *connection, const void *data, size_t bytes,
                              struct adoption *adoption);
    /* Lets go of a view or an adoption. */
    void (*forget)(void *memory);
    /* Where the host finds the memory's bytes once its commands are done, or NULL. Optional. */
    void *(*host_address)(void *connection, void *memory);
    kiln_status (*allocate_pinned)(void *connection, size_t bytes, struct pinned *pinned);
    void (*free_pinned)(void *connection, const struct pinned *pinned);

    kiln_status (*compile)(void *connection, const struct kernel_source *source, void **program);
    /* `source` has a binary that `get_binary` gave, in place of its code. */
    kiln_status (*load)(void *connection, const struct kernel_source *source, void **program);
    /* The caller frees the binary. */
    kiln_status (*get_binary)(void *program, void **binary, size_t *bytes);
    void (*destroy_program)(void *program);
    /* For a buffer, `value` points to the memory's handle. */
    kiln_status (*set_argument)(void *program, int index, size_t bytes, const void *value);

    /* Queues the command without waiting. `event` may be NULL, and a signal may leave it so. On
     * failure nothing was queued. */
    kiln_status (*submit)(void *connection, const struct command *command, void **event);
    /* Fails only if the wait itself did, and may then be repeated. */
    kiln_status (*wait)(void *connection, void *event, bool wants_times, struct outcome *outcome);
    void (*drop_event)(void *connection, void *event);

    /* The driver does not expect a process to end with objects alive. */
    bool wants_release_at_exit;
};

/* For a failure that concerns one driver or device, which must not hide the others. Only running
 * out of memory is passed on, as that is worth another try. */
kiln_status discovery_pass_over(kiln_status status);

extern const struct backend opencl_backend;
extern const struct backend level_zero_backend;

#endif
