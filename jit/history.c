/* Keeps a program that never asks for a value from growing without end.
 *
 * Each node knows its depth, and roughly how much stored memory it pins. Past a limit it is
 * evaluated early. Nobody asked for that, so a failure is left for a real evaluation to report.
 */
#include "jit/history.h"

#include "jit/plan.h"
#include "support/hash.h"
#include "support/integers.h"

enum {
    STEP_DEPTH = 110, /* a loop's state is cut here, between steps */
    /* Any other chain is cut from USUAL_DEPTH on, where the last one was, or else here. */
    GREATEST_DEPTH = 500,
    PINNED_BYTES = 32 << 20,
    MOST_NEW_CUTS = 5,
    SMALL_STATE_BYTES = 256 << 10, /* one step on this costs about as much as its launch */
};

static void evaluate_early(kiln_array *node)
{
    if (evaluate(node->device, KILN_ARRAYS(node), true) != KILN_OK) {
        atomic_store_explicit(&node->depth, 0, memory_order_relaxed);
        atomic_store_explicit(&node->pinned_bytes, 0, memory_order_relaxed);
    }
}

static int32_t depth_from_operands(const kiln_array *node)
{
    int64_t depth = 0;
    for (int i = 0; i < node->head.operand_count; i++)
        depth = larger(depth,
                       atomic_load_explicit(&node->operands[i]->depth, memory_order_relaxed) + 1);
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

/* A loop whose steps follow no short pattern would compile a kernel at every cut. So each cut
 * leaves the next one a note of those before it. */
static struct rhythm follow_rhythm(const struct trace *trace)
{
    struct rhythm before = {0};
    if (trace->nodes.count == 0)
        return before;
    for (size_t i = 0; i < trace->nodes.count; i++) {
        const kiln_array *node = trace->nodes.items[i].node;
        /* An array that is still held is mostly no state but an input, unless it was just cut. */
        const bool is_state =
            node_handles(node) == 0 || atomic_load_explicit(&node->depth, memory_order_relaxed) > 0;
        if (is_state && node->rhythm.length > before.length)
            before = node->rhythm;
    }
    if (before.length > MOST_NEW_CUTS)
        return before;

    const size_t settings_bytes = sizeof(struct trace_settings);
    const uint16_t mark = (uint16_t)hash_bytes((char *)trace->key.items + settings_bytes,
                                               trace->key.count * sizeof(int64_t) - settings_bytes);
    const bool repeats =
        mark == before.marks[0] || mark == before.marks[1] || mark == before.marks[2];
    return (struct rhythm){repeats ? 1 : before.length + 1,
                           {mark, before.marks[0], before.marks[1]}};
}

/* Both figures go stale as parts of the history are stored, and as handles are dropped. */
static struct rhythm measure(kiln_array *node)
{
    struct rhythm rhythm = {0};
    const struct trace *trace;
    const struct trace_settings settings = {.device = node->device};
    pthread_mutex_lock(device_graph_lock(node->device));
    if (trace_graph(KILN_ARRAYS(node), &settings, &trace) == KILN_OK) {
        rhythm = follow_rhythm(trace);
        refresh_depths(trace);
        atomic_store_explicit(&node->pinned_bytes, count_pinned_bytes(trace, node),
                              memory_order_relaxed);
    }
    pthread_mutex_unlock(device_graph_lock(node->device));
    return rhythm;
}

static bool pins_too_much(const kiln_array *node)
{
    const int64_t pinned = atomic_load_explicit(&node->pinned_bytes, memory_order_relaxed);
    return pinned >= PINNED_ARRAYS * node_bytes(node) &&
           (pinned >= PINNED_BYTES || pinned >= device_memory_limit(node->device) / 8);
}

/* Cutting a loop at the same operation each time makes its kernels repeat. */
static bool is_place_to_cut(const kiln_array *node, int32_t depth)
{
    static _Thread_local uint32_t last_cut;
    const uint32_t place = (uint32_t)node->head.kind << 16 | node->head.operation;
    if (depth < GREATEST_DEPTH && place != last_cut)
        return false;
    last_cut = place;
    return true;
}

/* A view may be far larger than what it shows, and a fold belongs with what follows it. */
static bool is_worth_storing(const kiln_array *node)
{
    return node->head.kind == NODE_ELEMENTWISE || node->head.kind == NODE_UPDATE ||
           node->head.kind == NODE_ROUTINE;
}

void history_review(kiln_array *node)
{
    const int32_t depth = atomic_load_explicit(&node->depth, memory_order_relaxed);
    if (!is_worth_storing(node) && depth < 2 * GREATEST_DEPTH)
        return;
    if (depth >= USUAL_DEPTH && is_place_to_cut(node, depth)) {
        evaluate_early(node);
    } else if (pins_too_much(node)) {
        measure(node);
        if (pins_too_much(node))
            evaluate_early(node);
    }
}

void history_carry(kiln_array *node)
{
    atomic_store_explicit(&node->carried, true, memory_order_relaxed);
    if (atomic_load_explicit(&node->depth, memory_order_relaxed) < STEP_DEPTH)
        return;
    /* Evaluating another part of the same state may just have stored most of this one's history. */
    const struct rhythm rhythm = measure(node);
    const bool is_irregular = rhythm.length > MOST_NEW_CUTS;
    if (!is_irregular && atomic_load_explicit(&node->depth, memory_order_relaxed) < STEP_DEPTH)
        return;
    evaluate_early(node);
    if (node_bytes(node) > SMALL_STATE_BYTES || rhythm.length == 0)
        return;

    pthread_mutex_lock(device_graph_lock(node->device));
    node->rhythm = rhythm;
    pthread_mutex_unlock(device_graph_lock(node->device));
    /* The next step is then deep enough at once. Single steps have few kernels between them. */
    if (is_irregular)
        atomic_store_explicit(&node->depth, STEP_DEPTH, memory_order_relaxed);
}
