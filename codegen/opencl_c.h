/* What the parts of the OpenCL C printer share. */
#ifndef CODEGEN_OPENCL_C_H
#define CODEGEN_OPENCL_C_H

#include "codegen/instruction.h"
#include "support/text.h"

/* How a value is written where it is used: as its name, or as the work that gives it. */
struct expression {
    const char *text;
    enum precedence precedence;
    int cost;             /* the operations written in it; a call counts as several */
    ir_value valid_until; /* past this instruction, a variable that it names may have changed */
    /* A vector of bools is a vector of integers, each 0 or -1, of this width. A splat has 0, and
     * is written at whatever width is wanted. */
    int mask_bytes;
    bool is_splat; /* the scalar can stand for it beside a vector */
};

/* What OpenCL C lacks, or drivers do badly. Each is defined ahead of a kernel that uses it. */
enum helper {
    HELPER_LOAD,
    HELPER_STORE,
    HELPER_STREAM,
    HELPER_PREFETCH,
    HELPER_WORDS,
    HELPER_SINGLE_HALF,
    HELPER_EIGHT_HALVES,
    HELPER_SIXTEEN_HALVES,
    HELPER_LOAD_ODD_HALVES,
    HELPER_STORE_ODD_HALVES,
    HELPER_LOAD_HALVES,
    HELPER_STORE_HALVES,
    HELPER_NARROW_HALF,                         /* and one more for each doubling of the lanes */
    HELPER_WIDEN_HALF = HELPER_NARROW_HALF + 5, /* likewise */
    HELPER_FENCE = HELPER_WIDEN_HALF + 5,
    HELPER_WIDE_VECTORS,
    HELPER_MULTIPLY_HIGH,
    HELPER_MIN_AND_MAX,
    HELPER_ROUNDING,
    HELPER_ANY_AND_ALL,
    HELPER_SATURATE,
    HELPER_WARP_FROM, /* in the order of enum ir_warp_mode */
    HELPER_WARP_UP,
    HELPER_WARP_XOR,
    HELPER_WARP_BALLOT,
    HELPER_COUNT,
};

struct c_printer {
    const struct ir *ir;
    struct arena *arena;
    struct expression *expressions; /* by value */
    bool uses_helper[HELPER_COUNT];
};

/* ---- opencl_c_expressions.c ---- */

const char *c_type(const struct c_printer *printer, const struct instruction *value,
                   int mask_bytes);
const char *c_address_space(const struct instruction *memory);
/* The work of an instruction that gives a value, or of one that only has an effect. */
struct expression c_expression(struct c_printer *printer, const struct instruction *instruction);
/* Whether the user evaluates its operand only sometimes, as ?: and && do. */
bool c_is_conditional(const struct ir *ir, const struct instruction *user, ir_value operand);

/* ---- opencl_c_constants.c ---- */

struct expression c_literal(struct arena *arena, const struct instruction *constant);

/* ---- opencl_c_prelude.c ---- */

/* The helper's name, which the prelude will now define. */
const char *c_helper(struct c_printer *printer, enum helper helper);
void c_write_prelude(const struct c_printer *printer, struct text *source);

#endif
