/* Matrix products on a CPU.
 *
 * One work-item computes a block whose sums stay in the second-level cache. It cuts each slab of
 * the right operand into panels a few vectors wide, each of which stays in the first-level cache
 * while the rows of the left operand pass by. The inner loop keeps a patch of sums in registers: a
 * few rows by one panel. Each number that it loads is used several times, so the multipliers and
 * not the loads set its pace.
 *
 * Patches at the edges reach past the result. They are computed from zeros, and not stored.
 */
#include "kernels/matmul/matmul.h"

#include "support/integers.h"

enum {
    BLOCK_ROWS = 192,
    BLOCK_ROW_BYTES = 1024,
    SLAB_DEPTH_BYTES = 512,
    MOST_PATCH_ROWS = 8,
    MOST_PATCH_VECTORS = 2,
};

/* Where an element lies in an array on chip. */
struct packing {
    struct parts array;
    int stride[JOB_MAX_DIMENSIONS];
    int panel_stride; /* if not 0, columns are cut into panels this far apart */
};

struct product {
    struct job *job;
    struct ir *ir;
    int lanes;
    int patch_rows;
    int patch_vectors;
    int size[JOB_MAX_DIMENSIONS]; /* of a whole block and slab */
    struct matmul_block block;
    ir_value used[JOB_MAX_DIMENSIONS]; /* how much of each lies inside the job */
    struct packing slabs[2];
    struct packing sums;
};

/* A place in the block. Its counters are IR_I32, and 0 in the dimensions that it lacks. */
struct place {
    ir_value at[JOB_MAX_DIMENSIONS];
};

static int panel_width(const struct product *product)
{
    return product->lanes * product->patch_vectors;
}

static ir_value count_up(struct ir *ir, const char *name, ir_value start, ir_value limit, int step)
{
    return ir_for(ir, name, start ? start : ir_integer(ir, IR_I32, 0), limit,
                  ir_integer(ir, IR_I32, step));
}

static ir_value packed_index(const struct product *product, const struct packing *packing,
                             struct place place)
{
    struct ir *ir = product->ir;
    ir_value index = ir_integer(ir, IR_I32, 0);
    if (packing->panel_stride) {
        const int width = panel_width(product);
        const ir_value panel = ir_with(ir, IR_DIVIDE, place.at[MATMUL_COLUMNS], width);
        index = ir_with(ir, IR_MULTIPLY, panel, packing->panel_stride);
        place.at[MATMUL_COLUMNS] = ir_with(ir, IR_AND, place.at[MATMUL_COLUMNS], width - 1);
    }
    for (int dimension = 0; dimension < JOB_MAX_DIMENSIONS; dimension++) {
        const int stride = packing->stride[dimension];
        if (stride)
            index = ir_add(ir, index, ir_with(ir, IR_MULTIPLY, place.at[dimension], stride));
    }
    return index;
}

/* ---- Copies between the job and the arrays on chip ---- */

/* One operand's slab, or with JOB_RESULTS the block's sums. */
struct copy {
    int operand;
    const struct packing *packing;
    int across;
    int along;
};

static void copy_vector(const struct product *product, const struct copy *copy, struct place place,
                        int lanes)
{
    struct job *job = product->job;
    struct ir *ir = product->ir;
    struct position position = {.lanes = lanes, .along = copy->along, .aligned = true};
    position.index[MATMUL_BATCH] = product->block.first[MATMUL_BATCH];
    for (int dimension = MATMUL_ROWS; dimension <= MATMUL_DEPTH; dimension++) {
        if (place.at[dimension])
            position.index[dimension] =
                ir_add(ir, product->block.first[dimension],
                       ir_convert(ir, place.at[dimension], job->index_kind));
    }

    const struct parts array = copy->packing->array;
    const ir_value index = packed_index(product, copy->packing, place);
    if (copy->operand == JOB_RESULTS) {
        job_store(job, position, parts_load(ir, array, index, lanes));
        return;
    }

    const struct element value = job_load(job, copy->operand, position);
    const int64_t stride = copy->packing->stride[copy->along];
    if (stride == 1) {
        parts_store(ir, array, index, value);
        return;
    }
    for (int lane = 0; lane < lanes; lane++)
        parts_store(ir, array, ir_with(ir, IR_ADD, index, lane * stride),
                    element_lane(ir, value, lane));
}

