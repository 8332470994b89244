/* Sorts, sparse products, matrix products, scatters and filters. bench/peers/routines.py poses the
 * same problems to other libraries. CLBlast, if it is installed, is timed here, on Kiln's own
 * queue. */
#include "bench/driver.h"
#include "bench/workloads.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>

enum {
    SAMPLES = 2000,
    ROW_LENGTH = 1024,
    SHORT_ROW_LENGTH = 16,
    ENTRIES_PER_ROW = 32,
    STENCIL_POINTS = 5,
    BINS = 1024,
    SMALL_WINDOW = 5,
    LARGE_WINDOW = 15,
};

static const double SUMMING = 1e-4;

static struct results one(kiln_array *result)
{
    return (struct results){{result}};
}

/* ---- Sorts ---- */

static struct results sort(const struct problem *p)
{
    return one(kiln_sort(p->inputs[0]));
}

static struct results sort_rows(const struct problem *p)
{
    return one(kiln_sort(kiln_reshape(p->inputs[0], KILN_SHAPE(-1, ROW_LENGTH))));
}

static struct results sort_short_rows(const struct problem *p)
{
    return one(kiln_sort(kiln_reshape(p->inputs[0], KILN_SHAPE(-1, SHORT_ROW_LENGTH))));
}

/* Each row must be in order, and keep the sum of a hash of its values. */
static double check_sorted_rows(const struct problem *p, const float *sorted, int64_t length)
{
    for (int64_t first = 0; first < p->n; first += length) {
        uint64_t difference = 0;
        for (int64_t i = first; i < first + length; i++) {
            const uint64_t before = (uint64_t)(p->host[0][i] * 0x1p24F);
            const uint64_t after = (uint64_t)(sorted[i] * 0x1p24F);
            difference += before * before * before - after * after * after;
            if (i > first && !(sorted[i - 1] <= sorted[i]))
                return INFINITY;
        }
        if (difference != 0)
            return INFINITY;
    }
    return 0;
}

static double check_sort(const struct problem *p, struct values values)
{
    return check_sorted_rows(p, values.of[0], p->n);
}

static double check_sort_rows(const struct problem *p, struct values values)
{
    return check_sorted_rows(p, values.of[0], ROW_LENGTH);
}

static double check_sort_short_rows(const struct problem *p, struct values values)
{
    return check_sorted_rows(p, values.of[0], SHORT_ROW_LENGTH);
}

static struct results argsort_and_take(const struct problem *p)
{
    return one(kiln_take(p->inputs[0], kiln_argsort(p->inputs[0])));
}

/* ---- Sparse matrices times vectors. Values are input 0, and the vector is input 1. ---- */

/* A choice among `count`, made by an input's value. */
static int64_t chosen_by(float value, int64_t count)
{
    return (int64_t)((value - 0.5) * (double)count);
}

struct pattern {
    int64_t rows;
    int64_t row_length;
    int64_t (*column)(const struct problem *p, int64_t rows, int64_t entry);
};

static int64_t random_column(const struct problem *p, int64_t rows, int64_t entry)
{
    return chosen_by(p->host[2][entry], rows);
}

/* The five-point stencil on a square grid that wraps round. */
static int64_t stencil_column(const struct problem *p, int64_t rows, int64_t entry)
{
    const int64_t side = p->r / 4;
    const int64_t offsets[STENCIL_POINTS] = {-side, -1, 0, 1, side};
    return (entry / STENCIL_POINTS + offsets[entry % STENCIL_POINTS] + rows) % rows;
}

static struct pattern random_pattern(const struct problem *p)
{
    return (struct pattern){p->n / ENTRIES_PER_ROW, ENTRIES_PER_ROW, random_column};
}

static struct pattern stencil_pattern(const struct problem *p)
{
    return (struct pattern){p->n / 16, STENCIL_POINTS, stencil_column};
}

