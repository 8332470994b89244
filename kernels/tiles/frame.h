/* The frame of cells that one work-group computes, and what a GPU's and a CPU's share. */
#ifndef KERNELS_TILES_FRAME_H
#define KERNELS_TILES_FRAME_H

#include "kernels/tiles/tile.h"

/* A place counts from the frame's corner, and an index from the start of the job's space. */
struct tile_frame {
    const struct tiling *tiling;
    int length[TILE_MAX_DIMENSIONS];
    int stride[TILE_MAX_DIMENSIONS]; /* 0 along a dimension that a CPU keeps in rings */
    struct tile_reach halo;
    int cells;   /* of a field, or of one slab of its ring; 0 if no frame fits */
    int padding; /* at each end of an array, for the reads of spoiled cells */
    ir_value memory[TILE_MAX_FIELDS];
    ir_value corner[TILE_MAX_DIMENSIONS];
    ir_value extent[TILE_MAX_DIMENSIONS];
    ir_value pitch[TILE_MAX_DIMENSIONS]; /* from one frame to the next */

    /* On a GPU. */
    int group_size;
    int array_of_field[TILE_MAX_FIELDS]; /* the first field to use the same array */
    struct strip *own;                   /* what the work-item itself wrote of each field */
    int step;                            /* the cell of its strip that it is at */
};

static inline int useful_length(const struct tile_frame *frame, int dimension)
{
    return frame->length[dimension] - frame->halo.before[dimension] - frame->halo.after[dimension];
}

static inline int ghost_count(const struct tile_field *field, int dimension)
{
    return field->ghosts.before[dimension] + field->ghosts.after[dimension];
}

/* ---- tile.c ---- */

/* How far beyond the results this level's fields are needed. */
struct tile_reach halo_of_level(const struct tiling *tiling, int level);

/* Finds the frame's place along a dimension whose pitch is set, from its number there. */
void place_frame(struct job *job, struct tile_frame *frame, int dimension, ir_value number);
/* Where a dimension's results end, as a place. */
ir_value end_of_results(struct ir *ir, const struct tile_frame *frame, int dimension);
struct position position_at(struct job *job, const struct tile_frame *frame, const ir_value *place);
/* In a field's array, or in a slab of it. */
ir_value cell_at(struct ir *ir, struct position position);
/* In a cell outside the array a shift may be anything, so each is held to its level's reach. */
ir_value held_shift(struct ir *ir, const struct tile_frame *frame, int field, const ir_value *shift,
                    int dimension);

/* For ghosts, indexes count from the first cell that a field keeps, and end at `last`. */
ir_value corner_in_field(struct ir *ir, const struct tile_frame *frame,
                         const struct tile_field *field, int dimension);
/* The index of a layer of ghosts. Those before the field come first. */
ir_value ghost_index(struct ir *ir, const struct tile_field *field, int dimension, ir_value number,
                     ir_value last);
/* The index inside the field that an index stands for, after one reflection at most. */
ir_value ghost_source(struct ir *ir, enum tile_border border, ir_value index, ir_value last);
ir_value is_between(struct ir *ir, ir_value index, ir_value last);

/* ---- gpu.c and cpu.c: each does for its devices what tile.h promises ---- */

bool gpu_tiling_pays(const struct target *target, const struct tiling *tiling);
void gpu_tiles(struct job *job, const struct tiling *tiling);
struct element gpu_tile_read(struct job *job, int field, const ir_value *shift,
                             struct position position);

bool cpu_tiling_pays(const struct target *target, const struct tiling *tiling);
void cpu_tiles(struct job *job, const struct tiling *tiling);
struct element cpu_tile_read(struct job *job, int field, const ir_value *shift,
                             struct position position);

#endif
