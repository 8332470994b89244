/* Random arrays: elementwise functions of each element's position in the stream, and the seed. */
#include "library/promotion.h"

#include <kiln/elementwise.h>
#include <kiln/random.h>

#include <inttypes.h>

/* What a random node is a function of. Either may be an error array. */
struct stream {
    kiln_array *positions;
    kiln_array *seed;
};

static kiln_array *stream_positions(const kiln_list *shape, const kiln_random_options *options)
{
    int64_t size = 0;
    REQUIRE_OK(shape_check(shape, &size));
    kiln_array *counted = node_iota(options->device, KILN_UINT64, size);
    return node_reshape(kiln_add(counted, options->offset), shape);
}

static struct stream stream_of(const kiln_list *shape, const kiln_random_options *options)
{
    kiln_array *positions = stream_positions(shape, options);
    return (struct stream){
        positions, operand_as(kiln_operand_uint(options->seed), KILN_UINT64, options->device)};
}

static kiln_array *draw(enum operation operation, kiln_dtype dtype, struct stream stream)
{
    return node_elementwise(operation, dtype, (kiln_array *[]){stream.positions, stream.seed});
}

static kiln_array *wrong_type(kiln_dtype dtype, const char *wanted)
{
    const char *name = kiln_dtype_name(dtype);
    return array_fail(KILN_ERROR_TYPE, "needs %s type, not %s", wanted,
                      name ? name : "an unknown one");
}

static kiln_array *random_floats(enum operation operation, const kiln_list *shape,
                                 const kiln_random_options *given)
{
    kiln_random_options options;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    const kiln_dtype dtype = options.dtype ? options.dtype : KILN_FLOAT32;
    if (!dtype_is_valid(dtype) || !dtype_is_inexact(dtype))
        return wrong_type(dtype, "a float or complex");

    struct stream stream = stream_of(shape, &options);
    if (!dtype_is_complex(dtype))
        return draw(operation, dtype, stream);
    stream.positions = kiln_multiply(stream.positions, 2);
    kiln_array *real = draw(operation, dtypes[dtype].part, stream);
    stream.positions = kiln_add(stream.positions, 1);
    return kiln_complex(real, draw(operation, dtypes[dtype].part, stream));
}

kiln_array *(kiln_random_uniform)(kiln_list shape, const kiln_random_options *options)
{
    const kiln_scope call = call_begin("kiln_random_uniform");
    return call_end(call, random_floats(OP_RANDOM_UNIFORM, &shape, options));
}

kiln_array *(kiln_random_normal)(kiln_list shape, const kiln_random_options *options)
{
    const kiln_scope call = call_begin("kiln_random_normal");
    return call_end(call, random_floats(OP_RANDOM_NORMAL, &shape, options));
}

/* Scales a 64-bit draw to the range. Rejecting draws would remove the last bias, of at most one in
 * 2^64 for each value, but a value would no longer depend on its position alone. */
static kiln_array *random_integers(int64_t low, int64_t high, const kiln_list *shape,
                                   const kiln_random_options *given)
{
    kiln_random_options options;
    REQUIRE_OK(options_read(&options, sizeof options, given));
    const kiln_dtype dtype = options.dtype ? options.dtype : KILN_INT64;
    if (!dtype_is_valid(dtype) || !dtype_is_integer(dtype))
        return wrong_type(dtype, "an integer");
    if (low >= high)
        return array_fail(KILN_ERROR_ARGUMENT, "the range from %" PRId64 " to %" PRId64 " is empty",
                          low, high);
    if (!operand_fits(kiln_operand_int(low), dtype) ||
        !operand_fits(kiln_operand_int(high - 1), dtype))
        return array_fail(KILN_ERROR_ARGUMENT,
                          "%s does not hold the range from %" PRId64 " to %" PRId64,
                          dtypes[dtype].name, low, high);

    const kiln_operand count = kiln_operand_uint((uint64_t)high - (uint64_t)low);
    kiln_array *const factors[] = {draw(OP_RANDOM_BITS, KILN_UINT64, stream_of(shape, &options)),
                                   operand_as(count, KILN_UINT64, options.device)};
    kiln_array *above_low = node_elementwise(OP_MULTIPLY_HIGH, KILN_UINT64, factors);
    return kiln_add(array_as(above_low, dtype), low);
}

kiln_array *(kiln_random_integers)(int64_t low, int64_t high, kiln_list shape,
                                   const kiln_random_options *options)
{
    const kiln_scope call = call_begin("kiln_random_integers");
    return call_end(call, random_integers(low, high, &shape, options));
}

/* ---- The bare generator. Nodes have at most three operands, so words travel in pairs. ---- */

static kiln_array *word_pair(kiln_array *const *words)
{
    for (int i = 0; i < 2; i++) {
        REQUIRE_ARRAY(words[i]);
        if (kiln_dtype_of(words[i]) != KILN_UINT32)
            return wrong_type(kiln_dtype_of(words[i]), "the uint32");
    }
    return kiln_bitwise_or(kiln_bitwise_left_shift(array_as(words[1], KILN_UINT64), 32), words[0]);
}

static kiln_array *philox_half(enum operation half, kiln_arrays counter, kiln_arrays key)
{
    if (counter.count != 4 || key.count != 2 || !counter.items || !key.items)
        return array_fail(KILN_ERROR_ARGUMENT,
                          "needs 4 counter words and 2 key words, not %zu and %zu",
                          counter.items ? counter.count : 0, key.items ? key.count : 0);
    kiln_array *const pairs[] = {word_pair(counter.items), word_pair(counter.items + 2),
                                 word_pair(key.items)};
    return node_elementwise(half, KILN_UINT64, pairs);
}

kiln_philox_result kiln_philox(kiln_arrays counter, kiln_arrays key)
{
    const kiln_scope call = call_begin("kiln_philox");
    kiln_philox_result result;
    for (size_t half = 0; half < 2; half++) {
        kiln_array *pair = philox_half(half ? OP_PHILOX_HIGH : OP_PHILOX_LOW, counter, key);
        result.words[2 * half] = array_as(pair, KILN_UINT32);
        result.words[2 * half + 1] = array_as(kiln_bitwise_right_shift(pair, 32), KILN_UINT32);
    }
    call_end_many(call, result.words, 4);
    return result;
}
