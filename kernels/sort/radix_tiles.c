/* How a GPU moves the words of a radix pass.
 *
 * Writing each word straight to its place would touch a different cache line with every work-item.
 * So a tile is first sorted by its digit in local memory, after which neighbouring work-items write
 * neighbouring places.
 *
 * What is sorted there is a tag: a word's digit above its slot in the tile. It takes two rounds of
 * four bits. A work-item has at most 15 neighbouring tags, so it can count all 16 values of four
 * bits in the nibbles of one register, and one sum over the work-group then ranks every tag. An odd
 * number of tags also keeps the work-items on different banks of local memory.
 */
#include "kernels/sort/radix.h"

#include "support/integers.h"

enum {
    MOST_TAGS_PER_ITEM = 15,
    SLOT_BITS = 16,
    NIBBLE_BITS = 4,
    NIBBLE_MASK = 15,
    /* The counts of the values v and v + 8 share the halves of one 32-bit counter. */
    COUNTERS_PER_ITEM = 8,
    HALF_BITS = 16,
    SUM_BYTES_PER_ITEM = 12, /* at most, for sums over the work-group */
};

struct tile {
    const struct radix_chunk *chunk;
    struct ir *ir;
    int group_size;
    int tags_per_item;
    int size;
    ir_value tags;
    ir_value counters; /* (COUNTERS_PER_ITEM, work-items) */
    ir_value offsets;  /* for each digit: from a sorted slot to its place in the next buffer */
    ir_value wide;     /* where 64-bit planes are staged; narrow ones take the place of the tags */
    ir_value start;    /* in the planes */
    ir_value length;   /* less than `size` at the end of a row */
};

static bool has_wide_plane(const struct sort *sort)
{
    return sort->word_kind == IR_U64 ||
           (sort->gives_positions && radix_plane_kind(sort, PLANE_ORIGINS) == IR_U64);
}

int radix_tile_size(const struct sort *sort)
{
    const struct job *job = sort->job;
    const int group_size = walk_group_size(job->target);
    const int fixed_bytes = group_size * (COUNTERS_PER_ITEM * 4 + SUM_BYTES_PER_ITEM) +
                            2 * RADIX_DIGITS * ir_kind_bytes(job->index_kind);
    const int slot_bytes = has_wide_plane(sort) ? 4 + 8 : 4;
    const int fitting = (job->target->local_bytes - fixed_bytes) / (slot_bytes * group_size);
    return group_size * (int)clamped((fitting - 1) | 1, 1, MOST_TAGS_PER_ITEM);
}

/* The work-item's slots when the work-group takes the tile a stripe at a time. */
static ir_value striped_slot(const struct tile *tile, int stripe)
{
    struct ir *ir = tile->ir;
    return ir_with(ir, IR_ADD, ir_local_id(ir, IR_I32), (int64_t)stripe * tile->group_size);
}

/* Slots past the end of a row repeat its last element. */
static ir_value load_plane(const struct tile *tile, enum radix_plane plane, ir_value slot)
{
    struct ir *ir = tile->ir;
    const ir_value last = ir_with(ir, IR_SUBTRACT, tile->length, 1);
    const ir_value inside = ir_binary(ir, IR_MINIMUM, slot, last);
    const ir_value index =
        ir_add(ir, tile->start, ir_convert(ir, inside, ir_type_of(ir, tile->start).kind));
    return ir_load(ir, tile->chunk->from[plane], index, 1, 0);
}

/* Slots past the end get the greatest digit, and so stay last. */
static void make_tags(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    ir_value words[MOST_TAGS_PER_ITEM];
    for (int i = 0; i < tile->tags_per_item; i++)
        words[i] = load_plane(tile, PLANE_WORDS, striped_slot(tile, i));
    ir_barrier(ir);

    for (int i = 0; i < tile->tags_per_item; i++) {
        const ir_value slot = striped_slot(tile, i);
        const ir_value digit =
            ir_select(ir, ir_less(ir, slot, tile->length), radix_digit(tile->chunk, words[i]),
                      ir_integer(ir, IR_I32, RADIX_DIGITS - 1));
        const ir_value tag = ir_add(ir, ir_with(ir, IR_SHIFT_LEFT, digit, SLOT_BITS), slot);
        ir_store(ir, tile->tags, slot, ir_convert(ir, tag, IR_U32), 0);
    }
    ir_barrier(ir);
}

static ir_value nibble_at(struct ir *ir, ir_value bits, ir_value shift)
{
    const ir_value shifted =
        ir_binary(ir, IR_SHIFT_RIGHT, bits, ir_convert(ir, shift, ir_type_of(ir, bits).kind));
    return ir_with(ir, IR_AND, ir_convert(ir, shifted, IR_U32), NIBBLE_MASK);
}

