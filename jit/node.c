/* The memory and reference counts of nodes. */
#include "jit/node.h"

#include "support/log.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

/* Nodes come in two sizes, and each thread keeps its dead ones, so that building an expression
 * again calls no malloc. A sanitizer would not see a stale use of those. */
#ifdef __SANITIZE_ADDRESS__
enum {
    MAX_SPARE_NODES = 0
};
#else
enum {
    MAX_SPARE_NODES = 1024
};
#endif
enum {
    SMALL_NODE_WORDS = 4
};

static _Thread_local struct spares {
    kiln_array *first[2];
    int count;
    struct thread_exit exit;
} thread_spares;

static kiln_array out_of_memory = {.status = KILN_ERROR_MEMORY, .message = "out of host memory"};

kiln_array *node_out_of_memory(void)
{
    error_out_of_memory();
    return &out_of_memory;
}

static kiln_array *take_spare(struct spares *spares, bool is_large)
{
    kiln_array *node = spares->first[is_large];
    if (node) {
        spares->first[is_large] = node->next;
        spares->count--;
    }
    return node;
}

static void free_spares(void)
{
    while (thread_spares.count > 0)
        free(take_spare(&thread_spares, thread_spares.first[true] != NULL));
}

static void recycle(struct spares *spares, kiln_array *node)
{
    if (spares->count >= MAX_SPARE_NODES) {
        free(node);
        return;
    }
    if (!spares->exit.clean_up)
        at_thread_exit(&spares->exit, free_spares);
    node->next = spares->first[node->is_large];
    spares->first[node->is_large] = node;
    spares->count++;
}

kiln_array *node_allocate(struct node_head head)
{
    const bool is_large = head.rank + head.parameter_count > SMALL_NODE_WORDS;
    kiln_array *node = take_spare(thread_address(&thread_spares), is_large);
    if (!node)
        node =
            malloc(sizeof *node + sizeof(int64_t) * (is_large ? NODE_MAX_WORDS : SMALL_NODE_WORDS));
    if (!node)
        return NULL;
    /* Copying is a few vector moves, where clearing would be a slow string instruction. */
    static kiln_array blank = {.counts = NODE_HANDLE};
    memcpy(node, &blank, sizeof blank);
    node->head = head;
    node->is_large = is_large;
    if (log_enabled(LOG_MEMORY))
        census_add(node);
    return node;
}

/* Whether that was the last reference. The only holder has nobody to race with, and most nodes die
 * that way. */
static bool drop(kiln_array *node, uint64_t share)
{
    return node_references(node) == 1 ||
           (uint32_t)atomic_fetch_sub_explicit(&node->counts, share, memory_order_acq_rel) == 1;
}

/* The node gives up what it owns, but for its operands, and becomes the first of the dead. */
static inline kiln_array *bury(kiln_array *node, kiln_array *dead)
{
    if (node->census)
        census_remove(node);
    if (node->head.kind == NODE_ERROR)
        free(node->message);
    else if (node->buffer)
        buffer_release(node->buffer);
    node->next = dead;
    return node;
}

void node_release(kiln_array *node, uint64_t share)
{
    if (node == &out_of_memory || !drop(node, share))
        return;
    struct spares *spares = thread_address(&thread_spares);
    for (kiln_array *dead = bury(node, NULL); dead;) {
        node = dead;
        dead = node->next;
        for (int i = 0; i < node->head.operand_count; i++) {
            if (drop(node->operands[i], NODE_REFERENCE))
                dead = bury(node->operands[i], dead);
        }
        recycle(spares, node);
    }
}

void node_commit(kiln_array *node, struct buffer *buffer)
{
    const int operand_count = node->head.operand_count;
    node->head.kind = NODE_STORED;
    node->head.operation = 0;
    node->head.operand_count = 0;
    node->head.parameter_count = 0;
    node->buffer = buffer;
    node->computed = false;
    atomic_store_explicit(&node->depth, 0, memory_order_relaxed);
    atomic_store_explicit(&node->pinned_bytes, node_bytes(node), memory_order_relaxed);
    for (int i = 0; i < operand_count; i++)
        node_release(node->operands[i], NODE_REFERENCE);
}
