/* The IR that every kernel is written in, and its builder.
 *
 * A kernel is a flat list of typed instructions: values in SSA form, explicit mutable variables,
 * no phi nodes, and nested ifs and loops. A value may be used inside the block that made it and
 * the blocks nested there.
 *
 * The builder folds integer and boolean constants and identities (x + 0, x * 1), splats a scalar
 * that meets a vector, and numbers values: asking again for a pure value that is still in scope
 * gives the same one. Loads from read-only buffers count as pure. Callers rely on this to share
 * work, and on unused values and arguments being dropped.
 *
 * Operations mean what they do in OpenCL C, undefined cases included, but at their own width:
 * there is no promotion of narrow integers. kernels/ defines those cases before it uses them.
 */
#ifndef CODEGEN_IR_H
#define CODEGEN_IR_H

#include "support/arena.h"

struct ir;

/* A value, a variable or a memory. 0 is none. */
typedef uint32_t ir_value;

enum ir_kind {
    IR_BOOL, /* never in memory or in an argument */
    IR_I8,
    IR_I16,
    IR_I32,
    IR_I64,
    IR_U8,
    IR_U16,
    IR_U32,
    IR_U64,
    IR_F16, /* only in global memory: loads give IR_F32, and stores round one to nearest even */
    IR_F32,
    IR_F64,
};

enum {
    IR_MAX_LANES = 16
};

struct ir_type {
    enum ir_kind kind;
    int lanes; /* 1, 2, 4, 8 or 16 */
};

enum ir_op {
    /* Operands of one kind, and a result of that kind. Bitwise operations take bools too. */
    IR_ADD,
    IR_SUBTRACT,
    IR_MULTIPLY,
    IR_DIVIDE,
    IR_REMAINDER, /* integers; truncating */
    IR_MULTIPLY_HIGH,
    IR_MINIMUM, /* for floats, fmin and fmax: a NaN loses */
    IR_MAXIMUM,
    IR_AND,
    IR_OR,
    IR_XOR,
    IR_SHIFT_LEFT,
    IR_SHIFT_RIGHT, /* arithmetic for signed kinds */
    IR_NEGATE,
    IR_NOT,
    IR_COUNT_ONES,
    IR_LEADING_ZEROS,

    /* Comparisons give bools. Only IR_NOT_EQUAL holds for a NaN. */
    IR_EQUAL,
    IR_NOT_EQUAL,
    IR_LESS,
    IR_LESS_EQUAL,
    IR_GREATER,
    IR_GREATER_EQUAL,

    /* The driver's floating-point functions. */
    IR_FMA,
    IR_FABS,
    IR_COPYSIGN,
    IR_FLOOR,
    IR_CEIL,
    IR_TRUNC,
    IR_RINT,
    IR_FMOD,
    IR_NEXTAFTER,
    IR_SQRT,
    IR_RSQRT,
    IR_CBRT,
    IR_HYPOT,
    IR_POW,
    IR_EXP,
    IR_EXP2,
    IR_EXPM1,
    IR_LOG,
    IR_LOG2,
    IR_LOG10,
    IR_LOG1P,
    IR_SIN,
    IR_COS,
    IR_TAN,
    IR_ASIN,
    IR_ACOS,
    IR_ATAN,
    IR_ATAN2,
    IR_SINH,
    IR_COSH,
    IR_TANH,
    IR_ASINH,
    IR_ACOSH,
    IR_ATANH,
    IR_ERF,
    IR_ERFC,
    IR_TGAMMA,
    IR_LGAMMA,

    IR_OP_COUNT,
};

/* ---- Kernels ---- */

/* `name` is an identifier. The work-group size is fixed, and one-dimensional. */
struct ir *ir_create(struct arena *arena, const char *name, int group_size);
/* Builds and prints the kernel so as to avoid these, from enum target_fault. Call it first. */
void ir_avoid_faults(struct ir *ir, unsigned faults);
/* Only for a target with PTX: the registers that each work-item is to have, in place of the
 * compiler's own guess. 0 leaves it to guess. */
void ir_allow_registers(struct ir *ir, int registers);
struct arena *ir_arena(const struct ir *ir);
struct ir_type ir_type_of(const struct ir *ir, ir_value value);
int ir_kind_bytes(enum ir_kind kind);

/* Suggests a name for printing; clashes are numbered. Returns `value`. */
ir_value ir_name(struct ir *ir, ir_value value, const char *name);
void ir_comment(struct ir *ir, const char *text);

