/* Loads and stores: as one scalar, one vector, a transposed block, or lane by lane. */
#include "jit/lower.h"

#include <stdlib.h>

/* A larger result would only push the inputs out of a CPU's caches. */
enum {
    STREAMED_BYTES = 16 << 20
};

/* An array in memory, and the resolved index into it. */
struct site {
    struct kernel_buffer buffer;
    const struct index *index;
    const void *owner;
    const struct vertex *vertex;
};

static bool guard_is_uniform(struct emitter *emitter, const struct guard *guard)
{
    while (guard && test_is_uniform(emitter, resolve(emitter->lowering, guard->test)))
        guard = guard->outer;
    return !guard;
}

static ir_value guard_in_lane(struct emitter *emitter, const struct guard *guard, int lane)
{
    if (!guard)
        return ir_integer(emitter->ir, IR_BOOL, true);
    const ir_value outer = guard_in_lane(emitter, guard->outer, lane);
    const struct index *test = resolve(emitter->lowering, guard->test);
    const ir_value value =
        emit_index(emitter, test, test_is_uniform(emitter, test) ? 0 : lane, "edge", test);
    return ir_and(emitter->ir, outer, ir_with(emitter->ir, IR_GREATER_EQUAL, value, 0));
}

ir_value emit_guard(struct emitter *emitter, const struct guard *guard)
{
    const int lanes = guard_is_uniform(emitter, guard) ? 1 : emitter->position.lanes;
    ir_value holds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        holds[lane] = guard_in_lane(emitter, guard, lane);
    return ir_vector(emitter->ir, holds, lanes);
}

/* A step that is no argument lets the lanes share one address. */
static bool has_fixed_step(const struct emitter *emitter, struct motion motion)
{
    return motion.is_even &&
           (motion.step == 0 || llabs(motion.step) == emitter->position.lane_step);
}

static ir_value address_in_lane(struct emitter *emitter, const struct site *site, int lane)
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

static bool is_aligned(const struct emitter *emitter, const struct site *site, struct motion motion)
{
    return motion.residue == (motion.step > 0 ? 0 : emitter->position.lanes - 1) &&
           !(site->vertex->head.facts & FACT_UNALIGNED);
}

/* Where the guard fails, the start of the array is read instead, and nothing uses the value. */
static struct element load_lanes(struct emitter *emitter, const struct site *site,
                                 const struct guard *guard, int lane, int lanes, unsigned flags)
{
    struct ir *ir = emitter->ir;
    ir_value address = address_in_lane(emitter, site, lane);
    if (guard)
        address = ir_select(ir, guard_in_lane(emitter, guard, lane), address,
                            ir_integer_like(ir, address, 0));
    return element_load(ir, site->vertex->head.dtype, site->buffer.memory, address, lanes, flags);
}

static struct element load_vector(struct emitter *emitter, const struct site *site,
                                  const struct guard *guard, struct motion motion)
{
    const int lanes = emitter->position.lanes;
    /* A CPU gains nothing from knowing, and would need a kernel for each pattern of offsets. */
    const bool tells = emitter->lowering->job.target->is_gpu && is_aligned(emitter, site, motion);
    const struct element value = load_lanes(emitter, site, guard, motion.step > 0 ? 0 : lanes - 1,
                                            lanes, tells ? IR_ALIGNED : 0);
    return motion.step > 0 ? value : reversed(emitter->ir, value, lanes);
}

/* Interleaving the first half of the rows with the second, once for each bit, transposes them. */
static void transpose(struct ir *ir, struct element *rows, int lanes)
{
    int picks[2][IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        picks[0][lane] = lane / 2 + (lane % 2) * lanes;
        picks[1][lane] = picks[0][lane] + lanes / 2;
    }
    for (int width = 1; width < lanes; width *= 2) {
        struct element mixed[IR_MAX_LANES];
        for (int row = 0; row < lanes; row++)
            mixed[row] = element_shuffle(ir, rows[row / 2], rows[row / 2 + lanes / 2],
                                         picks[row % 2], lanes);
        for (int row = 0; row < lanes; row++)
            rows[row] = mixed[row];
    }
}

/* Lanes that run down one column of the position's block. */
static struct emitter column_of_block(const struct emitter *emitter, int column)
{
    struct position position = emitter->position;
    position.along = emitter->position.across;
    position.across = emitter->position.along;
    position.row = column;
    position.aligned = true;
    position.regular = false;
    return emitter_create(emitter->lowering, position);
}

