/* Loads that are picked out of other whole vectors: strides, cycles, records, and a stencil's
 * neighbours. */
#include "jit/memory.h"

#include "kernels/stretch.h"
#include "support/integers.h"

#include <stdlib.h>

enum {
    SHORT_STRIDE = 4,
    LONGEST_RECORD = 32,
    LARGE_ARRAY = 1 << 15, /* a smaller one is not worth a kernel for its stencil's distances */
};

/* One of the adjacent elements that a short dimension of the job runs over. */
struct field {
    const struct index *record; /* the index of the first of them */
    int number;
    int count; /* 0 if the index is no such field */
};

/* A skeleton that makes a dimension's index a constant goes on to ask for its other values. */
static struct field field_of(struct emitter *emitter, const struct index *index)
{
    struct index_pool *pool = &emitter->lowering->indexes;
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++) {
        const ir_value place = emitter->position.index[dimension];
        const int64_t count = emitter->lowering->job.extent[dimension];
        int64_t number;
        if (dimension == emitter->position.along || count > LONGEST_RECORD ||
            factor_of_slot(index, dimension) != 1 || !place ||
            !ir_is_constant(emitter->ir, place, &number))
            continue;
        const struct index *record =
            index_add(pool, index, -1, index_variable(pool, dimension, 0, count - 1));
        if (!(record->variables & 1U << dimension))
            return (struct field){record, (int)number, (int)count};
    }
    return (struct field){0};
}

/* Whether the index stays in one field of records of this width, and others are read too. */
static bool shares_records(const struct emitter *emitter, const struct site *site, int width)
{
    bool shares = site->vertex->term_count > 1 || emitter->lowering->has_fields;
    for (int i = 0; i < site->index->count; i++)
        shares &= site->index->parts[i].factor % width == 0;
    return shares && site->vertex->size % width == 0;
}

/* A short stride, as through one channel of an image: loads all that the lanes span, and picks.
 * Whole records are loaded where they can be, since the IR then keeps one load for all fields. */
static struct element load_strided(struct emitter *emitter, struct site site,
                                   const struct guard *guard, struct motion motion)
{
    struct ir *ir = emitter->ir;
    const int lanes = emitter->position.lanes;
    const int step = (int)llabs(motion.step);
    int span = (lanes - 1) * step + 1;
    int field = 0;
    const struct field written_out =
        guard || emitter->lowering->has_fields ? (struct field){0} : field_of(emitter, site.index);
    site.index = index_in_field(emitter, site.index);
    if (written_out.count == step) {
        span = lanes * step;
        field = written_out.number;
        site.index = written_out.record;
    } else if (shares_records(emitter, &site, step)) {
        span = lanes * step;
        field = (int)modulo(site.index->constant, step);
        site.index = index_line(&emitter->lowering->indexes, -field, 1, site.index);
        site.owner = site.vertex;
    }
    const ir_value first = guarded_address(emitter, &site, guard, motion.step > 0 ? 0 : lanes - 1);
    if (span == lanes * step && suits_words(emitter, &site, motion))
        return load_channel(emitter, &site, first, step, ir_integer(ir, IR_U32, field));
    struct motion run = run_from(emitter, site.index);
    if (motion.step < 0 || span % lanes != 0)
        run.residue = -1;
    struct element picked = {0};
    for (int part = 0; part < step; part++) {
        const int start = (int)smaller(part * lanes, span - lanes);
        const struct element next = load_within(emitter, &site, run, first, span, start);
        int picks[IR_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            const int place = (motion.step > 0 ? lane : lanes - 1 - lane) * step + field - start;
            picks[lane] = place >= 0 && place < lanes ? lanes + place : lane;
        }
        picked = element_shuffle(ir, part > 0 ? picked : next, next, picks, lanes);
    }
    return picked;
}

/* The index's only moving part, if that goes round a short cycle. */
static const struct index_part *short_cycle(struct emitter *emitter, const struct index *index)
{
    const struct index_part *cycle = NULL;
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        const struct motion motion = atom_motion(emitter, part->atom);
        if (motion.is_even && motion.step == 0)
            continue;
        if (cycle || part->atom->kind != ATOM_REMAINDER || part->atom->bound > SHORT_STRIDE)
            return NULL;
        cycle = part;
    }
    if (!cycle)
        return NULL;
    const struct motion motion = index_motion(emitter, cycle->atom->argument);
    return motion.is_even && motion.step == 1 ? cycle : NULL;
}

