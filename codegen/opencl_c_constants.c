/* Constants in OpenCL C: exact, of their own type, and as short as that allows. */
#include "codegen/opencl_c.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reads_back(const char *digits, double value, enum ir_kind kind)
{
    return (kind == IR_F32 ? strtof(digits, NULL) : strtod(digits, NULL)) == value;
}

/* The fewest digits that give the value exactly. */
static const char *decimal(struct arena *arena, double value, enum ir_kind kind)
{
    if (value == trunc(value) && fabs(value) < 1e10)
        return arena_format(arena, "%.0f.0", value);
    char digits[48];
    int precision = 0;
    do {
        snprintf(digits, sizeof digits, "%.*g", ++precision, value);
    } while (precision < 17 && !reads_back(digits, value, kind));

    /* The program's locale may have put anything for the point. */
    const int whole = (int)strspn(digits, "-0123456789");
    const char *rest = digits + whole + strcspn(digits + whole, "0123456789e");
    const char *point = *rest == 'e' ? "" : *rest ? "." : ".0";
    return arena_format(arena, "%.*s%s%s", whole, digits, point, rest);
}

static const char *real_literal(struct arena *arena, const struct instruction *constant)
{
    const double value = ir_constant_real(constant);
    const bool single = constant->kind == IR_F32;
    if (isnan(value))
        return arena_format(arena, "as_%s(0x%" PRIx64 "%s)", ir_kinds[constant->kind].name,
                            constant->bits, single ? "u" : "UL");
    if (isinf(value))
        return arena_format(arena, "%s%sINFINITY", value < 0 ? "-" : "", single ? "" : "(double)");
    return arena_format(arena, "%s%s", decimal(arena, value, constant->kind), single ? "f" : "");
}

static const char *integer_literal(struct arena *arena, enum ir_kind kind, uint64_t bits)
{
    static const char *const suffixes[IR_F64 + 1] = {
        [IR_I32] = "", [IR_I64] = "L", [IR_U32] = "u", [IR_U64] = "UL"};
    const int64_t value = (int64_t)bits;
    if (!suffixes[kind])
        return arena_format(arena, "(%s)%" PRId64, ir_kinds[kind].name, value);
    if (kind == IR_I32 && value == INT32_MIN)
        return "INT_MIN";
    if (kind == IR_I64 && value == INT64_MIN)
        return "LONG_MIN";
    if (bits >= UINT16_MAX && (ir_kinds[kind].family == FAMILY_UNSIGNED || value > 0))
        return arena_format(arena, "0x%" PRIx64 "%s", bits, suffixes[kind]);
    return arena_format(arena, "%" PRId64 "%s", value, suffixes[kind]);
}

struct expression c_literal(struct arena *arena, const struct instruction *constant)
{
    const char *text = constant->bits ? "true" : "false";
    if (family_of(constant) == FAMILY_FLOAT)
        text = real_literal(arena, constant);
    else if (is_integer(constant))
        text = integer_literal(arena, constant->kind, constant->bits);
    const bool has_prefix = text[0] == '-' || text[0] == '(';
    return (struct expression){.text = text,
                               .precedence = has_prefix ? PRECEDENCE_PREFIX : PRECEDENCE_CALL};
}
