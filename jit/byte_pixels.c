/* Pixels of three or four bytes on a CPU, by way of a word for each. It shuffles only 16 bytes at a
 * time, but shifts a whole register of words. */
#include "jit/memory.h"

#include "support/integers.h"

static ir_value joined(struct ir *ir, ir_value low, ir_value high)
{
    return ir_take_lanes(ir, low, high, 0, 2 * ir_type_of(ir, low).lanes);
}

static bool has_pixels_of_bytes(const struct emitter *emitter, const struct site *site,
                                struct motion motion)
{
    return site->vertex->head.dtype == KILN_UINT8 && emitter->position.lanes == IR_MAX_LANES &&
           motion.is_even && motion.step >= 3 && motion.step <= 4;
}

/* Narrowing the words again costs as much as they save, unless they needed no shuffle or AVX-512
 * narrows them, and they are not joined again. */
bool suits_words(struct emitter *emitter, const struct site *site, struct motion motion)
{
    struct lowering *lowering = emitter->lowering;
    if (lowering->job.target->is_gpu || !has_pixels_of_bytes(emitter, site, motion))
        return false;
    const bool narrows_cheaply = motion.step == 4 || has_wide_vectors(lowering->job.target);
    return survey_of(lowering, JOB_EVERYTHING)->widest_bytes > 1 ||
           (narrows_cheaply && !(lowering->has_fields && lowering->stage->form == FORM_MAP));
}

/* The IR shares the words among channels. */
struct element load_channel(struct emitter *emitter, const struct site *site, ir_value first,
                            int depth, ir_value channel)
{
    struct ir *ir = emitter->ir;
    ir_value quarters[4];
    for (int quarter = 0; quarter < 4; quarter++) {
        const int wanted = 4 * depth * quarter;
        const int start = (int)smaller(wanted, IR_MAX_LANES * (depth - 1));
        int picks[IR_MAX_LANES];
        for (int byte = 0; byte < IR_MAX_LANES; byte++)
            picks[byte] = wanted - start + byte / 4 * depth + (int)smaller(byte % 4, depth - 1);
        const ir_value bytes =
            ir_load(ir, site->buffer.memory, ir_with(ir, IR_ADD, first, start), IR_MAX_LANES, 0);
        quarters[quarter] =
            ir_bitcast(ir, ir_shuffle(ir, bytes, bytes, picks, IR_MAX_LANES), IR_U32);
    }
    const ir_value words =
        joined(ir, joined(ir, quarters[0], quarters[1]), joined(ir, quarters[2], quarters[3]));
    const ir_value shifted =
        ir_binary(ir, IR_SHIFT_RIGHT, words, ir_with(ir, IR_MULTIPLY, channel, 8));
    return (struct element){KILN_UINT8, .real = ir_convert(ir, shifted, IR_U8)};
}

struct element load_named_channel(struct emitter *emitter, struct site site, struct motion motion)
{
    struct index_pool *pool = &emitter->lowering->indexes;
    const struct index *index = site.index;
    if (!has_pixels_of_bytes(emitter, &site, motion) || motion.step != 4)
        return (struct element){0};
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        if (part->atom->kind != ATOM_DATA || part->factor != 1 || part->atom->bound != motion.step)
            continue;
        const struct index *channel = index_of_atom(pool, *part->atom);
        site.index = index_add(pool, index, -1, channel);
        emitter->lowering->has_named_channels = true;
        const ir_value number = emit_index(emitter, channel, 0, NULL, NULL);
        return load_channel(emitter, &site, address_in_lane(emitter, &site, 0), (int)motion.step,
                            ir_convert(emitter->ir, number, IR_U32));
    }
    return (struct element){0};
}

/* A compiler sees that the bytes were words a moment before. */
struct element interleaved_in_words(struct ir *ir, const struct element *fields, int part)
{
    ir_value words = ir_integer(ir, IR_U32, 0);
    for (int field = 0; field < 4; field++) {
        const ir_value bytes = ir_convert(ir, fields[field].real, IR_U32);
        words = ir_binary(ir, IR_OR, words, ir_with(ir, IR_SHIFT_LEFT, bytes, 8L * field));
    }
    const ir_value quarter = ir_take_lanes(ir, words, 0, 4 * part, 4);
    return (struct element){KILN_UINT8, .real = ir_bitcast(ir, quarter, IR_U8)};
}
