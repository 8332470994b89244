/* From what a driver reports to the target that kernels are shaped for. KILN_TARGET makes a device
 * pass for a different or a smaller one, so that every shape can be tested anywhere. */
#include "runtime/device.h"
#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum {
    GPU_VECTOR_BYTES = 16,
    /* Larger groups leave a GPU's work-items too few registers, and only NVIDIA's compiler is
     * known to make do. */
    GPU_GROUP_SIZE = 256,
    MAX_GROUP_SIZE = 1024,
    GPU_LOCAL_BYTES = 48 << 10,
    /* NVIDIA's compiler takes a little of it for itself. */
    NVIDIA_LOCAL_RESERVE = 256,
};

static struct target native_target(const struct processor *processor)
{
    const kiln_device_info *info = &processor->info;
    const bool is_gpu = info->kind != KILN_DEVICE_CPU;
    const bool is_nvidia = is_gpu && strstr(processor->platform, "NVIDIA");
    const int group_size = is_gpu && !is_nvidia ? GPU_GROUP_SIZE : MAX_GROUP_SIZE;
    return (struct target){
        .is_gpu = is_gpu,
        .compute_units = larger(info->compute_units, 1),
        .max_group_size = power_of_two_at_most(smaller(info->max_group_size, group_size)),
        .local_bytes = info->local_bytes - (is_nvidia ? NVIDIA_LOCAL_RESERVE : 0),
        .argument_bytes = smaller(processor->argument_bytes, MAX_ARGUMENT_BYTES),
        .vector_bytes = is_gpu ? GPU_VECTOR_BYTES : clamped(processor->vector_bytes, 32, 64),
        .memory_bytes = info->memory_bytes,
        .has_float64 = info->has_float64,
        .has_fma = processor->has_fma,
        .rounds_exactly = processor->rounds_exactly,
        .has_ptx = is_nvidia,
        /* On a CPU a running group is a thread, and the system schedules it. */
        .groups_make_progress = is_nvidia || !is_gpu,
        .faults = driver_faults(processor),
    };
}

static void pass_for_gpu(struct target *target)
{
    if (target->is_gpu)
        return;
    target->is_gpu = true;
    target->vector_bytes = GPU_VECTOR_BYTES;
    target->max_group_size = smaller(target->max_group_size, GPU_GROUP_SIZE);
    target->local_bytes = smaller(target->local_bytes, GPU_LOCAL_BYTES);
}

static bool word_is(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(word, name, length) == 0;
}

static bool turn_off(kiln_device *device, const char *word, size_t length)
{
    const struct {
        const char *name;
        bool *feature;
    } features[] = {
        {"no-float64", &device->target.has_float64},
        {"no-fma", &device->target.has_fma},
        {"no-ptx", &device->target.has_ptx},
        {"no-progress", &device->target.groups_make_progress},
        {"discrete", &device->info.shares_host_memory},
    };
    for (size_t i = 0; i < COUNT_OF(features); i++)
        if (word_is(word, length, features[i].name)) {
            *features[i].feature = false;
            return true;
        }
    return false;
}

static bool set_limit(struct target *target, const char *word, size_t length)
{
    const struct {
        const char *name;
        int *limit;
        int most;
    } limits[] = {
        {"group", &target->max_group_size, target->max_group_size},
        {"local", &target->local_bytes, target->local_bytes},
        {"arguments", &target->argument_bytes, target->argument_bytes},
        {"units", &target->compute_units, 1 << 16},
    };
    const char *equals = memchr(word, '=', length);
    if (!equals)
        return false;
    char *end;
    const long value = strtol(equals + 1, &end, 10);
    if (value < 1 || end != word + length)
        return false;
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (word_is(word, equals - word, limits[i].name)) {
            *limits[i].limit = smaller(value, limits[i].most);
            return true;
        }
    return false;
}

static kiln_status apply_overrides(kiln_device *device, const char *list)
{
    while (list && *(list += strspn(list, ", "))) {
        const size_t length = strcspn(list, ", ");
        if (word_is(list, length, "gpu"))
            pass_for_gpu(&device->target);
        else if (!turn_off(device, list, length) && !set_limit(&device->target, list, length))
            return error_set(KILN_ERROR_ARGUMENT,
                             "KILN_TARGET: \"%.*s\" is none of gpu, discrete, group=N, local=N, "
                             "arguments=N, units=N, no-float64, no-fma, no-ptx and no-progress",
                             (int)length, list);
        list += length;
    }
    device->target.max_group_size = power_of_two_at_most(device->target.max_group_size);
    return KILN_OK;
}

kiln_status device_describe(kiln_device *device)
{
    const struct processor *processor = &device->processor;
    kiln_device_info *info = &device->info;
    *info = processor->info;
    device->target = native_target(processor);
    TRY(apply_overrides(device, getenv("KILN_TARGET")));

    info->name = processor->name;
    info->spec = device->spec;
    info->platform = processor->platform;
    info->driver_version = processor->driver_version;
    info->max_group_size = device->target.max_group_size;
    info->local_bytes = device->target.local_bytes;
    info->has_float64 = device->target.has_float64;
    return KILN_OK;
}
