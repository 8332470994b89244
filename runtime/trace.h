/* Kernels' times on the device: in the launch log, and in a trace file that Perfetto opens. */
#ifndef RUNTIME_TRACE_H
#define RUNTIME_TRACE_H

#include "runtime/queue.h"

kiln_status trace_begin(const char *path);
void trace_end(void);
/* Waits for the devices, ends the trace, and begins another unless `path` is NULL or empty. */
kiln_status trace_switch(const char *path);

/* Whether anyone is listening. */
bool trace_wants_times(void);
/* As the launch retires. */
void trace_launch(kiln_device *device, const struct operation *operation,
                  const struct outcome *outcome);
void trace_build(const struct kernel *kernel, const char *how, int64_t start_ns, int64_t end_ns);

#endif
