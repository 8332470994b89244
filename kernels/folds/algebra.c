/* What each fold does to two partials. */
#include "kernels/folds/partial.h"

#include "kernels/folds/exponentials.h"
#include "kernels/operations.h"
#include "kernels/packed.h"
#include "support/integers.h"

#include <math.h>

static bool seeks_least(const struct folder *folder)
{
    return folder->fold == FOLD_MINIMUM || folder->fold == FOLD_ARGMIN;
}

bool fold_is_arithmetic(const struct folder *folder)
{
    return folder->fold == FOLD_SUM || folder->fold == FOLD_PRODUCT;
}

bool fold_finds_position(const struct folder *folder)
{
    return fold_gives_position(folder->fold);
}

/* float16 is rounded once, at the end. */
static kiln_dtype working_dtype(const struct folder *folder)
{
    return dtype_unrounded(folder->dtype);
}

bool fold_is_one_byte(const struct folder *folder)
{
    return (folder->dtype == KILN_INT8 || folder->dtype == KILN_UINT8) && fold_words(folder) == 1;
}

int fold_words(const struct folder *folder)
{
    const int value_words = (int)divide_up(dtypes[folder->dtype].bytes, 4);
    if (fold_finds_position(folder))
        return value_words + ir_kind_bytes(folder->job->index_kind) / 4;
    return folder->fold == FOLD_EXPONENTIALS ? 2 * value_words : value_words + folder->segmented;
}

static struct element value_of(const struct folder *folder, struct partial partial)
{
    return (struct element){working_dtype(folder), partial.parts[PART_REAL],
                            partial.parts[PART_IMAGINARY]};
}

static struct partial partial_of(struct element value, ir_value tag)
{
    return (struct partial){
        {[PART_REAL] = value.real, [PART_IMAGINARY] = value.imaginary, [PART_TAG] = tag}};
}

/* ---- Into and out of partials ---- */

/* The value that every other one beats, for a minimum or a maximum. */
static ir_value worst_value(struct ir *ir, const struct folder *folder)
{
    const enum ir_kind kind = element_value_kind(folder->dtype);
    const bool greatest = seeks_least(folder);
    const struct dtype_info *type = &dtypes[folder->dtype];
    if (type->kind >= KIND_FLOAT)
        return ir_float(ir, kind, greatest ? INFINITY : -INFINITY);
    if (type->kind == KIND_BOOL)
        return ir_integer(ir, kind, greatest);
    if (type->kind == KIND_UNSIGNED)
        return ir_integer(ir, kind, greatest ? -1 : 0);
    const int64_t largest = INT64_MAX >> (64 - 8 * type->bytes);
    return ir_integer(ir, kind, greatest ? largest : -largest - 1);
}

static struct element identity_value(struct ir *ir, const struct folder *folder)
{
    const kiln_dtype dtype = working_dtype(folder);
    if (folder->fold == FOLD_PRODUCT)
        return element_constant(ir, dtype, 1);
    /* As in NumPy, a running sum of negative zeros is negative, and their sum is not. */
    if (folder->fold == FOLD_SUM && !(folder->is_scan && dtype_is_inexact(dtype)))
        return element_constant(ir, dtype, 0);
    const ir_value part = folder->fold == FOLD_SUM ? ir_float(ir, element_value_kind(dtype), -0.0)
                                                   : worst_value(ir, folder);
    return (struct element){dtype, part, dtype_is_complex(dtype) ? part : 0};
}

struct partial fold_identity(struct ir *ir, const struct folder *folder, int lanes)
{
    if (folder->fold == FOLD_EXPONENTIALS)
        return exponentials_identity(ir, folder, lanes);
    /* Position 0 is right: the identity wins a tie only if every element equals it. */
    const ir_value tag = ir_integer(ir, folder->segmented ? IR_BOOL : folder->job->index_kind, 0);
    return fold_element(ir, folder, element_splat(ir, identity_value(ir, folder), lanes), tag);
}

