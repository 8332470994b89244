/* Which driver gets what wrong. Each fault has a test that shows the right answer despite it. */
#include "runtime/device.h"
#include "support/integers.h"

#include <string.h>

static const struct {
    const char *driver; /* part of the platform's or the device's name */
    enum target_fault fault;
} known_faults[] = {
    {"Portable Computing Language", FAULT_VECTOR_TRIGONOMETRY},
    {"Intel(R) OpenCL", FAULT_RESTRICTED_LOOPS},
    {"Intel(R) OpenCL", FAULT_CONSTANT_MASKS},
    {"Intel(R) OpenCL", FAULT_SHARED_NEGATION},
};

unsigned driver_faults(const struct processor *processor)
{
    unsigned faults = 0;
    for (size_t i = 0; i < COUNT_OF(known_faults); i++)
        if (strstr(processor->platform, known_faults[i].driver) ||
            strstr(processor->name, known_faults[i].driver))
            faults |= known_faults[i].fault;
    return faults;
}
