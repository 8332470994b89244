/* What the shaping of a GPU's teams and the cutting of its lines into parts share. */
#ifndef KERNELS_FOLDS_TILING_GPU_H
#define KERNELS_FOLDS_TILING_GPU_H

#include "kernels/folds/tiling.h"

enum {
    GPU_GROUP_SIZE = 256,
    GPU_LINE_BYTES = 128,      /* that neighbours must read together to use the memory bus well */
    GPU_HELD_WORDS = 32,       /* the registers that a work-item gives to its elements */
    GPU_ITEMS_PER_UNIT = 2048, /* that a compute unit runs at once */
};

static inline int64_t resident_items(const struct lines *lines)
{
    return (int64_t)lines->job->target->compute_units * GPU_ITEMS_PER_UNIT;
}

static inline bool is_narrow_scan(const struct lines *lines)
{
    return lines->purpose == PURPOSE_SCAN && lines->along.widest_access_bytes <= 2;
}

/* The lanes of the widest vector that the layout's alignment allows. */
int gpu_lanes(const struct lines *lines, const struct layout *layout);

/* The most chunks that are worth unrolling. */
int affordable_chunks(const struct layout *layout, int lanes);
/* Enough at once to hide the latency of memory. */
int streamed_chunks(const struct layout *layout, int lanes);
/* As many as this many registers hold. */
int held_chunks(const struct lines *lines, int lanes, int registers);

/* Whether a row program can hold twice as many, as packed halves. */
bool can_pack(const struct lines *lines, int lanes);

/* Drops the chunks that a short part has no use for, and decides whether batches need a loop. */
void fit_chunks(const struct lines *lines, struct tiling *tiling, int64_t length);

struct tiling gpu_along(const struct lines *lines);
struct tiling gpu_across(const struct lines *lines);
/* The whole tiling of lines that have strands, with its parts. */
struct tiling gpu_strands(const struct lines *lines);
/* Whether there are enough to fill the device with a group for each. */
bool has_many_planes(const struct lines *lines);
/* Refines gpu_across() for lines that come in planes. True if each group then has whole planes, and
 * its lines must not be split. */
bool fit_to_planes(const struct lines *lines, struct tiling *tiling);
/* Refines it for others: gives groups a margin, where that pays. */
void overlap_groups(const struct lines *lines, struct tiling *tiling);
/* Some lines are read best neither along nor across, but in patches. False for others. */
bool try_patches(const struct lines *lines, struct tiling *tiling);
/* Whether that tiling is better left unsplit. */
bool patches_fill_device(const struct lines *lines, const struct tiling *tiling);

/* A scan's parts, in a dock. False where that does not suit. */
bool try_dock(const struct lines *lines, struct tiling *tiling);
/* Whether a scan that looks back is accurate enough, and certain to finish. */
bool may_look_back(const struct lines *lines, const struct tiling *tiling);

/* What each work-item can have on NVIDIA's GPUs, if so many groups share a compute unit. */
int registers_for_groups(const struct tiling *tiling, int groups);
/* 0 where the compiler's own guess is as good. */
int choose_registers(const struct lines *lines, const struct tiling *tiling);

/* The whole tiling of a row program on long lines that are loaded across and stored along. False
 * for others. */
bool try_turned_parts(const struct lines *lines, struct tiling *tiling);
/* Cuts the lines into parts, if that pays. */
void split_on_gpu(const struct lines *lines, struct tiling *tiling);

#endif
