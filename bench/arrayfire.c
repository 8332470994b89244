/* The workloads again, through ArrayFire's ABI, beside Kiln's own API.
 *
 * They are written as ArrayFire's bindings would issue them: a number is a constant array of full
 * size, and a reduction is tiled to broadcast it. The memory is the same, so dimension 0 is a row.
 */
#include "frontends/arrayfire/arrayfire.h"
#include "bench/workloads.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_HANDLES = 256
};

static af_array handles[MOST_HANDLES];
static int handle_count;

static void require_af(af_err code)
{
    if (code == AF_SUCCESS)
        return;
    char *cause;
    af_get_last_error(&cause, NULL);
    fail(cause);
}

static af_array *next_handle(void)
{
    if (handle_count == MOST_HANDLES)
        fail("a workload holds too many arrays");
    return &handles[handle_count++];
}

static void release_down_to(int count)
{
    while (handle_count > count)
        af_release_array(handles[--handle_count]);
}

/* The array that a call makes, held until release_down_to(). */
#define MAKE(function, ...)                                                                        \
    __extension__({                                                                                \
        af_array *made = next_handle();                                                            \
        require_af(function(made, __VA_ARGS__));                                                   \
        *made;                                                                                     \
    })

static af_array binary(af_err (*function)(af_array *, af_array, af_array, bool), af_array a,
                       af_array b)
{
    return MAKE(function, a, b, false);
}

static af_array unary(af_err (*function)(af_array *, af_array), af_array x)
{
    return MAKE(function, x);
}

static af_array constant_like(af_array model, double value)
{
    dim_t dims[AF_MAX_DIMS];
    require_af(af_get_dims(&dims[0], &dims[1], &dims[2], &dims[3], model));
    return MAKE(af_constant, value, AF_MAX_DIMS, dims, AF_F32);
}

static af_array times(af_array x, double factor)
{
    return binary(af_mul, x, constant_like(x, factor));
}

static af_array plus(af_array x, double term)
{
    return binary(af_add, x, constant_like(x, term));
}

static af_array across_rows(af_array reduced)
{
    return MAKE(af_tile, reduced, (unsigned)options.r, 1, 1, 1);
}

/* ---- The workloads. Each fills `out` from `in`. ---- */

static void triad(const af_array *in, af_array *out)
{
    out[0] = binary(af_add, times(in[0], 2), in[1]);
}

static af_array times_normal_cdf(af_array factor, af_array x)
{
    return binary(af_mul, times(factor, 0.5), plus(unary(af_erf, times(x, 0.70710678)), 1));
}

static void black_scholes(const af_array *in, af_array *out)
{
    af_array spot = in[0], strike = in[1], time = in[2];
    af_array spread = times(unary(af_sqrt, time), 0.3);
    af_array drift =
        binary(af_add, unary(af_log, binary(af_div, spot, strike)), times(time, 0.065));
    af_array d1 = binary(af_div, drift, spread), d2 = binary(af_sub, d1, spread);
    af_array discounted = binary(af_mul, strike, unary(af_exp, times(time, -0.02)));
    out[0] = binary(af_sub, times_normal_cdf(spot, d1), times_normal_cdf(discounted, d2));
    out[1] = binary(af_add, binary(af_sub, out[0], spot), discounted);
}

static void offset_diff(const af_array *in, af_array *out)
{
    af_array later = MAKE(af_index, in[0], 1, &(af_seq){1, -1, 1});
    out[0] = binary(af_sub, later, MAKE(af_index, in[1], 1, &(af_seq){0, -2, 1}));
}

static void stencil(const af_array *in, af_array *out)
{
    const af_seq inner = {1, -2, 1}, before = {0, -3, 1}, after = {2, -1, 1};
    const af_seq parts[][2] = {{inner, before}, {inner, after}, {before, inner}, {after, inner}};
    af_array sum = MAKE(af_index, in[0], 2, (af_seq[]){inner, inner});
    for (size_t i = 0; i < COUNT(parts); i++)
        sum = binary(af_add, sum, MAKE(af_index, in[0], 2, parts[i]));
    out[0] = times(sum, 0.2);
}

static af_array laplacian(af_array a)
{
    const int shifts[][2] = {{0, -1}, {1, 0}, {-1, 0}};
    af_array sum = MAKE(af_shift, a, 0, 1, 0, 0);
    for (size_t i = 0; i < COUNT(shifts); i++)
        sum = binary(af_add, sum, MAKE(af_shift, a, shifts[i][0], shifts[i][1], 0, 0));
    return binary(af_sub, sum, times(a, 4));
}

static void roll_laplace(const af_array *in, af_array *out)
{
    out[0] = laplacian(in[0]);
}

static void heat_8_steps(const af_array *in, af_array *out)
{
    out[0] = in[0];
    for (int step = 0; step < 8; step++)
        out[0] = binary(af_add, out[0], times(laplacian(out[0]), 0.1));
}

static void transpose_add(const af_array *in, af_array *out)
{
    out[0] = binary(af_add, in[0], MAKE(af_transpose, in[1], false));
}

