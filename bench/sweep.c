/* Looks for cliffs: memory-bound formulas over many shapes, views and types, each beside the copy
 * bandwidth. A case's traffic is the bytes of its inputs and its result. */
#include "bench/bench.h"

#include <math.h>
#include <stdio.h>

#define LARGE_BYTES 64e6
#define LEAST_SHARE 0.7

/* The length that gives `a` the bytes of N floats. In `b` it is the same length. */
#define FILL (-1)

#define SOFTMAX "e = exp(a - max(a, axis=1, keepdims=True)); e/sum(e, axis=1, keepdims=True)"
#define CENTRE "a - mean(a, axis=1, keepdims=True)"
#define GROUP_NORM                                                                                 \
    "g = a.reshape(-1, 8, 16384); d = g - mean(g, axis=2, keepdims=True);"                         \
    "(d/sqrt(mean(d*d, axis=2, keepdims=True))).reshape(a.shape)*b"
#define LOSS                                                                                       \
    "d = a - max(a, axis=1, keepdims=True); sum(b*(log(sum(exp(d), axis=1, keepdims=True)) - d))"
#define PATH_LENGTH "sum(sqrt(sum(square(diff(a, axis=1)), axis=2)), axis=1)"
#define STENCIL "a[1:-1, 1:-1] + a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:]"
#define STENCIL_3D                                                                                 \
    "a[2:, 1:-1, 1:-1] + a[:-2, 1:-1, 1:-1] + a[1:-1, 2:, 1:-1] + a[1:-1, :-2, 1:-1] + "           \
    "a[1:-1, 1:-1, 2:] + a[1:-1, 1:-1, :-2]"
#define WIDE_STENCIL_3D                                                                            \
    "a[4:, 2:-2, 2:-2] + a[3:-1, 2:-2, 2:-2] + a[1:-3, 2:-2, 2:-2] + a[:-4, 2:-2, 2:-2] + "        \
    "a[2:-2, 4:, 2:-2] + a[2:-2, 3:-1, 2:-2] + a[2:-2, 1:-3, 2:-2] + a[2:-2, :-4, 2:-2] + "        \
    "a[2:-2, 2:-2, 4:] + a[2:-2, 2:-2, 3:-1] + a[2:-2, 2:-2, 1:-3] + a[2:-2, 2:-2, :-4]"

#define F16 KILN_FLOAT16
#define F32 KILN_FLOAT32
#define F64 KILN_FLOAT64
#define U8 KILN_UINT8

enum {
    SWEEP_RANK = 5
};

