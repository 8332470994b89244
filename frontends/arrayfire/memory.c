/* Memory that the caller can see, and the figures of Kiln's pool.
 *
 * A device pointer is a cl_mem on OpenCL and an address on oneAPI. Callers write through those, and
 * Kiln's arrays share memory freely, so each pointer that leaves here is to an array of its own.
 */
#include "frontends/arrayfire/layer.h"

#include <CL/cl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool on_opencl(const kiln_array *array)
{
    return kiln_get_device_info(kiln_device_of(array))->runtime == KILN_RUNTIME_OPENCL;
}

/* The same value, computed into new memory. Kiln does not see that the choice is a foregone one. */
static kiln_array *private_copy(kiln_array *x)
{
    kiln_array *always = kiln_ones_like(x, .dtype = KILN_BOOL);
    kiln_array *copy = kiln_where(always, x, kiln_zeros_like(x));
    outcome_of_status(kiln_wait(copy));
    return copy;
}

static af_err get_pointer(void **pointer, kiln_array *x)
{
    if (outcome_of(x) != AF_SUCCESS)
        return outcome();
    if (on_opencl(x))
        return outcome_of_status(kiln_get_opencl_buffer(x, (cl_mem *)pointer));
    return outcome_of_status(kiln_get_level_zero_address(x, (const void **)pointer));
}

kiln_array *read_memory(const void *data, af_source source, kiln_dtype dtype, dim_t count)
{
    kiln_list shape = KILN_SHAPE(count);
    kiln_array *zeros = kiln_zeros(shape, .dtype = dtype);
    if (outcome_of(zeros) != AF_SUCCESS || count == 0)
        return zeros;
    DEMAND(data, AF_ERR_ARG, "the data is null");
    if (source == AF_SOURCE_HOST)
        return kiln_from_host(data, dtype, shape);
    DEMAND(source == AF_SOURCE_DEVICE, AF_ERR_ARG, "%d is not a source", (int)source);
    return private_copy(on_opencl(zeros) ? kiln_wrap_opencl((cl_mem)data, dtype, shape)
                                         : kiln_wrap_level_zero(data, dtype, shape));
}

/* ---- An array's memory ---- */

af_err af_get_device_ptr(void **pointer, af_array array)
{
    ENTER();
    CHECK_GIVEN(pointer);
    kiln_array *x = dense(array);
    if (outcome())
        return outcome();
    struct contents *contents = any_contents_of(array);
    /* Expressions made since the array was last unlocked may still read its memory. */
    if (!contents->lent || !contents->locked || contents->handles > 1) {
        if (overwrite(array, private_copy(x)) != AF_SUCCESS)
            return outcome();
        contents = any_contents_of(array);
        get_pointer(&contents->lent, contents->parts.values);
    }
    contents->locked = true;
    *pointer = contents->lent;
    return outcome();
}

af_err af_get_raw_ptr(void **pointer, af_array array)
{
    ENTER();
    CHECK_GIVEN(pointer);
    return get_pointer(pointer, dense(array));
}

static af_err set_locked(af_array array, bool locked)
{
    struct contents *contents = contents_of(array);
    if (contents)
        contents->locked = locked;
    return outcome();
}

af_err af_lock_array(af_array array)
{
    ENTER();
    return set_locked(array, true);
}

af_err af_unlock_array(af_array array)
{
    ENTER();
    return set_locked(array, false);
}

af_err af_lock_device_ptr(af_array array)
{
    ENTER();
    return set_locked(array, true);
}

af_err af_unlock_device_ptr(af_array array)
{
    ENTER();
    return set_locked(array, false);
}

af_err af_is_locked_array(bool *locked, af_array array)
{
    ENTER();
    CHECK_GIVEN(locked);
    const struct contents *contents = contents_of(array);
    *locked = contents && contents->locked;
    return outcome();
}

/* ---- Memory of the caller's own ---- */

struct allocation {
    void *pointer;
    kiln_array *owner;
    struct allocation *next;
};

static struct allocation *allocations;
static pthread_mutex_t allocations_lock = PTHREAD_MUTEX_INITIALIZER;

