#include "jit/number.h"

#include "support/integers.h"

#include <math.h>
#include <string.h>

static bool is_floating(kiln_operand number)
{
    return number.kind == KILN_OPERAND_FLOAT || number.kind == KILN_OPERAND_COMPLEX;
}

/* long double holds every 64-bit integer on the usual hosts, so a later cast rounds only once. */
static long double real_part(kiln_operand number)
{
    if (is_floating(number))
        return number.as.real;
    if (number.kind == KILN_OPERAND_UINT)
        return (long double)number.as.unsigned_integer;
    return (long double)number.as.integer;
}

static float round_to_float16(double value)
{
    if (!isfinite(value))
        return (float)value;
    int exponent;
    frexp(value, &exponent);
    const double unit = ldexp(1, (int)larger(exponent - 11, -24));
    const double rounded = nearbyint(value / unit) * unit;
    return (float)(fabs(rounded) > 65504 ? copysign(INFINITY, value) : rounded);
}

static int64_t float_bits(long double value, kiln_dtype part)
{
    if (part == KILN_FLOAT64) {
        const double wide = (double)value;
        int64_t bits;
        memcpy(&bits, &wide, sizeof bits);
        return bits;
    }
    const float narrow = part == KILN_FLOAT16 ? round_to_float16((double)value) : (float)value;
    uint32_t bits;
    memcpy(&bits, &narrow, sizeof bits);
    return bits;
}

static uint64_t truncated(double value)
{
    if (isnan(value))
        return 0;
    if (value < 0)
        return (uint64_t)(value < -0x1p63 ? INT64_MIN : (int64_t)value);
    return value >= 0x1p64 ? UINT64_MAX : (uint64_t)value;
}

static int64_t integer_bits(kiln_operand number, kiln_dtype dtype)
{
    const uint64_t bits =
        is_floating(number) ? truncated(number.as.real) : number.as.unsigned_integer;
    const int spare = 64 - 8 * dtypes[dtype].bytes;
    if (dtypes[dtype].kind == KIND_SIGNED)
        return (int64_t)(bits << spare) >> spare;
    return (int64_t)(bits << spare >> spare);
}

void number_to_bits(kiln_operand number, kiln_dtype dtype, int64_t bits[2])
{
    const double imaginary = number.kind == KILN_OPERAND_COMPLEX ? number.imaginary : 0;
    if (dtype == KILN_BOOL)
        bits[0] = real_part(number) != 0 || imaginary != 0;
    else if (dtype_is_integer(dtype))
        bits[0] = integer_bits(number, dtype);
    else
        bits[0] = float_bits(real_part(number), dtypes[dtype].part);
    bits[1] = dtype_is_complex(dtype) ? float_bits(imaginary, dtypes[dtype].part) : 0;
}

double number_from_bits(int64_t bits, kiln_dtype dtype)
{
    if (dtypes[dtype].part == KILN_FLOAT64) {
        double wide;
        memcpy(&wide, &bits, sizeof wide);
        return wide;
    }
    const uint32_t low = (uint32_t)bits;
    float narrow;
    memcpy(&narrow, &low, sizeof narrow);
    return narrow;
}

static double float16_value(uint64_t bits)
{
    const int exponent = (int)(bits >> 10 & 31);
    const double fraction = (double)(bits & 1023);
    double magnitude = exponent == 0 ? ldexp(fraction, -24) : ldexp(fraction + 1024, exponent - 25);
    if (exponent == 31)
        magnitude = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 ? -magnitude : magnitude;
}

long double number_from_memory(uint64_t bits, kiln_dtype dtype)
{
    if (dtype == KILN_FLOAT16)
        return float16_value(bits);
    if (dtype_is_inexact(dtype))
        return number_from_bits((int64_t)bits, dtype);
    if (dtypes[dtype].kind == KIND_SIGNED)
        return (long double)integer_bits(kiln_operand_uint(bits), dtype);
    return (long double)bits;
}
