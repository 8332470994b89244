/* Asks for memory before it is needed.
 *
 * A skeleton may name a position to fetch, at the point where it has time to spare.
 *
 * A CPU also guesses by itself what comes next, but only while it is loading, and only along a
 * straight stream. So it idles through a row's arithmetic, and is slow to start each row of a
 * stencil or a flip. There a skeleton says how far it looks ahead, and one load of each array asks
 * for what lies that far on.
 */
#include "jit/memory.h"

#include "support/integers.h"

#include <math.h>
#include <stdlib.h>

#define GAP_RATIO 1.25 /* of the mean step to that within a row */

enum {
    CACHE_LINE_BYTES = 64,
    MOST_STREAMS = 4,    /* each takes an argument */
    SPARSEST_STREAM = 8, /* elements from lane to lane, unless they are a record's */
    LONGEST_RECORD = 32,
};

static int parts_of_element(const struct site *site)
{
    return dtype_is_complex(site->vertex->head.dtype) ? 2 : 1;
}

/* ---- At a position ---- */

/* What is read again and again is in the cache anyway, and its prefetches would queue for it. The
 * indexes of tiles may wrap round, and seem to stand still, but they do so only in a halo. */
static bool is_worth_prefetching(const struct lowering *lowering, const struct access *access)
{
    const struct job *job = &lowering->job;
    int64_t points = 1;
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++)
        points *= job->extent[dimension];
    return access->load && !access->index->has_data && 2 * access->load->vertex->size >= points &&
           (lowering->stage->form == FORM_TILES || moves_onward(job, access->index));
}

static void prefetch_site(struct emitter *emitter, const struct site *site,
                          const struct guard *guard)
{
    struct ir *ir = emitter->ir;
    const ir_value address =
        ir_with(ir, IR_MULTIPLY, address_in_lane(emitter, site, 0), parts_of_element(site));
    if (guard)
        ir_if(ir, guard_in_lane(emitter, guard, 0));
    ir_prefetch(ir, site->buffer.memory, address);
    if (guard)
        ir_end(ir);
}

/* Outside their guards, the prefetches of all a GPU's units would queue for one place. A CPU's do
 * no harm there, and its positions may lie outside the space, where a guard must not read data. */
void emit_prefetch(struct job *job, struct position position)
{
    struct emitter emitter = emitter_create((struct lowering *)job, position);
    const struct survey *survey = survey_of(emitter.lowering, JOB_EVERYTHING);
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!is_worth_prefetching(emitter.lowering, access))
            continue;
        const struct vertex *vertex = access->load->vertex;
        const struct site site = {kernel_input(emitter.lowering, vertex), access->index,
                                  access->load, vertex};
        prefetch_site(&emitter, &site, job->target->is_gpu ? access->load->context.guard : NULL);
    }
}

/* ---- Ahead of a stream ---- */

/* How an array is walked. Which load asks does not depend on offsets, so they share a kernel. */
struct stream {
    const struct term *asker;
    int64_t distance; /* from that load, to the lookahead of the one that is furthest on */
    ir_value argument;
};

static bool is_in_stream(const struct lowering *lowering, const struct access *access,
                         const struct vertex *array)
{
    return access->load && access->load->vertex == array &&
           access->index->depth <= INDEX_FOLLOWED_DEPTH && is_worth_prefetching(lowering, access);
}

/* At the middle of the space, and so many steps further along the lookahead. */
static int64_t middle_address(const struct job *job, const struct index *index, int steps)
{
    int64_t point[JOB_MAX_DIMENSIONS];
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++)
        point[dimension] = job->extent[dimension] / 2;
    point[job->lookahead.dimension] += steps;
    return index_at(index, point);
}

/* Whether the lookahead runs on through cropped rows, and would mostly land between them. One of
 * two steps may cross a row's end. */
static bool has_gaps(const struct job *job, const struct index *index)
{
    const int64_t middle = middle_address(job, index, 0);
    const int64_t step = smaller(llabs(middle_address(job, index, 1) - middle),
                                 llabs(middle_address(job, index, -1) - middle));
    return step > 0 && fabs(mean_step(index, job->lookahead.dimension)) > GAP_RATIO * (double)step;
}

/* The first load that has no guard, or else the first. */
static const struct access *find_asker(struct lowering *lowering, const struct vertex *array)
{
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    const struct access *first = NULL;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!is_in_stream(lowering, access, array))
            continue;
        if (!access->load->context.guard)
            return access;
        first = first ? first : access;
    }
    return first;
}

