/* A parsed formula: straight-line code for a stack machine, so that applying it needs no recursion,
 * no text and no look-up but that of its inputs. */
#ifndef FRONTENDS_FORMULA_PROGRAM_H
#define FRONTENDS_FORMULA_PROGRAM_H

#include "frontends/formula/value.h"

enum {
    MAX_NESTING = 500,            /* of brackets, and of sequences */
    MAX_PENDING_OPERATORS = 3000, /* that wait for their right operand, as in - - - x */
    MAX_SEQUENCE_ITEMS = 1 << 23, /* of all the tuples and lists that one application makes */
};

/* Each comment shows the top of the stack before and after. */
enum opcode {
    OP_CONSTANT,      /* -> constants[index] */
    OP_LOAD,          /* -> the variable or built-in names[index] */
    OP_SEQUENCE,      /* `count` items -> a value of the kind `index` */
    OP_UNARY,         /* x -> operators[index] of x */
    OP_BINARY,        /* a b -> a operators[index] b */
    OP_IN_PLACE,      /* a b -> what `a op= b` leaves in a */
    OP_COMPARE_FIRST, /* a b -> (a op b) b, in a < b < c */
    OP_CHOOSE,        /* a condition b -> a or b */
    OP_ATTRIBUTE,     /* x -> x.names[index] */
    OP_SUBSCRIPT,     /* x i -> x[i] */
    OP_PEEK_ITEM,     /* x i -> x i x[i] */
    OP_ASSIGN_ITEM,   /* x i v -> x with x[i] = v */
    OP_CALL,          /* f, `count` arguments, `keyword_count` pairs of word and value -> f(...) */
    OP_CALL_METHOD,   /* as OP_CALL, for x.names[index](...) */
    OP_UNPACK,        /* a sequence -> its `count` items, the first on top */
    OP_STORE_ITEM,    /* v -> nothing; names[index] = v, with the statement going on */
    OP_STORE,         /* v -> nothing; names[index] = v, and the statement ends */
    OP_DISCARD,       /* v -> nothing, and the statement ends */
};

struct instruction {
    enum opcode opcode;
    uint32_t position;
    uint32_t index;
    uint32_t count;
    uint32_t keyword_count;
};

struct name {
    const char *text;
    struct value builtin;
    size_t last_mention; /* the instruction after which its variable is dead */
};

struct name_entry {
    const char *text;
    uint32_t index;
};

struct kiln_formula {
    char *text;
    char *words; /* the characters of the names and quoted words */
    struct instruction *code;
    size_t code_count;
    struct value *constants;
    size_t constant_count;
    struct name *names;
    struct name_entry *sorted_names;
    size_t name_count;
    size_t stack_size;
    size_t result_position;
};

/* Given `text` and room in `words`, fills in all but `sorted_names`. The lists are in the arena. */
void parse_text(struct arena *arena, kiln_formula *formula);
int compare_name_entries(const void *a, const void *b);
/* Applies a formula that has no inputs, and whose result is a plain number. */
kiln_status compute_number(const kiln_formula *formula, kiln_operand *number);

/* Records "formula, line 2, column 5: message" as the thread's latest failure. */
kiln_status formula_error(const char *text, size_t position, kiln_status status,
                          const char *message);

#endif
