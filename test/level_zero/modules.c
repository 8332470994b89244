/* Modules, their build logs, and kernels. A native binary is a tag and then the SPIR-V. */
#include "test/level_zero/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char native_tag[8] = "native\n";

/* Kept for good, as tests load the same module many times. */
struct program {
    cl_program built;
    struct program *next;
    size_t bytes;
    uint32_t words[];
};

struct module {
    struct context *context;
    const struct program *program;
    int64_t kernels;
};

struct build_log {
    char text[4096];
};

/* ---- Modules ---- */

static bool build(struct program *program, const char *flags, struct build_log *log)
{
    static const char rounding[] = "-cl-fp32-correctly-rounded-divide-sqrt";
    const char *format;
    program->built = program_from_spirv(program->words, program->bytes, &format);
    if (!program->built) {
        snprintf(log->text, sizeof log->text, "it is not SPIR-V, or llvm-spirv-15 is missing");
        return false;
    }
    char options[128];
    snprintf(options, sizeof options, "%s %s", format,
             flags && strstr(flags, rounding) ? rounding : "");
    if (clBuildProgram(program->built, 1, &opencl.device, options, NULL, NULL) == CL_SUCCESS)
        return true;
    clGetProgramBuildInfo(program->built, opencl.device, CL_PROGRAM_BUILD_LOG, sizeof log->text,
                          log->text, NULL);
    clReleaseProgram(program->built);
    return false;
}

static const struct program *obtain_program(const void *spirv, size_t bytes, const char *flags,
                                            struct build_log *log)
{
    static struct program *programs;
    for (const struct program *known = programs; known; known = known->next)
        if (known->bytes == bytes && memcmp(known->words, spirv, bytes) == 0)
            return known;

    struct program *program = malloc(sizeof *program + bytes);
    if (!program)
        violation("out of memory");
    *program = (struct program){.next = programs, .bytes = bytes};
    memcpy(program->words, spirv, bytes);
    if (build(program, flags, log))
        return programs = program;
    free(program);
    return NULL;
}

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device,
                                 const ze_module_desc_t *description, ze_module_handle_t *result,
                                 ze_module_build_log_handle_t *result_log)
{
    (void)device;
    FALLIBLE(zeModuleCreate);
    REQUIRE_STYPE(description, MODULE_DESC);
    const size_t skipped = description->format == ZE_MODULE_FORMAT_NATIVE ? sizeof native_tag : 0;
    REQUIRE(description->inputSize > skipped &&
                memcmp(description->pInputModule, native_tag, skipped) == 0,
            INVALID_NATIVE_BINARY, "the binary is not this driver's");

    struct build_log log = {""};
    const struct program *program =
        obtain_program(description->pInputModule + skipped, description->inputSize - skipped,
                       description->pBuildFlags, &log);
    if (result_log)
        *result_log = memcpy(object_create(sizeof log), &log, sizeof log);
    if (!program)
        return ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
    struct module *module = object_create(sizeof *module);
    *module = (struct module){(struct context *)context, .program = program};
    module->context->children++;
    ze_test_controls.native_modules += skipped > 0;
    *result = (ze_module_handle_t)module;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_module(ze_module_handle_t handle)
{
    LOCKED;
    struct module *module = (struct module *)handle;
    if (module->kernels > 0)
        violation("a module was destroyed before its kernels");
    module->context->children--;
    object_destroy(module);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_native_binary(ze_module_handle_t handle, size_t *bytes, uint8_t *binary)
{
    FALLIBLE(zeModuleGetNativeBinary);
    const struct program *program = ((struct module *)handle)->program;
    *bytes = sizeof native_tag + program->bytes;
    if (binary) {
        memcpy(binary, native_tag, sizeof native_tag);
        memcpy(binary + sizeof native_tag, program->words, program->bytes);
    }
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetModuleProcAddrTable, ze_module_dditable_t)
{
    table->pfnCreate = create_module;
    table->pfnDestroy = destroy_module;
    table->pfnGetNativeBinary = get_native_binary;
}

/* ---- Build logs ---- */

static ze_result_t get_log_text(ze_module_build_log_handle_t handle, size_t *bytes, char *text)
{
    const struct build_log *log = (struct build_log *)handle;
    if (text)
        snprintf(text, *bytes, "%s", log->text);
    *bytes = strlen(log->text) + 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log)
{
    LOCKED;
    object_destroy(log);
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetModuleBuildLogProcAddrTable, ze_module_build_log_dditable_t)
{
    table->pfnGetString = get_log_text;
    table->pfnDestroy = destroy_log;
}

/* ---- Kernels ---- */

static size_t signature_bytes(const struct signature *signature)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < signature->parameter_count; i++)
        bytes += signature->parameters[i].bytes;
    return bytes;
}

static ze_result_t create_kernel(ze_module_handle_t handle, const ze_kernel_desc_t *description,
                                 ze_kernel_handle_t *result)
{
    FALLIBLE(zeKernelCreate);
    REQUIRE_STYPE(description, KERNEL_DESC);
    struct module *module = (struct module *)handle;
    struct kernel kernel = {module, .context = module->context};
    REQUIRE(signature_read(module->program->words, module->program->bytes / sizeof(uint32_t),
                           description->pKernelName, &kernel.signature),
            INVALID_KERNEL_NAME, "the module has no such kernel");
    REQUIRE(signature_bytes(&kernel.signature) <= MAX_ARGUMENT_BYTES, INVALID_KERNEL_ARGUMENT_SIZE,
            "the kernel's arguments pass the device's limit");
    kernel.kernel = clCreateKernel(module->program->built, description->pKernelName, NULL);
    REQUIRE(kernel.kernel, UNKNOWN, "OpenCL did not make the kernel");
    module->kernels++;
    *result = memcpy(object_create(sizeof kernel), &kernel, sizeof kernel);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t handle)
{
    LOCKED;
    struct kernel *kernel = (struct kernel *)handle;
    if (kernel->pending_uses > 0)
        violation("a kernel was destroyed that a queued command uses");
    clReleaseKernel(kernel->kernel);
    kernel->module->kernels--;
    object_destroy(kernel);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_group_size(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z)
{
    FALLIBLE(zeKernelSetGroupSize);
    struct kernel *kernel = (struct kernel *)handle;
    const uint32_t required = kernel->signature.required_group_size;
    REQUIRE(x > 0 && x <= MAX_GROUP_SIZE && y == 1 && z == 1 && (!required || x == required),
            INVALID_GROUP_SIZE_DIMENSION, "the device or the kernel does not take the group size");
    kernel->group_size = x;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_argument(ze_kernel_handle_t handle, uint32_t index, size_t bytes,
                                const void *value)
{
    FALLIBLE(zeKernelSetArgumentValue);
    struct signature *signature = &((struct kernel *)handle)->signature;
    REQUIRE(index < signature->parameter_count, INVALID_KERNEL_ARGUMENT_INDEX,
            "the kernel has no such argument");
    struct parameter *parameter = &signature->parameters[index];
    REQUIRE(bytes == parameter->bytes, INVALID_KERNEL_ARGUMENT_SIZE,
            "an argument has the wrong size");
    parameter->is_set = value;
    if (value)
        memcpy(&parameter->bits, value, bytes);
    return ZE_RESULT_SUCCESS;
}

TABLE(zeGetKernelProcAddrTable, ze_kernel_dditable_t)
{
    table->pfnCreate = create_kernel;
    table->pfnDestroy = destroy_kernel;
    table->pfnSetGroupSize = set_group_size;
    table->pfnSetArgumentValue = set_argument;
}