static void distance(const af_array *in, af_array *out)
{
    af_array d = binary(af_sub, in[0], in[1]);
    out[0] = MAKE(af_sum, binary(af_mul, d, d), 0);
}

static void column_sum(const af_array *in, af_array *out)
{
    out[0] = MAKE(af_sum, binary(af_mul, in[0], in[0]), 1);
}

static void softmax(const af_array *in, af_array *out)
{
    af_array e = unary(af_exp, binary(af_sub, in[0], across_rows(MAKE(af_max, in[0], 0))));
    out[0] = binary(af_div, e, across_rows(MAKE(af_sum, e, 0)));
}

static void layer_norm(const af_array *in, af_array *out)
{
    af_array d = binary(af_sub, in[0], across_rows(MAKE(af_mean, in[0], 0)));
    af_array variance = MAKE(af_mean, binary(af_mul, d, d), 0);
    out[0] = binary(af_div, d, across_rows(unary(af_sqrt, plus(variance, 1e-5))));
}

static void scan(const af_array *in, af_array *out)
{
    out[0] = MAKE(af_accum, binary(af_mul, in[0], in[1]), 0);
}

static void column_scan(const af_array *in, af_array *out)
{
    out[0] = MAKE(af_accum, in[0], 1);
}

typedef void translation(const af_array *in, af_array *out);

static translation *translation_of(const char *name)
{
    static const struct {
        const char *name;
        translation *build;
    } translations[] = {
        {"triad", triad},
        {"black_scholes", black_scholes},
        {"offset_diff", offset_diff},
        {"stencil", stencil},
        {"roll_laplace", roll_laplace},
        {"transpose_add", transpose_add},
        {"distance", distance},
        {"column_sum", column_sum},
        {"softmax", softmax},
        {"layer_norm", layer_norm},
        {"scan", scan},
        {"column_scan", column_scan},
        {"heat_8_steps", heat_8_steps},
        {"tiny", triad},
    };
    for (size_t i = 0; i < COUNT(translations); i++) {
        if (strcmp(translations[i].name, name) == 0)
            return translations[i].build;
    }
    return NULL;
}

/* ---- The comparison ---- */

struct comparison {
    struct trial own;
    translation *build;
    af_array inputs[SHARED_INPUTS];
};

static int build_and_queue(const struct comparison *comparison, af_array results[MOST_RESULTS])
{
    comparison->build(comparison->inputs, results);
    int count = results[1] ? 2 : 1;
    require_af(af_eval_multiple(count, results));
    return count;
}

static void evaluate_through_layer(void *comparison)
{
    int held = handle_count;
    build_and_queue(comparison, (af_array[MOST_RESULTS]){0});
    release_down_to(held);
}

static bool is_right_through_layer(const struct comparison *comparison)
{
    int held = handle_count;
    af_array results[MOST_RESULTS] = {0};
    float *host[MOST_RESULTS] = {0};
    int count = build_and_queue(comparison, results);
    for (int i = 0; i < count; i++) {
        host[i] = allocate((size_t)comparison->own.problem.n * sizeof(float));
        require_af(af_get_data_ptr(host[i], results[i]));
    }
    release_down_to(held);
    struct values values = {{host[0], host[1]}};
    bool right = comparison->own.workload->check(&comparison->own.problem, values) <= 1;
    free(host[0]);
    free(host[1]);
    return right;
}

static bool compare(const struct workload *workload, translation *build)
{
    kiln_scope scope = kiln_scope_open();
    struct comparison comparison = {.own = {workload, pose_problem(workload)}, .build = build};
    const struct problem *problem = &comparison.own.problem;
    const dim_t vector[] = {problem->n, 1}, matrix[] = {problem->r, problem->r};
    for (int i = 0; i < workload->input_count; i++) {
        comparison.inputs[i] = MAKE(af_create_array, problem->host[i], 2,
                                    workload->layout == MATRICES ? matrix : vector, AF_F32);
    }

    bool right = is_right_through_layer(&comparison);
    int64_t own_launches = measure_footprint(evaluate_trial, &comparison.own).launches;
    int64_t launches = measure_footprint(evaluate_through_layer, &comparison).launches;
    double own_seconds = time_batches(evaluate_trial, &comparison.own).median;
    double seconds = time_batches(evaluate_through_layer, &comparison).median;
    release_down_to(0);
    kiln_scope_close(scope);

    REPORT_ROW(TEXT("name", workload->name), NUMBER("own API us", own_seconds * 1e6),
               NUMBER("ArrayFire ABI us", seconds * 1e6), NUMBER("ratio", seconds / own_seconds),
               WHOLE("own launches", own_launches), WHOLE("ABI launches", launches),
               TEXT("check", !right ? "WRONG" : (launches > own_launches ? "LAUNCHES" : "ok")));
    return right && launches <= own_launches;
}

bool run_arrayfire(void)
{
    require_af(af_init());
    report_table("arrayfire");
    bool right = true;
    for (size_t i = 0; i < workload_count; i++) {
        translation *build = translation_of(workloads[i].name);
        if (build && is_chosen(workloads[i].name))
            right &= compare(&workloads[i], build);
    }
    return right;
}
