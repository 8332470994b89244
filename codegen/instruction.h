/* How a kernel is held in memory. Only codegen/ sees this. */
#ifndef CODEGEN_INSTRUCTION_H
#define CODEGEN_INSTRUCTION_H

#include "codegen/codegen.h"
#include "support/table.h"
#include "support/target.h"

/* The instructions that have a builder function of their own. They continue enum ir_op. */
enum {
    OP_CONSTANT = IR_OP_COUNT, /* `bits` */
    OP_ARGUMENT,
    OP_BUFFER,        /* `detail` is the access */
    OP_LOCAL_ARRAY,   /* `bits` is the count */
    OP_PRIVATE_ARRAY, /* likewise */
    OP_LOCAL_ID,
    OP_GROUP_ID,

    OP_SELECT,  /* condition, if true, if false; a scalar condition may choose between vectors */
    OP_CONVERT, /* never from or to a bool: those are a select and a comparison */
    OP_NARROW_HALF,
    OP_WIDEN_HALF,
    OP_SATURATE,
    OP_BITCAST,
    OP_SPLAT,
    OP_VECTOR,
    OP_LANE,    /* `detail` is the lane */
    OP_SHUFFLE, /* one or two vectors, and `picks` */
    OP_ANY,
    OP_ALL,

    OP_LOAD,     /* memory, index; `detail` is the flags */
    OP_STORE,    /* memory, index, value; likewise */
    OP_ATOMIC,   /* memory, index, value; `detail` is the operation */
    OP_PREFETCH, /* memory, index */
    OP_BARRIER,  /* `detail` says whether it orders global memory too */
    OP_FENCE,
    OP_WARP_SHUFFLE, /* value, place; `detail` is the mode */
    OP_WARP_BALLOT,

    OP_VARIABLE, /* initial value */
    OP_READ,     /* variable */
    OP_ASSIGN,   /* variable, value */
    OP_IF,
    OP_ELSE,
    OP_FOR, /* start, limit, step; its own value is the counter */
    OP_LOOP,
    OP_BREAK_IF,
    OP_END,
    OP_COMMENT, /* `name` is the text */

    OP_COUNT,
};

struct instruction {
    /* What it does. These bytes, up to the last operand in use, are its identity. */
    uint8_t opcode;
    uint8_t kind;
    uint8_t lanes; /* 0 if it gives nothing */
    uint8_t operand_count;
    uint32_t detail;
    uint64_t bits; /* integers are extended to 64 bits, as their sign demands */
    uint8_t picks[IR_MAX_LANES];
    ir_value operands[IR_MAX_LANES];

    /* Where it is. A block goes by the instruction that opens it, and the whole kernel by 0. An
     * else and an end lie in the block of their if or loop. */
    ir_value self;
    ir_value block;
    bool is_open; /* of a block, while it is being built */
    bool is_live;

    /* A list of what is needed if this is: the stores to an array, the assignments to a variable,
     * the comments, breaks and end of a block. */
    ir_value first_follower;
    ir_value next_follower;

    ir_value latest_read; /* of a variable, until it is assigned */
    int alignment;        /* of an array: the bytes that its accesses count on */
    const char *name;
    struct ir_binding binding;
};

/* In the initialiser of an instruction. */
#define OPERANDS(...)                                                                              \
    .operand_count = sizeof((ir_value[]){__VA_ARGS__}) / sizeof(ir_value), .operands = {__VA_ARGS__}
/* EMIT(ir, OP_SPLAT, .kind = kind, .lanes = 4, OPERANDS(scalar)) */
#define EMIT(ir, ...) ir_emit(ir, &(const struct instruction){.opcode = __VA_ARGS__})

struct ir {
    struct arena *arena;
    const char *name;
    int group_size;
    int registers;
    LIST_OF(struct instruction *) instructions; /* by value; the first stands for the kernel */
    ir_value block;                             /* the innermost open one */
    struct table numbering;                     /* from identity to the latest such instruction */
    struct table memos;
    unsigned faults;
    ir_value sign_bits[2]; /* arguments, once they are needed: of a float, and of a double */
    bool is_finished;

    /* From ir_finish(). The program is the live instructions in the order that they are printed:
     * first those that belong to the whole kernel, then the rest. */
    LIST_OF(const struct instruction *) program;
    LIST_OF(const struct instruction *) parameters;
    int widest_bytes; /* of any value */
    bool has_float64;

    bool shares_writes; /* work-items read what others wrote to global memory */
};

static inline struct instruction *instruction_at(const struct ir *ir, ir_value value)
{
    return ir->instructions.items[value];
}

static inline struct instruction *operand_of(const struct ir *ir, const struct instruction *user,
                                             int number)
{
    return instruction_at(ir, user->operands[number]);
}

static inline size_t identity_bytes(const struct instruction *instruction)
{
    return offsetof(struct instruction, operands) + instruction->operand_count * sizeof(ir_value);
}

