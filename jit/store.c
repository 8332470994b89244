/* Finds the stage that stores a vertex: the first that reads it, one of its shape, or a new one.
 *
 * A stage's round is fixed when it is made, and a vertex goes only into a stage whose round is
 * before those of its other readers, so stages can never wait for each other. */
#include "jit/planner.h"

#include "support/integers.h"

enum {
    MAX_OUTPUTS = 64
};

/* A stage that passes once over every element of some shape. */
struct opening {
    struct stage *stage;
    const struct index *position;
    bool is_permuted;
};

static bool takes_outputs(const struct planner *planner, const struct stage *stage)
{
    return planner->settings.fusion && !stage->is_in_place && stage->outputs.count < MAX_OUTPUTS &&
           stage->argument_bytes < planner->argument_budget * 3 / 4 &&
           stage->cost < KERNEL_COST * 3 / 4;
}

static bool can_expand(struct planner *planner, const struct term *term)
{
    if (term->vertex->head.kind == NODE_REDUCE)
        return rows_admit(planner, term, term->vertex);
    return term->vertex->head.kind != NODE_ROUTINE || routine_admits(planner, term);
}

/* Whether the term's stage meets every element of the vertex exactly once. */
static bool stage_covers(struct planner *planner, const struct term *term)
{
    const struct stage *stage = term->context.stage;
    const struct index *position = term_position(planner, term);
    if (term->context.guard || term->context.level > 0 ||
        !index_covers(position, term->vertex->size, NULL))
        return false;
    if (position->variables == stage->domain)
        return true;
    if (stage->form == FORM_ROWS) {
        const uint32_t rows = dimension_variables(&stage->dimensions[0]);
        return position->variables == rows ||
               position->variables == (rows | dimension_variables(&stage->dimensions[1]));
    }
    if (!term->vertex->fold || !rows_admit(planner, term, term->vertex->fold))
        return false;
    rows_open(term, term->vertex->fold);
    return true;
}

/* The round in which the vertex is ready for all its readers. Also gives the term in the one stage
 * that reads it first, if no other term is as early. */
static int round_before_readers(const struct vertex *vertex, struct term **first_reader)
{
    int round = 0;
    *first_reader = NULL;
    for (struct term *term = vertex->terms; term; term = term->next) {
        const int before = term->context.stage->round + 1;
        if (before >= round)
            *first_reader = before > round ? term : NULL;
        round = (int)larger(round, before);
    }
    return round;
}

static struct opening **opening_for(struct planner *planner, const struct vertex *vertex, int round)
{
    int64_t key[1 + KILN_MAX_RANK] = {round};
    size_t words = 1;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] > 1)
            key[words++] = vertex->shape[axis];
    }
    return (struct opening **)table_slot(&planner->openings, key, words * sizeof *key);
}

void offer_stage(struct planner *planner, const struct term *term)
{
    const struct opening opening = {term->context.stage, term_position(planner, term),
                                    term->vertex->is_permuted};
    if (index_covers(opening.position, term->vertex->size, NULL))
        *opening_for(planner, term->vertex, opening.stage->round) =
            arena_copy(planner->arena, &opening, sizeof opening);
}

static struct term term_in_opening(struct planner *planner, struct vertex *vertex,
                                   struct stage *stage, const struct index *position)
{
    struct term term = {vertex, {.stage = stage}, .evaluations = (double)vertex->size};
    index_unflatten(&planner->indexes, position, vertex->head.rank, vertex->shape,
                    term.context.coordinates);
    return term;
}

/* Only a map can turn a permuted operand over, so those and folds are kept apart. */
static bool joins_elements(struct planner *planner, struct vertex *vertex, int round,
                           struct context *place)
{
    struct opening *opening = *opening_for(planner, vertex, round);
    if (!opening || !takes_outputs(planner, opening->stage) ||
        (vertex->is_permuted && opening->stage->form == FORM_ROWS && !vertex->fold))
        return false;
    const struct term term = term_in_opening(planner, vertex, opening->stage, opening->position);
    if (!can_expand(planner, &term))
        return false;
    opening->is_permuted |= vertex->is_permuted;
    *place = term.context;
    return true;
}

/* A reduction, or what follows one, can be stored by a stage that passes over its operand. */
static bool joins_rows(struct planner *planner, struct vertex *vertex, int round,
                       struct context *place)
{
    const struct vertex *fold = vertex->fold;
    const struct opening *opening = fold ? *opening_for(planner, fold->operands[0], round) : NULL;
    if (!opening || opening->is_permuted || !takes_outputs(planner, opening->stage))
        return false;
    struct context kept =
        term_in_opening(planner, fold->operands[0], opening->stage, opening->position).context;
    for (int axis = 0; axis < fold->head.rank; axis++) {
        if (fold->shape[axis] == 1)
            kept.coordinates[axis] = index_constant(&planner->indexes, 0);
    }
    const struct index *row =
        index_flatten(&planner->indexes, kept.coordinates, fold->head.rank, fold->shape);
    const struct term term = term_in_opening(planner, vertex, opening->stage, row);
    if (!index_covers(row, fold->size, NULL) || !rows_admit(planner, &term, fold))
        return false;
    rows_open(&term, fold);
    *place = term.context;
    return true;
}

