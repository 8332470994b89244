/* The functions of kiln/view.h and kiln/index.h. */
#include "frontends/formula/function.h"

const struct choice boundary_choices[] = {
    {"constant", KILN_BOUNDARY_CONSTANT},   {"edge", KILN_BOUNDARY_EDGE},
    {"wrap", KILN_BOUNDARY_WRAP},           {"reflect", KILN_BOUNDARY_REFLECT},
    {"symmetric", KILN_BOUNDARY_SYMMETRIC}, {0},
};

static kiln_view_options view_options(const struct call *call)
{
    return (kiln_view_options){sizeof(kiln_view_options), list_argument(call, "axis")};
}

/* ---- Shape and order ---- */

static struct value call_view(struct call *call)
{
    const kiln_view_options options = view_options(call);
    return result_of(call, call->function->target.view(array_argument(call, "x"), &options));
}

/* The second parameter is the list, whatever its name. */
static struct value call_reshape(struct call *call)
{
    const kiln_list list =
        to_list(call->evaluation, call->parameters[1].argument, "the second argument");
    return result_of(call, call->function->target.reshape(array_argument(call, "x"), list));
}

static kiln_array *ravel(kiln_array *x)
{
    return kiln_reshape(x, KILN_SHAPE(-1));
}

static kiln_array *flip_rows(kiln_array *x)
{
    return kiln_flip(x, KILN_AXIS(0));
}

static kiln_array *flip_columns(kiln_array *x)
{
    return kiln_flip(x, KILN_AXIS(1));
}

static struct value call_transpose(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    const kiln_list axes = list_argument(call, "axes");
    return result_of(call, axes.given ? kiln_permute_dims(x, axes) : kiln_transpose(x));
}

static struct value call_moveaxis(struct call *call)
{
    return result_of(call, kiln_moveaxis(array_argument(call, "x"), list_argument(call, "source"),
                                         list_argument(call, "destination")));
}

static struct value call_swapaxes(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    const int64_t first = integer_argument(call, "axis1", 0);
    const int64_t second = integer_argument(call, "axis2", 0);
    const int rank = kiln_ndim(x);
    if ((first < 0 ? first + rank : first) == (second < 0 ? second + rank : second))
        return result_of(call, kiln_moveaxis(x, KILN_LIST(first), KILN_LIST(second)));
    return result_of(call, kiln_moveaxis(x, KILN_LIST(first, second), KILN_LIST(second, first)));
}

static struct value call_roll(struct call *call)
{
    return result_of(call, kiln_roll(array_argument(call, "x"), list_argument(call, "shift"),
                                     .axes = list_argument(call, "axis")));
}

static struct value call_broadcast_arrays(struct call *call)
{
    const kiln_arrays arrays = arrays_argument(call, "arrays");
    kiln_array **results = new_arrays(call->evaluation, (wide_integer)arrays.count);
    evaluation_require(call->evaluation, kiln_broadcast_arrays(arrays, results));
    return arrays_value(call->evaluation, kiln_arrays_of(arrays.count, results), NULL);
}

/* ---- Padding ---- */

/* One width, or a pair of them: before and after. */
static void add_widths(const struct call *call, const struct value *widths, kiln_list *before,
                       kiln_list *after)
{
    const kiln_list pair = to_list(call->evaluation, widths, "widths");
    if (pair.count < 1 || pair.count > 2 || before->count == KILN_MAX_RANK)
        refuse_call(call, "widths must be n, (before, after), or one such pair for each axis");
    before->items[before->count++] = pair.items[0];
    after->items[after->count++] = pair.items[pair.count - 1];
}

static bool is_nested(const struct value *value)
{
    return is_tuple_or_list(value) && value->sequence->depth > 0;
}

/* The item of nested pairs for one side of one axis, as NumPy broadcasts them. */
static const struct value *item_for_side(const struct call *call, const struct value *pairs,
                                         int rank, int axis, int side)
{
    if (is_nested(pairs)) {
        if (pairs->sequence->count != 1 && pairs->sequence->count != (size_t)rank)
            refuse_call(call, "constant_values must have one pair, or one for each axis");
        pairs = &pairs->sequence->items[pairs->sequence->count == 1 ? 0 : axis];
    }
    if (!is_tuple_or_list(pairs) || pairs->sequence->count < 1 || pairs->sequence->count > 2)
        refuse_call(call, "constant_values must be a number or (before, after)");
    return &pairs->sequence->items[pairs->sequence->count == 1 ? 0 : side];
}

