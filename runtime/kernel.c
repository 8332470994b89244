#include "runtime/kernel.h"

#include "runtime/device.h"
#include "runtime/settings.h"
#include "runtime/statistics.h"
#include "runtime/trace.h"
#include "support/hash.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- The table: these hold its lock ---- */

static struct kernel *look_up(const struct kernel_table *table, const struct kernel_source *source,
                              uint64_t key_hash)
{
    struct kernel *kernel = table->count ? table->buckets[key_hash % table->bucket_count] : NULL;
    while (kernel && !(kernel->key_hash == key_hash && kernel->language == source->language &&
                       kernel->key_bytes == source->key_bytes &&
                       memcmp(kernel->key, source->key, source->key_bytes) == 0))
        kernel = kernel->next;
    return kernel;
}

static void link_kernel(struct kernel **buckets, size_t bucket_count, struct kernel *kernel)
{
    kernel->next = buckets[kernel->key_hash % bucket_count];
    buckets[kernel->key_hash % bucket_count] = kernel;
}

static kiln_status insert(struct kernel_table *table, struct kernel *kernel)
{
    if (table->count == table->bucket_count) {
        const size_t bucket_count = 2 * table->bucket_count + 61;
        struct kernel **buckets = calloc(bucket_count, sizeof *buckets);
        if (!buckets)
            return error_out_of_memory();
        for (size_t i = 0; i < table->bucket_count; i++)
            for (struct kernel *moved = table->buckets[i], *next; moved; moved = next) {
                next = moved->next;
                link_kernel(buckets, bucket_count, moved);
            }
        free(table->buckets);
        table->buckets = buckets;
        table->bucket_count = bucket_count;
    }
    link_kernel(table->buckets, table->bucket_count, kernel);
    table->count++;
    return KILN_OK;
}

struct kernel *kernel_find(kiln_device *device, const struct kernel_source *source)
{
    const uint64_t key_hash = hash_bytes(source->key, source->key_bytes);
    pthread_mutex_lock(&device->kernels.lock);
    struct kernel *kernel = look_up(&device->kernels, source, key_hash);
    pthread_mutex_unlock(&device->kernels.lock);
    return kernel;
}

/* ---- Programs ---- */

/* All that a binary depends on. The caller frees `data`, which is NULL if there is no cache. */
static struct bytes make_disk_key(const kiln_device *device, const struct kernel_source *source)
{
    const struct processor *processor = &device->processor;
    char facts[5 * NAME_BYTES];
    const size_t length =
        snprintf(facts, sizeof facts, "%s\n%s\n%s\n%x\n%s\n%s\n%d\n", device->backend->name,
                 processor->platform, processor->name, processor->model, processor->driver_version,
                 processor->build_options, source->language);
    char *key = setting_cache_dir() ? malloc(length + source->code_bytes) : NULL;
    if (key) {
        memcpy(key, facts, length);
        memcpy(key + length, source->code, source->code_bytes);
    }
    return (struct bytes){key, length + source->code_bytes};
}

static bool load_from_disk(kiln_device *device, const struct kernel_source *source,
                           struct bytes disk_key, void **program)
{
    struct bytes binary;
    if (!disk_key.data || !disk_cache_load(disk_key, &binary))
        return false;
    struct kernel_source stored = *source;
    stored.code = binary.data;
    stored.code_bytes = binary.count;
    const kiln_status status = device->backend->load(device->connection, &stored, program);
    if (status != KILN_OK)
        log_print(LOG_CACHE, "the driver refused a stored binary: %s", error_cause());
    free(binary.data);
    return status == KILN_OK;
}

static void forget_disk_key(struct kernel *kernel)
{
    free(kernel->disk_key.data);
    kernel->disk_key.data = NULL;
}

static void save_to_disk(struct kernel *kernel)
{
    struct bytes binary;
    if (kernel->disk_key.data && setting_cache_dir() &&
        kernel->backend->get_binary(kernel->program, &binary.data, &binary.count) == KILN_OK) {
        disk_cache_store(kernel->disk_key, binary);
        free(binary.data);
    }
    forget_disk_key(kernel);
}

