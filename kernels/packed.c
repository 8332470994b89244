#include "kernels/packed.h"

#include "support/integers.h"

enum {
    EVEN_BYTES = 0x00ff00ff,
    LOWER_BYTES = 0x00ffffff,
    LOW_BITS = 0x7f7f7f7f,
    /* What a subtraction may borrow, so that it takes nothing from the next byte but one. */
    EVEN_LOAN = 0x01000100,
    ODD_LOAN = 0x00010000,
};

bool packing_suits(const struct target *target, kiln_dtype dtype, int lanes)
{
    return target->is_gpu && (dtype == KILN_INT8 || dtype == KILN_UINT8) && lanes >= PACKED_BYTES;
}

static ir_value even_bytes(struct ir *ir, ir_value words)
{
    return ir_with(ir, IR_AND, words, EVEN_BYTES);
}

static ir_value odd_bytes(struct ir *ir, ir_value words)
{
    return ir_with(ir, IR_AND, words, ~EVEN_BYTES);
}

static ir_value joined(struct ir *ir, ir_value even, ir_value odd, ir_value like)
{
    return ir_bitcast(ir, ir_binary(ir, IR_OR, even_bytes(ir, even), odd_bytes(ir, odd)),
                      ir_type_of(ir, like).kind);
}

/* The odd bytes' total is what that of the whole words has beyond the even bytes'. */
ir_value packed_total(struct ir *ir, const struct packed_sum *sum, int lanes)
{
    int64_t loans = 0;
    for (int i = 0; i < sum->count; i++)
        loans += sum->is_subtracted[i];
    ir_value even = ir_integer(ir, IR_U32, loans * EVEN_LOAN);
    ir_value whole = ir_integer(ir, IR_U32, loans * (EVEN_LOAN + ODD_LOAN));
    for (int i = 0; i < sum->count; i++) {
        const enum ir_op op = sum->is_subtracted[i] ? IR_SUBTRACT : IR_ADD;
        const ir_value words = ir_bitcast(ir, ir_splat(ir, sum->addends[i], lanes), IR_U32);
        even = ir_binary(ir, op, even, even_bytes(ir, words));
        whole = ir_binary(ir, op, whole, words);
    }
    return joined(ir, even, ir_subtract(ir, whole, even), sum->addends[0]);
}

ir_value packed_times(struct ir *ir, ir_value vector, ir_value scalar)
{
    const ir_value words = ir_bitcast(ir, vector, IR_U32);
    const ir_value factor = ir_convert(ir, ir_bitcast(ir, scalar, IR_U8), IR_U32);
    const ir_value even = ir_multiply(ir, even_bytes(ir, words), factor);
    return joined(ir, even, ir_multiply(ir, odd_bytes(ir, words), factor), vector);
}

/* The top bit of each byte tells whether `a` is at least `b` there. Where their own top bits agree,
 * the borrow from the other seven decides. */
static ir_value at_least(struct ir *ir, ir_value a, ir_value b, bool is_signed)
{
    const ir_value low =
        ir_subtract(ir, ir_with(ir, IR_OR, a, ~LOW_BITS), ir_with(ir, IR_AND, b, LOW_BITS));
    const ir_value changes = ir_binary(ir, IR_XOR, low, is_signed ? b : a);
    return ir_binary(ir, IR_XOR, low, ir_and(ir, ir_binary(ir, IR_XOR, a, b), changes));
}

ir_value packed_extreme(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    const int lanes = (int)larger(ir_type_of(ir, a).lanes, ir_type_of(ir, b).lanes);
    const enum ir_kind kind = ir_type_of(ir, a).kind;
    const ir_value left = ir_bitcast(ir, ir_splat(ir, a, lanes), IR_U32);
    const ir_value right = ir_bitcast(ir, ir_splat(ir, b, lanes), IR_U32);
    const ir_value tops = ir_with(ir, IR_AND, at_least(ir, left, right, kind == IR_I8), ~LOW_BITS);
    const ir_value mask = ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_SHIFT_RIGHT, tops, 7), UINT8_MAX);
    const ir_value changes = ir_and(ir, ir_binary(ir, IR_XOR, left, right), mask);
    return ir_bitcast(ir, ir_binary(ir, IR_XOR, op == IR_MAXIMUM ? right : left, changes), kind);
}

ir_value packed_flags(struct ir *ir, ir_value bytes)
{
    const ir_value words = ir_bitcast(ir, bytes, IR_U32);
    const ir_value carries = ir_with(ir, IR_ADD, ir_with(ir, IR_AND, words, LOW_BITS), LOW_BITS);
    return ir_binary(ir, IR_OR, words, carries);
}

ir_value packed_ones(struct ir *ir, ir_value flags)
{
    return ir_bitcast(ir, ir_with(ir, IR_SHIFT_RIGHT, ir_with(ir, IR_AND, flags, ~LOW_BITS), 7),
                      IR_U8);
}

/* At the top of a word, a byte decides the word's order. The bits below `b` are made such that
 * those below `a` do not matter. */
static ir_value order_bytes(struct ir *ir, enum ir_op op, ir_value a, ir_value b, enum ir_kind kind)
{
    b = op == IR_GREATER || op == IR_LESS_EQUAL ? ir_with(ir, IR_OR, b, LOWER_BYTES)
                                                : ir_with(ir, IR_AND, b, ~LOWER_BYTES);
    return ir_binary(ir, op, ir_bitcast(ir, a, kind), ir_bitcast(ir, b, kind));
}

ir_value packed_compare(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    const int lanes = (int)larger(ir_type_of(ir, a).lanes, ir_type_of(ir, b).lanes);
    const enum ir_kind kind = ir_type_of(ir, a).kind == IR_I8 ? IR_I32 : IR_U32;
    const ir_value left = ir_bitcast(ir, ir_splat(ir, a, lanes), IR_U32);
    const ir_value right = ir_bitcast(ir, ir_splat(ir, b, lanes), IR_U32);
    ir_value holds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        const ir_value x = ir_lane(ir, left, lane / PACKED_BYTES);
        const ir_value y = ir_lane(ir, right, lane / PACKED_BYTES);
        const int bit = 8 * (lane % PACKED_BYTES);
        if (op == IR_EQUAL || op == IR_NOT_EQUAL) {
            const ir_value differs = ir_binary(ir, IR_XOR, x, y);
            holds[lane] =
                ir_with(ir, op, ir_with(ir, IR_AND, differs, (int64_t)UINT8_MAX << bit), 0);
        } else {
            holds[lane] = order_bytes(ir, op, ir_with(ir, IR_SHIFT_LEFT, x, 24 - bit),
                                      ir_with(ir, IR_SHIFT_LEFT, y, 24 - bit), kind);
        }
    }
    return ir_vector(ir, holds, lanes);
}
