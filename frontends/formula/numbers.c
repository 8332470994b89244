/* Python's arithmetic on plain numbers. The results are plain numbers too, and so stay weak. */
#include "frontends/formula/operators.h"

#include <complex.h>
#include <math.h>

enum {
    INTEGER_BITS = 127,
    LARGEST_MULTIPLIED_POWER = 100, /* up to here, Python raises complex numbers by multiplying */
};

_Noreturn static void divided_by_zero(struct evaluation *evaluation)
{
    evaluation_fail(evaluation, KILN_ERROR_ARGUMENT,
                    "division by zero; for the values that arrays give, write inf or nan");
}

_Noreturn static void refuse_operator(struct evaluation *evaluation, enum operator_code code,
                                      const char *numbers)
{
    evaluation_fail(evaluation, KILN_ERROR_TYPE, "'%s' does not take %s", operators[code].spelling,
                    numbers);
}

/* ---- Complex numbers ---- */

/* CMPLX, which glibc does not give to clang. */
static double complex from_parts(double real, double imaginary)
{
    return __builtin_complex(real, imaginary);
}

static double complex to_complex(const struct value *number)
{
    return from_parts(real_part(number), number->kind == VALUE_COMPLEX ? number->imaginary : 0);
}

static struct value complex_value(double complex number)
{
    return (struct value){VALUE_COMPLEX, .real = creal(number), .imaginary = cimag(number)};
}

/* C's own product recovers infinities from NaNs, and Python's does not. */
static double complex plain_product(double complex a, double complex b)
{
    return from_parts(creal(a) * creal(b) - cimag(a) * cimag(b),
                      creal(a) * cimag(b) + cimag(a) * creal(b));
}

static double complex complex_power(struct evaluation *evaluation, double complex base,
                                    double complex exponent)
{
    const double real = creal(exponent);
    if (base == 0 && (real < 0 || cimag(exponent) != 0))
        divided_by_zero(evaluation);
    if (cimag(exponent) != 0 || real != floor(real) || fabs(real) > LARGEST_MULTIPLIED_POWER)
        return base == 0 ? 0 : cpow(base, exponent);
    double complex power = 1;
    for (int bits = (int)fabs(real); bits > 0; bits /= 2) {
        if (bits % 2 == 1)
            power = plain_product(power, base);
        base = plain_product(base, base);
    }
    return real < 0 ? 1 / power : power;
}

static struct value combine_complex(struct evaluation *evaluation, enum operator_code code,
                                    double complex a, double complex b)
{
    switch (code) {
    case OPERATOR_ADD:
        return complex_value(a + b);
    case OPERATOR_SUBTRACT:
        return complex_value(a - b);
    case OPERATOR_MULTIPLY:
        return complex_value(plain_product(a, b));
    case OPERATOR_DIVIDE:
        if (b == 0)
            divided_by_zero(evaluation);
        return complex_value(a / b);
    case OPERATOR_POWER:
        return complex_value(complex_power(evaluation, a, b));
    case OPERATOR_EQUAL:
        return bool_value(a == b);
    case OPERATOR_NOT_EQUAL:
        return bool_value(a != b);
    default:
        refuse_operator(evaluation, code, "complex numbers");
    }
}

/* ---- Floats ---- */

