/* Backends, their devices, and events. A backend is one of Kiln's runtimes. */
#include "frontends/arrayfire/layer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VERSION_MAJOR = 3,
    VERSION_MINOR = 10,
    VERSION_PATCH = 0
};

/* Device 0 of a backend is its best, or the one that KILN_DEVICE asks for. */
static struct backend {
    af_backend number;
    kiln_runtime runtime;
    const char *spec, *name;
    int count;
    kiln_device *devices[MOST_DEVICES];
} backends[] = {
    {.number = AF_BACKEND_OPENCL, KILN_RUNTIME_OPENCL, "opencl", "OpenCL"},
    {.number = AF_BACKEND_ONEAPI, KILN_RUNTIME_LEVEL_ZERO, "level-zero", "oneAPI"},
};

static struct backend *default_backend;

static _Thread_local struct {
    struct backend *backend;
    int numbers[COUNT(backends)];
} chosen;

static void list_devices(struct backend *backend, kiln_device *preferred)
{
    bool is_ours = preferred && kiln_get_device_info(preferred)->runtime == backend->runtime;
    kiln_device *first = is_ours ? preferred : kiln_find_device(backend->spec);
    if (!first)
        return;
    backend->devices[backend->count++] = first;
    for (size_t i = 0; i < kiln_device_count() && backend->count < MOST_DEVICES; i++) {
        kiln_device *device = kiln_device_at(i);
        if (device && device != first && kiln_get_device_info(device)->runtime == backend->runtime)
            backend->devices[backend->count++] = device;
    }
}

/* Released bindings do not know oneAPI, so it is the default only by name, or for want of OpenCL.
 */
static void list_backends(void)
{
    kiln_device *preferred = kiln_find_device(NULL);
    if (preferred) {
        for (size_t i = 0; i < COUNT(backends); i++)
            list_devices(&backends[i], preferred);
    }
    const char *wanted = getenv("KILN_DEVICE");
    bool named = wanted && strncmp(wanted, backends[1].spec, strlen(backends[1].spec)) == 0;
    default_backend = &backends[backends[1].count > 0 && (named || backends[0].count == 0)];
}

static struct backend *active_backend(void)
{
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    if (!chosen.backend) {
        pthread_once(&listed, list_backends);
        chosen.backend = default_backend;
    }
    return chosen.backend;
}

static int *active_number(void)
{
    return &chosen.numbers[active_backend() - backends];
}

int active_device_slot(void)
{
    return (int)(active_backend() - backends) * MOST_DEVICES + *active_number();
}

kiln_device *active_device(void)
{
    const struct backend *backend = active_backend();
    return backend->devices[chosen.numbers[backend - backends]];
}

void use_active_device(void)
{
    kiln_device *device = active_device();
    if (device && device != kiln_current_device())
        kiln_set_device(device);
}

kiln_device *numbered_device(int number)
{
    const struct backend *backend = active_backend();
    if (backend->count == 0) {
        kiln_find_device(NULL); /* to have its cause again */
        fail(AF_ERR_RUNTIME, "%s", kiln_last_error());
    } else if (number < -1 || number >= backend->count) {
        fail(AF_ERR_ARG, "device %d is not between 0 and %d", number, backend->count - 1);
    }
    return outcome() ? NULL : backend->devices[number < 0 ? *active_number() : number];
}

/* ---- Backends ---- */

af_err af_set_backend(af_backend number)
{
    ENTER();
    if (number == AF_BACKEND_DEFAULT)
        number = default_backend->number;
    for (size_t i = 0; i < COUNT(backends); i++) {
        if (backends[i].number == number && backends[i].count > 0) {
            chosen.backend = &backends[i];
            return AF_SUCCESS;
        }
    }
    return fail(AF_ERR_LOAD_LIB,
                "backend %d has no device here; Kiln has OpenCL (4) and oneAPI (8)", (int)number);
}

af_err af_get_available_backends(int *mask)
{
    ENTER();
    CHECK_GIVEN(mask);
    *mask = 0;
    for (size_t i = 0; i < COUNT(backends); i++)
        *mask |= backends[i].count > 0 ? (int)backends[i].number : 0;
    return AF_SUCCESS;
}

af_err af_get_backend_count(unsigned *count)
{
    ENTER();
    CHECK_GIVEN(count);
    *count = 0;
    for (size_t i = 0; i < COUNT(backends); i++)
        *count += backends[i].count > 0;
    return AF_SUCCESS;
}

af_err af_get_active_backend(af_backend *number)
{
    ENTER();
    CHECK_GIVEN(number);
    *number = active_backend()->number;
    return AF_SUCCESS;
}

static af_err locate(af_array array, af_backend *backend, int *number)
{
    const struct contents *contents = any_contents_of(array);
    CHECK(contents && backend && number, AF_ERR_ARG, "the output is null");
    for (size_t i = 0; i < COUNT(backends); i++) {
        for (*number = 0; *number < backends[i].count; ++*number) {
            *backend = backends[i].number;
            if (backends[i].devices[*number] == kiln_device_of(contents->parts.values))
                return AF_SUCCESS;
        }
    }
    return fail(AF_ERR_INVALID_ARRAY, "the array is on no device");
}

af_err af_get_backend_id(af_backend *backend, af_array array)
{
    ENTER();
    return locate(array, backend, &(int){0});
}

