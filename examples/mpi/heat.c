/* The heat equation on a plate with cold edges, its rows shared among MPI ranks.
 *
 *     mpirun -n 3 heat [RESULT.npy]
 *
 * Each rank's arrays go on the device that its local rank picks. Before each step, neighbours swap
 * their outer rows through the host. The result has the same bits for any number of ranks. */
#include <kiln/kiln.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum {
    ROWS = 250,
    COLUMNS = 256,
    STEPS = 400
};

static const double diffusion = 0.2;
static const double pi = 3.14159265358979323846;

static void require(kiln_status status)
{
    if (status != KILN_OK) {
        fprintf(stderr, "%s\n", kiln_last_error());
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

/* A standing wave keeps its shape, and fades by a known factor in each step. */
static double exact(int row, int column, int steps)
{
    const double down = 5 * pi / (ROWS + 1);
    const double across = 3 * pi / (COLUMNS + 1);
    const double fade = 1 - diffusion * (4 - 2 * cos(down) - 2 * cos(across));
    return pow(fade, steps) * sin(down * (row + 1)) * sin(across * (column + 1));
}

/* Sends one of our rows to a neighbour, and returns the row that the opposite one sent. Where
 * there is no neighbour, that is the cold edge. */
static kiln_array *pass_row(kiln_array *u, int row, int to, int from)
{
    float sent[COLUMNS];
    float received[COLUMNS] = {0};
    require(kiln_to_host(kiln_slice(u, KILN_AT(row)), sent, KILN_FLOAT32, COLUMNS));
    MPI_Sendrecv(sent, COLUMNS, MPI_FLOAT, to, 0, received, COLUMNS, MPI_FLOAT, from, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return kiln_from_host(received, KILN_FLOAT32, KILN_SHAPE(1, COLUMNS));
}

static kiln_array *step(kiln_array *u, int above, int below)
{
    kiln_array *top = pass_row(u, -1, below, above);
    kiln_array *bottom = pass_row(u, 0, above, below);
    kiln_array *framed =
        kiln_pad(kiln_concat(KILN_ARRAYS(top, u, bottom)), KILN_LIST(0, 1), KILN_LIST(0, 1));
    return kiln_compute("u + k*(f[:-2, 1:-1] + f[2:, 1:-1] + f[1:-1, :-2] + f[1:-1, 2:] - 4*u)",
                        KILN_BIND("u", u), KILN_BIND("f", framed), KILN_BIND("k", diffusion));
}

/* Fills in this rank's rows of the plate. */
static void simulate(float plate[ROWS][COLUMNS], int rank, int ranks)
{
    const int first = ROWS * rank / ranks;
    const int count = ROWS * (rank + 1) / ranks - first;
    for (int row = first; row < first + count; row++)
        for (int column = 0; column < COLUMNS; column++)
            plate[row][column] = (float)exact(row, column, 0);

    kiln_array *u = kiln_from_host(plate[first], KILN_FLOAT32, KILN_SHAPE(count, COLUMNS));
    for (int i = 0; i < STEPS; i++) {
        kiln_scope scope = kiln_scope_open();
        kiln_set(&u, step(u, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                          rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL));
        kiln_scope_close(scope);
        require(kiln_eval(u));
    }
    require(kiln_to_host(u, plate[first], KILN_FLOAT32, (size_t)count * COLUMNS));
    kiln_release(u);
}

static bool report(float plate[ROWS][COLUMNS], int ranks, const char *path)
{
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            wrong += !(fabs(plate[row][column] - exact(row, column, STEPS)) < 1e-5);
    printf("%d steps on %d rank%s: %d cells differ from the exact solution\n", STEPS, ranks,
           ranks == 1 ? "" : "s", wrong);
    if (path) {
        kiln_array *whole = kiln_from_host(plate, KILN_FLOAT32, KILN_SHAPE(ROWS, COLUMNS));
        require(kiln_save_npy(whole, path));
        kiln_release(whole);
    }
    return wrong == 0;
}

int main(int argc, char **argv)
{
    static float own[ROWS][COLUMNS];
    static float whole[ROWS][COLUMNS];
    int rank = 0;
    int ranks = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* Other ranks' rows are zero, so a sum puts the plate together. */
    simulate(own, rank, ranks);
    MPI_Reduce(own, whole, ROWS * COLUMNS, MPI_FLOAT, MPI_SUM, 0, MPI_COMM_WORLD);
    const bool ok = rank > 0 || report(whole, ranks, argc > 1 ? argv[1] : NULL);
    MPI_Finalize();
    return !ok;
}
