/* The quotients of a softmax whose sum is a FOLD_EXPONENTIALS: see jit/exponentials.c.
 *
 * That fold has spent a kernel's time on exponentials already, so each element gets a factor in
 * place of a division. In float64 it gets the fold's own exponential too. */
#include "jit/lower.h"

#include "kernels/folds/exponentials.h"

/* The difference x - max(x), if the numerator is its exponential and the sum is of those. */
static const struct term *find_difference(const struct job *job, const struct term *numerator,
                                          const struct term *sum)
{
    if (sum->kind != TERM_FOLD || !term_is_operation(numerator, OP_EXP))
        return NULL;
    const struct term *difference = numerator->operands[0];
    if (!term_is_operation(difference, OP_SUBTRACT) || difference->operands[0] != sum->operands[0])
        return NULL;
    const struct term *peak = term_under_views(difference->operands[1]);
    const int peak_from = peak->kind == TERM_FOLD ? job->operands[peak->number].peak_from : 0;
    return peak_from != 0 && peak->number + peak_from == sum->number ? difference : NULL;
}

struct element emit_softmax(struct emitter *emitter, const struct term *term)
{
    const struct job *job = &emitter->lowering->job;
    if (!term_is_operation(term, OP_DIVIDE))
        return (struct element){0};
    struct term *sum = term_under_views(term->operands[1]);
    const struct term *difference = find_difference(job, term->operands[0], sum);
    if (!difference)
        return (struct element){0};

    const ir_value *own_peaks = emitter->position.own_peaks;
    const struct folder folder = {
        .job = job, .fold = FOLD_EXPONENTIALS, .dtype = term->vertex->head.dtype};
    const ir_value value = emit_input(emitter, difference, 0).real;
    const ir_value peak = emit_input(emitter, difference, 1).real;
    const ir_value own_peak = own_peaks ? own_peaks[operand_of_fold(emitter, sum->number)] : 0;
    return exponentials_share(emitter->ir, &folder, value, own_peak ? own_peak : peak, peak,
                              emit_term(emitter, sum).real);
}
