/* Devices, settings, memory and statistics.
 *
 * A kiln_device is a processor together with one in-order queue. It lives until the process ends.
 * Unless a comment says otherwise, a null device means the thread's current one. A function that
 * returns a pointer returns NULL on failure, and kiln_last_error() gives the cause.
 */
#ifndef KILN_DEVICE_H
#define KILN_DEVICE_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

/* ---- Devices ---- */

typedef enum kiln_runtime {
    KILN_RUNTIME_OPENCL = 1,
    KILN_RUNTIME_LEVEL_ZERO = 2,
} kiln_runtime;

typedef enum kiln_device_kind {
    KILN_DEVICE_GPU = 1,
    KILN_DEVICE_CPU = 2,
    KILN_DEVICE_OTHER = 3,
} kiln_device_kind;

/* Kiln owns these, and later releases may add fields at the end. */
typedef struct kiln_device_info {
    const char *name;
    const char *spec;     /* "opencl:0": what finds this device, or the one that it shares */
    const char *platform; /* the driver's name */
    const char *driver_version;
    kiln_runtime runtime;
    kiln_device_kind kind;
    int64_t memory_bytes;
    int64_t max_buffer_bytes; /* the largest allocation that the driver promises */
    int32_t compute_units;
    int32_t max_group_size;
    int32_t local_bytes;
    bool has_float64;
    bool takes_opencl_c;
    bool takes_spirv;
    bool shares_host_memory; /* a CPU, or a GPU with no memory of its own */
} kiln_device_info;

/* The devices of both runtimes, OpenCL's first. */
KILN_API size_t kiln_device_count(void);
KILN_API kiln_device *kiln_device_at(size_t index);
KILN_API const kiln_device_info *kiln_get_device_info(const kiln_device *device);

/* `spec` is "opencl:N" or "level-zero:N", or asks for the best of a class: "opencl", "level-zero",
 * "gpu", "cpu", or "" for the best GPU, else a CPU. NULL stands for the value of KILN_DEVICE. Among
 * equally good devices, each MPI rank on a machine gets the next. */
KILN_API kiln_device *kiln_find_device(const char *spec);
/* This process's rank among those on its machine, as the MPI launcher gives it; 0 without one. */
KILN_API int kiln_local_rank(void);

/* Where the thread's new arrays go. Until the thread chooses, it is kiln_find_device(NULL). */
KILN_API kiln_device *kiln_current_device(void);
/* Chooses the thread's current device. NULL is an error here. */
KILN_API kiln_status kiln_set_device(kiln_device *device);
/* kiln_find_device(), then kiln_set_device(). */
KILN_API kiln_status kiln_use_device(const char *spec);

/* Waits for all that is queued on the device. It evaluates nothing, and a kernel's failure is
 * reported by the arrays that it spoiled: see kiln_wait(). */
KILN_API kiln_status kiln_synchronize(kiln_device *device);

/* ---- Settings ----
 * They hold for the whole process. Each starts from the variable that its comment names. */

typedef enum kiln_codegen {
    KILN_CODEGEN_DEFAULT = 0, /* OpenCL C on OpenCL, SPIR-V on Level Zero */
    KILN_CODEGEN_OPENCL_C = 1,
    KILN_CODEGEN_SPIRV = 2,
} kiln_codegen;

/* KILN_CODEGEN. Evaluating on a device that does not take the language is an error. */
KILN_API kiln_status kiln_set_codegen(kiln_codegen codegen);
KILN_API kiln_codegen kiln_get_codegen(void);
/* KILN_FUSION. Without it, each operation is a kernel. */
KILN_API void kiln_set_fusion(bool enabled);
KILN_API bool kiln_get_fusion(void);
/* KILN_SYNC. Waits after each launch, so that a failure is reported by the call that caused it. */
KILN_API void kiln_set_sync(bool enabled);
KILN_API bool kiln_get_sync(void);
/* KILN_DUMP. "1" prints each kernel to stderr at its first use; NULL, "" and "0" print nothing;
 * anything else is a folder to write kernels and plans in. */
KILN_API kiln_status kiln_set_dump(const char *where);
/* KILN_CACHE_DIR. "" turns the disk cache off; NULL is the default, under XDG_CACHE_HOME. */
KILN_API kiln_status kiln_set_cache_dir(const char *folder);
/* KILN_CACHE_LIMIT. The most bytes that the disk cache keeps; 0 is the default, 256 MiB. */
KILN_API kiln_status kiln_set_cache_limit(int64_t bytes);
/* KILN_LOG. Topics to print to stderr, split by commas: device, cache, memory, launch. */
KILN_API kiln_status kiln_set_log(const char *topics);
/* KILN_TRACE. Records compilations and kernels in a file that Perfetto opens. NULL or "" waits for
 * the devices and ends the file, as the end of the process does. */
KILN_API kiln_status kiln_set_trace(const char *path);
/* KILN_MEMORY_LIMIT. The most bytes that Kiln holds on each device; 0 is the device's memory. */
KILN_API kiln_status kiln_set_memory_limit(int64_t bytes);

/* ---- Memory ---- */

/* All zero if there is no device. */
typedef struct kiln_memory_usage {
    int64_t bytes_in_use;
    int64_t buffers_in_use;
    int64_t bytes_pooled; /* idle, and kept for reuse */
    int64_t buffers_pooled;
    int64_t limit_bytes;
    int64_t reserved[7];
} kiln_memory_usage;

KILN_API kiln_memory_usage kiln_get_memory_usage(kiln_device *device);
/* Waits for the device, and gives its idle buffers back to the driver. */
KILN_API kiln_status kiln_trim_memory(kiln_device *device);

/* Pinned host memory: kiln_from_host() and kiln_to_host() copy it at the full rate of the device's
 * bus. It is scarcer than ordinary memory, and slower to allocate. */
KILN_API void *kiln_allocate_host(kiln_device *device, size_t bytes);
/* Takes what kiln_allocate_host() gave, or NULL. */
KILN_API kiln_status kiln_free_host(void *memory);

/* ---- Statistics: over all devices and threads, since the process began ---- */

typedef struct kiln_statistics {
    int64_t launches;     /* kernels, and copies within a device */
    int64_t compiles;     /* programs built from OpenCL C or SPIR-V */
    int64_t disk_hits;    /* programs loaded from the disk cache */
    int64_t allocations;  /* buffers that the pool had to ask a driver for */
    int64_t bytes_in_use; /* device memory under arrays and scratch space */
    int64_t peak_bytes;   /* the most of that since kiln_reset_peak_bytes() */
    int64_t host_waits;   /* calls that waited for a device */
    double compile_seconds;
    int64_t reserved[16];
} kiln_statistics;

KILN_API kiln_statistics kiln_get_statistics(void);
/* Lowers peak_bytes to bytes_in_use. */
KILN_API void kiln_reset_peak_bytes(void);

KILN_END_DECLARATIONS

#endif
