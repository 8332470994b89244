/* The workloads of workloads.json. Each check computes in double, with plain loops. */
#include "bench/workloads.h"

#include <math.h>

#define SAMPLES 200000
#define ROUNDING 2e-6 /* a few float32 operations */
#define SUMMING 1e-5  /* long sums, and maths functions */

#define EACH_SAMPLE(i, count, samples)                                                             \
    for (int64_t i = 0; (i) < (count); (i) = next_sample(i, count, samples))

static struct results one(kiln_array *result)
{
    return (struct results){{result}};
}

/* ---- Elementwise ---- */

static struct results triad(const struct problem *p)
{
    return one(kiln_add(kiln_multiply(p->inputs[0], 2.0), p->inputs[1]));
}

static double check_triad(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n, SAMPLES)
        worst = miss(worst, values.of[0][i], p->host[0][i] * 2.0 + p->host[1][i], ROUNDING);
    return worst;
}

static kiln_array *times_normal_cdf(kiln_array *factor, kiln_array *x)
{
    return kiln_multiply(kiln_multiply(factor, 0.5),
                         kiln_add(1, kiln_erf(kiln_multiply(x, 0.70710678))));
}

static struct results black_scholes(const struct problem *p)
{
    kiln_array *spot = p->inputs[0], *strike = p->inputs[1], *time = p->inputs[2];
    kiln_array *spread = kiln_multiply(0.3, kiln_sqrt(time));
    kiln_array *drift = kiln_add(kiln_log(kiln_divide(spot, strike)), kiln_multiply(0.065, time));
    kiln_array *d1 = kiln_divide(drift, spread);
    kiln_array *d2 = kiln_subtract(d1, spread);
    kiln_array *discounted = kiln_multiply(strike, kiln_exp(kiln_multiply(-0.02, time)));
    kiln_array *call = kiln_subtract(times_normal_cdf(spot, d1), times_normal_cdf(discounted, d2));
    return (struct results){{call, kiln_add(kiln_subtract(call, spot), discounted)}};
}

static double check_black_scholes(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n, SAMPLES) {
        double spot = p->host[0][i], strike = p->host[1][i], time = p->host[2][i];
        double d1 = (log(spot / strike) + 0.065 * time) / (0.3 * sqrt(time));
        double d2 = d1 - 0.3 * sqrt(time);
        double discounted = strike * exp(-0.02 * time);
        double call = (spot * erfc(-d1 * M_SQRT1_2) - discounted * erfc(-d2 * M_SQRT1_2)) / 2;
        double put = (discounted * erfc(d2 * M_SQRT1_2) - spot * erfc(d1 * M_SQRT1_2)) / 2;
        worst = miss(worst, values.of[0][i], call, SUMMING);
        worst = miss(worst, values.of[1][i], put, SUMMING);
    }
    return worst;
}

/* ---- Views ---- */

static struct results offset_diff(const struct problem *p)
{
    return one(kiln_subtract(kiln_slice(p->inputs[0], KILN_FROM(1)),
                             kiln_slice(p->inputs[1], KILN_UNTIL(-1))));
}

static double check_offset_diff(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n - 1, SAMPLES)
        worst = miss(worst, values.of[0][i], (double)p->host[0][i + 1] - p->host[1][i], ROUNDING);
    return worst;
}

static struct results stencil(const struct problem *p)
{
    kiln_array *a = p->inputs[0];
    kiln_index inner = KILN_RANGE(1, -1), before = KILN_UNTIL(-2), after = KILN_FROM(2);
    kiln_array *sum = kiln_add(kiln_slice(a, inner, inner), kiln_slice(a, before, inner));
    sum = kiln_add(sum, kiln_slice(a, after, inner));
    sum = kiln_add(sum, kiln_slice(a, inner, before));
    sum = kiln_add(sum, kiln_slice(a, inner, after));
    return one(kiln_multiply(0.2, sum));
}

/* The first input, continued periodically. */
static double at(const struct problem *p, int64_t row, int64_t column)
{
    return p->host[0][(row + p->r) % p->r * p->r + (column + p->r) % p->r];
}

static double neighbours_at(const struct problem *p, int64_t row, int64_t column)
{
    return at(p, row - 1, column) + at(p, row + 1, column) + at(p, row, column - 1) +
           at(p, row, column + 1);
}