static kiln_status obtain_program(kiln_device *device, const struct kernel_source *source,
                                  struct kernel *kernel)
{
    const int64_t start_ns = clock_ns();
    const bool was_stored = load_from_disk(device, source, kernel->disk_key, &kernel->program);
    if (was_stored) {
        forget_disk_key(kernel);
    } else {
        TRY(device->backend->compile(device->connection, source, &kernel->program));
        statistics_add(COUNTER_COMPILE_NS, clock_ns() - start_ns);
        if (!device->processor.binaries_come_late)
            save_to_disk(kernel);
    }
    const int64_t end_ns = clock_ns();
    statistics_add(was_stored ? COUNTER_DISK_HITS : COUNTER_COMPILES, 1);
    log_print(LOG_CACHE, "%s %s (%016" PRIx64 ") in %.1f ms", was_stored ? "loaded" : "compiled",
              kernel->name, kernel->hash, 1e-6 * (double)(end_ns - start_ns));
    trace_build(kernel, was_stored ? "load" : "compile", start_ns, end_ns);
    return KILN_OK;
}

/* The rest are given up: by Kiln's next exit handler, the driver's compiler may be gone. */
void kernel_table_save(kiln_device *device, int64_t allowed_ns)
{
    const int64_t deadline_ns = clock_ns() + allowed_ns;
    pthread_mutex_lock(&device->kernels.lock);
    for (size_t i = 0; i < device->kernels.bucket_count; i++)
        for (struct kernel *kernel = device->kernels.buckets[i]; kernel; kernel = kernel->next) {
            if (clock_ns() < deadline_ns)
                save_to_disk(kernel);
            forget_disk_key(kernel);
        }
    pthread_mutex_unlock(&device->kernels.lock);
}

void kernel_table_close(kiln_device *device)
{
    kernel_table_save(device, KERNEL_SAVING_NS);
    for (size_t i = 0; i < device->kernels.bucket_count; i++)
        for (struct kernel *kernel = device->kernels.buckets[i]; kernel; kernel = kernel->next)
            device->backend->destroy_program(kernel->program);
}

/* ---- Kernels ---- */

static struct kernel *new_kernel(const kiln_device *device, const struct kernel_source *source)
{
    const size_t name_bytes = strlen(source->name) + 1;
    struct kernel *kernel = calloc(1, sizeof *kernel + source->key_bytes + name_bytes);
    if (!kernel)
        return NULL;
    kernel->backend = device->backend;
    kernel->name = memcpy(kernel->key + source->key_bytes, source->name, name_bytes);
    kernel->hash = hash_bytes(source->code, source->code_bytes);
    kernel->group_size = source->group_size;
    kernel->language = source->language;
    kernel->key_hash = hash_bytes(source->key, source->key_bytes);
    kernel->key_bytes = source->key_bytes;
    memcpy(kernel->key, source->key, source->key_bytes);
    kernel->disk_key = make_disk_key(device, source);
    return kernel;
}

static void free_kernel(struct kernel *kernel)
{
    forget_disk_key(kernel);
    free(kernel);
}

/* Another thread may have built the same kernel meanwhile. The first one in is kept. */
static kiln_status publish(kiln_device *device, const struct kernel_source *source,
                           struct kernel *built, struct kernel **kernel)
{
    pthread_mutex_lock(&device->kernels.lock);
    struct kernel *earlier = look_up(&device->kernels, source, built->key_hash);
    const kiln_status status = earlier ? KILN_OK : insert(&device->kernels, built);
    pthread_mutex_unlock(&device->kernels.lock);
    if (status == KILN_OK)
        *kernel = earlier ? earlier : built;
    if (earlier || status != KILN_OK) {
        device->backend->destroy_program(built->program);
        free_kernel(built);
    }
    return status;
}

kiln_status kernel_build(kiln_device *device, const struct kernel_source *source,
                         struct kernel **kernel)
{
    TRY(device_open(device));
    struct kernel *built = new_kernel(device, source);
    if (!built)
        return error_out_of_memory();
    const kiln_status status = obtain_program(device, source, built);
    if (status != KILN_OK) {
        free_kernel(built);
        return status;
    }
    device_watch_exit();
    return publish(device, source, built, kernel);
}

kiln_status kernel_expect_arguments(struct kernel *kernel, int count)
{
    if (count <= kernel->binding_count)
        return KILN_OK;
    struct binding *bindings = calloc(count, sizeof *bindings);
    if (!bindings)
        return error_out_of_memory();
    free(kernel->bindings);
    kernel->bindings = bindings;
    kernel->binding_count = count;
    return KILN_OK;
}

uint64_t kernel_hash(const struct kernel *kernel)
{
    return kernel->hash;
}

bool kernel_claim_dump(struct kernel *kernel)
{
    return !atomic_exchange(&kernel->is_dumped, true);
}
