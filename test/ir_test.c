/* Executes the IR's lanes, memories, variables and control flow. */
#include "test/codegen/harness.h"

static ir_value integer(struct ir *ir, int64_t value)
{
    return ir_integer(ir, IR_I32, value);
}

/* A kernel of one work-item that appends its results to a list of ints. */
struct listing {
    struct ir *ir;
    ir_value input;
    ir_value output;
    int count;
    int32_t numbers[32]; /* 0, 1, 2, ... */
    int32_t results[128];
};

static struct listing *begin_listing(struct arena *arena, const char *name)
{
    struct listing *list = ARENA_NEW(arena, struct listing, 1);
    for (size_t i = 0; i < COUNT_OF(list->numbers); i++)
        list->numbers[i] = (int32_t)i;
    struct ir *ir = list->ir = ir_create(arena, name, 1);
    list->input =
        host_buffer(ir, IR_I32, IR_READ_ONLY, "input", list->numbers, COUNT_OF(list->numbers));
    list->output =
        host_buffer(ir, IR_I32, IR_WRITE_ONLY, "output", list->results, COUNT_OF(list->results));
    return list;
}

/* first, first + 1, ..., which the builder cannot see through. */
static ir_value counting(struct listing *list, int first, int lanes, enum ir_kind kind)
{
    struct ir *ir = list->ir;
    return ir_convert(ir, ir_load(ir, list->input, integer(ir, first), lanes, 0), kind);
}

static void put(struct listing *list, ir_value value)
{
    struct ir *ir = list->ir;
    const ir_value place = integer(ir, list->count);
    ir_store(ir, list->output, place, ir_convert(ir, value, IR_I32), 0);
    list->count += ir_type_of(ir, value).lanes;
}

static void check_listing(struct listing *list, const int32_t *expected, int count)
{
    run_kernel(list->ir, 1);
    ck_assert_int_eq(list->count, count);
    for (int i = 0; i < count; i++)
        ck_assert_msg(list->results[i] == expected[i], "result %d is %d, not %d", i,
                      list->results[i], expected[i]);
}

#define assert_listing(list, ...)                                                                  \
    check_listing(list, (const int32_t[]){__VA_ARGS__}, COUNT_OF(((const int32_t[]){__VA_ARGS__})))

/* ---- Lanes ---- */

ARENA_TEST(lanes_are_picked_and_joined)
{
    struct listing *list = begin_listing(arena, "shuffle");
    struct ir *ir = list->ir;
    const ir_value a = counting(list, 0, 4, IR_F32);
    const ir_value b = counting(list, 10, 4, IR_F32);
    const ir_value wide = counting(list, 16, 16, IR_U8);
    put(list, ir_shuffle(ir, a, 0, (int[]){3, 2, 1, 0}, 4));
    put(list, ir_shuffle(ir, a, b, (int[]){5, 6, 7, 0, 4, 1, 2, 3}, 8));
    put(list, ir_shuffle(ir, wide, 0, (int[]){15, 10}, 2));
    put(list, ir_lane(ir, wide, 12));
    put(list, ir_vector(ir, (ir_value[]){ir_lane(ir, b, 3), ir_float(ir, IR_F32, -7)}, 2));
    put(list, ir_with(ir, IR_SHIFT_LEFT, ir_splat(ir, counting(list, 3, 1, IR_I32), 2), 33));
    put(list,
        ir_binary(ir, IR_SHIFT_LEFT, ir_integer(ir, IR_U8, 129), counting(list, 0, 2, IR_U8)));
    put(list, ir_bitcast(ir, counting(list, 1, 4, IR_U8), IR_I32));
    put(list, ir_bitcast(ir, counting(list, 9, 1, IR_U64), IR_U32));
    assert_listing(list, 3, 2, 1, 0, 11, 12, 13, 0, 10, 1, 2, 3, 31, 26, 28, 13, -7, 6, 6, 129, 2,
                   0x04030201, 9, 0);
}

