/* Why a buffer does not hold a value. */
#ifndef RUNTIME_CHECKS_H
#define RUNTIME_CHECKS_H

#include "runtime/runtime.h"

/* It owns nothing, so passing one on cannot fail. A status of KILN_OK means no fault. */
struct fault {
    kiln_status status;
    const char *cause;
    const struct kernel *kernel; /* NULL for a copy */
};

/* For a flag that is not zero. */
struct fault fault_from_check(uint32_t flag, const struct kernel *kernel);
/* Makes the fault, if it is one, the thread's latest failure. */
kiln_status fault_report(struct fault fault);

#endif
