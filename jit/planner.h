/* The planner's picture of a graph, and of the kernels that it becomes.
 *
 * A vertex is a node as the key describes it. A stage is a space of loop variables and the
 * vertices that are stored over it: one kernel, or the few launches of one skeleton. A term is one
 * vertex read at one set of coordinates in one stage.
 *
 * Planning is a single pass from the results back. When it reaches a vertex, all the terms that
 * read it exist. It either expands each of them into terms of the vertex's operands, which fuses
 * it, or turns them into loads and stores the vertex from an earlier stage.
 */
#ifndef JIT_PLANNER_H
#define JIT_PLANNER_H

#include "jit/index.h"
#include "jit/plan.h"
#include "kernels/tiles/tile.h"

/* Slots 0 to 7 are the axes of a stage's first result. The next are its inner loops, and the last
 * is left for lowering: see jit/row_fields.c. */
enum {
    FIELD_SLOT = 2 * KILN_MAX_RANK,
    STAGE_MAX_VARIABLES,
    STAGE_MAX_FOLDS = 16
};

/* In simple instructions. Compile times grow faster than kernels do. */
enum {
    KERNEL_COST = 4000,
};

/* The axis of a vertex that is contiguous in what it reads, if that is not its last. */
struct grain {
    int64_t stride; /* in row-major positions; 0 if there is no such axis */
    int64_t length;
};

/* Whether a view's windows overlap, and along which axes of its operand. */
enum windows {
    WINDOWS_NONE,
    WINDOWS_IN_ROW,
    WINDOWS_DOWN_ROWS,
};

struct vertex {
    struct node_head head;
    uint32_t number;
    int64_t size;
    const int64_t *shape;
    const int64_t *parameters;
    struct vertex *operands[NODE_MAX_OPERANDS];
    int reader_count;

    /* Found by vertices_analyse(). */
    int cost;                  /* of computing one element from stored arrays */
    const struct vertex *fold; /* the reduction that it follows element by element, if any */
    /* One that it follows in row-major order, and whose own axes a kernel should run over. */
    const struct vertex *unreshaped;
    const struct vertex *row_program; /* likewise: the latest into which a reduction feeds back */
    struct grain grain;
    enum windows windows;  /* of a view that it follows element by element */
    const char *reason;    /* why it is stored; NULL while it may be fused */
    struct vertex *source; /* the largest stored array that it is computed from, if any */
    bool is_permuted;      /* it is read from some array in another order of axes */
    bool is_interleaved;   /* its last axis is short, and is stacked or repeated */
    bool is_plain;         /* it takes only elementwise work, slices, joins and reshapes */
    bool is_in_order;      /* all that it reads of its own size, it reads in row-major order */
    bool is_join;          /* updates of an empty array, as by `concat` */
    bool is_denominator;   /* a sum by which its own operand is divided */
    bool is_wanted;        /* stored even if nothing reads it */
    bool is_stored_first;  /* by an earlier stage than any that reads it */
    bool is_in_place;      /* written into the buffer of its operand 0 */
    bool copies_border;    /* an update that became padding: an axis, its first and last own cell */

    /* Of a source: see jit/crops.c. */
    const struct vertex *summed_crop; /* the operand of the first sum of nearly all of it */
    bool has_unlike_crops;            /* whether another has another shape */
    bool has_other_folds;             /* and whether any reduction of it is no such sum */

    struct term *terms;
    int term_count;
    const struct stage *stage; /* that stores it */
};

/* A conjunction of `test >= 0`. NULL always holds. */
struct guard {
    const struct guard *outer;
    const struct index *test;
};

/* Where a vertex is read. The coordinates are in range wherever the guard holds. */
struct context {
    struct stage *stage;
    const struct guard *guard;
    int64_t level; /* in a tiled stage */
    const struct index *coordinates[KILN_MAX_RANK];
};