ARENA_TEST(masks_of_any_width_mix)
{
    struct listing *list = begin_listing(arena, "select");
    struct ir *ir = list->ir;
    const ir_value bytes = counting(list, 0, 4, IR_I8);
    const ir_value longs = counting(list, 0, 4, IR_I64);
    const ir_value low = ir_with(ir, IR_LESS, bytes, 3);     /* 1 1 1 0 */
    const ir_value high = ir_with(ir, IR_GREATER, longs, 0); /* 0 1 1 1 */
    const ir_value yes = ir_with(ir, IR_EQUAL, counting(list, 5, 1, IR_I32), 5);
    const ir_value middle = ir_and(ir, low, high);
    put(list, ir_select(ir, low, longs, ir_integer(ir, IR_I64, -1)));
    put(list, ir_select(ir, high, bytes, ir_integer(ir, IR_I8, -1)));
    put(list, ir_binary(ir, IR_XOR, yes, middle));
    put(list, ir_select(ir, middle, high, ir_unary(ir, IR_NOT, low)));
    put(list, ir_select(ir, yes, high, low));
    put(list, ir_shuffle(ir, low, high, (int[]){0, 4, 3, 7}, 4));
    put(list, ir_vector(ir, (ir_value[]){ir_lane(ir, high, 0), yes}, 2));

    const ir_value seen = ir_variable(ir, "seen", ir_splat(ir, ir_integer(ir, IR_BOOL, 0), 4));
    ir_assign(ir, seen, ir_binary(ir, IR_OR, high, ir_read(ir, seen)));
    put(list, ir_read(ir, seen));
    put(list, ir_any(ir, middle));
    put(list, ir_all(ir, middle));
    put(list, ir_all(ir, ir_binary(ir, IR_OR, low, high)));
    put(list, ir_any(ir, ir_with(ir, IR_GREATER, longs, 3)));
    assert_listing(list, 0, 1, 2, -1, -1, 1, 2, 3, 1, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 0, 0, 1,
                   0, 1, 0, 1, 1, 1, 1, 0, 1, 0);
}

/* ---- Control ---- */

ARENA_TEST(expressions_keep_their_grouping)
{
    struct listing *list = begin_listing(arena, "grouping");
    struct ir *ir = list->ir;
    const ir_value a = counting(list, 20, 1, IR_I32);
    const ir_value b = counting(list, 6, 1, IR_I32);
    const ir_value c = counting(list, 4, 1, IR_I32);
    put(list, ir_subtract(ir, a, ir_subtract(ir, b, c)));
    put(list, ir_multiply(ir, ir_add(ir, a, b), c));
    put(list, ir_multiply(ir, c, ir_binary(ir, IR_DIVIDE, a, b)));
    put(list, ir_unary(ir, IR_NEGATE, ir_add(ir, a, c)));
    put(list, ir_subtract(ir, a, ir_unary(ir, IR_NEGATE, c)));
    put(list, ir_and(ir, ir_binary(ir, IR_OR, a, b), c));
    put(list, ir_with(ir, IR_EQUAL, ir_and(ir, a, b), 4));
    put(list, ir_with(ir, IR_ADD, ir_select(ir, ir_less(ir, c, a), b, c), -7));
    put(list,
        ir_and(ir, ir_binary(ir, IR_OR, ir_less(ir, b, a), ir_less(ir, c, b)), ir_less(ir, a, c)));
    assert_listing(list, 18, 104, 12, -24, 24, 4, 1, -1, 0);
}

ARENA_TEST(a_read_keeps_the_value_of_its_moment)
{
    struct listing *list = begin_listing(arena, "reads");
    struct ir *ir = list->ir;
    const ir_value x = ir_variable(ir, "x", counting(list, 1, 1, IR_I32));
    const ir_value y = ir_variable(ir, "y", counting(list, 2, 1, IR_I32));
    const ir_value old_x = ir_read(ir, x);
    const ir_value tenfold = ir_with(ir, IR_MULTIPLY, ir_read(ir, y), 10);
    const ir_value both = ir_splat(ir, ir_read(ir, y), 2);
    ir_assign(ir, x, ir_read(ir, y));
    ir_assign(ir, y, old_x);
    put(list, ir_read(ir, y));
    put(list, tenfold);
    put(list, both);

    /* The loop changes the variable that its limit and its addend were read from. */
    const ir_value before = ir_read(ir, x);
    ir_for(ir, "i", integer(ir, 0), before, integer(ir, 1));
    ir_assign(ir, x, ir_add(ir, ir_read(ir, x), before));
    ir_end(ir);
    put(list, ir_read(ir, x));
    assert_listing(list, 1, 20, 2, 2, 6);
}

