/* Lets the parts of a line tell each other their totals within one launch, so that each can keep
 * its elements in registers meanwhile. Only for targets whose work-groups make progress. */
#ifndef KERNELS_FOLDS_BOARD_H
#define KERNELS_FOLDS_BOARD_H

#include "kernels/folds/lines.h"

enum {
    LOOK_BACK_PAGES = 2
};

/* A page has an entry for each part of each unit. */
struct board {
    ir_value memory;
    ir_value part_entries;
    ir_value page_entries;
};

/* Makes a board, and takes the seat in place of seat_take(). */
struct board board_begin(struct seat *seat, int pages);

/* A scan announces the total of the seat's part, and then looks back for the fold of all earlier
 * parts. */
void board_announce(const struct seat *seat, const struct board *board, const struct folder *folder,
                    struct partial total);
struct partial board_look_back(const struct seat *seat, const struct board *board,
                               const struct folder *folder, struct partial total);

/* Publishes the total of the seat's part. */
void board_publish(const struct seat *seat, const struct board *board, int page,
                   const struct folder *folder, struct partial total);
/* Waits for all parts of the line to publish theirs, and gives the fold of them. The parts must be
 * no more than the team's members, and must all be able to run at once. */
struct partial board_meet(const struct seat *seat, const struct board *board, int page,
                          const struct folder *folder);

#endif
