/* Chains of shifted reads, done a tile at a time in local memory. See tile.c. */
#ifndef KERNELS_TILES_TILE_H
#define KERNELS_TILES_TILE_H

#include "kernels/job.h"

enum {
    TILE_MAX_DIMENSIONS = 3,
    TILE_MAX_LEVELS = 9,
    TILE_MAX_FIELDS = 40,
    TILE_MAX_SHIFT = 16
};

/* How far before and after its own position a reader looks. */
struct tile_reach {
    int before[TILE_MAX_DIMENSIONS];
    int after[TILE_MAX_DIMENSIONS];
};

/* What readers find past the ends of a field, along one dimension. */
enum tile_border {
    BORDER_UNUSED,
    BORDER_WRAP,      /* the field's callback computes it */
    BORDER_EDGE,      /* this and the next two are ghosts: copies of cells inside */
    BORDER_REFLECT,   /* a mirror on the outermost cell */
    BORDER_SYMMETRIC, /* a mirror just past it */
};

struct tile_span {
    int64_t first;
    int64_t last;
};

/* A value that is kept in local memory. It is the job's operand of the same number. */
struct tile_field {
    kiln_dtype dtype;
    int level;       /* the results are level 0, and each level reads only higher ones */
    int last_reader; /* the lowest level that reads it */
    int64_t length[TILE_MAX_DIMENSIONS];
    struct tile_span kept[TILE_MAX_DIMENSIONS]; /* its cells that are not ghosts */
    enum tile_border border[TILE_MAX_DIMENSIONS];
    struct tile_reach ghosts; /* how many are read, before the first of those and after the last */
};

struct tiling {
    int dimension_count;
    int64_t extent[TILE_MAX_DIMENSIONS];
    int level_count;
    struct tile_reach reach[TILE_MAX_LEVELS + 1]; /* of the reads of each level's fields */
    int field_count;
    struct tile_field fields[TILE_MAX_FIELDS];
};

/* Fields are computed at positions outside the space too, but no further out than this. */
enum {
    TILE_MARGIN = 1 << 15
};

/* Whether the fields fit in local memory, with halos that waste less than the tiles save. */
bool tiling_pays(const struct target *target, const struct tiling *tiling);
void skeleton_tile(struct job *job, const struct tiling *tiling);
/* For a callback of that skeleton: a field's value, `shift` away from the position. The shifts are
 * scalars of the index kind. */
struct element tile_read(struct job *job, int field, const ir_value *shift,
                         struct position position);

#endif
