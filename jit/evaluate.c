/* Evaluation: trace the graph, find or make its plan, and run it. */
#include "jit/plan.h"

/* Compiles with the graph unlocked. The trace's nodes may be gone afterwards. */
static kiln_status make_plan(kiln_device *device, const struct trace *trace, struct plan **plan)
{
    *plan = plan_create(trace);
    if (!*plan)
        return error_out_of_memory();
    pthread_mutex_unlock(device_graph_lock(device));
    const kiln_status status = plan_compile(*plan);
    if (status == KILN_OK)
        plan_cache_add(*plan);
    pthread_mutex_lock(device_graph_lock(device));
    return status;
}

/* Goes round again after compiling, since another thread may have evaluated part of the graph. */
static kiln_status evaluate_locked(kiln_arrays results, const struct trace_settings *settings,
                                   struct plan **plan)
{
    for (;;) {
        const struct trace *trace;
        TRY(trace_graph(results, settings, &trace));
        if (trace->nodes.count == 0)
            return KILN_OK;
        const struct plan *recent = plan_recall(trace);
        if (recent)
            return plan_execute(recent, trace, settings->device);
        if (!*plan || !plan_matches(*plan, trace)) {
            plan_release(*plan);
            *plan = plan_cache_find(trace);
        }
        if (*plan)
            return plan_execute(*plan, trace, settings->device);
        TRY(make_plan(settings->device, trace, plan));
    }
}

kiln_status evaluate(kiln_device *device, kiln_arrays results, bool is_early)
{
    enum language language;
    TRY(device_language(device, &language));
    const struct trace_settings settings = {.device = device,
                                            .dump = setting_dump(),
                                            .language = language,
                                            .fusion = setting_fusion(),
                                            .is_early = is_early};
    struct plan *plan = NULL;
    pthread_mutex_lock(device_graph_lock(device));
    const kiln_status status = evaluate_locked(results, &settings, &plan);
    pthread_mutex_unlock(device_graph_lock(device));
    if (plan && status == KILN_OK)
        plan_remember(plan);
    else
        plan_release(plan);
    return status;
}

static kiln_status evaluate_everywhere(kiln_arrays arrays)
{
    if (arrays.count > 0 && !arrays.items)
        return error_set(KILN_ERROR_ARGUMENT, "the list of arrays is NULL");
    for (size_t i = 0; i < arrays.count; i++)
        TRY(array_status(arrays.items[i]));
    for (size_t i = 0; i < arrays.count; i++) {
        if (i == 0 || arrays.items[i]->device != arrays.items[i - 1]->device)
            TRY(evaluate(arrays.items[i]->device, arrays, false));
    }
    return KILN_OK;
}

kiln_status kiln_eval_arrays(kiln_arrays arrays)
{
    error_enter("kiln_eval");
    return error_leave_with(evaluate_everywhere(arrays));
}

kiln_status node_buffer(kiln_array *array, struct buffer **buffer)
{
    TRY(evaluate_everywhere(KILN_ARRAYS(array)));
    *buffer = array->buffer;
    return KILN_OK;
}
