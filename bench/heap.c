#include "bench/heap.h"

#include <malloc.h>

_Thread_local struct heap heap;

static void *counted(void *memory)
{
    heap.calls++;
    heap.bytes += (int64_t)malloc_usable_size(memory);
    if (heap.bytes > heap.peak_bytes)
        heap.peak_bytes = heap.bytes;
    return memory;
}

static void *uncounted(void *memory)
{
    heap.bytes -= (int64_t)malloc_usable_size(memory);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *memory, size_t bytes);
void *__real_aligned_alloc(size_t alignment, size_t bytes);
void __real_free(void *memory);

void *__wrap_malloc(size_t bytes)
{
    return counted(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return counted(__real_calloc(count, bytes));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    return counted(__real_realloc(uncounted(memory), bytes));
}

void *__wrap_aligned_alloc(size_t alignment, size_t bytes)
{
    return counted(__real_aligned_alloc(alignment, bytes));
}

void __wrap_free(void *memory)
{
    __real_free(uncounted(memory));
}
/* NOLINTEND(bugprone-reserved-identifier) */
