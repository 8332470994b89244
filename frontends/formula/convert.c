/* Turns values into the arguments of library calls, by Python's and NumPy's rules. */
#include "frontends/formula/function.h"

#include "support/dtype.h"

#include <string.h>

double real_part(const struct value *number)
{
    return is_integer(number) ? (double)number->integer : number->real;
}

kiln_dtype default_dtype(enum value_kind kind)
{
    const kiln_operand zero = kind == VALUE_COMPLEX ? KILN_COMPLEX(0, 0) : kiln_operand_float(0);
    return kiln_result_type(zero, zero);
}

/* ---- Numbers ---- */

static double read_double(struct evaluation *evaluation, kiln_array *array)
{
    double real = 0;
    evaluation_require(evaluation, kiln_to_double(array, &real));
    return real;
}

static struct value read_element(struct evaluation *evaluation, kiln_array *array)
{
    const kiln_dtype dtype = kiln_dtype_of(array);
    if (dtype_is_complex(dtype))
        return (struct value){VALUE_COMPLEX, .real = read_double(evaluation, kiln_real(array)),
                              .imaginary = read_double(evaluation, kiln_imag(array))};
    if (dtype_is_inexact(dtype))
        return real_value(read_double(evaluation, array));
    if (dtype == KILN_UINT64) {
        uint64_t natural = 0;
        evaluation_require(evaluation, kiln_to_host(array, &natural, dtype, 1));
        return integer_value(natural);
    }
    int64_t integer = 0;
    evaluation_require(evaluation, kiln_to_int64(array, &integer));
    return dtype == KILN_BOOL ? bool_value(integer != 0) : integer_value(integer);
}

struct value to_number(struct evaluation *evaluation, const struct value *value, const char *what)
{
    if (is_number(value))
        return *value;
    if (value->kind != VALUE_ARRAY || kiln_size(value->array) != 1)
        refuse_value(evaluation, value, what, "one number");
    return read_element(evaluation, value->array);
}

bool to_truth(struct evaluation *evaluation, const struct value *value, const char *what)
{
    if (!is_given(value))
        return false;
    if (is_tuple_or_list(value))
        return value->sequence->count > 0;
    if (value->kind == VALUE_ARRAY && kiln_size(value->array) != 1)
        evaluation_fail(evaluation, KILN_ERROR_TYPE,
                        "%s must be one truth value, not an array; for each element write "
                        "(a < b) & (b < c), |, ~ or where(condition, a, b)",
                        what);
    const struct value number = to_number(evaluation, value, what);
    return real_part(&number) != 0 || (number.kind == VALUE_COMPLEX && number.imaginary != 0);
}

wide_integer to_wide_integer(struct evaluation *evaluation, const struct value *value,
                             const char *what)
{
    if (is_integer(value))
        return value->integer;
    if (value->kind != VALUE_ARRAY || kiln_ndim(value->array) != 0 ||
        !dtype_is_integer(kiln_dtype_of(value->array)))
        refuse_value(evaluation, value, what, "an integer");
    return read_element(evaluation, value->array).integer;
}

int64_t to_integer(struct evaluation *evaluation, const struct value *value, const char *what)
{
    const wide_integer integer = to_wide_integer(evaluation, value, what);
    if (integer < -INT64_MAX || integer > INT64_MAX)
        evaluation_fail(evaluation, KILN_ERROR_LIMIT, "%s does not fit in 64 bits", what);
    return (int64_t)integer;
}

double to_real(struct evaluation *evaluation, const struct value *value, const char *what)
{
    const struct value number = to_number(evaluation, value, what);
    if (number.kind == VALUE_COMPLEX)
        refuse_value(evaluation, &number, what, "a real number");
    return real_part(&number);
}

kiln_list to_list(struct evaluation *evaluation, const struct value *value, const char *what)
{
    const bool is_vector = value->kind == VALUE_ARRAY && kiln_ndim(value->array) == 1 &&
                           kiln_size(value->array) <= KILN_MAX_RANK;
    if (!is_tuple_or_list(value) && !is_vector)
        return KILN_LIST(to_integer(evaluation, value, what));

    const struct sequence *sequence = to_sequence(evaluation, value, what);
    if (sequence->count > KILN_MAX_RANK)
        evaluation_fail(evaluation, KILN_ERROR_LIMIT,
                        "%s has %zu entries, and the limit is %d axes", what, sequence->count,
                        KILN_MAX_RANK);
    int64_t items[KILN_MAX_RANK];
    for (size_t i = 0; i < sequence->count; i++)
        items[i] = to_integer(evaluation, &sequence->items[i], what);
    return kiln_list_of(sequence->count, items);
}

