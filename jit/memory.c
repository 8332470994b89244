/* Loads and stores: as one scalar, one vector, or lane by lane. */
#include "jit/memory.h"

#include "kernels/stretch.h"
#include "support/integers.h"

#include <stdlib.h>

/* A larger result would only push the inputs out of a CPU's last cache. But while there is room for
 * both, stores that bypass it take up to four times as long. */
enum {
    STREAMED_BYTES = 16 << 20,
    CACHED_BYTES = 32 << 20,
};

enum {
    NEIGHBOUR_BYTES = 16
};

/* A step that is no argument lets the lanes share one address. */
static bool has_fixed_step(const struct emitter *emitter, struct motion motion)
{
    return motion.is_even &&
           (motion.step == 0 || llabs(motion.step) == emitter->position.lane_step);
}

ir_value address_in_lane(struct emitter *emitter, const struct site *site, int lane)
{
    const struct motion motion = index_motion(emitter, site->index);
    const int computed = has_fixed_step(emitter, motion) ? 0 : lane;
    const ir_value address =
        emit_index(emitter, site->index, computed, site->buffer.name, site->owner);
    return ir_with(emitter->ir, IR_ADD, address, (lane - computed) * motion.step);
}

static struct element reversed(struct ir *ir, struct element value, int lanes)
{
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = lanes - 1 - lane;
    return element_shuffle(ir, value, value, picks, lanes);
}

static bool has_aligned_buffer(const struct site *site)
{
    return !(site->vertex->head.facts & FACT_UNALIGNED);
}

ir_value guarded_address(struct emitter *emitter, const struct site *site,
                         const struct guard *guard, int lane)
{
    struct ir *ir = emitter->ir;
    if (guard && emitter->position.run)
        return address_in_run(emitter, site, lane);
    if (load_is_masked(emitter, site, guard))
        return address_under_mask(emitter, site, guard, lane);
    const ir_value address = address_in_lane(emitter, site, lane);
    if (!guard)
        return address;
    return ir_select(ir, guard_in_lane(emitter, guard, lane), address,
                     ir_integer_like(ir, address, 0));
}

/* How many elements, around one that is read, its neighbouring terms probably read too: the
 * channels of a pixel, or a short row that is folded in place. */
static int record_width(const struct emitter *emitter, const struct site *site)
{
    const struct target *target = emitter->lowering->job.target;
    const struct vertex *vertex = site->vertex;
    if (!target->is_gpu || !has_aligned_buffer(site))
        return 1;
    uint64_t multiples = (uint64_t)vertex->size |
                         (uint64_t)(target->vector_bytes / dtypes[vertex->head.dtype].bytes) |
                         (uint64_t)power_of_two_at_most(vertex->term_count);
    for (int i = 0; i < site->index->count; i++)
        multiples |= (uint64_t)site->index->parts[i].factor;
    return 1 << __builtin_ctzll(multiples);
}

/* Narrower elements have no gather. A fold's, of indices that are data, breaks even. */
static bool tempts_gather(struct emitter *emitter, const struct site *site)
{
    const struct lowering *lowering = emitter->lowering;
    if (!(lowering->job.target->faults & FAULT_STRIDED_GATHERS) ||
        dtypes[site->vertex->head.dtype].bytes < 4)
        return false;
    const struct motion motion = index_motion(emitter, site->index);
    return motion.is_even ? motion.step != 0
                          : site->index->has_data && lowering->stage->form == FORM_MAP;
}

/* A GPU loads the whole record, and the IR keeps one load for all the terms that read it. */
struct element load_scalar(struct emitter *emitter, struct site site, const struct guard *guard,
                           int lane)
{
    const int width = record_width(emitter, &site);
    const int field = (int)modulo(site.index->constant, width);
    if (width > 1) {
        site.index = index_line(&emitter->lowering->indexes, -field, 1, site.index);
        site.owner = site.vertex;
    }
    const unsigned flags = width > 1 ? IR_ALIGNED : tempts_gather(emitter, &site) ? IR_SINGLE : 0;
    const struct element record =
        element_load(emitter->ir, site.vertex->head.dtype, site.buffer.memory,
                     guarded_address(emitter, &site, guard, lane), width, flags);
    return element_lane(emitter->ir, record, field);
}

