/* Applies a parsed formula: runs its code, which makes the same calls that a C program would.
 *
 * Lifetimes are those of a careful C program too. Each statement has a scope, variables are carried
 * with kiln_set(), and a variable is let go where it is last mentioned. So updates can be in place,
 * and a long formula is cut between its statements.
 */
#include "frontends/formula/function.h"
#include "frontends/formula/operators.h"
#include "frontends/formula/program.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

/* Formulas within these sizes are applied without malloc. */
enum {
    FEW_NAMES = 16,
    FEW_VALUES = 32,
};

enum {
    INSTRUCTIONS_PER_SWEEP = 128
};

struct variable {
    struct value value;
    /* The references that it owns: none for an input, which is borrowed. */
    kiln_array *array;
    kiln_array **nested_arrays;
    size_t nested_count;
};

struct machine {
    struct evaluation evaluation;
    const kiln_formula *formula;
    struct variable *variables;
    struct value *top; /* just past the top of the stack */
    kiln_scope statement;
    kiln_array **results;
    size_t room;
    size_t result_count;
    kiln_operand *number; /* if set, the result is a plain number and goes here */
};

/* ---- Variables ---- */

/* Gives the innermost scope, or with none the caller, a reference to the array. */
static kiln_array *hand_to_scope(kiln_array *array)
{
    return kiln_scope_return(kiln_scope_open(), array);
}

static void release_nested(struct variable *variable)
{
    for (size_t i = 0; i < variable->nested_count; i++)
        kiln_release(variable->nested_arrays[i]);
    free(variable->nested_arrays);
    variable->nested_arrays = NULL;
    variable->nested_count = 0;
}

/* Replaces the references to arrays inside a tuple or list. */
static void keep_nested(struct machine *machine, struct variable *variable,
                        const struct value *value)
{
    const size_t count = has_sequence(value) ? value->sequence->array_count : 0;
    kiln_array **arrays = NULL;
    if (count > 0) {
        count_items(&machine->evaluation, (wide_integer)value->sequence->weight);
        arrays = calloc(count, sizeof(kiln_array *));
        if (!arrays)
            arena_abandon(machine->evaluation.arena, error_out_of_memory());
        collect_arrays(value, arrays);
    }
    for (size_t i = 0; i < count; i++)
        kiln_keep(arrays[i]);
    release_nested(variable);
    variable->nested_arrays = arrays;
    variable->nested_count = count;
}

static void end_statement(struct machine *machine)
{
    kiln_scope_close(machine->statement);
    machine->statement = kiln_scope_open();
}

/* Within one long expression, lets go of the temporaries that are no longer on the stack. They
 * would otherwise keep alive every part of it that Kiln has evaluated early. */
static void sweep(struct machine *machine, const struct value *stack)
{
    kiln_array *live[FEW_VALUES];
    size_t count = 0;
    if (machine->top - stack > FEW_VALUES)
        return;
    for (const struct value *value = stack; value < machine->top; value++) {
        if (has_sequence(value) && value->sequence->array_count > 0)
            return;
        if (value->kind == VALUE_ARRAY)
            live[count++] = value->array;
    }
    for (size_t i = 0; i < count; i++)
        kiln_keep(live[i]);
    end_statement(machine);
    kiln_status status = KILN_OK;
    for (size_t i = 0; i < count; i++) {
        status = hand_to_scope(live[i]) == live[i] ? status : KILN_ERROR_MEMORY;
        kiln_release(live[i]);
    }
    evaluation_require(&machine->evaluation, status);
}

static void store(struct machine *machine, const struct instruction *instruction)
{
    struct variable *variable = &machine->variables[instruction->index];
    const struct value value = *--machine->top;
    kiln_array *array = value.kind == VALUE_ARRAY ? kiln_keep(value.array) : NULL;
    keep_nested(machine, variable, &value);
    variable->value = value;

    /* kiln_set() may evaluate, and the temporaries would then stop it from reusing buffers. */
    if (instruction->opcode == OP_STORE)
        end_statement(machine);
    if (array) {
        kiln_set(&variable->array, array);
        kiln_release(array);
    } else {
        kiln_release(variable->array);
        variable->array = NULL;
    }
}

static struct value load(struct machine *machine, const struct instruction *instruction)
{
    const struct name *name = &machine->formula->names[instruction->index];
    struct variable *variable = &machine->variables[instruction->index];
    if (variable->value.kind == VALUE_MISSING) {
        if (name->builtin.kind == VALUE_MISSING)
            refuse_name(&machine->evaluation, name->text);
        return name->builtin;
    }
    if (variable->array && instruction == &machine->formula->code[name->last_mention]) {
        array_value(&machine->evaluation, hand_to_scope(variable->array));
        kiln_release(variable->array);
        variable->array = NULL;
    }
    return variable->value;
}

