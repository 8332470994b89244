/* Long rows: a radix sort, from the lowest digit up.
 *
 * A first launch turns the operand into words in a scratch buffer, and a last one turns sorted
 * words into results. The passes between them therefore see no expression and no layout, and sorts
 * share their three kernels.
 *
 * Each row is cut into chunks, one for each work-group. A pass counts the digits of each chunk,
 * adds up the counts of the chunks before it, and moves its words in order into the other buffer.
 * No work-group waits for another.
 */
#include "kernels/sort/radix.h"

#include "kernels/folds/team.h"
#include "support/integers.h"

enum {
    CHUNKS_PER_UNIT = 4,
    LONGEST_CHUNK = 1 << 30, /* so that its counts fit 32 bits */
    LOADS_IN_FLIGHT = 8,     /* for each work-item of a GPU, to hide their latency */
};

struct radix {
    const struct sort *sort;
    struct job *job;
    int plane_count;
    int64_t chunk_length;
    int64_t chunks_per_row;
    struct scratch planes[2][PLANE_COUNT]; /* each pass reads one set and writes the other */
    struct scratch counts;                 /* (rows, chunks, digits) */
    struct scratch earlier;                /* likewise: the counts of all earlier chunks */
    struct scratch totals;                 /* (rows, digits) */
};

static const char *const plane_names[PLANE_COUNT] = {"words", "origins"};

enum ir_kind radix_plane_kind(const struct sort *sort, enum radix_plane plane)
{
    if (plane == PLANE_WORDS)
        return sort->word_kind;
    return sort->job->index_kind == IR_I32 ? IR_U32 : IR_U64;
}

/* A word is needed only to give a float back as it was. Otherwise its key is made once, and then
 * the passes are the same for all types of one width, and for both directions. */
static bool moves_keys(const struct sort *sort)
{
    return sort->gives_positions || !dtype_is_inexact(sort->dtype);
}

ir_value radix_digit(const struct radix_chunk *chunk, ir_value word)
{
    struct ir *ir = chunk->ir;
    const struct sort *sort = chunk->sort;
    const ir_value key =
        moves_keys(sort) ? word : sort_key(ir, sort->dtype, word, sort->descending);
    const ir_value shifted = ir_binary(ir, IR_SHIFT_RIGHT, key, chunk->shift);
    const ir_value digit = ir_with(ir, IR_AND, shifted, RADIX_DIGITS - 1);
    return ir_name(ir, ir_convert(ir, digit, IR_I32), "digit");
}

struct group_sum radix_group_sum(struct job *job, struct ir *ir, ir_value value)
{
    const enum ir_kind kind = ir_type_of(ir, value).kind;
    const kiln_dtype dtype = ir_kind_bytes(kind) > 4 ? KILN_UINT64 : KILN_UINT32;
    const struct folder folder = {job, FOLD_SUM, dtype, .is_scan = true};
    const int size = walk_group_size(job->target);
    const struct team team = {size, 1, size,
                              ir_local_array(ir, IR_U32, size * fold_words(&folder), "exchange")};
    const struct element term = {dtype, .real = ir_convert(ir, value, element_value_kind(dtype))};

    const struct team_fold sums = team_fold(ir, &folder, team, fold_element(ir, &folder, term, 0));
    return (struct group_sum){ir_convert(ir, fold_result(ir, &folder, sums.before).real, kind),
                              ir_convert(ir, fold_result(ir, &folder, sums.total).real, kind)};
}

static ir_value plane_buffer(const struct radix *radix, int pass, enum radix_plane plane,
                             enum ir_access access)
{
    struct job *job = radix->job;
    const char *name = plane_names[plane];
    if (access == IR_WRITE_ONLY)
        name = arena_format(job->arena, "next_%s", name);
    return job_scratch_buffer(job, radix->planes[pass % 2][plane],
                              radix_plane_kind(radix->sort, plane), access, name);
}

