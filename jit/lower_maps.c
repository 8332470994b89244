/* Lowers a stage that folds nothing: by fields or lines, as a permute, or as a flat map. */
#include "jit/lower.h"

#include "support/integers.h"

#include <string.h>

enum {
    /* With fewer columns, a GPU's caches serve a plain map well enough. */
    PERMUTED_EXTENT = 16,
    PERMUTED_BYTE_COLUMNS = 5, /* but it is slow to gather bytes */
    FEWEST_CPU_ROWS = 8,       /* fewer are strides that it shuffles out of whole vectors */
    SMALL_PLANE = 4096,        /* would leave much of a GPU's tile empty */
    SHORT_ROWS = 8,
    MANY_COLUMNS = 64, /* fill a tile whose short rows come from several planes */
    MERGED_ROWS = 32,
    LONG_ROWS = 64,
    DEEPEST_PERMUTE = 8,
    /* A flat map wastes much of each sector on records below this. In a large array they are worth
     * a kernel for each depth. */
    SHORT_RECORD_BYTES = 64,
    DEEPEST_LARGE_PERMUTE = 32,
    LARGE_ARRAY = 1 << 20,
};

struct layout try_split(struct lowering *lowering, uint32_t along, uint32_t fields)
{
    const struct dimension dimensions[JOB_MAX_DIMENSIONS] = {
        [MAP_LINES] = dimension_of(lowering->variables & ~along & ~fields),
        [MAP_PLACES] = dimension_of(along),
        [JOB_FIELDS] = dimension_of(fields)};
    prepare_job(lowering, dimensions);
    return job_layout(&lowering->job, JOB_RESULTS, MAP_PLACES);
}

uint32_t last_variables(const struct stage *stage, uint32_t variables, int64_t points)
{
    const struct dimension all = dimension_of(variables);
    uint32_t last = 0;
    for (int i = all.count - 1; i >= 0 && stage_points(stage, last) < points; i--)
        last |= 1U << all.slots[i];
    return last;
}

/* A CPU takes fewer as fields. */
static int fewest_columns(struct job *job)
{
    if (!job->target->is_gpu)
        return MAP_MAX_FIELDS + 1;
    const bool has_bytes = job_layout(job, JOB_RESULTS, MAP_PLACES).widest_access_bytes == 1;
    return has_bytes ? PERMUTED_BYTE_COLUMNS : PERMUTED_EXTENT;
}

static bool finds_transposed_loads(struct lowering *lowering, const struct dimension *dimensions)
{
    struct job *job = &lowering->job;
    job->operand_count = 0;
    prepare_job(lowering, dimensions);
    lowering->operands = ARENA_NEW(job->arena, struct term *, PERMUTE_MAX_OPERANDS);
    job->operand_count = find_transposed_loads(lowering, lowering->operands);
    return job->operand_count > 0;
}

/* The variable that moves the load by `stride`, or -1. */
static int slot_with_stride(const struct term *load, uint32_t variables, int64_t stride)
{
    for (int slot = 0; slot < KILN_MAX_RANK; slot++) {
        if (variables & 1U << slot && factor_of_slot(load->address, slot) == stride)
            return slot;
    }
    return -1;
}

/* Short rows go on into the axes that follow them in the load's memory, if enough columns are left
 * whose results are contiguous. */
static void lengthen_rows(const struct lowering *lowering, struct dimension *dimensions, int slot)
{
    const struct stage *stage = lowering->stage;
    const struct term *load = lowering->operands[0];
    uint32_t columns = dimension_variables(&dimensions[PERMUTE_COLUMNS]);
    struct dimension rows = dimension_of(1U << slot);
    for (int64_t length = stage->extent[slot]; length < LONG_ROWS;) {
        const int next =
            slot_with_stride(load, columns, length * factor_of_slot(load->address, slot));
        if (next < 0 || stage_points(stage, columns & ~((2U << next) - 1)) < MERGED_ROWS)
            break;
        memmove(rows.slots + 1, rows.slots, sizeof *rows.slots * (size_t)rows.count++);
        rows.slots[0] = next;
        columns &= ~(1U << next);
        length *= stage->extent[next];
    }
    if (rows.count == 1)
        return;
    dimensions[PERMUTE_PLANES] = dimension_of(lowering->variables & ((1U << slot) - 1));
    dimensions[PERMUTE_ROWS] = rows;
    dimensions[PERMUTE_COLUMNS] = dimension_of(columns);
}

/* A CPU's rows go on into the axes before them, as far as the load's memory does. False if they are
 * still too short. */
static bool join_rows(struct lowering *lowering, struct dimension *dimensions, int slot)
{
    const struct index *address = lowering->operands[0]->address;
    struct dimension *planes = &dimensions[PERMUTE_PLANES];
    uint32_t rows = 1U << slot;
    for (; planes->count > 0; planes->count--) {
        const int next = planes->slots[planes->count - 1];
        if (factor_of_slot(address, next) !=
            factor_of_slot(address, slot) * stage_points(lowering->stage, rows))
            break;
        rows |= 1U << next;
    }
    dimensions[PERMUTE_ROWS] = dimension_of(rows);
    return stage_points(lowering->stage, rows) >= FEWEST_CPU_ROWS &&
           finds_transposed_loads(lowering, dimensions);
}

