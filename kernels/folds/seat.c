/* Where each work-item of a tiling is, and where its partials are kept. */
#include "kernels/folds/tiling.h"

enum {
    /* A CPU's work-item takes lines until it has this many elements, to be worth scheduling. */
    CPU_ITEM_ELEMENTS = 1 << 14,
    /* How far ahead a GPU's groups prefetch, for each compute unit. Much further, and the results
     * push it out of the cache before it is read. */
    BOARD_PREFETCH_BYTES = 64 << 10,
    LONE_PREFETCH_BYTES = 96 << 10, /* where groups do not wait */
};

struct tiling choose_tiling(const struct lines *lines)
{
    return lines->job->target->is_gpu ? choose_for_gpu(lines) : choose_for_cpu(lines);
}

int lanes_along(const struct tiling *tiling)
{
    return tiling->across ? 1 : tiling->lanes;
}

int lanes_across(const struct tiling *tiling)
{
    return tiling->across ? tiling->lanes : 1;
}

int64_t batch_length(const struct tiling *tiling)
{
    return (int64_t)tiling->team_size * tiling->chunks * lanes_along(tiling);
}

/* A unit is what one team takes: a line, a vector of lines or a strip. */
static int64_t unit_width(const struct tiling *tiling)
{
    return tiling->strip_capacity ? tiling->strip_width : lanes_across(tiling);
}

static int64_t inner_units(const struct seat *seat)
{
    return divide_up(seat->lines->inner_count, unit_width(&seat->tiling));
}

int64_t seat_unit_count(const struct seat *seat)
{
    return seat->lines->outer_count * inner_units(seat);
}

static int64_t units_per_group(const struct seat *seat)
{
    const struct tiling *tiling = &seat->tiling;
    if (seat->lines->job->target->is_gpu)
        return tiling->group_size / tiling->team_size - tiling->margin;
    return divide_up(CPU_ITEM_ELEMENTS / unit_width(tiling),
                     tiling->part_length * larger(1, tiling->part_strands));
}

static int64_t groups_per_part(const struct seat *seat)
{
    return divide_up(seat_unit_count(seat), units_per_group(seat));
}

ir_value seat_constant(const struct seat *seat, int64_t value)
{
    return ir_integer(seat->ir, seat->lines->job->index_kind, value);
}

ir_value quotient_by(struct ir *ir, ir_value value, int divisor)
{
    if (!is_power_of_two(divisor))
        return ir_with(ir, IR_DIVIDE, value, divisor);
    return ir_with(ir, IR_SHIFT_RIGHT, value, __builtin_ctz((unsigned)divisor));
}

ir_value remainder_by(struct ir *ir, ir_value value, int divisor)
{
    if (!is_power_of_two(divisor))
        return ir_with(ir, IR_REMAINDER, value, divisor);
    return divisor == 1 ? ir_integer_like(ir, value, 0) : ir_with(ir, IR_AND, value, divisor - 1);
}

/* ---- Taking a seat ---- */

struct seat seat_begin(const struct lines *lines, const struct tiling *tiling, const char *name)
{
    struct ir *ir = job_begin(lines->job, name, tiling->group_size);
    ir_allow_registers(ir, tiling->registers);
    if (!lines->job->target->is_gpu)
        lines->job->lookahead = choose_lookahead(lines, tiling);
    struct team team = {tiling->team_size, tiling->width, tiling->group_size, 0};
    if (team.size > 1) {
        const int lanes = lines->columns ? tiling->lanes : lanes_across(tiling);
        const int words = team.group_size * exchanged_words(lines, lanes);
        team.exchange = ir_local_array(ir, IR_U32, words, "exchange");
    }
    return (struct seat){.lines = lines, .tiling = *tiling, .ir = ir, .team = team};
}

