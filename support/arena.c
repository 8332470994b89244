#include "support/arena.h"

#include <setjmp.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_BYTES = 60 * 1024
};

struct block {
    struct block *previous;
    max_align_t data[];
};

struct arena {
    struct block *blocks;
    char *next;
    size_t bytes_left;
    jmp_buf exit;
    kiln_status status;
};

/* Apart from arena_run(), whose own variables a jump back into it would leave indeterminate. */
__attribute__((noinline)) static void
run_guarded(struct arena *arena, kiln_status (*work)(struct arena *, void *), void *context)
{
    if (setjmp(arena->exit) == 0)
        arena->status = work(arena, context);
}

kiln_status arena_run(kiln_status (*work)(struct arena *arena, void *context), void *context)
{
    struct arena arena = {0};
    run_guarded(&arena, work, context);
    while (arena.blocks) {
        struct block *block = arena.blocks;
        arena.blocks = block->previous;
        free(block);
    }
    return arena.status;
}

void arena_abandon(struct arena *arena, kiln_status status)
{
    arena->status = status;
    longjmp(arena->exit, 1);
}

static char *add_block(struct arena *arena, size_t bytes)
{
    struct block *block = malloc(sizeof *block + bytes);
    if (!block)
        arena_abandon(arena, error_out_of_memory());
    block->previous = arena->blocks;
    arena->blocks = block;
    return (char *)block->data;
}

void *arena_allocate(struct arena *arena, size_t bytes)
{
    if (bytes > SIZE_MAX / 2)
        arena_abandon(arena, error_out_of_memory());
    bytes = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (bytes > BLOCK_BYTES / 4)
        return memset(add_block(arena, bytes), 0, bytes);
    if (bytes > arena->bytes_left || !arena->next) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->bytes_left = BLOCK_BYTES;
    }
    char *memory = arena->next;
    arena->next += bytes;
    arena->bytes_left -= bytes;
    return memset(memory, 0, bytes);
}

void *arena_copy(struct arena *arena, const void *data, size_t bytes)
{
    void *copy = arena_allocate(arena, bytes);
    return bytes > 0 ? memcpy(copy, data, bytes) : copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);

    char *text = arena_allocate(arena, bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_bytes)
{
    if (count < *capacity)
        return items;
    *capacity = count > 0 ? count * 2 : 2;
    void *larger = arena_allocate(arena, *capacity * item_bytes);
    return count > 0 ? memcpy(larger, items, count * item_bytes) : larger;
}
