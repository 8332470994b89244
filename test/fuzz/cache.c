/* What the cache's reader accepts lies inside the file, and no longer passes once it is changed. */
#include "test/fuzz/fuzz.h"

#include "runtime/disk_cache.h"
#include "support/hash.h"

#include <string.h>

static void check_entry(struct bytes file)
{
    struct bytes key;
    struct bytes binary;
    if (!disk_cache_parse(file, &key, &binary))
        return;
    char *start = file.data;
    PROMISE((char *)key.data >= start && key.count <= file.count && binary.count <= file.count);
    PROMISE((char *)key.data + key.count <= (char *)binary.data);
    PROMISE((char *)binary.data + binary.count <= start + file.count);

    PROMISE(!disk_cache_parse((struct bytes){start, file.count - 1}, &key, &binary));
    start[hash_bytes(start, file.count) % file.count] ^= 1;
    PROMISE(!disk_cache_parse(file, &key, &binary));
}

/* A fuzzer cannot guess the checksum that opens an entry, so a second try has the right one. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    char *copy = malloc(size);
    PROMISE(copy);
    check_entry((struct bytes){memcpy(copy, data, size), size});
    if (size > sizeof(uint64_t)) {
        const uint64_t checksum = hash_bytes(copy + sizeof checksum, size - sizeof checksum);
        memcpy(copy, &checksum, sizeof checksum);
        check_entry((struct bytes){copy, size});
    }
    free(copy);
    return 0;
}
