/* Kernels, value numbering, and the instructions that have effects. values.c has the pure ones. */
#include "codegen/instruction.h"

#include <string.h>

/* ---- Kernels ---- */

static struct instruction *append(struct ir *ir, const struct instruction *wanted)
{
    struct instruction *added = arena_copy(ir->arena, wanted, sizeof *wanted);
    added->self = (ir_value)ir->instructions.count;
    added->block = has_trait(added, TRAIT_EVERYWHERE) ? 0 : ir->block;
    LIST_APPEND(ir->arena, ir->instructions, added);
    return added;
}

struct ir *ir_create(struct arena *arena, const char *name, int group_size)
{
    struct ir *ir = ARENA_NEW(arena, struct ir, 1);
    ir->arena = arena;
    ir->name = ir_identifier(arena, name);
    ir->group_size = group_size;
    ir->numbering.arena = ir->memos.arena = arena;
    if (group_size < 1)
        ir_fail(ir, "the work-group size is %d", group_size);
    append(ir, &(struct instruction){.opcode = OP_COMMENT, .is_open = true});
    return ir;
}

void ir_avoid_faults(struct ir *ir, unsigned faults)
{
    ir->faults = faults;
}

void ir_allow_registers(struct ir *ir, int registers)
{
    ir->registers = registers;
}

struct arena *ir_arena(const struct ir *ir)
{
    return ir->arena;
}

static struct instruction *look_up(const struct ir *ir, ir_value value)
{
    if (value == 0 || value >= ir->instructions.count)
        ir_fail(ir, "%u is not a value of this kernel", value);
    return instruction_at(ir, value);
}

struct ir_type ir_type_of(const struct ir *ir, ir_value value)
{
    const struct instruction *instruction = look_up(ir, value);
    return (struct ir_type){instruction->kind, instruction->lanes};
}

static const char *copy_text(struct ir *ir, const char *text)
{
    return text ? arena_copy(ir->arena, text, strlen(text) + 1) : NULL;
}

/* A shared value keeps its first name: a later one may be for what merely folded to it. */
ir_value ir_name(struct ir *ir, ir_value value, const char *name)
{
    struct instruction *instruction = look_up(ir, value);
    if (!instruction->name)
        instruction->name = copy_text(ir, name);
    return value;
}

/* ---- Value numbering ---- */

static bool is_in_scope(const struct ir *ir, const struct instruction *instruction)
{
    if (instruction->opcode == OP_FOR)
        return instruction->is_open;
    return instruction_at(ir, instruction->block)->is_open;
}

bool ir_can_use(const struct ir *ir, ir_value value)
{
    return is_in_scope(ir, look_up(ir, value));
}

void **ir_memo(struct ir *ir, const void *key, size_t bytes)
{
    return table_slot(&ir->memos, key, bytes);
}

struct instruction *ir_use(const struct ir *ir, ir_value value)
{
    struct instruction *instruction = look_up(ir, value);
    if (!is_in_scope(ir, instruction))
        ir_fail(ir, "value %u (%s) is used after the end of its block", value,
                instruction->name ? instruction->name : ir_opcodes[instruction->opcode].name);
    return instruction;
}

static bool is_repeatable(const struct ir *ir, const struct instruction *instruction)
{
    if (instruction->opcode != OP_LOAD)
        return has_trait(instruction, TRAIT_PURE);
    const struct instruction *memory = operand_of(ir, instruction, 0);
    return memory->opcode == OP_BUFFER && memory->detail == IR_READ_ONLY &&
           !(instruction->detail & IR_VOLATILE);
}

ir_value ir_emit(struct ir *ir, const struct instruction *wanted)
{
    if (ir->is_finished)
        ir_fail(ir, "%s comes after ir_finish()", ir_opcodes[wanted->opcode].name);
    for (int i = 0; i < wanted->operand_count; i++)
        ir_use(ir, wanted->operands[i]);
    if (!is_repeatable(ir, wanted)) {
        ir_check_types(ir, wanted);
        return append(ir, wanted)->self;
    }

    void **latest = table_slot(&ir->numbering, wanted, identity_bytes(wanted));
    if (!*latest || !is_in_scope(ir, *latest)) {
        ir_check_types(ir, wanted);
        *latest = append(ir, wanted);
    }
    return ((const struct instruction *)*latest)->self;
}