/* One value for each channel of an image: loads each once, and deals them out to the lanes. */
static struct element load_cycle(struct emitter *emitter, const struct site *site,
                                 const struct index_part *cycle)
{
    struct ir *ir = emitter->ir;
    struct index_pool *pool = &emitter->lowering->indexes;
    const int length = (int)cycle->atom->bound;
    const struct index *turn = index_of_atom(pool, *cycle->atom);
    const ir_value first = ir_convert(ir, emit_index(emitter, turn, 0, NULL, NULL), IR_I32);
    ir_value offsets[IR_MAX_LANES];
    for (int lane = 0; lane < emitter->position.lanes; lane++)
        offsets[lane] = ir_integer(ir, IR_I32, lane % length);
    ir_value turns = ir_add(ir, first, ir_vector(ir, offsets, emitter->position.lanes));
    turns = ir_select(ir, ir_with(ir, IR_LESS, turns, length), turns,
                      ir_with(ir, IR_SUBTRACT, turns, length));

    struct site still = *site;
    const struct index *rest = index_add(pool, site->index, -cycle->factor, turn);
    struct element dealt = {0};
    for (int i = 0; i < length; i++) {
        still.index = index_line(pool, i * cycle->factor, 1, rest);
        const struct element value = load_scalar(emitter, still, NULL, 0);
        dealt = i == 0 ? value : element_select(ir, ir_with(ir, IR_EQUAL, turns, i), value, dealt);
    }
    return dealt;
}

/* One column of a matrix with a vector for each row. Each round joins pairs of vectors, and keeps
 * what fits of their columns, so that the rounds for neighbouring columns are mostly the same. */
static struct element column_of(struct ir *ir, struct element *rows, int lanes, int column)
{
    int width = element_lanes(ir, rows[0]);
    for (int joined = 2; joined <= lanes; joined *= 2) {
        const int kept = (int)smaller(width, lanes / joined);
        int picks[IR_MAX_LANES];
        for (int i = 0; i < joined * kept; i++)
            picks[i] = i / kept * width + column / kept * kept + i % kept;
        for (size_t i = 0; i < (size_t)(lanes / joined); i++)
            rows[i] = element_shuffle(ir, rows[2 * i], rows[2 * i + 1], picks, joined * kept);
        column %= kept;
        width = kept;
    }
    return rows[0];
}

/* Loads a vector of each lane's record, and turns those over. The IR shares that among fields. */
static struct element load_field(struct emitter *emitter, struct site site, struct field field)
{
    struct ir *ir = emitter->ir;
    const int lanes = emitter->position.lanes;
    const int width = (int)smaller(power_of_two_at_most(field.count), lanes);
    const int first = (int)smaller(field.number / width * width, field.count - width);
    site.index = field.record;
    site.owner = site.vertex;
    struct element rows[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        rows[lane] = element_load(ir, site.vertex->head.dtype, site.buffer.memory,
                                  ir_with(ir, IR_ADD, address_in_lane(emitter, &site, lane), first),
                                  width, 0);
    return column_of(ir, rows, lanes, field.number - first);
}

/* The field of a record as wide as the stride, if the array's terms read half of them. */
static struct field field_among_terms(struct emitter *emitter, const struct site *site,
                                      int64_t stride)
{
    const struct index *index = index_in_field(emitter, site->index);
    const struct site settled = {.index = index, .vertex = site->vertex};
    if (stride > LONGEST_RECORD || 2 * site->vertex->term_count < stride ||
        !shares_records(emitter, &settled, (int)stride))
        return (struct field){0};
    const int number = (int)modulo(index->constant, stride);
    return (struct field){index_line(&emitter->lowering->indexes, -number, 1, index), number,
                          (int)stride};
}

/* ---- A stencil's neighbours ---- */

/* Found with AVX-512, where nearly every load of a stencil crosses a cache line. */
static bool gains_from_ends(struct emitter *emitter, const struct term *load)
{
    const struct target *target = emitter->lowering->job.target;
    const struct vertex *array = load->vertex;
    const int bytes = emitter->position.lanes * dtypes[array->head.dtype].bytes;
    return !target->is_gpu && has_wide_vectors(target) && 2 * bytes >= target->vector_bytes &&
           array->head.dtype != KILN_FLOAT16 && array->size >= LARGE_ARRAY &&
           !guard_is_mask(emitter, load->context.guard);
}

struct element load_between_ends(struct emitter *emitter, const struct site *site,
                                 struct term *load, struct motion motion)
{
    const int lanes = emitter->position.lanes;
    if (motion.step < 0 || !gains_from_ends(emitter, load))
        return (struct element){0};
    const struct neighbours neighbours = find_neighbours(emitter->lowering, load, lanes);
    const int span = neighbours.span;
    if (span < 2)
        return (struct element){0};
    const struct site lowest = site_of_lowest(emitter, site, neighbours);
    const ir_value start = guarded_address(emitter, &lowest, load->context.guard, 0);
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        const int place = lane + (int)(site->index->constant - lowest.index->constant);
        picks[lane] = place < span ? place : lanes + place - span;
    }
    const struct element first = load_within(emitter, site, motion, start, lanes + span, 0);
    const struct element last = load_within(emitter, site, motion, start, lanes + span, span);
    return element_shuffle(emitter->ir, first, last, picks, lanes);
}

