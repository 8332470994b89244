/* Large reductions that are quicker as two: one that suits the device, and one of its totals. */
#include "library/staged_folds.h"

#include "library/arrange.h"
#include "library/promotion.h"
#include "runtime/runtime.h"
#include "support/integers.h"

#include <kiln/kiln.h>

enum {
    VECTOR_ELEMENTS = 16,
    WIDE_COLUMNS = 2048,
    NARROW_COLUMNS = 512,
    LEAST_STACKED_ROWS = 64,
    LEAST_LEADING_ROWS = 256,
    LEAST_STACKED_SIZE = 1 << 23, /* fewer elements do not repay another launch */
    LEAST_CPU_SIZE = 1 << 17,     /* likewise for a CPU's axes that lie apart */
    SHORT_CPU_PIECE = 512,
    LONGEST_CPU_PIECE = 1024,
    TINY_PIECE = 32,
    FEWEST_INNER_LINES = 64,
    SHORTEST_INNER_LINE = 5,
    INNER_COLUMNS_PER_UNIT = 64,
    LONGEST_INNER_COLUMN = 1024,
    SECTOR_WORDS = GPU_SECTOR_BYTES / 4,
    HELD_LINE = 8192,
};

/* The shape as (outer, length, inner), with the folded axes in the middle. False if they are not
 * neighbours. */
static bool as_lines(const kiln_list *shape, unsigned axes, kiln_list *lines)
{
    const int first = __builtin_ctz(axes);
    const int past = first + __builtin_popcount(axes);
    *lines = KILN_SHAPE(list_product(shape, 0, first), list_product(shape, first, past),
                        list_product(shape, past, shape->count));
    return axes >> past == 0;
}

static kiln_list folded_to_one(kiln_list shape, unsigned axes)
{
    for (int axis = 0; axis < shape.count; axis++)
        shape.items[axis] = axes >> axis & 1 ? 1 : shape.items[axis];
    return shape;
}

/* A fold in two stages must not round float16 between them. */
static kiln_array *unrounded(kiln_array *x)
{
    return array_as(x, dtype_unrounded(kiln_dtype_of(x)));
}

/* ---- Few columns, stacked as many ---- */

/* How many rows to lay end to end, so that they make whole vectors and many columns; 1 for none. */
static int64_t rows_to_stack(enum fold fold, const kiln_array *x, const kiln_list *lines)
{
    const int64_t length = lines->items[1];
    const int64_t inner = lines->items[2];
    const int64_t rows = power_of_two_at_least(larger(VECTOR_ELEMENTS, WIDE_COLUMNS / inner));
    /* Finding a position leaves no time for idle lanes, however wide the elements are. */
    const int most_bytes = fold_gives_position(fold) ? 8 : 2;
    /* A GPU does better to take a few columns as fields. */
    const int fewest = device_target(kiln_device_of(x))->is_gpu ? ROWS_MAX_FIELDS + 1 : 2;
    const bool is_awkward = inner >= fewest && (inner < NARROW_COLUMNS || inner % 4 != 0) &&
                            !dtype_is_complex(kiln_dtype_of(x));
    const bool stays_aligned = lines->items[0] == 1 || length * inner % VECTOR_ELEMENTS == 0;
    const bool is_large = kiln_size(x) >= LEAST_STACKED_SIZE && length >= LEAST_STACKED_ROWS * rows;
    return is_awkward && stays_aligned && is_large && node_streams_elements(x, most_bytes) ? rows
                                                                                           : 1;
}

/* Folds every `rows`-th row of (outer, length, inner) together, but for those that are left over.
 */
static kiln_array *fold_stacks(enum fold fold, kiln_array *x, const kiln_list *lines, int64_t rows)
{
    const int64_t outer = lines->items[0];
    const int64_t stacks = lines->items[1] / rows;
    const int64_t inner = lines->items[2];
    kiln_array *stacked =
        array_reshaped(array_part(x, 1, 0, stacks * rows), KILN_SHAPE(outer, stacks, rows * inner));
    return array_reshaped(node_reduce(fold, stacked, 1U << 1), KILN_SHAPE(outer, rows, inner));
}

/* Appends the rows of `x` that made no whole stack. */
static kiln_array *with_left_over(kiln_array *folded, kiln_array *x, const kiln_list *lines,
                                  int64_t rows)
{
    const int64_t count = lines->items[1] % rows;
    if (count == 0)
        return folded;
    return kiln_concat(KILN_ARRAYS(folded, array_part(x, 1, lines->items[1] - count, count)),
                       KILN_AXIS(1));
}

