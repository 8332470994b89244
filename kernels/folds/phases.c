/* The phases of one kernel of a reduction, for a team on a line or a flat plane, or a work-item on
 * a strip.
 *
 * If a batch covers a line, the phases ask for the same positions in one scope, so the IR shares
 * their loads and arithmetic and the line stays in registers. */
#include "kernels/folds/flat.h"
#include "kernels/folds/pass.h"
#include "kernels/folds/relay.h"

static struct partial empty_accumulator(const struct seat *seat, const struct tally *tally,
                                        int lanes)
{
    return fold_accumulator(seat->ir, &tally->folder, identity_of(seat, tally, lanes));
}

/* ---- Finished folds ---- */

static struct partial total_of(const struct pass *pass, const struct seat *seat,
                               const struct tally *tally)
{
    struct ir *ir = seat->ir;
    const struct partial like = identity_of(seat, tally, seat->at.lanes);
    if (tally->phase < pass->first_phase) {
        const ir_value only_part = ir_integer_like(ir, seat->part, 0);
        return partial_load(ir, like,
                            ledger_slot(pass->finished, seat, only_part, tally->first_word));
    }
    if (seat->tiling.strip_capacity)
        return partial_load(ir, like, strip_slot(seat, tally->strip));
    return seat->lines->columns && seat->at.lanes > 1 ? tally->spread : tally->value;
}

static struct element result_of(const struct pass *pass, const struct seat *seat, int operand)
{
    const int peak_from = pass->reduction->operands[operand].peak_from;
    const struct tally *tally = &pass->tallies[operand + peak_from];
    const struct partial total = total_of(pass, seat, tally);
    return peak_from ? fold_peak(&tally->folder, total)
                     : fold_result(seat->ir, &tally->folder, total);
}

static void give_earlier_folds(const struct pass *pass, const struct seat *seat, int phase)
{
    for (int operand = 0; operand < pass->reduction->operand_count; operand++) {
        if (pass->reduction->operands[operand].phase < phase && !pass->parts_in)
            job_give_fold(seat->lines->job, operand, result_of(pass, seat, operand));
    }
}

static void record_totals(const struct pass *pass, const struct seat *seat,
                          const struct ledger *ledger)
{
    for (struct tally *tally = pass->phases[pass->last_phase]; tally; tally = tally->next)
        partial_store(seat->ir, ledger_slot(ledger, seat, seat->part, tally->first_word),
                      total_of(pass, seat, tally));
}

static void hand_over(const struct pass *pass, const struct seat *seat)
{
    const struct reduction *reduction = pass->reduction;
    if (pass->parts_out) {
        record_totals(pass, seat, pass->parts_out);
        return;
    }
    if (pass->finished)
        record_totals(pass, seat, pass->finished);
    if (pass->last_phase + 1 < reduction->phase_count)
        return;

    struct job *job = seat->lines->job;
    struct element *folds = ARENA_NEW(job->arena, struct element, reduction->operand_count);
    for (int operand = 0; operand < reduction->operand_count; operand++)
        folds[operand] = result_of(pass, seat, operand);
    reduction->finish(job, seat->at, folds);
}

/* ---- Stores ---- */

static void store_chunk(const struct seat *seat, int phase, struct chunk chunk)
{
    const ir_value stores = ir_and(seat->ir, seat_stores(seat, chunk.at), chunk.inside);
    guard_begin(seat->ir, stores);
    for (struct sweep sweep = sweep_chunk(seat, chunk.at); sweep_next(&sweep);)
        job_store_elements(seat->lines->job, phase, relay_position(seat, sweep.seat.at));
    guard_end(seat->ir, stores);
}

static void store_batch(const struct pass *pass, const struct seat *seat, int phase, ir_value batch)
{
    if (!stores_in_phase(pass, phase))
        return;
    if (seat->tiling.turns && seat->at.lanes > 1) {
        job_store_turned(seat->lines->job, phase, seat->at);
        return;
    }
    for (int number = 0; number < seat->tiling.chunks; number++)
        store_chunk(seat, phase, chunk_of_batch(seat, batch, number));
    relay_flush(seat, phase);
}

/* ---- A team on a line ---- */

/* Peaks that differ between work-items round equal values differently, so only float64, which has
 * no time to take its exponentials twice, uses the fold's again. */
static bool shares_exponentials(const struct folder *folder)
{
    return folder->fold == FOLD_EXPONENTIALS && folder->dtype == KILN_FLOAT64;
}