static double check_stencil(const struct problem *p, struct values values)
{
    int64_t side = p->r - 2;
    double worst = 0;
    EACH_SAMPLE (i, side * side, SAMPLES) {
        int64_t row = i / side + 1, column = i % side + 1;
        double expected = 0.2 * (at(p, row, column) + neighbours_at(p, row, column));
        worst = miss(worst, values.of[0][i], expected, ROUNDING);
    }
    return worst;
}

static kiln_array *laplacian(kiln_array *a)
{
    kiln_array *sum = kiln_add(kiln_roll(a, KILN_LIST(1), KILN_AXIS(0)),
                               kiln_roll(a, KILN_LIST(-1), KILN_AXIS(0)));
    sum = kiln_add(sum, kiln_roll(a, KILN_LIST(1), KILN_AXIS(1)));
    sum = kiln_add(sum, kiln_roll(a, KILN_LIST(-1), KILN_AXIS(1)));
    return kiln_subtract(sum, kiln_multiply(4, a));
}

static struct results roll_laplace(const struct problem *p)
{
    return one(laplacian(p->inputs[0]));
}

static double check_roll_laplace(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n, SAMPLES) {
        double expected = neighbours_at(p, i / p->r, i % p->r) - 4.0 * p->host[0][i];
        worst = miss(worst, values.of[0][i], expected, ROUNDING);
    }
    return worst;
}

static struct results transpose_add(const struct problem *p)
{
    return one(kiln_add(p->inputs[0], kiln_transpose(p->inputs[1])));
}

static double check_transpose_add(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n, SAMPLES) {
        double expected = (double)p->host[0][i] + p->host[1][i % p->r * p->r + i / p->r];
        worst = miss(worst, values.of[0][i], expected, ROUNDING);
    }
    return worst;
}

enum {
    HEAT_STEPS = 8,
    HEAT_PATCH = 2 * HEAT_STEPS + 1
};

static struct results heat_8_steps(const struct problem *p)
{
    kiln_array *u = p->inputs[0];
    for (int step = 0; step < HEAT_STEPS; step++)
        u = kiln_add(u, kiln_multiply(0.1, laplacian(u)));
    return one(u);
}

/* Steps the patch that one point depends on. It shrinks by one cell a side at each step. */
static double heat_at(const struct problem *p, int64_t row, int64_t column)
{
    double patches[2][HEAT_PATCH][HEAT_PATCH];
    for (int y = 0; y < HEAT_PATCH; y++) {
        for (int x = 0; x < HEAT_PATCH; x++)
            patches[0][y][x] = at(p, row + y - HEAT_STEPS, column + x - HEAT_STEPS);
    }
    for (int step = 1; step <= HEAT_STEPS; step++) {
        double(*u)[HEAT_PATCH] = patches[(step - 1) % 2];
        for (int y = step; y < HEAT_PATCH - step; y++) {
            for (int x = step; x < HEAT_PATCH - step; x++) {
                double neighbours = u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1];
                patches[step % 2][y][x] = 0.6 * u[y][x] + 0.1 * neighbours;
            }
        }
    }
    return patches[HEAT_STEPS % 2][HEAT_STEPS][HEAT_STEPS];
}

static double check_heat_8_steps(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (i, p->n, SAMPLES / 4)
        worst = miss(worst, values.of[0][i], heat_at(p, i / p->r, i % p->r), ROUNDING);
    return worst;
}

/* ---- Reductions ---- */

static struct results distance(const struct problem *p)
{
    kiln_array *d = kiln_subtract(p->inputs[0], p->inputs[1]);
    return one(kiln_sum(kiln_multiply(d, d)));
}

static double check_distance(const struct problem *p, struct values values)
{
    double sum = 0;
    for (int64_t i = 0; i < p->n; i++) {
        double d = (double)p->host[0][i] - p->host[1][i];
        sum += d * d;
    }
    return miss(0, values.of[0][0], sum, SUMMING);
}

static struct results column_sum(const struct problem *p)
{
    return one(kiln_sum(kiln_multiply(p->inputs[0], p->inputs[0]), KILN_AXIS(0)));
}

static double check_column_sum(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (column, p->r, 200) {
        double sum = 0;
        for (int64_t i = column; i < p->n; i += p->r)
            sum += (double)p->host[0][i] * p->host[0][i];
        worst = miss(worst, values.of[0][column], sum, SUMMING);
    }
    return worst;
}

