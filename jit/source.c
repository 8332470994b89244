/* What a lazy array will read, for the functions that choose between two ways to build a result. */
#include "jit/node.h"

enum {
    DEEPEST_LOOK = 6,
    LONGEST_SEARCH = 48, /* in nodes */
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

/* ---- Row programs and scans ---- */

struct search {
    int64_t size;
    int64_t fewest_lines;
    int nodes_left;
};

static bool goes_along_lines(const kiln_array *node, struct search *search,
                             struct inner_lines *lines)
{
    const bool is_scan = node->head.kind == NODE_ROUTINE && routine_is_scan(node->head.operation);
    if ((!is_scan && node->head.kind != NODE_REDUCE) || node->operands[0]->size != search->size)
        return false;
    lines->shape = kiln_shape(node->operands[0]);
    lines->axes = is_scan ? 1U << SCAN_STEPS : (unsigned)node->words[node->head.rank];
    lines->count = is_scan ? node->size / lines->shape.items[SCAN_STEPS] : node->size;
    return lines->count >= search->fewest_lines;
}

static bool keeps_order(const kiln_array *node)
{
    if (node->head.kind != NODE_AFFINE)
        return node->head.kind == NODE_ELEMENTWISE || node->head.kind == NODE_RESHAPE;
    struct affine_map map = {0};
    read_affine_map(node, &map);
    int8_t latest = -1;
    for (int axis = 0; axis < node->head.rank; axis++) {
        if (node->words[axis] == 1)
            continue;
        if (map.step[axis] != 1 || map.axis[axis] <= latest)
            return false;
        latest = map.axis[axis];
    }
    return node->size == node->operands[0]->size;
}

static bool search_lines(const kiln_array *node, struct search *search, struct inner_lines *lines)
{
    if (search->nodes_left-- <= 0)
        return false;
    if (!keeps_order(node))
        return goes_along_lines(node, search, lines);
    for (int i = 0; i < node->head.operand_count; i++) {
        if (node->operands[i]->size > 1 && search_lines(node->operands[i], search, lines))
            return true;
    }
    return false;
}

bool node_follows_lines(const kiln_array *x, int64_t fewest, struct inner_lines *lines)
{
    pthread_mutex_lock(device_graph_lock(x->device));
    const bool follows = search_lines(x, &(struct search){x->size, fewest, LONGEST_SEARCH}, lines);
    pthread_mutex_unlock(device_graph_lock(x->device));
    return follows;
}