enum term_kind {
    TERM_LOAD, /* at `address`, where the context's guard holds */
    TERM_CONSTANT,
    TERM_LITERAL,
    TERM_POSITION, /* `address` itself, as a value */
    TERM_OPERATION,
    TERM_CHECK,
    TERM_VIEW,     /* operand 0. A gather's indices are operand 1, and appear in its coordinates. */
    TERM_SELECT,   /* operand 1 where `condition` holds, else operand 0 */
    TERM_UNROLLED, /* a short reduction, with an operand for each element */
    TERM_FOLD,     /* the stage's fold `number` */
    TERM_ROUTINE,  /* the result of the stage's routine */
    TERM_FIELD,    /* the stage's tile field `number`, at `shift` */
};

struct term {
    struct vertex *vertex;
    struct context context;
    struct term *next;  /* of the same vertex */
    double evaluations; /* how often the stage computes it */
    int argument_bytes; /* set aside in case it becomes a load */

    enum term_kind kind;
    int operand_count;
    struct term **operands;
    const struct index *address;
    const struct guard *condition;
    int number;
    const struct index *shift[TILE_MAX_DIMENSIONS];

    /* For lowering. */
    uint64_t visit;
    struct element value;
    int phase;
    int first_phase; /* of those that use it, in a stage of rows */
    int last_phase;
    bool follows_row; /* it differs from step to step */
    int step_cost;    /* of computing it afresh at one step */
};

struct output {
    const struct vertex *vertex;
    struct term *value;
    const struct index *address;
};

/* The variables that make up one dimension of a job, the slowest first. */
struct dimension {
    int count;
    int slots[STAGE_MAX_VARIABLES];
};

enum stage_form {
    FORM_MAP,
    FORM_ROWS,
    FORM_ROUTINE,
    FORM_TILES,
};

struct stage {
    int round; /* stages of a higher round run first */
    enum stage_form form;
    bool is_in_place;
    int64_t extent[STAGE_MAX_VARIABLES];
    uint32_t domain; /* the variables of its first result */
    LIST_OF(struct output) outputs;
    /* The job's operands: what is folded and then a routine's inputs, or tile fields. */
    LIST_OF(struct term *) operands;
    struct dimension dimensions[JOB_MAX_DIMENSIONS]; /* unless it is a map */

    const struct term *scan_reader; /* through which a scan could become its routine */
    bool folds_columns;
    LIST_OF(struct term *) folds;
    const struct vertex *routine;
    uint32_t reversed; /* the variables that the routine's job runs through backwards */
    struct tiling *tiling;

    /* Estimates, which keep one kernel within the device's and the compiler's means. */
    int argument_bytes;
    int cost;
};

struct planner {
    struct arena *arena;
    struct trace_settings settings;
    const struct target *target;
    int argument_budget;
    int tightness; /* how often the budgets have been halved */
    int index_bytes;
    struct vertex *vertices;
    struct index_pool indexes;
    struct table terms;
    struct table guards;
    struct table openings;
    LIST_OF(struct stage *) stages;
    uint64_t visit;
};

/* ---- jit/vertex.c ---- */

void vertices_decode(struct planner *planner, const int64_t *key);
void vertices_analyse(struct planner *planner);
/* What one element of the vertex costs once its operands are known. */
int vertex_own_cost(const struct vertex *vertex);
/* What it adds to a kernel, whose time to compile grows faster than its size. */
int vertex_code_size(const struct vertex *vertex);
int64_t vertex_bytes(const struct vertex *vertex);
/* The size of its source, and the bytes of one element of that. Both are 0 if it has none. */
int64_t vertex_source_size(const struct vertex *vertex);
int vertex_source_bytes(const struct vertex *vertex);
const char *vertex_name(const struct vertex *vertex);
bool vertex_is_view(const struct vertex *vertex);
bool vertex_is_leaf(const struct vertex *vertex);
bool vertex_is_scan(const struct vertex *vertex);
struct vertex *vertex_under_reshapes(struct vertex *vertex);

