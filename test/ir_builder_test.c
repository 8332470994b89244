/* The IR's builder and printers, without a device. */
#include "codegen/spirv_module.h"
#include "kernels/operations.h"
#include "test/codegen/harness.h"

#include <string.h>

static ir_value argument(struct ir *ir, enum ir_kind kind, const char *name)
{
    return host_argument(ir, kind, name, 0);
}

static ir_value buffer(struct ir *ir, enum ir_access access, const char *name)
{
    return host_buffer(ir, IR_I32, access, name, NULL, 0);
}

static ir_value integer(struct ir *ir, int64_t value)
{
    return ir_integer(ir, IR_I32, value);
}

/* ---- Folding and numbering ---- */

static const struct {
    enum ir_op op;
    enum ir_kind kind;
    int64_t a, b, result;
} foldings[] = {
    {IR_ADD, IR_U8, 200, 100, 44},
    {IR_SUBTRACT, IR_U16, 1, 2, 65535},
    {IR_MULTIPLY, IR_U32, 0x10001, 0x10001, 0x20001},
    {IR_MULTIPLY_HIGH, IR_U64, -1, -1, -2},
    {IR_MULTIPLY_HIGH, IR_I32, -2, 3, -1},
    {IR_DIVIDE, IR_I32, -7, 2, -3},
    {IR_DIVIDE, IR_U64, -1, 2, INT64_MAX},
    {IR_REMAINDER, IR_I8, -7, 2, -1},
    {IR_MINIMUM, IR_U64, -1, 2, 2},
    {IR_MAXIMUM, IR_I64, -1, 2, 2},
    {IR_SHIFT_LEFT, IR_I8, 1, 15, -128},
    {IR_SHIFT_RIGHT, IR_I16, -8, 1, -4},
    {IR_SHIFT_RIGHT, IR_U16, -8, 1, 32764},
    {IR_LESS, IR_U32, -1, 1, false},
    {IR_LESS, IR_BOOL, false, true, true},
    {IR_GREATER_EQUAL, IR_BOOL, false, true, false},
    {IR_EQUAL, IR_BOOL, false, false, true},
    {IR_MINIMUM, IR_BOOL, true, false, false},
};

ARENA_TEST(constants_fold_at_their_own_width)
{
    struct ir *ir = ir_create(arena, "folding", 1);
    const ir_value a = ir_integer(ir, foldings[number].kind, foldings[number].a);
    int64_t result = 0;
    ck_assert(ir_is_constant(ir, ir_with(ir, foldings[number].op, a, foldings[number].b), &result));
    ck_assert_int_eq(result, foldings[number].result);
}

ARENA_TEST(identities_give_an_operand_back)
{
    struct ir *ir = ir_create(arena, "identities", 1);
    const ir_value x = argument(ir, IR_I32, "x");
    const ir_value zero = integer(ir, 0);
    ck_assert_uint_eq(ir_add(ir, zero, x), x);
    ck_assert_uint_eq(ir_with(ir, IR_MULTIPLY, x, 1), x);
    ck_assert_uint_eq(ir_multiply(ir, x, zero), zero);
    ck_assert_uint_eq(ir_subtract(ir, x, x), zero);
    ck_assert_uint_eq(ir_with(ir, IR_SUBTRACT, ir_with(ir, IR_ADD, x, 3), 3), x);
    ck_assert_uint_eq(ir_convert(ir, ir_convert(ir, x, IR_I64), IR_I32), x);
    ck_assert_uint_ne(ir_convert(ir, ir_convert(ir, x, IR_I8), IR_I32), x);
    ck_assert(!ir_is_constant(ir, ir_binary(ir, IR_DIVIDE, integer(ir, 1), zero), NULL));

    /* -0 + 0 is 0, and a NaN differs from itself. */
    const ir_value real = argument(ir, IR_F32, "real");
    ck_assert_uint_ne(ir_with(ir, IR_ADD, real, 0), real);
    ck_assert(!ir_is_constant(ir, ir_binary(ir, IR_EQUAL, real, real), NULL));

    const ir_value vector = ir_load(ir, buffer(ir, IR_READ_ONLY, "in"), x, 2, 0);
    const ir_value lanes[] = {ir_lane(ir, vector, 0), ir_lane(ir, vector, 1)};
    ck_assert_uint_eq(ir_vector(ir, lanes, 2), vector);
    ck_assert_uint_eq(ir_lane(ir, ir_shuffle(ir, vector, 0, (int[]){1, 0}, 2), 0), lanes[1]);
    ck_assert_uint_eq(ir_lane(ir, ir_with(ir, IR_ADD, ir_splat(ir, x, 4), 1), 2),
                      ir_with(ir, IR_ADD, x, 1));
    ck_assert_uint_eq(ir_type_of(ir, ir_multiply(ir, vector, zero)).lanes, 2);
}