static void publish_counts(const struct tile *tile, ir_value nibbles)
{
    struct ir *ir = tile->ir;
    for (int i = 0; i < COUNTERS_PER_ITEM; i++) {
        const int shift = i * NIBBLE_BITS;
        const ir_value low = nibble_at(ir, nibbles, ir_integer(ir, IR_U32, shift));
        const ir_value high = nibble_at(ir, nibbles, ir_integer(ir, IR_U32, shift + 32));
        const ir_value both = ir_add(ir, low, ir_with(ir, IR_SHIFT_LEFT, high, HALF_BITS));
        ir_store(ir, tile->counters, striped_slot(tile, i), both, 0);
    }
    ir_barrier(ir);
}

/* Turns each count into the number of tags that go before the ones it counts. The high halves come
 * after all the low ones. */
static void add_up_counters(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_local_id(ir, IR_I32), COUNTERS_PER_ITEM);
    const ir_value counts = ir_load(ir, tile->counters, first, COUNTERS_PER_ITEM, IR_ALIGNED);
    ir_value before[COUNTERS_PER_ITEM];
    ir_value sum = ir_integer(ir, IR_U32, 0);
    for (int i = 0; i < COUNTERS_PER_ITEM; i++) {
        before[i] = sum;
        sum = ir_add(ir, sum, ir_lane(ir, counts, i));
    }

    const struct group_sum group = radix_group_sum(tile->chunk->sort->job, ir, sum);
    const ir_value base =
        ir_add(ir, group.before, ir_with(ir, IR_SHIFT_LEFT, group.total, HALF_BITS));
    ir_store(ir, tile->counters, first, ir_add(ir, ir_vector(ir, before, COUNTERS_PER_ITEM), base),
             IR_ALIGNED);
    ir_barrier(ir);
}

/* How many tags go before the work-item's first with this value. */
static ir_value first_rank(const struct tile *tile, ir_value value)
{
    struct ir *ir = tile->ir;
    const ir_value line = ir_with(ir, IR_AND, value, COUNTERS_PER_ITEM - 1);
    const ir_value index =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, line, tile->group_size), ir_local_id(ir, IR_U32));
    const ir_value half = ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_AND, value, COUNTERS_PER_ITEM),
                                  HALF_BITS / COUNTERS_PER_ITEM);
    const ir_value both = ir_load(ir, tile->counters, index, 1, 0);
    return ir_with(ir, IR_AND, ir_binary(ir, IR_SHIFT_RIGHT, both, half), (1 << HALF_BITS) - 1);
}

static void sort_tags_by_nibble(const struct tile *tile, ir_value shift)
{
    struct ir *ir = tile->ir;
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_local_id(ir, IR_I32), tile->tags_per_item);
    ir_value tags[MOST_TAGS_PER_ITEM];
    ir_value own_ranks[MOST_TAGS_PER_ITEM];
    ir_value nibbles = ir_integer(ir, IR_U64, 0);
    for (int i = 0; i < tile->tags_per_item; i++) {
        tags[i] = ir_load(ir, tile->tags, ir_with(ir, IR_ADD, first, i), 1, 0);
        const ir_value value = nibble_at(ir, tags[i], shift);
        const ir_value place = ir_convert(ir, ir_with(ir, IR_MULTIPLY, value, NIBBLE_BITS), IR_U64);
        own_ranks[i] = nibble_at(ir, nibbles, place);
        nibbles =
            ir_add(ir, nibbles, ir_binary(ir, IR_SHIFT_LEFT, ir_integer(ir, IR_U64, 1), place));
    }

    publish_counts(tile, nibbles);
    add_up_counters(tile);
    for (int i = 0; i < tile->tags_per_item; i++) {
        const ir_value rank = first_rank(tile, nibble_at(ir, tags[i], shift));
        ir_store(ir, tile->tags, ir_add(ir, rank, own_ranks[i]), tags[i], 0);
    }
    ir_barrier(ir);
}

static ir_value tag_digit(struct ir *ir, ir_value tag)
{
    return ir_with(ir, IR_SHIFT_RIGHT, tag, SLOT_BITS);
}

static ir_value slot_as_index(const struct tile *tile, ir_value slot)
{
    return ir_convert(tile->ir, slot, tile->chunk->sort->job->index_kind);
}

/* The first tag of each digit ties its slot to that digit's cursor. */
static void find_offsets(const struct tile *tile, ir_value *tags)
{
    struct ir *ir = tile->ir;
    const ir_value cursors = tile->chunk->cursors;
    for (int i = 0; i < tile->tags_per_item; i++) {
        const ir_value slot = striped_slot(tile, i);
        ir_value previous = ir_with(ir, IR_SUBTRACT, slot, 1);
        if (i == 0)
            previous = ir_with(ir, IR_MAXIMUM, previous, 0);
        tags[i] = ir_load(ir, tile->tags, slot, 1, 0);
        const ir_value digit = tag_digit(ir, tags[i]);
        const ir_value before = tag_digit(ir, ir_load(ir, tile->tags, previous, 1, 0));
        ir_value is_first = ir_binary(ir, IR_NOT_EQUAL, digit, before);
        if (i == 0)
            is_first = ir_binary(ir, IR_OR, is_first, ir_with(ir, IR_EQUAL, slot, 0));

        ir_if(ir, is_first);
        const ir_value cursor = ir_load(ir, cursors, digit, 1, 0);
        ir_store(ir, tile->offsets, digit, ir_subtract(ir, cursor, slot_as_index(tile, slot)), 0);
        ir_end(ir);
    }
    ir_barrier(ir);
}

