/* Settles which of two ways to an array is taken, before anything else is known of the graph.
 *
 * The way that shares work computes nearly all of the array, whatever is read. The other computes
 * only what is. So a pass from the results back estimates how much of each vertex is needed.
 */
#include "jit/planner.h"

#include <math.h>

struct demand {
    double elements;
    bool is_folded;
    bool feeds_back; /* it is broadcast into a fold, as a window's mean is into its variance */
};

static bool feeds_back(const struct vertex *operand, const struct vertex *reader,
                       struct demand above)
{
    if (reader->size == operand->size)
        return above.feeds_back;
    return reader->head.kind == NODE_ELEMENTWISE && above.is_folded;
}

static void pass_on_demand(const struct vertex *vertex, struct demand *demands)
{
    const struct demand own = demands[vertex->number];
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *operand = vertex->operands[i];
        double elements = own.elements;
        if (vertex->head.kind == NODE_REDUCE)
            elements *= (double)fold_length(vertex);
        else if (vertex->head.kind == NODE_ROUTINE)
            elements = (double)operand->size;
        struct demand *below = &demands[operand->number];
        below->elements = fmin(below->elements + elements, (double)operand->size);
        below->is_folded |= own.is_folded || vertex->head.kind == NODE_REDUCE;
        below->feeds_back |= feeds_back(operand, vertex, own);
    }
}

/* Unfused, the lazy way would store all of its terms. */
static bool sharing_pays(const struct planner *planner, const struct vertex *choice,
                         struct demand demand)
{
    const bool is_inflated = choice->parameters[0];
    const bool stays_in_fold = demand.feeds_back || (is_inflated && demand.is_folded);
    return !planner->settings.fusion ||
           (2 * demand.elements > (double)choice->size && !stays_in_fold);
}

/* Makes the vertex a view of all of one of its operands. */
static void settle(struct planner *planner, struct vertex *choice, int taken)
{
    int64_t *parameters = ARENA_NEW(planner->arena, int64_t, 3 * (size_t)choice->head.rank);
    for (size_t axis = 0; axis < choice->head.rank; axis++) {
        parameters[2 * axis] = choice->shape[axis] > 1;
        parameters[2 * axis + 1] = choice->shape[axis] > 1 ? (int64_t)axis : 0;
    }
    choice->operands[1 - taken]->reader_count--;
    choice->operands[0] = choice->operands[taken];
    choice->head.kind = NODE_AFFINE;
    choice->head.operand_count = 1;
    choice->parameters = parameters;
}

/* So that it counts as no reader of anything. */
static void drop(struct vertex *vertex)
{
    for (int i = 0; i < vertex->head.operand_count; i++)
        vertex->operands[i]->reader_count--;
    vertex->head.kind = NODE_UNSET;
    vertex->head.operand_count = 0;
}

void settle_choices(struct planner *planner)
{
    struct demand *demands = ARENA_NEW(planner->arena, struct demand, planner->settings.node_count);
    for (size_t i = planner->settings.node_count; i-- > 0;) {
        struct vertex *vertex = &planner->vertices[i];
        if (vertex->head.facts & FACT_RESULT)
            demands[i] = (struct demand){.elements = (double)vertex->size};
        else if (vertex->reader_count == 0)
            drop(vertex);
        if (vertex->head.kind == NODE_CHOICE)
            settle(planner, vertex, sharing_pays(planner, vertex, demands[i]));
        pass_on_demand(vertex, demands);
    }
}
