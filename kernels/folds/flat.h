/* A GPU's row program down the columns of planes whose rows are not whole vectors.
 *
 * A team walks its plane flat, by aligned vectors, and has a multiple of its columns as members. A
 * lane then meets the same column in every chunk. After each phase the lanes' partials are dealt
 * out again through local memory, so that each member has those of one column.
 */
#ifndef KERNELS_FOLDS_FLAT_H
#define KERNELS_FOLDS_FLAT_H

#include "kernels/folds/lines.h"

/* The whole tiling. False where the planes are better walked across. */
bool try_flat(const struct lines *lines, struct tiling *tiling);

/* The members that have the same column. */
struct team flat_team(const struct seat *seat);
/* The top of the member's column. */
struct position flat_column(const struct seat *seat);
/* An element of that column in the plane's first or last rows. It is inside if no vector has it. */
struct chunk flat_end(const struct seat *seat, bool is_last);

/* From a partial for each lane, to one for the member's column, and back. */
struct partial flat_gather(const struct seat *seat, const struct folder *folder,
                           struct partial lanes);
struct partial flat_spread(const struct seat *seat, struct partial column);

#endif
