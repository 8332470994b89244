#include "kernels/element.h"

#include "kernels/maths/half.h"
#include "support/integers.h"

#include <kiln/elementwise.h>

#include <math.h>

static const enum ir_kind memory_kinds[DTYPE_COUNT] = {
    [KILN_BOOL] = IR_U8,     [KILN_INT8] = IR_I8,     [KILN_INT16] = IR_I16,
    [KILN_INT32] = IR_I32,   [KILN_INT64] = IR_I64,   [KILN_UINT8] = IR_U8,
    [KILN_UINT16] = IR_U16,  [KILN_UINT32] = IR_U32,  [KILN_UINT64] = IR_U64,
    [KILN_FLOAT16] = IR_F16, [KILN_FLOAT32] = IR_F32, [KILN_FLOAT64] = IR_F64,
};

enum ir_kind element_memory_kind(kiln_dtype dtype)
{
    return memory_kinds[dtypes[dtype].part];
}

static enum ir_kind local_kind(kiln_dtype dtype)
{
    return dtype == KILN_FLOAT16 ? IR_F32 : element_memory_kind(dtype);
}

enum ir_kind element_value_kind(kiln_dtype dtype)
{
    return dtype == KILN_BOOL ? IR_BOOL : local_kind(dtype);
}

static int part_count(kiln_dtype dtype)
{
    return dtype_is_complex(dtype) ? 2 : 1;
}

int element_lanes(const struct ir *ir, struct element value)
{
    const int lanes = ir_type_of(ir, value.real).lanes;
    return value.imaginary ? (int)larger(lanes, ir_type_of(ir, value.imaginary).lanes) : lanes;
}

/* ---- Values ---- */

/* Clamped, so that an infinity stands for the type's limit. */
static int64_t integer_constant(kiln_dtype dtype, double value)
{
    const kiln_integer_info limits = kiln_iinfo(dtype);
    if (value >= (double)limits.max)
        return (int64_t)limits.max;
    if (value <= (double)limits.min)
        return limits.min;
    if (isnan(value))
        return 0;
    return value < 0 ? (int64_t)value : (int64_t)(uint64_t)value;
}

struct element element_constant(struct ir *ir, kiln_dtype dtype, double value)
{
    const enum ir_kind kind = element_value_kind(dtype);
    struct element constant = {.dtype = dtype};
    if (dtype == KILN_BOOL)
        constant.real = ir_integer(ir, kind, value != 0);
    else if (dtype_is_integer(dtype))
        constant.real = ir_integer(ir, kind, integer_constant(dtype, value));
    else
        constant.real = ir_float(ir, kind, dtype == KILN_FLOAT16 ? half_nearest(value) : value);
    if (dtype_is_complex(dtype))
        constant.imaginary = ir_float(ir, kind, 0);
    return constant;
}

struct element element_splat(struct ir *ir, struct element value, int lanes)
{
    value.real = ir_splat(ir, value.real, lanes);
    if (value.imaginary)
        value.imaginary = ir_splat(ir, value.imaginary, lanes);
    return value;
}

struct element element_lane(struct ir *ir, struct element value, int lane)
{
    value.real = ir_lane(ir, value.real, lane);
    if (value.imaginary)
        value.imaginary = ir_lane(ir, value.imaginary, lane);
    return value;
}

struct element element_vector(struct ir *ir, const struct element *scalars, int lanes)
{
    ir_value reals[IR_MAX_LANES] = {0};
    ir_value imaginaries[IR_MAX_LANES] = {0};
    for (int lane = 0; lane < lanes; lane++) {
        reals[lane] = scalars[lane].real;
        imaginaries[lane] = scalars[lane].imaginary;
    }
    struct element vector = {scalars[0].dtype, ir_vector(ir, reals, lanes), 0};
    if (scalars[0].imaginary)
        vector.imaginary = ir_vector(ir, imaginaries, lanes);
    return vector;
}

struct element element_shuffle(struct ir *ir, struct element a, struct element b, const int *picks,
                               int lanes)
{
    const int source_lanes = (int)larger(element_lanes(ir, a), element_lanes(ir, b));
    a = element_splat(ir, a, source_lanes);
    b = element_splat(ir, b, source_lanes);
    a.real = ir_shuffle(ir, a.real, b.real, picks, lanes);
    if (a.imaginary)
        a.imaginary = ir_shuffle(ir, a.imaginary, b.imaginary, picks, lanes);
    return a;
}

struct element element_select(struct ir *ir, ir_value condition, struct element if_true,
                              struct element if_false)
{
    struct element chosen = {.dtype = if_true.dtype};
    chosen.real = ir_select(ir, condition, if_true.real, if_false.real);
    if (if_true.imaginary)
        chosen.imaginary = ir_select(ir, condition, if_true.imaginary, if_false.imaginary);
    return chosen;
}

