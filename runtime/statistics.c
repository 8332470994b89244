#include "runtime/statistics.h"

#include <kiln/device.h>
#include <stdatomic.h>
#include <time.h>

static _Atomic int64_t counters[COUNTER_COUNT];
static _Atomic int64_t bytes_in_use;
static _Atomic int64_t peak_bytes;

void statistics_add(enum counter counter, int64_t amount)
{
    counters[counter] += amount;
}

void statistics_use_bytes(int64_t bytes)
{
    const int64_t now = atomic_fetch_add(&bytes_in_use, bytes) + bytes;
    int64_t peak = peak_bytes;
    while (now > peak && !atomic_compare_exchange_weak(&peak_bytes, &peak, now))
        continue;
}

int64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

kiln_statistics kiln_get_statistics(void)
{
    return (kiln_statistics){
        .launches = counters[COUNTER_LAUNCHES],
        .compiles = counters[COUNTER_COMPILES],
        .disk_hits = counters[COUNTER_DISK_HITS],
        .allocations = counters[COUNTER_ALLOCATIONS],
        .bytes_in_use = bytes_in_use,
        .peak_bytes = peak_bytes,
        .host_waits = counters[COUNTER_HOST_WAITS],
        .compile_seconds = 1e-9 * (double)counters[COUNTER_COMPILE_NS],
    };
}

void kiln_reset_peak_bytes(void)
{
    peak_bytes = bytes_in_use;
}
