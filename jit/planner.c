/* Decides, for each vertex from the results back, whether it is fused or stored, and where. */
#include "jit/planner.h"

#include "support/integers.h"

#include <string.h>

/* Costs are in simple instructions. */
enum {
    COST_PER_BYTE = 5,
    FREE_COST = 32, /* what a kernel can compute for each element while it waits for memory */
    GPU_LAUNCH_COST = 100 * 1000 * 1000,
    CPU_LAUNCH_COST = 2 * 1000 * 1000,
    REPEATED_CODE_COST = 400,
    KERNEL_COST = 4000, /* compile times grow faster than kernels do */
    SMALL_COST = 16,
    SMALL_ARGUMENT_BYTES = 48,
    MAX_OUTPUTS = 64,
};

/* ---- Whether to store ---- */

static bool is_full(const struct planner *planner, const struct stage *stage,
                    const struct vertex *vertex)
{
    /* Cutting off a view or a tiny expression would mostly replace one load by another. */
    const bool is_small = vertex_is_view(vertex) || vertex->cost <= SMALL_COST;
    if (vertex_is_view(vertex) && planner->tightness == 0)
        return stage->cost > 2 * KERNEL_COST;
    return stage->cost > (is_small ? 2 * KERNEL_COST : KERNEL_COST) >> planner->tightness ||
           stage->argument_bytes > planner->argument_budget + (is_small ? SMALL_ARGUMENT_BYTES : 0);
}

static bool recomputing_costs_more(const struct planner *planner, const struct vertex *vertex)
{
    if ((int64_t)(vertex->term_count - 1) * vertex->cost > REPEATED_CODE_COST)
        return true;
    double evaluations = 0;
    for (const struct term *term = vertex->terms; term; term = term->next)
        evaluations += term->evaluations;
    const double recomputing = (evaluations - (double)vertex->size) * vertex->cost -
                               FREE_COST * evaluations / vertex->term_count;
    /* What follows a stored reduction is stored by the same launch. */
    const int launch = planner->target->is_gpu ? GPU_LAUNCH_COST : CPU_LAUNCH_COST;
    return recomputing >
           2.0 * COST_PER_BYTE * (double)vertex_bytes(vertex) + (vertex->fold ? 0 : launch);
}

static bool fold_fuses(const struct planner *planner, const struct vertex *vertex)
{
    return (vertex->term_count == 1 && rows_admit(planner, vertex->terms, vertex->fold)) ||
           fold_unrolls(vertex->fold, vertex);
}

/* In a halo, values may be garbage: no index may be made from them, and no check raised. */
static bool needs_true_values(const struct vertex *vertex)
{
    if (vertex->head.kind != NODE_GATHER && vertex->head.kind != NODE_CHECKED)
        return false;
    for (const struct term *term = vertex->terms; term; term = term->next) {
        if (term->context.level > 0)
            return true;
    }
    return false;
}

/* A reason that leaves no choice. */
static const char *why_it_cannot_fuse(const struct planner *planner, const struct vertex *vertex)
{
    if (vertex->reason || vertex_is_leaf(vertex))
        return vertex->reason;
    for (const struct term *term = vertex->terms; term; term = term->next) {
        if (is_full(planner, term->context.stage, vertex))
            return "the kernel that reads it is full";
    }
    if (vertex->head.kind == NODE_REDUCE && !fold_fuses(planner, vertex))
        return "its readers do not run along its rows";
    if (vertex->head.kind == NODE_ROUTINE &&
        !(vertex->term_count == 1 && routine_admits(vertex->terms)))
        return "its readers cannot run in its order";
    return needs_true_values(vertex) ? "it cannot be computed in a tile's halo" : NULL;
}

static bool is_cheaper_stored(const struct planner *planner, const struct vertex *vertex)
{
    if (vertex_is_leaf(vertex) || vertex_is_view(vertex) || vertex->head.kind == NODE_ROUTINE)
        return false;
    if (vertex->fold && fold_fuses(planner, vertex))
        return false;
    return recomputing_costs_more(planner, vertex);
}

/* ---- Where to store ---- */

static bool takes_outputs(const struct planner *planner, const struct stage *stage)
{
    return planner->settings.fusion && !stage->is_in_place && stage->outputs.count < MAX_OUTPUTS &&
           stage->argument_bytes < planner->argument_budget * 3 / 4 &&
           stage->cost < KERNEL_COST * 3 / 4;
}

