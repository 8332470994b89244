/* Scatters: each entry changes the row of the target that its index names, in place.
 *
 * What makes a scatter hard is entries that meet, since results must not depend on timing. There
 * are three ways round that, and the library chooses one as the variant:
 *
 * - It knows that none meet, if need be by sorting and combining them first.
 * - One work-item takes all the entries of its columns, or of its range of targets, in order. That
 *   suits a CPU.
 * - Integers are added atomically, since their sum is the same in any order. With few targets, each
 *   work-group sums in local memory first, where meeting is cheap.
 */
#include "kernels/operations.h"
#include "kernels/routines.h"
#include "kernels/walk.h"
#include "support/integers.h"

enum dimension {
    ENTRIES,
    INNER,
    TARGETS,
};

enum operand {
    BASE,
    INDICES,
    VALUES,
};

enum {
    MOST_LOCAL_BYTES = 32768,
    GROUPS_PER_UNIT = 4,
    /* Local sums are cleared and handed on cell by cell, which this many entries a cell repay. */
    ENTRIES_PER_LOCAL_CELL = 4,
    CPU_COLUMNS_PER_GROUP = 256,
    /* Each owner of targets reads every index. That pays where a change costs more: for long rows,
     * and for targets that outgrow a core's cache. */
    MOST_OWNERS = 8,
    OWNED_COLUMNS = 16,
    OWNED_BYTES = 4 << 20,
    OWNED_VALUES = 1 << 16,
    SIFTED_ENTRIES = 1024,
};

struct scatter {
    struct job *job;
    struct ir *ir;
    ir_value target_count;
    ir_value inner;
};

static struct scatter begin_scatter(struct job *job, const char *name)
{
    struct ir *ir = job_begin(job, name, walk_group_size(job->target));
    const int64_t inner = job->extent[INNER];
    return (struct scatter){
        .job = job,
        .ir = ir,
        .target_count = job_size(job, "targets", job->extent[TARGETS]),
        .inner = inner > 1 ? job_size(job, "inner", inner) : ir_integer(ir, job->index_kind, 1),
    };
}

/* Unsigned, so that a negative index is a huge one. */
static ir_value load_index(const struct scatter *scatter, ir_value entry)
{
    struct ir *ir = scatter->ir;
    const struct position position = {.index[ENTRIES] = entry};
    const ir_value index = job_load(scatter->job, INDICES, position).real;
    const bool is_narrow =
        ir_type_of(ir, index).kind == IR_I32 && scatter->job->index_kind == IR_I32;
    return ir_convert(ir, index, is_narrow ? IR_U32 : IR_U64);
}

static ir_value like_index(struct ir *ir, ir_value size, ir_value index)
{
    return ir_convert(ir, size, ir_type_of(ir, index).kind);
}

static ir_value first_cell_of(const struct scatter *scatter, ir_value index)
{
    struct ir *ir = scatter->ir;
    return ir_multiply(ir, ir_convert(ir, index, scatter->job->index_kind), scatter->inner);
}

/* Opens an if that holds where the entry has a target, and gives the first cell of that target. */
static ir_value if_targeted(const struct scatter *scatter, ir_value entry)
{
    struct ir *ir = scatter->ir;
    const ir_value index = load_index(scatter, entry);
    ir_if(ir, ir_less(ir, index, like_index(ir, scatter->target_count, index)));
    return first_cell_of(scatter, index);
}

static struct element load_value(const struct scatter *scatter, ir_value entry, ir_value column)
{
    const struct position position = {.index = {[ENTRIES] = entry, [INNER] = column}};
    return job_load(scatter->job, VALUES, position);
}

/* One value, and the cell that it is for. */
struct change {
    ir_value cell;
    struct element value;
};

/* Opens two blocks: a loop over the work-group's span of values, and if_targeted(). */
static struct change begin_changes(const struct scatter *scatter, int64_t span)
{
    struct job *job = scatter->job;
    struct ir *ir = scatter->ir;
    const ir_value index =
        walk_all(job, ir, "value", span, job->extent[ENTRIES] * job->extent[INNER]);
    const struct division split = walk_divide(job, ir, index, "inner", job->extent[INNER]);
    const ir_value first_cell = if_targeted(scatter, split.quotient);
    return (struct change){
        .cell = ir_name(ir, ir_add(ir, first_cell, split.remainder), "cell"),
        .value = load_value(scatter, split.quotient, split.remainder),
    };
}

