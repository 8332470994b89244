/* Folds over windows that slide, as in a moving average or a dilation. */
#ifndef LIBRARY_SLIDING_H
#define LIBRARY_SLIDING_H

#include "jit/graph.h"

/* As node_reduce(), if `x` is a view of many such windows. Otherwise NULL. */
kiln_array *fold_sliding_windows(enum fold fold, kiln_array *x, unsigned axes);

#endif
