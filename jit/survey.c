/* Resolves a stage's indexes into a job's dimensions, and describes how they lie in memory. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

static int64_t extent_of(const struct lowering *lowering, struct dimension dimension)
{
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
    const struct index *rest = variable_of(lowering, number, extent_of(lowering, dimension));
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

const struct index *resolve(struct lowering *lowering, const struct index *index)
{
    const intptr_t key[] = {(intptr_t)index, lowering->is_permuting && lowering->is_loading};
    void **slot = table_slot(&lowering->resolved, key, sizeof key);
    if (*slot)
        return *slot;
    struct index_pool *pool = &lowering->indexes;
    index = index_reversed(&lowering->planner->indexes, index, lowering->stage->reversed);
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

static void note(struct lowering *lowering, struct survey *survey, struct access access)
{
    access.index = resolve(lowering, access.index);
    LIST_APPEND(lowering->job.arena, survey->accesses, access);
}

/* A test of the field alone is a constant in each field's code. */
static bool is_settled(struct lowering *lowering, const struct guard *guard)
{
    return lowering->has_fields && resolve(lowering, guard->test)->variables == 1U << MAP_FIELDS;
}

static void note_guard(struct lowering *lowering, struct survey *survey, const struct guard *guard)
{
    for (; guard; guard = guard->outer) {
        const struct access test = {resolve_test(lowering, guard), .is_test = true};
        LIST_APPEND(lowering->job.arena, survey->accesses, test);
        survey->cost +=
            is_settled(lowering, guard) ? 0 : 3; /* a sum, a comparison and a conjunction */
    }
}

static void note_width(struct survey *survey, const struct term *term)
{
    const kiln_dtype part = dtypes[term->vertex->head.dtype].part;
    survey->widest_bytes = (int)larger(survey->widest_bytes, dtypes[part].bytes);
}

static void note_term(struct lowering *lowering, struct survey *survey, struct term *term)
{
    if (term->visit == lowering->planner->visit)
        return;
    term->visit = lowering->planner->visit;
    const struct vertex *vertex = term->vertex;
    const struct dtype_info *dtype = &dtypes[vertex->head.dtype];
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
    /* Skeletons also count through the whole of any operand or result. */
    const struct stage *stage = lowering->stage;
    for (size_t i = 0; i < stage->operands.count && stage->form != FORM_TILES; i++) {
        if (stage->operands.items[i] && stage->operands.items[i]->vertex->size >= JOB_NARROW_LIMIT)
            return false;
    }
    return stage_points(stage, stage->domain) < JOB_NARROW_LIMIT;
}

/* ---- Layouts ---- */

#define CLOSE_STEP 1.5

enum {
    DEEPEST_FOLLOWED = 3 /* nested atoms: they share arguments, so the work would multiply */
};

static struct emitter probe(struct lowering *lowering, int dimension, int lanes,
                            enum assumption assumption)
{
    struct emitter emitter = emitter_create(
        lowering, (struct position){.lanes = lanes, .along = dimension, .aligned = true});
    emitter.assumption = assumption;
    return emitter;
}

static bool is_still(struct motion motion)
{
    return motion.is_even && motion.step == 0;
}

static bool is_contiguous(struct motion motion)
{
    return motion.is_even && llabs(motion.step) == 1;
}

static bool is_scattered(struct motion motion)
{
    return !motion.is_even || llabs(motion.step) > 1;
}

bool is_reread(const struct vertex *vertex)
{
    return vertex->term_count >= 3;
}

static bool reads_unaligned_buffer(const struct access *access)
{
    return access->load && access->load->vertex->head.facts & FACT_UNALIGNED;
}

/* Whether these lanes need no care beyond what scattered accesses need anyway. */
static bool needs_no_care(struct emitter *hopeful, struct emitter *strict,
                          const struct access *access)
{
    if (access->is_test)
        return test_is_uniform(strict, access->index);
    if (access->bytes == 0 || is_scattered(index_motion(hopeful, access->index)))
        return true;
    const struct motion motion = index_motion(strict, access->index);
    return is_still(motion) ||
           (fills_aligned_run(strict, motion) && !reads_unaligned_buffer(access));
}

static int find_aligned_lanes(struct lowering *lowering, const struct survey *survey,
                              struct emitter *hopeful)
{
    int lanes = IR_MAX_LANES;
    for (; lanes > 1; lanes /= 2) {
        struct emitter strict = probe(lowering, hopeful->position.along, lanes, ASSUME_NOTHING);
        size_t passed = 0;
        while (passed < survey->accesses.count &&
               needs_no_care(hopeful, &strict, &survey->accesses.items[passed]))
            passed++;
        if (passed == survey->accesses.count)
            break;
    }
    return lanes;
}

