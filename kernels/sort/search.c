/* Binary search: one work-item for each query.
 *
 * The range that is left shrinks by the same amount whatever a comparison says. Every query
 * therefore takes the same steps, with no branch for a CPU to mispredict or a GPU to diverge on,
 * and no step can leave the array, even one that is not sorted.
 */
#include "kernels/routines.h"
#include "kernels/sort/keys.h"
#include "kernels/walk.h"
#include "support/integers.h"

/* The dimensions, and the operand that lies along each. */
enum {
    SORTED,
    QUERIES,
};

static ir_value key_of(struct ir *ir, kiln_dtype dtype, ir_value part)
{
    const struct element real = {.dtype = dtypes[dtype].part, .real = part};
    return sort_key(ir, real.dtype, sort_word(ir, real), false);
}

/* Complex numbers go first by which of their parts are NaN. */
static ir_value nan_class(struct ir *ir, struct element value)
{
    const ir_value real = ir_binary(ir, IR_NOT_EQUAL, value.real, value.real);
    const ir_value imaginary = ir_binary(ir, IR_NOT_EQUAL, value.imaginary, value.imaginary);
    return ir_add(ir, ir_with(ir, IR_MULTIPLY, ir_convert(ir, real, IR_U32), 2),
                  ir_convert(ir, imaginary, IR_U32));
}

static ir_value less_or_tied(struct ir *ir, ir_value a, ir_value b, ir_value if_tied)
{
    return ir_select(ir, ir_binary(ir, IR_EQUAL, a, b), if_tied, ir_less(ir, a, b));
}

static ir_value sorts_before(struct ir *ir, struct element a, struct element b)
{
    const ir_value real_a = key_of(ir, a.dtype, a.real);
    const ir_value real_b = key_of(ir, b.dtype, b.real);
    if (!dtype_is_complex(a.dtype))
        return ir_less(ir, real_a, real_b);

    const ir_value by_imaginary =
        ir_less(ir, key_of(ir, a.dtype, a.imaginary), key_of(ir, b.dtype, b.imaginary));
    const ir_value by_parts = less_or_tied(ir, real_a, real_b, by_imaginary);
    return less_or_tied(ir, nan_class(ir, a), nan_class(ir, b), by_parts);
}

/* Whether the query goes after the sorted element at `place`. */
static ir_value goes_after(struct job *job, struct ir *ir, struct element query, ir_value place)
{
    const struct element other = job_load(job, SORTED, (struct position){.index[SORTED] = place});
    if (job->variant == SEARCH_AFTER_EQUALS)
        return ir_unary(ir, IR_NOT, sorts_before(ir, query, other));
    return sorts_before(ir, other, query);
}

void skeleton_search(struct job *job)
{
    struct ir *ir = job_begin(job, "search", walk_group_size(job->target));
    const int64_t span = walk_span(job->target) / 4;
    const ir_value number = walk_all(job, ir, "query", span, job->extent[QUERIES]);
    const struct position position = {.index[QUERIES] = number, .along = QUERIES};
    const struct element query = job_load(job, QUERIES, position);

    ir_comment(ir, "The answer is one of `choices` places, from `first` on.");
    const ir_value first = ir_variable(ir, "first", ir_integer_like(ir, number, 0));
    const ir_value choices =
        ir_variable(ir, "choices", job_size(job, "places", job->extent[SORTED] + 1));
    ir_loop(ir);
    const ir_value half = ir_with(ir, IR_SHIFT_RIGHT, ir_read(ir, choices), 1);
    ir_break_if(ir, ir_with(ir, IR_EQUAL, half, 0));
    const ir_value middle = ir_add(ir, ir_read(ir, first), half);
    const ir_value after = goes_after(job, ir, query, ir_with(ir, IR_SUBTRACT, middle, 1));
    ir_assign(ir, first, ir_select(ir, after, middle, ir_read(ir, first)));
    ir_assign(ir, choices, ir_subtract(ir, ir_read(ir, choices), half));
    ir_end(ir);

    const ir_value place = ir_convert(ir, ir_read(ir, first), element_value_kind(job->dtype));
    job_store(job, position, (struct element){.dtype = job->dtype, .real = place});
    ir_end(ir);
    job_launch(job, divide_up(job->extent[QUERIES], span));
}
