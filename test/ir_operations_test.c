/* Executes every operation of the IR on every kind that it takes, as scalars and as vectors.
 *
 * For integers and bools the answer is the builder's own folding of the same operands, which
 * ir_builder_test.c holds to known values. For floats it is the C library's. */
#include "codegen/instruction.h"
#include "test/codegen/harness.h"

#include <inttypes.h>
#include <math.h>

enum {
    VALUES = 8,
    PAIRS = VALUES * VALUES,
    ROW = PAIRS * 2, /* one operation's results: on scalars, then on vectors */
};

static int vector_lanes(enum ir_kind kind)
{
    return ir_kinds[kind].bytes == 8 ? 2 : 16 / ir_kinds[kind].bytes;
}

static bool is_available(enum ir_kind kind)
{
    return kind != IR_F16 && (kind != IR_F64 || current_target()->has_float64);
}

/* A kernel that computes rows of results from two columns of operands. Memory holds the widest
 * kind, so a narrow result that was left promoted shows. */
struct table_kernel {
    struct ir *ir;
    enum ir_kind stored;
    ir_value operands;
    ir_value results;
    ir_value place;
    ir_value a;
    ir_value b;
};

static struct table_kernel begin_table(struct arena *arena, enum ir_kind stored, void *operands,
                                       void *results, int rows)
{
    struct ir *ir = ir_create(arena, "operations", 1);
    struct table_kernel kernel = {.ir = ir, .stored = stored};
    kernel.operands = host_buffer(ir, stored, IR_READ_ONLY, "operands", operands, 2 * PAIRS);
    kernel.results = host_buffer(ir, stored, IR_WRITE_ONLY, "results", results, rows * ROW);
    return kernel;
}

/* Each work-item takes one pair as scalars, and the first few take a vector of pairs as well. */
static void begin_pairs(struct table_kernel *kernel, enum ir_kind kind, int lanes)
{
    struct ir *ir = kernel->ir;
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, IR_I32), lanes);
    const ir_value second = ir_with(ir, IR_ADD, first, PAIRS);
    ir_if(ir, ir_with(ir, IR_LESS, first, PAIRS));
    kernel->a = ir_convert(ir, ir_load(ir, kernel->operands, first, lanes, IR_ALIGNED), kind);
    kernel->b = ir_convert(ir, ir_load(ir, kernel->operands, second, lanes, IR_ALIGNED), kind);
    kernel->place = lanes == 1 ? first : second;
}

static void store_row(const struct table_kernel *kernel, int row, ir_value value)
{
    struct ir *ir = kernel->ir;
    const ir_value place = ir_with(ir, IR_ADD, kernel->place, row * ROW);
    ir_store(ir, kernel->results, place, ir_convert(ir, value, kernel->stored), IR_ALIGNED);
}

/* ---- Integers and bools ---- */

enum {
    ROW_SELECT = IR_FMA,
    ROW_FIRST_CONVERSION,
    INTEGER_ROWS = ROW_FIRST_CONVERSION + IR_U64 + 1,
};

static ir_value integer_row(struct ir *ir, int row, ir_value a, ir_value b)
{
    const enum ir_kind kind = ir_type_of(ir, a).kind;
    if (row >= ROW_FIRST_CONVERSION)
        return ir_convert(ir, a, row - ROW_FIRST_CONVERSION);
    if (row == ROW_SELECT)
        return ir_select(ir, ir_less(ir, a, b), b, ir_unary(ir, IR_NOT, a));

    const bool orders =
        ir_opcodes[row].traits & TRAIT_COMPARES || row == IR_MINIMUM || row == IR_MAXIMUM;
    if (!orders && !ir_opcodes[row].spellings[ir_kinds[kind].family].opencl_c)
        return a;
    /* Stay clear of what is undefined: a zero divisor, and signed overflow. */
    if (row == IR_DIVIDE || row == IR_REMAINDER)
        b = ir_with(ir, IR_ADD, ir_with(ir, IR_AND, b, 15), 2);
    if (ir_kinds[kind].family == FAMILY_SIGNED && (row <= IR_MULTIPLY || row == IR_NEGATE)) {
        a = ir_with(ir, IR_SHIFT_RIGHT, a, 4);
        b = ir_with(ir, IR_REMAINDER, b, 9);
    }
    return ir_opcodes[row].arity == 1 ? ir_unary(ir, row, a) : ir_binary(ir, row, a, b);
}

