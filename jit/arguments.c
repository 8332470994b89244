/* The plain values that calls take: lists, operands and options. */
#include "jit/graph.h"

#include "support/integers.h"

#include <string.h>

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *kiln_version(void)
{
    return VERSION_TEXT(KILN_VERSION_MAJOR, KILN_VERSION_MINOR, KILN_VERSION_PATCH);
}

kiln_list kiln_list_of(size_t count, const int64_t *items)
{
    kiln_list list = {.given = true, .count = count > INT32_MAX ? INT32_MAX : (int32_t)count};
    for (size_t i = 0; items && i < count && i < KILN_MAX_RANK; i++)
        list.items[i] = items[i];
    return list;
}

kiln_arrays kiln_arrays_of(size_t count, kiln_array *const *items)
{
    return (kiln_arrays){count, items};
}

kiln_operand kiln_operand_array(kiln_array *array)
{
    return (kiln_operand){.kind = KILN_OPERAND_ARRAY, .as.array = array};
}

kiln_operand kiln_operand_bool(bool value)
{
    return (kiln_operand){.kind = KILN_OPERAND_BOOL, .as.integer = value};
}

kiln_operand kiln_operand_int(int64_t value)
{
    return (kiln_operand){.kind = KILN_OPERAND_INT, .as.integer = value};
}

kiln_operand kiln_operand_uint(uint64_t value)
{
    return (kiln_operand){.kind = KILN_OPERAND_UINT, .as.unsigned_integer = value};
}

kiln_operand kiln_operand_float(double value)
{
    return (kiln_operand){.kind = KILN_OPERAND_FLOAT, .as.real = value};
}

kiln_operand kiln_operand_complex(double real, double imaginary)
{
    return (kiln_operand){.kind = KILN_OPERAND_COMPLEX, .as.real = real, .imaginary = imaginary};
}

kiln_status options_read(void *options, size_t bytes, const void *given)
{
    enum {
        MAX_OPTIONS_BYTES = 4096
    };
    memset(options, 0, bytes);
    if (!given)
        return KILN_OK;
    const size_t given_bytes = *(const size_t *)given;
    if (given_bytes < sizeof(size_t) || given_bytes > MAX_OPTIONS_BYTES)
        return error_set(KILN_ERROR_ARGUMENT, "the options' size field is %zu, not their size",
                         given_bytes);
    for (size_t i = bytes; i < given_bytes; i++) {
        if (((const char *)given)[i] != 0)
            return error_set(KILN_ERROR_UNSUPPORTED, "an option is newer than Kiln %s",
                             kiln_version());
    }
    memcpy(options, given, given_bytes < bytes ? given_bytes : bytes);
    return KILN_OK;
}
