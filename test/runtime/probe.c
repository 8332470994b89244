#include "test/runtime/probe.h"

#include "codegen/codegen.h"

#include <dlfcn.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    GROUP_SIZE = 64
};

/* ---- The kernel ---- */

static void write_kernel(struct ir *ir)
{
    const struct ir_binding none = {0};
    const ir_value to = ir_buffer(ir, IR_U32, IR_WRITE_ONLY, "to", none);
    const ir_value from = ir_buffer(ir, IR_U32, IR_READ_ONLY, "from", none);
    const ir_value count = ir_argument(ir, IR_U32, "count", none);
    const ir_value step = ir_argument(ir, IR_U32, "step", none);
    const ir_value flag = ir_buffer(ir, IR_U32, IR_WRITE_ONLY, "flag", none);
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, IR_U32), GROUP_SIZE);
    const ir_value i = ir_add(ir, first, ir_local_id(ir, IR_U32));

    ir_if(ir, ir_less(ir, i, count));
    ir_store(ir, to, i, ir_add(ir, ir_load(ir, from, i, 1, 0), step), 0);
    ir_end(ir);
    ir_if(ir, ir_and(ir, ir_with(ir, IR_EQUAL, i, 0), ir_with(ir, IR_EQUAL, step, PROBE_BAD_STEP)));
    ir_store(ir, flag, i, ir_integer(ir, IR_U32, CHECK_INDEX_RANGE), 0);
    ir_end(ir);
}

struct build {
    kiln_device *device;
    struct kernel_source source;
    struct kernel **kernel;
};

static kiln_status build_in_arena(struct arena *arena, void *context)
{
    struct build *build = context;
    struct ir *ir = ir_create(arena, "probe", GROUP_SIZE);
    write_kernel(ir);
    ir_finish(ir);
    const struct code code =
        build->source.language == LANGUAGE_SPIRV ? print_spirv(ir) : print_opencl_c(ir);
    build->source.code = code.data;
    build->source.code_bytes = code.bytes;
    return kernel_build(build->device, &build->source, build->kernel);
}

kiln_status probe_build(kiln_device *device, struct kernel **kernel)
{
    struct build build = {
        device,
        {.key = "probe", .key_bytes = 5, .name = "probe", .group_size = GROUP_SIZE},
        kernel};
    TRY(device_language(device, &build.source.language));
    *kernel = kernel_find(device, &build.source);
    return *kernel ? KILN_OK : arena_run(build_in_arena, &build);
}

kiln_status probe_launch(kiln_device *device, struct buffer *to, struct buffer *from,
                         uint32_t count, uint32_t step)
{
    const struct argument arguments[] = {
        {ARGUMENT_WRITE, .buffer = to},
        {ARGUMENT_READ, .buffer = from},
        {ARGUMENT_SCALAR, sizeof count, .bits = count},
        {ARGUMENT_SCALAR, sizeof step, .bits = step},
        {.kind = ARGUMENT_CHECK_FLAG},
    };
    struct launch launch = {
        .group_count = divide_up(count, GROUP_SIZE),
        .argument_count = COUNT_OF(arguments),
        .arguments = arguments,
        .traffic_bytes = 2 * (int64_t)sizeof(uint32_t) * count,
    };
    TRY(probe_build(device, &launch.kernel));
    return device_launch(device, &launch);
}

struct buffer *probe_ramp(kiln_device *device, uint32_t count)
{
    uint32_t *values = calloc(count, sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = i;
    struct buffer *buffer = NULL;
    kiln_status status = buffer_allocate(device, count * sizeof *values, &buffer);
    if (status == KILN_OK)
        status = buffer_write(buffer, values, count * sizeof *values);
    /* The write must not need them any longer. */
    explicit_bzero(values, count * sizeof *values);
    free(values);
    assert_ok(status);
    return buffer;
}

struct buffer *probe_add(kiln_device *device, struct buffer *from, uint32_t count, uint32_t step)
{
    struct buffer *to = NULL;
    assert_ok(buffer_allocate(device, count * sizeof(uint32_t), &to));
    assert_ok(probe_launch(device, to, from, count, step));
    return to;
}

void assert_ramp(struct buffer *buffer, uint32_t count, uint32_t first)
{
    uint32_t *values = calloc(count, sizeof *values);
    const kiln_status status = buffer_read(buffer, values, count * sizeof *values);
    uint32_t right = 0;
    while (right < count && values[right] == first + right)
        right++;
    free(values);
    assert_ok(status);
    ck_assert_uint_eq(right, count);
}

void count_call(void *counter)
{
    ++*(int *)counter;
}

/* ---- Folders ---- */

const char *make_folder(void)
{
    static char folder[PATH_MAX];
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/kiln-test-XXXXXX", parent ? parent : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    return folder;
}

static int remove_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

void remove_folder(const char *folder)
{
    ck_assert_int_eq(nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static char *own_path(char path[PATH_MAX])
{
    return realpath("/proc/self/exe", path);
}

const char *built_file(const char *name)
{
    static char path[PATH_MAX];
    char program[PATH_MAX];
    snprintf(path, sizeof path, "%s/../%s", dirname(own_path(program)), name);
    return path;
}

/* ---- The Level Zero test driver ---- */

void choose_test_driver(void)
{
    setenv("ZE_ENABLE_ALT_DRIVERS", built_file("libze_test_driver.so"), true);
    setenv("ZE_ENABLE_VALIDATION_LAYER", "1", true);
    setenv("ZE_ENABLE_PARAMETER_VALIDATION", "1", true);
}

void prepare_both_runtimes(void)
{
    choose_test_driver();
    unsetenv("KILN_CODEGEN");
    unsetenv("KILN_GUARD");
    unsetenv("KILN_SYNC");
}

struct ze_test_controls *test_driver_controls(void)
{
    void *driver = dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW);
    ck_assert_ptr_nonnull(driver);
    return dlsym(driver, "ze_test_controls");
}

/* ---- Children ---- */

const char *run_child(const char *name, const char *variables, bool should_pass)
{
    static char output[1 << 16];
    char program[PATH_MAX];
    char command[2 * PATH_MAX];
    snprintf(command, sizeof command, "CK_RUN_CASE=child KILN_TEST_CHILD=%s %s exec '%s' 2>&1",
             name, variables, own_path(program));
    FILE *child = popen(command, "r");
    ck_assert_ptr_nonnull(child);
    output[fread(output, 1, sizeof output - 1, child)] = '\0';
    const bool passed = pclose(child) == 0;
    ck_assert_msg(passed == should_pass, "%s with %s: %.2000s", name, variables, output);
    return output;
}

Suite *child_suite(const TTest *const *tests, size_t count)
{
    const char *name = getenv("KILN_TEST_CHILD");
    if (!name)
        return NULL;
    Suite *suite = suite_create(name);
    for (size_t i = 0; i < count; i++)
        if (strcmp(name, tests[i]->name) == 0)
            tcase_add_test(test_case(suite, "child"), tests[i]);
    return suite;
}