ARENA_TEST(loops_and_branches_nest)
{
    struct listing *list = begin_listing(arena, "collatz");
    struct ir *ir = list->ir;
    const ir_value steps = ir_variable(ir, "steps", integer(ir, 0));
    const ir_value start = ir_for(ir, "start", integer(ir, 3), counting(list, 28, 1, IR_I32),
                                  host_argument(ir, IR_I32, "step", 24));
    const ir_value n = ir_variable(ir, "n", start);
    ir_loop(ir);
    ir_break_if(ir, ir_with(ir, IR_EQUAL, ir_read(ir, n), 1));
    ir_if(ir, ir_convert(ir, ir_with(ir, IR_AND, ir_read(ir, n), 1), IR_BOOL));
    ir_assign(ir, n, ir_with(ir, IR_ADD, ir_with(ir, IR_MULTIPLY, ir_read(ir, n), 3), 1));
    ir_else(ir);
    ir_assign(ir, n, ir_with(ir, IR_DIVIDE, ir_read(ir, n), 2));
    ir_end(ir);
    ir_assign(ir, steps, ir_with(ir, IR_ADD, ir_read(ir, steps), 1));
    ir_end(ir);
    ir_end(ir);
    put(list, ir_read(ir, steps));
    assert_listing(list, 7 + 111);
}

ARENA_TEST(any_name_and_any_comment_compile)
{
    static const char *const names[] = {
        "kernel", "half", "float4", "min",  "NAN",      "get_group_id", "x",    "x",    "x_2",
        "2 + 2;", "",     "size_t", "LOAD", "\xc3\xa9", "t1",           "uint", "linux"};
    struct listing *list = begin_listing(arena, "dot");
    struct ir *ir = list->ir;
    ir_value total = ir_group_id(ir, IR_I32);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        ir_comment(ir, "*/ not code *\\\n/ ?\?/\n");
        const ir_value one = host_argument(ir, IR_I32, names[i], 1);
        total = ir_name(ir, ir_with(ir, IR_MINIMUM, ir_add(ir, total, one), 99), names[i]);
    }
    put(list, total);
    put(list, host_argument(ir, IR_I8, "byte", -3));
    put(list, host_argument(ir, IR_U16, "word", 65535));
    put(list, host_argument(ir, IR_F32, "real", 0x41200000));
    assert_listing(list, COUNT_OF(names), -3, 65535, 10);
}

/* ---- Memory ---- */

/* Copies one vector of each width through private and local memory, aligned and not. */
ARENA_TEST(vectors_move_through_every_memory)
{
    const enum ir_kind kind = (enum ir_kind[]){IR_U8, IR_I16, IR_F32, IR_I64}[number];
    const int bytes = ir_kind_bytes(kind);
    uint8_t from[80 * 8];
    uint8_t to[sizeof from] = {0};
    uint8_t expected[sizeof from] = {0};
    for (size_t i = 0; i < sizeof from; i++)
        from[i] = i % 61 + 1;

    struct ir *ir = ir_create(arena, "copy", 1);
    const ir_value source = host_buffer(ir, kind, IR_READ_ONLY, "from", from, 80);
    const ir_value target = host_buffer(ir, kind, IR_WRITE_ONLY, "to", to, 80);
    const ir_value held = ir_private_array(ir, kind, 80, "held");
    const ir_value shared = ir_local_array(ir, kind, 80, "shared");
    const ir_value zero = host_argument(ir, IR_U32, "zero", 0);
    for (int i = 0; i < 10; i++) {
        const int lanes = 1 << i % 5;
        const int first = i < 5 ? lanes : 33 + lanes;
        const unsigned flags = i < 5 ? IR_ALIGNED | IR_STREAMING : 0;
        const ir_value place = ir_with(ir, IR_ADD, zero, first);
        ir_store(ir, held, place, ir_load(ir, source, place, lanes, flags), flags);
        ir_store(ir, shared, place, ir_load(ir, held, place, lanes, flags), flags);
        ir_store(ir, target, place, ir_load(ir, shared, place, lanes, flags), flags);
        for (int byte = first * bytes; byte < (first + lanes) * bytes; byte++)
            expected[byte] = from[byte];
    }
    run_kernel(ir, 1);
    ck_assert_mem_eq(to, expected, sizeof to);
}