static struct results softmax(const struct problem *p)
{
    kiln_array *a = p->inputs[0];
    kiln_array *e = kiln_exp(kiln_subtract(a, kiln_max(a, KILN_AXIS(1), .keepdims = true)));
    return one(kiln_divide(e, kiln_sum(e, KILN_AXIS(1), .keepdims = true)));
}

static double check_softmax(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (row, p->r, 200) {
        const float *a = p->host[0] + row * p->r, *result = values.of[0] + row * p->r;
        double sum = 0;
        for (int64_t i = 0; i < p->r; i++)
            sum += exp((double)a[i]);
        /* The results are tiny, so they are scaled up to where the tolerance is relative. */
        for (int64_t i = 0; i < p->r; i++)
            worst = miss(worst, result[i] * sum, exp((double)a[i]), SUMMING);
    }
    return worst;
}

static struct results layer_norm(const struct problem *p)
{
    kiln_array *a = p->inputs[0];
    kiln_array *d = kiln_subtract(a, kiln_mean(a, KILN_AXIS(1), .keepdims = true));
    kiln_array *variance = kiln_mean(kiln_multiply(d, d), KILN_AXIS(1), .keepdims = true);
    return one(kiln_divide(d, kiln_sqrt(kiln_add(variance, 1e-5))));
}

static double check_layer_norm(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (row, p->r, 200) {
        const float *a = p->host[0] + row * p->r, *result = values.of[0] + row * p->r;
        double sum = 0, squares = 0;
        for (int64_t i = 0; i < p->r; i++) {
            sum += a[i];
            squares += (double)a[i] * a[i];
        }
        double mean = sum / (double)p->r;
        double deviation = sqrt(squares / (double)p->r - mean * mean + 1e-5);
        for (int64_t i = 0; i < p->r; i++)
            worst = miss(worst, result[i], (a[i] - mean) / deviation, SUMMING);
    }
    return worst;
}

/* ---- Scans ---- */

static struct results scan(const struct problem *p)
{
    return one(kiln_cumulative_sum(kiln_multiply(p->inputs[0], p->inputs[1])));
}

static double check_scan(const struct problem *p, struct values values)
{
    double worst = 0, sum = 0;
    int64_t summed = 0;
    EACH_SAMPLE (i, p->n, SAMPLES) {
        for (; summed <= i; summed++)
            sum += (double)p->host[0][summed] * p->host[1][summed];
        worst = miss(worst, values.of[0][i], sum, SUMMING);
    }
    return worst;
}

static struct results column_scan(const struct problem *p)
{
    return one(kiln_cumulative_sum(p->inputs[0], KILN_AXIS(0)));
}

static double check_column_scan(const struct problem *p, struct values values)
{
    double worst = 0;
    EACH_SAMPLE (column, p->r, 200) {
        double sum = 0;
        for (int64_t i = column; i < p->n; i += p->r) {
            sum += p->host[0][i];
            worst = miss(worst, values.of[0][i], sum, SUMMING);
        }
    }
    return worst;
}

const struct workload workloads[] = {
    /* name, layout, inputs, bytes per element, most launches, build, check, prepare */
    {"triad", VECTORS, 2, 12, 1, triad, check_triad, NULL},
    {"black_scholes", VECTORS, 3, 20, 1, black_scholes, check_black_scholes, NULL},
    {"offset_diff", VECTORS, 2, 12, 1, offset_diff, check_offset_diff, NULL},
    {"stencil", MATRICES, 1, 8, 1, stencil, check_stencil, NULL},
    {"roll_laplace", MATRICES, 1, 8, 1, roll_laplace, check_roll_laplace, NULL},
    {"transpose_add", MATRICES, 2, 12, 1, transpose_add, check_transpose_add, NULL},
    {"distance", VECTORS, 2, 8, 2, distance, check_distance, NULL},
    {"column_sum", MATRICES, 1, 4, 2, column_sum, check_column_sum, NULL},
    {"softmax", MATRICES, 1, 8, 1, softmax, check_softmax, NULL},
    {"layer_norm", MATRICES, 1, 8, 1, layer_norm, check_layer_norm, NULL},
    {"scan", VECTORS, 2, 12, 3, scan, check_scan, NULL},
    {"column_scan", MATRICES, 1, 8, 3, column_scan, check_column_scan, NULL},
    {"heat_8_steps", MATRICES, 1, 8, 8, heat_8_steps, check_heat_8_steps, NULL},
    {"tiny", TINY_VECTORS, 2, 0, 1, triad, check_triad, NULL},
};

const size_t workload_count = COUNT(workloads);