kiln_dtype to_dtype(struct evaluation *evaluation, const struct value *value, const char *what)
{
    const struct value named = value->kind == VALUE_WORD ? find_builtin(value->word) : *value;
    if (named.kind == VALUE_DTYPE)
        return named.dtype;
    const char *name = named.kind == VALUE_FUNCTION ? named.function->name : "";
    if (strcmp(name, "int") == 0)
        return KILN_INT64;
    if (strcmp(name, "float") == 0)
        return default_dtype(VALUE_REAL);
    if (strcmp(name, "complex") == 0)
        return default_dtype(VALUE_COMPLEX);
    refuse_value(evaluation, value, what, "a type such as float32");
}

/* ---- Arrays ---- */

static bool fits_64_bits(wide_integer integer)
{
    return integer >= INT64_MIN && integer <= UINT64_MAX;
}

kiln_operand to_operand(struct evaluation *evaluation, const struct value *value, const char *what)
{
    switch (value->kind) {
    case VALUE_BOOL:
        return kiln_operand_bool(value->integer != 0);
    case VALUE_INTEGER:
        if (!fits_64_bits(value->integer))
            evaluation_fail(evaluation, KILN_ERROR_LIMIT,
                            "the integer %g does not fit in 64 bits; write it as a float",
                            (double)value->integer);
        return value->integer > INT64_MAX ? kiln_operand_uint((uint64_t)value->integer)
                                          : kiln_operand_int((int64_t)value->integer);
    case VALUE_REAL:
        return kiln_operand_float(value->real);
    case VALUE_COMPLEX:
        return kiln_operand_complex(value->real, value->imaginary);
    default:
        return kiln_operand_array(to_array(evaluation, value, what));
    }
}

/* Nested sequences of plain numbers, on their way to an array. */
struct literal {
    struct evaluation *evaluation;
    kiln_list shape;
    const struct value **numbers;
    size_t count;
    enum value_kind widest;
    wide_integer least;
    wide_integer greatest;
};

static void gather_numbers(struct literal *literal, const struct value *value, int axis)
{
    const bool is_leaf = axis == literal->shape.count;
    if (!is_number(value) && !is_tuple_or_list(value))
        refuse_value(literal->evaluation, value, "an element of an array", "a number");
    if (is_leaf != is_number(value) ||
        (!is_leaf && (int64_t)value->sequence->count != literal->shape.items[axis]))
        evaluation_fail(literal->evaluation, KILN_ERROR_SHAPE,
                        "the rows of this list differ in length, so it is not an array");
    if (!is_leaf) {
        for (size_t i = 0; i < value->sequence->count; i++)
            gather_numbers(literal, &value->sequence->items[i], axis + 1);
        return;
    }
    literal->numbers[literal->count++] = value;
    if (value->kind > literal->widest)
        literal->widest = value->kind;
    if (is_integer(value) && value->integer < literal->least)
        literal->least = value->integer;
    if (is_integer(value) && value->integer > literal->greatest)
        literal->greatest = value->integer;
}

static kiln_list literal_shape(struct evaluation *evaluation, const struct value *value)
{
    kiln_list shape = KILN_SHAPE();
    for (; is_tuple_or_list(value); value = value->sequence->items) {
        if (shape.count == KILN_MAX_RANK)
            evaluation_fail(evaluation, KILN_ERROR_LIMIT, "an array may have at most %d axes",
                            KILN_MAX_RANK);
        shape.items[shape.count++] = (int64_t)value->sequence->count;
        if (value->sequence->count == 0)
            break;
    }
    return shape;
}

/* The type that the numbers travel to the device in. */
static kiln_dtype literal_dtype(const struct literal *literal)
{
    if (literal->widest == VALUE_BOOL)
        return KILN_BOOL;
    if (literal->widest == VALUE_INTEGER && literal->least >= INT64_MIN &&
        literal->greatest <= INT64_MAX)
        return KILN_INT64;
    if (literal->widest == VALUE_INTEGER && literal->least == 0 && literal->greatest <= UINT64_MAX)
        return KILN_UINT64;
    return default_dtype(literal->widest);
}

