/* Loads under a mask, which take whole vectors though only some lanes are wanted.
 *
 * A position is regular only if those vectors stay inside their arrays. That is tested for a
 * stretch at a time: a map's whole line, or else one vector. A stretch in which the guard
 * cannot hold reads from the start of the array instead.
 */
#include "jit/memory.h"

#include "support/integers.h"

#include <stdlib.h>

static bool goes_by_vectors(const struct emitter *emitter)
{
    return emitter->lowering->masking == MASKING_VECTORS;
}

/* The part of a line's index that moves along it, counted from the lowest address. */
static const struct index *way_along_line(struct lowering *lowering, const struct index *index)
{
    const struct index *along = index_parts_of(&lowering->indexes, index, 1U << MAP_PLACES);
    return index_line(&lowering->indexes, -along->low, 1, along);
}

/* From the stretch's lowest address to its highest. */
static int64_t reach_of(struct emitter *emitter, const struct site *site)
{
    if (!goes_by_vectors(emitter))
        return way_along_line(emitter->lowering, site->index)->high;
    return llabs(index_motion(emitter, site->index).step) * (emitter->position.lanes - 1);
}

static int lowest_lane(struct emitter *emitter, const struct site *site)
{
    return index_motion(emitter, site->index).step < 0 ? emitter->position.lanes - 1 : 0;
}

static ir_value lowest_address(struct emitter *emitter, const struct site *site)
{
    struct lowering *lowering = emitter->lowering;
    if (goes_by_vectors(emitter))
        return address_in_lane(emitter, site, lowest_lane(emitter, site));
    const struct index *lowest =
        index_add(&lowering->indexes, site->index, -1, way_along_line(lowering, site->index));
    return emit_index(emitter, lowest, 0, site->buffer.name, site->owner);
}

static ir_value start_of_stretch(struct emitter *emitter, const struct site *site,
                                 const struct guard *guard)
{
    const ir_value address = lowest_address(emitter, site);
    return ir_select(emitter->ir, mask_may_hold(emitter, guard), address,
                     ir_integer_like(emitter->ir, address, 0));
}

bool load_is_masked(struct emitter *emitter, const struct site *site, const struct guard *guard)
{
    return guard_is_mask(emitter, guard) && index_motion(emitter, site->index).is_even &&
           (!goes_by_vectors(emitter) || reach_of(emitter, site) < site->vertex->size);
}

ir_value address_under_mask(struct emitter *emitter, const struct site *site,
                            const struct guard *guard, int lane)
{
    const ir_value start = start_of_stretch(emitter, site, guard);
    if (goes_by_vectors(emitter))
        return ir_with(emitter->ir, IR_ADD, start,
                       (lane - lowest_lane(emitter, site)) *
                           index_motion(emitter, site->index).step);
    const struct index *along = way_along_line(emitter->lowering, site->index);
    return ir_add(emitter->ir, start, emit_index(emitter, along, lane, site->buffer.name, NULL));
}

ir_value masked_load_is_inside(struct emitter *emitter, struct term *term)
{
    struct ir *ir = emitter->ir;
    const struct guard *guard = term->context.guard;
    if (!guard_is_mask(emitter, guard))
        return 0;
    const struct site site = input_site(emitter, term);
    if (!load_is_masked(emitter, &site, guard))
        return 0;
    const ir_value start = start_of_stretch(emitter, &site, guard);
    const ir_value starts = kernel_size(emitter->lowering, site.vertex, site.buffer.name, "starts",
                                        larger(site.vertex->size - reach_of(emitter, &site), 0));
    /* A negative address becomes a huge one. */
    const enum ir_kind kind = emitter->lowering->job.index_kind == IR_I32 ? IR_U32 : IR_U64;
    return ir_less(ir, ir_convert(ir, start, kind), ir_convert(ir, starts, kind));
}
