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
 */
#include "jit/planner.h"

#include "support/integers.h"

#include <stdlib.h>

/* Past this, a kernel waits for arithmetic and not for memory: more halos would only add to that.
 */
enum {
    TILED_COST = 800
};

/* The field that a vertex would be, and how far its readers look. */
struct reads {
    struct tile_field field;
    struct tile_reach reach;
};

/* A coordinate that is a variable plus a shift, and what becomes of it past the array's ends. */
struct shifted {
    const struct atom *variable; /* NULL if the coordinate is anything else */
    int64_t shift;
    enum tile_border border;
};

static struct shifted as_plain(const struct index *coordinate)
{
    const struct atom *atom = index_sole_atom(coordinate);
    return (struct shifted){atom && atom->kind == ATOM_VARIABLE ? atom : NULL, coordinate->constant,
                            BORDER_UNUSED};
}

static struct shifted as_wrapped(const struct index *coordinate, int64_t period)
{
    const struct atom *atom = index_sole_atom(coordinate);
    if (!atom || (atom->kind != ATOM_WRAP && atom->kind != ATOM_REMAINDER) || atom->bound != period)
        return as_plain(coordinate);
    const struct shifted inner = as_plain(atom->argument);
    const int64_t shift = modulo(coordinate->constant + inner.shift + period / 2, period);
    return (struct shifted){inner.variable, shift - period / 2, BORDER_WRAP};
}

/* Undoes what jit/expand.c makes of each kind of padding. */
static struct shifted as_shifted(const struct index *coordinate, int64_t length)
{
    const struct atom *atom = coordinate->constant == 0 ? index_sole_atom(coordinate) : NULL;
    if (atom && atom->kind == ATOM_CLAMP && atom->bound == length - 1) {
        const struct shifted inner = as_plain(atom->argument);
        return (struct shifted){inner.variable, inner.shift, BORDER_EDGE};
    }
    if (atom && atom->kind == ATOM_MIRROR && atom->bound / 2 == length - 1) {
        const bool is_symmetric = atom->bound % 2;
        const struct shifted inner = as_wrapped(atom->argument, atom->bound + is_symmetric);
        return (struct shifted){inner.variable, inner.shift,
                                is_symmetric ? BORDER_SYMMETRIC : BORDER_REFLECT};
    }
    return as_wrapped(coordinate, length);
}

static void widen(struct tile_reach *reach, int dimension, int64_t before, int64_t after)
{
    reach->before[dimension] = (int)larger(reach->before[dimension], before);
    reach->after[dimension] = (int)larger(reach->after[dimension], after);
}

/* A reader of a ghost also depends on the cell that it copies, so that must be within reach. */
static bool note_ghosts(struct shifted read, int dimension, struct reads *reads)
{
    const int64_t length = reads->field.length[dimension];
    const int64_t before = larger(-read.shift - read.variable->low, 0);
    const int64_t after = larger(read.variable->high + read.shift - (length - 1), 0);
    if (larger(before, after) > smaller(TILE_MAX_SHIFT, length - 1))
        return false;
    const int turns = read.border == BORDER_EDGE ? 1 : 2;
    widen(&reads->field.ghosts, dimension, before, after);
    widen(&reads->reach, dimension, turns * after - read.shift, turns * before + read.shift);
    return true;
}

static bool note_shift(struct shifted read, int dimension, struct reads *reads)
{
    if (!read.variable || read.variable->bound != dimension || llabs(read.shift) > TILE_MAX_SHIFT)
        return false;
    widen(&reads->reach, dimension, -read.shift, read.shift);
    if (read.border == BORDER_UNUSED)
        return true;
    enum tile_border *border = &reads->field.border[dimension];
    if (*border != BORDER_UNUSED && *border != read.border)
        return false;
    *border = read.border;
    return read.border == BORDER_WRAP || note_ghosts(read, dimension, reads);
}

static bool note_read(struct term *term, int dimension_count, struct reads *reads)
{
    const struct vertex *vertex = term->vertex;
    struct tile_field *field = &reads->field;
    int dimension = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] == 1)
            continue;
        if (dimension == dimension_count)
            return false;
        field->length[dimension] = vertex->shape[axis];
        const struct shifted read =
            as_shifted(term->context.coordinates[axis], vertex->shape[axis]);
        if (!note_shift(read, dimension, reads))
            return false;
        term->shift[dimension++] = (int)read.shift;
    }
    field->last_reader = (int)smaller(field->last_reader, term->context.level);
    field->level = (int)larger(field->level, term->context.level + 1);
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

static struct term *make_field(struct planner *planner, struct vertex *vertex,
                               const struct tiling *tiling)
{
    struct stage *stage = vertex->terms->context.stage;
    stage->form = FORM_TILES;
    stage->tiling = arena_copy(planner->arena, tiling, sizeof *tiling);
    for (int i = 0; i < tiling->dimension_count; i++)
        stage->dimensions[i] = dimension_of(1U << i);
    for (struct term *term = vertex->terms; term; term = term->next) {
        term->kind = TERM_FIELD;
        term->number = (int)stage->operands.count;
        term_release_arguments(term);
    }
    const struct context context =
        field_context(planner, vertex, &tiling->fields[tiling->field_count - 1]);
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
    for (struct term *term = vertex->terms; term; term = term->next) {
        if (term->context.stage != stage || !note_read(term, tiling->dimension_count, &reads))
            return false;
    }
    if (!add_field(tiling, &reads))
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

bool padding_leaves_tile_to_operand(const struct planner *planner, const struct vertex *vertex)
{
    struct tiling tiling;
    return vertex->head.kind == NODE_UPDATE && vertex->operands[0]->cost == 0 &&
           vertex->operands[1]->reader_count > 1 && plan_field(planner, vertex, false, &tiling);
}
