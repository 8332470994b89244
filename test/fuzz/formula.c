/* Any text is refused with its place, or builds results. Either way nothing is left behind. */
#include "test/fuzz/fuzz.h"

#include "jit/plan.h"
#include "support/error.h"
#include "support/integers.h"

#include <kiln/kiln.h>
#include <string.h>

/* A few bytes can ask for days of work, and the subject here is the graph. So the link puts these
 * in place of each way into jit/evaluate.c. */
// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses the names
kiln_status __wrap_kiln_eval_arrays(kiln_arrays arrays)
{
    (void)arrays;
    return error_set(KILN_ERROR_UNSUPPORTED, "the fuzzer evaluates nothing");
}

kiln_status __wrap_node_buffer(kiln_array *array, struct buffer **buffer)
{
    (void)buffer;
    return __wrap_kiln_eval_arrays(KILN_ARRAYS(array));
}

kiln_status __wrap_evaluate(kiln_device *device, kiln_arrays results, bool is_early)
{
    (void)device;
    return is_early ? KILN_OK : __wrap_kiln_eval_arrays(results);
}
// NOLINTEND(bugprone-reserved-identifier)

static void apply(const kiln_formula *formula)
{
    static const float reals[12] = {0};
    static const int32_t integers[4] = {0};
    const int64_t bytes_before = kiln_get_statistics().bytes_in_use;
    const kiln_scope scope = kiln_scope_open();
    const kiln_binding inputs[] = {
        KILN_BIND("x", kiln_from_host(reals, KILN_FLOAT32, KILN_SHAPE(3, 4))),
        KILN_BIND("i", kiln_from_host(integers, KILN_INT32, KILN_SHAPE(4))),
        KILN_BIND("k", 2),
    };
    kiln_array *results[8];
    size_t count = COUNT_OF(results);
    const kiln_status status =
        kiln_formula_apply(formula, kiln_bindings_of(COUNT_OF(inputs), inputs), results, &count);
    PROMISE(status != KILN_ERROR_INTERNAL);
    PROMISE(status == KILN_OK || strstr(kiln_last_error(), "formula"));
    for (size_t i = 0; status == KILN_OK && i < count; i++)
        PROMISE(!kiln_error(results[i]) && kiln_size(results[i]) >= 0);
    kiln_scope_close(scope);
    PROMISE(kiln_get_statistics().bytes_in_use == bytes_before);
    PROMISE(kiln_get_statistics().compiles == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    PROMISE(text);
    kiln_formula *formula;
    if (kiln_formula_parse(text, &formula) == KILN_OK)
        apply(formula);
    else
        PROMISE(!formula && strstr(kiln_last_error(), "column"));
    kiln_formula_free(formula);
    free(text);
    return 0;
}
