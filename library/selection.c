#include "library/selection.h"

#include "library/arrange.h"
#include "library/promotion.h"
#include "library/scatter.h"
#include "support/dtype.h"
#include "support/integers.h"

#include <inttypes.h>
#include <kiln/elementwise.h>

/* ---- One index ---- */

kiln_index kiln_index_range(int64_t start, int64_t stop, int64_t step)
{
    return (kiln_index){.kind = KILN_INDEX_RANGE, .start = start, .stop = stop, .step = step};
}

kiln_index kiln_index_at(kiln_operand index)
{
    return (kiln_index){.kind = KILN_INDEX_AT, .at = index};
}

kiln_index kiln_index_new_axis(void)
{
    return (kiln_index){.kind = KILN_INDEX_NEW_AXIS};
}

kiln_index kiln_index_ellipsis(void)
{
    return (kiln_index){.kind = KILN_INDEX_ELLIPSIS};
}

static kiln_status index_check(const kiln_index *index)
{
    if (index->kind < KILN_INDEX_RANGE || index->kind > KILN_INDEX_ELLIPSIS)
        return error_set(KILN_ERROR_ARGUMENT, "%d is not a kind of index", (int)index->kind);
    if (index->kind == KILN_INDEX_RANGE && index->step == 0)
        return error_set(KILN_ERROR_ARGUMENT, "the step of a range is 0");
    if (index->kind != KILN_INDEX_AT)
        return KILN_OK;

    if (operand_failed(index->at)) {
        const kiln_array *failure = operand_error(index->at);
        return error_repeat(kiln_status_of(failure), kiln_error(failure));
    }
    const kiln_dtype dtype = operands_result_type(&index->at, 1);
    if (dtype_is_inexact(dtype))
        return error_set(KILN_ERROR_TYPE, "indices must be integers or bools, not %s",
                         dtypes[dtype].name);
    return KILN_OK;
}

static bool is_mask(const kiln_index *index)
{
    return index->kind == KILN_INDEX_AT && operands_result_type(&index->at, 1) == KILN_BOOL;
}

/* How many axes of the array an index uses up. An ellipsis gets those that the others leave. */
static int axes_used(const kiln_index *index)
{
    if (is_mask(index))
        return index->at.kind == KILN_OPERAND_ARRAY ? kiln_ndim(index->at.as.array) : 0;
    return index->kind == KILN_INDEX_RANGE || index->kind == KILN_INDEX_AT;
}

/* ---- A list of indices ---- */

struct reader {
    struct selection *selection;
    const kiln_array *x;
    int axis; /* the next of `x` */
};

static kiln_status add_view_axis(struct selection *selection, int axis, int64_t length,
                                 int64_t step)
{
    TRY(rank_check(selection->shape.count + 1));
    const int added = selection->shape.count++;
    selection->shape.items[added] = length;
    selection->map.axis[added] = (int8_t)axis;
    selection->map.step[added] = step;
    return KILN_OK;
}

static kiln_status read_whole_axes(struct reader *reader, int count)
{
    for (int i = 0; i < count; i++, reader->axis++)
        TRY(add_view_axis(reader->selection, reader->axis, kiln_length(reader->x, reader->axis),
                          1));
    return KILN_OK;
}

/* Going backwards, an end lies between -1, before the first element, and the last element. */
static int64_t range_end(int64_t end, int64_t length, bool backwards, int64_t if_open)
{
    if (end == KILN_OPEN)
        return if_open;
    return clamped(end < 0 ? end + length : end, -backwards, length - backwards);
}

static kiln_status read_range(struct reader *reader, const kiln_index *range)
{
    const int axis = reader->axis++;
    const int64_t length = kiln_length(reader->x, axis);
    const bool backwards = range->step < 0;
    const int64_t start = range_end(range->start, length, backwards, backwards ? length - 1 : 0);
    const int64_t stop = range_end(range->stop, length, backwards, backwards ? -1 : length);
    const int64_t stride = backwards ? -larger(range->step, -INT64_MAX) : range->step;
    const int64_t count = divide_up(larger(backwards ? start - stop : stop - start, 0), stride);

    /* A step that is never taken may be huge, and must not reach any arithmetic. */
    reader->selection->map.start[axis] = count > 0 ? start : 0;
    return add_view_axis(reader->selection, axis, count, count > 1 ? range->step : 1);
}

static kiln_status read_integer(struct reader *reader, kiln_operand number)
{
    const int axis = reader->axis++;
    const int64_t length = kiln_length(reader->x, axis);
    const int64_t index = number.as.integer;
    if (!operand_fits(number, KILN_INT64))
        return error_set(KILN_ERROR_INDEX, "index %" PRIu64 " is out of range for any axis",
                         number.as.unsigned_integer);
    if (index < -length || index >= length)
        return error_set(KILN_ERROR_INDEX,
                         "index %" PRId64 " is out of range for axis %d, of length %" PRId64, index,
                         axis, length);
    reader->selection->map.start[axis] = index < 0 ? index + length : index;
    return KILN_OK;
}

