/* A CPU's maps whose loads go straight from row to row, and whose only edges are guards: a stencil
 * on a padded array, or one that is padded back to its size.
 *
 * These are walked flat, so that short rows fill their vectors. Every guard is a mask, and a load
 * under one takes whole vectors. Near the ends of the space such a load may leave its array, where
 * nothing uses it. So the walk goes by runs, in which each load is all inside or all outside.
 */
#include "jit/memory.h"

#include "support/integers.h"

#include <stdlib.h>

enum {
    BORDER_SHARE = 8,
    THIN_BORDER = 2,
    LONGEST_ROW = 256,
    LONGEST_ROW_FOR_BLENDS = 31, /* under one guard, where masks have no registers */
};

/* ---- Choosing ---- */

static bool is_place(const struct index *index)
{
    const struct atom *atom = index_sole_atom(index);
    return atom && atom->kind == ATOM_VARIABLE;
}

static bool is_column(const struct atom *atom)
{
    return atom->kind == ATOM_REMAINDER && is_place(atom->argument) &&
           atom->argument->constant == 0;
}

/* Its number among the periods, or else their count. */
static int period_number(const struct run_periods *periods, int64_t length)
{
    int number = 0;
    while (number < periods->count && periods->lengths[number] != length)
        number++;
    return number;
}

/* All that lies under a mask is computed at every place. */
static bool mostly_holds(const struct index *test)
{
    return -test->low <= larger((test->high - test->low + 1) / BORDER_SHARE, THIN_BORDER);
}

static bool add_test(struct run_periods *periods, const struct index *test)
{
    if (test->count != 1 || llabs(test->parts[0].factor) != 1 || !mostly_holds(test))
        return false;
    const struct atom *atom = test->parts[0].atom;
    if (atom->kind == ATOM_VARIABLE)
        return true;
    const int number = period_number(periods, atom->bound);
    if (!is_column(atom) || number == RUN_MAX_PERIODS)
        return false;
    periods->lengths[number] = atom->bound;
    periods->count += number == periods->count;
    return true;
}

static bool goes_straight(const struct access *access)
{
    const struct index *index = access->index;
    if (access->load && index->count == 0)
        return index->constant >= 0 && index->constant < access->load->vertex->size;
    return is_place(index);
}

static bool find_run_periods(struct lowering *lowering, struct run_periods *periods)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    *periods = (struct run_periods){0};
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->is_test ? !add_test(periods, access->index) : !goes_straight(access))
            return false;
    }
    return periods->count > 0 && lowering->job.index_kind == IR_I32;
}

/* As where an array is padded before its stencil is taken, and not after. */
static bool has_several_guards(const struct survey *survey)
{
    const struct guard *seen = NULL;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        if (!load || !load->context.guard)
            continue;
        if (seen && load->context.guard != seen)
            return true;
        seen = load->context.guard;
    }
    return false;
}

/* Sections test nothing along a row, and win if that is long. But they seldom keep stores aligned,
 * which streaming needs. */
static bool runs_pay(struct lowering *lowering, int64_t row, const struct run_periods *periods)
{
    const bool has_masks = has_wide_vectors(lowering->job.target);
    if (streams_results(lowering) && (has_masks || periods->count == 1))
        return true;
    if (has_several_guards(survey_of(lowering, JOB_RESULTS)))
        return row <= (has_masks ? 2 * LONGEST_ROW : LONGEST_ROW);
    return row <= (has_masks ? LONGEST_ROW : LONGEST_ROW_FOR_BLENDS);
}

bool lower_in_runs(struct lowering *lowering, const struct layout *flat)
{
    struct run_periods periods;
    if (!find_run_periods(lowering, &periods) || !runs_pay(lowering, flat->run, &periods))
        return false;
    skeleton_map_runs(&lowering->job, &periods);
    return true;
}

/* ---- Loads ---- */

/* Where a masked load lies at the start of the run. */
struct load_start {
    ir_value offset; /* from the place */
    ir_value address;
    ir_value size; /* of its array */
    ir_value is_inside;
};

