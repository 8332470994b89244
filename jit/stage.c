/* Stages, their variables, and the terms in them. */
#include "jit/planner.h"

#include "support/integers.h"

#include <string.h>

enum {
    PIXEL_CHANNELS = 4
};

struct stage *stage_create(struct planner *planner, const struct vertex *vertex, int round)
{
    struct stage *stage = ARENA_NEW(planner->arena, struct stage, 1);
    stage->round = round;
    int slot = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] > 1)
            stage->extent[slot++] = vertex->shape[axis];
    }
    stage->domain = (1U << slot) - 1;
    LIST_APPEND(planner->arena, planner->stages, stage);
    return stage;
}

const struct index *stage_variable(struct planner *planner, const struct stage *stage, int slot)
{
    return index_variable(&planner->indexes, slot, 0, stage->extent[slot] - 1);
}

struct context stage_context(struct planner *planner, struct stage *stage,
                             const struct vertex *vertex)
{
    struct context context = {.stage = stage};
    int slot = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++)
        context.coordinates[axis] = vertex->shape[axis] > 1 ? stage_variable(planner, stage, slot++)
                                                            : index_constant(&planner->indexes, 0);
    return context;
}

int64_t stage_points(const struct stage *stage, uint32_t variables)
{
    int64_t points = 1;
    for (int slot = 0; slot < STAGE_MAX_VARIABLES; slot++) {
        if (variables & 1U << slot && __builtin_mul_overflow(points, stage->extent[slot], &points))
            return INT64_MAX;
    }
    return points;
}

struct dimension dimension_of(uint32_t variables)
{
    struct dimension dimension = {0};
    for (int slot = 0; slot < STAGE_MAX_VARIABLES; slot++) {
        if (variables & 1U << slot)
            dimension.slots[dimension.count++] = slot;
    }
    return dimension;
}

uint32_t dimension_variables(const struct dimension *dimension)
{
    uint32_t variables = 0;
    for (int i = 0; i < dimension->count; i++)
        variables |= 1U << dimension->slots[i];
    return variables;
}

/* Until a term is expanded it may yet become a load, with an offset, and a buffer and strides that
 * it shares with the stage's other loads of the same vertex. */
static int argument_bytes(const struct planner *planner, const struct term *term)
{
    const struct vertex *vertex = term->vertex;
    if (vertex->head.kind == NODE_CONSTANT)
        return (int)larger(dtypes[vertex->head.dtype].bytes, 4);
    if (vertex->head.kind == NODE_LITERAL || vertex->head.kind == NODE_UNSET)
        return 0;
    if (term->next && term->next->context.stage == term->context.stage)
        return planner->index_bytes;
    return 8 + planner->index_bytes * (vertex->head.rank > 1 ? 2 : 1);
}

void term_release_arguments(const struct term *term)
{
    term->context.stage->argument_bytes -= term->argument_bytes;
}

/* Whether a fold is the same on both sides of its guard, as a row's norm is for each part of a join
 * along the row. Those parts can then share it. A map does better with columns, or a few channels.
 */
static bool needs_no_guard(const struct vertex *vertex, const struct context *context)
{
    if (!vertex->fold || !context->guard ||
        stage_points(context->stage, context->guard->test->variables) <= PIXEL_CHANNELS ||
        folds_columns(vertex->fold))
        return false;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        const struct index *coordinate = context->coordinates[axis];
        if (coordinate->low < 0 || coordinate->high >= vertex->shape[axis] ||
            coordinate->has_data || guard_follows(context->guard, coordinate->variables))
            return false;
    }
    return true;
}

/* An axis of length 1 has only one coordinate, and a constant is the same at all of them. */
static struct context plainest_context(struct planner *planner, const struct vertex *vertex,
                                       const struct context *context)
{
    const enum node_kind kind = vertex->head.kind;
    const bool is_uniform = kind == NODE_CONSTANT || kind == NODE_LITERAL || kind == NODE_UNSET;
    struct context plain = {.stage = context->stage};
    if (!is_uniform) {
        plain.guard = context->guard;
        plain.level = context->level;
    }
    for (int axis = 0; axis < vertex->head.rank; axis++)
        plain.coordinates[axis] = is_uniform || vertex->shape[axis] == 1
                                      ? index_constant(&planner->indexes, 0)
                                      : context->coordinates[axis];
    if (needs_no_guard(vertex, &plain))
        plain.guard = NULL;
    return plain;
}

struct term *term_at(struct planner *planner, struct vertex *vertex, const struct context *context,
                     double evaluations)
{
    const struct {
        const struct vertex *vertex;
        struct context context;
    } key = {vertex, plainest_context(planner, vertex, context)};
    const size_t unused = sizeof(struct index *) * (KILN_MAX_RANK - vertex->head.rank);
    void **slot = table_slot(&planner->terms, &key, sizeof key - unused);
    struct term *term = *slot;
    if (!term) {
        *slot = term = ARENA_NEW(planner->arena, struct term, 1);
        *term = (struct term){vertex, key.context, .next = vertex->terms};
        vertex->terms = term;
        vertex->term_count++;
        term->argument_bytes = argument_bytes(planner, term);
        context->stage->argument_bytes += term->argument_bytes;
        find_scan_reader(planner, term);
    }
    if (evaluations > term->evaluations)
        term->evaluations = evaluations;
    return term;
}

const struct index *term_position(struct planner *planner, const struct term *term)
{
    return index_flatten(&planner->indexes, term->context.coordinates, term->vertex->head.rank,
                         term->vertex->shape);
}

uint32_t term_variables(const struct term *term)
{
    uint32_t variables = 0;
    for (int axis = 0; axis < term->vertex->head.rank; axis++)
        variables |= term->context.coordinates[axis]->variables;
    return variables;
}

struct term *term_under_views(struct term *term)
{
    while (term->kind == TERM_VIEW && term->operand_count == 1)
        term = term->operands[0];
    return term;
}

bool term_is_operation(const struct term *term, enum operation operation)
{
    return term->kind == TERM_OPERATION && term->vertex->head.operation == operation;
}

void term_load(struct planner *planner, struct term *term)
{
    term->kind = TERM_LOAD;
    term->address = term_position(planner, term);
    term->context.stage->cost += 2;
}

const struct guard *guard_and(struct planner *planner, const struct guard *outer,
                              const struct index *test)
{
    if (test->low >= 0)
        return outer;
    for (const struct guard *known = outer; known; known = known->outer) {
        if (known->test == test)
            return outer;
    }
    const struct guard guard = {outer, test};
    void **slot = table_slot(&planner->guards, &guard, sizeof guard);
    if (!*slot)
        *slot = arena_copy(planner->arena, &guard, sizeof guard);
    return *slot;
}

bool guard_follows(const struct guard *guard, uint32_t variables)
{
    while (guard && !(guard->test->variables & variables))
        guard = guard->outer;
    return guard != NULL;
}