ARENA_TEST(values_are_shared_within_their_scope)
{
    struct ir *ir = ir_create(arena, "numbering", 1);
    const ir_value x = argument(ir, IR_I32, "x");
    const ir_value fixed = buffer(ir, IR_READ_ONLY, "fixed");
    const ir_value changing = buffer(ir, IR_READ_WRITE, "changing");
    const ir_value outer = ir_load(ir, fixed, x, 1, 0);
    ir_if(ir, ir_less(ir, x, outer));
    ck_assert_uint_eq(ir_load(ir, fixed, x, 1, 0), outer);
    const ir_value inner = ir_multiply(ir, x, x);
    ck_assert_uint_eq(ir_multiply(ir, x, x), inner);
    ir_else(ir);
    ck_assert_uint_ne(ir_multiply(ir, x, x), inner);
    ir_end(ir);
    const ir_value loaded = ir_load(ir, changing, x, 1, 0);
    ck_assert_uint_ne(ir_load(ir, changing, x, 1, 0), loaded);
}

/* A sine branches for large angles, so its result is read from a variable. */
ARENA_TEST(so_is_an_operation_that_branches)
{
    struct ir *ir = ir_create(arena, "branching", 1);
    const struct target target = {.has_fma = true};
    const struct element x = {KILN_FLOAT32, .real = argument(ir, IR_F32, "x")};
    ir_if(ir, ir_with(ir, IR_LESS, x.real, 1));
    const ir_value inside = operation_emit(ir, &target, OP_SIN, &x, KILN_FLOAT32).real;
    ir_end(ir);
    const ir_value after = operation_emit(ir, &target, OP_SIN, &x, KILN_FLOAT32).real;
    ck_assert_uint_ne(after, inside);
    ck_assert_uint_eq(operation_emit(ir, &target, OP_SIN, &x, KILN_FLOAT32).real, after);
    ck_assert_uint_ne(operation_emit(ir, &target, OP_COS, &x, KILN_FLOAT32).real, after);
}

/* ---- Dead code and keys ---- */

struct variation {
    int group_size;
    int factor;
    bool swapped;
    bool has_dead_code;
    const char *name;
};

static struct ir_summary vary(struct arena *arena, struct variation variation)
{
    struct ir *ir = ir_create(arena, "keyed", variation.group_size);
    const ir_value a = host_argument(ir, IR_I32, variation.name, variation.has_dead_code);
    if (variation.has_dead_code) {
        const ir_value sum = ir_variable(ir, "sum", argument(ir, IR_F64, "unused"));
        const ir_value array = ir_local_array(ir, IR_F64, 4, "unread");
        const ir_value i = ir_for(ir, "i", integer(ir, 0), a, integer(ir, variation.factor));
        ir_assign(ir, sum, ir_with(ir, IR_ADD, ir_read(ir, sum), 1));
        ir_store(ir, array, i, ir_read(ir, sum), 0);
        ir_end(ir);
        ir_comment(ir, "a comment");
    }
    const ir_value b = ir_with(ir, IR_MULTIPLY, a, variation.factor);
    const ir_value value = variation.swapped ? ir_subtract(ir, b, a) : ir_subtract(ir, a, b);
    ir_store(ir, buffer(ir, IR_WRITE_ONLY, "out"), a, value, 0);
    const struct ir_summary summary = ir_finish(ir);
    ck_assert_ptr_null(strstr(print_opencl_c(ir).data, "double"));
    ck_assert_ptr_null(strstr(disassemble_spirv(arena, print_spirv(ir)), "Float64"));
    return summary;
}

static bool same_key(struct ir_summary a, struct ir_summary b)
{
    return a.key_bytes == b.key_bytes && memcmp(a.key, b.key, a.key_bytes) == 0;
}

