/* Fusing reductions.
 *
 * A reduction that is read at coordinates which use only some of a stage's variables splits them:
 * those count the rows, and the others, or new ones if there are none, run along each row. Any
 * number of reductions can share that split, and may feed each other. Softmax and layer norm are
 * found this way, from their structure alone.
 */
#include "jit/planner.h"

#include "support/integers.h"

#include <math.h>

enum {
    UNROLLED_LENGTH = 16,
    UNROLLED_WINDOW = 32,
    UNROLLED_WIDE_WINDOW = 64,
    ALWAYS_UNROLLED_LENGTH = 4, /* for many rows, a plain map then does better than a fold */
    MANY_ROWS = 64,
    CPU_MANY_ROWS = 1 << 12, /* fewer do not repay a kernel for each length above that */
    GPU_MANY_ROWS = 1 << 18,
    CHEAP_CHANNEL = 32,
    CHEAP_OPERAND = 16,
    CPU_VECTOR = 8,
    PICKED_COLUMNS = 3,
    TABLE_GROWTH = 16,
};

/* The indices may come from another fold of the stage, which would have to be finished first. */
static bool is_gathered(const struct term *term)
{
    for (int axis = 0; axis < term->vertex->head.rank; axis++) {
        if (term->context.coordinates[axis]->has_data)
            return true;
    }
    return false;
}

/* Whether each folded axis is made of one of the row's variables, or of a few neighbours. */
static bool row_matches(const struct stage *stage, const struct dimension *row,
                        const struct vertex *reduction)
{
    int count = 0;
    for (int axis = 0; axis < reduction->head.rank; axis++) {
        if (!folds_axis(reduction, axis))
            continue;
        const int64_t wanted = folded_shape(reduction)[axis];
        int64_t length = 1;
        while (length < wanted && count < row->count)
            length *= stage->extent[row->slots[count++]];
        if (length != wanted)
            return false;
    }
    return count == row->count;
}

bool rows_admit(const struct planner *planner, const struct term *term,
                const struct vertex *reduction)
{
    const struct stage *stage = term->context.stage;
    const uint32_t outer = term_variables(term);
    const int64_t rows = stage_points(stage, outer);
    if (term->context.guard || is_gathered(term) || stage->is_in_place || rows > reduction->size ||
        stage->folds.count == STAGE_MAX_FOLDS)
        return false;

    const struct dimension rest = dimension_of(stage->domain & ~outer);
    const bool feeds_back = term->evaluations > (double)rows;
    /* The scan would be stored instead, and it is the larger. */
    if (rest.count > 0 && stage->form == FORM_MAP && stage->scan_reader &&
        stage->scan_reader->vertex->term_count == 1)
        return false;
    const bool goes_across =
        rest.count > 0 ? folds_columns(reduction) : fold_keeps_grain(reduction);
    if (feeds_back && !rows_fill_device(planner, rows, reduction, goes_across))
        return false;
    if (rest.count > 0 && fold_crosses_grain(planner, reduction))
        return false;
    if (stage->form == FORM_ROWS)
        return outer == dimension_variables(&stage->dimensions[0]) &&
               stage->folds_columns == folds_columns(reduction) &&
               row_matches(stage, &stage->dimensions[1], reduction);
    return stage->form == FORM_MAP && (rest.count == 0 || row_matches(stage, &rest, reduction));
}

void rows_open(const struct term *term, const struct vertex *reduction)
{
    struct stage *stage = term->context.stage;
    if (stage->form == FORM_ROWS)
        return;
    const uint32_t outer = term_variables(term);
    stage->form = FORM_ROWS;
    stage->folds_columns = folds_columns(reduction);
    stage->dimensions[0] = dimension_of(outer);
    stage->dimensions[1] = dimension_of(stage->domain & ~outer);

    struct dimension *row = &stage->dimensions[1];
    for (int axis = 0; axis < reduction->head.rank && outer == stage->domain; axis++) {
        if (folds_axis(reduction, axis)) {
            row->slots[row->count++] = KILN_MAX_RANK + axis;
            stage->extent[KILN_MAX_RANK + axis] = folded_shape(reduction)[axis];
        }
    }
}

