/* The small steps that creation, views, indexing and sampling share.
 *
 * Arguments are already checked, unless a comment says otherwise. A function may return its own
 * operand, and makes arrays on its way, so call them between call_begin() and call_end().
 */
#ifndef LIBRARY_ARRANGE_H
#define LIBRARY_ARRANGE_H

#include "jit/graph.h"

#include <kiln/view.h>

/* ---- Lists ---- */

/* `count` items, all `item`. */
kiln_list list_filled(int count, int64_t item);
kiln_list list_inserted(kiln_list list, int place, int64_t item);
kiln_list list_removed(kiln_list list, int place);
bool lists_equal(const kiln_list *a, const kiln_list *b);
/* The product of a checked shape's items from `first` up to `end`. */
int64_t list_product(const kiln_list *shape, int first, int end);

/* ---- Checks of what a caller gave ---- */

/* That the list was given and is not too long. `name` is for the message. */
kiln_status list_check(const kiln_list *list, const char *name);
/* That a result can have this many axes. */
kiln_status rank_check(int rank);
/* Counts each axis from the start, in place. Repeats are errors. */
kiln_status axes_normalize(kiln_list *axes, int rank);
/* The only axis in the list, or `fallback` if no list was given. */
kiln_status axis_choose(const kiln_list *axes, int64_t fallback, int rank, int *axis);
/* The `axes` of the options, which may be NULL. */
kiln_status view_axes(const kiln_view_options *options, kiln_list *axes);
/* An error array if there are no arrays or one has failed, and otherwise NULL. */
kiln_array *arrays_failure(kiln_arrays arrays);

/* Ends a call that writes `count` results. If `outcome` or any result is an error, all become it.
 * `results` is not read if `outcome` is one. */
kiln_status call_end_results(kiln_scope call, kiln_array *outcome, kiln_array **results,
                             size_t count);

/* ---- Views ---- */

struct affine_map affine_identity(void);
kiln_array *array_reshaped(kiln_array *x, kiln_list shape);
kiln_array *array_flattened(kiln_array *x);
/* With axes of length 1 round its own, which then start at axis `first` of `rank`. */
kiln_array *array_placed(kiln_array *x, int first, int rank);
/* Checks the shape, and that `x` broadcasts to it. */
kiln_array *array_broadcast(kiln_array *x, kiln_list shape);
kiln_array *array_permuted(kiln_array *x, kiln_list order);
/* x[start:start + length] along an axis. */
kiln_array *array_part(kiln_array *x, int axis, int64_t start, int64_t length);
/* Joins the listed axes into one, in the order given, at `place` among the others. */
kiln_array *array_merged(kiln_array *x, const kiln_list *axes, int place);

/* ---- Numbers ---- */

/* A number or an array, cast and broadcast. Checks all of them. */
kiln_array *array_filled(kiln_operand value, kiln_dtype dtype, kiln_device *device,
                         kiln_list shape);
/* A fixed number of an algorithm, with the type and device of `x` and no axes. */
kiln_array *literal_like(kiln_array *x, double value);
/* The narrower of int32 and int64 that holds small multiples of this length. */
kiln_dtype index_dtype(int64_t length);

/* ---- Gathers ---- */

/* A user's integers as positions in an axis: counted from the end if negative, and checked on the
 * device. They come in a type that holds `reach`, which is at least the length. */
kiln_array *index_checked(kiln_array *indices, int64_t length, int64_t reach);
/* kiln_take(), for positions that are certain to be in range. */
kiln_array *array_gathered(kiln_array *x, kiln_array *positions, int axis);

#endif