static const struct sweep_case {
    const char *name;
    kiln_dtype dtype;
    int64_t a[SWEEP_RANK], b[SWEEP_RANK]; /* shapes, ended by a zero; `b` may be absent */
    const char *formula;
} cases[] = {
    {"size_1e3", F32, {1000}, {0}, "a*2 + 1"},
    {"size_1e4", F32, {10000}, {0}, "a*2 + 1"},
    {"size_1e5", F32, {100000}, {0}, "a*2 + 1"},
    {"size_1e6", F32, {1000000}, {0}, "a*2 + 1"},
    {"size_1e7", F32, {10000000}, {0}, "a*2 + 1"},
    {"size_1e8", F32, {100000000}, {0}, "a*2 + 1"},
    {"size_1e9", F32, {1000000000}, {0}, "a*2 + 1"},

    {"odd_size", F32, {FILL}, {FILL}, "a[:-3]*2 + b[:-3]"},
    {"odd_offsets", F32, {FILL}, {FILL}, "a[3:] + b[1:-2]"},
    {"odd_columns", F32, {FILL, 4099}, {FILL, 4099}, "a[:, 1:] - b[:, :-1]"},
    {"odd_stencil", F32, {FILL, 4099}, {0}, STENCIL},
    {"odd_transpose", F32, {FILL, 4099}, {4099, FILL}, "a + b.T"},
    {"odd_sum", F32, {FILL}, {0}, "sum(a[1:-2])"},
    {"odd_stencil_sum", F32, {FILL, 4099}, {0}, "sum(" STENCIL ")"},
    {"moving_mean_20", F32, {FILL}, {0}, "mean(sliding_window_view(a, 20), axis=1)"},
    {"odd_box_mean", F32, {FILL, 4099}, {0}, "mean(sliding_window_view(a, (5, 5)), axis=(2, 3))"},
    {"odd_wide_stencil", F32, {FILL, 405, 405}, {0}, WIDE_STENCIL_3D},
    {"odd_scan", F32, {FILL}, {0}, "cumulative_sum(a[1:-2])"},

    {"view_reversed", F32, {FILL}, {FILL}, "a[::-1] + b"},
    {"view_pairs", F32, {FILL}, {0}, "a[::2] + a[1::2]"},
    {"view_concat", F32, {FILL, 1001}, {FILL, 1001}, "concat((a, b), axis=1)*2"},
    {"view_pad", F32, {FILL, 4096}, {0}, "pad(a, 1)*2"},
    {"view_3d_inner", F32, {FILL, 300, 301}, {0}, "a[1:-1, 1:-1, 1:-1]*2"},
    {"view_3d_roll", F32, {FILL, 300, 301}, {0}, "a + roll(a, 1, axis=1) + roll(a, 1, axis=2)"},
    {"view_3d_102", F32, {FILL, 300, 301}, {0}, "permute_dims(a, (1, 0, 2))*2"},
    {"view_3d_021", F32, {FILL, 300, 301}, {0}, "permute_dims(a, (0, 2, 1))*2"},
    {"view_3d_210", F32, {FILL, 300, 301}, {0}, "permute_dims(a, (2, 1, 0))*2"},
    {"view_small_planes", F32, {FILL, 30, 30}, {0}, "permute_dims(a, (0, 2, 1))*2"},
    {"view_channels_first", F32, {FILL, 1920, 3}, {0}, "permute_dims(a, (2, 0, 1))*2"},
    {"view_channels_last", F32, {3, FILL, 1920}, {0}, "permute_dims(a, (1, 2, 0))*2"},
    {"view_5d_slices", F32, {FILL, 20, 30, 31, 50}, {0}, "a[:, 1:, ::-1, :-1, 1:]*2"},
    {"view_5d_outer", F32, {FILL, 20, 30, 31, 50}, {0}, "permute_dims(a, (2, 0, 3, 1, 4))*2"},
    {"view_5d_inner", F32, {FILL, 20, 30, 31, 50}, {0}, "permute_dims(a, (0, 4, 2, 1, 3))*2"},
    {"view_5d_reversed", F32, {FILL, 20, 30, 31, 10}, {0}, "permute_dims(a, (4, 3, 2, 1, 0))*2"},

    {"broadcast_0", F32, {FILL, 300, 301}, {1, 300, 301}, "a*b"},
    {"broadcast_1", F32, {FILL, 300, 301}, {FILL, 1, 301}, "a*b"},
    {"broadcast_2", F32, {FILL, 300, 301}, {FILL, 300, 1}, "a*b"},
    {"broadcast_02", F32, {FILL, 300, 301}, {1, 300, 1}, "a*b"},
    {"broadcast_3_columns", F32, {FILL, 3}, {3}, "a*b"},
    {"broadcast_3_rows", F32, {FILL, 3}, {FILL, 1}, "a*b"},
    {"broadcast_outer", F32, {FILL, 4096}, {0}, "a[:, :1]*a[:1, :] + a"},

    {"row_sum_3", F32, {FILL, 3}, {0}, "sum(a*a, axis=1)"},
    {"row_sum_10", F32, {FILL, 10}, {0}, "sum(a*a, axis=1)"},
    {"row_sum_100", F32, {FILL, 100}, {0}, "sum(a*a, axis=1)"},
    {"row_sum_1e3", F32, {FILL, 1000}, {0}, "sum(a*a, axis=1)"},
    {"row_sum_1e4", F32, {FILL, 10001}, {0}, "sum(a*a, axis=1)"},
    {"row_sum_1e6", F32, {FILL, 1000000}, {0}, "sum(a*a, axis=1)"},
    {"row_argmax_1e3", F32, {FILL, 1000}, {0}, "argmax(a, axis=1)"},
    {"row_argmax_4097", F32, {FILL, 4097}, {0}, "argmax(a, axis=1)"},
    {"row_variance_1e6", F32, {FILL, 1000000}, {0}, "var(a, axis=1)"},
    {"row_centre_3", F32, {FILL, 3}, {0}, CENTRE},
    {"row_centre_100", F32, {FILL, 100}, {0}, CENTRE},
    {"row_softmax_10", F32, {FILL, 10}, {0}, SOFTMAX},
    {"row_softmax_1e3", F32, {FILL, 1000}, {0}, SOFTMAX},
    {"row_softmax_1e4", F32, {FILL, 10001}, {0}, SOFTMAX},
    {"row_softmax_1e5", F32, {FILL, 100000}, {0}, SOFTMAX},
    {"row_softmax_1e6", F32, {FILL, 1000000}, {0}, SOFTMAX},
    {"row_softmax_50257", F32, {FILL, 50257}, {0}, SOFTMAX},
    {"row_softmax_peaked", F32, {FILL, 1024}, {0}, "a = a*110; " SOFTMAX},
    {"row_centre_7", F32, {FILL, 7}, {0}, CENTRE},
    {"row_scan_3", F32, {FILL, 3}, {0}, "cumulative_sum(a, axis=1)"},
    {"row_scan_100", F32, {FILL, 100}, {0}, "cumulative_sum(a, axis=1)"},
    {"row_scan_1e4", F32, {FILL, 10001}, {0}, "cumulative_sum(a, axis=1)"},
    {"row_scan_1e6", F32, {FILL, 1000000}, {0}, "cumulative_sum(a, axis=1)"},

    {"column_sum_3", F32, {FILL, 3}, {0}, "sum(a, axis=0)"},
    {"column_sum_100", F32, {FILL, 100}, {0}, "sum(a, axis=0)"},
    {"column_sum_1e4", F32, {FILL, 10001}, {0}, "sum(a, axis=0)"},
    {"column_sum_1e6", F32, {FILL, 1000000}, {0}, "sum(a, axis=0)"},
    {"column_sum_middle", F32, {FILL, 300, 301}, {0}, "sum(a, axis=1)"},
    {"column_sum_02", F32, {FILL, 300, 301}, {0}, "sum(a, axis=(0, 2))"},
    {"column_sum_pairs", F32, {FILL, 8192}, {0}, "sum(a[:, ::2] + a[:, 1::2], axis=0)"},
    {"column_sum_weighted", F32, {FILL, 1001}, {FILL, 1}, "sum(a*b, axis=0)"},
    {"column_sum_3_weights", F32, {64, FILL}, {3, 64}, "b @ a"},
    {"column_argmax", F32, {FILL, 255}, {0}, "argmax(a, axis=0)"},
    {"column_centre_8192", F32, {FILL, 8192}, {0}, "a - mean(a, axis=0)"},
    {"column_centre_100", F32, {FILL, 100}, {0}, "a - mean(a, axis=0)"},
    {"column_scan_3", F32, {FILL, 3}, {0}, "cumulative_sum(a, axis=0)"},
    {"column_scan_10", F32, {FILL, 10}, {0}, "cumulative_sum(a, axis=0)"},
    {"column_scan_33", F32, {FILL, 33}, {0}, "cumulative_sum(a, axis=0)"},
    {"column_scan_100", F32, {FILL, 100}, {0}, "cumulative_sum(a, axis=0)"},
    {"column_scan_1001", F32, {FILL, 1001}, {0}, "cumulative_sum(a, axis=0)"},
    {"column_scan_1e6", F32, {FILL, 1000000}, {0}, "cumulative_sum(a, axis=0)"},

    {"middle_softmax", F32, {FILL, 77, 99}, {0}, SOFTMAX},
    {"middle_softmax_300", F32, {FILL, 300, 301}, {0}, SOFTMAX},
    {"middle_softmax_512", F32, {FILL, 512, 512}, {0}, SOFTMAX},
    {"middle_softmax_1000", F32, {FILL, 1000, 33}, {0}, SOFTMAX},
    {"middle_centre_300", F32, {FILL, 300, 301}, {0}, CENTRE},
    {"middle_variance", F32, {FILL, 200, 128}, {0}, "var(a, axis=1)"},
    {"middle_argmax_5", F32, {FILL, 130, 5}, {0}, "argmax(a, axis=1)"},
    {"middle_sum_17", F32, {FILL, 100, 17}, {0}, "sum(a, axis=1)"},
    {"middle_centre_17", F32, {FILL, 300, 17}, {0}, CENTRE},
    {"middle_centre_3", F32, {FILL, 20, 3}, {0}, CENTRE},
    {"middle_scan", F32, {FILL, 300, 301}, {0}, "cumulative_sum(a, axis=1)"},
    {"middle_scan_17", F32, {FILL, 300, 17}, {0}, "cumulative_sum(a, axis=1)"},
    {"middle_scan_5", F32, {FILL, 10, 5}, {0}, "cumulative_sum(a, axis=1)"},

    {"turned_sum", F32, {FILL, 4099}, {4099, FILL}, "sum(a*b.T)"},
    {"turned_row_sum", F32, {FILL, 4096}, {4096, FILL}, "sum(a*b.T, axis=1)"},
    {"turned_softmax", F32, {4096, FILL}, {0}, "a = a.T; " SOFTMAX},
    {"turned_softmax_16384", F32, {16384, FILL}, {0}, "a = a.T; " SOFTMAX},
    {"turned_scan", F32, {FILL, 4096}, {0}, "cumulative_sum(a.T, axis=1)"},
    {"turned_argmax", F32, {FILL, 4096}, {0}, "argmax(a.T)"},
    {"joined_scan", F32, {FILL}, {FILL}, "cumulative_sum(concat((a, b)))"},
    {"reversed_scan", F32, {FILL}, {0}, "cumulative_sum(a[::-1])[::-1]"},
    {"variance", F32, {FILL}, {0}, "var(a)"},
    {"weighted_pixels", F32, {FILL, 1920, 3}, {3}, "sum(a*b, axis=(1, 2))"},
    {"variance_columns", F32, {FILL, 1000}, {0}, "std(a, axis=0)"},
    {"group_norm", F32, {FILL, 32, 64, 64}, {32, 1, 1}, GROUP_NORM},
    {"softmax_loss", F32, {FILL, 1000}, {FILL, 1000}, LOSS},
    {"drawdown", F32, {FILL, 252}, {0}, "max(1 - a/cumulative_max(a, axis=1), axis=1)"},
    {"path_length", F32, {FILL, 12, 3}, {0}, PATH_LENGTH},
    {"nearest_of_8", F32, {FILL, 16}, {8, 16}, "min(sum(square(a[:, None] - b), axis=2), axis=1)"},

    {"uint8_add", U8, {FILL}, {FILL}, "a + b"},
    {"uint8_offsets", U8, {FILL}, {FILL}, "a[1:] - b[:-1]"},
    {"uint8_to_float", U8, {FILL}, {0}, "astype(a, float32)/255"},
    {"uint8_stencil", U8, {FILL, 4096}, {0}, STENCIL},
    {"uint8_stencil_3d", U8, {FILL, 406, 406}, {0}, STENCIL_3D},
    {"uint8_concat", U8, {FILL, 1001}, {FILL, 1001}, "concat((a, b), axis=1)"},
    {"uint8_stack", U8, {FILL}, {FILL}, "stack((a, b, a + b), axis=1)"},
    {"uint8_5d_outer", U8, {FILL, 20, 30, 31, 50}, {0}, "permute_dims(a, (2, 0, 3, 1, 4))"},
    {"uint8_channels_first", U8, {FILL, 224, 224, 3}, {0}, "permute_dims(a, (0, 3, 1, 2))"},
    {"uint8_mirrored_planes",
     U8,
     {FILL, 224, 224, 3},
     {0},
     "permute_dims(a[:, :, ::-1], (0, 3, 1, 2))"},
    {"uint8_turned_image", U8, {FILL, 1920, 3}, {0}, "permute_dims(a, (1, 0, 2))"},
    {"uint8_transpose", U8, {FILL, 4096}, {4096, FILL}, "a + b.T"},
    {"uint8_sum", U8, {FILL}, {0}, "sum(a)"},
    {"uint8_odd_sum", U8, {FILL}, {0}, "sum(a[1:])"},
    {"uint8_cropped_sum", U8, {FILL, 16384}, {0}, "sum(a[1:-1, 1:-1])"},
    {"uint8_channel_sums", U8, {FILL, 1920, 3}, {0}, "sum(a, axis=(0, 1))"},
    {"uint8_middle_sum", U8, {FILL, 300, 301}, {0}, "sum(a, axis=1)"},
    {"uint8_middle_range", U8, {FILL, 300, 301}, {0}, "a - min(a, axis=1, keepdims=True)"},
    {"uint8_middle_range_250", U8, {FILL, 200, 250}, {0}, "a - min(a, axis=1, keepdims=True)"},
    {"uint8_small_planes", U8, {FILL, 28, 28}, {0}, "permute_dims(a, (0, 2, 1))"},
    {"uint8_sum_02", U8, {FILL, 300, 301}, {0}, "sum(a, axis=(0, 2))"},
    {"uint8_row_sum_2049", U8, {FILL, 2049}, {0}, "sum(a, axis=1)"},
    {"uint8_row_range", U8, {FILL, 129}, {0}, "a - min(a, axis=1, keepdims=True)"},
    {"uint8_channel_range", U8, {FILL, 3}, {0}, "a - min(a, axis=1, keepdims=True)"},
    {"uint8_column_scan_1001", U8, {FILL, 1001}, {0}, "cumulative_max(a, axis=0)"},
    {"uint8_count", U8, {FILL}, {0}, "sum(a > 100)"},
    {"uint8_argmax", U8, {FILL}, {0}, "argmax(a)"},
    {"uint8_column_argmax", U8, {FILL, 1000}, {0}, "argmax(a, axis=0)"},
    {"uint8_turned_scan", U8, {FILL, 4096}, {0}, "cumulative_max(a.T, axis=1)"},
    {"uint8_scan", U8, {FILL}, {0}, "cumulative_sum(a)"},
    {"float16_triad", F16, {FILL}, {FILL}, "a*2 + b"},
    {"float16_offsets", F16, {FILL}, {FILL}, "a[1:] - b[:-1]"},
    {"float16_stencil", F16, {FILL, 4096}, {0}, STENCIL},
    {"float16_mean", F16, {FILL}, {0}, "mean(a)"},
    {"float16_mean_02", F16, {FILL, 300, 301}, {0}, "mean(a, axis=(0, 2))"},
    {"float16_softmax", F16, {FILL, 1024}, {0}, SOFTMAX},
    {"float16_softmax_10", F16, {FILL, 10}, {0}, SOFTMAX},
    {"float16_softmax_20001", F16, {FILL, 20001}, {0}, SOFTMAX},
    {"float16_middle_softmax", F16, {FILL, 200, 128}, {0}, SOFTMAX},
    {"float16_middle_softmax_33", F16, {FILL, 33, 301}, {0}, SOFTMAX},
    {"float16_masked_softmax", F16, {FILL, 4096}, {0}, "a = where(a > 1, a, -inf); " SOFTMAX},
    {"float16_softmax_50257", F16, {FILL, 50257}, {0}, SOFTMAX},
    {"float16_softmax_1e6", F16, {FILL, 1000000}, {0}, SOFTMAX},
    {"float16_column_scan_3", F16, {FILL, 3}, {0}, "cumulative_sum(a - 1, axis=0)"},
    {"float16_column_mean", F16, {FILL, 10}, {0}, "mean(a, axis=0)"},
    {"float64_triad", F64, {FILL}, {FILL}, "a*2 + b"},
    {"float64_stencil", F64, {FILL, 4096}, {0}, STENCIL},
    {"float64_transpose", F64, {FILL, 4096}, {4096, FILL}, "a + b.T"},
    {"float64_sum", F64, {FILL}, {0}, "sum(a)"},
    {"float64_centre", F64, {FILL, 1000}, {0}, CENTRE},
    {"float64_softmax_1e6", F64, {FILL, 1000000}, {0}, SOFTMAX},
    {"float64_scan", F64, {FILL}, {0}, "cumulative_sum(a)"},
};

