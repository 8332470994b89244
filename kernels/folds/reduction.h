/* Folds the lines of a job, phase after phase. Rows and segments are both built on this. */
#ifndef KERNELS_FOLDS_REDUCTION_H
#define KERNELS_FOLDS_REDUCTION_H

#include "kernels/folds/lines.h"

struct reduction {
    struct lines lines; /* measure_partials() fills in the words */
    bool folds_inner;   /* the inner lines are folded together too: one phase, and no positions */
    int operand_count;
    const struct job_operand *operands;
    int phase_count;
    uint64_t storing_phases;
    /* For ragged lines: calls seat_bound(). */
    void (*bound)(struct seat *seat);
    /* Takes the fold of each operand, once for each line. */
    void (*finish)(struct job *job, struct position line, const struct element *folds);
};

/* Tells the lines what their partials take. */
void measure_partials(struct reduction *reduction);
void reduce(struct reduction *reduction, const char *name);

#endif
