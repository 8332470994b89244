/* Resolves a stage's indexes into a job's dimensions, and lists those of each callback. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <stdlib.h>

/* ---- Resolving ---- */

int64_t factor_of_slot(const struct index *index, int slot)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (atom->kind == ATOM_VARIABLE && atom->bound == slot)
            return index->parts[i].factor;
    }
    return 0;
}

/* A permute's depth is the fastest part of its operands' rows, and of its results' columns. */
static struct dimension with_depth(const struct lowering *lowering, int number, bool is_operand)
{
    struct dimension dimension = lowering->dimensions[number];
    const struct dimension *depth = &lowering->dimensions[PERMUTE_DEPTH];
    if (!lowering->is_permuting || depth->count == 0)
        return dimension;
    if (number == PERMUTE_DEPTH)
        dimension.count = 0;
    else if (number == (is_operand ? PERMUTE_ROWS : PERMUTE_COLUMNS))
        dimension.slots[dimension.count++] = depth->slots[0];
    return dimension;
}

int64_t dimension_extent(const struct lowering *lowering, int number, bool is_operand)
{
    const struct dimension dimension = with_depth(lowering, number, is_operand);
    return stage_points(lowering->stage, dimension_variables(&dimension));
}

/* Even a section of one place has a variable, so that it shares its offsets with the others. */
static const struct index *variable_of(struct lowering *lowering, int number, int64_t extent)
{
    const struct section *section = &lowering->section;
    if (number != MAP_PLACES || section->end == 0)
        return index_variable(&lowering->indexes, number, 0, extent - 1);
    const struct atom place = {ATOM_VARIABLE, number, .low = section->start,
                               .high = section->end - 1};
    return index_of_atom(&lowering->indexes, place);
}

/* Adds what the index takes from one dimension. Variables that it is dense across make one run, and
 * each run is divided out of what the faster ones leave, so that it takes one division. */
static const struct index *add_dimension(struct lowering *lowering, const struct index *sum,
                                         const struct index *index, int number)
{
    struct index_pool *pool = &lowering->indexes;
    const struct dimension dimension = with_depth(lowering, number, lowering->is_loading);
    const struct index *rest =
        variable_of(lowering, number, dimension_extent(lowering, number, lowering->is_loading));
    for (int last = dimension.count - 1, first; last >= 0; last = first - 1) {
        const int64_t factor = factor_of_slot(index, dimension.slots[last]);
        int64_t length = lowering->stage->extent[dimension.slots[last]];
        for (first = last;
             first > 0 && factor_of_slot(index, dimension.slots[first - 1]) == factor * length;
             first--)
            length *= lowering->stage->extent[dimension.slots[first - 1]];
        if (first == 0)
            return index_add(pool, sum, factor, rest);
        const struct index_division run = index_divide(pool, rest, length);
        sum = index_add(pool, sum, factor, run.remainder);
        rest = run.quotient;
    }
    return sum;
}

static const struct index *with_split_variable(struct lowering *lowering, const struct index *index)
{
    if (!(index->variables & lowering->split_variable))
        return index;
    struct planner *planner = lowering->planner;
    const struct stage *stage = lowering->stage;
    const int slot = __builtin_ctz(lowering->split_variable);
    const int64_t count = stage->extent[FIELD_SLOT];
    const struct index *whole =
        index_variable(&planner->indexes, slot, 0, stage->extent[slot] * count - 1);
    const struct index *parted =
        index_add(&planner->indexes, stage_variable(planner, stage, FIELD_SLOT), count,
                  stage_variable(planner, stage, slot));
    const int64_t factor = factor_of_slot(index, slot);
    return index_add(&planner->indexes, index_add(&planner->indexes, index, -factor, whole), factor,
                     parted);
}

const struct index *resolve(struct lowering *lowering, const struct index *index)
{
    const intptr_t key[] = {(intptr_t)index, lowering->is_permuting && lowering->is_loading};
    void **slot = table_slot(&lowering->resolved, key, sizeof key);
    if (*slot)
        return *slot;
    struct index_pool *pool = &lowering->indexes;
    index = wraps_of_elements(lowering, index);
    index = index_reversed(&lowering->planner->indexes, index, lowering->stage->reversed);
    index = with_split_variable(lowering, index);
    const struct index *sum = index_constant(pool, index->constant);
    for (int number = 0; number < JOB_MAX_DIMENSIONS; number++)
        sum = add_dimension(lowering, sum, index, number);
    for (int i = 0; i < index->count; i++) {
        struct atom atom = *index->parts[i].atom;
        if (atom.kind == ATOM_VARIABLE)
            continue;
        atom.argument = resolve(lowering, atom.argument);
        sum = index_add(pool, sum, index->parts[i].factor, atom_in_section(lowering, atom));
    }
    *slot = (void *)sum;
    return sum;
}

/* ---- Surveying ---- */

static bool has_load_of(const struct survey *survey, const struct vertex *array)
{
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        if (load && load->vertex == array)
            return true;
    }
    return false;
}

static void note(struct lowering *lowering, struct survey *survey, struct access access)
{
    if (access.load && access.load->vertex->term_count > 1 && !survey->reads_twice)
        survey->reads_twice = has_load_of(survey, access.load->vertex);
    access.index = resolve(lowering, access.index);
    LIST_APPEND(lowering->job.arena, survey->accesses, access);
}

/* A test of the field alone is a constant in each field's code. */
static bool is_settled(struct lowering *lowering, const struct guard *guard)
{
    return lowering->has_fields && resolve(lowering, guard->test)->variables == 1U << JOB_FIELDS;
}

