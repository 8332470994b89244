/* What Kiln costs on the host, beside the driver calls that any program would have to make. */
#include "bench/driver.h"
#include "bench/heap.h"

#include <ftw.h>
#include <glob.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- One expression of ten operations, through Kiln and by hand ---- */

enum {
    LENGTH = 256,
    GROUP = 64
};

static const char bare_source[] =
    "kernel void bare(global float4 *out, global const float4 *a, global const float4 *b,\n"
    "                 float two, float one, uint count) {\n"
    "    uint i = get_global_id(0);\n"
    "    if (i >= count) return;\n"
    "    float4 x = a[i], y = b[i];\n"
    "    out[i] = sqrt(x * x + y * y) * two + (x - y) / (x + one) - y;\n"
    "}\n";

struct operands {
    kiln_array *a, *b;
};

static struct operands make_operands(void)
{
    static const float values[LENGTH] = {1, 2, 3};
    return (struct operands){kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(LENGTH)),
                             kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(LENGTH))};
}

static void launch_by_kiln(void *context)
{
    const struct operands *operands = context;
    kiln_array *a = operands->a, *b = operands->b;
    kiln_scope scope = kiln_scope_open();
    kiln_array *length = kiln_sqrt(kiln_add(kiln_multiply(a, a), kiln_multiply(b, b)));
    kiln_array *slope = kiln_divide(kiln_subtract(a, b), kiln_add(a, 1));
    require(kiln_eval(kiln_subtract(kiln_add(kiln_multiply(length, 2), slope), b)));
    kiln_scope_close(scope);
}

struct bare {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffers[3];
};

static struct bare make_bare(void)
{
    struct bare bare = {.queue = driver_queue()};
    for (size_t i = 0; i < COUNT(bare.buffers); i++)
        bare.buffers[i] = driver_buffer(LENGTH * sizeof(float));
    return bare;
}

static void release_bare(const struct bare *bare)
{
    for (size_t i = 0; i < COUNT(bare->buffers); i++)
        clReleaseMemObject(bare->buffers[i]);
    clReleaseKernel(bare->kernel);
}

/* The least that a driver can be asked: the arguments are those of the last launch. */
static void enqueue_by_hand(void *context)
{
    const struct bare *bare = context;
    const size_t items = LENGTH / 4, group = GROUP;
    require_driver(
        clEnqueueNDRangeKernel(bare->queue, bare->kernel, 1, NULL, &items, &group, 0, NULL, NULL));
}

static void launch_by_hand(void *context)
{
    const struct bare *bare = context;
    const float two = 2, one = 1;
    const cl_uint count = LENGTH / 4;
    for (cl_uint i = 0; i < 3; i++)
        clSetKernelArg(bare->kernel, i, sizeof(cl_mem), &bare->buffers[i]);
    clSetKernelArg(bare->kernel, 3, sizeof two, &two);
    clSetKernelArg(bare->kernel, 4, sizeof one, &one);
    clSetKernelArg(bare->kernel, 5, sizeof count, &count);
    enqueue_by_hand(context);
}

/* ---- A cache hit ---- */

enum {
    BURST = 16,
    BURSTS = 301
};

/* Nothing that is queued from now on runs until the event is complete. */
static cl_event hold_queue(void)
{
    cl_event gate = driver_user_event();
    require_driver(clEnqueueBarrierWithWaitList(driver_queue(), 1, &gate, NULL));
    return gate;
}

/* Seconds on the host per launch. The queue drains between bursts, off the clock. */
static double time_burst(evaluation *launch, void *context, bool is_held)
{
    cl_event gate = is_held ? hold_queue() : NULL;
    double begin = now();
    for (int i = 0; i < BURST; i++)
        launch(context);
    double seconds = (now() - begin) / BURST;
    if (gate) {
        require_driver(clSetUserEventStatus(gate, CL_COMPLETE));
        clReleaseEvent(gate);
    }
    require(kiln_synchronize(NULL));
    return seconds;
}

