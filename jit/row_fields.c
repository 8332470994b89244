/* Fields in a job of rows: the channels of a pixel, or what `stack` or `repeat` puts side by side.
 *
 * Where accesses change course at every pixel, no vector can hold neighbouring elements. It can
 * hold one channel of neighbouring pixels, so the channels become fields. If they are folded, an
 * operand is the fold of its fields. If they are kept, each field has operands of its own. Either
 * way the skeleton sees only pixels.
 *
 * A short axis anywhere also becomes fields, if each of its places folds the same large operands.
 */
#include "jit/lower.h"

#include "support/integers.h"

#include <string.h>

enum {
    DEAREST_PIXEL = 1500,
    DEAREST_WRITTEN_STEP = 32,
    MOST_KEPT_FOLDS = 32,          /* of all fields together: each has its own code */
    FEWEST_CPU_ELEMENTS = 1 << 14, /* that are worth a kernel for each number of fields */
};

/* ---- Choosing ---- */

static bool fills_vectors(struct job *job, int dimension)
{
    for (int operand = 0; operand < job->operand_count; operand++) {
        const struct layout layout = job_layout(job, operand, dimension);
        if (layout.scattered_bytes > 0 || (job->extent[JOB_FIELDS] == 1 && layout.longest_step > 1))
            return false;
    }
    return job_layout(job, JOB_EVERYTHING, dimension).strict_run >= IR_MAX_LANES;
}

static bool has_way_for_vectors(struct job *job)
{
    return fills_vectors(job, ROWS_STEPS) || fills_vectors(job, ROWS_ROWS);
}

/* Where a plane's steps are too few for a vector, a CPU writes them out, with a plane in each lane.
 */
static bool turns_small_planes(struct job *job)
{
    const struct layout along = job_layout(job, JOB_EVERYTHING, ROWS_STEPS);
    return !job->target->is_gpu && along.cost <= DEAREST_WRITTEN_STEP && !job->storing_phases &&
           along.scattered_bytes == 0 && along.strict_run == job->extent[ROWS_STEPS] &&
           job_layout(job, JOB_EVERYTHING, ROWS_ROWS).strict_run >= IR_MAX_LANES;
}

/* A GPU's row program needs whole, aligned vectors. Even then its stores lie apart, which only
 * narrow elements that would otherwise go singly make up for. */
static bool program_gains(struct job *job, const struct layout *flat)
{
    if (!job->target->is_gpu || (job->phase_count == 1 && !job->storing_phases))
        return true;
    if (job_layout(job, JOB_EVERYTHING, ROWS_STEPS).run % IR_MAX_LANES != 0)
        return false;
    return !job->storing_phases ||
           (flat->widest_access_bytes <= NARROW_BYTES && flat->aligned_lanes == 1);
}

/* How many places of a dimension make a pixel; 0 if it has no such. */
static int count_fields(const struct stage *stage, const struct dimension *dimension,
                        const struct layout *flat)
{
    if (dimension->count == 0)
        return 0;
    const int64_t extent = stage->extent[dimension->slots[dimension->count - 1]];
    const int64_t count = smaller(flat->strict_run, extent);
    const bool fits = count > 1 && count <= ROWS_MAX_FIELDS && count * flat->cost <= DEAREST_PIXEL;
    return fits && extent % count == 0 ? (int)count : 0;
}

/* Takes the fields out of one of a dimension's variables, which may have more places than that. */
static struct dimension take_fields(struct lowering *lowering, struct dimension *dimension,
                                    int place, int count)
{
    const int slot = dimension->slots[place];
    if (lowering->stage->extent[slot] == count)
        return take_variable(dimension, place);
    struct stage *finer = arena_copy(lowering->job.arena, lowering->stage, sizeof *finer);
    finer->extent[slot] /= count;
    finer->extent[FIELD_SLOT] = count;
    lowering->stage = finer;
    lowering->split_variable = 1U << slot;
    return dimension_of(1U << FIELD_SLOT);
}

static void repeat_operands(struct lowering *lowering, int count)
{
    struct job *job = &lowering->job;
    const int folds = job->operand_count;
    job->operand_count *= count;
    struct job_operand *described = ARENA_NEW(job->arena, struct job_operand, job->operand_count);
    struct term **terms = ARENA_NEW(job->arena, struct term *, job->operand_count);
    for (int i = 0; i < job->operand_count; i++) {
        described[i] = job->operands[i % folds];
        terms[i] = lowering->operands[i % folds];
    }
    job->operands = described;
    lowering->operands = terms;
}

static bool folds_pairs(const struct job *job)
{
    for (int i = 0; i < job->operand_count; i++) {
        if (job->operands[i].fold > FOLD_MAXIMUM)
            return false;
    }
    return true;
}

