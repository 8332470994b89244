/* For tests of the runtime: one small kernel that is launched by hand, and child processes. */
#ifndef TEST_RUNTIME_PROBE_H
#define TEST_RUNTIME_PROBE_H

#include "runtime/runtime.h"
#include "test/level_zero/controls.h"
#include "test/support/test.h"

enum {
    /* Adding this raises CHECK_INDEX_RANGE. */
    PROBE_BAD_STEP = 999999
};

/* to[i] = from[i] + step for i < count, in uint32. */
kiln_status probe_build(kiln_device *device, struct kernel **kernel);
kiln_status probe_launch(kiln_device *device, struct buffer *to, struct buffer *from,
                         uint32_t count, uint32_t step);

/* These assert that they succeed. The first holds 0, 1, 2, ... */
struct buffer *probe_ramp(kiln_device *device, uint32_t count);
struct buffer *probe_add(kiln_device *device, struct buffer *from, uint32_t count, uint32_t step);
void assert_ramp(struct buffer *buffer, uint32_t count, uint32_t first);

#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        ck_assert_int_eq(call, status);                                                            \
        ck_assert_msg(strstr(kiln_last_error(), words), "it says: %s", kiln_last_error());         \
    } while (0)

/* Counts its calls in the int that `counter` points to. */
void count_call(void *counter);

/* A new empty folder, which remove_folder() takes away with all that is in it. */
const char *make_folder(void);
void remove_folder(const char *folder);
/* The path of a file in the build folder, which lasts until the next call. */
const char *built_file(const char *name);

/* Before the first use of Level Zero: has the loader take the test driver and validate calls. */
void choose_test_driver(void);
/* That, and lets each runtime use its own language, and queue launches without waiting for them. */
void prepare_both_runtimes(void);
struct ze_test_controls *test_driver_controls(void);

/* Runs this program again, with more variables ("A=1 B=2"), and only the test `name`. Gives
 * what the child printed, which lasts until the next call, and asserts that it passed or failed. */
const char *run_child(const char *name, const char *variables, bool should_pass);
/* In a child, a suite with the one test of these that was asked for. Otherwise NULL. */
Suite *child_suite(const TTest *const *tests, size_t count);

#endif