static void prepare_sparse(struct problem *p, struct pattern pattern)
{
    const int64_t entries = pattern.rows * pattern.row_length;
    int32_t *columns = allocate((size_t)entries * sizeof *columns);
    for (int64_t entry = 0; entry < entries; entry++)
        columns[entry] = (int32_t)pattern.column(p, pattern.rows, entry);
    p->inputs[0] = kiln_from_host(p->host[0], KILN_FLOAT32, KILN_SHAPE(entries));
    p->inputs[1] = kiln_from_host(p->host[1], KILN_FLOAT32, KILN_SHAPE(pattern.rows));
    p->inputs[2] = kiln_from_host(columns, KILN_INT32, KILN_SHAPE(entries));
    p->inputs[3] = kiln_arange(0, entries + 1, pattern.row_length, .dtype = KILN_INT32);
    free(columns);
}

static double check_sparse(const struct problem *p, const float *result, struct pattern pattern)
{
    double worst = 0;
    for (int64_t row = 0; row < pattern.rows; row = next_sample(row, pattern.rows, SAMPLES)) {
        double sum = 0;
        for (int64_t i = row * pattern.row_length; i < (row + 1) * pattern.row_length; i++)
            sum += (double)p->host[0][i] * p->host[1][pattern.column(p, pattern.rows, i)];
        worst = miss(worst, result[row], sum, SUMMING);
    }
    return worst;
}

static struct results sparse_times_vector(const struct problem *p)
{
    const int64_t rows = kiln_size(p->inputs[1]);
    const kiln_sparse matrix =
        kiln_csr(p->inputs[0], p->inputs[2], p->inputs[3], KILN_SHAPE(rows, rows));
    return one(kiln_sparse_matmul(matrix, p->inputs[1]));
}

static void prepare_random(struct problem *p)
{
    prepare_sparse(p, random_pattern(p));
}

static double check_random(const struct problem *p, struct values values)
{
    return check_sparse(p, values.of[0], random_pattern(p));
}

static void prepare_stencil(struct problem *p)
{
    prepare_sparse(p, stencil_pattern(p));
}

static double check_stencil(const struct problem *p, struct values values)
{
    return check_sparse(p, values.of[0], stencil_pattern(p));
}

/* ---- Matrix products: 4096 square on a GPU, and 2048 on a CPU ---- */

static int64_t matrix_side(const struct problem *p)
{
    return p->r / 2;
}

static void prepare_matmul(struct problem *p)
{
    for (int i = 0; i < 2; i++)
        p->inputs[i] =
            kiln_from_host(p->host[i], KILN_FLOAT32, KILN_SHAPE(matrix_side(p), matrix_side(p)));
}

static struct results matmul(const struct problem *p)
{
    return one(kiln_matmul(p->inputs[0], p->inputs[1]));
}

static double check_matmul(const struct problem *p, struct values values)
{
    const int64_t side = matrix_side(p);
    double worst = 0;
    for (int64_t i = 0; i < side * side; i = next_sample(i, side * side, SAMPLES)) {
        double sum = 0;
        for (int64_t k = 0; k < side; k++)
            sum += (double)p->host[0][i / side * side + k] * p->host[1][k * side + i % side];
        worst = miss(worst, values.of[0][i], sum, SUMMING);
    }
    return worst;
}

typedef int clblast_sgemm(int layout, int a_order, int b_order, size_t m, size_t n, size_t k,
                          float alpha, cl_mem a, size_t a_offset, size_t a_stride, cl_mem b,
                          size_t b_offset, size_t b_stride, float beta, cl_mem c, size_t c_offset,
                          size_t c_stride, cl_command_queue *queue, cl_event *event);

struct clblast_call {
    clblast_sgemm *sgemm;
    size_t side;
    cl_mem a, b, c;
};

static void call_clblast(void *context)
{
    enum {
        ROW_MAJOR = 101,
        AS_IT_IS = 111
    };
    const struct clblast_call *call = context;
    const size_t side = call->side;
    cl_command_queue queue = driver_queue();
    require_driver(call->sgemm(ROW_MAJOR, AS_IT_IS, AS_IT_IS, side, side, side, 1, call->a, 0, side,
                               call->b, 0, side, 0, call->c, 0, side, &queue, NULL));
}

