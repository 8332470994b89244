/* Each function of complex numbers against C's long double ones, which follow Annex G. */
#include "test/support/floats.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef long double complex number;

/* C names this CMPLXL, which not every compiler has. Arithmetic with I would spoil infinities. */
static number from_parts(long double real, long double imaginary)
{
    const union {
        long double parts[2];
        number whole;
    } z = {{real, imaginary}};
    return z.whole;
}

static number reference_expm1(number z)
{
    const long double x = creall(z);
    const long double y = cimagl(z);
    const long double near = expm1l(x) * cosl(y) - 2 * sinl(y / 2) * sinl(y / 2);
    return from_parts(fabsl(x) < 1 ? near : creall(cexpl(z)) - 1, cimagl(cexpl(z)));
}

static number reference_log1p(number z)
{
    const long double x = creall(z);
    const long double y = cimagl(z);
    const number far = clogl(from_parts(1 + x, y));
    return cabsl(z) < 0.25 ? from_parts(log1pl(x * (2 + x) + y * y) / 2, cimagl(far)) : far;
}

static number reference_log2(number z)
{
    return from_parts(creall(clogl(z)) / M_LN2l, cimagl(clogl(z)) / M_LN2l);
}

static const struct function {
    const char *name;
    kiln_array *(*call)(kiln_array *z);
    number (*reference)(number z);
} functions[] = {
    {"sqrt", kiln_sqrt, csqrtl},
    {"exp", kiln_exp, cexpl},
    {"expm1", kiln_expm1, reference_expm1},
    {"log", kiln_log, clogl},
    {"log1p", kiln_log1p, reference_log1p},
    {"log2", kiln_log2, reference_log2},
    {"log10", kiln_log10, clog10l},
    {"sin", kiln_sin, csinl},
    {"cos", kiln_cos, ccosl},
    {"tan", kiln_tan, ctanl},
    {"sinh", kiln_sinh, csinhl},
    {"cosh", kiln_cosh, ccoshl},
    {"tanh", kiln_tanh, ctanhl},
    {"asin", kiln_asin, casinl},
    {"acos", kiln_acos, cacosl},
    {"atan", kiln_atan, catanl},
    {"asinh", kiln_asinh, casinhl},
    {"acosh", kiln_acosh, cacoshl},
    {"atanh", kiln_atanh, catanhl},
};

enum {
    FUNCTION_COUNT = COUNT_OF(functions),
    SPECIAL_COUNT = 20,
    SAMPLE_COUNT = 2048,
    BOUND = 16 /* in ulps of the result's magnitude */
};

static long double operands[2 * SAMPLE_COUNT];

static void fill_operands(kiln_dtype dtype)
{
    const kiln_float_info limits = kiln_finfo(dtype);
    const long double sizes[SPECIAL_COUNT / 2] = {0,          0.5,
                                                  1,          2,
                                                  1e-30,      logl(limits.max) + 0.2,
                                                  INFINITY,   NAN,
                                                  limits.max, limits.smallest_normal / 64};
    uint64_t state = 1;
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        const size_t element = i / 2;
        const size_t pick = (i % 2 ? element / SPECIAL_COUNT : element) % SPECIAL_COUNT;
        long double size =
            element % 2 ? next_uniform(&state, 0, 2) : exp2l(next_uniform(&state, -30, 30));
        bool is_negative = next_uniform(&state, -1, 1) < 0;
        if (element / SPECIAL_COUNT < SPECIAL_COUNT) {
            size = sizes[pick / 2];
            is_negative = pick % 2;
        }
        operands[i] = nearest_in(dtype, is_negative ? -size : size);
    }
}

/* Annex G leaves some signs open when the operand is not finite. */
static bool part_matches(kiln_dtype dtype, long double value, long double exact, number whole,
                         bool signs_are_open)
{
    if (signs_are_open && (exact == 0 || isnan(creall(whole) - cimagl(whole))))
        return is_same_float(fabsl(value), fabsl(exact)) ||
               fabsl(fabsl(value) - fabsl(exact)) < 1e-6;
    const long double nearest = nearest_in(dtype, exact);
    if (!isfinite(nearest) || (exact == 0 && value == 0))
        return is_same_float(value, nearest);
    const long double size = isfinite(nearest_in(dtype, cabsl(whole))) ? cabsl(whole) : exact;
    return fabsl(value - exact) <= BOUND * last_place(dtype, size);
}

static int count_failures(const struct function *function, kiln_array *result)
{
    const kiln_dtype dtype = kiln_dtype_of(result);
    long double *values = floats_from_device(result);
    int failures = 0;
    for (size_t i = 0; i < COUNT_OF(operands); i += 2) {
        const number exact = function->reference(from_parts(operands[i], operands[i + 1]));
        const bool is_open = !isfinite(operands[i]) || !isfinite(operands[i + 1]);
        if (part_matches(dtype, values[i], creall(exact), exact, is_open) &&
            part_matches(dtype, values[i + 1], cimagl(exact), exact, is_open))
            continue;
        if (failures++ < 4)
            printf("%s %s(%.9Lg, %.9Lg) gave (%.9Lg, %.9Lg), not (%.9Lg, %.9Lg)\n",
                   kiln_dtype_name(dtype), function->name, operands[i], operands[i + 1], values[i],
                   values[i + 1], creall(exact), cimagl(exact));
    }
    free(values);
    return failures;
}

