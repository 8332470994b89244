/* A scan's sequel: folds along its own lines, of values that follow from its results. The greatest
 * fall of a price is one, and so is the count of running sums below a bound.
 *
 * Each work-item folds what it has just scanned, so the scan is never stored. Lines have no parts.
 */
#ifndef KERNELS_FOLDS_SEQUEL_H
#define KERNELS_FOLDS_SEQUEL_H

#include "kernels/folds/lines.h"

/* One of the job's first operands. */
struct sequel_fold {
    struct folder folder;
    struct partial total;     /* the variables of its accumulator */
    struct strip_array strip; /* in place of those, for a strip */
    struct partial singles;   /* and those of the few steps that lie outside vectors */
};

/* With a count of 0, no function here emits anything. */
struct sequel {
    int count;
    struct sequel_fold *folds;
};

/* Also makes room for its partials in the lines' measures. */
struct sequel sequel_create(struct lines *lines, int count);

void sequel_begin(const struct sequel *sequel, const struct seat *seat);
/* Folds what follows from the scan's results in one batch, where its chunks lie inside the line. */
void sequel_add(const struct sequel *sequel, const struct seat *seat, const struct chunk *chunks,
                const struct element *results);
/* Likewise for one step before or after the line's vectors. */
void sequel_add_step(const struct sequel *sequel, const struct seat *seat, struct chunk step,
                     struct element result);
/* Stores the per-row results. The whole group must take part. */
void sequel_end(const struct sequel *sequel, const struct seat *seat);

#endif
