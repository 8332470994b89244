#ifndef LIBRARY_STAGED_FOLDS_H
#define LIBRARY_STAGED_FOLDS_H

#include "jit/graph.h"

/* As node_reduce(), but in two stages where that is faster. */
kiln_array *fold_axes(enum fold fold, kiln_array *x, unsigned axes);
/* Whether these axes lie apart, and make a line of so many short pieces that the leading ones are
 * folded first, as columns. */
bool folds_leading_axes_first(const kiln_array *x, unsigned axes);

#endif