/* From 2048 up, halves count in twos. Adding one gives a tie, which goes to the even one. */
ARENA_TEST(halves_round_to_nearest_even)
{
    uint16_t halves[80];
    for (int i = 0; i < 80; i++)
        halves[i] = 0x6800 + i;
    struct ir *ir = ir_create(arena, "halves", 1);
    const ir_value memory = host_buffer(ir, IR_F16, IR_READ_WRITE, "halves", halves, 80);
    for (int i = 0; i < 10; i++) {
        const int lanes = 1 << i % 5;
        const unsigned flags = i < 5 ? IR_ALIGNED : 0;
        const ir_value place = integer(ir, i < 5 ? lanes : 33 + lanes);
        ir_store(ir, memory, place,
                 ir_with(ir, IR_ADD, ir_load(ir, memory, place, lanes, flags), 1), flags);
    }
    run_kernel(ir, 1);
    for (int i = 0; i < 80; i++) {
        const bool changed = (i >= 1 && i < 32) || (i >= 34 && i < 65);
        ck_assert_int_eq(halves[i], 0x6800 + i + (changed ? i % 2 : 0));
    }
}

/* Converts a count from `before` + 1 in vectors of every width, and lists each one's middle lane.
 */
static void put_at_every_width(struct listing *list, ir_value (*convert)(struct ir *, ir_value),
                               enum ir_kind kind, int64_t before)
{
    struct ir *ir = list->ir;
    for (int lanes = 1; lanes <= IR_MAX_LANES; lanes *= 2) {
        const ir_value values = ir_with(ir, IR_ADD, counting(list, 1, lanes, kind), before);
        put(list, ir_lane(ir, convert(ir, values), lanes / 2));
    }
}

/* 2049 and 2051 are ties, and 65520 is where infinity begins. */
ARENA_TEST(floats_round_to_halves)
{
    struct listing *list = begin_listing(arena, "round_half");
    struct ir *ir = list->ir;
    put_at_every_width(list, ir_round_half, IR_F32, 2048);
    const ir_value large = ir_with(ir, IR_ADD, counting(list, 0, 2, IR_F32), 65519);
    put(list, ir_with(ir, IR_MINIMUM, ir_round_half(ir, large), 99999));
    assert_listing(list, 2048, 2050, 2052, 2052, 2056, 65504, 99999);
}

/* From 1024 on, consecutive encodings are consecutive integers. */
ARENA_TEST(bits_widen_to_floats)
{
    struct listing *list = begin_listing(arena, "widen_half");
    put_at_every_width(list, ir_widen_half, IR_U16, 0x6400);
    assert_listing(list, 1025, 1026, 1027, 1029, 1033);
}

ARENA_TEST(floats_narrow_to_bits)
{
    struct listing *list = begin_listing(arena, "narrow_half");
    const ir_value values = ir_with(list->ir, IR_ADD, counting(list, 1, 4, IR_F32), 2048);
    put(list, ir_narrow_half(list->ir, values));
    assert_listing(list, 0x6800, 0x6801, 0x6802, 0x6802);
}

enum {
    GROUP = 32,
    GROUPS = 3,
};

static ir_value global_id(struct ir *ir)
{
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, IR_I32), GROUP);
    return ir_add(ir, first, ir_local_id(ir, IR_I32));
}

/* Each group reverses its numbers in local memory, then swaps neighbours in global memory. */
ARENA_TEST(barriers_order_a_group)
{
    int32_t staged[GROUP * GROUPS] = {0};
    int32_t results[GROUP * GROUPS] = {0};
    struct ir *ir = ir_create(arena, "barriers", GROUP);
    const ir_value stage = host_buffer(ir, IR_I32, IR_READ_WRITE, "stage", staged, GROUP * GROUPS);
    const ir_value out = host_buffer(ir, IR_I32, IR_WRITE_ONLY, "out", results, GROUP * GROUPS);
    const ir_value tile = ir_local_array(ir, IR_I32, GROUP, "tile");
    const ir_value item = global_id(ir);
    ir_store(ir, tile, ir_local_id(ir, IR_U8), item, 0);
    ir_barrier(ir);
    const ir_value opposite = ir_with(ir, IR_XOR, ir_local_id(ir, IR_I64), GROUP - 1);
    ir_store(ir, stage, item, ir_load(ir, tile, opposite, 1, 0), IR_VOLATILE);
    ir_fence(ir);
    ir_global_barrier(ir);
    ir_store(ir, out, item, ir_load(ir, stage, ir_with(ir, IR_XOR, item, 1), 1, IR_VOLATILE), 0);
    run_kernel(ir, GROUPS);
    for (int i = 0; i < GROUP * GROUPS; i++)
        ck_assert_int_eq(results[i], i ^ (GROUP - 1) ^ 1);
}

