/* What each kind of node means: the coordinates at which it reads its operands. */
#include "jit/planner.h"

#include "support/integers.h"

void term_add_operand(struct planner *planner, struct term *term, struct vertex *operand,
                      const struct context *context, double evaluations)
{
    if (!term->operands)
        term->operands = ARENA_NEW(planner->arena, struct term *, NODE_MAX_OPERANDS);
    term->operands[term->operand_count++] = term_at(planner, operand, context, evaluations);
}

static void read_operand(struct planner *planner, struct term *term, int operand,
                         const struct context *context)
{
    term_add_operand(planner, term, term->vertex->operands[operand], context, term->evaluations);
}

static void expand_leaf(struct planner *planner, struct term *term)
{
    if (term->kind == TERM_POSITION)
        term->address = term_position(planner, term);
}

/* Operands broadcast: their axes are the last ones of the result. */
static void expand_elementwise(struct planner *planner, struct term *term)
{
    const struct vertex *vertex = term->vertex;
    for (int i = 0; i < vertex->head.operand_count; i++) {
        struct context context = term->context;
        const int rank = vertex->operands[i]->head.rank;
        for (int axis = 0; axis < rank; axis++)
            context.coordinates[axis] = term->context.coordinates[vertex->head.rank - rank + axis];
        read_operand(planner, term, i, &context);
    }
}

static struct context under_affine(struct planner *planner, const struct vertex *vertex,
                                   const struct context *own)
{
    const int64_t *start = vertex->parameters + 2 * (size_t)vertex->head.rank;
    struct context context = *own;
    for (int axis = 0; axis < vertex->operands[0]->head.rank; axis++)
        context.coordinates[axis] = index_constant(&planner->indexes, start[axis]);
    for (size_t i = 0; i < vertex->head.rank; i++) {
        const int64_t step = vertex->parameters[2 * i];
        const struct index **moved = &context.coordinates[vertex->parameters[2 * i + 1]];
        if (step != 0)
            *moved = index_add(&planner->indexes, *moved, step, own->coordinates[i]);
    }
    return context;
}

/* Axes are taken in the smallest groups that have the same size on both sides, so that an axis
 * which the reshape leaves alone keeps its coordinate. */
static struct context under_reshape(struct planner *planner, const struct vertex *to,
                                    const struct context *own)
{
    const struct vertex *from = to->operands[0];
    struct context context = *own;
    for (int outer = 0, inner = 0; inner < from->head.rank;) {
        const int first_outer = outer;
        const int first_inner = inner;
        int64_t outer_size = 1;
        int64_t inner_size = from->shape[inner++];
        while (outer_size != inner_size) {
            if (outer_size < inner_size)
                outer_size *= to->shape[outer++];
            else
                inner_size *= from->shape[inner++];
        }
        const struct index *position =
            index_flatten(&planner->indexes, own->coordinates + first_outer, outer - first_outer,
                          to->shape + first_outer);
        index_unflatten(&planner->indexes, position, inner - first_inner, from->shape + first_inner,
                        context.coordinates + first_inner);
    }
    return context;
}

struct context context_under_view(struct planner *planner, const struct vertex *view,
                                  const struct context *context)
{
    return (view->head.kind == NODE_AFFINE ? under_affine : under_reshape)(planner, view, context);
}

static void expand_view(struct planner *planner, struct term *term)
{
    const struct context context = context_under_view(planner, term->vertex, &term->context);
    read_operand(planner, term, 0, &context);
}

static const struct index *extend(struct index_pool *pool, const struct index *coordinate,
                                  int64_t length, enum extension extension)
{
    if (extension == EXTEND_WRAP)
        return index_wrap(pool, coordinate, length);
    if (extension == EXTEND_EDGE || length == 1)
        return index_clamp(pool, coordinate, length - 1);
    const int64_t period = extension == EXTEND_REFLECT ? 2 * length - 2 : 2 * length;
    const int64_t turn = extension == EXTEND_REFLECT ? period : period - 1;
    return index_mirror(pool, index_wrap(pool, coordinate, period), turn);
}

static const struct index *extended_coordinate(struct index_pool *pool, const struct vertex *vertex,
                                               const struct index *own)
{
    const int64_t *parameters = vertex->parameters;
    if (!vertex->copies_border)
        return extend(pool, index_line(pool, parameters[1], 1, own),
                      vertex->operands[0]->shape[parameters[0]], vertex->head.operation);
    const int64_t first = parameters[1];
    const struct index *inside = index_line(pool, -first, 1, own);
    return index_line(pool, first, 1, index_clamp(pool, inside, parameters[2] - first));
}

static void expand_extend(struct planner *planner, struct term *term)
{
    struct context context = term->context;
    const struct index **coordinate = &context.coordinates[term->vertex->parameters[0]];
    *coordinate = extended_coordinate(&planner->indexes, term->vertex, *coordinate);
    context.stage->argument_bytes += planner->index_bytes;
    read_operand(planner, term, 0, &context);
}

