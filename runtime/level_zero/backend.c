#include "runtime/backend.h"

static kiln_status discover(kiln_status (*found)(const struct processor *processor))
{
    (void)found;
    return KILN_OK;
}

const struct backend level_zero_backend = {.name = "level-zero", .discover = discover};
