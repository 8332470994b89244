/* Loops that share a range among work-items, written once for both kinds of device.
 *
 * Neighbouring work-items take neighbouring places, which a GPU coalesces. On a CPU a work-group is
 * one work-item, and the same loop is then a long contiguous run.
 */
#ifndef KERNELS_WALK_H
#define KERNELS_WALK_H

#include "kernels/job.h"

int walk_group_size(const struct target *target);
/* A length of range that is worth a work-group of its own, when each place costs little. */
int64_t walk_span(const struct target *target);

/* Opens a loop in which the work-group covers [start, limit). Close it with ir_end(). */
ir_value walk_range(struct job *job, struct ir *ir, const char *name, ir_value start,
                    ir_value limit);
/* As walk_range(), over [0, count), with a 32-bit counter. */
ir_value walk_count(struct job *job, struct ir *ir, const char *name, int count);

/* Part number `part` of [0, length), when that is cut into parts of `span`. */
struct range {
    ir_value start;
    ir_value limit;
};

struct range walk_part(struct job *job, struct ir *ir, ir_value part, int64_t span, int64_t length);

/* Opens a loop over the work-group's own part of [0, length), in a launch of
 * divide_up(length, span) groups. */
ir_value walk_all(struct job *job, struct ir *ir, const char *name, int64_t span, int64_t length);

/* As job_divide(), but free where the divisor is 1. */
struct division walk_divide(struct job *job, struct ir *ir, ir_value index, const char *name,
                            int64_t divisor);

#endif