static ir_value take_unit_on_gpu(struct seat *seat, ir_value block)
{
    struct ir *ir = seat->ir;
    const struct tiling *tiling = &seat->tiling;
    const ir_value item = ir_local_id(ir, seat->lines->job->index_kind);
    seat->member = remainder_by(ir, quotient_by(ir, item, tiling->width), tiling->team_size);

    ir_value unit = ir_with(ir, IR_MULTIPLY, block, units_per_group(seat));
    unit = ir_add(ir, unit, remainder_by(ir, item, tiling->width));
    const int span = tiling->width * tiling->team_size;
    if (span < tiling->group_size)
        unit =
            ir_add(ir, unit, ir_with(ir, IR_MULTIPLY, quotient_by(ir, item, span), tiling->width));

    if (units_per_group(seat) == 1) {
        seat->active = ir_integer(ir, IR_BOOL, true);
        return unit;
    }
    const ir_value count = job_size(seat->lines->job, "unit_count", seat_unit_count(seat));
    /* Not `unit <= last`: Intel's CPU runtime can turn that into a loop bound, and get it wrong. */
    seat->active = ir_name(ir, ir_less(ir, unit, count), "active");
    return ir_binary(ir, IR_MINIMUM, unit, ir_with(ir, IR_SUBTRACT, count, 1));
}

/* Opens a loop, which seat_launch() closes. */
static ir_value take_units_on_cpu(struct seat *seat, ir_value block)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    seat->member = seat_constant(seat, 0);
    seat->active = ir_integer(ir, IR_BOOL, true);
    const ir_value share = job_size(job, "units_per_item", units_per_group(seat));
    const ir_value first = ir_multiply(ir, block, share);
    const ir_value end = ir_binary(ir, IR_MINIMUM, ir_add(ir, first, share),
                                   job_size(job, "unit_count", seat_unit_count(seat)));
    return ir_for(ir, "unit", first, end, seat_constant(seat, 1));
}

static void place_unit(struct seat *seat, ir_value unit)
{
    struct ir *ir = seat->ir;
    const struct lines *lines = seat->lines;
    const struct tiling *tiling = &seat->tiling;
    const ir_value zero = seat_constant(seat, 0);
    struct division place = {zero, unit};
    if (lines->inner_count == 1)
        place = (struct division){unit, zero};
    else if (lines->outer_count > 1)
        place = job_divide(lines->job, unit, "inner_units", inner_units(seat));

    const ir_value inner_count = job_size(lines->job, "inner_count", lines->inner_count);
    const ir_value width = tiling->strip_capacity
                               ? job_size(lines->job, "strip_width", tiling->strip_width)
                               : seat_constant(seat, lanes_across(tiling));
    ir_value inner = ir_multiply(ir, place.remainder, width);
    /* The last vector of lines is moved back over its neighbour, and what they share is done twice.
     */
    const bool overlaps = !tiling->strip_capacity && lines->inner_count % lanes_across(tiling) != 0;
    if (overlaps)
        inner = ir_binary(ir, IR_MINIMUM, inner, ir_subtract(ir, inner_count, width));
    seat->unit = unit;
    seat->strip_width = width;
    seat->column = zero;
    seat->strip_end = ir_binary(ir, IR_MINIMUM, ir_add(ir, inner, width), inner_count);
    seat->line =
        ir_name(ir, ir_add(ir, ir_multiply(ir, place.quotient, inner_count), inner), "line");
    seat->at = (struct position){.lanes = lanes_across(tiling),
                                 .along = lines->inner_dimension,
                                 .aligned = !overlaps && !tiling->ends_overlap};
    seat->at.index[lines->outer_dimension] = place.quotient;
    seat->at.index[lines->inner_dimension] = inner;
    seat->at.index[lines->step_dimension] = zero;
}

static void take_part(struct seat *seat, ir_value start, ir_value end, ir_value part_length)
{
    struct ir *ir = seat->ir;
    seat->from = start;
    seat->to = end;
    if (seat->tiling.parts == 1 || seat->lines->strand_count)
        return;
    const ir_value from = ir_add(ir, start, ir_multiply(ir, seat->part, part_length));
    seat->from = ir_name(ir, ir_binary(ir, IR_MINIMUM, from, end), "from");
    seat->to = ir_name(ir, ir_binary(ir, IR_MINIMUM, ir_add(ir, from, part_length), end), "to");
}

