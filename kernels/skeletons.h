/* Every skeleton. Each turns a job into launches. */
#ifndef KERNELS_SKELETONS_H
#define KERNELS_SKELETONS_H

#include "kernels/job.h"

/* A map stores every position of its space, with all the fields of a position at once. */
enum {
    MAP_PLACES,
    MAP_LINES,
    MAP_PLANES,
    MAP_ROWS /* only in a stencil: a second axis along which it reads its neighbours */
};
enum {
    MAP_MAX_FIELDS = 8,
    MAP_LONGEST_RECORD = 16,
    MAP_MAX_SECTIONS = 8,
    /* What the lines of a task share, or lies between their elements, then stays in the cache. */
    MAP_LONGEST_PIECE = 1 << 13,
    /* From here on a line's broken vectors cost less than aligned stores save. */
    MAP_STREAMED_LINE = 1024,
};
void skeleton_map(struct job *job);
/* Whether a GPU runs a map with these fields better than it would flat. */
bool map_takes_fields(const struct job *job, const struct layout *layout);
/* Where a GPU's work-item begins, if the position's lanes are aligned or lie a warp apart. */
ir_value map_first_lane(struct ir *ir, const struct position *position, ir_value item);
/* A GPU's map by whole records, each of which costs so much. If its fields are the results' last
 * axis, they are interleaved in local memory. */
void skeleton_map_records(struct job *job, int cost, bool interleaves);
bool map_records_can_interleave(struct job *job);
/* Whether all its accesses can be whole, aligned vectors. */
bool map_records_are_whole(const struct job *job, const struct layout *layout);
/* A GPU's map by blocks of several lines, for loads that are the same in each. */
void skeleton_map_table(struct job *job);
/* Likewise, with blocks so high, for loads that neighbouring lines share. */
void skeleton_map_stencil(struct job *job, int height);
/* A CPU's flat map, in the runs that job_run_length() gives. */
void skeleton_map_runs(struct job *job, const struct run_periods *periods);
/* What the maps of a CPU share: their most lanes, their lookahead and their job_visitor. */
int map_cpu_lanes(const struct job *job, const struct layout *layout);
struct lookahead map_lookahead(struct job *job);
void map_store(struct job *job, struct position position, void *context);

/* The places of a CPU's flat map that one work-item takes, and how many such there are. */
struct map_share {
    ir_value start;
    ir_value end;
    int64_t count;
};

struct map_share map_take_share(struct job *job);

/* A CPU's map, line by line, in blocks of whole periods. A line holds whole periods too, at least
 * one block, and if `is_aligned` whole vectors. It may instead be taken in sections, of which the
 * same holds. Lines may come in planes. */
struct line_walk {
    int lanes;
    int period;
    int block; /* whole vectors, or else the whole line, whose last overlaps the one before */
    bool is_aligned;
    bool peels; /* a piece's last block has code of its own, which leaves a plain loop */
    int section_count;
    struct section sections[MAP_MAX_SECTIONS];
};

void skeleton_map_lines(struct job *job, const struct line_walk *walk);

/* A map whose operands lie along its rows, while its results lie along its columns. On a GPU each
 * cell may have a depth: a short record that both keep together. A position has no index for that.
 * An operand's counts the elements of its rows instead, cell by cell, and a result's those of its
 * columns. */
enum {
    PERMUTE_PLANES,
    PERMUTE_ROWS,
    PERMUTE_COLUMNS,
    PERMUTE_DEPTH
};
enum {
    PERMUTE_MAX_OPERANDS = 4
};
void skeleton_permute(struct job *job);

/* Folds and stores over a space of rows, in one launch. Rows that are too few to fill the device
 * are split over several work-groups, and each phase then takes two launches. So does a row of
 * several strands, which only a job of one phase may have, with no results along the row.
 * But a CPU takes strands in turn, in any job, if all accesses are contiguous along them.
 * Rows without strands may come in planes, and no vector of rows then crosses a plane's end. */
enum {
    ROWS_ROWS,
    ROWS_STEPS,
    ROWS_STRANDS,
    ROWS_PLANES
};
enum {
    ROWS_MAX_FIELDS = 7
};
void skeleton_rows(struct job *job);
/* A GPU's row program down the columns of many planes, with no positions to find. Its steps run
 * through a whole plane, row by row, and it has no rows of its own. False, with nothing launched,
 * if skeleton_rows() would be faster. */
bool try_flat_planes(struct job *job, int columns);
/* The longest row of float32 that it keeps on chip by itself, however few the rows. */
int64_t rows_longest_held(const struct target *target);

/* Plain folds whose rows are all the pairs of a left and a right row, in each of some batches. */
enum {
    PAIRS_RIGHT,
    PAIRS_STEPS,
    PAIRS_LEFT,
    PAIRS_BATCHES
};
/* Whether skeleton_pairs() can run the job, and is the faster way to. */
bool pairs_suit(struct job *job);
void skeleton_pairs(struct job *job);

/* Running folds along the steps. A second operand says where they start again. Folds of what
 * follows from the results may come before those operands: see kernels/folds/sequel.h. */
enum {
    SCAN_OUTER,
    SCAN_STEPS,
    SCAN_INNER
};
void skeleton_scan(struct job *job);

/* Folds over (segments, inner, entries), between the starts and ends that two operands give. */
void skeleton_segments(struct job *job);

/* A routine is an operation with a skeleton of its own. What feeds it is fused into its loads, and
 * what follows it into its stores. */
enum routine {
    ROUTINE_SCAN,
    ROUTINE_SEGMENTED_SCAN,
    ROUTINE_SORT,
    ROUTINE_SEARCH,
    ROUTINE_MATMUL,
    ROUTINE_SEGMENTS,
    ROUTINE_SCATTER,
    ROUTINE_TRANSPOSE,
    ROUTINE_CORRELATE,
    ROUTINE_COUNT,
};

static inline bool routine_is_scan(enum routine routine)
{
    return routine == ROUTINE_SCAN || routine == ROUTINE_SEGMENTED_SCAN;
}

/* How often a routine's skeleton loads its operands. */
enum reading {
    READING_ONCE,
    READING_FOR_TILES, /* again for each tile of the result */
    READING_WINDOWS, /* they overlap along the result's axes, and what they share is loaded once */
};

struct routine_info {
    const char *name;
    /* One letter for each dimension of the job, in order. */
    const char *dimensions;
    /* The axes of each operand and of the result, in those letters. */
    const char *operands[3];
    const char *result;
    bool in_place; /* the result is operand 0, changed through job_target_buffer() */
    void (*skeleton)(struct job *job);
    enum reading reading;
};

extern const struct routine_info routines[ROUTINE_COUNT];

#endif
