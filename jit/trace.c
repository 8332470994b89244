#include "jit/trace.h"

#include "support/growth.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

enum {
    SETTINGS_WORDS = sizeof(struct trace_settings) / sizeof(int64_t),
    NODE_COUNT_WORD = offsetof(struct trace_settings, node_count) / sizeof(int64_t),
    VISITS_IN_BLOCK = 1 << 16,
};

struct walk {
    struct trace trace;
    uint64_t visit;
    struct thread_exit exit;
};

/* Kept from one evaluation to the next, so that a repeated one allocates nothing. */
static _Thread_local struct walk thread_walk;

static void free_walk(void)
{
    free(thread_walk.trace.nodes.items);
    free(thread_walk.trace.key.items);
    thread_walk = (struct walk){0};
}

/* A number that no other walk has had. Threads take them in blocks, so as seldom to meet. */
static uint64_t new_visit(struct walk *walk)
{
    static _Atomic uint64_t taken;
    if (walk->visit % VISITS_IN_BLOCK == 0)
        walk->visit = atomic_fetch_add_explicit(&taken, VISITS_IN_BLOCK, memory_order_relaxed);
    return ++walk->visit;
}

static uint8_t *facts_of(const struct trace *trace, const struct traced_node *traced)
{
    return (uint8_t *)&trace->key.items[traced->place] + offsetof(struct node_head, facts);
}

/* What is known before its readers are listed. Until they all are, it counts as exposed. */
static unsigned first_facts(const kiln_array *node, bool is_early)
{
    if (node->head.kind == NODE_STORED)
        return FACT_EXPOSED | (buffer_is_aligned(node->buffer) ? 0 : FACT_UNALIGNED);
    unsigned facts = FACT_EXPOSED;
    if (is_early && atomic_load_explicit(&node->carried, memory_order_relaxed))
        facts |= FACT_STATE;
    if (!atomic_load_explicit(&node->kept, memory_order_relaxed))
        return facts;
    if (node_handles(node) > 0)
        return facts | FACT_HELD;
    return facts | (node->computed ? FACT_ABANDONED : 0);
}

static void note_reader(const struct trace *trace, struct traced_node *operand)
{
    if (--operand->unseen > 0)
        return;
    const kiln_array *node = operand->node;
    if (node->head.kind != NODE_STORED || buffer_is_exclusive(node->buffer))
        *facts_of(trace, operand) &= ~(FACT_EXPOSED | FACT_STATE);
}

static bool record(struct trace *trace, kiln_array *node, bool is_early)
{
    if (!HEAP_RESERVE(trace->nodes, 1) ||
        !HEAP_RESERVE(trace->key, 1 + NODE_MAX_WORDS + NODE_MAX_OPERANDS))
        return false;
    node->number = (uint32_t)trace->nodes.count;
    struct traced_node *traced = &trace->nodes.items[trace->nodes.count++];
    *traced = (struct traced_node){node, node_references(node), (uint32_t)trace->key.count};

    const int word_count = node->head.rank + key_parameter_count(node->head);
    const int operand_count = node->head.operand_count;
    int64_t *word = trace->key.items + trace->key.count;
    trace->key.count += (size_t)(1 + word_count + operand_count);
    memcpy(word++, &node->head, sizeof node->head);
    *facts_of(trace, traced) = (uint8_t)first_facts(node, is_early);
    for (int i = 0; i < word_count; i++)
        *word++ = node->words[i];
    UNROLL_OPERANDS
    for (int i = 0; i < operand_count; i++) {
        const uint32_t operand = node->operands[i]->number;
        *word++ = operand;
        note_reader(trace, &trace->nodes.items[operand]);
    }
    return true;
}

static kiln_array *first_unlisted_operand(const kiln_array *node, uint64_t visit)
{
    UNROLL_OPERANDS
    for (int i = 0; i < node->head.operand_count; i++) {
        if (node->operands[i]->visit != visit)
            return node->operands[i];
    }
    return NULL;
}

/* The nodes that wait to be listed make a chain, so the walk needs no stack. */
static bool walk_from(struct trace *trace, kiln_array *node, uint64_t visit, bool is_early)
{
    node->waiting_reader = NULL;
    while (node) {
        kiln_array *operand = first_unlisted_operand(node, visit);
        if (operand) {
            operand->waiting_reader = node;
            node = operand;
        } else {
            if (!record(trace, node, is_early))
                return false;
            node->visit = visit;
            node = node->waiting_reader;
        }
    }
    return true;
}

kiln_status trace_graph(kiln_arrays results, const struct trace_settings *settings,
                        const struct trace **traced)
{
    struct walk *walk = thread_address(&thread_walk);
    struct trace *trace = &walk->trace;
    const uint64_t visit = new_visit(walk);
    at_thread_exit(&walk->exit, free_walk);
    trace->nodes.count = trace->key.count = 0;
    if (!HEAP_RESERVE(trace->key, SETTINGS_WORDS))
        return error_out_of_memory();
    trace->key.count = SETTINGS_WORDS;

    for (size_t i = 0; i < results.count; i++) {
        kiln_array *result = results.items[i];
        if (result->device != settings->device || result->head.kind == NODE_STORED)
            continue;
        if (result->visit != visit && !walk_from(trace, result, visit, settings->is_early))
            return error_out_of_memory();
        *facts_of(trace, &trace->nodes.items[result->number]) |= FACT_RESULT;
    }
    memcpy(trace->key.items, settings, sizeof *settings);
    trace->key.items[NODE_COUNT_WORD] = (int64_t)trace->nodes.count;
    *traced = trace;
    return KILN_OK;
}
