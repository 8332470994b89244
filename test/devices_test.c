/* Finding devices, settings and their variables, logs and traces. Variables are read once, so a
 * child process tries each. */
#include "test/runtime/probe.h"

#include "runtime/device.h"
#include "runtime/settings.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define assert_holds(text, words) ck_assert_msg(strstr(text, words), "it says: %.2000s", text)

/* ---- Children ---- */

START_TEST(launches_once)
{
    kiln_device *device;
    assert_ok(device_current(&device));
    struct buffer *ramp = probe_ramp(device, 100);
    /* Nobody waits for it, so the log and the trace hear of it only as the process ends. */
    buffer_release(probe_add(device, ramp, 100, 1));
    buffer_release(ramp);
}
END_TEST

START_TEST(prints_settings)
{
    kiln_device *device;
    assert_ok(device_current(&device));
    const struct target *target = device_target(device);
    printf("fusion %d sync %d codegen %d dump %s limit %lld cache %s\n", kiln_get_fusion(),
           kiln_get_sync(), kiln_get_codegen(), setting_dump(),
           (long long)device_memory_limit(device), setting_cache_dir());
    printf("gpu %d group %d local %d float64 %d\n", target->is_gpu, target->max_group_size,
           target->local_bytes, kiln_get_device_info(NULL)->has_float64);
}
END_TEST

START_TEST(overruns_a_buffer)
{
    kiln_device *device;
    assert_ok(device_current(&device));
    struct buffer *ramp = probe_ramp(device, 100);
    struct buffer *narrow;
    assert_ok(buffer_allocate(device, 99 * sizeof(uint32_t), &narrow));
    assert_fails(probe_launch(device, narrow, ramp, 100, 0), KILN_ERROR_INTERNAL, "past the end");
    assert_fails(buffer_read(narrow, NULL, 0), KILN_ERROR_INTERNAL, "in kernel probe");
    buffer_release(narrow);
    narrow = probe_add(device, ramp, 99, 5);
    assert_ramp(narrow, 99, 5);
    buffer_release(narrow);
    buffer_release(ramp);
}
END_TEST

/* ---- Devices ---- */

START_TEST(each_device_is_found_by_its_spec)
{
    const size_t count = kiln_device_count();
    ck_assert_uint_gt(count, 0);
    for (size_t i = 0; i < count; i++) {
        const kiln_device_info *info = kiln_get_device_info(kiln_device_at(i));
        ck_assert_ptr_eq(kiln_find_device(info->spec), kiln_device_at(i));
        ck_assert(info->name[0] && info->memory_bytes > 0 && info->max_group_size > 0);
    }
    ck_assert_ptr_null(kiln_device_at(count));
    ck_assert_int_eq(kiln_get_device_info(kiln_find_device("opencl"))->runtime,
                     KILN_RUNTIME_OPENCL);
}
END_TEST

START_TEST(bad_specs_say_what_to_write)
{
    static const char *const specs[] = {"cuda", "opencl:", "opencl:-1", "opencl:1x", "gpu:0", ":"};
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        assert_fails(kiln_use_device(specs[i]), KILN_ERROR_DEVICE, "write opencl:N");
    assert_fails(kiln_use_device("opencl:99999999999999999999"), KILN_ERROR_DEVICE, "opencl:0 (");
    assert_fails(kiln_set_device(NULL), KILN_ERROR_ARGUMENT, "kiln_set_device");
}
END_TEST

static void *current_device_of_thread(void *unused)
{
    (void)unused;
    return kiln_current_device();
}

START_TEST(each_thread_has_its_own_current_device)
{
    kiln_device *usual = kiln_current_device();
    kiln_device *other = kiln_device_new_queue(NULL);
    assert_ok(kiln_set_device(other));
    pthread_t thread;
    void *seen;
    ck_assert_int_eq(pthread_create(&thread, NULL, current_device_of_thread, NULL), 0);
    pthread_join(thread, &seen);
    ck_assert_ptr_eq(seen, usual);
    ck_assert_ptr_eq(kiln_current_device(), other);
    assert_ok(kiln_set_device(usual));
    assert_ok(kiln_close_device(other));
    assert_fails(kiln_set_device(other), KILN_ERROR_DEVICE, "closed");
}
END_TEST