/* Only whole vectors are dealt out to parts. */
static void skew_line(struct seat *seat)
{
    const ir_value length = seat->length;
    struct ir *ir = seat->ir;
    const int lanes = seat->tiling.lanes;
    const ir_value address = job_result_address(seat->lines->job, seat->at);
    seat->head = ir_name(ir, remainder_by(ir, ir_unary(ir, IR_NEGATE, address), lanes), "head");
    const ir_value left_over = remainder_by(ir, ir_subtract(ir, length, seat->head), lanes);
    seat->rest = ir_name(ir, ir_subtract(ir, length, left_over), "rest");
}

static void take_steps(struct seat *seat)
{
    struct job *job = seat->lines->job;
    seat->length = job_size(job, "length", seat->lines->length);
    const ir_value part_length = job_size(job, "part_length", seat->tiling.part_length);
    if (seat->tiling.skews) {
        skew_line(seat);
        take_part(seat, seat->head, seat->rest, part_length);
    } else {
        take_part(seat, seat_constant(seat, 0), seat->length, part_length);
    }
}

static bool parts_meet(const struct seat *seat)
{
    return seat->tiling.uses_board && seat->lines->purpose == PURPOSE_PROGRAM;
}

void seat_take(struct seat *seat, ir_value group)
{
    struct job *job = seat->lines->job;
    struct division place = {seat_constant(seat, 0), group};
    if (parts_meet(seat)) {
        /* The parts of a line wait for later ones too, so they must start together. */
        const struct division turned = job_divide(job, group, "parts", seat->tiling.parts);
        place = (struct division){turned.remainder, turned.quotient};
    } else if (seat->tiling.parts > 1) {
        place = job_divide(job, group, "groups_per_part", groups_per_part(seat));
    }
    seat->part = place.quotient;
    seat->group = group;
    place_unit(seat, job->target->is_gpu ? take_unit_on_gpu(seat, place.remainder)
                                         : take_units_on_cpu(seat, place.remainder));
    if (!seat->lines->ragged)
        take_steps(seat);
}

/* Where neighbours are on different lines, each lane along a line has a sector of its own. */
static void prefetch_batch(const struct seat *seat, ir_value batch)
{
    const int sectors = seat->tiling.width > 1 ? lanes_along(&seat->tiling) : 1;
    for (int number = 0; number < seat->tiling.chunks; number++) {
        struct position at = chunk_of_batch(seat, batch, number).at;
        ir_value *step = &at.index[seat->lines->step_dimension];
        for (int lane = 0; lane < sectors; lane++) {
            job_prefetch(seat->lines->job, at);
            *step = ir_with(seat->ir, IR_ADD, *step, 1);
        }
    }
}

/* Parts that meet finish together, so the next line's have already begun. */
static int64_t groups_ahead(const struct seat *seat)
{
    const struct tiling *tiling = &seat->tiling;
    const int64_t bytes = tiling->uses_board ? BOARD_PREFETCH_BYTES : LONE_PREFETCH_BYTES;
    const int64_t groups = divide_up(seat->lines->job->target->compute_units * bytes,
                                     part_loaded_bytes(seat->lines, tiling));
    return parts_meet(seat) ? larger(groups, tiling->parts * 5 / 3) : groups;
}

struct seat seat_ahead_begin(const struct seat *seat)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const struct tiling *tiling = &seat->tiling;
    const ir_value later =
        ir_add(ir, seat->group, job_size(job, "groups_ahead", groups_ahead(seat)));
    const ir_value groups = job_size(job, "groups", tiling->parts * groups_per_part(seat));

    ir_if(ir, ir_less(ir, later, groups));
    struct seat ahead = *seat;
    seat_take(&ahead, later);
    return ahead;
}

