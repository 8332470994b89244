/* What a list of indices selects from an array.
 *
 * Ranges, integers and new axes make one affine view, in which the axes that index arrays and masks
 * apply to are still whole. Those arrays, the picks, then choose from the view.
 */
#ifndef LIBRARY_SELECTION_H
#define LIBRARY_SELECTION_H

#include "jit/graph.h"

#include <kiln/index.h>

struct pick {
    kiln_array *array;
    bool is_mask;
    int first_axis; /* of the view */
    int axis_count; /* 1, or as many as a mask has */
};

struct selection {
    kiln_list shape; /* of the view */
    struct affine_map map;

    int pick_count;
    struct pick picks[KILN_MAX_RANK];
    kiln_list picked_axes; /* of the view */
    int place;             /* where the picks' broadcast shape goes among the other axes */
};

/* Checks the indices against `x`, which has not failed. It may make arrays. */
kiln_status selection_read(struct selection *selection, const kiln_array *x, size_t count,
                           const kiln_index *indices);

/* The row-major positions among the picked axes that the picks choose, in their broadcast shape.
 * There must be a pick. It waits for masks. */
kiln_array *selection_positions(const struct selection *selection);

/* What is selected from `x`, given those positions. */
kiln_array *selection_gather(const struct selection *selection, kiln_array *x,
                             kiln_array *positions);

#endif
