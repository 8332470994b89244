/* kiln eval: loads the inputs, evaluates and times the formula, and writes or prints its results.
 */
#include "frontends/command/command.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    BATCHES = 7,
    USUAL_RESULTS = 64,
};

struct run {
    const struct request *request;
    kiln_formula *formula;
    kiln_binding *inputs;
    kiln_array **results;
    size_t room;
    size_t result_count;
    kiln_scope evaluation; /* owns the latest results */
    int64_t launches;
    double first_seconds;
    double seconds;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* ---- Preparing ---- */

/* A system limits the length of one argument far below that of a formula. */
static kiln_status parse_file(const char *path, kiln_formula **formula)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(KILN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    char *text = calloc(KILN_MAX_FORMULA_BYTES + 2, 1);
    const size_t length = text ? fread(text, 1, KILN_MAX_FORMULA_BYTES + 1, file) : 0;
    kiln_status status;
    if (!text)
        status = error_out_of_memory();
    else if (ferror(file))
        status = error_set(KILN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    else if (strlen(text) < length)
        status = error_set(KILN_ERROR_FILE, "%s has a zero byte; save the formula as UTF-8", path);
    else
        status = kiln_formula_parse(text, formula);
    free(text);
    fclose(file);
    return status;
}

static kiln_status load_input(const char *source, kiln_operand *value)
{
    const kiln_status status = kiln_parse_number(source, value);
    if (status == KILN_OK || status == KILN_ERROR_LIMIT)
        return status;
    *value = kiln_operand_array(kiln_load_npy(source));
    return kiln_status_of(value->as.array);
}

static kiln_status prepare(struct run *run)
{
    const struct request *request = run->request;
    TRY(request->formula[0] == '@' ? parse_file(request->formula + 1, &run->formula)
                                   : kiln_formula_parse(request->formula, &run->formula));
    if (request->forbids_fusion)
        kiln_set_fusion(false);
    if (request->dumps)
        TRY(kiln_set_dump("1"));
    TRY(kiln_use_device(request->device));

    run->inputs = calloc(request->input_count + 1, sizeof *run->inputs);
    run->room = USUAL_RESULTS;
    run->results = calloc(run->room, sizeof(kiln_array *));
    if (!run->inputs || !run->results)
        return error_out_of_memory();
    for (size_t i = 0; i < request->input_count; i++) {
        run->inputs[i].name = request->input_names[i];
        TRY(load_input(request->input_sources[i], &run->inputs[i].value));
    }
    return kiln_synchronize(NULL);
}

/* ---- Evaluating ---- */

/* Drops the results before it, so that only one set is ever in memory. */
static kiln_status build_results(struct run *run)
{
    kiln_scope_close(run->evaluation);
    run->evaluation = kiln_scope_open();
    run->result_count = run->room;
    return kiln_formula_apply(run->formula,
                              kiln_bindings_of(run->request->input_count, run->inputs),
                              run->results, &run->result_count);
}

static kiln_status queue_evaluation(struct run *run)
{
    TRY(build_results(run));
    return kiln_eval_arrays(kiln_arrays_of(run->result_count, run->results));
}

static kiln_status wait_for_results(const struct run *run)
{
    for (size_t i = 0; i < run->result_count; i++)
        TRY(kiln_wait(run->results[i]));
    return KILN_OK;
}

static kiln_status evaluate_first(struct run *run)
{
    const int64_t launches = kiln_get_statistics().launches;
    const double start = now();
    const kiln_status status = queue_evaluation(run);
    if (status != KILN_OK && run->result_count > run->room) {
        free(run->results);
        run->room = run->result_count;
        run->results = calloc(run->room, sizeof(kiln_array *));
        return run->results ? evaluate_first(run) : error_out_of_memory();
    }
    TRY(status);
    TRY(wait_for_results(run));
    run->first_seconds = now() - start;
    run->launches = kiln_get_statistics().launches - launches;
    return KILN_OK;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static kiln_status time_batches(struct run *run)
{
    const long repeats = run->request->repeats;
    double times[BATCHES];
    for (int batch = 0; batch < BATCHES; batch++) {
        const double start = now();
        for (long i = 0; i < repeats; i++)
            TRY(queue_evaluation(run));
        TRY(kiln_synchronize(NULL));
        times[batch] = (now() - start) / (double)repeats;
    }
    qsort(times, BATCHES, sizeof *times, compare_doubles);
    run->seconds = times[BATCHES / 2];
    return wait_for_results(run);
}

/* ---- Reporting ---- */

static kiln_status deliver(const struct run *run)
{
    if (run->request->output_count > 0) {
        /* A limit on file size should fail the write, and not kill the command in mid-file. */
        signal(SIGXFSZ, SIG_IGN);
        return kiln_save_npy_files(kiln_arrays_of(run->result_count, run->results),
                                   run->request->outputs);
    }
    for (size_t i = 0; i < run->result_count; i++)
        TRY(print_array(run->results[i]));
    return KILN_OK;
}

static void print_statistics(const struct run *run, const kiln_statistics *statistics)
{
    fflush(stdout);
    fprintf(stderr,
            "{\"launches\": %" PRId64 ", \"compiles\": %" PRId64 ", \"disk_hits\": %" PRId64
            ", \"peak_bytes\": %" PRId64 ", \"first_seconds\": %.9g, \"seconds\": %.9g}\n",
            run->launches, statistics->compiles, statistics->disk_hits, statistics->peak_bytes,
            run->first_seconds, run->request->repeats > 0 ? run->seconds : run->first_seconds);
}

static int evaluate_and_report(struct run *run)
{
    const struct request *request = run->request;
    if (prepare(run) != KILN_OK)
        return report_failure();
    run->evaluation = kiln_scope_open();
    if (evaluate_first(run) != KILN_OK)
        return report_failure();
    if (request->output_count > 0 && request->output_count != run->result_count)
        return report_usage("the formula has %zu result%s, so it needs as many -o, not %zu",
                            run->result_count, run->result_count == 1 ? "" : "s",
                            request->output_count);
    if (request->repeats > 0 && time_batches(run) != KILN_OK)
        return report_failure();

    const kiln_statistics statistics = kiln_get_statistics();
    if (deliver(run) != KILN_OK)
        return report_failure();
    if (request->prints_statistics)
        print_statistics(run, &statistics);
    return EXIT_SUCCESS;
}

int run_eval(const struct request *request)
{
    struct run run = {.request = request};
    const kiln_scope scope = kiln_scope_open();
    const int status = evaluate_and_report(&run);
    kiln_scope_close(scope);
    kiln_formula_free(run.formula);
    free(run.inputs);
    free(run.results);
    return status;
}
