/* Matches the arguments of a call to a function's signature, as Python does. */
#include "frontends/formula/function.h"
#include "frontends/formula/operators.h"

#include "support/integers.h"
#include "support/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct value missing = {.kind = VALUE_MISSING};

void refuse_call(const struct call *call, const char *format, ...)
{
    char message[ERROR_TEXT_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    evaluation_fail(call->evaluation, KILN_ERROR_FORMULA, "%s(%s): %s", call->function->name,
                    call->function->signature, message);
}

/* ---- Signatures ---- */

static void read_signature(struct call *call)
{
    call->count = 0;
    call->positional_count = SIZE_MAX;
    for (const char *next = call->function->signature; *next; next += strspn(next, ", ")) {
        const size_t length = strcspn(next, ",");
        const bool has_star = *next == '*';
        if (has_star)
            call->positional_count = call->count + (length > 1);
        if (!has_star || length > 1)
            call->parameters[call->count++] = (struct parameter){
                .spelling = next + has_star,
                .is_required = next[length - 1] != '=',
            };
        next += length;
    }
    if (call->positional_count == SIZE_MAX)
        call->positional_count = call->count;
}

static bool is_spelled(const char *spelling, const char *name)
{
    for (;;) {
        const size_t length = strcspn(spelling, "|=,");
        if (strncmp(spelling, name, length) == 0 && name[length] == '\0')
            return true;
        if (spelling[length] != '|')
            return false;
        spelling += length + 1;
    }
}

/* Its place in the signature, or the number of parameters if there is none. */
static size_t find_parameter(const struct call *call, const char *name)
{
    size_t i = 0;
    while (i < call->count && !is_spelled(call->parameters[i].spelling, name))
        i++;
    return i;
}

static void bind_positional(struct call *call, struct arguments arguments)
{
    const char *signature = call->function->signature;
    if (signature[0] == '*' && signature[1] != ',') {
        call->rest =
            sequence_value(call->evaluation, VALUE_TUPLE, arguments.items, arguments.count);
        call->parameters[0].argument = &call->rest;
        return;
    }
    if (arguments.count > call->positional_count)
        refuse_call(call, "it takes at most %zu argument%s without a keyword, not %zu",
                    call->positional_count, call->positional_count == 1 ? "" : "s",
                    arguments.count);
    for (size_t i = 0; i < arguments.count; i++)
        call->parameters[i].argument = &arguments.items[i];
}

_Noreturn static void refuse_keyword(const struct call *call, const char *keyword)
{
    const char *advice = advice_for_keyword(keyword);
    refuse_call(call, "it has no keyword '%.80s'%s%s", keyword, advice ? "; write " : "",
                advice ? advice : "");
}

static void bind_keywords(struct call *call, struct arguments arguments)
{
    for (size_t i = 0; i < arguments.keyword_count; i++) {
        const struct value *pair = arguments.items + arguments.count + 2 * i;
        const size_t place = find_parameter(call, pair->word);
        if (place == call->count)
            refuse_keyword(call, pair->word);
        if (call->parameters[place].argument)
            refuse_call(call, "'%s' is given twice", pair->word);
        call->parameters[place].argument = pair + 1;
    }
}

static struct value call_function(struct evaluation *evaluation, const struct function *function,
                                  struct arguments arguments)
{
    struct call call = {.evaluation = evaluation, .function = function};
    read_signature(&call);
    bind_positional(&call, arguments);
    bind_keywords(&call, arguments);
    for (size_t i = 0; i < call.count; i++) {
        const struct parameter *parameter = &call.parameters[i];
        if (parameter->is_required && !parameter->argument)
            refuse_call(&call, "'%.*s' is missing", (int)strcspn(parameter->spelling, "|,"),
                        parameter->spelling);
    }
    if (has_argument(&call, "out"))
        refuse_call(&call, "arrays are values, so there is no 'out'; assign the result to a name");
    return function->adapter(&call);
}

struct value call_value(struct evaluation *evaluation, const struct value *callee,
                        struct arguments arguments)
{
    if (callee->kind == VALUE_FUNCTION)
        return call_function(evaluation, callee->function, arguments);
    if (callee->kind != VALUE_DTYPE)
        evaluation_fail(evaluation, KILN_ERROR_TYPE,
                        "%s cannot be called; write '*' for a product or [] for an index, and "
                        "note that a variable hides the function of its name",
                        describe(callee));
    if (arguments.count != 1 || arguments.keyword_count != 0)
        evaluation_fail(evaluation, KILN_ERROR_FORMULA, "%s() takes one argument",
                        kiln_dtype_name(callee->dtype));
    return array_value(evaluation,
                       to_typed_array(evaluation, arguments.items, callee->dtype, "the argument"));
}

/* ---- Methods ---- */

/* The methods of NumPy's arrays. Each is the function of its name unless it names another. */
static const struct method {
    const char *name;
    const char *function;
    bool gathers_integers; /* x.reshape(2, 3) is reshape(x, (2, 3)) */
} methods[] = {
    {.name = "all"},
    {.name = "any"},
    {.name = "argmax"},
    {.name = "argmin"},
    {.name = "argsort"},
    {.name = "astype"},
    {.name = "clip"},
    {.name = "conj"},
    {.name = "conjugate"},
    {.name = "copy"},
    {.name = "cumprod"},
    {.name = "cumsum"},
    {.name = "diagonal"},
    {.name = "dot"},
    {.name = "max"},
    {.name = "mean"},
    {.name = "min"},
    {.name = "nonzero"},
    {.name = "prod"},
    {.name = "ravel"},
    {.name = "repeat"},
    {.name = "round"},
    {.name = "searchsorted"},
    {.name = "squeeze"},
    {.name = "std"},
    {.name = "sum"},
    {.name = "swapaxes"},
    {.name = "take"},
    {.name = "trace"},
    {.name = "var"},
    {.name = "to_device"},
    {"flatten", .function = "ravel"},
    {"view", .function = "bitcast"},
    {"toarray", .function = "sparse_to_dense"},
    {"reshape", .gathers_integers = true},
    {"transpose", .gathers_integers = true},
};

struct value call_method(struct evaluation *evaluation, const char *name,
                         struct arguments arguments)
{
    const struct value *x = arguments.items;
    const struct method *method = methods;
    while (method < methods + COUNT_OF(methods) && strcmp(method->name, name) != 0)
        method++;
    if (method == methods + COUNT_OF(methods) ||
        (x->kind != VALUE_ARRAY && x->kind != VALUE_SPARSE))
        refuse_attribute(evaluation, x, name);

    const struct function *function =
        find_builtin(method->function ? method->function : name).function;
    if (!method->gathers_integers || arguments.count <= 2 || arguments.keyword_count > 0)
        return call_function(evaluation, function, arguments);
    const struct value pair[] = {
        *x, sequence_value(evaluation, VALUE_TUPLE, x + 1, arguments.count - 1)};
    return call_function(evaluation, function, (struct arguments){.items = pair, .count = 2});
}

/* ---- Arguments ---- */

const struct value *argument(const struct call *call, const char *name)
{
    const size_t place = find_parameter(call, name);
    const struct value *value = place < call->count ? call->parameters[place].argument : NULL;
    return value ? value : &missing;
}

bool has_argument(const struct call *call, const char *name)
{
    return is_given(argument(call, name));
}

/* NULL if it is optional and not given. None for a required one is left for the reader to refuse.
 */
static const struct value *given(const struct call *call, const char *name)
{
    const size_t place = find_parameter(call, name);
    if (place == call->count)
        return NULL;
    const struct parameter *parameter = &call->parameters[place];
    const struct value *value = parameter->argument;
    return value && (parameter->is_required || is_given(value)) ? value : NULL;
}

kiln_array *array_argument(const struct call *call, const char *name)
{
    const struct value *value = given(call, name);
    return value ? to_array(call->evaluation, value, name) : NULL;
}

kiln_arrays arrays_argument(const struct call *call, const char *name)
{
    return to_arrays(call->evaluation, argument(call, name), name);
}

kiln_operand operand_argument(const struct call *call, const char *name)
{
    const struct value *value = given(call, name);
    return value ? to_operand(call->evaluation, value, name) : KILN_NONE;
}

kiln_list list_argument(const struct call *call, const char *name)
{
    const struct value *value = given(call, name);
    return value ? to_list(call->evaluation, value, name) : (kiln_list){0};
}

kiln_dtype dtype_argument(const struct call *call)
{
    const struct value *value = given(call, "dtype");
    return value ? to_dtype(call->evaluation, value, "dtype") : KILN_DEFAULT_DTYPE;
}

kiln_device *device_argument(const struct call *call)
{
    const struct value *value = given(call, "device");
    if (!value || value->kind == VALUE_DEVICE)
        return value ? value->device : NULL;
    if (value->kind != VALUE_WORD)
        refuse_value(call->evaluation, value, "device", "x.device or a word such as 'gpu'");
    kiln_device *device = kiln_find_device(value->word);
    evaluation_require(call->evaluation, device ? KILN_OK : KILN_ERROR_DEVICE);
    return device;
}

bool flag_argument(const struct call *call, const char *name, bool otherwise)
{
    const struct value *value = given(call, name);
    return value ? to_truth(call->evaluation, value, name) : otherwise;
}

int64_t integer_argument(const struct call *call, const char *name, int64_t otherwise)
{
    const struct value *value = given(call, name);
    return value ? to_integer(call->evaluation, value, name) : otherwise;
}

double real_argument(const struct call *call, const char *name, double otherwise)
{
    const struct value *value = given(call, name);
    return value ? to_real(call->evaluation, value, name) : otherwise;
}

int choice_argument(const struct call *call, const char *name, const struct choice *choices,
                    int otherwise)
{
    const struct value *value = given(call, name);
    if (!value)
        return otherwise;
    for (const struct choice *choice = choices; choice->word; choice++)
        if (value->kind == VALUE_WORD && strcmp(value->word, choice->word) == 0)
            return choice->value;

    struct text words = {.arena = call->evaluation->arena};
    for (const struct choice *choice = choices; choice->word; choice++)
        text_append(&words, "%s'%s'", choice > choices ? ", " : "", choice->word);
    refuse_call(call, "%s must be one of %s", name, text_string(&words));
}

kiln_array *array_along_axis(const struct call *call)
{
    kiln_array *x = array_argument(call, "x");
    return argument(call, "axis")->kind == VALUE_NONE ? kiln_reshape(x, KILN_SHAPE(-1)) : x;
}

struct value result_of(const struct call *call, kiln_array *array)
{
    return array_value(call->evaluation, array);
}

struct value call_unary(struct call *call)
{
    return result_of(call, call->function->target.unary(array_argument(call, "x")));
}

struct value call_binary(struct call *call)
{
    return apply_elementwise(call->evaluation, call->function->target.binary,
                             call->parameters[0].argument, call->parameters[1].argument);
}
