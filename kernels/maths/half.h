/* float16 on devices that have no arithmetic for it. Its values are held as float32. */
#ifndef KERNELS_MATHS_HALF_H
#define KERNELS_MATHS_HALF_H

#include "kernels/maths/maths.h"

/* The nearest value that float16 holds, with ties to even, in the precision of `m`. */
ir_value half_round(const struct maths *m, ir_value x);
/* The same, on the host. */
double half_nearest(double x);

/* Between such a value and its IR_U16 encoding. `m` is for float32. */
ir_value half_to_bits(const struct maths *m, ir_value x);
ir_value half_from_bits(const struct maths *m, ir_value bits);

#endif