static bool has_many_rows(const struct planner *planner, const struct vertex *reduction)
{
    return reduction->size >= (planner->target->is_gpu ? GPU_MANY_ROWS : CPU_MANY_ROWS);
}

/* Stored, a table of pairs would dwarf the arrays that it comes from. So it is folded again for
 * each field of a fold that reads it, as in the forces between points, and for a sum of their
 * weights. */
static bool is_table(const struct vertex *reduction)
{
    return reduction->size / TABLE_GROWTH >= vertex_source_size(reduction);
}

/* A map takes a pixel's channels as fields, which share its fold. A dear operand is left to a row
 * program, since a map computes it for the fold, and again for any other reader. With bytes, a row
 * program would leave a GPU's work-item too little to do. */
static bool folds_pixels(const struct planner *planner, const struct vertex *reduction,
                         const struct term *reader)
{
    if (fold_length(reduction) > ALWAYS_UNROLLED_LENGTH || folds_columns(reduction))
        return false;
    if (planner->target->is_gpu && kiln_dtype_size(reduction->head.dtype) == 1)
        return true;
    return (reader->context.stage->form == FORM_MAP || is_table(reduction)) &&
           has_many_rows(planner, reduction) && reduction->operands[0]->cost <= CHEAP_CHANNEL;
}

/* How often each result may be folded. */
static int64_t most_evaluations(const struct planner *planner, const struct vertex *reduction,
                                const struct vertex *reader)
{
    for (const struct term *term = reader->terms; term; term = term->next) {
        if (!folds_pixels(planner, reduction, term))
            return 2;
    }
    return is_table(reduction) ? ROWS_MAX_FIELDS + 1 : larger(2, fold_length(reduction));
}

/* The parts of a stack are fields too, and count as one. */
static double count_evaluations(const struct vertex *reader)
{
    double apart = 0;
    double shared = 0;
    for (const struct term *term = reader->terms; term; term = term->next) {
        if (term->context.guard)
            shared = fmax(shared, term->evaluations);
        else
            apart += term->evaluations;
    }
    return apart + shared;
}

/* Written out, a window is a stencil, whose loads a GPU shares between neighbours. */
static int longest_unrolled(const struct planner *planner, const struct vertex *reduction)
{
    const struct vertex *operand = reduction->operands[0];
    if (!planner->target->is_gpu || operand->windows == WINDOWS_NONE ||
        !has_many_rows(planner, reduction))
        return UNROLLED_LENGTH;
    return vertex_is_wide_stencil(planner, operand) ? UNROLLED_WIDE_WINDOW : UNROLLED_WINDOW;
}

bool fold_unrolls(const struct planner *planner, const struct vertex *reduction,
                  const struct vertex *reader)
{
    const double evaluations = count_evaluations(reader);
    /* A dear operand would be stored for its many reads, and it is larger than its fold. */
    const struct vertex *operand = reduction->operands[0];
    if (!operand->reason && (double)(fold_length(reduction) - 1) * operand->cost >
                                vertex_repeated_cost(planner, operand))
        return false;
    return reduction->head.operation <= FOLD_MAXIMUM &&
           fold_length(reduction) * reader->term_count <= longest_unrolled(planner, reduction) &&
           evaluations <= (double)(most_evaluations(planner, reduction, reader) * reduction->size);
}

static void unroll(struct planner *planner, struct term *term)
{
    const struct vertex *reduction = term->vertex;
    const int64_t *shape = reduction->operands[0]->shape;
    const double evaluations = folds_pixels(planner, reduction, term)
                                   ? fmin(term->evaluations, (double)reduction->size)
                                   : term->evaluations;
    term->kind = TERM_UNROLLED;
    term->operands = ARENA_NEW(planner->arena, struct term *, (size_t)fold_length(reduction));
    for (int64_t element = 0; element < fold_length(reduction); element++) {
        struct context context = term->context;
        int64_t rest = element;
        for (int axis = reduction->head.rank - 1; axis >= 0; axis--) {
            if (folds_axis(reduction, axis)) {
                context.coordinates[axis] = index_constant(&planner->indexes, rest % shape[axis]);
                rest /= shape[axis];
            }
        }
        term_add_operand(planner, term, reduction->operands[0], &context, evaluations);
    }
}

