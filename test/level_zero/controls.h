/* What a test can see and change in the Level Zero test driver: dlsym(driver, "ze_test_controls")
 */
#ifndef TEST_LEVEL_ZERO_CONTROLS_H
#define TEST_LEVEL_ZERO_CONTROLS_H

#include <level_zero/ze_api.h>
#include <stdbool.h>
#include <stdint.h>

struct ze_test_controls {
    /* Asked at each call that a real driver could fail. Any result but success is returned. */
    ze_result_t (*intercept)(const char *function);
    /* Asked before a launch, a copy or a fill runs. If it says so the command does not run, and the
     * wait that demanded it reports a lost device. */
    bool (*loses)(const char *command);

    int64_t live_objects;
    int64_t pending_commands;
    int64_t native_modules; /* made from a binary and not from SPIR-V */
};

#endif
