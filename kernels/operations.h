/* The elementwise operations: one table row each, with its type rule, cost and IR. */
#ifndef KERNELS_OPERATIONS_H
#define KERNELS_OPERATIONS_H

#include "kernels/element.h"

enum operation {
    OP_ASTYPE,  /* to the result's type */
    OP_BITCAST, /* to the result's type */
    OP_WHERE,   /* operand 0 is a bool, and takes no part in promotion */

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_DIVIDE_TINY, /* in no graph: it stands in for that where numerators may be nearly zero */
    OP_FLOOR_DIVIDE,
    OP_REMAINDER,
    OP_FMOD,
    OP_POW,
    OP_NEGATIVE,
    OP_POSITIVE,
    OP_ABS,
    OP_SIGN,
    OP_SQUARE,
    OP_RECIPROCAL,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_FMIN,
    OP_FMAX,

    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_ISNAN,
    OP_ISINF,
    OP_ISFINITE,
    OP_SIGNBIT,

    OP_LOGICAL_AND,
    OP_LOGICAL_OR,
    OP_LOGICAL_XOR,
    OP_LOGICAL_NOT,
    OP_BITWISE_AND,
    OP_BITWISE_OR,
    OP_BITWISE_XOR,
    OP_BITWISE_INVERT,
    OP_BITWISE_LEFT_SHIFT,
    OP_BITWISE_RIGHT_SHIFT,
    OP_BITWISE_COUNT,

    OP_FLOOR,
    OP_CEIL,
    OP_TRUNC,
    OP_ROUND,
    OP_RINT,
    OP_COPYSIGN,
    OP_NEXTAFTER,

    OP_SQRT,
    OP_RSQRT,
    OP_CBRT,
    OP_HYPOT,
    OP_EXP,
    OP_EXP2,
    OP_EXPM1,
    OP_LOG,
    OP_LOG2,
    OP_LOG10,
    OP_LOG1P,
    OP_LOGADDEXP,

    OP_SIN,
    OP_COS,
    OP_TAN,
    OP_ASIN,
    OP_ACOS,
    OP_ATAN,
    OP_ATAN2,
    OP_SINH,
    OP_COSH,
    OP_TANH,
    OP_ASINH,
    OP_ACOSH,
    OP_ATANH,

    OP_ERF,
    OP_ERFC,
    OP_GAMMA,
    OP_GAMMALN,
    OP_EXPIT,

    OP_COMPLEX,
    OP_REAL,
    OP_IMAG,
    OP_CONJ,
    OP_ANGLE,

    /* Of uint64 operands: the counter's low and high halves, and the key. */
    OP_PHILOX_LOW,  /* words 0 and 1 */
    OP_PHILOX_HIGH, /* words 2 and 3 */
    /* Of uint64 operands: a position in the stream, and the seed. */
    OP_RANDOM_BITS,    /* uint32 or uint64 */
    OP_RANDOM_UNIFORM, /* any real float type */
    OP_RANDOM_NORMAL,  /* any real float type */
    OP_MULTIPLY_HIGH,  /* the upper half of a product of unsigned integers */

    OP_COUNT,
};

enum {
    OPERATION_MAX_ARITY = 3
};

/* From the type that the operands promote to, to the type they are given and that of the result. */
enum type_rule {
    RULE_SAME,        /* both are the promoted type */
    RULE_NUMERIC,     /* the same, but bools become int8 */
    RULE_INEXACT,     /* bools and integers become the narrowest float type that holds them */
    RULE_DIVISION,    /* bools and integers become float64 */
    RULE_SPECIAL,     /* every real type but float32 becomes float64, as in SciPy */
    RULE_PREDICATE,   /* the result is bool */
    RULE_LOGICAL,     /* operands and result are bool */
    RULE_PART,        /* the result for a complex type is the type of its parts */
    RULE_ANGLE,       /* RULE_INEXACT, then RULE_PART */
    RULE_COMPLEX,     /* operands become float32 or wider, and the result has them as parts */
    RULE_BIT_COUNT,   /* operands as RULE_NUMERIC; the result is uint8 */
    RULE_BY_THE_CALL, /* the function that makes the node chooses */
};

struct maths;

/* How an operation is emitted for one kind of type. At most one way is set. With none, the
 * operation does not take that kind. */
struct form {
    bool is_identity;
    bool is_instruction;
    enum ir_op instruction;
    ir_value (*unary)(const struct maths *m, ir_value x);
    ir_value (*binary)(const struct maths *m, ir_value a, ir_value b);
    /* These see whole elements. They need not set the type of their result. */
    struct element (*unary_element)(const struct maths *m, struct element x);
    struct element (*binary_element)(const struct maths *m, struct element a, struct element b);
};

/* Whether it has a way other than the identity. */
static inline bool form_computes(const struct form *form)
{
    return form->is_instruction || form->unary || form->binary || form->unary_element ||
           form->binary_element;
}

struct operation_info {
    const char *name;
    int arity;
    enum type_rule rule;
    int cost;      /* about the number of simple instructions, for float32 */
    int code_size; /* where it has far more instructions than one element pays for */
    bool is_exact; /* a float16 result needs no rounding */
    struct form bools;
    struct form integers;
    struct form floats;
    struct form complexes;
    /* In place of the forms, for an operation whose operands differ in type or do not decide the
     * result's. It rounds for itself. */
    struct element (*emit)(struct ir *ir, const struct target *target,
                           const struct element *operands, kiln_dtype result);
};

extern const struct operation_info operations[OP_COUNT];

/* NULL if the operation does not take operands of this type. */
const struct form *operation_form(enum operation operation, kiln_dtype dtype);

/* Operands have the types that the operation's rule gave them, and the same number of lanes or
 * one. A lane's result depends only on that lane's operands, whatever the number of lanes. */
struct element operation_emit(struct ir *ir, const struct target *target, enum operation operation,
                              const struct element *operands, kiln_dtype result);

#endif
