/* Philox4x32-10, and the random stream that docs/maths.md defines on it. These are the emitters of
 * the operations of the same names. */
#ifndef KERNELS_MATHS_PHILOX_H
#define KERNELS_MATHS_PHILOX_H

#include "kernels/element.h"

struct element emit_philox_low(struct ir *ir, const struct target *target,
                               const struct element *operands, kiln_dtype result);
struct element emit_philox_high(struct ir *ir, const struct target *target,
                                const struct element *operands, kiln_dtype result);
struct element emit_random_bits(struct ir *ir, const struct target *target,
                                const struct element *operands, kiln_dtype result);
struct element emit_random_uniform(struct ir *ir, const struct target *target,
                                   const struct element *operands, kiln_dtype result);
struct element emit_random_normal(struct ir *ir, const struct target *target,
                                  const struct element *operands, kiln_dtype result);

#endif
