/* The kernels of a reduction. With enough lines to fill the device, one runs every phase.
 *
 * A line too long for one group's registers can still stay in those of several, if the target lets
 * them meet at a board after each phase. A CPU's cores cannot meet, but each can fold the whole
 * line for itself, and store a part.
 *
 * With too few lines, each is cut into parts, and a phase takes two kernels: one folds the parts
 * into a ledger, and the next folds the ledger. No atomics are involved, so the bits repeat. */
#include "kernels/folds/reduction.h"

#include "kernels/folds/pass.h"
#include "support/integers.h"

static void run_pass(struct pass *pass, const struct lines *lines, const struct tiling *tiling,
                     const char *name)
{
    struct job *job = lines->job;
    struct seat seat = seat_begin(lines, tiling, name);
    pass->own_peaks = ARENA_NEW(job->arena, ir_value, pass->reduction->operand_count);
    if (pass->parts_in)
        ledger_open(pass->parts_in, job, IR_READ_ONLY, "parts");
    if (pass->parts_in && pass->reduction->folds_inner)
        pass->inner_count = job_divisor(job, "strands", pass->reduction->lines.inner_count);
    if (pass->parts_out)
        ledger_open(pass->parts_out, job, IR_WRITE_ONLY, "totals");
    if (pass->finished)
        ledger_open(pass->finished, job, pass->parts_in ? IR_READ_WRITE : IR_READ_ONLY, "finished");

    if (pass->deferred)
        backlog_take(pass->deferred, &seat);
    else if (tiling->uses_board)
        pass->board = board_begin(&seat, pass->reduction->operand_count);
    else
        seat_take(&seat, ir_group_id(seat.ir, job->index_kind));

    if (lines->ragged)
        pass->reduction->bound(&seat);
    if (pass->deferring)
        backlog_defer(pass->deferring, &seat);

    run_phases(pass, &seat);

    if (pass->deferred)
        backlog_launch(&seat);
    else
        seat_launch(&seat, tiling->parts);
}

static void reduce_with_backlog(struct pass pass, const struct tiling *tiling, const char *name)
{
    const struct lines *lines = &pass.reduction->lines;
    const struct backlog backlog = backlog_create(lines, tiling);
    struct pass second = pass;
    pass.deferring = second.deferred = &backlog;
    run_pass(&pass, lines, tiling, name);
    const struct tiling whole_groups = backlog_tiling(lines, *tiling);
    run_pass(&second, lines, &whole_groups, "long_lines");
}

/* The entries of a ledger, as lines of their own. */
static struct lines lines_of_parts(const struct reduction *reduction, int64_t parts)
{
    const struct lines *lines = &reduction->lines;
    const struct layout words = {.aligned_lanes = 1, .narrowest_bytes = 4, .widest_bytes = 4};
    struct lines of_parts = *lines;
    of_parts.purpose = PURPOSE_MERGE;
    of_parts.length = parts;
    of_parts.strand_count = 0;
    of_parts.ragged = false;
    of_parts.along = of_parts.across = words;
    of_parts.along.scattered_bytes = 4;
    of_parts.along.run = 1;
    of_parts.across.contiguous_bytes = 4;
    of_parts.across.run = of_parts.across.reach = lines->inner_count;
    if (reduction->folds_inner) {
        of_parts.length *= lines->inner_count;
        of_parts.inner_count = 1;
    }
    return of_parts;
}

static void reduce_in_parts(struct pass pass, const struct tiling *tiling, const char *name)
{
    const struct lines *lines = &pass.reduction->lines;
    const struct lines of_parts = lines_of_parts(pass.reduction, tiling->parts);
    const struct tiling merging = choose_tiling(&of_parts);
    const int phase_count = pass.reduction->phase_count;
    const int phases = phase_count + stores_in_phase(&pass, phase_count);
    struct ledger parts = ledger_create(lines, tiling->parts);
    struct ledger finished = {0};
    if (phases > 1) {
        finished = ledger_create(lines, 1);
        pass.finished = &finished;
    }

    for (int phase = 0; phase < phases; phase++) {
        pass.first_phase = pass.last_phase = phase;
        struct pass folding = pass;
        struct pass merge = pass;
        folding.parts_out = merge.parts_in = &parts;
        run_pass(&folding, lines, tiling, name);
        if (phase < phase_count)
            run_pass(&merge, &of_parts, &merging, "merge_parts");
    }
}

static struct folder folder_of(const struct reduction *reduction, int operand)
{
    const struct job_operand *given = &reduction->operands[operand];
    return (struct folder){.job = reduction->lines.job, .fold = given->fold, .dtype = given->dtype};
}

void measure_partials(struct reduction *reduction)
{
    struct lines *lines = &reduction->lines;
    lines->total_words = 0;
    for (int operand = 0; operand < reduction->operand_count; operand++) {
        if (reduction->operands[operand].peak_from)
            continue;
        const struct folder folder = folder_of(reduction, operand);
        lines->widest_words = (int)larger(lines->widest_words, fold_words(&folder));
        lines->total_words += fold_words(&folder);
        lines->has_wide_values |= reduction->operands[operand].small_bytes == 0;
        lines->packs_positions |= fold_packs_positions(&folder);
    }
}

void reduce(struct reduction *reduction, const char *name)
{
    struct lines *lines = &reduction->lines;
    struct arena *arena = lines->job->arena;
    struct pass pass = {.reduction = reduction,
                        .tallies = ARENA_NEW(arena, struct tally, reduction->operand_count),
                        .phases = ARENA_NEW(arena, struct tally *, reduction->phase_count + 1),
                        .last_phase = reduction->phase_count};
    for (int operand = reduction->operand_count - 1, words = 0; operand >= 0; operand--) {
        const struct job_operand *given = &reduction->operands[operand];
        if (given->peak_from)
            continue;
        struct tally *tally = &pass.tallies[operand];
        *tally = (struct tally){.folder = folder_of(reduction, operand),
                                .operand = operand,
                                .phase = given->phase,
                                .next = pass.phases[given->phase],
                                .first_word = words};
        pass.phases[given->phase] = tally;
        words += fold_words(&tally->folder);
    }

    measure_partials(reduction);
    const struct tiling tiling = choose_tiling(lines);
    for (int operand = 0; operand < reduction->operand_count; operand++)
        pass.tallies[operand].folder.is_brief = tiling.is_brief;
    lines->job->packs_halves = tiling.packs;
    lines->job->stash_capacity = tiling.stash_capacity;
    if (reduction->folds_inner || (tiling.parts > 1 && !parts_share_launch(&tiling)))
        reduce_in_parts(pass, &tiling, name);
    else if (backlog_pays(lines, &tiling))
        reduce_with_backlog(pass, &tiling, name);
    else
        run_pass(&pass, lines, &tiling, name);
}
