/* Builds kernels by hand, and runs them on the current device without a graph. */
#ifndef TEST_CODEGEN_HARNESS_H
#define TEST_CODEGEN_HARNESS_H

#include "codegen/codegen.h"
#include "runtime/runtime.h"
#include "test/support/test.h"

/* Runs the body of a test under an arena, which must not be abandoned. `number` is the test's
 * place in its loop. */
void with_arena(void (*body)(struct arena *arena, int number), int number);

/* ARENA_TEST(name) { ... } is a test that has `arena` and `number`. */
#define ARENA_TEST(name)                                                                           \
    static void name##_body(struct arena *arena, int number);                                      \
    START_TEST(name)                                                                               \
    {                                                                                              \
        with_arena(name##_body, _i);                                                               \
    }                                                                                              \
    END_TEST                                                                                       \
    static void name##_body(struct arena *arena, __attribute__((unused)) int number)

/* A buffer that starts with these values, and leaves its own there when the kernel has run. */
ir_value host_buffer(struct ir *ir, enum ir_kind kind, enum ir_access access, const char *name,
                     void *data, int count);
ir_value host_argument(struct ir *ir, enum ir_kind kind, const char *name, int64_t bits);

const struct target *current_target(void);
/* Prints the kernel in both languages, and runs it in the device's. */
void run_kernel(struct ir *ir, int group_count);

#endif
