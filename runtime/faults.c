/* Which driver gets what wrong. Each wrong value has a test that shows the right one. */
#include "runtime/device.h"
#include "support/integers.h"

#include <string.h>

static const struct {
    const char *driver; /* the platform's name, or part of the name of a device that stands on it */
    enum target_fault fault;
} known_faults[] = {
    {"Portable Computing Language", FAULT_VECTOR_TRIGONOMETRY},
    {"Portable Computing Language", FAULT_VECTORISED_INDICES},
    {"Portable Computing Language", FAULT_STRIDED_GATHERS},
    {"Intel(R) OpenCL", FAULT_RESTRICTED_LOOPS},
    {"Intel(R) OpenCL", FAULT_CONSTANT_MASKS},
    {"Intel(R) OpenCL", FAULT_SHARED_NEGATION},
    {"Intel(R) OpenCL", FAULT_VECTORISED_GROUPS},
    {"Intel(R) OpenCL", FAULT_VECTOR_HIGH_PRODUCTS},
};

unsigned driver_faults(const struct processor *processor)
{
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(known_faults); i++)
        if (strcmp(processor->platform, known_faults[i].driver) == 0 ||
            strstr(processor->name, known_faults[i].driver))
            faults |= known_faults[i].fault;
    return faults;
}
