/* Scans, plain and segmented, over a space of (outer, steps, inner).
 *
 * A team scans a batch in registers: the lanes of each chunk, then the chunks of each wave, then
 * the waves. A compensated carry leads from one batch to the next. When lines are too few to fill
 * the device they are cut into parts, which need the fold of the parts before them: from look-back
 * in the same launch where that is safe, and otherwise from a launch that only finds totals. */
#include "kernels/folds/board.h"
#include "kernels/folds/dock.h"
#include "kernels/folds/relay.h"
#include "kernels/folds/runs.h"
#include "kernels/folds/sequel.h"
#include "kernels/skeletons.h"
#include "support/integers.h"

struct scan {
    int values; /* the number of that operand: after the sequel's, and before any heads */
    struct sequel sequel;
    struct folder folder;
    struct folder for_batch;
    struct ledger totals;    /* of the parts, if there are several and they do not look back */
    bool only_totals;        /* the current kernel fills that ledger, and stores no result */
    const struct dock *dock; /* if the tiling docks */
};

/* A batch, scanned as if nothing came before it. */
struct batch {
    struct chunk chunks[MAX_CHUNKS];
    struct partial values[MAX_CHUNKS]; /* each lacks `before`, and is yet to be widened */
    struct partial before;             /* the fold of earlier waves */
    struct partial total;
};

/* ---- One batch ---- */

static struct partial as_partial(const struct scan *scan, const struct folder *folder,
                                 const struct seat *seat, struct chunk chunk, struct element value)
{
    struct ir *ir = seat->ir;
    const ir_value head = folder->segmented ? chunk_load(seat, scan->values + 1, chunk.at).real : 0;
    return fold_element(ir, folder, fold_narrowed(ir, folder, value), head);
}

static struct batch load_batch(const struct scan *scan, const struct seat *seat, ir_value start)
{
    struct batch batch = {0};
    for (int number = 0; number < seat->tiling.chunks; number++) {
        const struct chunk chunk = batch.chunks[number] = chunk_of_batch(seat, start, number);
        struct element value;
        if (scan->dock)
            value = dock_get(scan->dock, chunk.at);
        else if (lies_in_runs(seat, scan->values))
            value = run_load(seat, scan->values, start, number);
        else
            value = chunk_load(seat, scan->values, chunk.at);
        batch.values[number] = as_partial(scan, &scan->for_batch, seat, chunk, value);
    }
    return batch;
}

/* Scans a wave's own chunks. The total is the wave's, and is yet to be widened. */
static struct batch scan_wave(const struct scan *scan, const struct seat *seat, ir_value start)
{
    struct ir *ir = seat->ir;
    const struct folder *folder = &scan->for_batch;
    const struct tiling *tiling = &seat->tiling;
    struct batch batch = load_batch(scan, seat, start);
    struct team wave = seat->team;
    wave.size = tiling->wave;
    for (int number = 0; number < tiling->chunks; number++) {
        struct partial value = batch.values[number];
        struct partial last = value;
        /* What lies past the end of a line can spoil only a tail, which lines across have not. */
        if (!tiling->across) {
            value = scan_lanes(ir, folder, value);
            last = partial_select(ir, batch.chunks[number].inside,
                                  partial_lane(ir, value, tiling->lanes - 1),
                                  fold_identity(ir, folder, 1));
        }
        const struct team_fold folded = team_fold(ir, folder, wave, last);
        const struct partial before = fold_combine(ir, folder, batch.total, folded.before);
        batch.values[number] = fold_combine(ir, folder, before, value);
        batch.total = fold_combine(ir, folder, batch.total, folded.total);
    }
    return batch;
}

static struct batch scan_batch(const struct scan *scan, const struct seat *seat, ir_value start)
{
    struct batch batch = scan_wave(scan, seat, start);
    struct team waves = seat->team;
    waves.size /= seat->tiling.wave;
    waves.stride *= seat->tiling.wave;
    const struct team_fold folded = team_fold(seat->ir, &scan->for_batch, waves, batch.total);
    batch.before = fold_widened(seat->ir, &scan->folder, folded.before);
    batch.total = fold_widened(seat->ir, &scan->folder, folded.total);
    return batch;
}

