/* What fusion does: one expression as one kernel, and then as a kernel for each operation. */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    LENGTH = 1 << 22,
    ROUNDS = 10,
    REPEATS = 4
};

static void require(kiln_status status)
{
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        exit(1);
    }
}

/* The length of each step of a path through the points (x, y). */
static kiln_array *step_lengths(kiln_array *x, kiln_array *y)
{
    kiln_array *dx = kiln_subtract(kiln_slice(x, KILN_FROM(1)), kiln_slice(x, KILN_UNTIL(-1)));
    kiln_array *dy = kiln_subtract(kiln_slice(y, KILN_FROM(1)), kiln_slice(y, KILN_UNTIL(-1)));
    return kiln_sqrt(kiln_add(kiln_square(dx), kiln_square(dy)));
}

static double now(void)
{
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Prints the best time of several rounds, which leaves out the one that compiles. */
static double measure(const char *label, kiln_array *x, kiln_array *y)
{
    const int64_t launches_before = kiln_get_statistics().launches;
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = now();
        for (int i = 0; i < REPEATS; i++) {
            kiln_scope scope = kiln_scope_open();
            require(kiln_eval(step_lengths(x, y)));
            kiln_scope_close(scope);
        }
        require(kiln_synchronize(NULL));
        best = fmin(best, (now() - start) / REPEATS);
    }
    const int launches = (int)(kiln_get_statistics().launches - launches_before) / ROUNDS / REPEATS;
    printf("%-8s %8.3f ms, %d launch%s\n", label, best * 1e3, launches, launches == 1 ? "" : "es");
    return best;
}

int main(void)
{
    static float host_x[LENGTH];
    static float host_y[LENGTH];
    static float lengths[LENGTH - 1];
    for (int i = 0; i < LENGTH; i++) {
        host_x[i] = (float)(i % 1009) / 1009;
        host_y[i] = (float)(i % 17) / 17;
    }

    kiln_scope scope = kiln_scope_open();
    kiln_array *x = kiln_from_host(host_x, KILN_FLOAT32, KILN_SHAPE(LENGTH));
    kiln_array *y = kiln_from_host(host_y, KILN_FLOAT32, KILN_SHAPE(LENGTH));
    require(kiln_eval(x, y));
    const kiln_device_info *device = kiln_get_device_info(kiln_device_of(x));
    printf("Device: %s (%s)\n\n", device->name, device->platform);
    printf("sqrt((x[1:] - x[:-1])**2 + (y[1:] - y[:-1])**2) becomes:\n\n");
    fflush(stdout);

    require(kiln_set_dump("1"));
    require(kiln_to_host(step_lengths(x, y), lengths, KILN_FLOAT32, LENGTH - 1));
    require(kiln_set_dump(NULL));

    int wrong = 0;
    for (int i = 0; i < LENGTH - 1; i++) {
        const float expected = hypotf(host_x[i + 1] - host_x[i], host_y[i + 1] - host_y[i]);
        wrong += !(fabsf(lengths[i] - expected) <= 1e-6F * expected);
    }
    printf("\n%d of %d values agree with a C loop.\n\n", LENGTH - 1 - wrong, LENGTH - 1);

    const double fused = measure("Fused", x, y);
    kiln_set_fusion(false);
    const double unfused = measure("Unfused", x, y);
    printf("Fusion is %.1f times as fast.\n", unfused / fused);
    kiln_scope_close(scope);
    return wrong != 0;
}
