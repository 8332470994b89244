/* Who owns a handle: the thread's scopes, or the caller. */
#include "jit/node.h"

#include "support/growth.h"
#include "support/thread_exit.h"

#include <stdlib.h>

/* All of a thread's open scopes share one stack of handles. */
static _Thread_local struct scopes {
    LIST_OF(kiln_array *) handles;
    size_t depth;
    struct thread_exit exit;
} thread_scopes;

static void close_all(void)
{
    kiln_scope_close((kiln_scope){.depth = 1});
    free(thread_scopes.handles.items);
    thread_scopes.handles.items = NULL;
    thread_scopes.handles.capacity = 0;
}

static void mark_kept(kiln_array *node)
{
    atomic_store_explicit(&node->kept, true, memory_order_relaxed);
}

kiln_array *scope_adopt(kiln_array *node)
{
    struct scopes *scopes = thread_address(&thread_scopes);
    if (scopes->depth == 0) {
        mark_kept(node);
        return node;
    }
    if (!scopes->exit.clean_up)
        at_thread_exit(&scopes->exit, close_all);
    if (!HEAP_RESERVE(scopes->handles, 1)) {
        node_release(node, NODE_HANDLE);
        return node_out_of_memory();
    }
    scopes->handles.items[scopes->handles.count++] = node;
    return node;
}

kiln_scope kiln_scope_open(void)
{
    return (kiln_scope){++thread_scopes.depth, thread_scopes.handles.count};
}

void kiln_scope_close(kiln_scope scope)
{
    struct scopes *scopes = thread_address(&thread_scopes);
    if (scope.depth == 0 || scope.depth > scopes->depth)
        return;
    scopes->depth = scope.depth - 1;
    while (scopes->handles.count > scope.first_array)
        node_release(scopes->handles.items[--scopes->handles.count], NODE_HANDLE);
}

static void close_and_hand_on(kiln_scope scope, kiln_array **results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (results[i])
            node_retain(results[i], NODE_HANDLE);
    }
    kiln_scope_close(scope);
    for (size_t i = 0; i < count; i++)
        results[i] = results[i] ? scope_adopt(results[i]) : array_again(NULL);
}

kiln_array *kiln_scope_return(kiln_scope scope, kiln_array *result)
{
    /* Most results are the scope's newest array, whose handle can move without being counted. */
    struct scopes *scopes = thread_address(&thread_scopes);
    if (scope.depth == scopes->depth && scope.depth > 0 &&
        scopes->handles.count > scope.first_array &&
        scopes->handles.items[scopes->handles.count - 1] == result) {
        scopes->handles.count--;
        kiln_scope_close(scope);
        return scope_adopt(result);
    }
    close_and_hand_on(scope, &result, 1);
    return result;
}

kiln_scope call_begin(const char *name)
{
    error_enter(name);
    return kiln_scope_open();
}

kiln_array *call_end(kiln_scope call, kiln_array *result)
{
    result = kiln_scope_return(call, result);
    error_leave();
    return result;
}

void call_end_many(kiln_scope call, kiln_array **results, size_t count)
{
    close_and_hand_on(call, results, count);
    error_leave();
}

kiln_array *kiln_keep(kiln_array *array)
{
    if (array) {
        node_retain(array, NODE_HANDLE);
        mark_kept(array);
    }
    return array;
}

void kiln_release(kiln_array *array)
{
    if (array)
        node_release(array, NODE_HANDLE);
}

void kiln_set(kiln_array **state, kiln_array *next)
{
    if (!state)
        return;
    kiln_keep(next);
    kiln_release(*state);
    *state = next;
    if (!array_failed(next))
        history_carry(next);
}
