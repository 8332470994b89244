/* Matrix products on a GPU.
 *
 * The work-items of a group form a square, or a long rectangle if the result is thin, and each
 * keeps one or four patches of 4 by 4 sums in registers. For each step in depth it reads a vector
 * of each operand for each patch from local memory: eight or sixteen numbers for 16 or 64 products.
 * The next slabs are on their way from global memory meanwhile, and go to a second pair of buffers,
 * so that a slab needs one barrier.
 *
 * Nothing branches at the edges. Rows and columns past the end repeat the last one and are not
 * stored, and depths past the end count as zero.
 */
#include "kernels/matmul/matmul.h"

#include "support/integers.h"

enum {
    PATCH = 4,
    MOST_PATCHES = 2, /* along each side */
    MOST_SUMS = MOST_PATCHES * PATCH * MOST_PATCHES,
    MOST_LOADS = 16,
    STRIP_WIDTH = 8,
    THIN_SIDE = 16,
    UNROLLED_DEPTH = 4,
};

struct shape {
    int items[2]; /* of the work-group, along the side of each operand */
    int patches;  /* along each side, for each work-item */
    int depth;    /* of a slab */
};

/* How one operand gets into local memory, where a slab is (depth, side). */
struct feed {
    enum matmul_operand operand;
    bool along_depth;
    int lanes;
    int loads; /* for each work-item and slab */
    struct parts slabs;
};

struct product {
    struct job *job;
    struct ir *ir;
    struct shape shape;
    struct matmul_block block;
    struct feed feeds[2];
    ir_value own[2];                /* the work-item's first row and first column in the block */
    struct element sums[MOST_SUMS]; /* variables: (rows, patches), a vector each */
};

static int group_size(struct shape shape)
{
    return shape.items[MATMUL_LEFT] * shape.items[MATMUL_RIGHT];
}

static int block_side(struct shape shape, enum matmul_operand operand)
{
    return shape.items[operand] * shape.patches * PATCH;
}

/* The padding spreads the writes of an operand that lies along the depth over the banks. */
static int slab_stride(struct shape shape, enum matmul_operand operand)
{
    return block_side(shape, operand) + PATCH;
}

static int slab_size(struct shape shape, enum matmul_operand operand)
{
    return shape.depth * slab_stride(shape, operand);
}

static int64_t block_count(const struct job *job, struct shape shape)
{
    return job->extent[MATMUL_BATCH] *
           divide_up(job->extent[MATMUL_ROWS], block_side(shape, MATMUL_LEFT)) *
           divide_up(job->extent[MATMUL_COLUMNS], block_side(shape, MATMUL_RIGHT));
}

/* Vectors are whole or not there at all, so they are used only where they divide the extent. */
static int lanes_along(const struct job *job, enum matmul_dimension dimension)
{
    return job->extent[dimension] % PATCH == 0 ? PATCH : 1;
}

static int loaded_lanes(struct job *job, enum matmul_operand operand)
{
    return lanes_along(job,
                       matmul_lies_along_depth(job, operand) ? MATMUL_DEPTH : matmul_side(operand));
}

/* A thin block may be mostly empty. Its work-items load much of the other operand, and need vectors
 * for that. */
static bool side_suits(struct job *job, struct shape shape, enum matmul_operand operand)
{
    const int side = block_side(shape, operand);
    if (side <= THIN_SIDE)
        return loaded_lanes(job, operand == MATMUL_LEFT ? MATMUL_RIGHT : MATMUL_LEFT) > 1;
    return job->extent[matmul_side(operand)] > side / 2;
}

static bool suits(struct job *job, struct shape shape)
{
    const struct target *target = job->target;
    const int bytes = dtypes[job->dtype].bytes;
    const int slabs = 2 * (slab_size(shape, MATMUL_LEFT) + slab_size(shape, MATMUL_RIGHT));
    const bool fits = group_size(shape) <= target->max_group_size &&
                      slabs * bytes <= target->local_bytes && (shape.patches == 1 || bytes == 4);
    return fits && side_suits(job, shape, MATMUL_LEFT) && side_suits(job, shape, MATMUL_RIGHT) &&
           block_count(job, shape) >= target->compute_units;
}

