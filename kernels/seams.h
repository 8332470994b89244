/* The vectors of a GPU's map that are not regular, or do not fit.
 *
 * A work-item that went through one alone would hold up its work-group for a trip to memory for
 * each lane. So the group shares out the elements of all such vectors.
 */
#ifndef KERNELS_SEAMS_H
#define KERNELS_SEAMS_H

#include "kernels/job.h"

/* A work-group's seams, in local memory. */
struct seam_list {
    ir_value count;
    ir_value starts;
};

/* Every work-item says whether the vector at `start` is one. */
struct seam_list list_seams(struct job *job, ir_value start, ir_value is_seam);
void store_listed_seams(struct job *job, struct seam_list seams, int lanes, ir_value count);

/* Whether the seams are just the vectors that rows end in, which need no list. */
bool seams_are_row_ends(const struct job *job, const struct layout *layout);
/* For work-groups that each take the next `span` elements. */
void store_row_ends(struct job *job, int64_t row_length, int span, int lanes, ir_value count);

/* Stores one element of a map, if it is below `count`. */
void store_one(struct job *job, ir_value index, ir_value count);
/* The same for the element of a work-item past those that take `lanes` each, up to `tail`. */
void store_in_tail(struct job *job, ir_value item, ir_value tail, int lanes, ir_value count);

#endif
