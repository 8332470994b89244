/* Formulas of one array of three axes, beside what the host makes of each element. */
#ifndef TEST_SUPPORT_IMAGES_H
#define TEST_SUPPORT_IMAGES_H

#include <kiln/kiln.h>

/* An array of (lines, places, fields), on both sides. */
struct image {
    int64_t lines, places, fields;
    kiln_dtype dtype;
    double *host;
    kiln_array *array;
};

static inline double at(const struct image *image, int64_t line, int64_t place, int64_t field)
{
    return image->host[(line * image->places + place) * image->fields + field];
}

static inline double at_or_zero(const struct image *x, int64_t line, int64_t place, int64_t field)
{
    const bool is_inside = line >= 0 && line < x->lines && place >= 0 && place < x->places &&
                           field >= 0 && field < x->fields;
    return is_inside ? at(x, line, place, field) : 0;
}

int64_t image_size(const struct image *image);
/* With whole numbers from 0 to 99. The caller frees `host`. */
struct image image_filled(struct image image);

typedef double expectation(const struct image *x, int64_t line, int64_t place, int64_t field);

/* The sum over all places of this line and field. */
expectation channel_total;

/* The formula calls the image x, and its result has three axes. Launches are marked before it. */
void image_check(struct image image, const char *formula, expectation *expect);

#endif
