/* Handles: what a caller holds in place of Kiln's arrays, and how results become them. */
#include "frontends/arrayfire/layer.h"

#include <stdatomic.h>
#include <stdlib.h>

struct handle {
    struct contents *contents;
};

static struct contents *new_contents(kiln_sparse parts)
{
    struct contents *contents = malloc(sizeof *contents);
    if (!contents)
        return NULL;
    *contents = (struct contents){.handles = 1, .parts = parts};
    if (parts.format)
        kiln_sparse_keep(parts);
    else
        kiln_keep(parts.values);
    return contents;
}

static void release_contents(struct contents *contents)
{
    if (--contents->handles > 0)
        return;
    kiln_sparse_release(contents->parts);
    if (contents->adopted && !contents->locked)
        free_adopted(contents->adopted);
    free(contents);
}

struct contents *any_contents_of(af_array handle)
{
    if (handle)
        return ((struct handle *)handle)->contents;
    fail(AF_ERR_ARG, "an array is null");
    return NULL;
}

struct contents *contents_of(af_array handle)
{
    struct contents *contents = any_contents_of(handle);
    if (!contents)
        return NULL;
    kiln_device *home = kiln_device_of(contents->parts.values), *active = active_device();
    if (!home || home == active ||
        kiln_get_device_info(home)->runtime == kiln_get_device_info(active)->runtime)
        return contents;
    fail(AF_ERR_ARR_BKND_MISMATCH, "an array belongs to another backend than the active one");
    return NULL;
}

bool is_sparse(af_array handle)
{
    return handle && any_contents_of(handle)->parts.format;
}

/* As in ArrayFire, an array follows the thread to another device of its backend. */
static kiln_array *on_active_device(kiln_array *array)
{
    kiln_device *active = active_device();
    return kiln_device_of(array) == active ? array : kiln_to_device(array, active);
}

/* ArrayFire programs draw random numbers once, and read them in a loop. One that reads them only
 * once still needs no memory for them. */
static void store_if_read_again(struct contents *contents)
{
    if (kiln_is_evaluated(contents->parts.values))
        return;
    int64_t now = kiln_get_statistics().launches + 1;
    int64_t before = atomic_exchange(&contents->launches_seen, now);
    if (before != 0 && before != now)
        outcome_of_status(kiln_eval(contents->parts.values));
}

kiln_array *dense(af_array handle)
{
    struct contents *contents = contents_of(handle);
    DEMAND(contents && !contents->parts.format, AF_ERR_ARG, "it does not take a sparse array");
    if (contents->costly)
        store_if_read_again(contents);
    kiln_array *array = on_active_device(contents->parts.values);
    outcome_of(array);
    return array;
}

kiln_sparse sparse(af_array handle)
{
    const struct contents *contents = contents_of(handle);
    if (!contents || !contents->parts.format) {
        kiln_array *error = refuse(AF_ERR_ARG, "it needs a sparse array");
        return (kiln_sparse){KILN_COO, {0, 0}, error, error, error};
    }
    kiln_sparse matrix = contents->parts;
    matrix.values = on_active_device(matrix.values);
    matrix.rows = on_active_device(matrix.rows);
    matrix.columns = on_active_device(matrix.columns);
    return matrix;
}

static void release_handle(struct handle *handle)
{
    release_contents(handle->contents);
    free(handle);
}

af_err give_sparse(af_array *out, kiln_sparse result)
{
    CHECK_GIVEN(out);
    if (outcome_of(result.values) != AF_SUCCESS)
        return outcome();
    struct handle *handle = malloc(sizeof *handle);
    if (handle)
        handle->contents = new_contents(result);
    if (!handle || !handle->contents) {
        free(handle);
        return fail(AF_ERR_NO_MEM, "the host is out of memory");
    }
    *out = handle;
    return AF_SUCCESS;
}

af_err give(af_array *out, kiln_array *result)
{
    return give_sparse(out, (kiln_sparse){.values = result});
}

af_err give_costly(af_array *out, kiln_array *result)
{
    af_array made = NULL;
    CHECK_GIVEN(out);
    if (give(&made, result) != AF_SUCCESS || !made)
        return outcome();
    any_contents_of(made)->costly = true;
    *out = made;
    return AF_SUCCESS;
}

af_err give_two(af_array *first_out, af_array *second_out, kiln_array *first, kiln_array *second)
{
    CHECK(first_out, AF_ERR_ARG, "an output is null");
    af_array made = NULL;
    if (give(&made, first) != AF_SUCCESS || !made)
        return outcome();
    if (give(second_out, second) == AF_SUCCESS)
        *first_out = made;
    else
        release_handle(made);
    return outcome();
}

af_err overwrite(af_array handle, kiln_array *result)
{
    CHECK_GIVEN(handle);
    if (outcome_of(result) != AF_SUCCESS)
        return outcome();
    struct handle *changed = handle;
    struct contents *contents = new_contents((kiln_sparse){.values = result});
    CHECK(contents, AF_ERR_NO_MEM, "the host is out of memory");
    release_contents(changed->contents);
    changed->contents = contents;
    return AF_SUCCESS;
}

af_err give_or_overwrite(af_array *out, kiln_array *result)
{
    if (!out || !*out || outcome_of(result) != AF_SUCCESS)
        return give_costly(out, result);
    kiln_array *old = dense(*out);
    dims_agree(old, result, false);
    CHECK(kiln_dtype_of(old) == kiln_dtype_of(result), AF_ERR_TYPE, "the output must be %s",
          kiln_dtype_name(kiln_dtype_of(result)));
    return overwrite(*out, result);
}

af_err give_number(double *real, double *imaginary, kiln_array *result)
{
    CHECK_GIVEN(real);
    if (outcome_of(result) != AF_SUCCESS)
        return outcome();
    if (!is_complex(result)) {
        if (imaginary)
            *imaginary = 0;
        return outcome_of_status(kiln_to_double(result, real));
    }
    CHECK_GIVEN(imaginary);
    union {
        float narrow[2];
        double wide[2];
    } parts = {0};
    kiln_dtype dtype = kiln_dtype_of(result);
    outcome_of_status(kiln_to_host(result, &parts, dtype, 1));
    *real = dtype == KILN_COMPLEX64 ? parts.narrow[0] : parts.wide[0];
    *imaginary = dtype == KILN_COMPLEX64 ? parts.narrow[1] : parts.wide[1];
    return outcome();
}

af_err af_retain_array(af_array *out, af_array in)
{
    ENTER();
    CHECK_GIVEN(out);
    struct contents *contents = any_contents_of(in);
    if (!contents)
        return outcome();
    struct handle *handle = malloc(sizeof *handle);
    CHECK(handle, AF_ERR_NO_MEM, "the host is out of memory");
    handle->contents = contents;
    contents->handles++;
    *out = handle;
    return AF_SUCCESS;
}

af_err af_release_array(af_array array)
{
    if (array)
        release_handle(array);
    return AF_SUCCESS;
}