/* The first version of the call gives a cl::Buffer *, which is the address of a cl_mem. */
static af_err allocate(void **pointer, dim_t bytes, bool as_cl_buffer)
{
    CHECK_GIVEN(pointer);
    CHECK(bytes >= 0, AF_ERR_ARG, "the size is negative");
    *pointer = NULL;
    void *memory = NULL;
    kiln_array *owner = kiln_empty(KILN_SHAPE(bytes), .dtype = KILN_UINT8);
    if (bytes == 0 || outcome_of_status(kiln_wait(owner)) || get_pointer(&memory, owner))
        return outcome();

    struct allocation *made = malloc(sizeof *made);
    CHECK(made, AF_ERR_NO_MEM, "the host is out of memory");
    pthread_mutex_lock(&allocations_lock);
    *made = (struct allocation){memory, kiln_keep(owner), allocations};
    allocations = made;
    pthread_mutex_unlock(&allocations_lock);
    *pointer = as_cl_buffer && on_opencl(owner) ? (void *)&made->pointer : memory;
    return AF_SUCCESS;
}

/* Memory that did not come from allocate() is left alone. */
void free_adopted(void *memory)
{
    pthread_mutex_lock(&allocations_lock);
    struct allocation **link = &allocations;
    while (*link && (*link)->pointer != memory && (void *)&(*link)->pointer != memory)
        link = &(*link)->next;
    struct allocation *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&allocations_lock);
    if (found)
        kiln_release(found->owner);
    free(found);
}

af_err af_alloc_device(void **pointer, dim_t bytes)
{
    ENTER();
    return allocate(pointer, bytes, true);
}

af_err af_alloc_device_v2(void **pointer, dim_t bytes)
{
    ENTER();
    return allocate(pointer, bytes, false);
}

af_err af_free_device(void *pointer)
{
    free_adopted(pointer);
    return AF_SUCCESS;
}

af_err af_free_device_v2(void *pointer)
{
    free_adopted(pointer);
    return AF_SUCCESS;
}

af_err af_alloc_pinned(void **pointer, dim_t bytes)
{
    ENTER();
    CHECK_GIVEN(pointer);
    CHECK(bytes >= 0, AF_ERR_ARG, "the size is negative");
    *pointer = bytes ? kiln_allocate_host(NULL, (size_t)bytes) : NULL;
    CHECK(*pointer || !bytes, AF_ERR_NO_MEM, "%s", kiln_last_error());
    return AF_SUCCESS;
}

af_err af_free_pinned(void *pointer)
{
    ENTER();
    return outcome_of_status(kiln_free_host(pointer));
}

af_err af_alloc_host(void **pointer, dim_t bytes)
{
    ENTER();
    CHECK_GIVEN(pointer);
    CHECK(bytes >= 0, AF_ERR_ARG, "the size is negative");
    *pointer = malloc(bytes ? (size_t)bytes : 1);
    CHECK(*pointer, AF_ERR_NO_MEM, "the host is out of memory");
    return AF_SUCCESS;
}

af_err af_free_host(void *pointer)
{
    free(pointer);
    return AF_SUCCESS;
}

/* ---- The pool ---- */

af_err af_device_mem_info(size_t *bytes, size_t *buffers, size_t *locked_bytes,
                          size_t *locked_buffers)
{
    ENTER();
    kiln_memory_usage usage = kiln_get_memory_usage(NULL);
    if (bytes)
        *bytes = (size_t)(usage.bytes_in_use + usage.bytes_pooled);
    if (buffers)
        *buffers = (size_t)(usage.buffers_in_use + usage.buffers_pooled);
    if (locked_bytes)
        *locked_bytes = (size_t)usage.bytes_in_use;
    if (locked_buffers)
        *locked_buffers = (size_t)usage.buffers_in_use;
    return AF_SUCCESS;
}

