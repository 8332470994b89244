/* Short rows on a CPU.
 *
 * An element's place is the number of elements that go before it. Counting them is quadratic, but
 * it has no branch to mispredict, and one vector comparison serves many elements: up to a few
 * hundred it beats the sorts that compare less.
 */
#include "kernels/sort/sort.h"

#include "support/integers.h"

enum {
    LONGEST_ROW = 256
};

/* A vector of keys whose places are being counted. */
struct ranking {
    struct ir *ir;
    ir_value row_keys;
    ir_value keys;
    ir_value origins;
    ir_value places; /* a variable */
};

/* Where other keys stand in the row, beside those being ranked. That settles ties. */
enum standing {
    STANDING_EARLIER,
    STANDING_AMONG,
    STANDING_LATER,
};

static void count_keys_before(const struct ranking *ranking, ir_value start, ir_value limit,
                              enum standing standing)
{
    struct ir *ir = ranking->ir;
    const enum ir_kind kind = ir_type_of(ir, ranking->keys).kind;
    const ir_value other = ir_for(ir, "other", start, limit, ir_integer_like(ir, start, 1));
    const ir_value key = ir_load(ir, ranking->row_keys, other, 1, 0);

    ir_value before =
        ir_binary(ir, standing == STANDING_EARLIER ? IR_LESS_EQUAL : IR_LESS, key, ranking->keys);
    if (standing == STANDING_AMONG) {
        const ir_value is_earlier = ir_less(ir, ir_convert(ir, other, kind), ranking->origins);
        const ir_value is_equal = ir_binary(ir, IR_EQUAL, key, ranking->keys);
        before = ir_binary(ir, IR_OR, before, ir_and(ir, is_equal, is_earlier));
    }
    const ir_value places = ir_read(ir, ranking->places);
    ir_assign(ir, ranking->places, ir_add(ir, places, ir_convert(ir, before, kind)));
    ir_end(ir);
}

static void rank_row(const struct sort *sort, struct ir *ir, ir_value keys, ir_value places,
                     ir_value length)
{
    const enum ir_kind kind = sort->word_kind;
    const int lanes =
        (int)clamped(sort->job->target->vector_bytes / ir_kind_bytes(kind), 1, IR_MAX_LANES);
    const ir_value zero = ir_integer_like(ir, length, 0);

    const ir_value first = ir_for(ir, "first", zero, length, ir_integer_like(ir, length, lanes));
    const ir_value next = ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, first, lanes), length);
    const struct ranking ranking = {
        .ir = ir,
        .row_keys = keys,
        .keys = ir_load(ir, keys, first, lanes, IR_ALIGNED),
        .origins = ir_add(ir, ir_ramp(ir, kind, 1, lanes), ir_convert(ir, first, kind)),
        .places = ir_variable(ir, "before", ir_splat(ir, ir_integer(ir, kind, 0), lanes)),
    };
    count_keys_before(&ranking, zero, first, STANDING_EARLIER);
    count_keys_before(&ranking, first, next, STANDING_AMONG);
    count_keys_before(&ranking, next, length, STANDING_LATER);
    ir_store(ir, places, first, ir_read(ir, ranking.places), IR_ALIGNED);
    ir_end(ir);
}

int64_t sort_by_counting_limit(void)
{
    return LONGEST_ROW;
}

void sort_by_counting(const struct sort *sort)
{
    struct job *job = sort->job;
    struct ir *ir = job_begin(job, "sort_counting", 1);
    const int64_t rows_per_group = divide_up(walk_span(job->target), sort->length * 4);
    const ir_value length = job_size(job, "row_length", sort->length);
    const ir_value zero = ir_integer_like(ir, length, 0);
    const ir_value keys = ir_private_array(ir, sort->word_kind, LONGEST_ROW, "keys");
    const ir_value places = ir_private_array(ir, sort->word_kind, LONGEST_ROW, "places");

    ir_comment(ir, "The last vector of keys reaches past the row.");
    ir_store(ir, keys, walk_count(job, ir, "slot", LONGEST_ROW), ir_integer(ir, sort->word_kind, 0),
             0);
    ir_end(ir);

    const struct position row =
        sort_row(sort, ir, walk_all(job, ir, "row", rows_per_group, sort->rows));
    const ir_value loaded = walk_range(job, ir, "origin", zero, length);
    ir_store(ir, keys, loaded, sort_load_key(sort, ir, sort_place(row, loaded)), 0);
    ir_end(ir);

    rank_row(sort, ir, keys, places, length);

    const ir_value origin = walk_range(job, ir, "origin", zero, length);
    const ir_value place = ir_convert(ir, ir_load(ir, places, origin, 1, 0), job->index_kind);
    sort_store_from(sort, ir, sort_place(row, place), origin);
    ir_end(ir);

    ir_end(ir);
    job_launch(job, divide_up(sort->rows, rows_per_group));
}
