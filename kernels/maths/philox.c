/* The generator is from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2,
 * 3". It turns a 128-bit counter and a 64-bit key into a block of four 32-bit words. */
#include "kernels/maths/philox.h"

#include "kernels/maths/half.h"

enum {
    ROUNDS = 10,
    BLOCK_WORDS = 4
};

static const int64_t multipliers[2] = {0xD2511F53, 0xCD9E8D57};
static const int64_t key_steps[2] = {0x9E3779B9, 0xBB67AE85};

struct block {
    ir_value words[BLOCK_WORDS];
};

static ir_value low_word(struct ir *ir, ir_value wide)
{
    return ir_convert(ir, wide, IR_U32);
}

static ir_value high_word(struct ir *ir, ir_value wide)
{
    return low_word(ir, ir_with(ir, IR_SHIFT_RIGHT, wide, 32));
}

static ir_value joined(struct ir *ir, ir_value low, ir_value high)
{
    const ir_value shifted = ir_with(ir, IR_SHIFT_LEFT, ir_convert(ir, high, IR_U64), 32);
    return ir_binary(ir, IR_OR, shifted, ir_convert(ir, low, IR_U64));
}

static struct block philox_round(struct ir *ir, struct block in, const ir_value keys[2])
{
    struct block out;
    for (size_t half = 0; half < 2; half++) {
        const size_t other = 1 - half;
        const ir_value factor = ir_convert(ir, in.words[2 * other], IR_U64);
        const ir_value product =
            ir_name(ir, ir_with(ir, IR_MULTIPLY, factor, multipliers[other]), "product");
        const ir_value mixed = ir_binary(ir, IR_XOR, in.words[2 * half + 1], keys[half]);
        out.words[2 * half] = ir_binary(ir, IR_XOR, high_word(ir, product), mixed);
        out.words[2 * half + 1] = low_word(ir, product);
    }
    return out;
}

static struct block philox(struct ir *ir, ir_value counter_low, ir_value counter_high, ir_value key)
{
    struct block block = {{low_word(ir, counter_low), high_word(ir, counter_low),
                           low_word(ir, counter_high), high_word(ir, counter_high)}};
    ir_value keys[2] = {low_word(ir, key), high_word(ir, key)};
    for (int round = 0; round < ROUNDS; round++) {
        block = philox_round(ir, block, keys);
        for (int half = 0; half < 2; half++)
            keys[half] = ir_name(ir, ir_with(ir, IR_ADD, keys[half], key_steps[half]), "key");
    }
    return block;
}

struct element emit_philox_low(struct ir *ir, const struct target *target,
                               const struct element *operands, kiln_dtype result)
{
    (void)target;
    const struct block block = philox(ir, operands[0].real, operands[1].real, operands[2].real);
    return (struct element){result, joined(ir, block.words[0], block.words[1]), 0};
}

struct element emit_philox_high(struct ir *ir, const struct target *target,
                                const struct element *operands, kiln_dtype result)
{
    (void)target;
    const struct block block = philox(ir, operands[0].real, operands[1].real, operands[2].real);
    return (struct element){result, joined(ir, block.words[2], block.words[3]), 0};
}

/* ---- The stream ---- */

static struct block stream_block(struct ir *ir, ir_value number, ir_value seed)
{
    return philox(ir, number, ir_integer(ir, IR_U64, 0), seed);
}

/* The first lane of each run of `run` lanes. */
static ir_value run_leaders(struct ir *ir, ir_value vector, int run)
{
    const int count = ir_type_of(ir, vector).lanes / run;
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < count; lane++)
        picks[lane] = lane * run;
    return count == 1 ? ir_lane(ir, vector, 0) : ir_shuffle(ir, vector, 0, picks, count);
}

/* Each lane `run` times over. */
static ir_value repeated(struct ir *ir, ir_value leaders, int run)
{
    const int count = ir_type_of(ir, leaders).lanes;
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < count * run; lane++)
        picks[lane] = lane / run;
    return count == 1 ? ir_splat(ir, leaders, run) : ir_shuffle(ir, leaders, 0, picks, count * run);
}

/* The block of each lane. Unless a view or an odd offset has come between, each run of `run` lanes
 * wants the same one, which is then made once. */
static struct block shared_blocks(struct ir *ir, ir_value numbers, ir_value seed, int run)
{
    const int lanes = ir_type_of(ir, numbers).lanes;
    if (lanes < run || ir_type_of(ir, seed).lanes > 1)
        return stream_block(ir, numbers, seed);