enum way {
    BY_KILN,
    BY_HAND,
    ENQUEUE_ALONE,
    AFTER_A_PAUSE,
    WAY_COUNT
};

struct contest {
    struct operands operands;
    struct bare bare;
    bool is_held;
    double pause; /* in seconds */
    double seconds[WAY_COUNT][BURSTS];
};

static void launch_after_pause(void *context)
{
    struct contest *contest = context;
    for (const double end = now() + contest->pause; now() < end;)
        continue;
    launch_by_hand(&contest->bare);
}

/* A burst of each way. They take turns to go first, so that none always has the warmer caches. */
static void run_round(struct contest *contest, int round)
{
    static evaluation *const launches[] = {[BY_KILN] = launch_by_kiln,
                                           [BY_HAND] = launch_by_hand,
                                           [ENQUEUE_ALONE] = enqueue_by_hand,
                                           [AFTER_A_PAUSE] = launch_after_pause};
    void *const contexts[] = {[BY_KILN] = &contest->operands,
                              [BY_HAND] = &contest->bare,
                              [ENQUEUE_ALONE] = &contest->bare,
                              [AFTER_A_PAUSE] = contest};
    for (int i = 0; i < WAY_COUNT; i++) {
        const int way = (round + i) % WAY_COUNT;
        contest->seconds[way][round] = time_burst(launches[way], contexts[way], contest->is_held);
    }
}

/* Kiln's time beyond another way's in the same round, which cancels the machine's slow spells. */
static double excess_over(const struct contest *contest, enum way other)
{
    double excess[BURSTS];
    for (int round = 0; round < BURSTS; round++)
        excess[round] = contest->seconds[BY_KILN][round] - contest->seconds[other][round];
    return percentiles(excess, BURSTS).median;
}

/* Returns what Kiln adds to the bare calls. */
static double report_bursts(const char *name, struct contest *contest)
{
    for (int round = 0; round < BURSTS / 10; round++)
        run_round(contest, round);
    const int64_t calls_before = heap.calls;
    for (int round = 0; round < BURSTS; round++)
        run_round(contest, round);
    const int64_t mallocs = heap.calls - calls_before;

    /* Before percentiles() sorts the rounds out of their pairs. */
    const double more = excess_over(contest, BY_HAND);
    const double more_than_enqueue = excess_over(contest, ENQUEUE_ALONE);
    const double more_than_pause = excess_over(contest, AFTER_A_PAUSE);
    REPORT_ROW(
        TEXT("name", name),
        NUMBER("Kiln us", percentiles(contest->seconds[BY_KILN], BURSTS).median * 1e6),
        NUMBER("bare driver us", percentiles(contest->seconds[BY_HAND], BURSTS).median * 1e6),
        NUMBER("more us", more * 1e6), NUMBER("over an enqueue alone us", more_than_enqueue * 1e6),
        NUMBER("pause us", contest->pause * 1e6),
        NUMBER("over bare and pause us", more_than_pause * 1e6),
        WHOLE("evaluations", BURST * BURSTS), WHOLE("mallocs", mallocs));
    return more;
}

/* A CPU driver's threads go to sleep when they catch up with the host, and the next enqueue pays to
 * wake them. So any pause between enqueues costs more than its length, unless the queue is held.
 * To show how much, the bare calls are timed too after an idle pause as long as Kiln's work. */
static void report_cache_hit(void)
{
    kiln_scope scope = kiln_scope_open();
    struct contest contest = {.operands = make_operands(), .bare = make_bare()};
    contest.bare.kernel = driver_kernel(bare_source);
    report_table("cache hit");
    contest.is_held = true;
    contest.pause = report_bursts("ten nodes, on a held queue", &contest);
    contest.is_held = false;
    report_bursts("ten nodes, to the enqueue", &contest);
    release_bare(&contest.bare);
    kiln_scope_close(scope);
}

/* ---- A first evaluation, in a process whose caches are all in one folder ---- */

struct first_evaluation {
    double kiln_seconds, compile_seconds;
    double same_source_seconds, by_hand_seconds; /* the driver alone */
    int64_t compiles;
};

