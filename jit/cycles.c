/* A CPU's maps whose indexes go round a short cycle: short rows, channels, repeats, small planes.
 *
 * Results are computed in the order of memory, in blocks of vectors that hold whole cycles.
 * Within a block the host knows where each lane reads, and whether it is inside each guard. So a
 * load is a few vectors and a fixed shuffle, a position is a constant away, and nothing divides.
 */
#include "jit/memory.h"

#include "support/integers.h"

#include <stdlib.h>

enum {
    LONGEST_PERIOD = 64,
    DEEPEST_INDEX = 4,
    /* A load may span this many elements for each that it uses. */
    SPARSEST_LOAD = 4,
    ALONG = 1 << MAP_PLACES,
};

/* ---- How indexes repeat ---- */

/* Each time that the place moves on by `period`, the value does by `advance`. */
struct cycle {
    int64_t period; /* 0 if there is no such short one */
    int64_t advance;
};

static struct cycle index_cycle(const struct index *index);

static struct cycle atom_cycle(const struct atom *atom)
{
    if (!(atom->variables & ALONG))
        return (struct cycle){1, 0};
    if (atom->kind == ATOM_VARIABLE)
        return (struct cycle){1, 1};
    const struct cycle inner = index_cycle(atom->argument);
    if (inner.period == 0 || atom->variables != ALONG)
        return (struct cycle){0};
    if (atom->kind != ATOM_QUOTIENT && atom->kind != ATOM_REMAINDER)
        return inner.advance == 0 ? inner : (struct cycle){0};
    const int64_t turns = atom->bound / common_divisor(llabs(inner.advance), atom->bound);
    if (turns > LONGEST_PERIOD / inner.period)
        return (struct cycle){0};
    return (struct cycle){inner.period * turns,
                          atom->kind == ATOM_QUOTIENT ? inner.advance * turns / atom->bound : 0};
}

static struct cycle index_cycle(const struct index *index)
{
    if (index->has_data || index->depth > DEEPEST_INDEX)
        return (struct cycle){0};
    struct cycle sum = {1, 0};
    for (int i = 0; i < index->count; i++) {
        const struct cycle part = atom_cycle(index->parts[i].atom);
        const int64_t period = part.period ? common_multiple(sum.period, part.period) : 0;
        if (period == 0 || period > LONGEST_PERIOD)
            return (struct cycle){0};
        sum.advance = sum.advance * (period / sum.period) +
                      index->parts[i].factor * part.advance * (period / part.period);
        sum.period = period;
    }
    return sum;
}

/* The sum of the parts that depend on the place, for an index that has a cycle. */
static int64_t moving_part(const struct index *index, int64_t place)
{
    const int64_t point[JOB_MAX_DIMENSIONS] = {[MAP_PLACES] = place};
    int64_t sum = 0;
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        if (part->atom->variables & ALONG)
            sum += part->factor * atom_at(part->atom, point);
    }
    return sum;
}

/* ---- Guards: a test is the same along a line, or else the same in every cycle ---- */

bool cycle_settles_test(const struct emitter *emitter, const struct index *test, int lane,
                        bool *holds)
{
    if (!emitter->position.cycle || !(test->variables & ALONG))
        return false;
    *holds = test->constant + moving_part(test, emitter->position.phase + lane) >= 0;
    return true;
}

/* Whether those tests that depend on the place hold there. */
static bool is_read_at(struct lowering *lowering, const struct guard *guard, int64_t place)
{
    for (; guard; guard = guard->outer) {
        const struct index *test = resolve(lowering, guard->test);
        if (test->variables & ALONG && test->constant + moving_part(test, place) < 0)
            return false;
    }
    return true;
}

/* The moving parts of the addresses that a load reads at some places. */
struct reach {
    int64_t lowest;
    int64_t span; /* 0 if it reads none */
};

static struct reach reach_of(struct lowering *lowering, const struct index *index,
                             const struct guard *guard, int64_t places)
{
    int64_t lowest = INT64_MAX;
    int64_t highest = INT64_MIN;
    for (int64_t place = 0; place < places; place++) {
        if (!is_read_at(lowering, guard, place))
            continue;
        lowest = smaller(lowest, moving_part(index, place));
        highest = larger(highest, moving_part(index, place));
    }
    return highest < lowest ? (struct reach){0} : (struct reach){lowest, highest - lowest + 1};
}

/* ---- Choosing ---- */

static bool is_linear_along(const struct index *index)
{
    return index_cycle(index).period == 1;
}

/* Whether the host can work out all of it that depends on the place. */
static bool is_known_along(const struct index *index)
{
    for (int i = 0; i < index->count; i++) {
        const uint32_t variables = index->parts[i].atom->variables;
        if (variables & ALONG && variables != ALONG)
            return false;
    }
    return !index->has_data && index->depth <= DEEPEST_INDEX;
}

static bool suits_block(struct lowering *lowering, const struct access *access, int64_t block)
{
    const struct index *index = access->index;
    if (access->is_test)
        return !(index->variables & ALONG) || index->variables == ALONG;
    if (!access->load)
        return access->bytes == 0 || (is_linear_along(index) && index_cycle(index).advance == 1);
    const int64_t span = reach_of(lowering, index, access->load->context.guard, block).span;
    return span <= smaller(SPARSEST_LOAD * block, access->load->vertex->size);
}

/* A test must be the same in every cycle, and a load must not leap from one to the next. */
static bool repeats_closely(const struct access *access)
{
    const struct cycle cycle = index_cycle(access->index);
    if (access->is_test)
        return cycle.advance == 0;
    return !access->load || llabs(cycle.advance) <= SPARSEST_LOAD * cycle.period;
}

