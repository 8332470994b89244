/* What a node holds on to, and when that is too much. */
#ifndef JIT_HISTORY_H
#define JIT_HISTORY_H

#include "jit/node.h"
#include "support/integers.h"

/* No history is cut that is shallower, and pins fewer arrays of its own size. */
enum {
    GREATEST_DEPTH = 500,
    PINNED_ARRAYS = 3,
};

static inline int32_t node_depth(const kiln_array *node)
{
    return atomic_load_explicit(&node->depth, memory_order_relaxed);
}

/* Cuts a new node's history, if that has grown too much. */
void history_review(kiln_array *node);
/* The node has become a loop's state: the best place to cut a long history. */
void history_carry(kiln_array *node);

/* Gives a node that is otherwise complete a reference to each of these operands, and so their
 * history. Only an operand's first reader inherits its pinned bytes, so that they count once. */
static inline void history_extend(kiln_array *node, kiln_array *const *operands, int count)
{
    int64_t depth = 0;
    int64_t pinned = 0;
    UNROLL_OPERANDS
    for (int i = 0; i < count; i++) {
        kiln_array *operand = operands[i];
        if (node_add_reader(operand) == 0)
            pinned += atomic_load_explicit(&operand->pinned_bytes, memory_order_relaxed);
        depth = larger(depth, node_depth(operand) + 1);
    }
    atomic_store_explicit(&node->depth, (int32_t)depth, memory_order_relaxed);
    atomic_store_explicit(&node->pinned_bytes, pinned, memory_order_relaxed);
    if (depth >= GREATEST_DEPTH || pinned >= PINNED_ARRAYS * node_bytes(node))
        history_review(node);
}

#endif
