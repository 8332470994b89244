/* Sums over different crops of one array, as in the total variation of an image: one of differences
 * down its columns, and one of those along its rows.
 *
 * Folds share a pass only if they have one shape. So these all run over the shape of the array
 * itself, with zeros beyond their own crops. On a CPU the tests for that cost more than a pass. */
#include "jit/planner.h"

#include <string.h>

enum {
    LEAST_ELEMENTS = 1 << 22, /* fewer are read again from the cache */
    LEAST_BYTES = 2,          /* of an element: bytes have no time for the tests */
    CROPPED_SHARE = 16,
    LIGHT_COST = 24, /* a dearer sum does not wait for memory */
};

static bool is_crop_of(const struct vertex *crop, const struct vertex *source)
{
    const int rank = source->head.rank;
    if (source->size < LEAST_ELEMENTS || crop->head.rank != rank ||
        dtypes[source->head.dtype].bytes < LEAST_BYTES)
        return false;
    bool fits = source->size - crop->size <= source->size / CROPPED_SHARE;
    for (int axis = 0; axis < rank; axis++)
        fits &= crop->shape[axis] <= source->shape[axis];
    return fits;
}

static bool sums_crop(const struct vertex *sum)
{
    const struct vertex *crop = sum->operands[0];
    return sum->head.operation == FOLD_SUM && sum->size == 1 && !crop->reason &&
           crop->reader_count == 1 && crop->is_plain && !crop->is_permuted &&
           crop->cost <= LIGHT_COST && is_crop_of(crop, sum->source);
}

void find_summed_crop(const struct planner *planner, struct vertex *sum)
{
    struct vertex *source = sum->source;
    if (sum->head.kind != NODE_REDUCE || !source || !planner->settings.fusion ||
        !planner->target->is_gpu)
        return;
    if (!sums_crop(sum)) {
        source->has_other_folds = true;
        return;
    }
    const struct vertex *crop = sum->operands[0];
    if (!source->summed_crop)
        source->summed_crop = crop;
    source->has_unlike_crops |=
        memcmp(crop->shape, source->summed_crop->shape, crop->head.rank * sizeof *crop->shape) != 0;
}

/* Other folds may share a pass with a sum in its own shape. */
bool is_widened(const struct vertex *reduction)
{
    const struct vertex *source = reduction->source;
    return source && source->has_unlike_crops && !source->has_other_folds;
}

const int64_t *folded_shape(const struct vertex *reduction)
{
    return (is_widened(reduction) ? reduction->source : reduction->operands[0])->shape;
}

/* Like the update of an empty array, but with terms that stand for no vertex of their own. */
static struct term *padded(struct planner *planner, struct term *inside,
                           const struct context *whole)
{
    struct term *terms = ARENA_NEW(planner->arena, struct term, 2);
    struct term *const operands[] = {&terms[1], inside};
    terms[0] = (struct term){inside->vertex,
                             *whole,
                             .kind = TERM_SELECT,
                             .operand_count = 2,
                             .operands = arena_copy(planner->arena, operands, sizeof operands),
                             .condition = inside->context.guard};
    terms[1] = (struct term){inside->vertex, *whole, .kind = TERM_LITERAL};
    return terms;
}

void add_folded_operand(struct planner *planner, struct term *fold, const struct context *context,
                        double evaluations)
{
    struct vertex *operand = fold->vertex->operands[0];
    struct context inside = *context;
    for (int axis = 0; axis < operand->head.rank; axis++) {
        if (folded_shape(fold->vertex)[axis] == operand->shape[axis])
            continue;
        const struct index *room =
            index_line(&planner->indexes, operand->shape[axis] - 1, -1, context->coordinates[axis]);
        inside.guard = guard_and(planner, inside.guard, room);
        context->stage->argument_bytes += planner->index_bytes;
    }
    term_add_operand(planner, fold, operand, &inside, evaluations);
    if (inside.guard != context->guard)
        fold->operands[0] = padded(planner, fold->operands[0], context);
}
