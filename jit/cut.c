/* Where to cut a history, and whether to run it fused or step by step.
 *
 * A step is a node that the program kept outside its scopes, as a loop must keep its state. Single
 * steps have few kernels between them, however they follow one another.
 */
#include "jit/cut.h"

#include "jit/history.h"
#include "jit/plan.h"
#include "support/hash.h"

#include <stdlib.h>

enum {
    MOST_FORMER_STATES = 8,
    /* The depths between which a place is looked for. */
    SHALLOWEST_PLACE = 100,
    DEEPEST_PLACE = 200,
    CONTEXT_DEPTH = 16, /* how many operations tell one point of a loop's body from another */
};

const struct trace *history_lock(kiln_array *node)
{
    const struct trace *trace;
    const struct trace_settings settings = {.device = node->device};
    pthread_mutex_lock(device_graph_lock(node->device));
    const kiln_status status = trace_graph(KILN_ARRAYS(node), &settings, &trace);
    return status == KILN_OK && trace->nodes.count > 0 ? trace : NULL;
}

void history_unlock(const kiln_array *node)
{
    pthread_mutex_unlock(device_graph_lock(node->device));
}

static uint32_t kept_at(const kiln_array *node)
{
    return atomic_load_explicit(&node->kept, memory_order_relaxed);
}

static int64_t largest_stored_bytes(const struct trace *trace)
{
    int64_t largest = 0;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const kiln_array *node = trace->nodes.items[i].node;
        if (node->head.kind == NODE_STORED)
            largest = larger(largest, node_bytes(node));
    }
    return largest;
}

/* An evaluation stores the states that others still read. */
static bool is_former_state(const struct traced_node *traced)
{
    const kiln_array *node = traced->node;
    return traced->unseen > 0 && node->head.kind != NODE_STORED && node_handles(node) == 0 &&
           atomic_load_explicit(&node->carried, memory_order_relaxed);
}

/* A total that reads every step leaves a trail of those, which is better computed again. */
static void drop_trail(const struct trace *trace)
{
    size_t count = 0;
    for (size_t i = 0; i < trace->nodes.count; i++)
        count += is_former_state(&trace->nodes.items[i]);
    if (count <= MOST_FORMER_STATES)
        return;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        if (is_former_state(&trace->nodes.items[i]))
            atomic_store_explicit(&trace->nodes.items[i].node->carried, false,
                                  memory_order_relaxed);
    }
}

/* ---- Step by step ---- */

struct steps {
    kiln_array **items; /* each with a reference */
    size_t count;
};

static int compare_ages(const void *first, const void *second)
{
    const uint32_t a = kept_at(*(kiln_array *const *)first);
    const uint32_t b = kept_at(*(kiln_array *const *)second);
    return (a > b) - (a < b);
}

/* In the program's own order, which has few of them alive at once. Without memory there are none.
 */
static struct steps list_steps(const struct trace *trace, const kiln_array *end)
{
    const int64_t most_bytes = larger(largest_stored_bytes(trace), node_bytes(end));
    struct steps steps = {calloc(trace->nodes.count, sizeof(kiln_array *)), 0};
    if (!steps.items)
        return steps;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        kiln_array *node = trace->nodes.items[i].node;
        if (kept_at(node) && node->head.operand_count > 0 && node_bytes(node) <= most_bytes) {
            node_retain(node, NODE_REFERENCE);
            steps.items[steps.count++] = node;
        }
    }
    qsort(steps.items, steps.count, sizeof(kiln_array *), compare_ages);
    return steps;
}

static bool store(kiln_array *node)
{
    return evaluate(node->device, KILN_ARRAYS(node), true) == KILN_OK;
}

static bool store_in_turn(struct steps steps)
{
    bool works = true;
    for (size_t i = 0; i < steps.count; i++) {
        works = works && store(steps.items[i]);
        node_release(steps.items[i], NODE_REFERENCE);
    }
    free(steps.items);
    return works;
}

bool cut_at(kiln_array *node)
{
    struct rhythm rhythm = {0};
    struct steps steps = {0};
    const struct trace *trace = history_lock(node);
    if (trace) {
        drop_trail(trace);
        rhythm = rhythm_before(trace);
        if (!rhythm_admits(&rhythm, trace))
            steps = list_steps(trace, node);
    }
    history_unlock(node);
    if (!store_in_turn(steps) || !store(node))
        return false;

    pthread_mutex_lock(device_graph_lock(node->device));
    const bool is_stored = node->head.kind == NODE_STORED;
    if (is_stored)
        node->rhythm = rhythm;
    pthread_mutex_unlock(device_graph_lock(node->device));
    return is_stored;
}

/* ---- The place ---- */

/* A leaf stands for its own. */
static kiln_array *deepest_operand(kiln_array *node)
{
    kiln_array *deepest = node;
    for (int i = 0; i < node->head.operand_count; i++) {
        if (i == 0 || node_depth(node->operands[i]) > node_depth(deepest))
            deepest = node->operands[i];
    }
    return deepest;
}

/* Among places that are equally good, a hash of what leads to each decides. It favours the same
 * point of a loop's body wherever the window begins. */
static uint64_t merit(kiln_array *node, int64_t most_bytes)
{
    const uint64_t fitness =
        (node_bytes(node) <= most_bytes) << 2 | (kept_at(node) != 0) << 1 | is_worth_storing(node);
    struct node_head context[CONTEXT_DEPTH];
    for (int i = 0; i < CONTEXT_DEPTH; i++, node = deepest_operand(node))
        context[i] = node->head;
    return fitness << 32 | (uint32_t)hash_bytes(context, sizeof context);
}

static kiln_array *best_place(kiln_array *node, int64_t most_bytes)
{
    while (node->head.operand_count > 0 && node_depth(node) > DEEPEST_PLACE)
        node = deepest_operand(node);
    kiln_array *best = node;
    uint64_t best_merit = 0;
    for (; node->head.operand_count > 0 && node_depth(node) > SHALLOWEST_PLACE;
         node = deepest_operand(node)) {
        const uint64_t found = merit(node, most_bytes);
        if (found >= best_merit) {
            best = node;
            best_merit = found;
        }
    }
    return best;
}

/* Whatever else is read across the cut is state too, and would replay the history unless stored. */
static void carry_across(const struct trace *trace, const kiln_array *place, int64_t most_bytes)
{
    for (size_t i = 0; i < place->number; i++) {
        kiln_array *node = trace->nodes.items[i].node;
        if (node_handles(node) == 0 && node_bytes(node) <= most_bytes)
            atomic_store_explicit(&node->carried, true, memory_order_relaxed);
    }
}

bool cut_behind(kiln_array *node)
{
    kiln_array *place = node;
    const struct trace *trace = history_lock(node);
    if (trace) {
        const int64_t stored_bytes = largest_stored_bytes(trace);
        place = best_place(node, stored_bytes);
        carry_across(trace, place, larger(stored_bytes, node_bytes(place)));
    }
    node_retain(place, NODE_REFERENCE);
    history_unlock(node);
    const bool works = cut_at(place);
    node_release(place, NODE_REFERENCE);
    return works;
}