static struct load_start start_of_load(struct emitter *emitter, const struct site *site)
{
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    const char *name = site->buffer.name;
    struct load_start load = {
        .offset = kernel_size(lowering, site->owner, name, "offset", site->index->constant),
        .size = kernel_size(lowering, site->vertex, name, "size", site->vertex->size)};
    load.address = ir_add(ir, load.offset, emitter->position.run->start);
    load.is_inside = ir_and(ir, ir_with(ir, IR_GREATER_EQUAL, load.address, 0),
                            ir_less(ir, load.address, load.size));
    return load;
}

/* A run that is outside reads from the start of the array instead. */
ir_value address_in_run(struct emitter *emitter, const struct site *site, int lane)
{
    struct ir *ir = emitter->ir;
    if (site->index->count == 0)
        return address_in_lane(emitter, site, lane);
    const struct load_start load = start_of_load(emitter, site);
    const ir_value offset = ir_select(ir, load.is_inside, load.offset,
                                      ir_unary(ir, IR_NEGATE, emitter->position.run->start));
    return ir_add(ir, offset, ir_with(ir, IR_ADD, emitter->position.index[MAP_PLACES], lane));
}

/* Outside, a run reads as many elements as it has places, so it may be no longer than the array. */
static ir_value places_before_change(struct emitter *emitter, const struct site *site)
{
    struct ir *ir = emitter->ir;
    const struct load_start load = start_of_load(emitter, site);
    const ir_value before =
        ir_binary(ir, IR_MINIMUM, ir_unary(ir, IR_NEGATE, load.address), load.size);
    const ir_value outside =
        ir_select(ir, ir_with(ir, IR_LESS, load.address, 0), before, load.size);
    return ir_select(ir, load.is_inside, ir_subtract(ir, load.size, load.address), outside);
}

/* Such a test is of the place itself, and not of a column, so a run can end at its edge. */
static bool is_linear(const struct index *test)
{
    return test->depth == 0;
}

static ir_value test_at_start(struct emitter *emitter, const struct index *test)
{
    const ir_value edge = kernel_size(emitter->lowering, test, "edge", "offset", test->constant);
    return ir_binary(emitter->ir, test->parts[0].factor > 0 ? IR_ADD : IR_SUBTRACT, edge,
                     emitter->position.run->start);
}

static ir_value places_before_edge(struct emitter *emitter, const struct index *test, ir_value most)
{
    struct ir *ir = emitter->ir;
    const ir_value value = test_at_start(emitter, test);
    const ir_value distance =
        test->parts[0].factor > 0 ? ir_unary(ir, IR_NEGATE, value) : ir_with(ir, IR_ADD, value, 1);
    return ir_select(ir, ir_with(ir, IR_GREATER, distance, 0), distance, most);
}

ir_value emit_run_length(struct job *job, ir_value start, ir_value most)
{
    struct lowering *lowering = (struct lowering *)job;
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    const struct run run = {.start = start};
    struct emitter emitter = emitter_create(lowering, (struct position){.run = &run});
    ir_value length = most;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (access->is_test && is_linear(access->index))
            length = ir_binary(job->ir, IR_MINIMUM, length,
                               places_before_edge(&emitter, access->index, most));
        if (!access->load || !access->load->context.guard || access->index->count == 0)
            continue;
        const struct site site = input_site(&emitter, access->load);
        length = ir_binary(job->ir, IR_MINIMUM, length, places_before_change(&emitter, &site));
    }
    return length;
}

/* ---- Masks ---- */

ir_value test_in_run(struct emitter *emitter, const struct index *test)
{
    struct lowering *lowering = emitter->lowering;
    const struct run *run = emitter->position.run;
    if (is_linear(test))
        return ir_with(emitter->ir, IR_GREATER_EQUAL, test_at_start(emitter, test), 0);
    const ir_value columns = run->columns[period_number(&run->periods, test->parts[0].atom->bound)];
    const ir_value edge = kernel_size(lowering, test, "edge", "offset", test->constant);
    if (test->parts[0].factor < 0)
        return ir_binary(emitter->ir, IR_LESS_EQUAL, columns, edge);
    return ir_binary(emitter->ir, IR_GREATER_EQUAL, columns,
                     ir_unary(emitter->ir, IR_NEGATE, edge));
}
