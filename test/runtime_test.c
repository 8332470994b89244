/* Buffers, launches, faults that follow the data, and host copies, on the current device. */
#include "test/runtime/probe.h"

#include "runtime/queue.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    COUNT = 1000,
    BYTES = COUNT * sizeof(uint32_t),
    MIB = 1 << 20,
};

static kiln_device *device;

static void open_device(void)
{
    assert_ok(device_current(&device));
}

/* ---- The pool ---- */

START_TEST(a_released_buffer_serves_the_next_of_about_its_size)
{
    struct buffer *buffer;
    assert_ok(buffer_allocate(device, MIB, &buffer));
    buffer_release(buffer);
    const kiln_statistics before = kiln_get_statistics();
    assert_ok(buffer_allocate(device, getenv("KILN_GUARD") ? MIB : MIB - 1000, &buffer));
    ck_assert_int_eq(kiln_get_statistics().allocations, before.allocations);
    ck_assert_int_eq(kiln_get_statistics().bytes_in_use, before.bytes_in_use + MIB);

    ck_assert(buffer_is_exclusive(buffer));
    buffer_retain(buffer);
    ck_assert(!buffer_is_exclusive(buffer));
    buffer_release(buffer);
    buffer_release(buffer);
    ck_assert_int_ge(kiln_get_memory_usage(device).bytes_pooled, MIB);
    assert_ok(kiln_trim_memory(device));
    ck_assert_int_eq(kiln_get_memory_usage(device).bytes_pooled, 0);
}
END_TEST

START_TEST(rounding_wastes_little_and_the_peak_is_kept)
{
    for (int64_t bytes = 1; bytes < 8 * MIB; bytes += bytes / 3 + 1) {
        struct buffer *buffer;
        kiln_reset_peak_bytes();
        const int64_t before = kiln_get_statistics().peak_bytes;
        assert_ok(buffer_allocate(device, bytes, &buffer));
        buffer_release(buffer);
        const int64_t taken = kiln_get_statistics().peak_bytes - before;
        ck_assert_int_ge(taken, bytes);
        ck_assert_int_le(taken, bytes + bytes / 32 + 64);
    }
}
END_TEST

START_TEST(the_pool_gives_way_to_a_memory_limit)
{
    struct buffer *first;
    struct buffer *second;
    assert_ok(kiln_trim_memory(device));
    assert_ok(kiln_set_memory_limit(4 * MIB));
    assert_ok(buffer_allocate(device, 3 * MIB, &first));
    assert_fails(buffer_allocate(device, 2 * MIB, &second), KILN_ERROR_MEMORY, "memory limit");
    buffer_release(first);
    assert_ok(buffer_allocate(device, 2 * MIB, &second));
    const kiln_memory_usage usage = kiln_get_memory_usage(device);
    ck_assert_int_le(usage.bytes_in_use + usage.bytes_pooled, usage.limit_bytes);
    assert_ok(buffer_allocate(device, MIB, &first));
    buffer_release(first);
    buffer_release(second);

    assert_ok(kiln_set_memory_limit(2 * MIB));
    assert_ok(buffer_allocate(device, MIB, &first));
    ck_assert_int_le(kiln_get_memory_usage(device).bytes_pooled, MIB);
    buffer_release(first);
    assert_ok(kiln_set_memory_limit(0));
    assert_fails(buffer_allocate(device, SIZE_MAX, &first), KILN_ERROR_MEMORY, "device memory");
}
END_TEST

START_TEST(sizes_that_never_return_do_not_pile_up)
{
    kiln_device *fresh = kiln_device_new_queue(device);
    for (size_t bytes = 4 * MIB; bytes < 16 * MIB; bytes += MIB / 2) {
        struct buffer *buffer;
        assert_ok(buffer_allocate(fresh, bytes, &buffer));
        buffer_release(buffer);
    }
    ck_assert_int_le(kiln_get_memory_usage(fresh).bytes_pooled, 80 * MIB);
    assert_ok(kiln_close_device(fresh));
}
END_TEST

/* ---- Launches ---- */

/* Enough to go round the ring of batches several times. */
static struct buffer *add_many_ones(struct buffer *buffer, uint32_t *added)
{
    for (*added = 0; *added < 3 * BATCH_COUNT * BATCH_FLAGS; ++*added) {
        struct buffer *next = probe_add(device, buffer, COUNT, 1);
        buffer_release(buffer);
        buffer = next;
    }
    return buffer;
}

