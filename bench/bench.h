/* What the benchmark's modes share: the options, one way to time, and one way to report. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include <kiln/kiln.h>

#define COUNT(items) (sizeof(items) / sizeof((items)[0]))

enum {
    MOST_BATCHES = 1000
};

struct options {
    const char *only; /* patterns of names, with commas between; NULL for all */
    int batches;
    bool quick;      /* a sixteenth of the elements, and short batches */
    bool fused_only; /* skips all that needs the unfused kernels */
    bool on_gpu;
    int64_t n, r; /* N and R of workloads.json; N is R * R */
};

extern struct options options;

bool is_chosen(const char *name);

/* Both end the program, with the cause. */
_Noreturn void fail(const char *cause);
void require(kiln_status status);
void *allocate(size_t bytes);

/* ---- Modes. Each returns whether all that it checked was right. ---- */

bool run_workloads(void);
bool run_sweep(void);
bool run_routines(void);
bool run_overheads(void);
bool run_transfers(void);
bool run_arrayfire(void);
/* The part of run_overheads() that needs a fresh process. */
void time_first_evaluation(const char *folder);

/* ---- Timing ---- */

/* Builds a graph and queues its kernels, without waiting. */
typedef void evaluation(void *context);

/* Seconds per evaluation, over the batches. */
struct timing {
    double p10, median, p90;
};

/* What one evaluation takes, beyond the memory that was in use before it. */
struct footprint {
    int64_t launches;
    int64_t peak_bytes;
};

double now(void);
/* Sorts the values. */
struct timing percentiles(double *values, int count);
/* Times batches of evaluations, each ended by one wait. The kernels must be compiled already. */
struct timing time_batches(evaluation *evaluate, void *context);
struct footprint measure_footprint(evaluation *evaluate, void *context);
/* Bytes read and written per second, by the faster of the driver's copy and a Kiln kernel. */
double copy_bandwidth(void);
/* The share of that which an evaluation reaches in moving `bytes`. It is timed in turns with a
 * copy, for a CPU, whose bandwidth can change by half from one second to the next. */
double share_of_copy_in_turns(evaluation *evaluate, void *context, double bytes);

/* ---- Reports: each row is printed, and written to the JSON file if there is one. ---- */

struct field {
    const char *name;
    const char *text; /* NULL for a number */
    double number;    /* NaN if it was not measured */
    bool whole;
};

#define TEXT(label, value) ((struct field){.name = (label), .text = (value)})
#define NUMBER(label, value) ((struct field){.name = (label), .number = (double)(value)})
#define WHOLE(label, value)                                                                        \
    ((struct field){.name = (label), .number = (double)(value), .whole = true})
#define REPORT_ROW(...)                                                                            \
    report_row((const struct field[]){__VA_ARGS__}, COUNT(((const struct field[]){__VA_ARGS__})))

void report_begin(const char *json_path);
void report_table(const char *title);
void report_row(const struct field *fields, size_t count);
void report_end(void);

#endif
