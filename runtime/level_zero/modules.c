/* Level Zero modules, of one kernel each. */
#include "runtime/level_zero/level_zero.h"

#include <stdlib.h>

static kiln_status report_build(const char *name, ze_result_t result,
                                ze_module_build_log_handle_t log)
{
    size_t bytes = 0;
    if (!log || level_zero.zeModuleBuildLogGetString(log, &bytes, NULL) != ZE_RESULT_SUCCESS ||
        bytes <= 1)
        return level_zero_status("zeModuleCreate", result);
    char *text = calloc(bytes + 1, 1);
    if (text)
        level_zero.zeModuleBuildLogGetString(log, &bytes, text);
    error_set(KILN_ERROR_DEVICE, "the driver did not build kernel %s (%s): %s", name,
              level_zero_error_name(result), text ? text : "");
    free(text);
    return KILN_ERROR_DEVICE;
}

static kiln_status create_module(const struct level_zero_connection *connection,
                                 const struct kernel_source *source, ze_module_format_t format,
                                 struct level_zero_program *program)
{
    const ze_module_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
        .format = format,
        .inputSize = source->code_bytes,
        .pInputModule = source->code,
        .pBuildFlags = connection->processor->build_options,
    };
    ze_module_handle_t module;
    ze_module_build_log_handle_t log = NULL;
    const ze_result_t result = level_zero.zeModuleCreate(
        connection->context, connection->processor->handle, &description, &module, &log);
    kiln_status status = KILN_OK;
    if (result == ZE_RESULT_SUCCESS)
        program->module = module;
    else
        status = report_build(source->name, result, log);
    if (log)
        level_zero.zeModuleBuildLogDestroy(log);
    return status;
}

static kiln_status create_kernel(const struct kernel_source *source,
                                 struct level_zero_program *program)
{
    const ze_kernel_desc_t description = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC,
                                          .pKernelName = source->name};
    ze_kernel_handle_t kernel;
    TRY_LEVEL_ZERO(zeKernelCreate, program->module, &description, &kernel);
    program->kernel = kernel;
    return CALL_LEVEL_ZERO(zeKernelSetGroupSize, kernel, source->group_size, 1, 1);
}

static kiln_status build(void *connection, const struct kernel_source *source,
                         ze_module_format_t format, void **result)
{
    struct level_zero_program *program = calloc(1, sizeof *program);
    if (!program)
        return error_out_of_memory();
    kiln_status status = create_module(connection, source, format, program);
    if (status == KILN_OK)
        status = create_kernel(source, program);
    if (status == KILN_OK)
        *result = program;
    else
        level_zero_destroy_program(program);
    return status;
}

kiln_status level_zero_compile(void *connection, const struct kernel_source *source, void **program)
{
    return build(connection, source, ZE_MODULE_FORMAT_IL_SPIRV, program);
}

kiln_status level_zero_load(void *connection, const struct kernel_source *source, void **program)
{
    return build(connection, source, ZE_MODULE_FORMAT_NATIVE, program);
}

kiln_status level_zero_get_binary(void *program, void **binary, size_t *bytes)
{
    const struct level_zero_program *self = program;
    TRY_LEVEL_ZERO(zeModuleGetNativeBinary, self->module, bytes, NULL);
    if (!(*binary = malloc(*bytes)))
        return error_out_of_memory();
    const kiln_status status =
        CALL_LEVEL_ZERO(zeModuleGetNativeBinary, self->module, bytes, *binary);
    if (status != KILN_OK)
        free(*binary);
    return status;
}

void level_zero_destroy_program(void *program)
{
    struct level_zero_program *self = program;
    if (self->kernel)
        level_zero.zeKernelDestroy(self->kernel);
    if (self->module)
        level_zero.zeModuleDestroy(self->module);
    free(self);
}

kiln_status level_zero_set_argument(void *program, int index, size_t bytes, const void *value)
{
    const struct level_zero_program *self = program;
    return CALL_LEVEL_ZERO(zeKernelSetArgumentValue, self->kernel, index, bytes, value);
}