/* PoCL can offer one processor as several devices. */
START_TEST(ranks_take_equal_devices_in_turn)
{
    static const char *const expected[] = {"opencl:0 is", "opencl:1 is", "opencl:0 is"};
    char variables[256];
    snprintf(variables, sizeof variables,
             "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_DEVICES='pthread pthread' "
             "KILN_DEVICE=cpu KILN_LOG=device OMPI_COMM_WORLD_LOCAL_RANK=%d",
             _i);
    const char *output = run_child("prints_settings", variables, true);
    assert_holds(output, expected[_i]);
}
END_TEST

START_TEST(a_machine_with_no_device_is_told_what_to_install)
{
    char variables[2 * PATH_MAX];
    snprintf(variables, sizeof variables,
             "KILN_DEVICE= LD_PRELOAD='%s' ASAN_OPTIONS=verify_asan_link_order=0 "
             "ZE_ENABLE_ALT_DRIVERS=/dev/null",
             built_file("libno_platforms.so"));
    const char *output = run_child("prints_settings", variables, false);
    assert_holds(output, "no OpenCL or Level Zero device");
}
END_TEST

START_TEST(a_language_that_the_device_lacks_is_refused)
{
    const kiln_codegen usual = kiln_get_codegen();
    kiln_device without_spirv = {.info = {"old", "opencl:7", .takes_opencl_c = true}};
    enum language language;
    assert_ok(kiln_set_codegen(KILN_CODEGEN_SPIRV));
    assert_fails(device_language(&without_spirv, &language), KILN_ERROR_UNSUPPORTED,
                 "opencl:7 (old) does not take SPIR-V");
    assert_ok(kiln_set_codegen(usual));
}
END_TEST

START_TEST(faults_are_found_by_the_drivers_name)
{
    const struct processor pocl = {.platform = "Portable Computing Language"};
    const struct processor other = {.platform = "NVIDIA CUDA"};
    ck_assert(driver_faults(&pocl) & FAULT_VECTOR_TRIGONOMETRY);
    ck_assert(!(driver_faults(&other) & FAULT_VECTOR_TRIGONOMETRY));

    const struct processor intel_cpu = {.platform = "Intel(R) OpenCL"};
    const struct processor intel_gpu = {.platform = "Intel(R) OpenCL Graphics"};
    ck_assert(driver_faults(&intel_cpu) & FAULT_VECTORISED_GROUPS);
    ck_assert_uint_eq(driver_faults(&intel_gpu), 0);
}
END_TEST

/* ---- Settings ---- */

START_TEST(variables_reach_the_settings)
{
    const char *output = run_child("prints_settings",
                                   "KILN_FUSION=0 KILN_SYNC=1 KILN_CODEGEN=spirv KILN_DUMP=kernels "
                                   "KILN_MEMORY_LIMIT=3MiB KILN_CACHE_DIR=here "
                                   "KILN_TARGET=gpu,group=100,local=16384,no-float64",
                                   true);
    assert_holds(output, "fusion 0 sync 1 codegen 2 dump kernels limit 3145728 cache here\n");
    assert_holds(output, "gpu 1 group 64 local 16384 float64 0\n");
}
END_TEST

static const char *const bad_variables[][2] = {
    {"KILN_CODEGEN=ptx", "KILN_CODEGEN: \"ptx\" is neither"},
    {"KILN_FUSION=off", "KILN_FUSION: \"off\""},
    {"KILN_MEMORY_LIMIT=99999999999T", "KILN_MEMORY_LIMIT"},
    {"KILN_LOG=cache,all", "\"all\" is no log topic"},
    {"KILN_TARGET=group=0", "KILN_TARGET: \"group=0\""},
    {"KILN_TRACE=/dev/null/trace", "KILN_TRACE: cannot write"},
};

