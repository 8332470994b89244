#include "bench/driver.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* bench/peers/worker.py times the peers by the same rules. */
#define GPU_BATCH_SECONDS 0.02
#define CPU_BATCH_SECONDS 0.1
#define LONGEST_BATCH 2000

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, int count, double share)
{
    double place = share * (count - 1);
    double below = sorted[(int)floor(place)], above = sorted[(int)ceil(place)];
    return below + (above - below) * (place - floor(place));
}

struct timing percentiles(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, compare_doubles);
    return (struct timing){quantile(values, count, 0.1), quantile(values, count, 0.5),
                           quantile(values, count, 0.9)};
}

static double time_batch(evaluation *evaluate, void *context, int count)
{
    double begin = now();
    for (int i = 0; i < count; i++) {
        kiln_scope scope = kiln_scope_open();
        evaluate(context);
        kiln_scope_close(scope);
    }
    require(kiln_synchronize(NULL));
    return (now() - begin) / count;
}

struct timing time_batches(evaluation *evaluate, void *context)
{
    double target = options.on_gpu ? GPU_BATCH_SECONDS : CPU_BATCH_SECONDS;
    if (options.quick)
        target /= 5;

    /* These batches warm up, and find how many evaluations fill one. */
    int count = 1;
    for (int i = 0; i < 2; i++)
        count = (int)fmax(1, fmin(LONGEST_BATCH, target / time_batch(evaluate, context, count)));

    double seconds[MOST_BATCHES];
    for (int i = 0; i < options.batches; i++)
        seconds[i] = time_batch(evaluate, context, count);
    return percentiles(seconds, options.batches);
}

struct footprint measure_footprint(evaluation *evaluate, void *context)
{
    require(kiln_synchronize(NULL));
    kiln_reset_peak_bytes();
    kiln_statistics before = kiln_get_statistics();
    time_batch(evaluate, context, 1);
    kiln_statistics after = kiln_get_statistics();
    return (struct footprint){after.launches - before.launches,
                              after.peak_bytes - before.bytes_in_use};
}

/* ---- The copy bandwidth ---- */

struct driver_copy {
    cl_mem from, to;
    size_t bytes;
};

static void copy_by_driver(void *context)
{
    const struct driver_copy *copy = context;
    require_driver(clEnqueueCopyBuffer(driver_queue(), copy->from, copy->to, 0, 0, copy->bytes, 0,
                                       NULL, NULL));
}

static double time_driver_copy(size_t bytes)
{
    if (!has_driver())
        return NAN;
    struct driver_copy copy = {driver_buffer(bytes), driver_buffer(bytes), bytes};
    double seconds = time_batches(copy_by_driver, &copy).median;
    clReleaseMemObject(copy.from);
    clReleaseMemObject(copy.to);
    return seconds;
}

/* Kiln never copies an array for nothing, so the kernel flips each sign on the way. */
static void copy_by_kiln(void *array)
{
    require(kiln_eval(kiln_negative(array)));
}

static double time_kiln_copy(int64_t count)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *array = kiln_iota(KILN_SHAPE(count), .dtype = KILN_FLOAT32);
    require(kiln_wait(array));
    measure_footprint(copy_by_kiln, array);
    double seconds = time_batches(copy_by_kiln, array).median;
    kiln_scope_close(scope);
    return seconds;
}

double copy_bandwidth(void)
{
    static double bandwidth;
    if (bandwidth > 0)
        return bandwidth;

    /* Larger than any workload's array, so that no cache flatters it. */
    int64_t count = 2 * options.n;
    size_t bytes = (size_t)count * sizeof(float);
    double driver = 2 * (double)bytes / time_driver_copy(bytes);
    double kiln = 2 * (double)bytes / time_kiln_copy(count);
    require(kiln_trim_memory(NULL));

    report_table("copy");
    REPORT_ROW(TEXT("by", "the driver"), NUMBER("GB/s", driver / 1e9));
    REPORT_ROW(TEXT("by", "a Kiln kernel"), NUMBER("GB/s", kiln / 1e9));
    bandwidth = fmax(driver, kiln);
    return bandwidth;
}
