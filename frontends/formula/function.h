/* The functions that formulas can call.
 *
 * Each is one row: its names, its parameters, an adapter, and the library function that the adapter
 * calls. An adapter asks for arguments by name, so one serves a family whose signatures differ.
 * The rows lie in functions/, in a file for each topic, and names.c joins them into one table.
 */
#ifndef FRONTENDS_FORMULA_FUNCTION_H
#define FRONTENDS_FORMULA_FUNCTION_H

#include "frontends/formula/value.h"

enum {
    MAX_PARAMETERS = 10
};

struct call;

struct function {
    const char *name;
    const char *other_name; /* NumPy's, where the standard's differs */
    /* As in Python, with no defaults written: "x, axis=, *, correction|ddof=". A bar joins two
     * spellings. "*arrays" takes all positional arguments. "out=" holds a place, and is refused. */
    const char *signature;
    struct value (*adapter)(struct call *call);
    union {
        kiln_array *(*unary)(kiln_array *);
        kiln_array *(*binary)(kiln_operand, kiln_operand);
        kiln_array *(*product)(kiln_array *, kiln_array *);
        kiln_array *(*create)(kiln_list, const kiln_create_options *);
        kiln_array *(*like)(kiln_array *, const kiln_create_options *);
        kiln_array *(*triangle)(kiln_array *, const kiln_triangle_options *);
        kiln_array *(*random)(kiln_list, const kiln_random_options *);
        kiln_array *(*reshape)(kiln_array *, kiln_list);
        kiln_array *(*view)(kiln_array *, const kiln_view_options *);
        kiln_array *(*join)(kiln_arrays, const kiln_view_options *);
        kiln_array *(*take)(kiln_array *, kiln_array *, const kiln_view_options *);
        kiln_array *(*reduce)(kiln_array *, const kiln_reduce_options *);
        kiln_array *(*scan)(kiln_array *, const kiln_scan_options *);
        kiln_by_key_result (*by_key)(kiln_array *, kiln_array *, const kiln_by_key_options *);
        kiln_array *(*sort)(kiln_array *, const kiln_sort_options *);
        kiln_sparse (*sparse)(kiln_array *, kiln_array *, kiln_array *, kiln_list);
        kiln_array *(*dense)(kiln_array *, kiln_array *, kiln_array *, kiln_list);
        int variant;
    } target;
};

/* Each ends with a row that has no name. */
extern const struct function create_functions[], elementwise_functions[], fold_functions[],
    linalg_functions[], sample_functions[], sort_functions[], type_functions[], view_functions[];

/* ---- Names (names.c) ---- */

/* A function, a type, a constant or a module; else a value of the kind VALUE_MISSING. */
struct value find_builtin(const char *name);
/* These end the evaluation, and say what to write if they can. */
_Noreturn void refuse_name(struct evaluation *evaluation, const char *name);
_Noreturn void refuse_attribute(struct evaluation *evaluation, const struct value *x,
                                const char *name);

/* ---- What to write in place of something unknown, or NULL (advice.c) ---- */

const char *advice_for_name(const char *name);
const char *advice_for_keyword(const char *keyword);

/* ---- Calling (call.c) ---- */

struct arguments {
    const struct value *items; /* the positional ones, then pairs of a word and a value */
    size_t count;
    size_t keyword_count;
};

struct value call_value(struct evaluation *evaluation, const struct value *callee,
                        struct arguments arguments);
/* The first argument is the object before the dot. */
struct value call_method(struct evaluation *evaluation, const char *name,
                         struct arguments arguments);

/* ---- For adapters ---- */

struct parameter {
    const char *spelling; /* within the signature */
    bool is_required;
    const struct value *argument;
};

struct call {
    struct evaluation *evaluation;
    const struct function *function;
    struct parameter parameters[MAX_PARAMETERS];
    size_t count;
    size_t positional_count;
    struct value rest; /* what "*arrays" took */
};

/* A value of the kind VALUE_MISSING if it is left out, or is not in the signature. */
const struct value *argument(const struct call *call, const char *name);
bool has_argument(const struct call *call, const char *name);

/* An optional argument that is left out, or None, gives `otherwise`, or else all zeros. */
kiln_array *array_argument(const struct call *call, const char *name);
kiln_arrays arrays_argument(const struct call *call, const char *name);
kiln_operand operand_argument(const struct call *call, const char *name);
kiln_list list_argument(const struct call *call, const char *name);
kiln_dtype dtype_argument(const struct call *call);
kiln_device *device_argument(const struct call *call);
bool flag_argument(const struct call *call, const char *name, bool otherwise);
int64_t integer_argument(const struct call *call, const char *name, int64_t otherwise);
double real_argument(const struct call *call, const char *name, double otherwise);

/* A quoted word that an argument may be. A list of them ends with one that has no word. */
struct choice {
    const char *word;
    int value;
};

int choice_argument(const struct call *call, const char *name, const struct choice *choices,
                    int otherwise);

/* NumPy's names for what lies past the ends of an array. */
extern const struct choice boundary_choices[];

/* The array "x", flattened if the argument "axis" is None. */
kiln_array *array_along_axis(const struct call *call);
struct value result_of(const struct call *call, kiln_array *array);
_Noreturn void refuse_call(const struct call *call, const char *format, ...) PRINTF_LIKE(2);

/* Adapters for rows whose signatures are "x" and "x1, x2". */
struct value call_unary(struct call *call);
struct value call_binary(struct call *call);

#endif