/* ---- jit/windows.c ---- */

void find_windows(struct vertex *vertex);
/* Whether a GPU writes out folds of up to 64 of its elements, in place of the usual 16 or 32. */
bool vertex_is_wide_stencil(const struct planner *planner, const struct vertex *vertex);
/* The cost beyond which it is stored, if it is read at several places. */
int vertex_repeated_cost(const struct planner *planner, const struct vertex *vertex);

/* ---- jit/choices.c ---- */

void settle_choices(struct planner *planner);

/* ---- jit/grain.c ---- */

/* Whether the vertex takes the elements of an operand of its own size in row-major order. */
bool vertex_keeps_order(const struct vertex *vertex);
/* Whether it is a view of all of its operand, in that order. */
bool vertex_relabels(const struct vertex *vertex);
/* Finds how the vertex lies in memory, once its operands are known. It may decide to store one. */
void find_grain(const struct planner *planner, struct vertex *vertex);
/* Whether neighbours in memory go to different results of the reduction. */
bool fold_keeps_grain(const struct vertex *reduction);
/* Whether a row program round the reduction could not both load and store whole sectors. */
bool fold_crosses_grain(const struct planner *planner, const struct vertex *reduction);

/* ---- jit/regroup.c ---- */

void find_row_program(struct vertex *vertex);
/* A shape whose axes make up both the vertex's and its row program's. NULL if the vertex's own do,
 * or none. */
const struct vertex *with_program_axes(struct planner *planner, const struct vertex *vertex);

/* ---- jit/border_copies.c ---- */

/* If the update only repeats a row of its base in the border beside that, makes it a view. */
void view_border_copy(struct planner *planner, struct vertex *update);

/* ---- jit/exponentials.c ---- */

/* If the vertex divides something by its sum, marks that sum. */
void find_denominator(const struct vertex *quotient);
/* If the vertex is sum(exp(x - max(x))) along a GPU's long lines, makes it a fold of x. */
void fold_exponentials_at_once(const struct planner *planner, struct vertex *sum);

/* ---- jit/crops.c ---- */

/* Notes whether the vertex totals a crop of its source, once its operands are known. */
void find_summed_crop(const struct planner *planner, struct vertex *sum);
/* Whether the reduction's fold runs over its source's shape in place of its operand's, and that
 * shape. */
bool is_widened(const struct vertex *reduction);
const int64_t *folded_shape(const struct vertex *reduction);
/* Gives a fold's term its operand, at coordinates in that shape. */
void add_folded_operand(struct planner *planner, struct term *fold, const struct context *context,
                        double evaluations);

/* ---- jit/stage.c ---- */

/* A stage with a variable for each axis of the vertex. */
struct stage *stage_create(struct planner *planner, const struct vertex *vertex, int round);
/* The context in which the stage's variables run over a vertex of the stage's own extents. */
struct context stage_context(struct planner *planner, struct stage *stage,
                             const struct vertex *vertex);
const struct index *stage_variable(struct planner *planner, const struct stage *stage, int slot);
int64_t stage_points(const struct stage *stage, uint32_t variables);
struct dimension dimension_of(uint32_t variables);
uint32_t dimension_variables(const struct dimension *dimension);

/* Finds or makes the term. */
struct term *term_at(struct planner *planner, struct vertex *vertex, const struct context *context,
                     double evaluations);
/* The term's row-major position in its vertex. */
const struct index *term_position(struct planner *planner, const struct term *term);
/* Those that its coordinates depend on. */
uint32_t term_variables(const struct term *term);
/* What it is, past any views. A gather is not passed over, since its indices have checks to emit.
 */
struct term *term_under_views(struct term *term);
bool term_is_operation(const struct term *term, enum operation operation);
/* Takes back the arguments that were set aside for loading the term. */
void term_release_arguments(const struct term *term);
void term_load(struct planner *planner, struct term *term);
const struct guard *guard_and(struct planner *planner, const struct guard *outer,
                              const struct index *test);