struct partial fold_element(struct ir *ir, const struct folder *folder, struct element value,
                            ir_value tag)
{
    if (folder->fold == FOLD_EXPONENTIALS)
        return exponentials_of_one(ir, value.real);
    if (!folder->segmented && !fold_finds_position(folder))
        return partial_of(value, 0);
    return partial_of(value, ir_splat(ir, tag, ir_type_of(ir, value.real).lanes));
}

/* Where all candidates are constants, a CPU's compiler would choose among them in 64 bits, at twice
 * the work. A zero that it cannot know keeps them narrow. */
static struct element widened_position(struct ir *ir, const struct job *job, ir_value position)
{
    if (!job->target->is_gpu && ir_type_of(ir, position).lanes > 1)
        position = ir_add(ir, position, job_size(job, "zero", 0));
    return (struct element){KILN_INT64, ir_convert(ir, position, IR_I64), 0};
}

struct element fold_result(struct ir *ir, const struct folder *folder, struct partial partial)
{
    if (fold_finds_position(folder))
        return widened_position(ir, folder->job, partial.parts[PART_TAG]);
    if (folder->fold == FOLD_EXPONENTIALS)
        partial.parts[PART_REAL] = exponentials_total(ir, partial);
    /* A short line has met no accumulator, whose start would have settled the sign of a zero. */
    if (folder->fold == FOLD_SUM && !folder->is_scan && dtype_is_inexact(folder->dtype))
        partial = fold_combine(ir, folder, partial,
                               fold_identity(ir, folder, partial_lanes(ir, partial)));
    return element_convert(ir, folder->job->target, value_of(folder, partial), folder->dtype);
}

struct element fold_peak(const struct folder *folder, struct partial partial)
{
    return (struct element){folder->dtype, .real = partial.parts[PART_TAG]};
}

/* ---- Combining ---- */

static ir_value either(struct ir *ir, ir_value a, ir_value b)
{
    return ir_binary(ir, IR_OR, a, b);
}

static ir_value is_nan(struct ir *ir, struct element value)
{
    const ir_value real = ir_binary(ir, IR_NOT_EQUAL, value.real, value.real);
    if (!value.imaginary)
        return real;
    return either(ir, real, ir_binary(ir, IR_NOT_EQUAL, value.imaginary, value.imaginary));
}

/* Whether `b` comes strictly before `a` in the fold's order, or level with it where `tie` holds. */
static ir_value part_wins(struct ir *ir, const struct folder *folder, ir_value a, ir_value b,
                          ir_value tie)
{
    if (ir_type_of(ir, a).kind == IR_BOOL) {
        a = ir_convert(ir, a, IR_U8);
        b = ir_convert(ir, b, IR_U8);
    }
    const ir_value better = ir_binary(ir, seeks_least(folder) ? IR_LESS : IR_GREATER, b, a);
    return either(ir, better, ir_and(ir, ir_binary(ir, IR_EQUAL, a, b), tie));
}

/* Of two real floats that come in order. It relies on a comparison with a NaN failing. */
static ir_value later_float_wins(struct ir *ir, const struct folder *folder, ir_value a, ir_value b)
{
    const enum ir_op stays = seeks_least(folder) ? IR_LESS_EQUAL : IR_GREATER_EQUAL;
    return ir_and(ir, ir_unary(ir, IR_NOT, ir_binary(ir, stays, a, b)),
                  ir_binary(ir, IR_EQUAL, a, a));
}

/* Whether `b` is the minimum or maximum of the two. Ties go to the earlier position, or to `a`. */
static ir_value second_wins(struct ir *ir, const struct folder *folder, struct partial a,
                            struct partial b)
{
    if (folder->in_order && dtypes[folder->dtype].kind == KIND_FLOAT)
        return later_float_wins(ir, folder, a.parts[PART_REAL], b.parts[PART_REAL]);
    const ir_value tie = fold_finds_position(folder) && !folder->in_order
                             ? ir_less(ir, b.parts[PART_TAG], a.parts[PART_TAG])
                             : ir_integer(ir, IR_BOOL, false);
    ir_value wins = tie;
    if (a.parts[PART_IMAGINARY])
        wins = part_wins(ir, folder, a.parts[PART_IMAGINARY], b.parts[PART_IMAGINARY], wins);
    wins = part_wins(ir, folder, a.parts[PART_REAL], b.parts[PART_REAL], wins);
    if (!dtype_is_inexact(folder->dtype))
        return wins;
    const ir_value b_is_nan = is_nan(ir, value_of(folder, b));
    return ir_select(ir, is_nan(ir, value_of(folder, a)), ir_and(ir, b_is_nan, tie),
                     either(ir, b_is_nan, wins));
}

