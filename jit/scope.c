/* Who owns a handle: the thread's scopes, or the caller. */
#include "jit/history.h"
#include "jit/thread_nodes.h"
#include "support/growth.h"

static void close_all(void)
{
    struct thread_nodes *own = own_nodes();
    kiln_scope_close((kiln_scope){.depth = 1});
    free(own->handles.items);
    own->handles.items = NULL;
    own->handles.capacity = 0;
}

bool scope_make_room(struct thread_nodes *own)
{
    at_thread_exit(&own->scopes_exit, close_all);
    return HEAP_RESERVE(own->handles, 1);
}

kiln_scope kiln_scope_open(void)
{
    struct thread_nodes *own = own_nodes();
    return (kiln_scope){++own->scope_depth, own->handles.count};
}

void kiln_scope_close(kiln_scope scope)
{
    struct thread_nodes *own = own_nodes();
    if (scope.depth == 0 || scope.depth > own->scope_depth)
        return;
    own->scope_depth = scope.depth - 1;
    release_handles(own, scope.first_array);
}

static void close_and_hand_on(kiln_scope scope, kiln_array **results, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (results[i])
            node_retain(results[i], NODE_HANDLE);
    }
    kiln_scope_close(scope);
    for (size_t i = 0; i < count; i++)
        results[i] = results[i] ? scope_adopt(own_nodes(), results[i]) : array_again(NULL);
}

kiln_array *kiln_scope_return(kiln_scope scope, kiln_array *result)
{
    /* Most results are the scope's newest array, whose handle can move without being counted. */
    struct thread_nodes *own = own_nodes();
    if (scope.depth == own->scope_depth && scope.depth > 0 &&
        own->handles.count > scope.first_array &&
        own->handles.items[own->handles.count - 1] == result) {
        own->handles.count--;
        kiln_scope_close(scope);
        return scope_adopt(own, result);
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
        node_mark_kept(own_nodes(), array);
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
