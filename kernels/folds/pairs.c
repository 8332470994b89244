/* Pairs: a fold for each row of one array with each row of another, as in a table of distances.
 *
 * Such a fold waits for the cache, not for memory. So a team takes a block of pairs, and every
 * vector that it loads serves a whole side of the block. Members lie along the rows, where memory
 * is contiguous, and each stores one column of the block. The figures were found on an H100. */
#include "kernels/folds/lines.h"
#include "kernels/skeletons.h"
#include "support/integers.h"

enum {
    GROUP_SIZE = 128,
    MOST_LANES = 4,
    MOST_HEIGHT = 8,
    MOST_WIDTH = 4,
    BLOCK_COST = 2048, /* instructions for one step of a block */
    MOST_WORDS = 2,    /* of all the partials of a pair */
    MOST_STEPS = 32,   /* for each member, which adds them up without compensation */
    SHORT_ROW = 16,
    STREAMING_TEAM = 8,
    BUSY_ITEMS = 512,       /* for each compute unit */
    LEAST_POINTS = 1 << 20, /* fewer do not repay the compiling of a block */
};

struct block {
    int height; /* in left rows */
    int width;  /* in right rows; the team has at least as many members */
    int lanes;
    struct team team;
};

/* One work-item's share. */
struct share {
    struct job *job;
    struct block block;
    struct position corner;
    ir_value active; /* past the last block, work-items repeat it, and must not store */
    ir_value member;
    ir_value extent[JOB_MAX_DIMENSIONS];
};

static struct folder folder_of(const struct job *job, int operand)
{
    return (struct folder){
        .job = job, .fold = job->operands[operand].fold, .dtype = job->operands[operand].dtype};
}

static int64_t pair_count(const struct job *job)
{
    return job->extent[PAIRS_BATCHES] * job->extent[PAIRS_LEFT] * job->extent[PAIRS_RIGHT];
}

/* Two members use whole sectors of memory. More cost shuffles, so they must be needed. */
static int64_t choose_team(const struct job *job, int64_t vectors)
{
    if (job->extent[PAIRS_STEPS] < SHORT_ROW)
        return 1;
    const int64_t busy = (int64_t)job->target->compute_units * BUSY_ITEMS;
    const int64_t filling = busy * MOST_HEIGHT * MOST_WIDTH / pair_count(job);
    /* With so few rows on one side, the other comes from memory, which wants longer reads. */
    const bool streams = smaller(job->extent[PAIRS_LEFT], job->extent[PAIRS_RIGHT]) <= MOST_HEIGHT;
    const int64_t wanted =
        clamped(smaller(larger(filling, streams ? STREAMING_TEAM : 0), vectors / 4), 2, WARP_SIZE);
    return power_of_two_at_least(larger(wanted, divide_up(vectors, MOST_STEPS)));
}

static struct block choose_block(struct job *job)
{
    const struct layout along = job_layout(job, JOB_EVERYTHING, PAIRS_STEPS);
    const int64_t length = job->extent[PAIRS_STEPS];
    struct block block = {.team = {.stride = 1}};
    block.lanes = (int)clamped(job->target->vector_bytes / along.widest_bytes, 1,
                               smaller(along.aligned_lanes, MOST_LANES));
    while (length % block.lanes != 0)
        block.lanes /= 2;

    const int64_t room = job->target->local_bytes / (4 * MOST_WORDS * MOST_WIDTH);
    const int64_t largest = power_of_two_at_most(clamped(room, 1, job->target->max_group_size));
    block.team.group_size = (int)smaller(GROUP_SIZE, largest);
    block.team.size = (int)smaller(choose_team(job, length / block.lanes), block.team.group_size);
    block.width = (int)smaller(smaller(block.team.size, MOST_WIDTH),
                               power_of_two_at_least(job->extent[PAIRS_RIGHT]));
    const int64_t affordable = BLOCK_COST / ((int64_t)along.cost * block.lanes * block.width);
    block.height = (int)smaller(power_of_two_at_most(clamped(affordable, 1, MOST_HEIGHT)),
                                power_of_two_at_least(job->extent[PAIRS_LEFT]));
    return block;
}

