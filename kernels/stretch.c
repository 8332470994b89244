#include "kernels/stretch.h"

#include "support/integers.h"

enum {
    WORD_BYTES = 4,
    MAX_BLOCK_WORDS = 2,
    MAX_WORDS = STRETCH_MAX_BYTES / WORD_BYTES + 2 * MAX_BLOCK_WORDS,
};

bool stretch_suits(kiln_dtype dtype, int lanes)
{
    return dtypes[dtype].bytes <= WORD_BYTES && lanes * dtypes[dtype].bytes >= WORD_BYTES;
}

/* The word that begins `bytes` into a pair of them. */
static ir_value word_within(struct ir *ir, const ir_value *pair, ir_value bytes)
{
    const ir_value both = ir_bitcast(ir, ir_vector(ir, pair, 2), IR_U64);
    const ir_value bits = ir_convert(ir, ir_with(ir, IR_MULTIPLY, bytes, 8), IR_U64);
    return ir_convert(ir, ir_binary(ir, IR_SHIFT_RIGHT, both, bits), IR_U32);
}

/* The last block is found from the last element, since an aligned stretch has one block fewer. */
static void load_blocks(struct ir *ir, const struct stretch *stretch, int block_words,
                        ir_value *words)
{
    const int block_length = block_words * WORD_BYTES / dtypes[stretch->dtype].bytes;
    const int certain = (int)divide_up(stretch->length, block_length);
    for (int block = 0; block <= certain; block++) {
        const bool is_last = block == certain;
        const ir_value element =
            ir_with(ir, IR_ADD, stretch->start, is_last ? stretch->length - 1 : 0);
        const ir_value number =
            ir_with(ir, IR_SHIFT_RIGHT, element, __builtin_ctz((unsigned)block_length));
        const ir_value index = ir_with(ir, IR_ADD, ir_with(ir, IR_MULTIPLY, number, block_words),
                                       is_last ? 0 : block * block_words);
        const ir_value loaded = ir_load(ir, stretch->words, index, block_words, IR_ALIGNED);
        for (int i = 0; i < block_words; i++)
            words[block * block_words + i] = ir_lane(ir, ir_name(ir, loaded, "block"), i);
    }
}

/* Gives the stretch as words, with its first element at the start of the first. */
static void load_words(struct ir *ir, const struct stretch *stretch, ir_value *words)
{
    const int bytes = dtypes[stretch->dtype].bytes;
    const int count = (int)divide_up((int64_t)stretch->length * bytes, WORD_BYTES);
    /* A wider block saves loads and costs selects. With bytes, arithmetic is the scarcer. */
    const int block_words = bytes == 1 ? 1 : (int)smaller(count, MAX_BLOCK_WORDS);
    load_blocks(ir, stretch, block_words, words);

    const ir_value offset = ir_with(ir, IR_MULTIPLY, ir_convert(ir, stretch->start, IR_U32), bytes);
    if (block_words > 1) {
        const ir_value is_odd =
            ir_with(ir, IR_NOT_EQUAL, ir_with(ir, IR_AND, offset, WORD_BYTES), 0);
        for (int i = 0; i <= count; i++)
            words[i] = ir_select(ir, is_odd, words[i + 1], words[i]);
    }
    for (int i = 0; i < count && bytes < WORD_BYTES; i++)
        words[i] = word_within(ir, &words[i], ir_with(ir, IR_AND, offset, WORD_BYTES - 1));
}

struct element stretch_load(struct ir *ir, const struct stretch *stretch, int skipped, int lanes)
{
    const kiln_dtype dtype = stretch->dtype;
    const int count = lanes * dtypes[dtype].bytes / WORD_BYTES;
    const int offset = skipped * dtypes[dtype].bytes;
    ir_value all[MAX_WORDS] = {0};
    load_words(ir, stretch, all);
    ir_value *words = &all[offset / WORD_BYTES];
    for (int i = 0; i < count && offset % WORD_BYTES != 0; i++)
        words[i] = word_within(ir, &words[i], ir_integer(ir, IR_U32, offset % WORD_BYTES));

    const ir_value bits = ir_vector(ir, words, count);
    if (dtype == KILN_FLOAT16)
        return (struct element){dtype, .real = ir_widen_half(ir, ir_bitcast(ir, bits, IR_U16))};
    const ir_value parts = ir_bitcast(ir, bits, element_memory_kind(dtype));
    return (struct element){dtype, .real = ir_convert(ir, parts, element_value_kind(dtype))};
}