static ir_value table_buffer(const struct radix *radix, struct scratch table, enum ir_access access,
                             const char *name)
{
    return job_scratch_buffer(radix->job, table, radix->job->index_kind, access, name);
}

/* The index in a table with RADIX_DIGITS entries on each line. */
static ir_value table_index(struct ir *ir, ir_value line, ir_value digit)
{
    const ir_value first = ir_with(ir, IR_MULTIPLY, line, RADIX_DIGITS);
    return ir_add(ir, first, ir_convert(ir, digit, ir_type_of(ir, line).kind));
}

/* ---- Into and out of the scratch buffers ---- */

struct element_walk {
    struct ir *ir;
    struct position position;
    ir_value index; /* in a plane */
};

/* Neighbouring work-groups take neighbouring rows, which share cache lines if they interleave. */
static struct element_walk begin_element_walk(const struct sort *sort, const char *name)
{
    struct job *job = sort->job;
    struct ir *ir = job_begin(job, name, walk_group_size(job->target));
    const struct division group =
        job_divide(job, ir_group_id(ir, job->index_kind), "rows", sort->rows);
    const struct position row = sort_row(sort, ir, group.remainder);
    const ir_value row_start =
        ir_multiply(ir, group.remainder, job_size(job, "row_length", sort->length));
    const struct range range =
        walk_part(job, ir, group.quotient, walk_span(job->target), sort->length);
    const ir_value place = walk_range(job, ir, "place", range.start, range.limit);
    return (struct element_walk){ir, sort_place(row, place), ir_add(ir, row_start, place)};
}

static void launch_element_walk(const struct sort *sort, struct ir *ir)
{
    ir_end(ir);
    job_launch(sort->job, sort->rows * divide_up(sort->length, walk_span(sort->job->target)));
}

static void launch_load(const struct radix *radix)
{
    const struct sort *sort = radix->sort;
    const struct element_walk walk = begin_element_walk(sort, "sort_load");
    struct ir *ir = walk.ir;
    const ir_value values[PLANE_COUNT] = {
        moves_keys(sort) ? sort_load_key(sort, ir, walk.position)
                         : sort_word(ir, job_load(radix->job, 0, walk.position)),
        ir_convert(ir, walk.position.index[SORT_ALONG], radix_plane_kind(sort, PLANE_ORIGINS)),
    };
    for (int plane = 0; plane < radix->plane_count; plane++)
        ir_store(ir, plane_buffer(radix, 0, plane, IR_WRITE_ONLY), walk.index, values[plane], 0);
    launch_element_walk(sort, ir);
}

static void launch_store(const struct radix *radix, int pass)
{
    const struct sort *sort = radix->sort;
    const struct element_walk walk = begin_element_walk(sort, "sort_store");
    struct ir *ir = walk.ir;
    const enum radix_plane plane = sort->gives_positions ? PLANE_ORIGINS : PLANE_WORDS;
    const ir_value sorted =
        ir_load(ir, plane_buffer(radix, pass, plane, IR_READ_ONLY), walk.index, 1, 0);
    if (sort->gives_positions) {
        sort_store_from(sort, ir, walk.position, sorted);
    } else {
        const bool is_inverted = moves_keys(sort) && sort->descending;
        const ir_value word = is_inverted ? ir_unary(ir, IR_NOT, sorted) : sorted;
        job_store(radix->job, walk.position, sort_word_element(ir, sort->dtype, word));
    }
    launch_element_walk(sort, ir);
}

/* ---- Passes ---- */

/* Starts a kernel with a work-group for each chunk, and gives the chunk's row. */
static ir_value begin_chunk(const struct radix *radix, const char *name, int pass,
                            struct radix_chunk *chunk)
{
    const struct sort *sort = radix->sort;
    struct job *job = radix->job;
    struct ir *ir = job_begin(job, name, walk_group_size(job->target));
    const struct division group =
        job_divide(job, ir_group_id(ir, job->index_kind), "chunks", radix->chunks_per_row);
    const ir_value row_start =
        ir_multiply(ir, group.quotient, job_size(job, "row_length", sort->length));
    const struct range part =
        walk_part(job, ir, group.remainder, radix->chunk_length, sort->length);
    const ir_value shift = job_size(job, "shift", (int64_t)pass * RADIX_BITS);

