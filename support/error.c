#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local struct {
    const char *call;
    int depth;
    kiln_status status;
    int prefix_length;
    char text[ERROR_TEXT_BYTES];
} latest;

kiln_status error_set(kiln_status status, const char *format, ...)
{
    /* An argument may be the previous message, so format beside it and not over it. */
    char text[ERROR_TEXT_BYTES];
    const int prefix = latest.depth > 0 ? snprintf(text, sizeof text, "%s: ", latest.call) : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + prefix, sizeof text - (size_t)prefix, format, arguments);
    va_end(arguments);
    error_repeat(status, text);
    latest.prefix_length = prefix;
    return status;
}

kiln_status error_repeat(kiln_status status, const char *text)
{
    if (text != latest.text)
        snprintf(latest.text, sizeof latest.text, "%s", text);
    latest.status = status;
    latest.prefix_length = 0;
    return status;
}

kiln_status error_out_of_memory(void)
{
    return error_set(KILN_ERROR_MEMORY, "out of host memory");
}

kiln_status error_status(void)
{
    return latest.status;
}

const char *error_cause(void)
{
    return latest.text + latest.prefix_length;
}

void error_enter(const char *call)
{
    if (latest.depth++ == 0)
        latest.call = call;
}

void error_leave(void)
{
    latest.depth--;
}

kiln_status error_leave_with(kiln_status status)
{
    error_leave();
    return status;
}

const char *kiln_last_error(void)
{
    return latest.text;
}
