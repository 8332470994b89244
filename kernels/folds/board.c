/* Groups take their numbers from a ticket, so every group with a lower number has already started.
 * Each word of an entry is published in one store with its own ready bit, so that no ordering
 * between writes is needed. Which entries a part folds never depends on timing. */
#include "kernels/folds/board.h"

#include "support/integers.h"

#define READY (INT64_C(1) << 32)

enum {
    TICKET_CELLS = 16, /* the board starts with the ticket, in a cache line of its own */
    SECTOR_CELLS = 4,
    MAX_CELLS = MAX_WORDS * IR_MAX_LANES,
};

enum {
    PAGE_TOTALS,
    PAGE_PREFIXES
};

static ir_value draw_ticket(struct ir *ir, ir_value counter)
{
    const ir_value zero = ir_integer(ir, IR_I32, 0);
    const ir_value ticket = ir_local_array(ir, IR_U32, 1, "ticket");
    ir_if(ir, ir_with(ir, IR_EQUAL, ir_local_id(ir, IR_I32), 0));
    ir_store(ir, ticket, zero, ir_atomic(ir, IR_ADD, counter, zero, ir_integer(ir, IR_U32, 1)), 0);
    ir_end(ir);
    ir_barrier(ir);
    return ir_load(ir, ticket, zero, 1, 0);
}

/* A sector that several groups write is slow to read. Neighbouring lines share one. */
static int64_t entry_cells(const struct seat *seat)
{
    const int words = exchanged_words(seat->lines, lanes_across(&seat->tiling));
    return seat->tiling.across || seat->tiling.width > 1 ? words : round_up(words, SECTOR_CELLS);
}

struct board board_begin(struct seat *seat, int pages)
{
    struct job *job = seat->lines->job;
    const int64_t page_entries = seat_unit_count(seat) * seat->tiling.parts;
    const int64_t cells = TICKET_CELLS + pages * page_entries * entry_cells(seat);
    const struct scratch scratch = job_scratch(job, 8 * cells, true);
    const struct board board = {job_scratch_buffer(job, scratch, IR_U64, IR_READ_WRITE, "board"),
                                job_size(job, "part_entries", seat_unit_count(seat)),
                                job_size(job, "page_entries", page_entries)};
    /* Two arguments for one buffer are safe here, as they share no byte. */
    const ir_value counter = job_scratch_buffer(job, scratch, IR_U32, IR_READ_WRITE, "tickets");
    seat_take(seat, ir_convert(seat->ir, draw_ticket(seat->ir, counter), job->index_kind));
    return board;
}

/* The index of the first cell of an entry. It has one for each word of each lane. */
static ir_value entry_index(const struct seat *seat, const struct board *board, ir_value page,
                            ir_value part)
{
    struct ir *ir = seat->ir;
    ir_value entry = ir_add(ir, ir_multiply(ir, part, board->part_entries), seat->unit);
    entry = ir_add(ir, entry, ir_multiply(ir, page, board->page_entries));
    const ir_value index = ir_with(ir, IR_MULTIPLY, entry, entry_cells(seat));
    return ir_with(ir, IR_ADD, index, TICKET_CELLS);
}

void board_publish(const struct seat *seat, const struct board *board, int page,
                   const struct folder *folder, struct partial total)
{
    struct ir *ir = seat->ir;
    ir_if(ir, seat_leads(seat));
    const struct partial sent = fold_sent(ir, folder, total);
    const struct words words = partial_to_words(ir, sent);
    const ir_value first = entry_index(seat, board, seat_constant(seat, page), seat->part);
    for (int cell = 0; cell < words.count * partial_lanes(ir, sent); cell++) {
        const ir_value word = ir_lane(ir, words.items[cell % words.count], cell / words.count);
        ir_store(ir, board->memory, ir_with(ir, IR_ADD, first, cell),
                 ir_with(ir, IR_OR, ir_convert(ir, word, IR_U64), READY), IR_VOLATILE);
    }
    ir_end(ir);
}

static struct partial partial_of_cells(struct ir *ir, struct partial like, const ir_value *cells)
{
    struct words words = partial_to_words(ir, like);
    const int lanes = partial_lanes(ir, like);
    for (int word = 0; word < words.count; word++) {
        ir_value scalars[IR_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++)
            scalars[lane] = ir_convert(ir, cells[lane * words.count + word], IR_U32);
        words.items[word] = ir_vector(ir, scalars, lanes);
    }
    return partial_from_words(ir, like, &words);
}