static void end_changes(const struct scatter *scatter)
{
    ir_end(scatter->ir);
    ir_end(scatter->ir);
}

static void launch_spans(struct job *job, int64_t span)
{
    job_launch(job, divide_up(job->extent[ENTRIES] * job->extent[INNER], span));
}

/* For a cell that no other work-item touches. */
static void apply(const struct scatter *scatter, ir_value memory, struct change change, bool adds)
{
    struct ir *ir = scatter->ir;
    const kiln_dtype dtype = change.value.dtype;
    if (adds) {
        const struct element terms[] = {element_load(ir, dtype, memory, change.cell, 1, 0),
                                        change.value};
        change.value = operation_emit(ir, scatter->job->target, OP_ADD, terms, dtype);
    }
    element_store(ir, memory, change.cell, change.value, 0);
}

static ir_value target_elements(struct job *job)
{
    return job_target_buffer(job, element_memory_kind(job->dtype));
}

/* ---- Entries that do not meet ---- */

static void scatter_unique(struct job *job, bool adds)
{
    const struct scatter scatter = begin_scatter(job, "scatter");
    const int64_t span = walk_span(job->target);
    const ir_value target = target_elements(job);
    apply(&scatter, target, begin_changes(&scatter, span), adds);
    end_changes(&scatter);
    launch_spans(job, span);
}

/* ---- One entry after another ---- */

static void apply_to_row(const struct scatter *scatter, ir_value target, ir_value entry,
                         ir_value first_cell, struct range columns, bool adds)
{
    struct ir *ir = scatter->ir;
    const ir_value column = walk_range(scatter->job, ir, "column", columns.start, columns.limit);
    const struct change change = {ir_add(ir, first_cell, column),
                                  load_value(scatter, entry, column)};
    apply(scatter, target, change, adds);
    ir_end(ir);
}

static void scatter_by_columns(struct job *job, bool adds)
{
    const struct scatter scatter = begin_scatter(job, "scatter_in_order");
    struct ir *ir = scatter.ir;
    const int64_t inner = job->extent[INNER];
    const int64_t span = job->target->is_gpu ? walk_group_size(job->target) : CPU_COLUMNS_PER_GROUP;
    const ir_value target = target_elements(job);
    const ir_value zero = ir_integer(ir, job->index_kind, 0);
    const ir_value entries = job_size(job, "entries", job->extent[ENTRIES]);
    struct range columns = {zero, scatter.inner};
    if (inner > 1)
        columns = walk_part(job, ir, ir_group_id(ir, job->index_kind), span, inner);

    const ir_value entry = ir_for(ir, "entry", zero, entries, ir_integer_like(ir, zero, 1));
    apply_to_row(&scatter, target, entry, if_targeted(&scatter, entry), columns, adds);
    ir_end(ir);
    ir_end(ir);
    job_launch(job, divide_up(inner, span));
}

/* The entries of one block that have their targets in a work-item's range. */
struct sifted {
    ir_value entries;
    ir_value first_cells;
    ir_value count;
};

/* Every entry is written down, and only the right ones are kept: a branch could not be predicted.
 */
static struct sifted sift(const struct scatter *scatter, struct range block, struct range owned)
{
    struct ir *ir = scatter->ir;
    const enum ir_kind kind = scatter->job->index_kind;
    struct sifted sifted = {.entries = ir_private_array(ir, kind, SIFTED_ENTRIES, "own_entries")};
    sifted.first_cells = ir_private_array(ir, kind, SIFTED_ENTRIES, "own_cells");
    const ir_value kept = ir_variable(ir, "kept", ir_integer(ir, kind, 0));

    const ir_value entry = walk_range(scatter->job, ir, "entry", block.start, block.limit);
    const ir_value index = load_index(scatter, entry);
    const ir_value offset = ir_subtract(ir, index, like_index(ir, owned.start, index));
    const ir_value width = like_index(ir, ir_subtract(ir, owned.limit, owned.start), index);
    const ir_value place = ir_read(ir, kept);
    ir_store(ir, sifted.entries, place, entry, 0);
    const ir_value cell = ir_multiply(ir, index, like_index(ir, scatter->inner, index));
    ir_store(ir, sifted.first_cells, place, ir_convert(ir, cell, kind), 0);
    ir_assign(ir, kept, ir_add(ir, place, ir_convert(ir, ir_less(ir, offset, width), kind)));
    ir_end(ir);
    sifted.count = ir_read(ir, kept);
    return sifted;
}

