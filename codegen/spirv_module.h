/* The words of a SPIR-V module, in the sections that the format demands. It knows nothing of the
 * IR. */
#ifndef CODEGEN_SPIRV_MODULE_H
#define CODEGEN_SPIRV_MODULE_H

#include "codegen/codegen.h"
#include "support/table.h"

#include <spirv/unified1/spirv.h>

typedef uint32_t spirv_id;

enum section {
    SECTION_CAPABILITIES,
    SECTION_SETTINGS, /* imports, the memory model, the entry point and its modes */
    SECTION_NAMES,
    SECTION_DECORATIONS,
    SECTION_DECLARATIONS, /* types, constants and the module's variables */
    SECTION_HEAD,         /* the function, its parameters and its variables */
    SECTION_BODY,
    SECTION_COUNT,
};

/* Start one as `{.declared.arena = arena}`. */
struct module {
    struct table declared; /* from words to the id that they were given */
    spirv_id last_id;
    LIST_OF(uint32_t) sections[SECTION_COUNT];
};

struct words {
    size_t count;
    const uint32_t *items;
};

/* sizeof does not evaluate its copy. */
#define WORDS(...)                                                                                 \
    ((struct words){sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t),                          \
                    (uint32_t[]){__VA_ARGS__}})
#define NO_WORDS ((struct words){0})

spirv_id module_new_id(struct module *module);
void module_write(struct module *module, enum section section, SpvOp op, struct words operands);
/* An instruction with a string among its operands. */
void module_write_text(struct module *module, enum section section, SpvOp op, struct words before,
                       const char *text, struct words after);
/* An instruction that gives a new id. `type` is 0 if it has none. */
spirv_id module_define(struct module *module, enum section section, SpvOp op, spirv_id type,
                       struct words operands);
/* A type or a constant, which is written once however often it is asked for. */
spirv_id module_declare(struct module *module, SpvOp op, spirv_id type, struct words operands);
void module_require(struct module *module, SpvCapability capability);

struct code module_assemble(const struct module *module);
/* What SPIRV-Tools finds wrong with a module, or NULL. */
const char *module_fault(struct arena *arena, struct code code);

#endif
