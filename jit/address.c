/* Indexes as IR: how they move from lane to lane, and their value in one lane. */
#include "jit/lower.h"

#include "support/integers.h"

#include <stdlib.h>

struct atom_note {
    struct motion motion;
    bool is_assumed; /* it moves evenly only where the position is regular */
    bool is_tested;
    ir_value lanes[IR_MAX_LANES];
};

static const struct motion uneven = {.residue = -1};
static const struct motion uniform = {.is_even = true, .residue = -1};

struct emitter emitter_create(struct lowering *lowering, struct position position)
{
    position.lanes = (int)larger(position.lanes, 1);
    position.lane_step = (int)larger(position.lane_step, 1);
    /* The job's first survey has resolved every index, so the atoms are all there. */
    const size_t atom_count = (size_t)lowering->indexes.atom_count;
    return (struct emitter){.lowering = lowering,
                            .ir = lowering->job.ir,
                            .position = position,
                            .assumption = position.regular ? ASSUME_REGULAR : ASSUME_NOTHING,
                            .visit = ++lowering->planner->visit,
                            .aligned_index = position.skewed ? shared_result_index(lowering) : NULL,
                            .notes =
                                ARENA_NEW(lowering->job.arena, struct atom_note *, atom_count)};
}

/* ---- Motion ---- */

static struct motion variable_motion(const struct position *position, int64_t dimension)
{
    if (dimension != position->along || position->lanes == 1)
        return uniform;
    return (struct motion){true, position->lane_step, position->aligned ? 0 : -1};
}

bool fills_aligned_run(const struct emitter *emitter, struct motion motion)
{
    return motion.is_even && llabs(motion.step) == 1 &&
           motion.residue == (motion.step > 0 ? 0 : emitter->position.lanes - 1);
}

/* Whether the atom divides a windowed position by whole windows, so that no seam parts the lanes.
 */
static bool divides_windows(const struct position *position, const struct atom *atom)
{
    const struct atom *variable = index_sole_atom(atom->argument);
    const int window = position->lanes * position->lane_step;
    return position->windowed && (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_REMAINDER) &&
           variable && variable->kind == ATOM_VARIABLE && atom->argument->constant % window == 0 &&
           atom->bound % window == 0;
}

static bool may_assume(const struct emitter *emitter, const struct atom *atom)
{
    /* The vectors of a tile begin with its array's rows, so few of them cross a seam. */
    const int64_t vectors = emitter->position.frame ? 2 : JOB_REGULAR_VECTORS;
    return emitter->assumption == ASSUME_ALWAYS ||
           (emitter->assumption == ASSUME_REGULAR && !atom->has_data &&
            atom->bound >= vectors * emitter->position.lanes);
}

static struct motion derived_motion(struct emitter *emitter, const struct atom *atom,
                                    bool *is_assumed)
{
    struct motion motion = index_motion(emitter, atom->argument);
    if (atom->kind == ATOM_DATA)
        return motion.is_even && motion.step == 0 && !atom->data->context.guard ? uniform : uneven;
    if (divides_windows(&emitter->position, atom))
        return atom->kind == ATOM_QUOTIENT ? uniform : motion;
    if (!motion.is_even || llabs(motion.step) > 1)
        return uneven;

    const bool is_periodic = atom->kind != ATOM_CLAMP && atom->kind != ATOM_MIRROR;
    const bool keeps_residue = is_periodic && atom->bound % emitter->position.lanes == 0;
    if (motion.step != 0 && !(keeps_residue && fills_aligned_run(emitter, motion))) {
        if (!may_assume(emitter, atom))
            return uneven;
        *is_assumed = true;
    }
    if (!keeps_residue)
        motion.residue = -1;
    return atom->kind == ATOM_QUOTIENT ? uniform : motion;
}

static struct atom_note *note_of(struct emitter *emitter, const struct atom *atom)
{
    if (!emitter->notes[atom->number]) {
        struct atom_note *note = ARENA_NEW(emitter->lowering->job.arena, struct atom_note, 1);
        note->motion = !atom->argument ? variable_motion(&emitter->position, atom->bound)
                                       : derived_motion(emitter, atom, &note->is_assumed);
        emitter->notes[atom->number] = note;
    }
    return emitter->notes[atom->number];
}

struct motion atom_motion(struct emitter *emitter, const struct atom *atom)
{
    return note_of(emitter, atom)->motion;
}

struct motion index_motion(struct emitter *emitter, const struct index *index)
{
    const int lanes = emitter->position.lanes;
    struct motion motion = {true, 0, (int)modulo(index->constant, lanes)};
    for (int i = 0; i < index->count; i++) {
        const struct motion part = atom_motion(emitter, index->parts[i].atom);
        const int factor = (int)modulo(index->parts[i].factor, lanes);
        if (!part.is_even)
            return uneven;
        motion.step += index->parts[i].factor * part.step;
        if (factor != 0 && motion.residue >= 0)
            motion.residue =
                part.residue < 0 ? -1 : (motion.residue + factor * part.residue) % lanes;
    }
    if (index == emitter->aligned_index)
        motion.residue = 0;
    return motion;
}