/* NaN without CLBlast. Its result is checked as Kiln's is. */
static double time_clblast(const struct problem *p)
{
    void *library = has_driver() ? dlopen("libclblast.so.1", RTLD_NOW) : NULL;
    if (!library)
        return NAN;
    const size_t side = (size_t)matrix_side(p);
    const size_t bytes = side * side * sizeof(float);
    struct clblast_call call = {(clblast_sgemm *)dlsym(library, "CLBlastSgemm"), side,
                                .c = driver_buffer(bytes)};
    require(kiln_get_opencl_buffer(p->inputs[0], &call.a));
    require(kiln_get_opencl_buffer(p->inputs[1], &call.b));

    float *result = allocate(bytes);
    call_clblast(&call);
    require_driver(
        clEnqueueReadBuffer(driver_queue(), call.c, CL_TRUE, 0, bytes, result, 0, NULL, NULL));
    if (check_matmul(p, (struct values){{result}}) > 1)
        fail("CLBlast's product is wrong");
    free(result);

    const double seconds = time_batches(call_clblast, &call).median;
    clReleaseMemObject(call.c);
    return seconds;
}

/* ---- Scatters: input 1 holds the bins that the third shared input chooses ---- */

static void prepare_bins(struct problem *p)
{
    kiln_array *choices = kiln_from_host(p->host[2], KILN_FLOAT32, KILN_SHAPE(p->n));
    p->inputs[1] = kiln_astype(kiln_multiply(kiln_subtract(choices, 0.5), BINS), KILN_INT32);
}

static struct results bincount(const struct problem *p)
{
    return one(kiln_bincount(p->inputs[1], .length = BINS));
}

static struct results scatter_add(const struct problem *p)
{
    kiln_array *zeros = kiln_zeros(KILN_SHAPE(BINS), .dtype = KILN_FLOAT32);
    return one(kiln_scatter_add(zeros, p->inputs[1], p->inputs[0]));
}

static double check_bins(const struct problem *p, const float *result, const float *weights)
{
    double sums[BINS] = {0};
    for (int64_t i = 0; i < p->n; i++)
        sums[chosen_by(p->host[2][i], BINS)] += weights ? weights[i] : 1;
    double worst = 0;
    for (int bin = 0; bin < BINS; bin++)
        worst = miss(worst, result[bin], sums[bin], weights ? SUMMING : 1e-9);
    return worst;
}

static double check_bincount(const struct problem *p, struct values values)
{
    return check_bins(p, values.of[0], NULL);
}

static double check_scatter_add(const struct problem *p, struct values values)
{
    return check_bins(p, values.of[0], p->host[0]);
}

/* ---- Filters of a square image, wherever their window lies inside it. Weights are input 1. ----
 */

static struct results correlate_square(const struct problem *p, int side)
{
    kiln_array *weights = kiln_slice(p->inputs[1], KILN_RANGE(0, side), KILN_RANGE(0, side));
    return one(kiln_correlate(p->inputs[0], weights, .mode = KILN_CONVOLVE_VALID));
}

static struct results correlate_small(const struct problem *p)
{
    return correlate_square(p, SMALL_WINDOW);
}

static struct results correlate_large(const struct problem *p)
{
    return correlate_square(p, LARGE_WINDOW);
}

static struct results dilate(const struct problem *p)
{
    const kiln_list window = KILN_SHAPE(SMALL_WINDOW, SMALL_WINDOW);
    return one(kiln_max(kiln_sliding_window_view(p->inputs[0], window), KILN_AXES(2, 3)));
}

static struct results box_mean(const struct problem *p)
{
    const kiln_list window = KILN_SHAPE(LARGE_WINDOW, LARGE_WINDOW);
    return one(kiln_mean(kiln_sliding_window_view(p->inputs[0], window), KILN_AXES(2, 3)));
}

typedef double window_step(double total, double cell, double weight);

static double add_product(double total, double cell, double weight)
{
    return total + cell * weight;
}

