/* Products of dense arrays. Each comes down to a stack of matrix products, or to a plain sum. */
#include "library/arrange.h"
#include "library/matrices.h"
#include "library/promotion.h"
#include "support/integers.h"

#include <kiln/elementwise.h>
#include <kiln/linalg.h>

enum {
    /* Products with a side or a depth this short, or with this few results in each matrix, would
     * leave most of a block idle. They are multiplied and summed instead, which fuses both ways. */
    THIN_SIDE = 2,
    FEW_RESULTS = 32,
    CPU_THIN_DEPTH = 4,  /* such a sum is written out */
    CPU_NARROW_SIDE = 7, /* or one as long as this, where a side is too */
    GPU_THIN_DEPTH = 8,
    GPU_THIN_SIDE = 4,
    GPU_NARROW_SIDE = 16, /* half of its smallest block, so it affords a longer sum */
    GPU_NARROW_DEPTH = 16,
    /* A small result with a long depth is cut into partial products, to occupy the device. */
    RESULTS_PER_BLOCK = 4096,
    SHORTEST_PART = 512,
    BLOCKS_PER_UNIT = 4,
};

static kiln_dtype product_dtype(kiln_array *a, kiln_array *b)
{
    return dtype_on_device(kiln_device_of(a),
                           kiln_promote_types(kiln_dtype_of(a), kiln_dtype_of(b)));
}

/* The type that products are summed in. Bools count in floats, whose sum never wraps back to
 * zero. */
static kiln_dtype working_dtype(kiln_dtype dtype)
{
    return dtype == KILN_BOOL || dtype == KILN_FLOAT16 ? KILN_FLOAT32 : dtype_as_word(dtype);
}

static kiln_array *as_working(kiln_array *x, kiln_dtype dtype)
{
    return array_as(array_as(x, dtype), working_dtype(dtype));
}

/* Sums one axis away. */
static kiln_array *sum_along(kiln_array *x, int axis)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = list_removed(kiln_shape(x), axis);
    if (kiln_size(x) == 0)
        return array_zeros(kiln_device_of(x), kiln_dtype_of(x), shape);
    return array_reshaped(node_reduce(FOLD_SUM, x, 1U << axis), shape);
}

/* ---- Stacks: (batch, rows, depth) times (batch, depth, columns), of a working type ---- */

struct stacks {
    kiln_array *left;
    kiln_array *right;
    int64_t batch;
    int64_t rows;
    int64_t columns;
    int64_t depth;
};

static kiln_array *multiply_and_sum(const struct stacks *stacks)
{
    kiln_array *left =
        array_reshaped(stacks->left, KILN_SHAPE(stacks->batch, stacks->rows, stacks->depth, 1));
    kiln_array *right =
        array_reshaped(stacks->right, KILN_SHAPE(stacks->batch, 1, stacks->depth, stacks->columns));
    return sum_along(kiln_multiply(left, right), 2);
}

static kiln_array *multiply_in_blocks(kiln_array *left, kiln_array *right)
{
    return node_routine(ROUTINE_MATMUL, 0, kiln_dtype_of(left), (kiln_array *[]){left, right});
}

static int64_t count_parts(const struct stacks *stacks)
{
    const struct target *target = device_target(kiln_device_of(stacks->left));
    const int64_t blocks =
        stacks->batch * divide_up(stacks->rows * stacks->columns, RESULTS_PER_BLOCK);
    const int64_t wanted = (int64_t)target->compute_units * BLOCKS_PER_UNIT / blocks;
    return wanted >= BLOCKS_PER_UNIT ? smaller(wanted, stacks->depth / SHORTEST_PART) : 1;
}

/* The parts of the depth become a batch, and what is left over a product of its own. */
static kiln_array *multiply_in_parts(const struct stacks *stacks, int64_t parts)
{
    const int64_t batch = stacks->batch;
    const int64_t length = stacks->depth / parts / 4 * 4;
    const int64_t covered = parts * length;
    kiln_array *left = array_reshaped(array_part(stacks->left, 2, 0, covered),
                                      KILN_SHAPE(batch, stacks->rows, parts, length));
    left = array_reshaped(array_permuted(left, KILN_LIST(0, 2, 1, 3)),
                          KILN_SHAPE(batch * parts, stacks->rows, length));
    kiln_array *right = array_reshaped(array_part(stacks->right, 1, 0, covered),
                                       KILN_SHAPE(batch * parts, length, stacks->columns));

    kiln_array *partial = array_reshaped(multiply_in_blocks(left, right),
                                         KILN_SHAPE(batch, parts, stacks->rows, stacks->columns));
    kiln_array *sum = sum_along(partial, 1);
    const int64_t rest = stacks->depth - covered;
    if (rest == 0)
        return sum;
    return kiln_add(sum, multiply_in_blocks(array_part(stacks->left, 2, covered, rest),
                                            array_part(stacks->right, 1, covered, rest)));
}

