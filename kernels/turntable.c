#include "kernels/turntable.h"

#include "kernels/stretch.h"
#include "support/integers.h"

enum {
    BANKS = 32,
    BANK_BYTES = 4,
};

/* Halves are kept as their bits, and not as the floats that they are computed in. */
static kiln_dtype kept_dtype(const struct turntable *table)
{
    return table->dtype == KILN_FLOAT16 ? KILN_UINT16 : table->dtype;
}

static int64_t in_bank(const struct turntable *table)
{
    return larger(BANK_BYTES / element_local_bytes(kept_dtype(table)), 1);
}

/* Spare columns put the cells that a warp takes from neighbouring rows on different banks. The
 * fewer the rows, the more cells it takes from each. */
static int row_stride(const struct turntable *table)
{
    const int64_t taken = larger(BANKS / table->rows, 1) * table->depth;
    const int width = table->columns * table->depth;
    return width + (int)round_up(smaller(taken, width), in_bank(table));
}

/* A warp that puts down vectors skips rows, and so comes round to the same banks several times. A
 * gap after each round parts those. */
static int64_t gap(const struct turntable *table)
{
    return table->is_filled_by_vectors && table->rows > BANKS ? in_bank(table) : 0;
}

static int element_count(const struct turntable *table)
{
    return table->rows * row_stride(table) + (int)(table->rows / BANKS * gap(table));
}

int turntable_bytes(const struct turntable *table)
{
    return element_count(table) * element_local_bytes(kept_dtype(table));
}

void turntable_open(struct turntable *table, struct ir *ir, const char *name)
{
    table->ir = ir;
    table->memory = element_local_array(ir, kept_dtype(table), element_count(table), name);
}

static ir_value index_of(const struct turntable *table, struct turntable_place place)
{
    struct ir *ir = table->ir;
    const ir_value round = ir_with(ir, IR_SHIFT_RIGHT, place.row, __builtin_ctz(BANKS));
    const ir_value start = ir_add(ir, ir_with(ir, IR_MULTIPLY, place.row, row_stride(table)),
                                  ir_with(ir, IR_MULTIPLY, round, gap(table)));
    return ir_add(ir, start, place.column);
}

void turntable_put(const struct turntable *table, struct turntable_place place,
                   struct element value)
{
    if (table->dtype == KILN_FLOAT16)
        value = (struct element){KILN_UINT16, .real = ir_narrow_half(table->ir, value.real)};
    element_store(table->ir, table->memory, index_of(table, place), value, 0);
}

static struct element load_kept(const struct turntable *table, ir_value index, int lanes)
{
    if (in_bank(table) == 1 || lanes < in_bank(table))
        return element_load(table->ir, kept_dtype(table), table->memory, index, lanes, 0);
    const struct stretch stretch = {table->memory, kept_dtype(table), index, lanes, BANK_BYTES};
    return stretch_load(table->ir, &stretch, 0, lanes);
}

struct element turntable_get(const struct turntable *table, struct turntable_place place, int lanes)
{
    const struct element kept = load_kept(table, index_of(table, place), lanes);
    if (table->dtype != KILN_FLOAT16)
        return kept;
    return (struct element){KILN_FLOAT16, .real = ir_widen_half(table->ir, kept.real)};
}