/* The largest blocks that fit, are not mostly empty, and leave work for every compute unit. */
static struct shape choose_shape(struct job *job)
{
    static const struct shape shapes[] = {
        {{16, 16}, 2, 16}, {{16, 16}, 1, 16}, {{16, 16}, 1, 8},
        {{8, 8}, 1, 16},   {{16, 4}, 1, 16},  {{4, 16}, 1, 16},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        if (suits(job, shapes[i]))
            return shapes[i];
    }
    return (struct shape){{8, 8}, 1, dtypes[job->dtype].bytes > 8 ? 4 : 8};
}

static struct feed make_feed(const struct product *product, enum matmul_operand operand)
{
    struct job *job = product->job;
    const struct shape shape = product->shape;
    const int share = block_side(shape, operand) * shape.depth / group_size(shape);
    const int lanes = share < PATCH ? 1 : loaded_lanes(job, operand);
    return (struct feed){
        .operand = operand,
        .along_depth = matmul_lies_along_depth(job, operand),
        .lanes = lanes,
        .loads = share / lanes,
        .slabs = parts_array(product->ir, ir_local_array, job->dtype, 2 * slab_size(shape, operand),
                             operand == MATMUL_LEFT ? "left_slabs" : "right_slabs"),
    };
}

/* ---- From global to local memory ---- */

struct slab_place {
    ir_value depth;
    ir_value side;
};

/* Neighbouring work-items load neighbours in the operand's own memory. */
static struct slab_place place_of_load(const struct product *product, const struct feed *feed,
                                       int load)
{
    struct ir *ir = product->ir;
    const struct shape shape = product->shape;
    const int items_per_run =
        (feed->along_depth ? shape.depth : block_side(shape, feed->operand)) / feed->lanes;
    const int runs_per_load = group_size(shape) / items_per_run;
    const ir_value item = ir_local_id(ir, IR_U32);
    const ir_value along =
        ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_REMAINDER, item, items_per_run), feed->lanes);
    const ir_value run = ir_with(ir, IR_ADD, ir_with(ir, IR_DIVIDE, item, items_per_run),
                                 (int64_t)load * runs_per_load);
    return feed->along_depth ? (struct slab_place){along, run} : (struct slab_place){run, along};
}

static ir_value offset_by(const struct product *product, ir_value first, ir_value offset)
{
    return ir_add(product->ir, first, ir_convert(product->ir, offset, product->job->index_kind));
}

static void keep_inside(const struct product *product, struct position *position, int dimension)
{
    struct ir *ir = product->ir;
    const int reach = position->along == dimension ? position->lanes : 1;
    const ir_value last = ir_with(ir, IR_SUBTRACT, product->block.extent[dimension], reach);
    position->index[dimension] = ir_binary(ir, IR_MINIMUM, position->index[dimension], last);
}

static void fetch(const struct product *product, const struct feed *feed, ir_value depth,
                  struct element *values)
{
    const int side = matmul_side(feed->operand);
    for (int load = 0; load < feed->loads; load++) {
        const struct slab_place place = place_of_load(product, feed, load);
        struct position position = {
            .lanes = feed->lanes,
            .along = feed->along_depth ? MATMUL_DEPTH : side,
            .aligned = true,
        };
        position.index[MATMUL_BATCH] = product->block.first[MATMUL_BATCH];
        position.index[MATMUL_DEPTH] = offset_by(product, depth, place.depth);
        position.index[side] = offset_by(product, product->block.first[side], place.side);
        keep_inside(product, &position, MATMUL_DEPTH);
        keep_inside(product, &position, side);
        values[load] = job_load(product->job, feed->operand, position);
    }
}

/* Where the slab that starts at this depth lies. */
static ir_value slab_start(const struct product *product, enum matmul_operand operand,
                           ir_value depth)
{
    struct ir *ir = product->ir;
    const ir_value parity =
        ir_with(ir, IR_AND, ir_convert(ir, depth, IR_U32), product->shape.depth);
    return ir_with(ir, IR_MULTIPLY, parity, slab_stride(product->shape, operand));
}