/* Reads the entry at `first` into a variable, and gives READY if all of it had been published. */
static ir_value poll_entry(const struct seat *seat, const struct board *board, ir_value first,
                           struct partial variable)
{
    struct ir *ir = seat->ir;
    const struct partial like = partial_read(ir, variable);
    ir_value cells[MAX_CELLS] = {0};
    ir_value ready = ir_integer(ir, IR_U64, READY);
    for (int cell = 0; cell < partial_to_words(ir, like).count * partial_lanes(ir, like); cell++) {
        cells[cell] = ir_load(ir, board->memory, ir_with(ir, IR_ADD, first, cell), 1, IR_VOLATILE);
        ready = ir_and(ir, ready, cells[cell]);
    }
    partial_assign(ir, variable, partial_of_cells(ir, like, cells));
    return ready;
}

/* The entries that one member waits for, in order. If its last does not exist, none does. */
struct watch {
    int count;
    ir_value firsts[MAX_WATCHED];
    ir_value exists[MAX_WATCHED];
};

/* Gives the fold of the entries that the team watches. */
static struct partial fold_entries(const struct seat *seat, const struct board *board,
                                   const struct folder *folder, const struct watch *watch)
{
    struct ir *ir = seat->ir;
    const struct partial identity = fold_identity(ir, folder, seat->at.lanes);
    struct partial entries[MAX_WATCHED];
    for (int i = 0; i < watch->count; i++)
        entries[i] = partial_variable(ir, "entry", fold_sent(ir, folder, identity));

    ir_if(ir, watch->exists[watch->count - 1]);
    ir_loop(ir);
    ir_value ready = ir_integer(ir, IR_U64, READY);
    for (int i = 0; i < watch->count; i++)
        ready = ir_and(ir, ready, poll_entry(seat, board, watch->firsts[i], entries[i]));
    ir_break_if(ir, ir_with(ir, IR_NOT_EQUAL, ready, 0));
    ir_end(ir);
    ir_end(ir);

    struct partial own = {0};
    for (int i = 0; i < watch->count; i++) {
        struct partial entry = fold_received(ir, folder, partial_read(ir, entries[i]));
        if (i + 1 < watch->count)
            entry = partial_select(ir, watch->exists[i], entry, identity);
        own = fold_combine(ir, folder, own, entry);
    }
    return team_fold(ir, folder, seat->team, own).total;
}

/* The member's share of the window before its part. Part 0 stands in for those that would come
 * before it. */
static struct watch watch_window(const struct seat *seat, const struct board *board)
{
    struct ir *ir = seat->ir;
    struct watch watch = {.count = (int)larger(1, seat->tiling.watched)};
    const ir_value place = ir_with(ir, IR_SUBTRACT, seat->member, seat->team.size);
    const ir_value first = ir_add(ir, seat->part, ir_with(ir, IR_MULTIPLY, place, watch.count));
    for (int i = 0; i < watch.count; i++) {
        const ir_value part = ir_with(ir, IR_ADD, first, i);
        ir_value page = seat_constant(seat, PAGE_TOTALS);
        if (i == 0)
            page = ir_select(ir, ir_with(ir, IR_EQUAL, seat->member, 0),
                             seat_constant(seat, PAGE_PREFIXES), page);
        watch.exists[i] = ir_with(ir, IR_GREATER_EQUAL, part, 0);
        watch.firsts[i] = entry_index(seat, board, page, ir_with(ir, IR_MAXIMUM, part, 0));
    }
    return watch;
}

void board_announce(const struct seat *seat, const struct board *board, const struct folder *folder,
                    struct partial total)
{
    board_publish(seat, board, PAGE_TOTALS, folder, total);
}

/* Decoupled look-back, with a window of fixed length. Each part publishes its total, and later its
 * prefix: the fold of everything up to its end. With a window of T, part k folds the prefix of part
 * k - T and the totals of the T - 1 parts between, in order.
 *
 * The usual scheme stops at the nearest prefix that happens to be ready, which makes a float sum
 * depend on timing. This one does the same arithmetic on every run, and a prefix T parts back is
 * nearly always ready. */
struct partial board_look_back(const struct seat *seat, const struct board *board,
                               const struct folder *folder, struct partial total)
{
    struct ir *ir = seat->ir;
    ir_comment(ir, "Look back");
    const struct watch watch = watch_window(seat, board);
    const struct partial before = fold_entries(seat, board, folder, &watch);
    board_publish(seat, board, PAGE_PREFIXES, folder, fold_combine(ir, folder, before, total));
    return before;
}

struct partial board_meet(const struct seat *seat, const struct board *board, int page,
                          const struct folder *folder)
{
    const ir_value parts = job_size(seat->lines->job, "parts", seat->tiling.parts);
    const struct watch watch = {
        .count = 1,
        .firsts = {entry_index(seat, board, seat_constant(seat, page), seat->member)},
        .exists = {ir_less(seat->ir, seat->member, parts)}};
    return fold_entries(seat, board, folder, &watch);
}