/* Whether the operand is contiguous along the steps, and none of its loads follows both sides. */
static bool is_paired(struct job *job, int operand)
{
    return job_layout(job, operand, PAIRS_STEPS).scattered_bytes == 0 &&
           !(job_layout(job, operand, PAIRS_LEFT).shared_dimensions >> PAIRS_RIGHT & 1);
}

bool pairs_suit(struct job *job)
{
    if (!job->target->is_gpu || pair_count(job) < LEAST_POINTS / job->extent[PAIRS_STEPS])
        return false;
    int words = 0;
    for (int operand = 0; operand < job->operand_count; operand++) {
        const struct folder folder = folder_of(job, operand);
        if (folder.fold > FOLD_MAXIMUM || !is_paired(job, operand))
            return false;
        words += fold_words(&folder);
    }
    const struct block block = choose_block(job);
    return words <= MOST_WORDS && block.height > 1 &&
           job->extent[PAIRS_STEPS] <= (int64_t)block.team.size * block.lanes * MOST_STEPS;
}

/* Finds the work-item's block, and returns how many there are. */
static int64_t place_block(struct share *share)
{
    struct job *job = share->job;
    struct ir *ir = job->ir;
    const struct block *block = &share->block;
    const int64_t across = divide_up(job->extent[PAIRS_RIGHT], block->width);
    const int64_t down = divide_up(job->extent[PAIRS_LEFT], block->height);
    const int64_t count = across * down * job->extent[PAIRS_BATCHES];

    const ir_value item = ir_local_id(ir, job->index_kind);
    const ir_value first = ir_with(ir, IR_MULTIPLY, ir_group_id(ir, job->index_kind),
                                   block->team.group_size / block->team.size);
    const ir_value number = ir_add(
        ir, first, ir_with(ir, IR_SHIFT_RIGHT, item, __builtin_ctz((unsigned)block->team.size)));
    const ir_value end = job_size(job, "block_count", count);
    share->member = remainder_by(ir, item, block->team.size);
    share->active = ir_name(ir, ir_less(ir, number, end), "active");

    const ir_value inside = ir_binary(ir, IR_MINIMUM, number, ir_with(ir, IR_SUBTRACT, end, 1));
    const struct division column = job_divide(job, inside, "blocks_across", across);
    const struct division row = job_divide(job, column.quotient, "blocks_down", down);
    share->corner.index[PAIRS_RIGHT] = ir_with(ir, IR_MULTIPLY, column.remainder, block->width);
    share->corner.index[PAIRS_LEFT] = ir_with(ir, IR_MULTIPLY, row.remainder, block->height);
    share->corner.index[PAIRS_BATCHES] = row.quotient;
    return count;
}

/* Rows past the last repeat it, so that no load is under a branch. */
static ir_value row_of_block(const struct share *share, int side, int row)
{
    struct ir *ir = share->job->ir;
    return ir_binary(ir, IR_MINIMUM, ir_with(ir, IR_ADD, share->corner.index[side], row),
                     ir_with(ir, IR_SUBTRACT, share->extent[side], 1));
}

/* Adds one vector of steps to each cell's variable. */
static void fold_vectors(const struct share *share, int operand, struct position at,
                         struct partial cells[][MOST_WIDTH])
{
    struct ir *ir = share->job->ir;
    const struct folder folder = folder_of(share->job, operand);
    for (int row = 0; row < share->block.height; row++) {
        for (int column = 0; column < share->block.width; column++) {
            at.index[PAIRS_LEFT] = row_of_block(share, PAIRS_LEFT, row);
            at.index[PAIRS_RIGHT] = row_of_block(share, PAIRS_RIGHT, column);
            const struct partial values =
                fold_element(ir, &folder, job_load(share->job, operand, at), 0);
            const struct partial so_far = partial_read(ir, cells[row][column]);
            partial_assign(ir, cells[row][column],
                           fold_combine(ir, &folder, so_far, fold_lanes(ir, &folder, values)));
        }
    }
}

