/* What each thread keeps: its dead nodes, to use again, and the handles that its scopes own.
 *
 * They are one variable, because every look-up of one is a call in a shared library.
 */
#ifndef JIT_THREAD_NODES_H
#define JIT_THREAD_NODES_H

#include "jit/node.h"
#include "support/log.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

/* Nodes come in two sizes: with this many words, and with the most. */
enum {
    SMALL_NODE_WORDS = 4
};

struct thread_nodes {
    kiln_array *spares[2]; /* small ones and large ones */
    int spare_count;

    size_t scope_depth;
    LIST_OF(kiln_array *) handles; /* of all the open scopes, the oldest first */
    uint32_t kept_count;

    struct thread_exit spares_exit;
    struct thread_exit scopes_exit;
};

extern _Thread_local struct thread_nodes thread_nodes;

static inline struct thread_nodes *own_nodes(void)
{
    return thread_address(&thread_nodes);
}

static inline kiln_array *take_spare(struct thread_nodes *own, bool is_large)
{
    kiln_array *node = own->spares[is_large];
    if (node) {
        own->spares[is_large] = node->next;
        own->spare_count--;
    }
    return node;
}

/* A zeroed node with one handle and room for its words; NULL if the host is out of memory. */
static inline kiln_array *node_allocate(struct thread_nodes *own, struct node_head head)
{
    const bool is_large = head.rank + head.parameter_count > SMALL_NODE_WORDS;
    const size_t words = is_large ? NODE_MAX_WORDS : SMALL_NODE_WORDS;
    kiln_array *node = take_spare(own, is_large);
    if (!node && !(node = malloc(sizeof *node + words * sizeof(int64_t))))
        return NULL;
    /* Copying is a few vector moves, where clearing would be a slow string instruction. */
    memcpy(node, &blank_node, sizeof blank_node);
    node->head = head;
    node->is_large = is_large;
    if (log_enabled(LOG_MEMORY))
        census_add(node);
    return node;
}

/* Releases the newest handles, until `count` are left. */
void release_handles(struct thread_nodes *own, size_t count);

/* Makes room for one more handle. False if the host is out of memory. */
bool scope_make_room(struct thread_nodes *own);

static inline void node_mark_kept(struct thread_nodes *own, kiln_array *node)
{
    if (atomic_load_explicit(&node->kept, memory_order_relaxed) == 0)
        atomic_store_explicit(&node->kept, own->kept_count++ << 1 | 1, memory_order_relaxed);
}

/* Hands a handle to the innermost scope, or to the caller if there is none. */
static inline kiln_array *scope_adopt(struct thread_nodes *own, kiln_array *node)
{
    if (own->scope_depth == 0) {
        node_mark_kept(own, node);
        return node;
    }
    if (own->handles.count == own->handles.capacity && !scope_make_room(own)) {
        node_release(node, NODE_HANDLE);
        return node_out_of_memory();
    }
    own->handles.items[own->handles.count++] = node;
    return node;
}

#endif
