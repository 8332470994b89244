/* The file is in the Trace Event Format's array form, which may lack its last bracket: a trace that
 * a crash cut short still opens. Each device is a track, and so is each thread that compiles.
 * Numbers are printed as integers, as the program's locale may use a decimal comma. */
#include "runtime/trace.h"

#include "runtime/device.h"
#include "runtime/statistics.h"
#include "support/integers.h"
#include "support/log.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    DEVICES_PROCESS = 1,
    HOST_PROCESS = 2,
};

static pthread_mutex_t file_lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *_Atomic file;
static int64_t origin_ns;
static int named_devices;

static void name_track(const char *kind, int process, int thread, const char *name)
{
    fprintf(file, "{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,\"args\":{\"name\":\"%s\"}}",
            kind, process, thread, name);
}

static void close_file(void)
{
    if (!file)
        return;
    fputs("\n]\n", file);
    const bool is_whole = !ferror(file);
    if (fclose(file) != 0 || !is_whole)
        fputs("kiln: the trace could not be written in full\n", stderr);
    file = NULL;
}

kiln_status trace_begin(const char *path)
{
    FILE *opened = fopen(path, "we");
    if (!opened)
        return error_set(KILN_ERROR_FILE, "cannot write %s: %s", path, strerror(errno));
    pthread_mutex_lock(&file_lock);
    close_file();
    file = opened;
    origin_ns = clock_ns();
    named_devices = 0;
    fputs("[\n", file);
    name_track("process_name", DEVICES_PROCESS, 0, "Kiln devices");
    fputs(",\n", file);
    name_track("process_name", HOST_PROCESS, 0, "Kiln host");
    pthread_mutex_unlock(&file_lock);
    device_watch_exit();
    return KILN_OK;
}

void trace_end(void)
{
    pthread_mutex_lock(&file_lock);
    close_file();
    pthread_mutex_unlock(&file_lock);
}

kiln_status trace_switch(const char *path)
{
    for (kiln_device *device = device_list_first(); device && file; device = device->next)
        if (device->state == DEVICE_OPEN)
            TRY(queue_finish(device));
    trace_end();
    return path && *path ? trace_begin(path) : KILN_OK;
}

bool trace_wants_times(void)
{
    return file || log_enabled(LOG_LAUNCH);
}

/* Leaves the event's arguments open, for the caller to add to and close. */
static void begin_span(const struct kernel *kernel, const char *category, int process, int thread,
                       int64_t start_ns, int64_t duration_ns)
{
    start_ns = larger(start_ns - origin_ns, 0);
    fprintf(file,
            ",\n{\"ph\":\"X\",\"name\":\"%s\",\"cat\":\"%s\",\"pid\":%d,\"tid\":%d,"
            "\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d,"
            "\"args\":{\"hash\":\"%016" PRIx64 "\"",
            kernel->name, category, process, thread, start_ns / 1000, (int)(start_ns % 1000),
            duration_ns / 1000, (int)(duration_ns % 1000), kernel->hash);
}

static void name_new_devices(void)
{
    for (const kiln_device *device = device_list_first(); device; device = device->next)
        if (device->number >= named_devices) {
            fputs(",\n", file);
            name_track("thread_name", DEVICES_PROCESS, device->number + 1, device->spec);
            named_devices = device->number + 1;
        }
}

/* No kernel starts before it is queued, so the device's clock is moved on until none seems to. */
static int64_t host_start_ns(struct queue *queue, const struct operation *operation,
                             const struct outcome *outcome)
{
    const int64_t offset = operation->queued_ns - outcome->start_ns;
    if (queue->clock_offset_ns == 0 || offset > queue->clock_offset_ns)
        queue->clock_offset_ns = offset;
    return outcome->start_ns + queue->clock_offset_ns;
}

static void log_launch(const kiln_device *device, const struct operation *operation,
                       const struct outcome *outcome)
{
    const struct kernel *kernel = operation->kernel;
    const double duration_ns = (double)(outcome->end_ns - outcome->start_ns);
    char result[NAME_BYTES] = "not timed";
    if (outcome->failure)
        snprintf(result, sizeof result, "failed with %s", outcome->failure);
    else if (duration_ns > 0)
        snprintf(result, sizeof result, "%.1f us, %.1f GB/s", 1e-3 * duration_ns,
                 (double)operation->traffic_bytes / duration_ns);
    log_print(LOG_LAUNCH, "%s (%016" PRIx64 ") on %s: %" PRId64 " x %d items, %s", kernel->name,
              kernel->hash, device->spec, operation->group_count, kernel->group_size, result);
}

void trace_launch(kiln_device *device, const struct operation *operation,
                  const struct outcome *outcome)
{
    const struct kernel *kernel = operation->kernel;
    const int64_t duration_ns = larger(outcome->end_ns - outcome->start_ns, 0);
    int64_t start_ns = operation->queued_ns;
    int64_t tenths = 0;
    if (duration_ns > 0) {
        start_ns = host_start_ns(&device->queue, operation, outcome);
        tenths = 10 * operation->traffic_bytes / duration_ns;
    }
    log_launch(device, operation, outcome);
    pthread_mutex_lock(&file_lock);
    if (file) {
        name_new_devices();
        begin_span(kernel, "kernel", DEVICES_PROCESS, device->number + 1, start_ns, duration_ns);
        fprintf(file, ",\"groups\":%" PRId64 ",\"bytes\":%" PRId64 ",\"GB/s\":%" PRId64 ".%d}}",
                operation->group_count, operation->traffic_bytes, tenths / 10, (int)(tenths % 10));
    }
    pthread_mutex_unlock(&file_lock);
}

void trace_build(const struct kernel *kernel, const char *how, int64_t start_ns, int64_t end_ns)
{
    pthread_mutex_lock(&file_lock);
    if (file) {
        begin_span(kernel, how, HOST_PROCESS, gettid(), start_ns, end_ns - start_ns);
        fputs("}}", file);
    }
    pthread_mutex_unlock(&file_lock);
}
