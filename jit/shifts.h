/* Coordinates that stay within a few cells of a variable. See jit/fuse_tiles.c. */
#ifndef JIT_SHIFTS_H
#define JIT_SHIFTS_H

#include "jit/index.h"
#include "kernels/tiles/tile.h"

/* A variable, which may be wrapped round the array, then moved, and then padded. */
struct shifted {
    const struct atom *variable; /* NULL if the coordinate is anything else */
    const struct atom *anchor;   /* the variable itself, or the atom that wraps it */
    int64_t moved;               /* from the anchor */
    int64_t shift;               /* from the variable */
    enum tile_border padding;    /* never BORDER_WRAP */
    struct tile_span kept;       /* the cells that the padding repeats */
};

/* Undoes what jit/expand.c makes of rolls and of each kind of padding. */
struct shifted as_shifted(const struct index *coordinate, int64_t length);

/* How far the coordinate would go past these cells without its padding. */
int64_t overhang_before(const struct shifted *read, struct tile_span span);
int64_t overhang_after(const struct shifted *read, struct tile_span span);
/* Whether the read would meet the same cells if it repeated the ends of this span instead. */
bool reads_as_if_edged(const struct shifted *read, struct tile_span span);

#endif
