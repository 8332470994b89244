/* One kernel of a stage: its arguments, and its way from IR to a step of the plan. */
#include "jit/lower.h"

#include "codegen/codegen.h"
#include "support/growth.h"
#include "support/integers.h"

struct ir *kernel_begin(struct job *job, const char *name, int group_size)
{
    struct lowering *lowering = (struct lowering *)job;
    lowering->arguments = (struct table){.arena = job->arena};
    lowering->input_count = lowering->scalar_count = lowering->stream_count = 0;
    lowering->traffic_bytes = 0;
    lowering->has_named_channels = false;
    struct ir *ir = ir_create(job->arena, name, group_size);
    ir_avoid_faults(ir, job->target->faults);
    return ir;
}

void **kernel_memo(struct lowering *lowering, const void *owner, const char *role, int64_t number)
{
    const int64_t key[] = {(intptr_t)owner, (intptr_t)role, number};
    return table_slot(&lowering->arguments, key, sizeof key);
}

static void *remember(struct lowering *lowering, const void *value, size_t bytes)
{
    return arena_copy(lowering->job.arena, value, bytes);
}

ir_value kernel_size(struct lowering *lowering, const void *owner, const char *prefix,
                     const char *role, int64_t value)
{
    void **memo = kernel_memo(lowering, owner, role, value);
    if (!*memo) {
        const char *name = prefix ? arena_format(lowering->job.arena, "%s_%s", prefix, role) : role;
        const ir_value size = job_size(&lowering->job, name, value);
        *memo = remember(lowering, &size, sizeof size);
    }
    return *(ir_value *)*memo;
}

static void *add_buffer(struct lowering *lowering, const struct vertex *vertex, const char *name,
                        enum ir_access access, struct ir_binding binding)
{
    double points = 1;
    for (int i = 0; i < JOB_MAX_DIMENSIONS; i++)
        points *= (double)lowering->job.extent[i];
    const int64_t elements = points < (double)vertex->size ? (int64_t)points : vertex->size;
    lowering->traffic_bytes += elements * dtypes[vertex->head.dtype].bytes;

    const enum ir_kind kind = element_memory_kind(vertex->head.dtype);
    const struct kernel_buffer buffer = {ir_buffer(lowering->job.ir, kind, access, name, binding),
                                         name};
    return remember(lowering, &buffer, sizeof buffer);
}

struct kernel_buffer kernel_input(struct lowering *lowering, const struct vertex *vertex)
{
    void **memo = kernel_memo(lowering, vertex, "input", 0);
    if (!*memo) {
        const char *name = arena_format(lowering->job.arena, "input%d", lowering->input_count++);
        *memo = add_buffer(lowering, vertex, name, IR_READ_ONLY,
                           (struct ir_binding){SOURCE_NODE, vertex->number});
    }
    return *(struct kernel_buffer *)*memo;
}

ir_value kernel_input_words(struct lowering *lowering, const struct vertex *vertex)
{
    void **memo = kernel_memo(lowering, vertex, "words", 0);
    if (!*memo) {
        const char *name =
            arena_format(lowering->job.arena, "%s_words", kernel_input(lowering, vertex).name);
        const ir_value words = ir_buffer(lowering->job.ir, IR_U32, IR_READ_ONLY, name,
                                         (struct ir_binding){SOURCE_NODE, vertex->number});
        *memo = remember(lowering, &words, sizeof words);
    }
    return *(ir_value *)*memo;
}

struct kernel_buffer kernel_output(struct lowering *lowering, size_t output)
{
    const struct stage *stage = lowering->stage;
    void **memo = kernel_memo(lowering, NULL, "result", (int64_t)output);
    if (!*memo) {
        /* The planner meets outputs last first. */
        const size_t number = stage->outputs.count - 1 - output;
        *memo = add_buffer(lowering, stage->outputs.items[output].vertex,
                           arena_format(lowering->job.arena, "result%zu", number),
                           stage->is_in_place ? IR_READ_WRITE : IR_WRITE_ONLY,
                           (struct ir_binding){SOURCE_SLOT, (int64_t)output});
    }
    return *(struct kernel_buffer *)*memo;
}

struct element kernel_constant(struct lowering *lowering, const struct vertex *constant)
{
    struct ir *ir = lowering->job.ir;
    const kiln_dtype dtype = constant->head.dtype;
    void **memo = kernel_memo(lowering, constant, "scalar", 0);
    if (!*memo) {
        const char *name = arena_format(lowering->job.arena, "scalar%d", lowering->scalar_count++);
        const enum ir_kind kind = dtype == KILN_BOOL ? IR_U8 : element_value_kind(dtype);
        struct element parts = {.dtype = dtype};
        parts.real =
            ir_argument(ir, kind, name, (struct ir_binding){SOURCE_REAL_PART, constant->number});
        if (dtype_is_complex(dtype))
            parts.imaginary =
                ir_argument(ir, kind, arena_format(lowering->job.arena, "%s_imaginary", name),
                            (struct ir_binding){SOURCE_IMAGINARY_PART, constant->number});
        *memo = remember(lowering, &parts, sizeof parts);
    }
    struct element value = *(struct element *)*memo;
    if (dtype == KILN_BOOL)
        value.real = ir_convert(ir, value.real, IR_BOOL);
    return value;
}

