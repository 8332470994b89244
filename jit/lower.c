/* Turns a stage into a job, and answers the skeleton's callbacks. */
#include "jit/lower.h"

#include "kernels/job_callbacks.h"
#include "support/integers.h"

#include <string.h>

enum {
    MASKED_SCAN_COLUMNS = 100
};

/* ---- Callbacks ---- */

static struct lowering *lowering_of(struct job *job)
{
    return (struct lowering *)job;
}

static void merge(struct job *job, int slower, int faster)
{
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, lowering_of(job)->dimensions, sizeof dimensions);
    for (int i = 0; i < dimensions[faster].count; i++)
        dimensions[slower].slots[dimensions[slower].count++] = dimensions[faster].slots[i];
    dimensions[faster].count = 0;
    prepare_job(lowering_of(job), dimensions);
}

static void swap_sides(struct job *job, int first, int second)
{
    struct lowering *lowering = lowering_of(job);
    struct term *const operands[] = {lowering->operands[1], lowering->operands[0]};
    lowering->operands = arena_copy(job->arena, operands, sizeof operands);
    struct dimension dimensions[JOB_MAX_DIMENSIONS];
    memcpy(dimensions, lowering->dimensions, sizeof dimensions);
    dimensions[first] = lowering->dimensions[second];
    dimensions[second] = lowering->dimensions[first];
    prepare_job(lowering, dimensions);
}

static struct scratch add_scratch(struct job *job, int64_t bytes, bool zeroed)
{
    struct lowering *lowering = lowering_of(job);
    const int slot = lowering->slot_count++;
    if (slot >= PLAN_MAX_SLOTS)
        arena_abandon(job->arena, error_set(KILN_ERROR_INTERNAL, "a job has too many buffers"));
    plan_add_step(job->arena, lowering->plan, (struct step){STEP_ALLOCATE, slot, .bytes = bytes});
    if (zeroed)
        plan_add_step(job->arena, lowering->plan, (struct step){STEP_CLEAR, slot, .bytes = bytes});
    return (struct scratch){slot};
}

static ir_value scratch_buffer(struct job *job, struct scratch scratch, enum ir_kind kind,
                               enum ir_access access, const char *name)
{
    return ir_buffer(job->ir, kind, access, name, (struct ir_binding){SOURCE_SLOT, scratch.number});
}

static ir_value target_buffer(struct job *job, enum ir_kind kind)
{
    return scratch_buffer(job, (struct scratch){0}, kind, IR_READ_WRITE, "target");
}

static struct element load(struct job *job, int operand, struct position position)
{
    struct lowering *lowering = lowering_of(job);
    return lowering->has_fields ? load_fields(lowering, operand, position)
                                : emit_operand(lowering, operand, position);
}

bool stores_output(const struct lowering *lowering, const struct output *output)
{
    return lowering->stage->form != FORM_ROWS || lowering->stage->folds.count > 0 ||
           output->address->variables == lowering->variables;
}

/* All values are computed before any is stored, so that no load waits behind a store. */
static void store(struct job *job, int phase, struct position position, struct element result)
{
    if (phase == JOB_ROW_PHASE ? keeps_fields(lowering_of(job)) : lowering_of(job)->has_fields) {
        store_fields(lowering_of(job), phase, position);
        return;
    }
    struct emitter emitter = emitter_create(lowering_of(job), position);
    const struct lowering *lowering = emitter.lowering;
    const struct stage *stage = lowering->stage;
    emitter.phase = phase;
    emitter.routine_result = result;
    for (int i = 0; i < job->operand_count && lowering->is_permuting; i++) {
        lowering->operands[i]->value = lowering->given[i];
        lowering->operands[i]->visit = emitter.visit;
    }
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = stage->outputs.count; i-- > 0;) {
            if (lowering->output_phases[i] != phase ||
                !stores_output(lowering, &stage->outputs.items[i]))
                continue;
            if (pass == 0)
                emit_term(&emitter, stage->outputs.items[i].value);
            else if (position.relay.cell)
                emit_into_relay(&emitter, i);
            else
                emit_store(&emitter, i);
        }
    }
}

static ir_value is_regular(struct job *job, int operand, struct position position)
{
    return lowering_of(job)->has_fields ? fields_are_regular(lowering_of(job), operand, position)
                                        : emit_regular(job, operand, position);
}

static void give(struct job *job, int operand, struct element value)
{
    lowering_of(job)->given[operand] = value;
}

static bool widen_indices(struct job *job)
{
    const struct lowering *lowering = lowering_of(job);
    if (2 * lowering->stage->argument_bytes <= lowering->planner->argument_budget)
        job->index_kind = IR_I64;
    return job->index_kind == IR_I64;
}

