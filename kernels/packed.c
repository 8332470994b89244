#include "kernels/packed.h"

enum {
    WORD_BYTES = 4,
    EVEN_BYTES = 0x00ff00ff,
    /* What a subtraction may borrow, so that it takes nothing from the next byte but one. */
    EVEN_LOAN = 0x01000100,
    ODD_LOAN = 0x00010000,
};

bool packing_suits(const struct target *target, kiln_dtype dtype, int lanes)
{
    return target->is_gpu && (dtype == KILN_INT8 || dtype == KILN_UINT8) && lanes >= WORD_BYTES;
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