/* The statement's scope holds the items, since storing one may drop another: a, b = b, a. */
static void unpack(struct machine *machine, size_t count)
{
    struct evaluation *evaluation = &machine->evaluation;
    const struct value whole = *--machine->top;
    const struct sequence *sequence = to_sequence(evaluation, &whole, "a value for several names");
    if (sequence->count != count)
        evaluation_fail(evaluation, KILN_ERROR_FORMULA, "%zu names cannot take %zu values", count,
                        sequence->count);
    kiln_array **arrays = new_arrays(evaluation, (wide_integer)sequence->weight);
    collect_arrays(&(struct value){VALUE_TUPLE, .sequence = sequence}, arrays);
    for (size_t i = 0; i < sequence->array_count; i++)
        array_value(evaluation, hand_to_scope(arrays[i]));
    for (size_t i = count; i > 0; i--)
        *machine->top++ = sequence->items[i - 1];
}

/* ---- Instructions ---- */

static void replace(struct machine *machine, size_t count, struct value result)
{
    machine->top -= count;
    *machine->top++ = result;
}

static struct value attribute(struct machine *machine, const struct value *x, uint32_t index)
{
    const struct name *name = &machine->formula->names[index];
    if (x->kind != VALUE_MODULE)
        return get_attribute(&machine->evaluation, x, name->text);
    if (name->builtin.kind == VALUE_MISSING)
        refuse_name(&machine->evaluation, name->text);
    return name->builtin;
}

static void call(struct machine *machine, const struct instruction *instruction)
{
    const size_t taken = 1 + instruction->count + 2 * (size_t)instruction->keyword_count;
    const struct value *first = machine->top - taken;
    const struct arguments arguments = {first + 1, instruction->count, instruction->keyword_count};
    struct evaluation *evaluation = &machine->evaluation;
    if (instruction->opcode == OP_CALL_METHOD && first->kind != VALUE_MODULE) {
        const struct name *name = &machine->formula->names[instruction->index];
        const struct arguments all = {first, arguments.count + 1, arguments.keyword_count};
        replace(machine, taken, call_method(evaluation, name->text, all));
        return;
    }
    const struct value callee =
        instruction->opcode == OP_CALL ? *first : attribute(machine, first, instruction->index);
    replace(machine, taken, call_value(evaluation, &callee, arguments));
}

static void execute(struct machine *machine, const struct instruction *instruction)
{
    struct evaluation *evaluation = &machine->evaluation;
    struct value *top = machine->top;
    const uint32_t index = instruction->index;
    const uint32_t count = instruction->count;
    evaluation->position = instruction->position;

    switch (instruction->opcode) {
    case OP_CONSTANT:
        replace(machine, 0, machine->formula->constants[index]);
        break;
    case OP_LOAD:
        replace(machine, 0, load(machine, instruction));
        break;
    case OP_SEQUENCE:
        replace(machine, count, sequence_value(evaluation, index, top - count, count));
        break;
    case OP_UNARY:
        replace(machine, 1, apply_unary(evaluation, index, top - 1));
        break;
    case OP_BINARY:
        replace(machine, 2, apply_binary(evaluation, index, top - 2, top - 1));
        break;
    case OP_IN_PLACE:
        replace(machine, 2, apply_in_place(evaluation, index, top - 2, top - 1));
        break;
    case OP_COMPARE_FIRST:
        top[-2] = apply_binary(evaluation, index, top - 2, top - 1);
        break;
    case OP_CHOOSE:
        replace(machine, 3, to_truth(evaluation, top - 2, "the condition") ? top[-3] : top[-1]);
        break;
    case OP_ATTRIBUTE:
        replace(machine, 1, attribute(machine, top - 1, index));
        break;
    case OP_SUBSCRIPT:
        replace(machine, 2, get_item(evaluation, top - 2, top - 1));
        break;
    case OP_PEEK_ITEM:
        replace(machine, 0, get_item(evaluation, top - 2, top - 1));
        break;
    case OP_ASSIGN_ITEM:
        replace(machine, 3, assign_item(evaluation, top - 3, top - 2, top - 1));
        break;
    case OP_CALL:
    case OP_CALL_METHOD:
        call(machine, instruction);
        break;
    case OP_UNPACK:
        unpack(machine, count);
        break;
    case OP_STORE_ITEM:
    case OP_STORE:
        store(machine, instruction);
        break;
    case OP_DISCARD:
        machine->top--;
        end_statement(machine);
        break;
    }
}

/* Results beyond the room are only counted. */
static void keep_results(struct machine *machine, const struct value *value)
{
    if (value->kind == VALUE_TUPLE) {
        for (size_t i = 0; i < value->sequence->count; i++)
            keep_results(machine, &value->sequence->items[i]);
        return;
    }
    if (machine->result_count < machine->room)
        machine->results[machine->result_count] =
            kiln_keep(to_array(&machine->evaluation, value, "a result"));
    machine->result_count++;
}

