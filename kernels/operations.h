/* The elementwise operations: one table row each, with its type rule, cost and IR. */
#ifndef KERNELS_OPERATIONS_H
#define KERNELS_OPERATIONS_H

#include "kernels/element.h"

enum operation {
    OP_ASTYPE, /* the only one whose result type does not follow from its operands */
    OP_WHERE,  /* operand 0 is a bool, and takes no part in promotion */
    OP_ADD,
    OP_MULTIPLY,
    OP_MINIMUM,
    OP_MAXIMUM,
    OP_COUNT,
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
