/* Ragged lines on a GPU. Teams are sized for the mean line, and one far longer would hold the whole
 * device up. So teams put such lines on a list, and a second launch gives each a whole group. The
 * order of the list depends on timing, but no line's result does. */
#ifndef KERNELS_FOLDS_BACKLOG_H
#define KERNELS_FOLDS_BACKLOG_H

#include "kernels/folds/lines.h"

struct backlog {
    struct scratch count;
    struct scratch units;
    int64_t capacity;
};

bool backlog_pays(const struct lines *lines, const struct tiling *tiling);
struct backlog backlog_create(const struct lines *lines, const struct tiling *tiling);
/* If the seat's line is too long, lists it, and leaves the seat with nothing to fold or store. */
void backlog_defer(const struct backlog *backlog, struct seat *seat);

/* The second launch: its tiling, and what stands in for seat_take() and seat_launch(). */
struct tiling backlog_tiling(const struct lines *lines, struct tiling first);
void backlog_take(const struct backlog *backlog, struct seat *seat);
void backlog_launch(struct seat *seat);

#endif