/* For sharing work that has branches or loops, which the builder cannot number: where the kernel
 * keeps what a caller made for this key, NULL at first, and whether a value is still in scope. */
void **ir_memo(struct ir *ir, const void *key, size_t bytes);
bool ir_can_use(const struct ir *ir, ir_value value);

/* ---- Arguments and memories: usable anywhere in the kernel, wherever they are made ---- */

/* What the launcher passes for an argument. The IR only carries it: it is no part of the key. */
struct ir_binding {
    int source;
    int64_t value;
};

enum ir_access {
    IR_READ_ONLY, /* nothing writes it while the kernel runs */
    IR_WRITE_ONLY,
    IR_READ_WRITE,
};

ir_value ir_argument(struct ir *ir, enum ir_kind kind, const char *name, struct ir_binding binding);
/* Global memory. What is written through one argument is touched through no other. */
ir_value ir_buffer(struct ir *ir, enum ir_kind kind, enum ir_access access, const char *name,
                   struct ir_binding binding);
/* Both are aligned for any vector, and start undefined. */
ir_value ir_local_array(struct ir *ir, enum ir_kind kind, int count, const char *name);
ir_value ir_private_array(struct ir *ir, enum ir_kind kind, int count, const char *name);

/* ---- Values ---- */

/* A constant of any kind. */
ir_value ir_integer(struct ir *ir, enum ir_kind kind, int64_t value);
ir_value ir_float(struct ir *ir, enum ir_kind kind, double value);
/* A scalar constant of the same kind as `like`. */
ir_value ir_integer_like(struct ir *ir, ir_value like, int64_t value);
/* Whether the value is a scalar integer or bool constant, and which. */
bool ir_is_constant(const struct ir *ir, ir_value value, int64_t *constant);

ir_value ir_unary(struct ir *ir, enum ir_op op, ir_value a);
ir_value ir_binary(struct ir *ir, enum ir_op op, ir_value a, ir_value b);
/* ir_binary() with a constant of the kind of `a` on the right. */
ir_value ir_with(struct ir *ir, enum ir_op op, ir_value a, int64_t constant);
ir_value ir_fma(struct ir *ir, ir_value a, ir_value b, ir_value c);
ir_value ir_select(struct ir *ir, ir_value condition, ir_value if_true, ir_value if_false);

/* As a C cast: bools give 0 or 1, and anything but zero is true. */
ir_value ir_convert(struct ir *ir, ir_value value, enum ir_kind kind);
/* The IR_U16 bits that a store to IR_F16 would write, and the IR_F32 that a load would give for
 * them. */
ir_value ir_narrow_half(struct ir *ir, ir_value value);
ir_value ir_widen_half(struct ir *ir, ir_value bits);
/* One and then the other: the nearest value that IR_F16 holds. */
ir_value ir_round_half(struct ir *ir, ir_value value);
/* The same bits as another kind. A kind of another width changes the number of lanes. */
ir_value ir_bitcast(struct ir *ir, ir_value value, enum ir_kind kind);

/* A value that already has that many lanes is returned as it is. */
ir_value ir_splat(struct ir *ir, ir_value value, int lanes);
/* One lane gives the scalar itself. */
ir_value ir_vector(struct ir *ir, const ir_value *scalars, int lanes);
/* The integers 0, step, 2 * step and so on, one in each lane. */
ir_value ir_ramp(struct ir *ir, enum ir_kind kind, int64_t step, int lanes);
/* Any lane of a scalar is the scalar. */
ir_value ir_lane(struct ir *ir, ir_value vector, int lane);
/* Lane i of the result is lane picks[i] of `a` followed by `b`. `b` has the type of `a`, or is 0.
 */
ir_value ir_shuffle(struct ir *ir, ir_value a, ir_value b, const int *picks, int lanes);
ir_value ir_any(struct ir *ir, ir_value bools);
ir_value ir_all(struct ir *ir, ir_value bools);

/* The work-item's place, as a scalar of an integer kind. Launches are one-dimensional. */
ir_value ir_local_id(struct ir *ir, enum ir_kind kind);
ir_value ir_group_id(struct ir *ir, enum ir_kind kind);

/* ---- Memory. An index is a scalar integer, and counts elements, not vectors. ---- */

