/* What a CPU asks for while it works on a line. The figures were found with PoCL on a Zen 5. */
#include "kernels/folds/tiling.h"

enum {
    CACHED_BYTES = 128 << 10, /* that can wait in a core's own cache, beside what is in use */
    DISTANT_BYTES = 16 << 20, /* less is in the last cache, which is as quick without being asked */
};

/* So many steps of a dimension, which hold so many bytes, as often as it takes to get ahead. */
static struct lookahead ahead_by(int dimension, int64_t steps, int64_t bytes)
{
    return (struct lookahead){dimension, .distance = steps * divide_up(JOB_LOOKAHEAD_BYTES, bytes)};
}

/* The lines that are finished before any others are begun. */
static int64_t lines_at_once(const struct lines *lines, const struct tiling *tiling)
{
    if (!tiling->across || !(tiling->looped || is_contiguous_across(lines)))
        return 1;
    return tiling->strip_capacity ? smaller(tiling->strip_width, lines->inner_count)
                                  : lines->inner_count;
}

static bool comes_from_memory(const struct lines *lines)
{
    const int64_t bytes = larger(1, lines->along.contiguous_bytes + lines->along.scattered_bytes);
    return !has_fewer_elements(lines, DISTANT_BYTES / bytes);
}

/* Lines that fit the cache ask for the next ones. Longer ones look along themselves, unless each
 * step is a stream of its own, which the processor follows well enough. */
struct lookahead choose_lookahead(const struct lines *lines, const struct tiling *tiling)
{
    const struct lookahead none = {0};
    if (lines->ragged || lines->purpose == PURPOSE_MERGE || lies_both_ways(lines) ||
        !comes_from_memory(lines))
        return none;
    const int64_t width = lines_at_once(lines, tiling);
    const int64_t step_bytes =
        width * larger(1, lines->along.narrowest_bytes) * lines->job->extent[JOB_FIELDS];
    const int64_t bytes = step_bytes * larger(1, lines->length);
    if (bytes > CACHED_BYTES || tiling->part_length < lines->length)
        return step_bytes < JOB_LOOKAHEAD_BYTES ? ahead_by(lines->step_dimension, 1, step_bytes)
                                                : none;
    if (lines->strand_count)
        return ahead_by(lines->strand_dimension, 1, bytes);
    struct lookahead ahead = width < lines->inner_count
                                 ? ahead_by(lines->inner_dimension, width, bytes)
                                 : ahead_by(lines->outer_dimension, 1, bytes);
    ahead.in_later_phase = lines->purpose == PURPOSE_PROGRAM && tiling->parts == 1;
    return ahead;
}
