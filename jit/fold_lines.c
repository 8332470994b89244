/* The lines of a reduction: how they lie, and whether they fit on chip while it feeds back. */
#include "jit/planner.h"

#include "support/integers.h"

enum {
    /* What one work-group can be left to do alone, before a second launch would be quicker. */
    LONE_GROUP_ELEMENTS = 1 << 17,
    COLUMNS_PER_GROUP = 32,
    /* What a GPU keeps on chip, found on an H200. */
    CACHED_ELEMENTS = 1 << 22,
    HELD_PLANE = 1 << 15,
    HELD_WORDS = 8192,
    HELD_HALVES = 2048,
    HELD_BYTES = 512,
    HELD_ODD_COLUMN = 1024,
};

bool folds_axis(const struct vertex *reduction, int axis)
{
    return reduction->parameters[0] >> axis & 1;
}

int64_t fold_length(const struct vertex *reduction)
{
    return reduction->operands[0]->size / reduction->size;
}

bool folds_columns(const struct vertex *reduction)
{
    int axis = reduction->head.rank - 1;
    while (reduction->operands[0]->shape[axis] == 1)
        axis--;
    return !folds_axis(reduction, axis);
}

int64_t fastest_length(const struct vertex *reduction, bool is_folded)
{
    const int64_t *shape = reduction->operands[0]->shape;
    for (int axis = reduction->head.rank - 1; axis >= 0; axis--) {
        if (shape[axis] > 1 && folds_axis(reduction, axis) == is_folded)
            return shape[axis];
    }
    return 1;
}

/* The longest columns that a GPU's groups can hold between them, and be the quicker for it. */
static int64_t longest_held_column(int bytes, int64_t width)
{
    const int64_t longest = bytes == 1 ? HELD_BYTES : bytes == 2 ? HELD_HALVES : HELD_WORDS;
    const bool shares_sectors = width > COLUMNS_PER_GROUP && width * bytes % GPU_SECTOR_BYTES != 0;
    return shares_sectors ? smaller(longest, HELD_ODD_COLUMN) : longest;
}

/* How many neighbouring elements go to one result. */
static int64_t piece_length(const struct vertex *reduction)
{
    const int64_t *shape = reduction->operands[0]->shape;
    int64_t length = 1;
    for (int axis = reduction->head.rank - 1; axis >= 0 && reduction->shape[axis] == 1; axis--)
        length *= shape[axis];
    return length;
}

/* How many results have their elements side by side: those of the axes after the last folded one.
 */
static int64_t plane_width(const struct vertex *reduction)
{
    int64_t width = reduction->size;
    for (int axis = 0; reduction->parameters[0] >> axis > 0; axis++)
        width /= reduction->shape[axis];
    return width;
}

/* A program would read such columns again for each round, and more slowly than a fold and a map.
 * Lines in short pieces are as bad. */
static bool columns_spill(const struct vertex *reduction, bool goes_across)
{
    const struct vertex *operand = reduction->operands[0];
    if (operand->size <= CACHED_ELEMENTS || !operand->source ||
        (!goes_across && piece_length(reduction) >= COLUMNS_PER_GROUP))
        return false;
    const int64_t length = fold_length(reduction);
    int64_t width = plane_width(reduction);
    if (!folds_columns(reduction))
        width = goes_across ? operand->grain.length
                            : fastest_length(reduction, false) * piece_length(reduction);
    return length > longest_held_column(vertex_source_bytes(operand), width) &&
           length * width > HELD_PLANE;
}

/* Sharing a row out among work-groups takes more launches, unless they can hold it between them. */
bool rows_fill_device(const struct planner *planner, int64_t rows, const struct vertex *reduction,
                      bool goes_across)
{
    const struct target *target = planner->target;
    if (target->is_gpu && columns_spill(reduction, goes_across))
        return false;
    const int64_t words = divide_up(dtypes[reduction->operands[0]->head.dtype].bytes, 4);
    if (!goes_across && fold_length(reduction) <= rows_longest_held(target) / words)
        return true;
    const int64_t groups = goes_across ? divide_up(rows, COLUMNS_PER_GROUP) : rows;
    return groups >= target->compute_units ||
           rows * fold_length(reduction) / groups <= LONE_GROUP_ELEMENTS;
}

bool whole_lines_fill_device(const struct planner *planner, const struct vertex *scan)
{
    const int64_t lines = scan->size / scan->shape[SCAN_STEPS];
    const bool goes_across = scan->shape[SCAN_INNER] > 1;
    const int64_t groups = goes_across ? lines / COLUMNS_PER_GROUP : lines;
    return scan->size < LONE_GROUP_ELEMENTS || groups >= 2L * planner->target->compute_units;
}
