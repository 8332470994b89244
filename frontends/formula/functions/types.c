/* Conversions, questions about types and shapes, and Python's own int, float, complex and len. */
#include "frontends/formula/function.h"

#include "support/dtype.h"
#include "support/integers.h"

#include <math.h>

static kiln_dtype dtype_of_argument(const struct call *call, const struct value *value)
{
    return value->kind == VALUE_ARRAY ? kiln_dtype_of(value->array)
                                      : to_dtype(call->evaluation, value, "each argument");
}

static struct value call_astype(struct call *call)
{
    kiln_array *x = kiln_astype(array_argument(call, "x"), dtype_argument(call));
    kiln_device *device = device_argument(call);
    return result_of(call, device ? kiln_to_device(x, device) : x);
}

static struct value call_bitcast(struct call *call)
{
    return result_of(call, kiln_bitcast(array_argument(call, "x"), dtype_argument(call)));
}

static struct value call_to_device(struct call *call)
{
    return result_of(call, kiln_to_device(array_argument(call, "x"), device_argument(call)));
}

static struct value call_eval(struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    evaluation_require(call->evaluation, kiln_eval(x));
    return result_of(call, x);
}

/* Numbers are weak, so they come in last. */
static struct value call_result_type(struct call *call)
{
    const struct sequence *arguments = call->rest.sequence;
    kiln_dtype dtype = KILN_BOOL;
    for (size_t i = 0; i < arguments->count; i++)
        if (!is_number(&arguments->items[i]))
            dtype = kiln_promote_types(dtype, dtype_of_argument(call, &arguments->items[i]));
    for (size_t i = 0; i < arguments->count; i++) {
        if (!is_number(&arguments->items[i]))
            continue;
        kiln_array *sample = result_of(call, kiln_zeros(KILN_SHAPE(), .dtype = dtype)).array;
        dtype = kiln_result_type(sample, to_operand(call->evaluation, &arguments->items[i], ""));
        evaluation_require(call->evaluation, dtype ? KILN_OK : KILN_ERROR_TYPE);
    }
    return dtype_value(dtype);
}

static struct value call_can_cast(struct call *call)
{
    return bool_value(kiln_can_cast(dtype_of_argument(call, argument(call, "from_")),
                                    dtype_of_argument(call, argument(call, "to"))));
}

static bool is_of_kind(const struct call *call, kiln_dtype dtype, const struct value *kind)
{
    if (kind->kind == VALUE_WORD)
        return kiln_isdtype(dtype, kind->word);
    if (kind->kind != VALUE_TUPLE)
        return dtype == to_dtype(call->evaluation, kind, "kind");
    for (size_t i = 0; i < kind->sequence->count; i++)
        if (is_of_kind(call, dtype, &kind->sequence->items[i]))
            return true;
    return false;
}

static struct value call_isdtype(struct call *call)
{
    return bool_value(is_of_kind(call, dtype_argument(call), argument(call, "kind")));
}

/* As in NumPy, the limits are scalars of the type itself. */
static struct value call_finfo(struct call *call)
{
    static const char *const names[] = {"eps",  "max",  "min",   "smallest_normal",
                                        "tiny", "bits", "dtype", NULL};
    const kiln_float_info info = kiln_finfo(dtype_of_argument(call, argument(call, "type")));
    if (!info.dtype)
        refuse_call(call, "it takes a floating-point type");
    const double limits[] = {info.eps, info.max, info.min, info.smallest_normal,
                             info.smallest_normal};
    struct value fields[COUNT_OF(limits) + 2];
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        fields[i] = result_of(call, kiln_asarray(limits[i], .dtype = info.dtype));
    fields[COUNT_OF(limits)] = integer_value(info.bits);
    fields[COUNT_OF(limits) + 1] = dtype_value(info.dtype);
    return record_value(call->evaluation, fields, COUNT_OF(fields), names);
}