static void stage(const struct product *product, const struct feed *feed, ir_value depth,
                  const struct element *values)
{
    struct ir *ir = product->ir;
    const int64_t stride = slab_stride(product->shape, feed->operand);
    for (int load = 0; load < feed->loads; load++) {
        const struct slab_place place = place_of_load(product, feed, load);
        const ir_value inside = ir_less(ir, offset_by(product, depth, place.depth),
                                        product->block.extent[MATMUL_DEPTH]);
        const struct element value =
            element_select(ir, inside, values[load], matmul_zeros(product->job, ir, feed->lanes));
        const ir_value within =
            ir_add(ir, ir_with(ir, IR_MULTIPLY, place.depth, stride), place.side);
        const ir_value index = ir_add(ir, slab_start(product, feed->operand, depth), within);

        if (!feed->along_depth) {
            parts_store(ir, feed->slabs, index, value);
            continue;
        }
        for (int lane = 0; lane < feed->lanes; lane++)
            parts_store(ir, feed->slabs, ir_with(ir, IR_ADD, index, lane * stride),
                        element_lane(ir, value, lane));
    }
}

/* ---- Products ---- */

static int patch_step(struct shape shape, enum matmul_operand operand)
{
    return shape.items[operand] * PATCH;
}

/* `lines` says where that depth begins in each operand's slab. */
static void multiply_one_depth(const struct product *product, const ir_value *lines)
{
    struct ir *ir = product->ir;
    const int patches = product->shape.patches;
    struct element vectors[2][MOST_PATCHES] = {0};
    for (int operand = 0; operand < 2; operand++) {
        for (int patch = 0; patch < patches; patch++) {
            const ir_value index =
                ir_with(ir, IR_ADD, ir_add(ir, lines[operand], product->own[operand]),
                        (int64_t)patch * patch_step(product->shape, operand));
            vectors[operand][patch] = parts_load(ir, product->feeds[operand].slabs, index, PATCH);
        }
    }

    for (int i = 0; i < patches * PATCH * patches; i++) {
        const int row = i / patches;
        const struct element left =
            element_lane(ir, vectors[MATMUL_LEFT][row / PATCH], row % PATCH);
        const struct element sum = element_read(ir, product->sums[i]);
        element_assign(
            ir, product->sums[i],
            matmul_accumulate(product->job, ir, sum, left, vectors[MATMUL_RIGHT][i % patches]));
    }
}

static void multiply_slabs(const struct product *product, ir_value depth)
{
    struct ir *ir = product->ir;
    /* Unrolling a whole slab is known to repay its compile time only on NVIDIA's GPUs. */
    const int unrolled = product->job->target->has_ptx ? product->shape.depth : UNROLLED_DEPTH;
    const ir_value first =
        ir_for(ir, "line", ir_integer(ir, IR_U32, 0), ir_integer(ir, IR_U32, product->shape.depth),
               ir_integer(ir, IR_U32, unrolled));
    for (int i = 0; i < unrolled; i++) {
        ir_value lines[2];
        for (int operand = 0; operand < 2; operand++) {
            const int64_t stride = slab_stride(product->shape, operand);
            const ir_value start = ir_add(ir, slab_start(product, operand, depth),
                                          ir_with(ir, IR_MULTIPLY, first, stride));
            lines[operand] = ir_with(ir, IR_ADD, start, i * stride);
        }
        multiply_one_depth(product, lines);
    }
    ir_end(ir);
}

/* Brings the slabs at `next` on chip, while those at `current`, if any, are multiplied. */
static void advance(const struct product *product, ir_value current, ir_value next)
{
    struct element values[2][MOST_LOADS];
    for (int operand = 0; operand < 2; operand++)
        fetch(product, &product->feeds[operand], next, values[operand]);
    if (current)
        multiply_slabs(product, current);
    for (int operand = 0; operand < 2; operand++)
        stage(product, &product->feeds[operand], next, values[operand]);
    ir_barrier(product->ir);
}

/* ---- Results ---- */