static struct partial lane_of(struct ir *ir, struct partial vector, ir_value lane)
{
    const int lanes = partial_lanes(ir, vector);
    const int words = partial_to_words(ir, vector).count;
    struct slot slot = {ir_private_array(ir, IR_U32, words * lanes, "lanes"),
                        ir_integer_like(ir, lane, 0), ir_integer_like(ir, lane, lanes)};
    partial_store(ir, slot, vector);
    slot.index = lane;
    return partial_load(ir, partial_lane(ir, vector, 0), slot);
}

static void store_chunk(const struct scan *scan, const struct seat *seat, struct chunk chunk,
                        struct partial value)
{
    struct ir *ir = seat->ir;
    const ir_value stores = ir_and(ir, seat->active, chunk.inside);
    guard_begin(ir, stores);
    for (struct sweep sweep = sweep_chunk(seat, chunk.at); sweep_next(&sweep);) {
        const struct partial here = sweep.lane ? lane_of(ir, value, sweep.lane) : value;
        job_store(seat->lines->job, relay_position(seat, sweep.seat.at),
                  fold_result(ir, &scan->folder, here));
    }
    guard_end(ir, stores);
}

static bool stores_elements(const struct scan *scan)
{
    return scan->sequel.count == 0 || scan->folder.job->storing_phases;
}

static void store_batch(const struct scan *scan, const struct seat *seat, const struct batch *batch,
                        struct partial carry)
{
    if (scan->only_totals)
        return;
    struct ir *ir = seat->ir;
    const struct partial before = fold_combine(ir, &scan->folder, carry, batch->before);
    const bool stores_together =
        scan->dock || (stores_elements(scan) && lies_in_runs(seat, JOB_RESULTS));
    struct element results[MAX_CHUNKS];
    for (int number = 0; number < seat->tiling.chunks; number++) {
        struct partial value = fold_widened(ir, &scan->folder, batch->values[number]);
        value = fold_combine(ir, &scan->folder, before, value);
        if (stores_together || scan->sequel.count > 0)
            results[number] = fold_result(ir, &scan->folder, value);
        if (!stores_together && stores_elements(scan))
            store_chunk(scan, seat, batch->chunks[number], value);
    }
    sequel_add(&scan->sequel, seat, batch->chunks, results);
    if (scan->dock)
        dock_put(scan->dock, batch->chunks, results);
    else if (stores_together)
        runs_store(seat, batch->chunks, results);
    relay_flush(seat, 0);
}

/* Scans and stores a batch that follows `carry`, an accumulator. Gives the next one. */
static struct partial advance(const struct scan *scan, const struct seat *seat, ir_value start,
                              struct partial carry)
{
    const struct batch batch = scan_batch(scan, seat, start);
    store_batch(scan, seat, &batch, fold_total(carry));
    return fold_accumulate(seat->ir, &scan->folder, carry, batch.total);
}

/* Scans and stores one step of a loop, in the variable `running`. */
static void scan_step(const struct scan *scan, const struct seat *seat, struct chunk chunk,
                      struct partial running)
{
    struct ir *ir = seat->ir;
    const struct partial next =
        as_partial(scan, &scan->folder, seat, chunk, chunk_load(seat, scan->values, chunk.at));
    const struct partial value = fold_combine(ir, &scan->folder, partial_read(ir, running), next);
    partial_assign(ir, running, value);
    const ir_value leads = seat_leads(seat);
    guard_begin(ir, leads);
    const struct element result = fold_result(ir, &scan->folder, value);
    job_store(seat->lines->job, chunk.at, result);
    sequel_add_step(&scan->sequel, seat, chunk, result);
    guard_end(ir, leads);
}