static bool test_is_certain(struct emitter *emitter, struct motion motion)
{
    return (motion.is_even && motion.step == 0) || fills_aligned_run(emitter, motion);
}

bool test_is_uniform(struct emitter *emitter, const struct index *test)
{
    const struct motion motion = index_motion(emitter, test);
    const bool is_assumed =
        emitter->assumption != ASSUME_NOTHING && emitter->lowering->masking == MASKING_NONE;
    return test_is_certain(emitter, motion) || (motion.is_even && !test->has_data && is_assumed);
}

/* False if something is assumed that is not of the same division as `*found`. */
static bool find_row_break(struct emitter *emitter, const struct index *index,
                           const struct atom **found)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        if (!atom->argument)
            continue;
        if (!find_row_break(emitter, atom->argument, found))
            return false;
        if (!note_of(emitter, atom)->is_assumed)
            continue;
        const bool divides = atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_REMAINDER;
        if (!divides || index_motion(emitter, atom->argument).step != 1 ||
            (*found && ((*found)->argument != atom->argument || (*found)->bound != atom->bound)))
            return false;
        *found = atom;
    }
    return true;
}

const struct atom *sole_row_break(struct emitter *emitter, const struct index *index)
{
    const struct atom *found = NULL;
    return index_motion(emitter, index).is_even && find_row_break(emitter, index, &found) ? found
                                                                                          : NULL;
}

/* ---- Values ---- */

static ir_value variable_value(struct emitter *emitter, int64_t dimension)
{
    const struct position *position = &emitter->position;
    if (!position->index[dimension])
        return ir_integer(emitter->ir, emitter->lowering->job.index_kind, 0);
    return position->index[dimension];
}

/* In a stencil's block, equal numbers are one argument, so that equal indexes are one value. */
static ir_value size_of(struct emitter *emitter, const void *owner, const char *prefix,
                        const char *role, int64_t value)
{
    return kernel_size(emitter->lowering, emitter->position.in_block ? NULL : owner, prefix, role,
                       value);
}

static ir_value bound_of(struct emitter *emitter, const struct atom *atom)
{
    return size_of(emitter, atom, NULL, "length", atom->bound);
}

static struct divisor divisor_of(struct emitter *emitter, const struct atom *atom)
{
    struct job *job = &emitter->lowering->job;
    void **memo = kernel_memo(emitter->lowering, atom->argument, "divisor", atom->bound);
    if (!*memo) {
        const struct divisor divisor = job_divisor(job, "length", atom->bound);
        *memo = arena_copy(job->arena, &divisor, sizeof divisor);
    }
    return *(struct divisor *)*memo;
}

static struct division divide(struct emitter *emitter, const struct atom *atom, ir_value argument)
{
    return job_divide_by(&emitter->lowering->job, argument, divisor_of(emitter, atom));
}

ir_value emit_lanes_in_row(struct emitter *emitter, const struct atom *atom)
{
    struct ir *ir = emitter->ir;
    const ir_value first = emit_index(emitter, atom->argument, 0, "index", NULL);
    const ir_value rest =
        ir_subtract(ir, divisor_of(emitter, atom).value, divide(emitter, atom, first).remainder);
    return ir_name(ir, ir_with(ir, IR_MINIMUM, rest, emitter->position.lanes), "in_row");
}

static ir_value derived_value(struct emitter *emitter, const struct atom *atom, int lane)
{
    struct ir *ir = emitter->ir;
    const ir_value argument = emit_index(emitter, atom->argument, lane, "index", NULL);
    if (atom->kind == ATOM_QUOTIENT)
        return ir_name(ir, divide(emitter, atom, argument).quotient, "row");
    if (atom->kind == ATOM_REMAINDER)
        return ir_name(ir, divide(emitter, atom, argument).remainder, "column");

    const ir_value bound = bound_of(emitter, atom);
    if (atom->kind == ATOM_CLAMP)
        return ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_MAXIMUM, argument, 0), bound);
    if (atom->kind == ATOM_MIRROR)
        return ir_binary(ir, IR_MINIMUM, argument, ir_subtract(ir, bound, argument));
    const ir_value is_inside = ir_less(ir, argument, bound);
    return ir_name(ir, ir_select(ir, is_inside, argument, ir_subtract(ir, argument, bound)),
                   "wrapped");
}

static ir_value data_value(struct emitter *emitter, const struct atom *atom, int lane)
{
    struct ir *ir = emitter->ir;
    ir_value index = load_index_in_lane(emitter, atom->data, lane);
    if (!index)
        index = ir_lane(ir, emit_term(emitter, atom->data).real, lane);
    return ir_confine(ir, ir_convert(ir, index, emitter->lowering->job.index_kind),
                      bound_of(emitter, atom));
}