ARENA_TEST(the_key_holds_what_a_kernel_does_and_no_more)
{
    const struct ir_summary plain = vary(arena, (struct variation){8, 3, false, false, "a"});
    const struct ir_summary noisy = vary(arena, (struct variation){8, 3, false, true, "b"});
    ck_assert(same_key(plain, noisy));
    ck_assert_int_eq(noisy.parameter_count, 2);
    ck_assert_int_eq(noisy.parameters[0].binding.value, 1);
    ck_assert_int_eq(noisy.parameters[0].bytes, 4);
    ck_assert(noisy.parameters[1].is_buffer && noisy.parameters[1].access == IR_WRITE_ONLY);
    ck_assert(!same_key(plain, vary(arena, (struct variation){4, 3, false, false, "a"})));
    ck_assert(!same_key(plain, vary(arena, (struct variation){8, 5, false, false, "a"})));
    ck_assert(!same_key(plain, vary(arena, (struct variation){8, 3, true, false, "a"})));
}

/* ---- Printing ---- */

static struct ir *scaled_sum(struct arena *arena)
{
    struct ir *ir = ir_create(arena, "scaled_sum", 64);
    const ir_value x = host_buffer(ir, IR_F32, IR_READ_ONLY, "x", NULL, 0);
    const ir_value out = host_buffer(ir, IR_F32, IR_WRITE_ONLY, "out", NULL, 0);
    const ir_value count = argument(ir, IR_I32, "count");
    const ir_value item = ir_name(ir, ir_local_id(ir, IR_I32), "item");
    const ir_value sum = ir_variable(ir, "sum", ir_splat(ir, ir_float(ir, IR_F32, 0), 4));
    ir_comment(ir, "Four at a time.");
    const ir_value start = ir_with(ir, IR_MULTIPLY, item, 4);
    const ir_value i = ir_for(ir, "i", start, ir_with(ir, IR_SUBTRACT, count, 3), integer(ir, 256));
    const ir_value value = ir_load(ir, x, i, 4, IR_ALIGNED);
    const ir_value term = ir_multiply(ir, value, ir_float(ir, IR_F32, 0.1));
    ir_assign(ir, sum, ir_add(ir, ir_read(ir, sum), term));
    ir_end(ir);
    const ir_value total = ir_read(ir, sum);
    ir_store(ir, out, item, ir_unary(ir, IR_SQRT, ir_lane(ir, total, 3)), 0);
    ir_finish(ir);
    return ir;
}

/* PoCL 5 crashes on inline assembly, when it is asked for a kernel's binary. */
ARENA_TEST(halves_are_converted_without_assembly)
{
    struct ir *ir = ir_create(arena, "halves", 1);
    const ir_value x = host_buffer(ir, IR_F16, IR_READ_ONLY, "x", NULL, 0);
    const ir_value out = host_buffer(ir, IR_F16, IR_WRITE_ONLY, "out", NULL, 0);
    for (int lanes = 1; lanes <= IR_MAX_LANES; lanes *= 2)
        ir_store(ir, out, integer(ir, lanes), ir_load(ir, x, integer(ir, lanes), lanes, 0), 0);
    ir_finish(ir);
    const char *source = print_opencl_c(ir).data;
    ck_assert_ptr_nonnull(strstr(source, "#define vload_half8"));
    ck_assert_ptr_null(strstr(source, "__asm__"));
}
END_TEST

ARENA_TEST(source_reads_well)
{
    ck_assert_str_eq(print_opencl_c(scaled_sum(arena)).data,
                     "#pragma OPENCL FP_CONTRACT OFF\n"
                     "\n"
                     "__attribute__((reqd_work_group_size(64, 1, 1)))\n"
                     "kernel void scaled_sum(\n"
                     "    global const float *restrict x,\n"
                     "    global float *restrict out,\n"
                     "    const int count)\n"
                     "{\n"
                     "    const int item = get_local_id(0);\n"
                     "    float4 sum = (float4)(0.0f);\n"
                     "\n"
                     "    /* Four at a time. */\n"
                     "    const int t1 = count - 3;\n"
                     "    for (int i = item * 4; i < t1; i += 256) {\n"
                     "        const float4 x_value = *(global const float4 *)(x + i);\n"
                     "        sum = sum + x_value * 0.1f;\n"
                     "    }\n"
                     "    out[item] = sqrt(sum.s3);\n"
                     "}\n");
}

ARENA_TEST(modules_are_validated_and_keep_their_names)
{
    const struct code module = print_spirv(scaled_sum(arena));
    const char *text = disassemble_spirv(arena, module);
    ck_assert_ptr_nonnull(strstr(text, "OpEntryPoint Kernel %scaled_sum"));
    ck_assert_ptr_nonnull(strstr(text, "ContractionOff"));
    ck_assert_ptr_nonnull(strstr(text, "%count = OpFunctionParameter %uint"));
    ck_assert_ptr_nonnull(strstr(text, "OpStore %sum "));
    ck_assert_ptr_nonnull(module_fault(arena, (struct code){module.data, module.bytes - 4}));
}

