/* Finding devices, and choosing among them. The list only grows, so it is read without a lock. */
#include "runtime/device.h"
#include "runtime/settings.h"
#include "support/integers.h"
#include "support/log.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* OpenCL is always asked first: Level Zero's loader can bring in an old libstdc++, after which
 * some OpenCL drivers fail to load. */
static const struct backend *const backends[] = {&opencl_backend, &level_zero_backend};

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;
static kiln_device *_Atomic first_device;
/* A discovery that left something out is repeated at the next search. */
static bool is_discovered[COUNT_OF(backends)];
static bool left_something_out;
static char why_left_out[NAME_BYTES];

static kiln_device *_Atomic default_device;
static _Thread_local kiln_device *chosen_device;

kiln_device *device_list_first(void)
{
    return first_device;
}

static void append(kiln_device *device)
{
    kiln_device *_Atomic *link = &first_device;
    for (; *link; link = &(*link)->next)
        device->number++;
    *link = device;
}

/* ---- Discovery ---- */

kiln_status discovery_pass_over(kiln_status status)
{
    if (status == KILN_ERROR_MEMORY)
        return status;
    left_something_out = true;
    snprintf(why_left_out, sizeof why_left_out, "; a device is left out: %s", error_cause());
    log_print(LOG_DEVICE, "a device is left out: %s", error_cause());
    return KILN_OK;
}

static kiln_device *find_discovered(const struct processor *processor)
{
    for (kiln_device *device = first_device; device; device = device->next)
        if (device->origin == ORIGIN_DISCOVERED && device->processor.handle == processor->handle)
            return device;
    return NULL;
}

static kiln_status add_discovered(const struct processor *processor)
{
    if (find_discovered(processor))
        return KILN_OK;
    int index = 0;
    for (const kiln_device *other = first_device; other; other = other->next)
        index += other->origin == ORIGIN_DISCOVERED && other->backend == processor->backend;

    kiln_device *device;
    TRY(device_create(processor, &device));
    snprintf(device->spec, sizeof device->spec, "%s:%d", device->backend->name, index);
    append(device);
    return KILN_OK;
}

kiln_status device_list_discover(const struct backend *backend)
{
    TRY(settings_check());
    kiln_status status = KILN_OK;
    pthread_mutex_lock(&list_lock);
    for (size_t i = 0; i < COUNT_OF(backends) && status == KILN_OK; i++) {
        if (!is_discovered[i]) {
            left_something_out = false;
            status = backends[i]->discover(add_discovered);
            is_discovered[i] = status == KILN_OK && !left_something_out;
        }
        if (backends[i] == backend)
            break;
    }
    pthread_mutex_unlock(&list_lock);
    return status;
}

static kiln_status join(const struct processor *processor, enum device_origin origin,
                        const struct connection_request *request, kiln_device **joined)
{
    for (*joined = first_device; *joined; *joined = (*joined)->next)
        if (request->queue && (*joined)->state == DEVICE_OPEN &&
            (*joined)->handles.queue == request->queue)
            return KILN_OK;

    kiln_device *device;
    TRY(device_create(processor, &device));
    const kiln_device *shared = find_discovered(processor);
    snprintf(device->spec, sizeof device->spec, "%s",
             shared ? shared->spec : device->backend->name);
    device->origin = origin;
    const kiln_status status = device_connect(device, request);
    if (status != KILN_OK) {
        device_destroy(device);
        return status;
    }
    append(device);
    *joined = device;
    return KILN_OK;
}

kiln_status device_list_join(const struct processor *processor, enum device_origin origin,
                             const struct connection_request *request, kiln_device **device)
{
    TRY(device_list_discover(processor->backend));
    pthread_mutex_lock(&list_lock);
    const kiln_status status = join(processor, origin, request, device);
    pthread_mutex_unlock(&list_lock);
    return status;
}

/* ---- Choice ---- */

/* A null backend, a zero kind and a negative index each mean any. */
struct wish {
    const struct backend *backend;
    kiln_device_kind kind;
    long index;
};

static bool parse_spec(const char *spec, struct wish *wish)
{
    *wish = (struct wish){.index = -1};
    if (strcmp(spec, "gpu") == 0)
        wish->kind = KILN_DEVICE_GPU;
    if (strcmp(spec, "cpu") == 0)
        wish->kind = KILN_DEVICE_CPU;
    if (wish->kind || !*spec)
        return true;

    const size_t length = strcspn(spec, ":");
    for (size_t i = 0; i < COUNT_OF(backends); i++)
        if (strlen(backends[i]->name) == length && strncmp(backends[i]->name, spec, length) == 0)
            wish->backend = backends[i];
    if (!wish->backend || !spec[length])
        return wish->backend;
    char *end;
    wish->index = strtol(spec + length + 1, &end, 10);
    return isdigit((unsigned char)spec[length + 1]) && !*end;
}

/* 0 if the device will not do. Its place in the driver's list says nothing of its worth. */
static int64_t merit(const kiln_device *device, const struct wish *wish)
{
    const kiln_device_info *info = &device->info;
    if (device->origin != ORIGIN_DISCOVERED ||
        (wish->backend && device->backend != wish->backend) ||
        (wish->kind && info->kind != wish->kind))
        return 0;
    if (wish->index >= 0)
        return strtol(strchr(device->spec, ':') + 1, NULL, 10) == wish->index;

    int64_t rank = 1 + (info->kind == KILN_DEVICE_CPU);
    if (info->kind == KILN_DEVICE_GPU)
        rank = device->processor.info.shares_host_memory ? 3 : 4;
    rank = 2 * rank + (info->runtime == KILN_RUNTIME_OPENCL);
    return (rank << 32) + info->compute_units;
}