static void note_guard(struct lowering *lowering, struct survey *survey, const struct guard *guard)
{
    for (; guard; guard = guard->outer) {
        const struct access test = {resolve_test(lowering, guard), .is_test = true};
        LIST_APPEND(lowering->job.arena, survey->accesses, test);
        survey->cost += is_settled(lowering, guard) ? 0 : TEST_COST;
    }
}

static void note_width(struct survey *survey, const struct term *term)
{
    const kiln_dtype part = dtypes[term->vertex->head.dtype].part;
    survey->widest_bytes = (int)larger(survey->widest_bytes, dtypes[part].bytes);
}

/* Such a term is a scalar in each field, so its type does not narrow the vectors. */
static bool follows_only_fields(const struct lowering *lowering, const struct term *term)
{
    const uint32_t fields = dimension_variables(&lowering->dimensions[JOB_FIELDS]);
    return fields && !(term_variables(term) & ~fields);
}

static void note_term(struct lowering *lowering, struct survey *survey, struct term *term)
{
    if (term->visit == lowering->planner->visit)
        return;
    term->visit = lowering->planner->visit;
    const struct vertex *vertex = term->vertex;
    const struct dtype_info *dtype = &dtypes[vertex->head.dtype];
    if (!follows_only_fields(lowering, term))
        note_width(survey, term);
    if (term->kind != TERM_SELECT || !is_settled(lowering, term->condition))
        survey->cost += term->kind == TERM_LOAD ? 1 : vertex_own_cost(vertex);

    if (term->address)
        note(lowering, survey,
             (struct access){term->address, term->kind == TERM_LOAD ? dtype->bytes : 0,
                             .load = term->kind == TERM_LOAD ? term : NULL});
    if (term->kind == TERM_LOAD || term->kind == TERM_CHECK)
        note_guard(lowering, survey, term->context.guard);
    for (int i = 0; i < TILE_MAX_DIMENSIONS && term->kind == TERM_FIELD; i++) {
        if (term->shift[i] && term->shift[i]->count > 0)
            note(lowering, survey, (struct access){.index = term->shift[i]});
    }
    if (term->kind == TERM_SELECT)
        note_guard(lowering, survey, term->condition);
    for (int i = 0; i < term->operand_count && term->kind != TERM_FOLD; i++)
        note_term(lowering, survey, term->operands[i]);
}

static void note_operand(struct lowering *lowering, struct survey *survey, struct term *term)
{
    const bool was_loading = lowering->is_loading;
    lowering->is_loading = true;
    if (lowering->is_permuting)
        term->visit = 0; /* see note_outputs() */
    note_term(lowering, survey, term);
    lowering->is_loading = was_loading;
}

static void note_outputs(struct lowering *lowering, struct survey *survey)
{
    const struct stage *stage = lowering->stage;
    /* A permute's results are given its operands, and do not load them. */
    for (int i = 0; i < lowering->job.operand_count && lowering->is_permuting; i++) {
        lowering->operands[i]->visit = lowering->planner->visit;
        note_width(survey, lowering->operands[i]);
    }
    for (size_t i = 0; i < stage->outputs.count; i++) {
        const struct output *output = &stage->outputs.items[i];
        if (!stores_output(lowering, output))
            continue;
        note(lowering, survey,
             (struct access){output->address, .bytes = dtypes[output->vertex->head.dtype].bytes});
        note_term(lowering, survey, output->value);
    }
}

const struct survey *survey_of(struct lowering *lowering, int operand)
{
    struct survey *survey = &lowering->surveys[operand - JOB_EVERYTHING];
    if (survey->is_done)
        return survey;
    survey->is_done = true;
    lowering->planner->visit++;
    if (operand < 0)
        note_outputs(lowering, survey);
    for (int i = 0; i < lowering->job.operand_count; i++) {
        if ((i == operand || operand == JOB_EVERYTHING) && lowering->operands[i])
            note_operand(lowering, survey, lowering->operands[i]);
    }
    return survey;
}

const struct index *shared_result_index(struct lowering *lowering)
{
    const struct stage *stage = lowering->stage;
    const struct index *shared = NULL;
    for (size_t i = 0; i < stage->outputs.count; i++) {
        if (lowering->output_phases[i] == JOB_ROW_PHASE)
            continue;
        if (shared && stage->outputs.items[i].address != shared)
            return NULL;
        shared = stage->outputs.items[i].address;
    }
    return shared ? resolve(lowering, shared) : NULL;
}

/* Bounds every partial sum, in whatever order the parts are added. */
static bool is_narrow(const struct index *index, bool *checked)
{
    double magnitude = (double)llabs(index->constant);
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        magnitude += (double)llabs(index->parts[i].factor) * (double)larger(atom->high, 1);
        if (checked[atom->number] || !atom->argument)
            continue;
        checked[atom->number] = true;
        if (atom->bound >= JOB_NARROW_LIMIT || !is_narrow(atom->argument, checked))
            return false;
    }
    return magnitude < 1.75 * JOB_NARROW_LIMIT && index->high < JOB_NARROW_LIMIT;
}

bool indexes_are_narrow(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    bool *checked = ARENA_NEW(lowering->job.arena, bool, (size_t)lowering->indexes.atom_count);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        if (!is_narrow(survey->accesses.items[i].index, checked))
            return false;
    }
    /* Skeletons also count through the whole of any result, and of operands that do not overlap. */
    const struct stage *stage = lowering->stage;
    const bool overlaps =
        stage->form == FORM_TILES ||
        (stage->routine && routines[stage->routine->head.operation].reading == READING_WINDOWS);
    for (size_t i = 0; i < stage->operands.count && !overlaps; i++) {
        if (stage->operands.items[i] && stage->operands.items[i]->vertex->size >= JOB_NARROW_LIMIT)
            return false;
    }
    return stage_points(stage, stage->domain) < JOB_NARROW_LIMIT;
}
