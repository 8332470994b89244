/* Lets the parts of a scan run in one launch, each learning from those before it what it starts
 * from. Only for targets whose work-groups make progress. */
#ifndef KERNELS_FOLDS_LOOK_BACK_H
#define KERNELS_FOLDS_LOOK_BACK_H

#include "kernels/folds/lines.h"

/* Where parts publish their totals. */
struct board {
    ir_value memory;
    ir_value line_count;
    ir_value entry_count; /* parts times lines */
};

/* Takes the seat, in place of seat_take(). */
struct board look_back_begin(struct seat *seat, struct scratch scratch);
struct scratch look_back_scratch(const struct lines *lines, const struct tiling *tiling);
/* Publishes the total of the seat's part, and gives the fold of all earlier parts. */
struct partial look_back(const struct seat *seat, const struct board *board,
                         const struct folder *folder, struct partial total);

#endif
