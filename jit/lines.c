/* Splits a map where a flat walk would be slow: a CPU's into lines, and either device's into
 * fields.
 *
 * Fields are an axis that is too short for a vector: the channels of a pixel, or what `stack` puts
 * side by side. Lanes then run along the other axes, the code is written out once for each
 * field, and the results are interleaved as they are stored.
 */
#include "jit/lower.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_LINE = 4,
    UNROLLED_COST = 1000,
    /* A flat walk puts vectors together lane by lane on lines below this, at this cost a lane. */
    GATHERED_LINE = 4 * IR_MAX_LANES,
    GATHER_COST = 8,
    /* Up to here the ends of a line, taken lane by lane, cost more than masks on all of it. */
    MASKED_LINE = 1024,
    FEWEST_MASKED_LINES = 16,
    /* Fewer elements are not worth a GPU's kernel for each number of fields. */
    FEWEST_IN_FIELDS = 2048,
    INTERLEAVED_BYTES = 4,
    /* Likewise for a CPU's kernel for each period. */
    FEWEST_IN_CYCLES = 4096,
    LARGE_MAP = 1 << 15, /* or for planes, sections and peeled loops */
    PEELED_BLOCKS = 4,
    LIGHT_COST = 64,
    LONGEST_BLOCK = 15, /* in vectors */
    REPEATED_COST = 4,  /* about what fields pay to take records apart and put them together */
};

/* ---- Choosing ---- */

static struct layout try_split(struct lowering *lowering, uint32_t along, uint32_t fields)
{
    const struct dimension dimensions[JOB_MAX_DIMENSIONS] = {
        [MAP_LINES] = dimension_of(lowering->variables & ~along & ~fields),
        [MAP_PLACES] = dimension_of(along),
        [MAP_FIELDS] = dimension_of(fields)};
    prepare_job(lowering, dimensions);
    return job_layout(&lowering->job, JOB_RESULTS, MAP_PLACES);
}

/* The fewest of the last variables that have this many points, or else all of them. */
static uint32_t last_variables(const struct stage *stage, uint32_t variables, int64_t points)
{
    const struct dimension all = dimension_of(variables);
    uint32_t last = 0;
    for (int i = all.count - 1; i >= 0 && stage_points(stage, last) < points; i--)
        last |= 1U << all.slots[i];
    return last;
}

static uint32_t choose_fields(const struct lowering *lowering, const struct layout *flat)
{
    const uint32_t last = last_variables(lowering->stage, lowering->variables, 2);
    const int64_t count = stage_points(lowering->stage, last);
    const bool is_broken = flat->run <= count && last != lowering->variables;
    return is_broken && count <= MAP_MAX_FIELDS && count * flat->cost <= UNROLLED_COST ? last : 0;
}

static bool is_large(const struct lowering *lowering)
{
    return stage_points(lowering->stage, lowering->variables) >= LARGE_MAP;
}

static bool streams_results(const struct lowering *lowering)
{
    return is_streamed(lowering, lowering->stage->outputs.items[0].vertex);
}

/* Only streaming needs alignment, so only then is it worth another kernel. */
static bool wants_alignment(const struct lowering *lowering, int lanes)
{
    return lowering->job.extent[MAP_PLACES] % lanes == 0 && streams_results(lowering);
}

static bool lines_pay(const struct lowering *lowering, const struct layout *flat, int lanes)
{
    const int64_t length = lowering->job.extent[MAP_PLACES];
    if (length < SHORTEST_LINE)
        return false;
    if (lowering->job.extent[MAP_FIELDS] > 1)
        return true;
    if (lowering->job.extent[MAP_LINES] == 1)
        return false;
    if (length >= GATHERED_LINE)
        return length < MAP_STREAMED_LINE || length % lanes == 0 || !streams_results(lowering);
    /* Short vectors leave part of the processor idle. */
    return divide_up(length, lanes) * flat->cost <=
           length * (flat->cost / IR_MAX_LANES + GATHER_COST);
}

/* A line that would leave an array under a mask is taken lane by lane. */
static bool most_lines_stay_inside(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!access->load || !access->load->context.guard)
            continue;
        const struct index *along =
            index_parts_of(&lowering->indexes, access->index, 1U << MAP_PLACES);
        if (along->high - along->low > access->load->vertex->size / FEWEST_MASKED_LINES)
            return false;
    }
    return true;
}

/* The cost that cycles would pay for every element, and fields only for some: that of what is under
 * a guard, or is the same for all fields. */
static int cost_spared_by_fields(struct planner *planner, struct term *term, uint32_t fields)
{
    if (term->visit == planner->visit)
        return 0;
    term->visit = planner->visit;
    uint32_t variables = 0;
    for (int axis = 0; axis < term->vertex->head.rank; axis++)
        variables |= term->context.coordinates[axis]->variables;
    int cost = 0;
    if (variables && (term->context.guard || !(variables & fields)) && term->kind != TERM_SELECT)
        cost = term->kind == TERM_LOAD ? 1 : vertex_own_cost(term->vertex);
    for (int i = 0; i < term->operand_count; i++)
        cost += cost_spared_by_fields(planner, term->operands[i], fields);
    return cost;
}

