#include "jit/index.h"

#include "support/integers.h"

#include <string.h>

enum {
    USUAL_PARTS = 24
};

/* An index that is being put together. The constant and the parts are its key. */
struct draft {
    int count;
    int64_t *words;
    int64_t usual[1 + 2 * USUAL_PARTS];
};

static void draft_begin(struct index_pool *pool, struct draft *draft, int64_t constant, int room)
{
    draft->count = 0;
    draft->words =
        room > USUAL_PARTS ? ARENA_NEW(pool->arena, int64_t, 1 + 2 * (size_t)room) : draft->usual;
    draft->words[0] = constant;
}

static void draft_add(struct draft *draft, const struct atom *atom, int64_t factor)
{
    const struct index_part part = {atom, factor};
    if (factor != 0)
        memcpy(draft->words + 1 + 2 * (size_t)draft->count++, &part, sizeof part);
}

static const struct index *draft_finish(struct index_pool *pool, const struct draft *draft)
{
    const size_t part_bytes = sizeof(struct index_part) * (size_t)draft->count;
    void **slot = table_slot(&pool->indexes, draft->words, sizeof(int64_t) + part_bytes);
    if (*slot)
        return *slot;
    struct index *index = arena_allocate(pool->arena, sizeof *index + part_bytes);
    index->count = draft->count;
    index->constant = index->low = index->high = draft->words[0];
    memcpy(index->parts, draft->words + 1, part_bytes);
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        const int64_t factor = index->parts[i].factor;
        index->low += factor * (factor > 0 ? atom->low : atom->high);
        index->high += factor * (factor > 0 ? atom->high : atom->low);
        index->variables |= atom->variables;
        index->has_data |= atom->has_data;
        if (atom->argument)
            index->depth = (int)larger(index->depth, atom->argument->depth + 1);
    }
    return *slot = index;
}

struct index_pool index_pool_create(struct arena *arena)
{
    return (struct index_pool){arena, {.arena = arena}, {.arena = arena}, 0};
}

const struct index *index_constant(struct index_pool *pool, int64_t constant)
{
    struct draft draft;
    draft_begin(pool, &draft, constant, 0);
    return draft_finish(pool, &draft);
}

static const struct index *index_of_part(struct index_pool *pool, const struct atom *atom)
{
    struct draft draft;
    draft_begin(pool, &draft, 0, 1);
    draft_add(&draft, atom, 1);
    return draft_finish(pool, &draft);
}

const struct index *index_of_atom(struct index_pool *pool, struct atom model)
{
    const int64_t key[] = {model.kind,           model.bound, (intptr_t)model.argument,
                           (intptr_t)model.data, model.low,   model.high};
    void **slot = table_slot(&pool->atoms, key, sizeof key);
    if (!*slot) {
        model.number = pool->atom_count++;
        model.variables = model.argument ? model.argument->variables : 1U << model.bound;
        model.has_data = model.data || (model.argument && model.argument->has_data);
        *slot = arena_copy(pool->arena, &model, sizeof model);
    }
    return index_of_part(pool, *slot);
}

static const struct index *derive(struct index_pool *pool, enum atom_kind kind,
                                  const struct index *argument, int64_t bound, int64_t high)
{
    if (high == 0)
        return index_constant(pool, 0);
    return index_of_atom(pool, (struct atom){kind, bound, argument, .high = high});
}

const struct index *index_variable(struct index_pool *pool, int slot, int64_t low, int64_t high)
{
    if (low == high)
        return index_constant(pool, low);
    return index_of_atom(pool, (struct atom){ATOM_VARIABLE, slot, .low = low, .high = high});
}

const struct index *index_data(struct index_pool *pool, struct term *data,
                               const struct index *place, int64_t bound)
{
    return index_of_atom(pool, (struct atom){ATOM_DATA, bound, place, data, .high = bound - 1});
}

