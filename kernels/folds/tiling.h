/* What the choices of a tiling for GPUs and for CPUs share. Choices go by classes of sizes, so that
 * kernels are few. */
#ifndef KERNELS_FOLDS_TILING_H
#define KERNELS_FOLDS_TILING_H

#include "kernels/folds/lines.h"
#include "support/integers.h"

enum {
    SMALL_ELEMENTS = 1 << 14, /* fewer do not repay the compiling of unrolled code */
    SPLIT_ELEMENTS = 1 << 17, /* fewer do not repay a second launch */
    SHORT_STEP = 8,           /* elements: lanes this far apart still share cache lines */
    MANY_WINDOWS = 1 << 15,
    CPU_WRITTEN_FOLD = 31, /* the most steps that a CPU writes out */
};

struct tiling choose_for_gpu(const struct lines *lines);
struct tiling choose_for_cpu(const struct lines *lines);
struct lookahead choose_lookahead(const struct lines *lines, const struct tiling *tiling);
/* What one group of a GPU reads for one part. */
int64_t part_loaded_bytes(const struct lines *lines, const struct tiling *tiling);

static inline int64_t line_count(const struct lines *lines)
{
    return lines->outer_count * lines->inner_count;
}

static inline int64_t steps_in_line(const struct lines *lines)
{
    return lines->length * larger(1, lines->strand_count);
}

static inline bool has_fewer_elements(const struct lines *lines, int64_t limit)
{
    return line_count(lines) < divide_up(limit, steps_in_line(lines));
}

static inline bool keeps_elements(const struct lines *lines)
{
    return lines->purpose == PURPOSE_PROGRAM || lines->purpose == PURPOSE_SCAN;
}

static inline bool may_split(const struct lines *lines)
{
    return lines->purpose != PURPOSE_MERGE && !lines->stays_whole &&
           !has_fewer_elements(lines, SPLIT_ELEMENTS);
}

/* Splitting a row program takes two launches for each phase. */
static inline bool repays_launches(const struct lines *lines)
{
    return lines->purpose != PURPOSE_PROGRAM || steps_in_line(lines) > SPLIT_ELEMENTS / 2;
}

/* With a window in each lane, nothing is exchanged. A CPU writes short ones out instead. */
static inline bool has_many_windows(const struct lines *lines)
{
    return lines->inner_count >= MANY_WINDOWS &&
           (lines->job->target->is_gpu || lines->length > CPU_WRITTEN_FOLD);
}

/* As from each short path of points to the next. A GPU's lanes would have a sector each. */
static inline bool leaps_across(const struct lines *lines)
{
    const struct layout *across = &lines->across;
    return lines->job->target->is_gpu && across->scattered_bytes > 0 &&
           across->longest_step >= SHORT_STEP && across->longest_step > lines->along.longest_step;
}

static inline bool is_contiguous_across(const struct lines *lines)
{
    if (lines->inner_count == 1)
        return false;
    if (lines->length == 1 || lines->across.scattered_bytes < lines->along.scattered_bytes)
        return true;
    if (lines->across.scattered_bytes > lines->along.scattered_bytes || lines->ragged ||
        lines->across.reach < IR_MAX_LANES || leaps_across(lines))
        return false;
    /* A sliding window is contiguous both ways, but only along its rows. One channel of an image is
     * in neither. */
    const bool slides = lines->across.scattered_bytes == 0 &&
                        lines->along.shared_dimensions >> lines->inner_dimension & 1;
    if (slides && has_many_windows(lines))
        return true;
    const int64_t step = lines->across.longest_step;
    return lines->along.run < (slides ? larger(lines->length, IR_MAX_LANES) : IR_MAX_LANES) ||
           (step > 1 && step <= SHORT_STEP && lines->along.longest_step >= IR_MAX_LANES * step);
}

/* Whether some accesses are contiguous only along the lines and others only across them, and both
 * ways are long enough for that to matter. */
static inline bool lies_both_ways(const struct lines *lines)
{
    return lines->along.turned_dimensions >> lines->inner_dimension & 1 &&
           lines->across.turned_dimensions >> lines->step_dimension & 1 && !lines->ragged &&
           lines->inner_count >= 16 && lines->length >= 8 &&
           !has_fewer_elements(lines, SMALL_ELEMENTS);
}

static inline int power_of_two_within(int64_t value, int64_t low, int64_t high)
{
    return (int)power_of_two_at_most(clamped(value, low, larger(low, high)));
}

/* Those of so many steps that are not left to a tail. */
static inline int64_t vector_count(const struct tiling *tiling, int64_t length)
{
    return tiling->overlaps ? divide_up(length, lanes_along(tiling)) : length / lanes_along(tiling);
}

/* Cuts each line into about this many parts, of whole batches. */
static inline void split_lines(const struct lines *lines, struct tiling *tiling, int64_t parts)
{
    tiling->part_length = round_up(divide_up(lines->length, parts), batch_length(tiling));
    tiling->parts = divide_up(lines->length, tiling->part_length);
}

/* Likewise, of whole strands: as many for each wave. */
static inline void split_strands(const struct lines *lines, struct tiling *tiling, int64_t parts)
{
    const int waves = tiling->team_size / tiling->wave;
    tiling->part_length = lines->length;
    tiling->part_strands = round_up(divide_up(lines->strand_count, parts), waves);
    tiling->parts = divide_up(lines->strand_count, tiling->part_strands);
}

#endif