    *chunk = (struct radix_chunk){
        .sort = sort,
        .ir = ir,
        .range = {ir_add(ir, row_start, part.start), ir_add(ir, row_start, part.limit)},
        .shift = ir_convert(ir, shift, sort->word_kind),
        .plane_count = radix->plane_count,
    };
    for (int plane = 0; plane < radix->plane_count; plane++)
        chunk->from[plane] = plane_buffer(radix, pass, plane, IR_READ_ONLY);
    return group.quotient;
}

static ir_value increment(struct ir *ir, ir_value table, ir_value digit)
{
    const ir_value old = ir_load(ir, table, digit, 1, 0);
    ir_store(ir, table, digit, ir_with(ir, IR_ADD, old, 1), 0);
    return old;
}

static void count_alone(const struct radix_chunk *chunk, ir_value counts)
{
    struct ir *ir = chunk->ir;
    const ir_value index =
        walk_range(chunk->sort->job, ir, "index", chunk->range.start, chunk->range.limit);
    increment(ir, counts, radix_digit(chunk, ir_load(ir, chunk->from[PLANE_WORDS], index, 1, 0)));
    ir_end(ir);
}

static void count_together(const struct radix_chunk *chunk, ir_value counts)
{
    struct ir *ir = chunk->ir;
    const struct job *job = chunk->sort->job;
    const int64_t group_size = walk_group_size(job->target);
    const ir_value start = ir_add(ir, chunk->range.start, ir_local_id(ir, job->index_kind));
    const ir_value last = ir_with(ir, IR_SUBTRACT, chunk->range.limit, 1);
    const ir_value first = ir_for(ir, "first", start, chunk->range.limit,
                                  ir_integer_like(ir, start, group_size * LOADS_IN_FLIGHT));

    ir_value indices[LOADS_IN_FLIGHT];
    ir_value words[LOADS_IN_FLIGHT];
    for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
        indices[i] = ir_with(ir, IR_ADD, first, i * group_size);
        const ir_value inside = ir_binary(ir, IR_MINIMUM, indices[i], last);
        words[i] = ir_load(ir, chunk->from[PLANE_WORDS], inside, 1, 0);
    }
    for (int i = 0; i < LOADS_IN_FLIGHT; i++) {
        const ir_value digit = radix_digit(chunk, words[i]);
        ir_if(ir, ir_less(ir, indices[i], chunk->range.limit));
        ir_atomic(ir, IR_ADD, counts, digit, ir_integer(ir, IR_U32, 1));
        ir_end(ir);
    }
    ir_end(ir);
}

static void launch_count(const struct radix *radix, int pass)
{
    struct job *job = radix->job;
    struct radix_chunk chunk;
    begin_chunk(radix, "sort_count", pass, &chunk);
    struct ir *ir = chunk.ir;
    const ir_value counts = ir_local_array(ir, IR_U32, RADIX_DIGITS, "seen");

    ir_store(ir, counts, walk_count(job, ir, "digit", RADIX_DIGITS), ir_integer(ir, IR_U32, 0), 0);
    ir_end(ir);
    if (job->target->is_gpu) {
        ir_barrier(ir);
        count_together(&chunk, counts);
        ir_barrier(ir);
    } else {
        count_alone(&chunk, counts);
    }

    const ir_value digit = walk_count(job, ir, "digit", RADIX_DIGITS);
    const ir_value count = ir_convert(ir, ir_load(ir, counts, digit, 1, 0), job->index_kind);
    ir_store(ir, table_buffer(radix, radix->counts, IR_WRITE_ONLY, "counts"),
             table_index(ir, ir_group_id(ir, job->index_kind), digit), count, 0);
    ir_end(ir);
    job_launch(job, radix->sort->rows * radix->chunks_per_row);
}

