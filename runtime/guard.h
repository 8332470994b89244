/* KILN_GUARD: known bytes either side of each buffer, to catch a kernel that writes outside it. */
#ifndef RUNTIME_GUARD_H
#define RUNTIME_GUARD_H

#include "runtime/pool.h"

/* Gives the block its memory. The inside starts out as NaNs, so that unset values show too. */
kiln_status guard_allocate(kiln_device *device, struct block *block);
/* Waits. If `kernel` damaged the guards, it spoils the buffer and mends them. */
kiln_status guard_check(struct buffer *buffer, const struct kernel *kernel);

#endif
