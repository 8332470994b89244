#include "test/codegen/harness.h"

#include <string.h>

struct body {
    void (*function)(struct arena *arena, int number);
    int number;
};

static kiln_status run_body(struct arena *arena, void *context)
{
    const struct body *body = context;
    body->function(arena, body->number);
    return KILN_OK;
}

void with_arena(void (*body)(struct arena *arena, int number), int number)
{
    assert_ok(arena_run(run_body, &(struct body){body, number}));
}

/* A buffer's binding is its size and the address of its data. */
ir_value host_buffer(struct ir *ir, enum ir_kind kind, enum ir_access access, const char *name,
                     void *data, int count)
{
    struct ir_binding binding = {.source = count * ir_kind_bytes(kind)};
    memcpy(&binding.value, &data, sizeof data);
    return ir_buffer(ir, kind, access, name, binding);
}

static void *host_data(struct ir_binding binding)
{
    void *data;
    memcpy(&data, &binding.value, sizeof data);
    return data;
}

ir_value host_argument(struct ir *ir, enum ir_kind kind, const char *name, int64_t bits)
{
    return ir_argument(ir, kind, name, (struct ir_binding){.value = bits});
}

static kiln_device *device(void)
{
    kiln_device *current = NULL;
    assert_ok(device_current(&current));
    return current;
}

const struct target *current_target(void)
{
    return device_target(device());
}

static struct kernel *build(const struct ir *ir, struct ir_summary summary)
{
    struct kernel_source source = {
        .key = summary.key,
        .key_bytes = summary.key_bytes,
        .name = summary.name,
        .group_size = summary.group_size,
    };
    assert_ok(device_language(device(), &source.language));
    const struct code text = print_opencl_c(ir);
    const struct code module = strstr(text.data, "WARP_") ? (struct code){0} : print_spirv(ir);
    const struct code code = source.language == LANGUAGE_SPIRV ? module : text;
    source.code = code.data;
    source.code_bytes = code.bytes;

    struct kernel *kernel = NULL;
    assert_ok(kernel_build(device(), &source, &kernel));
    return kernel;
}

static struct argument upload(struct ir_parameter parameter)
{
    if (!parameter.is_buffer)
        return (struct argument){ARGUMENT_SCALAR, parameter.bytes, {parameter.binding.value}};
    struct argument argument = {.kind = parameter.access == IR_READ_ONLY ? ARGUMENT_READ
                                                                         : ARGUMENT_READ_WRITE};
    assert_ok(buffer_allocate(device(), parameter.binding.source, &argument.buffer));
    assert_ok(
        buffer_write(argument.buffer, host_data(parameter.binding), parameter.binding.source));
    return argument;
}

void run_kernel(struct ir *ir, int group_count)
{
    const struct ir_summary summary = ir_finish(ir);
    struct kernel *kernel = build(ir, summary);
    struct argument *arguments = ARENA_NEW(ir_arena(ir), struct argument, summary.parameter_count);
    for (int i = 0; i < summary.parameter_count; i++)
        arguments[i] = upload(summary.parameters[i]);
    assert_ok(device_launch(
        device(), &(struct launch){kernel, group_count, summary.parameter_count, arguments, 0}));

    for (int i = 0; i < summary.parameter_count; i++) {
        const struct ir_binding binding = summary.parameters[i].binding;
        if (arguments[i].kind == ARGUMENT_READ_WRITE)
            assert_ok(buffer_read(arguments[i].buffer, host_data(binding), binding.source));
        if (arguments[i].kind != ARGUMENT_SCALAR)
            buffer_release(arguments[i].buffer);
    }
}