/* A line that one batch covers needs no accumulators. */
static void fold_only_batch(const struct pass *pass, const struct seat *seat, int phase)
{
    struct seat holder = *seat;
    holder.at.own_peaks = pass->own_peaks;
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next) {
        tally->value = fold_batch(pass, &holder, tally, seat->from);
        if (shares_exponentials(&tally->folder))
            pass->own_peaks[tally->operand] = tally->value.parts[PART_TAG];
    }
    store_batch(pass, &holder, phase, seat->from);
}

static void fold_batches(const struct pass *pass, const struct seat *seat, int phase)
{
    struct ir *ir = seat->ir;
    const int lanes = accumulator_lanes(seat);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = partial_variable(ir, "fold", empty_accumulator(seat, tally, lanes));

    for (struct batches batches = batches_of(seat); batches_next(&batches);) {
        for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next) {
            const struct partial next = fold_batch(pass, &batches.seat, tally, batches.start);
            const struct partial so_far = partial_read(ir, tally->value);
            partial_assign(ir, tally->value, fold_accumulate(ir, &tally->folder, so_far, next));
        }
        store_batch(pass, &batches.seat, phase, batches.start);
    }

    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = fold_total(partial_read(ir, tally->value));
}

static void fold_tail(const struct pass *pass, const struct seat *seat, int phase)
{
    struct ir *ir = seat->ir;
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = partial_variable(ir, "fold", tally->value);

    const struct chunk chunk = tail_begin(seat, seat->team.size);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next) {
        const struct partial next = load_chunk(pass, seat, tally, &tally->folder, chunk);
        partial_assign(ir, tally->value,
                       fold_combine(ir, &tally->folder, partial_read(ir, tally->value), next));
    }
    if (stores_in_phase(pass, phase))
        store_chunk(seat, phase, chunk);
    ir_end(ir);

    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = partial_read(ir, tally->value);
}

static void meet_other_parts(const struct pass *pass, const struct seat *seat, int phase)
{
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        board_publish(seat, &pass->board, tally->operand, &tally->folder, tally->value);
    if (phase == 0)
        seat_prefetch(seat);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = board_meet(seat, &pass->board, tally->operand, &tally->folder);
}

static void run_phase_on_line(const struct pass *pass, const struct seat *seat, int phase)
{
    give_earlier_folds(pass, seat, phase);
    if (seat->tiling.looped)
        fold_batches(pass, seat, phase);
    else
        fold_only_batch(pass, seat, phase);
    if (!seat->tiling.across)
        for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
            tally->value = fold_lanes(seat->ir, &tally->folder, tally->value);
    if (has_tail(seat))
        fold_tail(pass, seat, phase);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = team_fold(seat->ir, &tally->folder, seat->team, tally->value).total;
    if (seat->tiling.uses_board)
        meet_other_parts(pass, seat, phase);
    else if (seat->tiling.prefetches && phase == 0)
        seat_prefetch(seat);
}

/* ---- A team on a flat plane ---- */

static void fold_end(const struct pass *pass, const struct seat *seat, int phase, bool is_last)
{
    const struct chunk end = flat_end(seat, is_last);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = fold_combine(seat->ir, &tally->folder, tally->value,
                                    load_chunk(pass, seat, tally, &tally->folder, end));
    if (stores_in_phase(pass, phase))
        store_chunk(seat, phase, end);
}

static void run_phase_on_plane(const struct pass *pass, const struct seat *seat, int phase)
{
    struct seat by_vectors = *seat;
    by_vectors.at.lanes = seat->tiling.lanes;
    give_earlier_folds(pass, &by_vectors, phase);
    fold_only_batch(pass, seat, phase);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->value = flat_gather(seat, &tally->folder, tally->value);
    if (seat->tiling.skews) {
        give_earlier_folds(pass, seat, phase);
        fold_end(pass, seat, phase, false);
        fold_end(pass, seat, phase, true);
    }
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next) {
        tally->value = team_fold(seat->ir, &tally->folder, flat_team(seat), tally->value).total;
        tally->spread = flat_spread(seat, tally->value);
    }
}

/* ---- A work-item on a strip ---- */

static void clear_strip(const struct pass *pass, const struct seat *seat, int phase)
{
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        tally->strip = strip_array(seat, &tally->folder, "folds");
    for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
        for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
            partial_store(seat->ir, strip_slot(&sweep.seat, tally->strip),
                          empty_accumulator(seat, tally, sweep.seat.at.lanes));
}

