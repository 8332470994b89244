/* Each function of floats against long double: its special cases exactly, and its error in ulps.
 * With KILN_TEST_PRINT_ULPS set, the worst errors are printed. */
#include "kernels/maths/maths.h"
#include "runtime/runtime.h"
#include "test/support/floats.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* ---- References that C lacks ---- */

static long double reference_rsqrt(long double x)
{
    return 1 / sqrtl(x);
}

static long double reference_expit(long double x)
{
    return 1 / (1 + expl(-x));
}

static long double reference_gammaln(long double x)
{
    int sign = 0;
    return isinf(x) ? x : lgammal_r(x, &sign);
}

static long double reference_sign(long double x)
{
    return isnan(x) ? x : (x > 0) - (x < 0);
}

static long double reference_divide(long double a, long double b)
{
    return a / b;
}

static long double reference_logaddexp(long double a, long double b)
{
    return a == b ? a + logl(2) : fmaxl(a, b) + log1pl(expl(-fabsl(a - b)));
}

static long double reference_remainder(long double a, long double b)
{
    const long double rest = fmodl(a, b);
    return rest == 0 ? copysignl(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* ---- The functions ---- */

struct function {
    const char *name;
    double own_ulps;    /* of Kiln's routines */
    double driver_ulps; /* where the driver's function is used: OpenCL's limit, if it has one */
    kiln_array *(*unary)(kiln_array *x);
    long double (*unary_reference)(long double x);
    kiln_array *(*binary)(kiln_operand a, kiln_operand b);
    long double (*binary_reference)(long double a, long double b);
    /* A result smaller than this has its error counted in the ulps of this. */
    double floor;
    /* Kiln's routine gives a result that the type holds, such as pow(10, 2), exactly. */
    bool finds_exact;
};

#define UNARY(function, reference)                                                                 \
    .name = #function, .unary = kiln_##function, .unary_reference = (reference)
#define BINARY(function, reference)                                                                \
    .name = #function, .binary = kiln_##function, .binary_reference = (reference)

/* docs/maths.md gives these bounds. */
static const struct function functions[] = {
    {UNARY(floor, floorl)},
    {UNARY(ceil, ceill)},
    {UNARY(trunc, truncl)},
    {UNARY(round, rintl)},
    {UNARY(abs, fabsl)},
    {UNARY(sign, reference_sign)},
    {BINARY(copysign, copysignl)},
    {BINARY(fmod, fmodl)},
    {BINARY(remainder, reference_remainder), .own_ulps = 0.5, 0.5},
    {BINARY(divide, reference_divide), .own_ulps = 0.5, 2.5},
    {UNARY(sqrt, sqrtl), .own_ulps = 0.5, 3},
    {UNARY(rsqrt, reference_rsqrt), .own_ulps = 1.5, 2},
    {UNARY(cbrt, cbrtl), .own_ulps = 1, 2, .finds_exact = true},
    {BINARY(hypot, hypotl), .own_ulps = 1.5, 4},
    {BINARY(pow, powl), .own_ulps = 1, 16, .finds_exact = true},
    {UNARY(exp, expl), .own_ulps = 1, 3},
    {UNARY(exp2, exp2l), .own_ulps = 1, 3},
    {UNARY(expm1, expm1l), .own_ulps = 2, 3},
    {UNARY(log, logl), .own_ulps = 1, 3},
    {UNARY(log2, log2l), .own_ulps = 1, 3, .finds_exact = true},
    {UNARY(log10, log10l), .own_ulps = 1, 3, .finds_exact = true},
    {UNARY(log1p, log1pl), .own_ulps = 1, 2},
    {BINARY(logaddexp, reference_logaddexp), .own_ulps = 2, 4, .floor = 1},
    {UNARY(sin, sinl), .own_ulps = 2, 4},
    {UNARY(cos, cosl), .own_ulps = 2, 4},
    {UNARY(tan, tanl), .own_ulps = 4, 5},
    {UNARY(asin, asinl), .own_ulps = 3, 4},
    {UNARY(acos, acosl), .own_ulps = 2, 4},
    {UNARY(atan, atanl), .own_ulps = 2, 5},
    {BINARY(atan2, atan2l), .own_ulps = 2.5, 6},
    {UNARY(sinh, sinhl), .own_ulps = 2, 4},
    {UNARY(cosh, coshl), .own_ulps = 2, 4},
    {UNARY(tanh, tanhl), .own_ulps = 3, 5},
    {UNARY(asinh, asinhl), .own_ulps = 2, 4},
    {UNARY(acosh, acoshl), .own_ulps = 2.5, 4},
    {UNARY(atanh, atanhl), .own_ulps = 2.5, 5},
    {UNARY(erf, erfl), .own_ulps = 2, 16},
    {UNARY(erfc, erfcl), .own_ulps = 6, 16},
    {UNARY(expit, reference_expit), .own_ulps = 3, 6},
    {UNARY(gamma, tgammal), .own_ulps = 8, 8},
    {UNARY(gammaln, reference_gammaln), .own_ulps = 8, 8, .floor = 1},
};

enum {
    FUNCTION_COUNT = COUNT_OF(functions),
    SPECIAL_COUNT = 20,
    SAMPLE_COUNT = 20011
};

static const kiln_dtype float_types[] = {KILN_FLOAT32, KILN_FLOAT64};

/* ---- Operands ---- */

static long double first[SAMPLE_COUNT];
static long double second[SAMPLE_COUNT];

static long double special_value(kiln_dtype dtype, size_t number)
{
    const kiln_float_info limits = kiln_finfo(dtype);
    const long double sizes[SPECIAL_COUNT / 2] = {
        0, 0.5, 1, 2, 3, INFINITY, NAN, limits.max, limits.smallest_normal, last_place(dtype, 0)};
    return number % 2 ? -sizes[number / 2] : sizes[number / 2];
}

/* Each family probes where some function is hard. */
static long double sample(kiln_dtype dtype, uint64_t *state, size_t family)
{
    const kiln_float_info limits = kiln_finfo(dtype);
    const long double sign = next_uniform(state, -1, 1) < 0 ? -1 : 1;
    switch (family % 8) {
    case 0:
        return sign * exp2l(next_uniform(state, log2l(last_place(dtype, 0)), log2l(limits.max)));
    case 1:
        return sign * exp2l(next_uniform(state, -30, 45));
    case 2:
        return sign *
               (1 + next_uniform(state, -1, 1) * exp2l(next_uniform(state, log2l(limits.eps), 0)));
    case 3:
        return sign * next_uniform(state, 0, 1.2 * logl(limits.max));
    case 4:
        return sign * rintl(exp2l(next_uniform(state, 0, 20))) * M_PI_2l;
    case 5:
        return sign * rintl(next_uniform(state, 0, 60)) / 2;
    case 6:
        return sign * next_uniform(state, 0, 8);
    default:
        return sign * next_uniform(state, 0, 1.5);
    }
}

static void fill_operands(kiln_dtype dtype)
{
    uint64_t state = 1;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        const bool is_special = i / SPECIAL_COUNT < SPECIAL_COUNT;
        first[i] = nearest_in(dtype, is_special ? special_value(dtype, i % SPECIAL_COUNT)
                                                : sample(dtype, &state, i));
        second[i] =
            is_special ? special_value(dtype, i / SPECIAL_COUNT) : sample(dtype, &state, i / 8);
        /* Powers from underflow to overflow, whatever the base. */
        if (!is_special && i % 3 == 0)
            second[i] = sample(dtype, &state, 3) / logl(fabsl(first[i]));
        second[i] = nearest_in(dtype, second[i]);
    }
}

static void evaluate(kiln_array **results, kiln_dtype dtype, size_t start, size_t count)
{
    kiln_array *a = floats_to_device(first + start, dtype, count);
    kiln_array *b = floats_to_device(second + start, dtype, count);
    for (size_t f = 0; f < FUNCTION_COUNT; f++) {
        const struct function *function = &functions[f];
        results[f] = function->unary ? function->unary(a)
                                     : function->binary(KILN_OPERAND(a), KILN_OPERAND(b));
    }
    assert_ok(kiln_eval_arrays(kiln_arrays_of(FUNCTION_COUNT, results)));
}

/* ---- Accuracy ---- */

static long double ulps(const struct function *function, kiln_dtype dtype, long double value,
                        long double exact)
{
    const long double nearest = nearest_in(dtype, exact);
    if (!isfinite(nearest) || exact == 0)
        return is_same_float(value, nearest) ? 0 : INFINITY;
    /* As in SciPy, expit gives zero where exp(-x) overflows. */
    if (function->unary == kiln_expit && exact < kiln_finfo(dtype).smallest_normal && value == 0)
        return 0;
    const long double error =
        fabsl(value - exact) / last_place(dtype, fmaxl(fabsl(exact), function->floor));
    return isnan(error) ? INFINITY : error;
}

static bool is_accurate(const struct function *function, kiln_array *result)
{
    const kiln_dtype dtype = kiln_dtype_of(result);
    const struct target *target = device_target(kiln_device_of(result));
    const double bound = uses_routines(target) ? function->own_ulps : function->driver_ulps;
    long double *values = floats_from_device(result);
    long double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        if (function->binary == (kiln_copysign) && isnan(second[i]))
            continue;
        const long double exact = function->unary ? function->unary_reference(first[i])
                                                  : function->binary_reference(first[i], second[i]);
        long double error = ulps(function, dtype, values[i], exact);
        if (error > 0 && function->finds_exact && uses_routines(target) &&
            nearest_in(dtype, exact) == exact)
            error = INFINITY;
        at = error > worst ? i : at;
        worst = fmaxl(worst, error);
    }
    if (worst > bound || getenv("KILN_TEST_PRINT_ULPS"))
        printf("%s %s: %.2Lf ulps (bound %g) at %.17Lg, %.17Lg, which gave %.17Lg\n",
               kiln_dtype_name(dtype), function->name, worst, bound, first[at], second[at],
               values[at]);
    free(values);
    return worst <= bound;
}