static struct value call_iinfo(struct call *call)
{
    static const char *const names[] = {"max", "min", "bits", "dtype", NULL};
    const kiln_integer_info info = kiln_iinfo(dtype_of_argument(call, argument(call, "type")));
    if (!info.dtype)
        refuse_call(call, "it takes an integer type");
    const struct value fields[] = {integer_value(info.max), integer_value(info.min),
                                   integer_value(info.bits), dtype_value(info.dtype)};
    return record_value(call->evaluation, fields, COUNT_OF(fields), names);
}

static struct value call_shape(struct call *call)
{
    return list_value(call->evaluation, kiln_shape(array_argument(call, "x")));
}

static struct value call_ndim(struct call *call)
{
    return integer_value(kiln_ndim(array_argument(call, "x")));
}

static struct value call_size(struct call *call)
{
    return integer_value(kiln_size(array_argument(call, "x")));
}

static struct value call_len(struct call *call)
{
    const struct value *x = argument(call, "x");
    if (x->kind == VALUE_ARRAY && kiln_ndim(x->array) > 0)
        return integer_value(kiln_length(x->array, 0));
    return integer_value((wide_integer)to_sequence(call->evaluation, x, "x")->count);
}

static struct value call_int(struct call *call)
{
    const struct value number = to_number(call->evaluation, argument(call, "x"), "x");
    if (is_integer(&number))
        return integer_value(number.integer);
    const double real = to_real(call->evaluation, &number, "x");
    if (!(fabs(real) < 0x1p127))
        refuse_call(call, "%g is not within the range of integers", real);
    return integer_value((wide_integer)real);
}

static struct value call_float(struct call *call)
{
    const struct value *x = argument(call, "x");
    if (x->kind != VALUE_WORD)
        return real_value(real_argument(call, "x", 0));
    kiln_operand number;
    if (kiln_parse_number(x->word, &number) != KILN_OK)
        refuse_call(call, "'%.80s' is not a number", x->word);
    const struct value parsed = operand_value(number);
    return real_value(to_real(call->evaluation, &parsed, "x"));
}

/* Python's for plain numbers, and kiln_complex() for arrays. */
static struct value call_complex(struct call *call)
{
    const struct value *real = argument(call, "real");
    const bool has_imaginary = has_argument(call, "imag");
    if (real->kind == VALUE_COMPLEX && !has_imaginary)
        return *real;
    if (is_number(real) && (!has_imaginary || is_number(argument(call, "imag"))))
        return (struct value){VALUE_COMPLEX, .real = real_argument(call, "real", 0),
                              .imaginary = real_argument(call, "imag", 0)};
    const kiln_operand imaginary = has_imaginary ? operand_argument(call, "imag") : KILN_OPERAND(0);
    return result_of(call, kiln_complex(operand_argument(call, "real"), imaginary));
}

const struct function type_functions[] = {
    {"astype", NULL, "x, dtype, *, copy=, device=", call_astype, {0}},
    {"bitcast", NULL, "x, dtype", call_bitcast, {0}},
    {"to_device", NULL, "x, device", call_to_device, {0}},
    {"eval", NULL, "x", call_eval, {0}},
    {"result_type", "promote_types", "*arrays_and_dtypes", call_result_type, {0}},
    {"can_cast", NULL, "from_, to", call_can_cast, {0}},
    {"isdtype", NULL, "dtype, kind", call_isdtype, {0}},
    {"finfo", NULL, "type", call_finfo, {0}},
    {"iinfo", NULL, "type", call_iinfo, {0}},
    {"shape", NULL, "x", call_shape, {0}},
    {"ndim", NULL, "x", call_ndim, {0}},
    {"size", NULL, "x", call_size, {0}},
    {"len", NULL, "x", call_len, {0}},
    {"int", NULL, "x", call_int, {0}},
    {"float", NULL, "x", call_float, {0}},
    {"complex", NULL, "real, imag=", call_complex, {0}},
    {0},
};