ir_value kernel_check_flag(struct lowering *lowering)
{
    void **memo = kernel_memo(lowering, NULL, "check", 0);
    if (!*memo) {
        const ir_value flag = ir_buffer(lowering->job.ir, IR_U32, IR_READ_WRITE, "failed_check",
                                        (struct ir_binding){SOURCE_CHECK_FLAG, 0});
        *memo = remember(lowering, &flag, sizeof flag);
    }
    return *(ir_value *)*memo;
}

static void check_arguments(const struct lowering *lowering, const struct ir_summary *summary)
{
    const struct job *job = &lowering->job;
    const bool is_spirv = lowering->planner->settings.language == LANGUAGE_SPIRV;
    const int most = is_spirv ? SPIRV_MAX_ARGUMENTS : PLAN_MAX_ARGUMENTS;
    if (summary->parameter_count > most)
        arena_abandon(job->arena,
                      error_set(KILN_ERROR_LIMIT, "a kernel needs more than %d arguments", most));

    int64_t bytes = 0;
    for (int i = 0; i < summary->parameter_count; i++) {
        const int size = summary->parameters[i].is_buffer ? 8 : summary->parameters[i].bytes;
        bytes = round_up(bytes, size) + size;
    }
    if (bytes > job->target->argument_bytes)
        arena_abandon(job->arena,
                      error_set(KILN_ERROR_LIMIT,
                                "a kernel needs more than the device's %d bytes of arguments",
                                job->target->argument_bytes));
}

static struct kernel *find_or_build(struct lowering *lowering, const struct ir_summary *summary)
{
    const struct trace_settings *settings = &lowering->planner->settings;
    struct kernel_source source = {.language = settings->language,
                                   .key = summary->key,
                                   .key_bytes = summary->key_bytes,
                                   .name = summary->name,
                                   .group_size = summary->group_size,
                                   .registers = summary->registers};
    struct kernel *kernel = kernel_find(settings->device, &source);
    if (kernel)
        return kernel;
    const struct ir *ir = lowering->job.ir;
    const struct code code =
        source.language == LANGUAGE_SPIRV ? print_spirv(ir) : print_opencl_c(ir);
    source.code = code.data;
    source.code_bytes = code.bytes;
    const kiln_status status = kernel_build(settings->device, &source, &kernel);
    if (status != KILN_OK)
        arena_abandon(lowering->job.arena, status);
    return kernel;
}

static struct binding binding_of(const struct ir_parameter *parameter)
{
    static const enum argument_kind buffer_kinds[] = {[IR_READ_ONLY] = ARGUMENT_READ,
                                                      [IR_WRITE_ONLY] = ARGUMENT_WRITE,
                                                      [IR_READ_WRITE] = ARGUMENT_READ_WRITE};
    struct binding binding = {parameter->binding.source, ARGUMENT_SCALAR, parameter->bytes,
                              parameter->binding.value};
    if (parameter->is_buffer)
        binding.kind = binding.source == SOURCE_CHECK_FLAG ? ARGUMENT_CHECK_FLAG
                                                           : buffer_kinds[parameter->access];
    return binding;
}

void kernel_launch(struct job *job, int64_t group_count)
{
    struct lowering *lowering = (struct lowering *)job;
    struct plan *plan = lowering->plan;
    const struct ir_summary summary = ir_finish(job->ir);
    check_arguments(lowering, &summary);
    struct kernel *kernel = find_or_build(lowering, &summary);
    if (lowering->planner->settings.dump && kernel_claim_dump(kernel))
        dump_kernel(lowering, kernel, summary.name);

    plan_add_step(job->arena, plan,
                  (struct step){STEP_LAUNCH, .bytes = lowering->traffic_bytes, .kernel = kernel,
                                .group_count = group_count, .first_binding = plan->bindings.count,
                                .binding_count = summary.parameter_count});
    if (!HEAP_RESERVE(plan->bindings, (size_t)summary.parameter_count))
        arena_abandon(job->arena, error_out_of_memory());
    for (int i = 0; i < summary.parameter_count; i++)
        plan->bindings.items[plan->bindings.count++] = binding_of(&summary.parameters[i]);
}