static bool fields_spare_work(const struct lowering *lowering, uint32_t fields)
{
    const struct stage *stage = lowering->stage;
    int cost = 0;
    lowering->planner->visit++;
    for (size_t i = 0; i < stage->outputs.count; i++)
        cost += cost_spared_by_fields(lowering->planner, stage->outputs.items[i].value, fields);
    return cost > REPEATED_COST;
}

static bool only_accesses_memory(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->bytes == 0 || access->index->has_data)
            return false;
    }
    return true;
}

/* A light body spends much of its time on addresses. A compiler steps those along as pointers only
 * in a plain loop, and with indices as wide. Guards and positions would be slower in that width. */
static void walk_lines(struct lowering *lowering, struct line_walk *walk)
{
    struct job *job = &lowering->job;
    const int64_t block = map_block(job, walk->period, walk->lanes);
    const int64_t vectors = block / walk->lanes * job->extent[MAP_FIELDS];
    walk->peels = is_large(lowering) && walk->section_count == 0 &&
                  job->extent[MAP_PLACES] >= PEELED_BLOCKS * block &&
                  vectors * survey_of(lowering, JOB_RESULTS)->cost <= LIGHT_COST &&
                  only_accesses_memory(lowering) && job_widen_indices(job);
    skeleton_map_lines(job, walk);
}

/* Tries the longest lines first. */
static bool lower_in_cycles(struct lowering lowering, const struct layout *flat)
{
    struct job *job = &lowering.job;
    const int lanes = map_cpu_lanes(job, flat);
    if (job->extent[MAP_PLACES] < FEWEST_IN_CYCLES || flat->run >= GATHERED_LINE ||
        flat->run % lanes == 0)
        return false;
    for (uint32_t along = lowering.variables; along; along &= along - 1) {
        try_split(&lowering, along, 0);
        lowering.period = find_period(&lowering, lanes);
        if (lowering.period == 0)
            continue;
        const int64_t vectors = divide_up(map_block(job, lowering.period, lanes), lanes);
        if (vectors > LONGEST_BLOCK || vectors * flat->cost > UNROLLED_COST)
            continue;
        struct line_walk walk = {lanes, lowering.period,
                                 .is_aligned = wants_alignment(&lowering, lanes)};
        walk_lines(&lowering, &walk);
        return true;
    }
    return false;
}

/* Dividing to find each line would cost as much as a short one does. */
static void choose_planes(struct lowering *lowering)
{
    struct job *job = &lowering->job;
    const int64_t height = job_layout(job, JOB_RESULTS, MAP_LINES).run;
    if (height >= job->extent[MAP_LINES])
        return;
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, lowering->dimensions, sizeof dimensions);
    const uint32_t all = dimension_variables(&dimensions[MAP_LINES]);
    const uint32_t in_plane = last_variables(lowering->stage, all, larger(height, SHORTEST_LINE));
    dimensions[MAP_LINES] = dimension_of(in_plane);
    dimensions[MAP_PLANES] = dimension_of(all & ~in_plane);
    prepare_job(lowering, dimensions);
}

bool lower_in_lines(struct lowering lowering)
{
    struct job *job = &lowering.job;
    const struct layout flat = job_layout(job, JOB_RESULTS, 0);
    if (job->target->is_gpu || flat.run >= job->extent[0])
        return false;

    const uint32_t fields = choose_fields(&lowering, &flat);
    if (!(fields && fields_spare_work(&lowering, fields)) && lower_in_cycles(lowering, &flat))
        return true;
    const uint32_t others = lowering.variables & ~fields;
    const int64_t run = fields ? try_split(&lowering, others, fields).run : flat.run;
    try_split(&lowering, last_variables(lowering.stage, others, larger(run, SHORTEST_LINE)),
              fields);

    const int64_t length = job->extent[MAP_PLACES];
    const int lanes = (int)smaller(map_cpu_lanes(job, &flat), power_of_two_at_most(length));
    if (!lines_pay(&lowering, &flat, lanes))
        return false;
    lowering.has_fields = fields != 0;
    lowering.masks_guards = length <= MASKED_LINE && most_lines_stay_inside(&lowering);
    struct line_walk walk = {lanes, 1, .is_aligned = wants_alignment(&lowering, lanes)};
    if (is_large(&lowering)) {
        choose_planes(&lowering);
        cut_into_sections(&lowering, &walk);
    }
    walk_lines(&lowering, &walk);
    return true;
}

/* Neighbouring work-items then store many bytes apart, which is slow for all but short records. It
 * is still better than a flat walk that computes every part of a stack for every element. */