START_TEST(a_long_chain_runs_in_order_in_two_buffers)
{
    const kiln_statistics before = kiln_get_statistics();
    uint32_t added;
    struct buffer *last = add_many_ones(probe_ramp(device, COUNT), &added);
    if (!getenv("KILN_GUARD") && !kiln_get_sync())
        ck_assert_int_eq(kiln_get_statistics().host_waits, before.host_waits);
    assert_ramp(last, COUNT, added);
    assert_launches(added);
    ck_assert_int_le(kiln_get_statistics().allocations - before.allocations, 2);
    buffer_release(last);
}
END_TEST

START_TEST(copies_count_as_launches_and_clears_do_not)
{
    struct buffer *from = probe_ramp(device, COUNT);
    struct buffer *to;
    uint32_t values[COUNT];
    assert_ok(buffer_allocate(device, BYTES, &to));
    assert_ok(buffer_copy(to, from, BYTES));
    assert_ok(buffer_clear(from, BYTES - sizeof(uint32_t)));
    assert_launches(1);
    assert_ramp(to, COUNT, 0);
    assert_ok(buffer_read(from, values, BYTES));
    ck_assert_uint_eq(values[COUNT - 2], 0);
    ck_assert_uint_eq(values[COUNT - 1], COUNT - 1);
    buffer_release(from);
    buffer_release(to);
}
END_TEST

START_TEST(a_check_spoils_what_follows_from_it_and_nothing_else)
{
    struct buffer *input = probe_ramp(device, COUNT);
    struct buffer *before = probe_add(device, input, COUNT, 1);
    struct buffer *bad = probe_add(device, input, COUNT, PROBE_BAD_STEP);
    struct buffer *copy;
    assert_ok(buffer_allocate(device, BYTES, &copy));
    assert_ok(buffer_copy(copy, bad, BYTES));
    /* This one takes over the bad buffer's memory while its launch is still in flight. */
    buffer_release(bad);
    struct buffer *after = probe_add(device, input, COUNT, 2);
    uint32_t added;
    struct buffer *descendant = add_many_ones(copy, &added);

    uint32_t values[COUNT];
    assert_fails(buffer_read(descendant, values, BYTES), KILN_ERROR_INDEX, "out of range");
    assert_fails(buffer_read(descendant, NULL, 0), KILN_ERROR_INDEX, "in kernel probe");
    assert_ramp(before, COUNT, 1);
    assert_ramp(after, COUNT, 2);
    /* Every flag is used again, and must have been cleared. */
    struct buffer *clean = add_many_ones(input, &added);
    assert_ramp(clean, COUNT, added);
    buffer_release(before);
    buffer_release(after);
    buffer_release(descendant);
    buffer_release(clean);
}
END_TEST

/* Returns `shared` if all went well. Check's assertions are for the main thread only. */
static void *count_from_shared(void *shared)
{
    const uint32_t own_step = (uint32_t)gettid();
    bool is_right = true;
    for (uint32_t step = own_step; is_right && step < own_step + 100; step++) {
        struct buffer *sum = NULL;
        uint32_t values[2];
        is_right = buffer_allocate(device, BYTES, &sum) == KILN_OK &&
                   probe_launch(device, sum, shared, COUNT, step + PROBE_BAD_STEP) == KILN_OK &&
                   (step % 10 != 0 || (buffer_read(sum, values, sizeof values) == KILN_OK &&
                                       values[1] == step + PROBE_BAD_STEP + 1));
        buffer_release(sum);
    }
    return is_right ? shared : NULL;
}

START_TEST(threads_share_a_kernel_and_a_buffer)
{
    struct buffer *shared = probe_ramp(device, COUNT);
    pthread_t threads[8];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, count_from_shared, shared), 0);
    int right = 0;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *result;
        pthread_join(threads[i], &result);
        right += result == shared;
    }
    ck_assert_int_eq(right, COUNT_OF(threads));
    buffer_release(shared);
}
END_TEST

