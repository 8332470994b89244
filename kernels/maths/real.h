/* Functions of floats that OpenCL lacks, or defines otherwise than NumPy and SciPy do. */
#ifndef KERNELS_MATHS_REAL_H
#define KERNELS_MATHS_REAL_H

#include "kernels/maths/maths.h"

ir_value real_divide(const struct maths *m, ir_value a, ir_value b);
/* The same quotient, from more code, but quick too where `a` is nearly zero. */
ir_value real_divide_tiny(const struct maths *m, ir_value a, ir_value b);
ir_value real_floor_divide(const struct maths *m, ir_value a, ir_value b);
ir_value real_remainder(const struct maths *m, ir_value a, ir_value b);
ir_value real_sign(const struct maths *m, ir_value x);
/* A NaN wins. */
ir_value real_minimum(const struct maths *m, ir_value a, ir_value b);
ir_value real_maximum(const struct maths *m, ir_value a, ir_value b);
ir_value real_nextafter(const struct maths *m, ir_value from, ir_value towards);
ir_value real_logaddexp(const struct maths *m, ir_value a, ir_value b);
ir_value real_expit(const struct maths *m, ir_value x);
ir_value real_angle(const struct maths *m, ir_value x);

#endif
