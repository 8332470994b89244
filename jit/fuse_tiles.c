/* Fusing chains of shifted reads.
 *
 * A value that one stage reads at several small shifts need not go through global memory. It
 * becomes a field: computed once for a tile and its halo, one level before its readers. Its own
 * operands are then read at shifts of that level, and so on down a chain of time steps, until the
 * halos stop paying.
 *
 * A field's positions run past the ends of the array. On an axis that some reader wraps around,
 * they wrap too. On any other they are guarded, and either no valid result depends on them or,
 * under edge and mirror padding, the skeleton overwrites them with copies of cells inside.
 *
 * A field has only one such border on each axis. A read that needs another works out in each cell
 * how far away its value lies.
 */
#include "jit/planner.h"
#include "jit/shifts.h"

#include "support/integers.h"

#include <stdlib.h>

/* Past this, a kernel waits for arithmetic and not for memory: more halos would only add to that.
 */
enum {
    TILED_COST = 800
};

/* A constant or a load. */
enum {
    WALL_COST = 4
};

/* The field that a vertex would be, and how far its readers look. */
struct reads {
    struct tile_field field;
    struct tile_reach reach;
};

static void widen(struct tile_reach *reach, int dimension, int64_t before, int64_t after)
{
    reach->before[dimension] = (int)larger(reach->before[dimension], before);
    reach->after[dimension] = (int)larger(reach->after[dimension], after);
}

static struct shifted read_along(const struct term *term, int axis)
{
    return as_shifted(term->context.coordinates[axis], term->vertex->shape[axis]);
}

/* Ghosts may take the place of cells inside the array, if no read needs those. */
static struct tile_span cells_to_keep(const struct vertex *vertex, int axis)
{
    const struct tile_span whole = {0, vertex->shape[axis] - 1};
    struct tile_span kept = whole;
    for (const struct term *term = vertex->terms; term; term = term->next) {
        const struct tile_span own = read_along(term, axis).kept;
        kept = (struct tile_span){larger(kept.first, own.first), smaller(kept.last, own.last)};
    }
    for (const struct term *term = vertex->terms; term; term = term->next) {
        const struct shifted read = read_along(term, axis);
        if (kept.first > kept.last || !reads_as_if_edged(&read, kept))
            return whole;
    }
    return kept;
}

/* Cells that wrap leave no room for ghosts. False if some read is not a small shift. */
static bool choose_border(const struct vertex *vertex, int axis, int dimension,
                          struct tile_field *field)
{
    enum tile_border *border = &field->border[dimension];
    for (const struct term *term = vertex->terms; term; term = term->next) {
        const struct shifted read = read_along(term, axis);
        if (!read.variable || read.variable->bound != dimension ||
            llabs(read.shift) > TILE_MAX_SHIFT)
            return false;
        if (read.anchor != read.variable)
            *border = BORDER_WRAP;
        else if (*border == BORDER_UNUSED)
            *border = read.padding;
    }
    field->length[dimension] = vertex->shape[axis];
    field->kept[dimension] = *border == BORDER_EDGE
                                 ? cells_to_keep(vertex, axis)
                                 : (struct tile_span){0, vertex->shape[axis] - 1};
    return true;
}

/* Whether the field has the read's value at the same shift from every cell. */
static bool is_fixed(const struct shifted *read, const struct tile_field *field, int dimension)
{
    if (read->padding != field->border[dimension])
        return read->padding == BORDER_UNUSED;
    return read->padding != BORDER_EDGE || reads_as_if_edged(read, field->kept[dimension]);
}

