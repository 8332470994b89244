/* Memory for one compilation, freed all at once.
 *
 * Allocation never returns NULL. When the host runs out it jumps back to arena_run(), so the
 * planner, the skeletons and the printers need no checks. Code that runs under an arena must
 * therefore hold no lock, and own nothing outside the arena, while it allocates.
 */
#ifndef SUPPORT_ARENA_H
#define SUPPORT_ARENA_H

#include "support/error.h"

struct arena;

/* Calls `work` with a new arena, and frees the arena afterwards. */
kiln_status arena_run(kiln_status (*work)(struct arena *arena, void *context), void *context);
/* Leaves `work` at once: arena_run() returns `status`, which error_set() has already described. */
_Noreturn void arena_abandon(struct arena *arena, kiln_status status);

/* Zeroed, and aligned for any type. */
void *arena_allocate(struct arena *arena, size_t bytes);
void *arena_copy(struct arena *arena, const void *data, size_t bytes);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
/* Returns `items`, or a larger copy, with room for one item more than `count`. */
void *arena_make_room(struct arena *arena, void *items, size_t count, size_t *capacity,
                      size_t item_bytes);

#define ARENA_NEW(arena, type, count) ((type *)arena_allocate(arena, sizeof(type) * (count)))

/* A growing list in an arena. All zero is empty. */
#define LIST_OF(type)                                                                              \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* The item must not be an expression that itself appends to the list. */
#define LIST_APPEND(arena, list, ...)                                                              \
    do {                                                                                           \
        (list).items = arena_make_room(arena, (list).items, (list).count, &(list).capacity,        \
                                       sizeof(__typeof__(*(list).items)));                         \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

#endif
