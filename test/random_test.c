/* Philox against its published vectors, and the stream against its definition in docs/maths.md. */
#include "test/support/floats.h"
#include "test/support/samples.h"
#include "test/support/test.h"

#include <math.h>

enum {
    COUNT = 203
};

static const uint64_t seed = 0x0123456789abcdef;
/* Whole blocks, then an offset that splits them and carries into the counter's second word. */
static const uint64_t offsets[] = {0, (4ULL << 32) - 101};

/* The known-answer tests for philox4x32 with 10 rounds, from the Random123 library of D. E. Shaw
 * Research. A column is one test. */
static const uint32_t known_counters[4][3] = {{0, 0xffffffff, 0x243f6a88},
                                              {0, 0xffffffff, 0x85a308d3},
                                              {0, 0xffffffff, 0x13198a2e},
                                              {0, 0xffffffff, 0x03707344}};
static const uint32_t known_keys[2][3] = {{0, 0xffffffff, 0xa4093822}, {0, 0xffffffff, 0x299f31d0}};
static const uint32_t known_words[4][3] = {{0x6627e8d5, 0x408f276d, 0xd16cfe09},
                                           {0xe169c58d, 0x41c83b0e, 0x94fdcceb},
                                           {0xbc57ac4c, 0xa20bc7c6, 0x5001e420},
                                           {0x9b00dbd8, 0x6d5451fd, 0x24126ea1}};

static kiln_array *row(const uint32_t *words)
{
    return kiln_from_host(words, KILN_UINT32, KILN_SHAPE(3));
}

START_TEST(philox_gives_the_published_vectors)
{
    const kiln_philox_result block =
        kiln_philox(KILN_ARRAYS(row(known_counters[0]), row(known_counters[1]),
                                row(known_counters[2]), row(known_counters[3])),
                    KILN_ARRAYS(row(known_keys[0]), row(known_keys[1])));
    assert_ok(kiln_eval_arrays(kiln_arrays_of(4, block.words)));
    for (int word = 0; word < 4; word++)
        assert_bits(block.words[word], KILN_UINT32, known_words[word], 3);
    assert_launches(1);
}
END_TEST

START_TEST(seed_zero_starts_with_the_first_vector)
{
    float expected[4];
    for (int word = 0; word < 4; word++)
        expected[word] = ldexpf((float)(known_words[word][0] >> 8), -24);
    assert_bits(kiln_random_uniform(KILN_SHAPE(2, 2)), KILN_FLOAT32, expected, 4);
}
END_TEST

/* ---- The stream, on the host ---- */

static uint32_t block_word(uint64_t block, uint64_t word)
{
    uint32_t x[4] = {(uint32_t)block, (uint32_t)(block >> 32), 0, 0};
    for (uint32_t round = 0; round < 10; round++) {
        const uint64_t first = 0xD2511F53ULL * x[0];
        const uint64_t second = 0xCD9E8D57ULL * x[2];
        x[0] = (uint32_t)(second >> 32) ^ x[1] ^ ((uint32_t)seed + round * 0x9E3779B9);
        x[2] = (uint32_t)(first >> 32) ^ x[3] ^ ((uint32_t)(seed >> 32) + round * 0xBB67AE85);
        x[1] = (uint32_t)second;
        x[3] = (uint32_t)first;
    }
    return x[word];
}

static uint64_t draw(int bits, uint64_t position)
{
    if (bits == 32)
        return block_word(position / 4, position % 4);
    const uint64_t low = 2 * (position % 2);
    return block_word(position / 2, low) | (uint64_t)block_word(position / 2, low + 1) << 32;
}

static double uniform(kiln_dtype dtype, uint64_t position)
{
    const int bits = dtype == KILN_FLOAT64 ? 64 : 32;
    const double step = kiln_finfo(dtype).eps / 2;
    return (double)(draw(bits, position) >> (bits + ilogb(step))) * step;
}

static double normal(kiln_dtype dtype, uint64_t position)
{
    const int bits = dtype == KILN_FLOAT64 ? 64 : 32;
    const uint64_t even = position & ~1ULL;
    const kiln_dtype working = bits == 64 ? KILN_FLOAT64 : KILN_FLOAT32;
    const long double middle = nearest_in(working, nearest_in(working, draw(bits, even)) + 0.5);
    const long double radius = sqrtl(-2 * logl(ldexpl(middle, -bits)));
    const long double angle = 2 * M_PIl * ldexpl(draw(bits, even + 1), -bits);
    return (double)(radius * (position % 2 ? sinl(angle) : cosl(angle)));
}

