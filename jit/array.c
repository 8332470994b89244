/* What can be asked of an array without evaluating it, and error arrays. */
#include "jit/thread_nodes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char null_array[] = "an array is NULL";

kiln_dtype kiln_dtype_of(const kiln_array *array)
{
    return array ? array->head.dtype : KILN_DEFAULT_DTYPE;
}

int kiln_ndim(const kiln_array *array)
{
    return array ? array->head.rank : 0;
}

kiln_list kiln_shape(const kiln_array *array)
{
    return kiln_list_of((size_t)kiln_ndim(array), array ? array->words : NULL);
}

int64_t kiln_length(const kiln_array *array, int axis)
{
    const int rank = kiln_ndim(array);
    if (!array || axis < -rank || axis >= rank)
        return -1;
    return array->words[axis < 0 ? axis + rank : axis];
}

int64_t kiln_size(const kiln_array *array)
{
    return array ? array->size : 0;
}

kiln_device *kiln_device_of(const kiln_array *array)
{
    return array ? array->device : NULL;
}

bool kiln_is_evaluated(const kiln_array *array)
{
    if (array_failed(array))
        return false;
    pthread_mutex_lock(device_graph_lock(array->device));
    const bool is_stored = array->head.kind == NODE_STORED;
    pthread_mutex_unlock(device_graph_lock(array->device));
    return is_stored;
}

const char *kiln_error(const kiln_array *array)
{
    if (!array)
        return null_array;
    return array->status == KILN_OK ? NULL : array->message;
}

kiln_status kiln_status_of(const kiln_array *array)
{
    return array ? array->status : KILN_ERROR_ARGUMENT;
}

bool array_failed(const kiln_array *array)
{
    return !array || array->status != KILN_OK;
}

kiln_status array_status(const kiln_array *array)
{
    if (!array)
        return error_set(KILN_ERROR_ARGUMENT, "%s", null_array);
    return array->status == KILN_OK ? KILN_OK : error_repeat(array->status, array->message);
}

kiln_array *array_from_failure(void)
{
    char *message = strdup(kiln_last_error());
    kiln_array *node =
        message ? node_allocate(own_nodes(), (struct node_head){.kind = NODE_ERROR}) : NULL;
    if (!node) {
        free(message);
        return node_out_of_memory();
    }
    node->status = error_status() == KILN_OK ? KILN_ERROR_INTERNAL : error_status();
    node->message = message;
    return scope_adopt(own_nodes(), node);
}

kiln_array *array_fail(kiln_status status, const char *format, ...)
{
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(status, "%s", message);
    return array_from_failure();
}

kiln_array *kiln_error_array(kiln_status status, const char *message)
{
    error_repeat(status == KILN_OK ? KILN_ERROR_ARGUMENT : status, message ? message : "failed");
    return array_from_failure();
}

kiln_array *array_again(kiln_array *array)
{
    if (!array)
        return array_fail(KILN_ERROR_ARGUMENT, "%s", null_array);
    node_retain(array, NODE_HANDLE);
    return scope_adopt(own_nodes(), array);
}