START_TEST(functions_keep_their_bounds)
{
    const kiln_dtype dtype = float_types[_i];
    if (!device_has(dtype))
        return;
    fill_operands(dtype);
    kiln_array *results[FUNCTION_COUNT];
    evaluate(results, dtype, 0, SAMPLE_COUNT);
    int failures = 0;
    for (size_t f = 0; f < FUNCTION_COUNT; f++) {
        assert_dtype(results[f], dtype);
        failures += !is_accurate(&functions[f], results[f]);
    }
    ck_assert_int_eq(failures, 0);
}
END_TEST

/* Three elements are fewer than any vector has, so they take the scalar code. */
START_TEST(scalars_and_vectors_give_the_same_bits)
{
    enum {
        FEW = 3
    };
    const kiln_dtype dtype = float_types[_i];
    if (!device_has(dtype))
        return;
    fill_operands(dtype);
    kiln_array *results[FUNCTION_COUNT];
    long double *in_vectors[FUNCTION_COUNT];
    evaluate(results, dtype, 0, SAMPLE_COUNT);
    for (size_t f = 0; f < FUNCTION_COUNT; f++)
        in_vectors[f] = floats_from_device(results[f]);

    for (size_t start = 0; start < 600; start += start < 400 ? 7 * FEW : FEW) {
        evaluate(results, dtype, start, FEW);
        for (size_t f = 0; f < FUNCTION_COUNT; f++) {
            long double *alone = floats_from_device(results[f]);
            for (size_t i = 0; i < FEW; i++)
                ck_assert_msg(is_same_float(alone[i], in_vectors[f][start + i]),
                              "%s(%La, %La): %La alone, %La in a vector", functions[f].name,
                              first[start + i], second[start + i], alone[i],
                              in_vectors[f][start + i]);
            free(alone);
        }
    }
    for (size_t f = 0; f < FUNCTION_COUNT; f++)
        free(in_vectors[f]);
}
END_TEST

