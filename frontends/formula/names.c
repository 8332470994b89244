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

/* Names of NumPy, Python and their neighbours that formulas do not have. */
static const struct {
    const char *name;
    const char *replacement;
} advice[] = {
    {"accumulate", "cumulative_sum, cumulative_prod, cumulative_min or cumulative_max"},
    {"append", "concat((a, b))"},
    {"argwhere", "stack(nonzero(x), axis=1)"},
    {"at", "x = scatter_add(x, indices, values)"},
    {"average", "mean(x), or sum(x*weights)/sum(weights)"},
    {"deg2rad", "x*(pi/180)"},
    {"degrees", "x*(180/pi)"},
    {"einsum", "matmul, vecdot or tensordot"},
    {"false", "False"},
    {"fill", "x[...] = value"},
    {"item", "float(x) or int(x)"},
    {"lgamma", "gammaln"},
    {"linalg", "matmul, vecdot, outer or sqrt(sum(x*x))"},
    {"ln", "log"},
    {"logsumexp", "m = max(x); m + log(sum(exp(x - m)))"},
    {"math", "the function alone, as in sqrt(2), or 2**0.5 for a plain number"},
    {"nan_to_num", "where(isnan(x), 0, x)"},
    {"nanmax", "max(where(isnan(x), -inf, x))"},
    {"nanmean", "sum(where(isnan(x), 0, x))/sum(~isnan(x))"},
    {"nanmin", "min(where(isnan(x), inf, x))"},
    {"nansum", "sum(where(isnan(x), 0, x))"},
    {"norm", "sqrt(sum(x*x))"},
    {"print", "the value alone, as the last statement"},
    {"ptp", "max(x) - min(x)"},
    {"rad2deg", "x*(180/pi)"},
    {"radians", "x*(pi/180)"},
    {"rand", "random_uniform(shape, seed=1)"},
    {"randn", "random_normal(shape, seed=1)"},
    {"random", "random_uniform(shape, seed=1), random_normal or random_integers"},
    {"range", "arange"},
    {"reduce", "sum, prod, min, max, any or all"},
    {"relu", "maximum(x, 0)"},
    {"sigmoid", "expit"},
    {"softmax", "e = exp(x - max(x, axis=-1, keepdims=True)); e/sum(e, axis=-1, keepdims=True)"},
    {"true", "True"},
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
    for (size_t i = 0; i < COUNT_OF(advice); i++)
        if (strcmp(name, advice[i].name) == 0)
            return advice[i].replacement;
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
