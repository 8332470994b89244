#include "kernels/matmul/slabs.h"

#include "support/integers.h"

struct product product_for(struct job *job)
{
    const struct dtype_info *type = &dtypes[job->dtype];
    const int lanes = job->target->vector_bytes / dtypes[type->part].bytes;
    return (struct product){
        .job = job,
        .lanes = (int)clamped(lanes, 1, IR_MAX_LANES),
        .run = 1,
        .patch_vectors = type->kind == KIND_COMPLEX ? 1 : MOST_PATCH_VECTORS,
    };
}

void product_lay_out(struct product *product)
{
    struct ir *ir = product->ir;
    const kiln_dtype dtype = product->job->dtype;
    const int rows = product->size[MATMUL_ROWS];
    const int columns = product->size[MATMUL_COLUMNS];
    const int depth = product->size[MATMUL_DEPTH];
    const int width = panel_width(product);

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

void product_find_used(struct product *product, int dimension)
{
    struct ir *ir = product->ir;
    const ir_value left =
        ir_subtract(ir, product->block.extent[dimension], product->block.first[dimension]);
    product->used[dimension] =
        ir_convert(ir, ir_with(ir, IR_MINIMUM, left, product->size[dimension]), IR_I32);
}

/* ---- Places ---- */

ir_value count_up(struct ir *ir, const char *name, ir_value start, ir_value limit, int step)
{
    return ir_for(ir, name, start ? start : ir_integer(ir, IR_I32, 0), limit,
                  ir_integer(ir, IR_I32, step));
}

ir_value packed_index(const struct product *product, const struct packing *packing,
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

struct position product_position(const struct product *product, struct place place, int along,
                                 int lanes)
{
    struct ir *ir = product->ir;
    struct position position = {.index[MATMUL_BATCH] = product->block.first[MATMUL_BATCH],
                                .lanes = lanes,
                                .along = along,
                                .aligned = true};
    for (int dimension = MATMUL_ROWS; dimension <= MATMUL_DEPTH; dimension++) {
        if (place.at[dimension])
            position.index[dimension] =
                ir_add(ir, product->block.first[dimension],
                       ir_convert(ir, place.at[dimension], product->job->index_kind));
    }
    return position;
}

ir_value product_reach(const struct product *product, int side)
{
    struct ir *ir = product->ir;
    const int step = side == MATMUL_ROWS ? product->patch_rows : panel_width(product);
    const ir_value padded = ir_with(ir, IR_ADD, product->used[side], step - 1);
    return ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_DIVIDE, padded, step), step);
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
    const struct position position = product_position(product, place, copy->along, lanes);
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

/* A range of every line. In short lines the inner loop runs across them, so that it is long. */
static void copy_range(const struct product *product, const struct copy *copy, ir_value start,
                       ir_value end, int lanes)
{
    struct ir *ir = product->ir;
    const bool is_short = lanes == 1 || product->size[copy->along] <= panel_width(product);
    struct place place = {0};
    if (!is_short)
        place.at[copy->across] = count_up(ir, "line", 0, product->used[copy->across], 1);
    place.at[copy->along] = count_up(ir, lanes > 1 ? "vector" : "rest", start, end, lanes);
    if (is_short)
        place.at[copy->across] = count_up(ir, "line", 0, product->used[copy->across], 1);
    copy_vector(product, copy, place, lanes);
    ir_end(ir);
    ir_end(ir);
}

static void copy_all(const struct product *product, const struct copy *copy)
{
    const int64_t extent = product->job->extent[copy->along];
    const bool is_narrow = product->size[copy->along] <= panel_width(product);
    const int lanes =
        is_narrow ? (int)smaller(product->lanes, power_of_two_at_most(extent)) : product->lanes;
    const ir_value length = product->used[copy->along];
    const ir_value whole_vectors = ir_with(product->ir, IR_AND, length, -lanes);
    copy_range(product, copy, 0, whole_vectors, lanes);
    copy_range(product, copy, whole_vectors, length, 1);
}

void product_pack(const struct product *product, enum matmul_operand operand)
{
    struct ir *ir = product->ir;
    const struct packing *slab = &product->slabs[operand];
    const int side = matmul_side(operand);
    const bool along_depth = matmul_lies_along_depth(product->job, operand);
    copy_all(product, &(struct copy){operand, slab, along_depth ? side : MATMUL_DEPTH,
                                     along_depth ? MATMUL_DEPTH : side});

    struct place place = {0};
    place.at[side] = count_up(ir, "beyond", product->used[side], product_reach(product, side), 1);
    place.at[MATMUL_DEPTH] = count_up(ir, "step", 0, product->used[MATMUL_DEPTH], 1);
    parts_store(ir, slab->array, packed_index(product, slab, place),
                matmul_zeros(product->job, ir, 1));
    ir_end(ir);
    ir_end(ir);
}

void product_store_sums(const struct product *product)
{
    copy_all(product, &(struct copy){JOB_RESULTS, &product->sums, MATMUL_ROWS, MATMUL_COLUMNS});
}
