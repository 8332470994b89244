/* Partial results of a fold, and their algebra. Reductions and scans are written once against
 * this, whatever the fold and the type. */
#ifndef KERNELS_FOLDS_PARTIAL_H
#define KERNELS_FOLDS_PARTIAL_H

#include "kernels/job.h"

enum partial_part {
    PART_REAL,
    PART_IMAGINARY,
    PART_TAG, /* the position of an argmin or argmax; whether a segment has begun; the peak of a sum
                 of exponentials */
    PART_REAL_ERROR, /* only in accumulators: what rounding has taken from a float sum */
    PART_IMAGINARY_ERROR,
    PART_COUNT,
};

/* The parts that a fold has no use for are 0, and the others have one number of lanes. With no
 * parts at all, it is the fold of nothing. */
struct partial {
    ir_value parts[PART_COUNT];
};

/* What is folded, and how. */
struct folder {
    const struct job *job;
    enum fold fold;
    kiln_dtype dtype;
    bool is_scan;     /* partials are combined in order */
    bool in_order;    /* a later partial never has an earlier position, so ties need no test */
    bool is_brief;    /* an accumulator takes so few partials that it needs no compensation */
    bool packs_bytes; /* its partials are vectors of bytes, which stay four to a word */
    bool segmented;   /* a head cuts off what came before it */
};

/* ---- The algebra ---- */

struct partial fold_identity(struct ir *ir, const struct folder *folder, int lanes);
/* One element. `tag` is its position or whether it is a head, for the folds that need that. */
struct partial fold_element(struct ir *ir, const struct folder *folder, struct element value,
                            ir_value tag);
struct partial fold_combine(struct ir *ir, const struct folder *folder, struct partial earlier,
                            struct partial later);
/* The folded value in its own type, or the int64 position. */
struct element fold_result(struct ir *ir, const struct folder *folder, struct partial partial);
/* The greatest value that a fold of exponentials has met. */
struct element fold_peak(const struct folder *folder, struct partial partial);
bool fold_is_arithmetic(const struct folder *folder);
bool fold_finds_position(const struct folder *folder);
/* Whether a partial is an integer of one byte, with no tag. */
bool fold_is_one_byte(const struct folder *folder);
/* The 32-bit words that one lane of a partial takes in memory. */
int fold_words(const struct folder *folder);

/* The folder for a batch of so many values. If they are small integers, it sums in fewer bits. */
struct folder folder_for_batch(const struct folder *folder, int small_bytes, int64_t count);
/* An element as that folder takes it, and one of its partials as `folder` does. */
struct element fold_narrowed(struct ir *ir, const struct folder *for_batch, struct element value);
struct partial fold_widened(struct ir *ir, const struct folder *folder, struct partial partial);

/* A partial as it is sent to other work-items, and back. Packed bytes go as their words. */
struct partial fold_sent(struct ir *ir, const struct folder *folder, struct partial partial);
struct partial fold_received(struct ir *ir, const struct folder *folder, struct partial sent);

/* A partial that any number of others can be added to without its error growing. */
struct partial fold_accumulator(struct ir *ir, const struct folder *folder, struct partial start);
struct partial fold_accumulate(struct ir *ir, const struct folder *folder,
                               struct partial accumulator, struct partial later);
/* An accumulator as an ordinary partial. */
struct partial fold_total(struct partial accumulator);

/* All lanes, as a scalar. Not for scans: the order is lost. */
struct partial fold_lanes(struct ir *ir, const struct folder *folder, struct partial partial);
/* For a fold that finds a position: the winning lane, with its number as the tag. */
struct partial fold_best_lane(struct ir *ir, const struct folder *folder, struct element values);
/* Whether the fold finds the position of integers so small that fold_best_packed() serves it. */
bool fold_packs_positions(const struct folder *folder);
/* Lane by lane, the winner of up to 256 values, with its number as the tag. */
struct partial fold_best_packed(struct ir *ir, const struct folder *folder, const ir_value *values,
                                int count);
/* Each lane combined with those before it. */
struct partial scan_lanes(struct ir *ir, const struct folder *folder, struct partial partial);

/* ---- Part by part ---- */

int partial_lanes(struct ir *ir, struct partial partial);
struct partial partial_lane(struct ir *ir, struct partial partial, int lane);
struct partial partial_select(struct ir *ir, ir_value condition, struct partial if_true,
                              struct partial if_false);
struct partial partial_variable(struct ir *ir, const char *name, struct partial initial);
struct partial partial_read(struct ir *ir, struct partial variable);
void partial_assign(struct ir *ir, struct partial variable, struct partial value);

/* ---- As 32-bit words, so that one array or one warp shuffle serves every type ---- */

enum {
    MAX_WORDS = 2 * PART_COUNT
};

struct words {
    int count;
    ir_value items[MAX_WORDS]; /* IR_U32, with the lanes of the partial */
};

struct words partial_to_words(struct ir *ir, struct partial partial);
/* `like` gives the parts and their types. */
struct partial partial_from_words(struct ir *ir, struct partial like, const struct words *words);

/* Where a partial lies in an array of IR_U32: word w of its first lane is at index + w * pitch. */
struct slot {
    ir_value memory;
    ir_value index;
    ir_value pitch;
};

struct partial partial_load(struct ir *ir, struct partial like, struct slot slot);
void partial_store(struct ir *ir, struct slot slot, struct partial partial);

#endif
