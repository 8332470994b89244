#include "kernels/sort/keys.h"

/* The bits of an IEEE number. float16 is held as a float32, whose lowest bits are then zero. */
struct float_bits {
    uint64_t sign;
    uint64_t fraction;
    uint64_t infinity;
};

enum {
    FLOAT16_UNUSED_BITS = 13
};

static struct float_bits float_bits_of(kiln_dtype dtype)
{
    if (dtype == KILN_FLOAT64)
        return (struct float_bits){1ULL << 63, (1ULL << 52) - 1, 0x7FFULL << 52};
    return (struct float_bits){1ULL << 31, (1ULL << 23) - 1, 0xFFULL << 23};
}

static ir_value with_bits(struct ir *ir, enum ir_op op, ir_value word, uint64_t bits)
{
    return ir_with(ir, op, word, (int64_t)bits);
}

enum ir_kind sort_word_kind(kiln_dtype dtype)
{
    return dtypes[dtype].bytes > 4 ? IR_U64 : IR_U32;
}

int sort_key_bits(kiln_dtype dtype)
{
    return dtype == KILN_FLOAT16 ? 32 - FLOAT16_UNUSED_BITS : dtypes[dtype].bytes * 8;
}

/* What moves the least value of an integer type to zero. */
static uint64_t integer_bias(kiln_dtype dtype)
{
    return dtypes[dtype].kind == KIND_SIGNED ? 1ULL << (sort_key_bits(dtype) - 1) : 0;
}

/* Flips the sign bit, and where `negative` holds, all the others too. */
static ir_value flip(struct ir *ir, ir_value bits, ir_value negative, uint64_t sign)
{
    return ir_select(ir, negative, ir_unary(ir, IR_NOT, bits), with_bits(ir, IR_XOR, bits, sign));
}

/* Flipping puts floats in order, but with NaNs at both ends. The subtraction takes minus infinity
 * to zero, and so wraps the negative NaNs round to the top. */
ir_value sort_word(struct ir *ir, struct element value)
{
    const enum ir_kind kind = sort_word_kind(value.dtype);
    if (!dtype_is_inexact(value.dtype))
        return with_bits(ir, IR_ADD, ir_convert(ir, value.real, kind), integer_bias(value.dtype));

    const struct float_bits format = float_bits_of(value.dtype);
    const ir_value bits = ir_bitcast(ir, value.real, kind);
    const ir_value negative = with_bits(ir, IR_GREATER_EQUAL, bits, format.sign);
    return with_bits(ir, IR_SUBTRACT, flip(ir, bits, negative, format.sign), format.fraction);
}

struct element sort_word_element(struct ir *ir, kiln_dtype dtype, ir_value word)
{
    const enum ir_kind kind = element_value_kind(dtype);
    if (!dtype_is_inexact(dtype)) {
        const ir_value bits = with_bits(ir, IR_SUBTRACT, word, integer_bias(dtype));
        return (struct element){.dtype = dtype, .real = ir_convert(ir, bits, kind)};
    }

    const struct float_bits format = float_bits_of(dtype);
    const ir_value flipped = with_bits(ir, IR_ADD, word, format.fraction);
    const ir_value negative = with_bits(ir, IR_LESS, flipped, format.sign);
    const ir_value bits = flip(ir, flipped, negative, format.sign);
    return (struct element){.dtype = dtype, .real = ir_bitcast(ir, bits, kind)};
}

static ir_value float_key(struct ir *ir, kiln_dtype dtype, ir_value word)
{
    const struct float_bits format = float_bits_of(dtype);
    const uint64_t zero = format.sign - format.fraction;
    const ir_value is_negative_zero = with_bits(ir, IR_EQUAL, word, zero - 1);
    const ir_value is_nan = with_bits(ir, IR_GREATER, word, zero + format.infinity);

    ir_value key = ir_select(ir, is_negative_zero, ir_integer_like(ir, word, (int64_t)zero), word);
    key = ir_select(ir, is_nan, ir_integer_like(ir, word, -1), key);
    return dtype == KILN_FLOAT16 ? ir_with(ir, IR_SHIFT_RIGHT, key, FLOAT16_UNUSED_BITS) : key;
}

ir_value sort_key(struct ir *ir, kiln_dtype dtype, ir_value word, bool descending)
{
    const ir_value key = dtype_is_inexact(dtype) ? float_key(ir, dtype, word) : word;
    return ir_name(ir, descending ? ir_unary(ir, IR_NOT, key) : key, "key");
}