static bool is_thin(const struct stacks *stacks)
{
    const struct target *target = device_target(kiln_device_of(stacks->left));
    const int64_t shorter = smaller(stacks->rows, stacks->columns);
    if (shorter <= THIN_SIDE || stacks->rows * stacks->columns <= FEW_RESULTS)
        return true;
    if (!target->is_gpu)
        return stacks->depth <= (shorter <= CPU_NARROW_SIDE ? CPU_NARROW_SIDE : CPU_THIN_DEPTH);
    const bool is_narrow =
        shorter < GPU_NARROW_SIDE || larger(stacks->rows, stacks->columns) == GPU_NARROW_SIDE;
    return shorter <= GPU_THIN_SIDE ||
           stacks->depth <= (is_narrow ? GPU_NARROW_DEPTH : GPU_THIN_DEPTH);
}

static kiln_array *multiply_working_stacks(const struct stacks *stacks)
{
    int64_t results = 0;
    const kiln_list shape = KILN_SHAPE(stacks->batch, stacks->rows, stacks->columns);
    REQUIRE_OK(shape_check(&shape, &results));
    if (results == 0 || is_thin(stacks))
        return multiply_and_sum(stacks);

    const int64_t parts = count_parts(stacks);
    return parts >= BLOCKS_PER_UNIT ? multiply_in_parts(stacks, parts)
                                    : multiply_in_blocks(stacks->left, stacks->right);
}

/* Stacks of any types. The result has `shape`, which holds (batch, rows, columns). */
static kiln_array *multiply_stacks(kiln_array *left, kiln_array *right, kiln_list shape)
{
    REQUIRE_ARRAY(left);
    REQUIRE_ARRAY(right);
    const kiln_dtype dtype = product_dtype(left, right);
    const struct stacks stacks = {
        .left = as_working(left, dtype),
        .right = as_working(right, dtype),
        .batch = kiln_length(left, 0),
        .rows = kiln_length(left, 1),
        .columns = kiln_length(right, 2),
        .depth = kiln_length(left, 2),
    };
    REQUIRE_ARRAY(stacks.left);
    REQUIRE_ARRAY(stacks.right);
    return array_reshaped(array_as(multiply_working_stacks(&stacks), dtype), shape);
}

/* ---- kiln_matmul ---- */

static kiln_array *fail_to_align(kiln_array *a, kiln_array *b, int64_t a_length, int64_t b_length)
{
    const kiln_list a_shape = kiln_shape(a);
    const kiln_list b_shape = kiln_shape(b);
    return array_fail(KILN_ERROR_SHAPE, "shapes %s and %s do not align: %lld is not %lld",
                      shape_text(&a_shape).text, shape_text(&b_shape).text, (long long)a_length,
                      (long long)b_length);
}

static kiln_list batch_shape(kiln_array *x)
{
    kiln_list shape = kiln_shape(x);
    shape.count = (int32_t)larger(shape.count - 2, 0);
    return shape;
}

static kiln_list appended(kiln_list list, int64_t item)
{
    return list_inserted(list, list.count, item);
}

static kiln_array *as_stack(kiln_array *x, kiln_list batch, int64_t rows, int64_t columns)
{
    kiln_array *matrices = kiln_ndim(x) == 1 ? array_reshaped(x, KILN_SHAPE(rows, columns)) : x;
    return array_reshaped(array_broadcast(matrices, appended(appended(batch, rows), columns)),
                          KILN_SHAPE(list_product(&batch, 0, batch.count), rows, columns));
}

static kiln_array *matmul(kiln_array *a, kiln_array *b)
{
    REQUIRE_ARRAY(a);
    REQUIRE_ARRAY(b);
    if (kiln_ndim(a) == 0 || kiln_ndim(b) == 0)
        return array_fail(KILN_ERROR_SHAPE, "each operand needs at least one axis");
    const int64_t rows = kiln_ndim(a) > 1 ? kiln_length(a, -2) : 1;
    const int64_t columns = kiln_ndim(b) > 1 ? kiln_length(b, -1) : 1;
    const int64_t depth = kiln_length(a, -1);
    const int64_t b_depth = kiln_length(b, kiln_ndim(b) > 1 ? -2 : -1);
    if (depth != b_depth)
        return fail_to_align(a, b, depth, b_depth);

    kiln_list batch = batch_shape(a);
    const kiln_list b_batch = batch_shape(b);
    REQUIRE_OK(shape_broadcast(&batch, &b_batch));
    kiln_list shape = kiln_ndim(a) > 1 ? appended(batch, rows) : batch;
    shape = kiln_ndim(b) > 1 ? appended(shape, columns) : shape;

    /* With one matrix on the right, the whole stack on the left is one taller matrix. */
    kiln_array *left = as_stack(a, batch, rows, depth);
    if (kiln_size(left) > 0 && list_product(&b_batch, 0, b_batch.count) == 1)
        return multiply_stacks(array_reshaped(left, KILN_SHAPE(1, kiln_size(left) / depth, depth)),
                               array_reshaped(b, KILN_SHAPE(1, depth, columns)), shape);
    return multiply_stacks(left, as_stack(b, batch, depth, columns), shape);
}