START_TEST(code_that_does_not_build_gives_the_drivers_log)
{
    static const char code[] = "kernel void broken(global int *x) { *x = no_such_name; }";
    const struct kernel_source source = {LANGUAGE_OPENCL_C, code, sizeof code, "broken", 1, code,
                                         sizeof code - 1,   0};
    struct kernel *kernel;
    kiln_device *opencl = kiln_find_device("opencl");
    assert_fails(kernel_build(opencl, &source, &kernel), KILN_ERROR_DEVICE, "no_such_name");
    ck_assert_ptr_null(kernel_find(opencl, &source));
}
END_TEST

/* ---- Host copies ---- */

/* A queue on the current device that copies as if across a bus. */
static kiln_device *discrete_queue(void)
{
    const char *given = getenv("KILN_TARGET");
    char *target = strdup(given ? given : "");
    setenv("KILN_TARGET", "discrete", true);
    kiln_device *queue = kiln_device_new_queue(device);
    setenv("KILN_TARGET", target, true);
    free(target);
    ck_assert(!kiln_get_device_info(queue)->shares_host_memory);
    return queue;
}

START_TEST(copies_of_every_size_arrive_whole)
{
    const uint32_t small = BATCH_WRITE_BYTES / sizeof(uint32_t);
    const uint32_t counts[] = {1, small - 1, small, small + 1, 2 * MIB, 7 * MIB + 3};
    kiln_device *queue = _i ? discrete_queue() : kiln_device_new_queue(device);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct buffer *buffer = probe_ramp(queue, counts[i]);
        assert_ramp(buffer, counts[i], 0);
        buffer_release(buffer);
    }
    assert_ok(kiln_close_device(queue));
}
END_TEST

START_TEST(many_small_writes_keep_their_own_bytes)
{
    struct buffer *buffers[2 * BATCH_COUNT * BATCH_OPERATIONS];
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
        assert_ok(buffer_allocate(device, sizeof i, &buffers[i]));
        assert_ok(buffer_write(buffers[i], &i, sizeof i));
    }
    for (uint32_t i = 0; i < COUNT_OF(buffers); i++) {
        assert_ramp(buffers[i], 1, i);
        buffer_release(buffers[i]);
    }
}
END_TEST

START_TEST(pinned_memory_is_copied_in_one_piece)
{
    const uint32_t count = 3 * MIB;
    kiln_device *queue = discrete_queue();
    uint32_t *pinned = kiln_allocate_host(queue, (count + 1) * sizeof *pinned);
    struct buffer *buffer = probe_ramp(queue, count);
    const int64_t waits = kiln_get_statistics().host_waits;
    assert_ok(buffer_read(buffer, pinned + 1, count * sizeof *pinned));
    ck_assert_int_eq(kiln_get_statistics().host_waits, waits + 1);
    ck_assert_uint_eq(pinned[count], count - 1);
    buffer_release(buffer);

    assert_fails(kiln_close_device(queue), KILN_ERROR_ARGUMENT, "still in use");
    assert_fails(kiln_free_host(pinned + 1), KILN_ERROR_ARGUMENT, "not from kiln_allocate_host");
    assert_ok(kiln_free_host(pinned));
    assert_ok(kiln_free_host(NULL));
    ck_assert_ptr_null(kiln_allocate_host(queue, SIZE_MAX));
    assert_ok(kiln_close_device(queue));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("runtime");
    TCase *tests = test_case(suite, "runtime");
    tcase_add_checked_fixture(tests, open_device, NULL);
    tcase_add_test(tests, a_released_buffer_serves_the_next_of_about_its_size);
    tcase_add_test(tests, rounding_wastes_little_and_the_peak_is_kept);
    tcase_add_test(tests, the_pool_gives_way_to_a_memory_limit);
    tcase_add_test(tests, sizes_that_never_return_do_not_pile_up);
    tcase_add_test(tests, a_long_chain_runs_in_order_in_two_buffers);
    tcase_add_test(tests, copies_count_as_launches_and_clears_do_not);
    tcase_add_test(tests, a_check_spoils_what_follows_from_it_and_nothing_else);
    tcase_add_test(tests, threads_share_a_kernel_and_a_buffer);
    tcase_add_test(tests, code_that_does_not_build_gives_the_drivers_log);
    tcase_add_loop_test(tests, copies_of_every_size_arrive_whole, 0, 2);
    tcase_add_test(tests, many_small_writes_keep_their_own_bytes);
    tcase_add_test(tests, pinned_memory_is_copied_in_one_piece);
    return suite;
}