/* Gives a variable for each cell, which holds the fold of the member's own steps. */
static void fold_steps(const struct share *share, int operand, struct partial cells[][MOST_WIDTH])
{
    struct ir *ir = share->job->ir;
    const struct block *block = &share->block;
    const struct folder folder = folder_of(share->job, operand);
    for (int row = 0; row < block->height; row++)
        for (int column = 0; column < block->width; column++)
            cells[row][column] = partial_variable(ir, "fold", fold_identity(ir, &folder, 1));

    struct position at = share->corner;
    at.lanes = block->lanes;
    at.along = PAIRS_STEPS;
    at.aligned = true;
    const ir_value first = ir_with(ir, IR_MULTIPLY, share->member, block->lanes);
    at.index[PAIRS_STEPS] =
        ir_for(ir, "step", first, share->extent[PAIRS_STEPS],
               ir_integer_like(ir, first, (int64_t)block->team.size * block->lanes));
    fold_vectors(share, operand, at, cells);
    ir_end(ir);
}

/* A row of cells as the lanes of one partial, so that the team exchanges them together. */
static struct partial side_by_side(struct ir *ir, const struct partial *cells, int count)
{
    ir_value lanes[PART_COUNT][MOST_WIDTH];
    struct partial row = {0};
    for (int lane = 0; lane < count; lane++) {
        row = partial_read(ir, cells[lane]);
        for (int part = 0; part < PART_COUNT; part++)
            lanes[part][lane] = row.parts[part];
    }
    for (int part = 0; part < PART_COUNT; part++)
        if (row.parts[part])
            row.parts[part] = ir_vector(ir, lanes[part], count);
    return row;
}

/* Gives the finished folds of the member's column of the block. */
static struct element *fold_block(const struct share *share, int operand)
{
    struct job *job = share->job;
    struct ir *ir = job->ir;
    const struct block *block = &share->block;
    const struct folder folder = folder_of(job, operand);
    struct partial cells[MOST_HEIGHT][MOST_WIDTH] = {0};
    fold_steps(share, operand, cells);

    struct element *folds = ARENA_NEW(job->arena, struct element, block->height);
    for (int row = 0; row < block->height; row++) {
        const struct partial totals =
            team_fold(ir, &folder, block->team, side_by_side(ir, cells[row], block->width)).total;
        struct partial own = partial_lane(ir, totals, 0);
        for (int column = 1; column < block->width; column++)
            own = partial_select(ir, ir_with(ir, IR_EQUAL, share->member, column),
                                 partial_lane(ir, totals, column), own);
        folds[row] = fold_result(ir, &folder, own);
    }
    return folds;
}

static void store_column(const struct share *share, struct element *const *folds)
{
    struct job *job = share->job;
    struct ir *ir = job->ir;
    struct position at = share->corner;
    at.index[PAIRS_RIGHT] = ir_add(ir, at.index[PAIRS_RIGHT], share->member);
    ir_value stores =
        ir_and(ir, share->active, ir_with(ir, IR_LESS, share->member, share->block.width));
    stores = ir_and(ir, stores, ir_less(ir, at.index[PAIRS_RIGHT], share->extent[PAIRS_RIGHT]));
    for (int row = 0; row < share->block.height; row++) {
        at.index[PAIRS_LEFT] = ir_with(ir, IR_ADD, share->corner.index[PAIRS_LEFT], row);
        ir_if(ir, ir_and(ir, stores, ir_less(ir, at.index[PAIRS_LEFT], share->extent[PAIRS_LEFT])));
        for (int operand = 0; operand < job->operand_count; operand++)
            job_give_fold(job, operand, folds[operand][row]);
        job_store_rows(job, at);
        ir_end(ir);
    }
}

void skeleton_pairs(struct job *job)
{
    struct share share = {.job = job, .block = choose_block(job)};
    struct team *team = &share.block.team;
    struct ir *ir = job_begin(job, "pairs", team->group_size);
    if (team->size > 1)
        team->exchange =
            ir_local_array(ir, IR_U32, MOST_WORDS * MOST_WIDTH * team->group_size, "exchange");
    share.extent[PAIRS_RIGHT] = job_size(job, "right_count", job->extent[PAIRS_RIGHT]);
    share.extent[PAIRS_LEFT] = job_size(job, "left_count", job->extent[PAIRS_LEFT]);
    share.extent[PAIRS_STEPS] = job_size(job, "length", job->extent[PAIRS_STEPS]);
    const int64_t blocks = place_block(&share);

    struct element **folds = ARENA_NEW(job->arena, struct element *, job->operand_count);
    for (int operand = 0; operand < job->operand_count; operand++)
        folds[operand] = fold_block(&share, operand);
    store_column(&share, folds);
    job_launch(job, divide_up(blocks, team->group_size / team->size));
}