void seat_prefetch(const struct seat *seat)
{
    const struct seat ahead = seat_ahead_begin(seat);
    if (seat->tiling.looped) {
        for (struct batches batches = batches_of(&ahead); batches_next(&batches);)
            prefetch_batch(&batches.seat, batches.start);
    } else {
        prefetch_batch(&ahead, ahead.from);
    }
    ir_end(seat->ir);
}

void seat_bound(struct seat *seat, ir_value start, ir_value end)
{
    struct ir *ir = seat->ir;
    const struct division share =
        job_divide(seat->lines->job, ir_subtract(ir, end, start), "parts", seat->tiling.parts);
    take_part(seat, start, end, ir_with(ir, IR_ADD, share.quotient, 1));
}

void seat_launch(struct seat *seat, int64_t parts)
{
    if (!seat->lines->job->target->is_gpu)
        ir_end(seat->ir);
    job_launch(seat->lines->job, parts * groups_per_part(seat));
}

ir_value seat_leads(const struct seat *seat)
{
    const int columns = seat->lines->columns;
    const ir_value is_first = columns ? ir_with(seat->ir, IR_LESS, seat->member, columns)
                                      : ir_with(seat->ir, IR_EQUAL, seat->member, 0);
    return ir_and(seat->ir, seat->active, is_first);
}

/* With a margin, a group stores the sectors that begin in its own lines. Those that begin before
 * the first line fall to the first group. */
ir_value seat_stores(const struct seat *seat, struct position at)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const struct tiling *tiling = &seat->tiling;
    if (!tiling->margin)
        return seat->active;
    const ir_value place = remainder_by(ir, ir_local_id(ir, job->index_kind), tiling->width);
    const ir_value in_sector = remainder_by(ir, job_result_address(job, at), tiling->margin + 1);
    const ir_value start = ir_subtract(ir, place, in_sector);
    const ir_value is_begun = ir_binary(ir, IR_OR, ir_with(ir, IR_GREATER_EQUAL, start, 0),
                                        ir_with(ir, IR_EQUAL, seat->group, 0));
    const ir_value is_own =
        ir_and(ir, is_begun, ir_with(ir, IR_LESS, start, units_per_group(seat)));
    return ir_and(ir, seat->active, is_own);
}

/* ---- Partials in memory ---- */

struct strip_array strip_array(const struct seat *seat, const struct folder *folder,
                               const char *name)
{
    const int capacity = seat->tiling.strip_capacity;
    const int words = 2 * fold_words(folder); /* an accumulator can be twice a partial */
    return (struct strip_array){ir_private_array(seat->ir, IR_U32, words * capacity, name),
                                capacity};
}

struct slot strip_slot(const struct seat *seat, struct strip_array array)
{
    return (struct slot){array.memory, seat->column, seat_constant(seat, array.capacity)};
}

struct ledger ledger_create(const struct lines *lines, int64_t parts)
{
    const int64_t line_count = lines->outer_count * lines->inner_count;
    const int64_t bytes = line_count * parts * lines->total_words * 4;
    return (struct ledger){
        .scratch = job_scratch(lines->job, bytes, false), .line_count = line_count, .parts = parts};
}

void ledger_open(struct ledger *ledger, struct job *job, enum ir_access access, const char *name)
{
    ledger->memory = job_scratch_buffer(job, ledger->scratch, IR_U32, access, name);
    ledger->part_pitch = job_size(job, "line_count", ledger->line_count);
    ledger->word_pitch = job_size(job, "word_pitch", ledger->line_count * ledger->parts);
}

struct slot ledger_slot(const struct ledger *ledger, const struct seat *seat, ir_value part,
                        int first_word)
{
    struct ir *ir = seat->ir;
    const ir_value entry = ir_add(ir, ir_multiply(ir, part, ledger->part_pitch), seat->line);
    const ir_value skipped = ir_with(ir, IR_MULTIPLY, ledger->word_pitch, first_word);
    return (struct slot){ledger->memory, ir_add(ir, entry, skipped), ledger->word_pitch};
}