/* Cells lie side by side only if their rows run forwards through memory, as their depth does. */
static void walk_rows_forwards(struct lowering *lowering, int slot)
{
    if (factor_of_slot(lowering->operands[0]->address, slot) < 0)
        reverse_variables(lowering, 1U << slot);
}

/* Tries `slot` as the variable along which some loads are contiguous, apart from `depth`. */
static bool prepare_permute(struct lowering *lowering, int slot, uint32_t depth, int fewest)
{
    struct job *job = &lowering->job;
    const struct stage *stage = lowering->stage;
    const uint32_t variables = lowering->variables & ~depth;
    const uint32_t columns = variables & ~((2U << slot) - 1);
    const bool is_gpu = job->target->is_gpu;
    const int64_t length = stage->extent[slot];
    const bool has_small_planes = length * stage_points(stage, columns) < SMALL_PLANE;
    const bool takes_short_rows = !depth && (length > SHORT_ROWS || !has_small_planes ||
                                             stage_points(stage, columns) >= MANY_COLUMNS);
    if (stage_points(stage, columns) < fewest ||
        (is_gpu && length < PERMUTED_EXTENT && !takes_short_rows))
        return false;
    /* A GPU's tiles may straddle planes, which leaves fewer of them part empty. */
    const bool merges = is_gpu && (length >= MERGED_ROWS || has_small_planes);
    const uint32_t rows = merges ? variables & ~columns : 1U << slot;
    struct dimension dimensions[JOB_MAX_DIMENSIONS] = {
        [PERMUTE_PLANES] = dimension_of(variables & ~columns & ~rows),
        [PERMUTE_ROWS] = dimension_of(rows),
        [PERMUTE_COLUMNS] = dimension_of(columns),
        [PERMUTE_DEPTH] = dimension_of(depth)};
    if (!finds_transposed_loads(lowering, dimensions) ||
        (!is_gpu && !join_rows(lowering, dimensions, slot)))
        return false;
    if (is_gpu)
        lengthen_rows(lowering, dimensions, slot);
    if (depth)
        walk_rows_forwards(lowering, slot);

    struct job_operand *operands = ARENA_NEW(job->arena, struct job_operand, PERMUTE_MAX_OPERANDS);
    for (int i = 0; i < job->operand_count; i++)
        operands[i].dtype = lowering->operands[i]->vertex->head.dtype;
    job->operands = operands;
    lowering->is_permuting = true;
    prepare_job(lowering, dimensions);
    return true;
}

static bool lower_as_permute(struct lowering lowering, uint32_t depth)
{
    const struct dimension others = dimension_of(lowering.variables & ~depth);
    const int fewest = depth ? PERMUTED_EXTENT : fewest_columns(&lowering.job);
    for (int i = others.count - 2; i >= 0; i--) {
        if (prepare_permute(&lowering, others.slots[i], depth, fewest)) {
            skeleton_permute(&lowering.job);
            return true;
        }
    }
    return false;
}

static int64_t greatest_depth(struct job *job)
{
    const int bytes = job_layout(job, JOB_RESULTS, MAP_PLACES).widest_access_bytes;
    const int64_t in_record = (SHORT_RECORD_BYTES - 1) / bytes;
    const int64_t most =
        job->extent[MAP_PLACES] < LARGE_ARRAY ? DEEPEST_PERMUTE : DEEPEST_LARGE_PERMUTE;
    return smaller(clamped(in_record, DEEPEST_PERMUTE, most), job->target->max_group_size);
}

/* A GPU turns an image over with its pixels kept whole, if the last axis is short. */
static bool lower_as_deep_permute(struct lowering lowering)
{
    const struct target *target = lowering.job.target;
    const struct dimension all = dimension_of(lowering.variables);
    if (!target->is_gpu || all.count < 3)
        return false;
    const int last = all.slots[all.count - 1];
    return lowering.stage->extent[last] <= greatest_depth(&lowering.job) &&
           lower_as_permute(lowering, 1U << last);
}

static void lower_map(struct lowering lowering, uint32_t variables)
{
    lowering.variables = variables;
    prepare_job(&lowering, (struct dimension[JOB_MAX_DIMENSIONS]){dimension_of(variables)});
    if (!lower_as_table(lowering) && !lower_in_fields(lowering) && !lower_as_permute(lowering, 0) &&
        !lower_as_deep_permute(lowering) && !lower_as_stencil(lowering) &&
        !lower_in_lines(lowering))
        skeleton_map(&lowering.job);
}

/* Rows whose folds were all stored elsewhere are left as two maps: by row and by element. */
void lower_maps(const struct lowering *lowering)
{
    const struct stage *stage = lowering->stage;
    lower_map(*lowering, stage->domain);
    for (size_t i = 0; i < stage->outputs.count && stage->form == FORM_ROWS; i++) {
        const uint32_t variables = stage->outputs.items[i].address->variables;
        if (variables != stage->domain) {
            lower_map(*lowering, variables);
            return;
        }
    }
}