const struct index *index_add(struct index_pool *pool, const struct index *a, int64_t factor,
                              const struct index *b)
{
    struct draft draft;
    draft_begin(pool, &draft, a->constant + factor * b->constant, a->count + b->count);
    const struct index_part *left = a->parts;
    const struct index_part *const left_end = left + a->count;
    for (const struct index_part *right = b->parts; right < b->parts + b->count; right++) {
        for (; left < left_end && left->atom->number < right->atom->number; left++)
            draft_add(&draft, left->atom, left->factor);
        const bool is_shared = left < left_end && left->atom == right->atom;
        draft_add(&draft, right->atom, factor * right->factor + (is_shared ? left++->factor : 0));
    }
    for (; left < left_end; left++)
        draft_add(&draft, left->atom, left->factor);
    return draft_finish(pool, &draft);
}

const struct index *index_line(struct index_pool *pool, int64_t start, int64_t step,
                               const struct index *a)
{
    if (start == 0 && step == 1)
        return a;
    struct draft draft;
    draft_begin(pool, &draft, start + step * a->constant, a->count);
    for (int i = 0; i < a->count; i++)
        draft_add(&draft, a->parts[i].atom, step * a->parts[i].factor);
    return draft_finish(pool, &draft);
}

/* Parts that the divisor goes into move to the quotient. Often the rest is then below the divisor,
 * and nothing is left to divide at run time. */
struct index_division index_divide(struct index_pool *pool, const struct index *a, int64_t divisor)
{
    struct draft whole;
    struct draft rest;
    draft_begin(pool, &whole, 0, a->count);
    draft_begin(pool, &rest, a->constant, a->count);
    for (int i = 0; i < a->count; i++) {
        if (a->parts[i].factor % divisor == 0)
            draft_add(&whole, a->parts[i].atom, a->parts[i].factor / divisor);
        else
            draft_add(&rest, a->parts[i].atom, a->parts[i].factor);
    }
    whole.words[0] = divide_down(draft_finish(pool, &rest)->low, divisor);
    rest.words[0] -= whole.words[0] * divisor;

    const struct index *quotient = draft_finish(pool, &whole);
    const struct index *left = draft_finish(pool, &rest);
    if (left->high < divisor)
        return (struct index_division){quotient, left};
    const struct index *carried = derive(pool, ATOM_QUOTIENT, left, divisor, left->high / divisor);
    return (struct index_division){index_add(pool, quotient, 1, carried),
                                   derive(pool, ATOM_REMAINDER, left, divisor, divisor - 1)};
}

const struct index *index_reversed(struct index_pool *pool, const struct index *index,
                                   uint32_t variables)
{
    if (!(index->variables & variables))
        return index;
    struct draft draft;
    draft_begin(pool, &draft, index->constant, index->count);
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        const struct atom *atom = part->atom;
        const bool turns = atom->kind == ATOM_VARIABLE && atom->variables & variables;
        draft.words[0] += turns ? part->factor * (atom->low + atom->high) : 0;
        draft_add(&draft, atom, turns ? -part->factor : part->factor);
    }
    return draft_finish(pool, &draft);
}

const struct index *index_parts_of(struct index_pool *pool, const struct index *index,
                                   uint32_t variables)
{
    struct draft draft;
    draft_begin(pool, &draft, 0, index->count);
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        if (part->atom->variables & variables)
            draft_add(&draft, part->atom, part->factor);
    }
    return draft_finish(pool, &draft);
}

const struct atom *index_sole_atom(const struct index *index)
{
    return index->count == 1 && index->parts[0].factor == 1 ? index->parts[0].atom : NULL;
}

const struct index *index_wrap(struct index_pool *pool, const struct index *a, int64_t period)
{
    const struct atom *inner = index_sole_atom(a);
    if (inner && (inner->kind == ATOM_WRAP || inner->kind == ATOM_REMAINDER) &&
        inner->bound == period)
        a = index_line(pool, a->constant, 1, inner->argument);
    a = index_line(pool, -divide_down(a->low, period) * period, 1, a);
    if (a->high >= period && a->high < 2 * period)
        return derive(pool, ATOM_WRAP, a, period, period - 1);
    return index_divide(pool, a, period).remainder;
}

const struct index *index_clamp(struct index_pool *pool, const struct index *a, int64_t bound)
{
    if (a->low >= 0 && a->high <= bound)
        return a;
    if (a->high <= 0 || a->low >= bound)
        return index_constant(pool, clamped(a->low, 0, bound));
    return derive(pool, ATOM_CLAMP, a, bound, bound);
}

