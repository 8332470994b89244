/* Short rows on a GPU.
 *
 * A work-group fills a tile of local memory with as many rows as fit, each padded to a power of two
 * with the greatest key. Sorted runs then double in length: each key finds by binary search how
 * many keys of the neighbouring run go before it, which gives its place in the merged run. That is
 * stable, no work-item diverges, and one kernel serves every length of row.
 */
#include "kernels/sort/sort.h"

#include "support/integers.h"

enum {
    FEWEST_KEYS_PER_ITEM = 4,
    MOST_KEYS_PER_ITEM = 16,
};

struct tile {
    const struct sort *sort;
    struct ir *ir;
    int group_size;
    int keys_per_item;
    int size;
    ir_value keys;
    ir_value origins;
    ir_value levels;     /* a padded row has 1 << levels slots */
    ir_value row_levels; /* a tile has 1 << row_levels rows */
};

/* A slot of the tile, and the element that it stands for. */
struct slot {
    ir_value number;
    ir_value is_element; /* and not padding */
    ir_value row;
    ir_value place;
};

static int log2_of(int64_t power_of_two)
{
    int levels = 0;
    while (power_of_two >> levels > 1)
        levels++;
    return levels;
}

static ir_value low_bits(struct ir *ir, ir_value value, ir_value count)
{
    const ir_value power = ir_binary(ir, IR_SHIFT_LEFT, ir_integer_like(ir, value, 1), count);
    return ir_and(ir, value, ir_with(ir, IR_SUBTRACT, power, 1));
}

/* Opens a loop over the tile, in which neighbouring work-items take neighbours in memory. */
static struct slot walk_slots(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    struct job *job = tile->sort->job;
    const enum ir_kind kind = job->index_kind;
    const ir_value visit = walk_count(job, ir, "visit", tile->size);

    ir_value row = ir_binary(ir, IR_SHIFT_RIGHT, visit, tile->levels);
    ir_value place = low_bits(ir, visit, tile->levels);
    if (job->extent[SORT_INNER] > 1) {
        row = low_bits(ir, visit, tile->row_levels);
        place = ir_binary(ir, IR_SHIFT_RIGHT, visit, tile->row_levels);
    }

    const ir_value first_row =
        ir_binary(ir, IR_SHIFT_LEFT, ir_group_id(ir, kind), ir_convert(ir, tile->row_levels, kind));
    struct slot slot = {
        .number = ir_add(ir, ir_binary(ir, IR_SHIFT_LEFT, row, tile->levels), place),
        .row = ir_name(ir, ir_add(ir, first_row, ir_convert(ir, row, kind)), "row"),
        .place = ir_name(ir, ir_convert(ir, place, kind), "place"),
    };
    const ir_value is_row = ir_less(ir, slot.row, job_size(job, "rows", tile->sort->rows));
    const ir_value length = job_size(job, "row_length", tile->sort->length);
    slot.is_element = ir_and(ir, is_row, ir_less(ir, slot.place, length));
    return slot;
}

static struct position slot_position(const struct tile *tile, struct slot slot)
{
    return sort_place(sort_row(tile->sort, tile->ir, slot.row), slot.place);
}

static void load_tile(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    const struct slot slot = walk_slots(tile);
    const ir_value key = ir_variable(ir, "key", ir_integer(ir, tile->sort->word_kind, -1));
    ir_if(ir, slot.is_element);
    ir_assign(ir, key, sort_load_key(tile->sort, ir, slot_position(tile, slot)));
    ir_end(ir);
    ir_store(ir, tile->keys, slot.number, ir_read(ir, key), 0);
    ir_store(ir, tile->origins, slot.number, ir_convert(ir, slot.place, IR_U16), 0);
    ir_end(ir);
    ir_barrier(ir);
}

static void store_tile(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    const struct slot slot = walk_slots(tile);
    ir_if(ir, slot.is_element);
    const ir_value origin = ir_load(ir, tile->origins, slot.number, 1, 0);
    sort_store_from(tile->sort, ir, slot_position(tile, slot), origin);
    ir_end(ir);
    ir_end(ir);
}

/* One key's search of the run that its own is being merged with. */
struct search {
    ir_value slot;
    ir_value key;
    ir_value origin;
    ir_value loses_ties; /* it is in the later run */
    ir_value cursor;     /* a variable: the first slot not yet known to go before it */
};

