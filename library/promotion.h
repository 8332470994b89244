/* NumPy 2's promotion with weak numbers, for the library's own functions. Functions that return an
 * array return a new reference, as a public call does. */
#ifndef LIBRARY_PROMOTION_H
#define LIBRARY_PROMOTION_H

#include "jit/graph.h"

/* Whether it is a null or error array, or neither an array nor a number. */
bool operand_failed(kiln_operand operand);
/* The error array for an operand that failed. */
kiln_array *operand_error(kiln_operand operand);

/* The device of the first array among the operands; NULL, which stands for the current device, if
 * all are numbers. */
kiln_device *operands_device(const kiln_operand *operands, int count);
/* The type that operands, none of them failed, promote to. dtype_on_device() is the caller's. */
kiln_dtype operands_result_type(const kiln_operand *operands, int count);

/* Whether the number lies in the range of an integer type. True of any other operand or type. */
bool operand_fits(kiln_operand operand, kiln_dtype dtype);
/* The operand with this type. An array is cast. A number becomes a constant with no axes on
 * `device`; one that does not fit is an error. A failed operand gives its error. */
kiln_array *operand_as(kiln_operand operand, kiln_dtype dtype, kiln_device *device);
/* kiln_astype(), for a valid type. */
kiln_array *array_as(kiln_array *x, kiln_dtype dtype);

/* The narrowest float type that holds a bool or an integer type, as NumPy's sqrt() chooses it.
 * Float and complex types stay as they are. dtype_on_device() is the caller's. */
kiln_dtype dtype_inexact(kiln_dtype dtype);

#endif