static kiln_status read_pick(struct reader *reader, const kiln_index *index)
{
    struct selection *selection = reader->selection;
    if (selection->pick_count == KILN_MAX_RANK)
        return error_set(KILN_ERROR_LIMIT, "takes at most %d index arrays", KILN_MAX_RANK);
    const struct pick pick = {
        .array = index->at.kind == KILN_OPERAND_ARRAY
                     ? index->at.as.array
                     : operand_as(index->at, KILN_BOOL, kiln_device_of(reader->x)),
        .is_mask = is_mask(index),
        .first_axis = selection->shape.count,
        .axis_count = axes_used(index),
    };
    selection->picks[selection->pick_count++] = pick;

    for (int i = 0; pick.is_mask && i < pick.axis_count; i++) {
        if (kiln_length(pick.array, i) != kiln_length(reader->x, reader->axis + i)) {
            const kiln_list mask_shape = kiln_shape(pick.array);
            const kiln_list shape = kiln_shape(reader->x);
            return error_set(KILN_ERROR_SHAPE, "a mask of shape %s does not match %s from axis %d",
                             shape_text(&mask_shape).text, shape_text(&shape).text, reader->axis);
        }
    }
    TRY(read_whole_axes(reader, pick.axis_count));
    for (int i = 0; i < pick.axis_count; i++)
        selection->picked_axes.items[selection->picked_axes.count++] = pick.first_axis + i;
    return KILN_OK;
}

static kiln_status read_index(struct reader *reader, const kiln_index *index, int spare_axes)
{
    if (index->kind == KILN_INDEX_RANGE)
        return read_range(reader, index);
    if (index->kind == KILN_INDEX_NEW_AXIS)
        return add_view_axis(reader->selection, 0, 1, 0);
    if (index->kind == KILN_INDEX_ELLIPSIS)
        return read_whole_axes(reader, spare_axes);
    if (index->at.kind == KILN_OPERAND_INT || index->at.kind == KILN_OPERAND_UINT)
        return read_integer(reader, index->at);
    return read_pick(reader, index);
}

/* Checks each index, and counts the axes that none of them uses. */
static kiln_status count_spare_axes(const kiln_array *x, size_t count, const kiln_index *indices,
                                    int *spare)
{
    if (count > 0 && !indices)
        return error_set(KILN_ERROR_ARGUMENT, "the indices are null");
    size_t used = 0;
    size_t ellipses = 0;
    for (size_t i = 0; i < count; i++) {
        TRY(index_check(&indices[i]));
        used += (size_t)axes_used(&indices[i]);
        ellipses += indices[i].kind == KILN_INDEX_ELLIPSIS;
    }
    if (ellipses > 1)
        return error_set(KILN_ERROR_INDEX, "takes one ellipsis, not %zu", ellipses);
    const kiln_list shape = kiln_shape(x);
    if (used > (size_t)shape.count)
        return error_set(KILN_ERROR_INDEX, "%zu indices are too many for shape %s", used,
                         shape_text(&shape).text);
    *spare = shape.count - (int)used;
    return KILN_OK;
}

kiln_status selection_read(struct selection *selection, const kiln_array *x, size_t count,
                           const kiln_index *indices)
{
    int spare_axes = 0;
    TRY(count_spare_axes(x, count, indices, &spare_axes));
    *selection = (struct selection){.shape = KILN_SHAPE(), .picked_axes = KILN_LIST()};
    struct reader reader = {selection, x, 0};

    /* NumPy's rule: if all arrays and integers stand together, the picks' shape takes their place.
     * Otherwise it comes first. */
    int groups = 0;
    for (size_t i = 0; i < count; i++) {
        if (indices[i].kind == KILN_INDEX_AT && (i == 0 || indices[i - 1].kind != KILN_INDEX_AT))
            selection->place = groups++ == 0 ? selection->shape.count : 0;
        TRY(read_index(&reader, &indices[i], spare_axes));
    }
    return read_whole_axes(&reader, kiln_ndim(x) - reader.axis);
}

/* ---- Picks ---- */

kiln_array *selection_positions(const struct selection *selection)
{
    kiln_list lengths = list_filled(selection->pick_count, 0);
    for (int i = 0; i < selection->pick_count; i++) {
        const struct pick *pick = &selection->picks[i];
        lengths.items[i] =
            list_product(&selection->shape, pick->first_axis, pick->first_axis + pick->axis_count);
    }
    const int64_t reach = list_product(&lengths, 0, lengths.count);

    kiln_array *positions = NULL;
    for (int i = 0; i < selection->pick_count; i++) {
        const struct pick *pick = &selection->picks[i];
        kiln_array *own = pick->is_mask ? true_positions(pick->array)
                                        : index_checked(pick->array, lengths.items[i],
                                                        larger(reach, lengths.items[i]));
        REQUIRE_ARRAY(own);
        positions = positions ? kiln_add(kiln_multiply(positions, lengths.items[i]), own) : own;
    }
    if (reach == 0 && kiln_size(positions) > 0)
        return array_fail(KILN_ERROR_INDEX, "no index is in range for an axis of length 0");
    return positions;
}

kiln_array *selection_gather(const struct selection *selection, kiln_array *x,
                             kiln_array *positions)
{
    REQUIRE_ARRAY(positions);
    kiln_array *view = node_affine(x, &selection->shape, &selection->map);
    kiln_array *merged = array_merged(view, &selection->picked_axes, selection->place);
    return array_gathered(merged, positions, selection->place);
}