/* The row or column of the result for the work-item's own of this number. */
static ir_value result_index(const struct product *product, enum matmul_operand operand,
                             ir_value number)
{
    struct ir *ir = product->ir;
    const ir_value patch = ir_with(ir, IR_DIVIDE, number, PATCH);
    const ir_value within =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, patch, patch_step(product->shape, operand)),
               ir_with(ir, IR_REMAINDER, number, PATCH));
    return offset_by(product, product->block.first[matmul_side(operand)],
                     ir_add(ir, product->own[operand], within));
}

/* The sums pass through an array so that a loop can store them: what is fused after the product is
 * then emitted once. */
static void store_sums(const struct product *product)
{
    struct job *job = product->job;
    struct ir *ir = product->ir;
    const int side = product->shape.patches * PATCH;
    const int lanes = lanes_along(job, MATMUL_COLUMNS);
    const struct parts finished =
        parts_array(ir, ir_private_array, job->dtype, side * side, "finished");
    for (int i = 0; i < side * side; i += PATCH)
        parts_store(ir, finished, ir_integer(ir, IR_U32, i),
                    element_read(ir, product->sums[i / PATCH]));

    const ir_value index =
        ir_for(ir, "sum", ir_integer(ir, IR_U32, 0), ir_integer(ir, IR_U32, (int64_t)side * side),
               ir_integer(ir, IR_U32, lanes));
    const ir_value row = result_index(product, MATMUL_LEFT, ir_with(ir, IR_DIVIDE, index, side));
    const ir_value column =
        result_index(product, MATMUL_RIGHT, ir_with(ir, IR_REMAINDER, index, side));
    const struct position position = {
        .index = {product->block.first[MATMUL_BATCH], row, column},
        .lanes = lanes,
        .along = MATMUL_COLUMNS,
        .aligned = true,
    };
    ir_if(ir, ir_and(ir, ir_less(ir, row, product->block.extent[MATMUL_ROWS]),
                     ir_less(ir, column, product->block.extent[MATMUL_COLUMNS])));
    job_store(job, position, parts_load(ir, finished, index, lanes));
    ir_end(ir);
    ir_end(ir);
}

/* Work-items fill the group in narrow strips. A warp then covers 4 by 8 of them, and what it reads
 * of either operand is few enough bytes for one access to local memory. */
static void find_own_patch(struct product *product)
{
    struct ir *ir = product->ir;
    const int items = product->shape.items[MATMUL_LEFT];
    const int64_t width = smaller(STRIP_WIDTH, product->shape.items[MATMUL_RIGHT]);
    const ir_value item = ir_local_id(ir, IR_U32);
    const ir_value line = ir_with(ir, IR_DIVIDE, item, width);
    const ir_value strip = ir_with(ir, IR_DIVIDE, line, items);
    const ir_value column =
        ir_add(ir, ir_with(ir, IR_MULTIPLY, strip, width), ir_with(ir, IR_REMAINDER, item, width));
    product->own[MATMUL_LEFT] =
        ir_with(ir, IR_MULTIPLY, ir_with(ir, IR_REMAINDER, line, items), PATCH);
    product->own[MATMUL_RIGHT] = ir_with(ir, IR_MULTIPLY, column, PATCH);
}

void matmul_in_tiles(struct job *job)
{
    const struct shape shape = choose_shape(job);
    struct ir *ir = job_begin(job, "matmul", group_size(shape));
    struct product product = {
        .job = job,
        .ir = ir,
        .shape = shape,
        .block = matmul_find_block(job, ir, block_side(shape, MATMUL_LEFT),
                                   block_side(shape, MATMUL_RIGHT)),
    };
    find_own_patch(&product);
    for (int operand = 0; operand < 2; operand++)
        product.feeds[operand] = make_feed(&product, operand);
    for (int i = 0; i < shape.patches * PATCH * shape.patches; i++)
        product.sums[i] = element_variable(ir, "sums", matmul_zeros(job, ir, PATCH));

    const ir_value zero = ir_integer(ir, job->index_kind, 0);
    const ir_value step = ir_integer(ir, job->index_kind, shape.depth);
    advance(&product, 0, zero);
    const ir_value depth = ir_for(ir, "slab", zero, product.block.extent[MATMUL_DEPTH], step);
    advance(&product, depth, ir_add(ir, depth, step));
    ir_end(ir);

    store_sums(&product);
    job_launch(job, product.block.count);
}
