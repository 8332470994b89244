/* NumPy's integer arithmetic: it wraps, and no operand makes it undefined. */
#ifndef KERNELS_MATHS_INTEGER_H
#define KERNELS_MATHS_INTEGER_H

#include "kernels/maths/maths.h"

ir_value integer_add(const struct maths *m, ir_value a, ir_value b);
ir_value integer_subtract(const struct maths *m, ir_value a, ir_value b);
ir_value integer_multiply(const struct maths *m, ir_value a, ir_value b);
ir_value integer_negative(const struct maths *m, ir_value x);
ir_value integer_square(const struct maths *m, ir_value x);
ir_value integer_abs(const struct maths *m, ir_value x);
ir_value integer_sign(const struct maths *m, ir_value x);
ir_value integer_is_negative(const struct maths *m, ir_value x);
/* The exponent is read as unsigned. */
ir_value integer_pow(const struct maths *m, ir_value base, ir_value exponent);

/* All four give 0 for a divisor of 0. */
ir_value integer_floor_divide(const struct maths *m, ir_value a, ir_value b);
ir_value integer_remainder(const struct maths *m, ir_value a, ir_value b);
ir_value integer_fmod(const struct maths *m, ir_value a, ir_value b);
ir_value integer_reciprocal(const struct maths *m, ir_value x);

ir_value integer_shift_left(const struct maths *m, ir_value x, ir_value count);
ir_value integer_shift_right(const struct maths *m, ir_value x, ir_value count);
ir_value integer_bit_count(const struct maths *m, ir_value x);

#endif
