/* Lets SPIRV-Tools run out of memory without ending the process.
 *
 * It is C++ that is built without exceptions, so nothing in it can clean up after a `new` that
 * fails. But Kiln links a private copy, and so can supply the `new` and `delete` of that copy. They
 * note what a call holds, and free it all if the call must be left. */
#ifndef CODEGEN_CPP_MEMORY_H
#define CODEGEN_CPP_MEMORY_H

#include <stdbool.h>

/* Calls `work`, which must own nothing but what C++ allocates. False if memory ran out. */
bool cpp_run(void (*work)(void *context), void *context);

#endif
