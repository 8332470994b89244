/* ArrayFire's random streams, as lazy expressions of each element's position.
 *
 * ArrayFire runs blocks of 256 threads. A thread turns one counter into 128 bits, and cuts those
 * into lanes of one element each, which it writes 256 elements apart. Its counter is the engine's
 * plus the position of its first element, and the engine then moves on by the number of elements.
 * Here each element works back to its thread and its lane.
 */
#include "frontends/arrayfire/layer.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    THREADS = 256,
    THREAD_BITS = 8,
    BYTES_PER_THREAD = 16
};

/* Handles made by af_retain_random_engine() share the stream, but not the type. */
struct stream {
    _Atomic int handles;
    _Atomic uint64_t seed, counter;
};

struct engine {
    af_random_engine_type type;
    struct stream *stream;
};

/* One call's share of a stream. */
struct draw {
    af_random_engine_type type;
    uint64_t seed, counter;
    kiln_dtype dtype; /* of one lane: real */
    bool normal;
};

/* ---- Bits ---- */

static kiln_array *word(uint64_t value)
{
    return kiln_asarray((uint32_t)value, .dtype = KILN_UINT32);
}

static kiln_array *low_word(kiln_array *x)
{
    return kiln_astype(x, KILN_UINT32);
}

static kiln_array *high_word(kiln_array *x)
{
    return low_word(kiln_bitwise_right_shift(x, 32));
}

/* Threefry-2x32 with 16 rounds, of Salmon, Moraes, Dror and Shaw (2011). */
static void threefry(kiln_array *counter, uint64_t seed, kiln_array *out[2])
{
    static const int rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
    const uint64_t keys[] = {seed, seed >> 32, seed ^ seed >> 32 ^ 0x1BD11BDA};
    kiln_array *x = kiln_add(low_word(counter), word(keys[0]));
    kiln_array *y = kiln_add(high_word(counter), word(keys[1]));
    for (unsigned round = 1; round <= 16; round++) {
        int by = rotations[(round - 1) % COUNT(rotations)];
        x = kiln_add(x, y);
        y = kiln_bitwise_or(kiln_bitwise_left_shift(y, by), kiln_bitwise_right_shift(y, 32 - by));
        y = kiln_bitwise_xor(y, x);
        if (round % 4 == 0) {
            x = kiln_add(x, word(keys[round / 4 % 3]));
            y = kiln_add(y, word(keys[(round / 4 + 1) % 3] + round / 4));
        }
    }
    out[0] = x;
    out[1] = y;
}

static kiln_philox_result thread_bits(const struct draw *draw, kiln_array *counter, uint64_t block)
{
    if (draw->type != AF_RANDOM_ENGINE_THREEFRY) {
        return kiln_philox(KILN_ARRAYS(low_word(counter), high_word(counter), word(0), word(0)),
                           KILN_ARRAYS(word(draw->seed), word(draw->seed >> 32)));
    }
    kiln_philox_result bits;
    threefry(counter, draw->seed, &bits.words[0]);
    threefry(kiln_add(counter, block / 2), draw->seed, &bits.words[2]);
    return bits;
}

static kiln_array *pick_word(kiln_philox_result bits, kiln_array *which)
{
    kiln_array *odd = kiln_bitwise_and(which, 1);
    return kiln_where(kiln_bitwise_and(which, 2), kiln_where(odd, bits.words[3], bits.words[2]),
                      kiln_where(odd, bits.words[1], bits.words[0]));
}

/* A lane's bits are the low ones of the result, which is uint32, or uint64 for 64-bit lanes. */
static kiln_array *lane_bits(kiln_philox_result bits, kiln_array *lane, kiln_dtype dtype)
{
    int size = (int)kiln_dtype_size(dtype);
    kiln_array *byte = kiln_multiply(lane, size);
    kiln_array *which = kiln_bitwise_right_shift(byte, 2);
    kiln_array *first = pick_word(bits, which);
    if (size < 4)
        return kiln_bitwise_right_shift(first, kiln_multiply(kiln_bitwise_and(byte, 3), 8));
    if (size == 4)
        return first;
    kiln_array *second = pick_word(bits, kiln_add(which, 1));
    /* A double's first word is its high one, and an integer's is its low one. */
    kiln_array *high = kiln_astype(dtype == KILN_FLOAT64 ? first : second, KILN_UINT64);
    return kiln_bitwise_or(kiln_bitwise_left_shift(high, 32),
                           dtype == KILN_FLOAT64 ? second : first);
}

