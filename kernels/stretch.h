/* Vectors at any offset, for a GPU, whose wide loads must be aligned.
 *
 * A stretch of an array is loaded as the aligned blocks that it touches, and shifted into place in
 * registers. A block may reach a few bytes past the array's end, but never into another page.
 */
#ifndef KERNELS_STRETCH_H
#define KERNELS_STRETCH_H

#include "kernels/element.h"

enum {
    STRETCH_MAX_BYTES = 128
};

struct stretch {
    ir_value words; /* an aligned buffer of IR_U32 */
    kiln_dtype dtype;
    ir_value start; /* in elements */
    int length;
};

bool stretch_suits(kiln_dtype dtype, int lanes);
/* The vector that begins `skipped` elements into it. All vectors of one stretch share its loads. */
struct element stretch_load(struct ir *ir, const struct stretch *stretch, int skipped, int lanes);

#endif