    struct block blocks;
    for (int word = 0; word < BLOCK_WORDS; word++)
        blocks.words[word] =
            ir_variable(ir, "word", ir_splat(ir, ir_integer(ir, IR_U32, 0), lanes));
    const ir_value leaders = run_leaders(ir, numbers, run);
    ir_if(ir, ir_all(ir, ir_binary(ir, IR_EQUAL, numbers, repeated(ir, leaders, run))));
    const struct block shared = stream_block(ir, leaders, seed);
    for (int word = 0; word < BLOCK_WORDS; word++)
        ir_assign(ir, blocks.words[word], repeated(ir, shared.words[word], run));
    ir_else(ir);
    const struct block separate = stream_block(ir, numbers, seed);
    for (int word = 0; word < BLOCK_WORDS; word++)
        ir_assign(ir, blocks.words[word], separate.words[word]);
    ir_end(ir);

    for (int word = 0; word < BLOCK_WORDS; word++)
        blocks.words[word] = ir_read(ir, blocks.words[word]);
    return blocks;
}

/* The draws at an even position and the next, and whether the position asked for is the odd one. */
struct draws {
    ir_value even;
    ir_value odd;
    ir_value is_odd;
};

static ir_value has_bit(struct ir *ir, ir_value position, int bit)
{
    return ir_with(ir, IR_NOT_EQUAL, ir_with(ir, IR_AND, low_word(ir, position), bit), 0);
}

/* Types of 8 bytes draw 64 bits, and all others 32. */
static struct draws draw_pair(struct ir *ir, const struct element *operands, kiln_dtype dtype)
{
    const bool is_wide = dtypes[dtype].bytes == 8;
    const ir_value position = operands[0].real;
    const ir_value number =
        ir_name(ir, ir_with(ir, IR_SHIFT_RIGHT, position, is_wide ? 1 : 2), "block");
    const struct block block = shared_blocks(ir, number, operands[1].real, is_wide ? 2 : 4);
    const ir_value *words = block.words;
    const ir_value is_odd = has_bit(ir, position, 1);
    if (is_wide)
        return (struct draws){joined(ir, words[0], words[1]), joined(ir, words[2], words[3]),
                              is_odd};
    const ir_value is_second_pair = has_bit(ir, position, 2);
    return (struct draws){ir_select(ir, is_second_pair, words[2], words[0]),
                          ir_select(ir, is_second_pair, words[3], words[1]), is_odd};
}

struct element emit_random_bits(struct ir *ir, const struct target *target,
                                const struct element *operands, kiln_dtype result)
{
    (void)target;
    const struct draws draws = draw_pair(ir, operands, result);
    return (struct element){
        result, ir_name(ir, ir_select(ir, draws.is_odd, draws.odd, draws.even), "draw"), 0};
}

static ir_value signed_to_float(const struct maths *m, ir_value bits)
{
    return ir_convert(m->ir, ir_bitcast(m->ir, bits, m->precision->signed_kind),
                      m->precision->kind);
}

/* As many of the draw's highest bits as the type holds, so that nothing rounds. */
struct element emit_random_uniform(struct ir *ir, const struct target *target,
                                   const struct element *operands, kiln_dtype result)
{
    const struct maths m = maths_for(ir, target, result);
    const int kept = result == KILN_FLOAT16 ? 11 : m.precision->fraction_bits + 1;
    const int width = 8 * ir_kind_bytes(m.precision->kind);
    const ir_value draw = emit_random_bits(ir, target, operands, result).real;
    const ir_value whole = signed_to_float(&m, ir_with(ir, IR_SHIFT_RIGHT, draw, width - kept));
    return (struct element){result, times(&m, whole, ldexp(1, -kept)), 0};
}

/* Box and Muller's transform: two draws give a point of the plane, whose coordinates are normal. */
struct element emit_random_normal(struct ir *ir, const struct target *target,
                                  const struct element *operands, kiln_dtype result)
{
    const struct maths m = maths_for(ir, target, result);
    const int width = 8 * ir_kind_bytes(m.precision->kind);
    const struct draws draws = draw_pair(ir, operands, result);
    const ir_value middle = plus(&m, ir_convert(ir, draws.even, m.precision->kind), 0.5);
    const ir_value logarithm = apply(&m, IR_LOG, times(&m, middle, ldexp(1, -width)));
    const ir_value radius = ir_name(ir, apply(&m, IR_SQRT, times(&m, logarithm, -2)), "radius");

    /* The cosine is the sine a quarter turn on. Integers wrap as angles do. */
    const ir_value turned = ir_with(ir, IR_ADD, draws.odd, (int64_t)1 << (width - 2));
    const ir_value turns = signed_to_float(&m, choose(&m, draws.is_odd, draws.odd, turned));
    const ir_value angle = ir_name(ir, times(&m, turns, ldexp(2 * M_PI, -width)), "angle");
    const ir_value normal = multiply(&m, radius, sine_of_small_angle(&m, angle));
    return (struct element){result, result == KILN_FLOAT16 ? half_round(&m, normal) : normal, 0};
}