/* How far the index goes along a dimension before a division or a wrap changes its course.
 * Atoms share their arguments, so each is followed only once. */
static int64_t straight_run(struct emitter *hopeful, const struct index *index, int64_t run,
                            bool *seen)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (seen[atom->number] || !atom->argument || atom->kind == ATOM_DATA)
            continue;
        seen[atom->number] = true;
        if (is_contiguous(index_motion(hopeful, atom->argument)))
            run = straight_run(hopeful, atom->argument, smaller(run, atom->bound), seen);
        else if (!hopeful->lowering->job.target->is_gpu) /* whose work-items divide anyway */
            run = straight_run(hopeful, atom->argument, run, seen);
    }
    return run;
}

/* Notes how the accesses that move along the probe's dimension lie along another. */
static void compare_dimensions(struct emitter *hopeful, const struct survey *survey, int other,
                               struct layout *layout)
{
    struct emitter crossing = probe(hopeful->lowering, other, 2, ASSUME_ALWAYS);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        const struct motion here = index_motion(hopeful, access->index);
        const struct motion there = index_motion(&crossing, access->index);
        if (access->bytes == 0 || is_still(here) || is_still(there))
            continue;
        layout->shared_dimensions |= 1U << other;
        if (is_scattered(here))
            layout->scattered_dimensions |= 1U << other;
        if (is_scattered(here) && is_contiguous(there))
            layout->turned_dimensions |= 1U << other;
    }
}

static void describe_results(struct lowering *lowering, struct emitter *strict,
                             struct layout *layout)
{
    const bool may_skew = lowering->is_permuting || lowering->job.storing_phases ||
                          lowering->stage->form == FORM_ROUTINE;
    const struct index *index = may_skew ? shared_result_index(lowering) : NULL;
    if (!index || lowering->stage->is_in_place)
        return;
    const struct motion motion = index_motion(strict, index);
    layout->has_one_address = true;
    layout->can_skew = motion.is_even && motion.step == 1;
}

/* Notes what a GPU can do about rows that do not start at its vectors. */
static void describe_rows(struct lowering *lowering, const struct survey *survey, int dimension,
                          struct layout *layout)
{
    const struct position anywhere = {.lanes = 2, .along = dimension};
    struct emitter strict = emitter_create(lowering, anywhere);
    struct emitter hopeful = emitter_create(lowering, anywhere);
    hopeful.assumption = ASSUME_ALWAYS;
    describe_results(lowering, &strict, layout);
    layout->can_splice = layout->can_shift;
    layout->has_even_rows = true;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        const struct motion motion = index_motion(&strict, access->index);
        if (access->is_test ? is_still(motion) : motion.is_even)
            continue;
        const struct atom *row = access->is_test ? NULL : sole_row_break(&hopeful, access->index);
        const struct atom *divided = row ? index_sole_atom(row->argument) : NULL;
        layout->has_even_rows &= divided && divided->kind == ATOM_VARIABLE &&
                                 row->argument->constant == 0 && row->bound == layout->run;
        layout->can_splice &= row && access->load && !access->load->context.guard &&
                              index_motion(&hopeful, access->index).step == 1;
    }
}

/* The mean step of an index along a dimension, over many rows. */
static double mean_step(const struct index *index, int dimension)
{
    double step = 0;
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        double own =
            atom->argument ? mean_step(atom->argument, dimension) : atom->bound == dimension;
        if (atom->kind == ATOM_QUOTIENT)
            own /= (double)atom->bound;
        step += atom->kind == ATOM_REMAINDER ? 0 : own * (double)index->parts[i].factor;
    }
    return step;
}

/* Whether no access leaps at the ends of its rows. */
static bool stays_close(const struct survey *survey, int dimension)
{
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct index *index = survey->accesses.items[i].index;
        if (survey->accesses.items[i].bytes > 0 &&
            (index->depth > DEEPEST_FOLLOWED || fabs(mean_step(index, dimension)) > CLOSE_STEP))
            return false;
    }
    return true;
}

static bool reads_twice(const struct survey *survey)
{
    const struct access *accesses = survey->accesses.items;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct vertex *array = accesses[i].load ? accesses[i].load->vertex : NULL;
        for (size_t j = 0; array && array->term_count > 1 && j < i; j++) {
            if (accesses[j].load && accesses[j].load->vertex == array)
                return true;
        }
    }
    return false;
}

