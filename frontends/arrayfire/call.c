/* The call in progress, and the text of the thread's latest failure. */
#include "frontends/arrayfire/layer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local struct {
    const char *name;
    af_err failure;
    char message[1024];
} call;

kiln_scope enter_call(const char *name)
{
    call.name = name;
    call.failure = AF_SUCCESS;
    use_active_device();
    return kiln_scope_open();
}

void leave_call(const kiln_scope *scope)
{
    kiln_scope_close(*scope);
}

af_err outcome(void)
{
    return call.failure;
}

static void record(af_err code, const char *format, va_list arguments)
{
    if (call.failure != AF_SUCCESS)
        return;
    call.failure = code;
    size_t used = (size_t)snprintf(call.message, sizeof call.message, "%s: ", call.name);
    vsnprintf(call.message + used, sizeof call.message - used, format, arguments);
}

af_err fail(af_err code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    return call.failure;
}

kiln_array *refuse(af_err code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    record(code, format, arguments);
    va_end(arguments);
    return kiln_error_array(KILN_ERROR_ARGUMENT, call.message);
}

static af_err code_for(kiln_status status, const char *cause)
{
    static const af_err codes[] = {
        [KILN_ERROR_ARGUMENT] = AF_ERR_ARG,
        [KILN_ERROR_SHAPE] = AF_ERR_SIZE,
        [KILN_ERROR_TYPE] = AF_ERR_TYPE,
        [KILN_ERROR_INDEX] = AF_ERR_ARG,
        [KILN_ERROR_MEMORY] = AF_ERR_NO_MEM,
        [KILN_ERROR_DEVICE] = AF_ERR_RUNTIME,
        [KILN_ERROR_UNSUPPORTED] = AF_ERR_NOT_SUPPORTED,
        [KILN_ERROR_LIMIT] = AF_ERR_SIZE,
        [KILN_ERROR_FILE] = AF_ERR_RUNTIME,
    };
    if (status == KILN_ERROR_UNSUPPORTED && strstr(cause, "float64"))
        return AF_ERR_NO_DBL;
    return (size_t)status < COUNT(codes) ? codes[status] : AF_ERR_INTERNAL;
}

af_err outcome_of_status(kiln_status status)
{
    if (status != KILN_OK)
        fail(code_for(status, kiln_last_error()), "%s", kiln_last_error());
    return call.failure;
}

af_err outcome_of(const kiln_array *array)
{
    const char *cause = kiln_error(array);
    if (cause)
        fail(code_for(kiln_status_of(array), cause), "%s", cause);
    return call.failure;
}

void af_get_last_error(char **message, dim_t *length)
{
    if (length)
        *length = (dim_t)strlen(call.message);
    if (!message)
        return;
    *message = length && *length == 0 ? NULL : strdup(call.message);
    call.message[0] = '\0';
}

/* Clients match on these words, so they are part of the interface. */
const char *af_err_to_string(af_err code)
{
    static const struct {
        af_err code;
        const char *text;
    } texts[] = {
        {AF_SUCCESS, "Success"},
        {AF_ERR_NO_MEM, "Device out of memory"},
        {AF_ERR_DRIVER, "Driver not available or incompatible"},
        {AF_ERR_RUNTIME, "Runtime error"},
        {AF_ERR_INVALID_ARRAY, "Invalid array"},
        {AF_ERR_ARG, "Invalid input argument"},
        {AF_ERR_SIZE, "Invalid input size"},
        {AF_ERR_TYPE, "Function does not support this data type"},
        {AF_ERR_DIFF_TYPE, "Input types are not the same"},
        {AF_ERR_BATCH, "Invalid batch configuration"},
        {AF_ERR_DEVICE, "Input belongs to another device"},
        {AF_ERR_NOT_SUPPORTED, "Function not supported"},
        {AF_ERR_NOT_CONFIGURED, "Function not configured"},
        {AF_ERR_NONFREE, "Function unavailable"},
        {AF_ERR_NO_DBL, "Double precision not supported"},
        {AF_ERR_NO_GFX, "Graphics not available"},
        {AF_ERR_NO_HALF, "Half precision not supported"},
        {AF_ERR_LOAD_LIB, "Backend not available"},
        {AF_ERR_LOAD_SYM, "Symbol not found"},
        {AF_ERR_ARR_BKND_MISMATCH, "Array belongs to another backend"},
        {AF_ERR_INTERNAL, "Internal error"},
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        if (texts[i].code == code)
            return texts[i].text;
    }
    return "Unknown error";
}

/* Messages name the call and the cause, and never hold a stack trace. */
af_err af_set_enable_stacktrace(int enabled)
{
    (void)enabled;
    return AF_SUCCESS;
}
