/* The rules of the IR. The builder checks types as it goes, so that a mistake is reported from the
 * call that made it. The printers check everything again, since drivers crash on bad code. */
#include "codegen/instruction.h"
#include "support/integers.h"

#include <stdarg.h>
#include <stdio.h>

void ir_fail(const struct ir *ir, const char *format, ...)
{
    char cause[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    arena_abandon(ir->arena, error_set(KILN_ERROR_INTERNAL, "internal error in kernel %s: %s",
                                       ir->name, cause));
}

void ir_check_kind(const struct ir *ir, enum ir_kind kind)
{
    if (kind == IR_F16)
        ir_fail(ir, "half is only for buffers");
    if ((unsigned)kind > IR_F64)
        ir_fail(ir, "there is no kind %d", kind);
}

void ir_check_lanes(const struct ir *ir, int lanes)
{
    if (lanes < 1 || lanes > IR_MAX_LANES || !is_power_of_two(lanes))
        ir_fail(ir, "no vector has %d lanes", lanes);
}

/* ---- Types. Each rule gives what is wrong, or NULL. ---- */

static bool same_type(const struct instruction *a, const struct instruction *b)
{
    return a->kind == b->kind && a->lanes == b->lanes;
}

static bool is_scalar_bool(const struct instruction *value)
{
    return value->kind == IR_BOOL && value->lanes == 1;
}

static bool is_scalar_integer(const struct instruction *value)
{
    return is_integer(value) && value->lanes == 1;
}

static bool is_place(const struct instruction *operand)
{
    return has_trait(operand, TRAIT_MEMORY) || operand->opcode == OP_VARIABLE;
}

static const char *operand_fault(const struct ir *ir, const struct instruction *user)
{
    const int opcode = user->opcode;
    const bool takes_memory =
        opcode == OP_LOAD || opcode == OP_STORE || opcode == OP_ATOMIC || opcode == OP_PREFETCH;
    const bool takes_variable = opcode == OP_READ || opcode == OP_ASSIGN;
    if (takes_memory && !has_trait(operand_of(ir, user, 0), TRAIT_MEMORY))
        return "needs a buffer or an array";
    if (takes_variable && operand_of(ir, user, 0)->opcode != OP_VARIABLE)
        return "needs a variable";
    for (int i = takes_memory || takes_variable; i < user->operand_count; i++) {
        if (is_place(operand_of(ir, user, i)) || operand_of(ir, user, i)->lanes == 0)
            return "needs values: a variable must be read, and a memory loaded";
    }
    return NULL;
}

static const char *operation_fault(const struct ir *ir, const struct instruction *operation)
{
    const struct instruction *first = operand_of(ir, operation, 0);
    for (int i = 1; i < operation->operand_count; i++) {
        if (!same_type(first, operand_of(ir, operation, i)))
            return "needs operands of one type";
    }
    if (!ir_opcodes[operation->opcode].spellings[family_of(first)].opencl_c)
        return "does not take this kind";
    return NULL;
}

static const char *atomic_fault(const struct ir *ir, const struct instruction *atomic)
{
    const uint32_t op = atomic->detail;
    if (op != IR_ADD && op != IR_MINIMUM && op != IR_MAXIMUM && op != IR_OR)
        return "needs add, minimum, maximum or or";
    if (!is_scalar_integer(operand_of(ir, atomic, 2)) || bytes_of(atomic) != 4)
        return "needs a 32-bit integer";
    return operand_of(ir, atomic, 0)->opcode == OP_PRIVATE_ARRAY ? "needs shared memory" : NULL;
}

static const char *access_fault(const struct ir *ir, const struct instruction *access)
{
    const struct instruction *memory = operand_of(ir, access, 0);
    const bool loads = access->opcode == OP_LOAD;
    const struct instruction *value = loads ? access : operand_of(ir, access, 2);
    if (!is_scalar_integer(operand_of(ir, access, 1)))
        return "needs a scalar integer for its index";
    if (value->kind != (memory->kind == IR_F16 ? IR_F32 : memory->kind))
        return "needs a value of the memory's kind";
    if (memory->opcode == OP_BUFFER && memory->detail == (loads ? IR_WRITE_ONLY : IR_READ_ONLY))
        return loads ? "reads a write-only buffer" : "writes a read-only buffer";
    if (access->opcode == OP_ATOMIC)
        return atomic_fault(ir, access);
    if (access->detail & IR_VOLATILE && (value->lanes > 1 || memory->kind == IR_F16))
        return "cannot be volatile with a vector or a half";
    return NULL;
}

/* Every operand is a scalar of the instruction's own kind. */
static const char *scalars_fault(const struct ir *ir, const struct instruction *user)
{
    for (int i = 0; i < user->operand_count; i++) {
        if (operand_of(ir, user, i)->kind != user->kind || operand_of(ir, user, i)->lanes != 1)
            return "needs scalars of one kind";
    }
    return NULL;
}

static const char *unless(bool holds, const char *fault)
{
    return holds ? NULL : fault;
}

static const char *type_fault(const struct ir *ir, const struct instruction *instruction)
{
    const struct instruction *first = operand_of(ir, instruction, 0);
    switch (instruction->opcode) {
    case OP_ARGUMENT:
    case OP_BUFFER:
    case OP_LOCAL_ARRAY:
    case OP_PRIVATE_ARRAY:
        return unless(instruction->kind != IR_BOOL, "cannot hold bools");
    case OP_LOCAL_ID:
    case OP_GROUP_ID:
        return unless(is_integer(instruction), "needs an integer kind");
    case OP_SELECT:
        return unless(first->lanes == 1 || first->lanes == instruction->lanes,
                      "needs a condition for every lane, or one for all");
    case OP_NARROW_HALF:
        return unless(first->kind == IR_F32, "needs floats");
    case OP_SATURATE:
        return unless(first->kind == IR_F32 && first->lanes == 1, "needs a scalar float");
    case OP_WIDEN_HALF:
        return unless(first->kind == IR_U16, "needs the bits of halves");
    case OP_ANY:
    case OP_ALL:
        return unless(first->kind == IR_BOOL, "needs bools");
    case OP_SPLAT:
    case OP_VECTOR:
    case OP_WARP_SHUFFLE:
        return scalars_fault(ir, instruction);
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
        return access_fault(ir, instruction);
    case OP_PREFETCH:
        return unless(first->opcode == OP_BUFFER &&
                          is_scalar_integer(operand_of(ir, instruction, 1)),
                      "needs a buffer and a scalar integer");
    case OP_ASSIGN:
        return unless(same_type(first, operand_of(ir, instruction, 1)),
                      "needs a value of the variable's type");
    case OP_IF:
    case OP_BREAK_IF:
    case OP_WARP_BALLOT:
        return unless(is_scalar_bool(first), "needs a scalar bool");
    case OP_FOR:
        return is_integer(instruction) ? scalars_fault(ir, instruction) : "needs integers";
    default:
        return instruction->opcode < IR_OP_COUNT ? operation_fault(ir, instruction) : NULL;
    }
}

/* "store(float out, int, double4)" */
static const char *describe(const struct ir *ir, const struct instruction *instruction)
{
    const char *operands = "";
    for (int i = 0; i < instruction->operand_count; i++) {
        const struct instruction *operand = operand_of(ir, instruction, i);
        operands =
            arena_format(ir->arena, "%s%s%s%.0d%s%s", operands, i > 0 ? ", " : "",
                         ir_kinds[operand->kind].name, operand->lanes > 1 ? operand->lanes : 0,
                         operand->name ? " " : "", operand->name ? operand->name : "");
    }
    return arena_format(ir->arena, "%s(%s)", ir_opcodes[instruction->opcode].name, operands);
}

void ir_check_types(const struct ir *ir, const struct instruction *instruction)
{
    if (instruction->opcode != OP_BUFFER || instruction->kind != IR_F16)
        ir_check_kind(ir, instruction->kind);
    const char *fault = operand_fault(ir, instruction);
    if (!fault)
        fault = type_fault(ir, instruction);
    if (fault)
        ir_fail(ir, "%s %s", describe(ir, instruction), fault);
}

/* ---- Structure ---- */

static void verify_operands(const struct ir *ir, const struct instruction *user,
                            const bool *is_open)
{
    for (int i = 0; i < user->operand_count; i++) {
        const struct instruction *operand = operand_of(ir, user, i);
        const ir_value scope = operand->opcode == OP_FOR ? operand->self : operand->block;
        if (!operand->is_live || operand->self >= user->self || !is_open[scope])
            ir_fail(ir, "operand %d of %s is not in scope", i, describe(ir, user));
    }
}

void ir_verify(const struct ir *ir)
{
    if (!ir->is_finished)
        ir_fail(ir, "it is printed before ir_finish()");
    bool *is_open = ARENA_NEW(ir->arena, bool, ir->instructions.count);
    is_open[0] = true;
    ir_value block = 0;
    for (size_t i = 0; i < ir->program.count; i++) {
        const struct instruction *instruction = ir->program.items[i];
        ir_check_types(ir, instruction);
        verify_operands(ir, instruction, is_open);

        if (instruction->opcode == OP_ELSE || instruction->opcode == OP_END)
            is_open[block] = false;
        else if (instruction->block != block)
            ir_fail(ir, "%s lies outside its block", describe(ir, instruction));
        if (instruction->opcode == OP_END)
            block = instruction_at(ir, instruction->block)->block;
        if (has_trait(instruction, TRAIT_OPENS_BLOCK))
            block = instruction->self;
        is_open[block] = true;
    }
    if (block != 0)
        ir_fail(ir, "a block has no end");
}
