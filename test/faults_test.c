/* Each host allocation and each driver call is failed in turn, on both runtimes. The failure must
 * be named, or else be survived with the right answer; and afterwards all must be as before. */
#include "test/runtime/injection.h"
#include "test/runtime/probe.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    COUNT = 6,
    /* Enough to be mapped from huge pages on a CPU, and to be copied without staging. */
    LARGE_BYTES = 2 << 20,
};

static const char *const runtimes[] = {"cpu", "level-zero"};
static struct ze_test_controls *controls;
static const char *cache_folder;

static void prepare(void)
{
    controls = test_driver_controls();
    controls->intercept = injection_intercept;
    cache_folder = make_folder();
    assert_ok(kiln_set_cache_dir(cache_folder));
}

static void clean_up(void)
{
    assert_ok(kiln_set_cache_dir(""));
    remove_folder(cache_folder);
}

static void use_runtime(int index)
{
    assert_ok(kiln_use_device(runtimes[index]));
}

static void assert_names_cause(const char *message, enum fault_kind kind, const char *function)
{
    ck_assert_msg(strstr(message, kind == FAIL_ALLOCATION ? "memory" : function),
                  "%s failed, and the error is: %s", function, message);
}

/* ---- Scenarios. They assert nothing, as Check allocates. A wrong value is an internal error. ---
 */

static const int32_t first_values[COUNT] = {10, 11, 12, 13, 14, 15};

static kiln_status expect(bool holds)
{
    return holds ? KILN_OK : error_set(KILN_ERROR_INTERNAL, "a value is wrong");
}

static kiln_status use_buffers(kiln_device *device, struct buffer **buffers, uint32_t **host)
{
    if (!(*host = kiln_allocate_host(device, LARGE_BYTES)))
        return error_status();
    (*host)[1] = 41;
    TRY(buffer_allocate(device, LARGE_BYTES, &buffers[0]));
    TRY(buffer_allocate(device, 8, &buffers[1]));
    TRY(buffer_allocate(device, 8, &buffers[2]));
    TRY(buffer_write(buffers[0], *host, LARGE_BYTES));
    TRY(buffer_clear(buffers[1], 8));
    TRY(probe_launch(device, buffers[1], buffers[0], 2, 1));
    TRY(buffer_copy(buffers[2], buffers[1], 8));
    TRY(buffer_read(buffers[2], *host, 8));
    TRY(expect((*host)[1] == 42));
    return kiln_synchronize(device);
}

static kiln_device *opened_by_scenario;

/* Connecting, compiling, every kind of command, storing on disk, and closing. */
static kiln_status start_from_nothing(kiln_array *existing)
{
    struct buffer *buffers[3] = {0};
    uint32_t *host = NULL;
    if (!(opened_by_scenario = kiln_device_new_queue(kiln_device_of(existing))))
        return error_status();
    const kiln_status status = use_buffers(opened_by_scenario, buffers, &host);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_release(buffers[i]);
    kiln_free_host(host);
    TRY(status);
    TRY(kiln_close_device(opened_by_scenario));
    opened_by_scenario = NULL;
    return KILN_OK;
}

/* Graphs, plans, loading from disk, an update, a checked gather and a reduction. */
static kiln_status evaluate_arrays(kiln_array *existing)
{
    const int32_t places[] = {0, 5, 2};
    const kiln_scope scope = kiln_scope_open();
    kiln_array *updated = kiln_assign(kiln_multiply(existing, 2), 100, KILN_RANGE(2, 4));
    kiln_array *taken = kiln_take(updated, kiln_from_host(places, KILN_INT32, KILN_SHAPE(3)));
    int64_t sum = 0;
    const kiln_status status = kiln_to_int64(kiln_sum(taken), &sum);
    kiln_scope_close(scope);
    return status == KILN_OK ? expect(sum == 20 + 30 + 100) : status;
}

/* An evaluation that failed is asked for again, with its in-place update perhaps half done. */
static kiln_status retry_an_update(kiln_array *existing)
{
    kiln_array *state = NULL;
    kiln_scope scope = kiln_scope_open();
    kiln_set(&state, kiln_add(existing, 1));
    kiln_scope_close(scope);
    kiln_status status = kiln_eval(state);

    scope = kiln_scope_open();
    kiln_array *head = kiln_slice(state, KILN_RANGE(0, 2));
    kiln_set(&state, kiln_assign(state, kiln_add(head, 1), KILN_RANGE(0, 2)));
    kiln_scope_close(scope);
    if (status == KILN_OK)
        status = kiln_eval(state);

    int32_t values[COUNT];
    const kiln_status again = kiln_to_host(state, values, KILN_INT32, COUNT);
    kiln_release(state);
    if (again != KILN_OK)
        return again;
    TRY(expect(values[0] == 12 && values[1] == 13 && values[5] == 16));
    return status;
}

