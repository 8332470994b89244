/* Real elements as unsigned integers that compare in sorting order.
 *
 * A word keeps every bit of its element, so that it can be turned back. Its key is the word with
 * the differences that sorting ignores taken out: the sign of zero, and which NaN it is.
 */
#ifndef KERNELS_SORT_KEYS_H
#define KERNELS_SORT_KEYS_H

#include "kernels/element.h"

/* IR_U32 or IR_U64: the kind of words and of keys. */
enum ir_kind sort_word_kind(kiln_dtype dtype);
/* The number of low bits in which keys can differ. */
int sort_key_bits(kiln_dtype dtype);

ir_value sort_word(struct ir *ir, struct element value);
struct element sort_word_element(struct ir *ir, kiln_dtype dtype, ir_value word);
ir_value sort_key(struct ir *ir, kiln_dtype dtype, ir_value word, bool descending);

#endif
