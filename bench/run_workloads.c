/* Poses, checks and times each workload. */
#include "bench/workloads.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    TINY_LENGTH = 256
};

double miss(double worst, double actual, double expected, double tolerance)
{
    double share = fabs(actual - expected) / (tolerance * fmax(1, fabs(expected)));
    return isnan(share) ? INFINITY : fmax(worst, share);
}

int64_t next_sample(int64_t position, int64_t count, int64_t samples)
{
    int64_t margin = samples / 8;
    if (position < margin || position >= count - margin)
        return position + 1;
    /* An odd stride meets every lane and every column, since the sizes are powers of two. */
    int64_t next = position + (count / samples | 1);
    return next < count - margin ? next : count - margin;
}

/* Made once, by SplitMix64. */
static const float *shared_input(int index)
{
    static float *inputs[SHARED_INPUTS];
    if (inputs[index])
        return inputs[index];
    float *values = inputs[index] = allocate((size_t)options.n * sizeof(float));
    for (int64_t i = 0; i < options.n; i++) {
        uint64_t bits = (uint64_t)(index * options.n + i + 1) * 0x9e3779b97f4a7c15U;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
        values[i] = 0.5F + (float)(bits >> 41) * 0x1p-23F;
    }
    return values;
}

struct problem pose_problem(const struct workload *workload)
{
    struct problem problem = {
        .n = workload->layout == TINY_VECTORS ? TINY_LENGTH : options.n,
        .r = options.r,
    };
    problem.bytes = (double)problem.n * workload->bytes_per_element;
    kiln_list shape =
        workload->layout == MATRICES ? KILN_SHAPE(problem.r, problem.r) : KILN_SHAPE(problem.n);
    for (int i = 0; i < SHARED_INPUTS; i++) {
        problem.host[i] = shared_input(i);
        if (i < workload->input_count)
            problem.inputs[i] = kiln_from_host(problem.host[i], KILN_FLOAT32, shape);
    }
    if (workload->prepare)
        workload->prepare(&problem);
    for (int i = 0; i < MOST_INPUTS && problem.inputs[i]; i++)
        require(kiln_wait(problem.inputs[i]));
    return problem;
}

static kiln_arrays arrays_of(const struct results *results)
{
    size_t count = 0;
    while (count < MOST_RESULTS && results->arrays[count])
        count++;
    return kiln_arrays_of(count, results->arrays);
}

/* The host memory is kept from one workload to the next, since touching fresh pages is slow. */
static const float *download(kiln_array *array, size_t slot)
{
    static float *memory[MOST_RESULTS];
    static size_t room[MOST_RESULTS];
    size_t count = (size_t)kiln_size(array);
    if (count > room[slot]) {
        free(memory[slot]);
        memory[slot] = allocate(count * sizeof(float));
        room[slot] = count;
    }
    kiln_status status =
        kiln_to_host(kiln_astype(array, KILN_FLOAT32), memory[slot], KILN_FLOAT32, count);
    return status == KILN_OK ? memory[slot] : NULL;
}

bool are_right(const struct workload *workload, const struct problem *problem,
               struct results results)
{
    kiln_arrays arrays = arrays_of(&results);
    bool evaluated = kiln_eval_arrays(arrays) == KILN_OK;
    struct values values = {0};
    for (size_t i = 0; evaluated && i < arrays.count; i++) {
        values.of[i] = download(arrays.items[i], i);
        evaluated = values.of[i] != NULL;
    }
    if (!evaluated) {
        fprintf(stderr, "%s: %s\n", workload->name, kiln_last_error());
        return false;
    }
    double worst = workload->check(problem, values);
    if (worst > 1)
        fprintf(stderr, "%s: an error is %.3g times what is allowed\n", workload->name, worst);
    return worst <= 1;
}

struct outcome {
    bool right;
    int64_t result_bytes;
    struct footprint footprint;
    struct timing timing;
};

static const struct outcome untimed = {.timing = {NAN, NAN, NAN}};

void evaluate_trial(void *context)
{
    const struct trial *trial = context;
    struct results results = trial->workload->build(&trial->problem);
    require(kiln_eval_arrays(arrays_of(&results)));
}

static int64_t bytes_of(kiln_array *const *arrays, int most)
{
    int64_t bytes = 0;
    for (int i = 0; i < most && arrays[i]; i++)
        bytes += kiln_size(arrays[i]) * (int64_t)kiln_dtype_size(kiln_dtype_of(arrays[i]));
    return bytes;
}

static struct outcome attempt(struct trial *trial, bool fused)
{
    bool setting = kiln_get_fusion();
    kiln_set_fusion(fused);

    struct outcome outcome = untimed;
    kiln_scope scope = kiln_scope_open();
    struct results results = trial->workload->build(&trial->problem);
    outcome.result_bytes = bytes_of(results.arrays, MOST_RESULTS);
    outcome.right = are_right(trial->workload, &trial->problem, results);
    kiln_scope_close(scope);
    if (outcome.right) {
        outcome.footprint = measure_footprint(evaluate_trial, trial);
        outcome.timing = time_batches(evaluate_trial, trial);
    }

    kiln_set_fusion(setting);
    return outcome;
}

static double share_in_turns(struct trial *trial)
{
    bool setting = kiln_get_fusion();
    kiln_set_fusion(true);
    double share = share_of_copy_in_turns(evaluate_trial, trial, trial->problem.bytes);
    kiln_set_fusion(setting);
    return share;
}

static bool run_workload(const struct workload *workload, double bandwidth)
{
    kiln_scope scope = kiln_scope_open();
    struct trial trial = {workload, pose_problem(workload)};
    struct outcome fused = attempt(&trial, true);
    double rate = trial.problem.bytes > 0 ? trial.problem.bytes / fused.timing.median : NAN;
    double share = options.on_gpu || isnan(rate) ? rate / bandwidth : share_in_turns(&trial);
    struct outcome unfused = options.fused_only ? untimed : attempt(&trial, false);
    double input_bytes = (double)bytes_of(trial.problem.inputs, MOST_INPUTS);
    kiln_scope_close(scope);
    require(kiln_trim_memory(NULL));

    bool right = fused.right && (unfused.right || options.fused_only);
    bool split = workload->most_launches && fused.footprint.launches > workload->most_launches;
    double peak = input_bytes + (double)fused.footprint.peak_bytes;
    REPORT_ROW(TEXT("name", workload->name), NUMBER("fused us", fused.timing.median * 1e6),
               NUMBER("p10", fused.timing.p10 * 1e6), NUMBER("p90", fused.timing.p90 * 1e6),
               NUMBER("unfused us", unfused.timing.median * 1e6),
               NUMBER("unfused p10", unfused.timing.p10 * 1e6),
               NUMBER("unfused p90", unfused.timing.p90 * 1e6),
               WHOLE("launches", fused.footprint.launches),
               WHOLE("unfused launches", unfused.right ? (double)unfused.footprint.launches : NAN),
               NUMBER("peak MB", peak / 1e6),
               NUMBER("of arrays", peak / (input_bytes + (double)fused.result_bytes)),
               NUMBER("GB/s", rate / 1e9), NUMBER("% of copy", 100 * share),
               TEXT("check", !right ? "WRONG" : (split ? "LAUNCHES" : "ok")));
    return right && !split;
}

bool run_workloads(void)
{
    double bandwidth = copy_bandwidth();
    report_table("workloads");
    bool right = true;
    for (size_t i = 0; i < workload_count; i++) {
        if (is_chosen(workloads[i].name))
            right &= run_workload(&workloads[i], bandwidth);
    }
    return right;
}
