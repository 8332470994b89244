/* Drivers' binaries on disk, shared by all of a user's processes.
 *
 * Nothing here can fail: whatever is wrong with a file or the folder is a miss. Drivers crash on a
 * damaged binary and run whatever is in a sound one, so an entry counts only if it belongs to this
 * user alone, holds the whole key, and matches its checksum.
 */
#ifndef RUNTIME_DISK_CACHE_H
#define RUNTIME_DISK_CACHE_H

#include <stdbool.h>
#include <stddef.h>

struct bytes {
    void *data;
    size_t count;
};

/* The caller frees the binary. */
bool disk_cache_load(struct bytes key, struct bytes *binary);
void disk_cache_store(struct bytes key, struct bytes binary);

/* Finds the key and the binary inside a file's bytes, if they are a sound entry. */
bool disk_cache_parse(struct bytes file, struct bytes *key, struct bytes *binary);

#endif
