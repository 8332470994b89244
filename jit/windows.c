/* Values that are computed on sliding windows, and how much of their code may be written out. */
#include "jit/planner.h"

#include "support/integers.h"

enum {
    REPEATED_CODE_COST = 400,
    REPEATED_STENCIL_COST = 1500,
    WIDE_STENCIL_SIZE = 1 << 23,
    WIDE_STENCIL_POINTS = 16,
    WIDE_STENCIL_ARGUMENT_BYTES = 1536,
};

/* Windows overlap where two of the view's axes move along the same one of its operand. */
static enum windows windows_of(const struct vertex *view)
{
    unsigned moved = 0;
    unsigned twice = 0;
    for (size_t i = 0; i < view->head.rank; i++) {
        const unsigned axis = view->parameters[2 * i] != 0 ? 1U << view->parameters[2 * i + 1] : 0;
        twice |= moved & axis;
        moved |= axis;
    }
    if (!twice)
        return WINDOWS_NONE;
    return twice == 1U << (view->operands[0]->head.rank - 1) ? WINDOWS_IN_ROW : WINDOWS_DOWN_ROWS;
}

void find_windows(struct vertex *vertex)
{
    if (vertex->head.kind != NODE_ELEMENTWISE && !vertex_is_view(vertex))
        return;
    vertex->windows = vertex->head.kind == NODE_AFFINE ? windows_of(vertex) : WINDOWS_NONE;
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *operand = vertex->operands[i];
        if (!operand->reason && operand->windows > vertex->windows)
            vertex->windows = operand->windows;
    }
}

/* A fold spends its time finding the rows of such windows. Each term takes arguments. */
bool vertex_is_wide_stencil(const struct planner *planner, const struct vertex *vertex)
{
    return planner->target->is_gpu && vertex->windows == WINDOWS_DOWN_ROWS &&
           vertex->size >=
               larger(WIDE_STENCIL_SIZE, WIDE_STENCIL_POINTS * vertex_source_size(vertex)) &&
           planner->argument_budget >= WIDE_STENCIL_ARGUMENT_BYTES;
}

int vertex_repeated_cost(const struct planner *planner, const struct vertex *vertex)
{
    return vertex_is_wide_stencil(planner, vertex) ? REPEATED_STENCIL_COST : REPEATED_CODE_COST;
}
