/* x[index], x[index] = item, and x.attribute. */
#include "frontends/formula/function.h"
#include "frontends/formula/operators.h"

#include "support/integers.h"

#include <inttypes.h>
#include <string.h>

/* ---- Arrays ---- */

enum {
    MAX_INDICES = 2 * KILN_MAX_RANK + 1 /* each old axis, each new one, and an ellipsis */
};

struct indices {
    size_t count;
    kiln_index items[MAX_INDICES];
};

static int64_t slice_bound(struct evaluation *evaluation, const struct value *bound,
                           int64_t otherwise)
{
    if (!is_given(bound))
        return otherwise;
    const wide_integer integer = to_wide_integer(evaluation, bound, "each part of a slice");
    if (integer < -INT64_MAX || integer > INT64_MAX)
        return integer < 0 ? -INT64_MAX : INT64_MAX;
    return (int64_t)integer;
}

static kiln_index to_range(struct evaluation *evaluation, const struct value *slice)
{
    const struct value *parts = slice->sequence->items;
    const int64_t start = slice_bound(evaluation, &parts[0], KILN_OPEN);
    const int64_t stop = slice_bound(evaluation, &parts[1], KILN_OPEN);
    return KILN_STEP(start, stop, slice_bound(evaluation, &parts[2], 1));
}

static kiln_index to_index(struct evaluation *evaluation, const struct value *value)
{
    if (value->kind == VALUE_SLICE)
        return to_range(evaluation, value);
    if (value->kind == VALUE_NONE)
        return KILN_NEW_AXIS;
    if (value->kind == VALUE_ELLIPSIS)
        return KILN_ELLIPSIS;
    if (is_tuple_or_list(value) && value->sequence->count == 0)
        return KILN_AT(to_typed_array(evaluation, value, KILN_INT64, "an index"));
    if (!is_integer(value) && !is_tuple_or_list(value) && value->kind != VALUE_ARRAY)
        refuse_value(evaluation, value, "an index", "an integer, a slice, None, ... or an array");
    return KILN_AT(to_operand(evaluation, value, "an index"));
}

static void read_indices(struct evaluation *evaluation, const struct value *index,
                         struct indices *indices)
{
    const bool is_tuple = index->kind == VALUE_TUPLE;
    const struct value *items = is_tuple ? index->sequence->items : index;
    indices->count = is_tuple ? index->sequence->count : 1;
    if (indices->count > MAX_INDICES)
        evaluation_fail(evaluation, KILN_ERROR_INDEX,
                        "%zu indices are too many: an array has at most %d axes", indices->count,
                        KILN_MAX_RANK);
    for (size_t i = 0; i < indices->count; i++)
        indices->items[i] = to_index(evaluation, &items[i]);
}

struct value assign_item(struct evaluation *evaluation, const struct value *x,
                         const struct value *index, const struct value *item)
{
    if (x->kind != VALUE_ARRAY)
        refuse_value(evaluation, x, "the target of an assignment by index", "an array");
    struct indices indices;
    read_indices(evaluation, index, &indices);
    const char *what = "the value assigned";
    const kiln_operand operand =
        is_tuple_or_list(item)
            ? kiln_operand_array(to_typed_array(evaluation, item, kiln_dtype_of(x->array), what))
            : to_operand(evaluation, item, what);
    return array_value(evaluation, (kiln_assign)(x->array, operand, indices.count, indices.items));
}

/* ---- Tuples and lists ---- */

static int64_t place_bound(int64_t bound, int64_t length, bool backwards, int64_t otherwise)
{
    if (bound == KILN_OPEN)
        return otherwise;
    return clamped(bound < 0 ? bound + length : bound, -backwards, length - backwards);
}

