/* Which way a vertex lies in the arrays that it reads, found from the leaves forward.
 *
 * A scan or a row program can load along its lines and store across them, or the other way round.
 * Where that is not how its operand and its results lie, it would move a sector of memory for each
 * element. It is then quicker to take two passes, of which one is a map that turns the array over.
 */
#include "jit/planner.h"

#include "support/integers.h"

enum {
    /* Below these, the caches serve a kernel that goes against the grain. */
    SHORTEST_SIDE = 32,
    SMALLEST_PLANE = 1 << 13,
    SMALLEST_ARRAY = 1 << 20,

    /* The longest lines that a row program gains by turning over as it goes. */
    CPU_TURNED_LINE = 512,
    TURNED_BYTES = 256,
    TURNED_HALVES = 2048,
    TURNED_WORDS = 1 << 16,
};

static int64_t stride_of(const struct vertex *vertex, int axis)
{
    int64_t stride = 1;
    while (++axis < vertex->head.rank)
        stride *= vertex->shape[axis];
    return stride;
}

/* The axis that is contiguous in memory. The vertex has more than one element. */
static int axis_of_grain(const struct vertex *vertex)
{
    int axis = 0;
    while (stride_of(vertex, axis) > larger(vertex->grain.stride, 1))
        axis++;
    return axis;
}

/* ---- Finding it ---- */

static struct grain grain_of_view(const struct vertex *view)
{
    const struct vertex *operand = view->operands[0];
    /* A broadcast stays in the cache, or in registers if it is of a fold. */
    if (operand->size == 1 || view->size > smaller(operand->size, vertex_source_size(view)))
        return (struct grain){0};
    const struct vertex stored = {.head = operand->head, .shape = operand->shape};
    const struct vertex *source = operand->reason ? &stored : operand;
    const int source_axis = axis_of_grain(source);
    if (stride_of(source, source_axis) != larger(source->grain.stride, 1))
        return (struct grain){0};
    for (int axis = view->head.rank - 1; axis >= 0; axis--) {
        const int64_t *move = &view->parameters[2 * (size_t)axis];
        const int64_t stride = stride_of(view, axis);
        if (move[0] != 0 && move[1] == source_axis)
            return (struct grain){stride > 1 ? stride : 0, view->shape[axis]};
    }
    return (struct grain){0};
}

static bool permutes_axes(const struct vertex *view)
{
    int64_t latest_axis = 0;
    for (size_t i = 0; i < view->head.rank; i++) {
        if (view->parameters[2 * i] == 0)
            continue;
        if (view->parameters[2 * i + 1] < latest_axis)
            return true;
        latest_axis = view->parameters[2 * i + 1];
    }
    return false;
}

bool vertex_keeps_order(const struct vertex *vertex)
{
    if (vertex->head.kind != NODE_AFFINE)
        return vertex->head.kind == NODE_ELEMENTWISE || vertex->head.kind == NODE_RESHAPE;
    for (size_t axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] > 1 && vertex->parameters[2 * axis] != 1)
            return false;
    }
    return !permutes_axes(vertex);
}

bool vertex_relabels(const struct vertex *vertex)
{
    return vertex_is_view(vertex) && vertex_keeps_order(vertex) &&
           vertex->operands[0]->size == vertex->size;
}

static bool interleaves(const struct vertex *vertex)
{
    const int last = vertex->head.rank - 1;
    if (last < 1 || vertex->shape[last] == 1 || vertex->shape[last] > MAP_MAX_FIELDS)
        return false;
    if (vertex->head.kind == NODE_AFFINE)
        return vertex->parameters[2 * (size_t)last] == 0;
    return vertex->is_join && vertex->operands[1]->shape[last] < vertex->shape[last];
}

/* For an operand whose elements the vertex takes in row-major order. */
static void follow_operand(struct vertex *vertex, const struct vertex *operand)
{
    if (operand->grain.stride)
        vertex->grain = operand->grain;
    if (vertex->head.kind == NODE_ELEMENTWISE)
        vertex->is_interleaved |= operand->is_interleaved;
    if (operand->unreshaped)
        vertex->unreshaped = operand->unreshaped;
    else if (vertex->head.kind == NODE_RESHAPE && (operand->is_permuted || operand->is_interleaved))
        vertex->unreshaped = operand;
}

/* ---- Going against it ---- */

static bool has_coarse_grain(const struct vertex *vertex)
{
    const struct grain grain = vertex->grain;
    return !vertex->reason && vertex->size >= SMALLEST_ARRAY && grain.length >= SHORTEST_SIDE &&
           grain.stride >= SHORTEST_SIDE && grain.length * grain.stride >= SMALLEST_PLANE;
}

static int64_t longest_turned_line(const struct planner *planner, const struct vertex *operand)
{
    if (!planner->target->is_gpu)
        return CPU_TURNED_LINE;
    const int bytes = vertex_source_bytes(operand);
    return bytes == 1 ? TURNED_BYTES : bytes == 2 ? TURNED_HALVES : TURNED_WORDS;
}

bool fold_keeps_grain(const struct vertex *reduction)
{
    return !folds_axis(reduction, axis_of_grain(reduction->operands[0]));
}

bool fold_crosses_grain(const struct planner *planner, const struct vertex *reduction)
{
    const struct vertex *operand = reduction->operands[0];
    return has_coarse_grain(operand) &&
           (fold_length(reduction) > longest_turned_line(planner, operand) ||
            fold_keeps_grain(reduction) == folds_columns(reduction));
}

static bool scan_crosses_grain(const struct planner *planner, const struct vertex *lines)
{
    const int64_t inner = lines->shape[SCAN_INNER];
    const int64_t stride = lines->grain.stride;
    const int64_t best = inner > 1 ? inner : lines->shape[SCAN_STEPS];
    return has_coarse_grain(lines) && (stride < best || (stride > best && planner->target->is_gpu));
}

/* The smallest array on the way down from the vertex that has all its grain. */
static struct vertex *smallest_with_grain(struct vertex *vertex)
{
    struct vertex *smallest = vertex;
    while (vertex_keeps_order(vertex) && vertex->head.operand_count == 1 &&
           vertex->operands[0]->size == vertex->size) {
        vertex = vertex->operands[0];
        if (vertex_bytes(vertex) <= vertex_bytes(smallest))
            smallest = vertex;
    }
    return smallest;
}

void find_grain(const struct planner *planner, struct vertex *vertex)
{
    const enum node_kind kind = vertex->head.kind;
    vertex->is_plain = vertex_keeps_order(vertex) || kind == NODE_AFFINE || vertex->is_join ||
                       vertex_is_leaf(vertex);
    vertex->is_interleaved = interleaves(vertex);
    if (kind == NODE_AFFINE) {
        vertex->is_permuted = permutes_axes(vertex);
        vertex->grain = grain_of_view(vertex);
    }
    for (int i = 0; i < vertex->head.operand_count; i++) {
        const struct vertex *operand = vertex->operands[i];
        if (operand->reason)
            continue;
        vertex->is_permuted |= operand->is_permuted;
        vertex->is_plain &= operand->is_plain;
        if (vertex_keeps_order(vertex) && operand->size == vertex->size)
            follow_operand(vertex, operand);
    }
    if (vertex_is_scan(vertex) && scan_crosses_grain(planner, vertex->operands[0])) {
        struct vertex *turned = smallest_with_grain(vertex->operands[0]);
        turned->reason = "a scan would go against its grain";
        turned->is_stored_first = true;
    }
}
