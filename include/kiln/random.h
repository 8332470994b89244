/* Random numbers from Philox4x32-10.
 *
 * There is no hidden state. A value depends only on the seed, the type, and its row-major position
 * plus the offset, so a random array is lazy, takes no memory and fuses like any expression. To
 * draw fresh values, change the seed, or add the count already drawn to the offset. Uniform and
 * integer values are the same on every device and in every release: docs/maths.md defines them.
 */
#ifndef KILN_RANDOM_H
#define KILN_RANDOM_H

#include <kiln/core.h>

KILN_BEGIN_DECLARATIONS

typedef struct kiln_random_options {
    size_t size;
    uint64_t seed KILN_OPTIONAL;
    uint64_t offset KILN_OPTIONAL;     /* how many elements of the stream to skip */
    kiln_dtype dtype KILN_OPTIONAL;    /* default: float32, or int64 for integers */
    kiln_device *device KILN_OPTIONAL; /* default: the thread's current one */
} kiln_random_options;

/* Uniform in [0, 1), of any float type. Complex numbers have two such parts. */
KILN_API kiln_array *kiln_random_uniform(kiln_list shape, const kiln_random_options *options);
/* Normal, with mean 0 and variance 1, of any float type. Complex numbers have two such parts. */
KILN_API kiln_array *kiln_random_normal(kiln_list shape, const kiln_random_options *options);
/* Uniform from `low` up to but not including `high`, of any integer type that holds that range. */
KILN_API kiln_array *kiln_random_integers(int64_t low, int64_t high, kiln_list shape,
                                          const kiln_random_options *options);

typedef struct kiln_philox_result {
    kiln_array *words[4];
} kiln_philox_result;

/* The generator itself, for streams of your own. `counter` is four uint32 arrays and `key` is two,
 * and they broadcast. The four uint32 results share their work when they are in one kernel. */
KILN_API kiln_philox_result kiln_philox(kiln_arrays counter, kiln_arrays key);

KILN_END_DECLARATIONS

#define kiln_random_uniform(...)                                                                   \
    KILN_CALL_1_(kiln_random_uniform, kiln_random_options, __VA_ARGS__, )
#define kiln_random_normal(...) KILN_CALL_1_(kiln_random_normal, kiln_random_options, __VA_ARGS__, )
#define kiln_random_integers(...)                                                                  \
    KILN_CALL_3_(kiln_random_integers, kiln_random_options, __VA_ARGS__, )

#endif