/* Gives every member the fold of the steps before the first vector. */
static struct partial scan_head(const struct scan *scan, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    if (!seat->tiling.skews)
        return (struct partial){0};
    const struct partial running =
        partial_variable(ir, "running", fold_identity(ir, &scan->folder, 1));
    scan_step(scan, seat, head_begin(seat), running);
    ir_end(ir);
    return partial_read(ir, running);
}

static void scan_tail(const struct scan *scan, const struct seat *seat, struct partial carry)
{
    struct ir *ir = seat->ir;
    if (!has_tail(seat))
        return;
    const ir_value leads = seat_leads(seat);
    guard_begin(ir, leads);
    const struct partial running = partial_variable(ir, "running", carry);
    scan_step(scan, seat, tail_begin(seat, 1), running);
    ir_end(ir);
    guard_end(ir, leads);
}

/* ---- Parts ---- */

static struct partial empty_accumulator(const struct scan *scan, const struct seat *seat)
{
    const struct partial identity = fold_identity(seat->ir, &scan->folder, seat->at.lanes);
    return fold_accumulator(seat->ir, &scan->folder, identity);
}

/* The accumulator that the seat's part starts from. Each member folds a run of earlier totals. */
static struct partial first_carry(const struct scan *scan, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    const struct folder *folder = &scan->folder;
    const struct partial empty = empty_accumulator(scan, seat);
    if (seat->tiling.skews)
        return fold_accumulator(ir, folder, scan_head(scan, seat));
    if (seat->tiling.parts == 1 || scan->only_totals)
        return empty;

    const int64_t most = divide_up(seat->tiling.parts, seat->team.size);
    const ir_value share = job_size(seat->lines->job, "totals_per_member", most);
    const ir_value first = ir_multiply(ir, seat->member, share);
    const ir_value end = ir_binary(ir, IR_MINIMUM, ir_add(ir, first, share), seat->part);
    const struct partial earlier = partial_variable(ir, "earlier", empty);
    const ir_value part = ir_for(ir, "part", first, end, ir_integer_like(ir, first, 1));
    const struct partial total =
        partial_load(ir, fold_total(empty), ledger_slot(&scan->totals, seat, part, 0));
    partial_assign(ir, earlier, fold_accumulate(ir, folder, partial_read(ir, earlier), total));
    ir_end(ir);
    const struct partial own = fold_total(partial_read(ir, earlier));
    return fold_accumulator(ir, folder, team_fold(ir, folder, seat->team, own).total);
}

static void record_total(const struct scan *scan, const struct seat *seat, struct partial carry)
{
    const ir_value leads = seat_leads(seat);
    guard_begin(seat->ir, leads);
    partial_store(seat->ir, ledger_slot(&scan->totals, seat, seat->part, 0), fold_total(carry));
    guard_end(seat->ir, leads);
}

/* ---- Kernels ---- */

/* Heads cut off what came before them. Factors taken out of turn can overflow where no running
 * product does. */
static bool order_matters(const struct folder *folder)
{
    return folder->segmented || folder->fold == FOLD_PRODUCT;
}

/* Where the order does not matter, members need only meet once, at the end. */
static struct partial unordered_total(const struct scan *scan, const struct seat *seat,
                                      ir_value start)
{
    struct ir *ir = seat->ir;
    const struct folder *folder = &scan->for_batch;
    const struct batch batch = load_batch(scan, seat, start);
    struct partial total = {0};
    for (int number = 0; number < seat->tiling.chunks; number++) {
        struct partial value = batch.values[number];
        if (!seat->tiling.across && folder->job->target->is_gpu)
            value = fold_lanes(ir, folder, value);
        value =
            partial_select(ir, batch.chunks[number].inside, value, fold_identity(ir, folder, 1));
        total = fold_combine(ir, folder, total, value);
    }
    return fold_widened(ir, &scan->folder,
                        seat->tiling.across ? total : fold_lanes(ir, folder, total));
}