static void scatter_by_owners(struct job *job, bool adds)
{
    const struct scatter scatter = begin_scatter(job, "scatter_by_owners");
    struct ir *ir = scatter.ir;
    const int64_t targets = job->extent[TARGETS];
    const int64_t span = divide_up(targets, smaller(job->target->compute_units, MOST_OWNERS));
    const ir_value target = target_elements(job);
    const ir_value zero = ir_integer(ir, job->index_kind, 0);
    const ir_value entries = job_size(job, "entries", job->extent[ENTRIES]);
    const ir_value step = ir_integer_like(ir, zero, SIFTED_ENTRIES);
    const struct range owned = walk_part(job, ir, ir_group_id(ir, job->index_kind), span, targets);

    const ir_value first = ir_for(ir, "block", zero, entries, step);
    const struct range block = {first, ir_binary(ir, IR_MINIMUM, ir_add(ir, first, step), entries)};
    const struct sifted sifted = sift(&scatter, block, owned);
    const ir_value place = walk_range(job, ir, "place", zero, sifted.count);
    const ir_value entry = ir_load(ir, sifted.entries, place, 1, 0);
    apply_to_row(&scatter, target, entry, ir_load(ir, sifted.first_cells, place, 1, 0),
                 (struct range){zero, scatter.inner}, adds);
    ir_end(ir);
    ir_end(ir);
    job_launch(job, divide_up(targets, span));
}

static void scatter_in_order(struct job *job, bool adds)
{
    const int64_t inner = job->extent[INNER];
    const int64_t cores = job->target->compute_units;
    const bool leaves_cores_idle = !job->target->is_gpu && divide_up(inner, CPU_COLUMNS_PER_GROUP) <
                                                               smaller(cores, MOST_OWNERS);
    const bool changes_are_dear =
        inner >= OWNED_COLUMNS ||
        job->extent[TARGETS] * inner * dtypes[job->dtype].bytes >= OWNED_BYTES;
    if (leaves_cores_idle && changes_are_dear && job->extent[ENTRIES] * inner >= OWNED_VALUES)
        scatter_by_owners(job, adds);
    else
        scatter_by_columns(job, adds);
}

/* ---- Atomic sums ---- */

/* `words` is memory of IR_U32. OpenCL 1.2 has no wider atomics, so a 64-bit cell is two words, the
 * low one first. Whoever makes the low word wrap carries into the high one. */
static void add_atomically(struct ir *ir, ir_value words, struct change change)
{
    const ir_value low = ir_convert(ir, change.value.real, IR_U32);
    if (dtypes[change.value.dtype].bytes == 4) {
        ir_atomic(ir, IR_ADD, words, change.cell, low);
        return;
    }

    const ir_value first = ir_with(ir, IR_MULTIPLY, change.cell, 2);
    const ir_value old = ir_atomic(ir, IR_ADD, words, first, low);
    const ir_value carry = ir_convert(ir, ir_less(ir, ir_add(ir, old, low), low), IR_U32);
    const ir_value upper = ir_with(ir, IR_SHIFT_RIGHT, change.value.real, 32);
    const ir_value high = ir_add(ir, ir_convert(ir, upper, IR_U32), carry);
    ir_if(ir, ir_with(ir, IR_NOT_EQUAL, high, 0));
    ir_atomic(ir, IR_ADD, words, ir_with(ir, IR_ADD, first, 1), high);
    ir_end(ir);
}

static void scatter_atomically(struct job *job)
{
    const struct scatter scatter = begin_scatter(job, "scatter_atomic");
    const int64_t span = walk_span(job->target);
    const ir_value target = job_target_buffer(job, IR_U32);
    add_atomically(scatter.ir, target, begin_changes(&scatter, span));
    end_changes(&scatter);
    launch_spans(job, span);
}

