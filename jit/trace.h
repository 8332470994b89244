/* One walk over the graph behind some results.
 *
 * It lists the nodes, operands first, and writes them out as the key of their plan. The planner is
 * given the key and nothing else, so a plan cannot rest on a fact that its key lacks. Only the
 * buffers and the values of constants are left out, and those the planner never sees.
 *
 * A key is a struct trace_settings; then for each node its head, its shape, its parameters and the
 * number of each operand.
 */
#ifndef JIT_TRACE_H
#define JIT_TRACE_H

#include "jit/node.h"

enum trace_fact {
    FACT_RESULT = 1 << 0,
    FACT_EXPOSED = 1 << 1, /* something outside these nodes can still see it, or its buffer */
    FACT_HELD = 1 << 2,    /* the user holds it outside any scope */
    FACT_ABANDONED =
        1 << 3,          /* it was held, and computed without being stored; now it is not held */
    FACT_STATE = 1 << 4, /* in an early evaluation: a loop's state that is still exposed */
    FACT_UNALIGNED = 1 << 5,
};

struct trace_settings {
    kiln_device *device;
    const char *dump;
    int32_t language;
    int16_t fusion;
    int16_t is_early;
    uint64_t node_count;
};

/* A constant's value is an argument, and stays out of the key. */
static inline int key_parameter_count(struct node_head head)
{
    return head.kind == NODE_CONSTANT ? 0 : head.parameter_count;
}

struct traced_node {
    kiln_array *node;
    uint32_t unseen; /* the references to it that are not from listed nodes */
    uint32_t place;  /* of its head in the key */
};

struct trace {
    LIST_OF(struct traced_node) nodes;
    LIST_OF(int64_t) key;
};

/* Traces those results that are on the settings' device and are not stored yet. Needs the graph
 * lock. The trace is the thread's own, and lasts until its next one. */
kiln_status trace_graph(kiln_arrays results, const struct trace_settings *settings,
                        const struct trace **traced);

#endif
