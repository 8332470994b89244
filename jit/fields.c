/* Fields are an axis of a map that is too short for a vector: the channels of a pixel, or what
 * `stack` puts side by side. Lanes then run along the other axes, the code is written out once for
 * each field, and the results are interleaved as they are stored.
 */
#include "jit/lower.h"

#include "support/integers.h"

#include <stdlib.h>

/* As the powers of one base do. */
static bool shares_logarithm(const struct term *term, uint32_t fields)
{
    return term_is_operation(term, OP_POW) && !(term_variables(term->operands[0]) & fields);
}

static int spared_cost(struct planner *planner, struct term *term, uint32_t fields,
                       uint32_t guarded)
{
    if (term->visit == planner->visit)
        return 0;
    term->visit = planner->visit;
    const uint32_t variables = term_variables(term);
    const bool is_spared = !(variables & fields) || guard_follows(term->context.guard, guarded);
    int cost = 0;
    if (variables && is_spared && term->kind != TERM_SELECT)
        cost = term->kind == TERM_LOAD ? 1 : vertex_own_cost(term->vertex);
    else if (variables && shares_logarithm(term, fields))
        cost = vertex_own_cost(term->vertex) / 2;
    for (int i = 0; i < term->operand_count; i++)
        cost += spared_cost(planner, term->operands[i], fields, guarded);
    return cost;
}

int cost_spared_by_fields(const struct lowering *lowering, uint32_t fields, uint32_t guarded)
{
    const struct stage *stage = lowering->stage;
    int cost = 0;
    lowering->planner->visit++;
    for (size_t i = 0; i < stage->outputs.count; i++)
        cost += spared_cost(lowering->planner, stage->outputs.items[i].value, fields, guarded);
    return cost;
}

bool walks_records(const struct lowering *lowering, const struct index *index, struct motion motion)
{
    return lowering->has_fields && motion.is_even &&
           llabs(motion.step) == lowering->job.extent[JOB_FIELDS] &&
           llabs(factor_of_slot(index, JOB_FIELDS)) <= 1;
}

struct position position_in_field(const struct job *job, struct position position, int field)
{
    position.index[JOB_FIELDS] = ir_integer(job->ir, job->index_kind, field);
    return position;
}

int field_in_hand(const struct emitter *emitter)
{
    int64_t field = 0;
    if (emitter->position.index[JOB_FIELDS])
        ir_is_constant(emitter->ir, emitter->position.index[JOB_FIELDS], &field);
    return (int)field;
}

const struct index *index_in_field(struct emitter *emitter, const struct index *index)
{
    struct lowering *lowering = emitter->lowering;
    if (!lowering->has_fields)
        return index;
    struct index_pool *pool = &lowering->indexes;
    const int64_t factor = factor_of_slot(index, JOB_FIELDS);
    const struct index *variable =
        index_variable(pool, JOB_FIELDS, 0, lowering->job.extent[JOB_FIELDS] - 1);
    return index_line(pool, factor * field_in_hand(emitter), 1,
                      index_add(pool, index, -factor, variable));
}

ir_value fields_are_regular(struct lowering *lowering, int operand, struct position position)
{
    struct job *job = &lowering->job;
    ir_value regular = emit_regular(job, operand, position_in_field(job, position, 0));
    for (int field = 1; regular && field < job->extent[JOB_FIELDS]; field++)
        regular = ir_and(job->ir, regular,
                         emit_regular(job, operand, position_in_field(job, position, field)));
    return regular;
}

/* The index of an output's first field, if its fields and then its lanes are adjacent. Else NULL.
 */
static const struct index *start_of_dense_fields(struct emitter *emitter, size_t output)
{
    struct lowering *lowering = emitter->lowering;
    const struct index *address = resolve(lowering, lowering->stage->outputs.items[output].address);
    const struct index *start = index_in_field(emitter, address);
    const struct motion motion = index_motion(emitter, start);
    const bool is_dense = factor_of_slot(address, JOB_FIELDS) == 1 && motion.is_even &&
                          motion.step == lowering->job.extent[JOB_FIELDS];
    return is_dense ? start : NULL;
}

