/* Arithmetic on four bytes at a time, for a GPU, which has no vectors and would unpack each byte.
 *
 * The even bytes of a word have room for their carries once the odd ones are cleared.
 */
#ifndef KERNELS_PACKED_H
#define KERNELS_PACKED_H

#include "kernels/element.h"

enum {
    PACKED_BYTES = 4,
    PACKED_MAX_ADDENDS = 32
};

/* A sum is unpacked and packed once, however many addends it has. */
struct packed_sum {
    int count;
    ir_value addends[PACKED_MAX_ADDENDS]; /* vectors of one type, or scalars */
    bool is_subtracted[PACKED_MAX_ADDENDS];
};

bool packing_suits(const struct target *target, kiln_dtype dtype, int lanes);
ir_value packed_total(struct ir *ir, const struct packed_sum *sum, int lanes);
ir_value packed_times(struct ir *ir, ir_value vector, ir_value scalar);
/* IR_MINIMUM or IR_MAXIMUM. */
ir_value packed_extreme(struct ir *ir, enum ir_op op, ir_value a, ir_value b);
/* Words in which the top bit of each byte says whether it was not 0, and those bits as bytes of 0
 * or 1. */
ir_value packed_flags(struct ir *ir, ir_value bytes);
ir_value packed_ones(struct ir *ir, ir_value flags);
/* As ir_binary() of a comparison, with each byte tested where it lies in its word. */
ir_value packed_compare(struct ir *ir, enum ir_op op, ir_value a, ir_value b);

#endif
