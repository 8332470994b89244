/* Decides, for each vertex from the results back, whether it is fused or stored. */
#include "jit/planner.h"

#include "support/integers.h"

/* Costs are in simple instructions. */
enum {
    COST_PER_BYTE = 5,
    FREE_COST = 32, /* what a kernel can compute for each element while it waits for memory */
    GPU_LAUNCH_COST = 100 * 1000 * 1000,
    CPU_LAUNCH_COST = 2 * 1000 * 1000,
    WORD_BYTES = 4,
    LONG_ROW = 256,
    INFLATION = 4,
    SMALL_COST = 16,
    SMALL_ARGUMENT_BYTES = 48,
    MAX_INDEX_DEPTH = 8,
};

/* ---- Whether to store ---- */

static bool is_full(const struct planner *planner, const struct stage *stage,
                    const struct vertex *vertex)
{
    /* Cutting off a view or a tiny expression would mostly replace one load by another. Windows
     * and outer products would take many times the memory of their inputs. */
    const bool is_small = vertex_is_view(vertex) || vertex->cost <= SMALL_COST;
    const bool is_inflated = vertex->size > INFLATION * larger(vertex_source_size(vertex),
                                                               stage_points(stage, stage->domain));
    if ((vertex_is_view(vertex) || is_inflated) && planner->tightness == 0)
        return stage->cost > 2 * KERNEL_COST;
    return stage->cost > (is_small ? 2 * KERNEL_COST : KERNEL_COST) >> planner->tightness ||
           stage->argument_bytes > planner->argument_budget + (is_small ? SMALL_ARGUMENT_BYTES : 0);
}

/* Whether a CPU reads it about as cheaply as it would a stored array. It converts halves at every
 * operation. It tests a pad's edges for every vector of short rows, unless it can walk in runs. */
static bool recomputes_lightly(const struct vertex *vertex)
{
    if (vertex->head.kind != NODE_UPDATE)
        return vertex->head.dtype != KILN_FLOAT16;
    const struct stage *reader = vertex->terms->context.stage;
    return vertex->shape[vertex->head.rank - 1] >= LONG_ROW ||
           (reader->form == FORM_MAP &&
            stage_points(reader, reader->domain) == vertex_source_size(vertex));
}

/* A CPU's vector holds no more bytes than it does words, so they take as long to store. */
static double storing_cost(const struct planner *planner, const struct vertex *vertex)
{
    const bool counts_words = !planner->target->is_gpu && recomputes_lightly(vertex);
    const int64_t bytes =
        larger(vertex_bytes(vertex), counts_words ? WORD_BYTES * vertex->size : 0);
    return 2.0 * COST_PER_BYTE * (double)bytes;
}

static bool recomputing_costs_more(const struct planner *planner, const struct vertex *vertex)
{
    if ((int64_t)(vertex->term_count - 1) * vertex->cost > vertex_repeated_cost(planner, vertex))
        return true;
    double evaluations = 0;
    for (const struct term *term = vertex->terms; term; term = term->next)
        evaluations += term->evaluations;
    /* A border round an interior is never worth a store, whatever the estimate of the cost. */
    if (evaluations <= 1.25 * (double)vertex->size)
        return false;
    const double recomputing = (evaluations - (double)vertex->size) * vertex->cost -
                               FREE_COST * evaluations / vertex->term_count;
    /* What follows a stored reduction is stored by the same launch. */
    const int launch = planner->target->is_gpu ? GPU_LAUNCH_COST : CPU_LAUNCH_COST;
    return recomputing > storing_cost(planner, vertex) + (vertex->fold ? 0 : launch);
}

static bool fold_fuses(const struct planner *planner, const struct vertex *vertex)
{
    return (vertex->term_count == 1 && rows_admit(planner, vertex->terms, vertex->fold)) ||
           fold_unrolls(planner, vertex->fold, vertex);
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

/* A long chain of shuffles costs little by the count of its vertices, but each one adds a division
 * or a load to every address under it. Cut at one depth, the pieces share a kernel. */
static bool is_read_too_indirectly(const struct term *term)
{
    for (int axis = 0; axis < term->vertex->head.rank; axis++) {
        if (term->context.coordinates[axis]->depth > MAX_INDEX_DEPTH)
            return true;
    }
    return false;
}

/* A reason that leaves no choice. */
static const char *why_it_cannot_fuse(struct planner *planner, const struct vertex *vertex)
{
    if (vertex->reason || vertex_is_leaf(vertex))
        return vertex->reason;
    for (const struct term *term = vertex->terms; term; term = term->next) {
        if (is_full(planner, term->context.stage, vertex))
            return "the kernel that reads it is full";
        if (is_read_too_indirectly(term))
            return "it is read through too many shuffles";
    }
    if (vertex->head.kind == NODE_REDUCE && !fold_fuses(planner, vertex))
        return "its readers do not run along its rows";
    if (vertex->head.kind == NODE_ROUTINE &&
        !(vertex->term_count == 1 && routine_admits(planner, vertex->terms)))
        return "its readers cannot run in its order";
    return needs_true_values(vertex) ? "it cannot be computed in a tile's halo" : NULL;
}

static bool is_cheaper_stored(const struct planner *planner, const struct vertex *vertex)
{
    if (vertex_is_leaf(vertex) || vertex_is_view(vertex) || vertex->head.kind == NODE_ROUTINE)
        return false;
    if (vertex->fold && fold_fuses(planner, vertex))
        return false;
    return recomputing_costs_more(planner, vertex) &&
           !padding_leaves_tile_to_operand(planner, vertex);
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
    store_vertex(planner, vertex);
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