/* PoCL's vector functions get the small angles wrong. */
START_TEST(a_huge_angle_leaves_its_neighbours_alone)
{
    enum {
        COUNT = 256
    };
    static const float pattern[] = {0.001F, 1e8F, 0.002F, 0.5F, INFINITY, 0.001F, 3e5F, -2};
    float angles[COUNT];
    double sines[COUNT];
    double cosines[COUNT];
    double tangents[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        angles[i] = pattern[i % COUNT_OF(pattern)];
        sines[i] = sin((double)angles[i]);
        cosines[i] = cos((double)angles[i]);
        tangents[i] = tan((double)angles[i]);
    }
    kiln_array *x = kiln_from_host(angles, KILN_FLOAT32, KILN_SHAPE(COUNT));
    kiln_array *results[] = {kiln_sin(x), kiln_cos(x), kiln_tan(x)};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(3, results)));
    assert_close(results[0], sines, COUNT, 1e-6);
    assert_close(results[1], cosines, COUNT, 1e-6);
    assert_close(results[2], tangents, COUNT, 1e-6);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("maths");
    TCase *accuracy = test_case(suite, "accuracy");
    tcase_add_loop_test(accuracy, functions_keep_their_bounds, 0, COUNT_OF(float_types));
    TCase *lanes = test_case(suite, "lanes");
    tcase_add_loop_test(lanes, scalars_and_vectors_give_the_same_bits, 0, COUNT_OF(float_types));
    tcase_add_test(test_case(suite, "faults"), a_huge_angle_leaves_its_neighbours_alone);
    return suite;
}
