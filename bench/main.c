#include "bench/bench.h"

#include <fnmatch.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: kiln-bench [MODE]... [--only NAMES] [--quick] [--fused-only] [--batches N] "
    "[--json FILE]\n"
    "\n"
    "  --only NAMES  rows to run, with commas between; * and ? match as in a shell\n"
    "  --quick       a sixteenth of the elements, and short batches\n"
    "  --fused-only  no unfused times, and no check of the sweep against unfused results\n"
    "  --batches N   timed batches per row, each ended by one wait (default 7)\n"
    "\n"
    "KILN_DEVICE chooses the device. The exit status is 1 if a result is wrong. Modes:\n";

static bool run_nothing(void)
{
    return true;
}

static const struct mode {
    const char *name;
    bool (*run)(void);
    const char *summary;
} modes[] = {
    {"workloads", run_workloads, "the default: fused beside unfused, checked on the host"},
    {"sweep", run_sweep, "many shapes, views and types, beside the copy bandwidth"},
    {"routines", run_routines, "sorts, sparse and dense products, scatters and filters"},
    {"overheads", run_overheads, "a cache hit, a first evaluation, and planning large graphs"},
    {"transfers", run_transfers, "copies to and from the host"},
    {"arrayfire", run_arrayfire, "the workloads through ArrayFire's ABI, beside Kiln's own API"},
    {"device", run_nothing, "only names the device"},
};

struct options options = {.batches = 7};

void fail(const char *cause)
{
    fprintf(stderr, "kiln-bench: %s\n", cause);
    exit(1);
}

void require(kiln_status status)
{
    if (status != KILN_OK)
        fail(kiln_last_error());
}

void *allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory)
        fail("out of host memory");
    return memory;
}

bool is_chosen(const char *name)
{
    if (!options.only)
        return true;
    for (const char *rest = options.only; *rest; rest += strspn(rest, ",")) {
        char pattern[128];
        int length = (int)strcspn(rest, ",");
        snprintf(pattern, sizeof pattern, "%.*s", length, rest);
        if (fnmatch(pattern, name, 0) == 0)
            return true;
        rest += length;
    }
    return false;
}

static _Noreturn void exit_with_usage(void)
{
    fputs(usage, stderr);
    for (size_t i = 0; i < COUNT(modes); i++)
        fprintf(stderr, "  %-12s  %s\n", modes[i].name, modes[i].summary);
    exit(2);
}

static const struct mode *find_mode(const char *name)
{
    for (size_t i = 0; i < COUNT(modes); i++) {
        if (strcmp(modes[i].name, name) == 0)
            return &modes[i];
    }
    exit_with_usage();
}

/* Returns the JSON file's path, or NULL. The modes are left from argv[optind] on. */
static const char *parse_options(int argc, char **argv)
{
    static const struct option known[] = {
        {"only", required_argument, NULL, 'o'},
        {"quick", no_argument, NULL, 'q'},
        {"fused-only", no_argument, NULL, 'f'},
        {"batches", required_argument, NULL, 'b'},
        {"json", required_argument, NULL, 'j'},
        {"first-evaluation", required_argument, NULL, '1'},
        {0},
    };
    const char *json_path = NULL;
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        switch (letter) {
        case 'o':
            options.only = optarg;
            break;
        case 'q':
            options.quick = true;
            break;
        case 'f':
            options.fused_only = true;
            break;
        case 'b':
            options.batches = (int)strtol(optarg, NULL, 10);
            break;
        case 'j':
            json_path = optarg;
            break;
        case '1':
            time_first_evaluation(optarg);
            exit(0);
        default:
            exit_with_usage();
        }
    }
    if (options.batches < 1 || options.batches > MOST_BATCHES)
        exit_with_usage();
    return json_path;
}

static void choose_sizes(void)
{
    const kiln_device_info *device = kiln_get_device_info(NULL);
    if (!device)
        fail(kiln_last_error());
    options.on_gpu = device->kind == KILN_DEVICE_GPU;
    options.r = (options.on_gpu ? 8192 : 4096) / (options.quick ? 4 : 1);
    options.n = options.r * options.r;
}

int main(int argc, char **argv)
{
    const char *json_path = parse_options(argc, argv);
    for (int i = optind; i < argc; i++)
        find_mode(argv[i]);
    choose_sizes();

    report_begin(json_path);
    bool right = optind < argc || run_workloads();
    for (int i = optind; i < argc; i++)
        right &= find_mode(argv[i])->run();
    report_end();
    return right ? 0 : 1;
}
