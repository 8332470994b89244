/* The counters behind kiln_get_statistics(), and the host's clock. */
#ifndef RUNTIME_STATISTICS_H
#define RUNTIME_STATISTICS_H

#include <stdint.h>

enum counter {
    COUNTER_LAUNCHES,
    COUNTER_COMPILES,
    COUNTER_DISK_HITS,
    COUNTER_ALLOCATIONS,
    COUNTER_HOST_WAITS,
    COUNTER_COMPILE_NS,
    COUNTER_COUNT,
};

void statistics_add(enum counter counter, int64_t amount);
/* Negative for memory that is no longer in use. */
void statistics_use_bytes(int64_t bytes);

int64_t clock_ns(void);

#endif