/* Interleaving the first half of the vectors with the second, once for each bit, does it. */
void element_interleave(struct ir *ir, struct element *vectors, int count)
{
    const int lanes = element_lanes(ir, vectors[0]);
    int picks[2][IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        picks[0][lane] = lane / 2 + (lane % 2) * lanes;
        picks[1][lane] = picks[0][lane] + lanes / 2;
    }
    for (int width = 1; width < count; width *= 2) {
        struct element mixed[IR_MAX_LANES];
        for (int i = 0; i < count; i++)
            mixed[i] = element_shuffle(ir, vectors[i / 2], vectors[i / 2 + count / 2], picks[i % 2],
                                       lanes);
        for (int i = 0; i < count; i++)
            vectors[i] = mixed[i];
    }
}

/* ---- Memory ---- */

ir_value element_local_array(struct ir *ir, kiln_dtype dtype, int count, const char *name)
{
    return ir_local_array(ir, local_kind(dtype), count * part_count(dtype), name);
}

int element_local_bytes(kiln_dtype dtype)
{
    return ir_kind_bytes(local_kind(dtype)) * part_count(dtype);
}

/* The parts of n complex numbers are two vectors of n lanes in memory, each half real. */
static struct element load_complex(struct ir *ir, kiln_dtype dtype, ir_value memory, ir_value index,
                                   int lanes, unsigned flags)
{
    const ir_value start = ir_with(ir, IR_MULTIPLY, index, 2);
    const ir_value first = ir_load(ir, memory, start, lanes, flags);
    const ir_value second = ir_load(ir, memory, ir_with(ir, IR_ADD, start, lanes), lanes, flags);
    if (lanes == 1)
        return (struct element){dtype, first, second};

    int evens[IR_MAX_LANES];
    int odds[IR_MAX_LANES];
    for (int lane = 0; lane < lanes; lane++) {
        evens[lane] = 2 * lane;
        odds[lane] = 2 * lane + 1;
    }
    const ir_value real = ir_shuffle(ir, first, second, evens, lanes);
    return (struct element){dtype, real, ir_shuffle(ir, first, second, odds, lanes)};
}

static void store_complex(struct ir *ir, ir_value memory, ir_value index, struct element value,
                          unsigned flags)
{
    const int lanes = element_lanes(ir, value);
    value = element_splat(ir, value, lanes);
    ir_value halves[2] = {value.real, value.imaginary};
    if (lanes > 1) {
        int picks[2 * IR_MAX_LANES];
        for (int part = 0; part < 2 * lanes; part++)
            picks[part] = part / 2 + (part % 2) * lanes;
        halves[0] = ir_shuffle(ir, value.real, value.imaginary, picks, lanes);
        halves[1] = ir_shuffle(ir, value.real, value.imaginary, picks + lanes, lanes);
    }
    const ir_value start = ir_with(ir, IR_MULTIPLY, index, 2);
    ir_store(ir, memory, start, halves[0], flags);
    ir_store(ir, memory, ir_with(ir, IR_ADD, start, lanes), halves[1], flags);
}

struct element element_load(struct ir *ir, kiln_dtype dtype, ir_value memory, ir_value index,
                            int lanes, unsigned flags)
{
    if (dtype_is_complex(dtype))
        return load_complex(ir, dtype, memory, index, lanes, flags);
    const ir_value loaded = ir_load(ir, memory, index, lanes, flags);
    return (struct element){dtype, dtype == KILN_BOOL ? ir_convert(ir, loaded, IR_BOOL) : loaded,
                            0};
}

void element_store(struct ir *ir, ir_value memory, ir_value index, struct element value,
                   unsigned flags)
{
    if (dtype_is_complex(value.dtype))
        store_complex(ir, memory, index, value, flags);
    else if (value.dtype == KILN_BOOL)
        ir_store(ir, memory, index, ir_convert(ir, value.real, IR_U8), flags);
    else
        ir_store(ir, memory, index, value.real, flags);
}

/* ---- Variables ---- */

struct element element_variable(struct ir *ir, const char *name, struct element initial)
{
    initial = element_splat(ir, initial, element_lanes(ir, initial));
    struct element variable = {initial.dtype, ir_variable(ir, name, initial.real), 0};
    if (initial.imaginary) {
        const char *imaginary_name = arena_format(ir_arena(ir), "%s_imaginary", name);
        variable.imaginary = ir_variable(ir, imaginary_name, initial.imaginary);
    }
    return variable;
}

struct element element_read(struct ir *ir, struct element variable)
{
    struct element value = {variable.dtype, ir_read(ir, variable.real), 0};
    if (variable.imaginary)
        value.imaginary = ir_read(ir, variable.imaginary);
    return value;
}

void element_assign(struct ir *ir, struct element variable, struct element value)
{
    ir_assign(ir, variable.real, value.real);
    if (variable.imaginary)
        ir_assign(ir, variable.imaginary, value.imaginary);
}