/* ---- The choice ---- */

/* A CPU puts a vector together from scalars at more cost than it loads them. */
static struct element shuffle_on_cpu(struct emitter *emitter, const struct site *site,
                                     const struct guard *guard, struct motion motion)
{
    const int lanes = emitter->position.lanes;
    const int64_t step = llabs(motion.step);
    const bool is_near = motion.is_even && step <= lanes / 2;
    if (!guard && (!motion.is_even || step > SHORT_STRIDE)) {
        struct field field = field_of(emitter, site->index);
        if (field.count == 0 && motion.is_even)
            field = field_among_terms(emitter, site, step);
        /* Turning a record over takes two loads for each lane, unless it is one vector. */
        const bool is_picked = is_near && field.count == step && !is_power_of_two(step) &&
                               dtypes[site->vertex->head.dtype].bytes <= 4;
        if (!is_picked && field.count >= (is_near ? SHORT_STRIDE : 2))
            return load_field(emitter, *site, field);
    }
    const struct element named =
        guard ? (struct element){0} : load_named_channel(emitter, *site, motion);
    if (named.real)
        return named;
    if (is_near && site->vertex->size > step * (lanes - 1) && guard_admits_vectors(emitter, guard))
        return load_strided(emitter, *site, guard, motion);
    const struct index_part *cycle = guard ? NULL : short_cycle(emitter, site->index);
    return cycle ? load_cycle(emitter, site, cycle) : (struct element){0};
}

static bool is_narrow_on_gpu(const struct lowering *lowering, const struct term *load)
{
    return lowering->job.target->is_gpu && dtypes[load->vertex->head.dtype].bytes <= NARROW_BYTES;
}

/* As the terms of a pixel's brightness do. */
static bool terms_use_records(const struct lowering *lowering, const struct term *load,
                              struct motion motion)
{
    const int64_t step = llabs(motion.step);
    return lowering->stage->form == FORM_MAP && !lowering->has_fields && !lowering->is_permuting &&
           is_narrow_on_gpu(lowering, load) && motion.is_even && step > 1 &&
           step <= smaller(MAP_MAX_FIELDS, load->vertex->term_count);
}

/* A map takes only records that its fields or terms use up. A fold takes a few times what it needs,
 * if it has fields, or on a GPU if its elements are narrow. */
bool loads_records(const struct lowering *lowering, const struct term *load,
                   const struct index *index, struct motion motion)
{
    if (lowering->stage->folds.count == 0 &&
        !(lowering->stage->routine && vertex_is_scan(lowering->stage->routine) &&
          load->vertex->term_count > 1))
        return !load->context.guard && (walks_records(lowering, index, motion) ||
                                        terms_use_records(lowering, load, motion));
    const bool is_narrow = is_narrow_on_gpu(lowering, load);
    const int longest = lowering->has_fields ? MAP_MAX_FIELDS : is_narrow ? SHORT_STRIDE : 0;
    return motion.is_even && llabs(motion.step) > 1 && llabs(motion.step) <= longest;
}

static struct element shuffle_on_gpu(struct emitter *emitter, const struct site *site,
                                     const struct term *load, struct motion motion)
{
    const struct guard *guard = load->context.guard;
    const int lanes = emitter->position.lanes;
    if (!loads_records(emitter->lowering, load, site->index, motion))
        return (struct element){0};
    const int64_t span = llabs(motion.step) * lanes;
    const bool fits = lanes > 1 && span <= site->vertex->size &&
                      guard_admits_vectors(emitter, guard) &&
                      span * dtypes[site->vertex->head.dtype].bytes <= STRETCH_MAX_BYTES;
    return fits || emitter->lowering->stage->form == FORM_MAP
               ? load_strided(emitter, *site, guard, motion)
               : (struct element){0};
}

struct element load_shuffled(struct emitter *emitter, const struct site *site,
                             const struct term *load, struct motion motion)
{
    const struct guard *guard = load->context.guard;
    if (emitter->position.cycle)
        return load_in_cycle(emitter, site, guard);
    if (emitter->lowering->job.target->is_gpu)
        return shuffle_on_gpu(emitter, site, load, motion);
    return emitter->position.lanes > SHORT_STRIDE ? shuffle_on_cpu(emitter, site, guard, motion)
                                                  : (struct element){0};
}
