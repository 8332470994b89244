/* Commands that fail after the driver has accepted them, on both runtimes. Nothing that depends on
 * one may be read as a value, whichever way it is read. */
#include "test/runtime/injection.h"
#include "test/runtime/probe.h"
#include "test/support/samples.h"

#include <dlpack/dlpack.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *const runtimes[] = {"cpu", "level-zero"};

static void use_runtime(int index)
{
    test_driver_controls()->loses = injection_loses;
    assert_ok(kiln_use_device(runtimes[index % COUNT_OF(runtimes)]));
}

static kiln_array *settled_array(void)
{
    kiln_array *array = kiln_from_host((int32_t[]){10, 11, 12}, KILN_INT32, KILN_SHAPE(3));
    assert_ok(kiln_synchronize(NULL));
    return array;
}

/* Its launch is queued, and nobody has waited for it yet. */
static kiln_array *lost_result(kiln_array *x)
{
    injection_arm(LOSE_COMMAND, 0);
    kiln_array *lost = kiln_add(x, 1);
    assert_ok(kiln_eval(lost));
    return lost;
}

START_TEST(a_lost_kernel_spoils_its_result_and_all_that_follows)
{
    use_runtime(_i);
    kiln_array *existing = settled_array();
    kiln_array *lost = lost_result(existing);
    kiln_array *early = kiln_add(lost, 2);
    assert_ok(kiln_eval(early));

    assert_error(early, KILN_ERROR_DEVICE, "failed on the device");
    assert_error(lost, KILN_ERROR_DEVICE, _i ? "DEVICE_LOST" : "CL_");
    assert_error(kiln_add(lost, 3), KILN_ERROR_DEVICE, "failed on the device");
    assert_values(kiln_add(existing, 1), 11, 12, 13);
}
END_TEST

START_TEST(with_sync_the_evaluation_itself_names_the_kernel)
{
    use_runtime(_i);
    kiln_array *existing = settled_array();
    injection_arm(LOSE_COMMAND, 0);
    kiln_set_sync(true);
    const kiln_status status = kiln_eval(kiln_add(existing, 1));
    kiln_set_sync(false);
    assert_fails(status, KILN_ERROR_DEVICE, "kernel ");
}
END_TEST

/* ---- Every way to read an array ---- */

static kiln_status read_as_number(kiln_array *x)
{
    return kiln_to_double(kiln_sum(x), &(double){0});
}

static kiln_status read_as_mask(kiln_array *x)
{
    return kiln_status_of(kiln_flatnonzero(x));
}

static kiln_status read_on_another_runtime(kiln_array *x)
{
    const bool is_opencl = kiln_get_device_info(NULL)->runtime == KILN_RUNTIME_OPENCL;
    return kiln_wait(kiln_to_device(x, kiln_find_device(runtimes[is_opencl])));
}

static kiln_status read_on_another_queue(kiln_array *x)
{
    static kiln_device *queues[COUNT_OF(runtimes)];
    kiln_device **queue = &queues[kiln_get_device_info(NULL)->runtime == KILN_RUNTIME_OPENCL];
    if (!*queue)
        *queue = kiln_device_new_queue(kiln_current_device());
    return kiln_wait(kiln_to_device(x, *queue));
}

static kiln_status read_into_a_file(kiln_array *x)
{
    const char *folder = make_folder();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/x.npy", folder);
    const kiln_status status = kiln_save_npy(x, path);
    ck_assert_msg(rmdir(folder) == 0, "a file was written");
    return status;
}

static kiln_status read_as_tensor(kiln_array *x)
{
    return kiln_to_dlpack(x, &(DLManagedTensor *){NULL});
}

static kiln_status read_as_host_tensor(kiln_array *x)
{
    return kiln_to_host_dlpack(x, &(DLManagedTensor *){NULL});
}

