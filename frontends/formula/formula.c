/* The public calls that stand on parsing and applying. */
#include "frontends/formula/program.h"

kiln_binding kiln_bind(const char *name, kiln_operand value)
{
    return (kiln_binding){name, value};
}

kiln_bindings kiln_bindings_of(size_t count, const kiln_binding *items)
{
    return (kiln_bindings){count, items};
}

kiln_array *(kiln_compute)(const char *text, kiln_bindings inputs)
{
    kiln_formula *formula;
    kiln_array *result = NULL;
    size_t count = 1;
    kiln_status status = kiln_formula_parse(text, &formula);
    if (status == KILN_OK)
        status = kiln_formula_apply(formula, inputs, &result, &count);
    if (status == KILN_OK && count == 0)
        status = error_set(KILN_ERROR_FORMULA, "kiln_compute: the formula has no result");
    kiln_formula_free(formula);
    return status == KILN_OK ? result : kiln_error_array(status, kiln_last_error());
}

static bool is_plain_arithmetic(const kiln_formula *formula)
{
    for (size_t i = 0; i < formula->code_count; i++) {
        const enum opcode opcode = formula->code[i].opcode;
        if (opcode != OP_CONSTANT && opcode != OP_LOAD && opcode != OP_UNARY && opcode != OP_BINARY)
            return false;
    }
    return true;
}

kiln_status kiln_parse_number(const char *text, kiln_operand *number)
{
    if (!text || !number)
        return error_set(KILN_ERROR_ARGUMENT, "kiln_parse_number: an argument is NULL");
    kiln_formula *formula;
    TRY(kiln_formula_parse(text, &formula));
    const kiln_status status =
        is_plain_arithmetic(formula)
            ? compute_number(formula, number)
            : error_set(KILN_ERROR_FORMULA, "kiln_parse_number: '%.80s' is not a number", text);
    kiln_formula_free(formula);
    return status;
}
