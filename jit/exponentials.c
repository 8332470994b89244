/* The sum of exp(x - max(x)), as a softmax has it.
 *
 * As written it must wait for the maximum: one more pass over long lines, or one more meeting of
 * the groups that hold them. But a sum about any other peak can be scaled to the true one
 * afterwards. FOLD_EXPONENTIALS does that, and so folds x itself, in the same pass as the maximum.
 */
#include "jit/planner.h"

/* The lengths beyond which it pays, found on an H200. */
enum {
    LONG_ROW = 1 << 14,
    LONG_COLUMN = 256,
    /* Exponentials that have another reader are then computed twice. */
    LONG_REUSED_ROW = 1 << 16,
    LONG_REUSED_COLUMN = 1 << 12,
};

static bool is_operation(const struct vertex *vertex, enum operation operation)
{
    return vertex->head.kind == NODE_ELEMENTWISE && vertex->head.operation == operation;
}

static bool is_fold(const struct vertex *vertex, enum fold fold)
{
    return vertex->head.kind == NODE_REDUCE && vertex->head.operation == fold;
}

/* Whether `peak` broadcasts as the result of `sum` does. */
static bool lines_up(const struct vertex *peak, const struct vertex *sum)
{
    const int skipped = sum->head.rank - peak->head.rank;
    bool matches = peak->size == sum->size;
    for (int axis = 0; axis < peak->head.rank; axis++)
        matches &= peak->shape[axis] == sum->shape[skipped + axis];
    return matches;
}

/* The reduction under `peak`, if that is the maximum of `x` along the axes of `sum`. Else NULL. */
static struct vertex *maximum_under(struct vertex *peak, const struct vertex *x,
                                    const struct vertex *sum)
{
    if (x->size != sum->operands[0]->size || x->head.rank != sum->head.rank || !lines_up(peak, sum))
        return NULL;
    while (vertex_is_view(peak) && vertex_keeps_order(peak) &&
           peak->operands[0]->size == peak->size)
        peak = peak->operands[0];
    const bool matches = is_fold(peak, FOLD_MAXIMUM) && peak->operands[0] == x &&
                         peak->parameters[0] == sum->parameters[0];
    return matches ? peak : NULL;
}

/* Only float32 has time for a second exponential while its lines stay on chip. */
static bool has_long_lines(const struct target *target, const struct vertex *sum)
{
    const int64_t length = sum->operands[0]->size / sum->size;
    const bool is_reused = sum->operands[0]->reader_count > 1;
    if (fold_keeps_grain(sum))
        return length > (is_reused ? LONG_REUSED_COLUMN : LONG_COLUMN);
    if (!is_reused)
        return length > LONG_ROW;
    return length > (sum->head.dtype == KILN_FLOAT32 ? LONG_REUSED_ROW : rows_longest_held(target));
}

void fold_exponentials_at_once(const struct planner *planner, struct vertex *sum)
{
    if (!planner->target->is_gpu || !planner->settings.fusion || !is_fold(sum, FOLD_SUM) ||
        dtypes[sum->head.dtype].kind != KIND_FLOAT || !is_operation(sum->operands[0], OP_EXP))
        return;
    const struct vertex *difference = sum->operands[0]->operands[0];
    if (!is_operation(difference, OP_SUBTRACT) || !has_long_lines(planner->target, sum))
        return;
    struct vertex *x = difference->operands[0];
    struct vertex *maximum = maximum_under(difference->operands[1], x, sum);
    if (!maximum)
        return;
    sum->has_peak = maximum->has_peak = true;
    sum->head.operation = FOLD_EXPONENTIALS;
    sum->operands[0]->reader_count--;
    sum->operands[0] = x;
    x->reader_count++;
}
