/* From a key to a finished plan: vertices, stages, and then the steps of each stage. */
#include "jit/lower.h"

#include "support/growth.h"
#include "support/integers.h"

#include <stdlib.h>

enum {
    MAX_ARGUMENT_BYTES = 2048,
    MAX_SPIRV_ARGUMENT_BYTES = SPIRV_MAX_ARGUMENTS * 4,
    SKELETON_ARGUMENT_BYTES = 200,
    MAX_ATTEMPTS = 5,
};

struct compilation {
    struct plan *plan;
    int attempt;
    struct planner planner;
    const struct stage *stage;
};

void plan_add_step(struct arena *arena, struct plan *plan, struct step step)
{
    if (!HEAP_RESERVE(plan->steps, 1))
        arena_abandon(arena, error_out_of_memory());
    plan->steps.items[plan->steps.count++] = step;
}

static struct step output_step(const struct stage *stage, size_t output, enum step_kind kind)
{
    const struct vertex *vertex = stage->outputs.items[output].vertex;
    return (struct step){kind, (int)output, vertex->number, .bytes = vertex_bytes(vertex)};
}

/* Has an arena of its own, so that the IR of a long plan does not pile up. */
static kiln_status add_stage(struct arena *arena, void *context)
{
    struct compilation *compilation = context;
    const struct stage *stage = compilation->stage;
    for (size_t i = 0; i < stage->outputs.count; i++)
        plan_add_step(arena, compilation->plan,
                      output_step(stage, i, stage->is_in_place ? STEP_TAKE : STEP_ALLOCATE));
    lower_stage(arena, &compilation->planner, stage, compilation->plan);
    /* Operands first: committing a reader may free the nodes that only it held. */
    for (size_t i = stage->outputs.count; i-- > 0;)
        plan_add_step(arena, compilation->plan, output_step(stage, i, STEP_COMMIT));
    return KILN_OK;
}

static void add_aliases(const struct planner *planner, struct plan *plan)
{
    for (uint32_t i = 0; i < planner->settings.node_count; i++) {
        if (planner->vertices[i].head.kind == NODE_RESHAPE && planner->vertices[i].is_wanted)
            plan_add_step(planner->arena, plan, (struct step){STEP_ALIAS, .node = i});
    }
}

static kiln_status compile(struct arena *arena, void *context)
{
    struct compilation *compilation = context;
    struct planner *planner = &compilation->planner;
    *planner = (struct planner){.arena = arena,
                                .indexes = index_pool_create(arena),
                                .terms = {.arena = arena},
                                .guards = {.arena = arena},
                                .openings = {.arena = arena}};
    vertices_decode(planner, compilation->plan->key);
    planner->target = device_target(planner->settings.device);
    const bool is_spirv = planner->settings.language == LANGUAGE_SPIRV;
    const int available = (int)smaller(planner->target->argument_bytes,
                                       is_spirv ? MAX_SPIRV_ARGUMENT_BYTES : MAX_ARGUMENT_BYTES);
    planner->tightness = compilation->attempt;
    planner->argument_budget = (available - SKELETON_ARGUMENT_BYTES) >> compilation->attempt;

    settle_choices(planner);
    vertices_analyse(planner);
    plan_stages(planner);
    for (size_t i = 0; i < planner->stages.count; i++) {
        compilation->stage = planner->stages.items[i];
        TRY(arena_run(add_stage, compilation));
    }
    add_aliases(planner, compilation->plan);
    if (planner->settings.dump)
        dump_plan(planner, compilation->plan);
    return KILN_OK;
}

/* The planner only estimates a kernel's arguments. If one has too many, it plans more tightly. */
kiln_status plan_compile(struct plan *plan)
{
    struct compilation compilation = {.plan = plan};
    kiln_status status = KILN_ERROR_LIMIT;
    for (; status == KILN_ERROR_LIMIT && compilation.attempt < MAX_ATTEMPTS;
         compilation.attempt++) {
        plan->steps.count = plan->bindings.count = 0;
        status = arena_run(compile, &compilation);
    }
    return status;
}
