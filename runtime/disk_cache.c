#include "runtime/disk_cache.h"

#include "runtime/settings.h"
#include "support/hash.h"
#include "support/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* An entry is HASH.kiln: this header, the key, then the binary. */
struct header {
    uint64_t checksum; /* of all that follows it */
    char format[8];
    uint64_t key_bytes;
    uint64_t binary_bytes;
};

static const char format[8] = "kiln 1\n";
static const char suffix[] = ".kiln";

enum {
    HASH_DIGITS = 16,
    ENTRY_NAME_BYTES = 32,
    /* An unfinished file this old was left by a process that died. */
    ABANDONED_SECONDS = 3600,
};

static bool entry_path(char path[PATH_MAX], const char *folder, struct bytes key, const char *tail)
{
    return folder && snprintf(path, PATH_MAX, "%s/%016" PRIx64 "%s%s", folder,
                              hash_bytes(key.data, key.count), suffix, tail) < PATH_MAX;
}

static uint64_t checksum(struct bytes file)
{
    return hash_bytes((char *)file.data + sizeof(uint64_t), file.count - sizeof(uint64_t));
}

/* ---- Loading ---- */

bool disk_cache_parse(struct bytes file, struct bytes *key, struct bytes *binary)
{
    struct header header;
    if (file.count < sizeof header)
        return false;
    memcpy(&header, file.data, sizeof header);
    const size_t rest = file.count - sizeof header;
    if (memcmp(header.format, format, sizeof format) != 0 || header.key_bytes >= rest ||
        header.binary_bytes != rest - header.key_bytes || header.checksum != checksum(file))
        return false;
    *key = (struct bytes){(char *)file.data + sizeof header, header.key_bytes};
    *binary = (struct bytes){(char *)key->data + key->count, header.binary_bytes};
    return true;
}

static bool is_private(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

static struct bytes read_private_file(const char *path)
{
    struct bytes file = {0};
    /* Without O_NONBLOCK, a pipe in the entry's place would hang the open. */
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0)
        return file;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && is_private(&status) && status.st_size > 0 &&
        status.st_size <= setting_cache_limit() && (file.data = malloc(status.st_size))) {
        const ssize_t count = read(descriptor, file.data, status.st_size);
        file.count = count > 0 ? (size_t)count : 0;
        /* The least recently used entries go first. */
        futimens(descriptor, NULL);
    }
    close(descriptor);
    return file;
}

bool disk_cache_load(struct bytes key, struct bytes *binary)
{
    char path[PATH_MAX];
    if (!entry_path(path, setting_cache_dir(), key, ""))
        return false;
    const struct bytes file = read_private_file(path);
    if (!file.data)
        return false;
    struct bytes stored_key;
    if (!disk_cache_parse(file, &stored_key, binary) || stored_key.count != key.count ||
        memcmp(stored_key.data, key.data, key.count) != 0) {
        log_print(LOG_CACHE, "%s is damaged or for another kernel", path);
        free(file.data);
        return false;
    }
    binary->data = memmove(file.data, binary->data, binary->count);
    return true;
}

/* ---- Keeping within the limit ---- */

struct entry {
    char name[ENTRY_NAME_BYTES];
    int64_t bytes;
    int64_t used_ns;
};

struct listing {
    struct entry *entries;
    size_t count;
    size_t capacity;
    int64_t bytes;
};

/* The folder may hold the user's files too, so only names that Kiln makes are touched. */
static bool is_ours(const char *name)
{
    return strlen(name) < ENTRY_NAME_BYTES && strspn(name, "0123456789abcdef") == HASH_DIGITS &&
           strncmp(name + HASH_DIGITS, suffix, strlen(suffix)) == 0;
}

