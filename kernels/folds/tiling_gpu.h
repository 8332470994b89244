/* What the shaping of a GPU's teams and the cutting of its lines into parts share. */
#ifndef KERNELS_FOLDS_TILING_GPU_H
#define KERNELS_FOLDS_TILING_GPU_H

#include "kernels/folds/tiling.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_SECTOR_BYTES = 32, /* the least that is read or written */
    GPU_BYTE_LANES =
        8, /* the columns of bytes that a work-item folds, if their partials are small */
    GPU_LINE_BYTES = 128,      /* that neighbours must read together to use the memory bus well */
    GPU_HELD_WORDS = 32,       /* the registers that a work-item gives to its elements */
    GPU_ITEMS_PER_UNIT = 2048, /* that a compute unit runs at once */
};

static inline int64_t resident_items(const struct lines *lines)
{
    return (int64_t)lines->job->target->compute_units * GPU_ITEMS_PER_UNIT;
}

/* The most that are worth unrolling. */
int affordable_chunks(const struct layout *layout, int lanes);
/* As many as this many registers hold. */
int held_chunks(const struct lines *lines, int lanes, int registers);

/* Whether a row program can hold twice as many, as packed halves. */
bool can_pack(const struct lines *lines, int lanes);

/* Drops the chunks that a short part has no use for, and decides whether batches need a loop. */
void fit_chunks(const struct lines *lines, struct tiling *tiling, int64_t length);

/* Some lines are read best neither along nor across, but in patches. False for others. */
bool try_patches(const struct lines *lines, struct tiling *tiling);
/* Whether that tiling is better left unsplit. */
bool patches_fill_device(const struct lines *lines, const struct tiling *tiling);

/* A scan's parts, in a dock. False where that does not suit. */
bool try_dock(const struct lines *lines, struct tiling *tiling);
/* Whether a scan that looks back is accurate enough, and certain to finish. */
bool may_look_back(const struct lines *lines, const struct tiling *tiling);

/* Cuts the lines into parts, if that pays. */
void split_on_gpu(const struct lines *lines, struct tiling *tiling);

#endif
