/* A formula's memory, and the public calls that stand on parsing and applying. */
#include "frontends/formula/program.h"

#include <stdlib.h>
#include <string.h>

static void *lasting_copy(struct arena *arena, const void *items, size_t count, size_t item_bytes)
{
    void *copy = calloc(count + 1, item_bytes);
    if (!copy)
        arena_abandon(arena, error_out_of_memory());
    return count > 0 ? memcpy(copy, items, count * item_bytes) : copy;
}

int compare_name_entries(const void *a, const void *b)
{
    return strcmp(((const struct name_entry *)a)->text, ((const struct name_entry *)b)->text);
}

/* The formula only ever points to what kiln_formula_free() can free. */
static kiln_status parse_formula(struct arena *arena, void *context)
{
    kiln_formula *formula = context;
    kiln_formula draft = *formula;
    parse_text(arena, &draft);

    struct name_entry *entries = ARENA_NEW(arena, struct name_entry, draft.name_count);
    for (uint32_t i = 0; i < draft.name_count; i++)
        entries[i] = (struct name_entry){draft.names[i].text, i};
    qsort(entries, draft.name_count, sizeof *entries, compare_name_entries);

    formula->code = lasting_copy(arena, draft.code, draft.code_count, sizeof *draft.code);
    formula->constants =
        lasting_copy(arena, draft.constants, draft.constant_count, sizeof *draft.constants);
    formula->names = lasting_copy(arena, draft.names, draft.name_count, sizeof *draft.names);
    formula->sorted_names = lasting_copy(arena, entries, draft.name_count, sizeof *entries);
    formula->code_count = draft.code_count;
    formula->constant_count = draft.constant_count;
    formula->name_count = draft.name_count;
    formula->stack_size = draft.stack_size;
    formula->result_position = draft.result_position;
    return KILN_OK;
}

kiln_status kiln_formula_parse(const char *text, kiln_formula **formula)
{
    if (formula)
        *formula = NULL;
    if (!text || !formula)
        return error_set(KILN_ERROR_ARGUMENT, "kiln_formula_parse: an argument is NULL");
    const size_t length = strnlen(text, KILN_MAX_FORMULA_BYTES + 1);
    if (length > KILN_MAX_FORMULA_BYTES)
        return error_set(KILN_ERROR_LIMIT, "the formula is longer than the limit of %d bytes",
                         KILN_MAX_FORMULA_BYTES);

    kiln_formula *parsed = calloc(1, sizeof *parsed);
    if (!parsed)
        return error_out_of_memory();
    parsed->text = strdup(text);
    parsed->words = malloc(2 * length + 1); /* each is a piece of the text, and a terminator */
    const kiln_status status =
        parsed->text && parsed->words ? arena_run(parse_formula, parsed) : error_out_of_memory();
    if (status == KILN_OK)
        *formula = parsed;
    else
        kiln_formula_free(parsed);
    return status;
}

void kiln_formula_free(kiln_formula *formula)
{
    if (!formula)
        return;
    free(formula->text);
    free(formula->words);
    free(formula->code);
    free(formula->constants);
    free(formula->names);
    free(formula->sorted_names);
    free(formula);
}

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
    const kiln_status parsed = kiln_formula_parse(text, &formula);
    if (!formula)
        return parsed;
    const kiln_status status =
        is_plain_arithmetic(formula)
            ? compute_number(formula, number)
            : error_set(KILN_ERROR_FORMULA, "kiln_parse_number: '%.80s' is not a number", text);
    kiln_formula_free(formula);
    return status;
}
