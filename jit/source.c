/* What a lazy array will read, for the functions that choose between two ways to build a result. */
#include "jit/node.h"

enum {
    DEEPEST_LOOK = 6
};

static bool streams_elements(const kiln_array *node, int64_t size, int most_bytes, int depth)
{
    if (node->size != size || depth == DEEPEST_LOOK)
        return false;
    if (node->head.kind == NODE_STORED)
        return dtypes[node->head.dtype].bytes <= most_bytes;
    if (node->head.kind != NODE_ELEMENTWISE && node->head.kind != NODE_RESHAPE)
        return false;
    for (int i = 0; i < node->head.operand_count; i++) {
        const kiln_array *operand = node->operands[i];
        if (operand->size > 1 && !streams_elements(operand, size, most_bytes, depth + 1))
            return false;
    }
    return true;
}

bool node_streams_elements(const kiln_array *x, int most_bytes)
{
    pthread_mutex_lock(device_graph_lock(x->device));
    const bool streams = streams_elements(x, x->size, most_bytes, 0);
    pthread_mutex_unlock(device_graph_lock(x->device));
    return streams;
}
