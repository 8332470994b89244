#include "kernels/stretch.h"

#include "support/integers.h"

enum {
    WORD_BYTES = 4,
    MAX_BLOCK_WORDS = 4,
    LEAST_SPLICED_LANES = 8,
    MAX_WORDS = STRETCH_MAX_BYTES / WORD_BYTES + 2 * MAX_BLOCK_WORDS,
};

bool stretch_suits(kiln_dtype dtype, int lanes)
{
    return dtypes[dtype].bytes <= WORD_BYTES && lanes * dtypes[dtype].bytes >= WORD_BYTES;
}

/* Fewer lanes cost no more to load one by one. */
bool splice_suits(int element_bytes, int lanes)
{
    return lanes >= LEAST_SPLICED_LANES && lanes * element_bytes <= MAX_BLOCK_WORDS * WORD_BYTES;
}

static int word_count(const struct stretch *stretch)
{
    return (int)divide_up((int64_t)stretch->length * dtypes[stretch->dtype].bytes, WORD_BYTES);
}

static int block_words(const struct stretch *stretch)
{
    return (int)clamped(stretch->block_bytes / WORD_BYTES, 1,
                        power_of_two_at_most(word_count(stretch)));
}

static int block_length(const struct stretch *stretch)
{
    return block_words(stretch) * WORD_BYTES / dtypes[stretch->dtype].bytes;
}

/* Loads the block that lies `later` blocks after that of an element. */
static void load_block(struct ir *ir, const struct stretch *stretch, ir_value element, int later,
                       ir_value *words)
{
    const int count = block_words(stretch);
    const int lanes = count * WORD_BYTES / ir_kind_bytes(ir_type_of(ir, stretch->memory).kind);
    const ir_value number =
        ir_with(ir, IR_SHIFT_RIGHT, element, __builtin_ctz((unsigned)block_length(stretch)));
    const ir_value index =
        ir_with(ir, IR_ADD, ir_with(ir, IR_MULTIPLY, number, lanes), (int64_t)later * lanes);
    const ir_value block =
        ir_bitcast(ir, ir_load(ir, stretch->memory, index, lanes, IR_ALIGNED), IR_U32);
    for (int i = 0; i < count; i++)
        words[i] = ir_lane(ir, ir_name(ir, block, "block"), i);
}

/* The word that begins `bytes` into a pair of them. */
static ir_value word_within(struct ir *ir, const ir_value *pair, ir_value bytes)
{
    const ir_value both = ir_bitcast(ir, ir_vector(ir, pair, 2), IR_U64);
    const ir_value bits = ir_convert(ir, ir_with(ir, IR_MULTIPLY, bytes, 8), IR_U64);
    return ir_convert(ir, ir_binary(ir, IR_SHIFT_RIGHT, both, bits), IR_U32);
}

/* Moves the words of the stretch's blocks until its first element is at the start of the first. */
static void shift_into_place(struct ir *ir, const struct stretch *stretch, ir_value *words)
{
    const int bytes = dtypes[stretch->dtype].bytes;
    const int count = word_count(stretch);
    const ir_value offset = ir_with(ir, IR_MULTIPLY, ir_convert(ir, stretch->start, IR_U32), bytes);
    for (int step = block_words(stretch) / 2; step > 0; step /= 2) {
        const ir_value bit = ir_with(ir, IR_AND, offset, (int64_t)step * WORD_BYTES);
        const ir_value moves = ir_with(ir, IR_NOT_EQUAL, bit, 0);
        for (int i = 0; i < count + step; i++)
            words[i] = ir_select(ir, moves, words[i + step], words[i]);
    }
    for (int i = 0; i < count && bytes < WORD_BYTES; i++)
        words[i] = word_within(ir, &words[i], ir_with(ir, IR_AND, offset, WORD_BYTES - 1));
}

static struct element from_words(struct ir *ir, kiln_dtype dtype, const ir_value *words, int count)
{
    const ir_value bits = ir_vector(ir, words, count);
    if (dtype == KILN_FLOAT16)
        return (struct element){dtype, .real = ir_widen_half(ir, ir_bitcast(ir, bits, IR_U16))};
    const ir_value parts = ir_bitcast(ir, bits, element_memory_kind(dtype));
    return (struct element){dtype, .real = ir_convert(ir, parts, element_value_kind(dtype))};
}

/* The last block is found from the last element, since an aligned stretch has one block fewer. */
static void load_words(struct ir *ir, const struct stretch *stretch, ir_value *words)
{
    const int certain = (int)divide_up(stretch->length, block_length(stretch));
    ir_value *next = words;
    for (int block = 0; block < certain; block++, next += block_words(stretch))
        load_block(ir, stretch, stretch->start, block, next);
    load_block(ir, stretch, ir_with(ir, IR_ADD, stretch->start, stretch->length - 1), 0, next);
    shift_into_place(ir, stretch, words);
}