kiln_array *kiln_matmul(kiln_array *a, kiln_array *b)
{
    const kiln_scope call = call_begin("kiln_matmul");
    return call_end(call, matmul(a, b));
}

/* ---- Other products ---- */

static kiln_array *vecdot(kiln_array *a, kiln_array *b, const kiln_vecdot_options *given)
{
    REQUIRE_ARRAY(a);
    REQUIRE_ARRAY(b);
    kiln_vecdot_options options = {0};
    int a_axis = 0;
    int b_axis = 0;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    REQUIRE_OK(axis_choose(&options.axes, -1, kiln_ndim(a), &a_axis));
    REQUIRE_OK(axis_choose(&options.axes, -1, kiln_ndim(b), &b_axis));
    if (kiln_length(a, a_axis) != kiln_length(b, b_axis))
        return fail_to_align(a, b, kiln_length(a, a_axis), kiln_length(b, b_axis));

    const kiln_dtype dtype = product_dtype(a, b);
    kiln_array *left = as_working(kiln_moveaxis(a, KILN_LIST(a_axis), KILN_LIST(-1)), dtype);
    kiln_array *right = as_working(kiln_moveaxis(b, KILN_LIST(b_axis), KILN_LIST(-1)), dtype);
    kiln_array *products = kiln_multiply(dtype_is_complex(dtype) ? kiln_conj(left) : left, right);
    return array_as(sum_along(products, kiln_ndim(products) - 1), dtype);
}

kiln_array *(kiln_vecdot)(kiln_array *a, kiln_array *b, const kiln_vecdot_options *options)
{
    const kiln_scope call = call_begin("kiln_vecdot");
    return call_end(call, vecdot(a, b, options));
}

static kiln_array *tensordot(kiln_array *a, kiln_array *b, kiln_list a_axes, kiln_list b_axes)
{
    REQUIRE_ARRAY(a);
    REQUIRE_ARRAY(b);
    REQUIRE_OK(axes_normalize(&a_axes, kiln_ndim(a)));
    REQUIRE_OK(axes_normalize(&b_axes, kiln_ndim(b)));
    if (a_axes.count != b_axes.count)
        return array_fail(KILN_ERROR_SHAPE, "%d axes cannot pair with %d", a_axes.count,
                          b_axes.count);
    for (int i = 0; i < a_axes.count; i++) {
        const int64_t a_length = kiln_length(a, (int)a_axes.items[i]);
        const int64_t b_length = kiln_length(b, (int)b_axes.items[i]);
        if (a_length != b_length)
            return fail_to_align(a, b, a_length, b_length);
    }

    const kiln_list a_others = other_axes(&a_axes, kiln_ndim(a));
    const kiln_list b_others = other_axes(&b_axes, kiln_ndim(b));
    REQUIRE_OK(rank_check(a_others.count + b_others.count));
    kiln_list shape = KILN_SHAPE();
    for (int i = 0; i < a_others.count; i++)
        shape = appended(shape, kiln_length(a, (int)a_others.items[i]));
    for (int i = 0; i < b_others.count; i++)
        shape = appended(shape, kiln_length(b, (int)b_others.items[i]));

    kiln_array *right = array_permuted(array_as_matrix(b, &b_axes), KILN_LIST(1, 0));
    return array_reshaped(matmul(array_as_matrix(a, &a_axes), right), shape);
}

kiln_array *kiln_tensordot(kiln_array *a, kiln_array *b, kiln_list a_axes, kiln_list b_axes)
{
    const kiln_scope call = call_begin("kiln_tensordot");
    return call_end(call, tensordot(a, b, a_axes, b_axes));
}

kiln_array *kiln_outer(kiln_array *a, kiln_array *b)
{
    const kiln_scope call = call_begin("kiln_outer");
    return call_end(call, kiln_multiply(array_as_column(a), array_flattened(b)));
}

/* ---- Transposes in place ---- */

static kiln_array *transposed_in_place(kiln_array *x)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = kiln_shape(x);
    const int64_t side = kiln_length(x, -1);
    if (shape.count < 2 || kiln_length(x, -2) != side)
        return array_fail(KILN_ERROR_SHAPE, "shape %s does not end in a square",
                          shape_text(&shape).text);
    if (kiln_size(x) == 0)
        return x;

    kiln_array *stack = array_aliased(x, KILN_SHAPE(kiln_size(x) / side / side, side, side));
    return array_aliased(node_routine(ROUTINE_TRANSPOSE, 0, kiln_dtype_of(x), &stack), shape);
}

kiln_status kiln_transpose_in_place(kiln_array **x)
{
    const kiln_scope call = call_begin("kiln_transpose_in_place");
    kiln_array *next =
        x ? transposed_in_place(*x) : array_fail(KILN_ERROR_ARGUMENT, "the pointer is null");
    const kiln_status status = array_status(next);
    if (x && status == KILN_OK)
        kiln_set(x, next);
    call_end_many(call, NULL, 0);
    return status;
}
