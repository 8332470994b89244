/* What the files that write single instructions as OpenCL C share. */
#ifndef CODEGEN_OPENCL_C_TEXT_H
#define CODEGEN_OPENCL_C_TEXT_H

#include "codegen/opencl_c.h"

#define WRITTEN(printer, level, ...)                                                               \
    ((struct expression){.precedence = (level),                                                    \
                         .text = arena_format((printer)->arena, __VA_ARGS__)})
#define CALL(printer, ...) WRITTEN(printer, PRECEDENCE_CALL, __VA_ARGS__)

static inline const char *type_name(const struct c_printer *printer, enum ir_kind kind, int lanes)
{
    const char *name = ir_kinds[kind].name;
    return lanes == 1 ? name : arena_format(printer->arena, "%s%d", name, lanes);
}

static inline struct expression operand(const struct c_printer *printer,
                                        const struct instruction *user, int number)
{
    return printer->expressions[user->operands[number]];
}

/* In parentheses, unless it binds at least as tightly as `least`. */
static inline const char *within(const struct c_printer *printer, struct expression expression,
                                 enum precedence least)
{
    if (expression.precedence >= least)
        return expression.text;
    return arena_format(printer->arena, "(%s)", expression.text);
}

/* ---- opencl_c_expressions.c ---- */

/* Two operands and the operator between them. */
struct expression c_joined(const struct c_printer *printer, struct expression left,
                           const char *symbol, enum precedence precedence, struct expression right);

/* ---- opencl_c_memory.c ---- */

struct expression c_load(struct c_printer *printer, const struct instruction *instruction);
struct expression c_store(struct c_printer *printer, const struct instruction *instruction);
struct expression c_atomic(const struct c_printer *printer, const struct instruction *instruction);
struct expression c_prefetch(struct c_printer *printer, const struct instruction *instruction);
/* Has the prelude replace the driver's conversions of so many halves, where those are slow. */
void c_mend_half_conversions(struct c_printer *printer, int lanes);

#endif