void load_terms(struct planner *planner, struct vertex *vertex, const struct term *except)
{
    struct term *field = tile_vertex(planner, vertex, true);
    if (field) {
        term_load(planner, field);
        return;
    }
    for (struct term *term = vertex->terms; term; term = term->next) {
        if (term != except)
            term_load(planner, term);
    }
}

static void add_output(struct planner *planner, struct vertex *vertex, struct term *value,
                       const struct context *place)
{
    const struct index *address =
        index_flatten(&planner->indexes, place->coordinates, vertex->head.rank, vertex->shape);
    LIST_APPEND(planner->arena, place->stage->outputs, (struct output){vertex, value, address});
    place->stage->argument_bytes += 8;
    vertex->stage = place->stage;
}

/* The base has to be in memory by then, though no term reads it. */
static void require_base(struct planner *planner, struct vertex *vertex, struct stage *stage)
{
    struct vertex *base = vertex_under_reshapes(vertex->operands[0]);
    struct context nowhere = {.stage = stage};
    for (int axis = 0; axis < base->head.rank; axis++)
        nowhere.coordinates[axis] = index_constant(&planner->indexes, 0);
    term_at(planner, base, &nowhere, 0);
    if (!base->reason)
        base->reason = "it is updated in place";
    stage->is_in_place = true;
}

/* A stage over the region alone. */
static void store_region(struct planner *planner, struct vertex *update, int round)
{
    struct vertex *value = update->operands[1];
    struct stage *stage = stage_create(planner, value, round);
    const struct context region = stage_context(planner, stage, value);
    struct context place = region;
    for (size_t axis = 0; axis < update->head.rank; axis++)
        place.coordinates[axis] =
            index_line(&planner->indexes, update->parameters[2 * axis],
                       update->parameters[2 * axis + 1], region.coordinates[axis]);
    add_output(planner, update, term_at(planner, value, &region, (double)value->size), &place);
    require_base(planner, update, stage);
}

static void store_at(struct planner *planner, struct vertex *vertex, const struct context *place)
{
    struct term *root = term_at(planner, vertex, place, (double)vertex->size);
    add_output(planner, vertex, root, place);
    term_expand(planner, root);
}

static void store_in_place(struct planner *planner, struct vertex *vertex, int round)
{
    if (vertex->head.kind == NODE_UPDATE) {
        store_region(planner, vertex, round);
        return;
    }
    const struct context whole =
        stage_context(planner, stage_create(planner, vertex, round), vertex);
    store_at(planner, vertex, &whole);
    require_base(planner, vertex, whole.stage);
}

/* Whether each axis of `merged` is some neighbouring axes of `fine`, which has the same size. */
static bool merges_axes_of(const struct vertex *merged, const struct vertex *fine)
{
    for (int axis = 0, next = 0; axis < merged->head.rank; axis++) {
        int64_t length = 1;
        while (length < merged->shape[axis])
            length *= fine->shape[next++];
        if (length != merged->shape[axis])
            return false;
    }
    return true;
}

/* Where a reshape has merged permuted or interleaved axes, a kernel would divide for each element
 * to part them again. The stage runs over those axes instead. Folds and tiles need the vertex's
 * own. */
static const struct vertex *with_finer_axes(const struct vertex *vertex)
{
    const struct vertex *fine = vertex->unreshaped;
    return fine && vertex->is_plain && merges_axes_of(vertex, fine) ? fine : NULL;
}

static struct context place_in_new_stage(struct planner *planner, struct vertex *vertex, int round)
{
    const struct vertex *fine =
        vertex->row_program ? with_program_axes(planner, vertex) : with_finer_axes(vertex);
    if (!fine)
        return stage_context(planner, stage_create(planner, vertex, round), vertex);
    const struct context whole = stage_context(planner, stage_create(planner, fine, round), fine);
    const struct index *position =
        index_flatten(&planner->indexes, whole.coordinates, fine->head.rank, fine->shape);
    return term_in_opening(planner, vertex, whole.stage, position).context;
}

/* Unrelated vertices of one shape share a kernel, and with it whatever they both read. */
static void store_in_round(struct planner *planner, struct vertex *vertex, int round)
{
    struct context place;
    if (joins_elements(planner, vertex, round, &place) ||
        joins_rows(planner, vertex, round, &place)) {
        store_at(planner, vertex, &place);
        return;
    }
    place = place_in_new_stage(planner, vertex, round);
    store_at(planner, vertex, &place);
    offer_stage(planner, &(struct term){vertex, .context = place});
}

void store_vertex(struct planner *planner, struct vertex *vertex)
{
    struct term *reader;
    const int round = round_before_readers(vertex, &reader);
    if (reader && !vertex->is_in_place && !vertex->is_stored_first &&
        takes_outputs(planner, reader->context.stage) && can_expand(planner, reader) &&
        stage_covers(planner, reader)) {
        load_terms(planner, vertex, reader);
        add_output(planner, vertex, reader, &reader->context);
        term_expand(planner, reader);
        return;
    }
    load_terms(planner, vertex, NULL);
    if (vertex->is_in_place)
        store_in_place(planner, vertex, round);
    else
        store_in_round(planner, vertex, round);
}