struct motion run_from(struct emitter *emitter, const struct index *index)
{
    return (struct motion){true, 1, index_motion(emitter, index).residue};
}

/* A CPU gains nothing from alignment, and would need a kernel for each pattern of offsets. */
static bool seeks_alignment(const struct emitter *emitter, const struct site *site)
{
    return emitter->lowering->job.target->is_gpu && has_aligned_buffer(site);
}

/* A GPU would fetch an unaligned vector one element at a time. */
static bool shifts(const struct emitter *emitter, const struct site *site, struct motion motion)
{
    return seeks_alignment(emitter, site) && !fills_aligned_run(emitter, motion) &&
           stretch_suits(site->vertex->head.dtype, emitter->position.lanes);
}

/* With bytes, a wider block's selects cost more than it saves, except in a stencil. */
static struct stretch stretch_at(struct emitter *emitter, const struct site *site, ir_value start,
                                 int length)
{
    const struct vertex *vertex = site->vertex;
    const bool takes_words = dtypes[vertex->head.dtype].bytes == 1 && !is_reread(vertex);
    return (struct stretch){kernel_input_words(emitter->lowering, vertex), vertex->head.dtype,
                            start, length, .block_bytes = takes_words ? 4 : 8};
}

/* Bools are loaded as bytes, for element_convert() knows how best to test those. */
struct element load_within(struct emitter *emitter, const struct site *site, struct motion motion,
                           ir_value start, int length, int skipped)
{
    struct ir *ir = emitter->ir;
    const kiln_dtype dtype = site->vertex->head.dtype;
    const kiln_dtype loaded_dtype = dtype == KILN_BOOL ? KILN_UINT8 : dtype;
    const int lanes = emitter->position.lanes;
    struct element loaded;
    if (shifts(emitter, site, motion)) {
        struct stretch stretch = stretch_at(emitter, site, start, length);
        stretch.dtype = loaded_dtype;
        loaded = stretch_load(ir, &stretch, skipped, lanes);
    } else {
        const bool is_aligned =
            seeks_alignment(emitter, site) && fills_aligned_run(emitter, motion);
        loaded =
            element_load(ir, loaded_dtype, site->buffer.memory, ir_with(ir, IR_ADD, start, skipped),
                         lanes, is_aligned ? IR_ALIGNED : 0);
    }
    return emitter->keeps_bytes ? loaded
                                : element_convert(ir, emitter->lowering->job.target, loaded, dtype);
}

struct site site_of_lowest(struct emitter *emitter, const struct site *site,
                           struct neighbours neighbours)
{
    return (struct site){site->buffer, resolve(emitter->lowering, neighbours.lowest->address),
                         neighbours.lowest, site->vertex};
}

/* On a GPU, a stencil's neighbours in a row are shifted out of the same words. */
static struct element load_vector(struct emitter *emitter, const struct site *site,
                                  struct term *term, struct motion motion)
{
    const int lanes = emitter->position.lanes;
    struct neighbours neighbours = {term, 0};
    if (shifts(emitter, site, motion))
        neighbours =
            find_neighbours(emitter->lowering, term,
                            smaller(NEIGHBOUR_BYTES / dtypes[site->vertex->head.dtype].bytes,
                                    site->vertex->size - lanes));
    const struct site lowest = site_of_lowest(emitter, site, neighbours);
    const ir_value start =
        guarded_address(emitter, &lowest, term->context.guard, motion.step > 0 ? 0 : lanes - 1);
    const struct element value = load_within(emitter, site, motion, start, lanes + neighbours.span,
                                             (int)(site->index->constant - lowest.index->constant));
    return motion.step > 0 ? value : reversed(emitter->ir, value, lanes);
}

/* Narrow lanes that cross the end of at most one row are put together from that row and the next.
 * Gives an all-zero element for any others. */
