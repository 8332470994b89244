/* Python's operators, and what they do to each kind of value. */
#ifndef FRONTENDS_FORMULA_OPERATORS_H
#define FRONTENDS_FORMULA_OPERATORS_H

#include "frontends/formula/value.h"

enum precedence {
    PRECEDENCE_CHOICE, /* a if condition else b */
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_NOT,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_BITWISE_OR,
    PRECEDENCE_BITWISE_XOR,
    PRECEDENCE_BITWISE_AND,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_SIGN,
    PRECEDENCE_POWER,
};

enum operator_code {
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_FLOOR_DIVIDE,
    OPERATOR_REMAINDER,
    OPERATOR_POWER,
    OPERATOR_MATMUL,
    OPERATOR_BITWISE_AND,
    OPERATOR_BITWISE_OR,
    OPERATOR_BITWISE_XOR,
    OPERATOR_LEFT_SHIFT,
    OPERATOR_RIGHT_SHIFT,
    OPERATOR_EQUAL,
    OPERATOR_NOT_EQUAL,
    OPERATOR_LESS,
    OPERATOR_LESS_EQUAL,
    OPERATOR_GREATER,
    OPERATOR_GREATER_EQUAL,
    OPERATOR_AND,
    OPERATOR_OR,
    FIRST_UNARY_OPERATOR,
    OPERATOR_NEGATIVE = FIRST_UNARY_OPERATOR,
    OPERATOR_POSITIVE,
    OPERATOR_INVERT,
    OPERATOR_NOT,
    OPERATOR_COUNT,
};

typedef kiln_array *binary_function(kiln_operand a, kiln_operand b);

struct operator_info {
    const char *spelling;
    enum precedence precedence;
    binary_function *binary;
    kiln_array *(*unary)(kiln_array *x);
};

extern const struct operator_info operators[OPERATOR_COUNT];

struct value apply_unary(struct evaluation *evaluation, enum operator_code code,
                         const struct value *x);
struct value apply_binary(struct evaluation *evaluation, enum operator_code code,
                          const struct value *a, const struct value *b);
/* What `a op= b` leaves in `a`: an array keeps its shape and type. */
struct value apply_in_place(struct evaluation *evaluation, enum operator_code code,
                            const struct value *a, const struct value *b);
/* The library's function of two operands, which may be plain numbers or lists. */
struct value apply_elementwise(struct evaluation *evaluation, binary_function *function,
                               const struct value *a, const struct value *b);

/* numbers.c: Python's own arithmetic, for two plain numbers. */
struct value combine_numbers(struct evaluation *evaluation, enum operator_code code,
                             const struct value *a, const struct value *b);

/* subscript.c */
struct value get_attribute(struct evaluation *evaluation, const struct value *x, const char *name);
struct value get_item(struct evaluation *evaluation, const struct value *x,
                      const struct value *index);
/* What `x` is after x[index] = item. */
struct value assign_item(struct evaluation *evaluation, const struct value *x,
                         const struct value *index, const struct value *item);

#endif
