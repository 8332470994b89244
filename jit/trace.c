#include "jit/trace.h"

#include "support/growth.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

enum {
    SETTINGS_WORDS = sizeof(struct trace_settings) / sizeof(int64_t)
};

struct walk {
    struct trace trace;
    LIST_OF(kiln_array *) stack; /* only its memory: walk_from() keeps the count */
    uint64_t visit;
    struct thread_exit exit;
};

/* Kept from one evaluation to the next, so that a repeated one allocates nothing. */
static _Thread_local struct walk thread_walk;
static _Atomic uint64_t latest_visit;

static void free_walk(void)
{
    free(thread_walk.trace.nodes.items);
    free(thread_walk.trace.key.items);
    free(thread_walk.stack.items);
    thread_walk = (struct walk){0};
}

static bool record(struct trace *trace, kiln_array *node)
{
    if (!HEAP_RESERVE(trace->nodes, 1) ||
        !HEAP_RESERVE(trace->key, 1 + NODE_MAX_WORDS + NODE_MAX_OPERANDS))
        return false;
    const size_t number = trace->nodes.count;
    const size_t place = trace->key.count;
    struct traced_node *listed = trace->nodes.items;
    int64_t *word = trace->key.items + place;
    const int word_count = node->head.rank + key_parameter_count(node->head);
    const int operand_count = node->head.operand_count;

    trace->nodes.count = number + 1;
    trace->key.count = place + (size_t)(1 + word_count + operand_count);
    node->number = (uint32_t)number;
    listed[number] = (struct traced_node){node, 0, (uint32_t)place};
    memcpy(word++, &node->head, sizeof node->head);
    for (int i = 0; i < word_count; i++)
        *word++ = node->words[i];
    for (int i = 0; i < operand_count; i++) {
        const uint32_t operand = node->operands[i]->number;
        *word++ = operand;
        listed[operand].readers++;
    }
    return true;
}

static kiln_array *first_unlisted_operand(const kiln_array *node, uint64_t visit)
{
    for (int i = 0; i < node->head.operand_count; i++) {
        if (node->operands[i]->visit != visit)
            return node->operands[i];
    }
    return NULL;
}

/* The stack holds the readers that wait for `node` to be listed. */
static bool walk_from(struct walk *walk, kiln_array *node)
{
    const uint64_t visit = walk->visit;
    size_t depth = 0;
    while (node->visit != visit) {
        kiln_array *operand = first_unlisted_operand(node, visit);
        if (operand) {
            if (!HEAP_RESERVE(walk->stack, depth + 1))
                return false;
            walk->stack.items[depth++] = node;
            node = operand;
        } else {
            if (!record(&walk->trace, node))
                return false;
            node->visit = visit;
            node = depth > 0 ? walk->stack.items[--depth] : node;
        }
    }
    return true;
}

static void add_facts(int64_t *key, const struct traced_node *traced, unsigned facts)
{
    if (facts)
        ((uint8_t *)&key[traced->place])[offsetof(struct node_head, facts)] |= facts;
}

static unsigned facts_of(const struct traced_node *traced, bool is_early)
{
    const kiln_array *node = traced->node;
    unsigned facts = node_references(node) > traced->readers ? FACT_EXPOSED : 0;
    if (node->head.kind == NODE_STORED) {
        facts |= buffer_is_exclusive(node->buffer) ? 0 : FACT_EXPOSED;
        return facts | (buffer_is_aligned(node->buffer) ? 0 : FACT_UNALIGNED);
    }
    if (is_early && facts && atomic_load_explicit(&node->carried, memory_order_relaxed))
        facts |= FACT_STATE;
    if (!atomic_load_explicit(&node->kept, memory_order_relaxed))
        return facts;
    if (node_handles(node) > 0)
        return facts | FACT_HELD;
    return facts | (node->computed ? FACT_ABANDONED : 0);
}

kiln_status trace_graph(kiln_arrays results, struct trace_settings settings,
                        const struct trace **trace)
{
    struct walk *walk = thread_address(&thread_walk);
    at_thread_exit(&walk->exit, free_walk);
    walk->visit = atomic_fetch_add_explicit(&latest_visit, 1, memory_order_relaxed) + 1;
    walk->trace.nodes.count = walk->trace.key.count = 0;
    if (!HEAP_RESERVE(walk->trace.key, SETTINGS_WORDS))
        return error_out_of_memory();
    walk->trace.key.count = SETTINGS_WORDS;

    for (size_t i = 0; i < results.count; i++) {
        kiln_array *result = results.items[i];
        if (result->device != settings.device || result->head.kind == NODE_STORED)
            continue;
        if (!walk_from(walk, result))
            return error_out_of_memory();
        add_facts(walk->trace.key.items, &walk->trace.nodes.items[result->number], FACT_RESULT);
    }
    const struct trace whole = walk->trace;
    for (size_t i = 0; i < whole.nodes.count; i++) {
        const struct traced_node *traced = &whole.nodes.items[i];
        add_facts(whole.key.items, traced, facts_of(traced, settings.is_early));
    }

    settings.node_count = whole.nodes.count;
    memcpy(whole.key.items, &settings, sizeof settings);
    *trace = &walk->trace;
    return KILN_OK;
}
