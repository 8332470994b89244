/* A job seen as lines to fold or scan, and how work-items share them out.
 *
 * Line (outer, inner) has `length` steps. A team of work-items takes a line, or one part of it, a
 * batch at a time; in a batch each member has a few chunks, and a chunk is one vector. Lanes run
 * along the line, or across neighbouring inner lines, whichever way memory is contiguous.
 *
 * A CPU has teams of one. When it goes across, a work-item takes a strip of many lines, so that it
 * reads long runs, and keeps their state in a private array.
 */
#ifndef KERNELS_FOLDS_LINES_H
#define KERNELS_FOLDS_LINES_H

#include "kernels/folds/team.h"

enum {
    MAX_CHUNKS = 64,
    MAX_WATCHED = 16,
    /* On a CPU a dearer operand hides the latency of its accumulator without being unrolled. */
    CPU_UNROLLED_COST = 24,
};

/* What a kernel does with its lines, which decides what is worth keeping and what a split costs. */
enum purpose {
    PURPOSE_FOLD,    /* one pass, and nothing is kept */
    PURPOSE_MERGE,   /* as a fold, of the totals of parts: it is not split again */
    PURPOSE_PROGRAM, /* several passes, which share what fits in registers */
    PURPOSE_SCAN,
};

struct lines {
    struct job *job;
    enum purpose purpose;
    int outer_dimension;
    int inner_dimension;
    int step_dimension;
    int64_t outer_count;
    int64_t inner_count;
    int64_t length;
    /* If not 0, a line is this many strands of that length, which its team takes in turn. */
    int64_t strand_count;
    int strand_dimension;
    /* If not 0, a line is a whole plane, walked flat, whose rows have so many columns: see flat.h.
     */
    int columns;
    bool packs_positions; /* some fold is served by fold_best_packed() */
    bool has_wide_values; /* some operand of a reduction is no small integer */
    bool scans_bytes;     /* a partial is one byte, and nothing more */
    bool stays_whole;     /* they are never cut into parts */
    bool ragged;          /* each line has bounds of its own, and `length` is only their mean */
    struct layout along;
    struct layout across;
    int widest_words; /* of one lane of a partial */
    int total_words;  /* of all the partials of a line */
};

/* All but the last four are built into the kernel. */
struct tiling {
    int group_size;
    int team_size;
    int width; /* neighbouring work-items that are on different lines */
    /* Members whose chunks interleave. The next wave's come after all of theirs, or in the next
     * strand. */
    int wave;
    int lanes;
    int chunks;
    int certain_chunks; /* of a lone batch: the first ones, which lie inside for every member */
    bool across;
    /* The line's last vector is moved back over its neighbour, in place of a scalar tail. What they
     * share is folded once, but stored twice. */
    bool overlaps;
    /* A line's vectors begin where its results are aligned. The steps before them join the tail,
     * except in a scan, whose lines then have no parts. */
    bool skews;
    int strip_capacity; /* 0 unless a work-item takes a strip */
    bool ends_overlap;  /* a strip's last vector is moved back, and has partials of its own */
    bool looped;        /* otherwise one batch covers a part, which stays in registers */
    bool is_brief;      /* each lane of a member folds few values, which need no compensation */
    bool peels;         /* whole batches have a loop of their own, with no masks */
    bool relays;        /* results are stored by way of local memory: see relay.h */
    bool turns;         /* or, on a CPU, turned over in registers: see job_store_turned() */
    bool packs;         /* the job's halves are packed between phases */
    bool prefetches;    /* with no board: a group has long to compute, and little company */
    bool docks;         /* a part is scanned in local memory: see dock.h */
    bool refolds;       /* each part folds its whole lines, and stores only its own steps */
    bool uses_board;    /* the parts of a line wait for each other's totals, in one launch */
    int watched;        /* the entries of the board that each member reads when it looks back */
    int stash_capacity; /* 0, or the elements whose dear values are kept between phases */
    /* The lines that a group shares with the next, so that each can store whole sectors. It is one
     * less than the elements of a sector. */
    int margin;
    int registers; /* 0, or those that each work-item is allowed: see tiling_registers.c */
    int run;       /* 0, or the chunks that make a vector along each line: see runs.h */

    int64_t parts;
    int64_t part_length;
    int64_t part_strands; /* if lines have strands, parts are made of whole ones */
    int64_t strip_width;
};

struct tiling choose_tiling(const struct lines *lines);
/* Whether partials with this many lanes across lines stay four to a word. */
bool packs_bytes(const struct lines *lines, int lanes);
/* The words that such partials take while they are exchanged. */
int exchanged_words(const struct lines *lines, int lanes);
/* The largest work-group that can exchange partials of this many lanes. */
int largest_group(const struct lines *lines, int lanes);
/* The steps of a line that one batch covers. */
int64_t batch_length(const struct tiling *tiling);
/* The lanes of a chunk that lie along the line, and those that lie across. One of them is 1. */
int lanes_along(const struct tiling *tiling);
int lanes_across(const struct tiling *tiling);

/* ---- One work-item's share ---- */

struct seat {
    const struct lines *lines;
    struct tiling tiling;
    struct ir *ir;
    struct team team;

    struct position at; /* of the line, with no step */
    ir_value group;     /* its number, or its ticket */
    ir_value unit;      /* the number of its line, its vector of lines or its strip */
    ir_value line;      /* outer * inner_count + inner */
    ir_value active;    /* past the last line, work-items repeat it, and must not store */
    ir_value member;
    ir_value part;