/* Of an axis of this length, from as many of the next variables as make it up. */
static const struct index *take_coordinate(struct planner *planner, const struct stage *stage,
                                           const int **slot, int64_t length)
{
    const struct index *coordinate = index_constant(&planner->indexes, 0);
    while (length > 1) {
        length /= stage->extent[**slot];
        coordinate = index_add(&planner->indexes, coordinate, length,
                               stage_variable(planner, stage, *(*slot)++));
    }
    return coordinate;
}

static void fold_rows(struct planner *planner, struct term *term)
{
    const struct vertex *reduction = term->vertex;
    struct stage *stage = term->context.stage;
    rows_open(term, reduction);

    struct context context = term->context;
    const int *slot = stage->dimensions[1].slots;
    for (int axis = 0; axis < reduction->head.rank; axis++) {
        if (folds_axis(reduction, axis))
            context.coordinates[axis] =
                take_coordinate(planner, stage, &slot, folded_shape(reduction)[axis]);
    }
    const int64_t rows = stage_points(stage, term_variables(term));
    add_folded_operand(planner, term, &context, (double)(rows * fold_length(reduction)));
    term->number = (int)stage->folds.count;
    LIST_APPEND(planner->arena, stage->folds, term);
    LIST_APPEND(planner->arena, stage->operands, term->operands[0]);
    if (rows == stage_points(stage, stage->domain) && !is_widened(reduction))
        offer_stage(planner, term->operands[0]);
}

/* Whether unrolling the reduction would leave too little room to unroll one inside it. */
static bool crowds_inner_fold(const struct vertex *reduction)
{
    const struct vertex *inner = reduction->operands[0]->fold;
    return inner && fold_length(inner) <= UNROLLED_LENGTH &&
           fold_length(inner) * fold_length(reduction) > UNROLLED_LENGTH;
}

/* A CPU's fold fills its vectors from neighbouring columns, or picks one column out of a few. Where
 * it can do neither, as in pooling an image's pixels, a map does better. */
static bool leaves_vectors_empty(const struct vertex *reduction)
{
    const int64_t columns = fastest_length(reduction, false);
    const bool picks = columns <= PICKED_COLUMNS && fastest_length(reduction, true) >= CPU_VECTOR;
    return folds_columns(reduction) && columns < CPU_VECTOR && !picks;
}

/* One such row is too little for a GPU's work-item, which in a map takes several. */
static bool folds_narrow_records(const struct vertex *reduction)
{
    return fold_length(reduction) <= MAP_MAX_FIELDS && !folds_columns(reduction) &&
           vertex_source_bytes(reduction) <= NARROW_BYTES;
}

static bool is_better_unrolled(const struct planner *planner, const struct vertex *reduction)
{
    if (fold_length(reduction) <= ALWAYS_UNROLLED_LENGTH)
        return true;
    if (!has_many_rows(planner, reduction))
        return false;
    /* A product of broadcasts then becomes records or a table, which share its loads. */
    if (planner->target->is_gpu)
        return reduction->operands[0]->size / 2 >= vertex_source_size(reduction) ||
               folds_narrow_records(reduction);
    return reduction->operands[0]->cost <= CHEAP_OPERAND && leaves_vectors_empty(reduction);
}

void expand_reduce(struct planner *planner, struct term *term)
{
    const struct vertex *reduction = term->vertex;
    const bool is_tiny = term->context.stage->form != FORM_ROWS && reduction->size >= MANY_ROWS &&
                         is_better_unrolled(planner, reduction) &&
                         fold_unrolls(planner, reduction, reduction) &&
                         !crowds_inner_fold(reduction);
    /* The planner has stored any reduction that can be neither folded here nor unrolled. */
    const bool is_alone = reduction->term_count == 1 || reduction->stage;
    if (is_alone && !is_tiny && rows_admit(planner, term, reduction))
        fold_rows(planner, term);
    else
        unroll(planner, term);
}