/* Rows of 17 bytes, say, would be read a byte at a time. */
static kiln_array *fold_stacked(enum fold fold, kiln_array *x, const kiln_list *lines, int64_t rows)
{
    const kiln_dtype dtype = kiln_dtype_of(x);
    x = array_reshaped(unrounded(x), *lines);
    kiln_array *folded = with_left_over(fold_stacks(fold, x, lines, rows), x, lines, rows);
    return array_as(node_reduce(fold, folded, 1U << 1), dtype);
}

/* Each row of a stack has a candidate. The answer is the first of those that hold the extreme,
 * which is a NaN if any of them is. */
static kiln_array *find_stacked(enum fold fold, kiln_array *x, const kiln_list *lines, int64_t rows)
{
    x = array_reshaped(x, *lines);
    const int64_t length = lines->items[1];
    kiln_array *steps =
        array_reshaped(node_iota(kiln_device_of(x), KILN_INT64, length), KILN_SHAPE(1, length, 1));
    steps = kiln_broadcast_to(steps, *lines);
    kiln_array *found = kiln_add(kiln_multiply(fold_stacks(fold, x, lines, rows), rows),
                                 array_part(steps, 1, 0, rows));
    kiln_array *candidates = with_left_over(found, steps, lines, rows);

    kiln_array *values = node_gather(x, candidates, 1);
    kiln_array *extreme =
        node_reduce(fold == FOLD_ARGMIN ? FOLD_MINIMUM : FOLD_MAXIMUM, values, 1U << 1);
    kiln_array *wins = kiln_logical_or(kiln_equal(values, extreme), kiln_isnan(values));
    return node_reduce(FOLD_MINIMUM, kiln_where(wins, candidates, length), 1U << 1);
}

/* ---- Axes that lie apart ---- */

/* A line of axes that lie apart: a piece of the last axes, for each row of the leading ones. */
struct pieces {
    unsigned leading;
    int64_t rows;
    int64_t length;
};

static struct pieces pieces_of(const kiln_array *x, unsigned axes)
{
    const kiln_list shape = kiln_shape(x);
    const int first = __builtin_ctz(axes);
    const int past = first + __builtin_ctz(~axes >> first);
    int trailing = shape.count;
    while (trailing > past && axes >> (trailing - 1) & 1)
        trailing--;
    return (struct pieces){axes & ((1U << past) - 1), list_product(&shape, first, past),
                           list_product(&shape, trailing, shape.count)};
}

/* Short pieces leave a CPU's caches nothing to fetch ahead. It has most to gain from those of
 * floats, and so can do with fewer rows, whose totals are less small beside them. Under an axis
 * that is kept, the rows of a line lie close together, and only tiny pieces are slow. */
static bool cpu_minds_pieces(const kiln_array *x, struct pieces pieces)
{
    const bool are_outermost = pieces.leading & 1;
    const bool gains_most =
        are_outermost && dtype_is_inexact(kiln_dtype_of(x)) && pieces.length <= SHORT_CPU_PIECE;
    return pieces.rows >= (gains_most ? LEAST_LEADING_ROWS / 8 : LEAST_LEADING_ROWS) &&
           pieces.length <= (are_outermost ? LONGEST_CPU_PIECE : TINY_PIECE) &&
           node_streams_elements(x, 8);
}

/* The longest line that a GPU's work-group does well to hold, if it is in pieces of this length. */
static int64_t longest_held_line(int64_t piece)
{
    if (piece >= SECTOR_WORDS)
        return HELD_LINE;
    return piece >= SECTOR_WORDS / 2 ? HELD_LINE / 4 : 0;
}

/* A GPU minds narrow elements that are not whole vectors, and short pieces of wider ones, as in a
 * group norm with its channels last. */
static bool gpu_minds_pieces(const kiln_array *x, struct pieces pieces)
{
    if (pieces.rows < LEAST_LEADING_ROWS || kiln_size(x) < LEAST_STACKED_SIZE)
        return false;
    const int64_t line = pieces.rows * pieces.length;
    const int64_t results = kiln_size(x) / line;
    if (node_streams_beside(x, 2, results))
        return pieces.leading & 1 && pieces.length % VECTOR_ELEMENTS != 0 &&
               node_streams_elements(x, 2);
    return pieces.length < TINY_PIECE && line > longest_held_line(pieces.length) &&
           node_streams_beside(x, 8, results);
}

