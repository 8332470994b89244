/* Moving partials about. Nothing here depends on the fold. */
#include "kernels/folds/partial.h"

int partial_lanes(struct ir *ir, struct partial partial)
{
    return ir_type_of(ir, partial.parts[PART_REAL]).lanes;
}

struct partial partial_lane(struct ir *ir, struct partial partial, int lane)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (partial.parts[part])
            partial.parts[part] = ir_lane(ir, partial.parts[part], lane);
    return partial;
}

struct partial partial_select(struct ir *ir, ir_value condition, struct partial if_true,
                              struct partial if_false)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (if_true.parts[part])
            if_true.parts[part] =
                ir_select(ir, condition, if_true.parts[part], if_false.parts[part]);
    return if_true;
}

struct partial partial_variable(struct ir *ir, const char *name, struct partial initial)
{
    static const char *const suffixes[PART_COUNT] = {"", "_imaginary", "_tag", "_error",
                                                     "_imaginary_error"};
    for (int part = 0; part < PART_COUNT; part++) {
        if (!initial.parts[part])
            continue;
        const char *part_name = arena_format(ir_arena(ir), "%s%s", name, suffixes[part]);
        initial.parts[part] = ir_variable(ir, part_name, initial.parts[part]);
    }
    return initial;
}

struct partial partial_read(struct ir *ir, struct partial variable)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (variable.parts[part])
            variable.parts[part] = ir_read(ir, variable.parts[part]);
    return variable;
}

void partial_assign(struct ir *ir, struct partial variable, struct partial value)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (variable.parts[part])
            ir_assign(ir, variable.parts[part], value.parts[part]);
}

static bool takes_two_words(enum ir_kind kind)
{
    return kind == IR_I64 || kind == IR_U64 || kind == IR_F64;
}

struct words partial_to_words(struct ir *ir, struct partial partial)
{
    struct words words = {0};
    for (int part = 0; part < PART_COUNT; part++) {
        const ir_value value = partial.parts[part];
        if (!value)
            continue;
        const enum ir_kind kind = ir_type_of(ir, value).kind;
        if (takes_two_words(kind)) {
            const ir_value bits = ir_bitcast(ir, value, IR_U64);
            words.items[words.count++] = ir_convert(ir, bits, IR_U32);
            words.items[words.count++] =
                ir_convert(ir, ir_with(ir, IR_SHIFT_RIGHT, bits, 32), IR_U32);
        } else if (kind == IR_F32) {
            words.items[words.count++] = ir_bitcast(ir, value, IR_U32);
        } else {
            words.items[words.count++] = ir_convert(ir, value, IR_U32);
        }
    }
    return words;
}

struct partial partial_from_words(struct ir *ir, struct partial like, const struct words *words)
{
    const ir_value *word = words->items;
    for (int part = 0; part < PART_COUNT; part++) {
        if (!like.parts[part])
            continue;
        const enum ir_kind kind = ir_type_of(ir, like.parts[part]).kind;
        if (takes_two_words(kind)) {
            const ir_value low = ir_convert(ir, *word++, IR_U64);
            const ir_value high = ir_with(ir, IR_SHIFT_LEFT, ir_convert(ir, *word++, IR_U64), 32);
            like.parts[part] = ir_bitcast(ir, ir_binary(ir, IR_OR, low, high), kind);
        } else if (kind == IR_F32) {
            like.parts[part] = ir_bitcast(ir, *word++, kind);
        } else {
            like.parts[part] = ir_convert(ir, *word++, kind);
        }
    }
    return like;
}

static ir_value word_index(struct ir *ir, struct slot slot, int word)
{
    return ir_add(ir, slot.index, ir_with(ir, IR_MULTIPLY, slot.pitch, word));
}

struct partial partial_load(struct ir *ir, struct partial like, struct slot slot)
{
    struct words words = partial_to_words(ir, like);
    const int lanes = partial_lanes(ir, like);
    for (int word = 0; word < words.count; word++)
        words.items[word] = ir_load(ir, slot.memory, word_index(ir, slot, word), lanes, 0);
    return partial_from_words(ir, like, &words);
}

void partial_store(struct ir *ir, struct slot slot, struct partial partial)
{
    const struct words words = partial_to_words(ir, partial);
    for (int word = 0; word < words.count; word++)
        ir_store(ir, slot.memory, word_index(ir, slot, word), words.items[word], 0);
}