af_err af_get_device_id(int *number, af_array array)
{
    ENTER();
    return locate(array, &(af_backend){0}, number);
}

/* ---- Devices ---- */

af_err af_init(void)
{
    ENTER();
    numbered_device(-1);
    return outcome();
}

af_err af_get_device_count(int *count)
{
    ENTER();
    CHECK_GIVEN(count);
    *count = active_backend()->count;
    return AF_SUCCESS;
}

af_err af_get_device(int *number)
{
    ENTER();
    CHECK_GIVEN(number);
    *number = *active_number();
    return AF_SUCCESS;
}

af_err af_set_device(int number)
{
    ENTER();
    CHECK(number >= 0, AF_ERR_ARG, "the device's number is negative");
    if (numbered_device(number))
        *active_number() = number;
    return outcome();
}

af_err af_sync(int number)
{
    ENTER();
    kiln_device *device = numbered_device(number);
    return device ? outcome_of_status(kiln_synchronize(device)) : outcome();
}

af_err af_get_dbl_support(bool *available, int number)
{
    ENTER();
    CHECK_GIVEN(available);
    kiln_device *device = numbered_device(number);
    *available = device && kiln_get_device_info(device)->has_float64;
    return outcome();
}

af_err af_get_half_support(bool *available, int number)
{
    ENTER();
    CHECK_GIVEN(available);
    *available = numbered_device(number) != NULL;
    return outcome();
}

/* ---- Descriptions ---- */

af_err af_get_version(int *major, int *minor, int *patch)
{
    ENTER();
    CHECK(major && minor && patch, AF_ERR_ARG, "an output is null");
    *major = VERSION_MAJOR;
    *minor = VERSION_MINOR;
    *patch = VERSION_PATCH;
    return AF_SUCCESS;
}

const char *af_get_revision(void)
{
    return "kiln";
}

static af_err describe(char **text)
{
    size_t length;
    FILE *stream = open_memstream(text, &length);
    CHECK(stream, AF_ERR_NO_MEM, "the host is out of memory");
    const struct backend *backend = active_backend();
    fprintf(stream, "ArrayFire v%d.%d.%d (%s, 64-bit Linux, on Kiln %s)\n", VERSION_MAJOR,
            VERSION_MINOR, VERSION_PATCH, backend->name, kiln_version());
    for (int i = 0; i < backend->count; i++) {
        const kiln_device_info *info = kiln_get_device_info(backend->devices[i]);
        fprintf(stream, i == *active_number() ? "[%d]" : "-%d-", i);
        fprintf(stream, " %s: %s, %lld MB\n", info->platform, info->name,
                (long long)(info->memory_bytes >> 20));
    }
    CHECK(fclose(stream) == 0, AF_ERR_NO_MEM, "the host is out of memory");
    return AF_SUCCESS;
}

af_err af_info(void)
{
    ENTER();
    char *text = NULL;
    if (describe(&text) == AF_SUCCESS)
        fputs(text, stdout);
    fflush(stdout);
    free(text);
    return outcome();
}

af_err af_info_string(char **text, bool verbose)
{
    ENTER();
    (void)verbose;
    CHECK_GIVEN(text);
    return describe(text);
}

/* The sizes are those that ArrayFire tells callers to provide. */
af_err af_device_info(char *name, char *platform, char *toolkit, char *compute)
{
    ENTER();
    CHECK(name && platform && toolkit && compute, AF_ERR_ARG, "an output is null");
    kiln_device *device = numbered_device(-1);
    if (!device)
        return outcome();
    const kiln_device_info *info = kiln_get_device_info(device);
    snprintf(name, 64, "%s", info->name);
    snprintf(platform, 10, "%s", active_backend()->name);
    snprintf(toolkit, 64, "%s", info->platform);
    snprintf(compute, 10, "%s", info->driver_version);
    return AF_SUCCESS;
}

/* ---- Events. Queues are in order, so an event only has to know its device. ---- */

struct event {
    kiln_device *marked_on;
};

af_err af_create_event(af_event *out)
{
    ENTER();
    CHECK_GIVEN(out);
    *out = calloc(1, sizeof(struct event));
    CHECK(*out, AF_ERR_NO_MEM, "the host is out of memory");
    return AF_SUCCESS;
}

af_err af_delete_event(af_event event)
{
    free(event);
    return AF_SUCCESS;
}

af_err af_mark_event(af_event event)
{
    ENTER();
    CHECK_GIVEN(event);
    ((struct event *)event)->marked_on = numbered_device(-1);
    return outcome();
}

static af_err wait_for(const struct event *event, const kiln_device *unless_on)
{
    CHECK_GIVEN(event);
    if (!event->marked_on || event->marked_on == unless_on)
        return AF_SUCCESS;
    return outcome_of_status(kiln_synchronize(event->marked_on));
}

af_err af_enqueue_wait_event(af_event event)
{
    ENTER();
    return wait_for(event, active_device());
}

af_err af_block_event(af_event event)
{
    ENTER();
    return wait_for(event, NULL);
}

/* ---- Optional parts. Programs ask so as to skip what is missing. ---- */

af_err af_is_lapack_available(bool *available)
{
    ENTER();
    CHECK_GIVEN(available);
    *available = false;
    return AF_SUCCESS;
}

af_err af_is_image_io_available(bool *available)
{
    ENTER();
    CHECK_GIVEN(available);
    *available = false;
    return AF_SUCCESS;
}