static struct element load_spliced(struct emitter *emitter, const struct site *site)
{
    const int lanes = emitter->position.lanes;
    const int bytes = dtypes[site->vertex->head.dtype].bytes;
    if (!seeks_alignment(emitter, site) || !splice_suits(bytes, lanes))
        return (struct element){0};
    struct emitter hopeful = emitter_create(emitter->lowering, emitter->position);
    hopeful.assumption = ASSUME_ALWAYS;
    const struct atom *row = sole_row_break(&hopeful, site->index);
    if (!row || row->bound < lanes || index_motion(&hopeful, site->index).step != 1)
        return (struct element){0};
    const struct stretch head = stretch_at(emitter, site, address_in_lane(emitter, site, 0), lanes);
    const ir_value kept = emit_lanes_in_row(emitter, row);
    return stretch_splice(emitter->ir, &head, kept, address_in_lane(emitter, site, lanes - 1));
}

/* The parts of a stack often read the same elements. With one offset, they share one load. */
struct site input_site(struct emitter *emitter, struct term *term)
{
    struct lowering *lowering = emitter->lowering;
    const bool shares = lowering->has_fields && lowering->job.target->is_gpu && term->context.guard;
    return (struct site){kernel_input(lowering, term->vertex), resolve(lowering, term->address),
                         shares ? (void *)term->vertex : term, term->vertex};
}

