/* The disk cache: whatever happens to it costs a compile and nothing more. */
#include "test/runtime/probe.h"

#include "runtime/device.h"
#include "runtime/disk_cache.h"

#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BINARY_BYTES = 10000
};

static const char *parent;
static char folder[PATH_MAX];

static void enter_folder(void)
{
    parent = make_folder();
    snprintf(folder, sizeof folder, "%s/made/on/demand", parent);
    assert_ok(kiln_set_cache_dir(folder));
}

static void leave_folder(void)
{
    assert_ok(kiln_set_cache_limit(0));
    assert_ok(kiln_set_cache_dir(""));
    remove_folder(parent);
}

/* The folder's files: how many, their bytes, and the path of the first. */
struct contents {
    size_t count;
    int64_t bytes;
    char first[PATH_MAX];
};

static struct contents contents(void)
{
    struct contents result = {0};
    char pattern[PATH_MAX + 2];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    glob(pattern, 0, NULL, &files);
    for (result.count = 0; result.count < files.gl_pathc; result.count++) {
        struct stat status;
        result.bytes += stat(files.gl_pathv[result.count], &status) == 0 ? status.st_size : 0;
    }
    snprintf(result.first, sizeof result.first, "%s", result.count ? files.gl_pathv[0] : "");
    globfree(&files);
    return result;
}

/* Entry `number` is a binary whose bytes are all that number. */
static void store(uint8_t number)
{
    uint8_t binary[BINARY_BYTES];
    memset(binary, number, sizeof binary);
    disk_cache_store((struct bytes){&number, 1}, (struct bytes){binary, sizeof binary});
}

enum lookup {
    MISS,
    HIT,
    WRONG_BYTES,
};

static enum lookup look_up(uint8_t number)
{
    struct bytes binary;
    if (!disk_cache_load((struct bytes){&number, 1}, &binary))
        return MISS;
    const uint8_t *bytes = binary.data;
    const bool is_right = binary.count == BINARY_BYTES && bytes[0] == number &&
                          memcmp(bytes, bytes + 1, BINARY_BYTES - 1) == 0;
    free(binary.data);
    return is_right ? HIT : WRONG_BYTES;
}

static void flip_bit(const char *path, long offset)
{
    FILE *file = fopen(path, "r+");
    ck_assert_ptr_nonnull(file);
    fseek(file, offset, SEEK_SET);
    const int byte = fgetc(file);
    fseek(file, offset, SEEK_SET);
    fputc(byte ^ 1, file);
    fclose(file);
}

/* ---- Entries ---- */

START_TEST(an_altered_or_cut_entry_is_a_miss)
{
    store(1);
    const struct contents entry = contents();
    for (long offset = 0; offset < entry.bytes; offset += offset < 64 ? 1 : 997) {
        flip_bit(entry.first, offset);
        ck_assert_int_eq(look_up(1), MISS);
        flip_bit(entry.first, offset);
        ck_assert_int_eq(look_up(1), HIT);
    }
    for (long length = entry.bytes + 1; length > 0; length = length * 2 / 3) {
        ck_assert_int_eq(truncate(entry.first, length), 0);
        ck_assert_int_eq(look_up(1), MISS);
    }
    store(1);
    ck_assert_int_eq(look_up(1), HIT);
}
END_TEST

START_TEST(an_entry_under_another_keys_name_is_a_miss)
{
    store(1);
    const struct contents first = contents();
    ck_assert_int_eq(unlink(first.first), 0);
    store(2);
    ck_assert_int_eq(rename(contents().first, first.first), 0);
    ck_assert_int_eq(look_up(1), MISS);
}
END_TEST

START_TEST(entries_are_private_and_only_private_ones_count)
{
    const mode_t mask = umask(0);
    store(1);
    umask(mask);
    const struct contents entry = contents();
    struct stat status;
    ck_assert(stat(folder, &status) == 0 && (status.st_mode & 0777) == 0700);
    ck_assert(stat(entry.first, &status) == 0 && (status.st_mode & 0777) == 0600);

    ck_assert_int_eq(chmod(entry.first, 0620), 0);
    ck_assert_int_eq(look_up(1), MISS);
    ck_assert_int_eq(chmod(entry.first, 0400), 0);
    ck_assert_int_eq(look_up(1), HIT);
    /* Only root can give a file away. */
    if (chown(entry.first, geteuid() + 1, -1) == 0)
        ck_assert_int_eq(look_up(1), MISS);
    ck_assert(unlink(entry.first) == 0 && mkfifo(entry.first, 0600) == 0);
    ck_assert_int_eq(look_up(1), MISS);
}
END_TEST

START_TEST(the_least_recently_used_go_first_and_other_files_stay)
{
    const int64_t limit = 10 * BINARY_BYTES;
    assert_ok(kiln_set_cache_limit(limit));
    store(0);
    char notes[PATH_MAX + 16];
    snprintf(notes, sizeof notes, "%s/notes.kiln", folder);
    fclose(fopen(notes, "w"));
    for (uint8_t number = 1; number < 30; number++) {
        /* File times may be as coarse as the kernel's tick. */
        usleep(5000);
        ck_assert_int_eq(look_up(0), HIT);
        store(number);
        ck_assert_int_le(contents().bytes, limit);
    }
    ck_assert_int_eq(look_up(1), MISS);
    ck_assert_int_eq(look_up(29), HIT);
    ck_assert_int_eq(access(notes, F_OK), 0);
}
END_TEST

START_TEST(a_full_disk_leaves_no_file)
{
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){_i * BINARY_BYTES / 2, usual.rlim_max});
    store(1);
    setrlimit(RLIMIT_FSIZE, &usual);
    ck_assert_uint_eq(contents().count, 0);
}
END_TEST

