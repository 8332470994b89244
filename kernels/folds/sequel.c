#include "kernels/folds/sequel.h"

#include "kernels/folds/pass.h"
#include "support/integers.h"

struct sequel sequel_create(struct lines *lines, int count)
{
    struct job *job = lines->job;
    const struct sequel sequel = {count, ARENA_NEW(job->arena, struct sequel_fold, count)};
    for (int i = 0; i < count; i++) {
        struct folder *folder = &sequel.folds[i].folder;
        *folder = (struct folder){
            .job = job, .fold = job->operands[i].fold, .dtype = job->operands[i].dtype};
        lines->widest_words = (int)larger(lines->widest_words, fold_words(folder));
        lines->total_words += fold_words(folder);
        lines->scans_bytes = false;
        lines->stays_whole = true;
    }
    return sequel;
}

/* ---- Accumulators ---- */

static struct partial empty_accumulator(const struct sequel_fold *fold, const struct seat *seat)
{
    return fold_accumulator(seat->ir, &fold->folder,
                            fold_identity(seat->ir, &fold->folder, accumulator_lanes(seat)));
}

static struct partial read_accumulator(const struct sequel_fold *fold, const struct seat *seat)
{
    if (!seat->tiling.strip_capacity)
        return partial_read(seat->ir, fold->total);
    return partial_load(seat->ir, empty_accumulator(fold, seat), strip_slot(seat, fold->strip));
}

static void write_accumulator(const struct sequel_fold *fold, const struct seat *seat,
                              struct partial value)
{
    if (seat->tiling.strip_capacity)
        partial_store(seat->ir, strip_slot(seat, fold->strip), value);
    else
        partial_assign(seat->ir, fold->total, value);
}

void sequel_begin(const struct sequel *sequel, const struct seat *seat)
{
    for (struct sequel_fold *fold = sequel->folds; fold < sequel->folds + sequel->count; fold++) {
        fold->folder.is_brief = seat->tiling.is_brief || !seat->tiling.looped;
        if (!seat->tiling.across)
            fold->singles =
                partial_variable(seat->ir, "singles", fold_identity(seat->ir, &fold->folder, 1));
        if (!seat->tiling.strip_capacity) {
            fold->total = partial_variable(seat->ir, "fold", empty_accumulator(fold, seat));
            continue;
        }
        fold->strip = strip_array(seat, &fold->folder, "folds");
        for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
            write_accumulator(fold, &sweep.seat, empty_accumulator(fold, &sweep.seat));
    }
}

/* ---- Folding ---- */

/* A chunk that was moved inside its line holds no true results, so even an extreme needs a mask. */
static struct partial fold_chunk(const struct seat *seat, const struct folder *folder, int operand,
                                 struct chunk chunk)
{
    struct ir *ir = seat->ir;
    const struct element value =
        fold_narrowed(ir, folder, job_load(seat->lines->job, operand, chunk.at));
    const ir_value places = lane_places(seat, chunk.at, seat_constant(seat, 0));
    return partial_select(ir, chunk.inside, fold_element(ir, folder, value, places),
                          fold_identity(ir, folder, 1));
}

/* Lane by lane. Later chunks have later positions. */
static struct partial fold_chunks(const struct sequel *sequel, const struct seat *seat,
                                  struct folder folder, int operand, const struct chunk *chunks,
                                  const struct element *results)
{
    struct partial batch = {0};
    folder.in_order = true;
    for (int number = 0; number < seat->tiling.chunks; number++) {
        job_give_operand(seat->lines->job, sequel->count, results[number]);
        batch = fold_combine(seat->ir, &folder, batch,
                             fold_chunk(seat, &folder, operand, chunks[number]));
    }
    return batch;
}

void sequel_add(const struct sequel *sequel, const struct seat *seat, const struct chunk *chunks,
                const struct element *results)
{
    struct ir *ir = seat->ir;
    const int64_t values = (int64_t)seat->tiling.chunks * seat->tiling.lanes;
    for (int i = 0; i < sequel->count; i++) {
        const struct sequel_fold *fold = &sequel->folds[i];
        const struct folder folder =
            folder_for_batch(&fold->folder, seat->lines->job->operands[i].small_bytes, values);
        struct partial batch = fold_chunks(sequel, seat, folder, i, chunks, results);
        if (partial_lanes(ir, batch) > accumulator_lanes(seat))
            batch = fold_lanes(ir, &folder, batch);
        write_accumulator(fold, seat,
                          fold_accumulate(ir, &fold->folder, read_accumulator(fold, seat),
                                          fold_widened(ir, &fold->folder, batch)));
    }
}

void sequel_add_step(const struct sequel *sequel, const struct seat *seat, struct chunk step,
                     struct element result)
{
    struct ir *ir = seat->ir;
    job_give_operand(seat->lines->job, sequel->count, result);
    for (int i = 0; i < sequel->count; i++) {
        const struct sequel_fold *fold = &sequel->folds[i];
        const struct partial next = fold_chunk(seat, &fold->folder, i, step);
        partial_assign(ir, fold->singles,
                       fold_combine(ir, &fold->folder, partial_read(ir, fold->singles), next));
    }
}

static struct partial own_total(const struct sequel_fold *fold, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    const struct partial total = fold_total(read_accumulator(fold, seat));
    if (seat->tiling.across)
        return total;
    return fold_combine(ir, &fold->folder, fold_lanes(ir, &fold->folder, total),
                        partial_read(ir, fold->singles));
}

static void store_folds(const struct sequel *sequel, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    for (int i = 0; i < sequel->count; i++) {
        const struct folder *folder = &sequel->folds[i].folder;
        const struct partial own = own_total(&sequel->folds[i], seat);
        job_give_fold(job, i,
                      fold_result(ir, folder, team_fold(ir, folder, seat->team, own).total));
    }
    const ir_value leads = seat_leads(seat);
    guard_begin(ir, leads);
    job_store_rows(job, seat->at);
    guard_end(ir, leads);
}

void sequel_end(const struct sequel *sequel, const struct seat *seat)
{
    if (sequel->count == 0)
        return;
    if (!seat->tiling.strip_capacity) {
        store_folds(sequel, seat);
        return;
    }
    for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
        store_folds(sequel, &sweep.seat);
}
