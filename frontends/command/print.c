/* Prints arrays, each number with the fewest digits that read back as the same value. */
#include "frontends/command/command.h"

#include "support/dtype.h"
#include "support/integers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SHOWN_WHOLE = 1000,
    EDGE_ITEMS = 3,
    LINE_WIDTH = 100,
    NUMBER_BYTES = 64,
    DOUBLE_DIGITS = 17,
    HALF_PRECISION = 11,
    HALF_LEAST_EXPONENT = -13,
};

struct printer {
    const unsigned char *values;
    kiln_dtype dtype;
    kiln_list shape;
    bool shows_edges;
    bool is_measuring; /* a first pass finds the width of the columns */
    int width;
};

/* ---- Numbers ---- */

static double half_to_double(uint16_t bits)
{
    const int exponent = bits >> 10 & 0x1f;
    const int fraction = bits & 0x3ff;
    double size = exponent == 0 ? ldexp(fraction, -24) : ldexp(0x400 + fraction, exponent - 25);
    if (exponent == 0x1f)
        size = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -size : size;
}

static double rounded_to(kiln_dtype dtype, double real)
{
    if (dtype != KILN_FLOAT16)
        return dtype == KILN_FLOAT32 ? (float)real : real;
    int exponent;
    frexp(real, &exponent);
    const int unit = (int)larger(exponent, HALF_LEAST_EXPONENT) - HALF_PRECISION;
    return ldexp(rint(ldexp(real, -unit)), unit);
}

static double real_at(kiln_dtype dtype, const void *value)
{
    if (dtype == KILN_FLOAT16)
        return half_to_double(*(const uint16_t *)value);
    return dtype == KILN_FLOAT32 ? *(const float *)value : *(const double *)value;
}

static int format_real(char *text, kiln_dtype dtype, double real)
{
    if (!isfinite(real))
        return sprintf(text, "%s", isnan(real) ? "nan" : real < 0 ? "-inf" : "inf");
    int decimals = 0;
    for (; decimals < DOUBLE_DIGITS; decimals++) {
        sprintf(text, "%.*e", decimals, real);
        if (rounded_to(dtype, strtod(text, NULL)) == real)
            break;
    }
    const long exponent = strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 16)
        return (int)strlen(text);
    return sprintf(text, "%.*f", (int)larger(decimals - exponent, 1), real);
}

static int format_complex(char *text, kiln_dtype part, const unsigned char *value)
{
    const double imaginary = real_at(part, value + dtypes[part].bytes);
    int length = format_real(text, part, real_at(part, value));
    text[length++] = signbit(imaginary) && !isnan(imaginary) ? '-' : '+';
    length += format_real(text + length, part, fabs(imaginary));
    return length + sprintf(text + length, "j");
}

static uint64_t bits_at(int bytes, const void *value)
{
    switch (bytes) {
    case 1:
        return *(const uint8_t *)value;
    case 2:
        return *(const uint16_t *)value;
    case 4:
        return *(const uint32_t *)value;
    default:
        return *(const uint64_t *)value;
    }
}

static int format_number(char text[NUMBER_BYTES], kiln_dtype dtype, const unsigned char *value)
{
    const struct dtype_info *type = &dtypes[dtype];
    const int unused_bits = 64 - 8 * type->bytes;
    switch (type->kind) {
    case KIND_BOOL:
        return sprintf(text, "%s", *value ? "True" : "False");
    case KIND_UNSIGNED:
        return sprintf(text, "%" PRIu64, bits_at(type->bytes, value));
    case KIND_SIGNED:
        return sprintf(text, "%" PRId64,
                       (int64_t)(bits_at(type->bytes, value) << unused_bits) >> unused_bits);
    case KIND_FLOAT:
        return format_real(text, dtype, real_at(dtype, value));
    default:
        return format_complex(text, type->part, value);
    }
}

/* ---- Layout ---- */

static void put(const struct printer *printer, const char *text)
{
    if (!printer->is_measuring)
        fputs(text, stdout);
}

static void print_number(struct printer *printer, int64_t position)
{
    char text[NUMBER_BYTES];
    const int length = format_number(text, printer->dtype,
                                     printer->values + position * dtypes[printer->dtype].bytes);
    if (printer->is_measuring)
        printer->width = (int)larger(printer->width, length);
    else
        printf("%*s", printer->width, text);
}

/* What comes before an item of this axis that has `shown` items before it. */
static void separate(const struct printer *printer, int axis, int64_t shown)
{
    const int rank = printer->shape.count;
    const int per_line = (int)larger((LINE_WIDTH - 2 * rank) / (printer->width + 1), 1);
    if (shown == 0)
        return;
    if (axis == rank - 1 && shown % per_line != 0) {
        put(printer, " ");
        return;
    }
    for (int i = 0; i < larger(rank - 1 - axis, 1); i++)
        put(printer, "\n");
    for (int i = 0; i <= axis; i++)
        put(printer, " ");
}

/* `position` is row-major, among the axes before `axis`. */
static void print_axis(struct printer *printer, int axis, int64_t position)
{
    if (axis == printer->shape.count) {
        print_number(printer, position);
        return;
    }
    const int64_t length = printer->shape.items[axis];
    put(printer, "[");
    for (int64_t i = 0, shown = 0; i < length; i++, shown++) {
        separate(printer, axis, shown);
        if (printer->shows_edges && i == EDGE_ITEMS && length - EDGE_ITEMS > i) {
            put(printer, "...");
            i = length - EDGE_ITEMS - 1;
        } else {
            print_axis(printer, axis + 1, position * length + i);
        }
    }
    put(printer, "]");
}

kiln_status print_array(kiln_array *array)
{
    const size_t count = (size_t)kiln_size(array);
    if (count == 0) {
        puts("[]");
        return KILN_OK;
    }
    unsigned char *values = calloc(count, kiln_dtype_size(kiln_dtype_of(array)));
    if (!values)
        return error_out_of_memory();
    const kiln_status status = kiln_to_host(array, values, kiln_dtype_of(array), count);
    if (status == KILN_OK) {
        struct printer printer = {
            .values = values,
            .dtype = kiln_dtype_of(array),
            .shape = kiln_shape(array),
            .shows_edges = count > MOST_SHOWN_WHOLE,
            .is_measuring = true,
        };
        print_axis(&printer, 0, 0);
        printer.is_measuring = false;
        print_axis(&printer, 0, 0);
        putchar('\n');
    }
    free(values);
    return status;
}
