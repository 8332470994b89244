#include "support/growth.h"

#include <stdlib.h>
#include <string.h>

bool heap_grow(void *items, size_t *capacity, size_t needed, size_t item_bytes)
{
    void *array;
    memcpy(&array, items, sizeof array);
    array = reallocarray(array, 2 * needed, item_bytes);
    if (!array)
        return false;
    memcpy(items, &array, sizeof array);
    *capacity = 2 * needed;
    return true;
}
