/* Arrays on the heap that grow, for what outlives an arena. */
#ifndef SUPPORT_GROWTH_H
#define SUPPORT_GROWTH_H

#include <stdbool.h>
#include <stddef.h>

/* `items` is the address of the array's pointer. On failure the array is as it was. */
bool heap_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes);

/* Makes room for `more` items in a LIST_OF() that lives on the heap. False if there is none. */
#define HEAP_RESERVE(list, more)                                                                   \
    ((list).count + (more) <= (list).capacity ||                                                   \
     heap_grow(&(list).items, &(list).capacity, (list).count + (more),                             \
               sizeof(__typeof__(*(list).items))))

#endif
