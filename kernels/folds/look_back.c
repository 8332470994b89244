/* Decoupled look-back, with a window of fixed length.
 *
 * Each part publishes its own total, and later its prefix: the fold of everything up to its end.
 * With teams of T, part k folds the prefix of part k - T and the totals of the T - 1 parts between,
 * from left to right, one entry for each member. The usual scheme stops at the nearest prefix that
 * happens to be ready, which makes a float sum depend on timing. This one does the same arithmetic
 * on every run, and a prefix T parts back is nearly always ready.
 *
 * Groups take their numbers from a ticket, so those that they wait for have already started.
 * Entries are published sixteen bits to a word, each word with its own ready bit, so that no
 * ordering between writes is needed. */
#include "kernels/folds/look_back.h"

enum {
    HALF_BITS = 16,
    READY = 1 << HALF_BITS,
    TICKET_WORDS = 32, /* the board starts with the ticket, in a cache line of its own */
    MAX_HALVES = 2 * MAX_WORDS * IR_MAX_LANES,
};

struct scratch look_back_scratch(const struct lines *lines, const struct tiling *tiling)
{
    const int64_t entries = lines->outer_count * lines->inner_count * tiling->parts;
    const int64_t words = 2 * entries * 2 * lines->total_words; /* totals and prefixes, in halves */
    return job_scratch(lines->job, 4 * (TICKET_WORDS + words), true);
}

struct board look_back_begin(struct seat *seat, struct scratch scratch)
{
    struct ir *ir = seat->ir;
    struct job *job = seat->lines->job;
    const int64_t line_count = seat->lines->outer_count * seat->lines->inner_count;
    const struct board board = {job_scratch_buffer(job, scratch, IR_U32, IR_READ_WRITE, "board"),
                                job_size(job, "line_count", line_count),
                                job_size(job, "entry_count", line_count * seat->tiling.parts)};

    const ir_value zero = ir_integer(ir, IR_I32, 0);
    const ir_value ticket = ir_local_array(ir, IR_U32, 1, "ticket");
    ir_if(ir, ir_with(ir, IR_EQUAL, ir_local_id(ir, IR_I32), 0));
    ir_store(ir, ticket, zero, ir_atomic(ir, IR_ADD, board.memory, zero, ir_integer(ir, IR_U32, 1)),
             0);
    ir_end(ir);
    ir_barrier(ir);
    seat_take(seat, ir_convert(ir, ir_load(ir, ticket, zero, 1, 0), job->index_kind));
    return board;
}

/* The index of the first half of an entry. Those of its words and lanes follow. */
static ir_value entry_index(const struct seat *seat, const struct board *board, ir_value part,
                            ir_value is_prefix)
{
    struct ir *ir = seat->ir;
    ir_value entry = ir_add(ir, ir_multiply(ir, part, board->line_count), seat->line);
    entry = ir_select(ir, is_prefix, ir_add(ir, entry, board->entry_count), entry);
    const ir_value index = ir_with(ir, IR_MULTIPLY, entry, 2L * seat->lines->total_words);
    return ir_with(ir, IR_ADD, index, TICKET_WORDS);
}

static void publish(const struct seat *seat, const struct board *board, bool is_prefix,
                    struct partial value)
{
    struct ir *ir = seat->ir;
    ir_if(ir, seat_leads(seat));
    const struct words words = partial_to_words(ir, value);
    const ir_value first = entry_index(seat, board, seat->part, ir_integer(ir, IR_BOOL, is_prefix));
    for (int half = 0; half < 2 * words.count * seat->at.lanes; half++) {
        const ir_value word =
            ir_lane(ir, words.items[half / 2 % words.count], half / 2 / words.count);
        const ir_value bits = half % 2 ? ir_with(ir, IR_SHIFT_RIGHT, word, HALF_BITS)
                                       : ir_with(ir, IR_AND, word, READY - 1);
        ir_store(ir, board->memory, ir_with(ir, IR_ADD, first, half),
                 ir_with(ir, IR_OR, bits, READY), IR_VOLATILE);
    }
    ir_end(ir);
}

static struct partial join_halves(struct ir *ir, struct partial like, const ir_value *halves)
{
    struct words words = partial_to_words(ir, like);
    const int lanes = partial_lanes(ir, like);
    for (int word = 0; word < words.count; word++) {
        ir_value scalars[IR_MAX_LANES];
        for (int lane = 0; lane < lanes; lane++) {
            const ir_value *pair = &halves[2L * (lane * words.count + word)];
            scalars[lane] = ir_binary(ir, IR_OR, ir_with(ir, IR_AND, pair[0], READY - 1),
                                      ir_with(ir, IR_SHIFT_LEFT, pair[1], HALF_BITS));
        }
        words.items[word] = ir_vector(ir, scalars, lanes);
    }
    return partial_from_words(ir, like, &words);
}

/* Waits for an entry, and assigns it to the variable. */
static void await(const struct seat *seat, const struct board *board, ir_value first,
                  struct partial like, struct partial variable)
{
    struct ir *ir = seat->ir;
    ir_loop(ir);
    ir_value halves[MAX_HALVES] = {0};
    ir_value ready = ir_integer(ir, IR_U32, READY);
    for (int half = 0; half < 2 * seat->lines->total_words * seat->at.lanes; half++) {
        halves[half] = ir_load(ir, board->memory, ir_with(ir, IR_ADD, first, half), 1, IR_VOLATILE);
        ready = ir_and(ir, ready, halves[half]);
    }
    partial_assign(ir, variable, join_halves(ir, like, halves));
    ir_break_if(ir, ir_with(ir, IR_NOT_EQUAL, ready, 0));
    ir_end(ir);
}

struct partial look_back(const struct seat *seat, const struct board *board,
                         const struct folder *folder, struct partial total)
{
    struct ir *ir = seat->ir;
    ir_comment(ir, "Look back");
    publish(seat, board, false, total);

    const struct partial identity = fold_identity(ir, folder, seat->at.lanes);
    const struct partial entry = partial_variable(ir, "entry", identity);
    const ir_value window = ir_with(ir, IR_SUBTRACT, seat->part, seat->team.size);
    const ir_value part = ir_add(ir, window, seat->member);
    ir_if(ir, ir_with(ir, IR_GREATER_EQUAL, part, 0));
    const ir_value is_prefix = ir_with(ir, IR_EQUAL, seat->member, 0);
    await(seat, board, entry_index(seat, board, part, is_prefix), identity, entry);
    ir_end(ir);

    const struct partial before = team_fold(ir, folder, seat->team, partial_read(ir, entry)).total;
    publish(seat, board, true, fold_combine(ir, folder, before, total));
    return before;
}