ARENA_TEST(integer_operations_agree_with_folding)
{
    const enum ir_kind kind = number;
    const uint64_t top = (uint64_t)1 << (8 * ir_kinds[kind].bytes - 1);
    const uint64_t values[VALUES] = {0, 1, 5, 67, top - 1, top, 0x9e3779b97f4a7c15, UINT64_MAX};
    uint64_t operands[2][PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        operands[0][i] = values[i / VALUES];
        operands[1][i] = values[i % VALUES];
    }
    static int64_t results[INTEGER_ROWS][ROW];
    struct table_kernel kernel = begin_table(arena, IR_I64, operands, results, INTEGER_ROWS);
    for (int pass = 0; pass < 2; pass++) {
        begin_pairs(&kernel, kind, pass == 0 ? 1 : vector_lanes(kind));
        for (int row = 0; row < INTEGER_ROWS; row++)
            store_row(&kernel, row, integer_row(kernel.ir, row, kernel.a, kernel.b));
        ir_end(kernel.ir);
    }
    run_kernel(kernel.ir, PAIRS);

    struct ir *ir = ir_create(arena, "folding", 1);
    for (int i = 0; i < ROW; i++) {
        const ir_value a = ir_integer(ir, kind, (int64_t)operands[0][i % PAIRS]);
        const ir_value b = ir_integer(ir, kind, (int64_t)operands[1][i % PAIRS]);
        for (int row = 0; row < INTEGER_ROWS; row++) {
            int64_t expected = 0;
            if (!ir_is_constant(ir, integer_row(ir, row, a, b), &expected) ||
                results[row][i] != expected)
                ck_abort_msg("%s row %d, case %d: %" PRId64 ", not %" PRId64, ir_kinds[kind].name,
                             row, i, results[row][i], expected);
        }
    }
}

/* ---- Floats ---- */

static double reciprocal_root(double x)
{
    return 1 / sqrt(x);
}

static double (*const unary_functions[IR_OP_COUNT])(double) = {
    [IR_FABS] = fabs,   [IR_FLOOR] = floor,   [IR_CEIL] = ceil,     [IR_TRUNC] = trunc,
    [IR_RINT] = rint,   [IR_SQRT] = sqrt,     [IR_CBRT] = cbrt,     [IR_RSQRT] = reciprocal_root,
    [IR_EXP] = exp,     [IR_EXP2] = exp2,     [IR_EXPM1] = expm1,   [IR_LOG] = log,
    [IR_LOG2] = log2,   [IR_LOG10] = log10,   [IR_LOG1P] = log1p,   [IR_SIN] = sin,
    [IR_COS] = cos,     [IR_TAN] = tan,       [IR_ASIN] = asin,     [IR_ACOS] = acos,
    [IR_ATAN] = atan,   [IR_SINH] = sinh,     [IR_COSH] = cosh,     [IR_TANH] = tanh,
    [IR_ASINH] = asinh, [IR_ACOSH] = acosh,   [IR_ATANH] = atanh,   [IR_ERF] = erf,
    [IR_ERFC] = erfc,   [IR_LGAMMA] = lgamma, [IR_TGAMMA] = tgamma,
};

static double (*const binary_functions[IR_OP_COUNT])(double, double) = {
    [IR_MINIMUM] = fmin, [IR_MAXIMUM] = fmax, [IR_COPYSIGN] = copysign, [IR_FMOD] = fmod,
    [IR_HYPOT] = hypot,  [IR_POW] = pow,      [IR_ATAN2] = atan2,
};

static double float_answer(enum ir_op op, enum ir_kind kind, double a, double b)
{
    if (unary_functions[op])
        return unary_functions[op](a);
    if (binary_functions[op])
        return binary_functions[op](a, b);
    const double answers[IR_OP_COUNT] = {
        [IR_ADD] = a + b,
        [IR_SUBTRACT] = a - b,
        [IR_MULTIPLY] = a * b,
        [IR_DIVIDE] = a / b,
        [IR_NEGATE] = -a,
        [IR_EQUAL] = a == b,
        [IR_NOT_EQUAL] = a != b,
        [IR_LESS] = a<b, [IR_LESS_EQUAL] = a <= b, [IR_GREATER] = a> b,
        [IR_GREATER_EQUAL] = a >= b,
        [IR_FMA] = fma(a, b, a),
        [IR_NEXTAFTER] = kind == IR_F32 ? nextafterf((float)a, (float)b) : nextafter(a, b),
    };
    return answers[op];
}

