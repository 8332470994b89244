#include "library/correlation.h"

#include "kernels/routines.h"
#include "library/arrange.h"
#include "library/promotion.h"
#include "support/dtype.h"

#include <kiln/kiln.h>

enum {
    MOST_CHANNELS = 4,
    FEWEST_COLUMNS = IR_MAX_LANES,
    FEWEST_TAPS = 10,
    FEWEST_AWKWARD_TAPS = 26,
};

/* For each axis of the results: the routine's dimension, and the axis that runs within its window.
 */
struct roles {
    int rank;
    enum correlate_dimension dimension[KILN_MAX_RANK];
    int window_axis[KILN_MAX_RANK]; /* 0 if it has none */
};

static bool shares_weights(const kiln_array *weights, int first, int end)
{
    const kiln_list shape = kiln_shape(weights);
    return list_product(&shape, first, end) == 1;
}

/* The last axis before `end` that is filtered, or -1. */
static int last_filtered(const struct roles *roles, int end)
{
    while (end > 0 && !roles->window_axis[end - 1])
        end--;
    return end - 1;
}

/* The columns are the last filtered axis, if at most a few channels follow it. Otherwise they are
 * all that follows it. */
static void choose_roles(struct roles *roles, const kiln_list *shape, const kiln_array *weights)
{
    const int last = last_filtered(roles, roles->rank);
    int rows = last;
    if (list_product(shape, last + 1, roles->rank) <= MOST_CHANNELS) {
        roles->dimension[last] = CORRELATE_COLUMNS;
        rows = last_filtered(roles, last);
        if (rows < 0 && last > 0 && shares_weights(weights, last - 1, last))
            rows = last - 1;
    } else if (shares_weights(weights, last + 1, roles->rank)) {
        for (int axis = last + 1; axis < roles->rank; axis++)
            roles->dimension[axis] = CORRELATE_COLUMNS;
    }
    if (rows >= 0)
        roles->dimension[rows] = CORRELATE_ROWS;
}

/* The axes in the routine's order, and the lengths that they make together. */
struct arrangement {
    kiln_list order;
    kiln_list extents;
    struct window window;
};

static struct arrangement arrange(const struct roles *roles, const kiln_list *shape)
{
    struct arrangement arranged = {.order = *shape, .extents = list_filled(CORRELATE_TAPS + 1, 1)};
    int64_t lengths[CORRELATE_TAPS] = {1, 1, 1};
    int64_t *next = arranged.order.items;
    int64_t *next_in_window = next + roles->rank;
    for (enum correlate_dimension dimension = 0; dimension < CORRELATE_TAPS; dimension++) {
        for (int axis = 0; axis < roles->rank; axis++) {
            if (roles->dimension[axis] != dimension)
                continue;
            *next++ = axis;
            arranged.extents.items[dimension] *= shape->items[axis];
            if (roles->window_axis[axis]) {
                *next_in_window++ = roles->window_axis[axis];
                lengths[dimension] *= shape->items[roles->window_axis[axis]];
            }
        }
    }
    arranged.window = (struct window){lengths[0], lengths[1], lengths[2]};
    arranged.extents.items[CORRELATE_TAPS] = lengths[0] * lengths[1] * lengths[2];
    return arranged;
}

/* The weights as (batch, taps). */
static kiln_array *batch_of_weights(kiln_array *weights, const struct roles *roles, kiln_list shape,
                                    const struct arrangement *arranged)
{
    for (int axis = 0; axis < roles->rank; axis++)
        shape.items[axis] = roles->dimension[axis] == CORRELATE_BATCH ? shape.items[axis] : 1;
    const int64_t *extents = arranged->extents.items;
    return array_reshaped(array_permuted(array_broadcast(weights, shape), arranged->order),
                          KILN_SHAPE(extents[CORRELATE_BATCH], extents[CORRELATE_TAPS]));
}

static kiln_array *in_first_order(kiln_array *sums, int rank, const kiln_list *shape,
                                  const kiln_list *order)
{
    kiln_list lengths = list_filled(rank, 0);
    kiln_list back = lengths;
    for (int place = 0; place < rank; place++) {
        lengths.items[place] = shape->items[order->items[place]];
        back.items[order->items[place]] = place;
    }
    return array_permuted(array_reshaped(sums, lengths), back);
}

/* Each layer of a window copies the cells again. Fewer taps are also better left as plain terms,
 * which fuse with all round them. A CPU is slow to copy, and to take channels apart. */
static bool routine_pays(const struct target *target, const struct roles *roles,
                         const struct arrangement *arranged)
{
    const struct window window = arranged->window;
    const bool is_plain =
        window.layers == 1 && roles->dimension[roles->rank - 1] == CORRELATE_COLUMNS;
    const int64_t *extents = arranged->extents.items;
    return extents[CORRELATE_BATCH] * extents[CORRELATE_ROWS] > 0 &&
           extents[CORRELATE_COLUMNS] >= FEWEST_COLUMNS &&
           window.rows * window.columns >=
               (target->is_gpu || is_plain ? FEWEST_TAPS : FEWEST_AWKWARD_TAPS);
}

/* The cells are cast first, for a cast of their windows would be many times as large if it were
 * stored. */
kiln_array *correlated_in_tiles(kiln_array *cells, kiln_list window, kiln_array *weights,
                                const kiln_list *axes)
{
    const kiln_dtype dtype = kiln_dtype_of(cells);
    const kiln_dtype working = dtype_as_word(dtype);
    kiln_array *windows = kiln_sliding_window_view(array_as(cells, working), window, .axes = *axes);
    REQUIRE_ARRAY(windows);
    const kiln_list weights_shape = kiln_shape(weights);
    kiln_list shape = kiln_shape(windows);
    REQUIRE_OK(shape_broadcast(&shape, &weights_shape));
    struct roles roles = {.rank = shape.count - axes->count};
    for (int i = 0; i < axes->count; i++)
        roles.window_axis[axes->items[i]] = roles.rank + i;
    choose_roles(&roles, &shape, weights);
    const struct arrangement arranged = arrange(&roles, &shape);
    const struct target *target = device_target(kiln_device_of(cells));
    if (dtype == KILN_BOOL || !routine_pays(target, &roles, &arranged) ||
        !correlate_fits(target, working, arranged.window))
        return NULL;

    kiln_array *const operands[] = {
        array_reshaped(array_permuted(array_broadcast(windows, shape), arranged.order),
                       arranged.extents),
        batch_of_weights(array_as(weights, working), &roles, shape, &arranged)};
    kiln_array *sums =
        node_routine(ROUTINE_CORRELATE, correlate_variant(arranged.window), working, operands);
    return array_as(in_first_order(sums, roles.rank, &shape, &arranged.order), dtype);
}