int scatter_local_capacity(const struct target *target, kiln_dtype dtype)
{
    return (int)smaller(target->local_bytes, MOST_LOCAL_BYTES) / dtypes[dtype].bytes;
}

/* A GPU's work-items add to the local sums atomically, and so hold them as words. A CPU's
 * work-group is one work-item, which adds whole elements plainly. */
struct local_sums {
    ir_value memory;
    enum ir_kind kind;
    int lanes; /* of that kind in each cell */
};

static struct local_sums begin_local_sums(const struct scatter *scatter, ir_value cells)
{
    struct job *job = scatter->job;
    struct ir *ir = scatter->ir;
    struct local_sums sums = {.kind =
                                  job->target->is_gpu ? IR_U32 : element_value_kind(job->dtype)};
    sums.lanes = dtypes[job->dtype].bytes / ir_kind_bytes(sums.kind);
    const int capacity = scatter_local_capacity(job->target, job->dtype);
    sums.memory = ir_local_array(ir, sums.kind, capacity * sums.lanes, "sums");

    const ir_value part = walk_range(job, ir, "part", ir_integer_like(ir, cells, 0),
                                     ir_with(ir, IR_MULTIPLY, cells, sums.lanes));
    ir_store(ir, sums.memory, part, ir_integer(ir, sums.kind, 0), 0);
    ir_end(ir);
    return sums;
}

static void hand_on_local_sums(const struct scatter *scatter, struct local_sums sums,
                               ir_value cells)
{
    struct job *job = scatter->job;
    struct ir *ir = scatter->ir;
    const ir_value target = job_target_buffer(job, IR_U32);
    const ir_value cell = walk_range(job, ir, "cell", ir_integer_like(ir, cells, 0), cells);
    const ir_value parts = ir_load(ir, sums.memory, ir_with(ir, IR_MULTIPLY, cell, sums.lanes),
                                   sums.lanes, IR_ALIGNED);
    const ir_value sum = ir_bitcast(ir, parts, element_value_kind(job->dtype));
    ir_if(ir, ir_with(ir, IR_NOT_EQUAL, sum, 0));
    add_atomically(ir, target, (struct change){cell, {.dtype = job->dtype, .real = sum}});
    ir_end(ir);
    ir_end(ir);
}

static void scatter_through_local_sums(struct job *job, int64_t cell_count)
{
    const struct scatter scatter = begin_scatter(job, "scatter_local_sums");
    struct ir *ir = scatter.ir;
    const struct target *target = job->target;
    const int64_t even_share = divide_up(job->extent[ENTRIES] * job->extent[INNER],
                                         (int64_t)target->compute_units * GROUPS_PER_UNIT);
    const int64_t span =
        round_up(larger(even_share, cell_count * ENTRIES_PER_LOCAL_CELL), walk_span(target));
    const ir_value cells = job_size(job, "cells", cell_count);

    const struct local_sums sums = begin_local_sums(&scatter, cells);
    if (target->is_gpu) {
        ir_barrier(ir);
        add_atomically(ir, sums.memory, begin_changes(&scatter, span));
        end_changes(&scatter);
        ir_barrier(ir);
    } else {
        apply(&scatter, sums.memory, begin_changes(&scatter, span), true);
        end_changes(&scatter);
    }
    hand_on_local_sums(&scatter, sums, cells);
    launch_spans(job, span);
}

static void scatter_integer_sums(struct job *job)
{
    const int64_t cells = job->extent[TARGETS] * job->extent[INNER];
    if (cells <= scatter_local_capacity(job->target, job->dtype))
        scatter_through_local_sums(job, cells);
    else
        scatter_atomically(job);
}

void skeleton_scatter(struct job *job)
{
    switch ((enum scatter_variant)job->variant) {
    case SCATTER_ASSIGN_UNIQUE:
    case SCATTER_ADD_UNIQUE:
        scatter_unique(job, job->variant == SCATTER_ADD_UNIQUE);
        break;
    case SCATTER_ASSIGN_IN_ORDER:
    case SCATTER_ADD_IN_ORDER:
        scatter_in_order(job, job->variant == SCATTER_ADD_IN_ORDER);
        break;
    case SCATTER_ADD_ATOMIC:
        scatter_integer_sums(job);
        break;
    }
}