enum operation fold_operation(enum fold fold)
{
    static const enum operation operation_of[] = {[FOLD_SUM] = OP_ADD,
                                                  [FOLD_PRODUCT] = OP_MULTIPLY,
                                                  [FOLD_MINIMUM] = OP_MINIMUM,
                                                  [FOLD_MAXIMUM] = OP_MAXIMUM};
    return operation_of[fold];
}

static struct element combine_values(struct ir *ir, const struct folder *folder, struct partial a,
                                     struct partial b)
{
    const struct element operands[] = {value_of(folder, a), value_of(folder, b)};
    if (dtype_is_complex(folder->dtype) && !fold_is_arithmetic(folder))
        return element_select(ir, second_wins(ir, folder, a, b), operands[1], operands[0]);
    if (folder->packs_bytes && !fold_is_arithmetic(folder))
        return (struct element){
            folder->dtype, .real = packed_extreme(ir, seeks_least(folder) ? IR_MINIMUM : IR_MAXIMUM,
                                                  operands[0].real, operands[1].real)};
    return operation_emit(ir, folder->job->target, fold_operation(folder->fold), operands,
                          working_dtype(folder));
}

struct partial fold_combine(struct ir *ir, const struct folder *folder, struct partial earlier,
                            struct partial later)
{
    if (!earlier.parts[PART_REAL])
        return later;
    if (!later.parts[PART_REAL])
        return earlier;
    if (fold_finds_position(folder))
        return partial_select(ir, second_wins(ir, folder, earlier, later), later, earlier);
    if (folder->fold == FOLD_EXPONENTIALS) {
        exponentials_align(ir, folder, &earlier, &later);
        earlier.parts[PART_REAL] = ir_add(ir, earlier.parts[PART_REAL], later.parts[PART_REAL]);
        return earlier;
    }
    const struct element both = combine_values(ir, folder, earlier, later);
    if (!folder->segmented)
        return partial_of(both, 0);
    const ir_value head = later.parts[PART_TAG];
    return partial_of(element_select(ir, head, value_of(folder, later), both),
                      either(ir, earlier.parts[PART_TAG], head));
}

struct element fold_pair(const struct job *job, enum fold fold, struct element earlier,
                         struct element later)
{
    const struct folder folder = {.job = job, .fold = fold, .dtype = earlier.dtype};
    struct element both =
        combine_values(job->ir, &folder, partial_of(earlier, 0), partial_of(later, 0));
    both.dtype = earlier.dtype;
    return both;
}

/* ---- Batches of small integers ---- */

/* A GPU's registers have 32 bits anyway. */
struct folder folder_for_batch(const struct folder *folder, int small_bytes, int64_t count)
{
    struct folder narrow = *folder;
    if (small_bytes == 0 || folder->fold != FOLD_SUM || dtypes[folder->dtype].bytes < 8)
        return narrow;
    const int64_t bound = count << 8 * small_bytes;
    if (bound <= INT16_MAX + 1 && !folder->job->target->is_gpu && !folder->is_scan)
        narrow.dtype = KILN_INT16;
    else if (bound <= INT32_MAX + 1L)
        narrow.dtype = KILN_INT32;
    return narrow;
}

struct element fold_narrowed(struct ir *ir, const struct folder *for_batch, struct element value)
{
    if (value.dtype == for_batch->dtype)
        return value;
    return element_convert(ir, for_batch->job->target, value, for_batch->dtype);
}

struct partial fold_widened(struct ir *ir, const struct folder *folder, struct partial partial)
{
    ir_value *sum = &partial.parts[PART_REAL];
    if (*sum)
        *sum = ir_convert(ir, *sum, element_value_kind(folder->dtype));
    return partial;
}

