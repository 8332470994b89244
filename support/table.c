#include "support/table.h"

#include "support/hash.h"

#include <string.h>

struct table_entry {
    struct table_entry *next;
    uint64_t hash;
    size_t key_bytes;
    void *value;
    char key[];
};

static void link_entry(struct table *table, struct table_entry *entry)
{
    struct table_entry **bucket = &table->buckets[entry->hash & (table->bucket_count - 1)];
    entry->next = *bucket;
    *bucket = entry;
}

static void grow(struct table *table)
{
    const struct table old = *table;
    table->bucket_count = old.bucket_count > 0 ? old.bucket_count * 4 : 32;
    table->buckets = ARENA_NEW(table->arena, struct table_entry *, table->bucket_count);
    for (size_t i = 0; i < old.bucket_count; i++) {
        for (struct table_entry *entry = old.buckets[i], *next; entry; entry = next) {
            next = entry->next;
            link_entry(table, entry);
        }
    }
}

void **table_slot(struct table *table, const void *key, size_t key_bytes)
{
    if (table->count >= table->bucket_count)
        grow(table);
    const uint64_t hash = hash_bytes(key, key_bytes);
    struct table_entry *entry = table->buckets[hash & (table->bucket_count - 1)];
    for (; entry; entry = entry->next) {
        if (entry->hash == hash && entry->key_bytes == key_bytes &&
            memcmp(entry->key, key, key_bytes) == 0)
            return &entry->value;
    }
    entry = arena_allocate(table->arena, sizeof *entry + key_bytes);
    entry->hash = hash;
    entry->key_bytes = key_bytes;
    memcpy(entry->key, key, key_bytes);
    link_entry(table, entry);
    table->count++;
    return &entry->value;
}
