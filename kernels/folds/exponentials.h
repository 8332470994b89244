/* The partials of FOLD_EXPONENTIALS. The tag is a peak: the greatest value so far. The sum is that
 * of exp(value - peak), and is scaled down whenever the peak rises. */
#ifndef KERNELS_FOLDS_EXPONENTIALS_H
#define KERNELS_FOLDS_EXPONENTIALS_H

#include "kernels/folds/partial.h"

struct partial exponentials_identity(struct ir *ir, const struct folder *folder, int lanes);
struct partial exponentials_of_one(struct ir *ir, ir_value value);
/* Of those lanes of some vectors whose `counts` hold, about one peak. The others repeat values of
 * the same line. It has the vectors' lanes, or one if `lanes` is 1. */
struct partial exponentials_of(struct ir *ir, const struct folder *folder, const ir_value *values,
                               const ir_value *counts, int count, int lanes);
/* Gives both the higher of their peaks, after which their sums can be added. */
void exponentials_align(struct ir *ir, const struct folder *folder, struct partial *a,
                        struct partial *b);
ir_value exponentials_total(struct ir *ir, struct partial partial);
/* The sum of a partial, about a peak that is no lower than its own. */
ir_value exponentials_about(struct ir *ir, const struct folder *folder, struct partial partial,
                            ir_value peak);
/* exp(value - peak) / total. It shares the exponential that exponentials_of() took of the value, if
 * that was about `own_peak`. */
struct element exponentials_share(struct ir *ir, const struct folder *folder, ir_value value,
                                  ir_value own_peak, ir_value peak, ir_value total);

#endif
