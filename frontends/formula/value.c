/* Makes values, and words the errors about them. */
#include "frontends/formula/program.h"

#include "support/integers.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

kiln_status formula_error(const char *text, size_t position, kiln_status status,
                          const char *message)
{
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < position; i++) {
        const bool continues_character = ((unsigned char)text[i] & 0xc0) == 0x80;
        if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) {
            line++;
            column = 1;
        } else if (!continues_character) {
            column++;
        }
    }
    if (line == 1 && !strpbrk(text, "\r\n"))
        return error_set(status, "formula, column %zu: %s", column, message);
    return error_set(status, "formula, line %zu, column %zu: %s", line, column, message);
}

void evaluation_fail(struct evaluation *evaluation, kiln_status status, const char *format, ...)
{
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    arena_abandon(evaluation->arena,
                  formula_error(evaluation->text, evaluation->position, status, message));
}

void evaluation_require(struct evaluation *evaluation, kiln_status status)
{
    if (status != KILN_OK)
        evaluation_fail(evaluation, status, "%s", kiln_last_error());
}

const char *describe(const struct value *value)
{
    static const char *const descriptions[] = {
        [VALUE_MISSING] = "nothing",
        [VALUE_NONE] = "None",
        [VALUE_BOOL] = "a bool",
        [VALUE_INTEGER] = "an integer",
        [VALUE_REAL] = "a float",
        [VALUE_COMPLEX] = "a complex number",
        [VALUE_ARRAY] = "an array",
        [VALUE_TUPLE] = "a tuple",
        [VALUE_LIST] = "a list",
        [VALUE_SLICE] = "a slice",
        [VALUE_SPARSE] = "a sparse matrix",
        [VALUE_ELLIPSIS] = "'...'",
        [VALUE_WORD] = "a quoted word",
        [VALUE_DTYPE] = "a type",
        [VALUE_DEVICE] = "a device",
        [VALUE_FUNCTION] = "a function",
        [VALUE_MODULE] = "a module",
    };
    return descriptions[value->kind];
}

void refuse_value(struct evaluation *evaluation, const struct value *value, const char *what,
                  const char *wanted)
{
    evaluation_fail(evaluation, KILN_ERROR_TYPE, "%s must be %s, not %s", what, wanted,
                    describe(value));
}

struct value array_value(struct evaluation *evaluation, kiln_array *array)
{
    const char *error = kiln_error(array);
    if (error)
        evaluation_fail(evaluation, kiln_status_of(array), "%s", error);
    return (struct value){VALUE_ARRAY, .array = array};
}

struct value operand_value(kiln_operand operand)
{
    switch (operand.kind) {
    case KILN_OPERAND_ARRAY:
        return (struct value){VALUE_ARRAY, .array = operand.as.array};
    case KILN_OPERAND_BOOL:
        return bool_value(operand.as.integer != 0);
    case KILN_OPERAND_INT:
        return integer_value(operand.as.integer);
    case KILN_OPERAND_UINT:
        return integer_value(operand.as.unsigned_integer);
    case KILN_OPERAND_FLOAT:
        return real_value(operand.as.real);
    case KILN_OPERAND_COMPLEX:
        return (struct value){VALUE_COMPLEX, .real = operand.as.real,
                              .imaginary = operand.imaginary};
    default:
        return (struct value){.kind = VALUE_NONE};
    }
}

void count_items(struct evaluation *evaluation, wide_integer count)
{
    if (count > MAX_SEQUENCE_ITEMS - (wide_integer)evaluation->sequence_items)
        evaluation_fail(evaluation, KILN_ERROR_LIMIT,
                        "tuples and lists may have %d items in all; use an array",
                        MAX_SEQUENCE_ITEMS);
    evaluation->sequence_items += (size_t)count;
}

struct value *new_items(struct evaluation *evaluation, wide_integer count)
{
    count_items(evaluation, count);
    return ARENA_NEW(evaluation->arena, struct value, (size_t)count);
}

