/* Kiln inside another program: its queues, memory, events and tensors. */
#include "test/runtime/probe.h"

#include "runtime/level_zero/level_zero.h"
#include "runtime/opencl/opencl.h"

#include <dlpack/dlpack.h>
#include <stdalign.h>
#include <stdlib.h>

#define assert_cl(call) ck_assert_int_eq(call, CL_SUCCESS)
#define assert_ze(call) ck_assert_int_eq(call, ZE_RESULT_SUCCESS)

static const float six[6] = {0, 1, 2, 3, 4, 5};
static int releases;

#define COUNTED .release = count_call, .context = &releases

/* ---- OpenCL, in a context and a queue that are the test's own ---- */

static kiln_opencl_handles own;
static kiln_device *device;

static cl_command_queue new_queue(cl_command_queue_properties properties)
{
    return clCreateCommandQueue(own.context, own.device, properties, NULL);
}

static void enter_opencl(void)
{
    releases = 0;
    if (!device) {
        assert_ok(kiln_get_opencl_handles(kiln_find_device("opencl"), &own));
        own.context = clCreateContext(NULL, 1, &own.device, NULL, NULL, NULL);
        own.queue = new_queue(0);
        device = kiln_device_from_opencl(own.queue);
    }
    assert_ok(kiln_set_device(device));
}

static cl_mem new_buffer(cl_context context)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof six, (void *)six, NULL);
}

START_TEST(a_queue_is_one_device_and_must_be_in_order)
{
    kiln_opencl_handles handles;
    assert_ok(kiln_get_opencl_handles(NULL, &handles));
    ck_assert_mem_eq(&handles, &own, sizeof own);
    ck_assert_ptr_eq(kiln_device_from_opencl(own.queue), device);

    cl_command_queue unordered = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    ck_assert_ptr_null(kiln_device_from_opencl(unordered));
    ck_assert(strstr(kiln_last_error(), "out of order"));
    clReleaseCommandQueue(unordered);
    ck_assert_ptr_null(kiln_device_from_opencl(NULL));
    assert_fails(kiln_close_device(kiln_find_device("opencl")), KILN_ERROR_ARGUMENT, "Kiln's own");
    assert_fails(kiln_get_level_zero_handles(NULL, &(kiln_level_zero_handles){0}),
                 KILN_ERROR_DEVICE, "is no Level Zero device");
}
END_TEST

START_TEST(a_wrapped_buffer_is_never_written_and_is_given_back)
{
    cl_mem buffer = new_buffer(own.context);
    kiln_array *state = NULL;
    const kiln_scope scope = kiln_scope_open();
    kiln_array *wrapped = kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(6), COUNTED);
    cl_mem same;
    assert_ok(kiln_get_opencl_buffer(wrapped, &same));
    ck_assert_ptr_eq(same, buffer);
    kiln_set(&state, kiln_assign(wrapped, 9, KILN_RANGE(0, 2)));
    kiln_scope_close(scope);

    ck_assert_int_eq(releases, 0);
    assert_values(state, 9, 9, 2, 3, 4, 5);
    ck_assert_int_eq(releases, 1);
    float values[6];
    assert_cl(
        clEnqueueReadBuffer(own.queue, buffer, CL_TRUE, 0, sizeof six, values, 0, NULL, NULL));
    ck_assert_mem_eq(values, six, sizeof six);
    kiln_release(state);
    clReleaseMemObject(buffer);
}
END_TEST