/* ---- Misuse ---- */

static const char *const complaints[] = {
    "add mixes int and float",
    "0 is not a value",
    "is used after the end of its block",
    "sqrt(int x) does not take this kind",
    "does not take 1 operands",
    "a value of 2 lanes meets one of 4",
    "no vector has 3 lanes",
    "there is no lane 2",
    "shuffle picks lane 2",
    "writes a read-only buffer",
    "needs a scalar integer for its index",
    "a variable must be read",
    "needs a value of the variable's type",
    "if(int x) needs a scalar bool",
    "an else has no if",
    "a break has no loop",
    "an end has no block",
    "loop has no end",
    "printed before ir_finish()",
    "half is only for buffers",
    "select takes a bool",
    "no form in SPIR-V",
};

static kiln_status misuse(struct arena *arena, void *number)
{
    struct ir *ir = ir_create(arena, "mistaken", 1);
    const ir_value x = argument(ir, IR_I32, "x");
    const ir_value real = argument(ir, IR_F32, "real");
    const ir_value in = buffer(ir, IR_READ_ONLY, "in");
    const ir_value pair = ir_load(ir, in, x, 2, 0);
    const ir_value holds = ir_with(ir, IR_LESS, x, 3);
    ir_if(ir, holds);
    const ir_value inner = ir_multiply(ir, x, x);
    ir_end(ir);

    // clang-format off
    switch (*(int *)number) {
    case 0: ir_add(ir, x, real); break;
    case 1: ir_add(ir, x, 0); break;
    case 2: ir_add(ir, x, inner); break;
    case 3: ir_unary(ir, IR_SQRT, x); break;
    case 4: ir_unary(ir, IR_ADD, x); break;
    case 5: ir_add(ir, pair, ir_splat(ir, x, 4)); break;
    case 6: ir_splat(ir, x, 3); break;
    case 7: ir_lane(ir, pair, 2); break;
    case 8: ir_shuffle(ir, pair, 0, (int[]){0, 2}, 2); break;
    case 9: ir_store(ir, in, x, x, 0); break;
    case 10: ir_load(ir, in, real, 1, 0); break;
    case 11: ir_add(ir, x, ir_variable(ir, "v", x)); break;
    case 12: ir_assign(ir, ir_variable(ir, "v", x), real); break;
    case 13: ir_if(ir, x); break;
    case 14: ir_else(ir); break;
    case 15: ir_break_if(ir, holds); break;
    case 16: ir_end(ir); break;
    case 17: ir_loop(ir); ir_finish(ir); break;
    case 18: print_opencl_c(ir); break;
    case 19: ir_convert(ir, real, IR_F16); break;
    case 20: ir_select(ir, x, x, x); break;
    default:
        ir_store(ir, buffer(ir, IR_WRITE_ONLY, "out"), ir_warp_ballot(ir, holds), x, 0);
        ir_finish(ir);
        print_spirv(ir);
    }
    // clang-format on
    return KILN_OK;
}

START_TEST(misuse_is_an_internal_error)
{
    ck_assert_int_eq(arena_run(misuse, &_i), KILN_ERROR_INTERNAL);
    ck_assert_msg(strstr(kiln_last_error(), "kernel mistaken") &&
                      strstr(kiln_last_error(), complaints[_i]),
                  "%s", kiln_last_error());
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("IR builder");
    TCase *tests = test_case(suite, "builder");
    tcase_add_loop_test(tests, constants_fold_at_their_own_width, 0, COUNT_OF(foldings));
    tcase_add_test(tests, identities_give_an_operand_back);
    tcase_add_test(tests, values_are_shared_within_their_scope);
    tcase_add_test(tests, so_is_an_operation_that_branches);
    tcase_add_test(tests, the_key_holds_what_a_kernel_does_and_no_more);
    tcase_add_test(tests, halves_are_converted_without_assembly);
    tcase_add_test(tests, source_reads_well);
    tcase_add_test(tests, modules_are_validated_and_keep_their_names);
    tcase_add_loop_test(tests, misuse_is_an_internal_error, 0, COUNT_OF(complaints));
    return suite;
}