static void store_number(void *data, size_t i, kiln_dtype dtype, const struct value *number)
{
    if (dtype == KILN_BOOL) {
        ((uint8_t *)data)[i] = (uint8_t)number->integer;
    } else if (dtype_is_integer(dtype)) {
        ((uint64_t *)data)[i] = (uint64_t)number->integer;
    } else {
        const double parts[] = {real_part(number),
                                number->kind == VALUE_COMPLEX ? number->imaginary : 0};
        const size_t width = dtype_is_complex(dtype) ? 2 : 1;
        for (size_t part = 0; part < width; part++) {
            if (dtypes[dtype].part == KILN_FLOAT32)
                ((float *)data)[i * width + part] = (float)parts[part];
            else
                ((double *)data)[i * width + part] = parts[part];
        }
    }
}

static kiln_array *literal_array(struct evaluation *evaluation, const struct value *value,
                                 kiln_dtype wanted)
{
    struct literal literal = {
        .evaluation = evaluation,
        .shape = literal_shape(evaluation, value),
        .numbers = ARENA_NEW(evaluation->arena, const struct value *, value->sequence->weight),
    };
    count_items(evaluation, (wide_integer)value->sequence->weight);
    gather_numbers(&literal, value, 0);

    const kiln_integer_info range = kiln_iinfo(wanted);
    if (range.dtype && (literal.least < range.min || literal.greatest > range.max))
        evaluation_fail(evaluation, KILN_ERROR_TYPE, "this list has an integer that %s cannot hold",
                        kiln_dtype_name(wanted));

    const kiln_dtype dtype = literal.count == 0 && wanted ? wanted : literal_dtype(&literal);
    void *data = arena_allocate(evaluation->arena, literal.count * kiln_dtype_size(dtype));
    for (size_t i = 0; i < literal.count; i++)
        store_number(data, i, dtype, literal.numbers[i]);
    return kiln_from_host(data, dtype, literal.shape);
}

kiln_array *to_typed_array(struct evaluation *evaluation, const struct value *value,
                           kiln_dtype dtype, const char *what)
{
    kiln_array *array;
    if (value->kind == VALUE_ARRAY)
        array = value->array;
    else if (is_number(value))
        array = kiln_asarray(to_operand(evaluation, value, what), .dtype = dtype);
    else if (is_tuple_or_list(value) && value->sequence->array_count == 0)
        array = literal_array(evaluation, value, dtype);
    else if (is_tuple_or_list(value))
        array = kiln_stack(to_arrays(evaluation, value, what));
    else
        refuse_value(evaluation, value, what, "an array or a number");

    if (dtype != KILN_DEFAULT_DTYPE && dtype != kiln_dtype_of(array))
        array = kiln_astype(array, dtype);
    return array_value(evaluation, array).array;
}

kiln_array *to_array(struct evaluation *evaluation, const struct value *value, const char *what)
{
    return value->kind == VALUE_ARRAY ? value->array
                                      : to_typed_array(evaluation, value, KILN_DEFAULT_DTYPE, what);
}

const struct sequence *to_sequence(struct evaluation *evaluation, const struct value *value,
                                   const char *what)
{
    if (is_tuple_or_list(value))
        return value->sequence;
    if (value->kind != VALUE_ARRAY || kiln_ndim(value->array) == 0)
        refuse_value(evaluation, value, what, "a tuple, a list or an array with an axis");
    const int64_t count = kiln_length(value->array, 0);
    struct value *rows = new_items(evaluation, count);
    for (int64_t i = 0; i < count; i++)
        rows[i] = array_value(evaluation, kiln_slice(value->array, KILN_AT(i)));
    return sequence_value(evaluation, VALUE_TUPLE, rows, (size_t)count).sequence;
}

kiln_arrays to_arrays(struct evaluation *evaluation, const struct value *value, const char *what)
{
    const struct sequence *sequence = to_sequence(evaluation, value, what);
    kiln_array **arrays = new_arrays(evaluation, (wide_integer)sequence->count);
    for (size_t i = 0; i < sequence->count; i++)
        arrays[i] = to_array(evaluation, &sequence->items[i], what);
    return kiln_arrays_of(sequence->count, arrays);
}