START_TEST(floats_follow_the_definition)
{
    const kiln_dtype dtype = (kiln_dtype)_i;
    if (!device_has(dtype))
        return;
    const kiln_float_info part = kiln_finfo(dtype);
    const size_t parts = part.dtype == dtype ? 1 : 2;
    for (size_t o = 0; o < COUNT_OF(offsets); o++) {
        const kiln_random_options options = {sizeof options, seed, offsets[o], dtype, NULL};
        kiln_array *uniforms = (kiln_random_uniform)(KILN_SHAPE(COUNT), &options);
        kiln_array *normals = (kiln_random_normal)(KILN_SHAPE(COUNT), &options);
        assert_ok(kiln_eval(uniforms, normals));
        assert_dtype(normals, dtype);

        double expected[2 * COUNT];
        for (size_t i = 0; i < parts * COUNT; i++)
            expected[i] = uniform(part.dtype, parts * offsets[o] + i);
        assert_close(uniforms, expected, parts * COUNT, 0);
        for (size_t i = 0; i < parts * COUNT; i++)
            expected[i] = normal(part.dtype, parts * offsets[o] + i);
        assert_close(normals, expected, parts * COUNT,
                     dtype == KILN_FLOAT16 ? part.eps : 16 * part.eps);
    }
}
END_TEST

START_TEST(integers_follow_the_definition)
{
    __extension__ typedef unsigned __int128 wide;
    kiln_array *bytes =
        kiln_random_integers(-128, 128, KILN_SHAPE(COUNT), .seed = seed, .dtype = KILN_INT8);
    kiln_array *any =
        kiln_random_integers(INT64_MIN, INT64_MAX, KILN_SHAPE(COUNT), .seed = seed, .offset = 3);
    assert_ok(kiln_eval(bytes, any));
    int8_t expected_bytes[COUNT];
    int64_t expected_any[COUNT];
    for (uint64_t i = 0; i < COUNT; i++) {
        expected_bytes[i] = (int8_t)((int)(draw(64, i) >> 56) - 128);
        expected_any[i] =
            (int64_t)((uint64_t)((wide)draw(64, i + 3) * UINT64_MAX >> 64) + (1ULL << 63));
    }
    assert_bits(bytes, KILN_INT8, expected_bytes, COUNT);
    assert_bits(any, KILN_INT64, expected_any, COUNT);
}
END_TEST

START_TEST(a_view_of_a_lazy_draw_has_the_same_values)
{
    kiln_array *x = kiln_random_uniform(KILN_SHAPE(7, COUNT / 7), .seed = seed);
    double expected[COUNT];
    for (uint64_t i = 0; i < COUNT; i++)
        expected[i] = uniform(KILN_FLOAT32, COUNT - 1 - i);
    assert_close(kiln_flip(x), expected, COUNT, 0);
    assert_launches(1);
}
END_TEST

START_TEST(normal_values_have_their_moments)
{
    kiln_array *x = kiln_random_normal(KILN_SHAPE(1 << 20), .seed = 7);
    kiln_array *moments[] = {kiln_mean(x), kiln_mean(kiln_square(x)), kiln_mean(kiln_pow(x, 4))};
    assert_ok(kiln_eval_arrays(kiln_arrays_of(3, moments)));
    /* Each tolerance is about five standard errors. */
    assert_near(moments[0], 0.005, 0);
    assert_near(moments[1], 0.007, 1);
    assert_near(moments[2], 0.016, 3);
}
END_TEST

START_TEST(bad_arguments_are_errors)
{
    assert_error(kiln_random_uniform(KILN_SHAPE(2), .dtype = KILN_INT32), KILN_ERROR_TYPE,
                 "kiln_random_uniform: needs a float or complex type, not int32");
    assert_error(kiln_random_normal(KILN_SHAPE(-2)), KILN_ERROR_SHAPE, "kiln_random_normal");
    assert_error(kiln_random_integers(3, 3, KILN_SHAPE(2)), KILN_ERROR_ARGUMENT, "3 to 3 is empty");
    assert_error(kiln_random_integers(0, 257, KILN_SHAPE(2), .dtype = KILN_UINT8),
                 KILN_ERROR_ARGUMENT, "uint8 does not hold");
    kiln_array *word = row(known_keys[0]);
    assert_error(kiln_philox(KILN_ARRAYS(word), KILN_ARRAYS(word, word)).words[3],
                 KILN_ERROR_ARGUMENT, "not 1 and 2");
    assert_shape(kiln_random_uniform(KILN_SHAPE(0, 3)), KILN_SHAPE(0, 3));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("random");
    TCase *tests = test_case(suite, "random");
    tcase_add_test(tests, philox_gives_the_published_vectors);
    tcase_add_test(tests, seed_zero_starts_with_the_first_vector);
    tcase_add_loop_test(tests, floats_follow_the_definition, KILN_FLOAT16, KILN_COMPLEX64 + 1);
    tcase_add_test(tests, integers_follow_the_definition);
    tcase_add_test(tests, a_view_of_a_lazy_draw_has_the_same_values);
    tcase_add_test(tests, normal_values_have_their_moments);
    tcase_add_test(tests, bad_arguments_are_errors);
    return suite;
}
