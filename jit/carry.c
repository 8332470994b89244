/* What a row program computes in one phase and uses again in a later one. Where a line stays on
 * chip, those values are what its registers hold. */
#include "jit/lower.h"

#include "support/integers.h"

struct walk {
    struct lowering *lowering;
    uint64_t visit;
    uint32_t along_row;
    int phase;
    int words[STAGE_MAX_FOLDS]; /* for each element, after each phase */
    bool only_halves;
};

static void carry(struct walk *walk, struct term *term)
{
    const kiln_dtype dtype = term->vertex->head.dtype;
    for (; term->last_phase < walk->phase; term->last_phase++)
        walk->words[term->last_phase] += (int)divide_up(dtypes[dtype].bytes, 4);
    walk->only_halves &= dtype == KILN_FLOAT16;
}

/* Notes that the current phase needs the term. A view holds nothing but its operand. */
static void use(struct walk *walk, struct term *term)
{
    const bool is_new = term->visit != walk->visit;
    if (is_new) {
        term->visit = walk->visit;
        term->first_phase = term->last_phase = walk->phase;
        term->follows_row = term->address && term->address->variables & walk->along_row;
    }
    if (term->kind == TERM_FOLD)
        return;
    for (int i = 0; i < term->operand_count && (is_new || term->kind == TERM_VIEW); i++) {
        use(walk, term->operands[i]);
        term->follows_row |= term->operands[i]->follows_row;
    }
    if (term->follows_row && term->kind != TERM_VIEW && term->last_phase < walk->phase)
        carry(walk, term);
}

static void walk_phase(struct walk *walk)
{
    const struct lowering *lowering = walk->lowering;
    for (int i = 0; i < lowering->job.operand_count; i++) {
        if (lowering->job.operands[i].phase == walk->phase)
            use(walk, lowering->operands[i]);
    }
    for (size_t i = 0; i < lowering->stage->outputs.count; i++) {
        if (lowering->output_phases[i] == walk->phase)
            use(walk, lowering->stage->outputs.items[i].value);
    }
}

void find_carried_terms(struct lowering *lowering)
{
    struct job *job = &lowering->job;
    struct walk walk = {.lowering = lowering,
                        .visit = ++lowering->planner->visit,
                        .along_row = dimension_variables(&lowering->stage->dimensions[ROWS_STEPS]),
                        .only_halves = true};
    for (; walk.phase <= job->phase_count; walk.phase++)
        walk_phase(&walk);
    for (int phase = 0; phase < job->phase_count; phase++)
        job->carried_words = (int)larger(job->carried_words, walk.words[phase]);
    job->carries_halves = walk.only_halves && job->carried_words > 0;
}

/* A compiler would see through the packing and keep the floats, were the bits not joined with a
 * zero that it cannot know. Each phase has its own, and so unpacks for itself. */
struct element as_carried(struct emitter *emitter, const struct term *term, int phase)
{
    struct element value = term->value;
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    while (term->kind == TERM_VIEW)
        term = term->operands[0];
    if (!lowering->job.packs_halves || term->last_phase == term->first_phase ||
        element_lanes(ir, value) == 1)
        return value;
    void **memo = kernel_memo(lowering, NULL, "zero", phase);
    if (!*memo) {
        const ir_value zero = ir_argument(ir, IR_U32, "zero", (struct ir_binding){0});
        *memo = arena_copy(lowering->job.arena, &zero, sizeof zero);
    }
    ir_value words = ir_bitcast(ir, ir_narrow_half(ir, value.real), IR_U32);
    words = ir_binary(ir, IR_XOR, words, *(ir_value *)*memo);
    value.real = ir_widen_half(ir, ir_bitcast(ir, words, IR_U16));
    return value;
}