struct errand {
    kiln_array *existing;
    kiln_status status;
    char message[ERROR_TEXT_BYTES];
};

static void *save_and_load_a_formula(void *context)
{
    static const char formula[] = "y = stack([x*1.5, flip(x)]); sum(y)";
    struct errand *errand = context;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sum.npy", cache_folder);
    const kiln_scope scope = kiln_scope_open();
    double sum = 0;
    errand->status = kiln_set_device(kiln_device_of(errand->existing));
    if (errand->status == KILN_OK)
        errand->status =
            kiln_save_npy(kiln_compute(formula, KILN_BIND("x", errand->existing)), path);
    if (errand->status == KILN_OK)
        errand->status = kiln_to_double(kiln_load_npy(path), &sum);
    if (errand->status == KILN_OK)
        errand->status = expect(sum == 187.5);
    snprintf(errand->message, sizeof errand->message, "%s", kiln_last_error());
    kiln_scope_close(scope);
    return NULL;
}

/* A formula and files. A new thread has none of the memory that Kiln keeps for reuse. */
static kiln_status work_on_a_new_thread(kiln_array *existing)
{
    struct errand errand = {.existing = existing};
    pthread_t thread;
    TRY(expect(pthread_create(&thread, NULL, save_and_load_a_formula, &errand) == 0));
    pthread_join(thread, NULL);
    return errand.status == KILN_OK ? KILN_OK : error_set(errand.status, "%s", errand.message);
}

static const struct {
    kiln_status (*run)(kiln_array *existing);
    bool empties_cache;
} scenarios[] = {
    {start_from_nothing, true},
    {evaluate_arrays, false},
    {retry_an_update, false},
    {work_on_a_new_thread, false},
};

/* ---- Sweeps ---- */

struct holdings {
    int64_t device_bytes;
    int64_t opencl_references;
    int64_t level_zero_objects;
};

static struct holdings holdings(void)
{
    return (struct holdings){kiln_get_statistics().bytes_in_use, injection_opencl_references(),
                             controls->live_objects};
}

static void close_what_was_opened(void)
{
    if (opened_by_scenario)
        assert_ok(kiln_close_device(opened_by_scenario));
    opened_by_scenario = NULL;
}

/* Returns the function that was failed, and counts the error if there was one. */
static const char *try_one_fault(int scenario, enum fault_kind kind, int64_t skipped, int *errors)
{
    kiln_device *usual = kiln_current_device();
    const struct holdings before = holdings();
    kiln_device *device = kiln_device_new_queue(usual);
    assert_ok(kiln_set_device(device));
    const kiln_scope scope = kiln_scope_open();
    kiln_array *existing = kiln_from_host(first_values, KILN_INT32, KILN_SHAPE(COUNT));
    if (scenarios[scenario].empties_cache) {
        clean_up();
        prepare();
    }

    injection_arm(kind, skipped);
    const kiln_status status = scenarios[scenario].run(existing);
    const char *function = injection_disarm();
    if (status != KILN_OK) {
        ck_assert_msg(function, "with no fault: %s", kiln_last_error());
        assert_names_cause(kiln_last_error(), kind, function);
        ++*errors;
    }
    close_what_was_opened();
    assert_bits(existing, KILN_INT32, first_values, COUNT);
    assert_ok(scenarios[scenario].run(existing));
    close_what_was_opened();

    kiln_scope_close(scope);
    assert_ok(kiln_set_device(usual));
    ck_assert_msg(kiln_close_device(device) == KILN_OK, "after %s: %s", function,
                  kiln_last_error());
    const struct holdings after = holdings();
    ck_assert_msg(memcmp(&before, &after, sizeof after) == 0, "a leak after %s failed", function);
    return function;
}

static void sweep(int index, enum fault_kind kind)
{
    const int scenario = index / (int)COUNT_OF(runtimes);
    use_runtime(index % (int)COUNT_OF(runtimes));
    int errors = 0;
    /* The first run has no fault, and fills the disk cache. */
    try_one_fault(scenario, kind, INT64_MAX, &errors);
    int64_t skipped = 0;
    while (try_one_fault(scenario, kind, skipped, &errors))
        skipped++;
    ck_assert_int_gt(errors, 3);
}