/* Side by side and axis by axis, so that later axes own the corners, as in NumPy. */
static kiln_array *pad_with_pairs(const struct call *call, kiln_array *x, const kiln_list widths[2])
{
    const int rank = kiln_ndim(x);
    if (widths[0].count != 1 && widths[0].count != rank)
        refuse_call(call, "widths must have one pair, or one for each axis");
    for (int axis = 0; axis < rank; axis++) {
        for (int side = 0; side < 2; side++) {
            kiln_list one[2] = {{.given = true, .count = rank}, {.given = true, .count = rank}};
            one[side].items[axis] = widths[side].items[widths[side].count == 1 ? 0 : axis];
            const struct value *value =
                item_for_side(call, argument(call, "constant_values"), rank, axis, side);
            x = kiln_pad(x, one[0], one[1],
                         .constant_values = to_operand(call->evaluation, value, "constant_values"));
        }
    }
    return x;
}

static struct value call_pad(struct call *call)
{
    const struct value *given = argument(call, "widths");
    kiln_list widths[2] = {KILN_LIST(), KILN_LIST()};
    if (is_nested(given))
        for (size_t i = 0; i < given->sequence->count; i++)
            add_widths(call, &given->sequence->items[i], &widths[0], &widths[1]);
    else
        add_widths(call, given, &widths[0], &widths[1]);

    kiln_array *x = array_argument(call, "x");
    const kiln_boundary mode =
        choice_argument(call, "mode", boundary_choices, KILN_BOUNDARY_CONSTANT);
    if (mode != KILN_BOUNDARY_CONSTANT && has_argument(call, "constant_values"))
        refuse_call(call, "constant_values goes only with mode='constant'");
    if (is_tuple_or_list(argument(call, "constant_values")))
        return result_of(call, pad_with_pairs(call, x, widths));
    return result_of(call, kiln_pad(x, widths[0], widths[1], .mode = mode,
                                    .constant_values = operand_argument(call, "constant_values")));
}

/* ---- Joining and splitting ---- */

static struct value call_join(struct call *call)
{
    kiln_view_options options = view_options(call);
    if (argument(call, "axis")->kind == VALUE_NONE)
        options.axes = KILN_LIST();
    return result_of(call, call->function->target.join(arrays_argument(call, "arrays"), &options));
}

enum stacking {
    STACK_ROWS,
    STACK_SIDE_BY_SIDE,
    STACK_COLUMNS,
};

/* NumPy's vstack, hstack and column_stack: concat, once each array has enough axes. */
static struct value call_stacking(struct call *call)
{
    const enum stacking stacking = call->function->target.variant;
    const kiln_arrays arrays = arrays_argument(call, "arrays");
    kiln_array **parts = new_arrays(call->evaluation, (wide_integer)arrays.count);
    for (size_t i = 0; i < arrays.count; i++) {
        parts[i] = kiln_ndim(arrays.items[i]) == 0 ? ravel(arrays.items[i]) : arrays.items[i];
        if (kiln_ndim(parts[i]) == 1 && stacking != STACK_SIDE_BY_SIDE)
            parts[i] = kiln_expand_dims(parts[i], KILN_AXIS(stacking == STACK_COLUMNS));
    }
    const int axis = stacking != STACK_ROWS && arrays.count > 0 && kiln_ndim(parts[0]) > 1;
    return result_of(call, kiln_concat(kiln_arrays_of(arrays.count, parts), KILN_AXIS(axis)));
}

static struct value call_unstack(struct call *call)
{
    const kiln_list axis = KILN_LIST(integer_argument(call, "axis", 0));
    const struct value moved =
        result_of(call, kiln_moveaxis(array_argument(call, "x"), axis, KILN_LIST(0)));
    return (struct value){VALUE_TUPLE, .sequence = to_sequence(call->evaluation, &moved, "x")};
}

/* ---- Neighbours ---- */

static struct value call_diagonal(struct call *call)
{
    return result_of(call, kiln_diagonal(array_argument(call, "x"),
                                         .offset = integer_argument(call, "offset", 0),
                                         KILN_AXES(integer_argument(call, "axis1", 0),
                                                   integer_argument(call, "axis2", 1))));
}

static struct value call_trace(struct call *call)
{
    return result_of(
        call, kiln_sum(call_diagonal(call).array, KILN_AXIS(-1), .dtype = dtype_argument(call)));
}

