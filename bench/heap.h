/* Kiln's use of the host's heap. The linker sends its calls of the allocator to heap.c, but not
 * those of a driver, which would drown them. */
#ifndef BENCH_HEAP_H
#define BENCH_HEAP_H

#include <stdint.h>

struct heap {
    int64_t calls; /* that allocate */
    int64_t bytes, peak_bytes;
};

extern _Thread_local struct heap heap;

#endif
