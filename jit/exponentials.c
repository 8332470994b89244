/* The sum of exp(x - max(x)), as a softmax has it.
 *
 * As written it must wait for the maximum: one more pass over long lines, or one more meeting of
 * the groups that hold them. But a sum about any other peak can be scaled to the true one
 * afterwards. FOLD_EXPONENTIALS does that, and so folds x itself, in the same pass as the maximum.
 */
#include "jit/planner.h"

/* The lengths beyond which it pays, found on an H200 and an H100. */
enum {
    LONG_ROW = 1 << 14,
    LONG_COLUMN = 256,
    LONG_SOFTMAX_COLUMN = 512,
    SHARED_ROW = 1 << 16, /* among several groups */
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

static struct vertex *under_relabelling(struct vertex *vertex)
{
    while (vertex_relabels(vertex))
        vertex = vertex->operands[0];
    return vertex;
}

void find_denominator(const struct vertex *quotient)
{
    if (!is_operation(quotient, OP_DIVIDE))
        return;
    struct vertex *sum = under_relabelling(quotient->operands[1]);
    if (is_fold(sum, FOLD_SUM) && sum->operands[0] == quotient->operands[0])
        sum->is_denominator = true;
}

static bool is_maximum_of(struct vertex *peak, const struct vertex *x, const struct vertex *sum)
{
    if (x->size != sum->operands[0]->size || x->head.rank != sum->head.rank || !lines_up(peak, sum))
        return false;
    peak = under_relabelling(peak);
    return is_fold(peak, FOLD_MAXIMUM) && peak->operands[0] == x &&
           peak->parameters[0] == sum->parameters[0];
}

/* Exponentials that have another reader are computed twice. A softmax makes up for that
 * (jit/softmax.c). Otherwise only float32 has time for it while its lines stay on chip. */
static bool pays(const struct planner *planner, const struct vertex *sum)
{
    const int64_t length = fold_length(sum);
    const bool goes_across = fold_keeps_grain(sum);
    if (sum->operands[0]->reader_count == 1)
        return length > (goes_across ? LONG_COLUMN : LONG_ROW);
    if (sum->operands[0]->reader_count == 2 && sum->is_denominator &&
        length > (goes_across ? LONG_SOFTMAX_COLUMN : LONG_ROW))
        return true;
    return !rows_fill_device(planner, sum->size, sum, goes_across) ||
           fold_crosses_grain(planner, sum) ||
           (sum->head.dtype == KILN_FLOAT32 && length > SHARED_ROW);
}

void fold_exponentials_at_once(const struct planner *planner, struct vertex *sum)
{
    if (!planner->target->is_gpu || !planner->settings.fusion || !is_fold(sum, FOLD_SUM) ||
        dtypes[sum->head.dtype].kind != KIND_FLOAT || !is_operation(sum->operands[0], OP_EXP))
        return;
    const struct vertex *difference = sum->operands[0]->operands[0];
    if (!is_operation(difference, OP_SUBTRACT) || !pays(planner, sum))
        return;
    struct vertex *x = difference->operands[0];
    if (!is_maximum_of(difference->operands[1], x, sum))
        return;
    sum->head.operation = FOLD_EXPONENTIALS;
    sum->operands[0]->reader_count--;
    sum->operands[0] = x;
    x->reader_count++;
}