static const struct job_callbacks callbacks = {
    .merge = merge,
    .swap_sides = swap_sides,
    .widen_indices = widen_indices,
    .enter_section = enter_section,
    .begin = kernel_begin,
    .launch = kernel_launch,
    .scratch = add_scratch,
    .scratch_buffer = scratch_buffer,
    .target_buffer = target_buffer,
    .layout = describe_layout,
    .load = load,
    .prefetch = emit_prefetch,
    .store = store,
    .result_address = emit_result_address,
    .relay_bytes = find_relay_bytes,
    .store_relayed = emit_from_relay,
    .store_turned = emit_turned_stores,
    .is_regular = is_regular,
    .run_length = emit_run_length,
    .give = give,
};

/* ---- Jobs ---- */

void forget_resolved(struct lowering *lowering)
{
    const struct job *job = &lowering->job;
    lowering->resolved = (struct table){.arena = job->arena};
    lowering->surveys =
        ARENA_NEW(job->arena, struct survey, (size_t)(job->operand_count - JOB_EVERYTHING));
}

void prepare_job(struct lowering *lowering, const struct dimension *dimensions)
{
    struct job *job = &lowering->job;
    memcpy(lowering->dimensions, dimensions, sizeof lowering->dimensions);
    for (int i = 0; i < JOB_MAX_DIMENSIONS; i++)
        job->extent[i] = stage_points(lowering->stage, dimension_variables(&dimensions[i]));
    lowering->indexes = index_pool_create(job->arena);
    forget_resolved(lowering);
    job->index_kind = indexes_are_narrow(lowering) ? IR_I32 : IR_I64;
}

void reverse_variables(struct lowering *lowering, uint32_t variables)
{
    struct stage *turned = arena_copy(lowering->job.arena, lowering->stage, sizeof *turned);
    turned->reversed |= variables;
    lowering->stage = turned;
}

/* A scan down many columns is slower with masks. */
static void choose_routine_masks(struct lowering *lowering)
{
    const struct vertex *routine = lowering->stage->routine;
    const int64_t inner = lowering->job.extent[SCAN_INNER];
    if (routines[routine->head.operation].reading == READING_WINDOWS)
        mask_short_rows(lowering, routine->head.rank - 1);
    else if (vertex_is_scan(routine) && inner <= MASKED_SCAN_COLUMNS)
        mask_short_rows(lowering, inner > 1 ? SCAN_INNER : SCAN_STEPS);
}

static void lower_routine(struct lowering *lowering, struct job_operand *operands)
{
    const struct vertex *routine = lowering->stage->routine;
    lowering->job.sequel_count = (int)lowering->stage->folds.count;
    if (lowering->job.sequel_count > 0)
        find_phases(lowering, operands);
    operands[lowering->job.sequel_count].dtype = routine->operands[0]->head.dtype;
    lowering->job.dtype = routine->head.dtype;
    lowering->job.variant = (int)routine->parameters[0];
    prepare_job(lowering, lowering->stage->dimensions);
    choose_routine_masks(lowering);
    routines[routine->head.operation].skeleton(&lowering->job);
}

static struct job_operand describe_operand(const struct vertex *vertex)
{
    const struct vertex *source = vertex;
    while (vertex_is_view(source))
        source = source->operands[0];
    if (source->head.kind == NODE_ELEMENTWISE && source->head.operation == OP_ASTYPE)
        source = source->operands[0];
    const kiln_dtype dtype = source->head.dtype;
    const bool is_small = !dtype_is_inexact(vertex->head.dtype) && !dtype_is_inexact(dtype) &&
                          dtypes[dtype].bytes <= 2;
    return (struct job_operand){vertex->head.dtype,
                                .small_bytes = is_small ? dtypes[dtype].bytes : 0};
}

void lower_stage(struct arena *arena, struct planner *planner, const struct stage *stage,
                 struct plan *plan)
{
    struct job_operand *operands = ARENA_NEW(arena, struct job_operand, stage->operands.count);
    for (size_t i = 0; i < stage->operands.count; i++) {
        if (stage->operands.items[i])
            operands[i] = describe_operand(stage->operands.items[i]->vertex);
    }
    struct lowering lowering = {.job = {.arena = arena,
                                        .target = planner->target,
                                        .operand_count = (int)stage->operands.count,
                                        .operands = operands,
                                        .callbacks = &callbacks},
                                .planner = planner,
                                .plan = plan,
                                .stage = stage,
                                .operands = stage->operands.items,
                                .output_phases = ARENA_NEW(arena, int, stage->outputs.count),
                                .slot_count = (int)stage->outputs.count};
    if (stage->form == FORM_ROUTINE) {
        lower_routine(&lowering, operands);
    } else if (stage->folds.count > 0) {
        lower_rows(&lowering, operands);
    } else if (stage->form == FORM_TILES) {
        lowering.masking = planner->target->is_gpu ? MASKING_NONE : MASKING_VECTORS;
        prepare_job(&lowering, stage->dimensions);
        skeleton_tile(&lowering.job, stage->tiling);
    } else {
        lower_maps(&lowering);
    }
    for (int slot = (int)stage->outputs.count; slot < lowering.slot_count; slot++)
        plan_add_step(arena, plan, (struct step){STEP_FREE, .slot = slot});
}