/* Some are killed in the middle of a write, while this process reads what they all evict. */
START_TEST(processes_share_it_and_may_die)
{
    assert_ok(kiln_set_cache_limit(6 * BINARY_BYTES));
    int lookups[WRONG_BYTES + 1] = {0};
    for (int round = 0; round < 5; round++) {
        pid_t writers[4];
        for (size_t i = 0; i < COUNT_OF(writers); i++) {
            writers[i] = fork();
            ck_assert_int_ge(writers[i], 0);
            if (writers[i] == 0) {
                alarm(10);
                for (uint8_t number = 0;; number++)
                    store(number % 8);
            }
        }
        for (int i = 0; i < 500 || (lookups[HIT] == 0 && i < 10000000); i++)
            lookups[look_up(i % 8)]++;
        for (size_t i = 0; i < COUNT_OF(writers); i++) {
            kill(writers[i], SIGKILL);
            waitpid(writers[i], NULL, 0);
        }
    }
    ck_assert_int_gt(lookups[HIT], 0);
    ck_assert_int_eq(lookups[WRONG_BYTES], 0);
    store(100);
    ck_assert_int_eq(look_up(100), HIT);
}
END_TEST

/* ---- Kernels ---- */

/* A new queue has no kernels in memory. Gives the number of compiles. */
static int64_t run_on_new_queue(void)
{
    const kiln_statistics before = kiln_get_statistics();
    kiln_device *device = kiln_device_new_queue(NULL);
    struct buffer *ramp = probe_ramp(device, 100);
    struct buffer *sum = probe_add(device, ramp, 100, 7);
    assert_ramp(sum, 100, 7);
    buffer_release(ramp);
    buffer_release(sum);
    assert_ok(kiln_close_device(device));
    const kiln_statistics after = kiln_get_statistics();
    ck_assert_int_eq(after.compiles + after.disk_hits, before.compiles + before.disk_hits + 1);
    return after.compiles - before.compiles;
}

START_TEST(compiles_once)
{
    printf("%lld compiles\n", (long long)run_on_new_queue());
}
END_TEST

START_TEST(a_second_process_compiles_nothing)
{
    char variables[2 * PATH_MAX];
    snprintf(variables, sizeof variables, "KILN_CACHE_DIR=%s", folder);
    ck_assert(strstr(run_child("compiles_once", variables, true), "1 compiles"));
    ck_assert(strstr(run_child("compiles_once", variables, true), "0 compiles"));
    ck_assert_int_eq(run_on_new_queue(), 0);

    const struct contents entry = contents();
    flip_bit(entry.first, entry.bytes - 100);
    ck_assert_int_eq(run_on_new_queue(), 1);
    ck_assert_int_eq(run_on_new_queue(), 0);
}
END_TEST

START_TEST(a_folder_that_cannot_be_written_costs_a_compile)
{
    /* Permissions would not stop root. */
    assert_ok(kiln_set_cache_dir("/dev/null/kiln"));
    ck_assert_int_eq(run_on_new_queue(), 1);
    assert_ok(kiln_set_cache_dir(""));
    ck_assert_int_eq(run_on_new_queue(), 1);
    ck_assert_uint_eq(contents().count, 0);
}
END_TEST

/* ---- The end of the process ---- */

static void report_entries(void)
{
    printf("entries: %zu\n", contents().count);
}

/* The handler stands for one that a driver's thread adds while the launch runs. */
START_TEST(leaves_a_launch_behind)
{
    snprintf(folder, sizeof folder, "%s", getenv("KILN_CACHE_DIR"));
    kiln_device *device = kiln_device_new_queue(NULL);
    struct buffer *ramp = probe_ramp(device, 100);
    buffer_release(probe_add(device, ramp, 100, 7));
    buffer_release(ramp);
    ck_assert_int_eq(atexit(report_entries), 0);
}
END_TEST

START_TEST(entries_are_written_before_any_other_exit_handler_runs)
{
    char variables[2 * PATH_MAX];
    snprintf(variables, sizeof variables, "KILN_CACHE_DIR=%s", folder);
    ck_assert(strstr(run_child("leaves_a_launch_behind", variables, true), "entries: 1"));
}
END_TEST

START_TEST(an_entry_that_had_no_time_is_not_tried_again)
{
    kiln_device *device = kiln_device_new_queue(NULL);
    struct kernel *kernel;
    assert_ok(probe_build(device, &kernel));
    kernel_table_save(device, 0);
    assert_ok(kiln_close_device(device));
    ck_assert_uint_eq(contents().count, device->processor.binaries_come_late ? 0 : 1);
}
END_TEST

Suite *test_suite(void)
{
    const TTest *const children[] = {compiles_once, leaves_a_launch_behind};
    Suite *suite = child_suite(children, sizeof children / sizeof *children);
    if (suite)
        return suite;
    suite = suite_create("cache");
    TCase *tests = test_case(suite, "cache");
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_test(tests, an_altered_or_cut_entry_is_a_miss);
    tcase_add_test(tests, an_entry_under_another_keys_name_is_a_miss);
    tcase_add_test(tests, entries_are_private_and_only_private_ones_count);
    tcase_add_test(tests, the_least_recently_used_go_first_and_other_files_stay);
    tcase_add_loop_test(tests, a_full_disk_leaves_no_file, 0, 2);
    tcase_add_test(tests, processes_share_it_and_may_die);
    tcase_add_test(tests, a_second_process_compiles_nothing);
    tcase_add_test(tests, a_folder_that_cannot_be_written_costs_a_compile);
    tcase_add_test(tests, entries_are_written_before_any_other_exit_handler_runs);
    tcase_add_test(tests, an_entry_that_had_no_time_is_not_tried_again);
    return suite;
}