static struct value slice_sequence(struct evaluation *evaluation, const struct value *x,
                                   kiln_index range)
{
    if (range.step == 0)
        evaluation_fail(evaluation, KILN_ERROR_ARGUMENT, "the step of a slice cannot be 0");
    const int64_t length = (int64_t)x->sequence->count;
    const int64_t step = clamped(range.step, -length - 1, length + 1);
    const bool backwards = step < 0;
    const int64_t start = place_bound(range.start, length, backwards, backwards ? length - 1 : 0);
    const int64_t stop = place_bound(range.stop, length, backwards, backwards ? -1 : length);

    struct value *items = new_items(evaluation, length);
    size_t count = 0;
    for (int64_t i = start; backwards ? i > stop : i < stop; i += step)
        items[count++] = x->sequence->items[i];
    return sequence_value(evaluation, x->kind, items, count);
}

static struct value index_sequence(struct evaluation *evaluation, const struct value *x,
                                   const struct value *index)
{
    if (index->kind == VALUE_SLICE)
        return slice_sequence(evaluation, x, to_range(evaluation, index));
    const int64_t length = (int64_t)x->sequence->count;
    const int64_t i = to_integer(evaluation, index, "the index of a tuple or list");
    if (i < -length || i >= length)
        evaluation_fail(evaluation, KILN_ERROR_INDEX,
                        "index %" PRId64 " is out of range for %s of %" PRId64 " items", i,
                        describe(x), length);
    return x->sequence->items[i < 0 ? i + length : i];
}

struct value get_item(struct evaluation *evaluation, const struct value *x,
                      const struct value *index)
{
    if (is_tuple_or_list(x))
        return index_sequence(evaluation, x, index);
    if (x->kind != VALUE_ARRAY)
        evaluation_fail(evaluation, KILN_ERROR_TYPE, "%s cannot be indexed%s", describe(x),
                        x->kind == VALUE_FUNCTION ? "; call it with round brackets" : "");
    struct indices indices;
    read_indices(evaluation, index, &indices);
    return array_value(evaluation, (kiln_slice)(x->array, indices.count, indices.items));
}

/* ---- Attributes ---- */

static const struct {
    const char *name;
    kiln_array *(*view)(kiln_array *x);
} views[] = {
    {"T", kiln_transpose},
    {"mT", kiln_matrix_transpose},
    {"real", kiln_real},
    {"imag", kiln_imag},
};

static struct value array_attribute(struct evaluation *evaluation, kiln_array *x, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (strcmp(name, views[i].name) == 0)
            return array_value(evaluation, views[i].view(x));
    if (strcmp(name, "shape") == 0)
        return list_value(evaluation, kiln_shape(x));
    if (strcmp(name, "ndim") == 0)
        return integer_value(kiln_ndim(x));
    if (strcmp(name, "size") == 0)
        return integer_value(kiln_size(x));
    if (strcmp(name, "dtype") == 0)
        return dtype_value(kiln_dtype_of(x));
    if (strcmp(name, "device") == 0)
        return (struct value){VALUE_DEVICE, .device = kiln_device_of(x)};
    evaluation_fail(
        evaluation, KILN_ERROR_FORMULA,
        "an array has no attribute '%.80s'; it has T, mT, real, imag, shape, ndim, size, "
        "dtype and device, and methods need brackets",
        name);
}

struct value get_attribute(struct evaluation *evaluation, const struct value *x, const char *name)
{
    if (x->kind == VALUE_ARRAY)
        return array_attribute(evaluation, x->array, name);
    if (x->kind == VALUE_SPARSE && strcmp(name, "T") == 0)
        return sparse_value(evaluation, kiln_sparse_transpose(to_sparse(evaluation, x, name)));
    if (is_number(x) && strcmp(name, "real") == 0)
        return is_integer(x) ? integer_value(x->integer) : real_value(x->real);
    if (is_number(x) && strcmp(name, "imag") == 0)
        return is_integer(x) ? integer_value(0)
                             : real_value(x->kind == VALUE_COMPLEX ? x->imaginary : 0);
    const char *const *fields = has_sequence(x) ? x->sequence->field_names : NULL;
    for (size_t i = 0; fields && fields[i]; i++)
        if (strcmp(name, fields[i]) == 0)
            return x->sequence->items[i];
    refuse_attribute(evaluation, x, name);
}
