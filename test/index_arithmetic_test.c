/* Random chains of index arithmetic: the simplified index must give what plain integers do, and
 * stay inside the range that it claims. */
#include "jit/index.h"
#include "test/support/samples.h"
#include "test/support/test.h"

enum {
    VARIABLES = 3,
    LENGTH = 6,
    POINTS = LENGTH * LENGTH * LENGTH,
    STEPS = 12,
    CHAINS = 3000
};

struct sample {
    const struct index *index;
    int64_t values[POINTS];
};

static int64_t random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)((next_bits(state) >> 33) % (uint64_t)(high - low + 1));
}

static int64_t variable_at(int64_t slot, int point)
{
    for (; slot > 0; slot--)
        point /= LENGTH;
    return point % LENGTH;
}

static int64_t value_at(const struct index *index, int point);

/* As a kernel computes it, with C's truncating division. */
static int64_t atom_value(const struct atom *atom, int point)
{
    if (atom->kind == ATOM_VARIABLE)
        return variable_at(atom->bound, point);
    const int64_t argument = value_at(atom->argument, point);
    switch (atom->kind) {
    case ATOM_QUOTIENT:
        return argument / atom->bound;
    case ATOM_REMAINDER:
        return argument % atom->bound;
    case ATOM_WRAP:
        return argument < atom->bound ? argument : argument - atom->bound;
    case ATOM_CLAMP:
        return clamped(argument, 0, atom->bound);
    default:
        return smaller(argument, atom->bound - argument);
    }
}

static int64_t value_at(const struct index *index, int point)
{
    int64_t sum = index->constant;
    for (int i = 0; i < index->count; i++)
        sum += index->parts[i].factor * atom_value(index->parts[i].atom, point);
    return sum;
}

enum choice {
    ADD,
    LINE,
    QUOTIENT,
    WRAP,
    CLAMP,
    MIRROR,
    ROUND_TRIP
};

static const struct index *symbolic(struct index_pool *pool, enum choice choice,
                                    const struct index *a, const struct index *b, int64_t factor,
                                    int64_t bound)
{
    const struct index *halves[2];
    index_unflatten(pool, a, 2, (int64_t[]){2, bound}, halves);
    const struct index *results[] = {
        [ADD] = index_add(pool, a, factor, b),
        [LINE] = index_line(pool, bound - 5, factor, a),
        [QUOTIENT] = halves[0],
        [WRAP] = index_wrap(pool, a, bound),
        [CLAMP] = index_clamp(pool, a, bound),
        [MIRROR] = index_mirror(pool, index_wrap(pool, a, bound), bound),
        [ROUND_TRIP] = index_flatten(pool, halves, 2, (int64_t[]){2, bound}),
    };
    return results[choice];
}

static int64_t plain(enum choice choice, int64_t a, int64_t b, int64_t factor, int64_t bound)
{
    const int64_t results[] = {
        [ADD] = a + factor * b,
        [LINE] = bound - 5 + factor * a,
        [QUOTIENT] = divide_down(a, bound),
        [WRAP] = modulo(a, bound),
        [CLAMP] = clamped(a, 0, bound),
        [MIRROR] = smaller(modulo(a, bound), bound - modulo(a, bound)),
        [ROUND_TRIP] = a,
    };
    return results[choice];
}

static kiln_status try_chain(struct arena *arena, void *state)
{
    struct index_pool pool = index_pool_create(arena);
    struct sample *samples = ARENA_NEW(arena, struct sample, VARIABLES + STEPS);
    for (int slot = 0; slot < VARIABLES; slot++) {
        samples[slot].index = index_variable(&pool, slot, 0, LENGTH - 1);
        for (int point = 0; point < POINTS; point++)
            samples[slot].values[point] = variable_at(slot, point);
    }
    for (int made = VARIABLES; made < VARIABLES + STEPS; made++) {
        const enum choice choice = (enum choice)random_between(state, ADD, ROUND_TRIP);
        const struct sample *a = &samples[random_between(state, made - 2, made - 1)];
        const struct sample *b = &samples[random_between(state, 0, made - 1)];
        const int64_t factor = random_between(state, -6, 6);
        const int64_t bound = random_between(state, 1, 12);
        const struct index *index = symbolic(&pool, choice, a->index, b->index, factor, bound);
        samples[made].index = index;
        for (int point = 0; point < POINTS; point++) {
            const int64_t value = plain(choice, a->values[point], b->values[point], factor, bound);
            const int64_t place[] = {variable_at(0, point), variable_at(1, point),
                                     variable_at(2, point)};
            if (value_at(index, point) != value || index_at(index, place) != value ||
                value < index->low || value > index->high)
                return error_set(KILN_ERROR_INTERNAL, "choice %d is wrong at point %d", choice,
                                 point);
            samples[made].values[point] = value;
        }
    }
    return KILN_OK;
}

START_TEST(simplifying_keeps_values_and_ranges)
{
    uint64_t state = 1;
    for (int chain = 0; chain < CHAINS; chain++)
        assert_ok(arena_run(try_chain, &state));
}
END_TEST

static kiln_status try_cancelling(struct arena *arena, void *context)
{
    (void)context;
    struct index_pool pool = index_pool_create(arena);
    const struct index *i = index_variable(&pool, 0, 0, 59);
    const struct index *coordinates[3];
    index_unflatten(&pool, i, 3, (int64_t[]){3, 4, 5}, coordinates);
    ck_assert_ptr_eq(index_flatten(&pool, coordinates, 3, (int64_t[]){3, 4, 5}), i);
    const struct index *rolled = index_wrap(&pool, index_line(&pool, 7, 1, i), 60);
    ck_assert_ptr_eq(index_wrap(&pool, index_line(&pool, -7, 1, rolled), 60), i);
    return KILN_OK;
}

START_TEST(views_that_undo_each_other_leave_nothing)
{
    assert_ok(arena_run(try_cancelling, NULL));
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("index arithmetic");
    TCase *tests = test_case(suite, "random");
    tcase_add_test(tests, simplifying_keeps_values_and_ranges);
    tcase_add_test(tests, views_that_undo_each_other_leave_nothing);
    return suite;
}
