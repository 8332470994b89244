/* Neighbouring windows share most of their work. So a window is folded one axis at a time, and a
 * long axis as runs of shorter runs: 15 by 15 takes 16 terms in place of 225. Each is a sum of
 * shifted slices, which the planner fuses or tiles like any stencil. */
#include "library/sliding.h"

#include "library/arrange.h"
#include "library/folds.h"
#include "library/promotion.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <kiln/kiln.h>

enum {
    SMALLEST_WINDOW = 5,
    MOST_TERMS = 12,
    FEWEST_WINDOWS = 1 << 15, /* fewer do not repay the longer code, or another launch */
};

/* So many elements along an axis, each `step` after the last. */
struct run_along {
    int axis;
    int64_t count;
    int64_t step;
};

static kiln_array *folded_with(enum fold fold, kiln_array *total, kiln_array *next)
{
    REQUIRE_ARRAY(next);
    if (!total)
        return next;
    return node_elementwise(fold_operation(fold), kiln_dtype_of(next),
                            (kiln_array *[]){total, next});
}

/* Folds the run's elements from number `first` on into `total`, which may be NULL. */
static kiln_array *add_terms(enum fold fold, kiln_array *total, kiln_array *x, struct run_along run,
                             int64_t first)
{
    REQUIRE_ARRAY(x);
    const int64_t results = kiln_length(x, run.axis) - (run.count - 1) * run.step;
    for (int64_t term = first; term < run.count; term++)
        total = folded_with(fold, total, array_part(x, run.axis, term * run.step, results));
    return total;
}

/* The length of the shorter runs that takes the fewest terms in all. */
static int64_t choose_piece(int64_t count)
{
    int64_t best = MOST_TERMS;
    for (int64_t piece = 2; piece < MOST_TERMS; piece++) {
        if (piece + count / piece + count % piece < best + count / best + count % best)
            best = piece;
    }
    return best;
}

/* The fold of the run that begins at each element, as far as there is a whole one. */
static kiln_array *fold_runs(enum fold fold, kiln_array *x, struct run_along run)
{
    REQUIRE_ARRAY(x);
    if (run.count <= MOST_TERMS)
        return add_terms(fold, NULL, x, run, 0);
    const int64_t piece = choose_piece(run.count);
    const int64_t left_over = run.count % piece;
    kiln_array *whole = array_part(x, run.axis, 0, kiln_length(x, run.axis) - left_over * run.step);
    kiln_array *pieces =
        add_terms(fold, NULL, whole, (struct run_along){run.axis, piece, run.step}, 0);
    kiln_array *total =
        fold_runs(fold, pieces, (struct run_along){run.axis, run.count / piece, run.step * piece});
    return add_terms(fold, total, x, run, run.count - left_over);
}

/* Whether windows lie side by side along the axis that this one of theirs runs along. */
static bool overlaps_along(const kiln_array *x, unsigned axes, const struct affine_map *map,
                           int folded)
{
    for (int axis = 0; axis < kiln_ndim(x); axis++) {
        if (!(axes >> axis & 1) && map->step[axis] != 0 && map->axis[axis] == map->axis[folded])
            return true;
    }
    return false;
}

/* Whether the windows run forwards and overlap, and at least half of the cells begin one. */
static bool windows_slide(const kiln_array *x, unsigned axes, const kiln_array *cells,
                          const struct affine_map *map)
{
    int64_t window = 1;
    for (int axis = 0; axis < kiln_ndim(x); axis++) {
        if (!(axes >> axis & 1) || kiln_length(x, axis) == 1)
            continue;
        if (map->step[axis] < 1 || !overlaps_along(x, axes, map, axis))
            return false;
        window *= kiln_length(x, axis);
    }
    const int64_t windows = kiln_size(x) / window;
    return window >= SMALLEST_WINDOW && windows >= larger(FEWEST_WINDOWS, kiln_size(cells) / 2);
}

kiln_array *fold_sliding_windows(enum fold fold, kiln_array *x, unsigned axes)
{
    const kiln_dtype dtype = kiln_dtype_of(x);
    struct affine_map map;
    const bool may_suit =
        fold <= FOLD_MAXIMUM && kiln_size(x) >= (int64_t)SMALLEST_WINDOW * FEWEST_WINDOWS;
    kiln_array *cells = may_suit ? node_under_cast_view(x, &map) : NULL;
    if (!cells || array_failed(cells) || !windows_slide(x, axes, cells, &map))
        return NULL;

    cells = array_as(array_as(cells, dtype), dtype_unrounded(dtype));
    kiln_list shape = kiln_shape(x);
    for (int axis = 0; axis < shape.count; axis++) {
        if (!(axes >> axis & 1) || shape.items[axis] == 1)
            continue;
        cells = fold_runs(fold, cells,
                          (struct run_along){map.axis[axis], shape.items[axis], map.step[axis]});
        shape.items[axis] = 1;
    }
    /* A sum starts from zero, and so is never a negative one. */
    if (fold == FOLD_SUM && dtype_is_inexact(dtype))
        cells = folded_with(fold, cells, fold_identities(fold, cells, KILN_SHAPE()));
    return array_as(node_affine(cells, &shape, &map), dtype);
}