/* ---- Packed bytes ---- */

struct partial fold_sent(struct ir *ir, const struct folder *folder, struct partial partial)
{
    if (folder->packs_bytes)
        partial.parts[PART_REAL] = ir_bitcast(ir, partial.parts[PART_REAL], IR_U32);
    return partial;
}

struct partial fold_received(struct ir *ir, const struct folder *folder, struct partial sent)
{
    if (folder->packs_bytes)
        sent.parts[PART_REAL] =
            ir_bitcast(ir, sent.parts[PART_REAL], element_value_kind(folder->dtype));
    return sent;
}

/* ---- Accumulators: Kahan's summation ---- */

static bool is_compensated(const struct folder *folder)
{
    return folder->fold == FOLD_EXPONENTIALS ||
           (folder->fold == FOLD_SUM && dtype_is_inexact(folder->dtype) && !folder->is_brief);
}

struct partial fold_accumulator(struct ir *ir, const struct folder *folder, struct partial start)
{
    if (!is_compensated(folder))
        return start;
    const struct partial zero = fold_identity(ir, folder, partial_lanes(ir, start));
    start.parts[PART_REAL_ERROR] = zero.parts[PART_REAL];
    start.parts[PART_IMAGINARY_ERROR] = zero.parts[PART_IMAGINARY];
    return start;
}

static void add_compensated(struct ir *ir, ir_value *sum, ir_value *error, ir_value value)
{
    const enum ir_kind kind = ir_type_of(ir, value).kind;
    const ir_value addend = ir_add(ir, value, *error);
    const ir_value next = ir_add(ir, *sum, addend);
    const ir_value lost = ir_subtract(ir, addend, ir_subtract(ir, next, *sum));
    /* What an infinite sum has lost comes out as NaN, which must not be fed back. */
    const ir_value finite = ir_less(ir, ir_unary(ir, IR_FABS, next), ir_float(ir, kind, INFINITY));
    *error = ir_select(ir, finite, lost, ir_float(ir, kind, 0));
    *sum = next;
}

struct partial fold_accumulate(struct ir *ir, const struct folder *folder,
                               struct partial accumulator, struct partial later)
{
    if (!is_compensated(folder))
        return fold_combine(ir, folder, accumulator, later);
    if (folder->fold == FOLD_EXPONENTIALS)
        exponentials_align(ir, folder, &accumulator, &later);
    ir_value *parts = accumulator.parts;
    add_compensated(ir, &parts[PART_REAL], &parts[PART_REAL_ERROR], later.parts[PART_REAL]);
    if (parts[PART_IMAGINARY])
        add_compensated(ir, &parts[PART_IMAGINARY], &parts[PART_IMAGINARY_ERROR],
                        later.parts[PART_IMAGINARY]);
    if (!folder->segmented)
        return accumulator;
    return partial_select(ir, later.parts[PART_TAG], fold_accumulator(ir, folder, later),
                          accumulator);
}

struct partial fold_total(struct partial accumulator)
{
    accumulator.parts[PART_REAL_ERROR] = 0;
    accumulator.parts[PART_IMAGINARY_ERROR] = 0;
    return accumulator;
}

/* ---- Across lanes ---- */

static struct partial take_lanes(struct ir *ir, struct partial a, struct partial b, int first,
                                 int lanes)
{
    for (int part = 0; part < PART_COUNT; part++)
        if (a.parts[part])
            a.parts[part] = ir_take_lanes(ir, a.parts[part], b.parts[part], first, lanes);
    return a;
}

struct partial fold_lanes(struct ir *ir, const struct folder *folder, struct partial partial)
{
    const struct partial none = {0};
    for (int half = partial_lanes(ir, partial) / 2; half >= 1; half /= 2) {
        const struct partial low = take_lanes(ir, partial, none, 0, half);
        const struct partial high = take_lanes(ir, partial, none, half, half);
        partial = fold_combine(ir, folder, low, high);
    }
    return partial;
}

bool fold_packs_positions(const struct folder *folder)
{
    return fold_finds_position(folder) && !dtype_is_inexact(folder->dtype) &&
           dtypes[folder->dtype].bytes <= 2;
}

