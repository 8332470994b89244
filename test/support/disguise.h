/* Gives the current device the kernel shapes of a GPU, for the length of a test. */
#ifndef TEST_SUPPORT_DISGUISE_H
#define TEST_SUPPORT_DISGUISE_H

#include <kiln/kiln.h>

enum disguise {
    AS_IT_IS,
    AS_GPU,
    AS_GPU_WITH_FEW_ARGUMENTS,
    AS_SMALL_GPU, /* groups of 64, 16 KiB of local memory, and no look-back */
};

void disguise_put_on(enum disguise disguise);
void disguise_take_off(void);

/* Evaluates a test's input as the device is, then puts the disguise on and marks the launches. */
kiln_array *stored_for_disguise(kiln_array *input, enum disguise disguise);

#endif
