/* What names mean before a formula gives them a value, and what to say of those that mean nothing.
 */
#include "frontends/formula/function.h"

#include "support/dtype.h"
#include "support/integers.h"

#include <math.h>
#include <string.h>
#include <strings.h>

static const struct function *const function_tables[] = {
    elementwise_functions, fold_functions, view_functions,   create_functions,
    sort_functions,        type_functions, linalg_functions, sample_functions,
};

static const struct {
    const char *name;
    struct value value;
} constants[] = {
    {"pi", {VALUE_REAL, .real = M_PI}},
    {"e", {VALUE_REAL, .real = M_E}},
    {"inf", {VALUE_REAL, .real = INFINITY}},
    {"nan", {VALUE_REAL, .real = NAN}},
    {"newaxis", {.kind = VALUE_NONE}},
    {"bool_", {VALUE_DTYPE, .dtype = KILN_BOOL}},
    {"half", {VALUE_DTYPE, .dtype = KILN_FLOAT16}},
    {"single", {VALUE_DTYPE, .dtype = KILN_FLOAT32}},
    {"double", {VALUE_DTYPE, .dtype = KILN_FLOAT64}},
    {"intp", {VALUE_DTYPE, .dtype = KILN_INT64}},
    /* Every module holds every built-in name, even one that a variable hides. */
    {"np", {.kind = VALUE_MODULE}},
    {"numpy", {.kind = VALUE_MODULE}},
    {"xp", {.kind = VALUE_MODULE}},
    {"scipy", {.kind = VALUE_MODULE}},
    {"special", {.kind = VALUE_MODULE}},
};

typedef int comparison(const char *a, const char *b);

static const struct function *find_function(const char *name, comparison *compare)
{
    for (size_t i = 0; i < COUNT_OF(function_tables); i++)
        for (const struct function *function = function_tables[i]; function->name; function++)
            if (compare(name, function->name) == 0 ||
                (function->other_name && compare(name, function->other_name) == 0))
                return function;
    return NULL;
}

struct value find_builtin(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (strcmp(name, constants[i].name) == 0)
            return constants[i].value;
    for (kiln_dtype dtype = KILN_BOOL; dtype_is_valid(dtype); dtype++)
        if (strcmp(name, dtypes[dtype].name) == 0)
            return dtype_value(dtype);
    const struct function *function = find_function(name, strcmp);
    return (struct value){function ? VALUE_FUNCTION : VALUE_MISSING, .function = function};
}

/* 0 if the names differ only in case, or by one slip of the finger. */
static int compare_loosely(const char *a, const char *b)
{
    enum {
        SHORTEST_TO_GUESS = 4
    };
    if (strlen(a) < SHORTEST_TO_GUESS)
        return strcasecmp(a, b);
    while (*a && strncasecmp(a, b, 1) == 0) {
        a++;
        b++;
    }
    if (!*a || !*b)
        return strlen(a) + strlen(b) > 1;
    const bool is_swap = a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0;
    return !(is_swap || strcmp(a + 1, b) == 0 || strcmp(a, b + 1) == 0 ||
             strcmp(a + 1, b + 1) == 0);
}

static const char *find_replacement(const char *name)
{
    const char *advice = advice_for_name(name);
    if (advice)
        return advice;
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        if (name[1] != '\0' && strcasecmp(name, constants[i].name) == 0)
            return constants[i].name;
    return NULL;
}

void refuse_name(struct evaluation *evaluation, const char *name)
{
    const char *replacement = find_replacement(name);
    if (replacement)
        evaluation_fail(evaluation, KILN_ERROR_FORMULA, "unknown name '%s'; write %s", name,
                        replacement);
    const struct function *similar = find_function(name, compare_loosely);
    if (similar)
        evaluation_fail(evaluation, KILN_ERROR_FORMULA, "unknown name '%s'; did you mean %s?", name,
                        similar->name);
    evaluation_fail(evaluation, KILN_ERROR_FORMULA,
                    "unknown name '%.80s': it is not an input, a variable or a function", name);
}

void refuse_attribute(struct evaluation *evaluation, const struct value *x, const char *name)
{
    const char *replacement = find_replacement(name);
    if (x->kind == VALUE_ARRAY && find_function(name, strcmp))
        evaluation_fail(evaluation, KILN_ERROR_FORMULA,
                        "an array has no method '%s'; write x = %s(x)", name, name);
    evaluation_fail(evaluation, KILN_ERROR_FORMULA, "%s has no attribute '%.80s'%s%s", describe(x),
                    name, replacement ? "; write " : "", replacement ? replacement : "");
}