/* A work-group for each row. Each digit's counts are added up by one work-item. */
static void launch_add_up(const struct radix *radix)
{
    struct job *job = radix->job;
    struct ir *ir = job_begin(job, "sort_add_up", walk_group_size(job->target));
    const int batch = job->target->is_gpu ? 2 * LOADS_IN_FLIGHT : 1;
    const ir_value counts = table_buffer(radix, radix->counts, IR_READ_ONLY, "counts");
    const ir_value earlier = table_buffer(radix, radix->earlier, IR_WRITE_ONLY, "earlier");
    const ir_value totals = table_buffer(radix, radix->totals, IR_WRITE_ONLY, "totals");
    const ir_value row = ir_group_id(ir, job->index_kind);
    const ir_value chunks = job_size(job, "chunks", radix->chunks_per_row);
    const ir_value start = ir_multiply(ir, row, chunks);
    const ir_value limit = ir_add(ir, start, chunks);
    const ir_value last = ir_with(ir, IR_SUBTRACT, limit, 1);

    const ir_value digit = walk_count(job, ir, "digit", RADIX_DIGITS);
    const ir_value sum = ir_variable(ir, "sum", ir_integer_like(ir, row, 0));
    const ir_value first = ir_for(ir, "first", start, limit, ir_integer_like(ir, row, batch));
    ir_value loaded[2 * LOADS_IN_FLIGHT];
    for (int i = 0; i < batch; i++) {
        const ir_value inside = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, first, i), last);
        loaded[i] = ir_load(ir, counts, table_index(ir, inside, digit), 1, 0);
    }
    for (int i = 0; i < batch; i++) {
        const ir_value chunk = ir_with(ir, IR_ADD, first, i);
        ir_if(ir, ir_less(ir, chunk, limit));
        ir_store(ir, earlier, table_index(ir, chunk, digit), ir_read(ir, sum), 0);
        ir_assign(ir, sum, ir_add(ir, ir_read(ir, sum), loaded[i]));
        ir_end(ir);
    }
    ir_end(ir);
    ir_store(ir, totals, table_index(ir, row, digit), ir_read(ir, sum), 0);
    ir_end(ir);
    job_launch(job, radix->sort->rows);
}

/* A word goes after the row's words with smaller digits, and after those with its own digit in
 * earlier chunks. Each work-item sets the cursors of some neighbouring digits. */
static void set_cursors(const struct radix *radix, const struct radix_chunk *chunk, ir_value row)
{
    struct job *job = radix->job;
    struct ir *ir = chunk->ir;
    const int share = RADIX_DIGITS / walk_group_size(job->target);
    const ir_value earlier = table_buffer(radix, radix->earlier, IR_READ_ONLY, "earlier");
    const ir_value totals = table_buffer(radix, radix->totals, IR_READ_ONLY, "totals");
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_local_id(ir, IR_I32), share);
    const ir_value limit = ir_with(ir, IR_ADD, first, share);
    const ir_value one = ir_integer(ir, IR_I32, 1);

    ir_value start = ir_multiply(ir, row, job_size(job, "row_length", radix->sort->length));
    if (job->target->is_gpu) {
        const ir_value own = ir_variable(ir, "own", ir_integer_like(ir, row, 0));
        const ir_value digit = ir_for(ir, "digit", first, limit, one);
        const ir_value total = ir_load(ir, totals, table_index(ir, row, digit), 1, 0);
        ir_assign(ir, own, ir_add(ir, ir_read(ir, own), total));
        ir_end(ir);
        start = ir_add(ir, start, radix_group_sum(job, ir, ir_read(ir, own)).before);
    }

    const ir_value smaller_end = ir_variable(ir, "smaller_end", start);
    const ir_value digit = ir_for(ir, "digit", first, limit, one);
    const ir_value own_line = table_index(ir, ir_group_id(ir, job->index_kind), digit);
    const ir_value end = ir_read(ir, smaller_end);
    ir_store(ir, chunk->cursors, digit, ir_add(ir, end, ir_load(ir, earlier, own_line, 1, 0)), 0);
    const ir_value total = ir_load(ir, totals, table_index(ir, row, digit), 1, 0);
    ir_assign(ir, smaller_end, ir_add(ir, end, total));
    ir_end(ir);
}