static struct search begin_search(const struct tile *tile, int number, ir_value width)
{
    struct ir *ir = tile->ir;
    const ir_value slot =
        ir_with(ir, IR_ADD, ir_local_id(ir, IR_I32), (int64_t)number * tile->group_size);
    const ir_value own_run = ir_and(ir, slot, ir_unary(ir, IR_NEGATE, width));
    return (struct search){
        .slot = slot,
        .key = ir_load(ir, tile->keys, slot, 1, 0),
        .origin = ir_load(ir, tile->origins, slot, 1, 0),
        .loses_ties = ir_with(ir, IR_NOT_EQUAL, ir_and(ir, slot, width), 0),
        .cursor = ir_variable(ir, "cursor", ir_binary(ir, IR_XOR, own_run, width)),
    };
}

static void advance_search(const struct tile *tile, const struct search *search, ir_value step)
{
    struct ir *ir = tile->ir;
    const ir_value cursor = ir_read(ir, search->cursor);
    const ir_value further = ir_add(ir, cursor, step);
    const ir_value other = ir_load(ir, tile->keys, ir_with(ir, IR_SUBTRACT, further, 1), 1, 0);
    const ir_value lost_tie =
        ir_and(ir, search->loses_ties, ir_binary(ir, IR_EQUAL, other, search->key));
    const ir_value before = ir_binary(ir, IR_OR, ir_less(ir, other, search->key), lost_tie);
    ir_assign(ir, search->cursor, ir_select(ir, before, further, cursor));
}

/* The key moves on by what goes before it in the other run. Both its slot and its cursor count from
 * the start of the tile, so the start of the later run is taken off their sum. */
static void finish_search(const struct tile *tile, const struct search *search, ir_value width)
{
    struct ir *ir = tile->ir;
    const ir_value own_run = ir_and(ir, search->slot, ir_unary(ir, IR_NEGATE, width));
    const ir_value later_run = ir_binary(ir, IR_OR, own_run, width);
    const ir_value sum = ir_add(ir, search->slot, ir_read(ir, search->cursor));
    const ir_value merged = ir_subtract(ir, sum, later_run);
    ir_store(ir, tile->keys, merged, search->key, 0);
    ir_store(ir, tile->origins, merged, search->origin, 0);
}

static void merge_runs(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    const ir_value zero = ir_integer(ir, IR_I32, 0);
    const ir_value one = ir_integer(ir, IR_I32, 1);
    struct search searches[MOST_KEYS_PER_ITEM];

    const ir_value level = ir_for(ir, "level", zero, tile->levels, one);
    const ir_value width = ir_name(ir, ir_binary(ir, IR_SHIFT_LEFT, one, level), "width");
    for (int i = 0; i < tile->keys_per_item; i++)
        searches[i] = begin_search(tile, i, width);

    ir_comment(ir, "The steps halve down to 1, and the last is taken twice.");
    const ir_value probe = ir_for(ir, "probe", zero, ir_add(ir, level, one), one);
    const ir_value left = ir_binary(ir, IR_SHIFT_RIGHT, width, probe);
    const ir_value step = ir_binary(ir, IR_SHIFT_RIGHT, ir_add(ir, left, one), one);
    for (int i = 0; i < tile->keys_per_item; i++)
        advance_search(tile, &searches[i], step);
    ir_end(ir);

    ir_barrier(ir);
    for (int i = 0; i < tile->keys_per_item; i++)
        finish_search(tile, &searches[i], width);
    ir_barrier(ir);
    ir_end(ir);
}

int64_t sort_by_merging_limit(const struct sort *sort)
{
    const struct target *target = sort->job->target;
    const int slot_bytes = ir_kind_bytes(sort->word_kind) + ir_kind_bytes(IR_U16);
    return smaller((int64_t)walk_group_size(target) * MOST_KEYS_PER_ITEM,
                   power_of_two_at_most(target->local_bytes / slot_bytes));
}

void sort_by_merging(const struct sort *sort)
{
    struct job *job = sort->job;
    const int group_size = walk_group_size(job->target);
    const int64_t padded = power_of_two_at_least(sort->length);
    const int size = (int)larger(padded, (int64_t)group_size * FEWEST_KEYS_PER_ITEM);
    const int64_t rows_per_tile = size / padded;

    struct ir *ir = job_begin(job, "sort_merging", group_size);
    const struct tile tile = {
        .sort = sort,
        .ir = ir,
        .group_size = group_size,
        .keys_per_item = size / group_size,
        .size = size,
        .keys = ir_local_array(ir, sort->word_kind, size, "keys"),
        .origins = ir_local_array(ir, IR_U16, size, "origins"),
        .levels = ir_convert(ir, job_size(job, "levels", log2_of(padded)), IR_I32),
        .row_levels = ir_convert(ir, job_size(job, "row_levels", log2_of(rows_per_tile)), IR_I32),
    };
    load_tile(&tile);
    merge_runs(&tile);
    store_tile(&tile);
    job_launch(job, divide_up(sort->rows, rows_per_tile));
}
