/* What a skeleton is given: a space to walk, callbacks for values, and a way to launch.
 *
 * A skeleton never sees the graph and never computes an operand's address. It asks for "operand 0
 * at this position", and whatever was fused into that operand is emitted in place. Asking twice
 * in one scope costs nothing more, since the IR numbers its values.
 *
 * The space has up to four dimensions, none of them empty. Each may stand for several axes; the
 * callbacks take it apart. Extents may steer a kernel's shape by class, but must reach the kernel
 * through job_size(), so that other sizes reuse it.
 *
 * A map or a job of rows may also have fields: a fifth dimension, too short for a vector. No
 * skeleton walks that, for each callback does all of it. A layout describes one field.
 */
#ifndef KERNELS_JOB_H
#define KERNELS_JOB_H

#include "kernels/operations.h"

enum {
    JOB_FIELDS = 4,
    JOB_MAX_DIMENSIONS
};

/* Indices are 32 bits wide if all sizes and addresses are below this. */
enum {
    JOB_NARROW_LIMIT = 1 << 30
};

/* A place in local memory, where each result has an array of `capacity` elements. */
struct relay {
    ir_value cell;
    int capacity;
};

/* A wrap or a division is worth testing for only if its seams are this many vectors apart. */
enum {
    JOB_REGULAR_VECTORS = 4
};

/* The lengths of the rows, the planes and so on, within which a flat map's guards test places. */
enum {
    RUN_MAX_PERIODS = 3
};

struct run_periods {
    int count;
    int64_t lengths[RUN_MAX_PERIODS];
};

/* A part of a flat map, in which all guards are masks: see job_run_length(). */
struct run {
    ir_value start;
    struct run_periods periods;
    ir_value columns[RUN_MAX_PERIODS]; /* of a position: each lane's place, modulo each of those */
};

/* Where in the space a callback is to work. Every lane must lie inside the space. */
struct position {
    /* Scalars of the job's index kind, for the first lane. One that the callback has no use for
     * may be 0. */
    ir_value index[JOB_MAX_DIMENSIONS];
    int lanes;     /* 0 counts as 1 */
    int along;     /* the dimension that the lanes advance in */
    int lane_step; /* by how much; 0 counts as 1. On a GPU, a step of a warp or a work-group keeps
                      accesses coalesced when they cannot be aligned. */
    bool aligned;  /* the step is 1, and index[along] is a multiple of `lanes` */
    bool skewed;   /* the step is 1, and job_result_address() is such a multiple instead */
    bool windowed; /* the step is larger, but all lanes lie between two multiples of lanes * step */
    bool regular;  /* this code runs only where job_is_regular() held */

    /* In a map that is walked in cycles: index[along] is `phase` past this many periods. */
    ir_value cycle;
    int phase;

    const struct run *run; /* in a map that is walked in runs */

    /* In a stencil's block, it is so many lines past index[MAP_LINES]. */
    bool in_block;
    int block_line;

    struct relay relay; /* if it has a cell, results go there, until job_store_relayed() */

    ir_value stash_cell; /* where its first lane lies in the job's stash, if there is one */

    /* By operand, or NULL. For a fold of exponentials: the peak about which this work-item took
     * them, here, in a scope that is still open. Otherwise 0. */
    const ir_value *own_peaks;

    /* In a job of tiles: see kernels/tiles/. */
    const struct tile_frame *frame;
    ir_value row_cell; /* plus index[along], the position's place in a field's array */
};

/* How a callback's memory accesses lie along one dimension. Bytes are per position. */
struct layout {
    int contiguous_bytes; /* accesses that advance by one element, forwards or backwards */
    int scattered_bytes;  /* accesses that advance in any other way */
    int loaded_bytes;     /* of those two, what is read; the rest is written */
    int64_t longest_step; /* in elements, of the accesses that advance evenly */
    /* The most lanes for which, at an aligned position, every contiguous access is aligned. */
    int aligned_lanes;
    int narrowest_bytes;     /* the smallest element in memory */
    int widest_bytes;        /* the largest part of any value */
    int widest_access_bytes; /* the largest element in memory that moves with the lanes */
    bool reads_twice;        /* some array is loaded at two places or more */
    bool rereads;            /* or at three, as by a stencil */
    bool interleaves;        /* a map's fields are stored side by side */
    bool can_shift;       /* a GPU can load its unaligned vectors as aligned ones, and shift them */
    bool can_splice;      /* and take those that cross the end of a row from two places */
    bool has_one_address; /* all results are at one index in aligned buffers */
    bool can_skew;        /* and it advances by one */
    bool has_even_rows;   /* nothing changes course but at the multiples of `run` */
    int cost;             /* about the number of simple instructions */
    int64_t run;          /* how far all accesses go straight, before a row ends or wraps */
    int64_t strict_run;   /* or before one that stands still moves on; a GPU's `run` ignores that */
    int64_t reach; /* or stay close together, as where one value serves the channels of a pixel */
    /* Of the accesses that move along this dimension: a bit for each other one along which */
    unsigned shared_dimensions;    /* one moves too */
    unsigned scattered_dimensions; /* one that is scattered here moves too */
    unsigned turned_dimensions;    /* one that is scattered here is contiguous */
};