/* Moves `context` into an update's region, and gives the tests for being there. False if the term
 * never is. */
static bool enter_region(struct planner *planner, struct term *term, struct context *context)
{
    struct index_pool *pool = &planner->indexes;
    const struct vertex *vertex = term->vertex;
    for (size_t axis = 0; axis < vertex->head.rank; axis++) {
        const int64_t start = vertex->parameters[2 * axis];
        const int64_t step = vertex->parameters[2 * axis + 1];
        const int64_t length = vertex->operands[1]->shape[axis];
        if (length == vertex->shape[axis])
            continue;
        const struct index *offset = index_line(pool, -start, 1, context->coordinates[axis]);
        const struct index_division place = index_divide(pool, offset, step);
        context->coordinates[axis] = place.quotient;

        const struct index *tests[] = {offset, index_line(pool, (length - 1) * step, -1, offset),
                                       index_line(pool, 0, -1, place.remainder)};
        for (size_t i = 0; i < COUNT_OF(tests); i++) {
            if (tests[i]->high < 0)
                return false;
            term->condition = guard_and(planner, term->condition, tests[i]);
            context->guard = guard_and(planner, context->guard, tests[i]);
            context->stage->argument_bytes += tests[i]->low < 0 ? planner->index_bytes : 0;
        }
    }
    return true;
}

/* A map takes a short axis as fields, and computes each part of a join only for its own. */
static double share_of_part(const struct planner *planner, const struct term *term)
{
    const struct vertex *whole = term->vertex;
    const struct vertex *part = whole->operands[1];
    const struct stage *stage = term->context.stage;
    if (!whole->is_join || !term->condition || stage->form != FORM_MAP)
        return 1;
    const int most = planner->target->is_gpu ? MAP_LONGEST_RECORD : MAP_MAX_FIELDS;
    for (const struct guard *guard = term->condition; guard; guard = guard->outer) {
        if (guard->test->depth > 0 || stage_points(stage, guard->test->variables) > most)
            return 1;
    }
    return (double)part->size / (double)whole->size;
}

static void expand_update(struct planner *planner, struct term *term)
{
    struct context inside = term->context;
    const bool reads_value = enter_region(planner, term, &inside);
    const bool reads_base =
        !reads_value || (term->condition && term->vertex->operands[0]->head.kind != NODE_UNSET);
    term->kind = reads_base && reads_value ? TERM_SELECT : TERM_VIEW;
    if (reads_base)
        read_operand(planner, term, 0, &term->context);
    if (reads_value)
        term_add_operand(planner, term, term->vertex->operands[1], &inside,
                         term->evaluations * share_of_part(planner, term));
}

static void expand_gather(struct planner *planner, struct term *term)
{
    const struct vertex *vertex = term->vertex;
    const int64_t axis = vertex->parameters[0];
    read_operand(planner, term, 1, &term->context);
    struct term *indices = term->operands[0];

    struct context context = term->context;
    context.coordinates[axis] =
        index_data(&planner->indexes, indices, term_position(planner, indices),
                   vertex->operands[0]->shape[axis]);
    read_operand(planner, term, 0, &context);
    term->operands[0] = term->operands[1];
    term->operands[1] = indices;
}

static const struct {
    enum term_kind kind;
    void (*expand)(struct planner *planner, struct term *term);
} expansions[NODE_KIND_COUNT] = {
    [NODE_CONSTANT] = {TERM_CONSTANT, expand_leaf},
    [NODE_LITERAL] = {TERM_LITERAL, expand_leaf},
    [NODE_UNSET] = {TERM_LITERAL, expand_leaf},
    [NODE_IOTA] = {TERM_POSITION, expand_leaf},
    [NODE_ELEMENTWISE] = {TERM_OPERATION, expand_elementwise},
    [NODE_CHECKED] = {TERM_CHECK, expand_elementwise},
    [NODE_AFFINE] = {TERM_VIEW, expand_view},
    [NODE_RESHAPE] = {TERM_VIEW, expand_view},
    [NODE_EXTEND] = {TERM_VIEW, expand_extend},
    [NODE_UPDATE] = {TERM_SELECT, expand_update},
    [NODE_GATHER] = {TERM_VIEW, expand_gather},
    [NODE_REDUCE] = {TERM_FOLD, expand_reduce},
    [NODE_ROUTINE] = {TERM_ROUTINE, expand_routine},
};

void term_expand(struct planner *planner, struct term *term)
{
    if (!vertex_is_leaf(term->vertex))
        term_release_arguments(term);
    term->context.stage->cost += 1 + vertex_code_size(term->vertex);
    term->kind = expansions[term->vertex->head.kind].kind;
    expansions[term->vertex->head.kind].expand(planner, term);
}
