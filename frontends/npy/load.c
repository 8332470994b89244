#include "frontends/npy/format.h"

#include "support/error.h"

#include <errno.h>
#include <kiln/npy.h>
#include <kiln/view.h>
#include <stdlib.h>
#include <string.h>

static kiln_array *to_device(const struct npy_header *header, const void *values)
{
    if (!header->is_column_major)
        return kiln_from_host(values, header->dtype, header->shape);
    kiln_list reversed = header->shape;
    for (int axis = 0; axis < reversed.count; axis++)
        reversed.items[axis] = header->shape.items[reversed.count - 1 - axis];
    return kiln_transpose(kiln_from_host(values, header->dtype, reversed));
}

static kiln_status load(const char *path, kiln_array **array)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(KILN_ERROR_FILE, "%s", strerror(errno));
    struct npy_header header;
    void *values;
    kiln_status status = npy_read(file, &header, &values);
    fclose(file);
    if (status == KILN_OK) {
        *array = to_device(&header, values);
        status = kiln_status_of(*array);
    }
    free(values);
    return status;
}

kiln_array *kiln_load_npy(const char *path)
{
    if (!path)
        return kiln_error_array(KILN_ERROR_ARGUMENT, "kiln_load_npy: the path is NULL");
    const kiln_scope scope = kiln_scope_open();
    kiln_array *array = NULL;
    const kiln_status status = load(path, &array);
    if (status != KILN_OK) {
        error_set(status, "kiln_load_npy: cannot read %s: %s", path, kiln_last_error());
        array = kiln_error_array(status, kiln_last_error());
    }
    return kiln_scope_return(scope, array);
}