static FILE *open_figures(const char *folder, const char *mode)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/figures", folder);
    FILE *file = fopen(path, mode);
    if (!file)
        fail("cannot pass figures through the temporary folder");
    return file;
}

/* Kiln's source for the expression, under another name so that no cache of the driver knows it. */
static void read_source(struct operands *operands, const char *folder, char *source, size_t room)
{
    require(kiln_set_codegen(KILN_CODEGEN_OPENCL_C));
    require(kiln_set_dump(folder));
    launch_by_kiln(operands);
    require(kiln_synchronize(NULL));
    require(kiln_set_dump("0"));

    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.cl", folder);
    glob_t found;
    FILE *file = glob(pattern, 0, NULL, &found) == 0 ? fopen(found.gl_pathv[0], "r") : NULL;
    if (!file)
        fail("the kernel was not dumped as OpenCL C");
    size_t length = (size_t)snprintf(source, room, "#define map bare\n");
    length += fread(source + length, 1, room - length - 1, file);
    source[length] = '\0';
    fclose(file);
    globfree(&found);
}

/* Some drivers compile at the first launch. With every number 0, that has nothing to do. */
static void launch_idly(void *context)
{
    const struct bare *bare = context;
    const cl_uint zero = 0;
    cl_uint count;
    size_t group[3];
    require_driver(clGetKernelInfo(bare->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL));
    require_driver(clGetKernelWorkGroupInfo(bare->kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
                                            sizeof group, group, NULL));
    for (cl_uint i = 0; i < count; i++) {
        if (clSetKernelArg(bare->kernel, i, sizeof zero, &zero) != CL_SUCCESS)
            require_driver(clSetKernelArg(bare->kernel, i, sizeof(cl_mem), &bare->buffers[0]));
    }
    require_driver(
        clEnqueueNDRangeKernel(bare->queue, bare->kernel, 1, NULL, group, group, 0, NULL, NULL));
}

static double time_driver_alone(const char *source, evaluation *launch)
{
    struct bare bare = make_bare();
    double begin = now();
    bare.kernel = driver_kernel(source);
    launch(&bare);
    require_driver(clFinish(bare.queue));
    double seconds = now() - begin;
    release_bare(&bare);
    return seconds;
}

void time_first_evaluation(const char *folder)
{
    static const char *const caches[] = {"KILN_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH",
                                         "NEO_CACHE_DIR"};
    for (size_t i = 0; i < COUNT(caches); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, caches[i]);
        setenv(caches[i], path, 1);
    }

    /* Another kernel goes first, so that loading the driver's compiler counts for neither. */
    kiln_scope scope = kiln_scope_open();
    struct operands operands = make_operands();
    require(kiln_wait(kiln_add(operands.a, operands.b)));

    kiln_statistics before = kiln_get_statistics();
    double begin = now();
    launch_by_kiln(&operands);
    require(kiln_synchronize(NULL));
    struct first_evaluation figures = {.kiln_seconds = now() - begin};
    figures.compile_seconds = kiln_get_statistics().compile_seconds - before.compile_seconds;
    figures.compiles = kiln_get_statistics().compiles - before.compiles;

    char source[1 << 14];
    read_source(&operands, folder, source, sizeof source);
    kiln_scope_close(scope);
    figures.same_source_seconds = time_driver_alone(source, launch_idly);
    figures.by_hand_seconds = time_driver_alone(bare_source, launch_by_hand);

    FILE *file = open_figures(folder, "wb");
    if (fwrite(&figures, sizeof figures, 1, file) != 1 || fclose(file) != 0)
        fail("cannot write the first evaluation's figures");
}

