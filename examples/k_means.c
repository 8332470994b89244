/* Lloyd's k-means on points scattered round known centres.
 *
 * The differences of every point from every centre are written as one broadcast array, as in
 * NumPy. It is never stored: it fuses into the sum over its last axis. */
#include <kiln/kiln.h>
#include <stdio.h>

enum {
    POINTS = 60000,
    CLUSTERS = 6,
    DIMENSIONS = 3,
    ITERATIONS = 15
};

static const float true_centres[CLUSTERS][DIMENSIONS] = {
    {9, 0, 0}, {-9, 0, 0}, {0, 9, 0}, {0, -9, 0}, {0, 0, 9}, {0, 0, -9},
};

static kiln_array *nearest_centres(kiln_array *points, kiln_array *centres)
{
    kiln_array *offsets = kiln_subtract(kiln_slice(points, KILN_ALL, KILN_NEW_AXIS), centres);
    return kiln_argmin(kiln_sum(kiln_square(offsets), KILN_AXIS(-1)), KILN_AXIS(-1));
}

/* Moves each centre to the mean of its points. One with no points stays. */
static kiln_array *improved(kiln_array *points, kiln_array *centres)
{
    kiln_array *labels = nearest_centres(points, centres);
    kiln_array *sums = kiln_scatter_add(kiln_zeros_like(centres), labels, points);
    kiln_array *counts = kiln_astype(kiln_bincount(labels, .length = CLUSTERS), KILN_FLOAT32);
    counts = kiln_slice(counts, KILN_ALL, KILN_NEW_AXIS);
    return kiln_where(counts, kiln_divide(sums, counts), centres);
}

int main(void)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *truth =
        kiln_from_host(true_centres, KILN_FLOAT32, KILN_SHAPE(CLUSTERS, DIMENSIONS));
    kiln_array *points = kiln_add(kiln_tile(truth, KILN_LIST(POINTS / CLUSTERS, 1)),
                                  kiln_random_normal(KILN_SHAPE(POINTS, DIMENSIONS), .seed = 7));
    kiln_status status = kiln_eval(points);

    kiln_array *centres = kiln_keep(kiln_slice(points, KILN_UNTIL(CLUSTERS)));
    for (int i = 0; i < ITERATIONS && status == KILN_OK; i++) {
        kiln_scope step = kiln_scope_open();
        kiln_set(&centres, improved(points, centres));
        kiln_scope_close(step);
        status = kiln_eval(centres);
    }

    double error = 0;
    status = kiln_to_double(kiln_max(kiln_abs(kiln_subtract(centres, truth))), &error);
    kiln_release(centres);
    kiln_scope_close(scope);
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }

    /* The mean of 10,000 points has a standard error of 0.01. */
    printf("%d centres found to within %.3f; %d launches\n", CLUSTERS, error,
           (int)kiln_get_statistics().launches);
    return !(error < 0.05);
}