static void fold_into_strip(const struct pass *pass, const struct seat *seat, int phase,
                            ir_value batch)
{
    struct ir *ir = seat->ir;
    give_earlier_folds(pass, seat, phase);
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next) {
        const struct slot slot = strip_slot(seat, tally->strip);
        const struct partial next = fold_batch(pass, seat, tally, batch);
        const struct partial so_far =
            partial_load(ir, empty_accumulator(seat, tally, seat->at.lanes), slot);
        partial_store(ir, slot, fold_accumulate(ir, &tally->folder, so_far, next));
    }
    store_batch(pass, seat, phase, batch);
}

static void run_phase_on_strip(const struct pass *pass, const struct seat *seat, int phase)
{
    if (pass->phases[phase])
        clear_strip(pass, seat, phase);
    for (struct batches batches = batches_of(seat); batches_next(&batches);)
        for (struct sweep sweep = sweep_strip(&batches.seat, batches.start); sweep_next(&sweep);)
            fold_into_strip(pass, &sweep.seat, phase, batches.start);
}

/* ---- All phases ---- */

static bool unrolling_pays(const struct pass *pass, const struct seat *seat, int phase)
{
    const struct lines *lines = &pass->reduction->lines;
    /* A GPU issues loads together, but not those of stores that each have a guard. */
    if (lines->job->target->is_gpu)
        return pass->phases[phase] || seat->tiling.peels;
    /* The chunks of a strip share what is made of its folds, such as a square root. */
    const int results_cost = job_layout(lines->job, JOB_RESULTS, lines->step_dimension).cost;
    if (!pass->phases[phase])
        return seat->tiling.across && results_cost <= 2 * CPU_UNROLLED_COST;
    int cost = 0;
    for (struct tally *tally = pass->phases[phase]; tally; tally = tally->next)
        cost += job_layout(lines->job, tally->operand, lines->step_dimension).cost;
    return cost <= CPU_UNROLLED_COST;
}

static void run_phase(const struct pass *pass, struct seat seat, int phase)
{
    if (!pass->phases[phase] && !stores_in_phase(pass, phase))
        return;
    if (seat.tiling.refolds && pass->phases[phase]) {
        seat.from = seat_constant(&seat, 0);
        seat.to = seat.length;
    }
    if (seat.tiling.looped && !unrolling_pays(pass, &seat, phase))
        seat.tiling.chunks = 1;
    if (pass->first_phase != pass->last_phase && pass->reduction->phase_count > 1)
        ir_comment(seat.ir, arena_format(ir_arena(seat.ir), "Phase %d", phase));
    if (seat.tiling.strip_capacity)
        run_phase_on_strip(pass, &seat, phase);
    else if (seat.lines->columns)
        run_phase_on_plane(pass, &seat, phase);
    else
        run_phase_on_line(pass, &seat, phase);
}

static void hand_over_lines(const struct pass *pass, const struct seat *seat)
{
    ir_value leads = seat_leads(seat);
    if (parts_share_launch(&seat->tiling))
        leads = ir_and(seat->ir, leads, ir_with(seat->ir, IR_EQUAL, seat->part, 0));
    guard_begin(seat->ir, leads);
    if (seat->tiling.strip_capacity) {
        for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
            hand_over(pass, &sweep.seat);
    } else if (seat->lines->columns) {
        struct seat column = *seat;
        column.at = flat_column(seat);
        hand_over(pass, &column);
    } else {
        hand_over(pass, seat);
    }
    guard_end(seat->ir, leads);
}

static void run_in_turn(const struct pass *pass, const struct seat *seat)
{
    for (int phase = pass->first_phase; phase <= pass->last_phase; phase++)
        run_phase(pass, *seat, phase);
    if (pass->first_phase < pass->reduction->phase_count)
        hand_over_lines(pass, seat);
}

/* Where one batch covers a strip's lines, each vector of them is finished in registers. */
static void run_in_one_sweep(const struct pass *pass, const struct seat *seat)
{
    for (struct sweep sweep = sweep_strip(seat, seat->from); sweep_next(&sweep);) {
        sweep.seat.tiling.strip_capacity = 0;
        run_in_turn(pass, &sweep.seat);
    }
}

void run_phases(const struct pass *pass, const struct seat *seat)
{
    if (seat->tiling.strip_capacity && !seat->tiling.looped)
        run_in_one_sweep(pass, seat);
    else
        run_in_turn(pass, seat);
}