static void report_fresh_process(const char *name, char *folder)
{
    char *arguments[] = {"kiln-bench", "--first-evaluation", folder, NULL};
    pid_t child;
    int status;
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        fail("the process that times a first evaluation failed");

    struct first_evaluation figures;
    FILE *file = open_figures(folder, "rb");
    if (fread(&figures, sizeof figures, 1, file) != 1 || fclose(file) != 0)
        fail("cannot read the first evaluation's figures");
    REPORT_ROW(TEXT("name", name), NUMBER("Kiln ms", figures.kiln_seconds * 1e3),
               NUMBER("compiling ms", figures.compile_seconds * 1e3),
               WHOLE("compiles", figures.compiles),
               NUMBER("driver, same source ms", figures.same_source_seconds * 1e3),
               NUMBER("ratio", figures.kiln_seconds / figures.same_source_seconds),
               NUMBER("driver, by hand ms", figures.by_hand_seconds * 1e3),
               NUMBER("ratio to that", figures.kiln_seconds / figures.by_hand_seconds));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void report_first_evaluation(void)
{
    char folder[] = "/tmp/kiln-bench-XXXXXX";
    if (!mkdtemp(folder))
        fail("cannot make a temporary folder");
    report_table("first evaluation");
    report_fresh_process("empty caches", folder);
    report_fresh_process("from the disk cache", folder);
    nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* ---- Large graphs ---- */

static kiln_array *chain(const struct operands *operands, int64_t nodes)
{
    kiln_array *x = operands->a;
    for (int64_t i = 0; i < nodes; i += 2)
        x = kiln_add(kiln_multiply(x, 0.5), operands->b);
    return x;
}

/* A balanced sum of distinct products. Partial sums of equal size merge, as in binary counting. */
static kiln_array *tree(const struct operands *operands, int64_t nodes)
{
    kiln_array *partial[64];
    int depth = 0;
    for (int64_t leaf = 1; leaf <= nodes / 2; leaf++) {
        partial[depth++] = kiln_multiply(operands->a, leaf);
        for (int64_t carry = leaf; carry % 2 == 0; carry /= 2, depth--)
            partial[depth - 2] = kiln_add(partial[depth - 2], partial[depth - 1]);
    }
    kiln_array *sum = operands->b;
    while (depth > 0)
        sum = kiln_add(sum, partial[--depth]);
    return sum;
}

static void report_graph(const char *name, kiln_array *(*build)(const struct operands *, int64_t),
                         int64_t nodes)
{
    kiln_scope scope = kiln_scope_open();
    struct operands operands = make_operands();
    kiln_statistics before = kiln_get_statistics();
    heap.peak_bytes = heap.bytes;
    double begin = now();
    require(kiln_eval(build(&operands, nodes)));
    double seconds = now() - begin;
    require(kiln_synchronize(NULL));
    kiln_statistics after = kiln_get_statistics();
    kiln_scope_close(scope);

    seconds -= after.compile_seconds - before.compile_seconds;
    REPORT_ROW(TEXT("name", name), WHOLE("nodes", nodes),
               NUMBER("ms without compiling", seconds * 1e3),
               NUMBER("ns per node", seconds * 1e9 / (double)nodes),
               NUMBER("peak heap MB", (double)heap.peak_bytes / 1e6),
               NUMBER("bytes per node", (double)heap.peak_bytes / (double)nodes),
               WHOLE("launches", after.launches - before.launches),
               WHOLE("compiles", after.compiles - before.compiles));
}

static void report_planning(void)
{
    /* Loading from the disk cache is the driver's time, but does not count as compiling. */
    require(kiln_set_cache_dir(""));
    report_table("planning");
    int64_t most = options.quick ? 10000 : 1000000;
    for (int64_t nodes = 1000; nodes <= most; nodes *= 10)
        report_graph("chain", chain, nodes);
    for (int64_t nodes = 1000; nodes <= most; nodes *= 10)
        report_graph("tree", tree, nodes);
    require(kiln_set_cache_dir(getenv("KILN_CACHE_DIR")));
}

bool run_overheads(void)
{
    if (!has_driver())
        puts("A cache hit and a first evaluation are timed on OpenCL devices only.");
    if (has_driver() && is_chosen("hit"))
        report_cache_hit();
    if (has_driver() && is_chosen("first"))
        report_first_evaluation();
    if (is_chosen("planning"))
        report_planning();
    return true;
}
