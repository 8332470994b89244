/* A node of the graph, which is also the handle that users hold.
 *
 * The type, shape and device never change. Evaluation turns a node into a stored one in place,
 * under the device's graph lock, and lets go of its operands.
 */
#ifndef JIT_NODE_H
#define JIT_NODE_H

#include "jit/graph.h"

#include <stdatomic.h>

/* After each kind: what its `operation` holds, and then its parameters. */
enum node_kind {
    NODE_ERROR,
    NODE_STORED,
    NODE_CONSTANT, /* the bits of both parts, which are no part of a plan's key */
    NODE_LITERAL,  /* the bits of both parts */
    NODE_UNSET,
    NODE_IOTA,
    NODE_ELEMENTWISE, /* enum operation */
    NODE_CHECKED,     /* enum check */
    NODE_AFFINE,      /* for each axis a step and an operand's axis; then the starts */
    NODE_RESHAPE,
    NODE_EXTEND,  /* enum extension; the axis, the start */
    NODE_UPDATE,  /* a start and then a step for each axis */
    NODE_GATHER,  /* the axis */
    NODE_REDUCE,  /* enum fold; the mask of axes */
    NODE_ROUTINE, /* enum routine; the variant */
    NODE_CHOICE,  /* whether it is inflated. It is gone before planning: see jit/choices.c */
    NODE_KIND_COUNT,
};

/* For the few steps that every node goes through. */
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define UNROLL_OPERANDS _Pragma("GCC unroll 3")

enum {
    NODE_MAX_OPERANDS = 3,
    NODE_MAX_WORDS = 4 * KILN_MAX_RANK
};

/* What a node computes, in one word of a plan's key. */
struct node_head {
    uint8_t kind;
    uint8_t dtype;
    uint8_t rank;
    uint8_t operand_count;
    uint8_t parameter_count;
    uint8_t facts; /* only in keys: enum trace_fact */
    uint16_t operation;
};

enum {
    MOST_FUSED_CUTS = 3
};

/* What a loop's cuts have looked like so far. An outline is a hash, and never 0. */
struct rhythm {
    uint32_t fused[MOST_FUSED_CUTS]; /* the outlines that run fused, the newest first */
    uint32_t refused;                /* the latest that did not */
    uint32_t refusals;               /* of that one before, with no other between */
    bool is_filling;                 /* the array is being written piece by piece */
};

struct kiln_array {
    /* All references in the low half, and those that are users' handles in the high half. */
    _Atomic uint64_t counts;
    struct node_head head;
    kiln_status status;
    bool is_large;
    int64_t size;
    kiln_device *device;
    union {
        kiln_array *operands[NODE_MAX_OPERANDS];
        struct rhythm rhythm; /* once stored; under the graph lock */
    };
    union {
        struct buffer *buffer;
        char *message;
        kiln_array *next; /* once dead */
    };
    struct census_entry *census;

    /* For jit/history.c. */
    _Atomic int64_t pinned_bytes;
    _Atomic int32_t depth;
    /* When it first had a handle that no scope owned, by its thread's count of those; or 0. */
    _Atomic uint32_t kept;
    atomic_bool carried; /* it has been a loop's state */

    /* For jit/trace.c, under the graph lock. */
    bool computed; /* an evaluation has computed it without storing it */
    uint32_t number;
    uint64_t visit;
    kiln_array *waiting_reader;

    int64_t words[]; /* the shape, then the parameters */
};

#define NODE_REFERENCE UINT64_C(1)
#define NODE_HANDLE (NODE_REFERENCE | UINT64_C(1) << 32)

static inline uint32_t node_references(const kiln_array *node)
{
    return (uint32_t)atomic_load_explicit(&node->counts, memory_order_acquire);
}

static inline uint32_t node_handles(const kiln_array *node)
{
    return (uint32_t)(atomic_load_explicit(&node->counts, memory_order_relaxed) >> 32);
}

static inline int64_t node_bytes(const kiln_array *node)
{
    return node->size * dtypes[node->head.dtype].bytes;
}

static inline bool node_has_shape(const kiln_array *node, int rank, const int64_t *lengths)
{
    if (node->head.rank != rank)
        return false;
    for (int axis = 0; axis < rank; axis++) {
        if (node->words[axis] != lengths[axis])
            return false;
    }
    return true;
}

/* For a new node, which has its head. */
static inline void node_place(kiln_array *node, kiln_device *device, int64_t size,
                              const int64_t *lengths)
{
    node->device = device;
    node->size = size;
    for (int axis = 0, rank = node->head.rank; axis < rank; axis++)
        node->words[axis] = lengths[axis];
}

/* Zero, but for one handle. */
extern const kiln_array blank_node;

/* `share` is NODE_REFERENCE or NODE_HANDLE. */
static inline void node_retain(kiln_array *node, uint64_t share)
{
    atomic_fetch_add_explicit(&node->counts, share, memory_order_relaxed);
}

/* Takes a reference that is no handle, and says how many such there were before. */
static inline uint32_t node_add_reader(kiln_array *node)
{
    const uint64_t counts =
        atomic_fetch_add_explicit(&node->counts, NODE_REFERENCE, memory_order_relaxed);
    return (uint32_t)counts - (uint32_t)(counts >> 32);
}

void node_release(kiln_array *node, uint64_t share);
/* Makes the node a stored one, taking over a reference to `buffer`. Needs the graph lock. */
void node_commit(kiln_array *node, struct buffer *buffer);
/* The error array that needs no memory. It never dies. */
kiln_array *node_out_of_memory(void);

/* Lists the node for KILN_LOG=memory, which names those still alive at exit. */
void census_add(kiln_array *node);
void census_remove(kiln_array *node);

#endif
