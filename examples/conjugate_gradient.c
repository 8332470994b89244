/* Solves Poisson's equation on a square by conjugate gradients, with a CSR matrix.
 *
 * The step sizes are arrays with no axes, which stay on the device. So an iteration only queues
 * kernels, and the host waits once in a while, to see whether it may stop. */
#include <kiln/kiln.h>
#include <math.h>
#include <stdio.h>

enum {
    SIDE = 100,
    UNKNOWNS = SIDE * SIDE,
    ITERATIONS_PER_LOOK = 25,
    MAX_ITERATIONS = 1000
};

/* The five-point Laplacian, negated so that it is positive definite. */
static kiln_sparse poisson_matrix(void)
{
    static const int stencil[5][3] = {{-1, 0, -1}, {0, -1, -1}, {0, 0, 4}, {0, 1, -1}, {1, 0, -1}};
    static float values[5 * UNKNOWNS];
    static int32_t columns[5 * UNKNOWNS];
    static int32_t row_starts[UNKNOWNS + 1];
    int count = 0;
    for (int row = 0; row < UNKNOWNS; row++) {
        for (int i = 0; i < 5; i++) {
            const int y = row / SIDE + stencil[i][0];
            const int x = row % SIDE + stencil[i][1];
            if (y >= 0 && y < SIDE && x >= 0 && x < SIDE) {
                values[count] = (float)stencil[i][2];
                columns[count++] = y * SIDE + x;
            }
        }
        row_starts[row + 1] = count;
    }
    return kiln_csr(kiln_from_host(values, KILN_FLOAT32, KILN_SHAPE(count)),
                    kiln_from_host(columns, KILN_INT32, KILN_SHAPE(count)),
                    kiln_from_host(row_starts, KILN_INT32, KILN_SHAPE(UNKNOWNS + 1)),
                    KILN_SHAPE(UNKNOWNS, UNKNOWNS));
}

struct solver {
    kiln_array *x;
    kiln_array *residual;
    kiln_array *direction;
    kiln_array *norm; /* the residual's, squared */
};

static kiln_status iterate(struct solver *s, kiln_sparse matrix)
{
    kiln_scope scope = kiln_scope_open();
    kiln_array *image = kiln_sparse_matmul(matrix, s->direction);
    kiln_array *step = kiln_divide(s->norm, kiln_vecdot(s->direction, image));
    kiln_set(&s->x, kiln_add(s->x, kiln_multiply(step, s->direction)));
    kiln_set(&s->residual, kiln_subtract(s->residual, kiln_multiply(step, image)));

    kiln_array *norm = kiln_vecdot(s->residual, s->residual);
    kiln_array *kept = kiln_multiply(kiln_divide(norm, s->norm), s->direction);
    kiln_set(&s->direction, kiln_add(s->residual, kept));
    kiln_set(&s->norm, norm);
    kiln_scope_close(scope);
    return kiln_eval(s->x, s->residual, s->direction, s->norm);
}

/* Returns x such that matrix @ x = b. */
static kiln_array *solve(kiln_sparse matrix, kiln_array *b, int *iterations)
{
    struct solver s = {kiln_keep(kiln_zeros_like(b)), kiln_keep(b), kiln_keep(b),
                       kiln_keep(kiln_vecdot(b, b))};
    double norm = INFINITY;
    kiln_status status = KILN_OK;
    while (status == KILN_OK && norm > 1e-9 && *iterations < MAX_ITERATIONS) {
        status = iterate(&s, matrix);
        if (++*iterations % ITERATIONS_PER_LOOK == 0)
            status = kiln_to_double(s.norm, &norm);
    }
    kiln_release(s.residual);
    kiln_release(s.direction);
    kiln_release(s.norm);
    return s.x;
}

int main(void)
{
    int iterations = 0;
    double error = 0;

    kiln_scope scope = kiln_scope_open();
    const kiln_sparse matrix = poisson_matrix();
    kiln_array *truth = kiln_random_uniform(KILN_SHAPE(UNKNOWNS), .seed = 1);
    kiln_array *b = kiln_sparse_matmul(matrix, truth);
    const kiln_statistics before = kiln_get_statistics();
    kiln_array *x = solve(matrix, b, &iterations);
    const kiln_statistics after = kiln_get_statistics();
    const kiln_status status = kiln_to_double(kiln_max(kiln_abs(kiln_subtract(x, truth))), &error);
    kiln_release(x);
    kiln_scope_close(scope);
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }

    const int waits = (int)(after.host_waits - before.host_waits);
    printf("%d iterations, %d launches, %d waits; largest error %.1e\n", iterations,
           (int)(after.launches - before.launches), waits, error);
    return !(error < 1e-3 && waits <= iterations / ITERATIONS_PER_LOOK);
}
