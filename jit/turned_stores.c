/* Stores of short rows that a CPU has computed with a row in each lane. A few steps at a time are
 * turned over in registers, so that each row gets a vector of them. */
#include "jit/lower.h"

#include "support/integers.h"

enum {
    FEWEST_STEPS = 4 /* at a time: two halves would be converted in software */
};

/* Lanes `first` and on, of the vectors as if they were one. */
static struct element part_of(struct ir *ir, const struct element *vectors, int first, int count)
{
    const int lanes = element_lanes(ir, vectors[0]);
    int picks[IR_MAX_LANES];
    for (int lane = 0; lane < count; lane++)
        picks[lane] = first % lanes + lane;
    return element_shuffle(ir, vectors[first / lanes], vectors[first / lanes], picks, count);
}

/* Some neighbouring steps of every row. `start` is where the first of them goes. */
static void store_steps(struct ir *ir, ir_value memory, ir_value start, const struct element *steps,
                        int count, int length)
{
    const int lanes = element_lanes(ir, steps[0]);
    struct element turned[IR_MAX_LANES];
    for (int i = 0; i < count; i++)
        turned[i] = steps[i];
    element_interleave(ir, turned, count);
    const int width = count == length ? lanes : count; /* whole rows adjoin */
    for (int first = 0; first < count * lanes; first += width)
        element_store(ir, memory, ir_with(ir, IR_ADD, start, (int64_t)(first / count) * length),
                      part_of(ir, turned, first, width), 0);
}

static void store_output(struct lowering *lowering, size_t output, int phase, struct position rows)
{
    struct job *job = &lowering->job;
    struct ir *ir = job->ir;
    const int length = (int)job->extent[ROWS_STEPS];
    struct element *steps = ARENA_NEW(job->arena, struct element, length);
    for (int step = 0; step < length; step++) {
        rows.index[ROWS_STEPS] = ir_integer(ir, job->index_kind, step);
        struct emitter emitter = emitter_create(lowering, rows);
        emitter.phase = phase;
        const struct element value =
            emit_term(&emitter, lowering->stage->outputs.items[output].value);
        steps[step] = element_splat(ir, value, rows.lanes);
    }

    const ir_value memory = kernel_output(lowering, output).memory;
    const ir_value start = ir_with(ir, IR_MULTIPLY, rows.index[ROWS_ROWS], length);
    const int64_t most = smaller(power_of_two_at_most(length), rows.lanes);
    for (int done = 0; done < length;) {
        const int count =
            (int)smaller(power_of_two_at_least(larger(length - done, FEWEST_STEPS)), most);
        const int first = (int)smaller(done, length - count); /* the last may overlap */
        store_steps(ir, memory, ir_with(ir, IR_ADD, start, first), &steps[first], count, length);
        done = first + count;
    }
}

void emit_turned_stores(struct job *job, int phase, struct position rows)
{
    struct lowering *lowering = (struct lowering *)job;
    for (size_t i = 0; i < lowering->stage->outputs.count; i++) {
        if (lowering->output_phases[i] == phase)
            store_output(lowering, i, phase, rows);
    }
}