/* Ties the life of `follower` to that of `leader`, for ir_finish(). */
static ir_value follow(struct ir *ir, ir_value leader, ir_value follower)
{
    instruction_at(ir, follower)->next_follower = instruction_at(ir, leader)->first_follower;
    instruction_at(ir, leader)->first_follower = follower;
    return follower;
}

void ir_comment(struct ir *ir, const char *text)
{
    follow(ir, ir->block, EMIT(ir, OP_COMMENT, .name = copy_text(ir, text ? text : "")));
}

/* ---- Arguments and memories ---- */

ir_value ir_argument(struct ir *ir, enum ir_kind kind, const char *name, struct ir_binding binding)
{
    return EMIT(ir, OP_ARGUMENT, .kind = kind, .lanes = 1, .name = copy_text(ir, name),
                .binding = binding);
}

ir_value ir_buffer(struct ir *ir, enum ir_kind kind, enum ir_access access, const char *name,
                   struct ir_binding binding)
{
    return EMIT(ir, OP_BUFFER, .kind = kind, .lanes = 1, .detail = access,
                .name = copy_text(ir, name), .binding = binding);
}

static ir_value array(struct ir *ir, int opcode, enum ir_kind kind, int count, const char *name)
{
    if (count < 1)
        ir_fail(ir, "an array has %d elements", count);
    return EMIT(ir, opcode, .kind = kind, .lanes = 1, .bits = (uint64_t)count,
                .name = copy_text(ir, name));
}

ir_value ir_local_array(struct ir *ir, enum ir_kind kind, int count, const char *name)
{
    return array(ir, OP_LOCAL_ARRAY, kind, count, name);
}

ir_value ir_private_array(struct ir *ir, enum ir_kind kind, int count, const char *name)
{
    return array(ir, OP_PRIVATE_ARRAY, kind, count, name);
}

/* Flags that make no difference are dropped, so that they cannot tell equal kernels apart. */
static unsigned effective_flags(unsigned flags, int lanes)
{
    if (lanes == 1)
        return flags & (IR_VOLATILE | IR_SINGLE);
    return flags & IR_ALIGNED ? flags : flags & ~(unsigned)IR_STREAMING;
}

ir_value ir_load(struct ir *ir, ir_value memory, ir_value index, int lanes, unsigned flags)
{
    ir_check_lanes(ir, lanes);
    const enum ir_kind kind = ir_use(ir, memory)->kind;
    return EMIT(ir, OP_LOAD, .kind = kind == IR_F16 ? IR_F32 : kind, .lanes = lanes,
                .detail = effective_flags(flags & ~(unsigned)IR_STREAMING, lanes),
                OPERANDS(memory, index));
}

void ir_store(struct ir *ir, ir_value memory, ir_value index, ir_value value, unsigned flags)
{
    const struct instruction *stored = ir_use(ir, value);
    if (stored->opcode == OP_WIDEN_HALF && ir_use(ir, memory)->kind == IR_F16 &&
        operand_of(ir, stored, 0)->opcode == OP_NARROW_HALF)
        value = operand_of(ir, stored, 0)->operands[0]; /* the store itself rounds */
    const unsigned kept = effective_flags(flags, stored->lanes);
    follow(ir, memory, EMIT(ir, OP_STORE, .detail = kept, OPERANDS(memory, index, value)));
}

ir_value ir_atomic(struct ir *ir, enum ir_op op, ir_value memory, ir_value index, ir_value value)
{
    const enum ir_kind kind = ir_use(ir, memory)->kind;
    return follow(ir, memory,
                  EMIT(ir, OP_ATOMIC, .kind = kind, .lanes = 1, .detail = op,
                       OPERANDS(memory, index, value)));
}

void ir_prefetch(struct ir *ir, ir_value buffer, ir_value index)
{
    EMIT(ir, OP_PREFETCH, OPERANDS(buffer, index));
}

void ir_barrier(struct ir *ir)
{
    EMIT(ir, OP_BARRIER, .detail = false);
}