static struct stream find_stream(struct lowering *lowering, const struct vertex *array)
{
    const struct job *job = &lowering->job;
    const struct survey *survey = survey_of(lowering, JOB_EVERYTHING);
    const struct access *asker = find_asker(lowering, array);
    if (!asker || has_gaps(job, asker->index))
        return (struct stream){0};
    const double step = mean_step(asker->index, job->lookahead.dimension);
    const int64_t own = middle_address(job, asker->index, 0);
    int64_t lead = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        if (!is_in_stream(lowering, access, array))
            continue;
        const int64_t gap = middle_address(job, access->index, 0) - own;
        lead = step < 0 ? smaller(lead, gap) : larger(lead, gap);
    }
    const int64_t distance = lead + (int64_t)(step * (double)job->lookahead.distance);
    return (struct stream){asker->load, .distance = clamped(distance, -array->size, array->size)};
}

static struct stream *stream_of(struct lowering *lowering, const struct vertex *array)
{
    void **memo = kernel_memo(lowering, array, "stream", 0);
    if (!*memo) {
        const struct stream stream = find_stream(lowering, array);
        *memo = arena_copy(lowering->job.arena, &stream, sizeof stream);
    }
    return *memo;
}

/* The distance, in parts of elements. It is 0 once the kernel has enough streams. */
static ir_value distance_argument(struct lowering *lowering, const struct site *site,
                                  struct stream *stream)
{
    if (!stream->argument && lowering->stream_count < MOST_STREAMS) {
        lowering->stream_count++;
        stream->argument = kernel_size(lowering, site->vertex, site->buffer.name, "ahead",
                                       stream->distance * parts_of_element(site));
    }
    return stream->argument;
}

/* The first phase of a row program waits for memory anyway. The next has time to spare. */
static bool is_due(const struct emitter *emitter, const struct term *load)
{
    return !emitter->lowering->job.lookahead.in_later_phase ||
           emitter->phase == clamped(1, load->first_phase, load->last_phase);
}

/* Whether the elements between its lanes are those of a short dimension. */
static bool steps_over(const struct emitter *emitter, const struct site *site, int dimension)
{
    return dimension != emitter->position.along && factor_of_slot(site->index, dimension) == 1;
}

/* Whether this is a later step or field of records, which the first has asked for. */
static bool is_inside_record(const struct emitter *emitter, const struct site *site)
{
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++) {
        const ir_value place = emitter->position.index[dimension];
        int64_t number;
        if (steps_over(emitter, site, dimension) && place &&
            ir_is_constant(emitter->ir, place, &number) && number > 0)
            return true;
    }
    return false;
}

/* As in the section of a join that another array fills. */
static bool is_ruled_out(struct emitter *emitter, const struct guard *guard)
{
    int64_t holds;
    return !emitter->position.cycle &&
           ir_is_constant(emitter->ir, emit_guard(emitter, guard), &holds) && !holds;
}

/* Whether all the cache lines from its first lane to its last will be used. */
static bool is_dense(const struct emitter *emitter, const struct site *site, double step)
{
    const int64_t *extent = emitter->lowering->job.extent;
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++) {
        if (steps_over(emitter, site, dimension) && extent[dimension] <= LONGEST_RECORD &&
            step == (double)extent[dimension])
            return true;
    }
    return step != 0 && fabs(step) <= SPARSEST_STREAM;
}

/* Asks for the cache lines that the lanes span, from `first` on. */
static void prefetch_span(struct emitter *emitter, const struct site *site, ir_value first,
                          double step)
{
    const int line_elements = CACHE_LINE_BYTES / dtypes[site->vertex->head.dtype].bytes;
    const int lines = (int)ceil(fabs(step) * emitter->position.lanes / line_elements);
    const int64_t pitch = (step < 0 ? -1L : 1L) * line_elements * parts_of_element(site);
    for (int line = 0; line < lines; line++)
        ir_prefetch(emitter->ir, site->buffer.memory,
                    ir_with(emitter->ir, IR_ADD, first, line * pitch));
}

void prefetch_stream(struct emitter *emitter, const struct site *site, const struct term *load)
{
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    if (lowering->job.lookahead.distance == 0 || emitter->position.lanes == 1)
        return;
    struct stream *stream = stream_of(lowering, site->vertex);
    if (stream->asker != load || !is_due(emitter, load) || is_inside_record(emitter, site) ||
        is_ruled_out(emitter, load->context.guard))
        return;
    const double step = mean_step(site->index, emitter->position.along);
    const ir_value distance =
        is_dense(emitter, site, step) ? distance_argument(lowering, site, stream) : 0;
    if (!distance)
        return;

    const struct guard *guard = load->context.guard;
    const ir_value address = emitter->position.cycle ? address_in_cycle(emitter, site, guard)
                                                     : guarded_address(emitter, site, guard, 0);
    const ir_value own = ir_with(ir, IR_MULTIPLY, address, parts_of_element(site));
    prefetch_span(emitter, site, ir_add(ir, own, distance), step);
}
