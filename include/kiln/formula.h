/* Formulas: array expressions in NumPy's syntax. docs/formulas.md describes the language.
 *
 *     kiln_array *y = kiln_compute("e = exp(k*x); e / sum(e)", KILN_BIND("x", x),
 *                                  KILN_BIND("k", 2));
 *
 * A formula builds the graph that the same C calls would, and evaluates nothing by itself.
 * Errors give the place: "formula, column 3: kiln_add: shapes (3, 4) and (5,) do not broadcast".
 */
#ifndef KILN_FORMULA_H
#define KILN_FORMULA_H

#include <kiln/core.h>

/* The longest formula. */
#define KILN_MAX_FORMULA_BYTES (4 << 20)

KILN_BEGIN_DECLARATIONS

/* A parsed formula. It never changes, so threads may share it. */
typedef struct kiln_formula kiln_formula;

/* An input: an array, or a number, which stays weak. The formula never changes it. */
typedef struct kiln_binding {
    const char *name;
    kiln_operand value;
} kiln_binding;

/* Inputs that the formula does not use are allowed. Of two with one name, the last counts. */
typedef struct kiln_bindings {
    size_t count;
    const kiln_binding *items;
} kiln_bindings;

KILN_API kiln_binding kiln_bind(const char *name, kiln_operand value);
KILN_API kiln_bindings kiln_bindings_of(size_t count, const kiln_binding *items);

#define KILN_BIND(name, value) kiln_bind(name, KILN_OPERAND(value))
/* Up to 32 of KILN_BIND(). For more, see kiln_bindings_of(). */
#define KILN_BINDINGS(...)                                                                         \
    kiln_bindings_of(KILN_COUNT_(__VA_ARGS__), KILN_ITEMS_(kiln_binding, __VA_ARGS__))

/* Parses and applies a formula that has one result. */
KILN_API kiln_array *kiln_compute(const char *text, kiln_bindings inputs);
#define kiln_compute(text, ...) kiln_compute(text, KILN_BINDINGS(__VA_ARGS__))

/* Checks the syntax. Names are looked up when the formula is applied. `*formula` is NULL after a
 * failure. */
KILN_API kiln_status kiln_formula_parse(const char *text, kiln_formula **formula);
/* NULL is allowed. */
KILN_API void kiln_formula_free(kiln_formula *formula);

/* Builds the formula's results, which are owned as those of any call are. `*count` says how much
 * room `results` has, and becomes the number of results. Too little room is KILN_ERROR_ARGUMENT,
 * and `*count` is then the room needed; after any other failure it is 0. */
KILN_API kiln_status kiln_formula_apply(const kiln_formula *formula, kiln_bindings inputs,
                                        kiln_array **results, size_t *count);

/* Reads a number as a formula would write it: "-3", "1e-5", "2+1j", "True", "-inf". */
KILN_API kiln_status kiln_parse_number(const char *text, kiln_operand *number);

KILN_END_DECLARATIONS

#endif
