/* The Level Zero back end on the test driver, and proof that the test driver is strict. */
#include "test/runtime/probe.h"

#include "runtime/device.h"
#include "runtime/level_zero/level_zero.h"

#include <dlfcn.h>
#include <stdlib.h>

enum {
    COUNT = 1000
};

static kiln_device *device;
static struct ze_test_controls *controls;

static void open_device(void)
{
    controls = test_driver_controls();
    assert_ok(kiln_set_codegen(KILN_CODEGEN_DEFAULT));
    assert_ok(kiln_use_device("level-zero:0"));
    device = kiln_current_device();
}

/* The first element of ramp + 1 + 2 + 3, each sum in a kernel of its own. */
static uint32_t run_chain(void)
{
    struct buffer *buffers[4] = {probe_ramp(device, COUNT)};
    for (uint32_t i = 1; i < COUNT_OF(buffers); i++)
        buffers[i] = probe_add(device, buffers[i - 1], COUNT, i);
    uint32_t first = 0;
    assert_ok(buffer_read(buffers[3], &first, sizeof first));
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    assert_ok(kiln_trim_memory(device));
    return first;
}

/* ---- The driver ---- */

static __typeof__(zeCommandListAppendBarrier) *real_barrier;

static ze_result_t only_signalling_barriers(ze_command_list_handle_t list, ze_event_handle_t signal,
                                            uint32_t wait_count, ze_event_handle_t *waits)
{
    return signal ? real_barrier(list, signal, wait_count, waits) : ZE_RESULT_SUCCESS;
}

START_TEST(a_removed_barrier_gives_a_wrong_answer)
{
    ck_assert_uint_eq(run_chain(), 6);
    struct buffer *ramp = probe_ramp(device, COUNT);
    assert_ok(kiln_synchronize(device));

    real_barrier = level_zero.zeCommandListAppendBarrier;
    level_zero.zeCommandListAppendBarrier = only_signalling_barriers;
    struct buffer *once = probe_add(device, ramp, COUNT, 1);
    struct buffer *twice = probe_add(device, once, COUNT, 1);
    level_zero.zeCommandListAppendBarrier = real_barrier;

    uint32_t first = 0;
    assert_ok(buffer_read(twice, &first, sizeof first));
    ck_assert_uint_ne(first, 2);
    assert_ramp(once, COUNT, 1);
    buffer_release(ramp);
    buffer_release(once);
    buffer_release(twice);
}
END_TEST

START_TEST(nothing_runs_until_a_wait_and_launches_do_not_wait)
{
    assert_ok(kiln_synchronize(device));
    struct buffer *ramp = probe_ramp(device, COUNT);
    struct buffer *sum = probe_add(device, ramp, COUNT, 1);
    const int64_t pending = controls->pending_commands;
    for (int i = 0; i < 10; i++)
        assert_ok(probe_launch(device, sum, ramp, COUNT, 1));
    ck_assert_int_ge(controls->pending_commands, pending + 20);
    assert_ramp(sum, COUNT, 1);
    ck_assert_int_eq(controls->pending_commands, 0);
    buffer_release(ramp);
    buffer_release(sum);
}
END_TEST

START_TEST(unset_and_wrongly_sized_arguments_are_refused)
{
    kiln_device *fresh = kiln_device_new_queue(device);
    struct buffer *ramp = probe_ramp(fresh, COUNT);
    const struct argument arguments[] = {
        {ARGUMENT_WRITE, .buffer = ramp},
        {ARGUMENT_READ, .buffer = ramp},
        {ARGUMENT_SCALAR, sizeof(uint64_t), .bits = COUNT},
    };
    struct launch launch = {.group_count = 1, .argument_count = 2, .arguments = arguments};
    assert_ok(probe_build(fresh, &launch.kernel));
    assert_fails(device_launch(fresh, &launch), KILN_ERROR_DEVICE, "AppendLaunchKernel failed");
    launch.argument_count = 3;
    assert_fails(device_launch(fresh, &launch), KILN_ERROR_DEVICE, "INVALID_KERNEL_ARGUMENT_SIZE");
    buffer_release(ramp);
    assert_ok(kiln_close_device(fresh));
}
END_TEST

START_TEST(frees_memory_in_flight)
{
    open_device();
    struct buffer *ramp = probe_ramp(device, COUNT);
    level_zero_free(device->connection, ramp->block->memory);
}
END_TEST

START_TEST(freeing_memory_in_flight_is_caught)
{
    ck_assert(strstr(run_child("frees_memory_in_flight", "", false), "a queued command uses"));
}
END_TEST