static bool takes_floats(int op)
{
    return ir_opcodes[op].spellings[FAMILY_FLOAT].opencl_c != NULL;
}

static ir_value float_row(struct ir *ir, enum ir_op op, ir_value a, ir_value b)
{
    if (op == IR_FMA)
        return ir_fma(ir, a, b, a);
    return ir_opcodes[op].arity == 1 ? ir_unary(ir, op, a) : ir_binary(ir, op, a, b);
}

union floats {
    float singles[IR_OP_COUNT * ROW];
    double doubles[IR_OP_COUNT * ROW];
};

static void put(union floats *floats, enum ir_kind kind, int i, double value)
{
    if (kind == IR_F32)
        floats->singles[i] = (float)value;
    else
        floats->doubles[i] = value;
}

static double get(const union floats *floats, enum ir_kind kind, int i)
{
    return kind == IR_F32 ? floats->singles[i] : floats->doubles[i];
}

static const double reals[VALUES] = {-2.5, -0.375, 0.125, 0.75, 1.5, 2.5, 7.25, NAN};

static void check_float_row(const union floats *results, enum ir_kind kind, enum ir_op op)
{
    const double tolerance = op == IR_NEXTAFTER ? 0 : kind == IR_F32 ? 1e-5 : 1e-13;
    for (int i = 0; i < ROW; i++) {
        const double a = reals[i % PAIRS / VALUES];
        const double b = reals[i % VALUES];
        const double expected = float_answer(op, kind, a, b);
        const double found = get(results, kind, (int)op * ROW + i);
        if (isnan(expected) ? !isnan(found)
                            : !(fabs(found - expected) <= tolerance * fabs(expected)))
            ck_abort_msg("%s %s(%g, %g), case %d: %.17g, not %.17g", ir_kinds[kind].name,
                         ir_opcodes[op].name, a, b, i, found, expected);
    }
}

ARENA_TEST(float_operations_agree_with_c)
{
    const enum ir_kind kind = number;
    static union floats operands, results;
    for (int i = 0; i < PAIRS; i++) {
        put(&operands, kind, i, reals[i / VALUES]);
        put(&operands, kind, PAIRS + i, reals[i % VALUES]);
    }
    struct table_kernel kernel = begin_table(arena, kind, &operands, &results, IR_OP_COUNT);
    for (int pass = 0; pass < 2; pass++) {
        begin_pairs(&kernel, kind, pass == 0 ? 1 : vector_lanes(kind));
        for (int op = 0; op < IR_OP_COUNT; op++) {
            if (takes_floats(op))
                store_row(&kernel, op, float_row(kernel.ir, op, kernel.a, kernel.b));
        }
        ir_end(kernel.ir);
    }
    run_kernel(kernel.ir, PAIRS);
    for (int op = 0; op < IR_OP_COUNT; op++) {
        if (takes_floats(op))
            check_float_row(&results, kind, op);
    }
}

/* To an integer kind and back, by way of the widest float. */
ARENA_TEST(floats_convert_to_and_from_every_kind)
{
    float operands[2][PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        operands[0][i] = (float)i * 3.75F - 120;
        operands[1][i] = (float)i * 3.75F;
    }
    static float results[IR_U64 + 1][ROW];
    struct table_kernel kernel = begin_table(arena, IR_F32, operands, results, IR_U64 + 1);
    struct ir *ir = kernel.ir;
    const enum ir_kind widest = is_available(IR_F64) ? IR_F64 : IR_F32;
    for (int lanes = 1; lanes <= 8; lanes += 7) {
        begin_pairs(&kernel, widest, lanes);
        for (enum ir_kind kind = IR_BOOL; kind <= IR_U64; kind++)
            store_row(&kernel, kind, ir_convert(ir, kind >= IR_U8 ? kernel.b : kernel.a, kind));
        ir_end(ir);
    }
    run_kernel(ir, PAIRS);
    for (enum ir_kind kind = IR_BOOL; kind <= IR_U64; kind++) {
        for (int i = 0; i < ROW; i++) {
            const float value = operands[kind >= IR_U8][i % PAIRS];
            ck_assert_float_eq(results[kind][i], kind == IR_BOOL ? value != 0 : truncf(value));
        }
    }
}

