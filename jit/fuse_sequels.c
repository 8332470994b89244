/* Whether a stage's folds can run in the kernel of the scan that they read: see
 * kernels/folds/sequel.h. They must go along its lines, in one pass. */
#include "jit/planner.h"

#include <string.h>

enum {
    /* A CPU finds positions in shorter rows far sooner by itself, with a row in each lane. */
    SHORTEST_SEARCHED_ROW = 32
};

static bool reads_kind(struct term *term, enum term_kind kind, uint64_t visit)
{
    if (term->visit == visit)
        return false;
    term->visit = visit;
    bool reads = term->kind == kind;
    for (int i = 0; i < term->operand_count && !reads; i++)
        reads = reads_kind(term->operands[i], kind, visit);
    return reads;
}

static bool operands_read(struct planner *planner, const struct stage *stage, enum term_kind kind)
{
    const uint64_t visit = ++planner->visit;
    for (size_t i = 0; i < stage->operands.count; i++) {
        if (reads_kind(stage->operands.items[i], kind, visit))
            return true;
    }
    return false;
}

static bool feeds_back(struct planner *planner, const struct stage *stage)
{
    const uint64_t visit = ++planner->visit;
    const uint32_t along_row = dimension_variables(&stage->dimensions[ROWS_STEPS]);
    for (size_t i = 0; i < stage->outputs.count; i++) {
        const struct output *output = &stage->outputs.items[i];
        if (output->address->variables & along_row && reads_kind(output->value, TERM_FOLD, visit))
            return true;
    }
    return operands_read(planner, stage, TERM_FOLD);
}

/* Positions must count forwards. */
static bool fold_suits(const struct planner *planner, enum fold fold, const struct vertex *scan,
                       bool is_flipped)
{
    if (!fold_gives_position(fold))
        return fold != FOLD_EXPONENTIALS;
    const bool is_short_row =
        scan->shape[SCAN_INNER] == 1 && scan->shape[SCAN_STEPS] < SHORTEST_SEARCHED_ROW;
    return !is_flipped && (planner->target->is_gpu || !is_short_row);
}

bool folds_can_follow(struct planner *planner, const struct term *scan,
                      const struct dimension *steps, bool is_flipped)
{
    const struct stage *stage = scan->context.stage;
    const struct dimension *row = &stage->dimensions[ROWS_STEPS];
    if (stage->folds.count == 0 || steps->count != row->count ||
        memcmp(steps->slots, row->slots, sizeof *row->slots * (size_t)row->count) != 0)
        return false;
    for (size_t i = 0; i < stage->folds.count; i++) {
        const enum fold fold = stage->folds.items[i]->vertex->head.operation;
        if (!fold_suits(planner, fold, scan->vertex, is_flipped))
            return false;
    }
    /* Past a line's end a sequel works on garbage, which must raise no check. */
    return whole_lines_fill_device(planner, scan->vertex) && !feeds_back(planner, stage) &&
           !operands_read(planner, stage, TERM_CHECK);
}
