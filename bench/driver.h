/* Plain OpenCL on Kiln's own queue: the yardstick for copies, launches and compilation. */
#ifndef BENCH_DRIVER_H
#define BENCH_DRIVER_H

#include "bench/bench.h"

#include <CL/cl.h>

/* Whether the current device is an OpenCL one. The others need it to be. */
bool has_driver(void);
cl_command_queue driver_queue(void);
cl_event driver_user_event(void);
/* Filled, so that its memory exists. */
cl_mem driver_buffer(size_t bytes);
/* Builds the source's kernel named "bare". */
cl_kernel driver_kernel(const char *source);
void require_driver(cl_int status);

#endif
