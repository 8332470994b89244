/* What filters, interpolation and warps share. Call these between call_begin() and call_end(). */
#ifndef LIBRARY_SAMPLING_H
#define LIBRARY_SAMPLING_H

#include "jit/graph.h"

#include <kiln/sample.h>

enum {
    SAMPLING_MAX_AXES = 3
};

/* Checks that `count` axes of `x` are listed, none of them empty, and counts them from the start.
 * With no list, they are the last ones. */
kiln_status sampled_axes(kiln_list *axes, int count, const kiln_array *x);
/* The type of values between the elements of `x`. */
kiln_dtype sampled_dtype(const kiln_array *x);
/* For kiln_pad(): `width` on the listed axes of `x`, and 0 on the others. */
kiln_list widths_on_axes(const kiln_array *x, const kiln_list *axes, int64_t width);

/* Reads and checks a caller's options for sampling `count` axes of `x`, and fills in defaults. */
kiln_status sample_options_read(kiln_sample_options *options, const kiln_sample_options *given,
                                const kiln_array *x, int count, kiln_boundary default_boundary);
/* kiln_map_coordinates(), for options read so and one real array for each of their axes. */
kiln_array *sample_at(kiln_array *x, kiln_array *const *coordinates,
                      const kiln_sample_options *options);
/* Where sample_at() puts the coordinates' shape. */
int sample_place(const kiln_list *axes);

#endif
