#include "kernels/turntable.h"

#include "support/integers.h"

enum {
    BANKS = 32,
    BANK_BYTES = 4,
};

/* Spare columns put the cells that a warp takes from neighbouring rows on different banks. The
 * fewer the rows, the more cells it takes from each. */
static int row_stride(const struct turntable *table)
{
    const int64_t taken = larger(BANKS / table->rows, 1) * table->depth;
    const int64_t in_bank = larger(BANK_BYTES / element_local_bytes(table->dtype), 1);
    return table->columns * table->depth + (int)round_up(taken, in_bank);
}

int turntable_bytes(const struct turntable *table)
{
    return table->rows * row_stride(table) * element_local_bytes(table->dtype);
}

void turntable_open(struct turntable *table, struct ir *ir, const char *name)
{
    table->ir = ir;
    table->memory = element_local_array(ir, table->dtype, table->rows * row_stride(table), name);
}

static ir_value index_of(const struct turntable *table, struct turntable_place place)
{
    struct ir *ir = table->ir;
    const ir_value cell = ir_add(ir, ir_with(ir, IR_MULTIPLY, place.row, row_stride(table)),
                                 ir_with(ir, IR_MULTIPLY, place.column, table->depth));
    return place.layer ? ir_add(ir, cell, place.layer) : cell;
}

void turntable_put(const struct turntable *table, struct turntable_place place,
                   struct element value)
{
    element_store(table->ir, table->memory, index_of(table, place), value, IR_ALIGNED);
}

struct element turntable_get(const struct turntable *table, struct turntable_place place)
{
    return element_load(table->ir, table->dtype, table->memory, index_of(table, place), 1, 0);
}