struct layout describe_layout(struct job *job, int operand, int dimension)
{
    struct lowering *lowering = (struct lowering *)job;
    const struct survey *survey = survey_of(lowering, operand);
    struct emitter hopeful = probe(lowering, dimension, 2, ASSUME_ALWAYS);
    struct layout layout = {.aligned_lanes = find_aligned_lanes(lowering, survey, &hopeful),
                            .narrowest_bytes = survey->widest_bytes,
                            .widest_bytes = survey->widest_bytes,
                            .can_shift = !lowering->stage->is_in_place,
                            .reads_twice = reads_twice(survey),
                            .cost = survey->cost,
                            .run =
                                extent_of(lowering, with_depth(lowering, dimension, operand >= 0))};
    bool *seen = ARENA_NEW(job->arena, bool, (size_t)lowering->indexes.atom_count);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        const struct motion motion = index_motion(&hopeful, access->index);
        layout.run = straight_run(&hopeful, access->index, layout.run, seen);
        if (access->bytes == 0 || is_still(motion))
            continue;
        const bool is_guarded = access->load && access->load->context.guard;
        const bool is_dense = is_contiguous(motion) ||
                              (!is_guarded && walks_records(lowering, access->index, motion));
        *(is_dense ? &layout.contiguous_bytes : &layout.scattered_bytes) += access->bytes;
        layout.longest_step = larger(layout.longest_step, llabs(motion.step));
        layout.interleaves |= !access->load && walks_records(lowering, access->index, motion);
        /* Only loads can be shifted, and a field's own plane may start anywhere. */
        const bool stores_plane = lowering->has_fields && !access->load && is_contiguous(motion);
        layout.can_shift &= !reads_unaligned_buffer(access) && !stores_plane;
        layout.loaded_bytes += access->load ? access->bytes : 0;
        layout.rereads |= access->load && is_reread(access->load->vertex);
        layout.narrowest_bytes = (int)smaller(layout.narrowest_bytes, access->bytes);
        layout.widest_access_bytes = (int)larger(layout.widest_access_bytes, access->bytes);
    }
    const bool goes_on = layout.scattered_bytes == 0 && stays_close(survey, dimension);
    layout.reach = goes_on ? job->extent[dimension] : layout.run;
    if (job->target->is_gpu)
        describe_rows(lowering, survey, dimension, &layout);
    for (int other = 0; other < JOB_MAX_DIMENSIONS; other++) {
        if (other != dimension && job->extent[other] > 1)
            compare_dimensions(&hopeful, survey, other, &layout);
    }
    return layout;
}

static bool depends_on_data(const struct term *load)
{
    bool depends = load->address->has_data;
    for (const struct guard *guard = load->context.guard; guard; guard = guard->outer)
        depends |= guard->test->has_data;
    return depends;
}

/* An array of indices is surveyed with the results, so it has no place among cells with a depth. */
int find_transposed_loads(struct lowering *lowering, struct term **loads)
{
    const struct survey *survey = survey_of(lowering, JOB_RESULTS);
    struct emitter down = probe(lowering, PERMUTE_ROWS, 2, ASSUME_ALWAYS);
    struct emitter across = probe(lowering, PERMUTE_COLUMNS, 2, ASSUME_ALWAYS);
    const int64_t depth = lowering->job.extent[PERMUTE_DEPTH];
    int count = 0;
    for (size_t i = 0; i < survey->accesses.count && count < PERMUTE_MAX_OPERANDS; i++) {
        const struct access *access = &survey->accesses.items[i];
        const struct motion along_columns = index_motion(&across, access->index);
        const struct motion along_rows = index_motion(&down, access->index);
        if (access->load && along_rows.is_even && llabs(along_rows.step) == depth &&
            along_columns.is_even && llabs(along_columns.step) > depth &&
            (depth == 1 || !depends_on_data(access->load)))
            loads[count++] = access->load;
    }
    return count;
}

static bool differ_by_constant(const struct index *a, const struct index *b)
{
    return a->count == b->count && !memcmp(a->parts, b->parts, sizeof *a->parts * (size_t)a->count);
}

/* Their distances become part of a kernel, so a mere pair of slices has none. */
struct neighbours find_neighbours(struct lowering *lowering, struct term *load, int64_t reach)
{
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    const struct index *own = resolve(lowering, load->address);
    struct term *lowest = load;
    int64_t low = own->constant;
    int64_t high = own->constant;
    for (size_t i = 0; i < survey->accesses.count && is_reread(load->vertex); i++) {
        const struct access *other = &survey->accesses.items[i];
        if (!other->load || other->load->vertex != load->vertex ||
            other->load->context.guard != load->context.guard ||
            llabs(other->index->constant - own->constant) > reach ||
            !differ_by_constant(other->index, own))
            continue;
        lowest = other->index->constant <= low ? other->load : lowest;
        low = smaller(low, other->index->constant);
        high = larger(high, other->index->constant);
    }
    return high - low <= reach ? (struct neighbours){lowest, (int)(high - low)}
                               : (struct neighbours){load, 0};
}