    ir_value from; /* the part's steps */
    ir_value to;
    ir_value length; /* of the line, unless it is ragged */
    ir_value head;   /* if the tiling skews: where the line's vectors begin, and where they end */
    ir_value rest;
    struct divisor faster_strands; /* the job's, inside the loop over strands */
    bool whole_batch;              /* the current batch is known to lie inside the part */
    ir_value strip_end;            /* the inner index past the strip */
    ir_value strip_width;          /* or that of its one vector, if the tiling has no strips */
    ir_value column;               /* while a strip is swept, the place in it */
};

int64_t seat_unit_count(const struct seat *seat);
/* Starts a kernel. */
struct seat seat_begin(const struct lines *lines, const struct tiling *tiling, const char *name);
/* Finds the line and the part of a work-item in this group. Ragged lines still need seat_bound().
 */
void seat_take(struct seat *seat, ir_value group);
/* Starts fetching the part that a later group will take, so that the memory bus has work while this
 * one waits at a board. */
void seat_prefetch(const struct seat *seat);
/* The seat of that later group, inside an `if` that there is one. Close it with ir_end(). */
struct seat seat_ahead_begin(const struct seat *seat);
void seat_bound(struct seat *seat, ir_value start, ir_value end);
/* Ends the kernel, and launches it for this many of the parts. */
void seat_launch(struct seat *seat, int64_t parts);
/* Whether this work-item acts for its team, or in a flat plane for its column. */
ir_value seat_leads(const struct seat *seat);
/* Whether it is this work-item that stores the elements at a position of its line. */
ir_value seat_stores(const struct seat *seat, struct position at);
/* A constant of the index kind. */
ir_value seat_constant(const struct seat *seat, int64_t value);
ir_value quotient_by(struct ir *ir, ir_value value, int divisor);
ir_value remainder_by(struct ir *ir, ir_value value, int divisor);

/* ---- Along the line ---- */

struct chunk {
    struct position at; /* always inside the line, so that loads need no branch */
    ir_value inside;    /* false if all of it had to be moved there */
    ir_value counts;    /* which lanes to fold; a scalar unless vectors overlap */
};

/* The loop over a part's batches. If the tiling peels, its body is emitted twice: for whole
 * batches, and for single vectors after them.
 *
 *     for (struct batches batches = batches_of(seat); batches_next(&batches);)
 *         use(&batches.seat, batches.start);
 */
struct batches {
    struct seat seat;
    ir_value start; /* the batch's first step */
    ir_value rest;  /* where the next loop starts; 0 if there is none */
};

struct batches batches_of(const struct seat *seat);
bool batches_next(struct batches *batches);
struct chunk chunk_of_batch(const struct seat *seat, ir_value batch, int number);
/* Where in the line, strands included, each lane of a chunk would be after so many more steps. */
ir_value lane_places(const struct seat *seat, struct position at, ir_value steps);
/* What counts of an operand's chunk, as a partial. If it has more than `lanes` lanes, they are
 * folded into one. */
struct partial chunk_partial(const struct seat *seat, const struct folder *folder, int operand,
                             struct chunk chunk, int lanes);
/* ir_if() and ir_end(), which emit nothing for a condition that is known to hold. */
void guard_begin(struct ir *ir, ir_value condition);
void guard_end(struct ir *ir, ir_value condition);

/* Whether steps can be left over after the last whole vector. */
bool has_tail(const struct seat *seat);
/* Opens a loop over those steps, which `members` work-items share. Close it with ir_end(). */
struct chunk tail_begin(const struct seat *seat, int members);
/* Likewise over the steps before a skewed scan's first vector, for each member alone. */
struct chunk head_begin(const struct seat *seat);

/* job_load(), by whole vectors wherever the operand is regular. */
struct element chunk_load(const struct seat *seat, int operand, struct position at);

/* Code that is emitted twice, for a whole vector and for one lane at a time:
 *
 *     for (struct sweep sweep = sweep_strip(seat, batch); sweep_next(&sweep);)
 *         use(&sweep.seat);
 */
struct sweep {
    struct seat seat; /* its position and lanes are those to work on */
    ir_value lane;    /* when going lane by lane */
    ir_value whole;   /* where the vector may be used; 0 if everywhere */
    ir_value lane_count;
    const struct seat *strip; /* NULL over a chunk */
    ir_value tail;            /* where its last lines start, if they have a loop of their own */
    int stage;
};

/* Over a strip, for the batch that starts at this step, or for no step if that is 0. */
struct sweep sweep_strip(const struct seat *seat, ir_value batch);
/* Over one chunk, for storing it. */
struct sweep sweep_chunk(const struct seat *seat, struct position at);
bool sweep_next(struct sweep *sweep);

/* ---- Partials in memory ---- */

/* One for each line of the strip. */
struct strip_array {
    ir_value memory;
    int capacity;
};

struct strip_array strip_array(const struct seat *seat, const struct folder *folder,
                               const char *name);
struct slot strip_slot(const struct seat *seat, struct strip_array array);

/* One for each part of each line, in a scratch buffer. */
struct ledger {
    struct scratch scratch;
    int64_t line_count;
    int64_t parts;
    /* In the current kernel. */
    ir_value memory;
    ir_value part_pitch;
    ir_value word_pitch;
};

struct ledger ledger_create(const struct lines *lines, int64_t parts);
void ledger_open(struct ledger *ledger, struct job *job, enum ir_access access, const char *name);
/* Several partials of one line lie at different `first_word`s. */
struct slot ledger_slot(const struct ledger *ledger, const struct seat *seat, ir_value part,
                        int first_word);

#endif
