/* The SPIR-V printer's state, and the short words for instructions, types and constants that
 * spirv.c is written in. */
#ifndef CODEGEN_SPIRV_H
#define CODEGEN_SPIRV_H

#include "codegen/instruction.h"
#include "codegen/spirv_module.h"

/* What an if or a loop needs to remember until its end. */
struct control {
    spirv_id exit;    /* the label after it; for an if, until an else comes */
    spirv_id top;     /* a loop's first label */
    spirv_id counter; /* a for's variable */
};

struct printer {
    const struct ir *ir;
    struct module module;
    spirv_id *ids;            /* by value; a memory's is a pointer to its first element */
    struct control *controls; /* by block */
    spirv_id functions;       /* the set of OpenCL's built-in functions */
    spirv_id built_ins[2];    /* the variables that hold the local and the group id */
};

static inline spirv_id compute(struct printer *printer, SpvOp op, spirv_id type,
                               struct words operands)
{
    return module_define(&printer->module, SECTION_BODY, op, type, operands);
}

static inline void perform(struct printer *printer, SpvOp op, struct words operands)
{
    module_write(&printer->module, SECTION_BODY, op, operands);
}

static inline void decorate(struct printer *printer, struct words operands)
{
    module_write(&printer->module, SECTION_DECORATIONS, SpvOpDecorate, operands);
}

static inline spirv_id named(struct printer *printer, spirv_id id, const char *name)
{
    module_write_text(&printer->module, SECTION_NAMES, SpvOpName, WORDS(id), name, NO_WORDS);
    return id;
}

static inline const char *name_of(const struct printer *printer, const struct instruction *value)
{
    return ir_identifier(printer->ir->arena,
                         value->name ? value->name : ir_opcodes[value->opcode].name);
}

static inline spirv_id operand(const struct printer *printer, const struct instruction *user,
                               int number)
{
    return printer->ids[user->operands[number]];
}

/* ---- Types and constants ---- */

static inline spirv_id scalar_type(struct printer *printer, enum ir_kind kind)
{
    static const SpvCapability capabilities[] = {
        [IR_I8] = SpvCapabilityInt8,           [IR_U8] = SpvCapabilityInt8,
        [IR_I16] = SpvCapabilityInt16,         [IR_U16] = SpvCapabilityInt16,
        [IR_I64] = SpvCapabilityInt64,         [IR_U64] = SpvCapabilityInt64,
        [IR_F16] = SpvCapabilityFloat16Buffer, [IR_F64] = SpvCapabilityFloat64,
    };
    if (capabilities[kind])
        module_require(&printer->module, capabilities[kind]);
    const uint32_t bits = 8 * ir_kinds[kind].bytes;
    if (kind == IR_BOOL)
        return module_declare(&printer->module, SpvOpTypeBool, 0, NO_WORDS);
    if (ir_kinds[kind].family == FAMILY_FLOAT)
        return module_declare(&printer->module, SpvOpTypeFloat, 0, WORDS(bits));
    return module_declare(&printer->module, SpvOpTypeInt, 0, WORDS(bits, false));
}

static inline spirv_id vector_type(struct printer *printer, enum ir_kind kind, int lanes)
{
    const spirv_id scalar = scalar_type(printer, kind);
    if (lanes == 1)
        return scalar;
    if (lanes > 4)
        module_require(&printer->module, SpvCapabilityVector16);
    return module_declare(&printer->module, SpvOpTypeVector, 0, WORDS(scalar, lanes));
}

static inline spirv_id type_of(struct printer *printer, const struct instruction *value)
{
    return vector_type(printer, value->kind, value->lanes);
}

static inline spirv_id void_type(struct printer *printer)
{
    return module_declare(&printer->module, SpvOpTypeVoid, 0, NO_WORDS);
}

static inline spirv_id pointer_type(struct printer *printer, SpvStorageClass storage,
                                    spirv_id target)
{
    return module_declare(&printer->module, SpvOpTypePointer, 0, WORDS(storage, target));
}

static inline SpvStorageClass storage_of(const struct instruction *memory)
{
    if (memory->opcode == OP_BUFFER)
        return SpvStorageClassCrossWorkgroup;
    return memory->opcode == OP_LOCAL_ARRAY ? SpvStorageClassWorkgroup : SpvStorageClassFunction;
}

static inline spirv_id memory_pointer_type(struct printer *printer,
                                           const struct instruction *memory, int lanes)
{
    return pointer_type(printer, storage_of(memory), vector_type(printer, memory->kind, lanes));
}

static inline spirv_id constant(struct printer *printer, enum ir_kind kind, uint64_t bits)
{
    const spirv_id type = scalar_type(printer, kind);
    if (kind == IR_BOOL)
        return module_declare(&printer->module, bits ? SpvOpConstantTrue : SpvOpConstantFalse, type,
                              NO_WORDS);
    const int width = 8 * ir_kinds[kind].bytes;
    const struct words value = width == 64 ? WORDS((uint32_t)bits, (uint32_t)(bits >> 32))
                                           : WORDS((uint32_t)(bits & ((1ULL << width) - 1)));
    return module_declare(&printer->module, SpvOpConstant, type, value);
}

static inline spirv_id word(struct printer *printer, uint32_t value)
{
    return constant(printer, IR_U32, value);
}

#endif
