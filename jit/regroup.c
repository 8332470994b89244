/* Row programs under a reshape, as in a group norm that is then scaled by channel.
 *
 * In the axes of such a result, no variable counts the rows. So its stage splits them where the
 * program's axes end: channels become groups, and channels within a group.
 */
#include "jit/planner.h"

#include "support/integers.h"

static bool feeds_back_into(const struct vertex *vertex, const struct vertex *operand)
{
    return operand->fold && operand->size < vertex->size &&
           operand->fold->operands[0]->size == vertex->size;
}

void find_row_program(struct vertex *vertex)
{
    const bool is_elementwise = vertex->head.kind == NODE_ELEMENTWISE;
    const bool broadcasts = is_elementwise || vertex->head.kind == NODE_AFFINE;
    vertex->is_in_order = vertex_is_leaf(vertex) || is_elementwise || vertex_relabels(vertex);
    const struct vertex *latest = NULL;
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *operand = vertex->operands[i];
        if (broadcasts && feeds_back_into(vertex, operand)) {
            vertex->row_program = vertex;
            vertex->is_in_order = true;
            return;
        }
        if (operand->reason || operand->size < vertex->size)
            continue;
        vertex->is_in_order &= operand->is_in_order;
        if (operand->row_program && (!latest || operand->row_program->number > latest->number))
            latest = operand->row_program;
    }
    vertex->row_program = vertex->is_in_order ? latest : NULL;
}

/* The fewest axes of which both shapes' own are made. False if there are none. */
static bool split_both(const struct vertex *a, const struct vertex *b, kiln_list *split)
{
    const int64_t *next[] = {a->shape, b->shape};
    int64_t left[] = {1, 1};
    for (int64_t size = 1; size < a->size; size *= split->items[split->count++]) {
        for (int side = 0; side < 2; side++) {
            while (left[side] == 1)
                left[side] = *next[side]++;
        }
        const int64_t length = smaller(left[0], left[1]);
        if (split->count == KILN_MAX_RANK || larger(left[0], left[1]) % length != 0)
            return false;
        split->items[split->count] = length;
        left[0] /= length;
        left[1] /= length;
    }
    return true;
}

const struct vertex *with_program_axes(struct planner *planner, const struct vertex *vertex)
{
    kiln_list split = {0};
    if (!split_both(vertex, vertex->row_program, &split))
        return NULL;
    int own_axes = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++)
        own_axes += vertex->shape[axis] > 1;
    if (split.count == own_axes)
        return NULL;
    const struct vertex fine = {.head.rank = (uint8_t)split.count,
                                .size = vertex->size,
                                .shape =
                                    arena_copy(planner->arena, split.items, sizeof split.items)};
    return arena_copy(planner->arena, &fine, sizeof fine);
}