/* ---- Constants ---- */

/* Each constant is stored as the bits that the device gave it. */
ARENA_TEST(constants_are_exact)
{
    static const double values[] = {0.0,
                                    -0.0,
                                    0.1,
                                    -1.0 / 3,
                                    16777216,
                                    1e10,
                                    12345678901,
                                    1e-5,
                                    0x1p-126,
                                    0x1p-149,
                                    0x1p-1074,
                                    0x1.fffffep127,
                                    0x1.fffffffffffffp1023,
                                    INFINITY,
                                    -INFINITY,
                                    NAN,
                                    -NAN};
    static const int64_t integers[] = {-1, -128, 65535, INT32_MIN, INT32_MAX, INT64_MIN, INT64_MAX};
    static int64_t results[2 * COUNT_OF(values) + 8 * COUNT_OF(integers)];
    int64_t expected[COUNT_OF(results)];
    struct ir *ir = ir_create(arena, "constants", 1);
    const ir_value out = host_buffer(ir, IR_I64, IR_WRITE_ONLY, "out", results, COUNT_OF(results));
    int count = 0;
    for (enum ir_kind kind = IR_I8; kind <= IR_F64; kind++) {
        const size_t cases = kind <= IR_U64 ? COUNT_OF(integers) : COUNT_OF(values);
        for (size_t i = 0; i < cases && is_available(kind); i++) {
            const ir_value constant =
                kind <= IR_U64 ? ir_integer(ir, kind, integers[i]) : ir_float(ir, kind, values[i]);
            expected[count] = (int64_t)instruction_at(ir, constant)->bits;
            /* A variable keeps the builder from folding what follows. */
            ir_value bits = ir_read(ir, ir_variable(ir, "constant", constant));
            if (kind > IR_U64)
                bits = ir_bitcast(ir, bits, kind == IR_F32 ? IR_U32 : IR_U64);
            ir_store(ir, out, ir_integer(ir, IR_I32, count++), ir_convert(ir, bits, IR_I64), 0);
        }
    }
    run_kernel(ir, 1);
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(results[i], expected[i]);
}

/* (1 + 2^-12)^2 - 1 keeps its 2^-24 only if the product is not rounded. */
ARENA_TEST(only_fma_is_fused)
{
    float data[] = {1 + 0x1p-12F, -1};
    struct ir *ir = ir_create(arena, "contraction", 1);
    const ir_value memory = host_buffer(ir, IR_F32, IR_READ_WRITE, "data", data, 2);
    const ir_value first = ir_integer(ir, IR_I32, 0);
    const ir_value second = ir_integer(ir, IR_I32, 1);
    const ir_value x = ir_load(ir, memory, first, 1, 0);
    const ir_value y = ir_load(ir, memory, second, 1, 0);
    ir_store(ir, memory, first, ir_add(ir, ir_multiply(ir, x, x), y), 0);
    ir_store(ir, memory, second, ir_fma(ir, x, x, y), 0);
    run_kernel(ir, 1);
    ck_assert_float_eq(data[0], 0x1p-11F);
    ck_assert_float_eq(data[1], 0x1p-11F + 0x1p-24F);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("IR operations");
    TCase *tests = test_case(suite, "operations");
    const kiln_device_info *device = kiln_get_device_info(NULL);
    const enum ir_kind widest = device && device->has_float64 ? IR_F64 : IR_F32;
    tcase_add_loop_test(tests, integer_operations_agree_with_folding, IR_BOOL, IR_U64 + 1);
    tcase_add_loop_test(tests, float_operations_agree_with_c, IR_F32, widest + 1);
    tcase_add_test(tests, floats_convert_to_and_from_every_kind);
    tcase_add_test(tests, constants_are_exact);
    tcase_add_test(tests, only_fma_is_fused);
    return suite;
}
