/* Indexes that count pixels, rewritten to count their elements.
 *
 * Where pixels and their channels are one dimension, finding the pixel would take a division in
 * every lane. But an edge or a seam between two pixels lies between two elements too.
 */
#include "jit/lower.h"

#include <stdlib.h>

enum {
    DEEPEST_PIXEL = 256, /* a GPU tests longer runs once for a whole vector */
    DEEPEST_ROLLED_PIXEL = 15,
    SHORTEST_ROLLED_ROW = 1024, /* in elements: shorter ones do as well in cycles or fields */
};

/* The row-major position along those variables of a dimension that come after `slot`. */
static const struct index *place_after(struct lowering *lowering, int slot)
{
    struct planner *planner = lowering->planner;
    const struct index *place = NULL;
    for (int number = 0; number < JOB_MAX_DIMENSIONS && !place; number++) {
        const struct dimension *dimension = &lowering->dimensions[number];
        for (const int *next = dimension->slots; next < dimension->slots + dimension->count;
             next++) {
            if (place)
                place =
                    index_add(&planner->indexes, stage_variable(planner, lowering->stage, *next),
                              lowering->stage->extent[*next], place);
            else if (*next == slot)
                place = index_constant(&planner->indexes, 0);
        }
    }
    return place;
}

/* A test of a pixel's column would need a division in every lane. The element's place in the row
 * is tested instead, which counts the axes after it too. */
const struct index *test_of_elements(struct lowering *lowering, const struct index *test)
{
    if (lowering->split_variable || test->count != 1 || test->depth > 0 ||
        llabs(test->parts[0].factor) != 1)
        return test;
    const struct index *channel = place_after(lowering, (int)test->parts[0].atom->bound);
    if (!channel || channel->high == 0 ||
        (channel->high >= DEEPEST_PIXEL && lowering->job.target->is_gpu))
        return test;
    struct index_pool *pool = &lowering->planner->indexes;
    const bool rises = test->parts[0].factor > 0;
    const struct index *scaled =
        index_line(pool, rises ? 0 : channel->high, channel->high + 1, test);
    return index_add(pool, scaled, rises ? 1 : -1, channel);
}

/* The variable that an index follows one for one, or -1. */
static int slot_followed(const struct index *index)
{
    const struct atom *atom = index_sole_atom(index);
    return atom && atom->kind == ATOM_VARIABLE ? (int)atom->bound : -1;
}

/* n wrap(x, w) + c is wrap(n x + c, n w), where c is below n. */
static const struct index *widen_wrap(struct lowering *lowering, const struct index *index,
                                      struct index_part part)
{
    const int slot = part.atom->kind == ATOM_WRAP ? slot_followed(part.atom->argument) : -1;
    const struct index *channel = slot < 0 ? NULL : place_after(lowering, slot);
    if (!channel || channel->low != 0 || channel->high == 0 ||
        channel->high >= DEEPEST_ROLLED_PIXEL)
        return index;
    struct index_pool *pool = &lowering->planner->indexes;
    const int64_t depth = channel->high + 1;
    if (part.factor != depth || depth * part.atom->bound < SHORTEST_ROLLED_ROW ||
        index_parts_of(pool, index, channel->variables) != channel)
        return index;
    const struct index *elements = index_add(pool, channel, depth, part.atom->argument);
    index = index_add(pool, index, -1,
                      index_add(pool, channel, depth, index_of_atom(pool, *part.atom)));
    return index_add(pool, index, 1, index_wrap(pool, elements, depth * part.atom->bound));
}

const struct index *wraps_of_elements(struct lowering *lowering, const struct index *index)
{
    if (lowering->split_variable || lowering->is_permuting)
        return index;
    const struct index *widened = index;
    for (int i = 0; i < index->count && widened == index; i++)
        widened = widen_wrap(lowering, index, index->parts[i]);
    return widened;
}
