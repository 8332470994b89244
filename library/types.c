/* Questions about types. */
#include "library/promotion.h"
#include "support/integers.h"

#include <kiln/elementwise.h>

#include <float.h>
#include <string.h>

kiln_dtype(kiln_result_type)(kiln_operand a, kiln_operand b)
{
    if (operand_failed(a) || operand_failed(b))
        return KILN_DEFAULT_DTYPE;
    const kiln_operand operands[] = {a, b};
    return dtype_on_device(operands_device(operands, 2), operands_result_type(operands, 2));
}

bool kiln_can_cast(kiln_dtype from, kiln_dtype to)
{
    return dtype_is_valid(to) && kiln_promote_types(from, to) == to;
}

bool kiln_isdtype(kiln_dtype dtype, const char *kind)
{
    static const struct {
        const char *name;
        enum dtype_kind first;
        enum dtype_kind last;
    } kinds[] = {
        {"signed integer", KIND_SIGNED, KIND_SIGNED},
        {"unsigned integer", KIND_UNSIGNED, KIND_UNSIGNED},
        {"integral", KIND_UNSIGNED, KIND_SIGNED},
        {"real floating", KIND_FLOAT, KIND_FLOAT},
        {"complex floating", KIND_COMPLEX, KIND_COMPLEX},
        {"numeric", KIND_UNSIGNED, KIND_COMPLEX},
    };
    if (!dtype_is_valid(dtype) || !kind)
        return false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(kind, kinds[i].name) == 0)
            return dtypes[dtype].kind >= kinds[i].first && dtypes[dtype].kind <= kinds[i].last;
    }
    return strcmp(kind, dtypes[dtype].name) == 0;
}

kiln_float_info kiln_finfo(kiln_dtype dtype)
{
    static const kiln_float_info limits[DTYPE_COUNT] = {
        [KILN_FLOAT16] = {KILN_FLOAT16, 16, 0x1p-10, 65504, -65504, 0x1p-14},
        [KILN_FLOAT32] = {KILN_FLOAT32, 32, FLT_EPSILON, FLT_MAX, -FLT_MAX, FLT_MIN},
        [KILN_FLOAT64] = {KILN_FLOAT64, 64, DBL_EPSILON, DBL_MAX, -DBL_MAX, DBL_MIN},
    };
    return limits[dtype_is_valid(dtype) ? dtypes[dtype].part : KILN_DEFAULT_DTYPE];
}

kiln_integer_info kiln_iinfo(kiln_dtype dtype)
{
    static const kiln_integer_info limits[DTYPE_COUNT] = {
        [KILN_INT8] = {KILN_INT8, 8, INT8_MIN, INT8_MAX},
        [KILN_INT16] = {KILN_INT16, 16, INT16_MIN, INT16_MAX},
        [KILN_INT32] = {KILN_INT32, 32, INT32_MIN, INT32_MAX},
        [KILN_INT64] = {KILN_INT64, 64, INT64_MIN, INT64_MAX},
        [KILN_UINT8] = {KILN_UINT8, 8, 0, UINT8_MAX},
        [KILN_UINT16] = {KILN_UINT16, 16, 0, UINT16_MAX},
        [KILN_UINT32] = {KILN_UINT32, 32, 0, UINT32_MAX},
        [KILN_UINT64] = {KILN_UINT64, 64, 0, UINT64_MAX},
    };
    return limits[dtype_is_valid(dtype) ? dtype : KILN_DEFAULT_DTYPE];
}
