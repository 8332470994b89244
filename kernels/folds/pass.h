/* One kernel of a reduction or a row program, and the folding of one batch in it. */
#ifndef KERNELS_FOLDS_PASS_H
#define KERNELS_FOLDS_PASS_H

#include "kernels/folds/backlog.h"
#include "kernels/folds/board.h"
#include "kernels/folds/reduction.h"

/* One operand's fold, in the current kernel. */
struct tally {
    struct folder folder;
    int operand;
    int phase;
    struct tally *next;       /* in its phase */
    int first_word;           /* in the ledgers */
    struct partial value;     /* the variables of its accumulator, and later its total */
    struct partial spread;    /* in a flat plane, the totals of the lanes' columns */
    struct strip_array strip; /* in place of `value`, for a strip */
};

/* One kernel. */
struct pass {
    const struct reduction *reduction;
    struct tally *tallies; /* by operand */
    struct tally **phases; /* the first of each phase */
    ir_value *own_peaks;   /* by operand, for positions in a batch that covers its part */
    int first_phase;
    int last_phase;
    struct ledger *parts_in;         /* what to fold, in place of the operands */
    struct ledger *parts_out;        /* where the totals of parts go */
    struct ledger *finished;         /* the folds of whole lines, for the kernels of later phases */
    const struct backlog *deferring; /* where long lines are listed */
    const struct backlog *deferred;  /* the only lines to fold */
    struct board board;              /* if the tiling uses one */
    struct divisor inner_count;      /* in a merge that folds inner lines together */
};

static inline struct partial identity_of(const struct seat *seat, const struct tally *tally,
                                         int lanes)
{
    return fold_identity(seat->ir, &tally->folder, lanes);
}

static inline bool stores_in_phase(const struct pass *pass, int phase)
{
    return !pass->parts_in && (pass->reduction->storing_phases >> phase & 1);
}

/* Whether every part comes to know the folds of its whole line. */
static inline bool parts_share_launch(const struct tiling *tiling)
{
    return tiling->uses_board || tiling->refolds;
}

/* ---- phases.c ---- */

/* Those of the pass, with their stores and the handing over of the folds. */
void run_phases(const struct pass *pass, const struct seat *seat);

/* ---- batch_folds.c ---- */

int accumulator_lanes(const struct seat *seat);
/* From the operand, or in a merge from the ledger. */
struct partial load_chunk(const struct pass *pass, const struct seat *seat,
                          const struct tally *tally, const struct folder *folder,
                          struct chunk chunk);
/* One member's chunks of the batch that starts at this step. */
struct partial fold_batch(const struct pass *pass, const struct seat *seat,
                          const struct tally *tally, ir_value batch);

#endif
