/* Folds one batch. Much of a fold's work can wait until a batch ends, and is then done once for all
 * its chunks: widening a sum, finding a position, or raising a peak. */
#include "kernels/folds/exponentials.h"
#include "kernels/folds/pass.h"
#include "support/integers.h"

/* A CPU folds whole vectors until the line ends. A GPU gains nothing from that, and would spend
 * registers on it, but in a flat plane each lane is another column. */
int accumulator_lanes(const struct seat *seat)
{
    const bool is_gpu = seat->lines->job->target->is_gpu;
    const bool keeps_lanes = !is_gpu || seat->lines->columns;
    return keeps_lanes && !seat->tiling.across ? seat->tiling.lanes : seat->at.lanes;
}

/* If inner lines are folded together, a merge steps through those of one part after another. */
static struct slot slot_to_merge(const struct pass *pass, struct seat seat,
                                 const struct tally *tally, ir_value step)
{
    const struct lines *lines = &pass->reduction->lines;
    if (pass->reduction->folds_inner) {
        const struct division entry = job_divide_by(lines->job, step, pass->inner_count);
        const ir_value first = ir_multiply(seat.ir, seat.line, pass->inner_count.value);
        seat.line = ir_add(seat.ir, first, entry.remainder);
        step = entry.quotient;
    }
    return ledger_slot(pass->parts_in, &seat, step, tally->first_word);
}

struct partial load_chunk(const struct pass *pass, const struct seat *seat,
                          const struct tally *tally, const struct folder *folder,
                          struct chunk chunk)
{
    struct ir *ir = seat->ir;
    if (!pass->parts_in)
        return chunk_partial(seat, folder, tally->operand, chunk, accumulator_lanes(seat));
    const ir_value step = chunk.at.index[seat->lines->step_dimension];
    const struct partial value = partial_load(ir, identity_of(seat, tally, chunk.at.lanes),
                                              slot_to_merge(pass, *seat, tally, step));
    return partial_select(ir, chunk.counts, value, fold_identity(ir, folder, 1));
}

/* Lane by lane, the winning chunk of a whole batch. */
static struct partial best_chunk(const struct seat *seat, const struct tally *tally, ir_value batch)
{
    struct ir *ir = seat->ir;
    ir_value values[MAX_CHUNKS];
    for (int number = 0; number < seat->tiling.chunks; number++)
        values[number] =
            chunk_load(seat, tally->operand, chunk_of_batch(seat, batch, number).at).real;
    struct partial best = fold_best_packed(ir, &tally->folder, values, seat->tiling.chunks);
    ir_value *tag = &best.parts[PART_TAG];
    const int64_t chunk_length = (int64_t)seat->tiling.wave * lanes_along(&seat->tiling);
    *tag = lane_places(seat, chunk_of_batch(seat, batch, 0).at,
                       ir_with(ir, IR_MULTIPLY, *tag, chunk_length));
    return best;
}

/* One peak serves many values, but they must all wait for it unpacked. */
static struct partial batch_of_exponentials(const struct seat *seat, const struct tally *tally,
                                            ir_value batch)
{
    const struct tiling *tiling = &seat->tiling;
    const int most = tiling->packs ? 1 : tiling->chunks;
    struct partial total = {0};
    for (int first = 0; first < tiling->chunks; first += most) {
        ir_value values[MAX_CHUNKS];
        ir_value counts[MAX_CHUNKS];
        const int count = (int)smaller(most, tiling->chunks - first);
        for (int i = 0; i < count; i++) {
            const struct chunk chunk = chunk_of_batch(seat, batch, first + i);
            values[i] = chunk_load(seat, tally->operand, chunk.at).real;
            counts[i] = chunk.counts;
        }
        total = fold_combine(seat->ir, &tally->folder, total,
                             exponentials_of(seat->ir, &tally->folder, values, counts, count,
                                             accumulator_lanes(seat)));
    }
    return total;
}

/* Every chunk must count, and each lane must have an accumulator of its own. */
static bool suits_best_chunk(const struct seat *seat)
{
    const struct tiling *tiling = &seat->tiling;
    if (tiling->chunks == 1)
        return false;
    if (seat->lines->job->target->is_gpu)
        return seat->whole_batch && tiling->across;
    return seat->whole_batch || (tiling->across && tiling->certain_chunks == tiling->chunks);
}

static struct folder batch_folder(const struct pass *pass, const struct seat *seat,
                                  const struct tally *tally)
{
    if (pass->parts_in)
        return tally->folder;
    const int64_t values = (int64_t)seat->tiling.chunks * seat->tiling.lanes /
                           accumulator_lanes(seat) * seat->lines->job->extent[JOB_FIELDS];
    return folder_for_batch(&tally->folder, pass->reduction->operands[tally->operand].small_bytes,
                            values);
}

/* A CPU folds them as a tree, or would wait for each link of the chain. A GPU has other work. */
static struct partial fold_chunks(const struct pass *pass, const struct seat *seat,
                                  const struct tally *tally, const struct folder *folder,
                                  ir_value batch, int first, int end)
{
    if (end - first == 1)
        return load_chunk(pass, seat, tally, folder, chunk_of_batch(seat, batch, first));
    const int middle = seat->lines->job->target->is_gpu ? end - 1 : (first + end) / 2;
    const struct partial earlier = fold_chunks(pass, seat, tally, folder, batch, first, middle);
    const struct partial later = fold_chunks(pass, seat, tally, folder, batch, middle, end);
    return fold_combine(seat->ir, folder, earlier, later);
}

struct partial fold_batch(const struct pass *pass, const struct seat *seat,
                          const struct tally *tally, ir_value batch)
{
    struct ir *ir = seat->ir;
    if (!pass->parts_in && fold_packs_positions(&tally->folder) && suits_best_chunk(seat))
        return best_chunk(seat, tally, batch);
    if (tally->folder.fold == FOLD_EXPONENTIALS && !pass->parts_in)
        return batch_of_exponentials(seat, tally, batch);
    struct folder folder = batch_folder(pass, seat, tally);
    folder.in_order = !pass->parts_in;
    return fold_widened(ir, &tally->folder,
                        fold_chunks(pass, seat, tally, &folder, batch, 0, seat->tiling.chunks));
}