struct element stretch_load(struct ir *ir, const struct stretch *stretch, int skipped, int lanes)
{
    const int count = lanes * dtypes[stretch->dtype].bytes / WORD_BYTES;
    const int offset = skipped * dtypes[stretch->dtype].bytes;
    ir_value all[MAX_WORDS] = {0};
    load_words(ir, stretch, all);
    ir_value *words = &all[offset / WORD_BYTES];
    for (int i = 0; i < count && offset % WORD_BYTES != 0; i++)
        words[i] = word_within(ir, &words[i], ir_integer(ir, IR_U32, offset % WORD_BYTES));
    return from_words(ir, stretch->dtype, words, count);
}

/* For a stretch of one block's length, of which only the elements from `first` to `last` exist. */
static void load_piece(struct ir *ir, const struct stretch *stretch, ir_value first, ir_value last,
                       ir_value *words)
{
    load_block(ir, stretch, first, 0, words);
    load_block(ir, stretch, last, 0, &words[block_words(stretch)]);
    shift_into_place(ir, stretch, words);
}

struct element stretch_splice(struct ir *ir, const struct stretch *stretch, ir_value kept,
                              ir_value end)
{
    const int bytes = dtypes[stretch->dtype].bytes;
    struct stretch head = *stretch;
    head.block_bytes = head.length * bytes;
    struct stretch tail = head;
    tail.start = ir_with(ir, IR_SUBTRACT, end, head.length - 1);

    ir_value words[MAX_WORDS] = {0};
    ir_value later[MAX_WORDS] = {0};
    load_piece(ir, &head, head.start, ir_with(ir, IR_SUBTRACT, ir_add(ir, head.start, kept), 1),
               words);
    load_piece(ir, &tail, ir_binary(ir, IR_MINIMUM, ir_add(ir, tail.start, kept), end), end, later);

    const ir_value kept_bits = ir_with(ir, IR_MULTIPLY, ir_convert(ir, kept, IR_I32), 8L * bytes);
    for (int i = 0; i < word_count(&head); i++) {
        const ir_value beyond = ir_with(ir, IR_SUBTRACT, kept_bits, 32L * i);
        const ir_value bits = ir_with(ir, IR_MINIMUM, ir_with(ir, IR_MAXIMUM, beyond, 0), 32);
        const ir_value ones =
            ir_binary(ir, IR_SHIFT_LEFT, ir_integer(ir, IR_U64, -1), ir_convert(ir, bits, IR_U64));
        const ir_value changes =
            ir_and(ir, ir_binary(ir, IR_XOR, words[i], later[i]), ir_convert(ir, ones, IR_U32));
        words[i] = ir_binary(ir, IR_XOR, words[i], changes);
    }
    return from_words(ir, head.dtype, words, word_count(&head));
}

/* ---- Stores ---- */

bool stretch_store_suits(kiln_dtype dtype, int lanes)
{
    return dtypes[dtype].bytes < WORD_BYTES && lanes <= 4 && stretch_suits(dtype, lanes);
}

/* For an index that is `residue` past a multiple of the lanes. */
static void store_pieces(struct ir *ir, ir_value memory, ir_value index, struct element value,
                         int residue)
{
    const int lanes = element_lanes(ir, value);
    for (int first = 0, length; first < lanes; first += length) {
        length = (int)smaller(power_of_two_in(lanes + residue + first),
                              power_of_two_at_most(lanes - first));
        struct element piece = value;
        piece.real = ir_take_lanes(ir, value.real, 0, first, length);
        element_store(ir, memory, ir_with(ir, IR_ADD, index, first), piece, IR_ALIGNED);
    }
}

/* Only the index's lowest set bit matters. */
static void store_from_bit(struct ir *ir, ir_value memory, ir_value index, struct element value,
                           int bit)
{
    if (bit == element_lanes(ir, value)) {
        store_pieces(ir, memory, index, value, 0);
        return;
    }
    ir_if(ir, ir_with(ir, IR_NOT_EQUAL, ir_with(ir, IR_AND, index, bit), 0));
    store_pieces(ir, memory, index, value, bit);
    ir_else(ir);
    store_from_bit(ir, memory, index, value, 2 * bit);
    ir_end(ir);
}

void stretch_store(struct ir *ir, ir_value memory, ir_value index, struct element value)
{
    store_from_bit(ir, memory, index, value, 1);
}