START_TEST(each_allocation_fails_in_turn)
{
    sweep(_i, FAIL_ALLOCATION);
}
END_TEST

START_TEST(each_driver_call_fails_in_turn)
{
    sweep(_i, FAIL_DRIVER_CALL);
}
END_TEST

/* Discovery happens once in a process, so each fault has a child. */
START_TEST(discovers_with_a_fault)
{
    test_driver_controls()->intercept = injection_intercept;
    const char *skipped = getenv("SKIPPED");
    injection_arm(FAIL_DRIVER_CALL, skipped ? strtol(skipped, NULL, 10) : 0);
    const bool is_found = kiln_find_device(NULL);
    const char *function = injection_disarm();
    if (!is_found)
        assert_names_cause(kiln_last_error(), FAIL_DRIVER_CALL, function ? function : "nothing");
    ck_assert_msg(kiln_find_device(NULL), "%s", kiln_last_error());
    printf("%s\n", function ? "fault made" : "too few calls");
}
END_TEST

START_TEST(each_call_of_discovery_fails_in_turn)
{
    int skipped = 0;
    char variables[64];
    do
        snprintf(variables, sizeof variables, "KILN_DEVICE=%s SKIPPED=%d", runtimes[_i], skipped++);
    while (strstr(run_child("discovers_with_a_fault", variables, true), "fault made"));
    ck_assert_int_gt(skipped, 15);
}
END_TEST

/* On Level Zero every kernel is SPIR-V, which is validated before the driver sees it. */
START_TEST(each_allocation_of_spirv_tools_fails_in_turn)
{
    use_runtime(1);
    /* The first module leaves what SPIRV-Tools keeps for good. */
    assert_values(kiln_arange(1, 3, 1), 1, 2);
    kiln_device *device = kiln_device_new_queue(kiln_current_device());
    const int64_t blocks = injection_cpp_blocks();
    int64_t skipped = 0;
    for (;; skipped++) {
        struct kernel *kernel;
        injection_arm(FAIL_CPP_ALLOCATION, skipped);
        const kiln_status status = probe_build(device, &kernel);
        if (!injection_disarm())
            break;
        assert_fails(status, KILN_ERROR_MEMORY, "memory");
        ck_assert_int_eq(injection_cpp_blocks(), blocks);
    }
    ck_assert_int_gt(skipped, 100);

    struct buffer *ramp = probe_ramp(device, COUNT);
    struct buffer *sum = probe_add(device, ramp, COUNT, 5);
    assert_ramp(sum, COUNT, 5);
    buffer_release(sum);
    buffer_release(ramp);
    assert_ok(kiln_close_device(device));
}
END_TEST

START_TEST(when_the_driver_runs_out_the_pool_gives_way)
{
    use_runtime(1);
    kiln_device *device = kiln_current_device();
    struct buffer *buffer;
    assert_ok(buffer_allocate(device, 1000, &buffer));
    buffer_release(buffer);
    injection_arm(FAIL_DRIVER_CALL, 0);
    const kiln_status status = buffer_allocate(device, 100000, &buffer);
    ck_assert_str_eq(injection_disarm(), "zeMemAllocDevice");
    assert_ok(status);
    ck_assert_int_eq(kiln_get_memory_usage(device).bytes_pooled, 0);
    buffer_release(buffer);
}
END_TEST

Suite *test_suite(void)
{
    prepare_both_runtimes();
    const int runtime_count = COUNT_OF(runtimes);
    const int sweep_count = runtime_count * COUNT_OF(scenarios);
    Suite *suite = child_suite(&discovers_with_a_fault, 1);
    if (suite)
        return suite;
    suite = suite_create("faults");
    TCase *tests = test_case(suite, "faults");
    tcase_add_checked_fixture(tests, prepare, clean_up);
    tcase_add_loop_test(tests, each_call_of_discovery_fails_in_turn, 0, runtime_count);
    tcase_add_loop_test(tests, each_allocation_fails_in_turn, 0, sweep_count);
    tcase_add_loop_test(tests, each_driver_call_fails_in_turn, 0, sweep_count);
    tcase_add_test(tests, each_allocation_of_spirv_tools_fails_in_turn);
    tcase_add_test(tests, when_the_driver_runs_out_the_pool_gives_way);
    return suite;
}