const struct index *index_mirror(struct index_pool *pool, const struct index *a, int64_t bound)
{
    if (2 * a->high <= bound)
        return a;
    if (2 * a->low >= bound)
        return index_line(pool, bound, -1, a);
    return derive(pool, ATOM_MIRROR, a, bound, bound / 2);
}

const struct index *index_derive(struct index_pool *pool, enum atom_kind kind,
                                 const struct index *a, int64_t bound)
{
    switch (kind) {
    case ATOM_QUOTIENT:
        return index_divide(pool, a, bound).quotient;
    case ATOM_CLAMP:
        return index_clamp(pool, a, bound);
    case ATOM_MIRROR:
        return index_mirror(pool, a, bound);
    default:
        return index_wrap(pool, a, bound);
    }
}

static const struct index_part *find_quotient(const struct index *index,
                                              const struct index_part *remainder)
{
    for (const struct index_part *part = index->parts; part < index->parts + index->count; part++) {
        if (part->atom->kind == ATOM_QUOTIENT &&
            part->atom->argument == remainder->atom->argument &&
            part->atom->bound == remainder->atom->bound &&
            part->factor == remainder->factor * remainder->atom->bound)
            return part;
    }
    return NULL;
}

/* Undoes divisions whose two halves meet again: d * (x / d) + x % d is x. */
static const struct index *recombine(struct index_pool *pool, const struct index *index)
{
    for (int i = 0; i < index->count; i++) {
        const struct index_part *remainder = &index->parts[i];
        const struct index_part *quotient =
            remainder->atom->kind == ATOM_REMAINDER ? find_quotient(index, remainder) : NULL;
        if (!quotient)
            continue;
        index = index_add(pool, index, -quotient->factor, index_of_part(pool, quotient->atom));
        index = index_add(pool, index, -remainder->factor, index_of_part(pool, remainder->atom));
        return recombine(pool,
                         index_add(pool, index, remainder->factor, remainder->atom->argument));
    }
    return index;
}

const struct index *index_flatten(struct index_pool *pool, const struct index *const *coordinates,
                                  int rank, const int64_t *shape)
{
    const struct index *position = rank > 0 ? coordinates[0] : index_constant(pool, 0);
    for (int axis = 1; axis < rank; axis++)
        position = index_add(pool, coordinates[axis], shape[axis], position);
    return recombine(pool, position);
}

void index_unflatten(struct index_pool *pool, const struct index *position, int rank,
                     const int64_t *shape, const struct index **coordinates)
{
    int first = 0;
    while (first < rank && shape[first] == 1)
        coordinates[first++] = index_constant(pool, 0);
    for (int axis = rank - 1; axis > first; axis--) {
        const struct index_division division = index_divide(pool, position, shape[axis]);
        coordinates[axis] = division.remainder;
        position = division.quotient;
    }
    if (first < rank)
        coordinates[first] = position;
}

static const struct atom *variable_with_factor(const struct index *index, int64_t factor)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (index->parts[i].factor == factor && atom->kind == ATOM_VARIABLE && atom->low == 0)
            return atom;
    }
    return NULL;
}

bool index_covers(const struct index *index, int64_t size, int *slots)
{
    int64_t covered = 1;
    for (int i = index->count - 1; i >= 0; i--) {
        const struct atom *variable = variable_with_factor(index, covered);
        if (!variable)
            return false;
        covered *= variable->high + 1;
        if (slots)
            slots[i] = (int)variable->bound;
    }
    return index->constant == 0 && covered == size;
}

/* ---- Values ---- */

int64_t atom_at(const struct atom *atom, const int64_t *point)
{
    if (atom->kind == ATOM_VARIABLE)
        return point[atom->bound];
    const int64_t argument = index_at(atom->argument, point);
    switch (atom->kind) {
    case ATOM_QUOTIENT:
        return divide_down(argument, atom->bound);
    case ATOM_CLAMP:
        return clamped(argument, 0, atom->bound);
    case ATOM_MIRROR:
        return smaller(argument, atom->bound - argument);
    default:
        return modulo(argument, atom->bound);
    }
}

int64_t index_at(const struct index *index, const int64_t *point)
{
    int64_t sum = index->constant;
    for (int i = 0; i < index->count; i++)
        sum += index->parts[i].factor * atom_at(index->parts[i].atom, point);
    return sum;
}
