/* Finds the live instructions, and sums a kernel up in its parameters and its key. */
#include "codegen/instruction.h"
#include "support/integers.h"

#include <string.h>

/* ---- Dead code ----
 * What the outside can see is live. So is whatever a live instruction needs: its operands, its
 * block and its followers. A sum that only feeds itself goes, and then so does its loop. */

static bool is_visible(const struct ir *ir, const struct instruction *instruction)
{
    switch (instruction->opcode) {
    case OP_STORE:
    case OP_ATOMIC:
    case OP_PREFETCH:
        return operand_of(ir, instruction, 0)->opcode == OP_BUFFER;
    case OP_LOAD:
        return instruction->detail & IR_VOLATILE;
    default:
        return instruction->opcode == OP_BARRIER || instruction->opcode == OP_FENCE;
    }
}

struct marking {
    struct ir *ir;
    ir_value *pending;
    size_t pending_count;
};

static void mark(struct marking *marking, ir_value value)
{
    struct instruction *instruction = instruction_at(marking->ir, value);
    if (!instruction->is_live)
        marking->pending[marking->pending_count++] = value;
    instruction->is_live = true;
}

static void mark_live(struct ir *ir)
{
    struct marking marking = {ir, ARENA_NEW(ir->arena, ir_value, ir->instructions.count), 0};
    mark(&marking, 0);
    for (ir_value value = 1; value < ir->instructions.count; value++) {
        if (is_visible(ir, instruction_at(ir, value)))
            mark(&marking, value);
    }
    while (marking.pending_count > 0) {
        const struct instruction *live =
            instruction_at(ir, marking.pending[--marking.pending_count]);
        mark(&marking, live->block);
        for (int i = 0; i < live->operand_count; i++)
            mark(&marking, live->operands[i]);
        for (ir_value next = live->first_follower; next;
             next = instruction_at(ir, next)->next_follower)
            mark(&marking, next);
    }
}

/* ---- The key ----
 * The identity of each live instruction, with operands numbered afresh. A constant is written
 * where it is first used, so that dead code leaves no trace. Names and comments are left out. */

struct key {
    char *bytes;
    size_t length;
    ir_value *numbers; /* by value; 0 until it is written */
    ir_value count;
};

static void write_bytes(struct key *key, const void *data, size_t bytes)
{
    memcpy(key->bytes + key->length, data, bytes);
    key->length += bytes;
}

static void write_instruction(struct key *key, const struct ir *ir,
                              const struct instruction *instruction)
{
    ir_value operands[IR_MAX_LANES];
    for (int i = 0; i < instruction->operand_count; i++) {
        if (!key->numbers[instruction->operands[i]])
            write_instruction(key, ir, operand_of(ir, instruction, i));
        operands[i] = key->numbers[instruction->operands[i]];
    }
    write_bytes(key, instruction, offsetof(struct instruction, bits));
    if (has_trait(instruction, TRAIT_EVERYWHERE))
        write_bytes(key, &instruction->bits, sizeof instruction->bits);
    if (instruction->opcode == OP_SHUFFLE)
        write_bytes(key, instruction->picks, instruction->lanes);
    write_bytes(key, operands, instruction->operand_count * sizeof *operands);
    key->numbers[instruction->self] = ++key->count;
}

static void add_key(struct ir_summary *summary, const struct ir *ir)
{
    size_t most_bytes = 0;
    for (size_t i = 0; i < ir->program.count; i++)
        most_bytes += identity_bytes(ir->program.items[i]);
    const size_t name_bytes = strlen(ir->name) + 1;
    const int sizes[] = {ir->group_size, ir->registers};
    struct key key = {
        .bytes = arena_allocate(ir->arena, name_bytes + sizeof sizes + most_bytes),
        .numbers = ARENA_NEW(ir->arena, ir_value, ir->instructions.count),
    };
    write_bytes(&key, ir->name, name_bytes);
    write_bytes(&key, sizes, sizeof sizes);
    for (size_t i = 0; i < ir->program.count; i++) {
        const struct instruction *instruction = ir->program.items[i];
        if (instruction->opcode != OP_CONSTANT && instruction->opcode != OP_COMMENT)
            write_instruction(&key, ir, instruction);
    }
    summary->key = key.bytes;
    summary->key_bytes = key.length;
}

/* ---- Facts for the printers ---- */

static void note_access(struct ir *ir, const struct instruction *access, int lanes)
{
    struct instruction *memory = operand_of(ir, access, 0);
    const int bytes = bytes_of(memory) * (access->detail & IR_ALIGNED ? lanes : 1);
    memory->alignment = (int)larger(memory->alignment, bytes);
}

static void note_facts(struct ir *ir, const struct instruction *instruction)
{
    if (is_parameter(instruction))
        LIST_APPEND(ir->arena, ir->parameters, instruction);
    ir->widest_bytes = (int)larger(ir->widest_bytes, instruction->lanes * bytes_of(instruction));
    if (instruction->kind == IR_F64)
        ir->has_float64 = true;
    if (instruction->opcode == OP_FENCE ||
        (instruction->opcode == OP_BARRIER && instruction->detail))
        ir->shares_writes = true;
    if (instruction->opcode == OP_LOAD)
        note_access(ir, instruction, instruction->lanes);
    if (instruction->opcode == OP_STORE)
        note_access(ir, instruction, operand_of(ir, instruction, 2)->lanes);
}

static void add_to_program(struct ir *ir, bool everywhere)
{
    for (ir_value value = 1; value < ir->instructions.count; value++) {
        const struct instruction *instruction = instruction_at(ir, value);
        if (instruction->is_live && has_trait(instruction, TRAIT_EVERYWHERE) == everywhere) {
            LIST_APPEND(ir->arena, ir->program, instruction);
            note_facts(ir, instruction);
        }
    }
}

static struct ir_parameter as_parameter(const struct instruction *instruction)
{
    const bool is_buffer = instruction->opcode == OP_BUFFER;
    return (struct ir_parameter){
        .is_buffer = is_buffer,
        .access = (enum ir_access)instruction->detail,
        .bytes = is_buffer ? 0 : bytes_of(instruction),
        .binding = instruction->binding,
    };
}

struct ir_summary ir_finish(struct ir *ir)
{
    if (ir->is_finished)
        ir_fail(ir, "it is finished twice");
    if (ir->block != 0)
        ir_fail(ir, "%s has no end", ir_opcodes[instruction_at(ir, ir->block)->opcode].name);
    ir->is_finished = true;
    mark_live(ir);
    add_to_program(ir, true);
    add_to_program(ir, false);

    struct ir_parameter *parameters =
        ARENA_NEW(ir->arena, struct ir_parameter, ir->parameters.count);
    for (size_t i = 0; i < ir->parameters.count; i++)
        parameters[i] = as_parameter(ir->parameters.items[i]);
    struct ir_summary summary = {
        .name = ir->name,
        .group_size = ir->group_size,
        .registers = ir->registers,
        .parameter_count = (int)ir->parameters.count,
        .parameters = parameters,
    };
    add_key(&summary, ir);
    return summary;
}