/* Of the whole vectors of the seat's part. Only the last part has a tail. */
static struct partial total_of_part(const struct scan *scan, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    const struct folder *folder = &scan->folder;
    const struct partial sum = partial_variable(ir, "total", empty_accumulator(scan, seat));
    for (struct batches batches = batches_of(seat); batches_next(&batches);) {
        const struct partial next = order_matters(folder)
                                        ? scan_batch(scan, &batches.seat, batches.start).total
                                        : unordered_total(scan, &batches.seat, batches.start);
        partial_assign(ir, sum, fold_accumulate(ir, folder, partial_read(ir, sum), next));
    }
    const struct partial total = fold_total(partial_read(ir, sum));
    return order_matters(folder) ? total : team_fold(ir, folder, seat->team, total).total;
}

/* Scans and stores the seat's part, after the accumulator `first`. */
static void scan_batches(const struct scan *scan, const struct seat *seat, struct partial first)
{
    struct ir *ir = seat->ir;
    const struct partial carry = partial_variable(ir, "carry", first);
    for (struct batches batches = batches_of(seat); batches_next(&batches);) {
        const struct partial so_far = partial_read(ir, carry);
        partial_assign(ir, carry, advance(scan, &batches.seat, batches.start, so_far));
    }
    scan_tail(scan, seat, fold_total(partial_read(ir, carry)));
}

static void scan_line(const struct scan *scan, const struct seat *seat)
{
    if (scan->only_totals) {
        record_total(scan, seat, total_of_part(scan, seat));
    } else if (seat->tiling.looped) {
        scan_batches(scan, seat, first_carry(scan, seat));
    } else {
        const struct batch batch = scan_batch(scan, seat, seat->from);
        const struct partial head = scan_head(scan, seat);
        store_batch(scan, seat, &batch, head);
        scan_tail(scan, seat, fold_combine(seat->ir, &scan->folder, head, batch.total));
    }
}

static struct partial carry_in_strip(const struct scan *scan, const struct seat *seat,
                                     struct strip_array carries)
{
    return partial_load(seat->ir, empty_accumulator(scan, seat), strip_slot(seat, carries));
}

static void scan_strip(const struct scan *scan, const struct seat *seat)
{
    struct ir *ir = seat->ir;
    const struct strip_array carries = strip_array(seat, &scan->folder, "carries");
    for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
        partial_store(ir, strip_slot(&sweep.seat, carries), first_carry(scan, &sweep.seat));

    for (struct batches batches = batches_of(seat); batches_next(&batches);) {
        for (struct sweep sweep = sweep_strip(&batches.seat, batches.start); sweep_next(&sweep);) {
            const struct partial carry = carry_in_strip(scan, &sweep.seat, carries);
            partial_store(ir, strip_slot(&sweep.seat, carries),
                          advance(scan, &sweep.seat, batches.start, carry));
        }
    }

    if (scan->only_totals)
        for (struct sweep sweep = sweep_strip(seat, 0); sweep_next(&sweep);)
            record_total(scan, &sweep.seat, carry_in_strip(scan, &sweep.seat, carries));
}

static void launch_with_carries(struct scan *scan, const struct lines *lines,
                                const struct tiling *tiling)
{
    struct seat seat = seat_begin(lines, tiling, scan->only_totals ? "scan_totals" : "scan");
    if (tiling->parts > 1)
        ledger_open(&scan->totals, lines->job, scan->only_totals ? IR_WRITE_ONLY : IR_READ_ONLY,
                    "totals");
    seat_take(&seat, ir_group_id(seat.ir, lines->job->index_kind));
    sequel_begin(&scan->sequel, &seat);
    if (tiling->strip_capacity)
        scan_strip(scan, &seat);
    else
        scan_line(scan, &seat);
    sequel_end(&scan->sequel, &seat);
    /* Nothing follows the last part, so nothing needs its total. */
    seat_launch(&seat, tiling->parts - scan->only_totals);
}

