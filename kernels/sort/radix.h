/* What a radix pass gives the code that moves a chunk's words to their places. */
#ifndef KERNELS_SORT_RADIX_H
#define KERNELS_SORT_RADIX_H

#include "kernels/sort/sort.h"

enum {
    RADIX_BITS = 8,
    RADIX_DIGITS = 1 << RADIX_BITS,
};

/* What moves with each element: its word and, in a sort of positions, where it came from. */
enum radix_plane {
    PLANE_WORDS,
    PLANE_ORIGINS,
    PLANE_COUNT,
};

/* One work-group's part of one pass. Indices count from the start of the first row. */
struct radix_chunk {
    const struct sort *sort;
    struct ir *ir;
    struct range range;
    ir_value shift; /* of this pass's digit */
    int plane_count;
    ir_value from[PLANE_COUNT];
    ir_value to[PLANE_COUNT];
    ir_value to_count; /* the elements of a plane */
    ir_value cursors;  /* local: where the chunk's next word with each digit goes */
};

enum ir_kind radix_plane_kind(const struct sort *sort, enum radix_plane plane);
/* As an IR_I32. */
ir_value radix_digit(const struct radix_chunk *chunk, ir_value word);

/* How many words a work-group of a GPU moves at a time, and the code that does it. */
int radix_tile_size(const struct sort *sort);
void radix_move_tiles(const struct radix_chunk *chunk);

/* Every work-item gives a value, and gets the sum of those before its own, and of all. */
struct group_sum {
    ir_value before;
    ir_value total;
};

struct group_sum radix_group_sum(struct job *job, struct ir *ir, ir_value value);

#endif