START_TEST(offsets_and_strides_are_followed_and_checked)
{
    cl_mem buffer = new_buffer(own.context);
    assert_values(kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(2, 2), .offset = 4,
                                   .strides = KILN_LIST(1, -3)),
                  4, 1, 5, 2);
    assert_values(kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(2), .offset = 3), 3, 4);

    assert_error(kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(6), .offset = 1, COUNTED),
                 KILN_ERROR_SHAPE, "needs 28 bytes, and the memory has 24");
    assert_error(
        kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(2), .strides = KILN_LIST(-1), COUNTED),
        KILN_ERROR_SHAPE, "before the buffer");
    assert_error(kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(3),
                                  .strides = KILN_LIST(INT64_MAX), COUNTED),
                 KILN_ERROR_LIMIT, "beyond any memory");
    assert_error(kiln_wrap_opencl(NULL, KILN_FLOAT32, KILN_SHAPE(1), COUNTED), KILN_ERROR_ARGUMENT,
                 "kiln_wrap_opencl: the memory is NULL");
    assert_error(kiln_wrap_opencl(buffer, KILN_FLOAT32, KILN_SHAPE(6),
                                  .device = kiln_find_device("opencl"), COUNTED),
                 KILN_ERROR_DEVICE, "another context");
    assert_shape(kiln_wrap_opencl(NULL, KILN_FLOAT32, KILN_SHAPE(0, 2), COUNTED), KILN_SHAPE(0, 2));
    ck_assert_int_eq(releases, 6);
    clReleaseMemObject(buffer);
}
END_TEST

START_TEST(a_buffer_that_was_handed_out_is_not_updated_in_place)
{
    kiln_array *state = NULL;
    kiln_scope scope = kiln_scope_open();
    kiln_set(&state, kiln_from_host(six, KILN_FLOAT32, KILN_SHAPE(6)));
    kiln_scope_close(scope);
    cl_mem before;
    cl_mem after;
    assert_ok(kiln_get_opencl_buffer(state, &before));
    scope = kiln_scope_open();
    kiln_set(&state, kiln_assign(state, 9, KILN_RANGE(0, 2)));
    kiln_scope_close(scope);
    assert_ok(kiln_get_opencl_buffer(state, &after));
    ck_assert_ptr_ne(before, after);
    kiln_release(state);
}
END_TEST

/* The producer is held back by a gate until all is queued, so only events can give the order, and
 * a wait on the host would never end. */
