/* A scan down a few columns on a GPU. Work-items that each took a column would load and store one
 * element at a time, or leave gaps in a warp. So the group brings all of its part into local memory
 * as vectors, scans it there, and takes it out again as vectors. */
#ifndef KERNELS_FOLDS_DOCK_H
#define KERNELS_FOLDS_DOCK_H

#include "kernels/folds/lines.h"

struct dock {
    const struct seat *seat;
    kiln_dtype dtype;
    ir_value memory;
    ir_value columns;
    int capacity;
    int lanes;
};

/* Loads operand 0 for the seat's part. The job's inner dimension must have been merged into its
 * steps. */
struct dock dock_fill(const struct seat *seat);
/* Starts fetching a later group's part, as seat_prefetch() does. */
void dock_prefetch(const struct dock *dock);

/* In place of job_load(), at a position of the seat. */
struct element dock_get(const struct dock *dock, struct position at);
/* Takes the results of all the chunks of a batch. */
void dock_put(const struct dock *dock, const struct chunk *chunks, const struct element *results);

/* Stores the results. */
void dock_empty(const struct dock *dock);

#endif