static double floored_remainder(double a, double b)
{
    const double remainder = fmod(a, b);
    if (remainder == 0)
        return copysign(0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/* Consistent with the remainder, which floor(a / b) is not: 1 // 0.1 is 9. */
static double floored_quotient(double a, double b)
{
    const double remainder = fmod(a, b);
    const double quotient = (a - remainder) / b - (remainder != 0 && (remainder < 0) != (b < 0));
    if (quotient == 0)
        return copysign(0, a / b);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static struct value real_power(struct evaluation *evaluation, double base, double exponent)
{
    const bool are_finite = isfinite(base) && isfinite(exponent);
    if (are_finite && base == 0 && exponent < 0)
        divided_by_zero(evaluation);
    if (are_finite && base < 0 && exponent != floor(exponent))
        return complex_value(complex_power(evaluation, base, exponent));
    const double power = pow(base, exponent);
    if (are_finite && isinf(power))
        evaluation_fail(evaluation, KILN_ERROR_ARGUMENT, "%g ** %g is too large for a float", base,
                        exponent);
    return real_value(power);
}

static struct value combine_reals(struct evaluation *evaluation, enum operator_code code, double a,
                                  double b)
{
    switch (code) {
    case OPERATOR_ADD:
        return real_value(a + b);
    case OPERATOR_SUBTRACT:
        return real_value(a - b);
    case OPERATOR_MULTIPLY:
        return real_value(a * b);
    case OPERATOR_DIVIDE:
        return real_value(a / b);
    case OPERATOR_FLOOR_DIVIDE:
        return real_value(floored_quotient(a, b));
    case OPERATOR_REMAINDER:
        return real_value(floored_remainder(a, b));
    case OPERATOR_POWER:
        return real_power(evaluation, a, b);
    default:
        refuse_operator(evaluation, code, "floats");
    }
}

/* ---- Integers. Each function that returns a bool says whether the result overflowed. ---- */

static bool power_overflows(wide_integer base, wide_integer exponent, wide_integer *power)
{
    for (*power = 1; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1 && __builtin_mul_overflow(*power, base, power))
            return true;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return true;
    }
    return false;
}

static bool division_overflows(enum operator_code code, wide_integer a, wide_integer b,
                               wide_integer *result)
{
    const bool is_remainder = code == OPERATOR_REMAINDER;
    if (b == -1)
        return __builtin_sub_overflow(0, is_remainder ? 0 : a, result);
    const bool rounds_down = a % b != 0 && (a < 0) != (b < 0);
    *result = is_remainder ? a % b + (rounds_down ? b : 0) : a / b - rounds_down;
    return false;
}

static bool integers_overflow(enum operator_code code, wide_integer a, wide_integer b,
                              wide_integer *result)
{
    switch (code) {
    case OPERATOR_ADD:
        return __builtin_add_overflow(a, b, result);
    case OPERATOR_SUBTRACT:
        return __builtin_sub_overflow(a, b, result);
    case OPERATOR_MULTIPLY:
        return __builtin_mul_overflow(a, b, result);
    case OPERATOR_POWER:
        return power_overflows(a, b, result);
    case OPERATOR_LEFT_SHIFT:
        return power_overflows(2, a == 0 ? 0 : b, result) ||
               __builtin_mul_overflow(a, *result, result);
    case OPERATOR_RIGHT_SHIFT:
        *result = a >> (b < INTEGER_BITS ? b : INTEGER_BITS);
        return false;
    case OPERATOR_BITWISE_AND:
        *result = a & b;
        return false;
    case OPERATOR_BITWISE_OR:
        *result = a | b;
        return false;
    case OPERATOR_BITWISE_XOR:
        *result = a ^ b;
        return false;
    default:
        return division_overflows(code, a, b, result);
    }
}

static struct value combine_integers(struct evaluation *evaluation, enum operator_code code,
                                     const struct value *a, const struct value *b)
{
    const enum precedence precedence = operators[code].precedence;
    if (precedence == PRECEDENCE_SHIFT && b->integer < 0)
        evaluation_fail(evaluation, KILN_ERROR_ARGUMENT, "a shift count cannot be negative");
    wide_integer result;
    if (integers_overflow(code, a->integer, b->integer, &result))
        evaluation_fail(evaluation, KILN_ERROR_LIMIT,
                        "this integer needs more than %d bits; write an operand as a float",
                        INTEGER_BITS);
    const bool is_bitwise =
        precedence >= PRECEDENCE_BITWISE_OR && precedence <= PRECEDENCE_BITWISE_AND;
    if (is_bitwise && a->kind == VALUE_BOOL && b->kind == VALUE_BOOL)
        return bool_value(result != 0);
    return integer_value(result);
}

/* ---- Any two ---- */

/* A long double holds every 64-bit integer and every double. */
static long double widened(const struct value *number)
{
    return is_integer(number) ? (long double)number->integer : number->real;
}

static bool compare(enum operator_code code, const struct value *a, const struct value *b)
{
    const bool are_integers = is_integer(a) && is_integer(b);
    const bool less = are_integers ? a->integer < b->integer : widened(a) < widened(b);
    const bool greater = are_integers ? a->integer > b->integer : widened(a) > widened(b);
    const bool equal = are_integers ? a->integer == b->integer : widened(a) == widened(b);
    switch (code) {
    case OPERATOR_EQUAL:
        return equal;
    case OPERATOR_NOT_EQUAL:
        return !equal;
    case OPERATOR_LESS:
        return less;
    case OPERATOR_LESS_EQUAL:
        return less || equal;
    case OPERATOR_GREATER:
        return greater;
    default:
        return greater || equal;
    }
}

struct value combine_numbers(struct evaluation *evaluation, enum operator_code code,
                             const struct value *a, const struct value *b)
{
    if (a->kind == VALUE_COMPLEX || b->kind == VALUE_COMPLEX)
        return combine_complex(evaluation, code, to_complex(a), to_complex(b));
    if (operators[code].precedence == PRECEDENCE_COMPARISON)
        return bool_value(compare(code, a, b));
    if (code >= OPERATOR_DIVIDE && code <= OPERATOR_REMAINDER && real_part(b) == 0)
        divided_by_zero(evaluation);
    const bool gives_float =
        code == OPERATOR_DIVIDE || (code == OPERATOR_POWER && real_part(b) < 0);
    if (is_integer(a) && is_integer(b) && !gives_float)
        return combine_integers(evaluation, code, a, b);
    return combine_reals(evaluation, code, real_part(a), real_part(b));
}