static bool interleaving_pays(const struct job *job, const struct layout *flat,
                              const struct layout *in_fields)
{
    return job->extent[MAP_FIELDS] * in_fields->widest_access_bytes <= INTERLEAVED_BYTES ||
           flat->cost >= 2 * in_fields->cost;
}

bool lower_in_fields(struct lowering lowering)
{
    struct job *job = &lowering.job;
    if (!job->target->is_gpu || lowering.stage->is_in_place ||
        job->extent[MAP_PLACES] < FEWEST_IN_FIELDS)
        return false;
    const struct layout flat = job_layout(job, JOB_RESULTS, MAP_PLACES);
    if (flat.scattered_bytes == 0 && flat.run > MAP_MAX_FIELDS)
        return false;
    const struct dimension all = dimension_of(lowering.variables);
    lowering.has_fields = true;
    for (int i = all.count - 1; i >= 0; i--) {
        const uint32_t fields = 1U << all.slots[i];
        if (stage_points(lowering.stage, fields) > MAP_MAX_FIELDS)
            continue;
        const struct layout layout = try_split(&lowering, lowering.variables & ~fields, fields);
        const bool is_last = i == all.count - 1;
        if (map_takes_fields(job, &layout) &&
            (!is_last || interleaving_pays(job, &flat, &layout))) {
            skeleton_map(job);
            return true;
        }
    }
    return false;
}

/* ---- Fields ---- */

bool walks_records(const struct lowering *lowering, const struct index *index, struct motion motion)
{
    return lowering->has_fields && motion.is_even &&
           motion.step == lowering->job.extent[MAP_FIELDS] &&
           llabs(factor_of_slot(index, MAP_FIELDS)) <= 1;
}

static struct position in_field(const struct job *job, struct position position, int field)
{
    position.index[MAP_FIELDS] = ir_integer(job->ir, job->index_kind, field);
    return position;
}

const struct index *index_in_field(struct emitter *emitter, const struct index *index)
{
    struct lowering *lowering = emitter->lowering;
    int64_t field;
    if (!lowering->has_fields ||
        !ir_is_constant(emitter->ir, emitter->position.index[MAP_FIELDS], &field))
        return index;
    struct index_pool *pool = &lowering->indexes;
    const int64_t factor = factor_of_slot(index, MAP_FIELDS);
    const struct index *variable =
        index_variable(pool, MAP_FIELDS, 0, lowering->job.extent[MAP_FIELDS] - 1);
    return index_line(pool, factor * field, 1, index_add(pool, index, -factor, variable));
}

ir_value fields_are_regular(struct lowering *lowering, struct position position)
{
    struct job *job = &lowering->job;
    ir_value regular = emit_regular(job, JOB_RESULTS, in_field(job, position, 0));
    for (int field = 1; regular && field < job->extent[MAP_FIELDS]; field++)
        regular = ir_and(job->ir, regular,
                         emit_regular(job, JOB_RESULTS, in_field(job, position, field)));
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
    const bool is_dense = factor_of_slot(address, MAP_FIELDS) == 1 && motion.is_even &&
                          motion.step == lowering->job.extent[MAP_FIELDS];
    return is_dense ? start : NULL;
}

/* Vector number `part` of the fields' values in the order of memory. */
static struct element interleaved(struct ir *ir, const struct element *fields, int count, int width,
                                  int part)
{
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
    const int64_t aligned = lanes * power_of_two_in(job->extent[MAP_FIELDS]);
    return (int)clamped(job->target->vector_bytes / dtypes[dtype].bytes, lanes, aligned);
}

static void store_output(struct lowering *lowering, struct position position, size_t output)
{
    const struct job *job = &lowering->job;
    const int count = (int)job->extent[MAP_FIELDS];
    struct emitter first = emitter_create(lowering, in_field(job, position, 0));
    const struct index *start = position.lanes > 1 ? start_of_dense_fields(&first, output) : NULL;

    struct element values[MAP_MAX_FIELDS] = {0};
    for (int field = 0; field < count; field++) {
        struct emitter emitter = emitter_create(lowering, in_field(job, position, field));
        if (start)
            values[field] = emit_term(&emitter, lowering->stage->outputs.items[output].value);
        else
            emit_store(&emitter, output);
    }
    if (!start)
        return;
    const int width = stored_width(job, start, values[0].dtype, position.lanes);
    for (int field = 0; field < count; field++)
        values[field] = widened(job->ir, values[field], width);
    for (int part = 0; part * width < count * position.lanes; part++)
        emit_store_run(&first, output, start, part * width,
                       interleaved(job->ir, values, count, width, part));
}

void store_fields(struct lowering *lowering, struct position position)
{
    const struct stage *stage = lowering->stage;
    for (size_t i = stage->outputs.count; i-- > 0;) {
        if (stores_output(lowering, &stage->outputs.items[i]))
            store_output(lowering, position, i);
    }
}
