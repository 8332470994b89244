/* Fusing routines: scans, sorts, products and the like.
 *
 * If a stage reads each element of a routine's result exactly once, the routine's skeleton can run
 * that stage. The stage's variables are grouped into the routine's dimensions, and new ones are
 * added for the dimensions that the result lacks. Where the stage reads through a flip, the job
 * runs through that variable backwards.
 *
 * A scan can also run a stage of plain folds along its own lines. Those become its sequel.
 */
#include "jit/planner.h"

#include <math.h>
#include <string.h>

/* A matrix product loads each operand again for every tile of about this width. */
enum {
    TILE_REUSE = 64
};

/* The variables in which the term's coordinates fall, as they do under a flip. */
static uint32_t falling_variables(const struct term *term)
{
    uint32_t variables = 0;
    for (int axis = 0; axis < term->vertex->head.rank; axis++) {
        const struct index *coordinate = term->context.coordinates[axis];
        for (int i = 0; i < coordinate->count; i++)
            variables |= coordinate->parts[i].factor < 0 ? coordinate->parts[i].atom->variables : 0;
    }
    return variables;
}

/* Whether the term meets each place on the axis once. If so, `slots` is as for index_covers(). */
static bool covers_axis(struct planner *planner, const struct term *term, int axis, int *slots)
{
    const struct index *rising =
        index_reversed(&planner->indexes, term->context.coordinates[axis], falling_variables(term));
    return index_covers(rising, term->vertex->shape[axis], slots);
}

static bool takes_sequel(struct planner *planner, const struct term *term)
{
    if (!vertex_is_scan(term->vertex))
        return false;
    struct dimension steps = {.count = term->context.coordinates[SCAN_STEPS]->count};
    return covers_axis(planner, term, SCAN_STEPS, steps.slots) &&
           folds_can_follow(planner, term, &steps, falling_variables(term) != 0);
}

bool routine_admits(struct planner *planner, const struct term *term)
{
    const struct stage *stage = term->context.stage;
    if (stage->is_in_place || term->context.guard)
        return false;
    uint32_t covered = 0;
    for (int axis = 0; axis < term->vertex->head.rank; axis++) {
        const struct index *coordinate = term->context.coordinates[axis];
        if (!covers_axis(planner, term, axis, NULL) || covered & coordinate->variables)
            return false;
        covered |= coordinate->variables;
    }
    if (stage->form == FORM_ROWS)
        return covered == (stage->domain | dimension_variables(&stage->dimensions[ROWS_STEPS])) &&
               takes_sequel(planner, term);
    return stage->form == FORM_MAP && covered == stage->domain;
}

void find_scan_reader(struct planner *planner, const struct term *term)
{
    const struct vertex *view = term->vertex;
    if (term->context.stage->form != FORM_MAP || !vertex_relabels(view) || view->reason ||
        view->reader_count > 1)
        return;
    struct vertex *scan = view->operands[0];
    if (!vertex_is_scan(scan) || scan->reason || scan->reader_count > 1)
        return;
    const struct term read = {scan, .context = context_under_view(planner, view, &term->context)};
    if (routine_admits(planner, &read))
        term->context.stage->scan_reader = term;
}

static int dimension_named(const struct routine_info *routine, char letter)
{
    return (int)(strchr(routine->dimensions, letter) - routine->dimensions);
}

static const struct index *add_dimension(struct planner *planner, struct stage *stage,
                                         int dimension, int64_t extent)
{
    const int slot = KILN_MAX_RANK + dimension;
    stage->extent[slot] = extent;
    stage->dimensions[dimension] = dimension_of(1U << slot);
    return stage_variable(planner, stage, slot);
}

static double operand_evaluations(const struct stage *stage, const struct vertex *operand,
                                  const struct routine_info *routine)
{
    double points = 1;
    for (size_t i = 0; i < strlen(routine->dimensions); i++)
        points *= (double)stage_points(stage, dimension_variables(&stage->dimensions[i]));
    const double size = (double)operand->size;
    if (routine->reading == READING_WINDOWS)
        return fmin(size, (double)stage->routine->size);
    return routine->reading == READING_FOR_TILES ? fmax(size, points / TILE_REUSE) : size;
}

void expand_routine(struct planner *planner, struct term *term)
{
    const struct vertex *vertex = term->vertex;
    const struct routine_info *routine = &routines[vertex->head.operation];
    struct stage *stage = term->context.stage;
    stage->form = FORM_ROUTINE;
    stage->routine = vertex;
    stage->reversed = falling_variables(term);

    const struct index *indexes[JOB_MAX_DIMENSIONS] = {0};
    for (int axis = 0; axis < vertex->head.rank; axis++) {
        const int dimension = dimension_named(routine, routine->result[axis]);
        indexes[dimension] = term->context.coordinates[axis];
        stage->dimensions[dimension].count = indexes[dimension]->count;
        covers_axis(planner, term, axis, stage->dimensions[dimension].slots);
    }
    for (int i = 0; i < vertex->head.operand_count; i++) {
        struct vertex *operand = vertex->operands[i];
        struct context context = {.stage = stage};
        for (int axis = 0; axis < operand->head.rank; axis++) {
            const int dimension = dimension_named(routine, routine->operands[i][axis]);
            if (!indexes[dimension])
                indexes[dimension] = add_dimension(planner, stage, dimension, operand->shape[axis]);
            context.coordinates[axis] = indexes[dimension];
        }
        struct term *read = NULL;
        if (i > 0 || !routine->in_place)
            read =
                term_at(planner, operand, &context, operand_evaluations(stage, operand, routine));
        LIST_APPEND(planner->arena, stage->operands, read);
    }
}