static kiln_status run(struct arena *arena, void *context)
{
    struct machine *machine = context;
    const kiln_formula *formula = machine->formula;
    machine->evaluation = (struct evaluation){.arena = arena, .text = formula->text};
    struct value few[FEW_VALUES] = {0};
    struct value *stack = formula->stack_size <= FEW_VALUES
                              ? few
                              : ARENA_NEW(arena, struct value, formula->stack_size);
    machine->top = stack;
    for (size_t i = 0; i < formula->code_count; i++) {
        execute(machine, &formula->code[i]);
        if ((i + 1) % INSTRUCTIONS_PER_SWEEP == 0)
            sweep(machine, stack);
    }
    machine->top = NULL;
    machine->evaluation.position = formula->result_position;
    if (!machine->number)
        keep_results(machine, &stack[0]);
    else if (is_number(&stack[0]))
        *machine->number = to_operand(&machine->evaluation, &stack[0], "the number");
    else
        refuse_value(&machine->evaluation, &stack[0], "the text", "a number");
    return KILN_OK;
}

/* ---- Inputs and results ---- */

static kiln_status bind_inputs(struct machine *machine, kiln_bindings inputs)
{
    const kiln_formula *formula = machine->formula;
    for (size_t i = 0; i < inputs.count; i++) {
        const kiln_binding *input = inputs.items ? &inputs.items[i] : NULL;
        /* What KILN_BINDINGS() makes of an empty list, or of a comma at its end. */
        if (input && !input->name && input->value.kind == KILN_OPERAND_NONE)
            continue;
        if (!input || !input->name)
            return error_set(KILN_ERROR_ARGUMENT, "formula: input %zu has no name", i);
        const struct value value = operand_value(input->value);
        if (value.kind == VALUE_ARRAY && !value.array)
            return error_set(KILN_ERROR_ARGUMENT, "formula: the input '%s' is NULL", input->name);
        if (value.kind == VALUE_ARRAY && kiln_error(value.array))
            return error_repeat(kiln_status_of(value.array), kiln_error(value.array));

        const struct name_entry key = {.text = input->name};
        const struct name_entry *entry = bsearch(&key, formula->sorted_names, formula->name_count,
                                                 sizeof key, compare_name_entries);
        if (entry)
            machine->variables[entry->index].value = value;
    }
    return KILN_OK;
}

static kiln_status run_with_inputs(struct machine *machine, kiln_bindings inputs)
{
    struct variable few[FEW_NAMES];
    const size_t count = machine->formula->name_count;
    struct variable *variables =
        count <= FEW_NAMES ? memset(few, 0, count * sizeof *few) : calloc(count, sizeof *few);
    if (!variables)
        return error_out_of_memory();
    machine->variables = variables;

    kiln_status status = bind_inputs(machine, inputs);
    machine->statement = kiln_scope_open();
    if (status == KILN_OK)
        status = arena_run(run, machine);
    kiln_scope_close(machine->statement);

    for (size_t i = 0; i < count; i++) {
        kiln_release(variables[i].array);
        release_nested(&variables[i]);
    }
    if (variables != few)
        free(variables);
    machine->variables = NULL;
    return status;
}

kiln_status compute_number(const kiln_formula *formula, kiln_operand *number)
{
    struct machine machine = {.formula = formula, .number = number};
    return run_with_inputs(&machine, kiln_bindings_of(0, NULL));
}

static kiln_status hand_over_results(struct machine *machine, kiln_status status, size_t *count)
{
    const bool fit = machine->result_count <= machine->room;
    for (size_t i = 0; i < machine->result_count && i < machine->room; i++) {
        kiln_array *kept = machine->results[i];
        machine->results[i] = status == KILN_OK && fit ? hand_to_scope(kept) : NULL;
        kiln_release(kept);
    }
    TRY(status);
    *count = machine->result_count;
    if (!fit)
        return error_set(KILN_ERROR_ARGUMENT,
                         "the formula has %zu results, and there is room for %zu",
                         machine->result_count, machine->room);
    return KILN_OK;
}

kiln_status kiln_formula_apply(const kiln_formula *formula, kiln_bindings inputs,
                               kiln_array **results, size_t *count)
{
    const size_t room = count ? *count : 0;
    if (count)
        *count = 0;
    if (!formula || !count || (!results && room > 0))
        return error_set(KILN_ERROR_ARGUMENT, "kiln_formula_apply: an argument is NULL");

    struct machine machine = {.formula = formula, .results = results, .room = room};
    return hand_over_results(&machine, run_with_inputs(&machine, inputs), count);
}