/* Whether any of its tests depends on any of these variables. */
bool guard_follows(const struct guard *guard, uint32_t variables);

/* ---- jit/expand.c ---- */

/* Where an affine view or a reshape reads its operand. */
struct context context_under_view(struct planner *planner, const struct vertex *view,
                                  const struct context *context);
/* Fuses the term's vertex into its stage. */
void term_expand(struct planner *planner, struct term *term);
void term_add_operand(struct planner *planner, struct term *term, struct vertex *operand,
                      const struct context *context, double evaluations);

/* ---- jit/fold_lines.c ---- */

bool folds_axis(const struct vertex *reduction, int axis);
int64_t fold_length(const struct vertex *reduction);
/* Whether the operand's fastest axis is one that is kept. */
bool folds_columns(const struct vertex *reduction);
/* The length of the operand's fastest axis among those that are folded, or those that are not. */
int64_t fastest_length(const struct vertex *reduction, bool is_folded);
/* Whether one launch is the quickest way to feed a fold of so many rows back. */
bool rows_fill_device(const struct planner *planner, int64_t rows, const struct vertex *reduction,
                      bool goes_across);
/* Whether a scan has no need to cut its lines into parts. */
bool whole_lines_fill_device(const struct planner *planner, const struct vertex *scan);

/* ---- jit/fuse_folds.c ---- */

/* Whether the stage can fold `reduction` once for each element of the term, which follows it. */
bool rows_admit(const struct planner *planner, const struct term *term,
                const struct vertex *reduction);
void rows_open(const struct term *term, const struct vertex *reduction);
/* Whether the reduction is short enough to be written out in place at each of `reader`'s terms. */
bool fold_unrolls(const struct planner *planner, const struct vertex *reduction,
                  const struct vertex *reader);
void expand_reduce(struct planner *planner, struct term *term);

/* ---- jit/fuse_routines.c ---- */

/* Whether the term's stage can become the term's routine, with the rest fused after it. */
bool routine_admits(struct planner *planner, const struct term *term);
/* Notes in its stage if a new term reads a scan that could, and that nothing else reads. */
void find_scan_reader(struct planner *planner, const struct term *term);
void expand_routine(struct planner *planner, struct term *term);

/* ---- jit/fuse_sequels.c ---- */

/* Whether the folds of a stage of rows can be the sequel of a scan that it reads once for each
 * element. `steps` are the variables that run along the scan. */
bool folds_can_follow(struct planner *planner, const struct term *scan,
                      const struct dimension *steps, bool is_flipped);

/* ---- jit/fuse_tiles.c ---- */

/* Keeps the vertex in local memory, if all its terms are shifted reads in one stage and that pays.
 * Gives the one term that is then left to expand or, with `is_loaded`, to load. Else NULL. */
struct term *tile_vertex(struct planner *planner, struct vertex *vertex, bool is_loaded);
/* Whether the vertex only sets the border of a value that will be a field anyway. As fields, the
 * two would take two levels for one step, so the border is better fused. */
bool padding_leaves_tile_to_operand(const struct planner *planner, const struct vertex *vertex);

/* ---- jit/store.c ---- */

/* Turns the vertex's terms into loads, all but `except`, which may be NULL. */
void load_terms(struct planner *planner, struct vertex *vertex, const struct term *except);
/* Offers the term's stage to other vertices of the term's shape, if it passes over all of that. */
void offer_stage(struct planner *planner, const struct term *term);
/* Makes the vertex an output of a stage that runs before its readers, or of the first of them. */
void store_vertex(struct planner *planner, struct vertex *vertex);

/* ---- jit/planner.c ---- */

/* Makes the stages, and leaves them in the order that they run. */
void plan_stages(struct planner *planner);

#endif
