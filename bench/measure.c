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

/* Warms up, and finds how many evaluations fill a batch. */
static int batch_length(evaluation *evaluate, void *context)
{
    double target = options.on_gpu ? GPU_BATCH_SECONDS : CPU_BATCH_SECONDS;
    if (options.quick)
        target /= 5;

    int count = 1;
    for (int i = 0; i < 2; i++)
        count = (int)fmax(1, fmin(LONGEST_BATCH, target / time_batch(evaluate, context, count)));
    return count;
}

struct timing time_batches(evaluation *evaluate, void *context)
{
    const int count = batch_length(evaluate, context);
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

/* Larger than any workload's array, so that no cache flatters it. */
static int64_t copied_count(void)
{
    return 2 * options.n;
}

static kiln_array *array_to_copy(void)
{
    kiln_array *array = kiln_iota(KILN_SHAPE(copied_count()), .dtype = KILN_FLOAT32);
    require(kiln_wait(array));
    measure_footprint(copy_by_kiln, array);
    return array;
}

static double time_kiln_copy(void)
{
    kiln_scope scope = kiln_scope_open();
    double seconds = time_batches(copy_by_kiln, array_to_copy()).median;
    kiln_scope_close(scope);
    return seconds;
}

/* The median of a copy's time over an evaluation's, from short batches that take turns. */
static double copy_time_in_evaluations(evaluation *evaluate, void *context)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *array = array_to_copy();
    const int count = 1 + batch_length(evaluate, context) / 4;
    double ratios[MOST_BATCHES];
    for (int i = 0; i < options.batches; i++) {
        const double copy = time_batch(copy_by_kiln, array, 4);
        ratios[i] = copy / time_batch(evaluate, context, count);
    }
    kiln_scope_close(scope);
    return percentiles(ratios, options.batches).median;
}

/* Bytes read and written per second. */
static struct {
    double by_driver;
    double by_kiln;
} copy_rates;

double copy_bandwidth(void)
{
    if (copy_rates.by_kiln == 0) {
        size_t bytes = (size_t)copied_count() * sizeof(float);
        copy_rates.by_driver = 2 * (double)bytes / time_driver_copy(bytes);
        copy_rates.by_kiln = 2 * (double)bytes / time_kiln_copy();
        require(kiln_trim_memory(NULL));

        report_table("copy");
        REPORT_ROW(TEXT("by", "the driver"), NUMBER("GB/s", copy_rates.by_driver / 1e9));
        REPORT_ROW(TEXT("by", "a Kiln kernel"), NUMBER("GB/s", copy_rates.by_kiln / 1e9));
    }
    return fmax(copy_rates.by_driver, copy_rates.by_kiln);
}

double share_of_copy_in_turns(evaluation *evaluate, void *context, double bytes)
{
    const double copied_bytes = 2 * (double)copied_count() * sizeof(float);
    const double bandwidth = copy_bandwidth();
    const double share = bytes / copied_bytes * copy_time_in_evaluations(evaluate, context);
    return share * copy_rates.by_kiln / bandwidth;
}
