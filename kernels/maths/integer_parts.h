/* What the files that compute with integers write their formulas with. */
#ifndef KERNELS_MATHS_INTEGER_PARTS_H
#define KERNELS_MATHS_INTEGER_PARTS_H

#include "kernels/maths/maths.h"

static inline bool is_signed(const struct maths *m)
{
    return dtypes[m->dtype].kind == KIND_SIGNED;
}

static inline int width(const struct maths *m)
{
    return 8 * dtypes[m->dtype].bytes;
}

static inline ir_value constant(const struct maths *m, int64_t value)
{
    return ir_integer(m->ir, element_value_kind(m->dtype), value);
}

static inline ir_value as_unsigned(const struct maths *m, ir_value x)
{
    const kiln_dtype dtype = dtype_at_least(KIND_UNSIGNED, dtypes[m->dtype].bytes);
    return is_signed(m) ? ir_bitcast(m->ir, x, element_value_kind(dtype)) : x;
}

static inline ir_value from_unsigned(const struct maths *m, ir_value x)
{
    return is_signed(m) ? ir_bitcast(m->ir, x, element_value_kind(m->dtype)) : x;
}

#endif
