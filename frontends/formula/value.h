/* What an expression of a formula can be: the few Python objects that array code uses. */
#ifndef FRONTENDS_FORMULA_VALUE_H
#define FRONTENDS_FORMULA_VALUE_H

#include "support/arena.h"

#include <kiln/kiln.h>

/* Stands in for Python's integers: wide enough for arithmetic on any int64 and uint64. */
__extension__ typedef __int128 wide_integer;

/* Numbers are in the order of promotion. */
enum value_kind {
    VALUE_MISSING, /* an argument that is left out, or a name with no meaning */
    VALUE_NONE,
    VALUE_BOOL,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_COMPLEX,
    VALUE_ARRAY,
    VALUE_TUPLE,
    VALUE_LIST,
    VALUE_SLICE,  /* a sequence: start, stop and step */
    VALUE_SPARSE, /* a sequence: see sparse_value() */
    VALUE_ELLIPSIS,
    VALUE_WORD,
    VALUE_DTYPE,
    VALUE_DEVICE,
    VALUE_FUNCTION,
    VALUE_MODULE,
};

struct value {
    enum value_kind kind;
    union {
        wide_integer integer; /* bools too */
        struct {
            double real;
            double imaginary;
        };
        kiln_array *array;
        const struct sequence *sequence;
        const char *word;
        kiln_dtype dtype;
        kiln_device *device;
        const struct function *function;
    };
};

struct sequence {
    size_t count;
    const char *const *field_names; /* of a named tuple */
    /* Of everything inside it, at any depth: */
    size_t weight;
    size_t array_count;
    int depth;
    struct value items[];
};

/* One application of a formula. */
struct evaluation {
    struct arena *arena;
    const char *text;
    size_t position; /* in the text, of what is being computed */
    size_t sequence_items;
};

/* Ends the evaluation with an error that gives the position. */
_Noreturn void evaluation_fail(struct evaluation *evaluation, kiln_status status,
                               const char *format, ...) PRINTF_LIKE(3);
/* Ends it with the thread's latest failure, unless `status` is KILN_OK. */
void evaluation_require(struct evaluation *evaluation, kiln_status status);

static inline bool is_number(const struct value *value)
{
    return value->kind >= VALUE_BOOL && value->kind <= VALUE_COMPLEX;
}

static inline bool is_integer(const struct value *value)
{
    return value->kind == VALUE_BOOL || value->kind == VALUE_INTEGER;
}

static inline bool is_tuple_or_list(const struct value *value)
{
    return value->kind == VALUE_TUPLE || value->kind == VALUE_LIST;
}

static inline bool has_sequence(const struct value *value)
{
    return value->kind >= VALUE_TUPLE && value->kind <= VALUE_SPARSE;
}

static inline bool is_given(const struct value *value)
{
    return value->kind > VALUE_NONE;
}

/* ---- Making values ---- */

static inline struct value bool_value(bool truth)
{
    return (struct value){VALUE_BOOL, .integer = truth};
}

static inline struct value integer_value(wide_integer integer)
{
    return (struct value){VALUE_INTEGER, .integer = integer};
}

static inline struct value real_value(double real)
{
    return (struct value){VALUE_REAL, .real = real};
}

static inline struct value dtype_value(kiln_dtype dtype)
{
    return (struct value){VALUE_DTYPE, .dtype = dtype};
}

/* An error array ends the evaluation. */
struct value array_value(struct evaluation *evaluation, kiln_array *array);
struct value operand_value(kiln_operand operand);
struct value sequence_value(struct evaluation *evaluation, enum value_kind kind,
                            const struct value *items, size_t count);
/* A tuple. With `field_names`, which end with NULL, its items are attributes too. */
struct value record_value(struct evaluation *evaluation, const struct value *items, size_t count,
                          const char *const *field_names);
struct value arrays_value(struct evaluation *evaluation, kiln_arrays arrays,
                          const char *const *field_names);
struct value list_value(struct evaluation *evaluation, kiln_list list);
struct value sparse_value(struct evaluation *evaluation, kiln_sparse matrix);

/* Counts work on sequences against the limit on their items. */
void count_items(struct evaluation *evaluation, wide_integer count);
/* Room that lasts as long as the evaluation, counted against that limit. */
struct value *new_items(struct evaluation *evaluation, wide_integer count);
kiln_array **new_arrays(struct evaluation *evaluation, wide_integer count);
/* Writes the arrays in a value, at any depth, and returns the end of what it wrote. */
kiln_array **collect_arrays(const struct value *value, kiln_array **arrays);

/* "a tuple", for messages. */
const char *describe(const struct value *value);
/* Ends the evaluation: "WHAT must be WANTED, not a tuple". */
_Noreturn void refuse_value(struct evaluation *evaluation, const struct value *value,
                            const char *what, const char *wanted);

/* ---- Reading values (convert.c). `what` names the value in messages. ----
 * Where Python takes an array of one element for a number, these evaluate it and wait. */

/* A number or an array, as a plain number. */
struct value to_number(struct evaluation *evaluation, const struct value *value, const char *what);
bool to_truth(struct evaluation *evaluation, const struct value *value, const char *what);
wide_integer to_wide_integer(struct evaluation *evaluation, const struct value *value,
                             const char *what);
int64_t to_integer(struct evaluation *evaluation, const struct value *value, const char *what);
double to_real(struct evaluation *evaluation, const struct value *value, const char *what);
/* One integer, or a sequence of them. */
kiln_list to_list(struct evaluation *evaluation, const struct value *value, const char *what);
kiln_dtype to_dtype(struct evaluation *evaluation, const struct value *value, const char *what);
kiln_sparse to_sparse(struct evaluation *evaluation, const struct value *value, const char *what);

/* Numbers stay weak. */
kiln_operand to_operand(struct evaluation *evaluation, const struct value *value, const char *what);
/* As numpy.asarray: numbers and nested sequences become arrays of the default types. */
kiln_array *to_array(struct evaluation *evaluation, const struct value *value, const char *what);
kiln_array *to_typed_array(struct evaluation *evaluation, const struct value *value,
                           kiln_dtype dtype, const char *what);
/* The items of a sequence, or the rows of an array. */
const struct sequence *to_sequence(struct evaluation *evaluation, const struct value *value,
                                   const char *what);
kiln_arrays to_arrays(struct evaluation *evaluation, const struct value *value, const char *what);

/* Of a number that is not complex, or the real part. */
double real_part(const struct value *number);
/* What Python's float or complex stands for on the current device. */
kiln_dtype default_dtype(enum value_kind kind);

#endif
