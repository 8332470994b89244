/* Makes a job walk its variables as its first operand lies in memory, where their order and their
 * direction make no difference to its results. */
#include "jit/lower.h"

#include "support/integers.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_ORDERS = 4 /* that are tried */
};

/* Of the parts of an address that a variable moves, rolled or not; INT64_MAX if there are none. */
static int64_t least_stride(const struct index *address, int slot)
{
    int64_t least = INT64_MAX;
    for (int i = 0; i < address->count; i++) {
        if (address->parts[i].atom->variables >> slot & 1)
            least = smaller(least, llabs(address->parts[i].factor));
    }
    return least;
}

/* The dimension's axes in the order in which a load has them in memory, the fastest last. */
static struct dimension in_order_of(const struct term *load, struct dimension dimension)
{
    int64_t strides[KILN_MAX_RANK];
    for (int i = 0; i < dimension.count; i++) {
        const int slot = dimension.slots[i];
        const int64_t stride = least_stride(load->address, slot);
        int place = i;
        for (; place > 0 && strides[place - 1] < stride; place--) {
            strides[place] = strides[place - 1];
            dimension.slots[place] = dimension.slots[place - 1];
        }
        strides[place] = stride;
        dimension.slots[place] = slot;
    }
    return dimension;
}

void follow_memory_order(struct lowering *lowering, struct dimension *dimensions, int number)
{
    const struct dimension given = dimensions[number];
    struct dimension best = given;
    int least = job_layout(&lowering->job, 0, number).scattered_bytes;
    if (least == 0 || given.count < 2)
        return;
    const struct survey loads = *survey_of(lowering, 0);
    for (size_t i = 0, tried = 0; i < loads.accesses.count && least > 0 && tried < MOST_ORDERS;
         i++) {
        const struct term *load = loads.accesses.items[i].load;
        dimensions[number] = load ? in_order_of(load, given) : given;
        if (!memcmp(&dimensions[number], &given, sizeof given))
            continue;
        tried++;
        prepare_job(lowering, dimensions);
        const int scattered = job_layout(&lowering->job, 0, number).scattered_bytes;
        if (scattered < least) {
            least = scattered;
            best = dimensions[number];
        }
    }
    dimensions[number] = best;
    prepare_job(lowering, dimensions);
}

/* The variables along which some load of the first operand falls, as under a flip, and none rises.
 */
static uint32_t falling_variables(struct lowering *lowering)
{
    const struct survey *survey = survey_of(lowering, 0);
    uint32_t rising = 0;
    uint32_t falling = 0;
    for (size_t i = 0; i < survey->accesses.count; i++) {
        const struct term *load = survey->accesses.items[i].load;
        for (int part = 0; load && part < load->address->count; part++) {
            const struct index_part *moving = &load->address->parts[part];
            const bool falls = moving->factor < 0 && moving->atom->kind == ATOM_VARIABLE;
            *(falls ? &falling : &rising) |= moving->atom->variables;
        }
    }
    return falling & ~rising;
}

void walk_forwards(struct lowering *lowering, const struct dimension *dimensions)
{
    uint32_t falling = falling_variables(lowering);
    if (finds_positions(&lowering->job))
        falling &= ~dimension_variables(&dimensions[ROWS_STEPS]);
    if (!falling || !has_large_rows(&lowering->job))
        return;
    reverse_variables(lowering, falling);
    prepare_job(lowering, dimensions);
}