enum ir_memory_flags {
    IR_ALIGNED = 1 << 0,   /* the index is a multiple of the number of lanes */
    IR_VOLATILE = 1 << 1,  /* another work-group may write or be waiting to read it; scalars only */
    IR_STREAMING = 1 << 2, /* a hint on an aligned store: it need not pass through the caches */
    IR_SINGLE = 1 << 3,    /* a hint on a scalar load: it is not to become part of a gather */
};

ir_value ir_load(struct ir *ir, ir_value memory, ir_value index, int lanes, unsigned flags);
void ir_store(struct ir *ir, ir_value memory, ir_value index, ir_value value, unsigned flags);
/* IR_ADD, IR_MINIMUM, IR_MAXIMUM or IR_OR on a 32-bit integer in global or local memory.
 * Gives the old value. */
ir_value ir_atomic(struct ir *ir, enum ir_op op, ir_value memory, ir_value index, ir_value value);
/* A hint to bring an element of a buffer into a cache, which NVIDIA's GPUs and PoCL take. The index
 * may lie outside the buffer. */
void ir_prefetch(struct ir *ir, ir_value buffer, ir_value index);
/* Waits for the work-group, and orders its accesses to local memory. */
void ir_barrier(struct ir *ir);
/* As ir_barrier(), and orders the group's accesses to global memory too. */
void ir_global_barrier(struct ir *ir);
/* Orders this work-item's accesses to global memory, as other work-groups see them. */
void ir_fence(struct ir *ir);

/* ---- Only where the target has PTX. kernels/ has the portable fallbacks. ---- */

/* A scalar IR_F32 as an IR_I32: truncated and clamped, with 0 for a NaN. */
ir_value ir_saturate(struct ir *ir, ir_value value);

enum ir_warp_mode {
    IR_WARP_FROM, /* from the work-item with this place in the warp */
    IR_WARP_UP,   /* from this many places below; the lowest keep their own */
    IR_WARP_XOR,  /* from the place that differs in these bits */
};

/* Exchanges a 32-bit scalar among 32 work-items, all of which must take part. */
ir_value ir_warp_shuffle(struct ir *ir, enum ir_warp_mode mode, ir_value value, ir_value place);
/* An IR_U32 with one bit for each work-item of the warp whose condition holds. */
ir_value ir_warp_ballot(struct ir *ir, ir_value condition);

/* ---- Variables and control. Conditions are scalar bools. ---- */

ir_value ir_variable(struct ir *ir, const char *name, ir_value initial);
ir_value ir_read(struct ir *ir, ir_value variable);
void ir_assign(struct ir *ir, ir_value variable, ir_value value);

void ir_if(struct ir *ir, ir_value condition);
void ir_else(struct ir *ir);
/* for (counter = start; counter < limit; counter += step). Gives the counter, as a value. */
ir_value ir_for(struct ir *ir, const char *name, ir_value start, ir_value limit, ir_value step);
/* Repeats until an ir_break_if() directly inside it holds. */
void ir_loop(struct ir *ir);
void ir_break_if(struct ir *ir, ir_value condition);
/* Closes the innermost if, else, for or loop. */
void ir_end(struct ir *ir);

/* ---- Shorthand ---- */

static inline ir_value ir_add(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_ADD, a, b);
}

static inline ir_value ir_subtract(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_SUBTRACT, a, b);
}

static inline ir_value ir_multiply(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_MULTIPLY, a, b);
}

static inline ir_value ir_less(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_LESS, a, b);
}

/* An index that an earlier kernel stored, kept from 0 to below `count`. If that kernel failed, a
 * driver may still run this one, on whatever the buffer holds. */
static inline ir_value ir_confine(struct ir *ir, ir_value index, ir_value count)
{
    const enum ir_kind kind = ir_type_of(ir, index).kind;
    const enum ir_kind natural = kind == IR_I32 ? IR_U32 : IR_U64;
    const ir_value last = ir_convert(ir, ir_with(ir, IR_SUBTRACT, count, 1), natural);
    return ir_convert(ir, ir_binary(ir, IR_MINIMUM, ir_convert(ir, index, natural), last), kind);
}

/* `lanes` neighbouring lanes of `a` followed by `b`, from `first`. */
static inline ir_value ir_take_lanes(struct ir *ir, ir_value a, ir_value b, int first, int lanes)
{
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = first + lane;
    return ir_shuffle(ir, a, b, picks, lanes);
}

static inline ir_value ir_and(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_AND, a, b);
}

#endif
