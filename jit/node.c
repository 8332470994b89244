/* The memory and reference counts of nodes. */
#include "jit/thread_nodes.h"

/* Each thread keeps its dead nodes, so that building an expression again calls no malloc. A
 * sanitizer would not see a stale use of those. */
#ifdef __SANITIZE_ADDRESS__
enum {
    MAX_SPARE_NODES = 0
};
#else
enum {
    MAX_SPARE_NODES = 1024
};
#endif

_Thread_local struct thread_nodes thread_nodes;

const kiln_array blank_node = {.counts = NODE_HANDLE};

static kiln_array out_of_memory = {.status = KILN_ERROR_MEMORY, .message = "out of host memory"};

kiln_array *node_out_of_memory(void)
{
    error_out_of_memory();
    return &out_of_memory;
}

static void free_spares(void)
{
    struct thread_nodes *own = own_nodes();
    while (own->spare_count > 0)
        free(take_spare(own, own->spares[true] != NULL));
}

static inline void recycle(struct thread_nodes *own, kiln_array *node)
{
    if (own->spare_count >= MAX_SPARE_NODES) {
        free(node);
        return;
    }
    if (own->spare_count++ == 0)
        at_thread_exit(&own->spares_exit, free_spares);
    node->next = own->spares[node->is_large];
    own->spares[node->is_large] = node;
}

/* Whether that was the last reference. The only holder has nobody to race with, and most nodes die
 * that way. */
static bool drop(kiln_array *node, uint64_t share)
{
    return node_references(node) == 1 ||
           (uint32_t)atomic_fetch_sub_explicit(&node->counts, share, memory_order_acq_rel) == 1;
}

/* Only a stored node and an error own anything but their operands. */
static void give_up_contents(kiln_array *node)
{
    if (node->head.kind == NODE_ERROR)
        free(node->message);
    else
        buffer_release(node->buffer);
}

/* The node becomes the first of the dead, who have yet to let go of their operands. */
static inline kiln_array *bury(kiln_array *node, kiln_array *dead)
{
    if (node->census)
        census_remove(node);
    if (node->buffer)
        give_up_contents(node);
    node->next = dead;
    return node;
}

static ALWAYS_INLINE void release(struct thread_nodes *own, kiln_array *node, uint64_t share)
{
    if (node == &out_of_memory || !drop(node, share))
        return;
    for (kiln_array *dead = bury(node, NULL); dead;) {
        node = dead;
        dead = node->next;
        UNROLL_OPERANDS
        for (int i = 0, count = node->head.operand_count; i < count; i++) {
            kiln_array *operand = node->operands[i];
            if (drop(operand, NODE_REFERENCE))
                dead = bury(operand, dead);
        }
        recycle(own, node);
    }
}

void node_release(kiln_array *node, uint64_t share)
{
    release(own_nodes(), node, share);
}

void release_handles(struct thread_nodes *own, size_t count)
{
    while (own->handles.count > count)
        release(own, own->handles.items[--own->handles.count], NODE_HANDLE);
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
    node->rhythm = (struct rhythm){0};
}
