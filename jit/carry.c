/* What a row program computes in one phase and uses again in a later one. Where a line stays on
 * chip, those values are what its registers hold. A CPU keeps the dear ones in a stash. */
#include "jit/lower.h"

#include "support/integers.h"

enum {
    DEAR_COST = 15, /* that of an exponential */
};

struct walk {
    struct lowering *lowering;
    uint64_t visit;
    uint32_t along_row;
    int phase;
    int words[STAGE_MAX_FOLDS]; /* for each element, after each phase */
    bool only_halves;
    bool only_bytes;
};

static bool is_dear(const struct term *term)
{
    return term->step_cost >= DEAR_COST && dtypes[term->vertex->head.dtype].kind == KIND_FLOAT;
}

static void carry(struct walk *walk, struct term *term)
{
    const kiln_dtype dtype = term->vertex->head.dtype;
    if (term->last_phase == term->first_phase && is_dear(term))
        walk->lowering->job.dear_words += (int)divide_up(dtypes[dtype].bytes, 4);
    for (; term->last_phase < walk->phase; term->last_phase++)
        walk->words[term->last_phase] += (int)divide_up(dtypes[dtype].bytes, 4);
    walk->only_halves &= dtype == KILN_FLOAT16;
    walk->only_bytes &= dtypes[dtype].bytes == 1;
}

/* It stops counting once the term is dear. What is dear already will be kept, and costs nothing. */
static int step_cost(const struct term *term)
{
    if (!term->follows_row)
        return 0;
    int cost = term->kind == TERM_OPERATION ? vertex_own_cost(term->vertex) : 0;
    for (int i = 0; i < term->operand_count; i++) {
        const struct term *operand = term->operands[i];
        const bool is_kept = is_dear(operand) && operand->first_phase < term->first_phase;
        cost += is_kept && term->kind != TERM_VIEW ? 0 : operand->step_cost;
    }
    return (int)smaller(cost, DEAR_COST);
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
    if (is_new)
        term->step_cost = step_cost(term);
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
                        .only_halves = true,
                        .only_bytes = true};
    for (; walk.phase <= job->phase_count; walk.phase++)
        walk_phase(&walk);
    for (int phase = 0; phase < job->phase_count; phase++)
        job->carried_words = (int)larger(job->carried_words, walk.words[phase]);
    job->carries_halves = walk.only_halves && job->carried_words > 0;
    job->carries_bytes = walk.only_bytes && job->carried_words > 0;
}

/* ---- Packed halves ---- */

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

/* ---- The stash ---- */

/* The term's private array, or 0 if it has none. */
static ir_value stash_of(struct emitter *emitter, const struct term *term)
{
    struct job *job = &emitter->lowering->job;
    if (!emitter->position.stash_cell || term->last_phase == term->first_phase || !is_dear(term))
        return 0;
    void **memo = kernel_memo(emitter->lowering, term, "stash", field_in_hand(emitter));
    if (!*memo) {
        const enum ir_kind kind = element_value_kind(term->vertex->head.dtype);
        const ir_value array = ir_private_array(job->ir, kind, job->stash_capacity, "stash");
        *memo = arena_copy(job->arena, &array, sizeof array);
    }
    return *(ir_value *)*memo;
}

struct element take_from_stash(struct emitter *emitter, const struct term *term)
{
    const struct position *at = &emitter->position;
    const ir_value stash = stash_of(emitter, term);
    if (!stash || emitter->phase == term->first_phase)
        return (struct element){0};
    return (struct element){term->vertex->head.dtype,
                            .real = ir_load(emitter->ir, stash, at->stash_cell, at->lanes, 0)};
}

void offer_to_stash(struct emitter *emitter, const struct term *term)
{
    const struct position *at = &emitter->position;
    const ir_value stash = stash_of(emitter, term);
    if (stash)
        ir_store(emitter->ir, stash, at->stash_cell,
                 ir_splat(emitter->ir, term->value.real, at->lanes), 0);
}
