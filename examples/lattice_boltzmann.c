/* Two shear layers roll up into vortices, by the D2Q9 lattice Boltzmann method on a torus.
 *
 *     lattice_boltzmann [PICTURE.ppm]
 *
 * The state is nine arrays: the density of particles that move in each direction. A step streams
 * them, by rolls, and relaxes them towards equilibrium. All of it is one kernel. */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>

enum {
    SIDE = 192,
    STEPS = 2400,
    DIRECTIONS = 9
};

static const double speed = 0.08;
static const double viscosity = 0.003;
static const double pi = 3.14159265358979323846;

static const struct direction {
    int x, y;
    double weight;
} directions[DIRECTIONS] = {
    {0, 0, 4.0 / 9},  {1, 0, 1.0 / 9},   {0, 1, 1.0 / 9},    {-1, 0, 1.0 / 9},  {0, -1, 1.0 / 9},
    {1, 1, 1.0 / 36}, {-1, 1, 1.0 / 36}, {-1, -1, 1.0 / 36}, {1, -1, 1.0 / 36},
};

struct flow {
    kiln_array *density;
    kiln_array *u; /* the velocity along x, which is axis 1 */
    kiln_array *v;
};

static struct flow flow_of(kiln_array *const *f)
{
    struct flow flow = {f[0], kiln_zeros_like(f[0]), kiln_zeros_like(f[0])};
    for (int i = 1; i < DIRECTIONS; i++) {
        flow.density = kiln_add(flow.density, f[i]);
        flow.u = kiln_add(flow.u, kiln_multiply(directions[i].x, f[i]));
        flow.v = kiln_add(flow.v, kiln_multiply(directions[i].y, f[i]));
    }
    flow.u = kiln_divide(flow.u, flow.density);
    flow.v = kiln_divide(flow.v, flow.density);
    return flow;
}

/* Long arithmetic reads best as a formula, which builds the same graph as the calls would. */
static kiln_array *equilibrium(struct flow flow, struct direction direction)
{
    return kiln_compute("along = 3*(x*u + y*v);"
                        "weight*density*(1 + along + 0.5*along*along - 1.5*(u*u + v*v))",
                        KILN_BIND("density", flow.density), KILN_BIND("u", flow.u),
                        KILN_BIND("v", flow.v), KILN_BIND("x", direction.x),
                        KILN_BIND("y", direction.y), KILN_BIND("weight", direction.weight));
}

/* A band that moves against the rest of the fluid, with a ripple across it. */
static void start(kiln_array **f)
{
    kiln_array *x = kiln_divide(kiln_arange(0, SIDE, 1, .dtype = KILN_FLOAT32), SIDE);
    kiln_array *y = kiln_slice(x, KILN_ALL, KILN_NEW_AXIS);
    const struct flow flow = {
        .density = kiln_ones(KILN_SHAPE(SIDE, SIDE), .dtype = KILN_FLOAT32),
        .u =
            kiln_multiply(speed, kiln_compute("tanh(80*(0.25 - abs(y - 0.5)))", KILN_BIND("y", y))),
        .v = kiln_multiply(0.05 * speed, kiln_cos(kiln_multiply(2 * pi, x))),
    };
    for (int i = 0; i < DIRECTIONS; i++)
        kiln_set(&f[i], equilibrium(flow, directions[i]));
}

static kiln_status step(kiln_array **f)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *moved[DIRECTIONS];
    for (int i = 0; i < DIRECTIONS; i++)
        moved[i] = kiln_roll(f[i], KILN_LIST(directions[i].y, directions[i].x), KILN_AXES(0, 1));

    const struct flow flow = flow_of(moved);
    const double relaxation = 1 / (3 * viscosity + 0.5);
    for (int i = 0; i < DIRECTIONS; i++) {
        kiln_array *gap = kiln_subtract(equilibrium(flow, directions[i]), moved[i]);
        kiln_set(&f[i], kiln_add(moved[i], kiln_multiply(relaxation, gap)));
    }
    kiln_scope_close(scope);
    return kiln_eval_arrays(kiln_arrays_of(DIRECTIONS, f));
}

/* Vorticity, in red one way round and blue the other, at three times the lattice's size. */
static kiln_array *picture(struct flow flow)
{
    kiln_array *spin = kiln_compute("w = roll(v, -1, axis=1) - roll(v, 1, axis=1)"
                                    "  - roll(u, -1, axis=0) + roll(u, 1, axis=0); w/max(abs(w))",
                                    KILN_BIND("u", flow.u), KILN_BIND("v", flow.v));
    spin = kiln_resize(spin, KILN_SHAPE(3 * SIDE, 3 * SIDE), .boundary = KILN_BOUNDARY_WRAP);
    return kiln_compute("astype(255*clip(stack((1 + w, 1 - abs(w), 1 - w), axis=-1), 0, 1), uint8)",
                        KILN_BIND("w", spin));
}

static bool write_picture(const char *path, const void *pixels, size_t bytes)
{
    FILE *file = fopen(path, "wb");
    const bool written = file && fprintf(file, "P6 %d %d 255\n", 3 * SIDE, 3 * SIDE) > 0 &&
                         fwrite(pixels, 1, bytes, file) == bytes;
    if (file && fclose(file) == 0 && written)
        return true;
    perror(path);
    return false;
}

int main(int argc, char **argv)
{
    static uint8_t pixels[3 * SIDE][3 * SIDE][3];
    kiln_array *f[DIRECTIONS] = {NULL};
    double density = 0;
    double momentum = 0;
    double cross_speed = 0;

    kiln_scope scope = kiln_scope_open();
    start(f);
    kiln_status status = kiln_eval_arrays(kiln_arrays_of(DIRECTIONS, f));
    for (int i = 0; i < STEPS && status == KILN_OK; i++)
        status = step(f);

    const struct flow flow = flow_of(f);
    const bool ok =
        kiln_to_double(kiln_mean(flow.density), &density) == KILN_OK &&
        kiln_to_double(kiln_mean(kiln_multiply(flow.density, flow.v)), &momentum) == KILN_OK &&
        kiln_to_double(kiln_max(flow.v), &cross_speed) == KILN_OK &&
        kiln_to_host(picture(flow), pixels, KILN_UINT8, sizeof pixels) == KILN_OK;
    for (int i = 0; i < DIRECTIONS; i++)
        kiln_release(f[i]);
    kiln_scope_close(scope);
    if (!ok) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }

    const char *path = argc > 1 ? argv[1] : "vorticity.ppm";
    if (!write_picture(path, pixels, sizeof pixels))
        return 1;
    printf("%d steps in %d launches: mean density %.5f, ripple grown %.0f times; see %s\n", STEPS,
           (int)kiln_get_statistics().launches, density, cross_speed / (0.05 * speed), path);

    /* Mass and momentum are conserved, and the vortices turn about as fast as the band moved. */
    return !(fabs(density - 1) < 1e-3 && fabs(momentum) < 1e-5 && cross_speed > speed / 2 &&
             cross_speed < 2 * speed);
}