static void copy_all(const struct product *product, const struct copy *copy)
{
    struct ir *ir = product->ir;
    const ir_value length = product->used[copy->along];
    const ir_value whole_vectors = ir_with(ir, IR_AND, length, -product->lanes);
    struct place place = {0};

    place.at[copy->across] = count_up(ir, "line", 0, product->used[copy->across], 1);
    place.at[copy->along] = count_up(ir, "vector", 0, whole_vectors, product->lanes);
    copy_vector(product, copy, place, product->lanes);
    ir_end(ir);
    place.at[copy->along] = count_up(ir, "rest", whole_vectors, length, 1);
    copy_vector(product, copy, place, 1);
    ir_end(ir);
    ir_end(ir);
}

/* How far patches reach in the rows or the columns. */
static ir_value reach(const struct product *product, int side)
{
    struct ir *ir = product->ir;
    const int step = side == MATMUL_ROWS ? product->patch_rows : panel_width(product);
    const ir_value padded = ir_with(ir, IR_ADD, product->used[side], step - 1);
    return ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_DIVIDE, padded, step), step);
}

static void pack(const struct product *product, enum matmul_operand operand)
{
    struct ir *ir = product->ir;
    const struct packing *slab = &product->slabs[operand];
    const int side = matmul_side(operand);
    const bool along_depth = matmul_lies_along_depth(product->job, operand);
    copy_all(product, &(struct copy){operand, slab, along_depth ? side : MATMUL_DEPTH,
                                     along_depth ? MATMUL_DEPTH : side});

    struct place place = {0};
    place.at[side] = count_up(ir, "beyond", product->used[side], reach(product, side), 1);
    place.at[MATMUL_DEPTH] = count_up(ir, "step", 0, product->used[MATMUL_DEPTH], 1);
    parts_store(ir, slab->array, packed_index(product, slab, place),
                matmul_zeros(product->job, ir, 1));
    ir_end(ir);
    ir_end(ir);
}

/* ---- Products ---- */

/* The index of the patch's vector of this number, among the block's sums. */
static ir_value sum_index(const struct product *product, struct place patch, int number)
{
    const int64_t row = number / product->patch_vectors;
    const int64_t vector = number % product->patch_vectors;
    return ir_with(product->ir, IR_ADD, packed_index(product, &product->sums, patch),
                   row * product->sums.stride[MATMUL_ROWS] + vector * product->lanes);
}

static void multiply_one_depth(const struct product *product, struct place patch,
                               const struct element *sums)
{
    struct ir *ir = product->ir;
    const struct packing *left = &product->slabs[MATMUL_LEFT];
    const struct packing *right = &product->slabs[MATMUL_RIGHT];
    const ir_value first_left = packed_index(product, left, patch);
    const ir_value first_right = packed_index(product, right, patch);

    struct element vectors[MOST_PATCH_VECTORS] = {0};
    for (int i = 0; i < product->patch_vectors; i++) {
        const ir_value index = ir_with(ir, IR_ADD, first_right, (int64_t)i * product->lanes);
        vectors[i] = parts_load(ir, right->array, index, product->lanes);
    }
    for (int64_t row = 0; row < product->patch_rows; row++) {
        const ir_value index = ir_with(ir, IR_ADD, first_left, row * left->stride[MATMUL_ROWS]);
        const struct element factor = parts_load(ir, left->array, index, 1);
        for (int i = 0; i < product->patch_vectors; i++) {
            const struct element sum = sums[row * product->patch_vectors + i];
            element_assign(
                ir, sum,
                matmul_accumulate(product->job, ir, element_read(ir, sum), factor, vectors[i]));
        }
    }
}

static void multiply_slabs(const struct product *product)
{
    struct ir *ir = product->ir;
    const int count = product->patch_rows * product->patch_vectors;
    struct element sums[MOST_PATCH_ROWS * MOST_PATCH_VECTORS] = {0};
    struct place patch = {0};

    patch.at[MATMUL_COLUMNS] =
        count_up(ir, "panel", 0, product->used[MATMUL_COLUMNS], panel_width(product));
    patch.at[MATMUL_ROWS] =
        count_up(ir, "patch", 0, product->used[MATMUL_ROWS], product->patch_rows);
    for (int i = 0; i < count; i++) {
        const ir_value index = sum_index(product, patch, i);
        sums[i] =
            element_variable(ir, "sum", parts_load(ir, product->sums.array, index, product->lanes));
    }

    patch.at[MATMUL_DEPTH] = count_up(ir, "step", 0, product->used[MATMUL_DEPTH], 1);
    multiply_one_depth(product, patch, sums);
    ir_end(ir);

    for (int i = 0; i < count; i++)
        parts_store(ir, product->sums.array, sum_index(product, patch, i),
                    element_read(ir, sums[i]));
    ir_end(ir);
    ir_end(ir);
}