/* In place of an operand's number. */
enum {
    JOB_RESULTS = -1,    /* what is stored, and what is read only for that */
    JOB_EVERYTHING = -2, /* all operands and results together */
};

/* How values are folded, in reductions and scans. */
enum fold {
    FOLD_SUM,
    FOLD_PRODUCT,
    FOLD_MINIMUM, /* for bools, all */
    FOLD_MAXIMUM, /* for bools, any */
    FOLD_ARGMIN,
    FOLD_ARGMAX,
    FOLD_EXPONENTIALS, /* the sum of exp(value - the greatest value), for real floats */
};

static inline bool fold_gives_position(enum fold fold)
{
    return fold == FOLD_ARGMIN || fold == FOLD_ARGMAX;
}

struct job;

/* Of a sum, a product or an extreme. */
enum operation fold_operation(enum fold fold);
/* Two values folded into one, by a sum, a product or an extreme. A float16 is left unrounded. */
struct element fold_pair(const struct job *job, enum fold fold, struct element earlier,
                         struct element later);

struct job_operand {
    kiln_dtype dtype;
    int small_bytes; /* 1 or 2 for an integer that fits in so many, whatever its type; else 0 */
    /* In a job of rows, each operand is folded along the row. It may depend on the folds of
     * earlier phases. */
    enum fold fold;
    int phase;
    int peak_from; /* if not 0, it is the maximum that the operand so many places on finds anyway */
};

/* A temporary buffer, which lives until the job's last launch. */
struct scratch {
    int number;
};

/* How far ahead of its loads a CPU asks for memory. A distance of 0 is not at all. */
struct lookahead {
    int dimension;
    int64_t distance;
    bool in_later_phase; /* of a job of rows, if that loads the same */
};

/* Enough to cover the wait for main memory. */
enum {
    JOB_LOOKAHEAD_BYTES = 4096
};

struct job {
    struct arena *arena;
    const struct target *target;
    enum ir_kind index_kind; /* IR_I32 if every extent and address is below 2^30, else IR_I64 */
    int64_t extent[JOB_MAX_DIMENSIONS];
    int operand_count;
    const struct job_operand *operands;
    kiln_dtype dtype; /* of a routine's own result */
    int variant;      /* a routine's own setting, such as its fold */
    int sequel_count; /* of a scan: so many operands come first, and are folded as in a job of rows
                       */

    /* In a job of rows. Results with one value per row are stored after the last phase. Results
     * with one per element are stored in the first phase that knows all the folds they need: bit
     * p is set if phase p stores any. Phase `phase_count` folds nothing, and only stores. */
    int phase_count;
    uint64_t storing_phases;
    int carried_words;      /* the most that an element passes from one phase to the next */
    bool carries_halves;    /* and each of them holds a half */
    bool carries_bytes;     /* or a byte */
    bool packs_halves;      /* set by the skeleton: vectors of those then wait two to a word */
    int dear_words;         /* of an element, that cost more to compute again than to keep */
    int stash_capacity;     /* set by the skeleton: so many elements keep those in private memory */
    int64_t faster_strands; /* a position counts through so many strands for each step; 0 is 1 */

    struct ir *ir;              /* the current kernel */
    struct lookahead lookahead; /* set by the skeleton, after job_begin() */
    const struct job_callbacks *callbacks;
};

/* Makes two dimensions one, in which `faster` counts fastest. That one is left with an extent of 1.
 * Not for use while a kernel is open. */
void job_merge(struct job *job, int slower, int faster);
/* Swaps two dimensions, and the two operands, which have one type. Likewise not in a kernel. */
void job_swap_sides(struct job *job, int first, int second);

/* Makes indices as wide as pointers, so that a CPU's compiler steps addresses along in loops. False
 * if the kernel's arguments would not fit. Not for use while a kernel is open. */
bool job_widen_indices(struct job *job);

/* A part of every line of a map, and how many places it takes at a time. */
struct section {
    int64_t start;
    int64_t end;
    int lanes;
};

/* Promises that, from now on, the lanes of every position lie in this section. */
void job_enter_section(struct job *job, struct section section);