static void move_alone(const struct radix_chunk *chunk)
{
    struct ir *ir = chunk->ir;
    const ir_value index =
        walk_range(chunk->sort->job, ir, "index", chunk->range.start, chunk->range.limit);
    const ir_value word = ir_load(ir, chunk->from[PLANE_WORDS], index, 1, 0);
    const ir_value cursor = increment(ir, chunk->cursors, radix_digit(chunk, word));
    const ir_value place = ir_confine(ir, cursor, chunk->to_count);
    for (int plane = 0; plane < chunk->plane_count; plane++)
        ir_store(ir, chunk->to[plane], place, ir_load(ir, chunk->from[plane], index, 1, 0), 0);
    ir_end(ir);
}

static void launch_move(const struct radix *radix, int pass)
{
    struct job *job = radix->job;
    struct radix_chunk chunk;
    const ir_value row = begin_chunk(radix, "sort_move", pass, &chunk);
    for (int plane = 0; plane < radix->plane_count; plane++)
        chunk.to[plane] = plane_buffer(radix, pass + 1, plane, IR_WRITE_ONLY);
    chunk.to_count = job_size(job, "count", radix->sort->rows * radix->sort->length);
    chunk.cursors = ir_local_array(chunk.ir, job->index_kind, RADIX_DIGITS, "cursors");

    set_cursors(radix, &chunk, row);
    if (job->target->is_gpu)
        radix_move_tiles(&chunk);
    else
        move_alone(&chunk);
    job_launch(job, radix->sort->rows * radix->chunks_per_row);
}

/* ---- The whole sort ---- */

/* Enough chunks to fill the device, and no more: each adds a line to the tables. */
static int64_t choose_chunk_length(const struct sort *sort)
{
    const struct target *target = sort->job->target;
    const int64_t unit = target->is_gpu ? radix_tile_size(sort) : walk_span(target);
    const int64_t chunks = divide_up((int64_t)target->compute_units * CHUNKS_PER_UNIT, sort->rows);
    return round_up(smaller(divide_up(sort->length, chunks), LONGEST_CHUNK), unit);
}

static void allocate(struct radix *radix)
{
    const struct sort *sort = radix->sort;
    struct job *job = radix->job;
    for (int plane = 0; plane < radix->plane_count; plane++) {
        const int64_t bytes =
            sort->rows * sort->length * ir_kind_bytes(radix_plane_kind(sort, plane));
        radix->planes[0][plane] = job_scratch(job, bytes, false);
        radix->planes[1][plane] = job_scratch(job, bytes, false);
    }

    const int64_t totals_bytes = sort->rows * RADIX_DIGITS * ir_kind_bytes(job->index_kind);
    radix->counts = job_scratch(job, totals_bytes * radix->chunks_per_row, false);
    radix->earlier = job_scratch(job, totals_bytes * radix->chunks_per_row, false);
    radix->totals = job_scratch(job, totals_bytes, false);
}

void sort_by_radix(const struct sort *sort)
{
    const int passes = (int)divide_up(sort->key_bits, RADIX_BITS);
    const int64_t chunk_length = choose_chunk_length(sort);
    struct radix radix = {
        .sort = sort,
        .job = sort->job,
        .plane_count = sort->gives_positions ? PLANE_COUNT : 1,
        .chunk_length = chunk_length,
        .chunks_per_row = divide_up(sort->length, chunk_length),
    };
    allocate(&radix);

    launch_load(&radix);
    for (int pass = 0; pass < passes; pass++) {
        launch_count(&radix, pass);
        launch_add_up(&radix);
        launch_move(&radix, pass);
    }
    launch_store(&radix, passes);
}