/* ---- The back end ---- */

START_TEST(the_validation_layer_is_on)
{
    ck_assert_ptr_nonnull(dlopen("libze_validation_layer.so.1", RTLD_NOW | RTLD_NOLOAD));
}
END_TEST

START_TEST(a_failed_build_gives_the_log_and_opencl_c_is_refused)
{
    const struct kernel_source source = {LANGUAGE_SPIRV, "bad", 3, "bad", 1, "no module", 9, 0};
    struct kernel *kernel;
    assert_fails(kernel_build(device, &source, &kernel), KILN_ERROR_DEVICE, "it is not SPIR-V");
    assert_ok(kiln_set_codegen(KILN_CODEGEN_OPENCL_C));
    assert_fails(probe_build(device, &kernel), KILN_ERROR_UNSUPPORTED, "does not take OpenCL C");
}
END_TEST

START_TEST(native_binaries_come_back_from_disk)
{
    const char *folder = make_folder();
    assert_ok(kiln_set_cache_dir(folder));
    const int64_t before = controls->native_modules;
    for (int run = 0; run < 2; run++) {
        device = kiln_device_new_queue(NULL);
        ck_assert_uint_eq(run_chain(), 6);
        assert_ok(kiln_close_device(device));
        ck_assert_int_eq(controls->native_modules, before + run);
    }
    assert_ok(kiln_set_cache_dir(""));
    remove_folder(folder);
}
END_TEST

START_TEST(a_buffer_may_pass_the_advertised_limit)
{
    struct buffer *buffer;
    assert_ok(buffer_allocate(device, kiln_get_device_info(device)->max_buffer_bytes + 1, &buffer));
    buffer_release(buffer);
    assert_ok(kiln_trim_memory(device));
}
END_TEST

START_TEST(ends_with_work_in_flight)
{
    open_device();
    kiln_device *second = kiln_device_new_queue(device);
    struct buffer *ramp = probe_ramp(second, COUNT);
    buffer_release(probe_add(second, ramp, COUNT, 1));
    if (!getenv("KEEP_A_BUFFER"))
        buffer_release(ramp);
}
END_TEST

START_TEST(everything_is_released_at_exit)
{
    run_child("ends_with_work_in_flight", "ZE_TEST_CHECK_LEAKS=1", true);
    ck_assert(strstr(
        run_child("ends_with_work_in_flight", "ZE_TEST_CHECK_LEAKS=1 KEEP_A_BUFFER=1", false),
        "alive at exit"));
}
END_TEST

START_TEST(one_program_uses_both_runtimes)
{
    const float values[] = {1, 2, 3};
    kiln_array *here = kiln_multiply(kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(3)), 2);
    assert_ok(kiln_use_device("opencl"));
    kiln_array *there = kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(3));
    assert_error(kiln_add(here, there), KILN_ERROR_DEVICE, "device");

    kiln_array *sum = kiln_add(kiln_to_device(here, kiln_device_of(there)), there);
    kiln_array *back = kiln_subtract(kiln_to_device(sum, device), here);
    ck_assert_ptr_eq(kiln_device_of(back), device);
    assert_values(sum, 3, 6, 9);
    assert_values(back, 1, 2, 3);
}
END_TEST

Suite *test_suite(void)
{
    choose_test_driver();
    /* Both would wait after each launch. */
    unsetenv("KILN_GUARD");
    unsetenv("KILN_SYNC");
    const TTest *const children[] = {frees_memory_in_flight, ends_with_work_in_flight};
    Suite *suite = child_suite(children, COUNT_OF(children));
    if (suite)
        return suite;
    suite = suite_create("level_zero");
    TCase *tests = test_case(suite, "level_zero");
    tcase_add_checked_fixture(tests, open_device, NULL);
    tcase_add_test(tests, a_removed_barrier_gives_a_wrong_answer);
    tcase_add_test(tests, nothing_runs_until_a_wait_and_launches_do_not_wait);
    tcase_add_test(tests, unset_and_wrongly_sized_arguments_are_refused);
    tcase_add_test(tests, freeing_memory_in_flight_is_caught);
    tcase_add_test(tests, the_validation_layer_is_on);
    tcase_add_test(tests, a_failed_build_gives_the_log_and_opencl_c_is_refused);
    tcase_add_test(tests, native_binaries_come_back_from_disk);
    tcase_add_test(tests, a_buffer_may_pass_the_advertised_limit);
    tcase_add_test(tests, everything_is_released_at_exit);
    tcase_add_test(tests, one_program_uses_both_runtimes);
    return suite;
}
