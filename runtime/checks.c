#include "runtime/checks.h"

#include "runtime/kernel.h"
#include "support/integers.h"

#include <inttypes.h>

static const struct {
    kiln_status status;
    const char *cause;
} checks[] = {
    [CHECK_INDEX_RANGE] = {KILN_ERROR_INDEX, "an index is out of range"},
    [CHECK_SPARSE_STARTS] = {KILN_ERROR_INDEX, "a sparse matrix's row or column starts are not in "
                                               "order from 0 to the number of values"},
    [CHECK_SPARSE_INDEX] = {KILN_ERROR_INDEX, "a sparse matrix has an index out of range"},
    [CHECK_NEGATIVE_COUNT] = {KILN_ERROR_ARGUMENT, "a count is negative"},
    [CHECK_NEGATIVE_POWER] = {KILN_ERROR_ARGUMENT, "an integer is raised to a negative power"},
    [CHECK_BIN_EDGES] = {KILN_ERROR_ARGUMENT, "the edges of a histogram's bins do not rise"},
};

struct fault fault_from_check(uint32_t flag, const struct kernel *kernel)
{
    if (flag >= COUNT_OF(checks) || !checks[flag].cause)
        return (struct fault){KILN_ERROR_INTERNAL, "an unknown check was raised", kernel};
    return (struct fault){checks[flag].status, checks[flag].cause, kernel};
}

kiln_status fault_report(struct fault fault)
{
    const struct kernel *kernel = fault.kernel;
    if (fault.status == KILN_OK)
        return KILN_OK;
    if (!kernel)
        return error_set(fault.status, "a copy failed on the device: %s", fault.cause);
    if (fault.status == KILN_ERROR_DEVICE)
        return error_set(fault.status, "kernel %s (%016" PRIx64 ") failed on the device: %s",
                         kernel->name, kernel->hash, fault.cause);
    return error_set(fault.status, "%s, in kernel %s (%016" PRIx64 ")", fault.cause, kernel->name,
                     kernel->hash);
}
