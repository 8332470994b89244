#include "library/promotion.h"

#include <kiln/elementwise.h>

#include <inttypes.h>

static bool is_number(kiln_operand operand)
{
    return operand.kind >= KILN_OPERAND_BOOL && operand.kind <= KILN_OPERAND_COMPLEX;
}

bool operand_failed(kiln_operand operand)
{
    return operand.kind == KILN_OPERAND_ARRAY ? array_failed(operand.as.array)
                                              : !is_number(operand);
}

kiln_array *operand_error(kiln_operand operand)
{
    if (operand.kind == KILN_OPERAND_ARRAY)
        return array_again(operand.as.array);
    return array_fail(KILN_ERROR_ARGUMENT, "an operand is neither an array nor a number");
}

kiln_device *operands_device(const kiln_operand *operands, int count)
{
    for (int i = 0; i < count; i++) {
        if (operands[i].kind == KILN_OPERAND_ARRAY)
            return kiln_device_of(operands[i].as.array);
    }
    return NULL;
}

/* The type that a number has when no array of its kind is beside it. */
static kiln_dtype default_dtype(kiln_operand number)
{
    switch (number.kind) {
    case KILN_OPERAND_BOOL:
        return KILN_BOOL;
    case KILN_OPERAND_FLOAT:
        return KILN_FLOAT64;
    case KILN_OPERAND_COMPLEX:
        return KILN_COMPLEX128;
    default:
        return operand_fits(number, KILN_INT64) ? KILN_INT64 : KILN_UINT64;
    }
}

/* Signed and unsigned integers are one kind to a weak number. */
static enum dtype_kind weak_kind(kiln_dtype dtype)
{
    return dtype_is_integer(dtype) ? KIND_SIGNED : dtypes[dtype].kind;
}

kiln_dtype operands_result_type(const kiln_operand *operands, int count)
{
    kiln_dtype strong = KILN_BOOL;
    kiln_dtype weak = KILN_BOOL;
    for (int i = 0; i < count; i++) {
        if (operands[i].kind == KILN_OPERAND_ARRAY) {
            const kiln_dtype dtype = kiln_dtype_of(operands[i].as.array);
            strong = strong == KILN_BOOL ? dtype : kiln_promote_types(strong, dtype);
        } else if (default_dtype(operands[i]) > weak) {
            weak = default_dtype(operands[i]);
        }
    }
    if (weak_kind(weak) <= weak_kind(strong))
        return strong;
    return dtype_is_inexact(strong) ? kiln_promote_types(strong, KILN_COMPLEX64) : weak;
}

bool operand_fits(kiln_operand operand, kiln_dtype dtype)
{
    if (!dtype_is_integer(dtype))
        return true;
    const kiln_integer_info limits = kiln_iinfo(dtype);
    if (operand.kind == KILN_OPERAND_INT && operand.as.integer < 0)
        return operand.as.integer >= limits.min;
    if (operand.kind == KILN_OPERAND_INT || operand.kind == KILN_OPERAND_UINT)
        return operand.as.unsigned_integer <= limits.max;
    return true;
}

static kiln_array *out_of_range(kiln_operand number, kiln_dtype dtype)
{
    const bool is_negative = number.kind == KILN_OPERAND_INT && number.as.integer < 0;
    const uint64_t size = is_negative ? -number.as.unsigned_integer : number.as.unsigned_integer;
    return array_fail(KILN_ERROR_ARGUMENT, "the integer %s%" PRIu64 " is out of range for %s",
                      is_negative ? "-" : "", size, dtypes[dtype].name);
}

kiln_array *operand_as(kiln_operand operand, kiln_dtype dtype, kiln_device *device)
{
    static const kiln_list no_axes = {.given = true};
    if (operand.kind == KILN_OPERAND_ARRAY)
        return array_as(operand.as.array, dtype);
    if (!is_number(operand))
        return operand_error(operand);
    if (!operand_fits(operand, dtype))
        return out_of_range(operand, dtype);
    return node_constant(device, operand, dtype, &no_axes);
}

kiln_array *array_as(kiln_array *x, kiln_dtype dtype)
{
    if (array_failed(x) || kiln_dtype_of(x) == dtype)
        return array_again(x);
    return node_elementwise(OP_ASTYPE, dtype, &x);
}

kiln_dtype dtype_inexact(kiln_dtype dtype)
{
    return dtype_is_inexact(dtype) ? dtype : kiln_promote_types(dtype, KILN_FLOAT16);
}
