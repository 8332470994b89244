/* The OpenCL C for an access to memory. */
#include "codegen/opencl_c_text.h"
#include "support/integers.h"

struct access {
    const struct instruction *memory;
    int lanes;
    unsigned flags;
    const char *name;
    const char *index;
    struct expression address;
    struct expression element;
};

/* Whether the terms of the index are added to the pointer one by one. On the way it may leave the
 * buffer, which a CPU's flat addresses allow. */
static bool adds_in_turn(const struct c_printer *printer, const struct instruction *access)
{
    return printer->ir->faults & FAULT_VECTORISED_INDICES &&
           operand_of(printer->ir, access, 0)->opcode == OP_BUFFER &&
           family_of(operand_of(printer->ir, access, 1)) == FAMILY_SIGNED &&
           operand(printer, access, 1).precedence == PRECEDENCE_SUM;
}

static struct access access_of(const struct c_printer *printer,
                               const struct instruction *instruction, int lanes)
{
    const struct expression memory = operand(printer, instruction, 0);
    const struct expression index = operand(printer, instruction, 1);
    int64_t constant = 1;
    ir_is_constant(printer->ir, instruction->operands[1], &constant);
    struct access access = {
        .memory = operand_of(printer->ir, instruction, 0),
        .lanes = lanes,
        .flags = instruction->detail,
        .name = memory.text,
        .index = index.text,
        .address = constant == 0 ? memory : c_joined(printer, memory, "+", PRECEDENCE_SUM, index),
        .element = CALL(printer, "%s[%s]", memory.text, index.text),
    };
    if (adds_in_turn(printer, instruction)) {
        access.address = WRITTEN(printer, PRECEDENCE_SUM, "%s + %s", memory.text, index.text);
        access.element = WRITTEN(printer, PRECEDENCE_PREFIX, "*(%s)", access.address.text);
    }
    return access;
}

/* The same bytes as 32-bit words, which a GPU moves in one access; NULL if they are too few. */
static const char *as_words(const struct c_printer *printer, struct access access)
{
    const int bytes = bytes_of(access.memory) * access.lanes;
    return bytes >= 4 ? type_name(printer, IR_U32, bytes / 4) : NULL;
}

static bool moves_as_words(const struct c_printer *printer, struct access access)
{
    return bytes_of(access.memory) < 4 && as_words(printer, access);
}

/* The words of such an access. Two or four are kept together. */
static const char *whole_words(struct c_printer *printer, struct access access, const char *words)
{
    const int count = bytes_of(access.memory) * access.lanes / 4;
    if ((count != 2 && count != 4) || access.flags & IR_STREAMING)
        return words;
    return arena_format(printer->arena, "%s%d(%s)", c_helper(printer, HELPER_WORDS), count, words);
}

/* For an access that is aligned or volatile. */
static const char *pointer(const struct c_printer *printer, struct access access,
                           const char *qualifier)
{
    const char *type = moves_as_words(printer, access)
                           ? as_words(printer, access)
                           : type_name(printer, access.memory->kind, access.lanes);
    return arena_format(printer->arena, "(%s %s%s%s *)%s", c_address_space(access.memory),
                        qualifier, access.flags & (IR_VOLATILE | IR_SINGLE) ? "volatile " : "",
                        type, within(printer, access.address, PRECEDENCE_PREFIX));
}

void c_mend_half_conversions(struct c_printer *printer, int lanes)
{
    if (lanes == 1)
        c_helper(printer, HELPER_SINGLE_HALF);
    if (lanes >= 8)
        c_helper(printer, lanes == 8 ? HELPER_EIGHT_HALVES : HELPER_SIXTEEN_HALVES);
}

static struct expression load_halves(struct c_printer *printer, struct access access)
{
    c_mend_half_conversions(printer, access.lanes);
    if (access.lanes == 1)
        return CALL(printer, "vload_half(%s, %s)", access.index, access.name);
    if (!(access.flags & IR_ALIGNED))
        return CALL(printer, "%s(%d, %s)", c_helper(printer, HELPER_LOAD_ODD_HALVES), access.lanes,
                    access.address.text);
    return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_LOAD_HALVES), access.lanes,
                as_words(printer, access), access.address.text);
}

struct expression c_load(struct c_printer *printer, const struct instruction *instruction)
{
    const struct access access = access_of(printer, instruction, instruction->lanes);
    if (access.memory->kind == IR_F16)
        return load_halves(printer, access);
    if (!access.flags && access.lanes == 1)
        return access.element;
    if (!access.flags)
        return CALL(printer, "%s(%d, %s)", c_helper(printer, HELPER_LOAD), access.lanes,
                    access.address.text);
    const struct expression loaded =
        WRITTEN(printer, PRECEDENCE_PREFIX, "*%s", pointer(printer, access, "const "));
    if (!moves_as_words(printer, access))
        return loaded;
    return CALL(printer, "as_%s(%s)", c_type(printer, instruction, 0),
                whole_words(printer, access, loaded.text));
}

static struct expression store_halves(struct c_printer *printer, struct access access,
                                      const char *value)
{
    c_mend_half_conversions(printer, access.lanes);
    if (access.lanes == 1)
        return CALL(printer, "vstore_half(%s, %s, %s)", value, access.index, access.name);
    if (!(access.flags & IR_ALIGNED))
        return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_STORE_ODD_HALVES),
                    access.lanes, access.address.text, value);
    return CALL(printer, "%s(%d, %s, %s, %s)", c_helper(printer, HELPER_STORE_HALVES), access.lanes,
                as_words(printer, access), access.address.text, value);
}

struct expression c_store(struct c_printer *printer, const struct instruction *instruction)
{
    const int lanes = operand_of(printer->ir, instruction, 2)->lanes;
    const struct access access = access_of(printer, instruction, lanes);
    const char *value = operand(printer, instruction, 2).text;
    if (access.memory->kind == IR_F16)
        return store_halves(printer, access, value);
    if (!access.flags && lanes == 1)
        return CALL(printer, "%s = %s", access.element.text, value);
    if (!access.flags)
        return CALL(printer, "%s(%d, %s, %s)", c_helper(printer, HELPER_STORE), lanes,
                    access.address.text, value);
    const char *address = pointer(printer, access, "");
    if (moves_as_words(printer, access))
        value = whole_words(printer, access,
                            CALL(printer, "as_%s(%s)", as_words(printer, access), value).text);
    if (access.flags & IR_STREAMING)
        return CALL(printer, "%s(%s, %s)", c_helper(printer, HELPER_STREAM), address, value);
    return CALL(printer, "*%s = %s", address, value);
}

struct expression c_atomic(const struct c_printer *printer, const struct instruction *instruction)
{
    static const char *const names[] = {
        [IR_ADD] = "add", [IR_MINIMUM] = "min", [IR_MAXIMUM] = "max", [IR_OR] = "or"};
    return CALL(printer, "atomic_%s(%s, %s)", names[instruction->detail],
                access_of(printer, instruction, 1).address.text,
                operand(printer, instruction, 2).text);
}

struct expression c_prefetch(struct c_printer *printer, const struct instruction *instruction)
{
    return CALL(printer, "%s(%s)", c_helper(printer, HELPER_PREFETCH),
                access_of(printer, instruction, 1).address.text);
}
