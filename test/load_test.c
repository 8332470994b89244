/* Long loops, many threads and huge arrays. */
#include "support/integers.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>

static int64_t kernels_made(void)
{
    const kiln_statistics statistics = kiln_get_statistics();
    return statistics.compiles + statistics.disk_hits;
}

static kiln_array *step_of(kiln_array *x)
{
    return kiln_add(kiln_multiply(x, 3), 1);
}

static uint32_t after_steps(uint32_t x, int steps)
{
    while (steps-- > 0)
        x = x * 3 + 1;
    return x;
}

typedef void carrier(kiln_array **state, kiln_array *next);

static void keep_and_release(kiln_array **state, kiln_array *next)
{
    kiln_keep(next);
    kiln_release(*state);
    *state = next;
}

/* With kiln_set, and with bare references. */
START_TEST(a_million_steps_run_in_flat_memory)
{
    enum {
        STEPS = 1000000
    };
    carrier *carry = _i == 0 ? kiln_set : keep_and_release;
    const int64_t kernels = kernels_made();
    size_t early_bytes = 0;
    kiln_array *x = kiln_keep(kiln_from_host((uint32_t[]){1, 2}, KILN_UINT32, KILN_SHAPE(2)));
    for (int step = 0; step < STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        carry(&x, step_of(x));
        kiln_scope_close(scope);
        if (step == STEPS / 10)
            early_bytes = mallinfo2().uordblks;
    }
    ck_assert_uint_le(mallinfo2().uordblks, early_bytes + (16 << 20));
    assert_values(x, after_steps(1, STEPS), after_steps(2, STEPS));
    ck_assert_int_lt(kernels_made() - kernels, 10);
    kiln_release(x);
}
END_TEST

static bool at_random(int step)
{
    return sample_bits(0, step) % 2;
}

static bool rarely(int step)
{
    return sample_bits(0, step) % 300 == 0;
}

static bool every_hundredth(int step)
{
    return step % 100 == 0;
}

static const struct irregular_loop {
    bool (*adds)(int step);
    carrier *carry;
    int64_t length;
} irregular_loops[] = {
    {at_random, kiln_set, 1}, {at_random, kiln_set, 100000},  {at_random, keep_and_release, 1},
    {rarely, kiln_set, 1},    {every_hundredth, kiln_set, 1}, {rarely, keep_and_release, 1},
};

START_TEST(a_loop_that_branches_compiles_few_kernels)
{
    const struct irregular_loop loop = irregular_loops[_i];
    kiln_array *x = kiln_keep(kiln_ones(KILN_SHAPE(loop.length), .dtype = KILN_UINT32));
    const int64_t kernels = kernels_made();
    uint32_t expected = 1;
    for (int step = 0; step < 5000; step++) {
        const kiln_scope scope = kiln_scope_open();
        loop.carry(&x, loop.adds(step) ? kiln_add(x, step) : step_of(x));
        kiln_scope_close(scope);
        expected = loop.adds(step) ? expected + step : after_steps(expected, 1);
    }
    assert_values(kiln_slice(x, KILN_AT(-1)), expected);
    ck_assert_int_lt(kernels_made() - kernels, 10);
    kiln_release(x);
}
END_TEST

START_TEST(a_loop_that_settles_is_fused_again)
{
    kiln_array *x = kiln_keep(kiln_ones(KILN_SHAPE(1), .dtype = KILN_UINT32));
    int64_t launches = 0;
    for (int step = 0; step < 3000; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&x, step < 1000 && at_random(step) ? kiln_add(x, step) : step_of(x));
        kiln_scope_close(scope);
        if (step == 2000)
            launches = kiln_get_statistics().launches;
    }
    ck_assert_int_lt(kiln_get_statistics().launches - launches, 50);
    kiln_release(x);
}
END_TEST

START_TEST(a_loop_that_records_a_series_compiles_few_kernels)
{
    enum {
        STEPS = 2000
    };
    kiln_array *x = kiln_keep(kiln_ones(KILN_SHAPE(1), .dtype = KILN_UINT32));
    kiln_array *series = kiln_keep(kiln_zeros(KILN_SHAPE(100000), .dtype = KILN_UINT32));
    const int64_t kernels = kernels_made();
    for (int step = 0; step < STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&x, step_of(x));
        kiln_set(&series, kiln_assign(series, x, KILN_RANGE(step, step + 1)));
        kiln_scope_close(scope);
    }
    assert_values(kiln_slice(series, KILN_RANGE(STEPS - 1, STEPS + 1)), after_steps(1, STEPS), 0);
    ck_assert_int_lt(kernels_made() - kernels, 10);
    kiln_release(x);
    kiln_release(series);
}
END_TEST

