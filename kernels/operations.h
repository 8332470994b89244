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

struct operation_info {
    const char *name;
    int arity;
    int cost; /* about the number of simple instructions, for float32 */
};

extern const struct operation_info operations[OP_COUNT];

/* Operands have the types that the operation's rule gave them, and the same number of lanes or
 * one. A lane's result depends only on that lane's operands, whatever the number of lanes. */
struct element operation_emit(struct ir *ir, const struct target *target, enum operation operation,
                              const struct element *operands, kiln_dtype result);

#endif