/* ---- Numbers ---- */

/* (bits + 1/2) / 2^width, which lies in (0, 1]. */
static kiln_array *fraction(kiln_array *bits, kiln_dtype dtype)
{
    double unit = ldexp(1, -8 * (int)kiln_dtype_size(dtype));
    if (dtype != KILN_FLOAT16)
        return kiln_add(kiln_multiply(kiln_astype(bits, dtype), unit), unit / 2);
    kiln_array *whole = kiln_astype(kiln_minimum(kiln_bitwise_and(bits, 0xFFFF), 65504), dtype);
    return kiln_astype(kiln_multiply(kiln_add(kiln_astype(whole, KILN_FLOAT32), 0.5), unit), dtype);
}

static kiln_array *uniform(kiln_philox_result bits, kiln_array *lane, kiln_dtype dtype)
{
    kiln_array *mine = lane_bits(bits, lane, dtype);
    if (kiln_finfo(dtype).dtype)
        return kiln_subtract(1, fraction(mine, dtype));
    return kiln_astype(dtype == KILN_BOOL ? kiln_bitwise_and(mine, 1) : mine, dtype);
}

/* Box and Muller's transform of two neighbouring lanes: an angle, then a radius. */
static kiln_array *normal(kiln_philox_result bits, kiln_array *lane, kiln_dtype dtype)
{
    kiln_dtype working = common_dtype(dtype, KILN_FLOAT32);
    kiln_array *is_second = kiln_bitwise_and(lane, 1);
    kiln_array *turn = fraction(lane_bits(bits, kiln_subtract(lane, is_second), dtype), dtype);
    kiln_array *depth = fraction(lane_bits(bits, kiln_bitwise_or(lane, 1), dtype), dtype);
    kiln_array *angle = kiln_multiply(kiln_astype(turn, working), 2 * M_PI);
    kiln_array *radius = kiln_sqrt(kiln_multiply(kiln_log(kiln_astype(depth, working)), -2));
    kiln_array *side = kiln_where(is_second, kiln_cos(angle), kiln_sin(angle));
    return kiln_astype(kiln_multiply(radius, side), dtype);
}

static kiln_array *values_at(const struct draw *draw, kiln_array *position)
{
    uint64_t lanes = BYTES_PER_THREAD / kiln_dtype_size(draw->dtype);
    kiln_array *first_position = kiln_bitwise_and(position, ~((lanes - 1) * THREADS));
    kiln_array *lane =
        kiln_bitwise_and(kiln_bitwise_right_shift(low_word(position), THREAD_BITS), lanes - 1);
    kiln_philox_result bits =
        thread_bits(draw, kiln_add(first_position, draw->counter), lanes * THREADS);
    return (draw->normal ? normal : uniform)(bits, lane, draw->dtype);
}

static kiln_array *generate(struct engine *engine, unsigned ndims, const dim_t *dims, af_dtype type,
                            bool is_normal)
{
    kiln_array *position = kiln_iota(shape_of(given_dims(ndims, dims, 1)), .dtype = KILN_UINT64);
    kiln_dtype dtype = dtype_for(type), part = kiln_finfo(dtype).dtype;
    DEMAND(engine, AF_ERR_ARG, "the engine is null");
    DEMAND(part || !is_normal, AF_ERR_TYPE, "normal numbers need a floating-point type");
    if (outcome_of(position) != AF_SUCCESS)
        return position;

    bool in_pairs = part && part != dtype;
    uint64_t count = (uint64_t)kiln_size(position) * (in_pairs ? 2 : 1);
    struct draw draw = {
        .type = engine->type,
        .seed = engine->stream->seed,
        .counter = atomic_fetch_add(&engine->stream->counter, count),
        .dtype = in_pairs ? part : dtype,
        .normal = is_normal,
    };
    if (!in_pairs)
        return values_at(&draw, position);
    position = kiln_multiply(position, 2);
    return kiln_complex(values_at(&draw, position), values_at(&draw, kiln_add(position, 1)));
}

/* ---- Engines ---- */

static bool is_engine_type(af_random_engine_type type)
{
    if (type == AF_RANDOM_ENGINE_PHILOX || type == AF_RANDOM_ENGINE_THREEFRY ||
        type == AF_RANDOM_ENGINE_MERSENNE)
        return true;
    fail(AF_ERR_ARG, "%d is not a type of engine", (int)type);
    return false;
}

