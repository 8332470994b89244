/* A hash table from byte strings to pointers, in an arena. Keys are compared whole, so a struct
 * that serves as a key must have no padding. Start one as `{.arena = arena}`. */
#ifndef SUPPORT_TABLE_H
#define SUPPORT_TABLE_H

#include "support/arena.h"

struct table {
    struct arena *arena;
    struct table_entry **buckets;
    size_t bucket_count;
    size_t count;
};

/* Where the key's value is kept, for as long as the table lives. A new key's value is NULL. */
void **table_slot(struct table *table, const void *key, size_t key_bytes);

#endif