static ir_value place_of(const struct tile *tile, ir_value tag, ir_value slot)
{
    struct ir *ir = tile->ir;
    const ir_value offset = ir_load(ir, tile->offsets, tag_digit(ir, tag), 1, 0);
    return ir_add(ir, offset, slot_as_index(tile, slot));
}

/* The last tag of each digit leaves that digit's cursor just past itself. */
static void advance_cursors(const struct tile *tile, const ir_value *tags)
{
    struct ir *ir = tile->ir;
    for (int i = 0; i < tile->tags_per_item; i++) {
        const ir_value next = ir_with(ir, IR_ADD, striped_slot(tile, i), 1);
        const bool can_end_tile = i == tile->tags_per_item - 1;
        const ir_value inside = can_end_tile ? ir_with(ir, IR_MINIMUM, next, tile->size - 1) : next;
        const ir_value digit = tag_digit(ir, tags[i]);
        const ir_value after = tag_digit(ir, ir_load(ir, tile->tags, inside, 1, 0));
        ir_value is_last = ir_binary(ir, IR_NOT_EQUAL, digit, after);
        if (can_end_tile)
            is_last = ir_binary(ir, IR_OR, is_last, ir_with(ir, IR_EQUAL, next, tile->size));

        ir_if(ir, is_last);
        ir_store(ir, tile->chunk->cursors, digit, place_of(tile, tags[i], next), 0);
        ir_end(ir);
    }
}

static void move_plane(const struct tile *tile, enum radix_plane plane, const ir_value *tags)
{
    struct ir *ir = tile->ir;
    const bool is_wide = radix_plane_kind(tile->chunk->sort, plane) == IR_U64;
    const ir_value stage = is_wide ? tile->wide : tile->tags;
    ir_value values[MOST_TAGS_PER_ITEM];
    for (int i = 0; i < tile->tags_per_item; i++)
        values[i] = load_plane(tile, plane, striped_slot(tile, i));
    ir_barrier(ir);
    for (int i = 0; i < tile->tags_per_item; i++)
        ir_store(ir, stage, striped_slot(tile, i), values[i], 0);
    ir_barrier(ir);

    for (int i = 0; i < tile->tags_per_item; i++) {
        const ir_value slot = striped_slot(tile, i);
        const ir_value origin = ir_with(ir, IR_AND, tags[i], (1 << SLOT_BITS) - 1);
        const ir_value value = ir_load(ir, stage, origin, 1, 0);
        const ir_value place = ir_confine(ir, place_of(tile, tags[i], slot), tile->chunk->to_count);
        ir_if(ir, ir_less(ir, slot, tile->length));
        ir_store(ir, tile->chunk->to[plane], place, value, 0);
        ir_end(ir);
    }
}

static void move_tile(const struct tile *tile)
{
    struct ir *ir = tile->ir;
    make_tags(tile);

    const ir_value shift =
        ir_for(ir, "tag_shift", ir_integer(ir, IR_U32, SLOT_BITS),
               ir_integer(ir, IR_U32, SLOT_BITS + RADIX_BITS), ir_integer(ir, IR_U32, NIBBLE_BITS));
    sort_tags_by_nibble(tile, shift);
    ir_end(ir);

    ir_value tags[MOST_TAGS_PER_ITEM];
    find_offsets(tile, tags);
    advance_cursors(tile, tags);
    for (int plane = 0; plane < tile->chunk->plane_count; plane++)
        move_plane(tile, plane, tags);
}

void radix_move_tiles(const struct radix_chunk *chunk)
{
    struct ir *ir = chunk->ir;
    const struct job *job = chunk->sort->job;
    const int group_size = walk_group_size(job->target);
    const int size = radix_tile_size(chunk->sort);
    struct tile tile = {
        .chunk = chunk,
        .ir = ir,
        .group_size = group_size,
        .tags_per_item = size / group_size,
        .size = size,
        .tags = ir_local_array(ir, IR_U32, size, "tags"),
        .counters = ir_local_array(ir, IR_U32, COUNTERS_PER_ITEM * group_size, "counters"),
        .offsets = ir_local_array(ir, job->index_kind, RADIX_DIGITS, "offsets"),
        .wide = has_wide_plane(chunk->sort) ? ir_local_array(ir, IR_U64, size, "wide") : 0,
    };

    const struct range range = chunk->range;
    tile.start =
        ir_for(ir, "tile", range.start, range.limit, ir_integer_like(ir, range.start, size));
    const ir_value left = ir_with(ir, IR_MINIMUM, ir_subtract(ir, range.limit, tile.start), size);
    tile.length = ir_name(ir, ir_convert(ir, left, IR_I32), "tile_length");
    move_tile(&tile);
    ir_end(ir);
}