START_TEST(functions_match_annex_g)
{
    const kiln_dtype dtype = _i ? KILN_COMPLEX128 : KILN_COMPLEX64;
    if (!device_has(dtype))
        return;
    fill_operands(dtype);
    kiln_array *z = floats_to_device(operands, dtype, SAMPLE_COUNT);
    kiln_array *results[FUNCTION_COUNT];
    for (size_t f = 0; f < FUNCTION_COUNT; f++)
        results[f] = functions[f].call(z);
    assert_ok(kiln_eval_arrays(kiln_arrays_of(FUNCTION_COUNT, results)));
    int failures = 0;
    for (size_t f = 0; f < FUNCTION_COUNT; f++)
        failures += count_failures(&functions[f], results[f]);
    ck_assert_int_eq(failures, 0);
}
END_TEST

#define COMPLEX64(...)                                                                             \
    floats_to_device((const long double[]){__VA_ARGS__}, KILN_COMPLEX64,                           \
                     COUNT_OF(((const long double[]){__VA_ARGS__})) / 2)

START_TEST(arithmetic)
{
    kiln_array *a = COMPLEX64(1, 2, 0x1p100, 0x1p100, -1, 0);
    kiln_array *b = COMPLEX64(3, -4, 0x1p99, 0, 0, 0);
    kiln_array *r[] = {kiln_add(a, b),    kiln_subtract(a, b), kiln_multiply(a, KILN_COMPLEX(0, 1)),
                       kiln_divide(a, b), kiln_conj(b),        kiln_abs(b),
                       kiln_sign(b),      kiln_angle(a),       kiln_negative(b),
                       kiln_imag(a)};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(r), r)));
    assert_values(r[0], 4, -2, 0x1.8p100, 0x1p100, -1, 0);
    assert_values(r[1], -2, 6, 0x1p99, 0x1p100, -1, 0);
    assert_values(r[2], -2, 1, -0x1p100, 0x1p100, 0, -1);
    assert_near(r[3], 1e-6, -0.2, 0.4, 2, 2, -INFINITY, NAN);
    assert_values(r[4], 3, 4, 0x1p99, 0, 0, 0);
    assert_near(r[5], 1e-6, 5, 0x1p99, 0);
    assert_dtype(r[5], KILN_FLOAT32);
    assert_near(r[6], 1e-6, 0.6, -0.8, 1, 0, 0, 0);
    assert_near(r[7], 1e-6, atan(2), M_PI_4, M_PI);
    assert_values(r[8], -3, 4, -0x1p99, 0, 0, 0);
    assert_values(r[9], 2, 0x1p100, 0);
}
END_TEST

START_TEST(powers)
{
    kiln_array *z = COMPLEX64(0, 1, 0, 0, 1, 1);
    kiln_array *r[] = {kiln_pow(z, 7), kiln_pow(z, z), kiln_pow(z, 2.5), kiln_pow(z, -2),
                       kiln_exp2(z)};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(r), r)));
    assert_values(r[0], 0, -1, 0, 0, 8, -8);
    assert_near(r[1], 1e-6, exp(-M_PI_2), 0, 1, 0, 0.27395725383, 0.58370075876);
    assert_near(r[2], 2e-6, -M_SQRT1_2, -M_SQRT1_2, 0, 0, -0.91017972112, 2.19736822694);
    assert_values(r[3], -1, 0, INFINITY, NAN, 0, -0.5);
    assert_near(r[4], 1e-6, cos(M_LN2), sin(M_LN2), 1, 0, 2 * cos(M_LN2), 2 * sin(M_LN2));
}
END_TEST

START_TEST(order_and_classes)
{
    kiln_array *a = COMPLEX64(1, 2, 1, 2, 0, NAN, INFINITY, 0.5);
    kiln_array *b = COMPLEX64(1, 3, 1, 2, 1, 0, 0, 9);
    kiln_array *r[] = {kiln_less(a, b),      kiln_greater_equal(a, b),
                       kiln_not_equal(a, b), kiln_minimum(a, b),
                       kiln_maximum(b, a),   kiln_isnan(a),
                       kiln_isinf(a),        kiln_isfinite(a),
                       kiln_round(a),        kiln_complex(kiln_imag(a), kiln_real(a))};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(r), r)));
    assert_values(r[0], 1, 0, 0, 0);
    assert_values(r[1], 0, 1, 0, 1);
    assert_values(r[2], 1, 0, 1, 1);
    assert_values(r[3], 1, 2, 1, 2, 0, NAN, 0, 9);
    assert_values(r[4], 1, 3, 1, 2, 0, NAN, INFINITY, 0.5);
    assert_values(r[5], 0, 0, 1, 0);
    assert_values(r[6], 0, 0, 0, 1);
    assert_values(r[7], 1, 1, 0, 0);
    assert_values(r[8], 1, 2, 1, 2, 0, NAN, INFINITY, 0);
    assert_values(r[9], 2, 1, 2, 1, NAN, 0, 0.5, INFINITY);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("complex");
    TCase *tests = test_case(suite, "arithmetic");
    tcase_add_test(tests, arithmetic);
    tcase_add_test(tests, powers);
    tcase_add_test(tests, order_and_classes);
    tcase_add_loop_test(test_case(suite, "functions"), functions_match_annex_g, 0, 2);
    return suite;
}
