/* The inner loops of a CPU's matrix products: patches of sums in registers. See slabs.h. */
#include "kernels/matmul/slabs.h"

#include "kernels/operations.h"

/* The index of the patch's vector of this number, among the block's sums. */
static ir_value sum_index(const struct product *product, struct place patch, int number)
{
    const int64_t row = number / product->patch_vectors;
    const int64_t vector = number % product->patch_vectors;
    return ir_with(product->ir, IR_ADD, packed_index(product, &product->sums, patch),
                   row * product->sums.stride[MATMUL_ROWS] + vector * product->lanes);
}

static void add_product(const struct product *product, struct element sum, struct element left,
                        struct element right)
{
    struct ir *ir = product->ir;
    element_assign(ir, sum,
                   matmul_accumulate(product->job, ir, element_read(ir, sum), left, right));
}

/* ---- A step of the depth at a time ---- */

static struct element read_right(const struct product *product, struct place patch, int vector)
{
    struct ir *ir = product->ir;
    const int64_t offset = (int64_t)vector * product->lanes;
    if (!product->reads_right_in_place) {
        const struct packing *slab = &product->slabs[MATMUL_RIGHT];
        const ir_value index = ir_with(ir, IR_ADD, packed_index(product, slab, patch), offset);
        return parts_load(ir, slab->array, index, product->lanes);
    }
    struct position position = product_position(product, patch, MATMUL_COLUMNS, product->lanes);
    position.index[MATMUL_COLUMNS] = ir_with(ir, IR_ADD, position.index[MATMUL_COLUMNS], offset);
    return job_load(product->job, MATMUL_RIGHT, position);
}

static void multiply_step(const struct product *product, factor_reader *read_factor,
                          struct place patch, const struct element *sums)
{
    struct element vectors[MOST_PATCH_VECTORS] = {0};
    for (int i = 0; i < product->patch_vectors; i++)
        vectors[i] = read_right(product, patch, i);
    for (int row = 0; row < product->patch_rows; row++) {
        const struct element factor = read_factor(product, patch, row, 1);
        for (int i = 0; i < product->patch_vectors; i++)
            add_product(product, sums[row * product->patch_vectors + i], factor, vectors[i]);
    }
}

/* ---- A run of steps at a time, which fills a vector of few columns ---- */

/* Each column has a lane for each step, so a row's few factors are simply repeated. */
static void multiply_run(const struct product *product, factor_reader *read_factor,
                         struct place patch, const struct element *sums)
{
    struct ir *ir = product->ir;
    const struct packing *slab = &product->slabs[MATMUL_RIGHT];
    const int lanes = product->run * product->lanes;
    int turned[IR_MAX_LANES];
    int repeated[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        repeated[lane] = lane % product->run;
        turned[lane] = repeated[lane] * product->lanes + lane / product->run;
    }
    struct element right = parts_load(ir, slab->array, packed_index(product, slab, patch), lanes);
    right = element_shuffle(ir, right, right, turned, lanes);
    for (int row = 0; row < product->patch_rows; row++) {
        const struct element left = read_factor(product, patch, row, product->run);
        add_product(product, sums[row], element_shuffle(ir, left, left, repeated, lanes), right);
    }
}

/* Every `step`th lane of two vectors laid end to end. */
static struct element pick_lanes(struct ir *ir, const struct element *pair, int first, int step,
                                 int lanes)
{
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++)
        picks[lane] = first + lane * step;
    return element_shuffle(ir, pair[0], pair[1], picks, lanes);
}

/* Adds each column's lanes. Every round puts the rows of two vectors in one. */
static void finish_runs(const struct product *product, struct element *rows,
                        const struct element *sums)
{
    struct ir *ir = product->ir;
    const int lanes = product->run * product->lanes;
    for (int merged = 2; merged <= product->run; merged *= 2) {
        for (int row = 0; row < product->patch_rows; row += merged) {
            const struct element pair[] = {rows[row], rows[row + merged / 2]};
            const struct element halves[] = {pick_lanes(ir, pair, 0, 2, lanes),
                                             pick_lanes(ir, pair, 1, 2, lanes)};
            rows[row] = operation_emit(ir, product->job->target, OP_ADD, halves, pair->dtype);
        }
    }
    for (int row = 0; row < product->patch_rows; row++) {
        const int place = row % product->run;
        const struct element same[] = {rows[row - place], rows[row - place]};
        element_assign(ir, sums[row],
                       pick_lanes(ir, same, place * product->lanes, 1, product->lanes));
    }
}

/* Sets the sums to those of all the whole runs, and gives the first step that is left. */
static ir_value multiply_runs(const struct product *product, factor_reader *read_factor,
                              struct place patch, const struct element *sums)
{
    struct ir *ir = product->ir;
    const struct element zeros = matmul_zeros(product->job, ir, product->run * product->lanes);
    struct element rows[MOST_PATCH_ROWS] = {0};
    for (int row = 0; row < product->patch_rows; row++)
        rows[row] = element_variable(ir, "run_sum", zeros);

    const ir_value end = ir_with(ir, IR_AND, product->used[MATMUL_DEPTH], -product->run);
    patch.at[MATMUL_DEPTH] = count_up(ir, "run", 0, end, product->run);
    multiply_run(product, read_factor, patch, rows);
    ir_end(ir);

    for (int row = 0; row < product->patch_rows; row++)
        rows[row] = element_read(ir, rows[row]);
    finish_runs(product, rows, sums);
    return end;
}

/* ---- All the patches ---- */

void product_multiply(const struct product *product, factor_reader *read_factor, bool adds)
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
        const struct element first =
            adds ? parts_load(ir, product->sums.array, index, product->lanes)
                 : matmul_zeros(product->job, ir, product->lanes);
        sums[i] = element_variable(ir, "sum", first);
    }

    const ir_value rest = product->run > 1 ? multiply_runs(product, read_factor, patch, sums) : 0;
    patch.at[MATMUL_DEPTH] = count_up(ir, "step", rest, product->used[MATMUL_DEPTH], 1);
    multiply_step(product, read_factor, patch, sums);
    ir_end(ir);

    for (int i = 0; i < count; i++)
        parts_store(ir, product->sums.array, sum_index(product, patch, i),
                    element_read(ir, sums[i]));
    ir_end(ir);
    ir_end(ir);
}