static bool can_expand(const struct planner *planner, const struct term *term)
{
    if (term->vertex->head.kind == NODE_REDUCE)
        return rows_admit(planner, term, term->vertex);
    return term->vertex->head.kind != NODE_ROUTINE || routine_admits(term);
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

/* Unrelated vertices of one shape share a kernel, and with it whatever they both read. */
static struct stage *stage_of_shape(struct planner *planner, struct vertex *vertex, int round)
{
    int64_t key[1 + KILN_MAX_RANK] = {round};
    size_t words = 1;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] > 1)
            key[words++] = vertex->shape[axis];
    }
    void **slot = table_slot(&planner->open_stages, key, words * sizeof *key);
    struct stage *open = *slot;
    if (open && takes_outputs(planner, open) &&
        can_expand(planner,
                   &(struct term){vertex, .context = stage_context(planner, open, vertex)}))
        return open;
    return *slot = stage_create(planner, vertex, round);
}

static void load_terms(struct planner *planner, struct vertex *vertex, const struct term *except)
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

static void store_from(struct planner *planner, struct vertex *vertex, struct stage *stage)
{
    const struct context whole = stage_context(planner, stage, vertex);
    struct term *root = term_at(planner, vertex, &whole, (double)vertex->size);
    add_output(planner, vertex, root, &whole);
    term_expand(planner, root);
    if (vertex->is_in_place)
        require_base(planner, vertex, stage);
}

static void store(struct planner *planner, struct vertex *vertex)
{
    struct term *reader;
    const int round = round_before_readers(vertex, &reader);
    if (reader && !vertex->is_in_place && takes_outputs(planner, reader->context.stage) &&
        can_expand(planner, reader) && stage_covers(planner, reader)) {
        load_terms(planner, vertex, reader);
        add_output(planner, vertex, reader, &reader->context);
        term_expand(planner, reader);
        return;
    }
    load_terms(planner, vertex, NULL);
    if (!vertex->is_in_place)
        store_from(planner, vertex, stage_of_shape(planner, vertex, round));
    else if (vertex->head.kind == NODE_UPDATE)
        store_region(planner, vertex, round);
    else
        store_from(planner, vertex, stage_create(planner, vertex, round));
}

/* ---- The pass ---- */

static void fuse(struct planner *planner, struct vertex *vertex)
{
    for (struct term *term = vertex->terms; term; term = term->next)
        term_expand(planner, term);
}

/* A reshape that is wanted shares its operand's buffer, so that is wanted in its place. */
static void want_operand(struct vertex *reshape)
{
    struct vertex *operand = reshape->operands[0];
    operand->is_wanted = true;
    operand->reason = operand->reason ? operand->reason : reshape->reason;
}

static void place(struct planner *planner, struct vertex *vertex)
{
    if (vertex->head.kind == NODE_STORED) {
        load_terms(planner, vertex, NULL);
        return;
    }
    if (vertex->head.kind == NODE_RESHAPE && vertex->is_wanted) {
        want_operand(vertex);
        fuse(planner, vertex);
        return;
    }
    vertex->reason = why_it_cannot_fuse(planner, vertex);
    if (!vertex->reason && !is_cheaper_stored(planner, vertex)) {
        fuse(planner, vertex);
        return;
    }
    const bool may_tile = !vertex->reason && !vertex->fold && vertex->head.kind != NODE_GATHER &&
                          vertex->head.kind != NODE_CHECKED;
    struct term *field = may_tile ? tile_vertex(planner, vertex, false) : NULL;
    if (field) {
        term_expand(planner, field);
        return;
    }
    if (!vertex->reason)
        vertex->reason = "storing it costs less than computing it for each read";
    store(planner, vertex);
}

/* A counting sort. Within a round, writes in place come after the reads that they would spoil. */
static void order_stages(struct planner *planner)
{
    const size_t count = planner->stages.count;
    size_t *starts = ARENA_NEW(planner->arena, size_t, 2 * count + 2);
    size_t *keys = ARENA_NEW(planner->arena, size_t, count);
    for (size_t i = 0; i < count; i++) {
        const struct stage *stage = planner->stages.items[i];
        keys[i] = 2 * (count - 1 - (size_t)stage->round) + stage->is_in_place;
        starts[keys[i] + 1]++;
    }
    for (size_t key = 1; key < 2 * count; key++)
        starts[key] += starts[key - 1];
    struct stage **ordered = ARENA_NEW(planner->arena, struct stage *, count);
    for (size_t i = count; i-- > 0;)
        ordered[starts[keys[i]]++] = planner->stages.items[i];
    planner->stages.items = ordered;
    planner->stages.capacity = count;
}

void plan_stages(struct planner *planner)
{
    for (size_t i = planner->settings.node_count; i-- > 0;) {
        struct vertex *vertex = &planner->vertices[i];
        if (vertex->terms || vertex->is_wanted)
            place(planner, vertex);
    }
    order_stages(planner);
}
