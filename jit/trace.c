#include "jit/trace.h"

#include "support/growth.h"
#include "support/thread_exit.h"

#include <stdlib.h>
#include <string.h>

enum {
    SETTINGS_WORDS = sizeof(struct trace_settings) / sizeof(int64_t)
};

struct pending {
    kiln_array *node;
    int next_operand;
};

struct walk {
    struct trace trace;
    LIST_OF(struct pending) stack;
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
    node->number = (uint32_t)trace->nodes.count++;
    trace->nodes.items[node->number] = (struct traced_node){node, 0, (uint32_t)trace->key.count};

    const struct node_head head = node->head;
    int64_t *word = trace->key.items + trace->key.count;
    memcpy(word++, &node->head, sizeof head);

    const int word_count = head.rank + key_parameter_count(head);
    for (int i = 0; i < word_count; i++)
        *word++ = node->words[i];
    for (int i = 0; i < head.operand_count; i++) {
        *word++ = node->operands[i]->number;
        trace->nodes.items[node->operands[i]->number].readers++;
    }
    trace->key.count = (size_t)(word - trace->key.items);
    return true;
}

static bool enter(struct walk *walk, kiln_array *node)
{
    if (node->visit == walk->visit)
        return true;
    node->visit = walk->visit;
    if (!HEAP_RESERVE(walk->stack, 1))
        return false;
    walk->stack.items[walk->stack.count++] = (struct pending){node, 0};
    return true;
}

static bool walk_from(struct walk *walk, kiln_array *result)
{
    bool has_room = enter(walk, result);
    while (has_room && walk->stack.count > 0) {
        struct pending *top = &walk->stack.items[walk->stack.count - 1];
        if (top->next_operand < top->node->head.operand_count) {
            has_room = enter(walk, top->node->operands[top->next_operand++]);
        } else {
            has_room = record(&walk->trace, top->node);
            walk->stack.count--;
        }
    }
    return has_room;
}

static void add_facts(struct trace *trace, uint32_t number, unsigned facts)
{
    uint8_t *head = (uint8_t *)&trace->key.items[trace->nodes.items[number].place];
    head[offsetof(struct node_head, facts)] |= facts;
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
    struct walk *walk = &thread_walk;
    at_thread_exit(&walk->exit, free_walk);
    walk->visit = atomic_fetch_add_explicit(&latest_visit, 1, memory_order_relaxed) + 1;
    walk->stack.count = walk->trace.nodes.count = walk->trace.key.count = 0;
    if (!HEAP_RESERVE(walk->trace.key, SETTINGS_WORDS))
        return error_out_of_memory();
    walk->trace.key.count = SETTINGS_WORDS;

    for (size_t i = 0; i < results.count; i++) {
        kiln_array *result = results.items[i];
        if (result->device != settings.device || result->head.kind == NODE_STORED)
            continue;
        if (!walk_from(walk, result))
            return error_out_of_memory();
        add_facts(&walk->trace, result->number, FACT_RESULT);
    }
    for (uint32_t i = 0; i < walk->trace.nodes.count; i++)
        add_facts(&walk->trace, i, facts_of(&walk->trace.nodes.items[i], settings.is_early));

    settings.node_count = walk->trace.nodes.count;
    memcpy(walk->trace.key.items, &settings, sizeof settings);
    *trace = &walk->trace;
    return KILN_OK;
}