/* Tries so many fields from one of a dimension's variables. */
static bool try_fields(struct lowering *lowering, struct dimension *dimensions, int number,
                       int place, int count)
{
    struct job *job = &lowering->job;
    const struct layout flat = job_layout(job, JOB_EVERYTHING, number);
    const bool are_kept = number == ROWS_ROWS;
    if (count == 0 ||
        !(are_kept ? count * job->operand_count <= MOST_KEPT_FOLDS : folds_pairs(job)))
        return false;

    const struct lowering before = *lowering;
    struct dimension finer[JOB_MAX_DIMENSIONS];
    memcpy(finer, dimensions, sizeof finer);
    finer[JOB_FIELDS] = take_fields(lowering, &finer[number], place, count);
    lowering->has_fields = true;
    if (are_kept)
        repeat_operands(lowering, count);
    prepare_job(lowering, finer);
    if (!(has_way_for_vectors(job) || (are_kept && turns_small_planes(job))) ||
        !program_gains(job, &flat)) {
        *lowering = before;
        return false;
    }
    memcpy(dimensions, finer, sizeof finer);
    job->carried_words *= count;
    job->dear_words *= count;
    return true;
}

static bool try_pixels(struct lowering *lowering, struct dimension *dimensions, int number)
{
    const struct layout flat = job_layout(&lowering->job, JOB_EVERYTHING, number);
    const int count = count_fields(lowering->stage, &dimensions[number], &flat);
    return try_fields(lowering, dimensions, number, dimensions[number].count - 1, count);
}

/* Whether the variable only goes over the same large operands again, as with each set of weights in
 * a thin matrix product. */
static bool repeats_operands(struct lowering *lowering, int slot)
{
    const struct job *job = &lowering->job;
    const int64_t others =
        job->extent[ROWS_ROWS] / lowering->stage->extent[slot] * job->extent[ROWS_STEPS];
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    bool repeats = false;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        if (!load || 2 * load->vertex->size < others)
            continue;
        if (load->address->variables >> slot & 1)
            return false;
        repeats = true;
    }
    return repeats;
}

/* As fields, the places of such a variable share one pass. */
static bool try_repeats(struct lowering *lowering, struct dimension *dimensions)
{
    const struct job *job = &lowering->job;
    const struct dimension rows = dimensions[ROWS_ROWS];
    if (job->phase_count > 1 || job->storing_phases)
        return false;
    const int cost = job_layout(&lowering->job, JOB_EVERYTHING, ROWS_STEPS).cost;
    for (int place = 0; place < rows.count; place++) {
        const int64_t count = lowering->stage->extent[rows.slots[place]];
        if (count <= ROWS_MAX_FIELDS && count * cost <= DEAREST_PIXEL &&
            repeats_operands(lowering, rows.slots[place]) &&
            try_fields(lowering, dimensions, ROWS_ROWS, place, (int)count))
            return true;
    }
    return false;
}

void find_row_fields(struct lowering *lowering, struct dimension *dimensions)
{
    struct job *job = &lowering->job;
    const bool is_large =
        job->target->is_gpu
            ? has_large_rows(job)
            : job->extent[ROWS_ROWS] >= divide_up(FEWEST_CPU_ELEMENTS, job->extent[ROWS_STEPS]);
    if (!is_large || try_repeats(lowering, dimensions) || has_way_for_vectors(job))
        return;
    if (!try_pixels(lowering, dimensions, ROWS_STEPS))
        try_pixels(lowering, dimensions, ROWS_ROWS);
}

/* ---- Loading ---- */

bool keeps_fields(const struct lowering *lowering)
{
    return lowering->has_fields && lowering->job.operand_count > (int)lowering->stage->folds.count;
}

static struct element load_in_field(struct lowering *lowering, int operand,
                                    struct position position, int field)
{
    return emit_operand(lowering, operand, position_in_field(&lowering->job, position, field));
}

struct element load_fields(struct lowering *lowering, int operand, struct position position)
{
    struct job *job = &lowering->job;
    if (keeps_fields(lowering))
        return load_in_field(lowering, operand, position,
                             operand / (int)lowering->stage->folds.count);
    struct element total = load_in_field(lowering, operand, position, 0);
    for (int field = 1; field < job->extent[JOB_FIELDS]; field++)
        total = fold_pair(job, job->operands[operand].fold, total,
                          load_in_field(lowering, operand, position, field));
    return total;
}

int operand_of_fold(const struct emitter *emitter, int number)
{
    const struct lowering *lowering = emitter->lowering;
    const int field = keeps_fields(lowering) ? field_in_hand(emitter) : 0;
    return field * (int)lowering->stage->folds.count + number;
}