static kiln_list shape_of(const int64_t *lengths, int64_t fill)
{
    kiln_list shape = KILN_SHAPE();
    for (; shape.count < SWEEP_RANK && lengths[shape.count]; shape.count++)
        shape.items[shape.count] = lengths[shape.count] == FILL ? fill : lengths[shape.count];
    return shape;
}

static int64_t size_of(kiln_list shape)
{
    int64_t size = 1;
    for (int i = 0; i < shape.count; i++)
        size *= shape.items[i];
    return size;
}

static double bytes_of(kiln_array *array)
{
    return (double)kiln_size(array) * (double)kiln_dtype_size(kiln_dtype_of(array));
}

/* Made flat, so that one kernel makes every input of a type. */
static kiln_array *make_input(kiln_list shape, kiln_dtype dtype, uint64_t seed)
{
    kiln_array *uniform = kiln_random_uniform(KILN_SHAPE(size_of(shape)), .seed = seed);
    kiln_array *flat =
        kiln_astype(kiln_multiply(kiln_add(uniform, 0.5), dtype == U8 ? 100 : 1), dtype);
    require(kiln_eval(flat));
    kiln_array *input = kiln_reshape(flat, shape);
    require(kiln_wait(input));
    return input;
}

struct trial {
    kiln_formula *formula;
    kiln_array *a, *b;
};

