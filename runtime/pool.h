/* Buffers, and the pool of device memory under them.
 *
 * A block is memory; a buffer is one value that lives in a block. The queue is in order, so a block
 * can serve the next buffer as soon as the last is released, with its kernels still in flight. The
 * old buffer stays behind without memory until they retire, to pass their faults on.
 */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "runtime/backend.h"
#include "runtime/checks.h"

#include <stdatomic.h>

/* What to call when Kiln is done with memory that it does not own. */
struct loan {
    void (*release)(void *context);
    void *context;
};

struct block {
    void *memory;
    void *guarded_memory; /* with KILN_GUARD, the larger allocation that `memory` is a view of */
    size_t bytes;
    uint64_t identity; /* unlike a driver's handle, never used again */
    bool is_foreign;
    bool is_aligned;
    struct loan loan;
    struct block *next;
};

struct buffer {
    kiln_device *device;
    struct block *block;
    atomic_long references;
    atomic_bool is_shared; /* with the user or another queue */

    /* Under the device's lock. */
    long holds;          /* one for all the references, and one for each use in flight */
    uint64_t last_write; /* the ticket of the batch */
    struct fault fault;
    struct buffer *next_spare;
};

enum {
    SIZE_CLASS_COUNT = 32 * 56
};

struct pool {
    struct block *idle[SIZE_CLASS_COUNT];
    struct block *finished_loans;
    struct buffer *spare_buffers;
    kiln_memory_usage usage;
    int64_t peak_bytes;
    int64_t live_buffers; /* wrapped ones too */
};

/* A buffer with no memory. As the result of a read, it receives the read's fault. */
kiln_status buffer_create_receipt(kiln_device *device, struct buffer **buffer);
/* Ends the adoption and the loan when the buffer is no longer needed, or at once on failure. */
kiln_status buffer_adopt(kiln_device *device, const struct adoption *adoption, struct loan loan,
                         struct buffer **buffer);
/* The first cause that has retired so far. */
struct fault buffer_fault(struct buffer *buffer);
uint64_t block_new_identity(void);

/* With the device's lock held. Call pool_end_loans() after unlocking. */
void buffer_drop_hold(struct buffer *buffer);
/* With no lock held, as it calls the user. */
void pool_end_loans(kiln_device *device);
/* Waits, and frees every idle block. */
kiln_status pool_trim(kiln_device *device);
void pool_close(kiln_device *device);

static inline void loan_end(struct loan loan)
{
    if (loan.release)
        loan.release(loan.context);
}

#endif
