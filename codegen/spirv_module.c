#include "codegen/spirv_module.h"

#include "codegen/cpp_memory.h"
#include "support/integers.h"

#include <spirv-tools/libspirv.h>
#include <stdio.h>
#include <string.h>

enum {
    /* 1.0. Later versions make some of Intel's compilers end the process. */
    VERSION = 0x00010000
};

/* ---- Writing ---- */

static void append(struct module *module, enum section section, struct words words)
{
    for (size_t i = 0; i < words.count; i++)
        LIST_APPEND(module->declared.arena, module->sections[section], words.items[i]);
}

static void begin(struct module *module, enum section section, SpvOp op, size_t operand_count)
{
    append(module, section, WORDS((uint32_t)(operand_count + 1) << SpvWordCountShift | op));
}

spirv_id module_new_id(struct module *module)
{
    return ++module->last_id;
}

void module_write(struct module *module, enum section section, SpvOp op, struct words operands)
{
    begin(module, section, op, operands.count);
    append(module, section, operands);
}

void module_write_text(struct module *module, enum section section, SpvOp op, struct words before,
                       const char *text, struct words after)
{
    const size_t count = strlen(text) / 4 + 1;
    uint32_t *packed = ARENA_NEW(module->declared.arena, uint32_t, count);
    for (size_t i = 0; text[i]; i++)
        packed[i / 4] |= (uint32_t)(unsigned char)text[i] << (i % 4 * 8);

    begin(module, section, op, before.count + count + after.count);
    append(module, section, before);
    append(module, section, (struct words){count, packed});
    append(module, section, after);
}

spirv_id module_define(struct module *module, enum section section, SpvOp op, spirv_id type,
                       struct words operands)
{
    const spirv_id result = module_new_id(module);
    const struct words head = type ? WORDS(type, result) : WORDS(result);
    begin(module, section, op, head.count + operands.count);
    append(module, section, head);
    append(module, section, operands);
    return result;
}

/* Where the id of a declaration is kept. It is 0 at first. */
static spirv_id *declared_id(struct module *module, SpvOp op, spirv_id type, struct words operands)
{
    struct arena *arena = module->declared.arena;
    uint32_t *key = ARENA_NEW(arena, uint32_t, operands.count + 2);
    key[0] = op;
    key[1] = type;
    for (size_t i = 0; i < operands.count; i++)
        key[i + 2] = operands.items[i];
    void **slot = table_slot(&module->declared, key, (operands.count + 2) * sizeof *key);
    if (!*slot)
        *slot = ARENA_NEW(arena, spirv_id, 1);
    return *slot;
}

spirv_id module_declare(struct module *module, SpvOp op, spirv_id type, struct words operands)
{
    spirv_id *id = declared_id(module, op, type, operands);
    if (!*id)
        *id = module_define(module, SECTION_DECLARATIONS, op, type, operands);
    return *id;
}

void module_require(struct module *module, SpvCapability capability)
{
    spirv_id *is_declared = declared_id(module, SpvOpCapability, 0, WORDS(capability));
    if (!*is_declared)
        module_write(module, SECTION_CAPABILITIES, SpvOpCapability, WORDS(capability));
    *is_declared = true;
}

struct code module_assemble(const struct module *module)
{
    const uint32_t header[] = {SpvMagicNumber, VERSION, 0, module->last_id + 1, 0};
    size_t count = COUNT_OF(header);
    for (int section = 0; section < SECTION_COUNT; section++)
        count += module->sections[section].count;

    uint32_t *words = ARENA_NEW(module->declared.arena, uint32_t, count);
    uint32_t *next = mempcpy(words, header, sizeof header);
    for (int section = 0; section < SECTION_COUNT; section++) {
        for (size_t i = 0; i < module->sections[section].count; i++)
            *next++ = module->sections[section].items[i];
    }
    return (struct code){words, count * sizeof *words};
}

/* ---- SPIRV-Tools ---- */

/* A module, and the text that a tool makes of it: as much as there is room for, and its length. */
struct report {
    struct code module;
    char *text;
    size_t room;
    size_t length; /* 0 if there is none */
};

static void validate(void *argument)
{
    struct report *report = argument;
    spv_context context = spvContextCreate(SPV_ENV_OPENCL_1_2);
    spv_diagnostic diagnostic = NULL;
    if (spvValidateBinary(context, report->module.data, report->module.bytes / sizeof(uint32_t),
                          &diagnostic) != SPV_SUCCESS)
        report->length = snprintf(report->text, report->room, "%s",
                                  diagnostic ? diagnostic->error : "no cause is given");
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
}

static void disassemble(void *argument)
{
    const uint32_t options =
        SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES | SPV_BINARY_TO_TEXT_OPTION_INDENT;
    struct report *report = argument;
    spv_context context = spvContextCreate(SPV_ENV_OPENCL_1_2);
    spv_diagnostic diagnostic = NULL;
    spv_text result = NULL;
    spvBinaryToText(context, report->module.data, report->module.bytes / sizeof(uint32_t), options,
                    &result, &diagnostic);
    if (result)
        report->length = snprintf(report->text, report->room, "%s", result->str);
    spvTextDestroy(result);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
}

static struct report run_tool(struct arena *arena, void (*tool)(void *), struct code module,
                              size_t room)
{
    struct report report = {module, arena_allocate(arena, room), room, 0};
    if (!cpp_run(tool, &report))
        arena_abandon(arena, error_out_of_memory());
    return report;
}

const char *module_fault(struct arena *arena, struct code code)
{
    const struct report fault = run_tool(arena, validate, code, ERROR_TEXT_BYTES);
    return fault.length > 0 ? fault.text : NULL;
}

const char *disassemble_spirv(struct arena *arena, struct code module)
{
    const size_t length = run_tool(arena, disassemble, module, 0).length;
    if (length == 0)
        arena_abandon(arena, error_set(KILN_ERROR_INTERNAL, "a module cannot be disassembled"));
    return run_tool(arena, disassemble, module, length + 1).text;
}
