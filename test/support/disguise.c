#include "test/support/disguise.h"

#include "jit/plan.h"
#include "test/support/test.h"

static struct target true_target;

static struct target *current_target(void)
{
    kiln_device *device = kiln_current_device();
    ck_assert_msg(device, "%s", kiln_last_error());
    return (struct target *)device_target(device);
}

void disguise_put_on(enum disguise disguise)
{
    struct target *target = current_target();
    true_target = *target;
    plan_cache_clear();
    if (disguise == AS_IT_IS)
        return;
    target->is_gpu = true;
    target->vector_bytes = 16;
    target->compute_units = 16;
    target->max_group_size = (int)smaller(target->max_group_size, 256);
    if (disguise == AS_GPU_WITH_FEW_ARGUMENTS)
        target->argument_bytes = 256;
    if (disguise != AS_SMALL_GPU)
        return;
    target->max_group_size = (int)smaller(target->max_group_size, 64);
    target->local_bytes = (int)smaller(target->local_bytes, 16 << 10);
    target->groups_make_progress = false;
    target->has_ptx = false;
}

void disguise_take_off(void)
{
    *current_target() = true_target;
    plan_cache_clear();
}

kiln_array *stored_for_disguise(kiln_array *input, enum disguise disguise)
{
    assert_ok(kiln_eval(input));
    disguise_put_on(disguise);
    mark_launches();
    return input;
}