af_err af_print_mem_info(const char *title, int number)
{
    ENTER();
    kiln_device *device = numbered_device(number);
    if (!device)
        return outcome();
    kiln_memory_usage usage = kiln_get_memory_usage(device);
    printf("%s\n%lld bytes in use in %lld buffers; %lld bytes idle in %lld buffers\n",
           title ? title : "", (long long)usage.bytes_in_use, (long long)usage.buffers_in_use,
           (long long)usage.bytes_pooled, (long long)usage.buffers_pooled);
    fflush(stdout);
    return AF_SUCCESS;
}

af_err af_device_gc(void)
{
    ENTER();
    return outcome_of_status(kiln_trim_memory(NULL));
}

/* Only remembered: Kiln's pool has its own size classes. */
static _Atomic size_t step_size = 1024;

af_err af_set_mem_step_size(size_t bytes)
{
    step_size = bytes;
    return AF_SUCCESS;
}

af_err af_get_mem_step_size(size_t *bytes)
{
    ENTER();
    CHECK_GIVEN(bytes);
    *bytes = step_size;
    return AF_SUCCESS;
}

/* ---- The kernel cache ---- */

static char cache_folder[PATH_MAX];
static bool cache_folder_is_set;
static pthread_mutex_t cache_folder_lock = PTHREAD_MUTEX_INITIALIZER;

af_err af_set_kernel_cache_directory(const char *path, int override_environment)
{
    ENTER();
    CHECK(path && strlen(path) < PATH_MAX, AF_ERR_ARG, "the path is null or too long");
    if (!override_environment && getenv("KILN_CACHE_DIR"))
        return AF_SUCCESS;
    pthread_mutex_lock(&cache_folder_lock);
    if (outcome_of_status(kiln_set_cache_dir(path)) == AF_SUCCESS) {
        snprintf(cache_folder, sizeof cache_folder, "%s", path);
        cache_folder_is_set = true;
    }
    pthread_mutex_unlock(&cache_folder_lock);
    return outcome();
}

static void find_cache_folder(char folder[PATH_MAX])
{
    const char *given = getenv("KILN_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    pthread_mutex_lock(&cache_folder_lock);
    if (cache_folder_is_set || given)
        snprintf(folder, PATH_MAX, "%s", cache_folder_is_set ? cache_folder : given);
    else if (caches && caches[0] == '/')
        snprintf(folder, PATH_MAX, "%s/kiln", caches);
    else
        snprintf(folder, PATH_MAX, "%s/.cache/kiln", home ? home : "");
    pthread_mutex_unlock(&cache_folder_lock);
}

/* With no `path` it gives the length. As in ArrayFire, the text is not ended by a zero. */
af_err af_get_kernel_cache_directory(size_t *length, char *path)
{
    ENTER();
    CHECK(length || path, AF_ERR_ARG, "both outputs are null");
    char folder[PATH_MAX];
    find_cache_folder(folder);
    size_t needed = strlen(folder);
    CHECK(!path || !length || *length >= needed, AF_ERR_SIZE, "the path has %zu bytes", needed);
    if (path)
        memcpy(path, folder, needed); /* NOLINT(bugprone-not-null-terminated-result) */
    else
        *length = needed;
    return AF_SUCCESS;
}

/* ---- The queue, for callers that run OpenCL kernels of their own on device pointers ---- */

static kiln_opencl_handles opencl_handles(void)
{
    kiln_opencl_handles handles = {0};
    outcome_of_status(kiln_get_opencl_handles(NULL, &handles));
    return handles;
}

af_err afcl_get_context(struct _cl_context **context, bool retain)
{
    ENTER();
    CHECK_GIVEN(context);
    *context = opencl_handles().context;
    if (*context && retain)
        clRetainContext(*context);
    return outcome();
}

af_err afcl_get_queue(struct _cl_command_queue **queue, bool retain)
{
    ENTER();
    CHECK_GIVEN(queue);
    *queue = opencl_handles().queue;
    if (*queue && retain)
        clRetainCommandQueue(*queue);
    return outcome();
}

af_err afcl_get_device_id(struct _cl_device_id **device)
{
    ENTER();
    CHECK_GIVEN(device);
    *device = opencl_handles().device;
    return outcome();
}
