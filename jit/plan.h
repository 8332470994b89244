/* A plan: the steps that evaluate every graph with one key, and the cache of plans.
 *
 * Steps name nodes by their number in the trace, and buffers that are being written by a slot. A
 * node is committed as soon as its kernel is queued. That releases its operands, so temporaries go
 * back to the pool at the earliest moment, and a failure half-way leaves a graph that is whole.
 */
#ifndef JIT_PLAN_H
#define JIT_PLAN_H

#include "jit/trace.h"

enum {
    PLAN_MAX_SLOTS = 256,
    PLAN_MAX_ARGUMENTS = 512
};

enum step_kind {
    STEP_ALLOCATE, /* `bytes` into the slot */
    STEP_TAKE,     /* the buffer of the node's operand 0 if nothing else can see it, else a copy */
    STEP_CLEAR,
    STEP_LAUNCH,
    STEP_FREE,
    STEP_COMMIT, /* the slot becomes the node's value */
    STEP_ALIAS,  /* a reshape shares the buffer of what it reshapes */
};

struct step {
    enum step_kind kind;
    int slot;
    uint32_t node;
    int64_t bytes;
    struct kernel *kernel;
    int64_t group_count;
    size_t first_binding;
    int binding_count;
};

/* Where a kernel's argument comes from, and what the binding's value then is. */
enum source {
    SOURCE_VALUE = 0,      /* the value itself: a size, offset or stride */
    SOURCE_REAL_PART,      /* a constant's node */
    SOURCE_IMAGINARY_PART, /* a constant's node */
    SOURCE_NODE,           /* a stored node */
    SOURCE_SLOT,
    SOURCE_CHECK_FLAG,
};

struct binding {
    enum source source;
    enum argument_kind kind;
    int bytes;
    int64_t value;
};

struct plan {
    _Atomic int references;
    atomic_bool is_dropped; /* from the cache */
    LIST_OF(struct step) steps;
    LIST_OF(struct binding) bindings;

    struct plan *next_in_bucket;
    struct plan *next_newer;
    uint64_t hash;
    size_t key_words;
    int64_t key[];
};

/* A plan with the trace's key and no steps yet. NULL if the host is out of memory. */
struct plan *plan_create(const struct trace *trace);
void plan_release(struct plan *plan);
bool plan_matches(const struct plan *plan, const struct trace *trace);

/* Gives a new reference, or NULL. */
struct plan *plan_cache_find(const struct trace *trace);
void plan_cache_add(struct plan *plan);
/* For tests that change a device's target, which is no part of a key. */
void plan_cache_clear(void);

/* Takes over a reference, and may keep the plan at hand for this thread. */
void plan_remember(struct plan *plan);
/* Lends a plan that the thread has at hand, until it next remembers one. NULL if none matches. */
const struct plan *plan_recall(const struct trace *trace);

/* Fills in the steps from the key, and builds their kernels. Call it with no lock held. */
kiln_status plan_compile(struct plan *plan);
/* Needs the graph lock, held since the trace was made. */
kiln_status plan_execute(const struct plan *plan, const struct trace *trace, kiln_device *device);

/* Evaluates the results that are on one device. An early evaluation is one that nobody asked for.
 */
kiln_status evaluate(kiln_device *device, kiln_arrays results, bool is_early);

#endif
