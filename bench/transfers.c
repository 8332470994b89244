/* Copies between the host and the device, by Kiln and by the driver's plain calls. */
#include "bench/driver.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct transfer {
    float *host;
    size_t count;
    kiln_array *array;
    cl_mem buffer;
};

static void upload_by_kiln(void *context)
{
    const struct transfer *transfer = context;
    kiln_list shape = KILN_SHAPE((int64_t)transfer->count);
    require(kiln_wait(kiln_from_host(transfer->host, KILN_FLOAT32, shape)));
}

static void download_by_kiln(void *context)
{
    const struct transfer *transfer = context;
    require(kiln_to_host(transfer->array, transfer->host, KILN_FLOAT32, transfer->count));
}

static void upload_by_driver(void *context)
{
    const struct transfer *transfer = context;
    require_driver(clEnqueueWriteBuffer(driver_queue(), transfer->buffer, CL_TRUE, 0,
                                        transfer->count * sizeof(float), transfer->host, 0, NULL,
                                        NULL));
}

static void download_by_driver(void *context)
{
    const struct transfer *transfer = context;
    require_driver(clEnqueueReadBuffer(driver_queue(), transfer->buffer, CL_TRUE, 0,
                                       transfer->count * sizeof(float), transfer->host, 0, NULL,
                                       NULL));
}

static void report_rates(const char *name, struct transfer *transfer, evaluation *by_kiln,
                         evaluation *by_driver)
{
    double bytes = (double)transfer->count * sizeof(float);
    double driver = transfer->buffer ? bytes / time_batches(by_driver, transfer).median : NAN;
    double kiln = bytes / time_batches(by_kiln, transfer).median;
    REPORT_ROW(TEXT("name", name), NUMBER("Kiln GB/s", kiln / 1e9),
               NUMBER("driver GB/s", driver / 1e9), NUMBER("ratio", kiln / driver));
}

/* Returns whether the values came back as they went. */
static bool report_both_ways(const char *up, const char *down, float *host, size_t count)
{
    enum {
        PERIOD = 1000003
    };
    for (size_t i = 0; i < count; i++)
        host[i] = (float)(i % PERIOD);
    struct transfer transfer = {
        .host = host,
        .count = count,
        .array = kiln_from_host(host, KILN_FLOAT32, KILN_SHAPE((int64_t)count)),
        .buffer = has_driver() ? driver_buffer(count * sizeof(float)) : NULL,
    };
    report_rates(up, &transfer, upload_by_kiln, upload_by_driver);
    report_rates(down, &transfer, download_by_kiln, download_by_driver);

    memset(host, 0, count * sizeof(float));
    download_by_kiln(&transfer);
    kiln_release(transfer.array);
    if (transfer.buffer)
        clReleaseMemObject(transfer.buffer);
    for (size_t i = 0; i < count; i++) {
        if (host[i] != (float)(i % PERIOD))
            return false;
    }
    return true;
}

bool run_transfers(void)
{
    size_t count = (size_t)options.n;
    float *plain = allocate(count * sizeof(float));
    float *pinned = kiln_allocate_host(NULL, count * sizeof(float));
    if (!pinned)
        fail(kiln_last_error());

    report_table("transfers");
    bool right = report_both_ways("pinned to device", "device to pinned", pinned, count);
    right &= report_both_ways("malloc to device", "device to malloc", plain, count);

    free(plain);
    require(kiln_free_host(pinned));
    return right;
}