START_TEST(a_bad_variable_is_named)
{
    const char *output = run_child("prints_settings", bad_variables[_i][0], false);
    assert_holds(output, bad_variables[_i][1]);
}
END_TEST

START_TEST(bad_values_change_nothing)
{
    assert_fails(kiln_set_codegen(7), KILN_ERROR_ARGUMENT, "kiln_set_codegen: 7");
    assert_fails(kiln_set_memory_limit(-1), KILN_ERROR_ARGUMENT, "negative");
    assert_fails(kiln_set_log("launch,lunch"), KILN_ERROR_ARGUMENT, "\"lunch\"");
    ck_assert_int_ne(kiln_get_codegen(), 7);
    ck_assert_int_gt(kiln_get_memory_usage(NULL).limit_bytes, 0);
}
END_TEST

START_TEST(guard_bytes_catch_a_stray_write)
{
    run_child("overruns_a_buffer", "KILN_GUARD=1", true);
}
END_TEST

/* ---- Logs and traces ---- */

static const char *read_text(const char *path)
{
    static char text[1 << 14];
    FILE *file = fopen(path, "r");
    ck_assert_ptr_nonnull(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

START_TEST(the_log_and_the_trace_show_each_kernel)
{
    const char *folder = make_folder();
    char path[PATH_MAX];
    char variables[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/trace.json", folder);
    snprintf(variables, sizeof variables, "KILN_LOG=launch,cache,memory KILN_TRACE=%s", path);
    const char *output = run_child("launches_once", variables, true);
    assert_holds(output, "kiln launch: probe (");
    assert_holds(output, "2 x 64 items");
    assert_holds(output, " GB/s\n");
    assert_holds(output, "kiln cache: ");
    assert_holds(output, "kiln memory: allocated");
    const char *trace = read_text(path);
    assert_holds(trace, "{\"ph\":\"X\",\"name\":\"probe\",\"cat\":\"kernel\"");
    assert_holds(trace, "}}\n]\n");

    /* Begun by a call, the trace holds only what follows. */
    kiln_device *device = kiln_current_device();
    struct buffer *ramp = probe_ramp(device, 200);
    buffer_release(probe_add(device, ramp, 100, 1));
    assert_ok(kiln_set_trace(path));
    buffer_release(probe_add(device, ramp, 200, 1));
    assert_ok(kiln_set_trace(NULL));
    trace = read_text(path);
    assert_holds(trace, "\"groups\":4,\"bytes\":1600,");
    ck_assert_ptr_null(strstr(trace, "\"groups\":2"));
    buffer_release(ramp);
    remove_folder(folder);
}
END_TEST

Suite *test_suite(void)
{
    choose_test_driver();
    const TTest *const children[] = {launches_once, prints_settings, overruns_a_buffer};
    Suite *suite = child_suite(children, COUNT_OF(children));
    if (suite)
        return suite;
    suite = suite_create("devices");
    TCase *tests = test_case(suite, "devices");
    tcase_add_test(tests, each_device_is_found_by_its_spec);
    tcase_add_test(tests, bad_specs_say_what_to_write);
    tcase_add_test(tests, each_thread_has_its_own_current_device);
    tcase_add_loop_test(tests, ranks_take_equal_devices_in_turn, 0, 3);
    tcase_add_test(tests, a_machine_with_no_device_is_told_what_to_install);
    tcase_add_test(tests, a_language_that_the_device_lacks_is_refused);
    tcase_add_test(tests, faults_are_found_by_the_drivers_name);
    tcase_add_test(tests, variables_reach_the_settings);
    tcase_add_loop_test(tests, a_bad_variable_is_named, 0, COUNT_OF(bad_variables));
    tcase_add_test(tests, bad_values_change_nothing);
    tcase_add_test(tests, guard_bytes_catch_a_stray_write);
    tcase_add_test(tests, the_log_and_the_trace_show_each_kernel);
    return suite;
}
