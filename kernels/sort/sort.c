/* Stable sorts along one dimension.
 *
 * Every type is sorted as unsigned keys (keys.h). Rows that fit on chip take one launch: a GPU
 * merges many of them at once in local memory, and a CPU counts ranks with vector comparisons.
 * Longer rows go through scratch buffers, one digit at a time.
 */
#include "kernels/sort/sort.h"

#include "kernels/routines.h"

struct position sort_row(const struct sort *sort, struct ir *ir, ir_value row)
{
    struct job *job = sort->job;
    const struct division split = walk_divide(job, ir, row, "inner", job->extent[SORT_INNER]);
    return (struct position){
        .index = {[SORT_OUTER] = split.quotient, [SORT_INNER] = split.remainder},
        .along = SORT_ALONG,
    };
}

struct position sort_place(struct position row, ir_value place)
{
    row.index[SORT_ALONG] = place;
    return row;
}

ir_value sort_load_key(const struct sort *sort, struct ir *ir, struct position position)
{
    const ir_value word = sort_word(ir, job_load(sort->job, 0, position));
    return sort_key(ir, sort->dtype, word, sort->descending);
}

/* Loading the element again, from the cache, is cheaper than moving it about with its key. */
void sort_store_from(const struct sort *sort, struct ir *ir, struct position position,
                     ir_value origin)
{
    struct job *job = sort->job;
    struct element result = {.dtype = job->dtype};
    if (sort->gives_positions)
        result.real = ir_convert(ir, origin, element_value_kind(job->dtype));
    else
        result = job_load(job, 0, sort_place(position, ir_convert(ir, origin, job->index_kind)));
    job_store(job, position, result);
}

void skeleton_sort(struct job *job)
{
    const kiln_dtype dtype = job->operands[0].dtype;
    const int known_bits = job->variant / SORT_KNOWN_BITS;
    const struct sort sort = {
        .job = job,
        .rows = job->extent[SORT_OUTER] * job->extent[SORT_INNER],
        .length = job->extent[SORT_ALONG],
        .dtype = dtype,
        .word_kind = sort_word_kind(dtype),
        .key_bits = known_bits ? known_bits : sort_key_bits(dtype),
        .descending = job->variant & SORT_DESCENDING,
        .gives_positions = job->variant & SORT_POSITIONS,
    };

    if (job->target->is_gpu && sort.length <= sort_by_merging_limit(&sort))
        sort_by_merging(&sort);
    else if (!job->target->is_gpu && sort.length <= sort_by_counting_limit())
        sort_by_counting(&sort);
    else
        sort_by_radix(&sort);
}