/* With no stream, it starts a new one. NULL after a failure. */
static struct engine *new_engine(af_random_engine_type type, struct stream *stream)
{
    struct engine *engine = malloc(sizeof *engine);
    if (engine)
        *engine = (struct engine){type, stream ? stream : calloc(1, sizeof *stream)};
    if (!engine || !engine->stream) {
        free(engine);
        fail(AF_ERR_NO_MEM, "the host is out of memory");
        return NULL;
    }
    engine->stream->handles++;
    return engine;
}

/* Each thread has one for each device. */
static struct engine *default_engine(void)
{
    static _Thread_local struct engine *engines[2 * MOST_DEVICES];
    struct engine **engine = &engines[active_device_slot()];
    if (!*engine)
        *engine = new_engine(AF_RANDOM_ENGINE_PHILOX, NULL);
    return *engine;
}

static af_err set_seed(struct engine *engine, uint64_t seed)
{
    CHECK_GIVEN(engine);
    engine->stream->seed = seed;
    engine->stream->counter = 0;
    return AF_SUCCESS;
}

static af_err get_seed(unsigned long long *seed, const struct engine *engine)
{
    CHECK_GIVEN(seed);
    CHECK_GIVEN(engine);
    *seed = engine->stream->seed;
    return AF_SUCCESS;
}

static af_err set_type(struct engine *engine, af_random_engine_type type)
{
    CHECK_GIVEN(engine);
    if (is_engine_type(type))
        engine->type = type;
    return outcome();
}

af_err af_create_random_engine(af_random_engine *out, af_random_engine_type type,
                               unsigned long long seed)
{
    ENTER();
    CHECK_GIVEN(out);
    if (!is_engine_type(type))
        return outcome();
    *out = new_engine(type, NULL);
    return set_seed(*out, seed);
}

af_err af_retain_random_engine(af_random_engine *out, af_random_engine engine)
{
    ENTER();
    CHECK_GIVEN(out);
    CHECK_GIVEN(engine);
    const struct engine *original = engine;
    *out = new_engine(original->type, original->stream);
    return outcome();
}

af_err af_release_random_engine(af_random_engine engine)
{
    ENTER();
    CHECK_GIVEN(engine);
    struct stream *stream = ((struct engine *)engine)->stream;
    if (--stream->handles == 0)
        free(stream);
    free(engine);
    return AF_SUCCESS;
}

af_err af_random_engine_set_type(af_random_engine *engine, af_random_engine_type type)
{
    ENTER();
    return set_type(engine ? *engine : NULL, type);
}

af_err af_random_engine_get_type(af_random_engine_type *type, af_random_engine engine)
{
    ENTER();
    CHECK_GIVEN(type);
    CHECK_GIVEN(engine);
    *type = ((struct engine *)engine)->type;
    return AF_SUCCESS;
}

af_err af_random_engine_set_seed(af_random_engine *engine, unsigned long long seed)
{
    ENTER();
    return set_seed(engine ? *engine : NULL, seed);
}

af_err af_random_engine_get_seed(unsigned long long *seed, af_random_engine engine)
{
    ENTER();
    return get_seed(seed, engine);
}

af_err af_get_default_random_engine(af_random_engine *out)
{
    ENTER();
    CHECK_GIVEN(out);
    *out = default_engine();
    return outcome();
}

af_err af_set_default_random_engine_type(af_random_engine_type type)
{
    ENTER();
    return set_type(default_engine(), type);
}

af_err af_set_seed(unsigned long long seed)
{
    ENTER();
    return set_seed(default_engine(), seed);
}

af_err af_get_seed(unsigned long long *seed)
{
    ENTER();
    return get_seed(seed, default_engine());
}

/* ---- Arrays ---- */

af_err af_random_uniform(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                         af_random_engine engine)
{
    ENTER();
    return give_costly(out, generate(engine, ndims, dims, type, false));
}

af_err af_random_normal(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type,
                        af_random_engine engine)
{
    ENTER();
    return give_costly(out, generate(engine, ndims, dims, type, true));
}

af_err af_randu(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    return give_costly(out, generate(default_engine(), ndims, dims, type, false));
}

af_err af_randn(af_array *out, unsigned ndims, const dim_t *dims, af_dtype type)
{
    ENTER();
    return give_costly(out, generate(default_engine(), ndims, dims, type, true));
}
