/* Index arithmetic, done on the host.
 *
 * An index is a constant plus a sum of atoms times factors. An atom is a loop variable, or what
 * cannot be kept linear: a quotient, a wrap-around, an entry of an index array. Every atom has a
 * known range, which removes most of them as they are asked for. Any chain of views over a stored
 * array thus comes down to one offset and a few strides.
 *
 * Indexes and atoms are interned in a pool: equal ones are the same pointer.
 */
#ifndef JIT_INDEX_H
#define JIT_INDEX_H

#include "support/table.h"

enum atom_kind {
    ATOM_VARIABLE,  /* `bound` is its slot */
    ATOM_QUOTIENT,  /* argument / bound; the argument is never negative */
    ATOM_REMAINDER, /* argument % bound; the argument is never negative */
    ATOM_WRAP,      /* the same, for an argument below twice the bound */
    ATOM_CLAMP,     /* the argument, held between 0 and the bound */
    ATOM_MIRROR,    /* the smaller of the argument and bound - argument */
    ATOM_DATA, /* the value of `data`, below the bound; the argument is the place it is read at */
};

struct atom {
    enum atom_kind kind;
    int64_t bound;
    const struct index *argument;
    struct term *data;
    int64_t low;
    int64_t high;
    uint32_t variables; /* a bit for each slot that it depends on */
    bool has_data;
    int number; /* in its pool */
};

struct index_part {
    const struct atom *atom;
    int64_t factor;
};

struct index {
    int64_t low;
    int64_t high;
    uint32_t variables;
    bool has_data;
    int depth; /* how deeply its atoms nest: 0 if it is linear */
    int count;
    int64_t constant;
    struct index_part parts[]; /* in the order of their atoms' numbers */
};

struct index_pool {
    struct arena *arena;
    struct table atoms;
    struct table indexes;
    int atom_count;
};

struct index_pool index_pool_create(struct arena *arena);

const struct index *index_constant(struct index_pool *pool, int64_t constant);
/* A variable that can take only one value is that constant. */
const struct index *index_variable(struct index_pool *pool, int slot, int64_t low, int64_t high);
/* An atom like `model`, exactly as it is described there, range included. */
const struct index *index_of_atom(struct index_pool *pool, struct atom model);
const struct index *index_data(struct index_pool *pool, struct term *data,
                               const struct index *place, int64_t bound);

/* a + factor * b */
const struct index *index_add(struct index_pool *pool, const struct index *a, int64_t factor,
                              const struct index *b);
/* start + step * a */
const struct index *index_line(struct index_pool *pool, int64_t start, int64_t step,
                               const struct index *a);

struct index_division {
    const struct index *quotient;
    const struct index *remainder;
};

/* Rounds down, for a positive divisor. */
struct index_division index_divide(struct index_pool *pool, const struct index *a, int64_t divisor);
/* The remainder alone, which can often be had without dividing. */
const struct index *index_wrap(struct index_pool *pool, const struct index *a, int64_t period);
const struct index *index_clamp(struct index_pool *pool, const struct index *a, int64_t bound);
/* For an index between 0 and the bound. */
const struct index *index_mirror(struct index_pool *pool, const struct index *a, int64_t bound);
/* Whichever of those gives an atom of this kind. */
const struct index *index_derive(struct index_pool *pool, enum atom_kind kind,
                                 const struct index *a, int64_t bound);

/* Row-major coordinates to a position, and back. */
const struct index *index_flatten(struct index_pool *pool, const struct index *const *coordinates,
                                  int rank, const int64_t *shape);
void index_unflatten(struct index_pool *pool, const struct index *position, int rank,
                     const int64_t *shape, const struct index **coordinates);

/* The index with these variables running from their highest value down. Only its linear part
 * changes: the arguments of other atoms are left as they are. */
const struct index *index_reversed(struct index_pool *pool, const struct index *index,
                                   uint32_t variables);

/* The sum of those parts that depend on any of these variables, without the constant. */
const struct index *index_parts_of(struct index_pool *pool, const struct index *index,
                                   uint32_t variables);

/* The atom, if the index is that atom plus a constant. */
const struct atom *index_sole_atom(const struct index *index);
/* Whether its variables take it through 0 to size - 1, each once. If so, `slots` gets theirs, the
 * slowest first, and there are index->count of them. */
bool index_covers(const struct index *index, int64_t size, int *slots);

/* Atoms share their arguments, so following deeper ones could multiply the work. */
enum {
    INDEX_FOLLOWED_DEPTH = 3
};

/* The value where each variable has that of its slot in `point`. Not for data. */
int64_t atom_at(const struct atom *atom, const int64_t *point);
int64_t index_at(const struct index *index, const int64_t *point);

#endif