/* Gives the fold of all earlier parts. */
static struct partial look_back(const struct scan *scan, const struct seat *seat,
                                const struct board *board, struct partial total)
{
    board_announce(seat, board, &scan->folder, total);
    if (scan->dock)
        dock_prefetch(scan->dock);
    else
        seat_prefetch(seat);
    return board_look_back(seat, board, &scan->folder, total);
}

static void scan_part(const struct scan *scan, const struct seat *seat, const struct board *board)
{
    const struct folder *folder = &scan->folder;
    if (seat->tiling.looped) {
        const struct partial carry = look_back(scan, seat, board, total_of_part(scan, seat));
        scan_batches(scan, seat, fold_accumulator(seat->ir, folder, carry));
        return;
    }
    const struct batch batch = scan_batch(scan, seat, seat->from);
    const struct partial carry = look_back(scan, seat, board, batch.total);
    store_batch(scan, seat, &batch, carry);
    scan_tail(scan, seat, fold_combine(seat->ir, folder, carry, batch.total));
}

static void launch_with_look_back(struct scan scan, const struct lines *lines,
                                  const struct tiling *tiling)
{
    if (tiling->docks)
        job_merge(lines->job, SCAN_STEPS, SCAN_INNER);
    struct seat seat = seat_begin(lines, tiling, "scan");
    const struct board board = board_begin(&seat, LOOK_BACK_PAGES);
    if (tiling->docks) {
        const struct dock dock = dock_fill(&seat);
        scan.dock = &dock;
        scan_part(&scan, &seat, &board);
        dock_empty(&dock);
    } else {
        scan_part(&scan, &seat, &board);
    }
    seat_launch(&seat, tiling->parts);
}

/* Lanes can lie across inner lines only. In a scan of a.T, the outer ones are the neighbours. */
static struct lines describe_lines(struct job *job, const struct folder *folder)
{
    const struct layout along = job_layout(job, JOB_EVERYTHING, SCAN_STEPS);
    const bool swaps = job->extent[SCAN_INNER] == 1 && along.turned_dimensions >> SCAN_OUTER & 1;
    const int outer = swaps ? SCAN_INNER : SCAN_OUTER;
    const int inner = swaps ? SCAN_OUTER : SCAN_INNER;
    return (struct lines){.job = job,
                          .purpose = PURPOSE_SCAN,
                          .outer_dimension = outer,
                          .inner_dimension = inner,
                          .step_dimension = SCAN_STEPS,
                          .outer_count = job->extent[outer],
                          .inner_count = job->extent[inner],
                          .length = job->extent[SCAN_STEPS],
                          .scans_bytes = fold_is_one_byte(folder),
                          .along = along,
                          .across = job_layout(job, JOB_EVERYTHING, inner),
                          .widest_words = fold_words(folder),
                          .total_words = fold_words(folder)};
}

void skeleton_scan(struct job *job)
{
    const int values = job->sequel_count;
    struct scan scan = {values, .folder = {.job = job,
                                           .fold = (enum fold)job->variant,
                                           .dtype = job->operands[values].dtype,
                                           .is_scan = true,
                                           .segmented = job->operand_count > values + 1}};
    struct lines lines = describe_lines(job, &scan.folder);
    scan.sequel = sequel_create(&lines, job->sequel_count);
    const struct tiling tiling = choose_tiling(&lines);
    scan.folder.packs_bytes = packs_bytes(&lines, lanes_across(&tiling));
    scan.for_batch = folder_for_batch(&scan.folder, job->operands[scan.values].small_bytes,
                                      batch_length(&tiling));
    if (tiling.uses_board) {
        launch_with_look_back(scan, &lines, &tiling);
        return;
    }
    if (tiling.parts > 1) {
        scan.totals = ledger_create(&lines, tiling.parts);
        scan.only_totals = true;
        launch_with_carries(&scan, &lines, &tiling);
        scan.only_totals = false;
    }
    launch_with_carries(&scan, &lines, &tiling);
}
