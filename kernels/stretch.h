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
    ir_value memory; /* aligned, and of words or of the elements' own bits */
    kiln_dtype dtype;
    ir_value start; /* in elements */
    int length;
    int block_bytes; /* at most. A wider block saves loads, and costs selects. */
};

bool stretch_suits(kiln_dtype dtype, int lanes);
bool splice_suits(int element_bytes, int lanes);
/* The vector that begins `skipped` elements into it. All vectors of one stretch share its loads. */
struct element stretch_load(struct ir *ir, const struct stretch *stretch, int skipped, int lanes);
/* A vector of the stretch's length, of at most 16 bytes. Its first `kept` lanes, one or more, are
 * the stretch's, and the others are the elements that lead up to the one at `end`. */
struct element stretch_splice(struct ir *ir, const struct stretch *stretch, ir_value kept,
                              ir_value end);

/* Whether stretch_store() takes fewer stores than one for each lane. */
bool stretch_store_suits(kiln_dtype dtype, int lanes);
/* Stores a vector at any index of aligned memory, in the widest pieces that are aligned there. */
void stretch_store(struct ir *ir, ir_value memory, ir_value index, struct element value);

#endif
