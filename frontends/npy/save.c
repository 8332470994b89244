/* Writes .npy files so that a failure leaves every old file as it was: each is written beside its
 * destination, and only when all are complete are they renamed into place. */
#include "frontends/npy/format.h"

#include "support/error.h"

#include <errno.h>
#include <fcntl.h>
#include <kiln/npy.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *path;
    char *destination; /* the path, with symbolic links followed */
    char *draft;       /* NULL for a pipe or a device, which is written directly */
};

static kiln_status cannot_write(const struct output *output)
{
    return error_set(KILN_ERROR_FILE, "cannot write %s: %s", output->path, strerror(errno));
}

static FILE *create_draft(struct output *output)
{
    static atomic_uint serial;
    const char *slash = strrchr(output->destination, '/');
    const int folder_length = slash ? (int)(slash + 1 - output->destination) : 0;
    char name[PATH_MAX + 64];
    FILE *file;
    do {
        snprintf(name, sizeof name, "%.*s.kiln-%d-%u.part", folder_length, output->destination,
                 (int)getpid(), serial++);
        file = fopen(name, "wbxe");
    } while (!file && errno == EEXIST);

    if (file && !(output->draft = strdup(name))) {
        fclose(file);
        unlink(name);
        return NULL;
    }
    return file;
}

/* NULL, with errno set, on failure. */
static FILE *open_output(struct output *output)
{
    struct stat old;
    const bool exists = stat(output->path, &old) == 0;
    if (!exists && (errno != ENOENT || output->path[0] == '\0'))
        return NULL;
    if (exists && !S_ISREG(old.st_mode))
        return fopen(output->path, "wbe");
    if (exists && access(output->path, W_OK) != 0)
        return NULL;

    output->destination = exists ? realpath(output->path, NULL) : strdup(output->path);
    FILE *file = output->destination ? create_draft(output) : NULL;
    if (file && exists)
        fchmod(fileno(file), old.st_mode & ACCESSPERMS);
    return file;
}

static kiln_status write_values(struct output *output, kiln_array *array, const void *values,
                                size_t bytes)
{
    FILE *file = open_output(output);
    if (!file)
        return cannot_write(output);
    const kiln_list shape = kiln_shape(array);
    const bool is_written = npy_write_header(file, kiln_dtype_of(array), &shape) &&
                            fwrite(values, 1, bytes, file) == bytes;
    const kiln_status status = is_written ? KILN_OK : cannot_write(output);
    return fclose(file) != 0 && is_written ? cannot_write(output) : status;
}

static kiln_status write_array(struct output *output, kiln_array *array)
{
    const size_t count = (size_t)kiln_size(array);
    const size_t bytes = count * kiln_dtype_size(kiln_dtype_of(array));
    void *values = malloc(bytes + 1);
    if (!values)
        return error_out_of_memory();
    kiln_status status = kiln_to_host(array, values, kiln_dtype_of(array), count);
    if (status == KILN_OK)
        status = write_values(output, array, values, bytes);
    free(values);
    return status;
}

static kiln_status write_and_rename(kiln_arrays arrays, struct output *outputs)
{
    TRY(kiln_eval_arrays(arrays));
    for (size_t i = 0; i < arrays.count; i++)
        TRY(kiln_wait(arrays.items[i]));
    for (size_t i = 0; i < arrays.count; i++)
        TRY(write_array(&outputs[i], arrays.items[i]));
    for (size_t i = 0; i < arrays.count; i++) {
        if (outputs[i].draft && rename(outputs[i].draft, outputs[i].destination) != 0)
            return cannot_write(&outputs[i]);
        free(outputs[i].draft);
        outputs[i].draft = NULL;
    }
    return KILN_OK;
}

static kiln_status save(kiln_arrays arrays, const char *const *paths)
{
    for (size_t i = 0; i < arrays.count; i++)
        if (!paths || !paths[i])
            return error_set(KILN_ERROR_ARGUMENT, "a path is NULL");
    struct output *outputs = calloc(arrays.count + 1, sizeof *outputs);
    if (!outputs)
        return error_out_of_memory();
    for (size_t i = 0; i < arrays.count; i++)
        outputs[i].path = paths[i];

    const kiln_status status = write_and_rename(arrays, outputs);
    for (size_t i = 0; i < arrays.count; i++) {
        if (outputs[i].draft)
            unlink(outputs[i].draft);
        free(outputs[i].draft);
        free(outputs[i].destination);
    }
    free(outputs);
    return status;
}

kiln_status kiln_save_npy_files(kiln_arrays arrays, const char *const *paths)
{
    error_enter("kiln_save_npy_files");
    const kiln_status status = save(arrays, paths);
    error_leave();
    return status;
}

kiln_status kiln_save_npy(kiln_array *array, const char *path)
{
    error_enter("kiln_save_npy");
    const kiln_status status = save(KILN_ARRAYS(array), &path);
    error_leave();
    return status;
}