/* The values run from -8 to 87, so the sign of the kind decides the least and the greatest. */
ARENA_TEST(atomics_count_every_item)
{
    static const enum ir_op ops[] = {IR_ADD, IR_MINIMUM, IR_MAXIMUM, IR_OR};
    int32_t totals[2][4] = {{0, 5, 5, 0}, {0, 5, 5, 0}};
    int32_t tickets[GROUP * GROUPS] = {0};
    struct ir *ir = ir_create(arena, "atomics", GROUP);
    const ir_value value = ir_with(ir, IR_SUBTRACT, global_id(ir), 8);
    for (int row = 0; row < 2; row++) {
        const enum ir_kind kind = row == 0 ? IR_I32 : IR_U32;
        const ir_value memory = host_buffer(ir, kind, IR_READ_WRITE, "totals", totals[row], 4);
        for (int i = 0; i < 4; i++)
            ir_atomic(ir, ops[i], memory, integer(ir, i), ir_convert(ir, value, kind));
    }
    const ir_value counter = ir_local_array(ir, IR_I32, 1, "counter");
    ir_if(ir, ir_with(ir, IR_EQUAL, ir_local_id(ir, IR_I32), 0));
    ir_store(ir, counter, integer(ir, 0), ir_with(ir, IR_ADD, value, 8), 0);
    ir_end(ir);
    ir_barrier(ir);
    const ir_value ticket = ir_atomic(ir, IR_ADD, counter, integer(ir, 0), integer(ir, 1));
    const ir_value out = host_buffer(ir, IR_I32, IR_WRITE_ONLY, "out", tickets, GROUP * GROUPS);
    ir_store(ir, out, ticket, integer(ir, 1), 0);
    run_kernel(ir, GROUPS);

    const int32_t expected[2][4] = {{3792, -8, 87, -1}, {3792, 0, -1, -1}};
    ck_assert_mem_eq(totals, expected, sizeof totals);
    for (int i = 0; i < GROUP * GROUPS; i++)
        ck_assert_int_eq(tickets[i], 1);
}

/* ---- Warps ---- */

ARENA_TEST(warps_exchange_values)
{
    float results[GROUP][4] = {{0}};
    struct ir *ir = ir_create(arena, "warps", GROUP);
    const ir_value out = host_buffer(ir, IR_F32, IR_WRITE_ONLY, "out", results, GROUP * 4);
    const ir_value item = ir_local_id(ir, IR_I32);
    ir_value found[4];
    for (enum ir_warp_mode mode = IR_WARP_FROM; mode <= IR_WARP_XOR; mode++)
        found[mode] = ir_warp_shuffle(ir, mode, ir_convert(ir, item, IR_F32), integer(ir, 5));
    found[3] = ir_convert(ir, ir_warp_ballot(ir, ir_with(ir, IR_LESS, item, 3)), IR_F32);
    ir_store(ir, out, ir_with(ir, IR_MULTIPLY, item, 4), ir_vector(ir, found, 4), IR_ALIGNED);
    run_kernel(ir, 1);
    for (int i = 0; i < GROUP; i++) {
        ck_assert_float_eq(results[i][IR_WARP_FROM], 5);
        ck_assert_float_eq(results[i][IR_WARP_UP], i < 5 ? i : i - 5);
        ck_assert_float_eq(results[i][IR_WARP_XOR], i ^ 5);
        ck_assert_float_eq(results[i][3], 7);
    }
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("IR");
    TCase *lanes = test_case(suite, "lanes");
    tcase_add_test(lanes, lanes_are_picked_and_joined);
    tcase_add_test(lanes, masks_of_any_width_mix);

    TCase *control = test_case(suite, "control");
    tcase_add_test(control, expressions_keep_their_grouping);
    tcase_add_test(control, a_read_keeps_the_value_of_its_moment);
    tcase_add_test(control, loops_and_branches_nest);
    tcase_add_test(control, any_name_and_any_comment_compile);

    TCase *memory = test_case(suite, "memory");
    tcase_add_loop_test(memory, vectors_move_through_every_memory, 0, 4);
    tcase_add_test(memory, halves_round_to_nearest_even);
    tcase_add_test(memory, floats_round_to_halves);
    tcase_add_test(memory, bits_widen_to_floats);
    tcase_add_test(memory, floats_narrow_to_bits);
    tcase_add_test(memory, barriers_order_a_group);
    tcase_add_test(memory, atomics_count_every_item);

    kiln_device *device = kiln_current_device();
    if (device && device_target(device)->has_ptx)
        tcase_add_test(test_case(suite, "warps"), warps_exchange_values);
    return suite;
}
