/* A scan of a.T on a GPU. Each work-item has a vector of lines at each of several neighbouring
 * steps. Turned over in registers, those are a vector of steps, or run, on each of the lines. So
 * loads and stores both move whole vectors, though they lie different ways. */
#ifndef KERNELS_FOLDS_RUNS_H
#define KERNELS_FOLDS_RUNS_H

#include "kernels/folds/lines.h"

/* Whether the tiling has runs, and an operand or JOB_RESULTS is better moved by them. */
bool lies_in_runs(const struct seat *seat, int operand);

/* One chunk of a batch. The chunks of a run share its loads. */
struct element run_load(const struct seat *seat, int operand, ir_value batch, int number);
/* Stores the results of all the chunks of a batch. */
void runs_store(const struct seat *seat, const struct chunk *chunks, const struct element *results);

#endif