static void clear_sums(const struct product *product)
{
    struct ir *ir = product->ir;
    struct place place = {0};
    place.at[MATMUL_ROWS] = count_up(ir, "row", 0, reach(product, MATMUL_ROWS), 1);
    place.at[MATMUL_COLUMNS] =
        count_up(ir, "column", 0, reach(product, MATMUL_COLUMNS), product->lanes);
    parts_store(ir, product->sums.array, packed_index(product, &product->sums, place),
                matmul_zeros(product->job, ir, product->lanes));
    ir_end(ir);
    ir_end(ir);
}

/* ---- The kernel ---- */

static void find_used(struct product *product, int dimension)
{
    struct ir *ir = product->ir;
    const ir_value left =
        ir_subtract(ir, product->block.extent[dimension], product->block.first[dimension]);
    product->used[dimension] =
        ir_convert(ir, ir_with(ir, IR_MINIMUM, left, product->size[dimension]), IR_I32);
}

/* The left slab keeps its operand's own order, since its numbers are read one at a time. */
static void lay_out_arrays(struct product *product)
{
    struct ir *ir = product->ir;
    const kiln_dtype dtype = product->job->dtype;
    const int rows = product->size[MATMUL_ROWS];
    const int columns = product->size[MATMUL_COLUMNS];
    const int depth = product->size[MATMUL_DEPTH];
    const int width = panel_width(product);
    const bool along_depth = matmul_lies_along_depth(product->job, MATMUL_LEFT);

    product->slabs[MATMUL_LEFT] = (struct packing){
        .array = parts_array(ir, ir_private_array, dtype, rows * depth, "left_slab"),
        .stride =
            {[MATMUL_ROWS] = along_depth ? depth : 1, [MATMUL_DEPTH] = along_depth ? 1 : rows},
    };
    product->slabs[MATMUL_RIGHT] = (struct packing){
        .array = parts_array(ir, ir_private_array, dtype, depth * columns, "right_slab"),
        .stride = {[MATMUL_COLUMNS] = 1, [MATMUL_DEPTH] = width},
        .panel_stride = depth * width,
    };
    product->sums = (struct packing){
        .array = parts_array(ir, ir_private_array, dtype, rows * columns, "sums"),
        .stride = {[MATMUL_COLUMNS] = 1, [MATMUL_ROWS] = width},
        .panel_stride = rows * width,
    };
}

void matmul_in_panels(struct job *job)
{
    const struct dtype_info *type = &dtypes[job->dtype];
    const int vector_bytes = job->target->vector_bytes;
    struct ir *ir = job_begin(job, "matmul", 1);
    /* Processors with 64-byte vectors have 32 registers for them, and the others 16. */
    struct product product = {
        .job = job,
        .ir = ir,
        .lanes = (int)clamped(vector_bytes / dtypes[type->part].bytes, 1, IR_MAX_LANES),
        .patch_rows = vector_bytes >= 64 ? MOST_PATCH_ROWS : 6,
        .patch_vectors = type->kind == KIND_COMPLEX ? 1 : MOST_PATCH_VECTORS,
        .size = {1, BLOCK_ROWS, BLOCK_ROW_BYTES / type->bytes, SLAB_DEPTH_BYTES / type->bytes},
    };
    product.block = matmul_find_block(job, ir, BLOCK_ROWS, product.size[MATMUL_COLUMNS]);
    find_used(&product, MATMUL_ROWS);
    find_used(&product, MATMUL_COLUMNS);
    lay_out_arrays(&product);
    clear_sums(&product);

    product.block.first[MATMUL_DEPTH] =
        ir_for(ir, "slab", ir_integer(ir, job->index_kind, 0), product.block.extent[MATMUL_DEPTH],
               ir_integer(ir, job->index_kind, product.size[MATMUL_DEPTH]));
    find_used(&product, MATMUL_DEPTH);
    pack(&product, MATMUL_LEFT);
    pack(&product, MATMUL_RIGHT);
    multiply_slabs(&product);
    ir_end(ir);

    copy_all(&product, &(struct copy){JOB_RESULTS, &product.sums, MATMUL_ROWS, MATMUL_COLUMNS});
    job_launch(job, product.block.count);
}
