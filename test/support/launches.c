#include "test/support/test.h"

static int64_t mark;

void mark_launches(void)
{
    mark = kiln_get_statistics().launches;
}

int64_t launches_since_mark(void)
{
    return kiln_get_statistics().launches - mark;
}
