/* What the ways of loading share. */
#ifndef JIT_MEMORY_H
#define JIT_MEMORY_H

#include "jit/lower.h"

/* An array in memory, and the resolved index into it. */
struct site {
    struct kernel_buffer buffer;
    const struct index *index;
    const void *owner;
    const struct vertex *vertex;
};

/* ---- jit/memory.c ---- */

struct site input_site(struct emitter *emitter, struct term *term);
ir_value address_in_lane(struct emitter *emitter, const struct site *site, int lane);
/* Where the guard fails, the start of the array is read instead, and nothing uses the value. */
ir_value guarded_address(struct emitter *emitter, const struct site *site,
                         const struct guard *guard, int lane);
/* The motion of adjacent elements that start at the index's first lane. */
struct motion run_from(struct emitter *emitter, const struct index *index);

struct site site_of_lowest(struct emitter *emitter, const struct site *site,
                           struct neighbours neighbours);

struct element load_scalar(struct emitter *emitter, struct site site, const struct guard *guard,
                           int lane);
/* The vector that begins `skipped` into the `length` elements at `start`, which are all in range.
 * `motion` is the vector's own. */
struct element load_within(struct emitter *emitter, const struct site *site, struct motion motion,
                           ir_value start, int length, int skipped);

/* ---- jit/byte_pixels.c ---- */

/* Whether a load of one channel is best taken from words, and that channel of sixteen pixels. */
bool suits_words(struct emitter *emitter, const struct site *site, struct motion motion);
struct element load_channel(struct emitter *emitter, const struct site *site, ir_value first,
                            int depth, ir_value channel);
/* If an index array names one of four channels, that one. Else an all-zero element. */
struct element load_named_channel(struct emitter *emitter, struct site site, struct motion motion);

/* ---- jit/cycles.c ---- */

/* That of the first lane, or near it. */
ir_value address_in_cycle(struct emitter *emitter, const struct site *site,
                          const struct guard *guard);
/* The index itself, in every lane. */
ir_value places_in_cycle(struct emitter *emitter, const struct site *site);
struct element load_in_cycle(struct emitter *emitter, const struct site *site,
                             const struct guard *guard);

/* ---- jit/masked_loads.c ---- */

bool load_is_masked(struct emitter *emitter, const struct site *site, const struct guard *guard);
ir_value address_under_mask(struct emitter *emitter, const struct site *site,
                            const struct guard *guard, int lane);

/* ---- jit/runs.c ---- */

/* For a load under a guard. */
ir_value address_in_run(struct emitter *emitter, const struct site *site, int lane);

/* ---- jit/stencils.c ---- */

/* A load that the lines of a stencil's block share. Gives an all-zero element for any other. */
struct element load_in_block(struct emitter *emitter, const struct site *site,
                             const struct term *load);

/* ---- jit/prefetch.c ---- */

/* Beside a CPU's load: asks for what it will read once the job's lookahead is reached. */
void prefetch_stream(struct emitter *emitter, const struct site *site, const struct term *load);

/* ---- jit/shuffles.c ---- */

/* For adjacent lanes. Of a stencil's neighbours in a row, a CPU loads only the two ends, and picks
 * the others out of those. Gives an all-zero element where that does not pay. */
struct element load_between_ends(struct emitter *emitter, const struct site *site,
                                 struct term *load, struct motion motion);
/* For lanes that are not adjacent. Gives an all-zero element if they are best loaded one by one. */
struct element load_shuffled(struct emitter *emitter, const struct site *site,
                             const struct term *load, struct motion motion);

#endif