static kiln_device *best_device(const struct wish *wish)
{
    kiln_device *best = NULL;
    int64_t best_merit = 0;
    for (kiln_device *device = first_device; device; device = device->next)
        if (merit(device, wish) > best_merit) {
            best = device;
            best_merit = merit(device, wish);
        }
    if (!best)
        return NULL;

    /* Step round the devices of the same model, once for each rank before this one. */
    kiln_device *device = best;
    for (int steps = kiln_local_rank(); steps > 0;) {
        device = device->next ? device->next : first_device;
        steps -=
            merit(device, wish) == best_merit && strcmp(device->info.name, best->info.name) == 0;
    }
    return device;
}

static kiln_status report_no_match(const char *spec)
{
    char list[ERROR_TEXT_BYTES] = "";
    size_t length = 0;
    for (const kiln_device *device = first_device; device && length < sizeof list;
         device = device->next)
        if (device->origin == ORIGIN_DISCOVERED)
            length += snprintf(list + length, sizeof list - length, "%s%s (%s)", length ? ", " : "",
                               device->spec, device->info.name);
    pthread_mutex_lock(&list_lock);
    if (length)
        error_set(KILN_ERROR_DEVICE, "no device matches \"%s\"; this machine has %s%s", spec, list,
                  why_left_out);
    else
        error_set(KILN_ERROR_DEVICE,
                  "no OpenCL or Level Zero device was found; install your GPU's OpenCL driver, or "
                  "PoCL (pocl-opencl-icd) for the CPU%s",
                  why_left_out);
    pthread_mutex_unlock(&list_lock);
    return KILN_ERROR_DEVICE;
}

static kiln_status find_device(const char *spec, kiln_device **device)
{
    if (!spec)
        spec = getenv("KILN_DEVICE");
    if (!spec)
        spec = "";
    struct wish wish;
    if (!parse_spec(spec, &wish))
        return error_set(KILN_ERROR_DEVICE,
                         "\"%s\" names no device; write opencl:N, level-zero:N, gpu or cpu", spec);

    /* Level Zero's drivers are loaded only if they could offer something better. */
    TRY(device_list_discover(&opencl_backend));
    *device = best_device(&wish);
    if (*device && (wish.backend || wish.kind || (*device)->info.kind == KILN_DEVICE_GPU))
        return KILN_OK;
    TRY(device_list_discover(&level_zero_backend));
    *device = best_device(&wish);
    return *device ? KILN_OK : report_no_match(spec);
}

kiln_status device_current(kiln_device **device)
{
    kiln_device *current = chosen_device ? chosen_device : default_device;
    if (!current) {
        TRY(find_device(NULL, &current));
        default_device = current;
    }
    TRY(device_open(current));
    *device = current;
    return KILN_OK;
}

static kiln_status choose_device(kiln_device *device)
{
    if (!device)
        return error_set(KILN_ERROR_ARGUMENT, "the device is NULL");
    TRY(device_open(device));
    chosen_device = device;
    return KILN_OK;
}

/* ---- Public calls ---- */

int kiln_local_rank(void)
{
    static const char *const variables[] = {
        "OMPI_COMM_WORLD_LOCAL_RANK", /* Open MPI */
        "MPI_LOCALRANKID",            /* MPICH and Intel MPI */
        "MV2_COMM_WORLD_LOCAL_RANK",  /* MVAPICH */
        "PALS_LOCAL_RANKID",          /* Cray */
        "SLURM_LOCALID",
    };
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *text = getenv(variables[i]);
        if (text && isdigit((unsigned char)*text))
            return (int)smaller(strtol(text, NULL, 10), SHRT_MAX);
    }
    return 0;
}

/* The discovered device at `*index`. Past the end it is NULL, and `*index` becomes the count. */
static kiln_device *discovered_at(size_t *index)
{
    size_t count = 0;
    for (kiln_device *device = first_device; device; device = device->next)
        if (device->origin == ORIGIN_DISCOVERED && count++ == *index)
            return device;
    *index = count;
    return NULL;
}

size_t kiln_device_count(void)
{
    size_t count = SIZE_MAX;
    error_enter("kiln_device_count");
    const kiln_status status = device_list_discover(&level_zero_backend);
    discovered_at(&count);
    if (status == KILN_OK && count == 0)
        report_no_match("");
    error_leave();
    return count;
}

kiln_device *kiln_device_at(size_t index)
{
    size_t count = index;
    error_enter("kiln_device_at");
    const kiln_status status = device_list_discover(&level_zero_backend);
    kiln_device *device = discovered_at(&count);
    if (status == KILN_OK && !device)
        error_set(KILN_ERROR_DEVICE, "there is no device %zu among %zu", index, count);
    error_leave();
    return device;
}

kiln_device *kiln_find_device(const char *spec)
{
    kiln_device *device = NULL;
    error_enter("kiln_find_device");
    return error_leave_with(find_device(spec, &device)) == KILN_OK ? device : NULL;
}

kiln_device *kiln_current_device(void)
{
    kiln_device *device = NULL;
    error_enter("kiln_current_device");
    return error_leave_with(device_current(&device)) == KILN_OK ? device : NULL;
}

kiln_status kiln_set_device(kiln_device *device)
{
    error_enter("kiln_set_device");
    return error_leave_with(choose_device(device));
}

kiln_status kiln_use_device(const char *spec)
{
    kiln_device *device = NULL;
    error_enter("kiln_use_device");
    const kiln_status status = find_device(spec, &device);
    return error_leave_with(status == KILN_OK ? choose_device(device) : status);
}
