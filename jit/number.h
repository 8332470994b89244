/* Numbers as kernels take them. */
#ifndef JIT_NUMBER_H
#define JIT_NUMBER_H

#include "support/dtype.h"

/* Casts a number, and gives the bits of its two parts: an integer extended to 64 bits, a float64,
 * or in the low half a float32, which is also how a float16 travels. */
void number_to_bits(kiln_operand number, kiln_dtype dtype, int64_t bits[2]);
/* The value of one such floating-point part. */
double number_from_bits(int64_t bits, kiln_dtype dtype);

/* The value of a real element that has been read into the low bytes of zeroed `bits`. */
long double number_from_memory(uint64_t bits, kiln_dtype dtype);

#endif