/* Every row asks for the same loads and shuffles, and the IR keeps one of each. */
static bool load_from_block(struct emitter *emitter, const struct site *site, struct element *value)
{
    const int lanes = emitter->position.lanes;
    struct element columns[IR_MAX_LANES];
    for (int column = 0; column < lanes; column++) {
        struct emitter down = column_of_block(emitter, column);
        const struct motion motion = index_motion(&down, site->index);
        if (!motion.is_even || llabs(motion.step) != 1)
            return false;
        columns[column] = load_vector(&down, site, NULL, motion);
    }
    transpose(emitter->ir, columns, lanes);
    *value = columns[emitter->position.row];
    return true;
}

struct element emit_load(struct emitter *emitter, struct term *term)
{
    const struct site site = {kernel_input(emitter->lowering, term->vertex),
                              resolve(emitter->lowering, term->address), term, term->vertex};
    const struct guard *guard = term->context.guard;
    const struct motion motion = index_motion(emitter, site.index);
    const int lanes = emitter->position.lanes;
    if (motion.is_even && guard_is_uniform(emitter, guard)) {
        if (motion.step == 0)
            return load_lanes(emitter, &site, guard, 0, 1, 0);
        if (llabs(motion.step) == 1 && site.vertex->size >= lanes)
            return load_vector(emitter, &site, guard, motion);
    }
    struct element values[IR_MAX_LANES];
    if (emitter->position.in_block && !guard && !site.index->has_data &&
        load_from_block(emitter, &site, &values[0]))
        return values[0];
    for (int lane = 0; lane < lanes; lane++)
        values[lane] = load_lanes(emitter, &site, guard, lane, 1, 0);
    return element_vector(emitter->ir, values, lanes);
}

struct element emit_position(struct emitter *emitter, struct term *term)
{
    struct ir *ir = emitter->ir;
    const struct job *job = &emitter->lowering->job;
    const struct site site = {
        {.name = "position"}, resolve(emitter->lowering, term->address), term, NULL};
    const struct motion motion = index_motion(emitter, site.index);
    const bool is_fixed = has_fixed_step(emitter, motion);
    const int lanes = is_fixed && motion.step == 0 ? 1 : emitter->position.lanes;

    ir_value parts[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        parts[lane] = is_fixed ? ir_integer(ir, job->index_kind, lane * motion.step)
                               : address_in_lane(emitter, &site, lane);
    struct element position = {job->index_kind == IR_I32 ? KILN_INT32 : KILN_INT64,
                               .real = ir_vector(ir, parts, lanes)};
    if (is_fixed)
        position.real = ir_add(ir, address_in_lane(emitter, &site, 0), position.real);
    return element_convert(ir, job->target, position, term->vertex->head.dtype);
}

static unsigned store_flags(const struct emitter *emitter, const struct site *site,
                            struct motion motion)
{
    const struct lowering *lowering = emitter->lowering;
    if (!is_aligned(emitter, site, motion))
        return 0;
    if (lowering->job.target->is_gpu)
        return IR_ALIGNED;
    return !lowering->stage->is_in_place && vertex_bytes(site->vertex) >= STREAMED_BYTES
               ? IR_ALIGNED | IR_STREAMING
               : 0;
}

void emit_store(struct emitter *emitter, size_t output)
{
    struct ir *ir = emitter->ir;
    const struct stage *stage = emitter->lowering->stage;
    const struct output *stored = &stage->outputs.items[output];
    const struct site site = {kernel_output(emitter->lowering, output),
                              resolve(emitter->lowering, stored->address),
                              stage->is_in_place ? stored : NULL, stored->vertex};
    const struct motion motion = index_motion(emitter, site.index);
    const int lanes = emitter->position.lanes;
    const struct element value = emit_term(emitter, stored->value);

    if (motion.is_even && motion.step == 1) {
        element_store(ir, site.buffer.memory, address_in_lane(emitter, &site, 0),
                      element_splat(ir, value, lanes), store_flags(emitter, &site, motion));
        return;
    }
    for (int lane = 0; lane < lanes; lane++) {
        const ir_value address = address_in_lane(emitter, &site, lane);
        element_store(ir, site.buffer.memory, address, element_lane(ir, value, lane), 0);
    }
}