static kiln_status (*const readers[])(kiln_array *) = {
    kiln_wait,
    read_as_number,
    read_as_mask,
    read_on_another_runtime,
    read_on_another_queue,
    read_into_a_file,
    read_as_tensor,
    read_as_host_tensor,
};

START_TEST(no_reader_gets_a_lost_result)
{
    use_runtime(_i);
    kiln_array *lost = lost_result(settled_array());
    assert_fails(readers[_i / COUNT_OF(runtimes)](lost), KILN_ERROR_DEVICE, "failed on the device");
}
END_TEST

/* ---- Each command of a long evaluation. Drivers run the later ones on what it left. ---- */

enum {
    LENGTH = 70001
};

static const char *const formulas[] = {
    "y = eval(x + 1); y[3:9] = 0; z = x; z[::2] = y[::2]; cumsum(z) - sum(y)",
    "unique_inverse(x)[1]",
    "bincount(x, x)",
    "sum_by_key(x // 500, x).values",
};

/* Returns the result's sum, weighted by position. It asserts nothing while a fault is armed. */
static kiln_status apply(const char *formula, const int32_t *values, int64_t *checksum)
{
    const kiln_scope scope = kiln_scope_open();
    kiln_array *x = kiln_from_host(values, KILN_INT32, KILN_SHAPE(LENGTH));
    kiln_array *y = kiln_astype(kiln_compute(formula, KILN_BIND("x", x)), KILN_INT64);
    static int64_t result[LENGTH];
    const int64_t count = kiln_status_of(y) == KILN_OK ? kiln_size(y) : 0;
    const kiln_status status = kiln_to_host(y, result, KILN_INT64, count);
    kiln_scope_close(scope);
    *checksum = 0;
    for (int64_t i = 0; i < count && status == KILN_OK; i++)
        *checksum += result[i] * (i % 7 + 1);
    return status;
}

START_TEST(each_command_is_lost_in_turn)
{
    use_runtime(_i);
    const char *formula = formulas[_i / COUNT_OF(runtimes)];
    static int32_t values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = (int32_t)(sample_bits(1, i) % 1000);
    int64_t expected;
    assert_ok(apply(formula, values, &expected));

    int errors = 0;
    for (int64_t skipped = 0;; skipped++) {
        /* New buffers hold rubbish, and not the right values from the turn before. */
        assert_ok(kiln_synchronize(NULL));
        kiln_trim_memory(NULL);
        mallopt(M_PERTURB, skipped % 2 ? 0xc0 : 0x3f);
        int64_t checksum;
        injection_arm(LOSE_COMMAND, skipped);
        const kiln_status status = apply(formula, values, &checksum);
        const char *command = injection_disarm();
        mallopt(M_PERTURB, 0);
        if (!command)
            break;
        /* Some commands make parts of a result that the formula drops. */
        ck_assert_msg(status == KILN_OK ? checksum == expected : status == KILN_ERROR_DEVICE,
                      "%s %d of %s was lost, and the status is %d: %s", command, (int)skipped,
                      formula, status, kiln_last_error());
        errors += status != KILN_OK;
        assert_ok(apply(formula, values, &checksum));
        ck_assert_int_eq(checksum, expected);
    }
    ck_assert_int_gt(errors, 2);
}
END_TEST

Suite *test_suite(void)
{
    prepare_both_runtimes();
    const int count = COUNT_OF(runtimes);
    Suite *suite = suite_create("late faults");
    TCase *tests = test_case(suite, "kernels");
    tcase_add_loop_test(tests, a_lost_kernel_spoils_its_result_and_all_that_follows, 0, count);
    tcase_add_loop_test(tests, with_sync_the_evaluation_itself_names_the_kernel, 0, count);
    tcase_add_loop_test(tests, no_reader_gets_a_lost_result, 0, count * COUNT_OF(readers));
    tcase_add_loop_test(test_case(suite, "sweep"), each_command_is_lost_in_turn, 0,
                        count * COUNT_OF(formulas));
    return suite;
}
