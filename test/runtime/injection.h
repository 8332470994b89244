/* Fails one of Kiln's host allocations or driver calls. The linker sends Kiln's calls here. */
#ifndef TEST_RUNTIME_INJECTION_H
#define TEST_RUNTIME_INJECTION_H

#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdint.h>

enum fault_kind {
    FAIL_ALLOCATION,
    FAIL_CPP_ALLOCATION, /* SPIRV-Tools makes thousands for each kernel, so they count apart */
    FAIL_DRIVER_CALL,
    LOSE_COMMAND, /* the driver accepts a launch, a copy or a fill, and it fails later */
};

/* Lets `skipped` calls of that kind pass, and fails the next. */
void injection_arm(enum fault_kind kind, int64_t skipped);
/* The function that was failed, or NULL if there were too few calls. */
const char *injection_disarm(void);

/* For the Level Zero test driver to call. */
ze_result_t injection_intercept(const char *function);
bool injection_loses(const char *command);

/* Blocks of memory that SPIRV-Tools holds. */
int64_t injection_cpp_blocks(void);
/* References to OpenCL's objects that Kiln holds. */
int64_t injection_opencl_references(void);

#endif
