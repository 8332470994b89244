#include "test/support/images.h"

#include "test/support/samples.h"
#include "test/support/test.h"

#include <stdlib.h>

int64_t image_size(const struct image *image)
{
    return image->lines * image->places * image->fields;
}

struct image image_filled(struct image image)
{
    image.host = sample_integers(1, image_size(&image), 0, 99);
    image.array =
        array_of(image.host, image.dtype, KILN_SHAPE(image.lines, image.places, image.fields));
    assert_ok(kiln_eval(image.array));
    return image;
}

double channel_total(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    double total = 0;
    for (place = 0; place < x->places; place++)
        total += at(x, line, place, field);
    return total;
}

void image_check(struct image image, const char *formula, expectation *expect)
{
    image = image_filled(image);
    mark_launches();
    kiln_array *result = kiln_compute(formula, KILN_BIND("x", image.array));
    assert_ok(kiln_eval(result));
    const int64_t places = kiln_length(result, 1), fields = kiln_length(result, 2);
    double *expected = calloc((size_t)kiln_size(result), sizeof *expected);
    ck_assert_ptr_nonnull(expected);
    for (int64_t i = 0; i < kiln_size(result); i++)
        expected[i] = expect(&image, i / fields / places, i / fields % places, i % fields);
    assert_close(result, expected, (size_t)kiln_size(result), 0);
    free(expected);
    free(image.host);
}