static kiln_status apply(const struct trial *trial, kiln_array **result)
{
    size_t count = 1;
    kiln_status status = kiln_formula_apply(
        trial->formula, KILN_BINDINGS(KILN_BIND("a", trial->a), KILN_BIND("b", trial->b)), result,
        &count);
    return status == KILN_OK ? kiln_eval(*result) : status;
}

static void evaluate(void *trial)
{
    kiln_array *result;
    require(apply(trial, &result));
}

/* Returns what is wrong with the fused result, or NULL. */
static const char *compare_with_unfused(const struct trial *trial, kiln_array *fused)
{
    kiln_array *unfused;
    kiln_set_fusion(false);
    kiln_status status = apply(trial, &unfused);
    kiln_set_fusion(true);
    if (status != KILN_OK)
        return kiln_last_error();

    kiln_array *ours = kiln_astype(kiln_reshape(fused, KILN_SHAPE(-1)), F32);
    kiln_array *theirs = kiln_astype(kiln_reshape(unfused, KILN_SHAPE(-1)), F32);
    double error, scale;
    if (kiln_to_double(kiln_max(kiln_abs(kiln_subtract(ours, theirs))), &error) != KILN_OK ||
        kiln_to_double(kiln_max(kiln_abs(theirs)), &scale) != KILN_OK)
        return kiln_last_error();
    double tolerance = kiln_dtype_of(fused) == F16 ? 2e-3 : 1e-5;
    return error <= tolerance * scale ? NULL : "the fused and the unfused result differ";
}