/* ---- Kernels: a job is one launch or several, in order ---- */

/* Starts a kernel. The callbacks below emit into it until job_launch(). */
struct ir *job_begin(struct job *job, const char *name, int group_size);
void job_launch(struct job *job, int64_t group_count);

/* A new argument of the index kind. */
ir_value job_size(const struct job *job, const char *name, int64_t value);

/* A size to divide by, with the multiplier that the host found for it. */
struct divisor {
    ir_value value;
    ir_value multiplier;
    ir_value shift;
};

struct division {
    ir_value quotient;
    ir_value remainder;
};

/* The two halves of job_divide(), for dividing several indices by one size. */
struct divisor job_divisor(struct job *job, const char *name, int64_t value);
struct division job_divide_by(struct job *job, ir_value index, struct divisor divisor);

/* Divides an index that is not negative by a size, with a multiplier found on the host. Each call
 * makes new arguments, named after `name`. */
struct division job_divide(struct job *job, ir_value index, const char *name, int64_t divisor);

/* With `zeroed`, it is cleared before the next launch. Clearing is not counted as a launch. */
struct scratch job_scratch(struct job *job, int64_t bytes, bool zeroed);
/* The scratch buffer as an argument of the current kernel. Call it once for each kernel. */
ir_value job_scratch_buffer(struct job *job, struct scratch scratch, enum ir_kind kind,
                            enum ir_access access, const char *name);
/* For a routine that changes its operand 0 in place: that dense array, as memory of this kind.
 * Such a routine neither loads operand 0 nor stores results. */
ir_value job_target_buffer(struct job *job, enum ir_kind kind);

/* ---- Values ---- */

struct layout job_layout(struct job *job, int operand, int dimension);

/* The operand's value, with exactly the position's number of lanes. */
struct element job_load(struct job *job, int operand, struct position position);

/* A hint that all that the job reads at this position will soon be loaded. */
void job_prefetch(struct job *job, struct position position);

/* Gives a routine's own result at a position, and stores what is fused after it. Each position
 * must be stored exactly once. A map has no result of its own, and passes an all-zero element. */
void job_store(struct job *job, struct position position, struct element result);

/* Where the results go, in elements from the start of their buffers. Only if they have one address.
 */
ir_value job_result_address(struct job *job, struct position position);

/* The local memory that one cell of a relay takes. It is 0, and there can be no relay, unless every
 * result lies in memory line after line. */
int job_relay_bytes(struct job *job, int line_dimension, int step_dimension);
/* Stores a phase's results from a relay. `place` counts steps from the start of the first line;
 * both it and the cell are multiples of `lanes`. */
void job_store_relayed(struct job *job, int phase, struct relay relay, ir_value place, int lanes);

/* Rolls, pads and reshapes make a vector's accesses contiguous nearly everywhere. This gives a
 * scalar bool that holds where they are, or 0 if that makes no difference. Under it, set `regular`
 * in the position; otherwise go lane by lane. Without either, the code is right but gathers. */
ir_value job_is_regular(struct job *job, int operand, struct position position);

/* In a map that is walked in runs: how many places the one that begins at `start` can have, up to
 * `most`. Positions whose lanes all lie in it may name it. */
ir_value job_run_length(struct job *job, ir_value start, ir_value most);

typedef void job_visitor(struct job *job, struct position position, void *context);

/* Visits the position as one vector where all its lanes are before `end`, and regular.
 * Elsewhere it visits those lanes one by one. `end` may be 0 if all lanes are certain to exist. */
void job_visit_lanes(struct job *job, int operand, struct position position, ir_value end,
                     job_visitor *visit, void *context);

/* For a skeleton that loads an operand in another order than it stores: gives the operand's value
 * at the position of the next job_store(). A scan gives its results so, as its first own operand,
 * before it loads those of its sequel. */
void job_give_operand(struct job *job, int operand, struct element value);

/* ---- Rows: dimension 0 counts the rows, and dimension 1 runs along each ---- */

/* Gives the finished fold of an operand for the current row, for later callbacks of this kernel.
 * It has the operand's type, or int64 for a position. It is a scalar, or has a lane for each row
 * when lanes run along dimension 0. */
void job_give_fold(struct job *job, int operand, struct element result);
/* Stores the per-element results of one phase. */
void job_store_elements(struct job *job, int phase, struct position position);
/* The same for every step of short rows, whose lanes run along dimension 0. Only with no fields,
 * and where job_relay_bytes() finds the results dense. */
void job_store_turned(struct job *job, int phase, struct position rows);
/* Stores the per-row results. Lanes, if any, run along dimension 0. */
void job_store_rows(struct job *job, struct position position);

#endif