bool folds_leading_axes_first(const kiln_array *x, unsigned axes)
{
    if (axes == 0 || kiln_size(x) < LEAST_CPU_SIZE)
        return false;
    const struct pieces pieces = pieces_of(x, axes);
    const bool is_gpu = device_target(kiln_device_of(x))->is_gpu;
    return pieces.length > 1 && (is_gpu ? gpu_minds_pieces : cpu_minds_pieces)(x, pieces);
}

static kiln_array *fold_apart(enum fold fold, kiln_array *x, unsigned axes)
{
    if (fold_gives_position(fold) || !folds_leading_axes_first(x, axes))
        return node_reduce(fold, x, axes);
    const unsigned leading = pieces_of(x, axes).leading;
    kiln_array *totals = fold_axes(fold, unrounded(x), leading);
    return array_as(node_reduce(fold, totals, axes & ~leading), kiln_dtype_of(x));
}

/* A GPU has no time to divide for each narrow element's place in its window. As two folds, one
 * inside the other, pooling goes straight along both axes. */
static bool pools_narrow_elements(enum fold fold, kiln_array *x, unsigned axes)
{
    const kiln_list shape = kiln_shape(x);
    const int first = __builtin_ctz(axes);
    return device_target(kiln_device_of(x))->is_gpu && !fold_gives_position(fold) && first > 0 &&
           !(axes >> (first + 1) & 1) && shape.items[first] > 1 &&
           list_product(&shape, first + 1, shape.count) >= NARROW_COLUMNS &&
           kiln_size(x) >= LEAST_STACKED_SIZE && !dtype_is_inexact(kiln_dtype_of(x)) &&
           kiln_dtype_size(kiln_dtype_of(x)) <= 2 && node_streams_elements(x, 2);
}

/* ---- The lines of a row program or a scan ---- */

/* The planner writes the shortest lines out, and takes few lines or long columns in passes. */
static bool can_share_kernel(const kiln_array *x, const struct inner_lines *lines)
{
    const int64_t length = kiln_size(x) / lines->count;
    const int64_t units = device_target(kiln_device_of(x))->compute_units;
    const int past = 32 - __builtin_clz(lines->axes);
    const bool are_rows = list_product(&lines->shape, past, lines->shape.count) == 1;
    const bool fill_device = lines->count >= units * (are_rows ? 2 : INNER_COLUMNS_PER_UNIT);
    return fill_device && length >= SHORTEST_INNER_LINE &&
           (are_rows || length <= LONGEST_INNER_COLUMN);
}

/* A fold over a row program or a scan, such as the loss after a softmax, goes along their lines
 * first. It can then share their kernel. NULL for any other fold. */
static kiln_array *fold_inner_lines_first(enum fold fold, kiln_array *x, unsigned axes)
{
    struct inner_lines lines;
    if (fold_gives_position(fold) || !node_follows_lines(x, FEWEST_INNER_LINES, &lines) ||
        !can_share_kernel(x, &lines))
        return NULL;
    const kiln_list shape = kiln_shape(x);
    const kiln_list kept = folded_to_one(shape, axes);
    const int64_t results = list_product(&kept, 0, kept.count);
    const bool takes_whole_lines = lists_equal(&shape, &lines.shape) && !(lines.axes & ~axes);
    if (results > 1 && !(takes_whole_lines && results < lines.count))
        return NULL;
    kiln_array *totals = node_reduce(fold, array_reshaped(unrounded(x), lines.shape), lines.axes);
    totals = node_reduce(fold, totals, results > 1 ? axes : (1U << lines.shape.count) - 1);
    return array_reshaped(array_as(totals, kiln_dtype_of(x)), kept);
}

/* ---- The choice ---- */

kiln_array *fold_axes(enum fold fold, kiln_array *x, unsigned axes)
{
    REQUIRE_ARRAY(x);
    const kiln_list shape = kiln_shape(x);
    kiln_list lines;
    if (kiln_size(x) < LEAST_CPU_SIZE)
        return node_reduce(fold, x, axes);
    kiln_array *by_lines = fold_inner_lines_first(fold, x, axes);
    if (by_lines)
        return by_lines;
    if (!as_lines(&shape, axes, &lines)) {
        const unsigned first = axes & -axes;
        return pools_narrow_elements(fold, x, axes)
                   ? node_reduce(fold, node_reduce(fold, x, first), axes & ~first)
                   : fold_apart(fold, x, axes);
    }
    const int64_t rows = rows_to_stack(fold, x, &lines);
    if (rows == 1)
        return node_reduce(fold, x, axes);
    return array_reshaped(fold_gives_position(fold) ? find_stacked(fold, x, &lines, rows)
                                                    : fold_stacked(fold, x, &lines, rows),
                          folded_to_one(shape, axes));
}
