/* Every operation on integers of every type, on each pair of awkward values, against arithmetic
 * that is wide enough not to overflow. */
#include "test/support/test.h"

#include <string.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

enum {
    VALUE_COUNT = 15,
    PAIR_COUNT = VALUE_COUNT * VALUE_COUNT
};

/* Of the type under test. */
static kiln_integer_info limits;

static wide wrapped(wide value)
{
    const unsigned_wide mask = ((unsigned_wide)1 << limits.bits) - 1;
    return (wide)(((unsigned_wide)value - (unsigned_wide)limits.min) & mask) + limits.min;
}

static wide floor_quotient(wide a, wide b)
{
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
}

static wide product(wide a, wide b)
{
    return wrapped((wide)((unsigned_wide)a * (unsigned_wide)b));
}

static wide power(wide base, wide exponent)
{
    if (exponent == 0)
        return 1;
    return product(power(product(base, base), exponent / 2), exponent % 2 ? base : 1);
}

static bool shifts_out(wide count)
{
    return count < 0 || count >= limits.bits;
}

/* Each row is a name, the call on arrays `a` and `b`, and the value for elements `a` and `b`. */
#define OPERATIONS(ROW)                                                                            \
    ROW(add, kiln_add(a, b), a + b)                                                                \
    ROW(subtract, kiln_subtract(a, b), a - b)                                                      \
    ROW(multiply, kiln_multiply(a, b), product(a, b))                                              \
    ROW(floor_divide, kiln_floor_divide(a, b), floor_quotient(a, b))                               \
    ROW(remainder, kiln_remainder(a, b), b ? a - b *floor_quotient(a, b) : 0)                      \
    ROW(fmod, kiln_fmod(a, b), b ? a % b : 0)                                                      \
    ROW(pow, kiln_pow(a, kiln_maximum(b, 0)), power(a, b < 0 ? 0 : b))                             \
    ROW(cube, kiln_pow(a, 3), power(a, 3))                                                         \
    ROW(negative, kiln_negative(a), -a)                                                            \
    ROW(abs, kiln_abs(a), a < 0 ? -a : a)                                                          \
    ROW(sign, kiln_sign(a), (a > 0) - (a < 0))                                                     \
    ROW(reciprocal, kiln_reciprocal(a), a ? 1 / a : 0)                                             \
    ROW(minimum, kiln_minimum(a, b), a < b ? a : b)                                                \
    ROW(less, kiln_less(a, b), a < b)                                                              \
    ROW(signbit, kiln_signbit(a), a < 0)                                                           \
    ROW(logical_xor, kiln_logical_xor(a, b), !a != !b)                                             \
    ROW(invert, kiln_bitwise_invert(kiln_bitwise_xor(a, b)), ~(a ^ b))                             \
    ROW(left_shift, kiln_bitwise_left_shift(a, b), shifts_out(b) ? 0 : product(a, (wide)1 << b))   \
    ROW(right_shift, kiln_bitwise_right_shift(a, b), shifts_out(b) ? -(a < 0) : a >> b)            \
    ROW(count, kiln_bitwise_count(a), __builtin_popcountll((uint64_t)(a < 0 ? -a : a)))

#define NAME(name, call, value) #name,
#define CALL(name, call, value) (call),
#define VALUE(name, call, value) (value),

static const char *const names[] = {OPERATIONS(NAME)};

static wide expected(size_t operation, wide a, wide b)
{
    const wide values[] = {OPERATIONS(VALUE)};
    return wrapped(values[operation]);
}

static wide awkward_value(size_t number)
{
    const wide values[VALUE_COUNT] = {0,
                                      1,
                                      -1,
                                      2,
                                      -2,
                                      3,
                                      -7,
                                      11,
                                      100,
                                      limits.bits - 1,
                                      limits.bits,
                                      limits.min,
                                      limits.min + 1,
                                      limits.max,
                                      limits.max / 3};
    return wrapped(values[number]);
}

/* Devices and hosts are little-endian. */
static kiln_array *operand(size_t repeats)
{
    unsigned char data[PAIR_COUNT * sizeof(uint64_t)];
    const size_t bytes = kiln_dtype_size(limits.dtype);
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        const uint64_t bits = (uint64_t)awkward_value(i / repeats % VALUE_COUNT);
        memcpy(data + i * bytes, &bits, bytes);
    }
    return kiln_from_host(data, limits.dtype, KILN_SHAPE(PAIR_COUNT));
}

