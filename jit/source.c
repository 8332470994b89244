/* What a lazy array will read, for the functions that choose between two ways to build a result. */
#include "jit/node.h"

enum {
    DEEPEST_LOOK = 6
};

/* What is asked of the stored arrays under a node. */
struct stream {
    int64_t size;
    int most_bytes;
    int64_t broadcast_size; /* operands up to this size are passed over */
};

static bool streams_elements(const kiln_array *node, struct stream stream, int depth)
{
    if (node->size != stream.size || depth == DEEPEST_LOOK)
        return false;
    if (node->head.kind == NODE_STORED)
        return dtypes[node->head.dtype].bytes <= stream.most_bytes;
    if (node->head.kind != NODE_ELEMENTWISE && node->head.kind != NODE_RESHAPE)
        return false;
    for (int i = 0; i < node->head.operand_count; i++) {
        const kiln_array *operand = node->operands[i];
        if (operand->size > stream.broadcast_size && !streams_elements(operand, stream, depth + 1))
            return false;
    }
    return true;
}

bool node_streams_beside(const kiln_array *x, int most_bytes, int64_t broadcast_size)
{
    pthread_mutex_lock(device_graph_lock(x->device));
    const bool streams =
        streams_elements(x, (struct stream){x->size, most_bytes, broadcast_size}, 0);
    pthread_mutex_unlock(device_graph_lock(x->device));
    return streams;
}

bool node_streams_elements(const kiln_array *x, int most_bytes)
{
    return node_streams_beside(x, most_bytes, 1);
}

static void read_affine_map(const kiln_array *view, struct affine_map *map)
{
    const int64_t *parameter = view->words + view->head.rank;
    for (int axis = 0; axis < view->head.rank; axis++) {
        map->step[axis] = *parameter++;
        map->axis[axis] = (int8_t)*parameter++;
    }
    for (int axis = 0; axis < view->operands[0]->head.rank; axis++)
        map->start[axis] = *parameter++;
}

kiln_array *node_under_cast_view(kiln_array *x, struct affine_map *map)
{
    pthread_mutex_t *lock = device_graph_lock(x->device);
    pthread_mutex_lock(lock);
    if (x->head.kind == NODE_ELEMENTWISE && x->head.operation == OP_ASTYPE)
        x = x->operands[0];
    kiln_array *operand = NULL;
    if (x->head.kind == NODE_AFFINE) {
        read_affine_map(x, map);
        operand = array_again(x->operands[0]);
    }
    pthread_mutex_unlock(lock);
    return operand;
}