START_TEST(opencl_events_order_work_both_ways)
{
    cl_command_queue producer = new_queue(0);
    cl_command_queue consumer = new_queue(0);
    cl_event gate = clCreateUserEvent(own.context, NULL);
    cl_mem input = new_buffer(own.context);
    const float fresh[6] = {10, 20, 30, 40, 50, 60};
    float result[6] = {0};
    cl_event written;
    cl_event computed;
    cl_mem output;

    assert_cl(clEnqueueWriteBuffer(producer, input, CL_FALSE, 0, sizeof fresh, fresh, 1, &gate,
                                   &written));
    assert_ok(kiln_after_opencl_event(NULL, written));
    const kiln_scope scope = kiln_scope_open();
    kiln_array *sum = kiln_add(kiln_wrap_opencl(input, KILN_FLOAT32, KILN_SHAPE(6), COUNTED), 1);
    kiln_scope_return(scope, sum);
    assert_ok(kiln_get_opencl_buffer(sum, &output));
    assert_ok(kiln_record_opencl_event(NULL, &computed));
    assert_cl(clEnqueueReadBuffer(consumer, output, CL_FALSE, 0, sizeof result, result, 1,
                                  &computed, NULL));
    ck_assert_int_eq(releases, 0);

    assert_cl(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_cl(clFlush(producer));
    assert_cl(clFinish(consumer));
    ck_assert(result[0] == 11 && result[5] == 61);
    assert_ok(kiln_synchronize(NULL));
    ck_assert_int_eq(releases, 1);

    clReleaseEvent(gate);
    clReleaseEvent(written);
    clReleaseEvent(computed);
    clReleaseMemObject(input);
    clReleaseCommandQueue(producer);
    clReleaseCommandQueue(consumer);
}
END_TEST

START_TEST(queues_of_one_context_share_arrays_without_a_copy)
{
    kiln_device *second = kiln_device_new_queue(NULL);
    const kiln_scope scope = kiln_scope_open();
    kiln_array *here = kiln_add(kiln_from_host(six, KILN_FLOAT32, KILN_SHAPE(6)), 1);
    kiln_array *there = kiln_to_device(here, second);
    cl_mem buffers[2];
    assert_ok(kiln_get_opencl_buffer(here, &buffers[0]));
    assert_ok(kiln_get_opencl_buffer(there, &buffers[1]));
    ck_assert_ptr_eq(buffers[0], buffers[1]);
    assert_values(kiln_add(there, 1), 2, 3, 4, 5, 6, 7);
    assert_error(kiln_add(here, there), KILN_ERROR_DEVICE, "device");
    assert_fails(kiln_close_device(second), KILN_ERROR_ARGUMENT, "still in use");
    kiln_scope_close(scope);
    assert_ok(kiln_close_device(second));
}
END_TEST

/* ---- Host memory and DLPack, on a CPU ---- */

static void enter_cpu(void)
{
    releases = 0;
    assert_ok(kiln_use_device("cpu"));
}

START_TEST(host_memory_is_used_where_it_lies)
{
    static alignas(128) float values[200];
    double expected[199];
    for (int i = 0; i < 200; i++)
        values[i] = (float)i;
    const int64_t in_use = kiln_get_statistics().bytes_in_use;
    kiln_array *wrapped = kiln_wrap_host(values + _i, KILN_FLOAT32, KILN_SHAPE(199));
    ck_assert_int_eq(kiln_get_statistics().bytes_in_use, in_use);
    for (int i = 0; i < 199; i++)
        expected[i] = i + _i + 1;
    assert_close(kiln_add(wrapped, 1), expected, 199, 0);

    assert_error(kiln_wrap_host((char *)values + 1, KILN_FLOAT32, KILN_SHAPE(2)),
                 KILN_ERROR_ARGUMENT, "not aligned for float32");
    assert_error(kiln_wrap_host(values, KILN_FLOAT32, KILN_SHAPE(2),
                                .device = kiln_find_device("level-zero"), COUNTED),
                 KILN_ERROR_UNSUPPORTED, "kiln_from_host");
    ck_assert_int_eq(releases, 1);
}
END_TEST

static void count_deletion(DLManagedTensor *tensor)
{
    (void)tensor;
    releases++;
}

static DLManagedTensor host_tensor(int64_t *shape, int64_t *strides)
{
    return (DLManagedTensor){
        {(void *)six, {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape, strides, 2 * sizeof(float)},
        .deleter = count_deletion};
}

START_TEST(a_strided_host_tensor_is_wrapped_or_else_copied)
{
    DLManagedTensor tensor = host_tensor((int64_t[]){3, 2}, (int64_t[]){-1, 3});
    kiln_device *target = kiln_find_device(_i ? "level-zero" : "cpu");
    const kiln_scope scope = kiln_scope_open();
    kiln_array *array = kiln_from_dlpack(&tensor, target);
    ck_assert_int_eq(releases, _i);
    assert_values(array, 2, 5, 1, 4, 0, 3);
    kiln_scope_close(scope);
    assert_ok(kiln_synchronize(target));
    ck_assert_int_eq(releases, 1);
}
END_TEST

START_TEST(bad_tensors_are_refused_and_deleted)
{
    int64_t shape[KILN_MAX_RANK + 1] = {2, 2};
    DLManagedTensor tensors[4];
    for (size_t i = 0; i < COUNT_OF(tensors); i++)
        tensors[i] = host_tensor(shape, NULL);
    tensors[0].dl_tensor.dtype.code = kDLBfloat;
    tensors[1].dl_tensor.device.device_type = kDLCUDA;
    tensors[2].dl_tensor.ndim = KILN_MAX_RANK + 1;
    tensors[3].dl_tensor.shape = (int64_t[]){2, -2};
    assert_error(kiln_from_dlpack(&tensors[0], NULL), KILN_ERROR_TYPE, "code 4");
    assert_error(kiln_from_dlpack(&tensors[1], NULL), KILN_ERROR_UNSUPPORTED, "device type 2");
    assert_error(kiln_from_dlpack(&tensors[2], NULL), KILN_ERROR_LIMIT, "9 axes");
    assert_error(kiln_from_dlpack(&tensors[3], NULL), KILN_ERROR_SHAPE, "kiln_from_dlpack");
    assert_error(kiln_from_dlpack(NULL, NULL), KILN_ERROR_ARGUMENT, "NULL");
    ck_assert_int_eq(releases, COUNT_OF(tensors));
}
END_TEST

START_TEST(an_exported_tensor_outlives_its_array_and_comes_back)
{
    assert_ok(kiln_use_device(_i ? "level-zero" : "cpu"));
    const int64_t in_use = kiln_get_statistics().bytes_in_use;
    DLManagedTensor *tensor;
    kiln_scope scope = kiln_scope_open();
    assert_ok(kiln_to_dlpack(kiln_from_host(six, KILN_FLOAT32, KILN_SHAPE(2, 3)), &tensor));
    kiln_scope_close(scope);
    ck_assert_int_eq(tensor->dl_tensor.device.device_type, _i ? 14 : kDLOpenCL);
    ck_assert(tensor->dl_tensor.ndim == 2 && tensor->dl_tensor.shape[1] == 3);

    scope = kiln_scope_open();
    kiln_from_host((float[6]){0}, KILN_FLOAT32, KILN_SHAPE(6));
    assert_values(kiln_from_dlpack(tensor, NULL), 0, 1, 2, 3, 4, 5);
    kiln_scope_close(scope);
    assert_ok(kiln_synchronize(NULL));
    ck_assert_int_eq(kiln_get_statistics().bytes_in_use, in_use);
}
END_TEST

START_TEST(host_tensors_hold_the_values)
{
    const int64_t length = _i ? 1 << 20 : 10;
    DLManagedTensor *tensor;
    assert_ok(kiln_to_host_dlpack(kiln_arange(0, length, 1, .dtype = KILN_INT32), &tensor));
    const DLTensor *host = &tensor->dl_tensor;
    ck_assert(host->device.device_type == kDLCPU && host->dtype.code == kDLInt);
    ck_assert_int_eq(((const int32_t *)host->data)[length - 1], length - 1);
    tensor->deleter(tensor);
    assert_fails(kiln_to_host_dlpack(kiln_error_array(KILN_ERROR_SHAPE, "earlier"), &tensor),
                 KILN_ERROR_SHAPE, "earlier");
}
END_TEST

/* ---- Level Zero, in a context and a list that are the test's own ---- */

struct host_program {
    kiln_level_zero_handles handles;
    ze_command_list_handle_t list;
    ze_event_pool_handle_t pool;
    ze_event_handle_t events[3];
    float *memory;
};

static void begin_level_zero(struct host_program *state)
{
    kiln_level_zero_handles *handles = &state->handles;
    assert_ok(kiln_get_level_zero_handles(kiln_find_device("level-zero"), handles));
    const ze_context_desc_t context = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    const ze_command_queue_desc_t queue = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    const ze_device_mem_alloc_desc_t memory = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    const ze_event_pool_desc_t pool = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                       ZE_EVENT_POOL_FLAG_HOST_VISIBLE, COUNT_OF(state->events)};
    assert_ze(level_zero.zeContextCreate(handles->driver, &context, &handles->context));
    assert_ze(level_zero.zeCommandListCreateImmediate(handles->context, handles->device, &queue,
                                                      &state->list));
    assert_ze(level_zero.zeMemAllocDevice(handles->context, &memory, sizeof six, 0, handles->device,
                                          (void **)&state->memory));
    assert_ze(level_zero.zeEventPoolCreate(handles->context, &pool, 0, NULL, &state->pool));
    for (uint32_t i = 0; i < COUNT_OF(state->events); i++) {
        const ze_event_desc_t event = {ZE_STRUCTURE_TYPE_EVENT_DESC, .index = i};
        assert_ze(level_zero.zeEventCreate(state->pool, &event, &state->events[i]));
    }
}

/* The test driver aborts if Kiln still has anything in the context. */
static void end_level_zero(const struct host_program *state)
{
    for (size_t i = 0; i < COUNT_OF(state->events); i++)
        assert_ze(level_zero.zeEventDestroy(state->events[i]));
    assert_ze(level_zero.zeEventPoolDestroy(state->pool));
    assert_ze(level_zero.zeMemFree(state->handles.context, state->memory));
    assert_ze(level_zero.zeCommandListDestroy(state->list));
    assert_ze(level_zero.zeContextDestroy(state->handles.context));
}

START_TEST(level_zero_events_order_work_both_ways_in_the_callers_context)
{
    struct host_program state;
    begin_level_zero(&state);
    kiln_device *guest = kiln_device_from_level_zero(&state.handles);
    assert_ok(kiln_set_device(guest));
    const kiln_scope scope = kiln_scope_open();
    const void *output;
    float result[4] = {0};

    assert_ze(level_zero.zeCommandListAppendMemoryCopy(state.list, state.memory, six, sizeof six,
                                                       state.events[0], 0, NULL));
    assert_ok(kiln_after_level_zero_event(NULL, state.events[0]));
    kiln_array *inner =
        kiln_wrap_level_zero(state.memory + 1, KILN_FLOAT32, KILN_SHAPE(4), COUNTED);
    assert_ok(kiln_get_level_zero_address(kiln_add(inner, 1), &output));
    assert_ok(kiln_record_level_zero_event(NULL, state.events[1]));
    assert_ze(level_zero.zeCommandListAppendMemoryCopy(state.list, result, output, sizeof result,
                                                       state.events[2], 1, &state.events[1]));
    assert_ze(level_zero.zeEventHostSynchronize(state.events[2], UINT64_MAX));
    ck_assert(result[0] == 2 && result[3] == 5);

    assert_error(kiln_wrap_level_zero(state.memory + 1, KILN_FLOAT32, KILN_SHAPE(6)),
                 KILN_ERROR_SHAPE, "the memory has 20");
    assert_error(kiln_wrap_level_zero(six, KILN_FLOAT32, KILN_SHAPE(6)), KILN_ERROR_DEVICE,
                 "in no allocation");
    kiln_scope_close(scope);
    assert_ok(kiln_close_device(guest));
    ck_assert_int_eq(releases, 1);
    end_level_zero(&state);
}
END_TEST

Suite *test_suite(void)
{
    prepare_both_runtimes();
    Suite *suite = suite_create("interop");
    TCase *tests = test_case(suite, "opencl");
    tcase_add_checked_fixture(tests, enter_opencl, NULL);
    tcase_add_test(tests, a_queue_is_one_device_and_must_be_in_order);
    tcase_add_test(tests, a_wrapped_buffer_is_never_written_and_is_given_back);
    tcase_add_test(tests, offsets_and_strides_are_followed_and_checked);
    tcase_add_test(tests, a_buffer_that_was_handed_out_is_not_updated_in_place);
    tcase_add_test(tests, opencl_events_order_work_both_ways);
    tcase_add_test(tests, queues_of_one_context_share_arrays_without_a_copy);

    tests = test_case(suite, "host");
    tcase_add_checked_fixture(tests, enter_cpu, NULL);
    tcase_add_loop_test(tests, host_memory_is_used_where_it_lies, 0, 2);
    tcase_add_loop_test(tests, a_strided_host_tensor_is_wrapped_or_else_copied, 0, 2);
    tcase_add_test(tests, bad_tensors_are_refused_and_deleted);
    tcase_add_loop_test(tests, an_exported_tensor_outlives_its_array_and_comes_back, 0, 2);
    tcase_add_loop_test(tests, host_tensors_hold_the_values, 0, 2);
    tcase_add_test(tests, level_zero_events_order_work_both_ways_in_the_callers_context);
    return suite;
}