int shortest_block(const struct job *job, int period, int lanes)
{
    return (int)smaller(common_multiple(period, lanes), job->extent[MAP_PLACES]);
}

int find_period(struct lowering *lowering, int lanes)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    int64_t period = 1;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const int64_t own = index_cycle(survey->accesses.items[i].index).period;
        period = own ? common_multiple(period, own) : 0;
        if (period == 0 || period > LONGEST_PERIOD)
            return 0;
    }
    const int64_t length = lowering->job.extent[MAP_PLACES];
    if (period == 1 || length < lanes || length % period != 0)
        return 0;
    const int block = shortest_block(&lowering->job, (int)period, lanes);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!repeats_closely(access) || !suits_block(lowering, access, block))
            return 0;
    }
    return (int)period;
}

/* A load is judged under its guard, so every test must be known before any load is. */
bool line_is_one_block(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        if (!is_known_along(survey->accesses.items[i].index))
            return false;
    }
    for (size_t i = 0; i < survey->accesses.count; i++) {
        if (!suits_block(lowering, &survey->accesses.items[i], lowering->job.extent[MAP_PLACES]))
            return false;
    }
    return true;
}

/* ---- Loading ---- */

/* Where each lane lies past the block's lowest address. It is -1 for one that needs no value. */
struct wanted {
    int64_t offsets[IR_MAX_LANES];
    int lanes;
};

static int lowest_lane(const struct wanted *wanted)
{
    int lowest = -1;
    for (int lane = 0; lane < wanted->lanes; lane++) {
        const int64_t offset = wanted->offsets[lane];
        if (offset >= 0 && (lowest < 0 || offset < wanted->offsets[lowest]))
            lowest = lane;
    }
    return lowest;
}

/* Adds the lanes that lie in a window to those that are there already, if any are. */
static struct element take_window(struct ir *ir, struct wanted *wanted, struct element taken,
                                  struct element window, int64_t start)
{
    const int lanes = wanted->lanes;
    const int width = element_lanes(ir, window);
    int places[IR_MAX_LANES];
    int blend[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        const int64_t place = wanted->offsets[lane] - start;
        const bool is_inside = place >= 0 && place < width;
        places[lane] = is_inside ? (int)place : lane % width;
        blend[lane] = is_inside ? lanes + lane : lane;
        if (is_inside)
            wanted->offsets[lane] = -1;
    }
    const struct element placed = element_shuffle(ir, window, window, places, lanes);
    return taken.real ? element_shuffle(ir, taken, placed, blend, lanes) : placed;
}

/* Where the guard fails for the whole line, the start of the array is read instead. */
static ir_value lowest_address(struct emitter *emitter, const struct site *site, ir_value is_read,
                               int64_t lowest)
{
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    const int64_t advance =
        moving_part(site->index, lowering->period) - moving_part(site->index, 0);
    struct index_pool *pool = &lowering->indexes;
    const struct index *moving = index_parts_of(pool, site->index, ALONG);
    const struct index *still =
        index_line(pool, lowest, 1, index_add(pool, site->index, -1, moving));
    const ir_value address =
        ir_add(ir, emit_index(emitter, still, 0, site->buffer.name, site->owner),
               ir_with(ir, IR_MULTIPLY, emitter->position.cycle, advance));
    return ir_select(ir, is_read, address, ir_integer_like(ir, address, 0));
}

ir_value address_in_cycle(struct emitter *emitter, const struct site *site,
                          const struct guard *guard)
{
    return lowest_address(emitter, site, guard_in_lane(emitter, guard, 0),
                          moving_part(site->index, emitter->position.phase));
}

ir_value places_in_cycle(struct emitter *emitter, const struct site *site)
{
    struct ir *ir = emitter->ir;
    const ir_value start = lowest_address(emitter, site, ir_integer(ir, IR_BOOL, true), 0);
    ir_value offsets[IR_MAX_LANES];
    for (int lane = 0; lane < emitter->position.lanes; lane++)
        offsets[lane] =
            ir_integer_like(ir, start, moving_part(site->index, emitter->position.phase + lane));
    return ir_add(ir, start, ir_vector(ir, offsets, emitter->position.lanes));
}

struct element load_in_cycle(struct emitter *emitter, const struct site *site,
                             const struct guard *guard)
{
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    const kiln_dtype dtype = site->vertex->head.dtype;
    struct wanted wanted = {.lanes = emitter->position.lanes};
    const struct reach reach = reach_of(lowering, site->index, guard, lowering->block);
    for (int lane = 0; lane < wanted.lanes; lane++) {
        const int place = emitter->position.phase + lane;
        wanted.offsets[lane] = is_read_at(lowering, guard, place)
                                   ? moving_part(site->index, place) - reach.lowest
                                   : -1;
    }
    int lane = lowest_lane(&wanted);
    if (lane < 0)
        return element_constant(ir, dtype, 0);

    const ir_value address =
        lowest_address(emitter, site, guard_in_lane(emitter, guard, lane), reach.lowest);
    const int width = (int)smaller(wanted.lanes, power_of_two_at_most(reach.span));
    struct element taken = {0};
    for (; lane >= 0; lane = lowest_lane(&wanted)) {
        const int64_t start = smaller(wanted.offsets[lane], reach.span - width);
        const struct element window = element_load(ir, dtype, site->buffer.memory,
                                                   ir_with(ir, IR_ADD, address, start), width, 0);
        taken = take_window(ir, &wanted, taken, window, start);
    }
    return taken;
}
