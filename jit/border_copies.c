/* Updates that copy a row of an array to the border beside it, as u[0] = u[1] does.
 *
 * That is edge padding of the rest, and so a view. As an update it would read its base twice, and
 * have to be stored between any two steps of a time loop.
 */
#include "jit/planner.h"

#include "support/integers.h"

/* The only axis that the update does not cover, if it has a run of cells there. Else -1. */
static int partial_axis(const struct vertex *update)
{
    int found = -1;
    for (int axis = 0; axis < update->head.rank; axis++) {
        const int64_t length = update->operands[1]->shape[axis];
        if (length == update->shape[axis])
            continue;
        if (found >= 0 || (length > 1 && update->parameters[2 * axis + 1] != 1))
            return -1;
        found = axis;
    }
    return found;
}

/* Whether the update's value is its base, with one coordinate held at `row`. */
static bool repeats_row(struct planner *planner, const struct vertex *update, int axis, int64_t row)
{
    struct index_pool *pool = &planner->indexes;
    const struct vertex *view = update->operands[1];
    struct context own = {0};
    for (int i = 0; i < view->head.rank; i++)
        own.coordinates[i] = index_variable(pool, i, 0, view->shape[i] - 1);
    struct context read = own;
    for (; view != update->operands[0]; view = view->operands[0]) {
        if (view->head.kind != NODE_AFFINE && view->head.kind != NODE_RESHAPE)
            return false;
        read = context_under_view(planner, view, &read);
    }
    own.coordinates[axis] = index_constant(pool, row);
    bool repeats = true;
    for (int i = 0; i < view->head.rank; i++)
        repeats &= read.coordinates[i] == own.coordinates[i];
    return repeats;
}

void view_border_copy(struct planner *planner, struct vertex *update)
{
    const int axis = partial_axis(update);
    if (axis < 0)
        return;
    const int64_t start = update->parameters[2 * (size_t)axis];
    const int64_t end = start + update->operands[1]->shape[axis];
    const int64_t length = update->shape[axis];
    if ((start > 0 && end < length) ||
        !repeats_row(planner, update, axis, start == 0 ? end : start - 1))
        return;
    const int64_t parameters[] = {axis, start == 0 ? end : 0, start == 0 ? length - 1 : start - 1};
    update->parameters = arena_copy(planner->arena, parameters, sizeof parameters);
    update->head.kind = NODE_EXTEND;
    update->head.operand_count = 1;
    update->copies_border = true;
}