/* Evaluates once, and adds the result's size to `*bytes`. Returns what went wrong, or NULL. */
static const char *try_once(const struct trial *trial, double *bytes)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *result;
    const char *fault = NULL;
    if (apply(trial, &result) == KILN_OK && kiln_wait(result) == KILN_OK) {
        *bytes += bytes_of(result);
        fault = options.fused_only ? NULL : compare_with_unfused(trial, result);
    } else {
        fault = kiln_last_error();
    }
    kiln_scope_close(scope);
    return fault;
}

static bool fits_device(kiln_list shape, kiln_dtype dtype)
{
    const kiln_device_info *device = kiln_get_device_info(NULL);
    int64_t bytes = size_of(shape) * (int64_t)kiln_dtype_size(dtype);
    return (dtype != F64 || device->has_float64) && bytes <= device->max_buffer_bytes &&
           bytes <= device->memory_bytes / 8 && (!options.quick || bytes <= 16 * options.n);
}

struct tally {
    int wrong, slow, large;
};

static void run_case(const struct sweep_case *row, double bandwidth, struct tally *tally)
{
    int64_t elements = options.n * 4 / (int64_t)kiln_dtype_size(row->dtype);
    int64_t fill = (int64_t)fmax(3, (double)elements / (double)size_of(shape_of(row->a, 1)));
    if (!fits_device(shape_of(row->a, fill), row->dtype)) {
        printf("%s is left out: it does not fit this device or this run\n", row->name);
        return;
    }

    kiln_scope scope = kiln_scope_open();
    struct trial trial = {.a = make_input(shape_of(row->a, fill), row->dtype, 1)};
    trial.b = row->b[0] ? make_input(shape_of(row->b, fill), row->dtype, 2) : trial.a;
    require(kiln_formula_parse(row->formula, &trial.formula));

    double bytes = bytes_of(trial.a) + (row->b[0] ? bytes_of(trial.b) : 0);
    const char *fault = try_once(&trial, &bytes);
    bool wrong = fault != NULL;
    if (wrong)
        fprintf(stderr, "%s: %s\n", row->name, fault);
    double launches = wrong ? NAN : (double)measure_footprint(evaluate, &trial).launches;
    double seconds = wrong ? NAN : time_batches(evaluate, &trial).median;
    kiln_formula_free(trial.formula);
    kiln_scope_close(scope);
    require(kiln_trim_memory(NULL));

    double share = bytes / seconds / bandwidth;
    bool slow = bytes > LARGE_BYTES && share < LEAST_SHARE;
    REPORT_ROW(TEXT("name", row->name), NUMBER("MB", bytes / 1e6), NUMBER("us", seconds * 1e6),
               WHOLE("launches", launches), NUMBER("GB/s", bytes / seconds / 1e9),
               NUMBER("% of copy", 100 * share),
               TEXT("flag", wrong ? "WRONG" : (slow ? "SLOW" : "")));
    tally->wrong += wrong;
    tally->slow += slow;
    tally->large += bytes > LARGE_BYTES;
}

bool run_sweep(void)
{
    double bandwidth = copy_bandwidth();
    report_table("sweep");
    struct tally tally = {0};
    for (size_t i = 0; i < COUNT(cases); i++) {
        if (is_chosen(cases[i].name))
            run_case(&cases[i], bandwidth, &tally);
    }
    printf("%d of %d cases over %.0f MB are under %.0f%% of the copy bandwidth.\n", tally.slow,
           tally.large, LARGE_BYTES / 1e6, 100 * LEAST_SHARE);
    return tally.wrong == 0;
}
