/* One description of a device. The runtime fills it in; it steers every choice of kernel shape. */
#ifndef SUPPORT_TARGET_H
#define SUPPORT_TARGET_H

#include <stdbool.h>
#include <stdint.h>

enum {
    GPU_SECTOR_BYTES = 32 /* the least that a GPU reads or writes */
};

/* The neighbouring work-items that a GPU runs in step, and whose accesses it coalesces. */
enum {
    WARP_SIZE = 32
};

/* What single drivers get wrong. runtime/faults.c says which driver has which. */
enum target_fault {
    /* One large lane spoils sin, cos and tan of the others. */
    FAULT_VECTOR_TRIGONOMETRY = 1 << 0,
    /* With restrict, short scalar loops are vectorised wrongly. */
    FAULT_RESTRICTED_LOOPS = 1 << 1,
    /* A choice between vectors by constants can crash its compiler. */
    FAULT_CONSTANT_MASKS = 1 << 2,
    /* Past a barrier, all work-items get the last one's value of anything that a float's negation
     * led to. */
    FAULT_SHARED_NEGATION = 1 << 3,
    /* It runs neighbouring work-items as the lanes of a vector, and gets many things wrong in doing
     * so. It leaves alone a kernel that says that it has vectors of its own. */
    FAULT_VECTORISED_GROUPS = 1 << 4,
    /* Narrowing the high halves of a vector of 64-bit products can crash its compiler. */
    FAULT_VECTOR_HIGH_PRODUCTS = 1 << 5,
    /* It adds up the indices of several accesses as a vector, inside the loop, and takes that apart
     * again. The values are right, but a thin product takes twice as long. */
    FAULT_VECTORISED_INDICES = 1 << 6,
    /* It joins the loads of lanes that lie apart in one gather, which takes up to twice as long. */
    FAULT_STRIDED_GATHERS = 1 << 7,
};

struct target {
    bool is_gpu; /* wants coalesced accesses and many work-items, not long runs on a few */
    int compute_units;
    int max_group_size; /* a power of two that any of our kernels can be launched with */
    int local_bytes;
    int argument_bytes;
    int vector_bytes; /* the widest access that pays: 16 on a GPU, 32 or 64 on a CPU */
    int64_t memory_bytes;
    bool has_float64;
    bool has_fma;              /* float32 fused multiply-add in hardware */
    bool rounds_exactly;       /* float32 quotients and square roots */
    bool has_ptx;              /* NVIDIA's inline assembly, as for shuffles within a warp */
    bool groups_make_progress; /* a running work-group is not starved by one that waits for it */
    unsigned faults;
};

/* As with AVX-512, which also has twice the registers, and others for masks. */
static inline bool has_wide_vectors(const struct target *target)
{
    return target->vector_bytes >= 64;
}

#endif