static ir_value atom_value(struct emitter *emitter, const struct atom *atom, int lane)
{
    struct ir *ir = emitter->ir;
    struct atom_note *note = note_of(emitter, atom);
    if (note->lanes[lane])
        return note->lanes[lane];
    ir_value value;
    if (lane > 0 && note->motion.is_even)
        value = ir_with(ir, IR_ADD, atom_value(emitter, atom, 0), lane * note->motion.step);
    else if (!atom->argument)
        value = variable_value(emitter, atom->bound);
    else if (atom->kind == ATOM_DATA)
        value = data_value(emitter, atom, lane);
    else
        value = derived_value(emitter, atom, lane);
    return note->lanes[lane] = value;
}

ir_value emit_index(struct emitter *emitter, const struct index *index, int lane, const char *name,
                    const void *owner)
{
    struct ir *ir = emitter->ir;
    struct lowering *lowering = emitter->lowering;
    const int64_t constant =
        index->constant + emitter->position.block_line * factor_of_slot(index, MAP_LINES);
    ir_value sum = constant != 0 || owner
                       ? size_of(emitter, owner ? owner : index, name, "offset", constant)
                       : ir_integer(ir, lowering->job.index_kind, 0);
    for (int i = 0; i < index->count; i++) {
        const struct index_part *part = &index->parts[i];
        ir_value value = atom_value(emitter, part->atom, lane);
        if (llabs(part->factor) != 1)
            value =
                ir_multiply(ir, value, size_of(emitter, part->atom, name, "stride", part->factor));
        sum = part->factor == -1 ? ir_subtract(ir, sum, value) : ir_add(ir, sum, value);
    }
    return sum;
}

/* ---- Regular positions: the tests that make the assumptions true ---- */

static ir_value both(struct ir *ir, ir_value known, ir_value more)
{
    return known ? ir_and(ir, known, more) : more;
}

static ir_value atom_is_regular(struct emitter *emitter, const struct atom *atom)
{
    struct ir *ir = emitter->ir;
    const int span = emitter->position.lanes - 1;
    const bool rises = index_motion(emitter, atom->argument).step > 0;
    ir_value first = emit_index(emitter, atom->argument, 0, "index", NULL);
    ir_value limit;
    if (atom->kind == ATOM_QUOTIENT || atom->kind == ATOM_REMAINDER) {
        first = divide(emitter, atom, first).remainder;
        limit = divisor_of(emitter, atom).value;
    } else if (atom->kind == ATOM_WRAP) {
        first = atom_value(emitter, atom, 0);
        limit = bound_of(emitter, atom);
    } else {
        const int halving = atom->kind == ATOM_MIRROR;
        limit =
            ir_with(ir, IR_ADD, ir_with(ir, IR_SHIFT_RIGHT, bound_of(emitter, atom), halving), 1);
    }
    const ir_value lowest = rises ? first : ir_with(ir, IR_SUBTRACT, first, span);
    const ir_value ends_inside =
        ir_less(ir, rises ? ir_with(ir, IR_ADD, first, span) : first, limit);
    if (rises && atom->kind != ATOM_CLAMP)
        return ends_inside;
    return ir_and(ir, ir_with(ir, IR_GREATER_EQUAL, lowest, 0), ends_inside);
}

static ir_value index_is_regular(struct emitter *emitter, const struct index *index, ir_value known)
{
    for (int i = 0; i < index->count; i++) {
        const struct atom *atom = index->parts[i].atom;
        struct atom_note *note = note_of(emitter, atom);
        if (note->is_tested || !atom->argument)
            continue;
        note->is_tested = true;
        known = index_is_regular(emitter, atom->argument, known);
        if (note->is_assumed)
            known = both(emitter->ir, known, atom_is_regular(emitter, atom));
    }
    return known;
}

/* An even index crosses 0 at most once, so its ends speak for the lanes between. */
static ir_value test_is_regular(struct emitter *emitter, const struct index *test)
{
    struct ir *ir = emitter->ir;
    const ir_value first = emit_index(emitter, test, 0, "edge", test);
    const ir_value last = emit_index(emitter, test, emitter->position.lanes - 1, "edge", test);
    return ir_with(ir, IR_GREATER_EQUAL, ir_binary(ir, IR_XOR, first, last), 0);
}

ir_value emit_regular(struct job *job, int operand, struct position position)
{
    struct lowering *lowering = (struct lowering *)job;
    const struct survey *survey = survey_of(lowering, operand);
    position.regular = true;
    struct emitter emitter = emitter_create(lowering, position);
    ir_value regular = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct access *access = &survey->accesses.items[i];
        regular = index_is_regular(&emitter, access->index, regular);
        if (access->is_test && test_is_uniform(&emitter, access->index) &&
            !test_is_certain(&emitter, index_motion(&emitter, access->index)))
            regular = both(job->ir, regular, test_is_regular(&emitter, access->index));
        const ir_value is_inside = access->load ? masked_load_is_inside(&emitter, access->load) : 0;
        if (is_inside)
            regular = both(job->ir, regular, is_inside);
    }
    return regular ? ir_name(job->ir, regular, "is_regular") : 0;
}