static double keep_greatest(double total, double cell, double weight)
{
    (void)weight;
    return fmax(total, cell);
}

static double add_share(double total, double cell, double weight)
{
    (void)weight;
    return total + cell / (LARGE_WINDOW * LARGE_WINDOW);
}

static double check_windows(const struct problem *p, const float *result, int side,
                            window_step *step)
{
    const int64_t length = p->r - side + 1;
    double worst = 0;
    for (int64_t i = 0; i < length * length; i = next_sample(i, length * length, SAMPLES)) {
        const float *corner = &p->host[0][i / length * p->r + i % length];
        double total = 0;
        for (int tap = 0; tap < side * side; tap++) {
            const int64_t place = tap / side * p->r + tap % side;
            total = step(total, corner[place], p->host[1][place]);
        }
        worst = miss(worst, result[i], total, SUMMING);
    }
    return worst;
}

static double check_correlate_small(const struct problem *p, struct values values)
{
    return check_windows(p, values.of[0], SMALL_WINDOW, add_product);
}

static double check_correlate_large(const struct problem *p, struct values values)
{
    return check_windows(p, values.of[0], LARGE_WINDOW, add_product);
}

static double check_dilate(const struct problem *p, struct values values)
{
    return check_windows(p, values.of[0], SMALL_WINDOW, keep_greatest);
}

static double check_box_mean(const struct problem *p, struct values values)
{
    return check_windows(p, values.of[0], LARGE_WINDOW, add_share);
}

/* ---- The mode ---- */

static const struct workload routines[] = {
    {"sort", VECTORS, 1, .build = sort, .check = check_sort},
    {"argsort_and_take", VECTORS, 1, .build = argsort_and_take, .check = check_sort},
    {"sort_rows", VECTORS, 1, .build = sort_rows, .check = check_sort_rows},
    {"sort_short_rows", VECTORS, 1, .build = sort_short_rows, .check = check_sort_short_rows},
    {"sparse_random", .build = sparse_times_vector, .check = check_random,
     .prepare = prepare_random},
    {"sparse_stencil", .build = sparse_times_vector, .check = check_stencil,
     .prepare = prepare_stencil},
    {"matmul", .build = matmul, .check = check_matmul, .prepare = prepare_matmul},
    {"bincount", .build = bincount, .check = check_bincount, .prepare = prepare_bins},
    {"scatter_add", VECTORS, 1, .build = scatter_add, .check = check_scatter_add,
     .prepare = prepare_bins},
    {"correlate_5x5", MATRICES, 2, .build = correlate_small, .check = check_correlate_small},
    {"correlate_15x15", MATRICES, 2, .build = correlate_large, .check = check_correlate_large},
    {"dilate_5x5", MATRICES, 1, .build = dilate, .check = check_dilate},
    {"box_mean_15x15", MATRICES, 1, .build = box_mean, .check = check_box_mean},
};

static bool run_routine(const struct workload *routine)
{
    const kiln_scope scope = kiln_scope_open();
    struct trial trial = {routine, pose_problem(routine)};
    const bool right = are_right(routine, &trial.problem, routine->build(&trial.problem));
    const struct footprint footprint = measure_footprint(evaluate_trial, &trial);
    const struct timing timing = time_batches(evaluate_trial, &trial);
    const double clblast = routine->build == matmul ? time_clblast(&trial.problem) : NAN;
    kiln_scope_close(scope);
    require(kiln_trim_memory(NULL));

    REPORT_ROW(TEXT("name", routine->name), NUMBER("us", timing.median * 1e6),
               NUMBER("p10", timing.p10 * 1e6), NUMBER("p90", timing.p90 * 1e6),
               WHOLE("launches", footprint.launches), NUMBER("CLBlast us", clblast * 1e6),
               TEXT("check", right ? "ok" : "WRONG"));
    return right;
}

bool run_routines(void)
{
    report_table("routines");
    bool right = true;
    for (size_t i = 0; i < COUNT(routines); i++) {
        if (is_chosen(routines[i].name))
            right &= run_routine(&routines[i]);
    }
    return right;
}