static void check_result(size_t operation, kiln_array *result)
{
    unsigned char data[PAIR_COUNT * sizeof(uint64_t)];
    const size_t bytes = kiln_dtype_size(kiln_dtype_of(result));
    assert_ok(kiln_to_host(result, data, kiln_dtype_of(result), PAIR_COUNT));
    for (size_t i = 0; i < PAIR_COUNT; i++) {
        const wide a = awkward_value(i % VALUE_COUNT);
        const wide b = awkward_value(i / VALUE_COUNT);
        uint64_t bits = 0;
        memcpy(&bits, data + i * bytes, bytes);
        ck_assert_msg(wrapped(bits) == expected(operation, a, b), "%s %s(%lld, %lld) gave %lld",
                      kiln_dtype_name(limits.dtype), names[operation], (long long)a, (long long)b,
                      (long long)wrapped(bits));
    }
}

START_TEST(operations_wrap_and_are_always_defined)
{
    limits = kiln_iinfo((kiln_dtype)_i);
    kiln_array *a = operand(1);
    kiln_array *b = operand(VALUE_COUNT);
    kiln_array *results[] = {OPERATIONS(CALL)};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(results), results)));
    for (size_t operation = 0; operation < COUNT_OF(results); operation++)
        check_result(operation, results[operation]);
}
END_TEST

START_TEST(every_byte_divides_by_every_number)
{
    kiln_array *bytes = kiln_iota(KILN_SHAPE(256), .dtype = KILN_UINT8);
    for (int divisor = 0; divisor < 256; divisor++) {
        uint8_t quotients[256];
        for (int i = 0; i < 256; i++)
            quotients[i] = (uint8_t)floor_quotient(i, divisor);
        assert_bits(kiln_floor_divide(bytes, divisor), KILN_UINT8, quotients, 256);
    }
}
END_TEST

/* A CPU shifts by those that are powers of two. The highest bit alone is one only without a sign.
 */
START_TEST(powers_of_two_divide_as_their_neighbours_do)
{
    static const kiln_dtype types[] = {KILN_INT8, KILN_UINT16, KILN_INT32, KILN_UINT64};
    limits = kiln_iinfo(types[_i]);
    kiln_array *a = operand(1);
    for (int i = 0; i < 3 * limits.bits; i++) {
        const wide divisor = wrapped(((wide)1 << i / 3) + i % 3 - 1);
        const uint64_t bits = (uint64_t)divisor;
        kiln_array *b = kiln_from_host(&bits, limits.dtype, KILN_SHAPE(1));
        int64_t quotients[PAIR_COUNT], remainders[PAIR_COUNT];
        for (size_t k = 0; k < PAIR_COUNT; k++) {
            const wide x = awkward_value(k % VALUE_COUNT);
            quotients[k] = (int64_t)wrapped(floor_quotient(x, divisor));
            remainders[k] = divisor ? (int64_t)(x - divisor * floor_quotient(x, divisor)) : 0;
        }
        kiln_array *results[] = {kiln_astype(kiln_floor_divide(a, b), KILN_INT64),
                                 kiln_astype(kiln_remainder(a, b), KILN_INT64)};
        assert_ok(kiln_eval(results[0], results[1]));
        assert_bits(results[0], KILN_INT64, quotients, PAIR_COUNT);
        assert_bits(results[1], KILN_INT64, remainders, PAIR_COUNT);
    }
}
END_TEST