static inline bool is_parameter(const struct instruction *instruction)
{
    return instruction->opcode == OP_ARGUMENT || instruction->opcode == OP_BUFFER;
}

static inline bool is_loop(const struct instruction *instruction)
{
    return instruction->opcode == OP_FOR || instruction->opcode == OP_LOOP;
}

/* The loop that is this block or the nearest round it; 0 if there is none. */
static inline ir_value innermost_loop(const struct ir *ir, ir_value block)
{
    while (block && !is_loop(instruction_at(ir, block)))
        block = instruction_at(ir, block)->block;
    return block;
}

/* Whether a parameter may be declared free of aliases. Compilers move accesses through such a
 * pointer across barriers and fences. */
static inline bool is_restricted(const struct ir *ir, const struct instruction *parameter)
{
    return parameter->opcode == OP_BUFFER && !(ir->faults & FAULT_RESTRICTED_LOOPS) &&
           (parameter->detail == IR_READ_ONLY || !ir->shares_writes);
}

/* ---- Kinds and opcodes: a row for each, in opcodes.c ---- */

enum family {
    FAMILY_BOOL,
    FAMILY_SIGNED,
    FAMILY_UNSIGNED,
    FAMILY_FLOAT,
    FAMILY_COUNT,
};

struct kind_info {
    const char *name; /* in OpenCL C */
    int bytes;
    enum family family;
};

extern const struct kind_info ir_kinds[IR_F64 + 1];

static inline enum family family_of(const struct instruction *instruction)
{
    return ir_kinds[instruction->kind].family;
}

static inline bool is_integer(const struct instruction *instruction)
{
    return family_of(instruction) == FAMILY_SIGNED || family_of(instruction) == FAMILY_UNSIGNED;
}

static inline int bytes_of(const struct instruction *instruction)
{
    return ir_kinds[instruction->kind].bytes;
}

/* C's, from the loosest. */
enum precedence {
    PRECEDENCE_CONDITIONAL = 1,
    PRECEDENCE_LOGICAL_OR,
    PRECEDENCE_LOGICAL_AND,
    PRECEDENCE_OR,
    PRECEDENCE_XOR,
    PRECEDENCE_AND,
    PRECEDENCE_EQUALITY,
    PRECEDENCE_ORDER,
    PRECEDENCE_SHIFT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_PREFIX,
    PRECEDENCE_CALL,
};

enum trait {
    TRAIT_PURE = 1 << 0,        /* depends on its operands alone */
    TRAIT_EVERYWHERE = 1 << 1,  /* belongs to the whole kernel, wherever it is made */
    TRAIT_MEMORY = 1 << 2,      /* a buffer or an array */
    TRAIT_COMMUTES = 1 << 3,    /* its two operands can change places */
    TRAIT_COMPARES = 1 << 4,    /* gives bools */
    TRAIT_OPENS_BLOCK = 1 << 5, /* what follows is nested in it */
};

struct opcode_info {
    const char *name;
    unsigned traits;

    /* For an ir_op. One that OpenCL C spells as a call is an extended instruction in SPIR-V. */
    int arity;
    enum precedence precedence;
    struct spelling {
        const char *opencl_c; /* NULL if it does not take this family */
        uint16_t spirv;
    } spellings[FAMILY_COUNT];
};

extern const struct opcode_info ir_opcodes[OP_COUNT];

static inline bool has_trait(const struct instruction *instruction, enum trait trait)
{
    return (ir_opcodes[instruction->opcode].traits & trait) != 0;
}

/* ---- builder.c ---- */

/* Checks the instruction and adds it, or finds one in scope that gives the same value. */
ir_value ir_emit(struct ir *ir, const struct instruction *wanted);
/* The instruction behind a value that a caller passed, which must be in scope. */
struct instruction *ir_use(const struct ir *ir, ir_value value);

/* ---- fold.c ---- */

ir_value ir_constant(struct ir *ir, enum ir_kind kind, uint64_t bits);
double ir_constant_real(const struct instruction *constant);
/* A simpler value that equals the operation, or 0. `b` is NULL for one operand. */
ir_value ir_fold(struct ir *ir, enum ir_op op, const struct instruction *a,
                 const struct instruction *b);
ir_value ir_fold_conversion(struct ir *ir, const struct instruction *value, enum ir_kind kind);

/* ---- verify.c ---- */

/* Abandons the arena with an internal error that names the kernel. */
_Noreturn void ir_fail(const struct ir *ir, const char *format, ...) PRINTF_LIKE(2);
void ir_check_kind(const struct ir *ir, enum ir_kind kind);
void ir_check_lanes(const struct ir *ir, int lanes);
void ir_check_types(const struct ir *ir, const struct instruction *instruction);
/* The whole of a finished kernel. */
void ir_verify(const struct ir *ir);

/* ---- names.c ---- */

/* The nearest identifier to `wish` that OpenCL C does not reserve. */
const char *ir_identifier(struct arena *arena, const char *wish);

#endif