static void list_file(struct listing *listing, int folder, const char *name)
{
    struct stat status;
    if (!is_ours(name) || fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return;
    const bool is_unfinished = name[HASH_DIGITS + strlen(suffix)] != '\0';
    if (is_unfinished && time(NULL) - status.st_mtime > ABANDONED_SECONDS) {
        unlinkat(folder, name, 0);
        return;
    }
    if (listing->count == listing->capacity) {
        const size_t capacity = 2 * listing->capacity + 256;
        struct entry *entries = realloc(listing->entries, capacity * sizeof *entries);
        if (!entries)
            return;
        listing->entries = entries;
        listing->capacity = capacity;
    }
    struct entry *entry = &listing->entries[listing->count++];
    memcpy(entry->name, name, strlen(name) + 1);
    entry->bytes = status.st_size;
    entry->used_ns = (status.st_mtime & INT64_MAX >> 30) << 30 | status.st_mtim.tv_nsec;
    listing->bytes += entry->bytes;
}

static int compare_last_use(const void *a, const void *b)
{
    const int64_t first = ((const struct entry *)a)->used_ns;
    const int64_t second = ((const struct entry *)b)->used_ns;
    return (first > second) - (first < second);
}

/* Returns the bytes that are left. It makes some room, so that the next store need not evict. */
static int64_t evict(const char *path, int64_t limit)
{
    DIR *folder = opendir(path);
    if (!folder)
        return 0;
    struct listing listing = {0};
    for (const struct dirent *file; (file = readdir(folder));)
        list_file(&listing, dirfd(folder), file->d_name);
    if (listing.entries && listing.bytes > limit) {
        qsort(listing.entries, listing.count, sizeof *listing.entries, compare_last_use);
        for (size_t i = 0; i < listing.count && listing.bytes > limit - limit / 8; i++) {
            unlinkat(dirfd(folder), listing.entries[i].name, 0);
            listing.bytes -= listing.entries[i].bytes;
        }
        log_print(LOG_CACHE, "%s is cut down to %" PRId64 " bytes", path, listing.bytes);
    }
    free(listing.entries);
    closedir(folder);
    return listing.bytes;
}

/* Listing the folder is slow, so it is done only when this process's own writes could have filled
 * it, and now and then for the sake of other processes'. */
__attribute__((nonnull)) static void stay_within_limit(const char *folder, size_t added_bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const char *listed_folder;
    static int64_t listed_bytes;
    static int64_t bytes_since;

    const int64_t limit = setting_cache_limit();
    pthread_mutex_lock(&lock);
    bytes_since += (int64_t)added_bytes;
    if (folder != listed_folder || listed_bytes + bytes_since > limit || bytes_since > limit / 16) {
        listed_folder = folder;
        listed_bytes = evict(folder, limit);
        bytes_since = 0;
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Storing ---- */

static void make_folders(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    mkdir(path, S_IRWXU);
}

/* The file gets its name only when it is whole, so no reader ever sees a part of one. */
static bool write_entry(const char *folder, struct bytes key, struct bytes file)
{
    char path[PATH_MAX];
    char unfinished[PATH_MAX];
    if (!entry_path(path, folder, key, "") || !entry_path(unfinished, folder, key, ".XXXXXX"))
        return false;
    make_folders(folder);
    const int descriptor = mkostemp(unfinished, O_CLOEXEC);
    if (descriptor < 0)
        return false;
    errno = ENOSPC; /* what a short write means */
    const bool is_whole = write(descriptor, file.data, file.count) == (ssize_t)file.count;
    if (close(descriptor) == 0 && is_whole && rename(unfinished, path) == 0)
        return true;
    unlink(unfinished);
    return false;
}

/* A limit on file sizes cuts a write short, but a limit of 0 ends the process with a signal. */
static bool may_write(size_t bytes)
{
    struct rlimit limit;
    return bytes <= (size_t)setting_cache_limit() &&
           (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > 0);
}

void disk_cache_store(struct bytes key, struct bytes binary)
{
    const char *folder = setting_cache_dir();
    struct header header = {.key_bytes = key.count, .binary_bytes = binary.count};
    struct bytes file = {.count = sizeof header + key.count + binary.count};
    if (!folder || !may_write(file.count) || !(file.data = malloc(file.count)))
        return;
    memcpy(header.format, format, sizeof format);
    memcpy(file.data, &header, sizeof header);
    memcpy((char *)file.data + sizeof header, key.data, key.count);
    memcpy((char *)file.data + sizeof header + key.count, binary.data, binary.count);
    header.checksum = checksum(file);
    memcpy(file.data, &header, sizeof header);

    if (write_entry(folder, key, file))
        stay_within_limit(folder, file.count);
    else
        log_print(LOG_CACHE, "cannot write in %s: %s", folder, strerror(errno));
    free(file.data);
}
