/* How the accesses that a survey lists lie in memory. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CLOSE_STEP 1.5
#define LEAST_ONWARD_STEP 0.1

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
                            bool is_strict, bool *seen)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (seen[atom->number] || !atom->argument || atom->kind == ATOM_DATA)
            continue;
        seen[atom->number] = true;
        if (is_contiguous(index_motion(hopeful, atom->argument)))
            run = straight_run(hopeful, atom->argument, smaller(run, atom->bound), is_strict, seen);
        else if (is_strict)
            run = straight_run(hopeful, atom->argument, run, is_strict, seen);
    }
    return run;
}

static int64_t shortest_run(struct emitter *hopeful, const struct survey *survey, int64_t run,
                            bool is_strict)
{
    const struct lowering *lowering = hopeful->lowering;
    bool *seen = ARENA_NEW(lowering->job.arena, bool, (size_t)lowering->indexes.atom_count);
    for (size_t i = 0; i < survey->accesses.count; i++)
        run = straight_run(hopeful, survey->accesses.items[i].index, run, is_strict, seen);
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
    if (!index || lowering->stage->is_in_place || lowering->has_fields)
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

double mean_step(const struct index *index, int dimension)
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

bool moves_onward(const struct job *job, const struct index *index)
{
    for (int i = 0; i < JOB_MAX_DIMENSIONS && index->depth <= INDEX_FOLLOWED_DEPTH; i++) {
        if (job->extent[i] > 1 && fabs(mean_step(index, i)) < LEAST_ONWARD_STEP)
            return false;
    }
    return true;
}

/* Whether no access leaps at the ends of its rows. */
static bool stays_close(const struct survey *survey, int dimension)
{
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct index *index = survey->accesses.items[i].index;
        if (survey->accesses.items[i].bytes > 0 &&
            (index->depth > INDEX_FOLLOWED_DEPTH || fabs(mean_step(index, dimension)) > CLOSE_STEP))
            return false;
    }
    return true;
}

static void describe_access(const struct lowering *lowering, const struct access *access,
                            struct motion motion, struct layout *layout)
{
    const bool is_dense =
        is_contiguous(motion) ||
        (access->load ? loads_records(lowering, access->load, access->index, motion)
                      : walks_records(lowering, access->index, motion));
    *(is_dense ? &layout->contiguous_bytes : &layout->scattered_bytes) += access->bytes;
    layout->longest_step = larger(layout->longest_step, llabs(motion.step));
    layout->interleaves |= !access->load && walks_records(lowering, access->index, motion);
    /* Only loads can be shifted, and a field's own plane may start anywhere. */
    const bool stores_plane = lowering->has_fields && !access->load && is_contiguous(motion);
    layout->can_shift &= !reads_unaligned_buffer(access) && !stores_plane;
    layout->loaded_bytes += access->load ? access->bytes : 0;
    layout->rereads |= access->load && is_reread(access->load->vertex);
    layout->narrowest_bytes = (int)smaller(layout->narrowest_bytes, access->bytes);
    layout->widest_access_bytes = (int)larger(layout->widest_access_bytes, access->bytes);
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
                            .reads_twice = survey->reads_twice,
                            .cost = survey->cost};
    const int64_t extent = dimension_extent(lowering, dimension, operand >= 0);
    layout.strict_run = shortest_run(&hopeful, survey, extent, true);
    /* A GPU's work-items divide anyway. */
    layout.run =
        job->target->is_gpu ? shortest_run(&hopeful, survey, extent, false) : layout.strict_run;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        const struct motion motion = index_motion(&hopeful, access->index);
        if (access->bytes > 0 && !is_still(motion))
            describe_access(lowering, access, motion, &layout);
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