struct element emit_load(struct emitter *emitter, struct term *term)
{
    const struct site site = input_site(emitter, term);
    const struct guard *guard = term->context.guard;
    const struct motion motion = index_motion(emitter, site.index);
    const int lanes = emitter->position.lanes;
    const struct element shared = load_in_block(emitter, &site, term);
    if (shared.real)
        return shared;
    prefetch_stream(emitter, &site, term);
    if (motion.is_even && guard_admits_vectors(emitter, guard)) {
        if (motion.step == 0)
            return load_scalar(emitter, site, guard, 0);
        if (llabs(motion.step) == 1 && site.vertex->size >= lanes) {
            const struct element between = load_between_ends(emitter, &site, term, motion);
            return between.real ? between : load_vector(emitter, &site, term, motion);
        }
    }
    const struct element shuffled = load_shuffled(emitter, &site, term, motion);
    if (shuffled.real)
        return shuffled;
    const struct element spliced = guard ? (struct element){0} : load_spliced(emitter, &site);
    if (spliced.real)
        return spliced;
    struct element values[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        values[lane] = load_scalar(emitter, site, guard, lane);
    return element_vector(emitter->ir, values, lanes);
}

/* A cast, with no check over it: nothing else needs the vector of such indices. */
static bool are_narrow_and_unsigned(struct term *indices)
{
    if (!term_is_operation(indices, OP_ASTYPE) || dtypes[indices->vertex->head.dtype].bytes < 4)
        return false;
    const kiln_dtype dtype = indices->operands[0]->vertex->head.dtype;
    return dtype == KILN_UINT8 || dtype == KILN_UINT16;
}

ir_value load_index_in_lane(struct emitter *emitter, struct term *indices, int lane)
{
    const struct lowering *lowering = emitter->lowering;
    indices = term_under_views(indices);
    if (lowering->job.target->is_gpu || lowering->stage->form != FORM_MAP ||
        lowering->is_permuting || !are_narrow_and_unsigned(indices))
        return 0;
    struct term *load = term_under_views(indices->operands[0]);
    if (load->kind != TERM_LOAD || load->context.guard)
        return 0;
    return load_scalar(emitter, input_site(emitter, load), NULL, lane).real;
}

/* A scalar if the index is the same in every lane. */
static ir_value places_in_lanes(struct emitter *emitter, const struct site *site)
{
    struct ir *ir = emitter->ir;
    const struct motion motion = index_motion(emitter, site->index);
    if (has_fixed_step(emitter, motion)) {
        const int lanes = motion.step == 0 ? 1 : emitter->position.lanes;
        const ir_value ramp = ir_ramp(ir, emitter->lowering->job.index_kind, motion.step, lanes);
        return ir_add(ir, address_in_lane(emitter, site, 0), ramp);
    }
    if (emitter->position.cycle)
        return places_in_cycle(emitter, site);
    ir_value places[IR_MAX_LANES];
    for (int lane = 0; lane < emitter->position.lanes; lane++)
        places[lane] = address_in_lane(emitter, site, lane);
    return ir_vector(ir, places, emitter->position.lanes);
}

struct element emit_position(struct emitter *emitter, struct term *term)
{
    const struct job *job = &emitter->lowering->job;
    const struct site site = {
        {.name = "position"}, resolve(emitter->lowering, term->address), term, NULL};
    const struct element position = {job->index_kind == IR_I32 ? KILN_INT32 : KILN_INT64,
                                     .real = places_in_lanes(emitter, &site)};
    return element_convert(emitter->ir, job->target, position, term->vertex->head.dtype);
}

bool is_streamed(const struct lowering *lowering, const struct vertex *vertex)
{
    const int64_t read = vertex->source ? vertex_bytes(vertex->source) : 0;
    return !lowering->stage->is_in_place && vertex_bytes(vertex) >= STREAMED_BYTES &&
           vertex_bytes(vertex) + read >= CACHED_BYTES;
}

static unsigned store_flags(const struct emitter *emitter, const struct site *site,
                            struct motion motion)
{
    if (!fills_aligned_run(emitter, motion) || !has_aligned_buffer(site))
        return 0;
    if (emitter->lowering->job.target->is_gpu)
        return IR_ALIGNED;
    return is_streamed(emitter->lowering, site->vertex) ? IR_ALIGNED | IR_STREAMING : 0;
}

static struct site output_site(struct emitter *emitter, size_t output, const struct index *index)
{
    const struct stage *stage = emitter->lowering->stage;
    const struct output *stored = &stage->outputs.items[output];
    return (struct site){kernel_output(emitter->lowering, output), index,
                         stage->is_in_place ? stored : NULL, stored->vertex};
}

ir_value emit_result_address(struct job *job, struct position position)
{
    struct emitter emitter = emitter_create((struct lowering *)job, position);
    const struct site site = output_site(&emitter, 0, shared_result_index(emitter.lowering));
    return address_in_lane(&emitter, &site, 0);
}

void emit_store_run(struct emitter *emitter, size_t output, const struct index *index, int offset,
                    struct element value)
{
    struct ir *ir = emitter->ir;
    const struct site site = output_site(emitter, output, index);
    const ir_value address = ir_with(ir, IR_ADD, address_in_lane(emitter, &site, 0), offset);
    element_store(ir, site.buffer.memory, address, value,
                  store_flags(emitter, &site, run_from(emitter, index)));
}

void emit_store(struct emitter *emitter, size_t output)
{
    struct ir *ir = emitter->ir;
    const struct output *stored = &emitter->lowering->stage->outputs.items[output];
    const struct site site =
        output_site(emitter, output, resolve(emitter->lowering, stored->address));
    const struct motion motion = index_motion(emitter, site.index);
    const struct element value = emit_term(emitter, stored->value);

    if (motion.is_even && llabs(motion.step) == 1) {
        const int lanes = emitter->position.lanes;
        const struct element vector = element_splat(ir, value, lanes);
        const bool rises = motion.step > 0;
        const ir_value address = address_in_lane(emitter, &site, rises ? 0 : lanes - 1);
        const struct element ordered = rises ? vector : reversed(ir, vector, lanes);
        if (shifts(emitter, &site, motion) && stretch_store_suits(value.dtype, lanes))
            stretch_store(ir, site.buffer.memory, address, ordered);
        else
            element_store(ir, site.buffer.memory, address, ordered,
                          store_flags(emitter, &site, motion));
        return;
    }
    for (int lane = 0; lane < emitter->position.lanes; lane++) {
        const ir_value address = address_in_lane(emitter, &site, lane);
        element_store(ir, site.buffer.memory, address, element_lane(ir, value, lane), 0);
    }
}