/* The state is cut before the total, which still reads each of its former values. */
START_TEST(a_running_total_keeps_few_states_alive)
{
    enum {
        LENGTH = 100000,
        STEPS = 100
    };
    kiln_reset_peak_bytes();
    const int64_t before = kiln_get_statistics().bytes_in_use;
    kiln_array *x = kiln_keep(kiln_ones(KILN_SHAPE(LENGTH), .dtype = KILN_UINT32));
    kiln_array *total = kiln_keep(kiln_zeros(KILN_SHAPE(1), .dtype = KILN_UINT32));
    assert_ok(kiln_eval(x));
    uint32_t expected = 0;
    for (int step = 1; step <= STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&x, step_of(step_of(step_of(x))));
        kiln_set(&total, kiln_add(total, kiln_max(x)));
        kiln_scope_close(scope);
        expected += after_steps(1, 3 * step);
    }
    assert_values(total, expected);
    ck_assert_int_le(kiln_get_statistics().peak_bytes - before, 6 * sizeof(uint32_t) * LENGTH);
    kiln_release(x);
    kiln_release(total);
}
END_TEST

START_TEST(two_fields_are_cut_together)
{
    const int64_t kernels = kernels_made();
    kiln_array *u = kiln_keep(kiln_from_host((uint32_t[]){1}, KILN_UINT32, KILN_SHAPE(1)));
    kiln_array *v = kiln_keep(kiln_from_host((uint32_t[]){2}, KILN_UINT32, KILN_SHAPE(1)));
    uint32_t host_u = 1;
    uint32_t host_v = 2;
    for (int step = 0; step < 20000; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_array *next_u = kiln_add(u, v);
        kiln_array *next_v = kiln_bitwise_xor(u, kiln_add(v, v));
        kiln_set(&u, next_u);
        kiln_set(&v, next_v);
        kiln_scope_close(scope);
        const uint32_t old_u = host_u;
        host_u += host_v;
        host_v = old_u ^ (host_v + host_v);
    }
    assert_values(u, host_u);
    assert_values(v, host_v);
    ck_assert_int_lt(kernels_made() - kernels, 10);
    kiln_release(u);
    kiln_release(v);
}
END_TEST

START_TEST(a_watched_loop_does_not_replay_its_history)
{
    const int64_t kernels = kernels_made();
    kiln_array *x = kiln_keep(kiln_from_host((float[]){0.5F, 1}, KILN_FLOAT32, KILN_SHAPE(2)));
    double top = 0;
    for (int step = 0; step < 200; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_set(&x, kiln_cos(x));
        assert_ok(kiln_to_double(kiln_max(x), &top));
        kiln_scope_close(scope);
    }
    ck_assert_double_eq_tol(top, 0.7390851, 1e-5);
    ck_assert_int_lt(kernels_made() - kernels, 6);
    kiln_release(x);
}
END_TEST

START_TEST(fresh_arrays_do_not_pile_up)
{
    enum {
        LENGTH = 4 << 20,
        STEPS = 20
    };
    float *ones = malloc(sizeof(float) * LENGTH);
    for (int i = 0; i < LENGTH; i++)
        ones[i] = 1;
    kiln_reset_peak_bytes();
    const int64_t before = kiln_get_statistics().bytes_in_use;
    kiln_array *total = kiln_keep(kiln_zeros(KILN_SHAPE(LENGTH), .dtype = KILN_FLOAT32));
    for (int step = 0; step < STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_array *fresh = kiln_from_host(ones, KILN_FLOAT32, KILN_SHAPE(LENGTH));
        kiln_set(&total, kiln_add(total, kiln_multiply(fresh, 2)));
        kiln_scope_close(scope);
    }
    free(ones);
    assert_values(kiln_slice(total, KILN_AT(-1)), 2 * STEPS);
    ck_assert_int_le(kiln_get_statistics().peak_bytes - before, 6 * sizeof(float) * LENGTH);
    kiln_release(total);
}
END_TEST

enum {
    THREADS = 8,
    ROUNDS = 50,
    SHARED_LENGTH = 1000
};

struct worker {
    pthread_t thread;
    kiln_array *const *shared;
    int number;
    int64_t totals[ROUNDS];
};

static void run_workers(struct worker *workers, void *(*task)(void *), kiln_array *const *shared)
{
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (struct worker){.shared = shared, .number = i};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, task, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
}

/* The shared arrays are lazy, and whichever thread comes first evaluates each under the others. */
static void *work(void *context)
{
    struct worker *worker = context;
    for (int round = 0; round < ROUNDS; round++) {
        const kiln_scope scope = kiln_scope_open();
        kiln_array *mine = kiln_sum(kiln_add(worker->shared[round], worker->number));
        if (round % THREADS == worker->number)
            kiln_eval(worker->shared[round]);
        kiln_to_int64(mine, &worker->totals[round]);
        kiln_scope_close(scope);
    }
    return NULL;
}