void ir_global_barrier(struct ir *ir)
{
    EMIT(ir, OP_BARRIER, .detail = true);
}

void ir_fence(struct ir *ir)
{
    EMIT(ir, OP_FENCE);
}

/* ---- Only with PTX ---- */

ir_value ir_saturate(struct ir *ir, ir_value value)
{
    return EMIT(ir, OP_SATURATE, .kind = IR_I32, .lanes = 1, OPERANDS(value));
}

ir_value ir_warp_shuffle(struct ir *ir, enum ir_warp_mode mode, ir_value value, ir_value place)
{
    const enum ir_kind kind = ir_use(ir, value)->kind;
    const ir_value bits = ir_bitcast(ir, value, IR_U32);
    const ir_value source = ir_convert(ir, place, IR_U32);
    const ir_value received = EMIT(ir, OP_WARP_SHUFFLE, .kind = IR_U32, .lanes = 1, .detail = mode,
                                   OPERANDS(bits, source));
    return ir_bitcast(ir, received, kind);
}

ir_value ir_warp_ballot(struct ir *ir, ir_value condition)
{
    return EMIT(ir, OP_WARP_BALLOT, .kind = IR_U32, .lanes = 1, OPERANDS(condition));
}

/* ---- Variables ---- */

ir_value ir_variable(struct ir *ir, const char *name, ir_value initial)
{
    const struct instruction *first = ir_use(ir, initial);
    return EMIT(ir, OP_VARIABLE, .kind = first->kind, .lanes = first->lanes, OPERANDS(initial),
                .name = copy_text(ir, name));
}

/* A read from an outer block cannot be shared: a loop may assign the variable further down. */
ir_value ir_read(struct ir *ir, ir_value variable)
{
    struct instruction *place = ir_use(ir, variable);
    if (!place->latest_read || instruction_at(ir, place->latest_read)->block != ir->block)
        place->latest_read =
            EMIT(ir, OP_READ, .kind = place->kind, .lanes = place->lanes, OPERANDS(variable));
    return place->latest_read;
}

void ir_assign(struct ir *ir, ir_value variable, ir_value value)
{
    struct instruction *place = ir_use(ir, variable);
    const ir_value widened = ir_splat(ir, value, place->lanes);
    follow(ir, variable, EMIT(ir, OP_ASSIGN, OPERANDS(variable, widened)));
    place->latest_read = 0;
}

/* ---- Control ---- */

static ir_value enter(struct ir *ir, ir_value block)
{
    instruction_at(ir, block)->is_open = true;
    ir->block = block;
    return block;
}

void ir_if(struct ir *ir, ir_value condition)
{
    enter(ir, EMIT(ir, OP_IF, OPERANDS(condition)));
}

void ir_else(struct ir *ir)
{
    struct instruction *block = instruction_at(ir, ir->block);
    if (block->opcode != OP_IF)
        ir_fail(ir, "an else has no if");
    block->is_open = false;
    enter(ir, EMIT(ir, OP_ELSE));
}

ir_value ir_for(struct ir *ir, const char *name, ir_value start, ir_value limit, ir_value step)
{
    return enter(ir, EMIT(ir, OP_FOR, .kind = ir_use(ir, start)->kind, .lanes = 1,
                          OPERANDS(start, limit, step), .name = copy_text(ir, name)));
}

void ir_loop(struct ir *ir)
{
    enter(ir, EMIT(ir, OP_LOOP));
}

void ir_break_if(struct ir *ir, ir_value condition)
{
    const ir_value loop = innermost_loop(ir, ir->block);
    if (!loop)
        ir_fail(ir, "a break has no loop");
    follow(ir, loop, EMIT(ir, OP_BREAK_IF, OPERANDS(condition)));
}

void ir_end(struct ir *ir)
{
    if (!ir->block)
        ir_fail(ir, "an end has no block");
    struct instruction *block = instruction_at(ir, ir->block);
    block->is_open = false;
    if (block->opcode == OP_ELSE)
        ir->block = block->block;
    follow(ir, ir->block, EMIT(ir, OP_END));
    ir->block = instruction_at(ir, ir->block)->block;
}
