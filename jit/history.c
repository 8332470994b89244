/* Keeps a program that never asks for a value from growing without end.
 *
 * Each node knows its depth, and roughly how much stored memory it pins. Past a limit its
 * history is cut. Nobody asked for that, so a failure is left for a real evaluation to report.
 */
#include "jit/history.h"

#include "jit/cut.h"
#include "jit/plan.h"

enum {
    STEP_DEPTH = 110, /* a state that kiln_set() carries is cut here, between steps */
    LEAST_GAIN = 50,
    PINNED_BYTES = 32 << 20,
};

static int32_t depth_from_operands(const kiln_array *node)
{
    int64_t depth = 0;
    for (int i = 0; i < node->head.operand_count; i++)
        depth = larger(depth, node_depth(node->operands[i]) + 1);
    return (int32_t)depth;
}

static void refresh_depths(const struct trace *trace)
{
    for (size_t i = 0; i < trace->nodes.count; i++) {
        kiln_array *node = trace->nodes.items[i].node;
        atomic_store_explicit(&node->depth, depth_from_operands(node), memory_order_relaxed);
    }
}

/* Only memory that an evaluation would free counts. Nor does a single large array under a small
 * result, such as a row's mean: that is no pile, and cutting there would split the row's kernel. */
static int64_t count_pinned_bytes(const struct trace *trace, const kiln_array *result)
{
    int64_t pinned = 0;
    int64_t largest = 0;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const kiln_array *node = trace->nodes.items[i].node;
        if (node->head.kind == NODE_STORED && node_handles(node) == 0) {
            pinned += node_bytes(node);
            largest = larger(largest, node_bytes(node));
        }
    }
    return pinned >= PINNED_ARRAYS * largest || node_bytes(result) >= largest ? pinned : 0;
}

/* Both figures go stale as parts of the history are stored, and as handles are dropped. */
static void measure(kiln_array *node)
{
    const struct trace *trace = history_lock(node);
    if (trace) {
        refresh_depths(trace);
        atomic_store_explicit(&node->pinned_bytes, count_pinned_bytes(trace, node),
                              memory_order_relaxed);
    }
    history_unlock(node);
}

static bool is_as_deep_as(kiln_array *node, int32_t limit)
{
    if (node_depth(node) < limit)
        return false;
    measure(node);
    return node_depth(node) >= limit;
}

static bool pins_too_much(const kiln_array *node)
{
    const int64_t pinned = atomic_load_explicit(&node->pinned_bytes, memory_order_relaxed);
    return pinned >= PINNED_ARRAYS * node_bytes(node) &&
           (pinned >= PINNED_BYTES || pinned >= device_memory_limit(node->device) / 8);
}

/* After a cut has failed, so that not every new node tries again. */
static void forget_history(kiln_array *node)
{
    atomic_store_explicit(&node->depth, 0, memory_order_relaxed);
    atomic_store_explicit(&node->pinned_bytes, 0, memory_order_relaxed);
}

/* A sum of long terms has many deep branches, and to cut one of them gains little. */
static bool shorten(kiln_array *node)
{
    if (!cut_behind(node))
        return false;
    return !is_as_deep_as(node, GREATEST_DEPTH - LEAST_GAIN) || !is_worth_storing(node) ||
           cut_at(node);
}

void history_review(kiln_array *node)
{
    if (is_as_deep_as(node, GREATEST_DEPTH) && !shorten(node))
        forget_history(node);
    if (!is_worth_storing(node) || !pins_too_much(node))
        return;
    measure(node);
    if (pins_too_much(node) && !cut_at(node))
        forget_history(node);
}

static bool is_being_filled(const kiln_array *node)
{
    pthread_mutex_lock(device_graph_lock(node->device));
    const bool fills = fills_piece_by_piece(node);
    pthread_mutex_unlock(device_graph_lock(node->device));
    return fills;
}

void history_carry(kiln_array *node)
{
    atomic_store_explicit(&node->carried, true, memory_order_relaxed);
    if (node_depth(node) < STEP_DEPTH)
        return;
    const bool fills = is_being_filled(node);
    if (!fills && !is_as_deep_as(node, STEP_DEPTH))
        return;
    if (!cut_at(node))
        forget_history(node);
    else if (fills) /* A depth that lasts until it is measured brings the next piece here too. */
        atomic_store_explicit(&node->depth, STEP_DEPTH, memory_order_relaxed);
}