/* Vector number `part` of the fields' values in the order of memory. */
static struct element interleaved(const struct lowering *lowering, const struct element *fields,
                                  int count, int width, int part)
{
    struct ir *ir = lowering->job.ir;
    if (lowering->has_named_channels && fields[0].dtype == KILN_UINT8 && count == 4 &&
        width == IR_MAX_LANES)
        return interleaved_in_words(ir, fields, part);
    struct element mixed = fields[0];
    for (int field = 1; field < count; field++) {
        int picks[IR_MAX_LANES];
        for (int lane = 0; lane < width; lane++) {
            const int place = part * width + lane;
            const int kept = field == 1 ? place / count : lane;
            picks[lane] = place % count == field ? width + place / count : kept;
        }
        mixed = element_shuffle(ir, mixed, fields[field], picks, width);
    }
    return mixed;
}

/* The same lanes first, and then repeats. */
static struct element widened(struct ir *ir, struct element value, int width)
{
    const int lanes = element_lanes(ir, value);
    if (lanes == 1 || lanes == width)
        return element_splat(ir, value, width);
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < width; lane++)
        picks[lane] = lane % lanes;
    return element_shuffle(ir, value, value, picks, width);
}

/* A GPU stores vectors as wide as the records' alignment allows. */
static int stored_width(const struct job *job, const struct index *start, kiln_dtype dtype,
                        int lanes)
{
    if (!job->target->is_gpu || start->count > 1 || start->constant != 0)
        return lanes;
    const int64_t aligned = lanes * power_of_two_in(job->extent[JOB_FIELDS]);
    return (int)clamped(job->target->vector_bytes / dtypes[dtype].bytes, lanes, aligned);
}

static void store_interleaved(struct emitter *first, size_t output, const struct index *start,
                              struct element *values)
{
    const struct job *job = &first->lowering->job;
    const int count = (int)job->extent[JOB_FIELDS];
    const int lanes = first->position.lanes;
    const int width = stored_width(job, start, values[0].dtype, lanes);
    for (int field = 0; field < count; field++)
        values[field] = widened(job->ir, values[field], width);
    for (int part = 0; part * width < count * lanes; part++)
        emit_store_run(first, output, start, part * width,
                       interleaved(first->lowering, values, count, width, part));
}

/* The records of adjacent lanes make one run, and those of lanes that lie apart one each. */
static void relay_records(struct emitter *first, size_t output, const struct element *values)
{
    const struct job *job = &first->lowering->job;
    const struct position *position = &first->position;
    const int count = (int)job->extent[JOB_FIELDS];
    const int run = position->lane_step == 1 ? position->lanes * count : count;
    const int most = job->target->vector_bytes / element_local_bytes(values[0].dtype);
    const int width = (int)clamped(power_of_two_in(run), 1, smaller(larger(most, 1), IR_MAX_LANES));
    for (int start = 0; start < position->lanes * count; start += width) {
        struct element parts[IR_MAX_LANES];
        for (int i = 0; i < width; i++)
            parts[i] = element_lane(job->ir, values[(start + i) % count], (start + i) / count);
        emit_relay_run(first, output, start / count * count * position->lane_step + start % count,
                       element_vector(job->ir, parts, width));
    }
}

static void store_output(struct lowering *lowering, struct position position, size_t output)
{
    const struct job *job = &lowering->job;
    struct emitter first = emitter_create(lowering, position_in_field(job, position, 0));
    const struct index *start = position.lanes > 1 ? start_of_dense_fields(&first, output) : NULL;

    struct element values[MAP_LONGEST_RECORD] = {0};
    for (int field = 0; field < job->extent[JOB_FIELDS]; field++) {
        struct emitter emitter = emitter_create(lowering, position_in_field(job, position, field));
        emitter.phase = lowering->output_phases[output];
        if (start || position.relay.cell)
            values[field] = emit_term(&emitter, lowering->stage->outputs.items[output].value);
        else
            emit_store(&emitter, output);
    }
    if (position.relay.cell)
        relay_records(&first, output, values);
    else if (start)
        store_interleaved(&first, output, start, values);
}

void store_fields(struct lowering *lowering, int phase, struct position position)
{
    const struct stage *stage = lowering->stage;
    for (size_t i = stage->outputs.count; i-- > 0;) {
        if (lowering->output_phases[i] == phase &&
            stores_output(lowering, &stage->outputs.items[i]))
            store_output(lowering, position, i);
    }
}