kiln_array **new_arrays(struct evaluation *evaluation, wide_integer count)
{
    count_items(evaluation, count);
    return ARENA_NEW(evaluation->arena, kiln_array *, (size_t)count);
}

static struct sequence *new_sequence(struct evaluation *evaluation, const struct value *items,
                                     size_t count)
{
    count_items(evaluation, (wide_integer)count);
    struct sequence *sequence =
        arena_allocate(evaluation->arena, sizeof *sequence + count * sizeof *items);
    sequence->count = count;
    sequence->weight = count;
    for (size_t i = 0; i < count; i++) {
        sequence->items[i] = items[i];
        sequence->array_count += items[i].kind == VALUE_ARRAY;
        if (has_sequence(&items[i])) {
            sequence->weight += items[i].sequence->weight;
            sequence->array_count += items[i].sequence->array_count;
            sequence->depth = (int)larger(sequence->depth, items[i].sequence->depth + 1);
        }
    }
    /* Variables can build what no text could hold: t = (t, t), again and again. */
    if (sequence->depth >= MAX_NESTING || sequence->weight > MAX_SEQUENCE_ITEMS)
        evaluation_fail(evaluation, KILN_ERROR_LIMIT,
                        "a tuple or list may have %d levels and %d items in all", MAX_NESTING,
                        MAX_SEQUENCE_ITEMS);
    return sequence;
}

struct value sequence_value(struct evaluation *evaluation, enum value_kind kind,
                            const struct value *items, size_t count)
{
    return (struct value){kind, .sequence = new_sequence(evaluation, items, count)};
}

struct value record_value(struct evaluation *evaluation, const struct value *items, size_t count,
                          const char *const *field_names)
{
    struct sequence *sequence = new_sequence(evaluation, items, count);
    sequence->field_names = field_names;
    return (struct value){VALUE_TUPLE, .sequence = sequence};
}

struct value arrays_value(struct evaluation *evaluation, kiln_arrays arrays,
                          const char *const *field_names)
{
    struct value *items = new_items(evaluation, (wide_integer)arrays.count);
    for (size_t i = 0; i < arrays.count; i++)
        items[i] = array_value(evaluation, arrays.items[i]);
    return record_value(evaluation, items, arrays.count, field_names);
}

struct value list_value(struct evaluation *evaluation, kiln_list list)
{
    struct value items[KILN_MAX_RANK];
    for (int i = 0; i < list.count; i++)
        items[i] = integer_value(list.items[i]);
    return sequence_value(evaluation, VALUE_TUPLE, items, (size_t)list.count);
}

struct value sparse_value(struct evaluation *evaluation, kiln_sparse matrix)
{
    static const char *const names[] = {"values", "rows", "columns", "shape", NULL};
    const struct value parts[] = {
        array_value(evaluation, matrix.values),
        array_value(evaluation, matrix.rows),
        array_value(evaluation, matrix.columns),
        list_value(evaluation, kiln_list_of(2, matrix.shape)),
        integer_value(matrix.format),
    };
    struct value value = record_value(evaluation, parts, COUNT_OF(parts), names);
    value.kind = VALUE_SPARSE;
    return value;
}

kiln_sparse to_sparse(struct evaluation *evaluation, const struct value *value, const char *what)
{
    if (value->kind != VALUE_SPARSE)
        refuse_value(evaluation, value, what, "a sparse matrix");
    const struct value *parts = value->sequence->items;
    const kiln_list shape = to_list(evaluation, &parts[3], what);
    return (kiln_sparse){
        .values = parts[0].array,
        .rows = parts[1].array,
        .columns = parts[2].array,
        .shape = {shape.items[0], shape.items[1]},
        .format = (kiln_sparse_format)parts[4].integer,
    };
}

kiln_array **collect_arrays(const struct value *value, kiln_array **arrays)
{
    if (value->kind == VALUE_ARRAY)
        *arrays++ = value->array;
    else if (has_sequence(value) && value->sequence->array_count > 0)
        for (size_t i = 0; i < value->sequence->count; i++)
            arrays = collect_arrays(&value->sequence->items[i], arrays);
    return arrays;
}