static struct value call_diag(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    const int64_t k = integer_argument(call, "k", 0);
    if (kiln_ndim(x) == 2)
        return result_of(call, kiln_diagonal(x, .offset = k));
    if (kiln_ndim(x) != 1)
        refuse_call(call, "x must have 1 or 2 axes");
    kiln_array *row = kiln_pad(x, KILN_LIST(k > 0 ? k : 0), KILN_LIST(k < 0 ? -k : 0));
    const int64_t length = kiln_size(result_of(call, row).array);
    kiln_array *mask =
        kiln_eye(length, length, .k = k, .dtype = KILN_BOOL, .device = kiln_device_of(x));
    return result_of(call, kiln_where(mask, row, kiln_operand_bool(false)));
}

static struct value call_diff(struct call *call)
{
    return result_of(call, kiln_diff(array_argument(call, "x"), integer_argument(call, "n", 1),
                                     .axes = list_argument(call, "axis"),
                                     .prepend = array_argument(call, "prepend"),
                                     .append = array_argument(call, "append")));
}

static struct value call_sliding_window_view(struct call *call)
{
    return result_of(call, kiln_sliding_window_view(array_argument(call, "x"),
                                                    list_argument(call, "window_shape"),
                                                    .axes = list_argument(call, "axis")));
}

/* ---- Gathers ---- */

static struct value call_take(struct call *call)
{
    const kiln_view_options options = view_options(call);
    return result_of(call, call->function->target.take(array_along_axis(call),
                                                       array_argument(call, "indices"), &options));
}

static struct value call_repeat(struct call *call)
{
    return result_of(call, kiln_repeat(array_argument(call, "x"), operand_argument(call, "repeats"),
                                       .axes = list_argument(call, "axis")));
}

const struct function view_functions[] = {
    {"reshape", NULL, "x, shape, *, copy=", call_reshape, {.reshape = kiln_reshape}},
    {"ravel", NULL, "x", call_unary, {.unary = ravel}},
    {"expand_dims", NULL, "x, axis=", call_view, {.view = kiln_expand_dims}},
    {"squeeze", NULL, "x, axis=", call_view, {.view = kiln_squeeze}},
    {"broadcast_to", NULL, "x, shape", call_reshape, {.reshape = kiln_broadcast_to}},
    {"broadcast_arrays", NULL, "*arrays", call_broadcast_arrays, {0}},
    {"permute_dims", "transpose", "x, axes=", call_transpose, {0}},
    {"matrix_transpose", NULL, "x", call_unary, {.unary = kiln_matrix_transpose}},
    {"moveaxis", NULL, "x, source, destination", call_moveaxis, {0}},
    {"swapaxes", NULL, "x, axis1, axis2", call_swapaxes, {0}},
    {"flip", NULL, "x, axis=", call_view, {.view = kiln_flip}},
    {"flipud", NULL, "x", call_unary, {.unary = flip_rows}},
    {"fliplr", NULL, "x", call_unary, {.unary = flip_columns}},
    {"roll", NULL, "x, shift, axis=", call_roll, {0}},
    {"tile", NULL, "x, repetitions|reps", call_reshape, {.reshape = kiln_tile}},
    {"pad", NULL, "x, widths|pad_width, mode=, *, constant_values=", call_pad, {0}},
    {"concat", "concatenate", "arrays, axis=", call_join, {.join = kiln_concat}},
    {"stack", NULL, "arrays, axis=", call_join, {.join = kiln_stack}},
    {"vstack", NULL, "arrays", call_stacking, {.variant = STACK_ROWS}},
    {"hstack", NULL, "arrays", call_stacking, {.variant = STACK_SIDE_BY_SIDE}},
    {"column_stack", NULL, "arrays", call_stacking, {.variant = STACK_COLUMNS}},
    {"unstack", NULL, "x, axis=", call_unstack, {0}},
    {"diagonal", NULL, "x, offset=, axis1=, axis2=", call_diagonal, {0}},
    {"trace", NULL, "x, offset=, axis1=, axis2=, dtype=", call_trace, {0}},
    {"diag", NULL, "x, k=", call_diag, {0}},
    {"diff", NULL, "x, n=, axis=, prepend=, append=", call_diff, {0}},
    {"sliding_window_view", NULL, "x, window_shape, axis=", call_sliding_window_view, {0}},
    {"take", NULL, "x, indices, axis=", call_take, {.take = kiln_take}},
    {"take_along_axis", NULL, "x, indices, axis=", call_take, {.take = kiln_take_along_axis}},
    {"repeat", NULL, "x, repeats, axis=", call_repeat, {0}},
    {0},
};