/* A read past an end depends on the cell that is repeated there, so that must be within reach. */
static bool note_read(const struct shifted *read, int64_t length, int dimension,
                      struct reads *reads)
{
    widen(&reads->reach, dimension, -read->shift, read->shift);
    if (read->padding == BORDER_UNUSED)
        return true;
    const int64_t before = overhang_before(read, read->kept);
    const int64_t after = overhang_after(read, read->kept);
    if (larger(before, after) > smaller(TILE_MAX_SHIFT, length - 1))
        return false;
    const int turns = read->padding == BORDER_EDGE ? 1 : 2;
    widen(&reads->reach, dimension, turns * after - read->shift, turns * before + read->shift);
    if (is_fixed(read, &reads->field, dimension)) {
        widen(&reads->field.ghosts, dimension, before, after);
        return true;
    }
    /* A whole step that is computed at padded coordinates is faster without tiles. */
    return read->kept.first == 0 && read->kept.last == length - 1;
}

/* The field's dimensions are the vertex's axes that have more than one cell. */
static bool note_reads(const struct vertex *vertex, int dimension_count, struct reads *reads)
{
    int dimension = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] == 1)
            continue;
        if (dimension == dimension_count || !choose_border(vertex, axis, dimension, &reads->field))
            return false;
        for (const struct term *term = vertex->terms; term; term = term->next) {
            const struct shifted read = read_along(term, axis);
            if (!note_read(&read, vertex->shape[axis], dimension, reads))
                return false;
        }
        dimension++;
    }
    return dimension == dimension_count;
}

static bool add_field(struct tiling *tiling, const struct reads *reads)
{
    const int level = reads->field.level;
    if (level > TILE_MAX_LEVELS || tiling->field_count == TILE_MAX_FIELDS)
        return false;
    tiling->fields[tiling->field_count++] = reads->field;
    tiling->level_count = (int)larger(tiling->level_count, level);
    for (int i = 0; i < tiling->dimension_count; i++)
        widen(&tiling->reach[level], i, reads->reach.before[i], reads->reach.after[i]);
    return true;
}

/* A computed field will probably read its own operand as it is read, so room is left for that. */
static bool has_room_below(const struct planner *planner, struct tiling tiling, struct reads reads)
{
    reads.field.last_reader = reads.field.level++;
    return add_field(&tiling, &reads) && tiling_pays(planner->target, &tiling);
}

static struct context field_context(struct planner *planner, const struct vertex *vertex,
                                    const struct tile_field *field)
{
    struct index_pool *pool = &planner->indexes;
    struct context context = {vertex->terms->context.stage, .level = field->level};
    for (int axis = 0, slot = 0; axis < vertex->head.rank; axis++) {
        const int64_t length = vertex->shape[axis];
        if (length == 1)
            continue;
        const struct index *place =
            index_variable(pool, slot, -TILE_MARGIN, context.stage->extent[slot] + TILE_MARGIN);
        if (field->border[slot] == BORDER_WRAP) {
            context.coordinates[axis] = index_wrap(pool, place, length);
        } else {
            context.guard = guard_and(planner, context.guard, place);
            context.guard =
                guard_and(planner, context.guard, index_line(pool, length - 1, -1, place));
            /* The same variable, with the range that it has under this guard. */
            context.coordinates[axis] = index_variable(pool, slot, 0, length - 1);
        }
        slot++;
    }
    return context;
}

static struct tiling tiling_so_far(const struct stage *stage)
{
    if (stage->tiling)
        return *stage->tiling;
    struct tiling tiling = {.dimension_count = __builtin_popcount(stage->domain)};
    for (int i = 0; i < smaller(tiling.dimension_count, TILE_MAX_DIMENSIONS); i++)
        tiling.extent[i] = stage->extent[i];
    return tiling;
}

/* How far the read goes from each of the stage's cells. */
static const struct index *distance_of(struct index_pool *pool, const struct shifted *read,
                                       const struct index *coordinate)
{
    const struct index *beyond =
        index_add(pool, coordinate, -1, index_of_atom(pool, *read->anchor));
    return index_line(pool, read->shift - read->moved, 1, beyond);
}

