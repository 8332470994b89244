/* Short lines on a GPU. A work-item that stores a line of its own touches a little of each sector
 * at a time, and the cache takes every touch as a write. So the group's results go to local memory
 * first, and are stored from there in the order that they lie. */
#ifndef KERNELS_FOLDS_RELAY_H
#define KERNELS_FOLDS_RELAY_H

#include "kernels/folds/lines.h"

/* Whether the results lie as a relay needs, and local memory has room for them. */
bool relay_fits(const struct lines *lines, const struct tiling *tiling);

/* The position to give job_store() or job_store_elements() for a chunk of the seat's line. */
struct position relay_position(const struct seat *seat, struct position at);
/* Stores what the whole group has relayed in this phase. */
void relay_flush(const struct seat *seat, int phase);

#endif
