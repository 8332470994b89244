/* Folding across the work-items of a group. */
#ifndef KERNELS_FOLDS_TEAM_H
#define KERNELS_FOLDS_TEAM_H

#include "kernels/folds/partial.h"

/* A group is cut into teams of `size` work-items whose local ids are `stride` apart. The size is
 * a power of two. */
struct team {
    int size;
    int stride;
    int group_size;
    ir_value exchange; /* local IR_U32s, with room for a partial from each work-item of the group */
};

struct team_fold {
    struct partial before; /* of the members before this one; only for a scan */
    struct partial total;
};

/* Whether work-items this far apart can exchange values without local memory. */
bool can_shuffle(const struct target *target, int stride);

/* Folds one partial from each member, for all of them. The whole group must take part. */
struct team_fold team_fold(struct ir *ir, const struct folder *folder, struct team team,
                           struct partial own);

#endif