START_TEST(threads_get_the_serial_answers)
{
    kiln_array *shared[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        shared[round] = kiln_multiply(kiln_arange(0, SHARED_LENGTH, 1), round);
    struct worker workers[THREADS];
    run_workers(workers, work, shared);
    for (int i = 0; i < THREADS; i++) {
        for (int64_t round = 0; round < ROUNDS; round++)
            ck_assert_int_eq(workers[i].totals[round],
                             (round * (SHARED_LENGTH - 1) + 2L * i) * SHARED_LENGTH / 2);
    }
}
END_TEST

enum {
    BRANCH_STEPS = 700
};

static kiln_array *after_branches(kiln_array *start, carrier *carry)
{
    kiln_array *x = kiln_keep(start);
    for (int step = 0; step < BRANCH_STEPS; step++) {
        const kiln_scope scope = kiln_scope_open();
        carry(&x, at_random(step) ? kiln_add(x, step) : step_of(x));
        kiln_scope_close(scope);
    }
    return x;
}

static void *go_on_from_shared(void *context)
{
    struct worker *worker = context;
    kiln_array *x =
        after_branches(worker->shared[0], worker->number % 2 ? kiln_set : keep_and_release);
    kiln_to_int64(x, &worker->totals[0]);
    kiln_release(x);
    return NULL;
}

/* Their loops begin with one lazy history, which each of them cuts. */
START_TEST(threads_cut_a_shared_history)
{
    kiln_array *one = kiln_ones(KILN_SHAPE(1), .dtype = KILN_UINT32);
    kiln_array *start = after_branches(one, keep_and_release);
    uint32_t expected = 1;
    for (int i = 0; i < 2 * BRANCH_STEPS; i++) {
        const int step = i % BRANCH_STEPS;
        expected = at_random(step) ? expected + step : after_steps(expected, 1);
    }
    struct worker workers[THREADS];
    run_workers(workers, go_on_from_shared, &start);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(workers[i].totals[0], expected);
    kiln_release(start);
}
END_TEST

START_TEST(positions_past_32_bits)
{
    const int64_t length = (INT64_C(1) << 33) + 6;
    kiln_array *all = kiln_reshape(kiln_arange(0, length, 1), KILN_SHAPE(2, -1));
    kiln_array *flat = kiln_reshape(kiln_matrix_transpose(all), KILN_SHAPE(-1));
    kiln_array *end = kiln_slice(kiln_roll(flat, KILN_LIST(1)), KILN_FROM(-3));
    const double last = (double)length - 1;
    assert_values(end, last / 2 - 1.5, last - 1, last / 2 - 0.5);
}
END_TEST

/* It takes 4 GiB and some seconds, so it runs when KILN_TEST_HUGE is set. */
START_TEST(a_stored_array_past_32_bits)
{
    const int64_t length = (INT64_C(1) << 32) + 1000;
    kiln_array *bytes =
        kiln_astype(kiln_bitwise_right_shift(kiln_arange(0, length, 1), 25), KILN_UINT8);
    assert_ok(kiln_eval(bytes));
    assert_values(kiln_slice(bytes, KILN_RANGE(-1001, -999)), 127, 128);
    assert_values(kiln_count_nonzero(bytes), (double)(length - (1 << 25)));
    assert_values(kiln_argmax(bytes), 0x1p32);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("load");
    TCase *loops = test_case(suite, "loops");
    tcase_add_loop_test(loops, a_million_steps_run_in_flat_memory, 0, 2);
    tcase_add_loop_test(loops, a_loop_that_branches_compiles_few_kernels, 0,
                        COUNT_OF(irregular_loops));
    tcase_add_test(loops, a_loop_that_settles_is_fused_again);
    tcase_add_test(loops, a_loop_that_records_a_series_compiles_few_kernels);
    tcase_add_test(loops, a_running_total_keeps_few_states_alive);
    tcase_add_test(loops, two_fields_are_cut_together);
    tcase_add_test(loops, a_watched_loop_does_not_replay_its_history);
    tcase_add_test(loops, fresh_arrays_do_not_pile_up);
    TCase *threads = test_case(suite, "threads");
    tcase_add_test(threads, threads_get_the_serial_answers);
    tcase_add_test(threads, threads_cut_a_shared_history);
    TCase *huge = test_case(suite, "huge");
    tcase_add_test(huge, positions_past_32_bits);
    if (getenv("KILN_TEST_HUGE"))
        tcase_add_test(huge, a_stored_array_past_32_bits);
    return suite;
}
