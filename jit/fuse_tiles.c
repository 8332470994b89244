/* Fusing chains of shifted reads.
 *
 * A value that one stage reads at several small shifts need not go through global memory. It
 * becomes a field: computed once for a tile and its halo, one level before its readers. Its own
 * operands are then read at shifts of that level, and so on down a chain of time steps, until the
 * halos stop paying.
 *
 * A field's positions run past the ends of the array. On an axis that some reader wraps around,
 * they wrap too. On any other, they are guarded, and no valid result depends on them.
 */
#include "jit/planner.h"

#include "support/integers.h"

#include <stdlib.h>

/* Past this, a kernel waits for arithmetic and not for memory: more halos would only add to that.
 */
enum {
    TILED_COST = 800
};

/* How a vertex is read along each dimension. */
struct reads {
    bool wraps[TILE_MAX_DIMENSIONS];
    struct tile_reach reach;
    int lowest_level;
    int highest_level;
};

/* Finds `shift` such that the coordinate, wherever it is in range, is the variable in `slot` plus
 * that shift, perhaps wrapped around `length`. */
static bool find_shift(const struct index *coordinate, int slot, int64_t length, int *shift,
                       bool *wraps)
{
    const struct atom *atom = index_sole_atom(coordinate);
    int64_t offset = coordinate->constant;
    if (atom && (atom->kind == ATOM_WRAP || atom->kind == ATOM_REMAINDER) &&
        atom->bound == length) {
        offset = modulo(offset + atom->argument->constant + length / 2, length) - length / 2;
        atom = index_sole_atom(atom->argument);
        *wraps = true;
    }
    *shift = (int)clamped(offset, -TILE_MAX_SHIFT, TILE_MAX_SHIFT);
    return atom && atom->kind == ATOM_VARIABLE && atom->bound == slot && *shift == offset;
}

static bool note_read(struct term *term, int dimension_count, struct reads *reads)
{
    const struct vertex *vertex = term->vertex;
    int dimension = 0;
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        if (vertex->shape[axis] == 1)
            continue;
        if (dimension == dimension_count ||
            !find_shift(term->context.coordinates[axis], dimension, vertex->shape[axis],
                        &term->shift[dimension], &reads->wraps[dimension]))
            return false;
        struct tile_reach *reach = &reads->reach;
        reach->before[dimension] = (int)larger(reach->before[dimension], -term->shift[dimension]);
        reach->after[dimension] = (int)larger(reach->after[dimension], term->shift[dimension]);
        dimension++;
    }
    reads->lowest_level = (int)smaller(reads->lowest_level, term->context.level);
    reads->highest_level = (int)larger(reads->highest_level, term->context.level);
    return dimension == dimension_count;
}

static bool add_field(struct tiling *tiling, kiln_dtype dtype, int level, int last_reader,
                      const struct tile_reach *reach)
{
    if (level > TILE_MAX_LEVELS || tiling->field_count == TILE_MAX_FIELDS)
        return false;
    tiling->fields[tiling->field_count++] = (struct tile_field){dtype, level, last_reader};
    tiling->level_count = (int)larger(tiling->level_count, level);
    struct tile_reach *known = &tiling->reach[level];
    for (int i = 0; i < tiling->dimension_count; i++) {
        known->before[i] = (int)larger(known->before[i], reach->before[i]);
        known->after[i] = (int)larger(known->after[i], reach->after[i]);
    }
    return true;
}

/* A computed field will probably read its own operand as it is read, so room is left for that. */
static bool has_room_below(const struct planner *planner, struct tiling tiling,
                           const struct tile_reach *reach)
{
    const struct tile_field field = tiling.fields[tiling.field_count - 1];
    return add_field(&tiling, field.dtype, field.level + 1, field.level, reach) &&
           tiling_pays(planner->target, &tiling);
}

static struct context field_context(struct planner *planner, const struct vertex *vertex,
                                    const struct reads *reads)
{
    struct index_pool *pool = &planner->indexes;
    struct context context = {vertex->terms->context.stage, .level = reads->highest_level + 1};
    for (int axis = 0, slot = 0; axis < vertex->head.rank; axis++) {
        const int64_t length = vertex->shape[axis];
        if (length == 1)
            continue;
        const struct index *place =
            index_variable(pool, slot, -TILE_MARGIN, context.stage->extent[slot] + TILE_MARGIN);
        if (reads->wraps[slot++]) {
            place = index_wrap(pool, place, length);
        } else {
            context.guard = guard_and(planner, context.guard, place);
            context.guard =
                guard_and(planner, context.guard, index_line(pool, length - 1, -1, place));
        }
        context.coordinates[axis] = place;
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
                               const struct tiling *tiling, const struct reads *reads)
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
    const struct context context = field_context(planner, vertex, reads);
    struct term *field = term_at(planner, vertex, &context, (double)vertex->size);
    LIST_APPEND(planner->arena, stage->operands, field);
    return field;
}

struct term *tile_vertex(struct planner *planner, struct vertex *vertex, bool is_loaded)
{
    if (vertex->term_count < 2)
        return NULL;
    const struct stage *stage = vertex->terms->context.stage;
    const bool may_start = stage->form == FORM_MAP && !stage->is_in_place && !is_loaded;
    if ((!may_start && stage->form != FORM_TILES) || (!is_loaded && stage->cost > TILED_COST))
        return NULL;
    struct tiling tiling = tiling_so_far(stage);
    if (tiling.dimension_count < 1 || tiling.dimension_count > TILE_MAX_DIMENSIONS)
        return NULL;

    struct reads reads = {.lowest_level = TILE_MAX_LEVELS};
    for (struct term *term = vertex->terms; term; term = term->next) {
        if (term->context.stage != stage || !note_read(term, tiling.dimension_count, &reads))
            return NULL;
    }
    if (!add_field(&tiling, vertex->head.dtype, reads.highest_level + 1, reads.lowest_level,
                   &reads.reach))
        return NULL;
    const bool pays = is_loaded ? tiling_pays(planner->target, &tiling)
                                : has_room_below(planner, tiling, &reads.reach);
    return pays ? make_field(planner, vertex, &tiling, &reads) : NULL;
}
