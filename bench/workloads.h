/* A workload is a graph built with C calls, and a check of its results on the host. To add one,
 * write those two functions and a row of the table in workloads.c. */
#ifndef BENCH_WORKLOADS_H
#define BENCH_WORKLOADS_H

#include "bench/bench.h"

enum {
    SHARED_INPUTS = 3,
    MOST_INPUTS = 4,
    MOST_RESULTS = 2
};

/* The shape in which a workload gets the shared inputs: (N), (R, R) or (256). */
enum layout {
    VECTORS,
    MATRICES,
    TINY_VECTORS
};

struct problem {
    int64_t n; /* the elements of an input */
    int64_t r;
    /* N float32 values each, uniform in [0.5, 1.5). */
    const float *host[SHARED_INPUTS];
    /* The first `input_count` of those on the device, or what `prepare` put there. */
    kiln_array *inputs[MOST_INPUTS];
    /* The least memory traffic of one evaluation, or 0 if memory is not its limit. */
    double bytes;
};

struct results {
    kiln_array *arrays[MOST_RESULTS]; /* those not used are NULL */
};

/* Results on the host, converted to float32. */
struct values {
    const float *of[MOST_RESULTS];
};

struct workload {
    const char *name;
    enum layout layout;
    int input_count;
    int bytes_per_element; /* each input read once, and each result written once */
    int most_launches;     /* 0 for no limit */
    struct results (*build)(const struct problem *problem);
    /* The greatest error, as a share of the error allowed: see miss(). */
    double (*check)(const struct problem *problem, struct values values);
    /* Optional, and not timed: sets `inputs` and `bytes` for itself. A scope owns its arrays. */
    void (*prepare)(struct problem *problem);
};

extern const struct workload workloads[];
extern const size_t workload_count;

/* ---- For checks ---- */

/* The greater of `worst` and |actual - expected| / (tolerance * max(1, |expected|)). A NaN gives
 * infinity. */
double miss(double worst, double actual, double expected, double tolerance);
/* Steps through about `samples` of `count` positions, and through all that lie near the ends. */
int64_t next_sample(int64_t position, int64_t count, int64_t samples);

/* ---- For modes ---- */

struct trial {
    const struct workload *workload;
    struct problem problem;
};

/* Uploads and evaluates the inputs. The caller's scope owns them. */
struct problem pose_problem(const struct workload *workload);
/* Waits for the results. */
bool are_right(const struct workload *workload, const struct problem *problem,
               struct results results);
/* An `evaluation` of a struct trial. */
void evaluate_trial(void *context);

#endif
