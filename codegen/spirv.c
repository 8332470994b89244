#include "codegen/instruction.h"

struct code print_spirv(const struct ir *ir)
{
    ir_fail(ir, "the SPIR-V printer is not written yet");
}

const char *disassemble_spirv(struct arena *arena, struct code module)
{
    return arena_format(arena, "; %zu bytes of SPIR-V\n", module.bytes);
}