/* A CPU divides a vector in float64 if every lane is small enough. Each row has one size. */
START_TEST(wide_quotients_are_exact_beside_multiples)
{
    enum {
        ROWS = 16,
        COLUMNS = 48
    };
    static const int64_t divisors[] = {3, -7, 49, 1000003, -(INT64_C(1) << 45) - 1};
    for (size_t i = 0; i < COUNT_OF(divisors); i++) {
        const int64_t divisor = divisors[i];
        int64_t dividends[ROWS * COLUMNS], expected[ROWS * COLUMNS];
        for (int k = 0; k < ROWS * COLUMNS; k++) {
            const int64_t size = (INT64_C(1) << (47 + k / COLUMNS)) - 1 - k % COLUMNS * 1000003;
            const int64_t x = (k % 2 ? size : -size) / divisor * divisor + k % 3 - 1;
            dividends[k] = x;
            expected[k] = x / divisor - (x % divisor != 0 && (x < 0) != (divisor < 0));
        }
        kiln_array *x = kiln_from_host(dividends, KILN_INT64, KILN_SHAPE(ROWS * COLUMNS));
        assert_bits(kiln_floor_divide(x, divisor), KILN_INT64, expected, ROWS * COLUMNS);
    }
}
END_TEST

/* Positions are divided in 32 bits, though a divisor or a remainder may need 64. */
START_TEST(positions_divide_by_any_number)
{
    enum {
        SIDE = 48
    };
    static const int64_t divisors[] = {0,         -1,        7,         -7,       INT32_MAX,
                                       INT32_MIN, INT64_MAX, 1LL << 32, INT64_MIN};
    kiln_array *difference = kiln_compute("i = arange(48); i[:, None] - i");
    for (size_t i = 0; i < COUNT_OF(divisors); i++) {
        const int64_t divisor = divisors[i];
        int64_t quotients[SIDE * SIDE], remainders[SIDE * SIDE];
        for (int k = 0; k < SIDE * SIDE; k++) {
            const wide x = k / SIDE - k % SIDE;
            quotients[k] = (int64_t)floor_quotient(x, divisor);
            remainders[k] = divisor ? (int64_t)(x - divisor * floor_quotient(x, divisor)) : 0;
        }
        kiln_array *results[] = {kiln_floor_divide(difference, divisor),
                                 kiln_remainder(difference, divisor)};
        assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(results), results)));
        assert_bits(results[0], KILN_INT64, quotients, SIDE * SIDE);
        assert_bits(results[1], KILN_INT64, remainders, SIDE * SIDE);
    }
}
END_TEST

START_TEST(negative_powers_are_errors)
{
    kiln_array *x = kiln_from_host((const int32_t[]){2, -1, 3}, KILN_INT32, KILN_SHAPE(3));
    assert_error(kiln_pow(x, -2), KILN_ERROR_ARGUMENT,
                 "kiln_pow: integers cannot be raised to the negative power -2");
    assert_error(kiln_pow(2, x), KILN_ERROR_ARGUMENT, "negative");
}
END_TEST

START_TEST(comparisons_are_by_value)
{
    kiln_array *s =
        kiln_from_host((const int64_t[]){-1, INT64_MAX, INT64_MAX}, KILN_INT64, KILN_SHAPE(3));
    kiln_array *u = kiln_from_host((const uint64_t[]){UINT64_MAX, 1ULL << 63, INT64_MAX},
                                   KILN_UINT64, KILN_SHAPE(3));
    kiln_array *r[] = {kiln_less(s, u),
                       kiln_equal(u, s),
                       kiln_greater_equal(s, u),
                       kiln_greater(u, s),
                       kiln_greater(u, -1),
                       kiln_less_equal(UINT64_MAX, s),
                       kiln_not_equal(kiln_astype(s, KILN_INT8), 255)};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(COUNT_OF(r), r)));
    assert_values(r[0], 1, 1, 0);
    assert_values(r[1], 0, 0, 1);
    assert_values(r[2], 0, 0, 1);
    assert_values(r[3], 1, 1, 0);
    assert_values(r[4], 1, 1, 1);
    assert_values(r[5], 0, 0, 0);
    assert_values(r[6], 1, 1, 1);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("integer");
    TCase *tests = test_case(suite, "integer");
    tcase_add_loop_test(tests, operations_wrap_and_are_always_defined, KILN_INT8, KILN_UINT64 + 1);
    tcase_add_test(tests, every_byte_divides_by_every_number);
    tcase_add_test(tests, wide_quotients_are_exact_beside_multiples);
    tcase_add_loop_test(tests, powers_of_two_divide_as_their_neighbours_do, 0, 4);
    tcase_add_test(tests, positions_divide_by_any_number);
    tcase_add_test(tests, negative_powers_are_errors);
    tcase_add_test(tests, comparisons_are_by_value);
    return suite;
}
