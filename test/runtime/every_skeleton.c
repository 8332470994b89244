/* Builds and launches a small kernel of every skeleton, for drivers and checkers that judge the
 * kernels themselves. It reads no value, so it also runs on a simulated GPU that computes nothing.
 * KILN_LOG=launch shows what ran. */
#include "support/integers.h"

#include <kiln/kiln.h>
#include <stdio.h>
#include <stdlib.h>

#define TIME_STEP "a = roll(a, 1, 0) + roll(a, -1, 0) + roll(a, 1, 1) + roll(a, -1, 1) + a; "
#define MIRRORED_STEP                                                                              \
    "p = pad(a, 1, mode='reflect'); a = p[2:, 2:] + p[:-2, :-2] + p[2:, :-2] + a; "
#define PADDED_STEP "p = pad(a, 1); a = p[2:, 2:] + p[:-2, :-2] + p[2:, :-2] + p[:-2, 2:]; "

/* `m` is 37 x 70 and `v` has 20011 elements, both float32. `i` has 300 int32 indices below 37. */
static const char *const formulas[] = {
    "exp(v[1:200]) * sin(v[:199]) + 2",
    "astype(astype(m, float16) * 3, uint8) // 7",
    "abs(m[:3] * 1j + 1)",
    "random_normal(100, seed=1)",
    "m[:, :37].T + m[:, 33:]",
    "take(m, i[:5], axis=0)",
    "m[3:9, ::2] = 0; m",
    ("a = reshape(v[:19200], (120, 160)); " TIME_STEP TIME_STEP TIME_STEP "a"),
    ("a = reshape(v[:19200], (120, 160)); " MIRRORED_STEP MIRRORED_STEP MIRRORED_STEP "a"),
    ("a = reshape(v[:19200], (120, 160)); " PADDED_STEP PADDED_STEP PADDED_STEP "a"),
    ("a = eval(v[:1571, None] + v[:21]); " PADDED_STEP "a"),
    "m[2:, 1:] + m[:-2, 1:] + m[1:-1, :-1]",
    "permute_dims(reshape(v[:1200], (20, 20, 3)), (1, 0, 2)) + 1",
    "b = eval(astype(m * 200, uint8)); b.T + 1",
    "b = eval(astype(v[:3417] * 200, uint8)); reshape(b, (201, 17)).T",
    /* Whole blocks: Oclgrind counts all of one as unset if it reaches past the array's end. */
    "b = eval(astype(m[:32] * 200, uint8)); b[:, 1:]",
    "b = eval(astype(v[:2400] * 200, int16)); reshape(b, (800, 3)).T",
    "w = eval(m[:5, :1] + v[:17477]); stack((w, w + 1, w * w), axis=2)",
    "v[:515, None] * v[:516] + v[4:520]",
    "sum(v)",
    "argmax(m, axis=1)",
    "sum(m, axis=0)",
    "e = exp(m - max(m, axis=1, keepdims=True)); e / sum(e, axis=1, keepdims=True)",
    "p = broadcast_to(v[:, None], (20011, 7)); p - sum(p * m[0, :7], axis=1, keepdims=True)",
    "cumulative_sum(v)",
    "cumulative_max(m, axis=0)",
    "b = eval(astype(v[:16896] * 200, uint8)); cumulative_max(reshape(b, (528, 32)).T, axis=1)",
    "cumulative_sum(m, axis=1, keys=astype(m * 3, int32))",
    "sort(m, axis=1)",
    "argsort(astype(v[:9001] * 200, uint8))",
    "searchsorted(arange(50, dtype=float32), v[:100])",
    "convolve(reshape(v[:12000], (40, 300)), m[:3, :4], 'same')",
    "correlate(v[:5000], v[:11])",
    "m[:9] @ m[:11].T",
    "m[:, :20] @ m[:20]",
    "m[:, :9] @ m[:9, :21]",
    "sparse_matmul(csr(v[:300], i, arange(31, dtype=int32) * 10, (30, 37)), v[:37])",
    "scatter_add(v[:37], i, v[:300])",
    "bincount(i, length=37)",
    "bincount(i, length=100000)",
    "r = v[:37]; r[i] = v[:300]; r",
};

static bool launched(const char *what, kiln_array *result)
{
    const int64_t before = kiln_get_statistics().launches;
    if (kiln_wait(result) != KILN_OK)
        fprintf(stderr, "%s: %s\n", what, kiln_last_error());
    else if (kiln_get_statistics().launches == before)
        fprintf(stderr, "%s: nothing was launched\n", what);
    else
        return true;
    return false;
}

static bool transposes_in_place(void)
{
    kiln_array *square = NULL;
    const kiln_scope scope = kiln_scope_open();
    kiln_set(&square, kiln_reshape(kiln_arange(0, 40 * 40, 1), KILN_SHAPE(40, 40)));
    kiln_scope_close(scope);
    const bool passed = kiln_eval(square) == KILN_OK &&
                        kiln_transpose_in_place(&square) == KILN_OK && kiln_wait(square) == KILN_OK;
    if (!passed)
        fprintf(stderr, "kiln_transpose_in_place: %s\n", kiln_last_error());
    kiln_release(square);
    return passed;
}

int main(void)
{
    static float values[20011];
    static int32_t indices[300];
    for (size_t k = 0; k < COUNT_OF(values); k++)
        values[k] = (float)(k * 7919 % 1000) / 1000;
    for (size_t k = 0; k < COUNT_OF(indices); k++)
        indices[k] = (int32_t)(k * 11 % 37);

    const kiln_scope scope = kiln_scope_open();
    kiln_array *m = kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(37, 70));
    kiln_array *v = kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(COUNT_OF(values)));
    kiln_array *i = kiln_from_host(indices, KILN_INT32, KILN_SHAPE(COUNT_OF(indices)));
    int failures = !transposes_in_place();
    for (size_t k = 0; k < COUNT_OF(formulas); k++)
        failures += !launched(formulas[k], kiln_compute(formulas[k], KILN_BIND("m", m),
                                                        KILN_BIND("v", v), KILN_BIND("i", i)));
    kiln_scope_close(scope);

    const kiln_device_info *device = kiln_get_device_info(NULL);
    printf("%s: %d launches, %d failures\n", device ? device->name : "no device",
           (int)kiln_get_statistics().launches, failures);
    return failures == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