static void set_shifts(struct index_pool *pool, struct term *term, const struct tile_field *field)
{
    for (int axis = 0, dimension = 0; axis < term->vertex->head.rank; axis++) {
        if (term->vertex->shape[axis] == 1)
            continue;
        const struct shifted read = read_along(term, axis);
        term->shift[dimension] = is_fixed(&read, field, dimension)
                                     ? index_constant(pool, read.shift)
                                     : distance_of(pool, &read, term->context.coordinates[axis]);
        dimension++;
    }
}

static struct term *make_field(struct planner *planner, struct vertex *vertex,
                               const struct tiling *tiling)
{
    const struct tile_field *own = &tiling->fields[tiling->field_count - 1];
    struct stage *stage = vertex->terms->context.stage;
    stage->form = FORM_TILES;
    stage->tiling = arena_copy(planner->arena, tiling, sizeof *tiling);
    for (int i = 0; i < tiling->dimension_count; i++)
        stage->dimensions[i] = dimension_of(1U << i);
    for (struct term *term = vertex->terms; term; term = term->next) {
        term->kind = TERM_FIELD;
        term->number = (int)stage->operands.count;
        set_shifts(&planner->indexes, term, own);
        term_release_arguments(term);
    }
    const struct context context = field_context(planner, vertex, own);
    struct term *field = term_at(planner, vertex, &context, (double)vertex->size);
    LIST_APPEND(planner->arena, stage->operands, field);
    return field;
}

/* Gives the tiling of the stage that reads the vertex, with the vertex as one more field. */
static bool plan_field(const struct planner *planner, const struct vertex *vertex, bool is_loaded,
                       struct tiling *tiling)
{
    if (vertex->term_count < 2)
        return false;
    const struct stage *stage = vertex->terms->context.stage;
    const bool may_start = stage->form == FORM_MAP && !stage->is_in_place && !is_loaded;
    if ((!may_start && stage->form != FORM_TILES) || (!is_loaded && stage->cost > TILED_COST))
        return false;
    *tiling = tiling_so_far(stage);
    if (tiling->dimension_count < 1 || tiling->dimension_count > TILE_MAX_DIMENSIONS)
        return false;

    struct reads reads = {.field = {vertex->head.dtype, .last_reader = TILE_MAX_LEVELS}};
    struct tile_field *field = &reads.field;
    for (const struct term *term = vertex->terms; term; term = term->next) {
        if (term->context.stage != stage)
            return false;
        field->last_reader = (int)smaller(field->last_reader, term->context.level);
        field->level = (int)larger(field->level, term->context.level + 1);
    }
    if (!note_reads(vertex, tiling->dimension_count, &reads) || !add_field(tiling, &reads))
        return false;
    return is_loaded ? tiling_pays(planner->target, tiling)
                     : has_room_below(planner, *tiling, reads);
}

struct term *tile_vertex(struct planner *planner, struct vertex *vertex, bool is_loaded)
{
    struct tiling tiling;
    return plan_field(planner, vertex, is_loaded, &tiling) ? make_field(planner, vertex, &tiling)
                                                           : NULL;
}

/* Whether only cheap walls lie between the vertex and a border that is copied. */
static bool walls_in_border_copy(const struct vertex *vertex)
{
    for (int walls = 0; walls < 2 * TILE_MAX_DIMENSIONS; walls++) {
        if (vertex->head.kind != NODE_UPDATE || vertex->operands[1]->cost > WALL_COST)
            break;
        vertex = vertex->operands[0];
    }
    return vertex->copies_border;
}

bool padding_leaves_tile_to_operand(const struct planner *planner, const struct vertex *vertex)
{
    if (vertex->head.kind != NODE_UPDATE)
        return false;
    const bool pads = vertex->operands[0]->cost == 0 && vertex->operands[1]->reader_count > 1;
    struct tiling tiling;
    return walls_in_border_copy(vertex) || (pads && plan_field(planner, vertex, false, &tiling));
}
