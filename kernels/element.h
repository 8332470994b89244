/* Array elements as IR values.
 *
 * A bool is an IR_BOOL, and one byte in memory. A float16 is an IR_F32 that holds a value which
 * float16 can. A complex number is two values, and two adjacent parts in memory. Any of them may
 * have several lanes; a scalar stands for the same value in every lane.
 */
#ifndef KERNELS_ELEMENT_H
#define KERNELS_ELEMENT_H

#include "codegen/ir.h"
#include "support/dtype.h"
#include "support/target.h"

struct element {
    kiln_dtype dtype;
    ir_value real;
    ir_value imaginary; /* 0 unless complex */
};

/* The kind of an element's parts as values, and as they lie in global memory. */
enum ir_kind element_value_kind(kiln_dtype dtype);
enum ir_kind element_memory_kind(kiln_dtype dtype);

int element_lanes(const struct ir *ir, struct element value);

/* For an integer type the value is clamped, so that an infinity stands for the type's limit. */
struct element element_constant(struct ir *ir, kiln_dtype dtype, double value);
struct element element_splat(struct ir *ir, struct element value, int lanes);
struct element element_lane(struct ir *ir, struct element value, int lane);
struct element element_vector(struct ir *ir, const struct element *scalars, int lanes);
/* As ir_shuffle(). With one source, pass it twice. */
struct element element_shuffle(struct ir *ir, struct element a, struct element b, const int *picks,
                               int lanes);
/* Rearranges a power of two of vectors, at most as many as their lanes, so that every first lane
 * comes first, then every second. A square of them is transposed. */
void element_interleave(struct ir *ir, struct element *vectors, int count);
struct element element_select(struct ir *ir, ir_value condition, struct element if_true,
                              struct element if_false);

/* Local memory for `count` elements, for element_load() and element_store(). */
ir_value element_local_array(struct ir *ir, kiln_dtype dtype, int count, const char *name);
/* The bytes of local memory that each of those elements takes. */
int element_local_bytes(kiln_dtype dtype);
/* `memory` is such an array or a buffer of element_memory_kind(). `index` counts elements. */
struct element element_load(struct ir *ir, kiln_dtype dtype, ir_value memory, ir_value index,
                            int lanes, unsigned flags);
void element_store(struct ir *ir, ir_value memory, ir_value index, struct element value,
                   unsigned flags);

/* A mutable element: its parts are IR variables. */
struct element element_variable(struct ir *ir, const char *name, struct element initial);
struct element element_read(struct ir *ir, struct element variable);
void element_assign(struct ir *ir, struct element variable, struct element value);

/* As NumPy's astype, with what C leaves undefined defined. */
struct element element_convert(struct ir *ir, const struct target *target, struct element value,
                               kiln_dtype dtype);
/* The same bits as another type of the same size. Neither is bool. */
struct element element_bitcast(struct ir *ir, const struct target *target, struct element value,
                               kiln_dtype dtype);

#endif