/* A small integer and its number fit in one key, whose extreme is the best of both. */
struct partial fold_best_packed(struct ir *ir, const struct folder *folder, const ir_value *values,
                                int count)
{
    const int flip = seeks_least(folder) ? 0 : UINT8_MAX;
    enum ir_kind kind = IR_I32;
    if (!folder->job->target->is_gpu && dtypes[folder->dtype].bytes == 1)
        kind = folder->dtype == KILN_INT8 ? IR_I16 : IR_U16;
    ir_value best = 0;
    for (int number = 0; number < count; number++) {
        const ir_value value = ir_convert(ir, values[number], kind);
        const ir_value key =
            ir_with(ir, IR_ADD, ir_with(ir, IR_MULTIPLY, value, UINT8_MAX + 1), number ^ flip);
        best = best ? ir_binary(ir, seeks_least(folder) ? IR_MINIMUM : IR_MAXIMUM, best, key) : key;
    }
    const ir_value value = ir_with(ir, IR_SHIFT_RIGHT, best, 8);
    const ir_value number = ir_with(ir, IR_XOR, ir_with(ir, IR_AND, best, UINT8_MAX), flip);
    return (struct partial){{[PART_REAL] = ir_convert(ir, value, ir_type_of(ir, values[0]).kind),
                             [PART_TAG] = ir_convert(ir, number, folder->job->index_kind)}};
}

struct partial fold_best_lane(struct ir *ir, const struct folder *folder, struct element values)
{
    if (fold_packs_positions(folder)) {
        ir_value lanes[IR_MAX_LANES] = {0};
        for (int lane = 0; lane < element_lanes(ir, values); lane++)
            lanes[lane] = ir_lane(ir, values.real, lane);
        return fold_best_packed(ir, folder, lanes, element_lanes(ir, values));
    }
    struct partial best = {0};
    for (int lane = 0; lane < element_lanes(ir, values); lane++) {
        const ir_value tag = ir_integer(ir, folder->job->index_kind, lane);
        best = fold_combine(ir, folder, best, partial_of(element_lane(ir, values, lane), tag));
    }
    return best;
}

/* A GPU's lanes are separate registers, so the fewest operations are the fastest. */
static struct partial scan_lane_by_lane(struct ir *ir, const struct folder *folder,
                                        struct partial partial)
{
    const int lanes = partial_lanes(ir, partial);
    ir_value scalars[PART_COUNT][IR_MAX_LANES];
    struct partial running = {0};
    for (int lane = 0; lane < lanes; lane++) {
        running = fold_combine(ir, folder, running, partial_lane(ir, partial, lane));
        for (int part = 0; part < PART_COUNT; part++)
            scalars[part][lane] = running.parts[part];
    }
    for (int part = 0; part < PART_COUNT; part++)
        if (partial.parts[part])
            partial.parts[part] = ir_vector(ir, scalars[part], lanes);
    return partial;
}

/* Combines each lane with the one so far before it. Shifting identities into a wide vector would be
 * x86's vpexpand, which on AMD's processors waits for the last vector's. */
static struct partial scan_round(struct ir *ir, const struct folder *folder, struct partial partial,
                                 int distance)
{
    const int lanes = partial_lanes(ir, partial);
    const bool is_wide = lanes > 4;
    const struct partial before = is_wide ? partial : fold_identity(ir, folder, lanes);
    const struct partial shifted = take_lanes(ir, before, partial, lanes - distance, lanes);
    const struct partial combined = fold_combine(ir, folder, shifted, partial);
    const ir_value follows = ir_with(ir, IR_GREATER_EQUAL, ir_ramp(ir, IR_I32, 1, lanes), distance);
    return is_wide ? partial_select(ir, follows, combined, partial) : combined;
}

struct partial scan_lanes(struct ir *ir, const struct folder *folder, struct partial partial)
{
    if (folder->job->target->is_gpu)
        return scan_lane_by_lane(ir, folder, partial);
    for (int distance = 1; distance < partial_lanes(ir, partial); distance *= 2)
        partial = scan_round(ir, folder, partial, distance);
    return partial;
}
