/* What a lazy array will read, for the functions that choose between two ways to build a result. */
#include "jit/node.h"

#include <string.h>

enum {
    DEEPEST_LOOK = 6,
    MOST_VISITS = 256,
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

struct table_search {
    int64_t largest_source;
    int64_t cells; /* of the table, without its last axis */
    bool has_shared_value;
    int visits;
};

static bool has_small_sources(const kiln_array *node, struct table_search *search)
{
    if (node->size <= search->largest_source)
        return true;
    if (node->head.kind == NODE_STORED || node->head.kind == NODE_ROUTINE ||
        ++search->visits > MOST_VISITS)
        return false;
    search->has_shared_value |= node->size == search->cells;
    for (int i = 0; i < node->head.operand_count; i++) {
        if (!has_small_sources(node->operands[i], search))
            return false;
    }
    return true;
}

bool node_is_weighted_table(const kiln_array *x, int64_t least_side)
{
    struct table_search search = {x->size / least_side,
                                  .cells = x->size / x->words[x->head.rank - 1]};
    pthread_mutex_lock(device_graph_lock(x->device));
    const bool is_table = has_small_sources(x, &search);
    pthread_mutex_unlock(device_graph_lock(x->device));
    return is_table && search.has_shared_value;
}

/* Whether a view takes whole rows of its operand as they are, or one value for all of them. */
static bool keeps_rows(const kiln_array *view)
{
    const kiln_array *operand = view->operands[0];
    const int rank = view->head.rank;
    const int last = operand->head.rank - 1;
    const int64_t *last_moves = &view->words[rank + 2 * (rank - 2)];
    const int64_t straight[] = {1, last - 1, 1, last};
    if (last_moves[0] == 0 && last_moves[2] == 0)
        return true;
    return last > 0 && view->words[rank - 1] == operand->words[last] &&
           !memcmp(last_moves, straight, sizeof straight);
}

static bool breaks_rows(const kiln_array *node, const int64_t *last_lengths, int *visits)
{
    if (node->size == 1 || ++*visits > MOST_VISITS)
        return false;
    const int rank = node->head.rank;
    if (rank < 2)
        return true;
    const int64_t *own = &node->words[rank - 2];
    if (own[0] != last_lengths[0] || own[1] != last_lengths[1])
        return own[0] * own[1] > 1;
    if (node->head.kind == NODE_AFFINE)
        return !keeps_rows(node);
    if (node->head.kind == NODE_EXTEND && node->words[rank] >= rank - 2)
        return true;
    const bool keeps_axes = node->head.kind == NODE_ELEMENTWISE || node->head.kind == NODE_UPDATE ||
                            node->head.kind == NODE_EXTEND;
    for (int i = 0; i < node->head.operand_count && keeps_axes; i++) {
        if (breaks_rows(node->operands[i], last_lengths, visits))
            return true;
    }
    return false;
}

bool node_breaks_rows(const kiln_array *x)
{
    int visits = 0;
    pthread_mutex_lock(device_graph_lock(x->device));
    const bool breaks = x->head.rank >= 2 && breaks_rows(x, &x->words[x->head.rank - 2], &visits);
    pthread_mutex_unlock(device_graph_lock(x->device));
    return breaks;
}
